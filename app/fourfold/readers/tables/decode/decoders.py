"""One decoder for each kind of column. `DECODERS`, at the end, says which."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import pyarrow as pa

from fourfold.dataset.columns import Column, Numbers
from fourfold.errors import InputError, show
from fourfold.labels import SEVERAL_PER_ROW
from fourfold.readers.arrays import decode_array
from fourfold.readers.arrow import LabelCollector, NumberCollector, value_type
from fourfold.readers.features import Unusable, as_cells, check_no_ids, decode_dates, decode_feature
from fourfold.readers.label_lists import is_missing
from fourfold.readers.lists import decode_list
from fourfold.readers.numerals import parse_numbers
from fourfold.readers.tables.arrow_types import holds_text
from fourfold.readers.tables.columns import Asked
from fourfold.readers.tables.decode.ids import Ids, id_text
from fourfold.readers.tables.decode.list_cells import (
    ListCollector,
    holds_score_lists,
    parse_score_lists,
    vector_as_list,
)
from fourfold.readers.tables.decode.tag_text import choices_as_text, parse_tags
from fourfold.readers.tables.nested import SEQUENCES
from fourfold.schemas.requests import Kind


@dataclass(frozen=True)
class Skipped:
    """In place of a feature that a pattern found, but that cannot be searched."""

    holds: str


class Decoder(ABC):
    """Decodes one column, which comes in one of three ways.

    A file's Arrow batches go to `add`, and then `finish` is called. The Python values of a JSON
    file or of pandas' object columns go to `from_list`. A data frame's column goes to `from_array`
    if it `has_fast_path`.
    """

    allows_long_text = False
    """Whether a cell of text may be longer than a label, as a list of scores is."""
    needs_label_checks = False
    """Whether `finish` gives labels on which the label rules have not been run."""

    def __init__(
        self, asked: Asked, is_text: bool = False, decimal_comma_likely: bool = False
    ) -> None:
        self.asked = asked
        self.is_text = is_text
        self.decimal_comma_likely = decimal_comma_likely
        # Batches that are kept as they are, where decoding needs to see the whole column.
        self.chunks: list[Any] = []
        # Or else what decodes each batch as it comes, which takes less memory.
        self.collector: LabelCollector | NumberCollector | ListCollector | None = None

    @abstractmethod
    def add(self, cells: Any) -> None: ...

    @abstractmethod
    def finish(self) -> Column | Ids | Skipped: ...

    @abstractmethod
    def from_list(self, values: list[Any]) -> Column | Ids | Skipped: ...

    def has_fast_path(self, values: Any) -> bool:
        if isinstance(values, pa.Array):
            return not (pa.types.is_struct(values.type) or holds_text(values))
        return _has_numeric_dtype(values)

    def from_array(self, values: Any) -> Column | Skipped:
        return decode_array(values, self.asked.kind)

    def _refuse_objects(self, first: object) -> None:
        if isinstance(first, dict) and first:
            example = show(f"{self.asked.name}.{next(iter(first))}")
            raise InputError("invalid_value", f"holds objects. Name a field, as in {example}.")


class GroupDecoder(Decoder):
    """One value per row, such as a slice's."""

    needs_label_checks = True

    def add(self, cells: Any) -> None:
        if self.collector is None:
            self.collector = LabelCollector(self.asked.kind)
        self.collector.add(cells)

    def finish(self) -> Column:
        assert self.collector is not None
        return self.collector.finish()

    def from_list(self, values: list[Any]) -> Column:
        self._refuse_objects(_first_present(values))
        return decode_list(values, self.asked.kind)

    def has_fast_path(self, values: Any) -> bool:
        if isinstance(values, pa.Array):
            return super().has_fast_path(values)
        return not _holds_objects(values)


class LabelDecoder(GroupDecoder):
    """One class per row."""

    def from_list(self, values: list[Any]) -> Column:
        values = choices_as_text(values)
        first = _first_present(values)
        # decode_list refuses a plain list itself, and names the row.
        if isinstance(first, (*SEQUENCES, set)) and type(first) is not list:
            complaint = f"holds lists, where one label belongs. {SEVERAL_PER_ROW}"
            raise InputError("invalid_label", complaint)
        return super().from_list(values)


