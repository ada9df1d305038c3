"""From a list of values to a code per row. After parsing, this is where the time goes."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, time
from enum import Enum
from itertools import count, filterfalse, islice
from math import isfinite
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.dataset.columns import Labels
from fourfold.dataset.text import DECIMAL
from fourfold.errors import InputError, show
from fourfold.labels import ONE_KIND, read_label
from fourfold.limits import check_distinct
from fourfold.metrics.counts import Codes
from fourfold.metrics.sweep import as_written
from fourfold.remedies import FOR_DECIMALS

# Small enough to stay in the CPU's cache, and for bad input to be noticed at once.
CHUNK = 8192
SLOTS = 2**15
FIRST_STRINGS, MANY_STRINGS = 2048, 100_000
BOOLEAN_TYPES = {bool, np.bool_}


def chunks(values: list[Any]) -> Iterator[tuple[int, list[Any]]]:
    for start in range(0, len(values), CHUNK):
        yield start, values[start : start + CHUNK]


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def plain_value(value: Any) -> Any:
    """One of Python's, NumPy's or pandas' single values as JSON would hold it, if it can."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(np.datetime_as_string(value, "auto"))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            return value.decode()
    if isinstance(value, date | time) or type(value).__name__ in ("Interval", "Period"):
        return str(value)
    return value


def check_few(distinct: int, groups: bool, example: object) -> None:
    """Too many labels may be row ids or scores. `example` is one of them, and tells which."""
    try:
        check_distinct(distinct, groups)
    except InputError as error:
        if not groups and DECIMAL.match(str(example)):
            error.fixes = FOR_DECIMALS
        raise


def encode_labels(values: list[Any], groups: bool = False) -> Labels:
    """A slice's `groups` may be fractions too."""
    try:
        small = bytearray(values)
    except (TypeError, ValueError):
        column = _encode_any(values, groups)
    else:
        column = _encode_bytes(small)
        check_distinct(len(column.values), groups)
    # 1, 1.0 and true share a code, so only the rows can tell whether all are booleans.
    are_booleans = set(column.values) <= {0, 1, None} and _all_booleans(values, column)
    kind = bool if are_booleans else int
    return Labels(column.codes, [kind(v) if isinstance(v, int) else v for v in column.values])


def encode_texts(array: NDArray[Any], groups: bool = False) -> Labels:
    """An array of strings or objects. Listing them would take half as long as encoding them."""
    if array.dtype.kind == "U" and len(array) >= MANY_STRINGS and array.itemsize:
        from fourfold.readers.strings import encode_fixed_width

        codes, distinct = encode_fixed_width(array)
        check_distinct(len(distinct), groups)
        return checked_labels(Labels(codes, distinct.tolist()), groups)
    if _are_separate_strings(array):
        return _encode_any(array, groups)
    return encode_labels(array.tolist(), groups)


def _all_booleans(values: list[Any], column: Labels) -> bool:
    present = filterfalse(is_missing, values) if None in column.values else values
    return BOOLEAN_TYPES.issuperset(map(type, present))


def checked_labels(column: Labels, groups: bool) -> Labels:
    """A column that came encoded, with the same rules run on its distinct values alone."""
    try:
        distinct = encode_labels(column.values, groups)
    except InputError as error:
        # The error counts distinct values. Point it at the first row that holds that value.
        place = column.place_of(int(error.path[0])) if error.path else ()
        raise error.moved(*place) from None
    return column.recoded(distinct.codes.tolist(), distinct.values)


def _encode_bytes(values: bytearray) -> Labels:
    """Booleans and integers up to 255, at the speed of memory."""
    highest = int(np.frombuffer(values, np.uint8).max(initial=0))
    held = bytes(value for value in range(highest + 1) if value in values)
    codes = values.translate(bytes.maketrans(held, bytes(range(len(held)))))
    return Labels(np.frombuffer(codes, np.uint8), list(held))


def _read(value: object, groups: bool) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, np.floating) and value != np.rint(value):
        value = as_written(np.array([value]))[0]
    value = plain_value(value)
    if groups and isinstance(value, float) and isfinite(value) and value % 1:
        return value
    return read_label(value)


