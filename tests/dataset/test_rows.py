"""Missing, ignored and renamed labels: what holds for every score, in every job."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from tests.files import delimited
from tests.support import SEEDS, assert_close, assert_same, codes, without

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = 30
EVERY_SCORE = {"scores": "all", "beta": 2, "confidence_level": 0.9}
DROPPING = {"missing_truth": "drop", "missing_prediction": "drop", "ignore_labels": [-100]}
WEIGHTS = st.sampled_from([None, "count", "sample_weight"])
SIZES = st.sampled_from([2, 3])
NO_ANSWER = 9


def draw(random, size, weight):
    truth = np.concatenate([np.arange(size), random.integers(size, size=ROWS - size)])
    chances = random.dirichlet(np.ones(size), ROWS)
    rows = {"y_true": truth, "y_pred": chances.argmax(axis=1), "y_score": chances}
    rows |= {"other": random.permutation(truth), "site": np.arange(ROWS) % 2}
    if weight:
        rows[weight] = random.integers(1, 4, ROWS) / (1 if weight == "count" else 4)
    return {name: values.tolist() for name, values in rows.items()}


def blanked(values, chosen, blank=None):
    return [blank if gone else value for value, gone in zip(values, chosen, strict=True)]


def picked(rows, chosen):
    return {name: [values[row] for row in np.flatnonzero(chosen)] for name, values in rows.items()}


def send(api, job, rows, **options):
    request = without(rows, "other", "site") | {"slices": {"site": rows["site"]}}
    if job == "compare":
        first = {name: request.pop(name) for name in ("y_pred", "y_score")}
        request["models"] = [{"name": "a", **first}, {"name": "b", "y_pred": rows["other"]}]
    elif job == "multilabel":
        for name in ("y_true", "y_pred"):
            request[name] = [None if label is None else [label, 0] for label in rows[name]]
        request |= {"format": "sets", "labels": [*range(len(rows["y_score"][0]))]}
    return api.report(job, **request, **EVERY_SCORE, **options)


def without_row_counts(value):
    """Also without `traffic` and the gaps in the share flagged, which count every row."""
    if isinstance(value, dict):
        return {
            k: without_row_counts(v) for k, v in without(value, "row_counts", "traffic").items()
        }
    if isinstance(value, list):
        return [without_row_counts(each) for each in value if not is_about_all_rows(each)]
    return value


def is_about_all_rows(entry):
    if not isinstance(entry, dict):
        return False
    is_gap = "ratio" in entry and entry["score"].endswith("selection_rate")
    names_the_gap = "selection_rate" in entry.get("message", "")
    return is_gap or names_the_gap or entry.get("code") == "rows_not_scored"


@pytest.mark.parametrize("job", ["evaluate", "compare", "multilabel"])
@settings(max_examples=6)
@given(random=SEEDS, size=SIZES, weight=WEIGHTS)
def test_dropping_rows_equals_never_sending_them(api, job, random, size, weight):
    rows = draw(random, size, weight)
    no_truth, padded, no_label, no_score = (random.random((4, ROWS)) < 0.1) & (np.arange(ROWS) > 3)
    damaged = rows | {
        "y_true": blanked(blanked(rows["y_true"], padded, -100), no_truth),
        "y_pred": blanked(rows["y_pred"], no_label),
        "y_score": blanked(rows["y_score"], no_score, [None] * size),
    }
    kept = ~(no_truth | padded | no_label | no_score)
    reply = send(api, job, damaged, **DROPPING)
    assert_same(without_row_counts(reply), without_row_counts(send(api, job, picked(rows, kept))))

    counts, site = np.array(rows.get("count", [1] * ROWS)), np.array(rows["site"])
    for report in reply.get("reports", [reply]):
        assert ("rows_not_scored" in codes(report)) == (not kept.all())
        groups = [(group, site == group["value"]) for group in report["slices"][0]["groups"]]
        for part, own in [(report, site >= 0), *groups]:
            assert part["n"] == counts[own & kept].sum()
            assert part["row_counts"] == {
                "sent": counts[own].sum(),
                "missing_truth": counts[own & no_truth].sum(),
                "ignored": counts[own & padded & ~no_truth].sum(),
                "missing_prediction": counts[own & ~kept & ~padded & ~no_truth].sum(),
            }


@pytest.mark.parametrize("job", ["evaluate", "compare"])
@settings(max_examples=6)
@given(random=SEEDS, size=SIZES, weight=WEIGHTS)
def test_no_answer_is_like_a_class_that_is_never_true(api, job, random, size, weight):
    rows, blank = draw(random, size, weight), random.random(ROWS) < 0.2
    damaged = rows | {"y_pred": blanked(rows["y_pred"], blank)}
    reply = send(api, job, damaged, missing_prediction="wrong")
    report = reply.get("reports", [reply])[0]
    pair = rows["y_true"], blanked(rows["y_pred"], blank, NO_ANSWER)
    weights = {"sample_weight": rows.get(weight)}
    for name, score in {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "mcc": metrics.matthews_corrcoef,
        "kappa": metrics.cohen_kappa_score,
    }.items():
        assert_close(report["overall"][name], score(*pair, **weights))
    for average in ("macro", "micro", "weighted"):
        expected = metrics.precision_recall_fscore_support(
            *pair, labels=range(size), average=average, zero_division=0, **weights
        )
        assert_close([report[average][s] for s in ("precision", "recall", "f1")], expected[:3])

    # The same rows with that class spelt out give every other class score, and its interval.
    spelt = without(rows, "y_score", "other", "site") | {"y_pred": pair[1]}
    expected = api.report(**spelt, labels="y_true", **EVERY_SCORE)
    assert_same(report["per_class"], expected["per_class"])
    assert_same(report["intervals"]["per_class"], expected["intervals"]["per_class"])
    assert_same(report["ranking"], send(api, "evaluate", rows)["ranking"])

    counts = np.array(rows.get("count", [1] * ROWS))
    assert report["n"] == report["row_counts"]["sent"] == counts.sum()
    in_groups = [g["row_counts"]["missing_prediction"] for g in report["slices"][0]["groups"]]
    assert in_groups == [(counts * blank)[site::2].sum() for site in (0, 1)]
    if job == "compare":
        first, second = (each["overall"]["accuracy"] for each in reply["reports"])
        gains = {d["score"]: d["difference"] for d in reply["comparisons"][0]["differences"]}
        assert_close(gains["overall.accuracy"], second - first)


@settings(max_examples=15)
@given(random=SEEDS, size=SIZES, weight=WEIGHTS)
def test_shards_with_unanswered_rows_merge_to_the_whole(api, random, size, weight):
    rows = without(draw(random, size, weight), "y_score", "other", "site")
    rows["y_pred"] = blanked(rows["y_pred"], (random.random(ROWS) < 0.3) | (np.arange(ROWS) == 0))
    # The first shard is one row, which is unanswered.
    shard_of_row = np.concatenate([[0], random.integers(1, 4, ROWS - 1)])
    matrices = [
        api.report(
            **picked(rows, shard_of_row == shard),
            missing_prediction="wrong",
            matrix_format=random.choice(["dense", "sparse"]),
            matrix_rows=random.choice(["actual", "predicted"]),
        )["confusion_matrix"]
        for shard in set(shard_of_row)
    ]
    options, unknown = EVERY_SCORE | {"normalize": "true"}, []
    if weight == "sample_weight":
        unknown = ["n", "row_counts", "intervals", "confidence_level", "findings"]
    whole = api.report(**rows, **options, missing_prediction="wrong")
    merged = api.report("counts", matrices=matrices, **options)
    assert_same(without(merged, *unknown), without(whole, *unknown))


def test_an_unanswered_multilabel_row_predicts_no_label(api):
    y_true = [["a"], ["a", "b"], []]
    options = {"y_true": y_true, **EVERY_SCORE}
    report = api.report(
        "multilabel", **options, y_pred=[["a"], None, None], missing_prediction="wrong"
    )
    assert report["row_counts"]["missing_prediction"] == 2
    assert "predicting no label" in report["findings"][0]["message"]
    expected = api.report("multilabel", **options, y_pred=[["a"], [], []])
    assert_same(without_row_counts(report), expected)


@pytest.mark.parametrize(
    ("column", "value"),
    [("y_score", 7), ("sample_weight", -1), ("count", 0.5), ("y_pred", None), ("y_true", -100)],
)
def test_errors_name_the_row_that_was_sent(api, column, value):
    rows = {"y_true": [None, 1, None, 0, 1], "y_pred": [1, 1, 0, 0, 1]}
    rows[column] = [*rows.get(column, [1] * 5)[:4], value]
    options = {"missing_truth": "drop"}
    assert api.refusal(**rows, **options)["field"] == f"{column}[4]"
    refusal = api.file_refusal(delimited(rows), **{column: column}, options=options)
    assert refusal["detail"].startswith(f"{column} on line 6 ")


def test_errors_name_the_model_and_row_that_were_sent(api):
    models = [{"name": "a", "y_pred": [None, 1, 0]}, {"name": "b", "y_score": [0.1, 0.9, 7]}]
    refusal = api.refusal("compare", y_true=[0, 1, 0], models=models, missing_prediction="drop")
    assert refusal["field"] == "models[1].y_score[2]"


def test_the_count_of_a_row_left_out_is_checked_too(api):
    rows = {"y_true": [0, 1, None], "y_pred": [0, 1, 1], "missing_truth": "drop"}
    assert api.refusal(**rows, count=[1, 1, -5])["field"] == "count[2]"
    assert api.report(**rows, count=[1, 1, None])["row_counts"]["sent"] == 3


def test_a_key_of_a_map_is_compared_as_labels_are(api):
    rows = {"y_true": ["a", "b"], "y_pred": ["cafe\u0301", "b"]}
    assert api.report(**rows, label_map={"y_pred": {"cafe\u0301": "a"}})["overall"]["accuracy"] == 1


@pytest.mark.parametrize("rows", [b"1,1\n2,2", b"1,1\n2,1.5"])
def test_listed_text_settles_what_a_files_cells_are(api, rows):
    labels = ["1", "1.5", "2"]
    report = api.file_report(b"y_true,y_pred\n" + rows, options={"labels": labels})
    assert report["confusion_matrix"]["labels"] == labels


def test_a_group_with_no_row_left_is_named_as_it_was_spelt(api):
    rows = {"y_true": [0, 1, None], "y_pred": [0, 1, 1], "slices": {"site": ["US", "US", "EU"]}}
    report = api.report(**rows, missing_truth="drop")
    assert 'is "EU"' in report["findings"][0]["message"]


def test_leaving_out_every_row_is_refused(api):
    assert api.refusal(y_true=[None, -100], y_pred=[None, 1], **DROPPING)["code"] == "empty_input"


def test_a_map_renames_once_and_null_makes_a_label_missing(api):
    rows = {"y_true": ["a", "b", "?", "b"], "y_pred": ["b", "a", "a", "pass"]}
    label_map = {"y_true": {"?": None}, "y_pred": {"a": "b", "b": "a", "pass": None}}
    report = api.report(
        **rows, label_map=label_map, missing_truth="drop", missing_prediction="wrong"
    )
    assert report["confusion_matrix"]["counts"] == [[1, 0], [0, 1]]
    assert report["confusion_matrix"]["unanswered"] == [0, 1]


def test_a_models_own_map_replaces_the_shared_one(api):
    models = {"a": ["no", "yes"], "b": [1, -1], "c": ["yes", "yes"]}
    reply = api.report(
        "compare",
        y_true=[0, 1],
        models=[{"name": name, "y_pred": y_pred} for name, y_pred in models.items()],
        label_map={"y_pred": {"no": 0, "yes": 1}, "b": {"-1": 1, "1": 0}},
    )
    assert [report["overall"]["accuracy"] for report in reply["reports"]] == [1, 1, 0.5]


@pytest.mark.parametrize(
    ("label_map", "code"),
    [
        ({"y_score": {"0": 1}}, "conflicting_options"),
        ({"y_pred": {"1": 0, "true": 1}}, "duplicate_label"),
        ({"y_pred": {"1": "yes"}}, "mixed_labels"),
        ({"y_pred": {"1": None}}, "invalid_label"),
    ],
)
def test_a_map_that_cannot_be_applied_is_refused(api, label_map, code):
    assert api.refusal(y_true=[0, 1], y_pred=[0, 1], label_map=label_map)["code"] == code


def test_off_list_answers_are_wrong_but_need_not_be_averaged(api):
    pair = [*"aaabbb"], ["a", "a", "I cannot say", "b", "a", "Unsure"]
    rows = dict(zip(("y_true", "y_pred"), pair, strict=True))
    with_them = metrics.f1_score(*pair, average="macro")
    only_true = metrics.f1_score(*pair, average="macro", labels=["a", "b"])
    messages = {each["code"]: each["message"] for each in api.report(**rows)["findings"]}
    assert f"{with_them:.4g} with such classes and {only_true:.4g}" in messages["predicted_only"]
    report = api.report(**rows, labels="y_true")
    assert_close([report["macro"]["f1"], report["overall"]["accuracy"]], [only_true, 0.5])
    assert "predicted_only" not in codes(report)
