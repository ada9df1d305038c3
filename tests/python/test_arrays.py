"""Arrays get every check: the right answer or a clear refusal."""

import datetime
import enum
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics

import fourfold
from fourfold import InputError, evaluate, evaluate_multilabel

Y = [0, 1, 1, 0]
TEXT = ["a", "b", "b", "a"]
SCORES = [0.1, 0.7, 0.8, 0.3]
PROBABILITIES = np.array([[1 - score, score] for score in SCORES])
TABLE = np.array([[1, 0, 1], [0, 1, 0], [1, 1, 0]])
HUGE = [2**63 + 1, 2**63 + 3, 2**63 + 4, 2**63 + 2]
DAYS = pd.Series(pd.to_datetime(["2026-02-01", None, "2026-01-02", "2026-01-02"]))
Letter = enum.Enum("Letter", {"A": "a", "B": "b"})


def refusal(call, *columns, **options):
    with pytest.raises(InputError) as caught:
        call(*columns, **options)
    return caught.value


@pytest.mark.parametrize("dtype", ["u1", "i1", "u8", "f2"])
def test_narrow_raw_scores_with_weights(dtype):
    scores, weights = np.array([0, 120, 127, 20], dtype), np.array([100, 120, 127, 90], dtype)
    report = evaluate(Y, y_score=scores, sample_weight=weights, score_kind="raw")
    assert report.ranking.roc_auc == 1


def test_narrow_weights_are_added_up_in_full_precision():
    assert evaluate(Y, Y, sample_weight=[np.float16(60_000)] * 4).binary.tp == 120_000


@pytest.mark.parametrize("hold", [np.array, list, pd.Series, pd.array, pl.Series, pa.array])
@pytest.mark.parametrize("threshold", [0.7, np.float32(0.7)])
def test_a_float32_score_is_flagged_at_itself(hold, threshold):
    scores = hold(np.array(SCORES, "f4"))
    assert evaluate(Y, y_score=scores, threshold=threshold).binary.tp == 2


@pytest.mark.parametrize("narrow", [np.float16, np.float32])
@pytest.mark.parametrize("other", [None, np.nan, 0.3, np.float16(0.3), np.float64(0.3)])
def test_a_narrow_score_is_flagged_at_itself_whatever_else_the_list_holds(narrow, other):
    # Both types round 0.9 down.
    scores = [other, narrow(0.9), narrow(0.2)]
    report = evaluate([0, 1, 0], y_score=scores, threshold=0.9, missing_prediction="drop")
    assert (report.binary.tp, report.binary.fp) == (1, 0)


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        (np.array([127, -128], "i1"), [-128, 127]),
        (np.array([2**63 - 1, -(2**63)]), [-(2**63), 2**63 - 1]),
        (np.array([2**64 - 1, 2**64 - 2], "u8"), [2**64 - 2, 2**64 - 1]),
        (pl.Series([5, 4], dtype=pl.Int128), [4, 5]),
        (np.array(["b", "a"], "T"), ["a", "b"]),
        (np.array([b"b", b"a"]), ["a", "b"]),
        (np.array(["2026-01-02", "2026-01-01"], "M8[ns]"), ["2026-01-01", "2026-01-02"]),
        ([datetime.date(2026, 1, 2), datetime.date(2026, 1, 1)], ["2026-01-01", "2026-01-02"]),
        (list(Letter), ["a", "b"]),
        (pl.Series(list(Letter), dtype=pl.Object), ["a", "b"]),
        (pd.Categorical(list(Letter)), ["a", "b"]),
        (pd.Categorical(pd.Series([4, 5], dtype=object)), [4, 5]),
        (pd.Categorical(TEXT, ["b", "unused", "a"]), ["b", "a"]),
        (pl.Series(TEXT, dtype=pl.Enum(["b", "a"])), ["b", "a"]),
    ],
)
def test_labels(column, labels):
    assert evaluate(column, column).confusion_matrix.labels == labels


