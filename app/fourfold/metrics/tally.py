"""The counting pass: rows in, one total per occupied cell out."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.record import record

SMALL_TABLE = 2**14
# Up to here, a pass over the bytes for each cell is quicker than bincount.
FEW_CELLS = 16
# Rows whose codes stay in the CPU's cache when NumPy widens them.
PIECE = 2**16


@record
class Weights:
    """What each row stands for: itself, several identical rows, or a sample weight."""

    values: Floats | None = None
    sampled: bool = False
    repeats: Floats | None = None
    """Beside sample weights: how many identical rows share each."""
    are_amounts: bool = False
    """Whether sample weights vary from row to row, and so show no design of the sample."""

    def __getitem__(self, rows: Any) -> "Weights":
        if self.values is None:
            return self
        repeats = None if self.repeats is None else self.repeats[rows]
        return Weights(self.values[rows], self.sampled, repeats, self.are_amounts)

    @property
    def counts(self) -> Floats | None:
        """The number of identical rows that each stands for, if that was given."""
        return self.repeats if self.sampled else self.values

    def each(self, rows: int) -> Floats:
        return np.ones(rows) if self.values is None else self.values

    def rows(self, sent: int) -> int:
        """How many rows the rows sent stand for."""
        return sent if self.counts is None else int(self.counts.sum())

    def rows_where(self, chosen: Mask) -> int:
        return int(chosen.sum() if self.counts is None else self.counts[chosen].sum())

    def rows_each(self) -> Floats | None:
        """How many rows each row sent stands for (0 if it has no weight), or None for 1 each."""
        return (
            np.sign(self.values) if self.counts is None and self.values is not None else self.counts
        )

    def total(self, sent: int) -> float:
        return sent if self.values is None else float(self.values.sum())

    def of_one_row(self) -> Floats | int:
        """What a single row weighs: a count is that many rows of weight 1."""
        if not self.sampled or self.values is None:
            return 1
        return self.values if self.repeats is None else self.values / np.maximum(self.repeats, 1)

    def heaviest(self) -> float:
        if not self.sampled:
            return 1
        return float(np.max(self.of_one_row(), initial=0)) or 1

    def of_next_row(self) -> float:
        """What a row that the sample lacks is taken to weigh: the most, or for amounts Σw² / Σw."""
        if not self.are_amounts or self.values is None or not self.values.any():
            return self.heaviest()
        return self.total(len(self.values)) / self.effective(len(self.values))

    def of_row_like_each(self) -> Floats | float:
        """What one more row would weigh, were it otherwise like each of these."""
        return self.of_next_row() if self.are_amounts else self.of_one_row()

    def share_of_next(self, sent: int) -> float:
        """The share of all weight that one more row would have."""
        return self.of_next_row() / (self.total(sent) + self.of_next_row())

    def counted(self) -> Mask | bool:
        """The rows that have any weight."""
        return True if self.values is None else self.values > 0

    def over_rows(self, values: Floats) -> float:
        """The sum of a value per row, with a count standing for that many."""
        return float(values.sum() if self.counts is None else self.counts @ values)

    def effective(self, sent: int) -> float:
        """Kish's effective sample size: how many rows of equal weight would tell as much."""
        if self.values is None or not self.sampled:
            return self.total(sent)
        relative, of_one_row = self.values / self.heaviest(), self.of_one_row() / self.heaviest()
        return float(effective_rows(relative.sum(), np.asarray(np.sum(relative * of_one_row))))

    def lightest_row(self) -> float:
        if self.sampled and self.values is not None and self.values.any():
            return float(np.asarray(self.of_one_row())[self.values > 0].min())
        return 1

    def mean(self, values: NDArray[Any]) -> float:
        if self.values is None:
            return float(divide(values.sum(), len(values)))
        # Scaled exactly, so that no product overflows and a mean of ones is 1.
        weight = np.ldexp(self.values, -np.frexp(self.values.sum())[1])
        return float(divide((weight * values).sum(), weight.sum()))


@record
class Totals:
    """What each occupied cell holds. Without sample weights, the first three are the same."""

    weight: Floats
    rows: Floats
    effective: Floats
    """How many rows of equal weight would tell as much: (Σw)² / Σw²."""
    heaviest: Floats
    lightest: Floats
    """Of the rows that have any weight."""

    @classmethod
    def of_rows(cls, rows: Floats) -> "Totals":
        ones = np.sign(rows)
        return cls(rows, rows, rows, ones, ones)

    @property
    def are_whole(self) -> bool:
        """Whether the weights are numbers of rows."""
        return self.weight is self.rows

    def __getitem__(self, cells: slice) -> "Totals":
        if self.are_whole:
            return Totals.of_rows(self.rows[cells])
        return Totals(*(values[cells] for values in vars(self).values()))

    def divided(self, scale: Floats) -> "Totals":
        extremes = self.heaviest / scale, self.lightest / scale
        return Totals(self.weight / scale, self.rows, self.effective, *extremes)


