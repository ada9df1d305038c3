"""Two models on the same rows, and estimates of the challenger's score minus the champion's."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import isnan

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.evidence.evidence import Estimate, Evidence
from fourfold.evidence.influence import effect_on_cells, is_of_cells
from fourfold.evidence.methods import range_of
from fourfold.evidence.samples import Scaled, class_of
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.intervals.clusters import ClusteredCells, DesignEffect
from fourfold.metrics.intervals.delong import AucDifference
from fourfold.metrics.intervals.distributions import mcnemar
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.intervals.mover import Bounded
from fourfold.metrics.intervals.padded import Padded
from fourfold.metrics.lazy import lazy
from fourfold.metrics.score import ByInfluence, Ratio
from fourfold.metrics.tally import Totals, Weights, group_slices, tally
from fourfold.schemas.paths import PATHS, ScorePath

Cells = tuple[tuple[Codes, ...], Totals]
"""The occupied cells of (truth, champion, challenger)."""
Key = tuple[str, int | None]


@dataclass(frozen=True)
class Pair:
    champion: Evidence
    challenger: Evidence
    group_cells: Cells | None = None
    """A group's cells, counted in one pass with the others'."""
    _padded: dict[Key, Padded] = field(default_factory=dict)
    _effects: dict[Key, DesignEffect] = field(default_factory=dict)
    _differences: dict[str, AucDifference] = field(default_factory=dict)

    @property
    def both(self) -> tuple[Evidence, Evidence]:
        return self.champion, self.challenger

    @property
    def predicts(self) -> bool:
        return self.champion.predicts and self.challenger.predicts

    @property
    def has_cells(self) -> bool:
        """Whether each row has one predicted label from either model."""
        return self.predicts and not self.champion.model.rows.is_multilabel

    def by(self, grouping: Labels) -> list["Pair"]:
        groups = len(grouping.values)
        cells: list[Cells | None] = [None] * groups
        champions, challengers = (each.by(grouping) for each in self.both)
        if self.has_cells:
            weights = champions[0].model.rows.weights
            (owner, *codes), totals = self._tally([grouping.codes], [groups], weights)
            parts = group_slices(owner, groups)
            cells = [(tuple(each[part] for each in codes), totals[part]) for part in parts]
        return list(map(Pair, champions, challengers, cells))

    def holds(self, path: ScorePath) -> bool:
        """Whether both have the score, in the same sense: of one class, or over all."""
        if not all(each.holds(path) for each in self.both):
            return False
        if path.spec.uses_threshold or not path.score.interval:
            return True
        return self.champion.scored.is_binary == self.challenger.scored.is_binary

    def estimate(
        self, path: ScorePath, code: int | None = None, is_gated: bool = False
    ) -> Estimate:
        old, new = (each.value(path, code) for each in self.both)
        is_undefined = isnan(new - old) or self.champion.is_empty
        method = None if is_undefined else self._method(path, is_gated)
        if method is None:
            return Estimate.without_interval(new - old)
        return Estimate(new - old, partial(method, path, code, new - old))

    def _method(self, path: ScorePath, is_gated: bool) -> Callable[..., Floats | None] | None:
        declared = path.score.interval
        if declared is None:
            return None
        if self._paired_method(path):
            return partial(self._by_paired_method, is_gated=is_gated)
        if isinstance(declared, ByInfluence):
            return self._mover if declared.paired_by_mover else self._by_influence
        if isinstance(declared, Ratio):
            return self._mover
        return self._jackknife if self.has_cells else self._by_influence

    def _jackknife(self, path: ScorePath, code: int | None, gain: float, alpha: float) -> Floats:
        if (key := (str(path), code)) not in self._padded:
            old, new = (self._scaled.statistic([path], [each.table], code) for each in self.both)
            # MCCs can differ by up to 2, which matters once they are far apart.
            reach = 1 if abs(gain) <= 0.5 else path.score.high - path.score.low
            sample = self._scaled.sample.including(class_of(path, self.champion.table, code))
            padded = sample.pad_difference(old, new, reach)
            self._padded[key] = replace(padded, estimate=np.array([gain]))
        return self._padded[key].interval(alpha, self._effect(path, code, alpha))[:, 0]

    def _by_paired_method(
        self, path: ScorePath, code: int | None, _: float, alpha: float, is_gated: bool
    ) -> Floats:
        ratio = self._clustering(path, code).ratio if self.champion.is_clustered else 1
        effect = self._effect(path, code, alpha)
        return self._paired(path).interval(alpha, effect, ratio, is_gated)[:, 0]

    def _by_influence(self, path: ScorePath, code: int | None, gain: float, alpha: float) -> Floats:
        low, high = range_of(self.champion, path)
        effect = self._effect(path, code, alpha)
        return self._influence(path, code).interval(gain, low - high, high - low, alpha, effect)

    def _mover(self, path: ScorePath, code: int | None, gain: float, alpha: float) -> Floats | None:
        """For a score that is too skewed for its influence alone, their intervals widen that."""
        parts = []
        for each in self.both:
            estimate = each.estimate(path, code)
            if (interval := estimate.interval(alpha)) is None:
                return None
            parts.append(Bounded(*np.array([estimate.value, *interval])))
        old, new = parts
        low, high = new.minus(old, self._correlation(path, code))
        plain = self._by_influence(path, code, gain, alpha)
        return np.array([min(low, plain[0]), max(high, plain[1])])

    def _correlation(self, path: ScorePath, code: int | None) -> float:
        """Of the two estimates, from their standard errors and that of their difference."""
        old, new = (each.influence(path, code).error() for each in self.both)
        if old == 0 or new == 0:
            return 0
        of_gain = self._influence(path, code).error()
        # (old² + new² − of_gain²) / (old · new), in a form that cannot overflow.
        twice = old / new + new / old - (of_gain / old) * (of_gain / new)
        return float(np.clip(np.nan_to_num(twice / 2), -1, 1))

    def _influence(self, path: ScorePath, code: int | None) -> Influence:
        old, new = (each.influence(path, code) for each in self.both)
        return new.minus(old, self.estimate(path, code).value)

    def _effect(self, path: ScorePath, code: int | None, alpha: float) -> float:
        return self._clustering(path, code).at(alpha) if self.champion.is_clustered else 1

    def _clustering(self, path: ScorePath, code: int | None) -> DesignEffect:
        if (key := (str(path), code)) not in self._effects:
            if is_of_cells(self.champion, path):
                effect = effect_on_cells(self._clustered_cells, self.both, path, code)
            else:
                effect = self.champion.design_effect(self._influence(path, code))
            self._effects[key] = effect
        return self._effects[key]

    @lazy
    def _clustered_cells(self) -> ClusteredCells:
        old, sizes = self.champion, [self.champion.classes.size] * 3
        return ClusteredCells.of(old.rows.weights, old.clusters, self._columns, sizes)

    def _paired_method(self, path: ScorePath) -> Callable[..., AucDifference] | None:
        """The score's own method for a difference, if it has one for these rows."""
        declared = path.score.interval
        if not isinstance(declared, ByInfluence) or declared.paired_if_binary is None:
            return None
        return declared.paired_if_binary if self.champion.scored.is_binary else None

    def _paired(self, path: ScorePath) -> AucDifference:
        if str(path) not in self._differences:
            method = self._paired_method(path)
            assert method is not None
            self._differences[str(path)] = method(self.champion.scored, self.challenger.scored)
        return self._differences[str(path)]

    def has_test(self, path: ScorePath) -> bool:
        return self._paired_method(path) is not None and not self.champion.model.setting.sampled

    def p_value(self, path: ScorePath, alpha: float) -> float:
        """Of the paired test that the score declares."""
        return self._paired(path).p_value(self._effect(path, None, alpha))

    def mcnemar(self, alpha: float) -> tuple[int, int, float]:
        """The rows that only the champion gets right, those only the challenger does, and p."""
        (actual, old, new), totals = self._cells
        only_old = int(totals.weight[(old == actual) & (new != actual)].sum())
        only_new = int(totals.weight[(new == actual) & (old != actual)].sum())
        effect = self._effect(PATHS["accuracy"], None, alpha)
        return only_old, only_new, mcnemar(only_old / effect, only_new / effect)

    @lazy
    def _cells(self) -> Cells:
        return self.group_cells or self._tally([], [], self.champion.rows.weights)

    def _tally(self, first: list[Codes], sizes: list[int], weights: Weights) -> Cells:
        """`first` are columns to group by beforehand, and `sizes` their numbers of values."""
        return tally(first + self._columns, sizes + [self.champion.classes.size] * 3, weights)

    @property
    def _columns(self) -> list[Codes]:
        return [self.champion.rows.y_true.codes, *(each.y_pred.codes for each in self.both)]

    @lazy
    def _scaled(self) -> Scaled:
        return Scaled.of(*self._cells, [each.table for each in self.both])
