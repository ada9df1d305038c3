"""The sections that hold scores. The registry says what they are; this says so to type checkers."""

from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from fourfold.labels import Label
from fourfold.metrics.ranking_scores import RANKING_SCORES, TOP_K
from fourfold.metrics.registry import SECTIONS
from fourfold.report.section import Scores, Section
from fourfold.schemas.options import MissingTruth

Value = float | None
"""None where the score is undefined."""
Amount = int | float
"""Rows, or a sum of sample weights."""
Interval = Annotated[list[float], Field(min_length=2, max_length=2)] | None

OVERLAP_NAMES = {"jaccard": "iou", "f1": "dice"}


class Overall(Scores):
    """Scores of the whole matrix, or of whole rows when each has several labels."""

    declared = SECTIONS["overall"]
    holds_defaults = False
    accuracy: float
    balanced_accuracy: float
    mcc: Value
    kappa: Value
    majority_accuracy: float
    kappa_linear: Value
    kappa_quadratic: Value
    cost: float
    subset_accuracy: float
    hamming_loss: Value


class Averages(Scores):
    """The class scores, averaged."""

    declared = SECTIONS["macro"]
    # Entities have no true negatives, and so lack some of the defaults.
    holds_defaults = False
    precision: Value
    recall: Value
    tpr: Value
    f1: Value
    specificity: Value
    tnr: Value
    npv: Value
    fpr: Value
    fnr: Value
    fbeta: Value
    jaccard: Value
    fdr: Value
    false_omission_rate: Value
    informedness: Value
    markedness: Value
    gmean: Value
    prevalence: Value
    selection_rate: Value

    iou: Value
    """With `flatten`, for integers: `jaccard` under the name that segmentation uses."""
    dice: Value
    """Likewise `f1`."""


class ClassScores(Averages):
    """One class against all others."""

    declared = SECTIONS["per_class"]
    label: Label
    support: Amount
    predicted: Amount
    tp: Amount
    fp: Amount
    fn: Amount
    tn: Amount
    lift: Value
    lr_positive: Value
    lr_negative: Value
    diagnostic_odds_ratio: Value


class AtPrevalence(Scores):
    """What to expect where positives are this common."""

    declared = SECTIONS["at_prevalence"]
    prevalence: float
    precision: Value
    npv: Value


class ClassRanking(Scores):
    """One class's scores against all others."""

    declared = RANKING_SCORES
    label: Label
    roc_auc: Value
    average_precision: Value
    ks: Value


class TopK(Section):
    k: int
    accuracy: Annotated[Value, Field(title=TOP_K.meaning)]


class Ranking(Scores):
    """How well scores order the rows. With a column per class: the mean over classes."""

    declared = SECTIONS["ranking"]
    roc_auc: Value
    average_precision: Value
    ks: Value
    recall_at_fpr: Value
    at_fpr: float | None = None
    """The false positive rate that `recall_at_fpr` is at."""
    roc_auc_ovo: Value
    roc_auc_se: Value
    per_class: list[ClassRanking] | None = None
    top_k: list[TopK] | None = None


class CalibrationBin(Section):
    """Rows with a probability in (low, high], their mean, and how often the class was true."""

    low: float
    high: float
    n: Amount
    mean_score: Value
    observed: Value


class Calibration(Scores):
    """Whether probabilities mean what they say. With many classes, bins are of the top label."""

    declared = SECTIONS["calibration"]
    log_loss: Value
    brier: Value
    observed_expected: Value
    slope: Value
    intercept: Value
    ece: Value
    mce: Value
    bins: list[CalibrationBin] | None = None
    """Absent in a group."""


class PredictedShare(Section):
    label: Label | None
    """Null for the rows with no answer."""
    share: float


class Traffic(Scores):
    """Of all rows that have a prediction, labelled or not. Sample weights do not apply."""

    declared = SECTIONS["traffic"]
    holds_defaults = False
    n: int
    labelled: Value
    alerts: int
    selection_rate: Value
    mean_score: Value
    psi: Value
    true_rate: Value
    label: Label | None = None
    """The positive class, which `alerts`, `selection_rate` and `true_rate` are of."""
    missing_truth: MissingTruth | None = None
    """In the whole report: how the labelled rows were taken to be drawn."""
    predicted: list[PredictedShare] | None = None
    """Each label that was predicted at all."""


class Agreement(Scores):
    """Of the rows with two ratings or more, ties included."""

    declared = SECTIONS["agreement"]
    n: int
    """How many such rows there are."""
    alpha: Value
    between_raters: Value
    with_model: Value
    difference: Value


class TopKInterval(Section):
    k: int
    accuracy: Interval


class ScoreIntervals(Scores):
    """[low, high] for each score that has an interval, or null where the score is undefined."""

    declared = tuple(s for scores in SECTIONS.values() for s in scores if s.interval)
    holds_defaults = False
    each_score: ClassVar[object] = Interval
    label: Label | None = None
    top_k: list[TopKInterval] | None = None

    if TYPE_CHECKING:

        def __getattr__(self, score: str) -> Interval: ...


class Intervals(Section):
    """Shaped like the report, with `[low, high]` for each number."""

    overall: ScoreIntervals | None = None
    binary: ScoreIntervals | None = None
    per_class: list[ScoreIntervals] | None = None
    macro: ScoreIntervals | None = None
    micro: ScoreIntervals | None = None
    weighted: ScoreIntervals | None = None
    samples: ScoreIntervals | None = None
    at_prevalence: ScoreIntervals | None = None
    ranking: ScoreIntervals | None = None
    calibration: ScoreIntervals | None = None
    traffic: ScoreIntervals | None = None
    agreement: ScoreIntervals | None = None


def add_overlap_names(part: object) -> None:
    """Repeat Jaccard as `iou`, and F1 as `dice`, in every section that holds them."""
    if isinstance(part, Scores):
        held = vars(part)
        held |= {alias: held[name] for name, alias in OVERLAP_NAMES.items() if name in held}
    elif isinstance(part, Section):
        for value in vars(part).values():
            for each in value if isinstance(value, list) else [value]:
                add_overlap_names(each)
