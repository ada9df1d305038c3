"""Intervals from labels that were drawn at random within strata. See docs/statistics.md.

Arrays are shaped (classes, strata), and bounds (2, classes).
"""

import numpy as np

from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.intervals.distributions import beta_with_moments, normal_margin
from fourfold.metrics.intervals.mover import Bounded
from fourfold.metrics.intervals.padded import around
from fourfold.metrics.tally import sum_by

# How much of the padding row is a hit, for the lower end and for the upper.
PADDING = 0.25, 0.75
ROUNDING = 1e-9


def stratified_rate(
    rows: Floats, hits: Floats, labelled: Floats, is_known: Mask, alpha: float, effects: Floats
) -> Bounded:
    """The share of hits among all `rows`, from the `hits` among each stratum's `labelled` ones.

    In a stratum that `is_known`, the share follows from the prediction, and has no error. The
    labels are divided by each class's design effect, which is shaped (classes, 1).
    """
    total = rows.sum(-1, keepdims=True)
    share = divide(rows, total)
    labelled = np.where(labelled > 0, labelled, 1)
    rate, size = hits / labelled, labelled / effects

    def variance_of(rates: Floats, added: int) -> Floats:
        # A lone label shows no variance, so it takes the most that a share can have.
        labels = labelled + added
        of_label = np.where(labels < 1.5, 1 / 4, rates * (1 - rates) * divide(labels, labels - 1))
        return np.where(is_known, 0, share**2 * of_label / (size + added))

    value, ends = np.sum(share * rate, -1), []
    chances = alpha / 2, 1 - alpha / 2
    for side, room, padding, chance in zip(
        (-1, 1), (rate, 1 - rate), PADDING, chances, strict=True
    ):
        if_padded = (rate * size + padding) / (size + 1)
        plain, padded = variance_of(rate, 0), variance_of(if_padded, 1)
        # One more row goes to the stratum where it could move this end most.
        reach = np.where(is_known, 0, share * room / (size + 1))
        # Of several such, it takes the one that gives the widest interval.
        errors = np.sqrt(np.maximum(plain.sum(-1, keepdims=True) - plain, 0) + padded)
        width = side * share * (if_padded - rate) + normal_margin(1, alpha) * errors
        is_tied = reach >= reach.max(-1, keepdims=True) * (1 - ROUNDING)
        chosen = np.where(is_tied, width, -np.inf).argmax(-1, keepdims=True)
        is_padded = (np.arange(reach.shape[-1]) == chosen) & (reach > 0)

        rates = np.where(is_padded, if_padded, rate)
        mean = np.sum(share * rates, -1, keepdims=True)
        between = divide(share * (rates - mean) ** 2, total)
        variance = np.sum(np.where(is_padded, padded, plain) + between, -1)
        ends.append(beta_with_moments(mean[..., 0], variance, chance))
    return Bounded(value, *around(value, np.array(ends)))


def with_lone_labels_pooled(
    rows: Floats, labelled: Floats, predicted: Codes
) -> tuple[Codes, Floats]:
    """Strata with one label show no variance, so those of one predicted class become one.

    For each stratum: the place of the one that it joins, and how many labels each of its own is
    worth there, so that the pool has Kish's effective size and the same estimate.
    """
    is_lone = labelled == 1
    pool = np.where(is_lone, -1 - predicted, np.arange(len(rows)))
    place = np.unique(pool, return_inverse=True)[1]
    worth = rows * sum_by(place, 0, rows)[place] / sum_by(place, 0, rows**2)[place]
    return place, np.where(is_lone, worth, 1)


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
