"""What the row that pads an interval weighs, when rows have sample weights.

It stands for rows that the sample lacks, so it must weigh what they would. Weights that follow the
true class, or the predicted one, show how rows were sampled.
"""

from collections.abc import Sequence
from itertools import product
from math import log

import numpy as np

from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.matrix import Cells
from fourfold.metrics.tally import Weights
from fourfold.record import record

# Weights that differ by less than this share are the same.
ROUNDING = 1e-9
# More distinct weights than this are amounts or propensities, and no strata.
FEW_WEIGHTS = 30
# So many rows of a kind may well be absent from a sample: the upper end of a 95% interval for 0.
UNSEEN_ROWS = -log(0.025)


@record
class AddedRow:
    """Its weight for each kind of row that it may be to a class, shaped (kinds, groups, classes).

    The kinds say whether it is true of the class, then whether each model predicts the class, with
    yes before no. For one model that is TP, FN, FP and TN.
    """

    weights: Floats
    rows: float = 1
    """Its effect is the mean over this many, since one very heavy row would overstate it."""


def added_to(cells: Cells, are_amounts: bool) -> AddedRow:
    """From cells whose weights are scaled so that each group's heaviest row weighs 1."""
    columns = [cells.actual, *cells.predictions]
    if cells.totals.are_whole:
        return AddedRow(np.ones((2 ** len(columns), *cells.shape)))
    if are_amounts:
        return AddedRow(np.repeat(_typical(cells), 2 ** len(cells.predictions), axis=0))
    ranges = [_ranges(cells, codes) for codes in columns]
    is_followed = np.array([_are_strata(*each) for each in ranges])
    has_bearing = is_followed | ~is_followed.any(axis=0)
    choices = []
    for (_, heaviest), bears in zip(ranges, has_bearing, strict=True):
        # In a class with no rows, or outside the only one, a row may be as heavy as any.
        sides = np.array([heaviest, largest_of_others(heaviest)])
        choices.append(np.where(sides > 0, sides, 1) * bears[:, None])
    return AddedRow(np.array([np.max(kind, axis=0) for kind in product(*choices)]))


def _typical(cells: Cells) -> Floats:
    """Σw² / Σw of the rows that are true of each class, and of the others."""
    totals = cells.totals
    sums = np.array([totals.weight**2 / totals.effective, totals.weight])
    own = np.array([cells.by_class(cells.actual, each) for each in sums])
    every = own.sum(-1, keepdims=True)
    typical = np.array([divide(*own), divide(*(every - own))]).clip(0, 1)
    return np.where(np.isnan(typical), divide(*every), typical)


def _ranges(cells: Cells, codes: Codes) -> tuple[Floats, Floats]:
    """The lightest and the heaviest row of each class in each group. With none, ∞ and 0."""
    lightest, heaviest = np.full(cells.shape, np.inf), np.zeros(cells.shape)
    np.minimum.at(lightest, (cells.group, codes), cells.totals.lightest)
    np.maximum.at(heaviest, (cells.group, codes), cells.totals.heaviest)
    return lightest, heaviest


def _are_strata(lightest: Floats, heaviest: Floats) -> Mask:
    """For each group: whether weights are constant within each class, or no two ranges overlap."""
    are_constant = (lightest >= heaviest * (1 - ROUNDING)).all(-1)
    order = np.argsort(lightest)
    lightest, heaviest = (np.take_along_axis(each, order, -1) for each in (lightest, heaviest))
    return np.asarray(are_constant | (heaviest[:, :-1] < lightest[:, 1:] * (1 - ROUNDING)).all(-1))


def largest_of_others(values: Floats) -> Floats:
    """For each class, along the last axis, the largest value of any other, or 0."""
    is_largest = np.arange(values.shape[-1]) == values.argmax(-1, keepdims=True)
    second = np.where(is_largest, 0, values).max(-1, keepdims=True)
    return np.asarray(np.where(is_largest, second, values.max(-1, keepdims=True)))


def added_among(traffic: Cells, of_label: Floats) -> AddedRow:
    """Where all rows are known but for their labels, it can only be one of them.

    `of_label` is what a label weighs in each cell's stratum. A cell's true class is not used.
    """
    groups, classes = traffic.shape
    weight = np.minimum(of_label, _rows_as_heavy(traffic, of_label) / UNSEEN_ROWS)
    predictions = np.array(traffic.predictions)
    # The traffic is a sample too, so any kind may hold one row.
    weights = np.ones((2 ** len(predictions), groups, classes))
    for own, flags in zip(weights, product((True, False), repeat=len(predictions)), strict=True):
        if any(flags):
            code = predictions[flags.index(True)]
            fits = ((predictions == code) == np.array(flags)[:, None]).all(0) & (code < classes)
            np.maximum.at(own, (traffic.group[fits], code[fits]), weight[fits])
    # No model predicts the class in the heaviest cell, unless it is one of that cell's own.
    heaviest = traffic.by_group(weight, np.maximum)
    weights[-1] = np.maximum(heaviest, 1)[:, None]
    example = np.zeros(groups, np.intp)
    [is_heaviest] = (weight == heaviest[traffic.group]).nonzero()
    example[traffic.group[is_heaviest]] = is_heaviest
    for code in predictions[:, example]:
        is_outside = (predictions != code[traffic.group]).all(0)
        outside = np.maximum(traffic.by_group(weight * is_outside, np.maximum), 1)
        weights[-1, code < classes, code[code < classes]] = outside[code < classes]
    return AddedRow(np.concatenate([weights, weights]), UNSEEN_ROWS)


def _rows_as_heavy(traffic: Cells, of_label: Floats) -> Floats:
    """For each cell: the rows that are predicted alike, in strata whose labels weigh as much."""
    kinds = np.array([traffic.group, *traffic.predictions], np.int64)
    order = np.lexsort([-of_label, *kinds])
    rows = traffic.totals.rows[order]
    is_first = np.diff(kinds[:, order], prepend=-1).any(0)
    so_far = np.cumsum(rows)
    before_kind = np.maximum.accumulate((so_far - rows) * is_first)
    return np.asarray((so_far - before_kind)[np.argsort(order)])


def follows(labels: Codes, weights: Weights) -> bool:
    """Whether sample weights depend on these labels alone, as in a case-control sample."""
    cells = Cells.of(None, [labels], (1, int(labels.max(initial=0)) + 1), weights)
    return bool(_are_strata(*_ranges(cells, cells.actual))[0])


def are_amounts(weights: Weights, columns: Sequence[Codes]) -> bool:
    """Whether sample weights take many values, and follow none of these columns of labels."""
    values = np.asarray(weights.values)
    # The first rows nearly always settle it, which saves sorting them all.
    are_many = any(len(np.unique(part)) > FEW_WEIGHTS for part in (values[:1000], values))
    return are_many and not any(follows(labels, weights) for labels in columns)


def ranked_row_weight(rows: Mask, weights: Weights, is_stratified: bool) -> float:
    """For a row of the class that `rows` marks, added at either end of a ranking."""
    return (weights[rows] if is_stratified or weights.are_amounts else weights).of_next_row()
