"""Requests in which two features meet, with their right answers by arithmetic."""

import json

import numpy as np
import pytest
from scipy import special

import fourfold
from fourfold.readers.tables.saved import LIST_OPTIONS
from fourfold.schemas.requests import EvaluateRequest
from fourfold.schemas.roles import ROLES
from tests.files import delimited
from tests.services.test_compare import named
from tests.support import assert_close, codes

LOG = {
    "y_true": [1, 0, None, 1, 0, None, 1, 0, None],
    "y_score": [0.9, 0.9, 0.9, 0.6, 0.6, 0.6, 0.1, 0.1, 0.1],
    "count": [30, 10, 360, 30, 30, 540, 10, 890, 8100],
}


def outcomes(report):
    return [(check["status"], check.get("cause")) for check in report["gate"]["checks"]]


def offered(problem):
    return [remedy["set"] for remedy in problem.get("remedies", ())]


def test_a_model_is_no_worse_than_its_own_logits():
    random = np.random.default_rng(0)
    truth = random.integers(4, size=2000)
    logits = random.normal(2 * np.eye(4)[truth]) + random.normal(0, 3, (2000, 1))
    models = {
        "softmax": {"y_score": special.softmax(logits, axis=1)},
        "logits": {"y_score": logits, "score_kind": "logit"},
    }
    assert fourfold.compare(truth, models, require=[{"score": "auc", "max_drop": 0.01}]).passed


def test_logits_tell_apart_rows_that_are_all_but_certain(api):
    logits = [[60, 0, 0], [50, 0, 0], [0, 0, 9]]
    report = api.report(y_true=[0, 1, 2], y_score=logits, score_kind="logit")
    assert report["ranking"]["per_class"][0]["roc_auc"] == 1


def test_fbeta_of_a_flawless_model_is_one():
    for beta in np.linspace(0.01, 5, 40):
        assert fourfold.evaluate_counts(tp=7, fp=0, fn=0, tn=3, beta=beta).binary.fbeta == 1


@pytest.mark.parametrize("name", ["alerts", "binary.alerts", "traffic.alerts"])
def test_alerts_are_of_all_rows_in_gates_rules_and_documents(api, name):
    request = LOG | {"missing_truth": "drop", "require": [{"score": name, "max": 500}]}
    report = api.report(**request)
    assert (report["traffic"]["alerts"], report["binary"]["predicted"]) == (1000, 100)
    assert outcomes(report) == [("fail", None)]
    assert "among 10,000 rows" in api.rendered("markdown", **request)
    rule = {"maximize": "recall", "subject_to": {name: {"max": 500}}}
    report = api.report(**request, threshold=rule)
    assert (report["threshold"]["value"], report["traffic"]["alerts"]) == (0.9, 400)


def test_a_budget_holds_where_unlabelled_rows_score_highest(api):
    rule = {"maximize": "recall", "subject_to": {"alerts": {"max": 1}}}
    rows = {"y_true": [None, None, 1, 0], "y_score": [0.9, 0.9, 0.8, 0.1], "missing_truth": "drop"}
    assert api.report(**rows, threshold=rule)["traffic"]["alerts"] == 0


def test_a_rule_under_estimate_is_judged_by_the_strata_that_its_threshold_makes(api):
    # Of the 100 rows at 0.9, one in two is positive. By the stratum's weight alone, 5 would be.
    rows = {"y_true": [1, 0, None, 1, 0, None], "y_score": [0.9] * 3 + [0.2] * 3, "strata": [1] * 6}
    rows |= {"count": [1, 1, 98, 2, 96, 302], "missing_truth": "estimate"}
    rows["accept"] = ["labels_not_random"]
    rule = {"maximize": "precision", "subject_to": {"tp": {"min": 40}}}
    report = api.report(**rows, threshold=rule)
    assert (report["threshold"]["value"], report["binary"]["tp"]) == (0.9, 50)


def test_a_rule_under_estimate_does_not_flag_nothing_for_want_of_labels(api):
    rows = {"y_true": [None, 1, 0], "y_score": [0.9, 0.5, 0.1], "count": [50, 20, 20]}
    rows["accept"] = ["labels_not_random"]
    rule = {"maximize": "recall", "subject_to": {"alerts": {"max": 60}}}
    refusal = api.refusal(**rows, strata=[1] * 3, missing_truth="estimate", threshold=rule)
    assert refusal["code"] == "impossible_rule"


@pytest.mark.parametrize("score", ["tp", "fp", "fn", "tn", "support", "cost"])
def test_an_estimated_count_is_no_fact(api, score):
    check = {"score": score, "max": 10**6}
    request = LOG | {"missing_truth": "estimate", "costs": {"fn": 1}}
    require = [check, check | {"by": "value"}, check | {"score": "binary.predicted"}]
    expected = [("inconclusive", "no_interval"), ("pass", None), ("pass", None)]
    assert outcomes(api.report(**request, require=require)) == expected