def effective_rows(weight: Floats, squares: Floats) -> Floats:
    return np.where(weight > 0, np.fmax(divide(weight**2, squares), 1), 0)


def tally(
    columns: Sequence[Codes], sizes: Sequence[int], weights: Weights
) -> tuple[tuple[Codes, ...], Totals]:
    """Group rows by their codes: each occupied cell's codes, in sorted order, and its totals."""
    space = prod(sizes)
    keys = columns[0].astype(np.min_scalar_type(-space - 1))
    for column, size in zip(columns[1:], sizes[1:], strict=True):
        keys *= size
        np.add(keys, column, out=keys, casting="unsafe")
    # A table of every possible cell is quickest, but only while it is no larger than the rows.
    if space <= max(len(keys), SMALL_TABLE):
        cells = np.arange(space)
    else:
        cells, keys = np.unique(keys, return_inverse=True)

    weight = sum_by(keys, len(cells), weights.values)
    [occupied] = weight.nonzero()
    weight = weight[occupied]
    totals = Totals.of_rows(weight)
    if weights.sampled and weights.values is not None:
        heaviest, lightest = np.zeros(len(cells)), np.full(len(cells), np.inf)
        of_one_row = np.asarray(weights.of_one_row())
        np.maximum.at(heaviest, keys, of_one_row)
        np.minimum.at(lightest, keys, np.where(of_one_row > 0, of_one_row, np.inf))
        unit = looked_up(np.where(heaviest > 0, heaviest, 1), keys)
        rows = sum_by(keys, len(cells), weights.rows_each())[occupied]
        squares = sum_by(keys, len(cells), weights.values / unit * (of_one_row / unit))[occupied]
        heaviest = heaviest[occupied]
        effective = effective_rows(weight / heaviest, squares)
        totals = Totals(weight, rows, effective, heaviest, lightest[occupied])
    return np.unravel_index(cells[occupied], sizes), totals


def numbered(numbers: NDArray[Any]) -> tuple[NDArray[Any], Codes]:
    """The distinct whole numbers in order, and each row's place among them."""
    low, high = numbers.min(), numbers.max()
    # Also false if one is NaN. Numbers that lie this close are counted, which beats sorting them.
    if not float(high) - float(low) < len(numbers) or not -(2**52) < float(low) < 2**52:
        return np.unique(numbers, return_inverse=True)
    offsets = numbers.astype(np.intp) - int(low)
    is_held = np.zeros(int(high) - int(low) + 1, bool)
    is_held[offsets] = True
    distinct = (np.flatnonzero(is_held) + int(low)).astype(numbers.dtype)
    return distinct, offsets if is_held.all() else (np.cumsum(is_held) - 1).take(offsets)


def split_keys(keys: Codes, width: int) -> tuple[Codes, Codes]:
    """As np.divmod, which is several times slower."""
    rows = keys // width
    return rows, keys - rows * width


def looked_up(table: NDArray[Any], codes: Codes) -> NDArray[Any]:
    """`table[codes]`. NumPy first widens the codes to 64 bits, so a long column goes in pieces."""
    if len(codes) <= PIECE:
        return table.take(codes)
    found = np.empty(len(codes), table.dtype)
    for start in range(0, len(codes), PIECE):
        part = slice(start, start + PIECE)
        table.take(codes[part], out=found[part], mode="clip")
    return found


def group_slices(group: Codes, groups: int) -> list[slice]:
    """Where each group's cells lie in a tally whose first column is `group`."""
    starts = np.searchsorted(group, np.arange(groups + 1)).tolist()
    return [slice(start, stop) for start, stop in pairwise(starts)]


def sum_by(codes: Codes, size: int, values: Floats | None = None) -> Floats:
    """The sum of the values for each code, or how often it occurs."""
    if values is None and size <= FEW_CELLS and len(codes) > SMALL_TABLE and codes.itemsize == 1:
        return np.array([np.count_nonzero(codes == code) for code in range(size)], np.float64)
    if values is None and 0 < size <= PIECE < len(codes):
        pieces = np.array_split(codes, len(codes) // max(PIECE, 4 * size) + 1)
        return np.asarray(sum(np.bincount(piece, None, size) for piece in pieces), np.float64)
    return np.bincount(codes, values, size).astype(np.float64, copy=False)
