"""The ids of rows and of clusters. There may be as many as rows."""

from typing import Any

import numpy as np

from fourfold.dataset.columns import Numbers, RowIds
from fourfold.errors import InputError, shorten, show
from fourfold.labels import Label, read_label
from fourfold.metrics.tally import numbered
from fourfold.readers.label_lists import MANY_STRINGS, is_missing, plain_value
from fourfold.readers.rows import require_rows
from fourfold.readers.tensors import unwrapped

LONGEST_ID = 999


def decode_clusters(value: Any) -> Numbers:
    """A number for each distinct id."""
    ids = _column(value)
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "biu":
        return Numbers(numbered(ids)[1].astype(np.float64))
    if len(ids) >= MANY_STRINGS:
        from fourfold.readers.strings import numbered_texts

        if (numbers := numbered_texts(ids)) is not None:
            return Numbers(numbers)
    ids = as_list(ids)
    try:
        number_of: dict[object, float] = dict.fromkeys(ids, 0)
    except TypeError:
        raise InputError("invalid_value", "must hold one id per row: a number or a text.") from None
    for number, id in enumerate(number_of):
        number_of[id] = np.nan if is_missing(id) or id == "" else number
    return Numbers(np.fromiter(map(number_of.__getitem__, ids), np.float64, len(ids)))


def decode_ids(value: Any) -> RowIds:
    ids = _column(value)
    numbers = decode_clusters(ids).values
    if (missing := np.isnan(numbers)).any():
        raise InputError("invalid_id", "is missing. Give every row its id.", int(missing.argmax()))
    if numbers.max() + 1 < len(ids):
        rows = np.flatnonzero(numbers == np.bincount(numbers.astype(np.intp)).argmax()).tolist()
        complaint = f"repeats the id of row {rows[0]}. Send ids that tell the rows apart."
        raise InputError("duplicate_id", complaint, rows[1])

    def of_row(row: int) -> Label:
        [id] = map(plain_value, as_list(ids[row : row + 1]))
        try:
            return read_label(id)
        except InputError:
            return shorten(str(id).encode(errors="replace").decode(), LONGEST_ID)

    return RowIds(len(ids), of_row)


def _column(value: Any) -> Any:
    """A list, a NumPy array, or another library's column that can be sliced by position."""
    value = unwrapped(value)
    if not isinstance(value, list | tuple | range):
        if not hasattr(value, "__array__") or len(getattr(value, "shape", [None])) != 1:
            raise InputError("invalid_value", f"must be a list of ids, but is {show(value)}.")
        if np.ma.isMaskedArray(value):
            value = value.tolist()
        elif isinstance(dtype := getattr(value, "dtype", None), np.dtype) and dtype.kind in "biu":
            value = np.asarray(value)
        elif hasattr(value, "iloc"):
            value = value.array
    require_rows(len(value))
    return value


def as_list(column: Any) -> Any:
    """Arrow, Polars and NumPy each have their own name for it."""
    for convert in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, convert):
            return getattr(column, convert)()
    return column
