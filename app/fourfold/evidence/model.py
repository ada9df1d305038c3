"""One model's rows, with its scores turned into predictions, and the scores that they support."""

from collections.abc import Sequence
from dataclasses import replace
from math import nan

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset, Prediction
from fourfold.dataset.decisions import decided, takes_highest
from fourfold.errors import InputError, show
from fourfold.evidence.setting import Setting
from fourfold.evidence.strata import Strata
from fourfold.evidence.thresholds import Candidates, choose_threshold
from fourfold.evidence.traffic import ModelTraffic
from fourfold.evidence.traffic_sweep import TrafficSweep
from fourfold.metrics.calibration import log_softmax
from fourfold.metrics.class_scores import CLASS_SCORES
from fourfold.metrics.counts import Mask
from fourfold.metrics.intervals.padding_weight import are_amounts
from fourfold.metrics.ranking_scores import (
    RANKING_SCORES,
    top,
)
from fourfold.metrics.recalibration import rounding_step
from fourfold.metrics.registry import SECTION_SPECS, TRAFFIC, SectionSpec
from fourfold.metrics.score import BinScore, FitScore, MultilabelScore, Score
from fourfold.metrics.scored import ScoredRows
from fourfold.metrics.sweep import sweep_scores
from fourfold.metrics.tally import Weights
from fourfold.metrics.traffic_scores import (
    ALERTS,
    MEAN_SCORE,
    PSI,
    SELECTION_RATE,
    TRAFFIC_SCORES,
    TRUE_RATE,
)
from fourfold.record import lazy, record
from fourfold.report.sections import ThresholdUsed
from fourfold.schemas.paths import ScorePath
from fourfold.schemas.rules import ThresholdRule

MOST_CLASSES_IN_PAIRS = 50


