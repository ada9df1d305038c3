"""Gates on a challenger against the champion."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import fourfold
from tests.services.test_compare import by_score, named
from tests.services.test_gate import statuses
from tests.support import assert_close

DROP = {"score": "binary.recall", "max_drop": 0.01}
EU, US = [3000, 40, 400, 560, 4000], [20, 45, 1, 4, 60]


def rows(*groups):
    """Each group counts the positives found by both, the champion, the challenger and neither,
    and then the negatives."""
    size = len(groups)
    return {
        "y_true": [1, 1, 1, 1, 0] * size,
        "count": [count for group in groups for count in group],
        "models": named(
            old={"y_pred": [1, 1, 0, 0, 0] * size}, new={"y_pred": [1, 0, 1, 0, 0] * size}
        ),
        "slices": {"g": [row // 5 for row in range(5 * size)]},
    }


def outcome(api, request, check):
    [result] = api.report("compare", **request, require=[check])["gate"]["checks"]
    return result


@pytest.mark.parametrize(
    ("counts", "status"),
    [
        ([8000, 100, 100, 1800, 9000], "pass"),
        ([7500, 600, 100, 1800, 9000], "fail"),
        ([800, 30, 30, 140, 900], "inconclusive"),
    ],
)
def test_max_drop_follows_the_paired_interval_in_the_scores_direction(api, counts, status):
    gains = np.repeat([0, -1, 1, 0], counts[:4])
    paired = np.array(stats.ttest_1samp(gains, 0).confidence_interval())
    for score, sign in (("recall", 1), ("fnr", -1)):
        result = outcome(api, rows(counts), DROP | {"score": score})
        assert result["status"] == status
        assert_close(result["value"], sign * gains.mean())
        assert result["interval"] == pytest.approx(sorted(sign * paired), abs=0.002)


def test_a_drop_of_exactly_the_margin_passes_despite_rounding(api):
    assert outcome(api, rows([80, 1, 0, 19, 9]), DROP | {"by": "value"})["status"] == "pass"
    assert outcome(api, rows([79, 2, 0, 19, 9]), DROP | {"by": "value"})["status"] == "fail"


def test_a_negative_margin_demands_a_gain(api):
    results = [outcome(api, rows(EU), DROP | {"max_drop": gain}) for gain in (-0.05, -0.15)]
    assert [result["status"] for result in results] == ["pass", "fail"]


def test_a_count_drops_by_value_and_the_cost_by_interval(api):
    request = rows([800, 30, 25, 145, 900]) | {"costs": {"fn": 10}}
    missed = outcome(api, request, {"score": "fn", "max_drop": 4})
    assert (missed["value"], missed["status"]) == (5, "fail")
    cost = outcome(api, request, {"score": "cost", "max_drop": 100})
    assert (cost["value"], cost["status"]) == (50, "inconclusive")
    reach = 1.96 * 10 * np.sqrt(55)
    assert cost["interval"] == pytest.approx([50 - reach, 50 + reach], abs=25)
    assert "rows_needed" not in cost


@pytest.mark.parametrize(
    ("counts", "check", "then"),
    [
        ([80, 3, 3, 14, 90], DROP, "pass"),
        ([70, 20, 20, 14, 90], DROP | {"max_drop": 0.05}, "pass"),
        ([80, 8, 3, 14, 90], DROP, "fail"),
        ([80, 0, 0, 14, 90], {"score": "recall", "min": 0.8}, "pass"),
        ([20, 0, 0, 0, 20], {"score": "recall", "min": 0.99}, "pass"),
    ],
)
def test_rows_needed_decide_a_rerun_and_far_fewer_do_not(api, counts, check, then):
    growth = outcome(api, rows(counts), check)["rows_needed"] / sum(counts)
    enough, fewer = ([int(np.ceil(g)) * count for count in counts] for g in (growth, growth / 3))
    assert outcome(api, rows(enough), check)["status"] == then
    assert outcome(api, rows(fewer), check)["status"] == "inconclusive"


@pytest.mark.parametrize("score", ["recall", "cost"])
def test_no_rows_are_promised_for_a_value_on_the_bound(api, score):
    request = rows([80, 3, 3, 14, 90]) | {"costs": {"fn": 1e6}}
    result = outcome(api, request, {"score": score, "max_drop": 0})
    assert "rows_needed" not in result
    assert "Allow a margin" in result["reason"]


def test_better_overall_and_broken_in_one_group(api):
    check = DROP | {"max_drop": 0.05, "each": "g"}
    reply = api.report("compare", **rows(EU, US), require=[check])
    assert list(reply)[:2] == ["gate", "comparisons"]
    assert statuses(reply) == ("fail", ["pass", "fail"])
    [comparison] = reply["comparisons"]
    assert comparison["verdict"] == "better"
    assert [finding["code"] for finding in comparison["findings"]] == ["worse_in_group"]
    groups = comparison["slices"][0]["groups"]
    assert [group["verdict"] for group in groups] == ["better", "worse"]
    assert_close([group["difference"] for group in groups], [360 / 4000 / 2, -44 / 70 / 2])
    skipping = api.report("compare", **rows(EU, US), require=[check | {"min_support": 71}])
    assert statuses(skipping) == ("pass", ["pass", "skipped"])


def test_a_group_is_worse_only_beyond_the_chance_of_so_many(api):
    def verdict(groups):
        request = rows([80, 17, 5, 0, 50], *[[90, 5, 5, 0, 50]] * (groups - 1))
        return api.report("compare", **request)["comparisons"][0]["slices"][0]["groups"][0]

    assert 0.05 / 12 < stats.binomtest(5, 22).pvalue < 0.05
    assert (verdict(1)["verdict"], verdict(12)["verdict"]) == ("worse", "unclear")


def test_any_challenger_can_fail_the_gate_and_the_champion_cannot():
    request = rows([400, 10, 550, 40, 900]) | {"require": [{"score": "recall", "min": 0.9}]}
    reply = fourfold.compare(**request)
    assert (reply.passed, [report.passed for report in reply.reports]) == (True, [False, True])
    request["models"] += named(silent={"y_pred": [0] * 5})
    reply = fourfold.compare(**request)
    assert reply.passed is False
    assert [(c.model, c.status) for c in reply.gate.checks] == [("new", "pass"), ("silent", "fail")]


def test_only_the_challenger_needs_the_score_of_a_fixed_bound(api):
    models = named(old={"y_pred": [1, 0]}, new={"y_score": [0.9, 0.1]})
    request = {"y_true": [1, 0], "count": [500, 500], "models": models}
    bound, drop = {"score": "auc", "min": 0.9}, {"score": "auc", "max_drop": 0.1}
    assert outcome(api, request, bound)["status"] == "pass"
    assert "champion" in api.refusal("compare", **request, require=[drop])["detail"]
    request["models"] = models[::-1]
    assert '"old" does not hold' in api.refusal("compare", **request, require=[bound])["detail"]


def test_lower_log_loss_is_better(api):
    truth, count = [1, 1, 0, 0], [300, 100, 100, 500]
    old, new = [0.6, 0.4, 0.6, 0.4], [0.8, 0.3, 0.6, 0.1]
    request = {"y_true": truth, "count": count, "decide_by": "log_loss"}
    models = named(old={"y_score": old}, new={"y_score": new})
    [comparison] = api.report("compare", **request, models=models)["comparisons"]
    before, after = (metrics.log_loss(truth, each, sample_weight=count) for each in (old, new))
    assert comparison["verdict"] == "better"
    assert_close(by_score(comparison)["calibration.log_loss"]["difference"], after - before)


INVENTS = {
    "y_true": [*"aabb"],
    "count": [190, 10, 190, 10],
    "models": named(old={"y_pred": [*"abba"]}, new={"y_pred": [*"a?b!"]}),
}


@pytest.mark.parametrize("score", ["macro.f1", "micro.specificity"])
def test_means_over_different_classes_are_refused_with_advice_that_works(api, score):
    for asked in ({"decide_by": score}, {"require": [{"score": score, "max_drop": 0.01}]}):
        assert 'labels to "y_true"' in api.refusal("compare", **INVENTS, **asked)["detail"]
        api.report("compare", **INVENTS, **asked, labels="y_true")


def test_in_a_group_the_advice_is_another_score(api):
    models = named(old={"y_pred": [*"aab"]}, new={"y_pred": [*"abb"]})
    request = {"y_true": [*"aab"], "models": models, "slices": {"g": [1, 1, 2]}, "labels": "y_true"}
    require = [{"score": "macro.f1", "max_drop": 0.1, "each": "g"}]
    first = api.report("compare", **request, require=require)["gate"]["checks"][0]
    assert first["status"] == "inconclusive"
    assert "balanced_accuracy" in first["reason"]


@pytest.mark.parametrize("zero_division", [1, "skip"])
def test_ignoring_a_class_does_not_pass_for_precision(api, zero_division):
    models = named(old={"y_pred": [*"abba"]}, new={"y_pred": [*"aaaa"]})
    request = {"y_true": [*"aabb"], "count": [9000, 100, 100, 100], "models": models}
    check = {"score": "macro.precision", "max_drop": 0.01}
    problem = api.refusal("compare", **request, require=[check], zero_division=zero_division)
    assert "Leave zero_division out" in problem["detail"]
    assert outcome(api, request, check | {"by": "value"})["status"] == "fail"


def test_a_class_that_is_never_true_has_false_alarms_but_no_recall(api):
    def checked(score):
        require = [{"score": f"per_class.{score}", "max_drop": 0.01, "by": "value"}]
        checks = api.report("compare", **INVENTS, require=require)["gate"]["checks"]
        return {check["label"]: check["status"] for check in checks}

    assert checked("recall") == {"a": "pass", "b": "pass"}
    assert checked("fpr") == {"a": "pass", "b": "pass", "?": "fail", "!": "fail"}


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"max_drop": 1}, "write 0.01"),
        ({"score": "brier", "max_drop": 1}, "write 0.01"),
        ({"score": "fp", "max_drop": 0.05}, "a number of rows"),
        ({"score": "fp", "max_drop": None, "max_gap": 0.05, "each": "g"}, "a number of rows"),
        ({"score": "selection_rate"}, "better higher or lower"),
        ({"min": 0}, "cannot share a check with min"),
        ({"max_drop": None}, "max_gap or min_ratio"),
        ({"score": "top_2"}, "more than two columns"),
    ],
)
def test_refusals(api, check, words):
    assert words in api.refusal("compare", **rows(US), require=[DROP | check])["detail"]


def test_max_drop_needs_a_champion(api):
    assert api.refusal(y_true=[1], y_pred=[1], require=[DROP])["field"] == "require[0].max_drop"
    assert "champion" in api.refusal("counts", tp=1, fp=1, fn=1, tn=1, require=[DROP])["detail"]


def test_a_top_k_that_holds_every_class_is_no_check(api):
    request = {"y_true": [0, 1, 2], "y_score": [[0.2, 0.3, 0.5]] * 3}
    problem = api.refusal(**request, require=[{"score": "top_3", "min": 0.9}])
    assert "any model" in problem["detail"]


def test_a_comparison_survives_its_dictionary():
    require = [DROP, {"score": "fpr", "each": "g", "max_gap": 0.1}]
    reply = fourfold.compare(**rows(EU, US), reference={"g": 0}, require=require)
    again = type(reply).from_dict(reply.to_dict())
    assert (again.to_json(), again.to_markdown()) == (reply.to_json(), reply.to_markdown())
    assert again.passed is reply.passed is True
    assert again.comparisons[0].slices[0].groups[1].verdict == "worse"
    assert again.reports[1].slices[0].groups[1].against_reference[0].difference < 0


@pytest.mark.parametrize("stray", [None, 7])
@pytest.mark.parametrize("score", ["binary.fpr", "binary.precision", "overall.cost"])
@pytest.mark.parametrize(("strays", "status"), [(2, "pass"), (500, "inconclusive")])
def test_giving_no_class_to_negatives_does_not_win_a_gate(api, stray, score, strays, status):
    """The champion has 100 false alarms, and the challenger none but its stray answers."""
    reply = api.report(
        "compare",
        y_true=[1, 0, 0, 0],
        count=[1000, 100, strays, 900 - strays],
        models=named(old={"y_pred": [1, 1, 0, 0]}, new={"y_pred": [1, 0, stray, 0]}),
        positive_label=1,
        missing_prediction="wrong",
        costs={"fp": 1, "fn": 5},
        require=[{"score": score, "max_drop": 0}],
    )
    assert reply["gate"]["status"] == status
