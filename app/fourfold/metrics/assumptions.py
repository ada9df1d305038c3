"""Tests of what a confusion matrix assumes: that both axes name the classes alike, and that each
prediction belongs to its row. They take the matrix's occupied cells, with the rows in each.
"""

from math import exp, sqrt

import numpy as np

from fourfold.metrics.counts import Codes, Floats, divide
from fourfold.metrics.tails import log_sign_tail
from fourfold.metrics.tally import sum_by
from fourfold.record import record

PLAUSIBLE, SIGNIFICANCE, SIGNIFICANCE_IF_FITTED = 0.1, 0.025, 0.001
# Fewer rows cannot pass the sign test even at the first level.
FEWEST_GAINED = 4
# The normal quantile of 0.99.
Z_OF_DEPENDENCE = 2.326


@record
class Renaming:
    """Other names for some predicted classes, and how well the predictions would then fit."""

    moves: dict[int, int]
    """From a predicted class to the true one that it seems to stand for."""
    is_significant: bool
    """By the sign test, on the rows that it gains and loses."""
    mean_fit: float
    """The lower of the mean precision and the mean recall of the classes that it touches."""
    pooled_fit: float
    """The same, of those classes' rows together."""
    accuracy: float
    balanced_accuracy: float


def better_renaming(actual: Codes, predicted: Codes, rows: Floats, size: int) -> Renaming | None:
    """The renaming that makes the most rows right, if it is plausibly better than none."""
    support, called = sum_by(actual, size, rows), sum_by(predicted, size, rows)
    found = []
    [true_codes], [called_codes] = support.nonzero(), called.nonzero()
    if len(true_codes) == len(called_codes) and (true_codes != called_codes).any():
        # Two codings often keep the classes' order, as when one counts from 1.
        in_order = zip(called_codes.tolist(), true_codes.tolist(), strict=True)
        moves = {old: new for old, new in in_order if old != new}
        found.append(_judged(moves, actual, predicted, rows, support, is_fitted=False))

    # In a sound matrix, hardly any wrong cell holds most of both its row and its column.
    is_wrong = actual != predicted
    is_telling = is_wrong & (2 * rows > np.maximum(support[actual], called[predicted]))
    if np.count_nonzero(is_telling) and (rows[is_telling] - 1).sum() >= FEWEST_GAINED:
        # A lone row says nothing, unless it completes what the telling cells start.
        suspects = np.union1d(actual[is_telling], predicted[is_telling])
        counts = (rows > 1) | ~is_wrong | np.isin(actual, suspects) | np.isin(predicted, suspects)
        moves = _greedy_moves(actual[counts], predicted[counts], rows[counts])
        found.append(_judged(moves, actual, predicted, rows, support, is_fitted=True))
    return max(filter(None, found), key=lambda each: each.accuracy, default=None)


def _judged(
    moves: dict[int, int],
    actual: Codes,
    predicted: Codes,
    rows: Floats,
    support: Floats,
    is_fitted: bool,
) -> Renaming | None:
    size = len(support)
    new_name = np.arange(size)
    new_name[list(moves)] = list(moves.values())
    was_right, is_right = actual == predicted, actual == new_name[predicted]
    gained, lost = rows[is_right & ~was_right].sum(), rows[was_right & ~is_right].sum()
    # A move that was free to pick its cell gains one row, whatever the model is like.
    p_value = exp(log_sign_tail(gained - len(moves) * is_fitted, lost))
    if p_value >= PLAUSIBLE:
        return None

    hits, called = sum_by(actual, size, rows * is_right), sum_by(new_name[predicted], size, rows)
    touched = [code for code in {*moves, *moves.values()} if support[code]]
    totals = np.array([support[touched], called[touched]])
    return Renaming(
        moves,
        is_significant=p_value < (SIGNIFICANCE_IF_FITTED if is_fitted else SIGNIFICANCE),
        mean_fit=np.nan_to_num(divide(hits[touched], totals)).mean(axis=1).min(),
        pooled_fit=hits[touched].sum() / totals.sum(axis=1).max(),
        accuracy=hits.sum() / rows.sum(),
        balanced_accuracy=np.nanmean(divide(hits, support)).item(),
    )


def _greedy_moves(actual: Codes, predicted: Codes, rows: Floats) -> dict[int, int]:
    """Matches the classes one to one, from the largest cell down. A tie keeps the name."""
    order = np.lexsort((actual != predicted, -rows))
    matched: dict[int, int] = {}
    taken = set()
    for true, called in zip(actual[order].tolist(), predicted[order].tolist(), strict=True):
        if called not in matched and true not in taken:
            matched[called] = true
            taken.add(true)
    return {called: true for called, true in sorted(matched.items()) if called != true}


def seem_independent(actual: Codes, predicted: Codes, rows: Floats, size: int) -> bool:
    """Whether Pearson's chi-squared test of independence gives p > 0.01."""
    support, called = sum_by(actual, size, rows), sum_by(predicted, size, rows)
    freedom = (np.count_nonzero(support) - 1) * (np.count_nonzero(called) - 1)
    statistic = rows.sum() * (np.sum(rows**2 / (support[actual] * called[predicted])) - 1)
    # Wilson and Hilferty's quantile, which saves loading SciPy.
    spread = 2 / (9 * freedom)
    return bool(statistic < freedom * (1 - spread + Z_OF_DEPENDENCE * sqrt(spread)) ** 3)
