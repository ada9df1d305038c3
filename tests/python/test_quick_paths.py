"""Each quick path gives what the general one does."""

import gc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from sklearn.metrics import average_precision_score, roc_auc_score

import fourfold
from fourfold.metrics.sweep import PIECE, ranked_sweep
from fourfold.metrics.tally import Weights, numbered
from tests.support import SEEDS, assert_same, without

LONG = 2**16 + 7
LABELS = (
    (np.uint8, [0, 1, 2, 255]),
    (np.int8, [-128, -1, 0, 127]),
    (np.int64, [-100, 0, 1, 2]),
    (np.uint64, [3, 4, 900]),
    (np.int32, [-(2**31), 0, 2**31 - 1]),
    (np.bool_, [False, True]),
    (np.int16, [-1, 1]),
)


def outcome(*columns, **options):
    try:
        return fourfold.evaluate(*columns, **options).to_dict()
    except fourfold.InputError as error:
        return {"code": error.code, "message": error.message}


@settings(max_examples=40)
@given(SEEDS)
def test_long_integer_arrays_give_the_report_or_refusal_of_lists(random):
    kind, labels = LABELS[random.integers(len(LABELS))]
    truth = random.choice(np.array(labels, kind), LONG)
    guess = random.choice(np.array(labels[: random.integers(2, 5)], kind), LONG)
    options = random.choice(
        [
            {},
            {"ignore_labels": labels[-1:]},
            {"label_map": {"y_true": {str(labels[0]): None}}, "missing_truth": "drop"},
            {"label_map": {"y_pred": {str(labels[0]): None}}},
            {"mistakes": 2},
            {"accept": ["padding_label"], "confidence_level": 0.9},
            {"require": [{"score": "accuracy", "min": 0.3}], "confidence_level": 0.9},
        ]
    )
    from_lists = outcome(truth.tolist(), guess.tolist(), **options)
    assert_same(outcome(truth, guess, **options), from_lists)


def test_a_refusal_of_a_long_array_names_its_row():
    truth, guess = np.arange(LONG, dtype=np.uint8) % 3, np.arange(LONG, dtype=np.uint8) % 3
    truth[60_000] = 255
    assert outcome(truth, guess)["message"].startswith("y_true[60000] is 255")


@settings(max_examples=20)
@given(SEEDS)
def test_groups_scored_together_equal_each_scored_alone(random):
    rows, classes = random.choice([30, 400]), random.choice([2, 2, 3, 6])
    truth, group = random.integers(classes, size=rows), random.geometric(0.3, rows)
    guess = np.where(random.random(rows) < 0.7, truth, random.integers(classes, size=rows))
    columns = {"y_true": truth, "y_pred": guess}
    if classes == 2:
        columns["y_score"] = (guess + random.random(rows).round(2)) / 2
    if extra := random.choice(["", "", "count", "sample_weight", "cluster"]):
        columns[extra] = random.choice([1, 2, 3, 5, 9, 40_000], rows)
    options = {"labels": range(classes), "confidence_level": 0.9, "scores": ["gmean"]}
    options["accept"] = ["labels_disjoint", "scores_disagree"]

    together = fourfold.evaluate(**columns, **options, slices={"g": group}).to_dict()
    for own in together["slices"][0]["groups"]:
        part = {name: column[group == own["value"]] for name, column in columns.items()}
        alone = fourfold.evaluate(**part, **options).to_dict()
        for section, intervals in own["intervals"].items():
            assert_same(own[section], without(alone[section], "bins"))
            assert_same(intervals, alone["intervals"][section], 1e-7)


def test_rows_in_groups_are_freed_without_a_garbage_collection():
    scores = np.linspace(0, 1, 40)
    kept = weakref.ref(scores)
    gc.disable()
    try:
        slices = {"g": [0, 0, 1, 1] * 10}
        fourfold.evaluate([0, 1] * 20, y_score=scores, slices=slices, confidence_level=0.9)
        del scores
        assert kept() is None
    finally:
        gc.enable()


@settings(max_examples=20)
@given(SEEDS)
def test_rare_positives_rank_as_in_scikit_learn(random):
    scores = random.normal(size=2 * PIECE).round(random.choice([1, 3, 15]))
    truth = random.random(len(scores)) < np.where(scores > 1, 0.2, 0.02)
    weight = random.choice([0, 0.5, 3], len(scores)) if random.random() < 0.5 else None
    found = fourfold.evaluate(truth, y_score=scores, score_kind="raw", sample_weight=weight).ranking
    assert found.roc_auc == pytest.approx(roc_auc_score(truth, scores, sample_weight=weight))
    expected = average_precision_score(truth, scores, sample_weight=weight)
    assert found.average_precision == pytest.approx(expected)


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16])
def test_rows_are_ranked_as_np_unique_ranks_them(kind):
    random = np.random.default_rng(0)
    neighbours = 0.5 + np.arange(500) * np.finfo(float).eps
    odd = [0.0, -0.0, np.inf, -np.inf, 5e-324, -5e-324]
    pool = np.concatenate([neighbours, -neighbours, odd, random.normal(size=500)]).astype(kind)
    scores = random.choice(pool, 2 * PIECE)
    sweep, rank = ranked_sweep(scores, scores > 0, Weights())
    distinct, expected = np.unique(-scores, return_inverse=True)
    assert np.array_equal(rank, expected)
    assert np.array_equal(sweep.scores, -distinct)


@pytest.mark.parametrize(
    "numbers",
    [
        np.array([3, -2, 3, 0, -2, 1, 3]),
        np.array([True, False, True]),
        np.array([127, -128] * 200, np.int8),
        np.array([2**64 - 1, 2**64 - 2, 2**64 - 1], np.uint64),
        np.array([2.0, np.nan, 1.0, np.nan]),
    ],
)
def test_whole_numbers_are_numbered_as_np_unique_numbers_them(numbers):
    for found, expected in zip(
        numbered(numbers), np.unique(numbers, return_inverse=True), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


MANY = 100_003
TEXT_COLUMNS = [
    np.array,
    pd.Series,
    pl.Series,
    pa.array,
    lambda rows: pd.Series(rows, dtype=object),
]


@pytest.mark.parametrize("column", TEXT_COLUMNS)
def test_long_columns_of_text_ids_give_the_report_of_numbers(column):
    random = np.random.default_rng(0)
    truth, guess, customer = (random.integers(size, size=MANY) for size in (2, 2, 500))
    guess[customer < 100] = 0
    texts = {"cluster": column([f"é{each}" for each in customer])}
    texts["id"] = column([f"row {row}" for row in range(MANY)])
    options = {"confidence_level": 0.9, "mistakes": 1}
    found = fourfold.evaluate(truth, guess, **texts, **options)
    expected = fourfold.evaluate(truth, guess, cluster=customer, **options)
    assert_same(found.intervals.to_dict(), expected.intervals.to_dict())
    assert found.mistakes[0].id == f"row {expected.mistakes[0].id}"

    with pytest.raises(fourfold.InputError, match=r"cluster\[7\] is missing"):
        fourfold.evaluate(truth, guess, cluster=column(["a"] * 7 + [""] * (MANY - 7)), **options)


@pytest.mark.parametrize("odd", ["e\u0301", "", " a", "\ud800", "ab"])
def test_long_arrays_of_strings_give_the_report_or_refusal_of_lists(odd):
    truth = np.array(["a", "b", "é"] * (MANY // 3) + [odd, "a"])[::-1]
    assert_same(outcome(truth, truth[::-1]), outcome(truth.tolist(), truth[::-1].tolist()))
