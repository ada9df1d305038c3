"""A saved request body, as a table and the request that names its columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fourfold.errors import InputError, show_some
from fourfold.labels import fold
from fourfold.readers.tables.columns import Asked
from fourfold.schemas.roles import ROLES, SETS_OF_COLUMNS
from fourfold.schemas.rules import MARGINS

# The fields that hold an array of rows, and those that hold such arrays by name.
ARRAYS = ROLES.keys() - SETS_OF_COLUMNS
NAMED_ARRAYS = (*SETS_OF_COLUMNS, "costs")
# A list under one of these names is that option, even if it is as long as the rows.
LIST_OPTIONS = {
    *("require", "labels", "ignore_labels", "accept", "cross", "scores", "costs"),
    *("threshold", "top_k", "decision_curve"),
}


@dataclass
class Saved:
    columns: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    """The request, with a column's name in place of each array of rows."""

    def merged(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """With the fields given beside the file. They may pick other columns, but no more."""
        given = {name: value for name, value in given.items() if value is not None}
        # A list that is named as a column, such as "scores", is no option.
        picked = self.columns.keys() & LIST_OPTIONS & _names_in(given)
        fields = {name: value for name, value in self.fields.items() if name not in picked}
        for name in (given.keys() & fields.keys()) - ARRAYS:
            if given[name] != fields[name]:
                complaint = "is set otherwise in the file, a saved request. Set it in one place."
                raise InputError("conflicting_options", complaint, name)
        return fields | given

    def refuse_unused(self, asked: Iterable[Asked]) -> None:
        """Refuse to read the file as a plain table, if that would drop its gate or its weights."""
        names = {fold(column.name) for column in asked}
        if unused := [name for name in self.fields if name not in (*names, "y_true")]:
            message = (
                f"The file is a saved request, and {show_some(unused)} in it would not be applied. "
                "Send it as the JSON body of a request, or move them out of it and into this one."
            )
            raise InputError("conflicting_options", message, "file")


def _names_in(fields: Mapping[str, Any]) -> set[str]:
    """The columns that these fields name."""
    models = fields.get("models")
    parts = [fields, *models] if isinstance(models, list) else [fields]
    names = []
    for part in parts:
        for role in ROLES.keys() & part.keys() if isinstance(part, Mapping) else ():
            value = part[role]
            if isinstance(value, Mapping):
                value = list(value.values())
            names += value if isinstance(value, list) else [value]
    return {fold(name) for name in names if isinstance(name, str)}


def _holds_checks(values: list[Any]) -> bool:
    """As a gate under a misspelt name does."""
    first = values[0] if values and isinstance(values[0], dict) else {}
    return "score" in first and not first.keys().isdisjoint(("min", "max", *MARGINS))


def saved_request(document: object) -> Saved | None:
    if not isinstance(document, dict) or not isinstance(document.get("y_true"), list):
        return None
    saved, row_count = Saved(), len(document["y_true"])

    def named(value: Any, *path: object) -> Any:
        """Move an array of rows to the table, and return its name there."""
        if not isinstance(value, list):
            return value
        name = ".".join(map(str, path))
        saved.columns[name] = value
        return name

    def model(value: Any, index: int) -> Any:
        if not isinstance(value, dict):
            return value
        return {k: named(v, "models", index, k) if k in ARRAYS else v for k, v in value.items()}

    for key, value in document.items():
        if key in ARRAYS and value is not None:
            saved.fields[key] = named(value, key)
        elif key in ("id", "features") and isinstance(value, list):
            saved.columns[key] = value
            if key == "id" and "mistakes" in document:
                saved.fields[key] = value
        elif key in NAMED_ARRAYS and isinstance(value, dict):
            saved.fields[key] = {name: named(rows, key, name) for name, rows in value.items()}
        elif key == "models" and isinstance(value, list):
            saved.fields[key] = [model(each, index) for index, each in enumerate(value)]
        elif isinstance(value, list) and len(value) == row_count:
            saved.columns[key] = value
            if key in LIST_OPTIONS or _holds_checks(value):
                saved.fields[key] = value
        elif value is not None:
            # Unknown fields too, so that a misspelt gate is refused.
            saved.fields[key] = value
    return saved
