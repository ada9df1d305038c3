"""Each row's influence against scikit-learn's scores, and the intervals made from it."""

import numpy as np
import pytest
import sklearn
from scipy import stats
from sklearn import metrics

from fourfold.metrics.intervals import slopes
from fourfold.metrics.scored import ScoredRows
from fourfold.metrics.tally import Weights
from tests.metrics.rows import chances, differences, intervals
from tests.support import assert_close, assert_same

RANDOM = np.random.default_rng(0)
TRUTH = np.array([0, 1, 2, 0, 1, 2, 0, 0, 1, 0])
CHANCES, WEIGHT = chances(RANDOM, TRUTH, 3, skill=0.5), RANDOM.uniform(0.5, 3, len(TRUTH))
IS_TRUE = np.eye(3)[TRUTH]


def finite_differences(score, weight):
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        nudged = [score(weight + step) for step in 1e-7 * np.eye(len(weight))]
        return (np.array(nudged) - score(weight)) / 1e-7


def hand_till(weight):
    """scikit-learn's takes no weights."""
    aucs = []
    for one, other in zip(*np.nonzero(1 - np.eye(3)), strict=True):
        own, rest = IS_TRUE[:, [one, other]].T == 1
        wins = CHANCES[own, one, None] > CHANCES[rest, one]
        aucs.append(weight[own] @ wins @ weight[rest] / weight[own].sum() / weight[rest].sum())
    return np.mean(aucs)


def weighted(score, *columns, **options):
    return lambda weight: score(*columns, sample_weight=weight, **options)


@pytest.mark.parametrize(
    ("influence", "score"),
    [
        (slopes.of_log_loss, weighted(metrics.log_loss, TRUTH, CHANCES)),
        (slopes.of_brier, weighted(metrics.brier_score_loss, TRUTH, CHANCES)),
        (lambda s: slopes.of_top_k(s, 2), weighted(metrics.top_k_accuracy_score, TRUTH, CHANCES)),
        (slopes.of_roc_auc, weighted(metrics.roc_auc_score, IS_TRUE, CHANCES)),
        (slopes.of_average_precision, weighted(metrics.average_precision_score, IS_TRUE, CHANCES)),
        (slopes.of_pair_aucs, hand_till),
    ],
)
def test_slopes_are_those_of_the_score_in_each_weight(influence, score):
    scored = ScoredRows(TRUTH, CHANCES, "probability", None, Weights(WEIGHT, sampled=True))
    assert_close(influence(scored).slopes, finite_differences(score, WEIGHT), 1e-6)


@pytest.mark.parametrize(("power", "kind"), [(1, "linear"), (2, "quadratic")])
def test_ordinal_kappa_has_scikit_learns_slopes(power, kind):
    guess = CHANCES.argmax(axis=1)
    got = slopes.of_ordinal_kappa(TRUTH, guess, Weights(WEIGHT, True), np.arange(3.0), power)
    score = weighted(metrics.cohen_kappa_score, TRUTH, guess, weights=kind)
    assert_close(got.slopes, finite_differences(score, WEIGHT), 1e-6)


@pytest.mark.parametrize("hits", [0, 1, 13, 20])
def test_a_share_of_rows_gets_the_exact_interval(api, hits):
    exact, is_hit = stats.binomtest(hits, 20).proportion_ci(), np.arange(20) < hits
    scores = np.where(is_hit[:, None], [0.3, 0.6, 0.1], [0.1, 0.6, 0.3])
    got = intervals(api, y_true=[0] * 20, y_score=scores, labels=[0, 1, 2], top_k=[2])
    assert_close(got["ranking"]["top_k"][0]["accuracy"], exact, 1e-9)
    got = intervals(api, "multilabel", y_true=[["a"]] * 20, y_pred=[["a"] * int(h) for h in is_hit])
    assert_close(got["overall"]["subset_accuracy"], exact, 1e-9)
    assert_close(got["samples"]["recall"], exact, 1e-9)


def assert_nearly_normal(got, centre, error):
    """With many rows the padding counts for little."""
    assert_close((np.array(got) - centre) / error, [-1.96, 1.96], 0.03)