@pytest.mark.parametrize(
    ("column", "groups"),
    [
        (pd.cut([20, 5, 1, np.nan], [0, 2, 10, 100]), ["(0, 2]", "(2, 10]", "(10, 100]", None]),
        (pd.qcut(SCORES, 2, labels=["low", "high"]), ["low", "high"]),
        (DAYS, ["2026-01-02", "2026-02-01", None]),
        (DAYS.dt.date, ["2026-01-02", "2026-02-01", None]),
        (DAYS.dt.to_period("M"), ["2026-01", "2026-02", None]),
        (np.array([0.1, np.nan, 0.1, 2], "f4"), [0.1, 2, None]),
        (list(np.array([0.1, np.nan, 0.1, 2], "f4")), [0.1, 2, None]),
        ([True, pd.NA, False, None], [False, True, None]),
    ],
)
def test_groups(column, groups):
    [sliced] = evaluate(Y, Y, slices={"by": column}).slices
    assert [group.value for group in sliced.groups] == groups


BAD = [
    ("y_true", np.array([0, np.nan, 1, 0]), "invalid_label", "[1]"),
    ("y_true", pd.array([0, None, 1, 0]), "invalid_label", "[1]"),
    ("y_true", [0, pd.NA, 1, 0], "invalid_label", "[1]"),
    ("y_true", np.ma.array(Y, mask=Y), "invalid_label", "[1]"),
    ("y_true", pa.chunked_array([[0, 1], [None, 0]]), "invalid_label", "[2]"),
    ("y_true", np.array(SCORES), "invalid_label", "[0]"),
    ("y_true", np.array(Y, complex), "invalid_label", "[0]"),
    ("y_true", np.zeros((4, 2, 2)), "invalid_label", "[0]"),
    ("y_true", np.array([b"\xff"] * 4), "invalid_label", "[0]"),
    ("y_true", pa.array([b"\xff"] * 4), "invalid_label", "[0]"),
    ("y_true", ["\ud800"] * 4, "invalid_label", "[0]"),
    ("y_true", pl.Series([[0]] * 4), "invalid_label", "[0]"),
    ("y_true", pd.Categorical([1, "1", 1, 1]), "mixed_labels", "[1]"),
    ("y_true", np.array([]), "empty_input", ""),
    ("y_true", pl.Series([]), "empty_input", ""),
    ("y_true", np.array(1), "invalid_value", ""),
    ("y_true", iter(Y), "invalid_value", ""),
    ("y_true", dict(enumerate(Y)), "invalid_value", ""),
    ("y_true", {0, 1}, "invalid_value", ""),
    ("y_score", np.array(HUGE, "u8"), "invalid_score", ""),
    ("y_score", pa.array(HUGE, pa.uint64()), "invalid_score", ""),
    ("y_score", HUGE, "invalid_score", ""),
    ("y_score", np.ma.array(SCORES, mask=Y), "invalid_score", "[1]"),
    ("y_score", pd.array([0.1, None, 0.2, 0.3]), "invalid_score", "[1]"),
    ("y_score", np.array(SCORES, complex), "invalid_number", "[0]"),
    ("y_score", list(np.array(SCORES, complex)), "invalid_number", "[0]"),
    ("y_score", pd.DataFrame({"p": SCORES, "day": DAYS}), "invalid_number", ""),
    ("y_score", np.zeros((4, 2, 2)), "wrong_columns", ""),
    ("y_score", pa.array([[1, 0], [], [0, 1], [1, 0]]), "ragged_rows", "[1]"),
    ("sample_weight", np.array([1, -2, 3, 4], "i1"), "invalid_number", "[1]"),
    ("sample_weight", np.ones(3), "length_mismatch", ""),
    ("count", np.full(4, 2**64 - 1, "u8"), "too_many_rows", ""),
    ("labels", {0, 1}, "invalid_value", ""),
    ("slices", ["region"], "invalid_value", ""),
    ("data", {"y_true": Y}, "invalid_value", ""),
    ("data", "no such file.csv", "unreadable_file", ""),
]


@pytest.mark.parametrize(("field", "value", "code", "place"), BAD)
def test_bad_input(field, value, code, place):
    error = refusal(evaluate, **{"y_true": Y, "y_score": SCORES, "score_kind": "raw", field: value})
    assert (error.code, error.field) == (code, field + place)


@pytest.mark.parametrize(
    "scores",
    [
        pd.DataFrame(PROBABILITIES),
        pd.DataFrame(PROBABILITIES[:, ::-1], columns=[1, 0]),
        pa.table({"1": SCORES, "0": PROBABILITIES[:, 0]}),
        pl.Series(PROBABILITIES),
        pa.array([[0.5, 0.5], *PROBABILITIES.tolist()])[1:],
        pd.DataFrame({"lists": list(PROBABILITIES)}),
        list(map(np.array, SCORES)),
    ],
)
def test_tables_of_scores(scores):
    assert evaluate(Y, y_score=scores).ranking.roc_auc == 1


