"""Python's keyword arguments as the fields of a request."""

from collections.abc import Collection, Iterator, KeysView, Mapping, Sequence, ValuesView
from enum import EnumType
from typing import Any

import numpy as np

from fourfold.errors import InputError
from fourfold.readers.arrays import column_names, is_frame
from fourfold.readers.ids import as_list
from fourfold.readers.label_lists import plain_value
from fourfold.report.section import Section
from fourfold.schemas.options import Json
from fourfold.schemas.roles import ROLES, SETS_OF_COLUMNS
from fourfold.schemas.rules import OutcomeCosts

# Not sets: the order of labels has a meaning.
ORDERED = Sequence, Iterator, KeysView, ValuesView, EnumType


def plain(value: Any, columns: Collection[str] = (*ROLES, "id")) -> Any:
    """Options as JSON would hold them. Columns stay as they are, for the readers."""
    if isinstance(value, Section):
        return value.to_dict()
    if isinstance(value, Mapping):
        fields = {}
        for key, item in value.items():
            is_column = key in columns and getattr(item, "ndim", 1) > 0
            name = str(plain_value(key))
            fields[name] = item if is_column else plain(item, _columns_in(name))
        return fields
    if isinstance(value, np.generic | str | bytes):
        return plain_value(value)
    if (listed := as_list(value)) is not value:
        return plain(listed)
    if isinstance(value, ORDERED):
        return [plain(each, columns) for each in value]
    return plain_value(value)


def _columns_in(field: object) -> Collection[str]:
    """The keys under this field whose values may be columns."""
    if field == "models":
        return ROLES
    if field == "costs":
        return OutcomeCosts.model_fields
    return ()


def named_columns(fields: Json, may_be_names: bool = False) -> dict[str, Any]:
    """The slices and the features, each as a dictionary of columns or else as names."""
    found = {}
    for field in SETS_OF_COLUMNS:
        if fields.get(field) is None:
            continue
        columns = as_mapping(fields[field])
        if isinstance(columns, Mapping):
            found[field] = {plain_value(name): column for name, column in columns.items()}
        elif may_be_names:
            found[field] = plain(columns)
        else:
            complaint = 'must name each column, as in {"region": values}, unless data is given.'
            raise InputError("invalid_value", complaint, field)
    return found


def as_mapping(value: Any) -> Any:
    """A frame as its columns by name. Anything else stays as it is."""
    if not is_frame(value):
        return value
    return {str(name): value[name] for name in column_names(value)}
