"""The intervals of ROC AUC and average precision, when there is one column of scores."""

from collections.abc import Sequence

import numpy as np

from fourfold.metrics.counts import Floats
from fourfold.metrics.intervals.delong import AucDifference, auc_difference, padded_aucs
from fourfold.metrics.intervals.distributions import clopper_pearson
from fourfold.metrics.intervals.padded import PaddedEstimate
from fourfold.metrics.intervals.padding_weight import ranked_row_weight
from fourfold.metrics.intervals.slopes import precision_slopes
from fourfold.metrics.scored import ScoredRows
from fourfold.metrics.sweep import ranked_sweep
from fourfold.metrics.tally import Weights


def delong_intervals(
    samples: Sequence[ScoredRows], aucs: Floats, alpha: float, effects: Floats
) -> Floats:
    return padded_aucs([each.placements for each in samples], aucs, 0).interval(alpha, effects)


def paired_delong(champion: ScoredRows, challenger: ScoredRows) -> AucDifference:
    positive = champion.belongs_to(champion.positive)
    return auc_difference(
        champion.ranked, challenger.ranked, positive, champion.weights, champion.is_stratified
    )


def average_precision_intervals(
    samples: Sequence[ScoredRows], values: Floats, alpha: float, effects: Floats
) -> Floats:
    """It is treated as a proportion of the positives, which is approximate."""
    trials = np.array([each.placements[0].rows for each in samples]) / effects
    ends = clopper_pearson(values * trials, (1 - values) * trials, alpha)
    for place, scored in enumerate(samples):
        if scored.weights.sampled:
            # A proportion ignores heavy rows, one of which can move the score a long way.
            padded = _padded_average_precision(scored, values[place])
            low, high = padded.interval(alpha, effects[place])[:, 0]
            ends[:, place] = min(ends[0, place], low), max(ends[1, place], high)
    return ends


def _padded_average_precision(scored: ScoredRows, estimate: float) -> PaddedEstimate:
    """With sample weights: add a positive at the top, or whichever row lowers it most."""
    positive, weights = scored.belongs_to(scored.positive), scored.weights
    scale = weights.heaviest()

    def with_row(is_positive: bool, score: float) -> tuple[float, float]:
        added = ranked_row_weight(positive == is_positive, weights, scored.is_stratified)
        weight = np.append(weights.each(len(positive)), [added]) / scale
        scores, positives = np.append(scored.scores, [score]), np.append(positive, [is_positive])
        sweep, rank = ranked_sweep(scores, positives, Weights(weight))
        centre, slopes = precision_slopes(sweep, rank, positives)
        of_one_row = np.append(weights.of_one_row(), [added]) / scale
        return centre, float(np.sum(weight * slopes * (of_one_row * slopes)))

    low, low_variance = min(with_row(False, np.inf), with_row(True, -np.inf))
    high, high_variance = with_row(True, np.inf)
    centre, variance = np.array([[low], [high]]), np.array([[low_variance], [high_variance]])
    return PaddedEstimate(
        np.array([estimate]), centre, variance, np.zeros(1), np.zeros(1), np.ones(1)
    )
