"""From an estimate with an adverse row added to its interval. See docs/statistics.md."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from fourfold.metrics.counts import Floats, divide
from fourfold.metrics.intervals.distributions import beta_quantile
from fourfold.record import record


@record
class PaddedEstimate:
    """Estimates of any shape, each with one adverse row added: intervals at any level.

    `centre` and `variance` have a first axis of two, for the lower end and the upper.
    """

    estimate: Floats
    centre: Floats
    variance: Floats
    bias: Floats | float
    low: Floats | float
    high: Floats | float

    @classmethod
    def of(
        cls,
        estimate: Floats,
        variance: Floats,
        shifts: Floats,
        rows: Floats,
        ends: Floats,
        bias: Floats | float = 0,
    ) -> Self:
        """`shifts` are what the added row does, and `ends` those of the range.

        For a proportion of all `rows`, the interval is then Clopper-Pearson's.
        """
        padded = (variance + shifts**2 * (1 + divide(1, rows))) * (rows / (rows + 1)) ** 2
        return cls(estimate, estimate + shifts, padded, bias, *ends)

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> Self:
        """Along their last axis."""
        fields = zip(*(vars(block).values() for block in blocks), strict=True)
        return blocks[0] if len(blocks) == 1 else cls(*(np.concatenate(f, -1) for f in fields))

    def __getitem__(self, score: int) -> Self:
        """One of the scores along the estimates' first axis."""
        return type(self)(*(np.take(each, score, axis=-2) for each in vars(self).values()))

    @property
    def _sides(self) -> Floats:
        """The direction of each end from the estimate."""
        return np.array([-1.0, 1.0]).reshape(2, *[1] * self.estimate.ndim)

    def interval(self, alpha: float, effect: Floats | float = 1) -> Floats:
        """`effect` is the design effect, by which the rows are divided."""
        if np.max(effect) > 1:
            return self._with_design_effect(effect)._quantiles(alpha)
        return self._quantiles(alpha)

    def _with_design_effect(self, effect: Floats | float) -> Self:
        """With fewer rows the added one counts for more, though never past the range's end."""
        shift = np.nan_to_num(self.centre - self.estimate)
        room = np.where(self._sides < 0, self.estimate - self.low, self.high - self.estimate)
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
        levels = 0.5 + self._sides * (0.5 - alpha / 2)
        quantile = np.where(has_variance, beta_quantile(a, b, levels), x)
        # The bias only ever widens the interval.
        lower, upper = (
            self.low + width * quantile + self._sides * np.fmax(-self._sides * self.bias, 0)
        )
        # A very skewed beta has both quantiles on one side of its centre, so include that too.
        lower = np.minimum(np.minimum(lower, self.centre[0]), self.estimate)
        upper = np.maximum(np.maximum(upper, self.centre[1]), self.estimate)
        return np.asarray(np.clip([lower, upper], self.low, self.high))


def around(value: Floats | float, ends: Floats) -> Floats:
    """Rounding must not leave an estimate outside its own interval."""
    return np.array([np.minimum(ends[0], value), np.maximum(ends[1], value)])
