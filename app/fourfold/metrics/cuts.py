"""Where to cut a column of numbers, so that each part holds its share of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.sweep import as_written
from fourfold.metrics.tally import sum_by


@dataclass(frozen=True)
class Spread:
    """A column's distinct finite values, in order, and the rows at each."""

    values: Floats
    rows: Floats

    @classmethod
    def of(cls, numbers: Floats, counts: Floats | None) -> "Spread":
        kept = np.isfinite(numbers) if counts is None else np.isfinite(numbers) & (counts > 0)
        if counts is None:
            values, rows = np.unique(numbers[kept], return_counts=True)
            return cls(values, rows.astype(np.float64))
        values, place = np.unique(numbers[kept], return_inverse=True)
        return cls(values, sum_by(place, len(values), counts[kept]))

    def written(self, index: int) -> float:
        return float(as_written(self.values[[index]])[0])

    def gaps(self, shares: Sequence[float]) -> list[int]:
        """For each share, the place of the value after which about so many rows have come."""
        if len(self.values) < 2:
            return []
        below = np.cumsum(self.rows)[:-1] / self.rows.sum()

        def gap_nearest(share: float) -> int:
            after = min(int(np.searchsorted(below, share)), len(below) - 1)
            is_before = after > 0 and share - below[after - 1] <= below[after] - share
            return after - 1 if is_before else after

        return list(map(gap_nearest, shares))

    def cuts(self, shares: Sequence[float], slack: float = 0) -> list[float]:
        """Round numbers with about these shares of the rows below them. Ties are never split."""
        ends = self.gaps([share + side for share in shares for side in (-slack, slack)])
        gaps = set(zip(ends[::2], ends[1::2], strict=True))
        cuts = (roundest(self.written(first), self.written(last + 1)) for first, last in gaps)
        return sorted(set(cuts))


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    exact = Decimal(repr(high))
    coarsest = Decimal(repr(max(abs(low), abs(high)))).adjusted()
    for place in range(coarsest, exact.adjusted() - 17, -1):
        if (rounded := float(exact.quantize(Decimal(1).scaleb(place), ROUND_FLOOR))) > low:
            return rounded
    return high


def places_among(cuts: list[float], numbers: Floats) -> Codes:
    """How many cuts each number reaches, in its own precision. NaN gets the place after all."""
    with np.errstate(over="ignore"):
        edges = np.array([*cuts, np.nan]).astype(numbers.dtype)
    return np.searchsorted(edges, numbers, side="right").astype(np.min_scalar_type(len(edges)))
