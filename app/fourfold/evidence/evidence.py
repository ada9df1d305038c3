"""What one set of rows, the whole or a group, shows of one model: estimates with intervals."""

from collections.abc import Callable, Sequence
from dataclasses import field
from functools import partial
from math import isnan
from weakref import ref

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.evidence.class_table import ClassTable, ClassTables
from fourfold.evidence.counted import Counted
from fourfold.evidence.methods import BoundsByPath, method_for
from fourfold.evidence.model import Model
from fourfold.evidence.values import Values
from fourfold.metrics.counts import Counts, Floats
from fourfold.metrics.matrix import Matrix, count_groups
from fourfold.metrics.record import record
from fourfold.metrics.tags import Outcomes
from fourfold.schemas.paths import ScorePath


@record
class Estimate:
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
class Evidence(Values):
    """Adds intervals and groups to `Values`, which adds the scores' values to `Counted`."""

    _bounds: dict[float, BoundsByPath] = field(default_factory=dict)
    _groups: dict[Labels, list["Evidence"]] = field(default_factory=dict)
    _peers: Sequence[ref["Evidence"]] = ()
    """All groups of its slice, which get their intervals together. The references are weak, so
    that the rows are freed with the job, and not by a later garbage collection."""

    @classmethod
    def of(cls, model: Model) -> "Evidence":
        rows = model.rows
        return cls(model, rows.weights.rows(len(rows)) if rows.knows_rows else None)

    def by(self, grouping: Labels) -> list["Evidence"]:
        """The evidence of each group of a slice."""
        if grouping not in self._groups:
            self._groups[grouping] = self._split(grouping)
        return self._groups[grouping]

    def _split(self, grouping: Labels) -> list["Evidence"]:
        model = self.model.within(grouping)
        sizes = grouping.sizes(model.rows.weights.counts)
        decisions = self._decisions_by(grouping, model) if self.predicts else []
        tables = None
        if decisions:
            counts = Counts.of_each([each.counts for each in decisions])
            tables = ClassTables(counts, model.setting, model.lacking)
        test_set = self._test_set_apart(grouping, sizes)
        groups: list[Evidence] = []
        peers: list[ref[Evidence]] = []
        for code, n in enumerate(sizes.tolist()):
            own, table = (decisions[code], ClassTable(tables, code)) if tables else (None, None)
            group = grouping, code
            groups.append(Evidence(model, int(n), group, own, table, test_set, _peers=peers))
        peers.extend(map(ref, groups))
        return groups

    def _decisions_by(self, grouping: Labels, model: Model) -> Sequence[Matrix | Outcomes]:
        rows, size = model.rows, len(grouping.values)
        if rows.is_multilabel:
            return [Counted(model, None, (grouping, code)).decisions for code in range(size)]
        columns = grouping.codes, rows.y_true.codes, self.y_pred.codes
        return count_groups(*columns, size, self.classes.size, rows.weights)

    def _test_set_apart(self, grouping: Labels, labelled: Floats) -> Counted | None:
        traffic = self.model.traffic
        if traffic is None or self.model.setting.options.missing_truth != "estimate_from_test_set":
            return None
        has_traffic = [each.n > 0 for each in traffic.by(grouping)]
        return None if labelled[has_traffic].any() else Counted(self.model, self.n)

    def holds(self, path: ScorePath) -> bool:
        shown = self.model.sections.get(path.section)
        if not shown:
            return False
        # The class table computes any class score on request, shown or not.
        return path.spec.is_from_class_table or any(s.name == path.score.name for s in shown)

    def estimate(self, path: ScorePath, code: int | None = None) -> Estimate:
        """A score that this evidence holds. `code` is the class, for `per_class`."""
        return Estimate(self.value(path, code), partial(self.bounds, path, code=code))

    def averages_one_class(self, path: ScorePath) -> bool:
        """With one true class, a mean over classes says nothing of how they are told apart."""
        if self.classes.task == "multilabel":
            return False
        if path.score.is_over_true_classes or path.spec.average in ("macro", "weighted"):
            return self.table.true_classes == 1
        return False

    def bounds(self, path: ScorePath, alpha: float, code: int | None = None) -> Floats | None:
        """Low and high. For `per_class` without a `code`, they are rows of every class's."""
        known, name = self._bounds.setdefault(alpha, {}), str(path)
        if name not in known and (method := method_for(self, path)):
            sets = [peer for each in self._peers if (peer := each())] or [self]
            found = method(sets, path, alpha)
            by_set = zip(*(ends.swapaxes(0, 1) for ends in found.values()), strict=True)
            for evidence, own in zip(sets, by_set, strict=True):
                evidence._bounds.setdefault(alpha, {}).update(zip(found, own, strict=True))
        ends = known.get(name)
        if ends is not None and not self.is_complete:
            # What is unknown has no interval.
            codes = range(ends.shape[1]) if ends.ndim == 2 else [None]
            values = np.squeeze([self.value(path, each) for each in codes])
            ends = np.where(np.isfinite(values), ends, np.nan)
        return ends if ends is None or code is None else ends[:, code]
