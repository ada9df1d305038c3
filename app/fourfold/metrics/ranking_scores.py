"""Scores of how a model ranks the rows, and of its probabilities."""

from dataclasses import replace
from functools import lru_cache, partial
from math import inf

import numpy as np

from fourfold.metrics import ranking
from fourfold.metrics.class_scores import NEVER_TRUE, ONE_SIDED
from fourfold.metrics.counts import divide
from fourfold.metrics.intervals import calibration, recall_at_fpr, slopes
from fourfold.metrics.intervals.binary_ranking import (
    average_precision_intervals,
    delong_intervals,
    paired_delong,
)
from fourfold.metrics.intervals.delong import variance
from fourfold.metrics.score import (
    BinScore,
    ByInfluence,
    FitScore,
    Score,
    StandardError,
    SweepScore,
    TopKScore,
)
from fourfold.metrics.scored import mean_of_defined

ROC_AUC = SweepScore(
    name="roc_auc",
    aliases=("auc", "auroc", "c_statistic"),
    formula="area under the curve of recall against FPR",
    meaning="How often does a row of the class score above a row outside it? 0.5 is chance.",
    undefined=ONE_SIDED,
    compute=ranking.roc_auc,
    interval=ByInfluence(
        slopes.of_roc_auc, if_binary=delong_intervals, paired_if_binary=paired_delong
    ),
)
RANKING_SCORES = (
    ROC_AUC,
    SweepScore(
        name="average_precision",
        aliases=("ap", "pr_auc", "auprc"),
        formula="Σ (gain in recall · precision) over thresholds, not interpolated",
        meaning="How clean is the top of the ranking? Chance is the prevalence.",
        undefined=NEVER_TRUE,
        compute=ranking.average_precision,
        interval=ByInfluence(slopes.of_average_precision, if_binary=average_precision_intervals),
    ),
    SweepScore(
        name="ks",
        aliases=("kolmogorov_smirnov",),
        formula="the largest |recall − FPR| over thresholds",
        meaning="How far apart are the scores inside and outside the class, at the best cut?",
        undefined=ONE_SIDED,
        compute=ranking.kolmogorov_smirnov,
    ),
)
ROC_AUC_OVO = Score(
    name="roc_auc_ovo",
    aliases=("hand_till",),
    formula="mean ROC AUC over ordered pairs of classes (Hand and Till), up to 50 classes",
    meaning="How well do the scores tell each pair of classes apart, however rare they are?",
    undefined="fewer than two classes have true rows",
    default=False,
    applies_to=lambda scored: scored.in_pairs,
    compute=lambda scored: mean_of_defined(scored.by_class.pair_aucs),
    interval=ByInfluence(slopes.of_pair_aucs),
)
ROC_AUC_SE = StandardError(
    name="roc_auc_se",
    of=ROC_AUC,
    formula="DeLong's standard error",
    meaning="By about how much would ROC AUC vary from one test set of this size to the next?",
    undefined="there are fewer than two rows inside or outside the class",
    high=inf,
    better="lower",
    default=False,
    needs="confidence_level",
    applies_to=lambda scored: scored.is_binary,
    compute=lambda scored, _: variance(scored.placements) ** 0.5,
)
RECALL_AT_FPR = Score(
    name="recall_at_fpr",
    aliases=("tpr_at_fpr", "sensitivity_at_specificity"),
    formula="the highest recall of any threshold whose FPR is at most the one given",
    meaning="What share of the class is found, with no more false alarms than are allowed?",
    undefined=ONE_SIDED,
    default=False,
    needs="recall_at_fpr",
    applies_to=lambda scored: scored.is_binary,
    compute=lambda scored, _: ranking.recall_at_fpr(scored.corners, scored.fpr),
    interval=ByInfluence(
        recall_at_fpr.influence, if_binary=recall_at_fpr.intervals, paired_by_mover=True
    ),
)
TOP_K = TopKScore(
    name="top_k",
    aliases=("top_k_accuracy",),
    formula="rows whose class is among the k highest scores / n; a tie earns its fair share",
    meaning="How often is the true class among the model's k best guesses?",
    default=False,
    compute=lambda scored, k: scored.weights.mean(
        ranking.top_k_hits(scored.scores, scored.truth, k)
    ),
    interval=ByInfluence(slopes.of_top_k),
)


