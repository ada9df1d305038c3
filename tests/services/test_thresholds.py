import json
import re
from fractions import Fraction
from math import nextafter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.api.examples import EXAMPLES
from fourfold.schemas.paths import IN_RULES
from tests.files import parquet
from tests.support import assert_close, assert_same, codes, scored_rows, without

ROWS = {"y_true": [1, 0, 1, 1, 0, 0], "y_score": [0.9, 0.8, 0.7, 0.4, 0.4, 0.1]}
COSTS = {"fp": 2, "fn": 5}

# In exact arithmetic, so that ties are ties.
FORMULAS = {
    "recall": lambda tp, fp, fn, tn: tp / (tp + fn),
    "precision": lambda tp, fp, fn, tn: tp / (tp + fp),
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "predicted": lambda tp, fp, fn, tn: tp + fp,
    "accuracy": lambda tp, fp, fn, tn: (tp + tn) / (tp + fp + fn + tn),
    "balanced_accuracy": lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    "cost": lambda tp, fp, fn, tn: 2 * fp + 5 * fn,
    # MCC times its own size, which orders thresholds alike and needs no square root.
    "mcc": lambda tp, fp, fn, tn: (
        (tp * tn - fp * fn)
        * abs(tp * tn - fp * fn)
        / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    ),
}


def brute_force(rows, objective, sign, constraint, low, high):
    weights = [Fraction(str(w)) for w in rows["sample_weight"] or [1] * len(rows["y_true"])]
    table = [row for row in zip(rows["y_true"], rows["y_score"], weights, strict=True) if row[2]]
    cuts, found = {score for _, score, _ in table}, []
    for cut in [*cuts, nextafter(max(cuts), 2)]:
        counts = [
            sum((w for true, score, w in table if (true, score >= cut) == cell), Fraction(0))
            for cell in ((1, True), (0, True), (1, False), (0, False))
        ]
        try:
            if low <= FORMULAS[constraint](*counts) <= high:
                found.append((sign * FORMULAS[objective](*counts), cut))
        except ZeroDivisionError:
            continue
    return max(found)[1] if found else None


@given(
    scored_rows(),
    st.sampled_from(list(FORMULAS)),
    st.sampled_from([1, -1]),
    st.sampled_from([("recall", 0, 1), ("precision", 0.59375, 1), ("predicted", 1, 4.03125)]),
)
def test_the_choice_equals_brute_force_and_can_be_sent_back(api, rows, objective, sign, constraint):
    name, low, high = constraint
    rule = {
        "maximize" if sign > 0 else "minimize": objective,
        "subject_to": {name: {"min": low, "max": high}},
    }
    expected = brute_force(rows, objective, sign, *constraint)
    if expected is None:
        assert api.refusal(**rows, threshold=rule, costs=COSTS)["code"] == "impossible_rule"
        return
    report = api.report(**rows, threshold=rule, costs=COSTS)
    assert report["threshold"] == {"value": expected, "source": "chosen"}
    assert "threshold_fitted" in codes(report)
    again = api.report(**rows, threshold=expected, costs=COSTS)
    assert without(again, "threshold", "findings") == without(report, "threshold", "findings")


@pytest.mark.parametrize("path", IN_RULES, ids=str)
def test_every_registered_score_can_be_the_objective(api, path):
    options = {"beta": 2, "costs": COSTS, "missing_truth": "drop"}
    report = api.report(**ROWS, **options, threshold={"maximize": str(path)})
    reports = [
        api.report(**ROWS, **options, scores="all", threshold=cut) for cut in (1, *ROWS["y_score"])
    ]
    values = [each[path.section][path.score.name] for each in reports]
    assert_close(report[path.section][path.score.name], max(v for v in values if v is not None))


def test_a_budget_never_splits_a_tie(api):
    rule = {"maximize": "tpr", "subject_to": {"binary.predicted": {"max": 4}}}
    assert api.report(**ROWS, threshold=rule)["binary"]["predicted"] == 3


def test_flagging_nothing_can_be_cheapest(api):
    costs = [{"actual": 0, "predicted": 1, "cost": 9}, {"actual": 1, "predicted": 0, "cost": 1}]
    report = api.report(
        y_true=[0, 1], y_score=[1, 0.5], threshold={"minimize": "cost"}, costs=costs
    )
    assert (report["threshold"]["value"], report["overall"]["cost"]) == (nextafter(1, 2), 1)


