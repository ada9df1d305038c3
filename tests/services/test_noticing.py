"""What the counts show to be a mistake, and the bad news that the whole would hide."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import fourfold
from tests.benchmarks.noticing import log, refused_weak_models
from tests.files import delimited
from tests.support import assert_close, codes


def cells(table, true=None, predicted=None):
    """A matrix as grouped rows."""
    table = np.array(table)
    actual, called = table.nonzero()
    true = true or [*range(len(table))]
    predicted = predicted or true
    return {
        "y_true": [true[code] for code in actual],
        "y_pred": [predicted[code] for code in called],
        "count": table[actual, called].tolist(),
    }


def mended(api, request, code):
    refusal = api.refusal(**request)
    assert refusal["code"] == code
    return api.report(**request | refusal["remedies"][0]["set"])


def message(report, code):
    return " ".join(each["message"] for each in report["findings"] if each["code"] == code)


GOOD = [[90, 6, 4], [5, 40, 5], [1, 2, 27]]


@pytest.mark.parametrize(
    ("true", "predicted"),
    [
        (["a", "b", "c"], ["a", "b", "other"]),
        ([0, 1, 2], [0, 2, 1]),
        ([0, 1, 2], [1, 2, 0]),
        ([1, 2, 3], [0, 1, 2]),
        ([0, 1, 2], [7, 1, 0]),
    ],
)
def test_any_renaming_is_found_and_undone(api, true, predicted):
    report = mended(api, cells(GOOD, true, predicted), "labels_disjoint")
    assert report["confusion_matrix"]["counts"] == GOOD


def test_a_shift_is_found_though_the_rare_class_is_mostly_missed(api):
    table = [[9800, 100], [70, 30]]
    report = mended(api, cells(table, [0, 1], [1, 2]), "labels_disjoint")
    assert report["binary"]["recall"] == 0.3


def test_score_columns_in_another_order_get_that_order(api):
    rows = cells(GOOD, [*"abc"], [2, 0, 1])
    rows["y_score"] = (np.eye(3)[rows.pop("y_pred")] * 0.7 + 0.1).tolist()
    report = mended(api, rows | {"labels": [*"abc"]}, "labels_disjoint")
    assert report["overall"]["accuracy"] == 157 / 180


def test_two_swapped_classes_may_be_a_bad_model(api):
    rows = cells([[10, 90], [85, 15]])
    [remedy] = api.report(**rows)["findings"][0]["remedies"]
    assert api.report(**rows, **remedy["set"])["overall"]["accuracy"] == 175 / 200
    assert "labels_disjoint" not in codes(api.report(**cells([[35, 65], [60, 40]])))


def test_a_stored_matrix_is_never_refused(api):
    stored = api.report(**cells(GOOD, None, [1, 2, 0]), accept=["labels_disjoint"])
    report = api.report("counts", matrices=[stored["confusion_matrix"]])
    assert report["findings"][0].keys() == {"code", "message"}
    assert codes(report)[0] == "labels_disjoint"


def test_answers_that_each_come_once_are_no_renaming(api):
    truth = [f"class {row}" for row in range(300)]
    answers = [label if row % 2 else f"answer {row % 140}" for row, label in enumerate(truth)]
    assert "labels_disjoint" not in codes(api.report(y_true=truth, y_pred=answers))


def test_weak_models_are_not_refused():
    assert list(refused_weak_models(60)) == []


@pytest.mark.parametrize("late", ["pending", "open", "tbd"])
def test_a_third_label_beside_two_classes(api, late):
    rows = cells([[130, 30, 0], [25, 1800, 0], [40, 520, 0]], ["fraud", "legit", late])
    report = mended(api, rows | {"positive_label": "fraud"}, "padding_label")
    assert (report["binary"]["precision"], report["traffic"]["alerts"]) == (130 / 155, 195)
    assert codes(api.report(**rows))[0] == "padding_label"
    for meant in ({"positive_label": late}, {"labels": ["fraud", "legit", late]}):
        assert "padding_label" not in codes(api.report(**rows, **meant))


@pytest.mark.parametrize("labels", [["<PAD>", *"ab"], ["[pad]", *"ab"], [-100, 0, 1]])
def test_padding_on_both_sides(api, labels):
    report = mended(api, cells([[120, 0, 0], [0, 12, 8], [0, 12, 8]], labels), "padding_label")
    assert report["overall"]["accuracy"] == 0.5
    assert "ignored_class" not in codes(report)


def test_minus_one_on_both_sides_of_a_scale(api):
    table = [[6, 0, 0, 7], [0, 30, 8, 0], [0, 2, 30, 8], [5, 0, 1, 30]]
    report = mended(api, cells(table, [-1, 1, 2, 3]) | {"ordinal": True}, "padding_label")
    rated = cells([row[1:] for row in table[1:]])
    expected = metrics.cohen_kappa_score(
        rated["y_true"], rated["y_pred"], weights="quadratic", sample_weight=rated["count"]
    )
    assert_close(report["overall"]["kappa_quadratic"], expected)


def test_one_margin_written_twice(api):
    random = np.random.default_rng(0)
    margin = random.normal(size=40).round(3)
    truth = (random.logistic(margin) > 0).astype(int).tolist()
    file = delimited({"y_true": truth, "m0": (-margin).tolist(), "m1": margin.tolist()})
    options = {"score_kind": "logit"}
    refusal = api.file_refusal(file, y_score=["m0", "m1"], options=options)
    report = api.file_report(file, options=options, **refusal["remedies"][0]["set"])
    expected = metrics.log_loss(truth, 1 / (1 + np.exp(-margin)))
    assert_close(report["calibration"]["log_loss"], expected)
    two_logits = np.column_stack([random.normal(size=40), margin]).tolist()
    assert api.report(y_true=truth, y_score=two_logits, **options)


@pytest.mark.parametrize("axis", [1, 3])
@pytest.mark.parametrize("form", [np.asarray, list, np.ndarray.tolist])
def test_one_hot_masks(axis, form):
    masks = np.random.default_rng(0).integers(3, size=(2, 4, 5, 5))
    truth, guess = (form(np.moveaxis(np.eye(3, dtype=int)[each], -1, axis)) for each in masks)
    for send in (fourfold.Accumulator(flatten=True).update, flat):
        with pytest.raises(fourfold.InputError, match=rf"argmax\({axis}\)"):
            send(truth, guess)
    assert flat(truth, guess, accept=["one_hot"]).n == 300
    assert flat(*(masks == 1)).n == 100


def flat(*rows, **options):
    return fourfold.evaluate(*rows, flatten=True, **options)


def test_repeated_items_get_the_interval_of_their_clusters(api):
    random = np.random.default_rng(0)
    truth, is_hard = np.tile(np.arange(60) % 2, 10), np.tile(random.random(60) < 0.2, 10)
    rows = {"y_true": truth.tolist(), "y_pred": (truth ^ is_hard).tolist()}
    file = delimited(rows | {"name": [*"ab"] * 300, "item": [*range(60)] * 10})
    options = {"confidence_level": 0.95}
    [remedy, _] = api.file_refusal(file, options=options)["remedies"]
    ends = api.file_report(file, options=options, **remedy["set"])["intervals"]["overall"]
    once = stats.binomtest(60 - is_hard[:60].sum(), 60).proportion_ci()
    assert_close(ends["accuracy"], once, 0.02)
    assert api.file_report(file)["n"] == 600


def test_the_names_of_balanced_classes_are_no_items(api):
    truth = [*range(30)] * 4
    file = delimited({"y_true": truth, "y_pred": truth, "name": [f"c{c}" for c in truth]})
    assert api.file_report(file, options={"confidence_level": 0.95})["n"] == 120


def test_a_column_of_lists_does_not_hide_the_items():
    import pyarrow as pa

    truth = [0, 1] * 30
    table = {"y_true": truth, "y_pred": truth, "vector": [[1.0]] * 60, "item": [*range(20)] * 3}
    with pytest.raises(fourfold.InputError, match='"item"'):
        fourfold.evaluate(data=pa.table(table), confidence_level=0.9)


def test_hard_scores(api):
    assert codes(api.report(y_true=[1, 1, 0, 0], y_score=[1, 0, 0, 0]))[0] == "hard_scores"
    assert "hard_scores" not in codes(api.report(y_true=[1, 1, 0], y_score=[1, 0.4, 0]))


@pytest.mark.parametrize("seed", range(12))
def test_unpaired_rows_are_those_that_chi_squared_cannot_tell_apart(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(4, size=400)
    # The second half follows the truth without agreeing with it more.
    related = np.where(random.random(400) < 0.3, np.array([0, 2, 3, 1])[truth], truth[::-1])
    guess = related if seed % 2 else random.permutation(truth)
    is_independent = stats.chi2_contingency(metrics.confusion_matrix(truth, guess)).pvalue > 0.01
    assert ("looks_unpaired" in codes(fourfold.evaluate(truth, guess).to_dict())) == is_independent


def test_a_model_that_seldom_alerts_is_not_called_unpaired(api):
    assert "looks_unpaired" not in codes(api.report(**cells([[9890, 10], [100, 0]])))


def weekly(tables, **options):
    weeks = [cells(table) for table in tables]
    request = {name: [value for week in weeks for value in week[name]] for name in weeks[0]}
    days = [
        str(np.datetime64("2026-01-05") + np.timedelta64(index, "W"))
        for index, week in enumerate(weeks)
        for _ in week["count"]
    ]
    return request | {"slices": {"day": days}, "buckets": {"day": "week"}} | options


STEADY, BLIND, NOISY = [[1880, 20], [12, 88]], [[1880, 20], [88, 12]], [[1500, 400], [12, 88]]


def test_a_collapse_names_its_week_and_both_values(api):
    report = api.report(**weekly([STEADY] * 6 + [BLIND] * 2))
    assert codes(report)[0] == "changed"
    assert "From 2026-02-16 on, recall fell from 0.880 to 0.120." in message(report, "changed")
    assert "recall" not in message(api.report(**weekly([BLIND] * 2 + [STEADY] * 6)), "changed")
    assert "changed" not in codes(api.report(**weekly([STEADY] * 8)))


def test_a_jump_in_alerts_needs_no_labels(api):
    request = weekly([STEADY] * 3 + [NOISY], missing_truth="drop")
    report = api.report(**request | {"y_true": [None] * len(request["count"])})
    assert "From 2026-01-26 on, the share flagged rose from 0.054 to 0.244." in message(
        report, "changed"
    )


@pytest.mark.parametrize("misses", range(20, 44, 3))
def test_a_worse_group_is_one_that_fishers_test_finds(api, misses):
    tables = [[[400, 0], [40, 360]], [[100, 0], [misses, 100 - misses]]]
    request = weekly(tables, buckets=None)
    # Two groups, each tried for recall and for the false positive rate.
    p_value = 4 * stats.fisher_exact([tables[1][1], tables[0][1]], "greater").pvalue
    assert ("worse_in_group" in codes(api.report(**request))) == (p_value < 0.001)


def test_one_bad_cluster_or_one_heavy_row_is_no_bad_group():
    rows = {"y_true": np.ones(2000, int), "y_pred": np.arange(2000) % 50 > 0}
    rows["slices"] = {"shop": np.arange(2000) // 1000}
    heavy = np.where(np.arange(2000) == 0, 500, 1)
    assert "worse_in_group" not in codes(fourfold.evaluate(**rows, sample_weight=heavy).to_dict())
    rows["y_pred"][:100] = 0
    assert "worse_in_group" in codes(fourfold.evaluate(**rows).to_dict())
    clustered = fourfold.evaluate(**rows, cluster=np.arange(2000) // 100)
    assert "worse_in_group" not in codes(clustered.to_dict())


@pytest.mark.parametrize("design", ["clusters", "amounts", "an audit"])
def test_a_collapse_is_found_in_any_design(design):
    request = log(np.random.default_rng(0), 10_000, design, late_misses=0.8, late_rows=3000)
    assert "recall fell" in message(fourfold.evaluate(**request).to_dict(), "changed")


@pytest.mark.parametrize("write", [str, fourfold.Report.to_markdown, fourfold.Report.to_html])
@pytest.mark.parametrize("compares", [False, True])
def test_bad_news_stands_beside_a_gate_that_passes(write, compares):
    request = weekly([STEADY] * 6 + [BLIND] * 2, require=[{"score": "recall", "min": 0.6}])
    if compares:
        request["models"] = dict.fromkeys(["old", "new"], request.pop("y_pred"))
    reply = (fourfold.compare if compares else fourfold.evaluate)(**request)
    after_gate = write(reply).split("1 check: 1 passed")[1]
    assert reply.passed
    assert "recall fell from 0.880 to 0.120" in after_gate[:200]
