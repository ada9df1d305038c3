"""The controls for thresholds that hold, unsure rows, risk models and labelled samples."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.page.driving import control, expect_problem, pick, press

pytestmark = pytest.mark.browser

USES = "Unsure rows, false alarms and risks"
ROWS = (
    [(1, 0.9)] * 190
    + [(0, 0.9)] * 10
    + [(1, 0.6), (0, 0.6)] * 50
    + [(1, 0.2)] * 10
    + [(0, 0.2)] * 190
)
SCORED = {"label": [label for label, _ in ROWS], "score": [score for _, score in ROWS]}


def evaluated(page):
    press(page, "Evaluate")
    with page.expect_download() as download:
        press(page, "JSON")
    return json.loads(Path(download.value.path()).read_text())


@pytest.mark.parametrize(("score", "threshold"), [("precision", 0.9), ("recall", 0.6)])
def test_a_guaranteed_threshold(home, score, threshold):
    pick(home, SCORED)
    expect(control(home, "At least (%)")).to_be_hidden()
    control(home, "Flag a row").select_option(f"To guarantee {score}")
    control(home, "At least (%)").fill("99.9")
    press(home, "Evaluate")
    expect_problem(home, "“At least (%)”")
    control(home, "At least (%)").fill("85")
    found = evaluated(home)["threshold"]
    assert (found["value"], found["guarantee"]) == (threshold, 0.95)


def test_unsure_rows_false_alarms_and_risks(home):
    pick(home, SCORED)
    home.get_by_text(USES).click()
    control(home, "Accuracy wanted (%)").fill("94")
    control(home, "False positive rate (%)").fill("5")
    home.get_by_label("Validate as a risk model").check()
    report = evaluated(home)
    assert report["abstention"]["coverage"] == 0.8
    assert report["ranking"]["recall_at_fpr"] == 190 / 250
    assert {"slope", "intercept"} <= report["calibration"].keys()
    assert "decision_curve" in report

    # Raw scores are no risks, and what is hidden is not sent.
    control(home, "Kind of score").select_option("raw")
    assert evaluated(home).keys().isdisjoint({"abstention", "decision_curve"})
    pick(home, {"label": [0, 1], "pred": [0, 1]}, "labels.csv")
    expect(home.get_by_text(USES)).to_be_hidden()


@pytest.mark.parametrize("strata", ["queue", "score"])
def test_an_audit_sample_is_estimated_within_its_strata(home, strata):
    # All 20 of the highest scores are labelled, and a tenth of the rest.
    labels = [1] * 20 + [1, 0] * 5 + [""] * 90 + [0] * 10 + [""] * 90
    scores = [0.95] * 20 + [round(0.6 + row * 7 % 20 / 100, 2) for row in range(100)] + [0.1] * 100
    pick(home, {"label": labels, "score": scores, "queue": ["a"] * 20 + ["b"] * 200})
    press(home, "Evaluate")
    press(home, "The labelled rows are a random sample")
    expect_problem(home, "with higher scores")
    control(home, "Sampled within").select_option(strata)
    if strata == "score":
        for edges, words in (("0,5 0,9", "needs numbers"), ("0.9 0.5", "“Edges of the bands”")):
            control(home, "Edges of the bands").fill(edges)
            press(home, "Evaluate")
            expect_problem(home, words)
        control(home, "Edges of the bands").fill("0.5, 0.9")
    assert evaluated(home)["binary"]["precision"] == pytest.approx(70 / 120)


def test_labels_that_are_a_test_set_correct_the_share_flagged(home):
    labels = [1] * 10 + [0] * 10 + [""] * 10
    answers = [1] * 9 + [0] + [1] + [0] * 9 + [1] * 7 + [0] * 3
    pick(home, {"label": labels, "pred": answers})
    control(home, "Rows with no actual label").select_option("estimate_from_test_set")
    assert evaluated(home)["traffic"]["true_rate"] == pytest.approx(0.75)
