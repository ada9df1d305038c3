"""Scorers equal scikit-learn's own."""

import pickle
import warnings
from math import inf

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import fourfold
from tests.support import assert_close

WEIGHTS = np.random.default_rng(0).choice([0.25, 1, 3.5], 150)
SCORES = ("decision_function", "predict_proba")
OF_LABELS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "mcc": "matthews_corrcoef",
    "macro.f1": "f1_macro",
    "weighted.precision": "precision_weighted",
    "micro.iou": "jaccard_micro",
}
OF_PROBABILITIES = {"log_loss": "neg_log_loss"}


def rows(*classes):
    shape = {"n_informative": 4, "n_classes": len(classes), "flip_y": 0.15}
    X, y = make_classification(150, 6, **shape, random_state=0)
    return X, np.array(classes)[y]


def of_one_class(positive, has_probabilities):
    def made(score, method="predict", **options):
        return metrics.make_scorer(score, response_method=method, pos_label=positive, **options)

    scorers = {
        "f1": made(metrics.f1_score),
        "recall": made(metrics.recall_score),
        "iou": made(metrics.jaccard_score),
        "average_precision": made(metrics.average_precision_score, SCORES),
        "roc_auc": "roc_auc",
    }
    if has_probabilities:
        brier = made(metrics.brier_score_loss, "predict_proba", greater_is_better=False)
        scorers |= OF_PROBABILITIES | {"brier": brier}
    return scorers


def assert_agree(model, X, y, theirs, **options):
    ours = fourfold.scorer(list(theirs), **options)
    model.fit(X[::2], y[::2])
    for weights in (None, WEIGHTS[1::2]):
        got = ours(model, X[1::2], y[1::2], sample_weight=weights)
        for name, scorer in theirs.items():
            expected = metrics.get_scorer(scorer)(model, X[1::2], y[1::2], sample_weight=weights)
            assert got[name] == pytest.approx(expected, abs=1e-12), name


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB(), RidgeClassifier()], ids=str)
@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        ((0, 1), None),
        ((-1, 1), None),
        ((False, True), None),
        ((0.0, 1.0), 0),
        ((1, 2), 1),
        (("fraud", "legit"), "fraud"),
        (("legit", "spam"), "spam"),
    ],
)
def test_two_classes_whichever_sorts_first(model, classes, positive):
    theirs = of_one_class(1 if positive is None else positive, hasattr(model, "predict_proba"))
    assert_agree(model, *rows(*classes), OF_LABELS | theirs, positive_label=positive)


@pytest.mark.parametrize("classes", [(2, 0, 1), ("c", "a", "b"), (-1, 0, 255, 7)])
def test_more_classes(classes):
    ranked = {"roc_auc": "roc_auc_ovr", "top_2": "top_k_accuracy", "brier": "neg_brier_score"}
    assert_agree(LogisticRegression(), *rows(*classes), OF_LABELS | OF_PROBABILITIES | ranked)


def test_scores_that_are_the_same_for_both_classes_need_no_positive_one():
    X, y = rows("fraud", "legit")
    theirs = {"roc_auc": "roc_auc", "mcc": "matthews_corrcoef"} | OF_PROBABILITIES
    assert_agree(LogisticRegression(), X, y, theirs)
    for name in ("f1", "average_precision"):
        with pytest.raises(fourfold.InputError, match="positive_label"):
            fourfold.scorer(name)(LogisticRegression().fit(X, y), X, y)


def test_labels_in_another_order_keep_their_scores():
    X, y = rows("a", "b", "c")
    assert_agree(LogisticRegression(), X, y, OF_PROBABILITIES, labels=["c", "a", "b"])


def test_a_class_that_training_lacked_counts():
    X, y = rows(0, 1, 2)
    y[1:20:2] = 3
    assert_agree(GaussianNB(), X, y, {"macro.recall": "recall_macro", "mcc": "matthews_corrcoef"})


def test_options_go_to_the_scores_that_they_are_for():
    theirs = {
        "fbeta": metrics.make_scorer(metrics.fbeta_score, beta=2),
        "qwk": metrics.make_scorer(metrics.cohen_kappa_score, weights="quadratic"),
        "roc_auc": "roc_auc",
    }
    assert_agree(RidgeClassifier(), *rows(0, 1), theirs, beta=2, ordinal=True)


def test_a_threshold_cuts_the_positive_class():
    X, y = rows("fraud", "legit")
    for model, method, threshold in ((GaussianNB(), 1, 0.2), (RidgeClassifier(), 0, -0.3)):
        scores = getattr(model.fit(X, y), SCORES[method])(X)
        flagged = (scores[:, 0] if method else -scores) >= threshold
        ours = fourfold.scorer("f1", threshold=threshold, positive_label="fraud")
        assert ours(model, X, y) == pytest.approx(metrics.f1_score(y == "fraud", flagged))


