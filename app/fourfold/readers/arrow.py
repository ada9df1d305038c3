"""Arrow arrays to columns, a batch at a time: labels as codes, and numbers as floats."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.columns import Column, Labels, Numbers
from fourfold.errors import InputError
from fourfold.limits import in_force
from fourfold.metrics.counts import Codes
from fourfold.metrics.sweep import as_written
from fourfold.metrics.tally import sum_by
from fourfold.readers.ids import as_list
from fourfold.readers.label_lists import check_few, checked_labels
from fourfold.readers.lists import checked_for_false_ties, decode_list, equal_length
from fourfold.readers.rows import require_rows
from fourfold.remedies import FOR_DECIMALS
from fourfold.schemas.requests import Kind

BYTES_PER_CHARACTER = 4
VIEWS = pa.string_view(), pa.binary_view()
TEXTS = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()


def decode_arrow(value: Any, kind: Kind) -> Column:
    """A whole column in memory: Arrow's own, or one that can present itself as such."""
    require_rows(len(value))
    is_polars = hasattr(value, "to_arrow")
    # Arrow would see Polars' Python objects as their addresses.
    if not (is_polars and value.dtype.is_object()):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return _decode_cells(as_arrow(value), kind)
    # What Arrow cannot convert, such as 128-bit integers, is read or refused value by value.
    values = value.to_pylist() if hasattr(value, "to_pylist") else list(value)
    return decode_list(values, kind)


def as_arrow(column: Any) -> Any:
    """Any library's column as an array, which may be chunked."""
    cells = column.to_arrow() if hasattr(column, "to_arrow") else column
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    return pa.array(cells, from_pandas=True)


def with_narrow_floats_kept(column: Any) -> Any:
    """As a list, or NumPy's arrays if Python's wider floats could fall below a threshold."""
    with suppress(pa.ArrowException):
        cells = as_arrow(column)
        innermost = cells.type
        while hasattr(innermost, "value_type"):
            innermost = innermost.value_type
        if innermost in (pa.float16(), pa.float32()):
            array = np.asarray(cells)
            return array.tolist() if array.dtype == object else array
    return as_list(column)


def _decode_cells(cells: Any, kind: Kind) -> Column:
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    whole, lengths = cells, None
    is_list = pa.types.is_nested(cells.type) and hasattr(cells.type, "value_type")
    if is_list and kind in ("tags", "scores") and not cells.null_count:
        lengths, cells = pc.list_value_length(cells).to_numpy(), pc.list_flatten(cells)
    if pa.types.is_nested(cells.type) or not len(cells) or (kind == "tags" and lengths is None):
        # It is empty or wrongly nested, and decode_list has the messages for that.
        return decode_list(whole.to_pylist(), kind)
    collector = collector_for(kind)
    for chunk in cells.chunks:
        collector.add(chunk)
    column = collector.finish()
    if isinstance(column, Labels):
        return checked_labels(replace(column, lengths=lengths), kind == "groups")
    return column if lengths is None else Numbers(column.values.reshape(-1, equal_length(lengths)))


def collector_for(kind: Kind) -> "LabelCollector | NumberCollector":
    if kind in ("scores", "amounts"):
        return NumberCollector(kind)
    return LabelCollector(kind)


def value_type(arrow_type: Any) -> Any:
    return arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type


def is_number(arrow_type: Any) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
    return any(test(arrow_type) for test in tests)


def _text_lengths(cells: Any) -> Codes:
    """The bytes in each cell of text, even before validation. Empty for other types."""
    lengths: Codes = np.zeros(0, int)
    if cells.type in VIEWS and len(cells):
        # A view is four 32-bit integers, of which the first is its length.
        views = np.frombuffer(cells.buffers()[1], np.int32, 4 * (cells.offset + len(cells)))
        lengths = views[4 * cells.offset :: 4]
    elif cells.type in TEXTS:
        lengths = pc.binary_length(cells).fill_null(0).to_numpy()
    return lengths


def validate_cells(cells: Any) -> None:
    """Checks that the buffers of a file's cells are well formed, and that no text is huge."""
    values = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    # Views can all point at one huge text, so look at their lengths before touching it.
    if values.type not in VIEWS:
        cells.validate(full=True)
    lengths = _text_lengths(values)
    longest = in_force().max_label_length
    if lengths.max(initial=0) > BYTES_PER_CHARACTER * longest:
        complaint = f"holds text of over {longest:,} characters, the most for a label."
        row = int(lengths.argmax())
        if values is not cells:
            row = pc.index(cells.indices, row).as_py()
        raise InputError("label_too_long", complaint, *([row] if row >= 0 else []))
    if values.type in VIEWS:
        cells.validate(full=True)


