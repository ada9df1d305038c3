"""Two equally good models, on rows with amounts or propensities as weights, or audited in strata.

Neither the truth nor the ideal width comes from fourfold's intervals: the true scores are counted
on very many rows, and every true difference is 0.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.special import expit

from tests.benchmarks.measure import figure
from tests.benchmarks.simulation import differences_in, intervals_in, measure, run, show

TRIALS, VERY_MANY, WIDEST = 500, 4_000_000, 1.5
SCORES = ("binary.recall", "binary.precision", "binary.f1", "overall.accuracy")


def population(random, rows):
    """The truth, of which a fifth is positive, and each model's score."""
    logit = random.normal(-2.5, 2.5, rows)
    old, new = expit(logit + random.normal(0, 0.7, (2, rows)))
    return random.random(rows) < expit(logit), old, new


def true_scores():
    truth, score, _ = population(np.random.default_rng(1), VERY_MANY)
    flagged = score >= 0.5
    hits, positives, alerts = (truth & flagged).sum(), truth.sum(), flagged.sum()
    values = hits / positives, hits / alerts, 2 * hits / (positives + alerts)
    scores = dict(zip(SCORES, (*values, np.mean(truth == flagged)), strict=True))
    return scores | {f"{name} difference": 0 for name in SCORES}


def request(truth, old, new, **columns):
    models = {"old": {"y_pred": old >= 0.5}, "new": {"y_pred": new >= 0.5}}
    return {"y_true": truth, "models": models, "positive_label": True, **columns}


def amounts(spread, random):
    return request(*population(random, 5000), sample_weight=random.lognormal(0, spread, 5000))


def propensities(random):
    """Rows are labelled with a chance that follows a column of their own."""
    truth, old, new = population(random, 20_000)
    chance = expit(random.normal(-1.5, 1, len(truth)))
    kept = random.random(len(truth)) < chance
    return request(truth[kept], old[kept], new[kept], sample_weight=1 / chance[kept])


def audit(strata_of, labels, random):
    """So many labels from each stratum of the traffic, within each of the champion's classes."""
    truth, old, new = population(random, 30_000)
    strata = strata_of(old)
    cell = 2 * strata + (old >= 0.5)
    order = np.argsort(cell, kind="stable")
    place = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    y_true = np.full(len(truth), np.nan)
    y_true[order[place < labels]] = truth[order[place < labels]]
    models = {"old": {"y_pred": 1 * (old >= 0.5)}, "new": {"y_pred": 1 * (new >= 0.5)}}
    # One honest sample in a thousand is doubted.
    options = {"missing_truth": "estimate", "accept": ["labels_not_random"]}
    return {"y_true": y_true, "models": models, "strata": strata, **options}


def days(score):
    return np.arange(len(score)) % 90


DESIGNS = {
    "amounts, spread 1": partial(amounts, 1),
    "amounts, spread 1.5": partial(amounts, 1.5),
    "inverse propensities": propensities,
    "500 labels per prediction": partial(audit, partial(np.zeros_like, dtype=int), 500),
    "250 labels per score band": partial(audit, partial(np.digitize, bins=[0.1, 0.5, 0.9]), 250),
    "1 label per day and prediction": partial(audit, days, 1),
    "2 labels per day and prediction": partial(audit, days, 2),
}


def simulate(name):
    random = np.random.default_rng(0)
    replies = (run("compare", **DESIGNS[name](random)) for _ in range(TRIALS))
    found = (intervals_in(reply["reports"][0]) | differences_in(reply) for reply in replies)
    return measure(true_scores(), found)


def designs():
    with ProcessPoolExecutor() as pool:
        for name, qualities in zip(DESIGNS, pool.map(simulate, DESIGNS), strict=True):
            for score, quality in qualities.items():
                show(name, score, quality, at_least=93)
                if score.endswith("difference"):
                    figure(f"{name}: {score}, width", quality.width, "×", at_most=WIDEST)