def test_with_many_rows_means_and_their_differences_are_normal(api):
    random = np.random.default_rng(1)
    truth, count = random.integers(2, size=50), np.full(50, 4000)
    old, new = (chances(random, truth, 2)[:, 1] for _ in range(2))
    rows = {"y_true": truth, "count": count}
    alone = intervals(api, y_score=old, **rows)["calibration"]
    paired = differences(api, old, new, "y_score", costs={"fp": 1, "fn": 5}, **rows)

    def mean_and_error(values):
        return values.mean(), values.std() / np.sqrt(count.sum())

    for name, loss in (
        ("log_loss", lambda p: -np.log(np.where(truth, p, 1 - p))),
        ("brier", lambda p: (p - truth) ** 2),
    ):
        assert_nearly_normal(alone[name], *mean_and_error(loss(old)))
        got = paired[f"calibration.{name}"]["interval"]
        assert_nearly_normal(got, *mean_and_error(loss(new) - loss(old)))
    before, after = (np.where(truth, 5 * (p < 0.5), p >= 0.5) for p in (old, new))
    got = paired["overall.cost"]["interval"]
    assert_nearly_normal(got, *mean_and_error((after - before) * count.sum()))


@pytest.mark.parametrize("average", ["macro", "micro", "weighted", "samples"])
def test_multilabel_averages_have_the_error_of_scikit_learns_slopes(api, average):
    random = np.random.default_rng(2)
    truth, guess = 1 * (random.random((2, 10, 3)) < 0.6)
    truth[:, 0] |= ~truth.any(axis=1)
    got = intervals(
        api, "multilabel", y_true=truth, y_pred=guess, format="indicators", count=[10**4] * 10
    )
    score = weighted(metrics.f1_score, truth, guess, average=average)
    error = np.linalg.norm(finite_differences(score, np.ones(10))) / 100
    assert_nearly_normal(got[average]["f1"], score(None), error)


def test_skipped_rows_tell_nothing(api):
    rows = {"y_true": [["a"]] * 12, "y_pred": [["a"]] * 5 + [["b"]] * 2 + [[]] * 5}
    got = intervals(api, "multilabel", **rows, zero_division="skip")["samples"]["precision"]
    assert_close(got, stats.binomtest(5, 7).proportion_ci(), 1e-9)


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_the_same_gain_on_a_few_rows_decides_nothing(api, rows):
    truth = np.arange(rows) % 2
    old, new = (np.where(truth, right, 1 - right) for right in (0.6, 0.9 + truth / 100))
    got = differences(api, old, new, "y_score", y_true=truth, labels=[0, 1], positive_label=1)
    for name in ("calibration.log_loss", "calibration.brier"):
        low, high = got[name]["interval"]
        assert low < got[name]["difference"] < 0 < high


def test_models_that_have_not_differed_yet_still_may(api):
    truth = np.arange(120) % 3
    perfect = chances(np.random.default_rng(0), truth, 3, skill=9)
    for name, found in differences(api, perfect, perfect, "y_score", y_true=truth).items():
        low, high = found["interval"]
        assert min(-low, high) > 0.005, name


def test_a_binary_brier_score_differs_by_at_most_one(api):
    got = differences(api, [0.9, 0.1], [0.1, 0.9], "y_score", y_true=[0, 1])
    assert got["calibration.brier"]["interval"][0] == -1


def test_weightless_rows_and_the_scale_of_weights_change_nothing(api):
    expected = intervals(api, y_true=TRUTH, y_score=CHANCES, sample_weight=WEIGHT)
    rows = {"y_true": np.append(TRUTH, 0), "y_score": np.vstack([CHANCES, [0, 0, 1]])}
    for scale in (1e-200, 1e200):
        got = intervals(api, **rows, sample_weight=np.append(WEIGHT, 0) * scale)
        assert_same(got, expected, 1e-9)


@pytest.mark.parametrize(("kind", "convert"), [("logit", np.log), ("percent", lambda p: 100 * p)])
def test_losses_have_one_interval_however_the_scores_are_written(api, kind, convert):
    expected = intervals(api, y_true=TRUTH, y_score=CHANCES)["calibration"]
    got = intervals(api, y_true=TRUTH, y_score=convert(CHANCES), score_kind=kind)["calibration"]
    assert_same(got, expected, 1e-9)
