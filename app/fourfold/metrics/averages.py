"""Averages over classes, and what stands in for an undefined score."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fourfold.metrics.class_sums import ClassSums
from fourfold.metrics.counts import Counts, Floats, Mask, divide
from fourfold.metrics.score import ClassScore, Score
from fourfold.record import lazy, record

ZeroDivision = Literal[0, 1, "skip"] | None

AVERAGES = ("macro", "micro", "weighted")


def stand_in(score: Score, zero_division: ZeroDivision) -> int | None:
    """The number that the caller chose to see in place of this score when it is undefined."""
    return zero_division if score.takes_zero_division and zero_division != "skip" else None


def shown(score: Score, values: Floats, zero_division: ZeroDivision) -> Floats:
    chosen = stand_in(score, zero_division)
    return values if chosen is None else np.where(np.isnan(values), chosen, values)


def row_values(score: Score, counts: Counts, zero_division: ZeroDivision) -> Floats:
    """A score of each multilabel row, ready to average. NaN marks the rows to leave out."""
    values = score.compute(counts)
    # A row with no mistake is simply right, even if it has no labels, or all of them.
    flawless = np.isnan(values) & (counts.fp + counts.fn == 0)
    if zero_division is None or not score.takes_zero_division:
        values = np.where(flawless, score.best, values)
    values = shown(score, values, zero_division)
    return values if zero_division == "skip" else np.where(np.isnan(values), score.worst, values)


@record
class Averaging:
    """How some scores are averaged. They go together, because each NumPy call has a fixed cost.

    Masks are shaped (groups, classes), and values (…, scores, groups, classes).
    """

    scores: Sequence[ClassScore]
    seen: Mask
    """The listed classes that have weight."""
    named: Mask
    """The listed classes that the caller named, with weight or without."""
    is_true: Mask
    """The listed classes that have true rows."""
    zero_division: ZeroDivision

    def __getitem__(self, groups: slice) -> "Averaging":
        seen, named, is_true = self.seen[groups], self.named[groups], self.is_true[groups]
        return Averaging(self.scores, seen, named, is_true, self.zero_division)

    def statistic(self, average: str) -> ClassSums:
        if average == "micro":
            seen = self.seen.astype(np.float64)
            return ClassSums(
                lambda c: (c.tp * seen, c.fp * seen, c.fn * seen, c.tn * seen),
                lambda *sums: self._values(Counts(*sums), axis=-2),
            )
        return ClassSums(lambda c: self.mean_terms(average, self._values(c, axis=-3), c), divide)

    def _values(self, counts: Counts, axis: int) -> Floats:
        values = [shown(score, score.compute(counts), self.zero_division) for score in self.scores]
        return np.stack(values, axis)

    def mean_terms(self, average: str, values: Floats, counts: Counts) -> tuple[Floats, Floats]:
        undefined, weight = np.isnan(values), self._members
        if average == "weighted":
            support = counts.support
            if self.zero_division in (0, 1):
                # With no support to weigh by, scikit-learn's zero_division gives the plain mean.
                support = np.where(self.is_true.any(-1, keepdims=True), support, 1)
            weight = weight * support[..., None, :, :]
        if self.zero_division == "skip":
            weight = weight * ~undefined
        elif weight.shape != values.shape:
            weight = np.broadcast_to(weight, values.shape)
        # An undefined score counts as its worst value, so that ignoring a class never pays.
        return np.where(undefined, self._worst, values) * weight, weight

    @lazy
    def _members(self) -> Floats:
        """For each score, 1 for the classes in its average. A stand-in brings in unseen ones."""
        replaced = [stand_in(score, self.zero_division) is not None for score in self.scores]
        return np.array([self.named if flag else self.seen for flag in replaced], np.float64)

    @lazy
    def _worst(self) -> Floats:
        return np.array([score.worst for score in self.scores], np.float64)[:, None, None]
