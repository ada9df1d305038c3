"""The influence of rows on the scores that are not formulas of the four counts."""

from collections.abc import Callable
from math import isnan, log, log1p

import numpy as np

from fourfold.metrics import ranking
from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.intervals.padding_weight import ranked_row_weight
from fourfold.metrics.prices import Prices
from fourfold.metrics.scored import ScoredRows
from fourfold.metrics.sweep import Sweep, by_rank, ranked_corners, ranked_sweep
from fourfold.metrics.tally import Weights, sum_by

OfOneClass = Callable[[Sweep, Codes, Mask], tuple[float, Floats]]
"""From one class's ranked sweep and its rows to its value and the rows' slopes."""


def of_log_loss(scored: ScoredRows) -> Influence:
    losses = scored.losses
    # A mistake that n rows may well lack has a chance of about 1/n, and so a loss of ln n.
    unseen = min(-log(losses.lowest), log1p(scored.weights.effective(len(scored.truth))))
    return Influence.of_mean(losses.log_loss, scored.weights, [0, unseen])


def of_brier(scored: ScoredRows) -> Influence:
    losses = scored.losses
    # The most that a row as sure as any would lose, had the least likely class been true.
    top = float(losses.top.max(where=scored.weights.counted(), initial=0))
    worst = 1 + top**2 + (1 - top) ** 2 - 2 * losses.lowest
    if scored.is_binary:
        worst /= 2
    return Influence.of_mean(losses.brier, scored.weights, [0, worst])


def of_top_k(scored: ScoredRows, k: int) -> Influence:
    hits = ranking.top_k_hits(scored.scores, np.asarray(scored.truth), k)
    return Influence.of_mean(hits, scored.weights, [0, 1], discrete=True)


def of_roc_auc(scored: ScoredRows) -> Influence:
    return _mean_over_classes(scored, _auc, scored.weights)


def of_average_precision(scored: ScoredRows) -> Influence:
    return _mean_over_classes(scored, precision_slopes, scored.weights)


def of_pair_aucs(scored: ScoredRows) -> Influence:
    """The mean over pairs of classes is the mean over classes, once all classes weigh alike."""
    truth, size = scored.truth.astype(np.intp), scored.scores.shape[1]
    weight = scored.weights.each(len(truth))
    per_class = np.nan_to_num(divide(1, sum_by(truth, size, weight)))[truth]
    slopes = _mean_over_classes(scored, _auc, Weights(weight * per_class, sampled=True)).slopes
    centred = slopes - sum_by(truth, size, slopes * weight * per_class)[truth]
    alone = of_roc_auc(scored)
    return Influence.of(centred * per_class, scored.weights, [alone.down, alone.up])


def _auc(sweep: Sweep, rank: Codes, positive: Mask) -> tuple[float, Floats]:
    value = float(ranking.roc_auc(sweep))
    if_positive = divide(1 - value - ranking.share_above(sweep.fp), sweep.tp[-1])
    if_negative = divide(ranking.share_above(sweep.tp) - value, sweep.fp[-1])
    return value, by_rank(if_positive, if_negative, rank, positive)


def precision_slopes(sweep: Sweep, rank: Codes, positive: Mask) -> tuple[float, Floats]:
    """Average precision, and its derivative by each row's weight."""
    value = float(ranking.average_precision(sweep))
    flagged = sweep.tp[1:] + sweep.fp[1:]
    precision, found = divide(sweep.tp[1:], flagged), divide(sweep.positive, flagged)
    # A row also moves the precision at every positive that it is ranked at or above.
    raises = np.cumsum((found * (1 - precision))[::-1])[::-1]
    lowers = np.cumsum((found * precision)[::-1])[::-1]
    influence = by_rank(precision - value + raises, -lowers, rank, positive)
    return value, divide(influence, sweep.tp[-1])


def _mean_over_classes(scored: ScoredRows, of_class: OfOneClass, weights: Weights) -> Influence:
    total, moves = np.zeros(len(scored.scores)), []
    for code, column in scored.columns():
        positive = scored.belongs_to(code)
        if scored.is_binary:
            ranked = scored.ranked
        else:
            ranked = ranked_corners(*ranked_sweep(column, positive, weights))
        value, slopes = of_class(*ranked, positive)
        if not isnan(value):
            total += slopes
            # One more row of this class, ranked last or first.
            added = ranked_row_weight(positive, weights, scored.is_stratified)
            share = added / (ranked[0].tp[-1] + added)
            moves.append((-value * share, (1 - value) * share))
    classes = max(len(moves), 1)
    return Influence.of(total / classes, weights, (np.ravel(moves) / classes).tolist())


def of_cost(actual: Codes, predicted: Codes, weights: Weights, prices: Prices) -> Influence:
    """The total is the rows' weight, which is fixed, times the mean price."""
    each = prices.of_cells(actual, predicted)
    mean = weights.mean(each)
    moves = [(price - mean) * weights.of_next_row() for price in prices.extremes()]
    return Influence.of(each - mean, weights, moves, discrete=True)


def of_ordinal_kappa(
    actual: Codes, predicted: Codes, weights: Weights, position: Floats, power: int
) -> Influence:
    rows, size = len(actual), len(position)
    total, weight = weights.total(rows), weights.each(rows)
    true_share = divide(sum_by(actual, size, weight), total)
    predicted_share = divide(sum_by(predicted, size, weight), total)
    shares = np.array([predicted_share, true_share])
    # How far each class lies from a prediction, and from a true label, drawn by chance.
    to_prediction, to_truth = np.transpose(
        [shares @ np.abs(position - own) ** power for own in position]
    )
    observed = weights.mean(np.abs(position[actual] - position[predicted]) ** power)
    by_chance = float(true_share @ to_prediction)

    def slope(a: Codes, p: Codes) -> Floats:
        own = np.abs(position[a] - position[p]) ** power - observed
        margins = to_prediction[a] + to_truth[p] - 2 * by_chance
        return divide(divide(observed, by_chance) * margins - own, by_chance)

    ends = np.array([position.argmin(), position.argmax()])
    corners = slope(np.repeat(ends, 2), np.tile(ends, 2))
    moves = corners * weights.share_of_next(rows)
    slopes = np.nan_to_num(divide(slope(actual, predicted), total))
    return Influence.of(slopes, weights, moves.tolist(), discrete=True)
