"""Leaving unsure rows to people."""

import numpy as np
import pytest
from scipy.special import softmax

from tests.support import (
    assert_same,
    without,
)

TICKETS = {
    "y_true": [*"abcab"],
    "y_pred": [*"abaac"],
    "y_confidence": [0.99, 0.9, 0.9, 0.6, 0.6],
    "count": [500, 290, 10, 100, 100],
}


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
