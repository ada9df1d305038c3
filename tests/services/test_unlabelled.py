"""Rows without labels: traffic, estimates from a stratified sample, and from a test set."""

from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from tests.benchmarks.doubts import doubted_logs
from tests.files import delimited
from tests.support import SEEDS, assert_close, assert_same, codes, repeated, without

JUDGE = {
    "y_true": [1, 1, 0, 0, None, None],
    "y_pred": [1, 0, 1, 0, 1, 0],
    "count": [60, 10, 5, 25, 3000, 2000],
}
AUDIT = {
    "y_true": [1, 0, None, 0, None],
    "y_pred": [1, 1, 1, 0, 0],
    "count": [400, 100, 4500, 500, 994_500],
}
LATE = {
    "y_true": [1, 0, 1, 0, None, None],
    "y_pred": [1, 0, 1, 0, 1, 0],
    "count": [25, 75, 15, 5, 10, 70],
    "slices": {"week": [*"aabbbb"]},
    "missing_truth": "drop",
    "accept": ["labels_not_random"],
}


def causes(report):
    return [(check["status"], check.get("cause")) for check in report["gate"]["checks"]]


def test_two_weeks_that_flag_alike_show_no_gap_whatever_is_labelled(api):
    [weeks] = api.report(**LATE)["slices"]
    assert [group["traffic"]["labelled"] for group in weeks["groups"]] == [1, 0.2]
    assert weeks["groups"][1]["binary"]["predicted"] == 15
    gaps = {gap["score"]: gap["difference"] for gap in weeks["gaps"]}
    assert gaps["traffic.selection_rate"] == 0
    check = {"score": "alert_rate", "each": "week", "max": 0.3}
    assert api.report(**LATE, require=[check])["gate"]["status"] == "pass"


def test_with_no_label_there_is_traffic_and_no_score_passes(api):
    checks = [{"score": "selection_rate", "max": 0.3}, {"score": "recall", "min": 0.1}]
    rows = {"y_true": [None] * 4, "y_score": [0.9, 0.2, 0.1, 0.2], "missing_truth": "drop"}
    report = api.report(**rows, require=checks)
    assert (report["n"], codes(report), "overall" in report) == (0, ["no_labels"], False)
    assert_close(report["traffic"]["mean_score"], 0.35)
    assert causes(report) == [("pass", None), ("inconclusive", "no_rows")]


def test_drift_of_scores_is_over_the_references_deciles(api):
    usual, later = np.arange(100) / 100, np.arange(100) / 100
    later[:5] = 0.95
    report = api.report(
        y_true=[None] * 200,
        y_score=[*usual.tolist(), *later.tolist()],
        slices={"week": repeated([1, 2], [100, 100])},
        reference={"week": 1},
        missing_truth="drop",
    )
    found = [group["traffic"]["psi"] for group in report["slices"][0]["groups"]]
    assert_close(found, [0, 0.05 * log(2) + 0.05 * log(1.5)])


def test_dropping_the_rest_of_an_audit_is_doubted_and_the_advice_is_right(api):
    refusal = api.refusal(**AUDIT, missing_truth="drop")
    assert refusal["code"] == "labels_not_random"
    assert '"missing_truth": "estimate"' in refusal["detail"]
    report = api.report(**AUDIT, missing_truth="estimate")
    assert (report["n"], report["binary"]["tp"], report["binary"]["tn"]) == (1000, 4000, 995_000)
    assert report["intervals"]["binary"]["recall"][0] < 0.45


def test_a_slice_that_only_restates_the_prediction_explains_nothing(api):
    bands = {"band": ["high"] * 3 + ["low"] * 2}
    assert api.refusal(**AUDIT, slices=bands, missing_truth="drop")["code"] == "labels_not_random"


def test_logs_with_late_labels_and_drift_are_not_doubted():
    assert list(doubted_logs(60)) == []


def test_a_sample_by_score_band_needs_its_strata(api):
    rows = {
        "y_true": [1, 0, None, 1, 0, None, 1, 0, None],
        "y_score": repeated([0.9, 0.4, 0.01], [3, 3, 3]),
        "count": [80, 20, 100, 30, 70, 900, 1, 99, 99_900],
        "missing_truth": "estimate",
    }
    assert api.refusal(**rows)["code"] == "labels_not_random"
    in_percent = api.refusal(**rows, strata=rows["y_score"], buckets={"strata": [10, 50]})
    assert 'in the stratum "under 10"' in in_percent["detail"]
    report = api.report(**rows, strata=rows["y_score"], buckets={"strata": [0.1, 0.5]})
    assert_close(report["binary"]["recall"], 160 / (160 + 300 + 1000))


