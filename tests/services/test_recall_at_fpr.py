"""Recall at a false positive rate."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logit
from sklearn import metrics

from tests.support import (
    assert_close,
    risks,
    scored_rows,
)


@given(scored_rows(), st.sampled_from([0.01, 0.25, 0.5]))
def test_recall_at_fpr_is_the_best_point_of_scikit_learns_curve(api, rows, fpr):
    across, up, _ = metrics.roc_curve(**rows, drop_intermediate=False)
    report = api.report(**rows, recall_at_fpr=fpr, confidence_level=0.9)
    value = report["ranking"]["recall_at_fpr"]
    assert_close(value, up[across <= fpr * (1 + 1e-14)].max())
    low, high = report["intervals"]["ranking"]["recall_at_fpr"]
    assert 0 <= low <= value <= high <= 1


def test_the_interval_of_recall_at_fpr_one_negative_at_a_time(api):
    rows = risks(np.random.default_rng(2), 200, digits=2)
    truth, scores = map(np.array, rows.values())
    negatives, positives = np.sort(scores[truth == 0]), scores[truth == 1]
    n, m = len(negatives), len(positives)
    above = np.array([m, *(np.sum(positives > each) for each in negatives), 0])
    chances = stats.binom.pmf(np.arange(n + 2), n, 0.9) + stats.binom.pmf(
        np.arange(-1, n + 1), n, 0.9
    )
    expected = []
    for padding, level in ((0.25, 0.025), (0.75, 0.975)):
        shares = (above + padding) / (m + 1)
        mean = chances @ shares / 2
        variance = chances @ (shares * (1 - shares) / (m + 1) + (shares - mean) ** 2) / 2
        size = mean * (1 - mean) / variance - 1
        expected.append(stats.beta.ppf(level, mean * size, (1 - mean) * size))
    report = api.report(**rows, recall_at_fpr=0.1, confidence_level=0.95)
    assert_close(report["intervals"]["ranking"]["recall_at_fpr"], expected, 1e-9)


def test_models_are_compared_and_gated_at_equal_fpr(api):
    random = np.random.default_rng(0)
    rows = risks(random, 3000)
    noisy = (logit(rows["y_score"]) + random.normal(0, 3, 3000)).tolist()
    models = [{"name": "old", "y_score": rows["y_score"]}]
    models += [{"name": "new", "y_score": noisy, "score_kind": "logit"}]
    options = {"recall_at_fpr": 0.05, "decide_by": "recall_at_fpr"}
    checks = [{"score": "recall_at_fpr", "max_drop": 0.05}]
    reply = api.report("compare", y_true=rows["y_true"], models=models, **options, require=checks)
    assert (reply["comparisons"][0]["verdict"], reply["gate"]["status"]) == ("worse", "fail")
