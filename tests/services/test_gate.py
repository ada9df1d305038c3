import re

import pytest

from tests.support import without

SURE = {"confidence_level": 0.95}
RECALL = {"score": "binary.recall", "min": 0.7}
ANIMALS = {"y_true": [*"aabbc"], "y_pred": [*"aabbb"], "labels": [*"abcd"]}
SCORED = {"y_true": [1, 0], "y_score": [0.9, 0.1], "count": [500, 500]}


def statuses(report):
    return report["gate"]["status"], [check["status"] for check in report["gate"]["checks"]]


@pytest.mark.parametrize(
    ("tp", "fn", "by_value", "by_interval"),
    [
        (4, 1, "pass", "inconclusive"),
        (7, 3, "pass", "inconclusive"),
        (400, 100, "pass", "pass"),
        (6, 4, "fail", "inconclusive"),
        (300, 200, "fail", "fail"),
        (0, 0, "inconclusive", "inconclusive"),
    ],
)
def test_a_check_by_value_and_by_interval(api, tp, fn, by_value, by_interval):
    for check in (RECALL, {"score": "binary.miss_rate", "max": 0.3}):
        counts = {"tp": tp, "fn": fn, "fp": 1, "tn": 9, "require": [check], "zero_division": 1}
        assert statuses(api.report("counts", **counts)) == (by_value, [by_value])
        assert statuses(api.report("counts", **counts, **SURE)) == (by_interval, [by_interval])


def test_per_class_checks(api):
    def gate(*checks):
        require = [{"score": "per_class.recall", "min": 0.9} | check for check in checks]
        return statuses(api.report(**ANIMALS, require=require))

    assert gate({}) == ("fail", ["pass", "pass", "fail"])
    assert gate({"min_support": 2}) == ("pass", ["pass", "pass", "skipped"])
    assert gate({"min_support": 3}, {"label": "a"}) == ("inconclusive", ["skipped"] * 3 + ["pass"])
    assert gate({"label": "c", "min_support": 2}) == ("inconclusive", ["skipped"])
    assert gate({"label": "d"}, {"label": "a"}) == ("inconclusive", ["inconclusive", "pass"])
    assert gate({"label": "d"}, {"label": "c"})[0] == "fail"


def test_min_support_counts_rows_not_weight(api):
    rows = {"y_true": [1, 1, 1], "y_pred": [1, 1, 0], "sample_weight": [0.1, 0.1, 50]}
    require = [RECALL | {"each": "g", "min_support": 2}]
    report = api.report(**rows, slices={"g": ["x", "x", None]}, require=require)
    assert statuses(report) == ("pass", ["pass", "skipped"])
    assert [check["group"] for check in report["gate"]["checks"]] == ["x", None]


def test_failing_takes_more_evidence_among_many_checks(api):
    def gate(groups):
        rows = {
            "y_true": [1] * 2 * groups,
            "y_pred": [1, 0] * groups,
            "count": [9, 11] + [99, 1] * (groups - 1),
        }
        slices = {"segment": [row // 2 for row in range(2 * groups)]}
        return api.report(**rows, slices=slices, require=[RECALL | {"each": "segment"}], **SURE)[
            "gate"
        ]

    assert gate(1)["status"] == "fail"
    assert gate(30)["status"] == "inconclusive"


def test_an_estimate_without_an_interval_passes_only_by_value_on_request(api):
    counts = {"tp": 4, "fn": 1, "fp": 1, "tn": 9, **SURE}
    check = {"score": "diagnostic_odds_ratio", "min": 5}
    [result] = api.report("counts", **counts, require=[check])["gate"]["checks"]
    assert (result["value"], result["status"]) == (36, "inconclusive")
    assert '"by": "value"' in result["reason"]
    require = [check | {"by": "value"}, {"score": "recall", "min": 0.81, "by": "value"}]
    assert statuses(api.report("counts", **counts, require=require)) == ("fail", ["pass", "fail"])


def test_counts_and_the_cost_are_facts(api):
    require = [{"score": "alerts", "max": 500}, {"score": "cost", "max": 499}]
    request = SCORED | {"threshold": {"maximize": "f1"}, "costs": {"tp": 1}, "require": require}
    assert statuses(api.report(**request, **SURE)) == ("fail", ["pass", "fail"])


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("recall", "binary.recall"),
        ("sensitivity", "binary.recall"),
        ("precision", "binary.precision"),
        ("accuracy", "overall.accuracy"),
        ("auc", "ranking.roc_auc"),
        ("brier", "calibration.brier"),
    ],
)
def test_bare_names(api, name, path):
    report = api.report(**SCORED, require=[{"score": name, "min": 0.5}])
    assert report["gate"]["checks"][0]["score"] == path


def test_a_model_that_never_alerts_fails_on_recall(api):
    rows = {"y_true": ["ok", "fraud"], "y_pred": ["ok", "ok"], "count": [284_315, 492]}
    require = [{"score": "recall", "min": 0.85}]
    assert statuses(api.report(**rows, positive_label="fraud", require=require))[0] == "fail"
    advised = re.findall(r"\w+\.recall", api.refusal(**rows, require=require)["detail"])
    assert advised == ["binary.recall", "per_class.recall", "macro.recall"]
    for score in advised[1:]:
        assert statuses(api.report(**rows, require=[{"score": score, "min": 0.85}]))[0] == "fail"


