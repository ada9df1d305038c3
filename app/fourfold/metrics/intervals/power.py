"""How many more rows would make an interval clear a bound."""

from collections.abc import Sequence
from math import hypot, sqrt
from statistics import NormalDist

from fourfold.metrics.intervals.distributions import normal_margin

# The chance that they do.
POWER = 0.8
NARROW_ALPHA = 0.6


def growth_for_power(
    value: float, bound: float, wide: Sequence[float], narrow: Sequence[float], alpha: float
) -> float:
    """How many times as many rows, from the intervals at `alpha` and at `NARROW_ALPHA`.

    A margin is z standard errors, which shrink with the root of the rows, plus the padding of one
    row, which shrinks with the rows themselves. Two levels tell these apart.
    """

    def margin(ends: Sequence[float]) -> float:
        """In distances to the bound. More rows leave about half of an interval's skew."""
        facing = value - ends[0] if bound < value else ends[1] - value
        return (facing + (ends[1] - ends[0]) / 2) / 2 / abs(bound - value)

    z, narrow_z = normal_margin(1, alpha), normal_margin(1, NARROW_ALPHA)
    padded_error = (margin(wide) - margin(narrow)) / (z - narrow_z)
    padding = max(margin(wide) - z * padded_error, 0)
    error = sqrt(max((padded_error - padding) * (padded_error + padding), 0))

    # The growth g solves 1 = padding / g + reach · √(error² / g + padding² / g²).
    reach = z + NormalDist().inv_cdf(POWER)
    middle = padding + (reach * error) * (reach * error) / 2
    return middle + hypot(middle, padding * sqrt(reach**2 - 1))
