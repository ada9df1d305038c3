"""The padded jackknife: leave out one row of each cell, then add an adverse row at either end.

See docs/statistics.md. Weights must be scaled so that their squares stay finite.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from fourfold.metrics.class_sums import EVERY_OUTCOME, ClassSums
from fourfold.metrics.counts import FN, FP, TN, TP, Counts, Floats, Mask, divide
from fourfold.metrics.intervals.padded import PaddedEstimate
from fourfold.metrics.intervals.padding_weight import AddedRow, largest_of_others
from fourfold.metrics.matrix import Cells
from fourfold.metrics.tally import effective_rows
from fourfold.record import record

# One row in more than this many changes a score by little more than rounding does.
MOST_ROWS = 1e8
# A subtraction that leaves less than this share has left only rounding.
ROUNDING = 1e-12


@record
class Scores:
    """Some scores of one model. The arrays are shaped (scores, groups), or broadcast to that."""

    formula: ClassSums
    values: Floats
    if_undefined: Floats


def padded_jackknife(
    cells: Cells, models: Sequence[Scores], added: AddedRow, may_be_true: Mask, score_range: Floats
) -> PaddedEstimate:
    """Of one model's scores in each group, or of a second model's minus the first's.

    `may_be_true` marks the classes that the added row may belong to.
    """
    rows, weight = cells.totals.effective, cells.totals.weight
    # What the added row may be to a class: true or not, and predicted by each model or not.
    kinds = np.array(list(product((True, False), repeat=1 + len(models))))
    estimate = without_row = with_row = np.zeros(1)
    for model, scores in enumerate(models):
        counts = cells.class_counts(weight, model)
        outcomes = FP * ~kinds[:, 0] + FN * ~kinds[:, 1 + model]
        moves = scores.formula.changes(counts, outcomes, added.weights * added.rows) / added.rows
        estimate = scores.values - estimate
        without_row = _changes_without_a_row(cells, model, counts, scores) - without_row
        with_row = moves - with_row

    if_true, if_not = with_row[kinds[:, 0]] * may_be_true, with_row[~kinds[:, 0]]
    shifts = np.array([-_largest_move(-if_true, -if_not), _largest_move(if_true, if_not)])
    total, squares = cells.by_group(rows * without_row), cells.by_group(rows * without_row**2)
    return _padded(estimate, cells.by_group(rows), total, squares, shifts, score_range)


def _changes_without_a_row(cells: Cells, model: int, counts: Counts, scores: Scores) -> Floats:
    """What leaving out one row of each cell does, shaped (scores, cells).

    A row is a true negative of every class but its own and its predicted one. So each term's sum
    changes as if it were one of all, with a correction for those two classes.
    """
    totals, actual, predicted = cells.totals, cells.actual, cells.predictions[model]
    table = counts.stacked()
    rows = table if totals.are_whole else cells.class_counts(totals.effective, model).stacked()
    # A count loses a row of its mean weight, and the change is then scaled to each cell's.
    steps = table / np.where(rows < 1.5, 1, np.minimum(rows, MOST_ROWS))
    taken = totals.weight / np.minimum(totals.effective, MOST_ROWS)
    is_right, size = actual == predicted, counts.tp.size
    as_true = np.where(is_right, TP, FN) * size + cells.places(actual)
    as_predicted = np.where(is_right, TN, FP) * size + cells.places(predicted)

    before, after = [], []
    for total, change in scores.formula.moved_terms(counts, EVERY_OUTCOME, -steps):
        # From (outcomes, …, groups, classes) to (…, outcomes, groups, classes).
        per_weight = np.moveaxis(change, 0, -3) / np.where(steps > 0, steps, 1)
        as_negative = per_weight[..., TN, :, :]
        correction = (per_weight - as_negative[..., None, :, :]).reshape(*total.shape[:-1], -1)
        moved = as_negative.sum(-1).take(cells.group, -1)
        moved += correction.take(as_true, -1)
        moved += correction.take(as_predicted, -1)
        moved *= taken
        own_total = total.take(cells.group, -1)
        moved += own_total
        if not totals.are_whole:
            moved *= np.abs(moved) > ROUNDING * np.abs(own_total)
        before.append(total)
        after.append(moved)
    with np.errstate(invalid="ignore"):
        values = np.atleast_2d(scores.formula.combine(*after))
    np.copyto(values, scores.if_undefined, where=np.isnan(values))
    values -= scores.formula.combine(*before).take(cells.group, -1)
    return values * np.minimum(MOST_ROWS / totals.effective, 1)


def _largest_move(if_true: Floats, if_not: Floats) -> Floats:
    """A row belongs to one class and not to another, so the two largest changes add up.

    Both are shaped (kinds of row, scores, groups, classes).
    """
    own, other = if_true.max(0, initial=0), if_not.max(0, initial=0)
    return np.asarray(np.maximum(own + largest_of_others(other), other).max(-1))


def class_jackknife(
    formula: Callable[[Counts], Floats],
    if_undefined: float,
    counts: Counts,
    squares: Counts,
    added: AddedRow,
    score_range: Floats,
) -> PaddedEstimate:
    """Of a score of each class, whose cells are its four counts. `squares` are of the weights."""
    table, estimate = counts.stacked(), formula(counts)
    rows = effective_rows(table, squares.stacked())

    def changes(steps: Floats) -> Floats:
        values = formula(counts.each_moved(steps))
        return np.where(np.isnan(values), if_undefined, values) - estimate

    without_row = changes(-table / rows.clip(1, MOST_ROWS)) * MOST_ROWS / rows.clip(MOST_ROWS)
    # The added row's kinds are TP, FN, FP and TN, in that order.
    with_row = changes(added.weights[[0, 2, 1, 3]] * added.rows) / added.rows
    shifts = np.array([with_row.min(0, initial=0), with_row.max(0, initial=0)])
    total, of_squares = (rows * without_row).sum(0), (rows * without_row**2).sum(0)
    return _padded(estimate, rows.sum(0), total, of_squares, shifts, score_range)


def _padded(
    estimate: Floats,
    rows: Floats,
    total: Floats,
    squares: Floats,
    shifts: Floats,
    score_range: Floats,
) -> PaddedEstimate:
    """From the sums over rows of d and d², where d is the change without that row."""
    mean = divide(total, rows)
    variance = divide(rows - 1, rows) ** 2 * np.maximum(squares - total * mean, 0)
    bias = (rows - 1) * mean * MOST_ROWS / np.maximum(rows, MOST_ROWS)
    return PaddedEstimate.of(estimate, variance, shifts, rows, score_range, bias)
