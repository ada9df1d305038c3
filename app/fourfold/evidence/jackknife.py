"""The padded jackknife of a slice, for one model or a pair: its cells, scores and added row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.evidence.counts import SliceCounts
from fourfold.evidence.values import SliceValues
from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.intervals.jackknife import Scores, class_jackknife, padded_jackknife
from fourfold.metrics.intervals.padded import PaddedEstimate
from fourfold.metrics.intervals.padding_weight import AddedRow, added_among, added_to
from fourfold.metrics.matrix import Cells
from fourfold.metrics.score import ClassScore
from fourfold.record import lazy, record
from fourfold.schemas.paths import ScorePath

# Groups go together until they have this many cells, or classes. More would leave the CPU's cache.
BLOCK = 2**13


@record
class SliceJackknife:
    """For one model's values, or for those of a champion and a challenger."""

    models: Sequence[SliceValues]

    @property
    def _counts(self) -> SliceCounts:
        return self.models[0].counts

    @lazy
    def cells(self) -> Cells:
        if len(self.models) == 1:
            return self._counts.scaled(self._counts.cells)
        models = [values.counts.model for values in self.models]
        return self._counts.scaled(self._counts.cells_of(models))

    @lazy
    def _added(self) -> AddedRow:
        counts, model = self._counts, self._counts.model
        size, heaviest = model.setting.classes.size, counts.heaviest[:, None]
        if model.rows.is_multilabel:
            next_row = [[sample.rows.weights.of_next_row()] for sample in counts.samples]
            return AddedRow(np.broadcast_to(next_row / heaviest, (4, len(counts), size)))
        if model.strata is None:
            return added_to(self.cells, model.rows.weights.are_amounts)
        predictions = [values.counts.model.y_pred_of_all_rows for values in self.models]
        traffic = model.strata.cells(predictions, size)
        of_label = np.nan_to_num(divide(model.strata.rows, model.strata.labelled))
        added = added_among(traffic, of_label[traffic.actual])
        return replace(added, weights=added.weights / heaviest)

    def of_classes(self, score: ClassScore, codes: Codes) -> PaddedEstimate:
        """Shaped (groups, classes), for one model."""
        counts, squares = (each[:, codes] for each in self._counts.scaled_counts)
        added = replace(self._added, weights=self._added.weights[..., codes])
        score_range = np.array([score.low, score.high])
        return class_jackknife(score.compute, score.worst, counts, squares, added, score_range)

    def of(self, paths: Sequence[ScorePath], code: int | None = None) -> PaddedEstimate:
        """One model's estimates, or challenger minus champion, shaped (scores, groups).

        `paths` are one overall score, or some class scores of one section.
        """
        own = self._counts.model.setting.class_of(paths[0], code)
        values = np.array([[each.of(path, code) for path in paths] for each in self.models])
        if_undefined = np.array([[max(path.score.worst, 0)] for path in paths], float)
        may_be_true, score_range = self._may_be_true(paths[0], own), _range_of(paths, values)
        blocks = []
        for groups in self._blocks:
            scores = [
                Scores(
                    each.counts.table.statistic(paths, groups, own),
                    of_model[:, groups],
                    if_undefined,
                )
                for each, of_model in zip(self.models, values, strict=True)
            ]
            added = replace(self._added, weights=self._added.weights[:, groups])
            parts = self.cells[groups], scores, added, may_be_true[groups], score_range[..., groups]
            blocks.append(padded_jackknife(*parts))
        return PaddedEstimate.joined(blocks)

    @lazy
    def _blocks(self) -> list[slice]:
        groups, classes = self.cells.shape
        step = max(BLOCK // max(len(self.cells.group) // groups, classes), 1)
        return [slice(start, start + step) for start in range(0, groups, step)]

    def _may_be_true(self, path: ScorePath, own: int | None) -> Mask:
        """The classes that the added row may belong to, shaped (groups, classes)."""
        counts, classes = self._counts, self._counts.model.setting.classes
        codes = np.arange(classes.size)
        seen = np.any([values.counts.table.counts.seen for values in self.models], axis=0)
        may_be_true = (seen | (codes == own)) & (codes < len(classes))
        if path.score.is_over_true_classes:
            # A class that is predicted once and never true would leave it anywhere from 0 to 1.
            # But if only one class is true, the sample has surely missed another.
            may_be_true &= (counts.table.counts.support > 0) | (counts.true_classes == 1)[:, None]
        return np.asarray(may_be_true)


def _range_of(paths: Sequence[ScorePath], values: Floats) -> Floats:
    """Its two ends for each score and group, from values shaped (models, scores, groups)."""
    low, high = np.array([(path.score.low, path.score.high) for path in paths], float).T[..., None]
    if len(values) == 1:
        return np.broadcast_to([low, high], (2, *values.shape[1:]))
    # MCCs can differ by up to 2, which matters once they are far apart.
    reach = np.where(np.abs(values[1] - values[0]) <= 0.5, 1, high - low)
    return np.array([-reach, reach])
