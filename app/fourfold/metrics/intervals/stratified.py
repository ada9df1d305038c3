"""Intervals from labels that were drawn at random within strata. See docs/statistics.md.

Arrays are shaped (classes, strata), and bounds (2, classes).
"""

import numpy as np

from fourfold.metrics.counts import Floats, Mask, divide
from fourfold.metrics.intervals.distributions import beta_with_moments
from fourfold.metrics.intervals.mover import Bounded
from fourfold.metrics.intervals.padded import around

# How much of the padding row is a hit, for the lower end and for the upper.
PADDING = 0.25, 0.75


def stratified_rate(
    rows: Floats, hits: Floats, labelled: Floats, is_known: Mask, alpha: float
) -> Bounded:
    """The share of hits among all `rows`, from the `hits` among each stratum's `labelled` ones.

    In a stratum that `is_known`, the share follows from the prediction, and has no error.
    """
    total = rows.sum(-1, keepdims=True)
    share = divide(rows, total)
    labelled = np.where(labelled > 0, labelled, 1)
    rate = hits / labelled
    ends = []
    chances = alpha / 2, 1 - alpha / 2
    for room, padding, chance in zip((rate, 1 - rate), PADDING, chances, strict=True):
        # One more row goes to the stratum where it could move this end most.
        reach = np.where(is_known, 0, share * room / (labelled + 1))
        is_tied = reach >= reach.max(-1, keepdims=True) * (1 - 1e-9)
        chosen = np.where(is_tied, share / (labelled + 1), -1).argmax(-1)[..., None]
        is_padded = (np.arange(reach.shape[-1]) == chosen) & (reach > 0)
        size = labelled + is_padded
        padded = (hits + padding * is_padded) / size
        mean = np.sum(share * padded, -1, keepdims=True)
        within = share**2 * padded * (1 - padded) / size
        between = divide(share * (padded - mean) ** 2, total)
        ends.append(beta_with_moments(mean[..., 0], np.sum(within + between, -1), chance))
    value = np.sum(share * rate, -1)
    return Bounded(value, *around(value, np.array(ends)))


def share_of_sum(part: Bounded, rest: Bounded) -> Floats:
    """The bounds of part / (part + rest), for independent totals."""
    return np.array([_lowest_share(part, rest), 1 - _lowest_share(rest, part)])


def _lowest_share(part: Bounded, rest: Bounded) -> Floats:
    """MOVER for a ratio, in a form that stays sound when either total is 0."""
    own = part.low * (2 * part.value - part.low)
    other = rest.high * (2 * rest.value - rest.high)
    product = part.value * rest.value
    root = np.sqrt(np.maximum(product**2 - own * other, 0))
    return np.nan_to_num(divide(own, own + product + root))