@lru_cache(maxsize=1000)
def top(k: int) -> Score:
    """Top-k accuracy for one k, named as in `top_5`."""
    return replace(
        TOP_K,
        name=f"top_{k}",
        aliases=(),
        k=k,
        compute=partial(TOP_K.compute, k=k),
        interval=ByInfluence(partial(slopes.of_top_k, k=k)),
    )


def k_of(score: Score) -> int | None:
    return score.k if isinstance(score, TopKScore) else None


LOSSES = (
    Score(
        name="log_loss",
        aliases=("cross_entropy", "logloss"),
        formula="mean of −ln(probability of the true class)",
        meaning="How surprised is the model by the truth? Confident mistakes cost most.",
        high=inf,
        better="lower",
        default=False,
        compute=lambda scored: scored.forecast.log_loss,
        interval=ByInfluence(slopes.of_log_loss),
    ),
    Score(
        name="brier",
        aliases=("brier_score",),
        formula="mean of (probability − outcome)², summed over classes if there are more than two",
        meaning="How far are the probabilities from what happened?",
        high=2,
        high_if_binary=1,
        better="lower",
        default=False,
        compute=lambda scored: scored.forecast.brier,
        interval=ByInfluence(slopes.of_brier),
    ),
)
OBSERVED_EXPECTED = Score(
    name="observed_expected",
    aliases=("oe_ratio",),
    formula="rows of the positive class / the sum of all rows' probabilities",
    meaning="Do as many events happen as the probabilities expect? Above 1, risks are too low.",
    undefined="every probability is 0",
    high=inf,
    better="neither",
    default=False,
    applies_to=lambda scored: scored.is_binary,
    compute=lambda scored: scored.forecast.observed_expected,
    interval=calibration.OF_RATIO,
)
FIT_SCORES = (
    FitScore(
        name="slope",
        aliases=("calibration_slope",),
        formula="the slope of a logistic regression of the outcome on the log-odds",
        meaning="Are the risks spread rightly? 1 is ideal, and below 1 they are too extreme.",
        undefined="a probability is 0 or 1, and not by rounding, or the classes do not overlap",
        low=-inf,
        high=inf,
        better="neither",
        default=False,
        applies_to=lambda scored: scored.is_binary,
        compute=lambda scored: scored.slope_fit.slope,
        interval=calibration.OF_SLOPE,
    ),
    FitScore(
        name="intercept",
        aliases=("calibration_intercept", "calibration_in_the_large"),
        formula="the intercept of that regression, with its slope held at 1",
        meaning="Are the risks right on the whole? 0 is ideal, and above 0 they are too low.",
        undefined="a probability is 0 or 1, and not by rounding, or only one class is true",
        low=-inf,
        high=inf,
        better="neither",
        default=False,
        applies_to=lambda scored: scored.is_binary,
        compute=lambda scored: scored.intercept_fit.intercept,
        interval=calibration.OF_INTERCEPT,
    ),
)
BIN_SCORES = (
    BinScore(
        name="ece",
        aliases=("expected_calibration_error",),
        formula="mean over bins of |mean score − observed share|, weighted by rows",
        meaning="When the model says 80%, how far from 80% of the time is it right, on average?",
        better="lower",
        compute=lambda bins: divide(np.nansum(bins.gaps * bins.weight), bins.weight.sum()),
    ),
    BinScore(
        name="mce",
        aliases=("maximum_calibration_error",),
        formula="the largest |mean score − observed share| of any bin",
        meaning="How far off are the probabilities where they are worst?",
        better="lower",
        compute=lambda bins: np.fmax.reduce(bins.gaps),
    ),
)
