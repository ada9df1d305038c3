"""The interval of recall at a false positive rate, whose threshold is itself an estimate."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from fourfold.metrics.counts import Floats, divide
from fourfold.metrics.intervals.distributions import beta_with_moments, binomial_at_least
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.intervals.padded import around
from fourfold.metrics.intervals.padding_weight import ranked_row_weight
from fourfold.metrics.intervals.stratified import PADDING
from fourfold.metrics.ranking import place_at_fpr, recall_at_fpr
from fourfold.metrics.scored import ScoredRows

# In standard deviations of the number of false positives.
REACH, SLOPE_REACH = 10, 2


def intervals(
    samples: Sequence[ScoredRows], values: Floats, alpha: float, effects: Floats
) -> Floats:
    moments = np.array(list(map(_moments, samples, effects)))
    low = beta_with_moments(moments[:, 0, 0], moments[:, 0, 1], alpha / 2)
    high = beta_with_moments(moments[:, 1, 0], moments[:, 1, 1], 1 - alpha / 2)
    return around(values, np.array([low, high]))


def rows_by_class(scored: ScoredRows) -> tuple[float, float]:
    """The positives and the negatives, in rows as heavy as an unseen one of that class may be."""
    is_positive, sweep = scored.belongs_to(scored.positive), scored.corners
    positive, negative = (
        ranked_row_weight(side, scored.weights, scored.is_stratified)
        for side in (is_positive, ~is_positive)
    )
    return sweep.tp[-1] / positive, sweep.fp[-1] / negative


def _moments(scored: ScoredRows, effect: float) -> list[tuple[float, float]]:
    """For either end: the mean and variance of recall, over where the true threshold may lie."""
    sweep, fpr = scored.corners, scored.fpr
    positives, negatives = np.divide(rows_by_class(scored), effect)
    alarms = sweep.fp / sweep.fp[-1] * negatives
    reach = REACH * (sqrt(negatives * fpr) + 1)
    first, last = np.searchsorted(alarms, negatives * fpr + np.array([-reach, reach]))
    near = slice(max(first - 1, 0), last + 1)

    # How many negatives lie above the true threshold is binomial. It falls between two of them,
    # and each of those takes half the chance.
    beyond = np.mean([binomial_at_least(alarms[near] + k, negatives, fpr) for k in (0, 1)], axis=0)
    chances = -np.diff([1, *beyond, 0])
    found = np.append([0], sweep.tp[near]) / sweep.tp[-1] * positives
    moments = []
    for padding in PADDING:
        recalls = (found + padding) / (positives + 1)
        mean = chances @ recalls
        variances = recalls * (1 - recalls) / (positives + 1) + (recalls - mean) ** 2
        moments.append((mean, chances @ variances))
    return moments


def influence(scored: ScoredRows) -> Influence:
    """A negative moves the threshold, and so the recall by the slope of the ROC curve there."""
    (sweep, rank), fpr = scored.ranked, scored.fpr
    if np.isnan(recall := recall_at_fpr(sweep, fpr)):
        return Influence.of(np.zeros(len(rank)), scored.weights, [])
    positives, negatives = rows_by_class(scored)
    reach = SLOPE_REACH * sqrt(fpr * (1 - fpr) / negatives) + 1 / negatives
    low, high = max(fpr - reach, 0), min(fpr + reach, 1)
    slope = (recall_at_fpr(sweep, high) - recall_at_fpr(sweep, low)) / (high - low)

    is_positive = scored.belongs_to(scored.positive)
    # The corners hold a run of negatives as one, so the full sweep tells which are flagged.
    full = scored.sweep
    place = place_at_fpr(full, fpr)
    is_flagged = scored.scores >= full.scores[place - 1] if place else np.zeros(len(rank), bool)
    if_positive = divide(is_flagged - recall, sweep.tp[-1])
    if_negative = divide(slope * (full.fp[place] / full.fp[-1] - is_flagged), sweep.fp[-1])
    moves = [-recall / (positives + 1), (1 - recall) / (positives + 1)]
    slopes = np.where(is_positive, if_positive, if_negative)
    return Influence.of(slopes, scored.weights, moves, discrete=True)