class ParsingDecoder(Decoder):
    """For values that are either typed or written as text. The first batch shows which.

    Text is parsed only at the end, since the last row may be the one that shows the decimal mark.
    """

    @abstractmethod
    def new_collector(self, arrow_type: Any) -> NumberCollector | ListCollector: ...

    @abstractmethod
    def parse(self, texts: Any) -> Column: ...

    def add(self, cells: Any) -> None:
        is_first = self.collector is None and not self.chunks
        if is_first and not holds_text(cells):
            self.collector = self.new_collector(cells.type)
        if self.collector is None:
            cells.validate(full=True)
            self.chunks.append(_as_text(cells))
        else:
            self.collector.add(cells)

    def finish(self) -> Column:
        if self.collector is None:
            return self.parse(pa.chunked_array(self.chunks))
        return self.collector.finish()

    def from_list(self, values: list[Any]) -> Column:
        first = _first_present(values)
        if isinstance(first, str):
            texts = [None if is_missing(value) else value for value in values]
            if all(isinstance(text, str | None) for text in texts):
                return self.parse(pa.chunked_array([pa.array(texts, pa.large_string())]))
        return self.from_typed_list(values, first)

    def from_typed_list(self, values: list[Any], first: Any) -> Column:
        self._refuse_objects(first)
        return decode_list(values, self.asked.kind)


class AmountDecoder(ParsingDecoder):
    """One number per row, such as a weight."""

    def new_collector(self, arrow_type: Any) -> NumberCollector | ListCollector:
        return NumberCollector(self.asked.kind)

    def parse(self, texts: Any) -> Column:
        numbers = parse_numbers(
            texts,
            # A count is a whole number, so its 1.500 may be 1500 in any file.
            point_may_group=self.decimal_comma_likely or self.asked.path == ("count",),
            may_be_missing=self.asked.may_be_missing,
            percent=self.asked.percent,
            may_be_money=self.asked.path[0] in ("costs", "sample_weight"),
        )
        return Numbers(numbers.to_numpy())


class ScoreDecoder(AmountDecoder):
    """One score per row, or a list with a score per class."""

    allows_long_text = True

    def new_collector(self, arrow_type: Any) -> NumberCollector | ListCollector:
        if arrow_type.num_fields:
            return ListCollector(self.asked)
        return super().new_collector(arrow_type)

    def parse(self, texts: Any) -> Column:
        if holds_score_lists(texts):
            return parse_score_lists(texts, self.asked)
        return super().parse(texts)

    def from_typed_list(self, values: list[Any], first: Any) -> Column:
        if isinstance(first, dict) or hasattr(first, "toArray"):
            values = [vector_as_list(value, row) for row, value in enumerate(values)]
        if isinstance(first, list) and first and isinstance(first[0], str):
            # lm-eval writes the numbers in its lists as text.
            with suppress(ValueError, TypeError):
                values = [None if row is None else list(map(float, row)) for row in values]
        return decode_list(values, "scores")


class TagDecoder(ParsingDecoder):
    """A list of labels per row."""

    allows_long_text = True

    def new_collector(self, arrow_type: Any) -> ListCollector:
        # Only typed lists need them: parse_tags runs the label rules itself.
        self.needs_label_checks = True
        return ListCollector(self.asked)

    def parse(self, texts: Any) -> Column:
        return parse_tags(texts, self.asked.separator)

    def from_list(self, values: list[Any]) -> Column:
        return super().from_list(choices_as_text(values))


