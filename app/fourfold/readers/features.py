"""Columns that describe a row, such as its age, shop or day, with any number of values."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.columns import Column, Labels, Numbers
from fourfold.dataset.text import typed_group
from fourfold.errors import InputError, show
from fourfold.readers.arrow import NumberCollector, as_arrow, is_number
from fourfold.readers.dates import AS_ISO, PER_HOUR, is_date_type, typed_times, written_times
from fourfold.readers.label_lists import is_missing, plain_value
from fourfold.readers.numerals import markers_as_null, parse_numbers
from fourfold.readers.rows import require_rows
from fourfold.schemas.requests import Reading

LONGEST_CATEGORY = 1000
# With enough rows, text that differs in nearly all of them is an id, and not a category.
ENOUGH_ROWS, NEARLY_ALL = 20, 0.9
NAMES_AN_ID = re.compile(r"(^|[\W_])(?i:id|uuid|index)$|[a-z]I[dD]$")
FEW_IDS = 100
FIRST_ROWS = 1000
# No number holds these: 3/14/2026, 14:30, 2026-03-14, 14.3.2026 and Mar 14.
DATE_MARKS = r"[/:]|\d-\w|\.\d\d?\.\d{4}|[A-Za-z] \d"
NOT_CONVERTED = pa.ArrowException, OverflowError, UnicodeError, TypeError, ValueError


class Unusable(InputError):
    def __init__(self, holds: str) -> None:
        complaint = f"holds {holds}, so no condition can be put on it. Leave it out."
        super().__init__("unusable_feature", complaint)
        self.holds = holds


def as_cells(value: Any) -> Any:
    """Any column in memory as one Arrow array of plain values."""
    require_rows(len(value))
    with suppress(*NOT_CONVERTED):
        cells = as_arrow(value)
        if isinstance(value, list):
            needs_each_value = is_date_type(cells.type)
        else:
            stored = getattr(cells.type, "value_type", cells.type)
            needs_each_value = isinstance(stored, pa.BaseExtensionType)
        if not needs_each_value:
            return cells
    # Value by value, such as pandas' intervals, or times with and without a zone.
    with suppress(*NOT_CONVERTED):
        return pa.array([None if is_missing(each) else plain_value(each) for each in value])
    raise InputError("invalid_value", "mixes kinds of values. Use numbers or text throughout.")


def _whole(cells: Any) -> Any:
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _texts(cells: Any, is_text: bool) -> Any:
    texts = cells.cast(pa.large_string())
    return pc.utf8_trim_whitespace(texts) if is_text else texts


def decode_dates(cells: Any, reading: Reading) -> Numbers:
    cells = _whole(cells)
    if is_date_type(cells.type):
        return typed_times(cells, reading.timezone)
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if pa.types.is_floating(cells.type):
            # Whole numbers with a gap are floats in pandas, which Arrow would write as 1.7e+12.
            cells = cells.cast(pa.int64())
        return written_times(markers_as_null(_texts(cells, True)), reading)
    raise InputError("invalid_date", f"holds no dates. {AS_ISO}")


def decode_feature(
    cells: Any, reading: Reading, is_text: bool = False, decimal_comma_likely: bool = False
) -> Column:
    """Numbers, days or categories. `is_text` if it is from a text file, and so has no type."""
    is_categorical = pa.types.is_dictionary(cells.type) and not cells.type.ordered
    cells = _whole(cells)
    if pa.types.is_duration(cells.type):
        ticks = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
        cells = pc.divide(ticks, PER_HOUR[cells.type.unit] / 3600)
    if cells.null_count == len(cells) or pa.types.is_nested(cells.type):
        raise Unusable("no single values")
    if is_date_type(cells.type):
        return decode_dates(cells, reading)
    is_coded = is_categorical and pa.types.is_integer(cells.type)
    if pa.types.is_boolean(cells.type) or is_coded:
        return _categories(cells, reading.is_counted)
    if is_number(cells.type):
        numbers = NumberCollector("scores" if pa.types.is_floating(cells.type) else "amounts")
        numbers.add(cells)
        return numbers.finish()
    try:
        texts = _texts(cells, is_text)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise Unusable(f"values of the type {show(str(cells.type))}") from None
    if (parsed := _as_numbers_or_dates(texts, is_text, decimal_comma_likely, reading)) is not None:
        if np.isnan(parsed.values).all():
            raise Unusable("no single values")
        return parsed
    column = _categories(texts, reading.is_counted)
    if not is_text:
        return column
    return typed_group(replace(column, is_text=True).mapped(lambda value: value or None))


def _as_numbers_or_dates(
    texts: Any, may_be_numbers: bool, decimal_comma_likely: bool, reading: Reading
) -> Numbers | None:
    """Text as numbers or as days, if every cell is one."""
    first = markers_as_null(texts[:FIRST_ROWS])
    # Words have no digit.
    if not pc.all(pc.match_substring_regex(first, r"\d"), min_count=0).as_py():
        return None
    # Arrow takes long over each cell that is no number, so dates are not tried as numbers.
    has_date_marks = pc.any(pc.match_substring_regex(first, DATE_MARKS)).as_py()
    if may_be_numbers and not has_date_marks and not _are_codes(texts):
        with suppress(InputError, pa.ArrowInvalid):
            numbers = parse_numbers(texts, point_may_group=decimal_comma_likely, may_be_money=True)
            return Numbers(numbers.to_numpy(zero_copy_only=False))
    if pc.all(pc.match_substring_regex(first, r"\w[-/. ]+\w+[-/., ]+\d"), min_count=0).as_py():
        with suppress(InputError):
            return decode_dates(texts, reading)
    return None


def _are_codes(texts: Any) -> bool:
    """Postcodes such as 01067, or versions such as 3.9 and 3.10, which are no amounts."""
    if pc.any(pc.match_substring_regex(texts, r"^0\d+$")).as_py():
        return True
    tenths = pc.unique(texts.filter(pc.ends_with(texts, ".10"))).to_pylist()
    # Amounts that are padded to 3.10 are padded to 3.00 and 3.05 too.
    if not tenths or pc.any(pc.match_substring_regex(texts, r"\.0\d")).as_py():
        return False
    earlier = [f"{tenth.removesuffix('10')}{minor}" for tenth in tenths for minor in range(10)]
    return bool(pc.any(pc.is_in(texts, pa.array(earlier, texts.type))).as_py())


def _categories(cells: Any, is_counted: bool) -> Labels:
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    values, filled = encoded.dictionary, cells.is_valid()
    if cells.type == pa.large_string():
        lengths = pc.utf8_length(cells)
        if pc.max(lengths).as_py() > LONGEST_CATEGORY:
            raise Unusable("free text")
        filled = pc.greater(lengths, 0)
    rows = pc.sum(filled).as_py()
    if rows >= ENOUGH_ROWS and len(values) > NEARLY_ALL * rows and not is_counted:
        raise Unusable("ids or free text")
    codes = encoded.indices.to_numpy().astype(np.min_scalar_type(len(values)))
    return Labels(codes, values.to_pylist())


def check_no_ids(name: str, column: Column, is_counted: bool) -> None:
    """Refuses whole numbers that count the rows, or that are named like an id."""
    if isinstance(column, Labels) or column.are_times or len(column) < ENOUGH_ROWS:
        return
    numbers = column.values
    if (np.floor(numbers) < numbers).any():
        return
    distinct = np.unique(numbers)
    is_counter = len(distinct) == len(numbers) and distinct[-1] - distinct[0] < 2 * len(numbers)
    if (is_counter and not is_counted) or (NAMES_AN_ID.search(name) and len(distinct) > FEW_IDS):
        raise Unusable("ids")