@record
class Model:
    """One model's rows, ready to count: its labels, its scores, and how its rows were drawn."""

    rows: Dataset
    """With this model's prediction alone. It lacks `y_pred` only for raw scores."""
    setting: Setting
    scored: ScoredRows | None
    threshold: ThresholdUsed | None = None
    traffic: ModelTraffic | None = None
    strata: Strata | None = None
    """With `"estimate"`, what the weights of its rows come from."""
    drew_the_sample: bool = False
    """Whether those strata are of its own predictions."""

    @classmethod
    def of(cls, dataset: Dataset, given: Prediction, setting: Setting) -> "Model":
        rows = replace(dataset, predictions=(given,), slices={}, features={})
        scored, threshold = scores_of(rows, setting), None
        if given.y_pred is not None or scored is None:
            return cls(rows, setting, scored)
        if not takes_highest(given, setting.classes):
            threshold = _threshold_used(rows, scored, setting)
        y_pred = decided(given, setting.classes, threshold.value if threshold else None)
        rows = replace(rows, predictions=(replace(given, y_pred=y_pred),))
        return cls(rows, setting, scored, threshold)

    def within(self, grouping: Labels) -> "Model":
        """As the groups of a slice see it. In a stratified sample, each weighs its own rows."""
        if self.strata is None or self.traffic is None:
            return self
        return self.weighed_by(Strata.of(self.traffic.all_rows, self.traffic.groupings[grouping]))

    def weighed_by(self, strata: Strata) -> "Model":
        nothing = np.zeros(len(self.rows))
        weights = strata.weights if self.rows.has_labels else Weights(nothing, True, nothing)
        return replace(self.weighed(weights), strata=strata)

    def weighed(self, weights: Weights) -> "Model":
        scored = self.scored and replace(self.scored, weights=weights)
        return replace(self, rows=replace(self.rows, weights=weights), scored=scored)

    @lazy
    def lacking(self) -> Mask | None:
        """As `Strata.lacking` gives it, or None if every stratum has a label."""
        if self.strata is None or self.traffic is None or self.strata.labelled.all():
            return None
        return self.strata.lacking(self.traffic.prediction.y_pred, self.setting.classes.size)

    @property
    def prediction(self) -> Prediction:
        return self.rows.predictions[0]

    @property
    def predicts(self) -> bool:
        """Whether it gives labels, which raw scores without a threshold do not."""
        return self.prediction.y_pred is not None

    @property
    def y_pred(self) -> Labels:
        assert self.prediction.y_pred is not None
        return self.prediction.y_pred

    @lazy
    def gives_one_answer(self) -> bool:
        """With several labels per row, that answer is no label."""
        answers = np.count_nonzero(self.y_pred.sizes())
        return bool(answers <= (0 if self.rows.is_multilabel else 1))

    @property
    def y_pred_of_all_rows(self) -> Labels:
        assert self.traffic is not None and self.traffic.prediction.y_pred is not None
        return self.traffic.prediction.y_pred

    @property
    def has_one_score(self) -> bool:
        """Whether it has one column of scores, that of the positive class."""
        return self.scored is not None and self.scored.is_binary

    @lazy
    def is_clustered(self) -> bool:
        return self.rows.clusters is not None

    def counts_rows_in(self, section: str) -> bool:
        """Whether a section's amounts are whole numbers of rows, and not sums of weights."""
        return section == "traffic" or not self.setting.sampled

    def range_of(self, score: Score) -> tuple[float, float]:
        if score.high_if_binary is not None and self.has_one_score:
            return score.low, score.high_if_binary
        return score.low, score.high

    def holds(self, path: ScorePath) -> bool:
        shown = self.sections.get(path.section)
        if not shown:
            return False
        # The class table computes any class score on request, shown or not.
        computes_any = path.spec.is_from_class_table and self.setting.classes.background is None
        return computes_any or any(s.name == path.score.name for s in shown)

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
        match spec.source:
            case "decisions":
                return self.predicts and self.setting.classes.background is None
            case "ratings":
                return self.predicts and bool(self.rows.raters)
            case "class_counts":
                return self.predicts
            case "row_counts":
                return self.predicts and self.rows.is_multilabel
            case "ranking":
                return self.scored is not None
            case "probabilities":
                return self.prediction.is_calibrated and not self.rows.is_multilabel
            case "traffic":
                return self.traffic is not None

    def _traffic_scores(self) -> list[Score]:
        assert self.traffic is not None
        options, has_positive = self.setting.options, self.setting.classes.positive is not None
        flags = has_positive and self.predicts
        applies = {
            ALERTS: flags,
            SELECTION_RATE: flags,
            MEAN_SCORE: self.traffic.scores is not None,
            PSI: bool(options.reference),
            TRUE_RATE: has_positive if self.strata else flags and options.estimates,
        }
        return [score for score in TRAFFIC_SCORES if applies.get(score, True)]

    def _scores_in(self, spec: SectionSpec) -> Sequence[Score]:
        if spec.source == "traffic":
            return self._traffic_scores()
        if spec.source == "ratings":
            return spec.scores
        if spec.source in ("class_counts", "row_counts"):
            if spec.scores is CLASS_SCORES:
                return self.setting.class_scores
            names = spec.score_names
            return [score for score in self.setting.class_scores if score.name in names]
        options, is_multilabel = self.setting.options, self.rows.is_multilabel
        scores = [score for score in spec.scores if not score.needs or options.supplies(score)]
        if spec.source == "decisions":
            return [s for s in scores if isinstance(s, MultilabelScore) == is_multilabel]
        if spec.source == "probabilities" and self.prediction.y_score is None:
            # A confidence in the predicted class alone can be binned, but gives no loss.
            return [score for score in scores if isinstance(score, BinScore)]
        assert self.scored is not None
        scores = [s for s in scores if s.applies_to is None or s.applies_to(self.scored)]
        if spec.source == "probabilities":
            named = set(options.named_scores())
            return [score for score in scores if score in named or not isinstance(score, FitScore)]
        if not self.scored.is_binary and not is_multilabel:
            scores += [top(k) for k in options.ks()]
        return scores


def models_of(dataset: Dataset, setting: Setting) -> list[Model]:
    models = [Model.of(dataset, given, setting) for given in dataset.predictions]
    if dataset.weights.sampled and dataset.knows_rows:
        columns = [dataset.y_true, *(model.y_pred for model in models if model.predicts)]
        if are_amounts(
            dataset.weights, [] if dataset.is_multilabel else [c.codes for c in columns]
        ):
            models = [model.weighed(replace(dataset.weights, are_amounts=True)) for model in models]
    if dataset.traffic is None:
        return models
    # A threshold that a rule chose now predicts for all rows, just as a given one does.
    on_all_rows = []
    for model, given in zip(models, dataset.traffic.rows.predictions, strict=True):
        cut = model.threshold.value if model.threshold else None
        on_all_rows.append(replace(given, y_pred=decided(given, setting.classes, cut)))
    rows = replace(dataset.traffic.rows, predictions=tuple(on_all_rows))
    traffic = replace(dataset.traffic, rows=rows)
    groupings = {column: rows.slices[by] for by, column in dataset.slices.items()}
    models = [
        replace(model, traffic=ModelTraffic(traffic, given, setting.classes.positive, groupings))
        for model, given in zip(models, on_all_rows, strict=True)
    ]
    if setting.options.missing_truth != "estimate":
        return models
    strata = Strata.of(traffic, None)
    champion, *challengers = (model.weighed_by(strata) for model in models)
    return [replace(champion, drew_the_sample=on_all_rows[0].y_pred is not None), *challengers]


