"""One model's rows, with its scores turned into predictions, and the scores that they support."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset, Prediction
from fourfold.errors import InputError, show
from fourfold.evidence.setting import Setting
from fourfold.evidence.thresholds import choose_threshold
from fourfold.metrics.averages import AVERAGES
from fourfold.metrics.lazy import lazy
from fourfold.metrics.ranking_scores import (
    BIN_SCORES,
    LOSSES,
    RANKING_SCORES,
    ROC_AUC_OVO,
    ROC_AUC_SE,
    top,
)
from fourfold.metrics.registry import MATRIX_SCORES, SECTIONS
from fourfold.metrics.score import Score
from fourfold.metrics.scored import Scored
from fourfold.metrics.sweep import flagged_at, sweep_scores
from fourfold.metrics.tags import MULTILABEL_SCORES
from fourfold.report.sections import ThresholdUsed
from fourfold.schemas.rules import ThresholdRule

MOST_CLASSES_IN_PAIRS = 50


@dataclass(frozen=True)
class Model:
    rows: Dataset
    """With this model's prediction alone. It lacks `y_pred` only for raw scores."""
    setting: Setting
    scored: Scored | None
    threshold: ThresholdUsed | None = None

    @classmethod
    def of(cls, dataset: Dataset, given: Prediction, setting: Setting) -> "Model":
        rows = replace(dataset, predictions=(given,), slices={}, features={})
        classes = setting.classes
        scored, scores, cut = scores_of(rows, setting), given.y_score, given.cut
        if given.y_pred is not None or scores is None or scored is None:
            return cls(rows, setting, scored)

        threshold = None
        if scores.ndim == 2 and not rows.is_multilabel:
            y_pred = Labels(scores.argmax(axis=1), classes.labels)
        elif cut is None:
            return cls(rows, setting, scored)
        else:
            if isinstance(cut, ThresholdRule):
                threshold = ThresholdUsed(
                    value=_chosen(cut, rows, scored, setting), source="chosen"
                )
            else:
                given_here = given.threshold is not None
                threshold = ThresholdUsed(value=cut, source="given" if given_here else "default")
            flagged = flagged_at(threshold.value, scores)
            if rows.is_multilabel:
                y_pred = Labels.of_indicators(flagged, classes.labels)
            else:
                codes = (flagged if classes.positive else ~flagged).view(np.uint8)
                y_pred = Labels(codes, classes.labels)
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
        given, tags, options = self.prediction, self.rows.is_multilabel, self.setting.options
        sections: dict[str, Sequence[Score]] = {}
        if given.y_pred is not None:
            of_matrix = [s for s in MATRIX_SCORES if not s.needs or options.supplies(s)]
            sections["overall"] = MULTILABEL_SCORES if tags else of_matrix
            if self.setting.classes.positive is not None:
                sections["binary"] = self.setting.class_scores
            sections["per_class"] = self.setting.class_scores
            for average in (*AVERAGES, "samples") if tags else AVERAGES:
                sections[average] = [score for score in self.setting.class_scores if score.bounded]
            if options.prevalence is not None:
                sections["at_prevalence"] = SECTIONS["at_prevalence"]
        if self.scored:
            sections["ranking"] = RANKING_SCORES
            if self.scored.in_pairs:
                sections["ranking"] = (*RANKING_SCORES, ROC_AUC_OVO)
            elif options.alpha and self.scored.scores.ndim == 1:
                sections["ranking"] = (*RANKING_SCORES, ROC_AUC_SE)
            if self.scored.scores.ndim == 2 and not tags:
                sections["ranking"] = (*sections["ranking"], *map(top, options.ks()))
        if given.is_calibrated and not tags:
            sections["calibration"] = BIN_SCORES if given.y_score is None else LOSSES + BIN_SCORES
        return sections


def _chosen(
    rule: ThresholdRule, rows: Dataset, scored: Scored, setting: Setting
) -> float | list[float]:
    if scored.scores.ndim == 1:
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
    [given], truth, positive = rows.predictions, rows.y_true.codes, setting.classes.positive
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
        indicators = np.zeros(given.y_score.shape, bool)
        indicators[rows.y_true.rows(), truth] = True
        return Scored(
            indicators, given.y_score, given.score_kind, None, rows.weights, RANKING_SCORES
        )
    kind = given.score_kind
    in_pairs = 2 < given.score_columns <= MOST_CLASSES_IN_PAIRS
    return Scored(truth, given.y_score, kind, positive, rows.weights, RANKING_SCORES, in_pairs)
