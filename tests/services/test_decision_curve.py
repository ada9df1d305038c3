"""Net benefit, against its definition worked out row by row."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import special, stats

import fourfold
from tests.services.test_compare import named
from tests.support import assert_close, assert_same, repeated, scored_rows

RISKS = [0.07, 0.25, 0.5]
ROWS = {"y_true": [1, 1, 1, 0, 0, 0], "y_score": [0.9, 0.25, 0.07, 0.5, 0.07, 0.01]}
COUNT = [20, 8, 2, 15, 25, 30]


def curve(api, **request):
    return api.report(**{"decision_curve": RISKS} | request)["decision_curve"]


@settings(max_examples=30)
@given(rows=scored_rows())
def test_it_follows_the_definition(api, rows):
    truth, scores = np.array(rows["y_true"]), np.array(rows["y_score"])

    def benefit(treated, risk):
        each = treated * np.where(truth, 1, -risk / (1 - risk))
        return np.average(each, weights=rows["sample_weight"])

    found = curve(api, **rows, accept=["scores_disagree"])
    assert_close(found["net_benefit"], [benefit(scores >= risk, risk) for risk in RISKS])
    assert_close(found["treat_all"], [benefit(True, risk) for risk in RISKS])


def test_every_form_of_a_probability_gives_the_same_curve(api):
    expected, scores = curve(api, **ROWS), np.array(ROWS["y_score"])
    assert_close(expected["net_benefit"], [(3 - 2 * 7 / 93) / 6, (2 - 1 / 3) / 6, 0])
    percent = ROWS | {"y_score": [90, 25, 7, 50, 7, 1], "score_kind": "percent"}
    logits = ROWS | {"y_score": special.logit(scores).tolist(), "score_kind": "logit"}
    columns = ROWS | {"y_score": [[0, p, 1 - p] for p in scores.tolist()], "positive_label": 1}
    for request in (percent, logits, columns | {"labels": [0, 1, 2]}):
        assert_same(curve(api, **request), expected)
    narrow = fourfold.evaluate(ROWS["y_true"], y_score=np.float32(scores), decision_curve=RISKS)
    assert_same(narrow.decision_curve.to_dict(), expected)


def test_the_band_is_mover_on_wilsons_intervals(api):
    found = curve(api, **ROWS, count=COUNT, confidence_level=0.9)
    gain, loss = (stats.binomtest(k, 100).proportion_ci(0.9, "wilson") for k in (28, 15))
    opposed = np.sqrt(0.28 * 0.15 / (0.72 * 0.85))

    def margin(x, y):
        return np.sqrt(x**2 + (y / 3) ** 2 + 2 * opposed * x * y / 3)

    below, above = (
        margin(0.28 - gain.low, loss.high - 0.15),
        margin(gain.high - 0.28, 0.15 - loss.low),
    )
    assert_close(found["intervals"][1], [0.23 - below, 0.23 + above], 1e-9)
    expanded = {name: repeated(column, COUNT) for name, column in ROWS.items()}
    assert_same(curve(api, **expanded, confidence_level=0.9), found)


def test_heavy_rows_and_copies_within_a_cluster_add_no_certainty(api):
    def width(**request):
        return np.ptp(curve(api, **request, confidence_level=0.9)["intervals"][1])

    rows = {name: repeated(column, COUNT) for name, column in ROWS.items()}
    alone = width(**rows)
    assert width(**rows, sample_weight=[50] * 100) == pytest.approx(alone)
    assert width(**rows, count=[9] * 100, cluster=[*range(100)]) == pytest.approx(alone, rel=0.05)


@pytest.mark.parametrize(
    ("changed", "field"),
    [
        ({"score_kind": "raw"}, "decision_curve"),
        ({"y_score": None, "y_pred": ROWS["y_true"]}, "decision_curve"),
        ({"decision_curve": [0.5, 1]}, "decision_curve[1]"),
        ({"decision_curve": 0.5}, "decision_curve"),
    ],
)
def test_it_needs_probabilities_and_thresholds_between_0_and_1(api, changed, field):
    assert api.refusal(**ROWS | {"decision_curve": True} | changed)["field"] == field


def test_a_comparison_draws_a_line_for_each_model_that_has_probabilities():
    models = named(risk={"y_score": ROWS["y_score"]}, rule={"y_pred": ROWS["y_true"]})
    reply = fourfold.compare(ROWS["y_true"], models=models, decision_curve=True, count=COUNT)
    assert len(reply.reports[0].decision_curve.thresholds) == 99
    assert reply.reports[1].decision_curve is None
    assert ">risk<" in reply.to_svg("decision")
    assert ">rule<" not in reply.to_svg("decision")
    assert 'data-chart="decision"' in reply.to_html()
    assert "### Decision curve" in reply.to_markdown()


def test_with_amounts_as_weights_the_band_is_about_the_textbooks(api):
    random = np.random.default_rng(0)
    risk, amount = random.beta(1, 4, 3000), random.lognormal(0, 1, 3000)
    truth = random.random(3000) < risk
    rows = {"y_true": truth.tolist(), "y_score": risk.tolist(), "sample_weight": amount.tolist()}
    options = {"decision_curve": [0.2], "confidence_level": 0.95, "positive_label": True}
    [ends] = api.report(**rows, **options)["decision_curve"]["intervals"]
    benefit = (risk >= 0.2) * np.where(truth, 1, -0.25)
    error = np.linalg.norm(amount * (benefit - np.average(benefit, weights=amount))) / amount.sum()
    assert 1 < np.ptp(ends) / (2 * 1.96 * error) < 1.1
