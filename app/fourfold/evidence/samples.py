"""Counts in the forms that the padded jackknife takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fourfold.evidence.class_table import ClassTable
from fourfold.evidence.setting import Setting, with_option
from fourfold.metrics.counts import Codes, Counts, Floats, Mask
from fourfold.metrics.intervals.jackknife import FULL_SEARCH_CLASSES, LARGE_CELL, Sample, Statistic
from fourfold.metrics.intervals.padding_weight import heaviest_by_class
from fourfold.metrics.matrix import Matrix
from fourfold.metrics.pooled import Pooled, together
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.metrics.score import ClassScore, OverallScore
from fourfold.metrics.tags import Outcomes
from fourfold.metrics.tally import Totals
from fourfold.schemas.paths import ScorePath

# A larger batch would leave the CPU's cache.
MOST_SHARED_CELLS = 2**10


@dataclass(frozen=True)
class Scaled:
    """A sample whose weights are scaled so that the largest is 1, which keeps squares finite."""

    sample: Sample
    scale: float

    @classmethod
    def of(cls, cells: Sequence[Codes], totals: Totals, tables: Sequence[ClassTable]) -> "Scaled":
        setting, scale = tables[0].setting, float(totals.heaviest.max())
        scaled = totals.divided(scale)
        heaviest = np.ones((len(cells), setting.classes.size + 1))
        if setting.sampled:
            heaviest = heaviest_by_class(cells, scaled, setting.classes.size + 1)
        seen = np.flatnonzero(np.any([table.counts.seen for table in tables], axis=0))
        seen = seen[seen < len(setting.classes)]
        order = np.array(sorted(seen, key=setting.classes.labels.__getitem__))
        rows = totals.effective[None]
        sample = Sample(cells[0], cells[1:], scaled, rows, order, heaviest, setting.sampled)
        return cls(sample, scale)

    @classmethod
    def of_alike(cls, matrices: Sequence[Matrix], table: ClassTable) -> "Scaled":
        """One sample for the matrices of a batch that `alike` made. `table` is that of any."""
        first = matrices[0]
        if len(matrices) == 1:
            return cls.of((first.actual, first.predicted), first.cells, [table])
        rows = np.zeros((len(matrices), first.size, first.size))
        for own, matrix in zip(rows, matrices, strict=True):
            own[matrix.actual, matrix.predicted] = matrix.weight
        most = rows.max(axis=0)
        actual, predicted = most.nonzero()
        shared = cls.of((actual, predicted), Totals.of_rows(most[actual, predicted]), [table])
        return replace(shared, sample=replace(shared.sample, rows=rows[:, actual, predicted]))

    def statistic(
        self, paths: Sequence[ScorePath], tables: Sequence[ClassTable], code: int | None = None
    ) -> Statistic:
        """`tables` has one for each set of rows in the sample."""
        counts = counts_of(tables).apply(lambda count: count / self.scale)
        statistic = together(pooled(paths, tables[0], code), counts[0])
        worst = np.array([max(path.score.worst, 0) for path in paths], float)
        excluded = np.array([_excluded_classes(path, tables[0].counts) for path in paths])
        return Statistic(counts, statistic, statistic(counts[:, None]), worst, excluded)


def counts_of(tables: Sequence[ClassTable]) -> Counts:
    """Shaped (tables, classes), for some groups of one slice."""
    return tables[0].tables.counts[np.array([table.place for table in tables])]


def alike(tables: Sequence[ClassTable]) -> Iterator[list[int]]:
    """Batches of tables, by index, that have the same classes and so can share a jackknife."""
    setting, counts = tables[0].setting, counts_of(tables)
    can_share = not setting.sampled and setting.classes.size <= FULL_SEARCH_CLASSES
    is_small = counts.support.sum(axis=1) <= LARGE_CELL
    classes = np.hstack([counts.seen, counts.support > 0])
    batches: defaultdict[object, list[int]] = defaultdict(list)
    for index, own in enumerate(classes):
        batches[own.tobytes() if can_share and is_small[index] else index].append(index)
    most = max(MOST_SHARED_CELLS // setting.classes.size**2, 1)
    for batch in batches.values():
        for start in range(0, len(batch), most):
            yield batch[start : start + most]


def _excluded_classes(path: ScorePath, counts: Counts) -> Mask:
    """The classes that the padding row may not truly belong to, with `NONE` last.

    A class that is predicted once and never true would otherwise leave balanced accuracy
    anywhere from 0 to 1.
    """
    # If only one class is true, the sample has surely missed another, so none is excluded.
    if path.score.is_over_true_classes and np.count_nonzero(counts.support) > 1:
        return np.append(counts.support == 0, False)
    return np.zeros(len(counts.support) + 1, bool)


def class_of(path: ScorePath, table: ClassTable, code: int | None = None) -> int | None:
    """The one class that a score is about. `code` names it for `per_class`."""
    if path.spec.about == "positive_class":
        return table.setting.classes.positive
    return code if path.spec.about == "each_class" else None


def formula_of(path: ScorePath, setting: Setting) -> ClassScore:
    """A class score, as the formula of a class's counts that it is in this section."""
    score = with_option(CLASS_SCORE[path.score.name], setting.options)
    adjust, needs = path.spec.adjust, path.spec.needs
    if adjust is None or needs is None:
        return score
    option = getattr(setting.options, needs)
    # Adjusted counts are not numbers of trials, so the score's own method gives way to the default.
    return replace(score, compute=lambda c: score.compute(adjust(c, option)), interval=None)


