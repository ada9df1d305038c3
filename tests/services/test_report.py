import gc
from math import sqrt

import pytest

from fourfold.api.examples import EXAMPLES
from fourfold.operations import OPERATIONS
from tests.support import assert_close, codes


def test_thirty_rows(api):
    report = api.report(**EXAMPLES["evaluate"]["thirty_rows"]["value"])
    assert repr(report["confusion_matrix"]["counts"]) == "[[7, 10], [5, 8]]"
    assert (report["task"], report["n"], report["overall"]["accuracy"]) == ("binary", 30, 0.5)
    scores = [report["binary"][name] for name in ("precision", "recall", "f1")]
    assert_close(scores, [0.4444, 0.6154, 0.5161], 5e-5)


def test_fake_news(api):
    binary = api.report("counts", **EXAMPLES["counts"]["fake_news"]["value"])["binary"]
    assert_close(
        [binary[rate] for rate in ("tpr", "fpr", "tnr", "fnr")], [0.933, 0.4, 0.6, 0.067], 5e-4
    )


def test_card_fraud_never_flagged(api):
    report = api.report(**EXAMPLES["evaluate"]["card_fraud"]["value"])
    assert_close(report["overall"]["accuracy"], 1 - 492 / 284_807)
    assert [report["binary"][name] for name in ("recall", "f1", "precision")] == [0, 0, None]
    assert codes(report)[:3] == ["no_better_than_majority", "imbalanced", "undefined_score"]
    assert "99.83%" in report["findings"][0]["message"]
    assert any("never predicted" in finding["message"] for finding in report["findings"])


def test_a_good_model_has_no_findings(api):
    assert api.report("counts", tp=40, fp=3, fn=2, tn=55)["findings"] == []


def test_labels_that_share_nothing(api):
    assert codes(api.report(y_true=["yes", "no"], y_pred=["Y", "N"]))[0] == "labels_disjoint"
    assert "labels_disjoint" not in codes(api.report(y_true=["a", "a"], y_pred=["b", "c"]))


@pytest.mark.parametrize(
    ("tn", "fp", "fn", "tp"), [(5 * 10**9, 10**9, 3 * 10**9, 7 * 10**9), (4 * 10**15, 2, 1, 5)]
)
def test_huge_counts_keep_their_digits(api, tn, fp, fn, tp):
    report = api.report("counts", tp=tp, fp=fp, fn=fn, tn=tn)
    exact = (tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    assert_close(report["overall"]["mcc"], exact)
    assert report["n"] == tp + fp + fn + tn


def test_a_tiny_weight_beside_a_huge_one_is_not_lost(api):
    report = api.report(y_true=[1, 0, 0], y_pred=[1, 0, 1], sample_weight=[1e20, 0.3, 0.1])
    assert_close(report["binary"]["specificity"], 0.75)


def test_a_subset_keeps_the_mistakes_outside_it(api):
    report = api.report(y_true=[*"aabxx"], y_pred=[*"axbbx"], labels=["b", "a"])
    assert report["confusion_matrix"]["counts"] == [[1, 0], [0, 1]]
    assert report["confusion_matrix"]["partial"] is True
    assert [(entry["fp"], entry["fn"]) for entry in report["per_class"]] == [(1, 0), (0, 1)]
    assert report["overall"]["accuracy"] == 0.6
    assert "rows_outside_labels" in codes(report)


def test_ignoring_a_class_never_pays(api):
    rows = {"y_true": [*"aaab"], "y_pred": [*"aaaa"], "scores": ["fdr", "lift"]}
    macro = api.report(**rows)["macro"]
    assert (macro["precision"], macro["fdr"]) == (0.375, 0.625)
    assert "lift" not in macro
    assert api.report(**rows, zero_division="skip")["macro"]["precision"] == 0.75


def test_top_confusions_are_the_ten_commonest(api):
    rows = {"y_true": [*range(12)], "y_pred": [*range(1, 13)], "count": [*range(1, 13)]}
    report = api.report(**rows, accept=["labels_disjoint"])
    assert report["top_confusions"] == [
        {"actual": count - 1, "predicted": count, "count": count} for count in range(12, 2, -1)
    ]


def test_many_classes_give_a_sparse_matrix(api):
    rows = {"y_true": [*range(5001), 0], "y_pred": [*range(5001), 7]}
    table = api.report(**rows, normalize="true", matrix_rows="predicted")["confusion_matrix"]
    assert "counts" not in table
    assert len(table["cells"]) == 5002
    assert table["cells"][7:9] == [[7, 0, 1], [7, 7, 1]]
    assert table["normalized"][7] == [7, 0, 0.5]
    assert api.refusal(**rows, matrix_format="dense")["field"] == "matrix_format"


def test_findings_stay_small_with_many_long_labels(api):
    names = [f"{index:04}" * 250 for index in range(400)]
    report = api.report(y_true=names[:200], y_pred=names[:199:-1], scores="all")
    assert sum(len(finding["message"]) for finding in report["findings"]) < 4000


@pytest.mark.parametrize(("name", "example"), [(o, e) for o in EXAMPLES for e in EXAMPLES[o]])
def test_no_reference_cycle_keeps_a_requests_data(name, example):
    request = EXAMPLES[name][example]["value"] | {"confidence_level": 0.9}
    job = OPERATIONS[name].job(request)
    job.run().to_json()
    gc.collect()
    job.run().to_json()
    assert gc.collect() == 0
