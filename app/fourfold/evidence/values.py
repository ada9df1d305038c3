"""The value of any score in each group of a slice."""

from dataclasses import field
from math import isnan

import numpy as np

from fourfold.evidence.counts import SliceCounts
from fourfold.evidence.influence import SliceInfluences
from fourfold.evidence.setting import formula_of
from fourfold.evidence.traffic_estimates import estimator_of
from fourfold.metrics.averages import row_values
from fourfold.metrics.counts import Floats
from fourfold.metrics.registry import SECTION_SPECS, SectionSpec
from fourfold.metrics.score import (
    BinScore,
    CostScore,
    CountsScore,
    Score,
    StandardError,
    SweepScore,
)
from fourfold.metrics.scored import mean_of_defined
from fourfold.metrics.traffic_scores import TRUE_RATE
from fourfold.record import record
from fourfold.schemas.paths import ScorePath


@record
class SliceValues:
    """Each score's value in each group. Formulas of the counts run once for all groups."""

    counts: SliceCounts
    influences: SliceInfluences
    _sections: dict[str, Floats] = field(default_factory=dict)

    def of(self, path: ScorePath, code: int | None = None) -> Floats:
        """Shaped (groups,), and NaN if undefined, whatever `zero_division` is.

        `code` is the class, for `per_class`.
        """
        model = self.counts.model
        if path.spec.is_from_class_table:
            return self.counts.table.plain(path.score)[:, model.setting.class_of(path, code) or 0]
        names = [score.name for score in model.sections[path.section]]
        values: Floats = self.section(path.section)[names.index(path.score.name)]
        if path.spec.average:
            return np.where(self.counts.table.only_stand_ins(path.score), np.nan, values)
        return values

    def section(self, name: str) -> Floats:
        """As a report shows it, shaped (scores, groups). `per_class` adds an axis of classes."""
        if name not in self._sections:
            self._sections[name] = self._compute(SECTION_SPECS[name])
        return self._sections[name]

    def _compute(self, spec: SectionSpec) -> Floats:
        counts, model = self.counts, self.counts.model
        if spec.about == "each_class":
            return counts.table.shown
        if spec.is_from_class_table:
            return counts.table.shown[..., model.setting.classes.require_positive(spec.name)]
        if spec.average:
            values = counts.table.averages(spec.average)
        else:
            values = np.array([self._in_groups(spec, s) for s in model.sections[spec.name]], float)
        if model.lacking is None or spec.source == "traffic":
            return values
        return np.where(counts.is_complete, values, np.nan)

    def _in_groups(self, spec: SectionSpec, score: Score) -> Floats | list[float]:
        counts, setting = self.counts, self.counts.model.setting
        if isinstance(score, CountsScore):
            table = counts.table.counts
            return np.asarray(score.compute(table.rescaled() if setting.sampled else table))
        if spec.source == "class_counts":
            formula = formula_of(ScorePath(spec.name, score), setting)
            return formula.compute(counts.table.counts[:, setting.classes.positive])
        return [self._in_group(spec, score, group) for group in range(len(counts))]

    def _in_group(self, spec: SectionSpec, score: Score, group: int) -> float:
        counts, model = self.counts, self.counts.model
        if score is TRUE_RATE:
            return estimator_of(self.influences, group).true_rate()
        if spec.source == "traffic":
            return float(score.compute(counts.traffic[group]))
        if spec.source == "ratings":
            return float(score.compute(counts.ratings[group]))
        sample = counts.samples[group]
        if spec.source == "row_counts":
            values = row_values(score, counts.by_row(group), model.setting.options.zero_division)
            defined = ~np.isnan(values)
            return sample.rows.weights[defined].mean(values[defined])
        if isinstance(score, CostScore) and model.rows.costs:
            return float(sample.costs_of(sample.y_pred.codes).sum())
        if spec.source == "decisions":
            return self._run(
                score, sample.tags if model.rows.is_multilabel else counts.matrix(group)
            )
        if isinstance(score, BinScore):
            return self._run(score, sample.bins)
        if isinstance(score, SweepScore) and sample.scored.is_binary:
            return self._run(score, sample.scored.corners)
        if isinstance(score, SweepScore):
            return mean_of_defined(sample.scored.by_class.values[score])
        value = self._run(score, sample.scored)
        if isinstance(score, StandardError) and model.is_clustered and not isnan(value):
            value *= (
                self.influences.design_effect(group, ScorePath(spec.name, score.of)).ratio ** 0.5
            )
        return value

    def _run(self, score: Score, data: object) -> float:
        """The score's formula, with the option that it needs, if any."""
        if score.needs:
            return float(score.compute(data, self.counts.model.setting.arguments.get(score.needs)))
        return float(score.compute(data))