def pooled(paths: Sequence[ScorePath], table: ClassTable, code: int | None) -> list[Pooled]:
    parts = []
    for spec in dict.fromkeys(path.spec for path in paths):
        own = [path for path in paths if path.section == spec.name]
        if spec.source == "decisions":
            parts += [path.score.compute for path in own if isinstance(path.score, OverallScore)]
            continue
        averaging = replace(table.averaging, scores=[formula_of(p, table.setting) for p in own])
        if spec.average:
            parts.append(averaging.statistic(table.kind_of(spec.average)))
        else:
            # One class's score is the micro average of that class alone.
            seen = np.arange(table.setting.classes.size) == class_of(own[0], table, code)
            parts.append(replace(averaging, seen=seen, zero_division=None).statistic("micro"))
    return parts


def weighted_cells(decisions: Matrix | Outcomes, codes: Codes) -> tuple[Counts, Counts, Counts]:
    """Some classes' counts, their sums of squared weights, and what a row added to each weighs.

    All are scaled so that the largest weight is 1.
    """
    if isinstance(decisions, Outcomes):
        weights = decisions.weights
        weight = weights.each(decisions.rows) / weights.heaviest()
        one_row = weights.of_one_row() / weights.heaviest()
        counts, squares = decisions.class_counts(weight), decisions.class_counts(weight * one_row)
        return counts[codes], squares[codes], Counts(*np.ones((4, len(codes))))

    cells = decisions.cells.divided(decisions.cells.heaviest.max(initial=0) or 1)
    counts = decisions.class_counts(cells.weight)
    squares = decisions.class_counts(cells.weight**2 / cells.effective)
    columns = decisions.actual, decisions.predicted
    true, predicted = heaviest_by_class(columns, cells, decisions.size)
    not_true = _heaviest_of_others(true, counts.support > 0)
    not_predicted = _heaviest_of_others(predicted, counts.predicted > 0)
    added = Counts(
        tp=np.maximum(true, predicted),
        fp=np.maximum(not_true, predicted),
        fn=np.maximum(true, not_predicted),
        tn=np.maximum(not_true, not_predicted),
    )
    return counts[codes], squares[codes], added[codes]


def _heaviest_of_others(heaviest: Floats, has_rows: Mask) -> Floats:
    """For each class, the largest weight of the other classes that have rows."""
    others = np.full(len(heaviest), heaviest.max())
    if np.count_nonzero(has_rows) > 1:
        others[has_rows & (heaviest == heaviest.max())] = np.sort(heaviest[has_rows])[-2]
    return others
