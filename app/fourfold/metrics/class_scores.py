"""Scores of one class against the rest. To add a score, add an entry here."""

from math import inf
from operator import attrgetter
from typing import Literal

import numpy as np

from fourfold.metrics.counts import Counts, Floats, divide
from fourfold.metrics.score import Binomial, ClassScore, Ratio

NEVER_TRUE = "no row truly belongs to the class"
ALWAYS_TRUE = "every row truly belongs to the class"
NEVER_PREDICTED = "the class is never predicted"
ALWAYS_PREDICTED = "the class is predicted for every row"
UNSEEN = "the class is neither true nor predicted for any row"
ONE_SIDED = "the class is true for no row or for every row"


def share(part: str, rest: str) -> Binomial:
    """The formula part / (part + rest), of two of the four counts."""
    return Binomial(attrgetter(part, rest))


precision, npv = share("tp", "fp"), share("tn", "fn")
recall, fnr = share("tp", "fn"), share("fn", "tp")
specificity, fpr = share("tn", "fp"), share("fp", "tn")
fdr, false_omission_rate = share("fp", "tp"), share("fn", "tn")
jaccard = Binomial(lambda c: (c.tp, c.fp + c.fn))
prevalence = Binomial(lambda c: (c.support, c.fp + c.tn))
selection_rate = Binomial(lambda c: (c.predicted, c.fn + c.tn))


def fbeta(c: Counts, beta: float) -> Floats:
    # In this form, rounding cannot lift it above 1.
    return divide(c.tp, c.tp + (beta**2 * c.fn + c.fp) / (1 + beta**2))


def at_prevalence(c: Counts, positives: float) -> Counts:
    """The rates stay as measured, while the two classes are re-weighted."""
    tp, fn = (positives * rate(c) for rate in (recall, fnr))
    fp, tn = ((1 - positives) * rate(c) for rate in (fpr, specificity))
    return Counts(tp, fp, fn, tn)


def amount(
    name: str,
    formula: str,
    better: Literal["higher", "lower", "neither"],
    meaning: str,
    *aliases: str,
    rests_on: Literal["positives", "negatives", "all_rows"] = "positives",
) -> ClassScore:
    return ClassScore(
        name=name,
        aliases=aliases,
        formula=formula,
        meaning=meaning,
        better=better,
        high=inf,
        amount=True,
        ignores_true_negatives=name != "tn",
        rests_on=rests_on,
        compute=attrgetter(name),
    )


