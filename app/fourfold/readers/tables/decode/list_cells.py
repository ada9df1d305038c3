"""Cells that hold a row's scores or tags: real lists, Spark's vectors, and scores in brackets."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fourfold.dataset.columns import Column, Labels, Numbers
from fourfold.errors import InputError
from fourfold.metrics.counts import Codes, Floats
from fourfold.readers.arrow import collector_for, validate_cells
from fourfold.readers.lists import equal_length, in_its_row
from fourfold.readers.numerals import invalid_number, markers_as_null, parse_numbers
from fourfold.readers.tables.arrow_types import VECTOR_FIELDS, is_vector
from fourfold.readers.tables.columns import Asked
from fourfold.readers.tables.nested import is_list, list_lengths

# In place of a length, for a list that is missing.
MISSING = -1
DENSE = 1
SPARSE = "is a sparse vector. Save the column through pyspark.ml.functions.vector_to_array."


def vector_as_list(value: Any, row: int) -> Any:
    """Spark ML's vector as JSON and pandas hold it. Anything else stays as it is."""
    if isinstance(value, dict) and {"type", "values"} <= value.keys() <= VECTOR_FIELDS:
        if value["type"] != DENSE:
            raise InputError("invalid_value", SPARSE, row)
        return value["values"]
    return value.toArray() if hasattr(value, "toArray") else value


@dataclass
class ListCollector:
    """Collects a column of Arrow lists, a batch at a time."""

    column: Asked
    lengths: list[Codes] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.items = collector_for(self.column.kind)

    def add(self, cells: Any) -> None:
        if is_vector(cells.type):
            sparse = pc.not_equal(pc.struct_field(cells, "type"), DENSE)
            if (row := pc.index(sparse, True).as_py()) >= 0:
                raise InputError("invalid_value", SPARSE, row)
            cells = pc.struct_field(cells, "values")
        if not is_list(cells.type) or cells.type.value_type.num_fields:
            complaint = (
                "must hold flat lists. Ravel each mask, or name a field inside it with dots, as in "
                "a.0.b."
            )
            raise InputError("invalid_value", complaint)
        lengths = list_lengths(cells, MISSING)
        self.lengths.append(lengths)
        if len(items := pc.list_flatten(cells)):
            try:
                validate_cells(items)
            except InputError as error:
                raise in_its_row(error, lengths.clip(0)) from None
            self.items.add(items)

    def finish(self) -> Column:
        lengths = np.concatenate(self.lengths)
        if self.column.is_number:
            numbers: Any = self.items.finish().values if self.items.parts else np.empty(0)
            return _table(numbers, lengths)
        tags = self.items.finish() if self.items.parts else Labels(np.empty(0, np.uint8), [])
        assert isinstance(tags, Labels)
        if (missing := lengths == MISSING).any():
            values = tags.values if None in tags.values else [*tags.values, None]
            codes = tags.codes.astype(np.min_scalar_type(len(values)))
            codes = np.insert(codes, np.cumsum(lengths.clip(0))[missing], values.index(None))
            tags = replace(tags, codes=codes, values=values)
        return replace(tags, lengths=np.where(missing, 1, lengths))


def holds_score_lists(cells: Any) -> bool:
    return bool(pc.any(pc.ends_with(cells, "]")).as_py())


def parse_score_lists(cells: Any, column: Asked) -> Numbers:
    """Text such as [0.05, 0.95], or NumPy's [0.05 0.95]."""
    cells = markers_as_null(pc.utf8_trim_whitespace(cells))
    others = pc.invert(pc.and_(pc.starts_with(cells, "["), pc.ends_with(cells, "]")))
    if pc.any(others).as_py():
        raise invalid_number(
            cells, others, "but other cells hold lists of scores such as [0.2, 0.8]."
        )
    inside = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(cells, 1, -1))
    if pc.any(pc.match_substring(inside, "np.")).as_py():
        inside = pc.replace_substring_regex(inside, r"np\.\w+\(([^()]*)\)", r"\1")
    if pc.any(pc.match_substring(inside, ",")).as_py():
        lists = pc.split_pattern(inside, ",")
    else:
        lists = pc.ascii_split_whitespace(inside)
    lengths = list_lengths(lists, MISSING)
    try:
        items = pc.ascii_trim_whitespace(pc.list_flatten(lists))
        numbers = parse_numbers(items, may_be_missing=column.may_be_missing, percent=column.percent)
    except InputError as error:
        raise in_its_row(error, lengths.clip(0)) from None
    return _table(numbers.to_numpy(), lengths)


def _table(numbers: Floats, lengths: Codes) -> Numbers:
    present = lengths != MISSING
    if not present.any():
        return Numbers(np.full(len(lengths), np.nan))
    width = equal_length(np.where(present, lengths, lengths[present.argmax()]))
    if not width:
        raise InputError("empty_input", "holds only empty lists. Give each a score per class.")
    if present.all():
        return Numbers(numbers.reshape(-1, width))
    table = np.full((len(lengths), width), np.nan, numbers.dtype)
    table[present] = numbers.reshape(-1, width)
    return Numbers(table)
