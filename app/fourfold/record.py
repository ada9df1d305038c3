"""Classes that hold values, some of which are computed on first use."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, dataclass_transform

Record = TypeVar("Record")
Value = TypeVar("Value")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[Record]) -> type[Record]:
    """A dataclass that only mypy keeps frozen. One that is frozen at run time is slow to make."""
    return dataclass(cls, eq=False)


class lazy(Generic[Value]):
    """`functools.cached_property` without the lock that all threads share before Python 3.12."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.name = compute, compute.__name__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        value = self.compute(instance)
        object.__setattr__(instance, self.name, value)
        return value