@pytest.mark.parametrize("classes", [("fraud", "legit"), ("legit", "fraud")])
def test_searches_in_two_processes(classes):
    X, y = rows(*classes)
    theirs = of_one_class("fraud", True) | {"mcc": "matthews_corrcoef"}
    # scikit-learn's scorers share one cached output per method, whatever their pos_label is.
    del theirs["roc_auc"], theirs["log_loss"]
    ours = fourfold.scorer(*theirs, positive_label="fraud")
    expected, got = (
        cross_validate(LogisticRegression(), X, y, scoring=each, cv=3, n_jobs=2)
        for each in (theirs, ours)
    )
    for name in theirs:
        assert_close(got[f"test_{name}"], expected[f"test_{name}"])

    expected, got = (
        cross_validate(RidgeClassifier(), X, y, scoring=each, cv=3, n_jobs=2)
        for each in ("roc_auc", fourfold.scorer("roc_auc"))
    )
    assert_close(got["test_score"], expected["test_score"])

    one_by_one = {name: fourfold.scorer(name, positive_label="fraud") for name in theirs}
    expected, *results = (
        GridSearchCV(
            LogisticRegression(),
            {"fit_intercept": [False, True]},
            scoring=each,
            refit="f1",
            n_jobs=2,
        )
        .fit(X, y, sample_weight=WEIGHTS)
        .cv_results_
        for each in (theirs, ours, one_by_one)
    )
    for got in results:
        for name in theirs:
            assert_close(got[f"mean_test_{name}"], expected[f"mean_test_{name}"])


def test_weights_arrive_by_metadata_routing():
    X, y = rows(0, 1)
    with sklearn.config_context(enable_metadata_routing=True):
        model = GaussianNB().set_fit_request(sample_weight=True)
        theirs = metrics.get_scorer("f1").set_score_request(sample_weight=True)
        expected, got = (
            cross_validate(model, X, y, scoring=each, params={"sample_weight": WEIGHTS})
            for each in (theirs, fourfold.scorer("f1"))
        )
    assert_close(got["test_score"], expected["test_score"])


def test_a_constant_model_has_no_correlation_and_otherwise_the_worst_scores():
    X, y = rows(0, 1)
    never, always = (DummyClassifier(strategy="constant", constant=c).fit(X, y) for c in (0, 1))
    expected = {"mcc": 0, "kappa": 0, "precision": 0, "fdr": -1, "fnr": -1, "lift": 0, "lr+": 0}
    assert pickle.loads(pickle.dumps(fourfold.scorer(*expected)))(never, X, y) == expected
    assert fourfold.scorer("lr_negative", "dor")(always, X, y) == {"lr_negative": -inf, "dor": 0}
    assert fourfold.scorer("precision", zero_division=1)(never, X, y) == 1


def test_a_search_by_a_ratio_picks_the_flawless_model():
    X, y = np.arange(60).reshape(-1, 1) % 2, np.arange(60) % 2
    models = [DummyClassifier(strategy="uniform", random_state=0), LogisticRegression()]
    pipeline = make_pipeline(LogisticRegression())
    scoring = fourfold.scorer("lr_positive", "dor")
    assert scoring(pipeline.fit(X, y), X, y) == {"lr_positive": inf, "dor": inf}
    search = GridSearchCV(pipeline, {"logisticregression": models}, scoring=scoring, refit="dor")
    with warnings.catch_warnings(action="ignore"):  # It finds no spread among infinite scores.
        assert search.fit(X, y).best_index_ == 1


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "recall", "mcc", "lr_positive"])
def test_a_score_that_the_truth_leaves_undefined_is_nan(name):
    X, y = rows(0, 1)
    model = LogisticRegression().fit(X, y)
    with pytest.warns(UserWarning, match=f"{name} is NaN"):
        assert np.isnan(fourfold.scorer(name)(model, X[y == 0], y[y == 0]))


def test_a_fold_without_positives_does_not_favour_a_model_for_its_false_alarms():
    X, y = rows(0, 1)
    never, always = (DummyClassifier(strategy="constant", constant=c).fit(X, y) for c in (0, 1))
    scoring, fold = fourfold.scorer("f1", "precision", "kappa"), (X[y == 0], y[y == 0])
    assert scoring(never, *fold) == scoring(always, *fold) == {"f1": 0, "precision": 0, "kappa": 0}


@pytest.mark.parametrize(
    ("names", "options", "said"),
    [
        ([], {}, "Name a score"),
        (["macro_f1"], {}, "Did you mean macro.f1"),
        (["per_class.f1"], {}, "Use macro.f1"),
        (["support"], {}, "better neither way"),
        (["fbeta"], {}, "beta is required"),
        (["roc_auc"], {"threshold": 0.3}, "threshold has no effect"),
        (["f1"], {"postive_label": 1}, "Did you mean positive_label"),
        (["roc_auc"], {"label_map": {"y_true": {0: 1, 1: 0}}}, "Rename y before fitting"),
    ],
)
def test_a_wrong_scorer_is_refused_before_any_fitting(names, options, said):
    with pytest.raises(fourfold.InputError, match=said):
        fourfold.scorer(*names, **options)


@pytest.mark.parametrize(
    ("model", "name", "options", "said"),
    [
        (RidgeClassifier(), "log_loss", {}, "has no predict_proba"),
        (GaussianNB(), "f1", {}, "use macro.f1"),
        (GaussianNB(), "qwk", {"ordinal": True}, "from lowest to highest"),
        (GaussianNB(), "roc_auc", {"labels": ["low", "mid"]}, "each of the estimator's classes"),
        (make_pipeline(SVC(decision_function_shape="ovo")), "top_2", {}, "pairs of classes"),
    ],
)
def test_what_an_estimator_cannot_give_is_refused(model, name, options, said):
    X, y = rows("low", "mid", "high")
    with pytest.raises(fourfold.InputError, match=said):
        fourfold.scorer(name, **options)(model.fit(X, y), X, y)


@pytest.mark.parametrize("name", [None, 3, [None]])
def test_a_name_that_is_no_text_is_refused(name):
    with pytest.raises(fourfold.InputError):
        fourfold.scorer(name)
