"""One model's rows, counted in each group of a slice."""

from collections.abc import Sequence
from dataclasses import field, replace

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.evidence.class_table import ClassTable
from fourfold.evidence.model import Model
from fourfold.evidence.ratings import rated_rows
from fourfold.evidence.sample import Sample
from fourfold.evidence.traffic import TrafficTotals
from fourfold.metrics.agreement import RatedRows
from fourfold.metrics.counts import Codes, Counts, Floats, Mask
from fourfold.metrics.matrix import Cells, Matrix
from fourfold.metrics.tally import Weights, sum_by
from fourfold.record import lazy, record


@record
class SliceCounts:
    """What is counted of each group. Arrays are shaped (groups,) or (groups, classes)."""

    model: Model
    grouping: Labels | None = None
    """None for all rows as one group."""
    _by_row: dict[int, Counts] = field(default_factory=dict)

    def __len__(self) -> int:
        return 1 if self.grouping is None else len(self.grouping.values)

    @lazy
    def n(self) -> list[int]:
        """The rows scored, whatever they weigh."""
        rows = self.model.rows
        weights = rows.weights if (units := rows.units) is None else Weights(units)
        if self.grouping is None:
            return [weights.rows(len(rows))]
        return list(map(int, self.grouping.sizes(weights.counts).tolist()))

    @lazy
    def is_empty(self) -> Mask:
        """Whether all of a group's rows were left out, or weigh nothing."""
        weights = self.model.rows.weights
        if not weights.sampled or self.grouping is None:
            return np.asarray(np.array(self.n) * weights.total(1) == 0)
        return np.asarray(self.grouping.sizes(weights.values) == 0)

    @lazy
    def is_complete(self) -> Mask:
        """Whether every stratum has a label, as it must for most estimates of all rows."""
        lacking = self.model.lacking
        return np.ones(len(self), bool) if lacking is None else np.asarray(~lacking.any(-1))

    @lazy
    def samples(self) -> list[Sample]:
        return [Sample(self.model, self.grouping, group) for group in range(len(self))]

    @property
    def traffic(self) -> list[TrafficTotals]:
        assert self.model.traffic is not None
        return self.model.traffic.by(self.grouping)

    @lazy
    def ratings(self) -> list[RatedRows]:
        return rated_rows(self.model, self.grouping)

    @lazy
    def keeps_labels_apart(self) -> bool:
        """Whether no group has both labelled rows and traffic."""
        return not any(n and totals.n for n, totals in zip(self.n, self.traffic, strict=True))

    @lazy
    def cells(self) -> Cells:
        """For one label per row."""
        return self.cells_of([self.model])

    def cells_of(self, models: Sequence[Model]) -> Cells:
        rows, shape = self.model.rows, (len(self), self.model.setting.classes.size)
        labels = [rows.y_true.codes, *(model.y_pred.codes for model in models)]
        group = None if self.grouping is None else self.grouping.codes
        return Cells.of(group, labels, shape, rows.weights)

    def matrix(self, group: int) -> Matrix:
        own = self.cells[group : group + 1]
        return Matrix(own.actual, own.predictions[0], own.totals.weight, self.table.counts[group])

    @lazy
    def table(self) -> ClassTable:
        if self.model.rows.is_multilabel:
            counts = _stacked([sample.tags.counts for sample in self.samples])
        else:
            counts = self.cells.class_counts(self.cells.totals.weight)
        return ClassTable(counts, self.model.setting, self.model.lacking)

    @lazy
    def rows_by_outcome(self) -> Counts:
        """The table's counts as numbers of rows, whatever those weigh."""
        if not self.model.setting.sampled:
            return self.table.counts
        if not self.model.rows.is_multilabel:
            return self.cells.class_counts(self.cells.totals.rows)
        tags = (sample.tags for sample in self.samples)
        return _stacked([each.class_counts(np.asarray(each.weights.rows_each())) for each in tags])

    @lazy
    def heaviest(self) -> Floats:
        """The weight of each group's heaviest row. In that unit, squared weights stay finite."""
        if self.model.rows.is_multilabel:
            return np.array([sample.rows.weights.heaviest() for sample in self.samples])
        heaviest = self.cells.by_group(self.cells.totals.heaviest, np.maximum)
        return np.where(heaviest > 0, heaviest, 1)

    def scaled(self, cells: Cells) -> Cells:
        if cells.totals.are_whole:
            return cells
        return replace(cells, totals=cells.totals.divided(self.heaviest[cells.group]))

    @lazy
    def scaled_counts(self) -> tuple[Counts, Counts]:
        """The table's counts in that unit, and their sums of squared weights."""
        counts = self.table.counts.apply(lambda count: count / self.heaviest[:, None])
        if not self.model.setting.sampled:
            return counts, counts
        if not self.model.rows.is_multilabel:
            totals = self.scaled(self.cells).totals
            return counts, self.cells.class_counts(totals.weight**2 / totals.effective)
        squares = [
            sample.tags.class_counts((sample.tags.weights.each(len(sample.rows)) / unit) ** 2)
            for sample, unit in zip(self.samples, self.heaviest, strict=True)
        ]
        return counts, _stacked(squares)

    @lazy
    def true_rows(self) -> Floats:
        """How many rows truly belong to each class, even where nothing is predicted."""
        if self.model.predicts:
            return self.rows_by_outcome.support
        size, by_group = self.model.setting.classes.size, []
        for sample in self.samples:
            y_true, per_row = sample.rows.y_true, sample.rows.weights.rows_each()
            per_label = None if per_row is None else per_row[y_true.rows()]
            by_group.append(sum_by(y_true.codes, size, per_label))
        return np.array(by_group)

    @lazy
    def true_classes(self) -> Codes:
        return np.asarray(np.add.reduce(self.table.counts.support > 0, -1))

    def by_row(self, group: int) -> Counts:
        """With several labels per row: each row's counts over the classes that are averaged."""
        if group not in self._by_row:
            seen = self.table.averaging.seen[group]
            self._by_row[group] = self.samples[group].tags.row_counts(seen)
        return self._by_row[group]


def _stacked(groups: Sequence[Counts]) -> Counts:
    return Counts(*np.stack([each.stacked() for each in groups], axis=1))
