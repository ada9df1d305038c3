"""Scores of all rows that have a prediction, whether or not they have a label."""

from math import inf, nan
from operator import attrgetter

import numpy as np

from fourfold.metrics.counts import Counts, Floats, divide
from fourfold.metrics.intervals.distributions import normal_margin
from fourfold.metrics.score import OfTraffic, TrafficScore

# The level at which a share flagged outside FPR to recall is no longer chance.
CONTRADICTED = 0.01
# In fewer rows, chance alone often takes the stability index past 0.25.
FEWEST_FOR_PSI = 100

SELECTION_RATE = TrafficScore(
    name="selection_rate",
    aliases=("predicted_positive_rate", "alert_rate"),
    formula="rows predicted as the positive class / n",
    meaning="What share of all rows is flagged, whether or not they have a label?",
    undefined="there are no rows",
    counted_by="alerts",
    compute=lambda traffic: divide(traffic.flagged, traffic.n),
    interval=OfTraffic(),
)
ALERTS = TrafficScore(
    name="alerts",
    formula="rows predicted as the positive class",
    meaning="How many of all rows are flagged, whether or not they have a label?",
    high=inf,
    amount=True,
    compute=attrgetter("flagged"),
)
TRUE_RATE = TrafficScore(
    name="true_rate",
    formula="Σ a stratum's share of all rows · its labelled rows' share of positives; from a test "
    "set, (selection_rate − FPR) / (recall − FPR)",
    meaning="What share of all rows is truly positive, once the model's mistakes are allowed for?",
    undefined="a stratum has no label, or its test set cannot explain what the model flags",
    needs="missing_truth",
    compute=lambda estimator: estimator.true_rate(),
    interval=OfTraffic(),
)
MEAN_SCORE = TrafficScore(
    name="mean_score",
    formula="Σ scores / n",
    meaning="How high does the model score all rows, on average?",
    undefined="there are no rows",
    low=-inf,
    high=inf,
    compute=lambda traffic: divide(traffic.score_total, traffic.n),
)
PSI = TrafficScore(
    name="psi",
    aliases=("population_stability_index",),
    formula="Σ (share − the reference's) · ln(share / the reference's), over ten quantiles of the "
    "reference's scores, or else over the predicted labels",
    meaning="How far has the output drifted from the reference group's? From 0.25 it is far.",
    undefined=f"the group or its reference has fewer than {FEWEST_FOR_PSI} rows",
    high=inf,
    needs="reference",
    compute=attrgetter("psi"),
)
ROWS = TrafficScore(
    name="n",
    formula="rows with a prediction",
    meaning="How many rows did the model predict?",
    high=inf,
    amount=True,
    compute=attrgetter("n"),
)
LABELLED = TrafficScore(
    name="labelled",
    formula="rows with a true label / n",
    meaning="What share of all rows has a label?",
    undefined="there are no rows",
    compute=lambda traffic: divide(traffic.labelled, traffic.n),
)
TRAFFIC_SCORES = (ROWS, LABELLED, ALERTS, SELECTION_RATE, MEAN_SCORE, PSI, TRUE_RATE)


def stability_index(rows: Floats, reference: Floats) -> float:
    """From the rows in each bin. A bin that only one side fills has half a row on the other."""
    if not (rows.any() and reference.any()):
        return nan
    filled = rows + reference > 0
    own, usual = (np.maximum(each[filled], 0.5) / each.sum() for each in (rows, reference))
    return float(np.sum((own - usual) * np.log(own / usual)))


def corrected_rate(flagged: float, rows: float, test: Counts) -> float:
    """Rogan and Gladen (1978). NaN for a model that is no better than chance, or one that surely
    errs otherwise on these rows than on its test set."""
    recall, fpr = divide(test.tp, test.support), divide(test.fp, test.fp + test.tn)
    if not recall > fpr:
        return nan
    rate = float((divide(flagged, rows) - fpr) / (recall - fpr))
    if not 0 <= rate <= 1:
        low, high = _lang_reiczigel(flagged, rows, test, CONTRADICTED)
        if high < 0 or low > 1:
            return nan
    return float(np.clip(rate, 0, 1))


def corrected_rate_interval(flagged: float, rows: float, test: Counts, alpha: float) -> Floats:
    """One whose centre lies beyond 0 or 1 is moved there, or clipping could leave it no width."""
    ends = _lang_reiczigel(flagged, rows, test, alpha)
    centre = ends.mean()
    return np.asarray(np.clip(ends + (np.clip(centre, 0, 1) - centre), 0, 1))


def _lang_reiczigel(flagged: float, rows: float, test: Counts, alpha: float) -> Floats:
    """Lang and Reiczigel (2014), which allows for the errors of recall and FPR too."""
    z = normal_margin(1, alpha)
    rows += z**2
    apparent = (flagged + z**2 / 2) / rows
    positives, negatives = test.support + 2, test.fp + test.tn + 2
    recall, specificity = (test.tp + 1) / positives, (test.tn + 1) / negatives
    informedness = recall + specificity - 1
    if informedness <= 0:
        return np.array([0.0, 1.0])
    rate = (apparent + specificity - 1) / informedness
    of_recall = recall * (1 - recall) / positives
    of_specificity = specificity * (1 - specificity) / negatives
    centre = rate + 2 * z**2 * (rate * of_recall - (1 - rate) * of_specificity)
    of_test_set = rate**2 * of_recall + (1 - rate) ** 2 * of_specificity
    variance = apparent * (1 - apparent) / rows + of_test_set
    margin = z * np.sqrt(variance) / informedness
    return np.array([centre - margin, centre + margin])