def test_large_strata_are_checked_though_others_hold_more_labels(api):
    rows = {"y_true": [1, None, 1, None, 0, None] * 3, "strata": repeated([*"abc"], [6] * 3)}
    rows |= {"y_score": repeated([0.9, 0.4, 0.01], [2] * 3) * 3}
    rows |= {"count": [500, 500, 10, 990, 100, 900] * 3, "missing_truth": "estimate"}
    assert api.refusal(**rows)["code"] == "labels_not_random"


def test_counted_rows_are_doubted_as_the_rows_written_out_are(api):
    rows = {
        "y_true": [0, None] + [1, None] * 3,
        "y_score": repeated([0.01, 0.2, 0.3, 0.4], [2] * 4),
    }
    count = [500, 500] + [1, 99] * 3
    written_out = {name: repeated(column, count) for name, column in rows.items()}
    for request in (rows | {"count": count}, written_out):
        detail = api.refusal(**request, missing_truth="estimate")["detail"]
        assert "a label for 50% of the rows with lower scores" in detail


def test_with_only_alerts_labelled_precision_stands_and_recall_passes_no_gate(api):
    rows = {"y_true": [1, 0, None], "y_pred": [1, 1, 0], "count": [80, 20, 9900]}
    checks = [{"score": name, "min": 0.5} for name in ("precision", "recall", "accuracy")]
    report = api.report(**rows, missing_truth="estimate", zero_division=1, require=checks)
    assert (report["binary"]["precision"], report["binary"]["recall"]) == (0.8, None)
    assert "stratum_unlabelled" in codes(report)
    assert causes(report) == [("pass", None), *[("inconclusive", "no_rows")] * 2]


def test_the_land_cover_map_of_olofsson_and_others(api):
    """Tables 8 and 9 of "Good practices for estimating area and assessing accuracy" (2014)."""
    sample = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    pixels = np.array([200_000, 150_000, 3_200_000, 6_450_000])
    report = api.report(
        y_true=[*range(4)] * 4 + [None] * 4,
        y_pred=[*repeated(range(4), [4] * 4), *range(4)],
        count=[*sample.ravel().tolist(), *(pixels - sample.sum(axis=1)).tolist()],
        missing_truth="estimate",
    )
    assert_close([each["recall"] for each in report["per_class"]], [0.75, 0.85, 0.93, 0.96], 0.003)
    assert_close(report["intervals"]["overall"]["accuracy"], [0.946 - 0.018, 0.946 + 0.018], 0.003)


def test_the_interval_of_a_stratified_rate_by_hand(api):
    """The end with more room, the rows that the judge fails, gains ¼ or ¾ of a positive."""
    report = api.report(**JUDGE, missing_truth="estimate")
    shares, expected = np.array([3065, 2035]) / 5100, []
    for hits, labelled, level in (([60.25, 10], [66, 35], 0.025), ([60, 10.75], [65, 36], 0.975)):
        rates = np.divide(hits, labelled)
        mean = shares @ rates
        variance = shares**2 @ (rates * (1 - rates) / np.subtract(labelled, 1))
        variance += shares @ (rates - mean) ** 2 / 5100
        size = mean * (1 - mean) / variance - 1
        expected.append(stats.beta.ppf(level, mean * size, (1 - mean) * size))
    assert_close(report["traffic"]["true_rate"], shares @ [60 / 65, 10 / 35])
    assert_close(report["intervals"]["traffic"]["true_rate"], expected, 1e-9)


def test_a_test_set_corrects_the_share_flagged(api):
    report = api.report(**JUDGE, missing_truth="estimate_from_test_set")
    assert (report["traffic"]["n"], report["binary"]["recall"]) == (5000, 6 / 7)
    assert_close(report["traffic"]["true_rate"], (0.6 - 1 / 6) / (6 / 7 - 1 / 6))
    # By Lang and Reiczigel's formula, worked apart from this code.
    assert_close(report["intervals"]["traffic"]["true_rate"], [0.5081, 0.732], 1e-4)
    text = api.rendered("markdown", **JUDGE, missing_truth="estimate_from_test_set")
    assert "predicts 1 for 60% of 5,000 rows. About 63% truly are 1 (51% to 73%)." in text


@pytest.mark.parametrize(
    ("count", "rate", "code"),
    [
        ([30, 30, 20, 20, 10, 10], None, "no_better_than_chance"),
        ([9, 1, 3, 7, 1, 9], 0, "rate_clipped"),
    ],
)
def test_a_test_set_that_cannot_explain_the_traffic_says_so(api, count, rate, code):
    report = api.report(**JUDGE | {"count": count}, missing_truth="estimate_from_test_set")
    assert (report["traffic"]["true_rate"], code in codes(report)) == (rate, True)


