"""Net benefit (Vickers and Elkin, 2006): true positives, less false ones weighed by their harm."""

import numpy as np

from fourfold.metrics.counts import Floats
from fourfold.metrics.intervals.mover import Bounded, wilson


def harm_at(thresholds: Floats) -> Floats:
    """To act at a risk of 20% is to hold four false positives worth one true one."""
    return thresholds / (1 - thresholds)


def net_benefit(true_share: Floats, false_share: Floats, thresholds: Floats) -> Floats:
    """The shares are those of true and of false positives among all rows."""
    return true_share - harm_at(thresholds) * false_share


def net_benefit_interval(
    true_share: Floats, false_share: Floats, thresholds: Floats, rows: Floats, alpha: float
) -> Floats:
    """MOVER on Wilson's intervals of the two shares. Low and high for each threshold."""
    gain, alarms = wilson(true_share, rows, alpha), wilson(false_share, rows, alpha)
    harm = harm_at(thresholds)
    loss = Bounded(harm * alarms.value, harm * alarms.low, harm * alarms.high)
    # No row is both a true and a false positive, so the two shares are negatively correlated.
    rest = (1 - true_share) * (1 - false_share)
    correlation = -np.sqrt(true_share * false_share / np.where(rest > 0, rest, 1))
    return gain.minus(loss, correlation).T
