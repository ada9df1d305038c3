"""The calibration slope and intercept, and risks that are too high or too low."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from tests.support import (
    SEEDS,
    assert_close,
    assert_same,
    codes,
    repeated,
    risks,
    without,
)

FITS = {"scores": ["calibration_slope", "calibration_intercept"], "confidence_level": 0.95}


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
    [([0.1, 0.3, 0.3, 0.9], ["slope"]), ([0, 2 / 3, 0.3, 0.9], ["slope", "intercept"])],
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


@pytest.mark.parametrize(("kind", "whole"), [("probability", 1), ("percent", 100)])
def test_a_zero_among_rounded_risks_is_a_quarter_of_a_step(api, kind, whole):
    random = np.random.default_rng(0)
    exact = random.beta(1.2, 6, 1800)
    truth, rounded = 1 * (random.random(1800) < exact), exact.round(2)
    report = api.report(
        y_true=truth.tolist(), y_score=(whole * rounded).tolist(), score_kind=kind, **FITS
    )
    inside = api.report(y_true=truth.tolist(), y_score=rounded.clip(0.0025).tolist(), **FITS)
    assert 0 in rounded
    for part in (lambda r: r["calibration"], lambda r: r["intervals"]["calibration"]):
        assert_close(part(report)["slope"], part(inside)["slope"], 1e-9)
    assert ("risks_rounded" in codes(report), "risks_rounded" in codes(inside)) == (True, False)