def test_named_score_columns_do_not_follow_the_order_of_labels():
    scores = pd.DataFrame(PROBABILITIES, columns=np.array([0, 1]))
    assert evaluate(Y, y_score=scores, labels=[1, 0]).ranking.roc_auc == 1


def test_the_order_of_categories_never_names_score_columns():
    y_true = pd.Categorical(TEXT, ["b", "a"], ordered=True)
    assert refusal(evaluate, y_true, y_score=PROBABILITIES, positive_label="b").field == "labels"
    numbered = pd.Categorical(Y, [1, 0], ordered=True)
    assert evaluate(numbered, y_score=PROBABILITIES).ranking.roc_auc == 1


def test_ordered_categories_give_ordinal_distance():
    grades, true, predicted = ["low", "mid", "high", "top"], [0, 1, 3, 3, 0], [1, 1, 0, 3, 0]
    columns = [pd.Categorical.from_codes(each, grades, ordered=True) for each in (true, predicted)]
    expected = metrics.cohen_kappa_score(true, predicted, labels=range(4), weights="linear")
    assert evaluate(*columns, ordinal=True).overall.kappa_linear == pytest.approx(expected)


@pytest.mark.parametrize(
    ("index", "aucs"), [([1, 0, 3, 2], [1, 0]), ([5, 6, 7, 8], [1]), ([0, 0, 1, 2], [1])]
)
def test_the_advice_on_indexes_is_safe_to_follow(index, aucs):
    y_true, options = pd.Series(TEXT), {"labels": ["a", "b"], "positive_label": "b"}
    scores = pd.DataFrame(PROBABILITIES[:, ::-1], columns=["b", "a"], index=index)
    error = refusal(evaluate, y_true, y_score=scores, **options)
    assert (error.code, error.field) == ("index_mismatch", "y_score")
    methods = re.findall(r"add \.(\w+)\(y_true\.index\)", error.message)
    mended = [getattr(scores, method)(y_true.index) for method in methods]
    assert [evaluate(y_true, y_score=each, **options).ranking.roc_auc for each in mended] == aucs


@pytest.mark.parametrize(
    "labels",
    [np.array(["a", "b"], object), pd.Index(["a", "b"]), dict.fromkeys("ab").keys(), Letter],
)
def test_options_as_users_hold_them(labels):
    options = {"positive_label": np.str_("b"), "bins": np.int8(3), "curves": np.True_}
    assert evaluate(TEXT, y_score=PROBABILITIES, labels=labels, **options).binary.tp == 2


def test_multilabel_tables_are_not_guessed_at():
    assert refusal(evaluate_multilabel, TABLE, TABLE * 255).field == "format"
    true, other = (pd.DataFrame(TABLE, columns=list(names)) for names in ("abc", "bad"))
    assert refusal(evaluate_multilabel, true, other).code == "wrong_columns"


def test_import_is_light_and_reads_no_setting(monkeypatch):
    for name in ("MAX_ROWS", "MAX_CLASSES", "MAX_WORK_BYTES", "MAX_BODY_BYTES"):
        monkeypatch.setenv(f"FOURFOLD_{name}", "1")
    script = """
import sys, fourfold
assert not {"fastapi", "pyarrow", "scipy", "pandas", "polars", "httpx"} & set(sys.modules)
assert fourfold.evaluate([0, 1, 2], [0, 1, 1]).n == 3
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_servers_limits_on_size_do_not_apply(monkeypatch):
    monkeypatch.setenv("FOURFOLD_MAX_ROWS", "1")
    rows = np.zeros(50_000_001, np.int8)
    assert fourfold.evaluate(rows, rows).n == len(rows)


def test_python_is_not_told_to_set_a_variable_that_it_ignores():
    rows = np.arange(100_001)
    for job in ({"y_true": rows}, {"y_true": rows % 2, "slices": {"g": rows}}):
        with pytest.raises(fourfold.InputError, match="more than") as refusal:
            fourfold.evaluate(y_pred=rows % 2, **job)
        assert "FOURFOLD" not in str(refusal.value)
