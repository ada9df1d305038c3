from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.preprocessing import MultiLabelBinarizer

from tests.support import (
    SEEDS,
    assert_close,
    assert_same,
    random_weights,
    repeated,
    scored_rows,
    without,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")


def arguments(rows):
    return (rows["y_true"], rows["y_score"]), {"sample_weight": rows["sample_weight"]}


@given(scored_rows())
def test_binary(api, rows):
    given_, weight = arguments(rows)
    report = api.report(**rows)
    got = report["ranking"] | report["calibration"]
    assert_close(got["roc_auc"], metrics.roc_auc_score(*given_, **weight))
    assert_close(got["average_precision"], metrics.average_precision_score(*given_, **weight))
    assert_close(got["log_loss"], metrics.log_loss(*given_, **weight))
    assert_close(got["brier"], metrics.brier_score_loss(*given_, **weight))
    truth, scores = map(np.array, given_)
    expected = metrics.confusion_matrix(truth, scores >= 0.5, **weight)
    assert_close(report["confusion_matrix"]["counts"], expected)
    if rows["sample_weight"] is None:
        assert_close(got["ks"], stats.ks_2samp(scores[truth == 1], scores[truth == 0]).statistic)


@given(scored_rows())
def test_curves(api, rows):
    given_, weight = arguments(rows)
    curves = api.report(**rows, curves=True)["curves"]
    fpr, tpr, thresholds = metrics.roc_curve(*given_, **weight, drop_intermediate=False)
    thresholds[0] = np.nextafter(thresholds[1], 2)
    assert_close([curves["roc"][axis] for axis in ("fpr", "tpr")], [fpr, tpr])
    assert curves["roc"]["threshold"] == thresholds.tolist()
    precision, recall, _ = metrics.precision_recall_curve(*given_, **weight)
    assert_close(curves["pr"]["precision"], [np.nan, *precision[-2::-1]])
    assert_close(curves["gain"]["recall"], recall[::-1])
    assert_close(curves["gain"]["lift"][-1], 1)


@given(SEEDS, st.integers(1, 12), st.sampled_from(["uniform", "quantile"]))
def test_reliability_bins(api, random, bins, binning):
    scores, truth = random.random(38), random.integers(2, size=38)
    rows = {"y_true": truth.tolist(), "y_score": scores.tolist(), "bins": bins, "binning": binning}
    got = api.report(**rows)["calibration"]
    filled = [entry for entry in got["bins"] if entry["n"]]
    observed, mean = calibration_curve(truth, scores, n_bins=bins, strategy=binning)
    assert_close([entry["observed"] for entry in filled], observed)
    assert_close([entry["mean_score"] for entry in filled], mean)
    assert_close(got["ece"], np.average(abs(observed - mean), weights=[e["n"] for e in filled]))
    assert_close(got["mce"], max(abs(observed - mean)))
    if binning == "quantile":
        assert_close(
            [e["high"] for e in filled], np.quantile(scores, np.linspace(0, 1, bins + 1))[1:]
        )


@given(SEEDS, st.integers(3, 6), st.booleans(), st.booleans())
def test_multiclass(api, random, size, weighted, logits):
    truth = np.concatenate([np.arange(size), random.integers(size, size=20)])
    # Rounding would break the ties among logits.
    votes = random.integers(1, 10**9 if logits else 5, (len(truth), size))
    chances = votes / votes.sum(axis=1, keepdims=True)
    scores = np.log(chances) + random.normal(0, 5, (len(truth), 1)) if logits else chances
    weight = {"sample_weight": random_weights(random, len(truth), weighted)}
    # The columns come in the model's own order, which is not the sorted one.
    names = random.permutation(list("abcdef")[:size])
    report = api.report(
        y_true=names[truth].tolist(),
        y_score=scores.tolist(),
        labels=names.tolist(),
        score_kind="logit" if logits else "probability",
        top_k=[2],
        **weight,
    )
    got, onehot = report["ranking"] | report["calibration"], np.eye(size)[truth]
    assert_close(got["roc_auc"], metrics.roc_auc_score(onehot, chances, **weight))
    each = metrics.average_precision_score(onehot, chances, average=None, **weight)
    assert_close([entry["average_precision"] for entry in got["per_class"]], each)
    assert_close(got["log_loss"], metrics.log_loss(truth, chances, **weight))
    assert_close(got["brier"], metrics.brier_score_loss(truth, chances, **weight))
    accuracy = metrics.accuracy_score(truth, scores.argmax(axis=1), **weight)
    assert_close(report["overall"]["accuracy"], accuracy)
    if not weighted and not logits:
        assert_close(got["roc_auc_ovo"], metrics.roc_auc_score(truth, chances, multi_class="ovo"))
    if size <= 4 and not logits:
        # A fair share of ties is the mean over every way of breaking them.
        broken = (scores + 1e-9 * np.array(order) for order in permutations(range(size)))
        shares = [metrics.top_k_accuracy_score(truth, each, k=2, **weight) for each in broken]
        assert_close(got["top_k"][0]["accuracy"], np.mean(shares))


@given(SEEDS, st.sampled_from([1, 2, 4]), st.sampled_from(["uniform", "quantile"]))
def test_count_equals_repeated_rows(api, random, columns, binning):
    scores = special.softmax(random.integers(4, size=(12, max(columns, 2))), axis=1)
    rows = {
        "y_true": random.integers(max(columns, 2), size=12).tolist(),
        "y_score": (scores[:, 1] if columns == 1 else scores).tolist(),
    }
    count = [1, *random.integers(4, size=11).tolist()]
    options = {"binning": binning, "bins": 4, "curves": True, "positive_label": 1}
    expanded = {name: repeated(values, count) for name, values in rows.items()}
    assert_same(api.report(**rows, count=count, **options), api.report(**expanded, **options))


@given(SEEDS, st.booleans(), st.sampled_from([None, 0, 1]))
def test_multilabel(api, random, weighted, zero_division):
    truth, scores = random.random((15, 4)) < 0.4, random.integers(5, size=(15, 4)) / 4
    truth[0], truth[1] = True, False
    guess, weight = scores >= 0.5, {"sample_weight": random_weights(random, 15, weighted)}
    options = {"zero_division": zero_division, "scores": ["jaccard"], **weight}
    rows = {"y_true": truth.astype(int).tolist(), "y_score": scores.tolist()}
    report = api.report("multilabel", **rows, format="indicators", **options)

    assert_close(
        report["overall"]["subset_accuracy"], metrics.accuracy_score(truth, guess, **weight)
    )
    assert_close(report["overall"]["hamming_loss"], metrics.hamming_loss(truth, guess, **weight))
    assert_close(report["ranking"]["roc_auc"], metrics.roc_auc_score(truth, scores, **weight))
    each = metrics.multilabel_confusion_matrix(truth, guess, **weight).reshape(-1, 4)
    assert_close(
        [[e[name] for name in ("tn", "fp", "fn", "tp")] for e in report["per_class"]], each
    )
    # scikit-learn gives 1 to a row that has one label, rightly predicted. By default
    # fourfold gives the same to a row with none.
    empty = ~(truth | guess).any(axis=1, keepdims=True)
    for name in ("precision", "recall", "f1", "jaccard"):
        for average in ("macro", "micro", "weighted", "samples"):
            extra = empty & (average == "samples" and zero_division is None)
            expected = getattr(metrics, f"{name}_score")(
                truth | extra,
                guess | extra,
                average=average,
                zero_division=zero_division or 0,
                **weight,
            )
            assert_close(report[average][name], expected)

    binarizer = MultiLabelBinarizer().fit([range(4)])
    y_true, y_pred = (
        [list(map(int, tags)) for tags in binarizer.inverse_transform(table)]
        for table in (truth, guess)
    )
    as_sets = api.report("multilabel", y_true=y_true, y_pred=y_pred, **options)
    assert without(as_sets, "findings") == without(report, "findings", "threshold", "ranking")