CLASS_SCORES = (
    amount("support", "TP + FN", "neither", "How many rows truly belong to the class?"),
    amount(
        "predicted",
        "TP + FP",
        "neither",
        "How many rows were predicted as the class?",
        "alerts",
        rests_on="all_rows",
    ),
    amount("tp", "TP", "higher", "True positives (hits): in the class, and predicted so."),
    amount(
        "fp",
        "FP",
        "lower",
        "False positives (false alarms): predicted, but not in the class.",
        rests_on="negatives",
    ),
    amount("fn", "FN", "lower", "False negatives (misses): in the class, but not predicted."),
    amount(
        "tn",
        "TN",
        "higher",
        "True negatives: not in the class, and not predicted as it.",
        rests_on="negatives",
    ),
    ClassScore(
        name="precision",
        aliases=("ppv", "positive_predictive_value"),
        formula="TP / (TP + FP)",
        meaning="When the model predicts the class, how often is it right?",
        undefined=NEVER_PREDICTED,
        takes_zero_division=True,
        ignores_true_negatives=True,
        rests_on="positives_or_alerts",
        compute=precision,
        interval=precision,
    ),
    ClassScore(
        name="recall",
        aliases=("tpr", "sensitivity", "true_positive_rate", "hit_rate"),
        also_as=("tpr",),
        formula="TP / (TP + FN)",
        meaning="Of the rows truly in the class, what share does the model find?",
        undefined=NEVER_TRUE,
        takes_zero_division=True,
        ignores_true_negatives=True,
        compute=recall,
        interval=recall,
    ),
    ClassScore(
        name="f1",
        aliases=("f1_score", "f_measure", "dice"),
        formula="2·TP / (2·TP + FP + FN)",
        meaning="Are precision and recall both high? It is their harmonic mean.",
        undefined=UNSEEN,
        takes_zero_division=True,
        ignores_true_negatives=True,
        rests_on="positives_or_alerts",
        compute=lambda c: divide(2 * c.tp, 2 * c.tp + c.fp + c.fn),
        interval=Binomial(jaccard.trials, lambda share: 2 * share / (1 + share)),
    ),
    ClassScore(
        name="specificity",
        aliases=("tnr", "true_negative_rate", "selectivity"),
        also_as=("tnr",),
        formula="TN / (TN + FP)",
        meaning="Of the rows outside the class, what share does the model leave alone?",
        undefined=ALWAYS_TRUE,
        rests_on="negatives",
        compute=specificity,
        interval=specificity,
    ),
    ClassScore(
        name="npv",
        aliases=("negative_predictive_value",),
        formula="TN / (TN + FN)",
        meaning="When the model rules the class out, how often is it right?",
        undefined=ALWAYS_PREDICTED,
        compute=npv,
        interval=npv,
    ),
    ClassScore(
        name="fpr",
        aliases=("false_positive_rate", "fall_out"),
        formula="FP / (FP + TN)",
        meaning="Of the rows outside the class, what share raises a false alarm?",
        undefined=ALWAYS_TRUE,
        better="lower",
        counted_by="fp",
        rests_on="negatives",
        compute=fpr,
        interval=fpr,
    ),
    ClassScore(
        name="fnr",
        aliases=("false_negative_rate", "miss_rate"),
        formula="FN / (FN + TP)",
        meaning="Of the rows truly in the class, what share does the model miss?",
        undefined=NEVER_TRUE,
        better="lower",
        counted_by="fn",
        ignores_true_negatives=True,
        compute=fnr,
        interval=fnr,
    ),
    ClassScore(
        name="fbeta",
        aliases=("f_beta",),
        formula="(1 + β²)·TP / ((1 + β²)·TP + β²·FN + FP)",
        meaning="Are precision and recall both high, when recall matters beta times as much?",
        undefined=UNSEEN,
        default=False,
        needs="beta",
        takes_zero_division=True,
        ignores_true_negatives=True,
        rests_on="positives_or_alerts",
        compute=fbeta,
    ),
    ClassScore(
        name="jaccard",
        aliases=("iou", "threat_score", "critical_success_index"),
        formula="TP / (TP + FP + FN)",
        meaning="Of the rows that are in the class or predicted so, what share is both?",
        undefined=UNSEEN,
        default=False,
        takes_zero_division=True,
        ignores_true_negatives=True,
        rests_on="positives_or_alerts",
        compute=jaccard,
        interval=jaccard,
    ),
    ClassScore(
        name="fdr",
        aliases=("false_discovery_rate",),
        formula="FP / (FP + TP)",
        meaning="When the model predicts the class, how often is it wrong?",
        undefined=NEVER_PREDICTED,
        better="lower",
        default=False,
        ignores_true_negatives=True,
        rests_on="positives_or_alerts",
        compute=fdr,
        interval=fdr,
    ),
    ClassScore(
        name="false_omission_rate",
        aliases=("for",),
        formula="FN / (FN + TN)",
        meaning="When the model rules the class out, how often is it wrong?",
        undefined=ALWAYS_PREDICTED,
        better="lower",
        default=False,
        compute=false_omission_rate,
        interval=false_omission_rate,
    ),
    ClassScore(
        name="informedness",
        aliases=("youden_j", "youden"),
        formula="recall − FPR",
        meaning="How much more often is the class predicted when it is true than when it is not?",
        undefined=ONE_SIDED,
        low=-1,
        default=False,
        compute=lambda c: recall(c) - fpr(c),
    ),
    ClassScore(
        name="markedness",
        aliases=("delta_p",),
        formula="precision + NPV − 1",
        meaning="How much more often is the class true when it is predicted than when it is not?",
        undefined="the class is predicted for no row or for every row",
        low=-1,
        default=False,
        rests_on="positives_or_alerts",
        compute=lambda c: precision(c) + npv(c) - 1,
    ),
    ClassScore(
        name="gmean",
        aliases=("g_mean", "geometric_mean"),
        formula="√(recall · specificity)",
        meaning="Does the model do well both inside and outside the class?",
        undefined=ONE_SIDED,
        default=False,
        compute=lambda c: np.sqrt(recall(c) * specificity(c)),
    ),
    ClassScore(
        name="prevalence",
        aliases=("base_rate",),
        formula="(TP + FN) / n",
        meaning="What share of all rows truly belongs to the class?",
        better="neither",
        default=False,
        rests_on="all_rows",
        compute=prevalence,
        interval=prevalence,
    ),
    ClassScore(
        name="selection_rate",
        aliases=("predicted_positive_rate", "alert_rate"),
        formula="(TP + FP) / n",
        meaning="What share of all rows is predicted as the class?",
        better="neither",
        default=False,
        counted_by="alerts",
        rests_on="all_rows",
        compute=selection_rate,
        interval=selection_rate,
    ),
    ClassScore(
        name="lift",
        formula="precision / prevalence",
        meaning="How many times richer in the class are the predicted rows than all rows?",
        undefined="the class is never predicted or never true",
        high=inf,
        default=False,
        rests_on="positives_or_alerts",
        compute=lambda c: divide(precision(c), divide(c.support, c.total)),
    ),
    ClassScore(
        name="lr_positive",
        aliases=("positive_likelihood_ratio", "lr+"),
        formula="recall / FPR",
        meaning="By what factor does predicting the class multiply its odds?",
        undefined="the class has no false positives or no true rows",
        high=inf,
        default=False,
        compute=lambda c: divide(recall(c), fpr(c)),
        interval=Ratio("recall", "fpr"),
    ),
    ClassScore(
        name="lr_negative",
        aliases=("negative_likelihood_ratio", "lr-"),
        formula="FNR / specificity",
        meaning="By what factor does ruling the class out multiply its odds?",
        undefined="the class has no true negatives or no true rows",
        high=inf,
        better="lower",
        default=False,
        compute=lambda c: divide(fnr(c), specificity(c)),
        interval=Ratio("fnr", "specificity"),
    ),
    ClassScore(
        name="diagnostic_odds_ratio",
        aliases=("dor",),
        formula="(TP · TN) / (FP · FN)",
        meaning="How many times higher are the odds of a prediction inside the class than outside?",
        undefined="the class has no false positives or no false negatives",
        high=inf,
        default=False,
        compute=lambda c: divide(c.tp, c.fn) * divide(c.tn, c.fp),
    ),
)
