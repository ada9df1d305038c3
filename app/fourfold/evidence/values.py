"""The value of any score on some counted rows, and the rows' influence on it."""

from dataclasses import field
from math import isnan, nan

import numpy as np

from fourfold.evidence.class_table import keyed
from fourfold.evidence.counted import Counted
from fourfold.evidence.estimates import estimator_of
from fourfold.evidence.influence import effect_on_cells, influence_on, is_of_cells
from fourfold.evidence.samples import Scaled, formula_of
from fourfold.metrics.averages import row_values
from fourfold.metrics.counts import Floats
from fourfold.metrics.intervals.clusters import NO_EFFECT, DesignEffect, design_effect
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.intervals.padded import Padded
from fourfold.metrics.record import record
from fourfold.metrics.registry import SECTION_SPECS, SectionSpec
from fourfold.metrics.score import (
    BinScore,
    CostScore,
    OverallScore,
    Score,
    StandardError,
    SweepScore,
)
from fourfold.metrics.scored import mean_of_defined
from fourfold.metrics.traffic_scores import TRUE_RATE
from fourfold.schemas.paths import ScorePath


@record
class Values(Counted):
    """All that the interval methods work from."""

    jackknives: dict[int, tuple[Scaled, dict[tuple[str, ...], Padded]]] = field(
        default_factory=dict
    )
    """For the batch of sets that starts with this one, by its length: their sample, and the
    jackknife of each list of scores."""
    _values: dict[str, dict[str, float]] = field(default_factory=dict)
    _influences: dict[str, Influence] = field(default_factory=dict)
    _effects: dict[str, DesignEffect] = field(default_factory=dict)

    def value(self, path: ScorePath, code: int | None = None) -> float:
        """NaN if undefined, whatever `zero_division` is. `code` is the class, for `per_class`."""
        spec = path.spec
        if spec.is_from_class_table:
            own = self.classes.positive if code is None else code
            return self.table.value(path.score, own or 0)
        if spec.average and self.table.only_stand_ins(path.score):
            return nan
        return self.values(path.section)[path.score.name]

    def values(self, section: str) -> dict[str, float]:
        """The scores of a section as a report shows them, except those of `per_class`."""
        if section not in self._values:
            self._values[section] = self._compute(SECTION_SPECS[section])
        return self._values[section]

    def _compute(self, spec: SectionSpec) -> dict[str, float]:
        if spec.is_from_class_table:
            return self.table.of_class(self.classes.require_positive(spec.name))
        scores = self.model.sections[spec.name]
        if not self.is_complete and spec.source != "traffic":
            return keyed(scores, [nan] * len(scores))
        if spec.average:
            return self.table.average(spec.average)
        return keyed(scores, [float(self._compute_one(spec, score)) for score in scores])

    def _compute_one(self, spec: SectionSpec, score: Score) -> float | Floats:
        match spec.source:
            case "decisions":
                return self._of_decisions(score)
            case "class_counts":
                formula = formula_of(ScorePath(spec.name, score), self.model.setting)
                return formula.compute(self.table.counts[self.classes.positive])
            case "row_counts":
                return self._mean_over_rows(score)
            case "ranking" | "probabilities":
                return self._of_scores(spec, score)
            case "traffic":
                return float(
                    score.compute(estimator_of(self) if score is TRUE_RATE else self.traffic)
                )

    def _of_decisions(self, score: Score) -> float | Floats:
        if isinstance(score, OverallScore):
            return self.table.overall(score)
        if isinstance(score, CostScore) and self.model.rows.costs:
            return float(self.row_costs.sum())
        return self._run(score, self.decisions)

    def _mean_over_rows(self, score: Score) -> float:
        values = row_values(score, self.counts_by_row, self.model.setting.options.zero_division)
        defined = ~np.isnan(values)
        return self.rows.weights[defined].mean(values[defined])

    def _of_scores(self, spec: SectionSpec, score: Score) -> float:
        if isinstance(score, BinScore):
            return self._run(score, self.bins)
        if isinstance(score, SweepScore):
            if self.scored.is_binary:
                return self._run(score, self.scored.corners)
            return mean_of_defined(self.scored.by_class.values[score])
        value = self._run(score, self.scored)
        if isinstance(score, StandardError) and self.is_clustered and not isnan(value):
            value *= self.clustering(ScorePath(spec.name, score.of)).ratio ** 0.5
        return value

    def _run(self, score: Score, data: object) -> float:
        """The score's formula, with the option that it needs, if any."""
        if score.needs:
            return float(score.compute(data, self.model.setting.arguments.get(score.needs)))
        return float(score.compute(data))

    def influence(self, path: ScorePath, code: int | None = None) -> Influence:
        # Only those of scores are kept, since each holds a number per row.
        if path.spec.uses_threshold:
            return influence_on(self, path, code)
        if str(path) not in self._influences:
            self._influences[str(path)] = influence_on(self, path)
        return self._influences[str(path)]

    def effect(self, path: ScorePath, alpha: float) -> float:
        """The design effect: what to divide the rows by, because they come in clusters."""
        return self.clustering(path).at(alpha) if self.is_clustered else 1

    def clustering(self, path: ScorePath) -> DesignEffect:
        if str(path) not in self._effects:
            self._effects[str(path)] = self._clustering(path)
        return self._effects[str(path)]

    def _clustering(self, path: ScorePath) -> DesignEffect:
        if self.is_empty:
            return NO_EFFECT
        if is_of_cells(self, path):
            return effect_on_cells(self.clustered_cells, [self], path)
        return self.design_effect(self.influence(path))

    def design_effect(self, influence: Influence) -> DesignEffect:
        if self.is_empty:
            return NO_EFFECT
        scale = influence.scale() / self.rows.weights.total(len(self.rows))
        return design_effect(self.clustered_rows, influence.slopes, influence.subpopulation, scale)
