"""What the rows show of one model: a slice has the numbers, and each group is a view of them."""

from collections.abc import Callable, Iterator
from dataclasses import field
from functools import partial
from math import isnan
from typing import Any

import numpy as np

from fourfold.dataset.classes import Classes
from fourfold.dataset.columns import Labels
from fourfold.evidence.class_table import keyed
from fourfold.evidence.counts import SliceCounts
from fourfold.evidence.influence import SliceInfluences
from fourfold.evidence.intervals import SliceIntervals
from fourfold.evidence.model import Model
from fourfold.evidence.sample import Sample
from fourfold.evidence.traffic import TrafficTotals
from fourfold.evidence.values import SliceValues
from fourfold.metrics.counts import Counts, Floats, Mask
from fourfold.metrics.matrix import Matrix
from fourfold.record import record
from fourfold.schemas.paths import ScorePath


@record
class Estimate:
    """One number, and a way to get its interval at any level."""

    value: float
    """NaN if undefined, whatever `zero_division` shows in its place."""
    bounds: Callable[[float], Floats | None]

    @classmethod
    def without_interval(cls, value: float) -> "Estimate":
        return cls(value, lambda _: None)

    def interval(self, alpha: float) -> list[float] | None:
        """None if the score has no interval, or is undefined."""
        ends = self.bounds(alpha)
        pair = [] if ends is None else list(ends.tolist())
        return pair if pair and not any(map(isnan, pair)) else None


@record
class Slice:
    """One model's numbers in each group, as arrays with an axis of groups.

    All rows together are a slice of one group. Each part is computed when it is first asked for.
    """

    model: Model
    counts: SliceCounts
    values: SliceValues
    intervals: SliceIntervals
    _slices: dict[Labels, "Slice"] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model: Model, grouping: Labels | None = None, whole: "Slice | None" = None
    ) -> "Slice":
        counts = SliceCounts(model, grouping)
        of_whole = None if whole is None else whole.values.influences
        values = SliceValues(counts, SliceInfluences(counts, of_whole))
        return cls(model, counts, values, SliceIntervals(values))

    def by(self, grouping: Labels) -> "Slice":
        """From all rows to their groups."""
        if grouping not in self._slices:
            self._slices[grouping] = Slice.of(self.model.within(grouping), grouping, self)
        return self._slices[grouping]

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, group: int) -> "Evidence":
        return Evidence(self, group)

    def __iter__(self) -> Iterator["Evidence"]:
        return map(self.__getitem__, range(len(self)))

    def comparable(self, path: ScorePath) -> Floats:
        """Each group's score, or NaN if it cannot be set against other groups'."""
        return np.where(self.averages_one_class(path), np.nan, self.values.of(path))

    def averages_one_class(self, path: ScorePath) -> Mask:
        """With one true class, a mean over classes says nothing of how they are told apart."""
        is_mean = path.score.is_over_true_classes or path.spec.average in ("macro", "weighted")
        if is_mean and not self.model.rows.is_multilabel:
            return np.asarray(self.counts.true_classes == 1)
        return np.zeros(len(self), bool)


@record
class Evidence:
    """One group of a slice, or all rows. It keeps nothing, and reads its row of each array."""

    slice: Slice
    group: int

    @classmethod
    def of(cls, model: Model) -> "Evidence":
        return Slice.of(model)[0]

    def by(self, grouping: Labels) -> Slice:
        return self.slice.by(grouping)

    @property
    def model(self) -> Model:
        return self.slice.model

    @property
    def classes(self) -> Classes:
        return self.model.setting.classes

    @property
    def sample(self) -> Sample:
        return self.slice.counts.samples[self.group]

    @property
    def n(self) -> int | None:
        """None for weighted matrices, which do not tell how many rows they hold."""
        return self.slice.counts.n[self.group] if self.model.rows.knows_rows else None

    @property
    def is_empty(self) -> bool:
        return bool(self.slice.counts.is_empty[self.group])

    @property
    def is_complete(self) -> bool:
        return self.model.lacking is None or bool(self.slice.counts.is_complete[self.group])

    @property
    def traffic(self) -> TrafficTotals:
        return self.slice.counts.traffic[self.group]

    @property
    def counts(self) -> Counts:
        """Of each class."""
        return self.slice.counts.table.counts[self.group]

    @property
    def true_rows(self) -> Floats:
        return np.asarray(self.slice.counts.true_rows[self.group])

    @property
    def averaged(self) -> Mask:
        """The classes that its averages run over."""
        return np.asarray(self.slice.counts.table.averaging.seen[self.group])

    @property
    def matrix(self) -> Matrix:
        return self.slice.counts.matrix(self.group)

    def alerts(self, code: int) -> float:
        """How many rows are predicted as a class, whatever they weigh, labelled or not."""
        if self.model.traffic:
            return float(self.traffic.predicted_rows[self.traffic.predicted == code].sum())
        return float(self.slice.counts.rows_by_outcome.predicted[self.group, code])

    def values(self, section: str) -> dict[str, Any]:
        """The scores of a section as a report shows them. `per_class` has a list for each."""
        values = self.slice.values.section(section)[:, self.group]
        return keyed(self.model.sections[section], values.tolist())

    def value(self, path: ScorePath, code: int | None = None) -> float:
        """NaN if undefined, whatever `zero_division` is. `code` is the class, for `per_class`."""
        value = self.slice.values.of(path, code).item(self.group)
        is_whole = path.score.amount and self.model.counts_rows_in(path.section)
        return int(value) if is_whole else value

    def estimate(self, path: ScorePath, code: int | None = None) -> Estimate:
        """A score that its model holds."""
        return Estimate(self.value(path, code), partial(self._bounds, path, code))

    def _bounds(self, path: ScorePath, code: int | None, alpha: float) -> Floats | None:
        ends = self.slice.intervals.of(path, alpha)
        if ends is None:
            return None
        return ends[:, self.group] if code is None else ends[:, self.group, code]
