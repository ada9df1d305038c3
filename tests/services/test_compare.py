import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.support import SEEDS, assert_close, assert_same, random_weights, without

LABELS = {
    "y_true": [1, 1, 0],
    "models": [{"name": "a", "y_pred": [1, 0, 0]}, {"name": "b", "y_pred": [1, 1, 0]}],
}


def named(**outputs):
    return [{"name": name} | output for name, output in outputs.items()]


def by_score(comparison):
    return {each["score"]: each for each in comparison["differences"]}


@pytest.mark.parametrize(("one", "other"), [(6, 16), (0, 0), (5, 5), (0, 9), (50_000, 50_700)])
def test_mcnemar_is_the_exact_binomial_test(api, one, other):
    models = named(a={"y_pred": [1, 1, 0]}, b={"y_pred": [1, 0, 1]})
    reply = api.report("compare", y_true=[1] * 3, count=[50, one, other], models=models)
    got = reply["comparisons"][0]["mcnemar"]
    assert (got["only_champion_right"], got["only_challenger_right"]) == (one, other)
    assert_close(got["p_value"], stats.binomtest(one, one + other).pvalue if other else 1)
    if one == 6:
        assert round(got["p_value"], 6) == 0.052479


@given(SEEDS)
@settings(max_examples=20)
def test_delongs_paired_test(api, random):
    truth = np.arange(30) < 12
    scores = random.integers(6, size=(2, 30)) + truth
    wins = (np.sign(scores[:, truth, None] - scores[:, None, ~truth]) + 1) / 2
    gain = wins[1] - wins[0]
    error = np.sqrt(gain.mean(1).var(ddof=1) / 12 + gain.mean(0).var(ddof=1) / 18)
    models = named(a={"y_score": scores[0].tolist()}, b={"y_score": scores[1].tolist()})
    request = {"y_true": truth.tolist(), "models": models, "score_kind": "raw"}
    [comparison] = api.report("compare", **request, decide_by="ranking.auc")["comparisons"]
    got = by_score(comparison)["ranking.roc_auc"]
    assert_close(
        [got["difference"], got["p_value"]],
        [gain.mean(), 2 * stats.norm.sf(abs(gain.mean()) / error)],
    )
    assert "ranking.roc_auc" in api.refusal("compare", **request)["detail"]


@given(SEEDS, st.sampled_from([1, 3]), st.booleans())
@settings(max_examples=40)
def test_swapping_negates_and_reports_equal_evaluate(api, random, columns, weighted):
    rows = {
        "y_true": [0, 1, *random.integers(max(columns, 2), size=18).tolist()],
        "sample_weight": random_weights(random, 20, weighted),
        "score_kind": "logit",
    }
    outputs = {name: {"y_score": random.normal(size=(20, columns)).tolist()} for name in "ab"}
    reply = api.report("compare", **rows, models=named(**outputs))
    [forth], [back] = (
        reply["comparisons"],
        api.report("compare", **rows, models=named(**outputs)[::-1])["comparisons"],
    )
    assert len(forth["differences"]) == (11 if columns == 1 else 8)
    for there, here in zip(forth["differences"], back["differences"], strict=True):
        if there["difference"] is not None:
            assert_close(
                [here["difference"], *here["interval"]],
                -np.array([there["difference"], *there["interval"][::-1]]),
                1e-9,
            )
            assert there["interval"][0] <= there["difference"] <= there["interval"][1]
    assert ("p_value" in str(forth)) != weighted
    alone = api.report(**rows, **outputs["b"], confidence_level=0.95)
    assert_same(without(reply["reports"][1], "name"), alone)


def test_a_model_that_never_alerts_wins_only_on_accuracy(api):
    request = {
        "y_true": [1, 1, 0, 0],
        "count": [350, 142, 1000, 283_315],
        "models": named(alerts={"y_pred": [1, 0, 1, 0]}, silent={"y_pred": [0] * 4}),
    }
    [comparison] = api.report("compare", **request)["comparisons"]
    assert comparison["verdict"] == "worse"
    assert by_score(comparison)["binary.precision"]["interval"] is None
    for score, verdict in (("overall.accuracy", "better"), ("overall.mcc", "unclear")):
        assert (
            api.report("compare", **request, decide_by=score)["comparisons"][0]["verdict"]
            == verdict
        )


def test_more_challengers_need_more_evidence(api):
    def verdict(challengers):
        models = named(
            old={"y_pred": [1, 1, 0]},
            **{f"new{k}": {"y_pred": [1, 0, 1]} for k in range(challengers)},
        )
        request = {"y_true": [1] * 3, "count": [80, 5, 17], "decide_by": "overall.accuracy"}
        return api.report("compare", **request, models=models)["comparisons"][0]["verdict"]

    assert (verdict(1), verdict(9)) == ("better", "unclear")


def test_mccs_can_differ_by_more_than_one(api):
    models = named(wrong={"y_pred": [1, 0]}, right={"y_pred": [0, 1]})
    [comparison] = api.report("compare", y_true=[0, 1], count=[50, 50], models=models)[
        "comparisons"
    ]
    low, high = by_score(comparison)["overall.mcc"]["interval"]
    assert 1.5 < low < high == 2


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"decide_by": "selection_rate"}, "decide_by", "better higher or lower"),
        ({"decide_by": "lift"}, "decide_by", "no interval"),
        ({"decide_by": "top_2"}, "decide_by", "needs y_score"),
        ({"decide_by": "ranking.roc_auc"}, "decide_by", "binary.f1"),
        ({"models": LABELS["models"][:1]}, "models", "at least 2"),
        ({"models": LABELS["models"] * 51}, "models", "limit is 10"),
        ({"models": LABELS["models"] * 2}, "models[2].name", "again"),
        ({"models": named(a={"y_pred": [1] * 3}, b={"y_pred": [1]})}, "models[1].y_pred", "1 rows"),
        (
            {"models": named(a={"y_pred": [1] * 3}, b={"y_score": [1, 2, 0]})},
            "models[1].y_score[1]",
            "score_kind",
        ),
        (
            {"models": named(a={"y_pred": [1] * 3}, b={"y_score": [1] * 3, "threshold": {}})},
            "models[1].threshold",
            "number",
        ),
    ],
)
def test_refusals(api, change, field, words):
    problem = api.refusal("compare", **LABELS | change)
    assert problem["field"] == field
    assert words in problem["detail"]
