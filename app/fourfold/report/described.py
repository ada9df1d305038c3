"""A section as the JSON that it becomes, for the OpenAPI document."""

import ast
import inspect
from functools import cache, reduce
from itertools import pairwise
from operator import or_
from types import NoneType
from typing import Annotated, Any, ClassVar, NotRequired, get_args, get_origin, get_type_hints

from pydantic import Field
from typing_extensions import TypedDict

from fourfold.metrics.score import Score
from fourfold.report.scores import OVERLAP_NAMES


@cache
def described(section: Any) -> Any:
    fields: dict[str, Any] = {}
    notes = _notes(section)
    for name, hint in get_type_hints(section, include_extras=True).items():
        if get_origin(hint) is ClassVar:
            continue
        if name in section._absent_if_none and NoneType in get_args(hint):
            hint = reduce(or_, (each for each in get_args(hint) if each is not NoneType))
        hint = Annotated[getattr(hint, "as_json", hint), Field(description=notes.get(name))]
        is_optional = hasattr(section, name) or name in OVERLAP_NAMES.values()
        fields[name] = NotRequired[hint] if is_optional else hint
    for score in getattr(section, "declared", ()):
        hint = getattr(section, "each_score", None) or _documented(score)
        always = score.default and section.holds_defaults
        fields |= dict.fromkeys(score.keys, hint if always else NotRequired[hint])
    shape = TypedDict(section.__name__, fields)  # type: ignore[misc]
    shape.__doc__ = section.__doc__
    return shape


def _documented(score: Score) -> Any:
    undefined = f" Null when {score.undefined}." if score.undefined else ""
    about = Field(description=f"{score.meaning} Formula: {score.formula}.{undefined}")
    return Annotated[int | float | None if score.amount else float | None, about]


def _notes(section: type) -> dict[str, str]:
    """The docstring under each field."""
    [definition] = ast.parse(inspect.getsource(section)).body
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(after.value))
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
