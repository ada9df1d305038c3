"""The influence of a group's rows on any of its scores, and so what their clusters do to it."""

from collections.abc import Sequence
from dataclasses import field

import numpy as np

from fourfold.evidence.counts import SliceCounts
from fourfold.evidence.setting import formula_of
from fourfold.metrics.averages import row_values
from fourfold.metrics.class_sums import EVERY_OUTCOME, ClassSums, class_gradient
from fourfold.metrics.counts import FN, FP, TN, TP, Codes, Counts, Floats, Mask, divide
from fourfold.metrics.intervals.clusters import (
    NO_EFFECT,
    ClusteredCells,
    ClusteredClasses,
    DesignEffect,
    design_effect,
)
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.score import Binomial, ByInfluence
from fourfold.metrics.tags import Outcomes
from fourfold.metrics.tally import effective_rows, sum_by
from fourfold.record import record
from fourfold.schemas.paths import ScorePath

Rows = Outcomes | tuple[Codes, Codes]
"""Multilabel rows, or the true and the predicted class of each row or cell."""


@record
class SliceInfluences:
    """One model's, in a slice. They need a group's own rows, so each is asked for by group."""

    counts: SliceCounts
    whole: "SliceInfluences | None" = None
    """Those of all rows, if these are of groups."""
    _effects: dict[tuple[int, object], DesignEffect] = field(default_factory=dict)
    _classes: dict[int, ClusteredClasses] = field(default_factory=dict)

    def on(self, group: int, path: ScorePath, code: int | None = None) -> Influence:
        sample, score = self.counts.samples[group], path.score
        if path.spec.source == "row_counts":
            return self._on_mean_over_rows(group, path)
        if not isinstance(score.interval, ByInfluence):
            return self._on_counts(group, path, code)
        if not path.spec.uses_threshold:
            if str(path) not in sample.influences:
                sample.influences[str(path)] = score.interval.of(sample.scored)
            return sample.influences[str(path)]
        rows = sample.rows
        if rows.is_multilabel:
            return score.interval.of(sample.tags)
        given = sample.model.setting.argument(score.needs, rows)
        return score.interval.of(rows.y_true.codes, sample.y_pred.codes, rows.weights, given)

    def _on_mean_over_rows(self, group: int, path: ScorePath) -> Influence:
        weights, score = self.counts.samples[group].rows.weights, path.score
        zero_division = self.counts.model.setting.options.zero_division
        values = row_values(score, self.counts.by_row(group), zero_division)
        kept = ~np.isnan(values)
        own = Influence.of_mean(values[kept], weights[kept], [score.low, score.high])
        # A row that is skipped leaves the mean where it is.
        slopes = np.zeros(len(values))
        slopes[kept] = own.slopes
        return Influence(slopes, weights, own.down, own.up, subpopulation=kept)

    def _on_counts(self, group: int, path: ScorePath, code: int | None) -> Influence:
        sample = self.counts.samples[group]
        weights, total = sample.rows.weights, sample.rows.weights.total(len(sample.rows))
        rows: Rows = sample.rows.y_true.codes, sample.y_pred.codes
        if sample.rows.is_multilabel:
            rows = sample.tags
        slopes, subpopulation = self.slopes(group, rows, path, code)
        statistic, shares = self._statistic(group, path, code)
        moves = statistic.changes(shares, EVERY_OUTCOME, np.array(weights.of_next_row() / total))
        extremes = [moves.min(), moves.max()]
        return Influence.of(slopes / total, weights, extremes, True, subpopulation)

    def slopes(
        self, group: int, rows: Rows, path: ScorePath, code: int | None
    ) -> tuple[Floats, Mask | None]:
        """How fast a score of the counts changes with each row's share, and its own rows."""
        statistic, shares = self._statistic(group, path, code)
        slopes = _of_each_row(rows, statistic.gradient(shares).reshape(4, -1))
        own, counted = self.counts.model.setting.class_of(path, code), _outcomes_counted(path)
        return slopes, None if own is None or counted is None else counted[_outcomes_for(rows, own)]

    def _statistic(self, group: int, path: ScorePath, code: int | None) -> tuple[ClassSums, Counts]:
        """With the counts as shares of all weight, so that products of extreme ones stay finite."""
        table, own = self.counts.table, slice(group, group + 1)
        statistic = table.statistic([path], own, table.setting.class_of(path, code))
        return statistic, _as_shares(table.counts[own])

    def effects(self, path: ScorePath, alpha: float, groups: Sequence[int]) -> Floats:
        """What to divide each group's rows by, because they come in clusters."""
        if not self.counts.model.is_clustered:
            return np.ones(len(groups))
        return np.array([self.design_effect(group, path).at(alpha) for group in groups])

    def design_effect(self, group: int, path: ScorePath) -> DesignEffect:
        """For a score of one class, its arrays have an entry for each class."""
        # The positive class's scores are among those of each class.
        key = group, path.score.name if path.spec.is_from_class_table else (str(path),)
        if key not in self._effects:
            self._effects[key] = self._design_effect(group, path)
        return self._effects[key]

    def _design_effect(self, group: int, path: ScorePath) -> DesignEffect:
        if self.counts.is_empty[group]:
            return NO_EFFECT
        if path.spec.is_of_one_class:
            classes = self._clustered_classes(group)
            formula = formula_of(path, self.counts.model.setting)
            slopes = class_gradient(formula.compute, Counts(*classes.weight))
            return classes.design_effect(slopes, _outcomes_counted(path))
        if self.is_of_cells(path):
            return effect_on_cells(self.counts.samples[group].clustered_cells, [self], group, path)
        return self.effect_on_rows(group, self.on(group, path))

    def is_of_cells(self, path: ScorePath) -> bool:
        """Whether rows in one cell of the matrix all have the same influence on a score."""
        is_multilabel = self.counts.model.rows.is_multilabel
        return not (is_multilabel or isinstance(path.score.interval, ByInfluence))

    def effect_on_rows(self, group: int, influence: Influence) -> DesignEffect:
        sample = self.counts.samples[group]
        scale = influence.scale() / sample.rows.weights.total(len(sample.rows))
        return design_effect(
            sample.clustered_rows, influence.slopes, influence.subpopulation, scale
        )

    def _clustered_classes(self, group: int) -> ClusteredClasses:
        if group in self._classes:
            return self._classes[group]
        sample = self.counts.samples[group]
        if sample.rows.is_multilabel:
            tags, cluster = sample.tags, sample.clusters
            shares = sample.clustered_rows.weight
            row, code, outcome = tags.row, tags.code, tags.kind
        else:
            # Each cluster's part of each cell is a hit, or else a miss and a false alarm.
            cells = sample.clustered_cells
            cluster, cell = cells.parts.coords
            shares = cells.parts.data * cells.units.weight[cell]
            actual, predicted = (codes[cell] for codes in cells.codes)
            [wrong] = (actual != predicted).nonzero()
            row = np.concatenate([np.arange(len(cell)), wrong])
            code = np.concatenate([actual, predicted[wrong]])
            outcome = np.concatenate([FN * (actual != predicted), np.full(len(wrong), FP)])
        weight = _as_shares(self.counts.table.counts[group]).stacked()
        scaled, squares = (each[group].stacked() for each in self.counts.scaled_counts)
        self._classes[group] = ClusteredClasses.of(
            (code, cluster[row], outcome),
            shares[row],
            sum_by(cluster, 0, shares),
            weight,
            effective_rows(scaled, squares),
        )
        return self._classes[group]


def _as_shares(counts: Counts) -> Counts:
    total = counts.total.max()
    return counts.apply(lambda count: divide(count, total))


def effect_on_cells(
    cells: ClusteredCells,
    models: Sequence[SliceInfluences],
    group: int,
    path: ScorePath,
    code: int | None = None,
) -> DesignEffect:
    """What clusters do to one model's score, or to the second's minus the first's."""
    actual, *predictions = cells.codes
    slopes, subpopulations = np.zeros(len(actual)), []
    for model, predicted in zip(models, predictions, strict=True):
        own_slopes, own_rows = model.slopes(group, (actual, predicted), path, code)
        slopes = own_slopes - slopes
        if own_rows is not None:
            subpopulations.append(own_rows)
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


def _outcomes_counted(path: ScorePath) -> Mask | None:
    """Which of the four counts a proportion is made of. None if it takes all, as when adjusted."""
    if path.spec.is_from_class_table and isinstance(path.score.interval, Binomial):
        return path.score.interval.outcomes
    return None