@pytest.mark.parametrize(
    ("name", "threshold", "alerts"),
    [("alert_budget", 0.4, 490), ("cheapest_threshold", 0.05, 2490)],
)
def test_the_fraud_examples(api, name, threshold, alerts):
    report = api.report(**EXAMPLES["evaluate"][name]["value"])
    assert (report["threshold"]["value"], report["binary"]["predicted"]) == (threshold, alerts)


@pytest.mark.parametrize(
    ("rule", "field", "words"),
    [
        (
            {"maximize": "f1", "subject_to": {"recall": {"min": 1}, "precision": {"min": 0.9}}},
            "threshold.subject_to",
            "nearest is 0.4, where recall is 1 (wanted at least 1), precision is 0.6",
        ),
        ({}, "threshold", "exactly one"),
        ({"maximize": "recal"}, "threshold.maximize", "Did you mean recall?"),
        ({"maximize": "roc_auc"}, "threshold.maximize", "threshold changes"),
        ({"minimize": "cost"}, "costs", "required"),
        ({"maximize": "fbeta"}, "beta", "required"),
        ({"maximize": "f1", "subject_to": {"x": {"min": 1}}}, "threshold.subject_to.x", "not a"),
        ({"maximize": "f1", "subject_to": {"fp": {}}}, "threshold.subject_to.fp", "min, max"),
    ],
)
def test_bad_rules(api, rule, field, words):
    problem = api.refusal(**ROWS, threshold=rule)
    assert problem["field"] == field
    assert words in problem["detail"]


@pytest.mark.parametrize(
    ("change", "rule", "expected"),
    [
        # 0.7 − 0.2 is a hair under 0.5 in floats.
        (
            {"count": [7, 2, 0, 3, 8, 0], "y_score": [0.9, 0.9, 0, 0.1, 0.1, 0]},
            {"maximize": "recall", "subject_to": {"youden": {"min": 0.5}}},
            0.9,
        ),
        (
            {"count": [1, 0, 1, 0, 0, 10**6], "costs": {"fp": 1e9, "fn": 1}},
            {"minimize": "cost"},
            0.7,
        ),
        (
            {"sample_weight": [1e17, 1, 1, 1, 1, 1]},
            {"minimize": "fp", "subject_to": {"fn": {"max": 0}}},
            0.4,
        ),
    ],
)
def test_rounding_neither_hides_nor_invents_a_choice(api, change, rule, expected):
    assert api.report(**ROWS | change, threshold=rule)["threshold"]["value"] == expected


@pytest.mark.parametrize("format", ["markdown", "html"])
@pytest.mark.parametrize("score", [2 / 3, 0.9999996, 1e-7 / 3])
def test_the_threshold_in_a_heading_can_be_sent_back(api, format, score):
    rows = {"y_true": [1, 0], "y_score": [score, 0]}
    page = api.rendered(format, **rows, threshold={"maximize": "f1"})
    [shown] = re.findall(r"threshold (\S+) \(chosen", page)
    assert api.report(**rows, threshold=json.loads(shown))["binary"]["recall"] == 1


@pytest.mark.parametrize("width", [np.float16, np.float32])
def test_thresholds_and_bins_are_in_the_scores_own_precision(api, width):
    rows = {"y_true": [1, 1, 0, 0, 1], "y_score": [0.7, 1, 0.1, 0, 0.3]}
    file = parquet(rows | {"y_score": np.array(rows["y_score"], width)})
    for threshold in (0.7, 0.1, 1e-50, nextafter(1, 2), {"maximize": "f1"}):
        got = api.file_report(file, y_score="y_score", options={"threshold": threshold})
        assert_same(got, api.report(**rows, threshold=threshold), 3 * float(np.finfo(width).eps))
        assert got["threshold"]["value"] in (threshold, 0.3)
    nothing = api.file_report(file, y_score="y_score", options={"threshold": {"minimize": "tp"}})
    again = {"threshold": nothing["threshold"]["value"]}
    assert api.file_report(file, y_score="y_score", options=again)["binary"]["predicted"] == 0