@pytest.mark.parametrize(
    ("typed", "advised"),
    [
        ("binary.accuracy", ["overall.accuracy"]),
        ("macro.lift", ["binary.lift", "per_class.lift"]),
        ("overall.auc", ["ranking.roc_auc"]),
        ("f1_macro", ["macro.f1"]),
        ("Recal", ["recall"]),
        ("binay.precison", ["binary.precision"]),
        ("auc_pr", ["pr_auc"]),
        ("roc_auc_score", ["roc_auc"]),
        ("LR-", ["lr-"]),
        *((name, []) for name in ("f2", "roc_auc_ovr", "unweighted.f1", "mecro.f1", "recall_at_5")),
    ],
)
def test_a_hint_never_leads_to_another_score(api, typed, advised):
    detail = api.refusal(**SCORED, require=[{"score": typed, "min": 0.5}])["detail"]
    assert re.findall(r"(?:mean|use|or) ([\w.]*[\w+-])", detail) == advised


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"score": "fpr", "max": 10}, "fpr lies in [0, 1]; for 10% write 0.1"),
        ({"score": "recall", "min": -0.1}, "recall lies in [0, 1]."),
        ({"score": "mcc", "min": 80}, "[-1, 1]; for 80% write 0.8"),
        ({"score": "alert_rate", "max": 200}, "[0, 1]; for a number of rows, bound alerts"),
        ({"score": "lift", "min": -1}, "never negative"),
        ({"score": "tp", "min": 0.9}, "a number of rows"),
    ],
)
def test_a_bound_in_other_units_is_refused(api, check, words):
    assert words in api.refusal(**SCORED, require=[check])["detail"]
    rule = {"maximize": "f1", "subject_to": {check["score"]: without(check, "score")}}
    if check["score"] != "tp":
        assert words in api.refusal(**SCORED, threshold=rule)["detail"]


def test_a_fitted_threshold_cannot_pass_with_confidence(api):
    request = SCORED | {
        "threshold": {"maximize": "f1"},
        "require": [RECALL, {"score": "ranking.auc", "min": 0.9}],
    }
    assert statuses(api.report(**request)) == ("pass", ["pass", "pass"])
    assert statuses(api.report(**request, **SURE)) == ("inconclusive", ["inconclusive", "pass"])


def test_gates_on_multilabel_and_comparisons(api):
    require = [{"score": "samples.f1", "min": 0.5}, {"score": "overall.hamming_loss", "max": 0.1}]
    report = api.report("multilabel", y_true=[["a", "b"]], y_pred=[["a"]], require=require)
    assert statuses(report) == ("fail", ["pass", "fail"])
    models = [{"name": "a", "y_pred": [1, 0]}, {"name": "b", "y_pred": [0, 0]}]
    reply = api.report("compare", y_true=[1, 0], count=[99, 99], models=models, require=[RECALL])
    assert [report["gate"]["status"] for report in reply["reports"]] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("check", "field", "words"),
    [
        ({"score": "macro.recal"}, "require[0].score", "Did you mean macro.recall?"),
        ({"score": "macro.lift"}, "require[0].score", "macro.lift"),
        ({"score": "ranking.roc_auc"}, "require[0].score", "does not hold"),
        ({"score": "binary.recall"}, "positive_label", "required"),
        ({"score": "overall.cost"}, "costs", "required"),
        ({"score": "macro.f1", "label": "a"}, "require[0].label", "per_class"),
        ({"score": "per_class.f1", "label": "A"}, "require[0].label", "not among"),
        ({"score": "macro.f1", "each": "region"}, "require[0].each", "slices"),
        ({"score": "macro.f1", "min": None}, "require[0]", "min, max"),
        ({"score": "macro.f1", "max": 0.1}, "require[0]", "min above max"),
    ],
)
def test_refusals(api, check, field, words):
    problem = api.refusal(**ANIMALS, require=[{"min": 0.5} | check])
    assert problem["field"] == field
    assert words in problem["detail"]


def test_a_stand_in_for_an_undefined_micro_average_does_not_pass(api):
    require = [{"score": "micro.precision", "min": 0.9}]
    report = api.report(**ANIMALS | {"labels": ["c"]}, zero_division=1, require=require)
    assert (report["micro"]["precision"], report["gate"]["status"]) == (1, "inconclusive")


def test_averages_of_nothing_but_stand_ins_do_not_pass(api):
    require = [{"score": "macro.f1", "min": 0.9}]
    report = api.report(
        y_true=[0], y_pred=[0], labels=[1], zero_division=1, require=require, **SURE
    )
    assert (report["gate"]["status"], report["intervals"]["macro"]["f1"]) == ("inconclusive", None)


def test_a_score_exactly_on_the_bound_passes_despite_rounding(api):
    require = [{"score": "overall.balanced_accuracy", "min": 0.9, "max": 0.9}]
    assert statuses(api.report("counts", tp=95, fn=5, tn=85, fp=15, require=require))[0] == "pass"


def test_min_support_of_a_mean_over_classes_counts_all_rows(api):
    rows = {"y_true": [0, 1, 2], "y_score": [[0, 0, 1], [0, 1, 0], [1, 0, 0]], "count": [50, 1, 50]}
    require = [{"score": "ranking.roc_auc", "min": 0.9, "min_support": 30}]
    options = {"positive_label": 1, "accept": ["labels_disjoint"]}
    assert statuses(api.report(**rows, **options, require=require))[0] == "fail"
