"""An accumulator's report is that of one call on all its rows."""

import pickle
import re
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from sklearn.metrics import confusion_matrix

import fourfold
from fourfold import Accumulator, InputError
from fourfold.metrics.tally import PIECE
from tests.support import SEEDS, assert_same, codes

ALPHABETS = [0, 1], [False, True], [-1, 0, 1], [0, 1, 2, 255], ["a", "b", "c"]


def outcome(call):
    """Counted rows have no numbers, so messages are compared without them."""
    try:
        report = call().to_dict()
    except InputError as error:
        return error.code
    for finding in report["findings"]:
        finding["message"] = re.sub(r"^A row of (\w+)|^(\w+)\[\d+\]", r"\1\2", finding["message"])
    return report


def random_request(random):
    rows, labels = random.integers(1, 120), ALPHABETS[random.integers(len(ALPHABETS))]
    truth = random.choice(labels, rows)
    guess = np.where(random.random(rows) < 0.6, truth, random.choice(labels, rows))
    guess[guess == 255] = 0
    columns, options = {"y_true": truth.tolist(), "y_pred": guess.tolist()}, {}

    def chance(share=0.3):
        return random.random() < share

    if chance():
        columns["y_score"] = random.dirichlet([1] * len(labels), rows).tolist()
        options["labels"] = labels
        if chance():
            del columns["y_pred"]
    if chance():
        weight = "sample_weight" if chance(0.6) else "count"
        columns[weight] = random.choice([0, 1, 2, 7], rows).tolist()
    if chance(0.5):
        columns["slices.site"] = random.choice(["x", "y", None], rows).tolist()
    if chance(0.15):
        columns["slices.age"], options["buckets"] = random.random(rows).tolist(), {"age": 3}
    if chance():
        options["confidence_level"] = 0.9
        if chance():
            columns["cluster"] = random.integers(20, size=rows).tolist()
    if chance(0.1):
        options["mistakes"], columns["id"] = 3, [f"row {row}" for row in range(rows)]
    if chance(0.1):
        columns["features.size"] = random.random(rows).tolist()
    for field, option, ways in (
        ("y_true", "missing_truth", ["drop", "estimate"]),
        ("y_pred", "missing_prediction", ["drop", "wrong"]),
    ):
        if chance(0.2) and field in columns:
            columns[field] = [None if chance(0.2) else label for label in columns[field]]
            options[option] = str(random.choice(ways))
    if chance():
        options["ignore_labels"] = labels[-1:]
    if chance(0.5):
        options["accept"] = ["padding_label"]
    return columns, options


def as_fields(columns):
    fields = {}
    for name, column in columns.items():
        field, _, inner = name.partition(".")
        fields[field] = {**fields.get(field, {}), inner: column} if inner else column
    return fields


def in_any_form(values, random):
    forms = [list, tuple, np.array, pa.array, pl.Series]
    if {*map(type, values)} == {int} and min(values) >= 0:
        forms.append(lambda each: np.array(each, np.uint8))
    return forms[random.integers(len(forms))](values)


@settings(max_examples=150)
@given(SEEDS)
def test_random_batches_and_shards_give_the_report_of_one_call(random):
    columns, options = random_request(random)
    rows = len(columns["y_true"])

    def cuts(start, end, most):
        inner = np.sort(random.integers(start, end + 1, random.integers(most)))
        return pairwise([start, *inner, end])

    def in_batches():
        shards = []
        for first, last in cuts(0, rows, 4):
            shard = Accumulator(**options)
            for start, end in cuts(first, last, 6):
                batch = {n: in_any_form(c[start:end], random) for n, c in columns.items()}
                shard.update(**as_fields(batch))
            shards.append(pickle.loads(pickle.dumps(shard)))
        return reduce(Accumulator.merge, shards).report()

    expected = outcome(lambda: fourfold.evaluate(**as_fields(columns), **options))
    assert_same(outcome(in_batches), expected, 1e-9)