def _encode_any(values: Any, groups: bool) -> Labels:
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    # Unequal values can be one label: NaNs, or two ways to write an accent.
    labels: dict[Any, int] = {}
    label_of_code: list[int] = []

    def note(value: object) -> int:
        try:
            label = _read(value, groups)
            earlier = next((each for each in labels if each is not None), label)
            if label is not None and isinstance(label, str) != isinstance(earlier, str):
                complaint = f"is {show(label)} but an earlier row is {show(earlier)}. {ONE_KIND}"
                raise InputError("mixed_labels", complaint)
        except InputError as error:
            row = next(row for row, each in enumerate(values) if _is_same(each, value))
            raise error.moved(row) from None
        return labels.setdefault(label, len(labels))

    def look_up(some: Sequence[Any]) -> Codes:
        try:
            # One key more, because itemgetter returns a tuple only for two keys or more.
            found = itemgetter(*some, some[0])(code_of)
        except TypeError:
            for value in some:
                note(value)
            raise
        if added := len(code_of) - len(label_of_code):
            # The look-up added the unseen values at the end of the dictionary.
            newest_first = list(islice(reversed(code_of), added))
            label_of_code.extend(map(note, reversed(newest_first)))
            check_few(len(labels), groups, newest_first[0])
        return np.frombuffer(struct.pack(f"{len(found)}i", *found), np.intc)[:-1]

    encoded: Iterable[Codes]
    if len(values) <= CHUNK:
        encoded = [look_up(values)]
    elif _are_separate_strings(values):
        from fourfold.readers.strings import look_up_strings

        encoded = look_up_strings(values, look_up)
    else:
        encoded = _cached_look_up(values, look_up, _starts_with_text(values))
    parts = [codes.astype(np.min_scalar_type(len(code_of))) for codes in encoded]
    return Labels(np.concatenate(parts), []).recoded(label_of_code, list(labels))


def _is_same(one: object, other: object) -> bool:
    """Other values may be arrays, which cannot be compared with ==."""
    return one is other or (isinstance(one, str) and isinstance(other, str) and one == other)


def _starts_with_text(values: Iterable[Any]) -> bool:
    return isinstance(next(filterfalse(is_missing, values), None), str)


def _are_separate_strings(values: Any) -> bool:
    """Whether equal strings are separate objects, and so many that Arrow is worth loading."""
    if len(values) < MANY_STRINGS or not _starts_with_text(values):
        return False
    first = [value for value in values[:FIRST_STRINGS] if isinstance(value, str)]
    return len(set(map(id, first))) > 2 * len(set(first))


def _with_addresses(values: list[Any]) -> Iterator[tuple[Any, Codes | None]]:
    remaining = iter(values)
    for start in range(0, len(values), CHUNK):
        chunk = np.fromiter(remaining, object, min(CHUNK, len(values) - start))
        # Addresses are multiples of 8, so their lowest three bits would waste slots.
        yield chunk, np.frombuffer(chunk.tobytes(), np.intp) >> 3


def _with_integers(values: list[Any]) -> Iterator[tuple[Any, Codes | None]]:
    for _, chunk in chunks(values):
        try:
            keys = np.frombuffer(struct.pack(f"{len(chunk)}q", *chunk), np.int64)
        except struct.error:
            keys = None
        yield chunk, keys


def _cached_look_up(
    values: list[Any], look_up: Callable[[Sequence[Any]], Codes], text: bool
) -> Iterator[Codes]:
    """Looks values up in a cache that NumPy can search, and only the misses in the dictionary.

    An integer is its own key. A string's key is its address: the parser gives equal strings one
    object, and the list keeps every object alive, so no address can come to mean another.
    """
    # Slot i starts with the key i + 1, which belongs in another slot, so nothing hits at first.
    key_in, code_in = np.arange(1, SLOTS + 1), np.zeros(SLOTS, np.intc)
    keyed_chunks = _with_addresses(values) if text else _with_integers(values)
    for chunk, keys in keyed_chunks:
        if keys is None:
            yield look_up(chunk)
            continue
        slots = keys & (SLOTS - 1)
        codes: Codes = code_in.take(slots)
        [new] = (key_in.take(slots) != keys).nonzero()
        if len(new):
            are_many = len(new) > len(chunk) // 4
            found = look_up(chunk)[new] if are_many else look_up([chunk[i] for i in new.tolist()])
            codes[new] = found
            key_in[slots[new]], code_in[slots[new]] = keys[new], found
        yield codes