@dataclass
class LabelCollector:
    kind: Kind
    code_of: defaultdict[Any, int] = field(default_factory=lambda: defaultdict(count().__next__))
    parts: list[Codes] = field(default_factory=list)
    ranking: list[Any] = field(default_factory=list)
    """The categories of an ordered categorical, in their order."""

    def add(self, cells: Any) -> None:
        codes, dictionary = _encoded(cells)
        null = len(dictionary)
        # A categorical may list values that no row holds.
        used = np.flatnonzero(sum_by(codes, null + 1))
        self._check_distinct(len(used), dictionary)
        values = _python_values(dictionary.take(used[used < null]))
        if null in used:
            values.append(None)
        found = [self.code_of[value] for value in values]
        self._check_distinct(len(self.code_of), dictionary)
        table = np.zeros(null + 1, np.min_scalar_type(len(self.code_of)))
        table[used] = found
        is_same = codes.dtype == table.dtype and np.array_equal(used, found)
        self.parts.append(codes if is_same else table.take(codes))
        ordered = pa.types.is_dictionary(cells.type) and cells.type.ordered
        if ordered and len(self.ranking) < null <= in_force().max_classes:
            self.ranking = _python_values(dictionary)

    def _check_distinct(self, values: int, dictionary: Any) -> None:
        example = dictionary[len(dictionary) // 2] if len(dictionary) else None
        # Twice the limit, since spellings may yet merge. The label rules apply the limit itself.
        check_few(values // 2, self.kind == "groups", example)

    def finish(self) -> Labels:
        values = _exact(list(self.code_of), self.kind)
        ranking = tuple(self.ranking) if set(values) <= {*self.ranking, None} else ()
        return Labels(np.concatenate(self.parts), values, categories=ranking, ordinal=bool(ranking))


def _encoded(cells: Any) -> tuple[Codes, Any]:
    """Each cell's place in a dictionary of values. The place of null is just past its end."""
    if pa.types.is_integer(cells.type) and len(cells) and not cells.null_count:
        values = cells.to_numpy()
        # Small integers are their own places, which is quicker than hashing them.
        # Seen as unsigned, a negative one is huge.
        highest = int(values.view(f"u{values.itemsize}").max())
        if highest < min(2**16, np.iinfo(values.dtype).max):
            return values.astype(np.min_scalar_type(highest)), pa.array(np.arange(highest + 1))
    if pa.types.is_dictionary(cells.type):
        # Its own dictionary may repeat values, or hold nulls.
        places, dictionary = _encoded(cells.dictionary)
        indices = _filled(cells.indices, len(places))
        if np.array_equal(places, np.arange(len(dictionary))):
            return indices, dictionary
        return np.append(places, [len(dictionary)]).take(indices), dictionary
    cells = pc.dictionary_encode(_hashable(cells))
    places = _filled(cells.indices, len(cells.dictionary))
    is_view = cells.dictionary.type == pa.string_view()
    return places, cells.dictionary.cast(pa.string()) if is_view else cells.dictionary


def _filled(indices: Any, null: int) -> Codes:
    if indices.null_count or indices.type != pa.int32():
        indices = indices.cast(pa.int64()).fill_null(null)
    codes: Codes = indices.to_numpy()
    return codes


def _hashable(cells: Any) -> Any:
    """As a type that Arrow can hash and Python holds exactly. Dates become text."""
    kind = cells.type
    if pa.types.is_decimal(kind):
        return cells.cast(pa.decimal256(kind.precision, kind.scale))
    tests = pa.types.is_integer, pa.types.is_boolean, pa.types.is_floating
    is_plain = any(test(kind) for test in tests) or kind in (pa.large_string(), pa.string_view())
    return cells if is_plain else cells.cast(pa.string())


def _python_values(cells: Any) -> list[Any]:
    if pa.types.is_floating(cells.type):
        # A float32 0.1 becomes 0.1, and not 0.10000000149. A whole number stays exact.
        floats = cells.to_numpy()
        cells = pa.array(np.where(floats == np.rint(floats), floats, as_written(floats)))
    values: list[Any] = cells.to_pylist()
    return values


def _exact(values: list[Any], kind: Kind) -> list[Any]:
    """Decimals as integers, else as floats, or as text where floats would merge them."""
    decimals = [value for value in values if isinstance(value, Decimal)]
    fractions = [value for value in decimals if value != value.to_integral_value()]
    if fractions and kind != "groups":
        complaint = f"holds {fractions[0]:.30}, which is not a class label. Name it as y_score."
        raise InputError("invalid_label", complaint, fixes=FOR_DECIMALS)
    if any(Decimal(repr(float(value))) != value for value in fractions):
        return [value if value is None else f"{value:f}" for value in values]
    plain = {value: int(value) for value in decimals} | {value: float(value) for value in fractions}
    return [plain.get(value, value) for value in values]


@dataclass
class NumberCollector:
    kind: Kind
    parts: list[Any] = field(default_factory=list)

    def add(self, cells: Any) -> None:
        kind = value_type(cells.type)
        if not (is_number(kind) or pa.types.is_null(kind)):
            raise InputError("invalid_number", f"must hold numbers, but holds {kind}.")
        cells = cells.cast(kind)
        if pa.types.is_decimal(kind):
            # Through text, because the direct cast makes 0.1 a hair less than the float 0.1.
            cells = cells.cast(pa.string()).cast(pa.float64())
        self.parts.append(cells)

    def finish(self) -> Numbers:
        cells = pa.chunked_array(self.parts)
        # Scores keep their precision, in which thresholds are compared.
        if self.kind == "scores" and pa.types.is_floating(cells.type):
            return Numbers(cells.to_numpy())
        numbers = cells.cast(pa.float64(), safe=False).to_numpy()
        given = chain.from_iterable(part.to_pylist() for part in self.parts)
        return Numbers(checked_for_false_ties(numbers, given) if self.kind == "scores" else numbers)
