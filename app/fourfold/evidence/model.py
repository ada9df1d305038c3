"""One model's rows, with its scores turned into predictions, and the scores that they support."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.dataset.classes import Classes
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset, Prediction
from fourfold.errors import InputError, show
from fourfold.evidence.setting import Setting
from fourfold.evidence.thresholds import choose_threshold
from fourfold.metrics.class_scores import CLASS_SCORES
from fourfold.metrics.counts import Mask
from fourfold.metrics.lazy import lazy
from fourfold.metrics.ranking_scores import (
    RANKING_SCORES,
    top,
)
from fourfold.metrics.record import record
from fourfold.metrics.registry import SECTION_SPECS, SectionSpec
from fourfold.metrics.score import BinScore, MultilabelScore, Score
from fourfold.metrics.scored import Scored
from fourfold.metrics.sweep import flagged_at, sweep_scores
from fourfold.report.sections import ThresholdUsed
from fourfold.schemas.rules import ThresholdRule

MOST_CLASSES_IN_PAIRS = 50


@record
class Model:
    rows: Dataset
    """With this model's prediction alone. It lacks `y_pred` only for raw scores."""
    setting: Setting
    scored: Scored | None
    threshold: ThresholdUsed | None = None

    @classmethod
    def of(cls, dataset: Dataset, given: Prediction, setting: Setting) -> "Model":
        rows = replace(dataset, predictions=(given,), slices={}, features={})
        scored, scores = scores_of(rows, setting), given.y_score
        if given.y_pred is not None or scores is None or scored is None:
            return cls(rows, setting, scored)

        if scores.ndim == 2 and not rows.is_multilabel:
            threshold = None
            y_pred = Labels(scores.argmax(axis=1), setting.classes.labels)
        elif threshold := _threshold_used(rows, scored, setting):
            y_pred = _labels_of(flagged_at(threshold.value, scores), setting.classes)
        else:
            return cls(rows, setting, scored)
        rows = replace(rows, predictions=(replace(given, y_pred=y_pred),))
        return cls(rows, setting, scored, threshold)

    @property
    def prediction(self) -> Prediction:
        return self.rows.predictions[0]

    @property
    def is_fitted(self) -> bool:
        """Whether a rule chose the threshold on these same rows, which flatters it."""
        return self.threshold is not None and self.threshold.source == "chosen"

    @lazy
    def sections(self) -> dict[str, Sequence[Score]]:
        """The scores that each section of its report shows."""
        specs = filter(self._has, SECTION_SPECS.values())
        return {spec.name: self._scores_in(spec) for spec in specs}

    def _has(self, spec: SectionSpec) -> bool:
        if spec.needs and getattr(self.setting.options, spec.needs) is None:
            return False
        if spec.about == "positive_class" and self.setting.classes.positive is None:
            return False
        predicts = self.prediction.y_pred is not None
        match spec.source:
            case "decisions" | "class_counts":
                return predicts
            case "row_counts":
                return predicts and self.rows.is_multilabel
            case "ranking":
                return self.scored is not None
            case "probabilities":
                return self.prediction.is_calibrated and not self.rows.is_multilabel

    def _scores_in(self, spec: SectionSpec) -> Sequence[Score]:
        if spec.source in ("class_counts", "row_counts"):
            if spec.scores is CLASS_SCORES:
                return self.setting.class_scores
            names = spec.score_names
            return [score for score in self.setting.class_scores if score.name in names]
        options, is_multilabel = self.setting.options, self.rows.is_multilabel
        scores = [score for score in spec.scores if not score.needs or options.supplies(score)]
        if spec.source == "decisions":
            return [s for s in scores if isinstance(s, MultilabelScore) == is_multilabel]
        if spec.source == "ranking":
            assert self.scored is not None
            scores = [s for s in scores if s.applies_to is None or s.applies_to(self.scored)]
            if not self.scored.is_binary and not is_multilabel:
                scores += [top(k) for k in options.ks()]
            return scores
        if self.prediction.y_score is None:
            # A confidence in the predicted class alone can be binned, but gives no loss.
            return [score for score in scores if isinstance(score, BinScore)]
        return scores


def _threshold_used(rows: Dataset, scored: Scored, setting: Setting) -> ThresholdUsed | None:
    """None for raw scores that come with no threshold."""
    [given] = rows.predictions
    cut = given.cut
    if cut is None:
        return None
    if isinstance(cut, ThresholdRule):
        return ThresholdUsed(value=_chosen(cut, rows, scored, setting), source="chosen")
    return ThresholdUsed(value=cut, source="default" if given.threshold is None else "given")


def _labels_of(flagged: Mask, classes: Classes) -> Labels:
    """Predictions, from whether each row is flagged as positive, or for each of its labels."""
    if flagged.ndim == 2:
        return Labels.of_indicators(flagged, classes.labels)
    is_second_class = flagged if classes.positive else ~flagged
    return Labels(is_second_class.view(np.uint8), classes.labels)


def _chosen(
    rule: ThresholdRule, rows: Dataset, scored: Scored, setting: Setting
) -> float | list[float]:
    if scored.is_binary:
        return choose_threshold(rule, scored.sweep, setting, rows)
    thresholds = []
    for code, label in enumerate(setting.classes.labels):
        sweep = sweep_scores(scored.scores[:, code], scored.belongs_to(code), scored.weights)
        try:
            thresholds.append(choose_threshold(rule, sweep, setting, rows))
        except InputError as error:
            raise InputError(error.code, f"For {show(label)}: {error}", *error.path) from None
    return thresholds


def scores_of(rows: Dataset, setting: Setting) -> Scored | None:
    [given] = rows.predictions
    truth, positive = rows.y_true.codes, setting.classes.positive
    if given.y_confidence is not None and given.y_pred is not None:
        if setting.classes.size != 2 or positive is None:
            return None
        # With two classes, the confidence in one tells the probability of the other.
        confidence = given.y_confidence.astype(np.float64)
        chance = np.where(given.y_pred.codes == positive, confidence, (1 - confidence).round(15))
        return Scored(truth, chance, "probability", positive, rows.weights)
    if given.y_score is None:
        return None
    if rows.is_multilabel:
        indicators = np.zeros(given.y_score.shape, bool, order="F")
        indicators[rows.y_true.rows(), truth] = True
        return Scored(
            indicators, given.y_score, given.score_kind, None, rows.weights, RANKING_SCORES
        )
    kind = given.score_kind
    in_pairs = 2 < given.score_columns <= MOST_CLASSES_IN_PAIRS
    return Scored(truth, given.y_score, kind, positive, rows.weights, RANKING_SCORES, in_pairs)
