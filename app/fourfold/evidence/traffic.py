"""What one model predicted for all rows, labelled or not: in the whole, and in each group."""

from collections.abc import Mapping
from dataclasses import field
from math import nan

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import AllRows, Prediction
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.cuts import Spread, places_among
from fourfold.metrics.intervals.clusters import ClusteredCells, design_effect
from fourfold.metrics.tally import group_slices, numbered, split_keys, sum_by, tally
from fourfold.metrics.traffic_scores import FEWEST_FOR_PSI, stability_index
from fourfold.record import record

DECILES = [step / 10 for step in range(1, 10)]


@record
class TrafficTotals:
    """Of one set of rows."""

    n: int
    labelled: float
    predicted: Codes
    """The codes that were predicted at all."""
    predicted_rows: Floats
    flagged: float
    score_total: float
    psi: float


@record
class ModelTraffic:
    """One model's predictions for all rows, and their totals in the groups of any slice."""

    all_rows: AllRows
    prediction: Prediction
    positive: int | None
    groupings: Mapping[Labels, Labels]
    """For each slice of the labelled rows, the same slice of all rows."""
    _totals: dict[Labels | None, list[TrafficTotals]] = field(default_factory=dict)

    @property
    def scores(self) -> Floats | None:
        """The positive class's, if they are one column."""
        scores = self.prediction.y_score
        return scores if scores is not None and scores.ndim == 1 else None

    def by(self, grouping: Labels | None) -> list[TrafficTotals]:
        """For each group of a slice of the labelled rows, or for the whole alone."""
        if grouping not in self._totals:
            self._totals[grouping] = self._add_up(grouping)
        return self._totals[grouping]

    def _add_up(self, grouping: Labels | None) -> list[TrafficTotals]:
        rows, is_labelled = self.all_rows.rows, self.all_rows.is_labelled
        groups = Labels(np.zeros(len(rows), np.uint8), [None])
        if grouping is not None:
            groups = self.groupings[grouping]
        size, counts = len(groups.values), rows.weights.values
        n = groups.sizes(counts)
        labelled = sum_by(groups.codes[is_labelled], size, rows.weights[is_labelled].values)
        score_totals = np.full(size, nan)
        if (scores := self.scores) is not None:
            weighted = scores if counts is None else scores * counts
            score_totals[:] = (
                sum_by(groups.codes, size, weighted) if size > 1 else weighted.sum(dtype=float)
            )
        predicted = self._predicted(groups)
        drift = np.full(size, nan)
        if grouping is not None and grouping.reference is not None:
            has_enough = np.minimum(n, n[grouping.reference]) >= FEWEST_FOR_PSI
            drift[has_enough] = np.array(self._drift(groups, grouping.reference, predicted))[
                has_enough
            ]
        return [
            TrafficTotals(
                n=int(n[group]),
                labelled=labelled[group],
                predicted=codes,
                predicted_rows=amounts,
                flagged=float(amounts[codes == self.positive].sum()),
                score_total=score_totals[group],
                psi=drift[group],
            )
            for group, (codes, amounts) in enumerate(predicted)
        ]

    def _predicted(self, groups: Labels) -> list[tuple[Codes, Floats]]:
        """For each group, the codes that were predicted and the rows of each."""
        y_pred, weights = self.prediction.y_pred, self.all_rows.rows.weights
        if y_pred is None or not y_pred.values:
            return [(np.zeros(0, np.intp), np.zeros(0))] * len(groups.values)
        group, codes, labels = groups.codes, y_pred.codes, len(y_pred.values)
        if y_pred.lengths is not None:
            # A tag that a row repeats counts once.
            rows, codes = split_keys(np.unique(y_pred.rows() * labels + codes), labels)
            group, weights = group[rows], weights[rows]
        (owner, codes), totals = tally((group, codes), (len(groups.values), labels), weights)
        parts = group_slices(owner, len(groups.values))
        return [(codes[part], totals.weight[part]) for part in parts]

    def _drift(
        self, groups: Labels, reference: int, predicted: list[tuple[Codes, Floats]]
    ) -> list[float]:
        scores, weights = self.scores, self.all_rows.rows.weights
        cuts = []
        if scores is not None:
            is_reference = groups.codes == reference
            spread = Spread.of(scores[is_reference], weights[is_reference].values)
            # At scores and not at round numbers, which would depend on the scores' units.
            cuts = [spread.written(gap + 1) for gap in sorted(set(spread.gaps(DECILES)))]
        if scores is not None and cuts:
            bins = len(cuts) + 1
            keys = groups.codes.astype(np.intp) * bins + places_among(cuts, scores)
            table = sum_by(keys, len(groups.values) * bins, weights.values).reshape(-1, bins)
            return [stability_index(own, table[reference]) for own in table]
        labels = len(self.prediction.y_pred.values) if self.prediction.y_pred else 0
        usual = sum_by(predicted[reference][0], labels, predicted[reference][1])
        return [stability_index(sum_by(codes, labels, rows), usual) for codes, rows in predicted]

    def effect(self, grouping: Labels | None, group: int, alpha: float) -> float:
        """The design effect of clusters on the share flagged. NaN if a row has no cluster."""
        rows, y_pred = self.all_rows.rows, self.prediction.y_pred
        if rows.clusters is None or y_pred is None:
            return 1
        members = slice(None) if grouping is None else self.groupings[grouping].members[group]
        clusters = rows.clusters[members]
        if not len(clusters) or np.isnan(clusters).any():
            return nan
        is_flagged = (y_pred.codes[members] == self.positive).view(np.uint8)
        cells = ClusteredCells.of(rows.weights[members], numbered(clusters)[1], [is_flagged], [2])
        slopes = cells.codes[0] - cells.codes[0] @ cells.units.weight
        every_cell = np.ones(len(slopes), bool)
        return float(design_effect(cells.units, slopes, every_cell, scale=1).at(alpha))
