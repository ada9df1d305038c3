"""The padded jackknife's last steps, which all its uses share. See docs/statistics.md.

Arrays here have a first axis of two: the lower bound, then the upper.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fourfold.metrics.counts import Floats, divide
from fourfold.metrics.intervals.distributions import beta_quantile

# The direction of each bound from the estimate.
SIDES = np.array([[-1.0], [1.0]])


@dataclass(frozen=True, slots=True)
class Padded:
    """Scores with one adverse row added, and their variance: intervals at any level."""

    estimate: Floats
    centre: Floats
    variance: Floats
    bias: Floats
    low: Floats
    high: Floats

    def __getitem__(self, scores: slice) -> "Padded":
        return Padded(*(getattr(self, name)[..., scores] for name in self.__slots__))

    def interval(self, alpha: float, effect: Floats | float = 1) -> Floats:
        """`effect` is the design effect, by which the rows are divided."""
        if np.max(effect) > 1:
            return self._with_design_effect(effect)._quantiles(alpha)
        return self._quantiles(alpha)

    def _with_design_effect(self, effect: Floats | float) -> Self:
        """With fewer rows the added one counts for more, though never past the range's end."""
        shift = np.nan_to_num(self.centre - self.estimate)
        room = np.where(SIDES < 0, self.estimate - self.low, self.high - self.estimate)
        damping = 1 / (1 + (effect - 1) * np.nan_to_num(divide(np.abs(shift), room)))
        of_sample = np.maximum(self.variance - shift**2, 0)
        variance = damping**2 * (
            effect * of_sample + effect**2 * np.minimum(shift**2, self.variance)
        )
        centre = self.centre + shift * (effect * damping - 1)
        return replace(self, centre=centre, variance=variance)

    def _quantiles(self, alpha: float) -> Floats:
        """Of the beta distribution with this centre and variance over the range."""
        width = self.high - self.low
        x = np.clip((self.centre - self.low) / width, 0, 1)
        size = divide(x * (1 - x) * width**2, np.where(self.variance > 1e-100, self.variance, 0))
        has_variance = size > 0
        a = np.where(has_variance, x * size, 1)
        b = np.where(has_variance, (1 - x) * size, 1)
        levels = 0.5 + SIDES * (0.5 - alpha / 2)
        quantile = np.where(has_variance, beta_quantile(a, b, levels), x)
        # The bias only ever widens the interval.
        lower, upper = self.low + width * quantile + SIDES * np.fmax(-SIDES * self.bias, 0)
        # A very skewed beta has both quantiles on one side of its centre, so include that too.
        lower = np.minimum(np.minimum(lower, self.centre[0]), self.estimate)
        upper = np.maximum(np.maximum(upper, self.centre[1]), self.estimate)
        return np.asarray(np.clip([lower, upper], self.low, self.high))


def around(value: Floats | float, ends: Floats) -> Floats:
    """Rounding must not leave an estimate outside its own interval."""
    return np.array([np.minimum(ends[0], value), np.maximum(ends[1], value)])


def jackknife(rows: Floats | float, total: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Variance and bias, from the sums over rows of d and d², where d is a removal's change."""
    mean = total / rows
    variance = ((rows - 1) / rows) ** 2 * np.maximum(squares - total * mean, 0)
    bias = (rows - 1) * mean
    return variance, bias