def test_rows_without_an_answer_are_a_stratum_of_their_own(api):
    # Were they taken for the rows whose answer they borrow, they would vanish among those.
    rows = {"y_true": [1, 0, 0, None, None], "y_pred": [1, 1, 0, 0, None]}
    rows |= {"count": [900, 100, 5000, 5000, 3000], "missing_prediction": "drop"}
    check = {"score": "recall", "min": 0.9}
    report = api.report(**rows, missing_truth="estimate", require=[check])
    assert outcomes(report) == [("inconclusive", "unanswered")]


@pytest.mark.parametrize("name", ["precision", "ppv", "npv"])
def test_a_check_beside_another_mix_must_say_which_it_means(api, name):
    request = {"tp": 950, "fn": 50, "fp": 50, "tn": 950, "prevalence": 0.01}
    refusal = api.refusal("counts", **request, require=[{"score": name, "min": 0.9}])
    values = [api.report("counts", **request, **fields) for fields in offered(refusal)]
    expected = 0.9405 / 0.941 if name == "npv" else 0.0095 / 0.059
    assert_close([each["gate"]["checks"][0]["value"] for each in values], [expected, 0.95])
    test_set = LOG | {"missing_truth": "estimate_from_test_set"}
    [fields] = offered(api.refusal(**test_set, require=[{"score": name, "min": 0.9}]))
    assert fields["require"][0]["score"] == f"binary.{name}"


def test_the_decision_curve_is_at_the_prevalence_given(api):
    rows = {"y_true": [1, 1, 0, 0], "y_score": [0.9, 0.1, 0.9, 0.1], "count": [80, 20, 20, 80]}
    options = {"prevalence": 0.01, "decision_curve": [0.2], "confidence_level": 0.95}
    curve = api.report(**rows, **options)["decision_curve"]
    assert_close(curve["net_benefit"], [0.01 * 0.8 - 0.99 * 0.2 / 4])
    assert_close(curve["treat_all"], [0.01 - 0.99 / 4])
    # Nearly all of its error is the false positive rate's, whose Wilson interval is 0.133 to 0.289.
    assert_close(curve["intervals"], [[0.008 - 0.2475 * 0.289, 0.008 - 0.2475 * 0.133]], 2e-4)
    one_class = api.report(y_true=[0, 0], y_score=[0.1, 0.9], **options)
    assert "no decision curve" in str(one_class["findings"])


@pytest.mark.parametrize(("rows", "is_defined"), [(99, False), (100, True)])
@pytest.mark.parametrize("reference", ["a", "b"])
def test_drift_needs_a_hundred_rows_on_either_side(api, rows, is_defined, reference):
    request = {"y_true": [None] * 4, "y_pred": [0, 1, 0, 1], "count": [500, 500, rows - 9, 9]}
    request |= {"slices": {"g": [*"aabb"]}, "reference": {"g": reference}, "missing_truth": "drop"}
    report = api.report(**request, require=[{"score": "psi", "each": "g", "max": 9}])
    other = report["slices"][0]["groups"][reference == "a"]
    assert (other["traffic"]["psi"] is not None, "few_rows" not in codes(report)) == (
        is_defined,
    ) * 2
    assert (("inconclusive", "few_rows") not in outcomes(report)) == is_defined


@pytest.mark.parametrize("score", ["precision", "f1", "fdr", "jaccard"])
@pytest.mark.parametrize(("flooded", "status"), [(10_000, "fail"), (5, "skipped")])
def test_a_thin_group_is_not_skipped_if_it_has_many_alerts(api, score, flooded, status):
    models = named(old={"y_pred": [1, 0, 0]}, new={"y_pred": [1, 1, 0]})
    rows = {"y_true": [1, 0, 0], "count": [30, flooded, 100], "slices": {"g": [*"sss"]}}
    check = {"score": score, "max_drop": 0.05, "each": "g", "min_support": 50}
    assert outcomes(api.report("compare", **rows, models=models, require=[check]))[0][0] == status


def test_checks_on_many_groups_do_not_excuse_an_overall_drop(api):
    models = named(old={"y_pred": [1, 1, 0, 0, 0] * 20}, new={"y_pred": [1, 0, 1, 0, 0] * 20})
    rows = {"y_true": [1, 1, 1, 1, 0] * 20, "count": [40, 3, 1, 6, 450] * 20, "models": models}
    require = [
        {"score": "recall", "max_drop": 0.015},
        {"score": "recall", "max_drop": 0.05, "each": "g"},
    ]
    slices = {"g": np.repeat(np.arange(20), 5).tolist()}
    assert outcomes(api.report("compare", **rows, slices=slices, require=require))[0][0] == "fail"


@pytest.mark.parametrize("labels", [None, "y_true"])
def test_no_model_is_charged_with_the_labels_that_another_predicted(api, labels):
    truth = [*"abc"] * 4
    models = named(old={"y_pred": ["oops", *truth[1:]]}, new={"y_pred": ["junk", *truth[1:]]})
    old, new = api.report("compare", y_true=truth, models=models, labels=labels)["reports"]
    assert "oops" in str(old["findings"])
    assert "junk" not in str(old["findings"])
    assert "oops" not in str(new["findings"])


