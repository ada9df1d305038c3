"""Each row's influence on a score, from which come intervals, paired ones and design effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from fourfold.metrics.counts import Floats, Mask, divide
from fourfold.metrics.intervals.padded import PaddedEstimate, around
from fourfold.metrics.tally import Weights

# Two models' influences that differ by less than this share of one row's are the same.
ROUNDING = 1e-9
# In standard errors. A range that ends further away, or never, is as good as one that ends here.
FAR = 1000


@dataclass(frozen=True)
class Influence:
    """What each row of one group does to a score. The arrays are shaped (rows,)."""

    slopes: Floats
    """How fast the score changes with each row's weight."""
    weights: Weights
    down: float
    up: float
    """How far one more row could move the score, even a row of a kind that the sample lacks."""
    discrete: bool = False
    """Whether a row is simply right or wrong, so that two models could disagree fully on one."""
    subpopulation: Mask | None = None
    """The rows that the score is about, if not all."""

    @classmethod
    def of(
        cls,
        slopes: Floats,
        weights: Weights,
        moves: Sequence[float],
        discrete: bool = False,
        subpopulation: Mask | None = None,
    ) -> "Influence":
        """`moves` are the changes that unseen rows would make. A row like any seen counts too."""
        seen = slopes * weights.of_row_like_each() * (1 - 1 / (weights.effective(len(slopes)) + 1))
        possible = [0, seen.min(), seen.max(), *np.nan_to_num(moves)]
        return cls(slopes, weights, min(possible), max(possible), discrete, subpopulation)

    @classmethod
    def of_mean(
        cls, values: Floats, weights: Weights, possible: Sequence[float], discrete: bool = False
    ) -> "Influence":
        mean, rows = weights.mean(values), len(values)
        moves = [(value - mean) * weights.share_of_next(rows) for value in possible]
        return cls.of(divide(values - mean, weights.total(rows)), weights, moves, discrete)

    def minus(self, other: "Influence", gain: float) -> "Influence":
        """Of `gain`, the difference between two models' scores on the same rows."""
        slopes = self.slopes - other.slopes
        subpopulation = None
        if self.subpopulation is not None and other.subpopulation is not None:
            subpopulation = self.subpopulation | other.subpopulation
        # The moves if one model is at its best on the next row, and the other at its worst.
        opposed = [self.down - other.up, self.up - other.down]
        # Whatever one model has gained on a row, it could as well lose on the next.
        largest = float(np.abs(slopes * self.weights.of_row_like_each()).max())
        shows_variance = largest > ROUNDING * (opposed[1] - opposed[0])
        if not self.discrete:
            # That includes the part of the gain that all rows share, which no slope shows.
            largest += 2 * abs(gain) * self.weights.share_of_next(len(slopes))
        moves = [-largest, largest]
        if self.discrete or not shows_variance:
            moves += opposed
        return Influence.of(slopes, self.weights, moves, subpopulation=subpopulation)

    def rows(self) -> float:
        """How many rows of equal weight the score rests on."""
        if self.subpopulation is None:
            return self.weights.effective(len(self.slopes))
        return self.weights[self.subpopulation].effective(int(self.subpopulation.sum()))

    def scale(self) -> float:
        """About the size of the score's range, even if it has no end."""
        return (self.up - self.down) * self.weights.effective(len(self.slopes))

    def error(self) -> float:
        """The standard error, if rows are independent."""
        amounts = self.slopes * self.weights.of_one_row()
        unit = float(np.abs(amounts).max())
        return unit * sqrt(self.weights.over_rows((amounts / unit) ** 2)) if unit else 0

    def interval(
        self, value: float, low: float, high: float, alpha: float, effect: float
    ) -> Floats:
        return intervals_of([self], np.array([value]), low, high, alpha, np.array([effect]))[:, 0]


def intervals_of(
    influences: Sequence[Influence],
    values: Floats,
    low: float,
    high: float,
    alpha: float,
    effects: Floats,
) -> Floats:
    """Padded with the worst row at either end. For a proportion it is Clopper-Pearson's."""
    error, rows, down, up = np.transpose([(i.error(), i.rows(), i.down, i.up) for i in influences])
    # Worked in this unit and about the estimate, so that no square overflows.
    unit = np.maximum.reduce([error, up, -down])
    moves, unit = unit > 0, np.where(unit > 0, unit, 1)
    far = FAR * effects * unit
    limits = np.array([np.maximum(low - values, -far), np.minimum(high - values, far)]) / unit
    shifts = np.array([down, up]) / unit
    padded = PaddedEstimate.of(np.zeros(len(values)), (error / unit) ** 2, shifts, rows, limits)
    margins = unit * padded.interval(alpha, effects)
    return around(values, np.clip(values + np.where(moves, margins, 0), low, high))