def sampled_rows(random, size):
    """Four rows of each kind, of which the first has a label and the others may."""
    cells = np.indices((size, 2, 2, 4)).reshape(4, -1)
    truth = np.where(random.random(cells.shape[1]) < 0.6, cells[0], cells[3] % size)
    has_label = (cells[3] == 0) | (random.random(len(truth)) < 0.5)
    rows = {"y_true": np.where(has_label, truth, None), "y_pred": cells[0], "strata": cells[1]}
    rows |= {"site": cells[2], "count": random.integers(1, 6, len(truth))}
    return {name: values.tolist() for name, values in rows.items()}


def weighed(rows, chosen):
    """For scikit-learn: the labelled rows among those chosen, and what each stands for."""
    columns = {name: np.array(values)[chosen] for name, values in rows.items()}
    has_label, count = columns["y_true"] != None, columns["count"]  # noqa: E711
    stratum = 2 * columns["y_pred"] + columns["strata"]
    weight = np.bincount(stratum, count) / np.bincount(stratum, count * has_label)
    return {
        "y_true": columns["y_true"][has_label].astype(int),
        "y_pred": columns["y_pred"][has_label],
        "sample_weight": (count * weight[stratum])[has_label],
    }


@settings(max_examples=10)
@given(random=SEEDS, size=st.sampled_from([2, 3]))
def test_estimates_are_scikit_learns_with_the_weights_of_the_strata(api, random, size):
    rows = sampled_rows(random, size)
    request = without(rows, "site") | {"slices": {"site": rows["site"]}}
    options = {"missing_truth": "estimate", "accept": ["labels_not_random"]}
    report = api.report(**request, **options)
    site = np.array(rows["site"])
    parts = [(report, site >= 0), *((g, site == g["value"]) for g in report["slices"][0]["groups"])]
    for part, chosen in parts:
        sample = weighed(rows, chosen)
        assert_close(part["overall"]["mcc"] or 0, metrics.matthews_corrcoef(**sample))
        assert_close(part["macro"]["f1"], metrics.f1_score(**sample, average="macro"))

    written_out = {name: repeated(rows[name], rows["count"]) for name in without(rows, "count")}
    sites = {"site": written_out.pop("site")}
    assert_same(api.report(**written_out, slices=sites, **options), report, 1e-7)


def test_a_challenger_is_weighed_by_the_champions_strata(api):
    models = [
        {"name": "old", "y_pred": [1, 1, 1, 0, 0, 0, 0]},
        {"name": "new", "y_pred": [1, 0, 1, 1, 0, 0, 1]},
    ]
    rows = {"y_true": [1, 0, None, 1, 0, None, None], "count": [80, 20, 100, 5, 95, 9000, 900]}
    options = {"missing_truth": "estimate", "accept": ["labels_not_random"]}
    reply = api.report("compare", **rows, models=models, **options)
    old, new = reply["reports"]
    assert_close([old["binary"]["recall"], new["binary"]["recall"]], [160 / 660, 1])
    assert_close(new["traffic"]["selection_rate"], 1085 / 10_200)


@pytest.mark.parametrize("truth", [b"id,y_true\n1,yes\n2,no\n", b"id,y_true\n1,\n", b"id,y_true\n"])
def test_a_log_joins_a_truth_file_with_few_labels_or_none(api, truth):
    log = delimited({"id": [1, 2, 3, 4], "y_pred": ["yes", "no", "no", "no"]})
    form = {"truth_file": truth, "id": "id", "positive_label": "yes"}
    report = api.file_report(log, **form, options={"missing_truth": "drop"})
    assert (report["n"], report["traffic"]["selection_rate"]) == (2 * (b"yes" in truth), 0.25)


@pytest.mark.parametrize(
    ("more", "field"),
    [
        ({"count": None, "sample_weight": [1] * 6}, "sample_weight"),
        ({"missing_truth": "drop", "strata": [1] * 6}, "strata"),
        ({"ignore_labels": [0]}, "ignore_labels"),
        ({"features": {"x": [1] * 6}}, "features"),
        ({"y_pred": None, "y_score": [1, 2, 3, 4, 5, 6], "score_kind": "raw"}, "strata"),
        ({"missing_truth": "estimate_from_test_set", "y_true": [1] * 6}, "missing_truth"),
    ],
)
def test_what_cannot_be_estimated_is_refused(api, more, field):
    assert api.refusal(**JUDGE | {"missing_truth": "estimate"} | more)["field"] == field


def test_a_slice_that_comes_with_the_labels_neither_explains_them_nor_is_estimated(api):
    rows = AUDIT | {"slices": {"reviewer": ["ann", "ann", None, "ann", None]}}
    assert api.refusal(**rows, missing_truth="drop")["code"] == "labels_not_random"
    assert api.refusal(**rows, missing_truth="estimate")["field"] == "slices.reviewer"


