"""Runs the interval method that a score declares, for each group. See docs/statistics.md."""

from collections.abc import Callable
from dataclasses import field

import numpy as np

from fourfold.evidence.jackknife import SliceJackknife
from fourfold.evidence.setting import formula_of
from fourfold.evidence.traffic_estimates import (
    StratifiedSample,
    estimator_of,
    has_strata_of_its_own,
    selection_intervals,
)
from fourfold.evidence.values import SliceValues
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.intervals.distributions import clopper_pearson
from fourfold.metrics.intervals.influence import intervals_of
from fourfold.metrics.intervals.mover import Bounded
from fourfold.metrics.intervals.padded import PaddedEstimate, around
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.metrics.score import Binomial, ByInfluence, ClassScore, OfRatings, OfTraffic, Ratio
from fourfold.metrics.traffic_scores import TRUE_RATE
from fourfold.record import lazy, record
from fourfold.schemas.paths import ScorePath

Method = Callable[[ScorePath, float], Floats]


@record
class SliceIntervals:
    """Each score's interval in each group, shaped (2, groups): low, then high.

    `per_class` adds an axis of classes. An undefined end is NaN.
    """

    values: SliceValues
    _ends: dict[tuple[str, float], Floats | None] = field(default_factory=dict)
    _padded: dict[tuple[str, ...], PaddedEstimate] = field(default_factory=dict)

    def of(self, path: ScorePath, alpha: float) -> Floats | None:
        """None if the score has no interval on these rows."""
        if (key := (str(path), alpha)) not in self._ends:
            method = self._method_for(path)
            self._ends[key] = method and self._if_known(path, method(path, alpha))
        return self._ends[key]

    def _method_for(self, path: ScorePath) -> Method | None:
        """The method that the score declares, in the form that suits these rows."""
        model, spec, declared = self.values.counts.model, path.spec, path.score.interval
        if declared is None or not model.rows.knows_rows or path.score.is_fact:
            return None
        # A fitted threshold flatters these rows, so what depends on it gets no interval.
        if model.is_fitted and spec.uses_threshold:
            return None
        if isinstance(declared, OfTraffic):
            return self._of_traffic
        if isinstance(declared, OfRatings):
            return self._of_ratings
        if spec.is_of_one_class:
            return self._of_classes
        # Multilabel rows have no matrix for the jackknife to work on.
        if isinstance(declared, ByInfluence) or model.rows.is_multilabel:
            return self._by_influence
        has_sample_weights = model.setting.sampled and model.strata is None
        if isinstance(declared, Binomial) and not spec.average and not has_sample_weights:
            return self._of_share_of_rows
        return self._by_jackknife

    def _if_known(self, path: ScorePath, ends: Floats) -> Floats:
        """What needs a stratum with no label has no interval."""
        counts = self.values.counts
        if counts.model.lacking is None:
            return ends
        if path.spec.about == "each_class":
            values = counts.table.plain(path.score)[:, : ends.shape[-1]]
        else:
            values = self.values.of(path)
        return np.where(np.isfinite(values), ends, np.nan)

    def _effects(self, path: ScorePath, alpha: float) -> Floats:
        return self.values.influences.effects(path, alpha, range(len(self.values.counts)))

    @lazy
    def _jackknife(self) -> SliceJackknife:
        return SliceJackknife([self.values])

    def _by_jackknife(self, path: ScorePath, alpha: float) -> Floats:
        # The averages of one section share their cells' places, and so one pass.
        scores = (
            self.values.counts.model.sections[path.section] if path.spec.average else [path.score]
        )
        names = tuple(score.name for score in scores)
        if (key := (path.section, *names)) not in self._padded:
            paths = [ScorePath(path.section, score) for score in scores]
            self._padded[key] = self._jackknife.of(paths)
        padded = self._padded[key][names.index(path.score.name)]
        return padded.interval(alpha, self._effects(path, alpha))

    def _by_influence(self, path: ScorePath, alpha: float) -> Floats:
        """Or by a better method that the score declares for one column of scores."""
        counts, influences = self.values.counts, self.values.influences
        declared, values = path.score.interval, self.values.of(path)
        ends, groups = np.full((2, len(values)), np.nan), np.flatnonzero(~np.isnan(values)).tolist()
        if not groups:
            return ends
        effects = influences.effects(path, alpha, groups)
        if isinstance(declared, ByInfluence) and declared.if_binary and counts.model.has_one_score:
            samples = [counts.samples[group].scored for group in groups]
            ends[:, groups] = declared.if_binary(samples, values[groups], alpha, effects)
        else:
            own = [influences.on(group, path) for group in groups]
            limits = counts.model.range_of(path.score)
            ends[:, groups] = intervals_of(own, values[groups], *limits, alpha, effects)
        return ends

    def _of_share_of_rows(self, path: ScorePath, alpha: float) -> Floats:
        counts, effects = self.values.counts, self._effects(path, alpha)
        assert isinstance(path.score.interval, Binomial)
        if counts.model.strata is None:
            hits, misses = path.score.interval.trials(counts.table.counts)
            return clopper_pearson(hits / effects, misses / effects, alpha)
        samples = zip(self._stratified, effects, strict=True)
        ends = [sample.accuracy_interval(alpha, effect) for sample, effect in samples]
        return around(self.values.of(path), np.transpose(ends))

    @lazy
    def _stratified(self) -> list[StratifiedSample]:
        counts = self.values.counts
        return [StratifiedSample.of(counts, group) for group in range(len(counts))]

    def _of_traffic(self, path: ScorePath, alpha: float) -> Floats:
        counts = self.values.counts
        if path.score is not TRUE_RATE:
            return selection_intervals(counts, alpha)
        estimators = (estimator_of(self.values.influences, group) for group in range(len(counts)))
        return np.transpose([each.true_rate_interval(alpha) for each in estimators])

    def _of_ratings(self, path: ScorePath, alpha: float) -> Floats:
        score, values = path.score, self.values.of(path)
        assert isinstance(score.interval, OfRatings)
        ends = np.full((2, len(values)), np.nan)
        for group in np.flatnonzero(~np.isnan(values)).tolist():
            if influence := score.interval.of(self.values.counts.ratings[group]):
                ends[:, group] = influence.interval(values[group], score.low, score.high, alpha, 1)
        return ends

    def _of_classes(self, path: ScorePath, alpha: float) -> Floats:
        model = self.values.counts.model
        classes, is_of_each = model.setting.classes, path.spec.about == "each_class"
        codes = np.arange(classes.listed) if is_of_each else np.array([classes.positive])
        effects = np.ones((len(self.values.counts), classes.size))
        if model.is_clustered:
            for group, own in enumerate(effects):
                own[:] = self.values.influences.design_effect(group, path).at(alpha)
        ends = self._of_formula(formula_of(path, model.setting), codes, alpha, effects[:, codes])
        return ends if is_of_each else ends[..., 0]

    def _of_formula(self, score: ClassScore, codes: Codes, alpha: float, effects: Floats) -> Floats:
        """A class score's bounds, shaped (2, groups, classes)."""
        counts, declared = self.values.counts, score.interval
        own = counts.table.counts[:, codes]
        if isinstance(declared, Ratio):
            top, bottom = (
                Bounded(part.compute(own), *self._of_formula(part, codes, alpha, effects))
                for part in (CLASS_SCORE[name] for name in declared)
            )
            return top.over(bottom)
        if isinstance(declared, Binomial) and has_strata_of_its_own(counts):
            samples = zip(self._stratified, effects, strict=True)
            ends = [sample.class_bounds(declared, codes, alpha, each) for sample, each in samples]
            return around(score.compute(own), np.stack(ends, axis=1))
        if isinstance(declared, Binomial) and not counts.model.setting.sampled:
            hits, misses = declared.trials(own)
            return declared.rescale(clopper_pearson(hits / effects, misses / effects, alpha))
        return self._jackknife.of_classes(score, codes).interval(alpha, effects)
