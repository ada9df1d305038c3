"""The influence of an evidence's rows on any of its scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.evidence.class_table import ClassTable
from fourfold.evidence.counted import Counted
from fourfold.evidence.samples import class_of, formula_of, pooled
from fourfold.metrics.averages import row_values
from fourfold.metrics.counts import FN, FP, TN, TP, Codes, Counts, Floats, Mask, divide
from fourfold.metrics.intervals.clusters import ClusteredCells, DesignEffect, design_effect
from fourfold.metrics.intervals.influence import Influence, changes, class_gradient, gradient
from fourfold.metrics.score import Binomial, ByInfluence
from fourfold.metrics.tags import Outcomes
from fourfold.metrics.tally import sum_by
from fourfold.schemas.paths import ScorePath

Rows = Outcomes | tuple[Codes, Codes]
"""Multilabel rows, or the true and the predicted class of each row or cell."""


def influence_on(evidence: Counted, path: ScorePath, code: int | None = None) -> Influence:
    score = path.score
    if path.spec.source == "row_counts":
        return _of_mean_over_rows(evidence, path)
    if not isinstance(score.interval, ByInfluence):
        return _of_counts(evidence, path, code)
    if path.spec.source != "decisions":
        return score.interval.of(evidence.scored)
    if isinstance(evidence.decisions, Outcomes):
        return score.interval.of(evidence.decisions)
    rows = evidence.rows
    given = evidence.model.setting.argument(score.needs, rows)
    return score.interval.of(rows.y_true.codes, evidence.y_pred.codes, rows.weights, given)


def _of_mean_over_rows(evidence: Counted, path: ScorePath) -> Influence:
    weights, zero_division = evidence.rows.weights, evidence.model.setting.options.zero_division
    values = row_values(path.score, evidence.counts_by_row, zero_division)
    kept = ~np.isnan(values)
    own = Influence.of_mean(values[kept], weights[kept], [path.score.low, path.score.high])
    # A row that is skipped leaves the mean where it is.
    slopes = np.zeros(len(values))
    slopes[kept] = own.slopes
    return Influence(slopes, weights, own.down, own.up, subpopulation=kept)


def _of_counts(evidence: Counted, path: ScorePath, code: int | None) -> Influence:
    table, weights = evidence.table, evidence.rows.weights
    total = weights.total(len(evidence.rows))
    shares = _shares(table)
    [statistic] = pooled([path], table, code)
    rows: Rows = evidence.rows.y_true.codes, evidence.y_pred.codes
    if isinstance(evidence.decisions, Outcomes):
        rows = evidence.decisions
    slopes = _of_each_row(rows, gradient(statistic, shares)) / total
    moves = changes(statistic, shares, np.full((4, len(shares.tp)), weights.heaviest() / total))
    subpopulation = _subpopulation(rows, path, class_of(path, table, code))
    extremes = [moves.min(), moves.max()]
    return Influence.of(slopes, weights, extremes, discrete=True, subpopulation=subpopulation)


def _shares(table: ClassTable) -> Counts:
    """The counts as shares of all weight, so that products of extreme weights stay finite."""
    total = table.counts.total.max()
    return table.counts.apply(lambda count: divide(count, total))


def is_of_cells(evidence: Counted, path: ScorePath) -> bool:
    """Whether rows in one cell of the matrix all have the same influence on a score."""
    return not (isinstance(path.score.interval, ByInfluence) or evidence.rows.is_multilabel)


def effect_on_cells(
    cells: ClusteredCells, models: Sequence[Counted], path: ScorePath, code: int | None = None
) -> DesignEffect:
    """What clusters do to one model's score, or to the second's minus the first's."""
    actual, *predictions = cells.codes
    slopes, subpopulations = np.zeros(len(actual)), []
    for model, predicted in zip(models, predictions, strict=True):
        table, pairs = model.table, (actual, predicted)
        [statistic] = pooled([path], table, code)
        slopes = _of_each_row(pairs, gradient(statistic, _shares(table))) - slopes
        if (own := _subpopulation(pairs, path, class_of(path, table, code))) is not None:
            subpopulations.append(own)
    subpopulation = np.any(subpopulations, axis=0) if subpopulations else None
    return design_effect(cells.units, slopes, subpopulation, scale=1)


def _of_each_row(rows: Rows, by_outcome: Floats) -> Floats:
    """Add up, for each row, the value of its outcome for every class.

    A row is a true negative of nearly every class. So start from the sum of those, and correct it
    for the few classes that the row belongs to or is predicted as.
    """
    all_negative = by_outcome[TN].sum()
    change = by_outcome - by_outcome[TN]
    if isinstance(rows, Outcomes):
        of_row = np.bincount(rows.row, change[rows.kind, rows.code], rows.rows)
        return np.asarray(all_negative + of_row)
    actual, predicted = rows
    if_right = change[TP].take(actual)
    if_wrong = change[FN].take(actual) + change[FP].take(predicted)
    return np.asarray(all_negative + np.where(actual == predicted, if_right, if_wrong))


def _outcomes_for(rows: Rows, code: int) -> Codes:
    """What each row is to one class: TP, FP, FN or TN."""
    if isinstance(rows, Outcomes):
        outcomes, own = np.full(rows.rows, TN), rows.code == code
        outcomes[rows.row[own]] = rows.kind[own]
        return outcomes
    actual, predicted = rows
    # The outcomes are numbered so that TP is 0 and TN is FP + FN.
    return np.asarray(FP * (actual != code) + FN * (predicted != code))


def _subpopulation(rows: Rows, path: ScorePath, code: int | None) -> Mask | None:
    """The rows that a proportion of one class is made of. None for any other score."""
    outcomes = None if code is None else _outcomes_counted(path)
    return None if outcomes is None or code is None else outcomes[_outcomes_for(rows, code)]


def _outcomes_counted(path: ScorePath) -> Mask | None:
    """Which of the four counts a proportion is made of. None if it takes all, as when adjusted."""
    if path.spec.adjust or not isinstance(path.score.interval, Binomial):
        return None
    hits, misses = path.score.interval.trials(Counts(*np.eye(4)))
    return hits + misses > 0


def class_effects(evidence: Counted, paths: list[ScorePath], code: int) -> list[DesignEffect]:
    """What clusters do to some scores of one class."""
    if isinstance(tags := evidence.decisions, Outcomes):
        by_row = _outcomes_for(tags, code)
        cells = ClusteredCells.of(tags.weights, evidence.clusters, [by_row], [4])
        [outcomes] = cells.codes
    else:
        cells = evidence.clustered_cells
        outcomes = _outcomes_for((cells.codes[0], cells.codes[1]), code)
    # TP and FN truly belong to the class.
    units = replace(cells.units, truth=np.array([1, 0, 1, 0])[outcomes])
    shares = sum_by(outcomes, 4, units.weight)
    effects = []
    for path in paths:
        slopes = class_gradient(formula_of(path, evidence.model.setting).compute, shares)
        counted = _outcomes_counted(path)
        subpopulation = None if counted is None else counted[outcomes]
        effects.append(design_effect(units, slopes[outcomes], subpopulation, scale=1))
    return effects
