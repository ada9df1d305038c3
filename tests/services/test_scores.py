from math import log

import numpy as np
import pytest

from tests.support import assert_close, codes

FRAUD = {"y_true": ["fraud", "legit", "fraud", "legit"], "y_score": [0.9, 0.2, 0.8, 0.1]}
BINARY = {"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.2, 0.8, 0.1]}
THREE = {"y_true": [0, 1, 2], "y_score": [[0.6, 0.2, 0.2], [0.1, 0.8, 0.1], [0.4, 0.2, 0.4]]}
NAN, INFINITY = float("nan"), float("inf")


def test_a_perfect_fraud_model_can_never_silently_score_zero(api):
    assert api.refusal(**FRAUD)["field"] == "positive_label"
    assert api.report(**FRAUD, positive_label="fraud")["ranking"]["roc_auc"] == 1
    assert codes(api.report(**FRAUD, positive_label="legit"))[0] == "scores_inverted"


def test_77_columns_in_model_order_are_never_silently_sorted(api):
    names = [f"intent_{number}" for number in range(77)]
    rows = {"y_true": names, "y_score": np.eye(77).tolist()}
    assert api.refusal(**rows)["field"] == "labels"
    ranking = api.report(**rows, labels=names)["ranking"]
    assert ranking["roc_auc"] == 1
    assert "roc_auc_ovo" not in ranking


def test_logits_are_neither_squashed_nor_clipped(api):
    report = api.report(y_true=[0, 1, 0, 1], y_score=[50, 70, 60, 900], score_kind="logit")
    assert report["threshold"] == {"value": 0, "source": "default"}
    assert (report["ranking"]["roc_auc"], report["calibration"]["log_loss"]) == (1, 27.5)


def test_two_columns_reduce_to_the_positive_class(api):
    columns = {"y_score": [[score, 1 - score] for score in FRAUD["y_score"]]}
    options = {"positive_label": "fraud", "labels": ["fraud", "legit"]}
    assert api.report(**FRAUD | columns, **options) == api.report(**FRAUD, **options)
    report = api.report(y_true=[False, True], y_score=[[9, 8], [1, 2]], score_kind="logit")
    assert report["confusion_matrix"]["labels"][0] is False
    assert report["overall"]["accuracy"] == report["ranking"]["roc_auc"] == 1
    assert_close(report["calibration"]["log_loss"], log(1 + 1 / np.e))


def test_raw_scores_rank_but_do_not_predict(api):
    rows = {"y_true": [1, 0, 1], "y_score": [12, -3, 7], "score_kind": "raw"}
    report = api.report(**rows, curves=True)
    assert list(report) == ["task", "n", "ranking", "curves", "findings"]
    assert codes(report) == ["threshold_needed"]
    assert api.report(**rows, threshold=7)["binary"]["tp"] == 2


def test_a_tie_predicts_the_first_column(api):
    assert api.report(**THREE)["confusion_matrix"]["counts"][2] == [1, 0, 0]


def test_y_pred_decides_the_matrix_and_scores_the_ranking(api):
    report = api.report(y_true=[*"abc"], y_pred=[*"bbc"], y_score=[0.4, 0.3, 0], positive_label="a")
    assert (report["binary"]["tp"], report["ranking"]["roc_auc"]) == (0, 1)
    assert "threshold" not in report


def test_a_class_without_rows_has_no_ranking(api):
    report = api.report(y_true=[0, 1, 1], y_score=THREE["y_score"])
    assert report["ranking"]["per_class"][2]["roc_auc"] is None
    assert report["ranking"]["roc_auc"] == (1 + 0.75) / 2
    assert any("roc_auc" in finding["message"] for finding in report["findings"])


def test_bins_are_closed_on_the_right_and_hold_zero(api):
    bins = api.report(y_true=[0, 0, 1, 1], y_score=[0, 0.1, 0.3, 1])["calibration"]["bins"]
    assert [entry["n"] for entry in bins] == [2, 0, 1, 0, 0, 0, 0, 0, 0, 1]


def test_confidence_in_the_predicted_label(api):
    report = api.report(y_true=[*"abca"], y_pred=[*"abcc"], y_confidence=[0.9, 0.9, 0.6, 0.6])
    assert "ranking" not in report
    assert list(report["calibration"]) == ["ece", "mce", "bins"]
    assert_close(report["calibration"]["ece"], 0.1)


def test_thinned_curves_keep_their_ends_and_their_steep_part(api):
    random = np.random.default_rng(0)
    truth = random.random(20_000) < 0.005
    scores = random.normal(4 * truth)
    rows = {"y_true": truth.tolist(), "y_score": scores.tolist(), "score_kind": "raw"}
    roc = api.report(**rows, curves=True, max_points=20)["curves"]["roc"]
    assert len(roc["fpr"]) <= 20
    assert (roc["fpr"][0], roc["tpr"][0], roc["fpr"][-1], roc["tpr"][-1]) == (0, 0, 1, 1)
    assert max(np.diff(roc["tpr"])) < 0.15
    assert_close(roc["tpr"], [np.mean(scores[truth] >= cut) for cut in roc["threshold"]])


def test_costs_and_prevalence_need_no_scores(api):
    report = api.report(
        "counts", tp=80, fn=20, fp=10, tn=90, prevalence=0.02, costs={"fn": 3, "tp": -1}
    )
    assert report["overall"]["cost"] == -20
    assert_close(list(report["at_prevalence"].values()), [0.02, 16 / 114, 882 / 886])
    costs = [
        {"actual": "a", "predicted": "c", "cost": 7},
        {"actual": "c", "predicted": "a", "cost": 1},
    ]
    assert api.report(y_true=[*"aabc"], y_pred=[*"ccac"], costs=costs)["overall"]["cost"] == 14


@pytest.mark.parametrize(
    ("request_", "field", "words"),
    [
        (BINARY | {"y_score": [0, NAN, 0, 0]}, "y_score[1]", "leave it out"),
        (BINARY | {"y_score": [0, 0, INFINITY, 0], "score_kind": "raw"}, "y_score[2]", "finite"),
        (BINARY | {"y_score": [0, 0, None, 0]}, "y_score[2]", "number"),
        (BINARY | {"y_score": [0, 0, 0, 1.5]}, "y_score[3]", "score_kind"),
        (BINARY | {"y_score": [[]] * 4}, "y_score[0]", "no columns"),
        (BINARY | {"threshold": 50}, "threshold", "[0, 1]"),
        (BINARY | {"threshold": "auto"}, "threshold", "number"),
        (BINARY | {"y_pred": [1, 0, 1, 0], "threshold": 0.5}, "threshold", "y_pred"),
        (BINARY | {"y_confidence": [1] * 4}, "y_confidence", "y_pred"),
        (BINARY | {"top_k": [1]}, "top_k", "more than two"),
        (BINARY | {"max_points": 9}, "max_points", "curves"),
        (BINARY | {"score_kind": "raw", "bins": 5}, "bins", "probabilities"),
        (BINARY | {"score_kind": "raw", "normalize": "all"}, "normalize", "threshold"),
        (BINARY | {"y_true": [0, 1, 2, 1], "positive_label": 1}, "y_score", "exactly two"),
        (BINARY | {"costs": {"fpp": 1}}, "costs.fpp", "Did you mean fp?"),
        (
            BINARY | {"costs": [{"actual": 2, "predicted": 0, "cost": 1}]},
            "costs[0].actual",
            "labels",
        ),
        (BINARY | {"costs": {"tn": 1e300}, "count": [10**15] * 4}, "costs", "too large"),
        (THREE | {"y_score": [[1, 0, 0], [1, 0], [1, 0, 0]]}, "y_score[1]", "one value per class"),
        (THREE | {"y_score": [[1, 0, 0], [1, 0, NAN], [1, 0, 0]]}, "y_score[1][2]", "finite"),
        (THREE | {"y_score": [[1, 0, 0], [1, 0, 0], [0.5, 0.4, 0]]}, "y_score[2]", "0.9"),
        (THREE | {"y_score": [[1, 0]] * 3}, "labels", "2 columns"),
        (THREE | {"labels": [0, 1, 2, 3]}, "y_score", "3 columns but there are 4"),
        (THREE | {"labels": [0, 1, 3]}, "y_score", "none to 2"),
        (THREE | {"threshold": 0.5}, "threshold", "highest"),
        (THREE | {"prevalence": 0.1}, "positive_label", "prevalence"),
        ({"y_true": [0], "y_pred": [0], "curves": True}, "curves", "y_score"),
        ({"y_true": [0], "y_pred": [0], "y_confidence": [90]}, "y_confidence[0]", "[0, 1]"),
        ({"y_true": [0]}, "y_pred", "y_score"),
    ],
)
def test_refusals_name_the_place_and_the_remedy(api, request_, field, words):
    problem = api.refusal(**request_)
    assert problem["field"] == field
    assert words in problem["detail"]


def test_equal_weights_leave_quantile_bins_alone(api):
    rows = {"y_true": [0, 1, 0, 1, 1], "y_score": [0.1, 0.3, 0.5, 0.7, 0.9], "binning": "quantile"}
    for weight in (0.5, 1, 100):
        report = api.report(**rows, bins=3, sample_weight=[weight] * 5)
        assert_close(report["calibration"]["ece"], (2 * 0.3 + 0.5 + 2 * 0.2) / 5)
