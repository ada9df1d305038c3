"""Comparisons and data generators that several test files share."""

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.special import expit

ALPHABETS = ([0, 1], [-1, 1], [False, True], [0, 1, 2], [-7, 3, 300, 2**40], list("abcde"))


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def leaves(value, path=""):
    """Nested JSON as one flat dictionary."""
    if not isinstance(value, dict | list) or not value:
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in leaves(item, f"{path}.{key}").items()}


def assert_same(got, expected, tolerance=1e-12):
    assert leaves(got) == {
        path: pytest.approx(value, abs=tolerance, rel=tolerance) if type(value) is float else value
        for path, value in leaves(expected).items()
    }


def assert_close(got, expected, tolerance=1e-12):
    """Numbers or arrays agree, with null standing for NaN."""
    np.testing.assert_allclose(np.array(got, float), expected, rtol=tolerance, atol=tolerance)


def without(report, *keys):
    return {key: value for key, value in report.items() if key not in keys}


def column(values, rows):
    return st.lists(values, min_size=rows, max_size=rows)


def weights(rows):
    return column(st.sampled_from([0, 0.1, 0.5, 1, 2, 7.25, 1000]), rows).filter(any)


def repeated(values, count):
    return [value for value, times in zip(values, count, strict=True) for _ in range(times)]


@st.composite
def labelled_rows(draw, alphabets=ALPHABETS):
    alphabet = st.sampled_from(draw(st.sampled_from(alphabets)))
    rows = draw(st.integers(1, 30))
    return {"y_true": draw(column(alphabet, rows)), "y_pred": draw(column(alphabet, rows))}


@st.composite
def scored_rows(draw):
    """Binary rows of both classes, with ties, and perhaps with weights."""
    rows = draw(st.integers(2, 25))
    score = st.sampled_from([0.0, 0.1, 0.25, 0.5, 0.9, 1.0]) | st.floats(0, 1, width=32)
    weight = draw(st.none() | weights(rows).map(lambda values: [1, 2, *values[2:]]))
    return {
        "y_true": [0, 1, *draw(column(st.integers(0, 1), rows - 2))],
        "y_score": draw(column(score, rows)),
        "sample_weight": weight,
    }


def random_weights(random, rows, weighted):
    return random.choice([0.25, 1, 3.5], rows).tolist() if weighted else None


SEEDS = st.integers(0, 10**6).map(np.random.default_rng)


def risks(random, rows=400, digits=6):
    log_odds = random.normal(0, 3, rows)
    truth = random.random(rows) < expit(log_odds)
    scores = expit(0.7 * log_odds - 0.4).round(digits).clip(0.01, 0.99)
    return {"y_true": (1 * truth).tolist(), "y_score": scores.tolist()}
