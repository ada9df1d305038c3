"""The rows of one group, for what counts cannot tell: scores, prices per row and clusters."""

from dataclasses import field, replace

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset
from fourfold.evidence.model import Model
from fourfold.metrics.calibration import Bins, reliability
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.intervals.clusters import ClusteredCells, Units
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.scored import ScoredRows
from fourfold.metrics.sweep import sweep_scores
from fourfold.metrics.tags import Outcomes, compare_tags
from fourfold.metrics.tally import Weights, numbered
from fourfold.record import lazy, record


@record
class Sample:
    """One model's rows in one group. Arrays are shaped (rows,), and made on first use."""

    model: Model
    grouping: Labels | None
    """The slice, unless these are all rows."""
    group: int
    influences: dict[str, Influence] = field(default_factory=dict)
    """Those on its ranking and calibration, which take a sort or a logarithm per row."""

    @lazy
    def rows(self) -> Dataset:
        if self.grouping is None:
            return self.model.rows
        members, weights = self._members
        return replace(self.model.rows.take(members), weights=weights)

    @property
    def _members(self) -> tuple[Codes, Weights]:
        assert self.grouping is not None
        if len(members := self.grouping.members[self.group]):
            return members, self.model.rows.weights[members]
        # One row that weighs nothing stands in for none, so that no formula meets an empty array.
        return np.array([0]), Weights(np.zeros(1), self.model.setting.sampled)

    @property
    def y_pred(self) -> Labels:
        y_pred = self.rows.predictions[0].y_pred
        assert y_pred is not None
        return y_pred

    @lazy
    def tags(self) -> Outcomes:
        """For rows with several labels."""
        rows, size = self.rows, self.model.setting.classes.size
        true, predicted = ((each.rows(), each.codes) for each in (rows.y_true, self.y_pred))
        return compare_tags(true, predicted, len(rows), size, rows.weights)

    @lazy
    def scored(self) -> ScoredRows:
        scored = self.model.scored
        assert scored is not None
        return scored if self.grouping is None else scored.take(*self._members)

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
    def is_wrong(self) -> Mask:
        if self.rows.is_multilabel:
            return self.tags.mistakes > 0
        return np.asarray(self.rows.y_true.codes != self.y_pred.codes)

    def costs_of(self, predicted: Codes) -> Floats:
        """Each row's part of the total cost, were these its predictions."""
        rows, prices = self.rows, self.model.setting.argument("costs", self.rows)
        each: Floats = prices.of_cells(rows.y_true.codes, predicted)
        return each * rows.weights.each(len(rows))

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
        columns, size = (self.rows.y_true.codes, self.y_pred.codes), self.model.setting.classes.size
        return ClusteredCells.of(self.rows.weights, self.clusters, columns, [size] * 2)
