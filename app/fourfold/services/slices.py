"""The groups of a slice, and the gaps between them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from math import comb, nan

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.evidence.slice import Estimate, Evidence, Slice
from fourfold.metrics.counts import Floats, divide
from fourfold.metrics.intervals.mover import Bounded, spread_of
from fourfold.metrics.score import Binomial
from fourfold.record import lazy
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
        *("overall.accuracy", "overall.subset_accuracy", "macro.f1", "micro.f1"),
        *("traffic.selection_rate", "binary.selection_rate"),
        *("binary.tpr", "binary.fpr", "binary.precision"),
    )
}


@dataclass(frozen=True)
class Sliced:
    by: str
    grouping: Labels
    groups: Slice

    @property
    def reference(self) -> int | None:
        return self.grouping.reference

    @lazy
    def values(self) -> list[GroupValue]:
        return [list(each) if isinstance(each, tuple) else each for each in self.grouping.values]

    @lazy
    def paths(self) -> dict[str, ScorePath]:
        model = self.groups.model
        paths = {name: path for name, path in GAPS.items() if model.holds(path)}
        if model.setting.classes.task != "entities":
            paths.pop("micro.f1", None)
        # The share flagged needs no labels. Only sample weights keep it to the labelled rows.
        is_weighted = model.setting.sampled and not model.setting.options.estimates
        if "traffic.selection_rate" in paths:
            del paths["traffic.selection_rate" if is_weighted else "binary.selection_rate"]
        return paths

    @lazy
    def gaps(self) -> list[Gap]:
        return [self._gap(name, path) for name, path in self.paths.items()]

    def estimate(self, group: int, path: ScorePath) -> Estimate:
        """A group's score, or an undefined one if it cannot be set against other groups'."""
        if self.groups.averages_one_class(path)[group]:
            return Estimate.without_interval(nan)
        return self.groups[group].estimate(path)

    def _gap(self, name: str, path: ScorePath) -> Gap:
        comparable = self.groups.comparable(path)
        values, known = comparable.tolist(), np.flatnonzero(~np.isnan(comparable)).tolist()
        if len(known) < 2:
            return Gap(score=name, difference=None, ratio=None)
        low, high = min(known, key=values.__getitem__), max(known, key=values.__getitem__)
        interval, surest = None, None
        alpha = self.groups.model.setting.options.alpha
        # Any two groups could have come out furthest apart, hence Bonferroni over the pairs.
        ends = self.groups.intervals.of(path, alpha / comb(len(known), 2)) if alpha else None
        if ends is not None and not np.isnan(ends[:, known]).any():
            bounded = Bounded(comparable[known], *ends[:, known])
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
            rows = _rows_behind(self.groups, GAPS[gap.score])
            for group in np.flatnonzero((rows > 0) & (rows < fewest)).tolist():
                if every or self.values[group] in ends:
                    yield gap.score, self.values[group]

    def few_clusters(self, fewest: int) -> Iterator[GroupValue]:
        for value, group in zip(self.values, self.groups, strict=True):
            if group.model.is_clustered and group.n and group.sample.clusters.max() + 1 < fewest:
                yield value


def sliced(evidence: Evidence, groupings: Mapping[str, Labels]) -> list[Sliced]:
    return [Sliced(by, each, evidence.by(each)) for by, each in groupings.items()]


def _bounded(estimate: Estimate, alpha: float) -> Bounded | None:
    interval = estimate.interval(alpha)
    return None if interval is None else Bounded(*np.array([estimate.value, *interval]))


def difference(own: Estimate, reference: Estimate) -> Estimate:
    return Estimate(own.value - reference.value, partial(_mover, Bounded.minus, own, reference))


def ratio(own: Estimate, reference: Estimate) -> Estimate:
    value = float(divide(own.value, reference.value))
    return Estimate(value, partial(_mover, Bounded.over, own, reference))


def _mover(
    combine: Callable[[Bounded, Bounded], Floats], own: Estimate, reference: Estimate, alpha: float
) -> Floats | None:
    one, other = _bounded(own, alpha), _bounded(reference, alpha)
    return None if one is None or other is None else combine(one, other)


def _rows_behind(groups: Slice, path: ScorePath) -> Floats:
    """The rows of each group that a score is a share of."""
    counts, model, share = groups.counts, groups.model, path.score.interval
    if path.spec.source == "traffic":
        return np.array([totals.n for totals in counts.traffic])
    if not model.rows.knows_rows:
        return np.zeros(len(groups))
    if path.section != "binary" or not isinstance(share, Binomial):
        return np.array(counts.n)
    hits, misses = share.trials(counts.rows_by_outcome[:, model.setting.classes.positive])
    return hits + misses
