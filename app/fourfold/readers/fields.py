"""The columns among a request's fields, before it is validated, each by its path."""

from collections.abc import Mapping
from typing import Any

from fourfold.errors import Path
from fourfold.schemas.roles import OUTPUT_ROLES, ROLES, SETS_OF_COLUMNS


def columns_of(fields: Mapping[str, Any]) -> dict[Path, Any]:
    columns: dict[Path, Any] = {}
    for field, value in fields.items():
        if value is None:
            continue
        if field in SETS_OF_COLUMNS:
            named = value.items() if isinstance(value, Mapping) else ()
            columns |= {(field, name): column for name, column in named}
        elif field in ROLES or field == "id":
            columns[field,] = value
        elif field == "costs" and isinstance(value, Mapping):
            prices = {(field, outcome): price for outcome, price in value.items()}
            columns |= {path: price for path, price in prices.items() if hasattr(price, "__len__")}
        elif field == "models" and isinstance(value, list):
            for index, model in enumerate(value):
                for role in OUTPUT_ROLES:
                    if isinstance(model, Mapping) and model.get(role) is not None:
                        columns[field, index, role] = model[role]
    return columns


def with_columns(fields: Mapping[str, Any], columns: Mapping[Path, Any]) -> dict[str, Any]:
    """A copy of the fields with each of these in its place."""
    changed = dict(fields)
    for path, column in columns.items():
        changed = _with_value(changed, path, column)
    return changed


def _with_value(container: Any, path: Path, value: object) -> Any:
    step, *rest = path
    copy: Any = list(container) if isinstance(step, int) else dict(container)
    if rest:
        inner = copy[step] if isinstance(step, int) else copy.get(step, {})
        value = _with_value(inner, tuple(rest), value)
    copy[step] = value
    return copy
