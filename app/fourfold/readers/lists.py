"""Lists, as JSON or Python holds them, to columns. Each is decoded whole, never item by item."""

import struct
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, filterfalse
from typing import Any

import numpy as np

from fourfold.dataset.columns import Column, Labels, Numbers, place_of_item
from fourfold.errors import InputError, show
from fourfold.labels import EXACT_IN_FLOAT
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.sweep import as_written
from fourfold.readers.label_lists import BOOLEAN_TYPES, CHUNK, chunks, encode_labels, is_missing
from fourfold.readers.rows import require_rows
from fourfold.schemas.requests import Kind

ORDERED_ROWS: set[type] = {list, tuple, np.ndarray}


def decode_list(values: list[Any], kind: Kind) -> Column:
    require_rows(len(values))
    if kind == "tags":
        return _read_tags(values)
    if kind in ("labels", "groups"):
        return encode_labels(values, kind == "groups")
    if kind == "amounts":
        return Numbers(read_numbers(values).astype(np.float64, copy=False))
    first: Any = next(filterfalse(is_missing, values), None)
    if _is_row(first, ORDERED_ROWS):
        values = _with_missing_rows(values, ORDERED_ROWS, [None] * len(first))
        return Numbers(checked_for_false_ties(read_table(values), chain.from_iterable(values)))
    return Numbers(checked_for_false_ties(read_numbers(values), values))


def checked_for_false_ties(scores: Floats, given: Iterable[object]) -> Floats:
    """Huge integers can round to one float, and the tie would change the ranking."""
    largest = max(float(scores.max(initial=0)), -float(scores.min(initial=0)))
    if EXACT_IN_FLOAT <= largest < np.inf and len(set(given)) > len(np.unique(scores)):
        complaint = "holds integers too large to tell apart as floats. Send their ranks instead."
        raise InputError("invalid_score", complaint)
    return scores


def read_numbers(values: list[Any]) -> Floats:
    if values and isinstance(values[0], np.complexfloating):
        # This raises. Packing would drop the imaginary parts, with only a warning.
        _number(0, values[0])
    numbers = np.empty(len(values))
    types: set[type] = set()
    for start, chunk in chunks(values):
        is_packed = False
        with suppress(struct.error, OverflowError):
            struct.pack_into(f"{len(chunk)}d", numbers.data, 8 * start, *chunk)
            is_packed = True
        if not is_packed or _may_hide_a_type(numbers[start : start + CHUNK]):
            types.update(map(type, chunk))
        if not is_packed or types & BOOLEAN_TYPES:
            numbers[start : start + CHUNK] = [_number(*each) for each in enumerate(chunk, start)]
    for narrow in types & {np.float16, np.float32}:
        is_narrow = np.array([type(value) is narrow for value in values])
        if (is_narrow | np.isnan(numbers)).all():
            return numbers.astype(narrow)
        numbers[is_narrow] = as_written(numbers[is_narrow].astype(narrow))
    return numbers


def _may_hide_a_type(packed: Floats) -> bool:
    """Booleans and narrow floats pack as numbers that float32 holds exactly, as few others do."""
    with np.errstate(over="ignore", under="ignore"):
        return bool((packed.astype(np.float32) == packed).any())


def _number(row: int, value: Any) -> float:
    if is_missing(value):
        return np.nan
    if not isinstance(value, str | bytes | bool | np.bool_ | np.complexfloating):
        with suppress(TypeError, ValueError, OverflowError):
            return float(value)
    raise InputError("invalid_number", f"is {show(value)}, but must be a finite number.", row)


def read_table(rows: list[Any]) -> Floats:
    """Lists of equal length as a two-dimensional array."""
    lengths = _row_lengths(rows, ORDERED_ROWS)
    width = equal_length(lengths)
    try:
        return read_numbers(list(chain.from_iterable(rows))).reshape(len(rows), width)
    except InputError as error:
        raise error.moved(*divmod(int(error.path[0]), width)) from None


def equal_length(lengths: Codes) -> int:
    if (ragged := lengths != lengths[0]).any():
        row = int(ragged.argmax())
        complaint = f"has {lengths[row]} values but the first row has {lengths[0]}."
        raise InputError("ragged_rows", f"{complaint} Give every row one value per class.", row)
    return int(lengths[0])


def _is_row(value: object, kinds: set[type]) -> bool:
    return type(value) in kinds and getattr(value, "ndim", 1) > 0


def _row_lengths(rows: list[Any], kinds: set[type]) -> Codes:
    if kinds.issuperset(map(type, rows)):
        with suppress(TypeError):
            return np.fromiter(map(len, rows), np.int64, len(rows))
    row = next(row for row, value in enumerate(rows) if not _is_row(value, kinds))
    raise InputError("invalid_value", f"is {show(rows[row])}, but each row must be a list.", row)


def _with_missing_rows(rows: list[Any], kinds: set[type], filler: list[None]) -> list[Any]:
    if kinds.issuperset(map(type, rows)):
        return rows
    return [filler if is_missing(row) else row for row in rows]


def _read_tags(rows: list[Any]) -> Labels:
    kinds = ORDERED_ROWS | {set, frozenset}
    rows = _with_missing_rows(rows, kinds, [None])
    lengths = _row_lengths(rows, kinds)
    try:
        return replace(encode_labels(list(chain.from_iterable(rows))), lengths=lengths)
    except InputError as error:
        raise in_its_row(error, lengths) from None


def in_its_row(error: InputError, lengths: Codes) -> InputError:
    """From an item's place among those of all rows, to its row and its place there."""
    return error.moved(*place_of_item(int(error.path[0]), lengths)) if error.path else error