class IdDecoder(Decoder):
    """Ids become text, so that tables which type them differently can be joined."""

    has_typed_cells = False

    def add(self, cells: Any) -> None:
        cells.validate(full=True)
        if not holds_text(cells):
            self.has_typed_cells = True
        if "binary" in str(value_type(cells.type)):
            self.chunks.append(_id_texts(cells.to_pylist()))
        else:
            self.chunks.append(_as_text(cells))

    def finish(self) -> Ids:
        texts = pa.chunked_array(self.chunks).combine_chunks()
        return Ids.of(texts, may_be_numbers=self.is_text or self.has_typed_cells)

    def from_list(self, values: list[Any]) -> Ids:
        are_strings = isinstance(_first_present(values), str)
        return Ids.of(_id_texts(values), may_be_numbers=not are_strings)

    def has_fast_path(self, values: Any) -> bool:
        return False


class WholeColumnDecoder(Decoder):
    """For columns that are always decoded from one Arrow array of all their rows."""

    @abstractmethod
    def from_arrow(self, cells: Any) -> Column | Skipped: ...

    def add(self, cells: Any) -> None:
        cells.validate(full=True)
        if holds_text(cells):
            cells = _as_text(cells)
        elif pa.types.is_dictionary(cells.type):
            cells = cells.dictionary.take(cells.indices)
        self.chunks.append(cells)

    def finish(self) -> Column | Skipped:
        cells = pa.chunked_array(self.chunks)
        # Free the text before the next column is decoded.
        self.chunks = []
        return self.from_arrow(cells)

    def from_list(self, values: list[Any]) -> Column | Skipped:
        return self.from_array(values)

    def has_fast_path(self, values: Any) -> bool:
        return True

    def from_array(self, values: Any) -> Column | Skipped:
        return self.from_arrow(as_cells(values))


class DateDecoder(WholeColumnDecoder):
    def from_arrow(self, cells: Any) -> Column:
        return decode_dates(cells, self.asked.reading)


class FeatureDecoder(WholeColumnDecoder):
    """An unusable feature is an error if the request names it, and skipped if a pattern does."""

    allows_long_text = True

    def from_arrow(self, cells: Any) -> Column | Skipped:
        reading = self.asked.reading
        try:
            column = decode_feature(cells, reading, self.is_text, self.decimal_comma_likely)
            if self.asked.is_matched:
                check_no_ids(self.asked.name, column, reading.is_counted)
        except InputError as error:
            return self._skip_or_raise(error)
        return column

    def from_array(self, values: Any) -> Column | Skipped:
        try:
            cells = as_cells(values)
        except InputError as error:
            return self._skip_or_raise(error)
        return self.from_arrow(cells)

    def _skip_or_raise(self, error: InputError) -> Skipped:
        if not self.asked.is_matched:
            raise error
        return Skipped(error.holds if isinstance(error, Unusable) else "mixed values")


DECODERS: dict[Kind, type[Decoder]] = {
    "labels": LabelDecoder,
    "groups": GroupDecoder,
    "tags": TagDecoder,
    "scores": ScoreDecoder,
    "amounts": AmountDecoder,
    "ids": IdDecoder,
    "dates": DateDecoder,
    "features": FeatureDecoder,
}


def _first_present(values: list[Any]) -> Any:
    return next(filterfalse(is_missing, values), None)


def _has_numeric_dtype(series: Any) -> bool:
    dtype = getattr(series, "dtype", None)
    return getattr(dtype, "kind", "O") in "biufc"


def _holds_objects(series: Any) -> bool:
    """Whether a pandas, Polars or Arrow column holds Python objects or structs."""
    dtype = getattr(series, "dtype", None)
    type_name = str(getattr(series, "type", dtype)).lower()
    return getattr(dtype, "name", "") == "object" or type_name.startswith("struct")


def _id_texts(values: list[Any]) -> Any:
    return pa.array(list(map(id_text, values)), pa.large_string())


def _as_text(cells: Any) -> Any:
    if pa.types.is_dictionary(cells.type):
        return cells.dictionary.cast(pa.large_string()).take(cells.indices)
    if pa.types.is_floating(cells.type):
        # Ids with a gap are floats in pandas, and Arrow would write large ones as 1e+10.
        return _id_texts(cells.to_pylist())
    return cells.cast(pa.large_string())
