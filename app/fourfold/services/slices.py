"""The groups of a slice, and the gaps between them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from math import comb, isnan, nan

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.evidence.evidence import Estimate, Evidence
from fourfold.metrics.counts import Floats, divide
from fourfold.metrics.intervals.mover import Bounded, spread_of
from fourfold.metrics.lazy import lazy
from fourfold.metrics.matrix import Matrix
from fourfold.metrics.score import Binomial
from fourfold.report.section import defined
from fourfold.report.sections import (
    Gap,
    GroupValue,
    SurestGap,
)
from fourfold.schemas.paths import PATHS, ScorePath

# By the name that reports give each.
GAPS = {
    name: PATHS[name]
    for name in (
        *("overall.accuracy", "overall.subset_accuracy", "macro.f1"),
        *("traffic.selection_rate", "binary.selection_rate"),
        *("binary.tpr", "binary.fpr", "binary.precision"),
    )
}


@dataclass(frozen=True)
class Sliced:
    by: str
    grouping: Labels
    groups: list[Evidence]

    @property
    def reference(self) -> int | None:
        return self.grouping.reference

    @lazy
    def values(self) -> list[GroupValue]:
        return [list(each) if isinstance(each, tuple) else each for each in self.grouping.values]

    @lazy
    def paths(self) -> dict[str, ScorePath]:
        first = self.groups[0]
        paths = {name: path for name, path in GAPS.items() if first.holds(path)}
        # The share flagged needs no labels. Only sample weights keep it to the labelled rows.
        is_weighted = first.model.setting.sampled and not first.model.setting.options.estimates
        if "traffic.selection_rate" in paths:
            del paths["traffic.selection_rate" if is_weighted else "binary.selection_rate"]
        return paths

    @lazy
    def gaps(self) -> list[Gap]:
        return [self._gap(name, path) for name, path in self.paths.items()]

    def estimate(self, group: int, path: ScorePath) -> Estimate:
        """A group's score, or an undefined one if it cannot be set against other groups'."""
        if self.groups[group].averages_one_class(path):
            return Estimate.without_interval(nan)
        return self.groups[group].estimate(path)

    def _gap(self, name: str, path: ScorePath) -> Gap:
        values = [nan if g.averages_one_class(path) else g.value(path) for g in self.groups]
        known = [index for index, value in enumerate(values) if not isnan(value)]
        if len(known) < 2:
            return Gap(score=name, difference=None, ratio=None)
        low, high = min(known, key=values.__getitem__), max(known, key=values.__getitem__)
        interval, surest = None, None
        alpha = self.groups[0].model.setting.options.alpha
        # Any two groups could have come out furthest apart, hence Bonferroni over the pairs.
        estimates = [self.estimate(index, path) for index in known] if alpha else []
        if alpha and (bounded := _bounded(estimates, alpha / comb(len(known), 2))):
            spread = spread_of(bounded)
            lower, higher = known[spread.lower], known[spread.higher]
            interval = spread.widest
            surest = SurestGap(
                lowest=self.values[lower],
                highest=self.values[higher],
                difference=values[higher] - values[lower],
                interval=spread.surest,
                ratio=defined(float(divide(values[lower], values[higher]))),
            )
        return Gap(
            score=name,
            difference=values[high] - values[low],
            interval=interval,
            ratio=defined(float(divide(values[low], values[high]))),
            lowest=self.values[low],
            highest=self.values[high],
            surest=surest,
        )

    def thin_ends(self, fewest: int) -> Iterator[tuple[str, GroupValue]]:
        """The scores and groups where a gap rests on few rows."""
        for gap in self.gaps:
            ends = [gap.lowest, gap.highest] if gap.difference else []
            # Against a reference, every group is one end of a gap.
            every = self.reference is not None and gap.difference is not None
            for value, group in zip(self.values, self.groups, strict=True):
                if (every or value in ends) and 0 < _rows_behind(group, GAPS[gap.score]) < fewest:
                    yield gap.score, value

    def few_clusters(self, fewest: int) -> Iterator[GroupValue]:
        for value, group in zip(self.values, self.groups, strict=True):
            if group.is_clustered and group.n and group.clusters.max() + 1 < fewest:
                yield value


def sliced(evidence: Evidence, groupings: Mapping[str, Labels]) -> list[Sliced]:
    return [Sliced(by, each, evidence.by(each)) for by, each in groupings.items()]


def _bounded(estimates: list[Estimate], alpha: float) -> Bounded | None:
    intervals = [estimate.interval(alpha) for estimate in estimates]
    if None in intervals:
        return None
    return Bounded(np.array([each.value for each in estimates]), *np.array(intervals).T)


def difference(own: Estimate, reference: Estimate) -> Estimate:
    return Estimate(own.value - reference.value, partial(_mover, Bounded.minus, own, reference))


def ratio(own: Estimate, reference: Estimate) -> Estimate:
    value = float(divide(own.value, reference.value))
    return Estimate(value, partial(_mover, Bounded.over, own, reference))


def _mover(
    combine: Callable[[Bounded, Bounded], Floats], own: Estimate, reference: Estimate, alpha: float
) -> Floats | None:
    one, other = _bounded([own], alpha), _bounded([reference], alpha)
    return None if one is None or other is None else combine(one, other)[:, 0]


def _rows_behind(group: Evidence, path: ScorePath) -> float:
    """The rows that a score is a share of."""
    if path.spec.source == "traffic":
        return group.traffic.n
    matrix, share = group.decisions, path.score.interval
    if path.section != "binary" or not (isinstance(matrix, Matrix) and isinstance(share, Binomial)):
        return group.n or 0
    return float(sum(share.trials(matrix.row_totals[group.classes.positive])))
