"""The counts of one model on one set of rows: the whole, or a group."""

from dataclasses import replace

import numpy as np

from fourfold.dataset.classes import Classes
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset
from fourfold.evidence.class_table import ClassTable, ClassTables
from fourfold.evidence.model import Model
from fourfold.evidence.traffic import TrafficTotals
from fourfold.metrics.calibration import Bins, reliability
from fourfold.metrics.counts import Codes, Counts, Floats, Mask
from fourfold.metrics.intervals.clusters import ClusteredCells, Units
from fourfold.metrics.lazy import lazy
from fourfold.metrics.matrix import Matrix, count_matrix
from fourfold.metrics.record import record
from fourfold.metrics.scored import Scored
from fourfold.metrics.sweep import sweep_scores
from fourfold.metrics.tags import Outcomes, compare_tags
from fourfold.metrics.tally import Weights, numbered, sum_by


@record
class Counted:
    """Each part is computed when first asked for, so a group pays only for what is used."""

    model: Model
    n: int | None
    group: tuple[Labels, int] | None = None
    """A slice and one of its values, unless this is about every row."""
    group_decisions: Matrix | Outcomes | None = None
    """A group's, counted and scored in one pass with the others'."""
    group_table: ClassTable | None = None
    test_set: "Counted | None" = None
    """All labelled rows, for a group whose slice keeps them apart from the others."""

    @property
    def is_clustered(self) -> bool:
        return self.model.rows.clusters is not None

    @lazy
    def is_empty(self) -> bool:
        """Whether all its rows were left out, or weigh nothing."""
        if self.n == 0:
            return True
        return self.model.setting.sampled and self.rows.weights.total(len(self.rows)) == 0

    @property
    def is_complete(self) -> bool:
        """Whether every stratum has a label, as it must for most estimates of all rows."""
        lacking = self.model.lacking
        return lacking is None or not lacking[self.group[1] if self.group else 0].any()

    @property
    def traffic(self) -> TrafficTotals:
        assert self.model.traffic is not None
        grouping, code = self.group or (None, 0)
        return self.model.traffic.by(grouping)[code]

    @property
    def classes(self) -> Classes:
        return self.model.setting.classes

    @property
    def predicts(self) -> bool:
        """Whether there are `decisions`, which raw scores without a threshold do not make."""
        return self.model.prediction.y_pred is not None

    @property
    def y_pred(self) -> Labels:
        y_pred = self.rows.predictions[0].y_pred
        assert y_pred is not None
        return y_pred

    @lazy
    def rows(self) -> Dataset:
        if self.group is None:
            return self.model.rows
        members, weights = self._members
        return replace(self.model.rows.take(members), weights=weights)

    @property
    def _members(self) -> tuple[Codes, Weights]:
        """A group's rows, and their weights."""
        assert self.group is not None
        grouping, code = self.group
        if len(members := grouping.members[code]):
            return members, self.model.rows.weights[members]
        # One row that weighs nothing stands in for none, so that no formula meets an empty array.
        return np.array([0]), Weights(np.zeros(1), self.model.setting.sampled)

    @lazy
    def decisions(self) -> Matrix | Outcomes:
        if self.group_decisions:
            return self.group_decisions
        rows, size = self.rows, self.classes.size
        y_true, y_pred = rows.y_true, self.y_pred
        if rows.is_multilabel:
            true, predicted = (y_true.rows(), y_true.codes), (y_pred.rows(), y_pred.codes)
            return compare_tags(true, predicted, len(rows), size, rows.weights)
        return count_matrix(y_true.codes, y_pred.codes, size, rows.weights)

    @property
    def matrix(self) -> Matrix:
        assert isinstance(self.decisions, Matrix)
        return self.decisions

    @lazy
    def table(self) -> ClassTable:
        if self.group_table:
            return self.group_table
        model = self.model
        return ClassTable(ClassTables(self.decisions.counts[None], model.setting, model.lacking), 0)

    @lazy
    def scored(self) -> Scored:
        scored = self.model.scored
        assert scored is not None
        return scored if self.group is None else scored.take(*self._members)

    @lazy
    def bins(self) -> Bins:
        options = self.model.setting.options
        if self.model.prediction.y_confidence is None:
            probabilities, weights = self.scored.forecast.probabilities, self.scored.weights
        else:
            confidence, weights = self.rows.predictions[0].y_confidence, self.rows.weights
            probabilities = sweep_scores(np.asarray(confidence), ~self.is_wrong, weights)
        return reliability(probabilities, options.bins, options.binning == "quantile", weights)

    @lazy
    def true_rows(self) -> Floats:
        """How many rows truly belong to each class, whatever they weigh."""
        if self.predicts:
            return self.decisions.row_totals.support
        y_true, per_row = self.rows.y_true, self.rows.weights.rows_each()
        per_label = None if per_row is None else per_row[y_true.rows()]
        return sum_by(y_true.codes, self.classes.size, per_label)

    def alerts(self, code: int) -> float:
        """How many rows are predicted as a class, whatever they weigh, labelled or not."""
        if self.model.traffic:
            return float(self.traffic.predicted_rows[self.traffic.predicted == code].sum())
        return float(self.decisions.row_totals.predicted[code])

    @lazy
    def is_wrong(self) -> Mask:
        if isinstance(self.decisions, Outcomes):
            return self.decisions.mistakes > 0
        return np.asarray(self.rows.y_true.codes != self.y_pred.codes)

    @lazy
    def row_costs(self) -> Floats:
        """Each row's part of the total cost."""
        return self.costs_of(self.y_pred.codes)

    def costs_of(self, predicted: Codes) -> Floats:
        rows, prices = self.rows, self.model.setting.argument("costs", self.rows)
        each: Floats = prices.of_cells(rows.y_true.codes, predicted)
        return each * rows.weights.each(len(rows))

    @lazy
    def counts_by_row(self) -> Counts:
        assert isinstance(self.decisions, Outcomes)
        return self.decisions.row_counts(self.table.averaging.seen)

    @lazy
    def clusters(self) -> Codes:
        """Each row's cluster, numbered from 0."""
        return numbered(np.asarray(self.rows.clusters))[1]

    @lazy
    def clustered_rows(self) -> Units:
        y_true = self.rows.y_true
        truth = np.zeros(len(y_true), np.uint8) if self.rows.is_multilabel else y_true.codes
        return Units.of_rows(self.rows.weights, self.clusters, truth)

    @lazy
    def clustered_cells(self) -> ClusteredCells:
        """Rows in one cell of the matrix have the same influence on any score of the counts."""
        columns = self.rows.y_true.codes, self.y_pred.codes
        return ClusteredCells.of(self.rows.weights, self.clusters, columns, [self.classes.size] * 2)
