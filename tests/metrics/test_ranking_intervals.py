"""Intervals of ROC AUC and average precision, against plain versions that try every pair."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import special, stats

from tests.support import SEEDS, assert_close, assert_same

RAW = {"score_kind": "raw"}


def draw(positives, negatives, weighted=False, seed=0):
    """Truth, weights and two models' correlated scores, with ties."""
    random = np.random.default_rng(seed)
    truth = np.arange(positives + negatives) < positives
    shared = random.normal(size=len(truth))
    old, new = (
        np.round(shared + random.normal(0, 0.5, len(truth)) + separation * truth, 1)
        for separation in (1.2, 2)
    )
    weight = random.uniform(0.5, 4, len(truth)) if weighted else np.ones(len(truth))
    return truth, weight, old, new


def compared(api, truth, old, new, **options):
    models = [{"name": "old", "y_score": old.tolist()}, {"name": "new", "y_score": new.tolist()}]
    request = {"y_true": truth.tolist(), "models": models, "decide_by": "ranking.roc_auc"}
    [comparison] = api.report("compare", **request, **RAW, **options)["comparisons"]
    return comparison


def interval_of(api, truth, weight, old, new, **options):
    sample_weight = None if np.all(weight == 1) else weight.tolist()
    comparison = compared(api, truth, old, new, sample_weight=sample_weight, **options)
    [auc] = (each for each in comparison["differences"] if each["score"] == "ranking.roc_auc")
    assert auc["interval"] == comparison["decided_by"]["interval"]
    return auc["interval"]


def delong(truth, weight, *models):
    """Each model's AUC, and their covariance matrix."""
    scores = np.array(models)
    wins = (np.sign(scores[:, truth, None] - scores[:, None, ~truth]) + 1) / 2
    positive, negative = (weight[side] / weight[side].sum() for side in (truth, ~truth))
    aucs = wins @ negative @ positive
    covariance = 0
    for share, placements in ((positive, wins @ negative), (negative, positive @ wins)):
        influence = share * (placements - aucs[:, None])
        effective_rows = 1 / (share @ share)
        covariance += influence @ influence.T * effective_rows / (effective_rows - 1)
    return aucs, covariance


def gain_and_variance(truth, weight, old, new):
    aucs, covariance = delong(truth, weight, old, new)
    contrast = np.array([-1, 1])
    return contrast @ aucs, contrast @ covariance @ contrast


def level_of_student(truth, weight, old, new):
    """The normal level that reaches as far as Student's 95%, with Welch's degrees of freedom."""
    gains = np.sign(new[truth, None] - new[~truth]) - np.sign(old[truth, None] - old[~truth])
    sizes = np.array(gains.shape)
    variances = np.array([gains.mean(1).var(ddof=1), gains.mean(0).var(ddof=1)]) / sizes
    freedom = variances.sum() ** 2 / np.sum(variances**2 / (sizes - 1))
    return 2 * stats.norm.cdf(stats.t.ppf(0.975, freedom)) - 1


def delong_interval(*rows, level=0.95):
    gain, variance = gain_and_variance(*rows)
    return stats.norm.interval(level, gain, np.sqrt(variance))


def logit_interval(auc, variance, level=0.95):
    error = np.sqrt(variance) / (auc * (1 - auc))
    return special.expit(stats.norm.interval(level, special.logit(auc), error))


def mover_interval(*rows, level=0.95):
    (old, new), covariance = delong(*rows)
    old_low, old_high = logit_interval(old, covariance[0, 0], level)
    new_low, new_high = logit_interval(new, covariance[1, 1], level)
    correlation = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])

    def margin(a, b):
        return np.sqrt(a * a + b * b - 2 * correlation * a * b)

    gain = new - old
    return gain - margin(new - new_low, old_high - old), gain + margin(
        new_high - new, old - old_low
    )


def hull(*intervals):
    return [np.min(intervals), np.max(intervals)]


def beta_quantile(chance, mean, variance):
    size = mean * (1 - mean) / variance
    return stats.beta.ppf(chance, mean * size, (1 - mean) * size)


def padded_interval(truth, weight, old, new):
    """Add a positive (the smaller class here) that one model ranks first and the other last."""
    ends, are_amounts = [], len(set(weight)) > 30
    added = np.average(weight[truth], weights=weight[truth]) if are_amounts else weight.max()
    for chance, score in ((0.025, -99), (0.975, 99)):
        gain, variance = gain_and_variance(
            np.append(truth, True),
            np.append(weight, added),
            np.append(old, -score),
            np.append(new, score),
        )
        ends.append(2 * beta_quantile(chance, (gain + 1) / 2, variance / 4) - 1)
    return ends


@pytest.mark.parametrize("level", [0.8, 0.95])
@pytest.mark.parametrize(
    ("positives", "negatives", "weighted"), [(30, 70, False), (70, 30, False), (50, 80, True)]
)
def test_a_difference_has_the_hull_of_delong_and_mover(api, positives, negatives, weighted, level):
    rows = draw(positives, negatives, weighted)
    expected = hull(delong_interval(*rows, level=level), mover_interval(*rows, level=level))
    assert_close(interval_of(api, *rows, confidence_level=level), expected, 1e-9)


def test_each_interval_can_give_an_end_of_the_hull(api):
    rows = draw(30, 70)
    symmetric, mover = delong_interval(*rows), mover_interval(*rows)
    assert symmetric[0] < mover[0] < symmetric[1] < mover[1]
    assert_close(interval_of(api, *rows), [symmetric[0], mover[1]], 1e-9)


