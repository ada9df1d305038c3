"""Intervals for differences and ratios, recovered from those of their parts (Zou and Donner)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fourfold.metrics.counts import LARGEST, Floats, divide
from fourfold.metrics.intervals.distributions import normal_margin
from fourfold.metrics.intervals.padded import around

PAIRS_AT_ONCE = 2**14
# Pairs that agree to so many decimals are tied, whatever order their rows were added up in.
DIGITS = 10


@dataclass(frozen=True)
class Bounded:
    """Estimates with their intervals, as arrays of one shape."""

    value: Floats
    low: Floats
    high: Floats

    def times(self, factor: float | Floats) -> "Bounded":
        return Bounded(self.value * factor, self.low * factor, self.high * factor)

    def minus(self, other: "Bounded", correlation: float | Floats = 0) -> Floats:
        def margin(one: Floats, two: Floats) -> Floats:
            """√(one² + two² − 2·correlation·one·two), in a form that cannot overflow."""
            unit = np.fmax.reduce(np.abs(np.append(one, two))) or 1
            one, two = one / unit, two / unit
            crossed = 2 * (1 - correlation) * np.abs(one) * np.abs(two)
            return np.asarray(unit * np.sqrt((one - two) ** 2 + crossed))

        below = margin(self.value - self.low, other.high - other.value)
        above = margin(self.high - self.value, other.value - other.low)
        return np.array([self.value - other.value - below, self.value - other.value + above])

    def over(self, other: "Bounded") -> Floats:
        """For estimates that are independent, and not negative. NaN if `other` may well be 0."""
        # Each end solves a quadratic. These forms of its root stay sound with an empty cell, and
        # square nothing that extreme weights could make tiny.
        with np.errstate(over="ignore", invalid="ignore"):
            ratio = divide(self.value, other.value)

            low_share = np.nan_to_num(divide(self.low, self.value))
            other_margin = divide(other.high, other.value) - 1
            # 1 − (relative margin)², the term of the quadratic that vanishes when an end is 0.
            term = low_share * (2 - low_share)
            low = ratio * term / (1 + np.hypot(other_margin * np.sqrt(term), 1 - low_share))

            low_share = divide(other.low, other.value)
            own_margin = divide(self.high - self.value, other.value)
            term = low_share * (2 - low_share)
            root = np.hypot(ratio * (1 - low_share), own_margin * np.sqrt(term))
            high = divide(ratio + root, term)
        return np.where(high < LARGEST, around(ratio, np.array([low, high])), np.nan)


def correlation_of(one: float, other: float, of_difference: float) -> float:
    """Of two estimates, from their standard errors and that of their difference."""
    if one == 0 or other == 0:
        return 0
    # (one² + other² − difference²) / (one · other), in a form that cannot overflow.
    twice = one / other + other / one - (of_difference / one) * (of_difference / other)
    return float(np.clip(np.nan_to_num(twice / 2), -1, 1))


def wilson(share: Floats, rows: Floats, alpha: float) -> Bounded:
    added = normal_margin(1, alpha) ** 2
    centre = (rows * share + added / 2) / (rows + added)
    half_width = np.sqrt(added * (rows * share * (1 - share) + added / 4)) / (rows + added)
    return Bounded(
        share, np.minimum(centre - half_width, share), np.maximum(centre + half_width, share)
    )


class GroupRange(NamedTuple):
    widest: list[float]
    """The interval of the highest true value minus the lowest."""
    lower: int
    higher: int
    """The pair whose difference has the interval that lies furthest above zero."""
    surest: list[float]
    """That interval."""


def spread_of(groups: Bounded) -> GroupRange:
    """From the intervals of two groups or more, which hold for all pairs at once."""
    widest = 0.0
    pair, surest = (0, 1), [-np.inf, np.inf]
    size = len(groups.value)
    for highers in np.array_split(np.arange(size), min(size * size // PAIRS_AT_ONCE + 1, size)):
        some = Bounded(*(each[highers, None] for each in (groups.value, groups.low, groups.high)))
        low, high = some.minus(groups)
        # A pair is one of these groups and another one, whose estimate is no higher.
        itself = np.arange(len(highers)), highers
        low[itself], high[itself] = -np.inf, 0
        low[groups.value > some.value] = -np.inf
        widest = max(widest, float(high.max()))
        best = np.unravel_index(low.round(DIGITS).argmax(), low.shape)
        if low[best] > surest[0] + 10**-DIGITS:
            pair = int(best[1]), int(highers[best[0]])
            surest = [float(low[best]), float(high[best])]
    return GroupRange([max(surest[0], 0.0), widest], *pair, surest)
