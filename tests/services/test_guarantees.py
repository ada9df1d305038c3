"""Thresholds that are guaranteed on new rows."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.support import (
    SEEDS,
    risks,
)

PRECISE = {"maximize": "recall", "subject_to": {"precision": {"min": 0.9}}, "guarantee": 0.95}


def certified_rows(hits, scores, target=0.9, risk=0.05):
    """Wiens' procedure, one row at a time: the numbers of top rows that it certifies."""
    order = np.argsort(-np.array(scores))
    hits, scores = np.cumsum(np.array(hits)[order]), np.array(scores)[order]
    first = int(np.ceil(np.log(risk / 5) / np.log(target)))
    starts = [first * 2**step for step in range(20) if first * 2**step <= len(hits)]
    budget, found = 0, []
    for k in range(first, len(hits) + 1):
        budget += (k in starts) * risk / len(starts)
        if k < len(hits) and scores[k] == scores[k - 1]:
            continue
        if stats.binom.sf(hits[k - 1] - 1, k, target) <= budget:
            found.append(k)
        else:
            budget = 0
    return found


@settings(max_examples=10)
@given(random=SEEDS, digits=st.sampled_from([1, 6]))
def test_a_guarantee_of_precision_is_the_fixed_sequence_test(api, random, digits):
    rows = risks(random, 600, digits)
    reply = api.post(**rows, threshold=PRECISE)
    if not (found := certified_rows(*rows.values())):
        assert api.refused(reply)["field"] == "threshold.guarantee"
        return
    top = np.argsort(-np.array(rows["y_score"]))[: found[-1]]
    assert api.accepted(reply)["binary"]["tp"] == np.array(rows["y_true"])[top].sum()

    is_right = np.equal(rows["y_true"], np.array(rows["y_score"]) >= 0.5)
    sure = np.maximum(rows["y_score"], np.round(1 - np.array(rows["y_score"]), 9))
    section = api.report(**rows, abstain={"min_accuracy": 0.9, "guarantee": 0.95})["abstention"]
    assert section["coverage"] == max([0, *certified_rows(is_right, sure)]) / 600


@pytest.mark.parametrize(
    ("rule", "count", "expected"),
    [
        # Of 100 rows, 96 hits show a share of 0.9 at 95%, and 95 do not.
        ({"minimize": "fpr", "subject_to": {"recall": {"min": 0.9}}}, "tp", 96),
        ({"minimize": "fpr", "subject_to": {"fnr": {"max": 0.1}}}, "tp", 96),
        ({"maximize": "recall", "subject_to": {"fpr": {"max": 0.1}}}, "fp", 4),
        ({"maximize": "recall", "subject_to": {"specificity": {"min": 0.9}}}, "fp", 4),
    ],
)
def test_a_guarantee_of_recall_or_fpr_is_the_exact_binomial_bound(api, rule, count, expected):
    assert stats.binom.sf(95, 100, 0.9) <= 0.05 < stats.binom.sf(94, 100, 0.9)
    rows = {"y_true": [0, 1] * 100, "y_score": [*range(200)], "score_kind": "raw"}
    assert api.report(**rows, threshold=rule | {"guarantee": 0.95})["binary"][count] == expected


def test_a_guarantee_for_several_labels_shares_its_risk_among_them(api):
    assert stats.binom.sf(96, 100, 0.9) <= 0.05 / 3 < stats.binom.sf(95, 100, 0.9)
    rows = {
        "y_true": [[0] * 3, [1] * 3] * 100,
        "y_score": [[row, row + 1, row] for row in range(200)],
    }
    rule = {"minimize": "fpr", "subject_to": {"recall": {"min": 0.9}}, "guarantee": 0.95}
    report = api.report("multilabel", **rows, format="indicators", score_kind="raw", threshold=rule)
    assert [each["tp"] for each in report["per_class"]] == [97] * 3


def test_as_many_rows_as_a_refusal_asks_for_give_the_guarantee(api):
    rows = {"y_true": [1, 0, 0], "y_score": [0.9, 0.9, 0.1], "threshold": PRECISE}
    detail = api.refusal(**rows, count=[19, 1, 20])["detail"]
    times = int(re.search(r"About ([\d,]+) rows", detail)[1].replace(",", "")) // 40 + 1
    assert times < 20
    report = api.report(**rows, count=[19 * times, times, 20 * times])
    assert report["threshold"] == {"value": 0.9, "source": "chosen", "guarantee": 0.95}


def test_only_the_certified_bound_passes_on_the_guarantee(api):
    rows = risks(np.random.default_rng(0), 2000) | {"threshold": PRECISE, "confidence_level": 0.95}
    checks = [{"score": "precision", "min": bound} for bound in (0.9, 0.8, 0.905)]
    checks += [{"score": "recall", "min": 0.1}, {"score": "precision", "min": 0.8, "each": "g"}]

    def statuses(**more):
        report = api.report(**rows | more, slices={"g": [1] * 2000}, require=checks)
        return [check["status"] for check in report["gate"]["checks"]]

    assert statuses() == ["pass", "pass", "inconclusive", "inconclusive", "inconclusive"]
    assert "pass" not in statuses(confidence_level=0.99)
    skipping = {"y_score": [None] * 5 + rows["y_score"][5:], "missing_prediction": "drop"}
    assert "pass" not in statuses(**skipping)


@pytest.mark.parametrize(
    "more",
    [
        {"sample_weight": [1, 2]},
        {"prevalence": 0.01},
        {"cluster": [1, 2], "confidence_level": 0.95},
        {"missing_truth": "estimate", "strata": [1, 1]},
        {"threshold": {"maximize": "f1", "guarantee": 0.95}},
        {"threshold": PRECISE | {"subject_to": {"precision": {"max": 0.9}}}},
        {"threshold": PRECISE | {"subject_to": {"precision": {"min": 1}}}},
        {"threshold": PRECISE | {"subject_to": {"f1": {"min": 0.9}}}},
    ],
)
def test_a_guarantee_that_cannot_be_given_is_refused(api, more):
    request = {"y_true": [0, 1], "y_score": [0.1, 0.9], "threshold": PRECISE} | more
    assert api.refusal(**request)["field"] == "threshold.guarantee"