@pytest.mark.parametrize("positives", [5, 8, 29])
def test_under_thirty_rows_a_verdict_takes_students_t_and_a_gate_pads(api, positives):
    truth, _, old, new = rows = draw(positives, 70)
    level = level_of_student(*rows)
    expected = hull(delong_interval(*rows, level=level), mover_interval(*rows, level=level))
    assert_close(interval_of(api, *rows), expected, 1e-9)

    models = [{"name": "old", "y_score": old.tolist()}, {"name": "new", "y_score": new.tolist()}]
    gated = {"decide_by": "auc", "require": [{"score": "auc", "max_drop": 0.1}]}
    gate = api.report("compare", y_true=truth.tolist(), models=models, **gated, **RAW)["gate"]
    assert_close(gate["checks"][0]["interval"], padded_interval(*rows), 1e-9)


def test_under_five_rows_a_difference_is_padded(api):
    rows = draw(4, 70)
    assert_close(interval_of(api, *rows), padded_interval(*rows), 1e-9)


def test_a_difference_is_padded_where_an_unseen_positive_could_outweigh_the_rest(api):
    truth, _, old, new = draw(60, 90)
    rows = truth, np.where(old > -1.5, 1.0, 20.0), old, new
    assert_close(interval_of(api, *rows), padded_interval(*rows), 1e-9)


@pytest.mark.parametrize("weighted", [False, True])
def test_with_no_variance_a_difference_is_padded(api, weighted):
    truth, weight, scores, _ = draw(60, 90, weighted)
    perfect, constant = truth.astype(float), np.zeros(len(truth))
    for old, new in ((scores, scores), (perfect, 2 * perfect), (constant, perfect)):
        rows = truth, weight, old, new
        assert_close(interval_of(api, *rows), padded_interval(*rows), 1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("auc", [0.5, 1])
def test_a_constant_or_perfect_model_adds_no_margin(api, auc, weighted):
    truth, weight, old, _ = draw(60, 90, weighted)
    new = truth * (auc - 0.5)
    [old_auc], [[variance]] = delong(truth, weight, old)
    mover = auc - logit_interval(old_auc, variance)
    expected = hull(delong_interval(truth, weight, old, new), mover)
    assert_close(interval_of(api, truth, weight, old, new), expected, 1e-9)


def test_a_difference_stays_within_its_range(api):
    truth = np.arange(80) < 40
    nearly_perfect = np.where(np.arange(80) == 0, -1.0, truth)
    low, high = interval_of(api, truth, np.ones(80), -nearly_perfect, nearly_perfect)
    assert 0 < low < high == 1


@given(SEEDS)
@settings(max_examples=10)
def test_swapping_models_negates_and_scaling_weights_changes_nothing(api, random):
    truth, weight, old, new = draw(50, 80, weighted=True, seed=random)
    low, high = interval_of(api, truth, weight, old, new)
    assert_close(interval_of(api, truth, weight, new, old), [-high, -low])
    assert_close(interval_of(api, truth, weight * 1e-30, old, new), [low, high])


def test_count_gives_the_comparison_of_repeated_rows(api):
    truth, _, old, new = draw(20, 30)
    count = np.arange(50) % 5
    expanded = (np.repeat(column, count) for column in (truth, old, new))
    assert_same(compared(api, truth, old, new, count=count.tolist()), compared(api, *expanded))


def test_a_small_steady_gain_in_a_high_auc_is_found(api):
    truth, _, scores, _ = draw(100, 900)
    old, new = scores + 1.4 * truth, scores + 1.8 * truth
    assert compared(api, truth, old, new)["verdict"] == "better"
    assert compared(api, truth, new, old)["verdict"] == "worse"


def weighted_report(api, truth, weight, scores):
    rows = {"y_true": truth.tolist(), "y_score": scores.tolist(), "sample_weight": weight.tolist()}
    return api.report(**rows, **RAW, confidence_level=0.95)


def test_weighted_roc_auc_has_delongs_error(api):
    truth, weight, scores, _ = draw(20, 30, weighted=True)
    _, [[variance]] = delong(truth, weight, scores)
    report = weighted_report(api, truth, weight, scores)
    assert_close(report["ranking"]["roc_auc_se"], np.sqrt(variance))


def average_precision(truth, weight, scores):
    flagged = scores >= scores[truth, None]
    precision = (flagged @ (weight * truth)) / (flagged @ weight)
    return np.average(precision, weights=weight[truth])


def test_weighted_average_precision_has_the_variance_of_its_rows_influence(api):
    truth, weight, scores, _ = draw(60, 40, weighted=True)
    # Heavy negatives make the padded interval reach beyond Clopper-Pearson's at both ends.
    weight = np.where(truth, 1.0, 30.0)
    expected, step = [], 1e-6
    for chance, added in ((0.025, False), (0.975, True)):
        labels, ranked = np.append(truth, added), np.append(scores, 99)
        padded = np.append(weight, weight[truth == added].max())
        influence = [
            average_precision(labels, padded + nudge, ranked)
            - average_precision(labels, padded - nudge, ranked)
            for nudge in np.diag(step * padded)
        ]
        variance = np.sum(np.square(influence)) / (2 * step) ** 2
        expected.append(beta_quantile(chance, average_precision(labels, padded, ranked), variance))
    report = weighted_report(api, truth, weight, scores)
    assert_close(report["intervals"]["ranking"]["average_precision"], expected, 1e-7)