def _threshold_used(rows: Dataset, scored: ScoredRows, setting: Setting) -> ThresholdUsed | None:
    """None for raw scores that come with no threshold."""
    [given] = rows.predictions
    cut = given.cut
    if cut is None:
        return None
    if isinstance(cut, ThresholdRule):
        value = _chosen(cut, rows, scored, setting)
        return ThresholdUsed(value=value, source="chosen", guarantee=cut.guarantee)
    return ThresholdUsed(value=cut, source="default" if given.threshold is None else "given")


def _chosen(
    rule: ThresholdRule, rows: Dataset, scored: ScoredRows, setting: Setting
) -> float | list[float]:
    if scored.is_binary:
        return choose_threshold(rule, _candidates(rule, rows, scored, setting), setting, rows)
    if rule.guarantee:
        # Bonferroni, so that it holds for all labels at once.
        of_each = 1 - (1 - rule.guarantee) / len(setting.classes)
        rule = rule.model_copy(update={"guarantee": of_each})
    thresholds = []
    for code, label in enumerate(setting.classes.labels):
        sweep = _candidates(rule, rows, scored, setting, code)
        try:
            thresholds.append(choose_threshold(rule, sweep, setting, rows))
        except InputError as error:
            raise InputError(error.code, f"For {show(label)}: {error}", *error.path) from None
    return thresholds


def _candidates(
    rule: ThresholdRule,
    rows: Dataset,
    scored: ScoredRows,
    setting: Setting,
    label: int | None = None,
) -> Candidates:
    """The thresholds to try. With several labels per row, those of one label."""
    column = slice(None) if label is None else (slice(None), label)
    is_positive = scored.belongs_to(scored.positive if label is None else label)
    estimates = setting.options.missing_truth == "estimate"
    if rows.traffic is None or not (estimates or any(p.spec is TRAFFIC for p in rule.paths())):
        if label is None:
            return scored.sweep
        return sweep_scores(scored.scores[column], is_positive, scored.weights)
    if estimates and not Strata.of(rows.traffic, None).labelled.all():
        complaint = "cannot be chosen while a stratum has no labelled row. Send it as a number."
        raise InputError("impossible_rule", complaint, "threshold")
    of_traffic = np.asarray(rows.traffic.rows.predictions[0].y_score)[column]
    labelled = scored.scores[column], is_positive, scored.weights
    return TrafficSweep(rows.traffic, of_traffic, *labelled, estimates)


def scores_of(rows: Dataset, setting: Setting) -> ScoredRows | None:
    [given] = rows.predictions
    truth, positive = rows.y_true.codes, setting.classes.positive
    fpr = setting.options.recall_at_fpr or nan
    if given.y_confidence is not None and given.y_pred is not None:
        if setting.classes.size != 2 or positive is None:
            return None
        # With two classes, the confidence in one tells the probability of the other.
        confidence = given.y_confidence.astype(np.float64)
        chance = np.where(given.y_pred.codes == positive, confidence, (1 - confidence).round(15))
        return ScoredRows(truth, chance, "probability", positive, rows.weights, fpr=fpr)
    if given.y_score is None:
        return None
    if rows.is_multilabel:
        indicators = np.zeros(given.y_score.shape, bool, order="F")
        indicators[rows.y_true.rows(), truth] = True
        return ScoredRows(
            indicators, given.y_score, given.score_kind, None, rows.weights, RANKING_SCORES
        )
    scores, kind = given.y_score, given.score_kind
    if kind == "logit" and scores.ndim == 2:
        # A row's logits may all be shifted by any amount, so as sent they rank no two rows.
        scores = log_softmax(scores)
    in_pairs = 2 < given.score_columns <= MOST_CLASSES_IN_PAIRS
    is_fitted = any(isinstance(score, FitScore) for score in setting.options.named_scores())
    step = rounding_step(scores, kind) if is_fitted and scores.ndim == 1 else 0
    return ScoredRows(
        truth, scores, kind, positive, rows.weights, RANKING_SCORES, in_pairs, fpr, step
    )
