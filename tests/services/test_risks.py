"""Guaranteed thresholds, abstention, recall at a false positive rate, and calibration."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit, softmax
from sklearn import metrics

from tests.support import SEEDS, assert_close, assert_same, codes, repeated, scored_rows, without

PRECISE = {"maximize": "recall", "subject_to": {"precision": {"min": 0.9}}, "guarantee": 0.95}
FITS = {"scores": ["calibration_slope", "calibration_intercept"], "confidence_level": 0.95}
TICKETS = {
    "y_true": [*"abcab"],
    "y_pred": [*"abaac"],
    "y_confidence": [0.99, 0.9, 0.9, 0.6, 0.6],
    "count": [500, 290, 10, 100, 100],
}


def risks(random, rows=400, digits=6):
    log_odds = random.normal(0, 3, rows)
    truth = random.random(rows) < expit(log_odds)
    scores = expit(0.7 * log_odds - 0.4).round(digits).clip(0.01, 0.99)
    return {"y_true": (1 * truth).tolist(), "y_score": scores.tolist()}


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


def test_abstention_answers_the_most_rows_and_changes_nothing_else(api):
    report = api.report(**TICKETS, abstain={"min_accuracy": 0.98})
    curve = {
        "threshold": [0.99, 0.9, 0.6],
        "coverage": [0.5, 0.8, 1],
        "accuracy": [1, 0.9875, 0.89],
    }
    chosen = {"min_accuracy": 0.98, "threshold": 0.9, "coverage": 0.8, "accuracy": 0.9875}
    assert report["abstention"] == chosen | {"curve": curve}
    assert without(report, "abstention") == api.report(**TICKETS)
    assert api.report(**TICKETS, abstain=True)["abstention"] == {"curve": curve}
    text = api.rendered("markdown", **TICKETS, abstain={"min_accuracy": 0.98})
    assert "answers 80% of the rows alone, and 98.75% of those rightly" in text


def test_a_row_with_no_answer_is_always_left_to_people(api):
    rows = TICKETS | {"y_pred": [None, *"baac"], "missing_prediction": "wrong"}
    section = api.report(**rows, abstain={"min_accuracy": 0.5})["abstention"]
    assert (section["coverage"], section["accuracy"]) == (0.5, 0.78)
    dropped = api.report(**rows | {"missing_prediction": "drop"}, abstain={"min_accuracy": 0.5})
    assert dropped["abstention"] == section


@pytest.mark.parametrize(
    ("weights", "coverage"), [([1, 1, 9, 9], 2 / 20), ([1, 3, None, 4], 4 / (4 + 2 + 4))]
)
def test_dropped_rows_lower_coverage_by_their_weight(api, weights, coverage):
    """A dropped row need not have a weight, and then weighs as much as the mean row kept."""
    report = api.report(
        y_true=[1, 0, 1, 0],
        y_pred=[1, 0, None, None],
        y_confidence=[0.9, 0.9, 0, 0],
        sample_weight=weights,
        missing_prediction="drop",
        abstain={"min_accuracy": 0.9},
    )
    assert report["abstention"]["coverage"] == pytest.approx(coverage)


@pytest.mark.parametrize("how", ["wrong", "drop"])
def test_estimated_coverage_counts_unanswered_rows_that_have_no_label(api, how):
    report = api.report(
        y_true=[1, 0] * 10 + [None] * 80 + [1, 0] + [None] * 98,
        y_pred=[1, 0] * 50 + [None] * 100,
        y_confidence=[0.9] * 100 + [0] * 100,
        missing_truth="estimate",
        missing_prediction=how,
        abstain={"min_accuracy": 0.9},
    )
    assert report["abstention"]["coverage"] == pytest.approx(100 / 200)


def test_too_few_rows_answer_nothing_and_say_how_many_would(api):
    rows = TICKETS | {"count": [50, 29, 1, 10, 10]}
    section = api.report(**rows, abstain={"min_accuracy": 0.98, "guarantee": 0.95})["abstention"]
    assert (section["threshold"], section["coverage"], section["rows_needed"]) == (None, 0, 460)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", ["probability", "percent", "logit"])
def test_abstention_goes_by_the_probability_of_the_predicted_label(api, classes, kind):
    random = np.random.default_rng(1)
    logits, truth = random.normal(size=(40, classes)), random.integers(classes, size=40).tolist()
    chances = softmax(logits, axis=1)
    scores = {"probability": chances, "percent": 100 * chances, "logit": logits}[kind]
    got = api.report(y_true=truth, y_score=scores.tolist(), score_kind=kind, abstain=True)
    labels = {"y_pred": chances.argmax(1).tolist(), "y_confidence": chances.max(1).tolist()}
    assert_same(got["abstention"], api.report(y_true=truth, **labels, abstain=True)["abstention"])


@given(scored_rows(), st.sampled_from([0.01, 0.25, 0.5]))
def test_recall_at_fpr_is_the_best_point_of_scikit_learns_curve(api, rows, fpr):
    across, up, _ = metrics.roc_curve(**rows, drop_intermediate=False)
    report = api.report(**rows, recall_at_fpr=fpr, confidence_level=0.9)
    value = report["ranking"]["recall_at_fpr"]
    assert_close(value, up[across <= fpr * (1 + 1e-14)].max())
    low, high = report["intervals"]["ranking"]["recall_at_fpr"]
    assert 0 <= low <= value <= high <= 1


def test_the_interval_of_recall_at_fpr_one_negative_at_a_time(api):
    rows = risks(np.random.default_rng(2), 200, digits=2)
    truth, scores = map(np.array, rows.values())
    negatives, positives = np.sort(scores[truth == 0]), scores[truth == 1]
    n, m = len(negatives), len(positives)
    above = np.array([m, *(np.sum(positives > each) for each in negatives), 0])
    chances = stats.binom.pmf(np.arange(n + 2), n, 0.9) + stats.binom.pmf(
        np.arange(-1, n + 1), n, 0.9
    )
    expected = []
    for padding, level in ((0.25, 0.025), (0.75, 0.975)):
        shares = (above + padding) / (m + 1)
        mean = chances @ shares / 2
        variance = chances @ (shares * (1 - shares) / (m + 1) + (shares - mean) ** 2) / 2
        size = mean * (1 - mean) / variance - 1
        expected.append(stats.beta.ppf(level, mean * size, (1 - mean) * size))
    report = api.report(**rows, recall_at_fpr=0.1, confidence_level=0.95)
    assert_close(report["intervals"]["ranking"]["recall_at_fpr"], expected, 1e-9)


def test_models_are_compared_and_gated_at_equal_fpr(api):
    random = np.random.default_rng(0)
    rows = risks(random, 3000)
    noisy = (logit(rows["y_score"]) + random.normal(0, 3, 3000)).tolist()
    models = [{"name": "old", "y_score": rows["y_score"]}]
    models += [{"name": "new", "y_score": noisy, "score_kind": "logit"}]
    options = {"recall_at_fpr": 0.05, "decide_by": "recall_at_fpr"}
    checks = [{"score": "recall_at_fpr", "max_drop": 0.05}]
    reply = api.report("compare", y_true=rows["y_true"], models=models, **options, require=checks)
    assert (reply["comparisons"][0]["verdict"], reply["gate"]["status"]) == ("worse", "fail")


@settings(max_examples=10)
@given(random=SEEDS, kind=st.sampled_from(["probability", "percent", "logit"]))
def test_slope_and_intercept_are_statsmodels(api, random, kind):
    rows, count = risks(random, 80), random.integers(1, 4, 80).tolist()
    truth, chances = (np.array(repeated(values, count)) for values in rows.values())
    family, log_odds = sm.families.Binomial(), logit(chances)
    both = sm.GLM(truth, sm.add_constant(log_odds), family).fit(tol=1e-13)
    shift = sm.GLM(truth, np.ones(len(truth)), family, offset=log_odds)
    wald, sandwich = shift.fit(tol=1e-13), shift.fit(tol=1e-13, cov_type="HC0")

    scores = np.array(rows["y_score"])
    scores = {"probability": scores, "percent": 100 * scores, "logit": logit(scores)}[kind]
    report = api.report(**rows | {"y_score": scores.tolist()}, count=count, score_kind=kind, **FITS)
    got, ends = report["calibration"], report["intervals"]["calibration"]
    assert_close([got["slope"], *ends["slope"]], [both.params[1], *both.conf_int()[1]], 1e-6)
    wider = max(wald, sandwich, key=lambda fit: fit.bse[0])
    expected = [wald.params[0], *wider.conf_int()[0]]
    assert_close([got["intercept"], *ends["intercept"]], expected, 1e-6)

    ratio = truth.sum() / chances.sum()
    dispersion = np.sum((truth - ratio * chances) ** 2) / (truth.sum() * (1 - truth.mean()))
    shares = sm.stats.proportion_confint(
        truth.sum() / dispersion, len(truth) / dispersion, method="wilson"
    )
    expected = [ratio, *np.divide(shares, chances.mean())]
    assert_close([got["observed_expected"], *ends["observed_expected"]], expected, 1e-9)


@pytest.mark.parametrize(
    ("scores", "undefined"),
    [([0.1, 0.3, 0.3, 0.9], ["slope"]), ([0, 0.6, 0.3, 0.9], ["slope", "intercept"])],
)
def test_a_fit_that_does_not_exist_is_null_with_its_reason(api, scores, undefined):
    report = api.report(y_true=[0, 0, 1, 1], y_score=scores, slices={"site": [1] * 4}, **FITS)
    assert [name for name, value in report["calibration"].items() if value is None] == undefined
    assert "such as slope, because a probability is 0 or 1" in str(report["findings"])


@pytest.mark.parametrize(
    ("more", "is_found"),
    [({}, True), ({"count": [1, 9, 4, 6]}, False), ({"prevalence": 0.1}, False)],
)
def test_halved_risks_are_miscalibrated_once_that_is_sure(api, more, is_found):
    rows = {"y_true": [1, 0] * 2, "y_score": [0.05, 0.05, 0.2, 0.2], "count": [100, 900, 400, 600]}
    report = api.report(**rows | more)
    assert_close(report["calibration"]["observed_expected"], 2)
    assert ("miscalibrated" in codes(report)) == is_found


def test_a_group_has_the_calibration_of_its_own_rows(api):
    rows, options = (
        risks(np.random.default_rng(3)),
        FITS | {"recall_at_fpr": 0.1, "decision_curve": True},
    )
    group = api.report(**rows, slices={"site": [0, 1] * 200}, **options)["slices"][0]["groups"][1]
    alone = api.report(**{name: values[1::2] for name, values in rows.items()}, **options)
    assert_same(group["calibration"], without(alone["calibration"], "bins"))
    for section in ("ranking", "decision_curve"):
        assert_same(group[section], alone[section])
    for name in ("observed_expected", "slope", "intercept"):
        assert_close(
            group["intervals"]["calibration"][name], alone["intervals"]["calibration"][name]
        )


@pytest.mark.parametrize(
    "option", [{"abstain": True}, {"recall_at_fpr": 0.1}, {"scores": ["slope"]}]
)
def test_an_option_that_needs_scores_is_refused_without_them(api, option):
    assert api.refusal(y_true=[0, 1], y_pred=[0, 1], **option)["field"] == next(iter(option))