def test_labels_drawn_by_a_slice_or_a_challenger_need_it_as_strata(api):
    region = repeated(["EU", "US"], [6, 6])
    rows = {"y_true": [1, 0, 1, 0, None, None] * 2, "y_pred": [1, 1, 0, 0, 1, 0] * 2}
    rows |= {"count": [900, 100, 10, 990, 0, 0, 10, 90, 20, 80, 9900, 9900]}
    rows |= {"slices": {"region": region}, "missing_truth": "estimate"}
    assert api.refusal(**rows)["code"] == "labels_not_random"
    assert_close(api.report(**rows, strata=region)["binary"]["precision"], 1900 / 11_000)

    old, new = [1, 1, 0, 0, 0, 0, 1, 0, 0], [1, 1, 1, 1, 0, 0, 1, 1, 0]
    rows = {"y_true": [1, 0] * 3 + [None] * 3, "missing_truth": "estimate"}
    rows |= {"count": [400, 100, 400, 100, 1, 499, 4500, 4500, 989_500]}
    rows |= {"models": [{"name": "old", "y_pred": old}, {"name": "new", "y_pred": new}]}
    assert '"new" predicts' in api.refusal("compare", **rows)["detail"]
    reply = api.report("compare", **rows, strata=new)
    assert_close(reply["reports"][0]["traffic"]["true_rate"], 0.00998)


def test_a_judge_that_contradicts_its_test_set_passes_no_gate(api):
    rows = JUDGE | {
        "count": [600, 100, 50, 250, 0, 5000],
        "missing_truth": "estimate_from_test_set",
    }
    report = api.report(**rows, require=[{"score": "true_rate", "max": 0.1}])
    assert (causes(report), "rate_clipped" in codes(report)) == (
        [("inconclusive", "undefined")],
        True,
    )


def test_an_answer_that_only_unlabelled_rows_have_is_not_taken_for_a_no(api):
    rows = JUDGE | {"y_pred": [1, 0, 1, 0, 1, 9]}
    assert "9" in api.refusal(**rows, missing_truth="estimate_from_test_set")["detail"]
    checks = [{"score": "selection_rate", "max": 0.7}]
    report = api.report(**rows, missing_truth="drop", accept=["labels_not_random"], require=checks)
    assert causes(report) == [("inconclusive", "unanswered")]
    assert "predicted_only" in codes(report)


def test_a_code_for_no_label_is_told_to_become_a_missing_one(api):
    rows = AUDIT | {"y_true": [1, 0, -1, 0, -1], "missing_truth": "estimate"}
    assert '"label_map": {"y_true": {"-1": null}}' in api.refusal(**rows)["detail"]
    report = api.report(**rows, label_map={"y_true": {"-1": None}})
    assert report == api.report(**AUDIT, missing_truth="estimate")


def audited(api, count, champion, challenger, y_true, ask="report"):
    models = [{"name": "old", "y_pred": champion}, {"name": "new", "y_pred": challenger}]
    request = {"y_true": y_true, "count": count, "models": models, "missing_truth": "estimate"}
    return getattr(api, ask)("compare", **request, require=[{"score": "recall", "max_drop": 0.02}])


@pytest.mark.parametrize(("challenger", "status"), [([0] * 5, "fail"), ([1, 1, 1, 0, 0], "pass")])
def test_the_traffic_shows_where_two_models_cannot_differ(api, challenger, status):
    count, y_true = [400, 100, 4500, 500, 994_500], [1, 0, None, 0, None]
    assert audited(api, count, [1, 1, 1, 0, 0], challenger, y_true)["gate"]["status"] == status


def test_a_challenger_must_have_been_run_on_the_unlabelled_rows_too(api):
    count, y_true = [450, 450, 50, 4050, 2700, 12_300], [1, 0, 1, 0, None, None]
    refusal = audited(api, count, [1, 1, 0, 0, 1, 0], [1, 1, 0, 0, 0, 0], y_true, "refusal")
    assert refusal["code"] == "labels_not_random"


def test_strata_with_one_label_each_are_as_unsure_as_one_stratum(api):
    labels = [1] * 5 + [0] * 45
    rows = {"y_true": labels + [None] * 50, "y_pred": [1] * 100, "count": [1] * 50 + [999] * 50}
    options = {"missing_truth": "estimate", "confidence_level": 0.95}
    report = api.report(**rows, strata=[*range(50)] * 2, **options)
    wilson = stats.binomtest(5, 50).proportion_ci(method="wilson")
    assert_close(report["intervals"]["binary"]["precision"], wilson, 0.015)