@pytest.mark.parametrize("rows", [300, PIECE + 1])
@pytest.mark.parametrize("with_slices", [False, True])
def test_memory_follows_the_distinct_rows(rows, with_slices):
    random, total = np.random.default_rng(0), Accumulator(ignore_labels=[255])
    truth = random.choice(np.array([0, 1, 2, 255], np.uint8), (8 * PIECE // rows, rows))
    guess = random.integers(3, size=truth.shape)
    for true, guessed in zip(truth, guess, strict=True):
        total.update(true, guessed, slices={"odd": guessed % 2} if with_slices else None)
    # At most one piece of rows waits to be counted, of the eight that were added.
    assert len(pickle.dumps(total)) < 20 * PIECE
    kept = truth != 255
    report = total.report()
    assert report.confusion_matrix.counts == confusion_matrix(truth[kept], guess[kept]).tolist()
    assert report.row_counts.sent == truth.size


def test_masks_of_any_size():
    random = np.random.default_rng(0)
    truth = [random.integers(3, size=shape) for shape in ((2, 200, 200), (5, 7), (1, 300, 300))]
    guess = [random.integers(3, size=mask.shape) for mask in truth]
    total = Accumulator(flatten=True)
    for batch in zip(truth, guess, strict=True):
        total.update(*batch)
    assert total.report() == fourfold.evaluate(truth, guess, flatten=True)


@pytest.mark.parametrize("form", [np.asarray, pd.Series, pa.array, lambda each: each[:, None]])
def test_the_caller_may_fill_its_buffer_again(form):
    random = np.random.default_rng(0)
    truth, scores = random.integers(2, size=(3, 40), dtype=np.uint8), random.random((3, 40))
    sizes, clusters = random.random((3, 40)), random.integers(9, size=(3, 40))
    buffers = [np.empty_like(each[0]) for each in (truth, scores, sizes, clusters)]
    total = Accumulator(confidence_level=0.9)
    for batch in zip(truth, scores, sizes, clusters, strict=True):
        for buffer, values in zip(buffers, batch, strict=True):
            buffer[:] = values
        true, score, size, cluster = buffers
        true, score = (
            pd.Series(b, copy=False) if form is pd.Series else form(b) for b in buffers[:2]
        )
        total.update(true, y_score=score, features={"size": size}, cluster=cluster)
    fields = {"features": {"size": sizes.ravel()}, "cluster": clusters.ravel()}
    assert total.report() == fourfold.evaluate(
        truth.ravel(), y_score=scores.ravel(), confidence_level=0.9, **fields
    )
    assert total._batches[0]["features", "size"].to_pylist() == sizes[0].tolist()


def test_types_may_differ_between_batches():
    total = Accumulator()
    total.update(np.array([True, False]), [True, True])
    assert repr(total.report().confusion_matrix.labels) == "[False, True]"
    total.update(np.array([2.0, 1.0]), np.array([2, 0], np.uint64))
    total.update(np.array([-3], np.int8), pd.array([-3], "Int64"))
    assert total.report() == fourfold.evaluate([1, 0, 2, 1, -3], [1, 1, 2, 0, -3])


def test_scores_keep_their_precision_names_and_order():
    total = Accumulator(threshold=0.7)
    for label in (1, 0):
        total.update([label], y_score=np.array([0.7 * label], np.float32))
    assert total.report().binary.tp == 1

    grades = pd.CategoricalDtype(["low", "high"], ordered=True)
    frames, lists = Accumulator(positive_label="high"), Accumulator(positive_label="high")
    for label, high in (("high", 0.9), ("low", 0.2)):
        scores = pd.DataFrame({"high": [high], "low": [1 - high]})
        frames.update(pd.Series([label], dtype=grades), y_score=scores)
        lists.update([label], y_score=[[1 - high, high]], score_labels=[["low", "high"]])
    assert frames.report().confusion_matrix.labels == ["low", "high"]
    assert frames.report().overall.accuracy == lists.report().overall.accuracy == 1
    with pytest.raises(InputError, match="Send every batch in one form"):
        frames.update(["low"], y_score=pd.DataFrame({"low": [1.0], "high": [0.0]}))


def test_doubts_are_judged_on_the_whole_and_their_advice_works():
    total = Accumulator()
    total.update([0, 1, 2, 255] * 10, [0, 1, 2, 2] * 10)
    with pytest.raises(InputError, match=r"^A row of y_true is 255.*ignore_labels"):
        total.report()
    assert total.report(ignore_labels=[255]).n == 30
    assert "padding_label" in codes(total.report(accept=["padding_label"]).to_dict())
    total.update([255], [255])
    assert total.report().n == 41


@pytest.mark.parametrize(
    ("batch", "code"),
    [
        ({"y_true": [0, 1], "y_pred": [0]}, "length_mismatch"),
        ({"y_true": [], "y_pred": [0]}, "empty_input"),
        ({"y_true": [0, 1], "y_pred": np.array([0.2, 0.9])}, "invalid_label"),
        ({"y_true": [0, 1], "y_pred": ["0", "1"]}, "mixed_labels"),
        ({"y_true": np.zeros((2, 2), int), "y_pred": np.zeros((2, 2), int)}, "invalid_label"),
        ({"y_true": [0], "y_pred": [0], "sample_weight": [2]}, "conflicting_options"),
        ({"y_true": [0], "y_pred": [0], "count": [2]}, "conflicting_options"),
        ({"y_true": [0], "y_score": [0.5]}, "conflicting_options"),
        ({"y_true": [0], "y_pred": [0], "beta": 2}, "unknown_field"),
        ({"y_true": pd.Series([0, 1]), "y_pred": pd.Series([0, 1], [1, 0])}, "index_mismatch"),
    ],
)
def test_a_refused_batch_changes_nothing(batch, code):
    total = Accumulator()
    total.update([0, 1, 1], [0, 1, 0])
    before = pickle.dumps(total)
    with pytest.raises(InputError) as caught:
        total.update(**batch)
    assert (caught.value.code, pickle.dumps(total)) == (code, before)


def test_a_refused_first_batch_settles_nothing():
    total = Accumulator()
    with pytest.raises(InputError, match=r"count\[1\] is -1"):
        total.update(["a", "a"], ["a", "a"], count=[2, -1])
    with pytest.raises(InputError, match="no rows yet"):
        total.report()
    total.update([1], y_score=[0.9])
    assert total.report().n == 1


def test_merging_needs_the_same_options_and_columns():
    total, other = Accumulator(labels=np.arange(2), bins=10), Accumulator(labels=[0, 1])
    other.update([0, 1], [1, 1])
    total.merge(other).merge(total).update([0], [0])
    assert (total.report().n, other.report().n) == (5, 2)
    scored = Accumulator(labels=[0, 1])
    scored.update([0], y_score=[0.1])
    for odd, field in (
        (Accumulator(labels=[1, 0]), "labels"),
        (Accumulator(labels=[0, 1], flatten=True), "flatten"),
        (scored, "y_pred"),
    ):
        with pytest.raises(InputError) as caught:
            total.merge(odd)
        assert (caught.value.field, total.report().n) == (field, 5)


def test_options_that_come_too_early_or_too_late():
    for options in ({"sample_weight": [1]}, {"costs": {"fn": [1]}}, {"ignore_label": [1]}):
        with pytest.raises(InputError):
            Accumulator(**options)
    total = Accumulator()
    total.update([0, 1], [1, 1], slices={"age": [20, 30]})
    for options in ({"mistakes": 1}, {"buckets": {"age": 2}}):
        with pytest.raises(InputError, match="before the rows are added"):
            total.report(**options)


def test_scores_of_mixed_precision_are_all_flagged_at_their_threshold():
    total = fourfold.Accumulator(threshold=0.7)
    for scores in (np.float32([0.7, 0.2]), [0.7, 0.2]):
        total.update([1, 0], y_score=scores)
    assert total.report().binary.tp == 2


def test_a_batch_of_missing_labels_does_not_undo_the_form_of_the_earlier_ones():
    accumulator = Accumulator(missing_truth="drop")
    accumulator.update(["a"], ["a"])
    accumulator.update([None], ["a"])
    with pytest.raises(InputError, match="y_true holds numbers, but earlier held text"):
        accumulator.update([1], ["a"])
