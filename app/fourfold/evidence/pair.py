"""Two models on the same rows, and estimates of the challenger's score minus the champion's."""

from collections.abc import Callable
from dataclasses import field
from functools import partial

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.evidence.influence import effect_on_cells
from fourfold.evidence.jackknife import SliceJackknife
from fourfold.evidence.slice import Estimate, Evidence, Slice
from fourfold.metrics.counts import Floats
from fourfold.metrics.intervals.clusters import NO_EFFECT, ClusteredCells, DesignEffect
from fourfold.metrics.intervals.delong import AucDifference
from fourfold.metrics.intervals.distributions import mcnemar
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.intervals.mover import Bounded, correlation_of
from fourfold.metrics.intervals.padded import PaddedEstimate
from fourfold.metrics.score import ByInfluence, Ratio
from fourfold.record import lazy, record
from fourfold.schemas.paths import PATHS, ScorePath

Key = tuple[str, int | None]
"""A score, and for `per_class` its class."""


@record
class PairedSlice:
    """The same slice of a champion and a challenger. Differences are shaped (groups,)."""

    champion: Slice
    challenger: Slice
    _ends: dict[tuple[Key, float, bool], Floats] = field(default_factory=dict)
    _padded: dict[Key, PaddedEstimate] = field(default_factory=dict)
    _effects: dict[tuple[Key, int], DesignEffect] = field(default_factory=dict)
    _clustered: dict[int, ClusteredCells] = field(default_factory=dict)
    _auc_differences: dict[tuple[str, int], AucDifference] = field(default_factory=dict)

    def by(self, grouping: Labels) -> "PairedSlice":
        return PairedSlice(self.champion.by(grouping), self.challenger.by(grouping))

    def __len__(self) -> int:
        return len(self.champion)

    def __getitem__(self, group: int) -> "Pair":
        return Pair(self, group)

    @property
    def both(self) -> tuple[Slice, Slice]:
        return self.champion, self.challenger

    @property
    def predicts(self) -> bool:
        return self.champion.model.predicts and self.challenger.model.predicts

    @property
    def has_cells(self) -> bool:
        """Whether each row has one predicted label from either model."""
        return self.predicts and not self.champion.model.rows.is_multilabel

    def holds(self, path: ScorePath) -> bool:
        """Whether both have the score, in the same sense: of one class, or over all."""
        old, new = self.champion.model, self.challenger.model
        if not (old.holds(path) and new.holds(path)) or path.spec.source == "ratings":
            return False
        if path.spec.uses_threshold or not path.score.interval:
            return True
        return old.has_one_score == new.has_one_score

    def differences(self, path: ScorePath, code: int | None = None) -> Floats:
        return self.challenger.values.of(path, code) - self.champion.values.of(path, code)

    def intervals(
        self, path: ScorePath, alpha: float, code: int | None = None, is_gated: bool = False
    ) -> Floats:
        """Shaped (2, groups), with NaN where there is none."""
        if (key := ((str(path), code), alpha, is_gated)) in self._ends:
            return self._ends[key]
        gains, declared = self.differences(path, code), path.score.interval
        ends = np.full((2, len(gains)), np.nan)
        has_interval = ~np.isnan(gains) & ~self.champion.counts.is_empty & (declared is not None)
        groups = np.flatnonzero(has_interval).tolist()
        effects = np.ones(len(gains))
        if self.champion.model.is_clustered:
            effects[groups] = [self._design_effect(g, path, code).at(alpha) for g in groups]

        if groups and self.has_cells and not isinstance(declared, ByInfluence | Ratio):
            ends[:, groups] = self._jackknife_of(path, code).interval(alpha, effects)[:, groups]
        elif self._paired_method(path):
            for group in groups:
                ratio = self._design_effect(group, path, code).ratio
                paired = self._auc_difference(group, path)
                ends[:, group] = paired.interval(alpha, effects[group], ratio, is_gated)[:, 0]
        else:
            for group in groups:
                ends[:, group] = self._by_influence(group, path, code, alpha, effects[group])
        self._ends[key] = ends
        return ends

    @lazy
    def _jackknife(self) -> SliceJackknife:
        return SliceJackknife([each.values for each in self.both])

    def _jackknife_of(self, path: ScorePath, code: int | None) -> PaddedEstimate:
        if (key := (str(path), code)) not in self._padded:
            self._padded[key] = self._jackknife.of([path], code)[0]
        return self._padded[key]

    def _by_influence(
        self, group: int, path: ScorePath, code: int | None, alpha: float, effect: float
    ) -> Floats:
        old, new, of_gain = self._influences(group, path, code)
        low, high = self.champion.model.range_of(path.score)
        gain, declared = self.differences(path, code).item(group), path.score.interval
        plain = of_gain.interval(gain, low - high, high - low, alpha, effect)
        if not (isinstance(declared, Ratio) or getattr(declared, "paired_by_mover", False)):
            return plain
        # It is too skewed for its influence alone, so the models' own intervals widen that.
        parts = []
        for estimate in (each[group].estimate(path, code) for each in self.both):
            if (interval := estimate.interval(alpha)) is None:
                return np.full(2, np.nan)
            parts.append(Bounded(*np.array([estimate.value, *interval])))
        skewed = parts[1].minus(parts[0], correlation_of(old.error(), new.error(), of_gain.error()))
        return np.array([min(skewed[0], plain[0]), max(skewed[1], plain[1])])

    def _influences(self, group: int, path: ScorePath, code: int | None) -> list[Influence]:
        """On the champion's score, on the challenger's, and on their difference."""
        old, new = (each.values.influences.on(group, path, code) for each in self.both)
        return [old, new, new.minus(old, self.differences(path, code).item(group))]

    def _design_effect(self, group: int, path: ScorePath, code: int | None) -> DesignEffect:
        if not self.champion.model.is_clustered:
            return NO_EFFECT
        if (key := ((str(path), code), group)) not in self._effects:
            models = [each.values.influences for each in self.both]
            if models[0].is_of_cells(path):
                effect = effect_on_cells(self._clustered_cells(group), models, group, path, code)
            else:
                effect = models[0].effect_on_rows(group, self._influences(group, path, code)[-1])
            self._effects[key] = effect
        return self._effects[key]

    def _clustered_cells(self, group: int) -> ClusteredCells:
        if group not in self._clustered:
            old, new = (each.counts.samples[group] for each in self.both)
            columns = old.rows.y_true.codes, old.y_pred.codes, new.y_pred.codes
            sizes = [old.model.setting.classes.size] * 3
            self._clustered[group] = ClusteredCells.of(
                old.rows.weights, old.clusters, columns, sizes
            )
        return self._clustered[group]

    def _paired_method(self, path: ScorePath) -> Callable[..., AucDifference] | None:
        """The score's own method for a difference, if it has one for these rows."""
        declared = path.score.interval
        if isinstance(declared, ByInfluence) and self.champion.model.has_one_score:
            return declared.paired_if_binary
        return None

    def _auc_difference(self, group: int, path: ScorePath) -> AucDifference:
        if (key := (str(path), group)) not in self._auc_differences:
            method = self._paired_method(path)
            assert method is not None
            scored = (each.counts.samples[group].scored for each in self.both)
            self._auc_differences[key] = method(*scored)
        return self._auc_differences[key]

    def has_test(self, path: ScorePath) -> bool:
        return self._paired_method(path) is not None and not self.champion.model.setting.sampled

    def p_value(self, path: ScorePath, alpha: float) -> float:
        """For all rows: of the paired test that the score declares."""
        effect = self._design_effect(0, path, None).at(alpha)
        return self._auc_difference(0, path).p_value(effect)

    def mcnemar(self, alpha: float) -> tuple[int, int, float]:
        """For all rows: those that only the champion gets right, only the challenger, and p."""
        cells = self._jackknife.cells
        by_old, by_new = (predicted == cells.actual for predicted in cells.predictions)
        only_old = int(cells.totals.weight[by_old & ~by_new].sum())
        only_new = int(cells.totals.weight[by_new & ~by_old].sum())
        effect = self._design_effect(0, PATHS["accuracy"], None).at(alpha)
        return only_old, only_new, mcnemar(only_old / effect, only_new / effect)


@record
class Pair:
    """One group of a paired slice, or all rows."""

    slice: PairedSlice
    group: int

    @property
    def champion(self) -> Evidence:
        return self.slice.champion[self.group]

    @property
    def challenger(self) -> Evidence:
        return self.slice.challenger[self.group]

    @property
    def both(self) -> tuple[Evidence, Evidence]:
        return self.champion, self.challenger

    def estimate(
        self, path: ScorePath, code: int | None = None, is_gated: bool = False
    ) -> Estimate:
        old, new = (each.value(path, code) for each in self.both)
        return Estimate(new - old, partial(self._bounds, path, code, is_gated))

    def _bounds(self, path: ScorePath, code: int | None, is_gated: bool, alpha: float) -> Floats:
        return self.slice.intervals(path, alpha, code, is_gated)[:, self.group]
