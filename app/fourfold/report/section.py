"""What every part of a report is: typed attributes, which are also its JSON.

A field that does not apply reads as None and is absent from the JSON, where null means "undefined".
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self, cast, dataclass_transform, get_args, get_type_hints

import orjson
from numpy.typing import NDArray

from fourfold.metrics.score import Score


@dataclass_transform(kw_only_default=True)
class Section:
    _absent_if_none: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls, nullable: Sequence[str] = ()) -> None:
        """A field with a default is optional. A `nullable` one is present whenever it is given."""
        optional = {name for name in cls.__annotations__ if name in vars(cls)}
        cls._absent_if_none = cls._absent_if_none | optional - set(nullable)

    def __init__(self, **fields: object) -> None:
        absent = self._absent_if_none
        self.__dict__ = {k: v for k, v in fields.items() if v is not None or k not in absent}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in vars(self))
        return f"{type(self).__name__}({fields})"

    def to_json(self) -> bytes:
        return orjson.dumps(self, default=vars, option=orjson.OPT_SERIALIZE_NUMPY)

    def to_dict(self) -> dict[str, Any]:
        """Plain lists and dictionaries, equal to the HTTP reply."""
        return dict(orjson.loads(self.to_json()))

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        section = cls.__new__(cls)
        section.__dict__ = fields
        return section

    @classmethod
    def from_dict(cls, reply: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`. Fields of a later release are kept as they are."""
        fields = dict(reply)
        for name, inner in _inner_sections(cast(type, cls)).items():
            if isinstance(value := fields.get(name), list):
                fields[name] = [inner.from_dict(each) for each in value]
            elif value is not None:
                fields[name] = inner.from_dict(value)
        return cls.of(fields)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: Any) -> Any:
        from fourfold.report.described import described

        return handler.generate_schema(described(cast(type, cls)))


@cache
def _inner_sections(section: type) -> dict[str, type[Section]]:
    found = {name: _section_in(hint) for name, hint in get_type_hints(section).items()}
    return {name: inner for name, inner in found.items() if inner}


def _section_in(hint: object) -> type[Section] | None:
    if isinstance(hint, type) and issubclass(hint, Section):
        return hint
    return next(filter(None, map(_section_in, get_args(hint))), None)


class Scores(Section):
    """A section of scores from the registry. One that was not asked for is no attribute."""

    declared: ClassVar[Sequence[Score]] = ()
    holds_defaults: ClassVar[bool] = True


def defined(value: float) -> float | None:
    """Undefined is NaN in the arithmetic, and None in a report."""
    return None if value != value else value


def listed(values: NDArray[Any]) -> list[Any]:
    if (undefined := values != values).any():
        values = values.astype(object)
        values[undefined] = None
    return list(values.tolist())