def test_no_tagger_is_charged_with_the_tags_that_another_predicted(api):
    truth = [["a"], ["b"], ["a", "b"]]
    models = named(old={"y_pred": [["oops"], *truth[1:]]}, new={"y_pred": [["junk"], *truth[1:]]})
    old, _ = api.report("compare", y_true=truth, models=models, labels="y_true")["reports"]
    assert "junk" not in str(old["findings"])


FOUR_ROWS = {"y_true": [1, 1, 0, 0], "y_pred": [1, 0, 1, 0]}
FOUR_CHECKS = [{"score": name, "min": 0.9} for name in ("recall", "precision", "f1", "accuracy")]


def test_a_saved_request_keeps_every_list_option(api):
    schemas = EvaluateRequest.as_written().model_json_schema()["properties"]
    takes_list = {
        name
        for name, schema in schemas.items()
        if '"array"' in json.dumps([each.get("type") for each in _forms(schema)])
    }
    assert takes_list - {*ROLES, "id"} == LIST_OPTIONS
    saved = json.dumps(FOUR_ROWS | {"require": FOUR_CHECKS}).encode()
    assert api.file_report(saved)["gate"]["status"] == "fail"
    misspelt = json.dumps(FOUR_ROWS | {"requires": FOUR_CHECKS}).encode()
    assert api.file_refusal(misspelt)["code"] == "unknown_field"


def _forms(schema):
    inner = schema.get("anyOf", schema.get("oneOf", ()))
    return [schema, *(form for each in inner for form in _forms(each))]


def test_a_column_may_have_the_name_of_an_option_if_it_is_asked_for(api):
    table = json.dumps({"y_true": [1, 0], "scores": [0.8, 0.1], "reference": ["x", "y"]}).encode()
    assert api.file_report(table, y_score="scores")["ranking"]["roc_auc"] == 1


def test_a_saved_request_is_offered_no_remedy_that_it_would_overrule(api):
    saved = json.dumps({"y_true": [1, 0], "y_score": [90, 10], "threshold": 0.5}).encode()
    refusal = api.file_refusal(saved)
    assert (offered(refusal), "change it there" in refusal["detail"]) == ([], True)


def test_the_labels_of_unlabelled_rows_are_typed_and_renamed_like_the_others(api):
    table = delimited({"y_true": [0, 1, "", "", ""], "y_pred": [-1, 1, 1, 2, "unsure"]})
    options = {"missing_truth": "drop", "label_map": {"y_pred": {"-1": 0}}}
    traffic = api.file_report(table, options=options)["traffic"]
    assert [each["label"] for each in traffic["predicted"]] == [0, 1, 2, "unsure"]


@pytest.mark.parametrize(
    ("truth", "labelled"),
    [(["['a']", "", "[]"], 2), (["a", "", "a"], 3), (["", "", ""], 0)],
)
def test_a_blank_among_lists_is_missing(api, truth, labelled):
    table = delimited({"y_true": truth, "y_pred": ["['a']", "['b']", "[]"]})
    assert api.file_report(table, "multilabel", options={"missing_truth": "drop"})["n"] == labelled


@pytest.mark.parametrize(
    ("request_", "left", "said"),
    [
        ({"y_pred": [1, None, 0], "ordinal": True}, [{"missing_prediction": "drop"}], "ordinal"),
        ({"y_score": [3, -2, 1], "bins": 4}, [{"score_kind": "logit"}], "bins"),
        ({"y_score": [3, -2, 1], "beta": 2}, [{"score_kind": "logit"}], "threshold"),
        (
            {"y_true": [1, 0, -100], "y_pred": [1, 0, 0], "missing_truth": "estimate"},
            [{"accept": ["padding_label"]}],
            "Remove those rows",
        ),
    ],
)
def test_a_remedy_that_an_option_forbids_is_not_offered(api, request_, left, said):
    refusal = api.refusal(**{"y_true": [1, 0, 0]} | request_)
    assert offered(refusal) == left
    assert said in refusal["detail"].partition(" But ")[2]


def test_a_remedy_does_not_move_a_column_over_another(api):
    table = delimited({"t": [1, 0], "p": [0.9, 0.2], "s": [0.6, 0.7]})
    assert offered(api.file_refusal(table, y_true="t", y_pred="p")) != []
    assert offered(api.file_refusal(table, y_true="t", y_pred="p", y_score="s")) == []


def test_logits_that_are_negative_only_without_a_label_are_not_sent_back_to_probability(api):
    rows = {
        "y_true": [1, 0] * 10 + [None],
        "y_score": [0.9, 0.1] * 10 + [-2],
        "missing_truth": "drop",
    }
    assert api.report(**rows, score_kind="logit")["n"] == 20
    pairs = {"y_true": [1, 0] * 10, "y_score": [[-0.4, 0.5], [-0.05, 0.05]] * 10}
    assert api.report(**pairs, score_kind="logit")["n"] == 20
