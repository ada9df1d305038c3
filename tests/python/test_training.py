"""The Hugging Face Trainer's compute_metrics, loops over epochs, and tuned thresholds."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV

import fourfold
from tests.support import assert_close

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(3, size=240)
LOGITS = RANDOM.normal(1.5 * np.eye(3)[TRUTH]).astype(np.float32)
GUESS = LOGITS.argmax(axis=1)
TAGS = (RANDOM.logistic(LOGITS) > 1).astype(np.float32)
X, Y = load_iris(return_X_y=True)
X = X[:, :2]


def evaluated(predictions, labels):
    return SimpleNamespace(predictions=predictions, label_ids=labels)


@pytest.mark.parametrize("outputs", [LOGITS, (LOGITS, np.zeros((240, 7, 4))), GUESS])
def test_rows(outputs):
    compute = pickle.loads(pickle.dumps(fourfold.for_trainer("accuracy", "f1_macro", "macro.fpr")))
    got = compute(evaluated(outputs, TRUTH))
    assert list(got) == ["accuracy", "f1_macro", "macro.fpr"]
    assert_close(got["f1_macro"], metrics.f1_score(TRUTH, GUESS, average="macro"))
    assert got["macro.fpr"] > 0


def test_tokens_leave_out_their_padding():
    padded = np.where(np.arange(240) % 5, TRUTH, -100)
    compute = fourfold.for_trainer("log_loss", "top_2", class_names=[*"abc"])
    got = compute((LOGITS.reshape(20, 12, 3), padded.reshape(20, 12)))
    truth, chances = TRUTH[padded >= 0], special.softmax(LOGITS[padded >= 0].astype(float), axis=1)
    expected = metrics.log_loss(truth, chances), metrics.top_k_accuracy_score(truth, chances)
    assert_close(list(got.values()), expected)


def test_several_labels_per_row():
    got = fourfold.for_trainer("micro.f1", "hamming_loss")(evaluated(LOGITS, TAGS))
    expected = metrics.f1_score(TAGS, LOGITS >= 0, average="micro"), ((LOGITS >= 0) != TAGS).mean()
    assert_close(list(got.values()), expected)


@pytest.mark.parametrize("shape", [(240,), (240, 1)])
def test_one_logit(shape):
    truth = (TRUTH == 1).astype(np.float32)
    got = fourfold.for_trainer("roc_auc")((LOGITS[:, 1].reshape(shape), truth.reshape(shape)))
    assert_close(got["roc_auc"], metrics.roc_auc_score(truth, LOGITS[:, 1]))


def test_a_bad_model_stops_no_training():
    compute = fourfold.for_trainer("mcc", "accuracy")
    assert compute((np.tile([1.0, 0, 0], (240, 1)), TRUTH))["mcc"] == 0
    assert compute((np.eye(3)[(TRUTH + 1) % 3], TRUTH))["accuracy"] == 0
    opposite = np.column_stack([-LOGITS[:, 0], LOGITS[:, 0]])
    assert compute((opposite, TRUTH % 2)).keys() == {"mcc", "accuracy"}
    with pytest.warns(UserWarning, match="NaN"):
        assert np.isnan(compute((LOGITS * np.nan, TRUTH))["mcc"])


def test_a_wrong_name_is_refused_before_training():
    for name in ("mcc2", "neg_log_loss", "cost"):
        with pytest.raises(fourfold.InputError):
            fourfold.for_trainer(name)


def test_an_accumulator_serves_epoch_after_epoch():
    total = fourfold.Accumulator(multilabel=True, score_kind="logit", class_names=[*"abc"])
    for rows in (slice(0, 100), slice(100, 240)):
        for batch in np.array_split(np.arange(240)[rows], 7):
            total.update(TAGS[batch], y_score=LOGITS[batch])
        report = pickle.loads(pickle.dumps(total)).report()
        expected = metrics.f1_score(TAGS[rows], LOGITS[rows] >= 0, average=None)
        assert_close(list(report["per_class.f1"].values()), expected)
        total.reset()
    with pytest.raises(fourfold.InputError, match="no rows yet"):
        total.report()


def test_an_accumulator_takes_lists_of_tags():
    total = fourfold.Accumulator(multilabel=True)
    total.update([["a"], []], [["a", "b"], []])
    total.update([["b", "c"]], [["c"]])
    assert_close(total.report().micro.f1, 2 / 3)


@pytest.mark.parametrize(
    "name",
    [
        *("f1_macro", "precision_weighted", "recall_micro", "jaccard_macro", "matthews_corrcoef"),
        *("neg_log_loss", "roc_auc_ovr", "roc_auc_ovo", "top_k_accuracy", "neg_brier_score"),
    ],
)
def test_scikit_learns_names_give_its_values(name):
    model = LogisticRegression().fit(X, Y)
    assert_close(fourfold.scorer(name)(model, X, Y), metrics.get_scorer(name)(model, X, Y))


@pytest.mark.parametrize("labels", [[0, 1], ["yes", "no"]])
def test_a_threshold_is_tuned_as_by_scikit_learns_scorer(labels):
    y = np.array(labels)[1 * (Y == 1)]
    ours = fourfold.scorer("f1", positive_label=labels[1])
    theirs = metrics.make_scorer(metrics.f1_score, pos_label=labels[1])
    one, other = (
        TunedThresholdClassifierCV(LogisticRegression(), scoring=each, cv=2, thresholds=12).fit(
            X, y
        )
        for each in (ours, theirs)
    )
    assert_close([one.best_threshold_, one.best_score_], [other.best_threshold_, other.best_score_])


def test_a_class_that_training_lacked_has_no_chance():
    model = LogisticRegression().fit(X[Y < 2], Y[Y < 2])
    chances = np.column_stack([model.predict_proba(X), np.zeros(len(X))])
    assert_close(fourfold.scorer("log_loss")(model, X, Y), -metrics.log_loss(Y, chances))


def test_a_threshold_is_a_probability():
    expected = metrics.f1_score(TAGS, special.expit(LOGITS) >= 0.7, average="micro")
    got = fourfold.for_trainer("micro.f1", threshold=0.7)(evaluated(LOGITS, TAGS))
    assert_close(got["micro.f1"], expected)
    truth, chances = TRUTH == 1, special.softmax(LOGITS[:, :2], axis=1)[:, 1]
    got = fourfold.for_trainer("f1", threshold=0.7)(evaluated(LOGITS[:, :2], truth.astype(int)))
    assert_close(got["f1"], metrics.f1_score(truth, chances >= 0.7))
    with pytest.raises(fourfold.InputError, match="is a probability here"):
        fourfold.for_trainer("f1", threshold=0)
