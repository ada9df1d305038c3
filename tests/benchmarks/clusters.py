"""Intervals on rows that come in clusters, with the option `cluster` and without it."""

from functools import partial

import numpy as np

from tests.benchmarks.independent import compare
from tests.benchmarks.measure import figure
from tests.benchmarks.populations import Binary
from tests.benchmarks.simulation import differences_in, intervals_in, measure, run, show

SAMPLES, WEAK_SAMPLES, IGNORING_SAMPLES = 600, 1000, 200
LEAST_COVERAGE, WIDEST = 92, 1.45
SCORES = ("overall.accuracy", "binary.recall", "overall.mcc", "macro.f1", "ranking.roc_auc")
TARGETED = [*SCORES, *(f"{score} difference" for score in SCORES)]
ALSO_SHOWN = ["ranking.average_precision", "calibration.log_loss", "calibration.brier"]
POPULATION = Binary(2)


def even(clusters, rows, _):
    return np.repeat(range(clusters), rows)


def uneven(clusters, rows, random):
    """Log-normal sizes: the largest tenth of the clusters hold about two fifths of the rows."""
    sizes = np.ceil(random.lognormal(np.log(rows) - 0.5, 1, clusters)).astype(int)
    return np.repeat(range(clusters), sizes)


LAYOUTS = {
    "30 × 10": partial(even, 30, 10),
    "100 × 5": partial(even, 100, 5),
    "30 × about 10": partial(uneven, 30, 10),
}
# Known weak cases, so they have no target: a layout, the accuracy and its correlation in a cluster.
WEAK_CASES = {
    "50 × about 20, 5% errors": (partial(uneven, 50, 20), 0.95, 0.3),
    "30 × 10, 3% errors": (partial(even, 30, 10), 0.97, 0.5),
}


def paired_sample(layout, random, declared):
    """The intervals, and the findings on the challenger."""
    cluster = layout(random)
    drawn = POPULATION.draw(random, len(cluster), cluster)
    reply = compare(*drawn, cluster=cluster if declared else None)
    report = reply["reports"][1]
    return intervals_in(report) | differences_in(reply), report["findings"]


def weak_sample(layout, accuracy, correlation, random, declared):
    """Each cluster has an accuracy of its own, from a beta distribution, for both classes."""
    cluster, strength = layout(random), 1 / correlation - 1
    own = random.beta(accuracy * strength, (1 - accuracy) * strength, cluster.max() + 1)
    y_true = random.random(len(cluster)) < 0.5
    y_pred = y_true ^ (random.random(len(cluster)) >= own[cluster])
    options = {"cluster": cluster if declared else None, "confidence_level": 0.95}
    report = run("evaluate", y_true=y_true, y_pred=y_pred, **options)
    return intervals_in(report), report["findings"]


def simulate(scenario, sample, samples, truth, targeted=()):
    random = np.random.default_rng(0)
    found, findings = zip(*(sample(random, True) for _ in range(samples)), strict=True)
    ignoring = measure(truth, (sample(random, False)[0] for _ in range(IGNORING_SAMPLES)))
    for name, quality in measure(truth, found).items():
        show(scenario, name, quality, LEAST_COVERAGE if name in targeted else None)
        if name in targeted:
            figure(f"{scenario}: {name}, width", quality.width, "×", at_most=WIDEST)
        figure("  coverage if clusters are ignored", ignoring[name].coverage, "%")

    warned = np.array([any(each["code"] == "few_clusters" for each in own) for own in findings])
    low, high = np.transpose([each["overall.accuracy"][1] for each in found])
    missed = (truth["overall.accuracy"] < low) | (high < truth["overall.accuracy"])
    figure(f"{scenario}: few_clusters", 100 * warned.mean(), "%")
    figure("  where accuracy's interval missed", 100 * warned[missed].mean(), "%")


def clusters():
    # Clusters change how rows go together, but not what one row is like, nor so the truth.
    scores = POPULATION.truth(rows=1)
    truth = {name: scores[name] for name in TARGETED + ALSO_SHOWN}
    for scenario, layout in LAYOUTS.items():
        simulate(scenario, partial(paired_sample, layout), SAMPLES, truth, TARGETED)
    for scenario, (layout, accuracy, correlation) in WEAK_CASES.items():
        truth = dict.fromkeys(("overall.accuracy", "binary.recall", "macro.f1"), accuracy)
        truth["overall.mcc"] = 2 * accuracy - 1
        simulate(scenario, partial(weak_sample, layout, accuracy, correlation), WEAK_SAMPLES, truth)
