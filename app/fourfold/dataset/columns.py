"""Decoded columns. Readers mark what is missing: a label as None, and a number as NaN."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from operator import is_
from typing import Any, Self

import numpy as np

from fourfold.labels import Label
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.tally import looked_up, split_keys, sum_by
from fourfold.record import lazy, record

# The years 1 to 9999, as hours since 1970.
FIRST_HOUR, LAST_HOUR = -719_162 * 24, 2_932_897 * 24 - 1

Header = tuple[str, ...] | None
"""The names of the columns that values came in. Empty for a table whose columns have none."""


@record
class Labels:
    """A dictionary-encoded column: item i holds `values[codes[i]]`."""

    codes: Codes
    values: list[Any]
    lengths: Codes | None = None
    """With several labels per row: how many each has. They are stored end to end."""
    header: Header = None
    categories: tuple[Any, ...] = ()
    """A categorical's values in its own order, including those that no row holds."""
    ordinal: bool = False
    """Whether that order is a ranking."""
    is_text: bool = False
    """Whether it came from a text file, whose cells do not say if they are numbers or missing."""
    in_brackets: bool = False
    """Whether those cells were written as lists, such as `['a']` and `[]`."""
    reference: int | None = None
    """For a slice, the code of the group that the others are measured against."""

    @classmethod
    def of_indicators(cls, table: Mask, values: list[Any]) -> Self:
        rows, codes = split_keys(np.flatnonzero(table), table.shape[1])
        lengths = np.bincount(rows, minlength=len(table))
        return cls(codes.astype(np.min_scalar_type(len(values))), values, lengths)

    def __len__(self) -> int:
        return len(self.codes if self.lengths is None else self.lengths)

    def __getitem__(self, rows: Codes | Mask) -> Self:
        if self.lengths is None:
            return replace(self, codes=self.codes[rows])
        lengths = self.lengths[rows]
        # Each row's labels move as one run. Its shift is its old end minus its new end.
        shifts = self._ends[rows] - np.cumsum(lengths)
        items = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        return replace(self, codes=self.codes[items], lengths=lengths)

    def recoded(self, code_of_value: list[int], values: list[Any]) -> Self:
        """The same rows under another numbering."""
        if code_of_value == list(range(len(code_of_value))):
            is_same = all(map(is_, values, self.values)) and len(values) == len(self.values)
            return self if is_same else replace(self, values=values)
        table = np.array(code_of_value, np.min_scalar_type(max(code_of_value)))
        return replace(self, codes=looked_up(table, self.codes), values=values)

    def mapped(self, change: Callable[[Any], Any]) -> Self:
        """With each value changed. Those that become equal merge."""
        code_of: dict[Any, int] = {}
        codes = [code_of.setdefault(change(value), len(code_of)) for value in self.values]
        categories = tuple(dict.fromkeys(map(change, self.categories)))
        return replace(self.recoded(codes, list(code_of)), categories=categories)

    def rows_with(self, chosen: list[bool]) -> Mask:
        """The rows that hold any of the chosen values."""
        if not any(chosen):
            return np.zeros(len(self), bool)
        items: Mask = self.codes == chosen.index(True)
        if sum(chosen) > 1:
            items = looked_up(np.array(chosen), self.codes)
        if self.lengths is None:
            return items
        return np.bincount(self.rows()[items], minlength=len(self)) > 0

    def missing(self) -> Mask:
        return self.rows_with([value is None for value in self.values])

    def without_missing_tags(self) -> Self:
        kept = np.array([value is not None for value in self.values]).take(self.codes)
        lengths = np.bincount(self.rows()[kept], minlength=len(self))
        return replace(self, codes=self.codes[kept], lengths=lengths).held()

    def held(self) -> Self:
        """Without the values that no row holds."""
        if (held := self.sizes() > 0).all():
            return self
        values = [self.values[code] for code in np.flatnonzero(held).tolist()]
        # A value that is not held may get any valid code, since no row will look it up.
        new_codes = np.maximum(np.cumsum(held) - 1, 0).astype(np.min_scalar_type(len(values)))
        return replace(self, codes=looked_up(new_codes, self.codes), values=values)

    def sizes(self, counts: Floats | None = None) -> Floats:
        """How many rows hold each value."""
        return self._sizes if counts is None else sum_by(self.codes, len(self.values), counts)

    @lazy
    def _sizes(self) -> Floats:
        return sum_by(self.codes, len(self.values))

    def place_of(self, code: int) -> tuple[int, ...]:
        """The first row that holds a value, and with several per row, its position there."""
        return place_of_item(int(np.argmax(self.codes == code)), self.lengths)

    def rows(self) -> Codes:
        """The row of each item."""
        return np.repeat(np.arange(len(self)), 1 if self.lengths is None else self.lengths)

    @lazy
    def members(self) -> list[Codes]:
        """The rows of each value, from one sort."""
        ends = np.cumsum(self.sizes()).astype(int).tolist()
        # Narrow codes are sorted by radix.
        codes = self.codes.astype(np.min_scalar_type(len(self.values)), copy=False)
        order = np.argsort(codes, kind="stable")
        return [order[start:end] for start, end in pairwise([0, *ends])]

    @lazy
    def _ends(self) -> Codes:
        assert self.lengths is not None
        return np.cumsum(self.lengths)


@record
class Numbers:
    """One number per row, or a table of them. Scores keep their own precision."""

    values: Floats
    header: Header = None
    are_times: bool = False
    """Whether they are dates or times, as whole hours since 1970 on the clock of their zone."""
    zone: str | None = None
    """That zone, if they all have the same."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Codes | Mask) -> Self:
        return replace(self, values=self.values[rows])


@record
class RowIds:
    """The ids of the rows sent. Only the few that a report lists are ever looked up."""

    rows: int
    of_row: Callable[[int], Label]
    place: Callable[[int], str] | None = None
    """For a file without ids: from a row to words such as "on line 7"."""

    def places(self, rows: Iterable[int]) -> dict[int, str]:
        """Looked up in order, so that a file is passed over once."""
        place = self.place
        return {row: place(row).partition(" ")[2] for row in sorted(rows)} if place else {}

    def __len__(self) -> int:
        return self.rows


Column = Labels | Numbers


def squeezed(column: Column) -> Column:
    """Numbers of shape (n, 1) as one number per row."""
    if isinstance(column, Numbers) and column.values.shape[1:] == (1,):
        return replace(column, values=column.values.ravel())
    return column


def place_of_item(item: int, lengths: Codes | None) -> tuple[int, ...]:
    if lengths is None:
        return (item,)
    row = int(np.searchsorted(np.cumsum(lengths), item, side="right"))
    return row, item - int(lengths[:row].sum())
