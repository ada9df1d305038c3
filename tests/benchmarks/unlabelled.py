"""Estimates for rows without labels: their coverage, their width beside peers', and their time."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np

import fourfold
from tests.benchmarks.measure import figure, score_rows
from tests.benchmarks.python import in_turns
from tests.benchmarks.simulation import Quality, intervals_in, measure, run, show

TRIALS, TRAFFIC = 1000, 200_000
SCORES = (
    *("binary.precision", "binary.recall", "binary.fpr", "binary.f1"),
    *("overall.accuracy", "traffic.true_rate"),
)
# For each stratum: its prediction, its share of all rows, its positives' share, and its labels.
AUDITS = {
    "balanced": ([1, 0], [0.4, 0.6], [0.85, 0.15], [100, 100]),
    "few labels": ([1, 0], [0.1, 0.9], [0.7, 0.05], [30, 30]),
    "mostly no miss seen": ([1, 0], [0.005, 0.995], [0.8, 0.001], [500, 500]),
    "score bands": ([1, 1, 0, 0], [0.01, 0.02, 0.07, 0.9], [0.95, 0.6, 0.1, 0.002], [100] * 4),
}
# The true rate, recall, specificity and labelled rows.
JUDGES = [(0.7, 0.9, 0.8, 100), (0.7, 0.9, 0.8, 400), (0.5, 0.8, 0.7, 200), (0.9, 0.95, 0.9, 100)]


def audit(random, design, level):
    predicted, shares, rates, labelled = map(np.array, design)
    rows = random.multinomial(TRAFFIC, shares)
    hits = random.binomial(labelled, rates)
    report = run(
        "evaluate",
        y_true=[1] * len(rows) + [0] * len(rows) + [None] * len(rows),
        y_pred=np.tile(predicted, 3),
        strata=np.tile(np.arange(len(rows)), 3),
        count=np.concatenate([hits, labelled - hits, rows - labelled]),
        missing_truth="estimate",
        confidence_level=level,
    )
    found = intervals_in(report)
    return {name: found[name] for name in SCORES}


def simulate_audit(case):
    name, level = case
    predicted, shares, rates, _ = map(np.array, AUDITS[name])
    tp, fn = (shares @ (rates * (predicted == side)) for side in (1, 0))
    fp, tn = (shares @ ((1 - rates) * (predicted == side)) for side in (1, 0))
    values = tp / (tp + fp), tp / (tp + fn), fp / (fp + tn), 2 * tp / (2 * tp + fp + fn)
    truth = dict(zip(SCORES, (*values, tp + tn, tp + fn), strict=True))
    random = np.random.default_rng(0)
    return measure(truth, (audit(random, AUDITS[name], level) for _ in range(TRIALS)))


def by_ppi(truth, guess, unlabelled):
    from ppi_py import ppi_mean_ci

    return np.ravel(ppi_mean_ci(1.0 * truth, 1.0 * guess, 1.0 * unlabelled, alpha=0.05))


def by_judgy(truth, guess, unlabelled):
    from judgy import estimate_success_rate

    return estimate_success_rate(truth, guess, unlabelled, bootstrap_iterations=500)[1:]


def simulate_judge(case):
    (rate, recall, specificity, labelled), how = case
    random = np.random.default_rng(0)
    # judgy draws from NumPy's global generator.
    np.random.seed(0)  # noqa: NPY002

    def judged(rows, rate):
        truth = random.random(rows) < rate
        return 1 * truth, 1 * (random.random(rows) < np.where(truth, recall, 1 - specificity))

    own, others = [], []
    for _ in range(TRIALS // 2):
        # A test set is made with as many rows of each class.
        truth, guess = judged(labelled, rate if how == "estimate" else 0.5)
        _, unlabelled = judged(5000, rate)
        report = fourfold.evaluate(
            [*truth.tolist(), *[None] * len(unlabelled)], [*guess, *unlabelled], missing_truth=how
        )
        estimate = report.traffic.true_rate
        own.append((estimate, *report.intervals.traffic.true_rate))
        peer = by_ppi if how == "estimate" else by_judgy
        others.append((estimate, *peer(truth, guess, unlabelled)))
    return Quality.of(rate, own), Quality.of(rate, others)


def unlabelled():
    audits = list(product(AUDITS, (0.95, 0.9, 0.99)))
    judges = list(product(JUDGES, ("estimate", "estimate_from_test_set")))
    with ProcessPoolExecutor() as pool:
        for (name, level), qualities in zip(audits, pool.map(simulate_audit, audits), strict=True):
            for score, quality in qualities.items():
                show(f"{name}, at {level}", score, quality, at_least=round(100 * level) - 2)
        for (judge, how), (own, peer) in zip(judges, pool.map(simulate_judge, judges), strict=True):
            show(f"{judge}", how, own, at_least=93)
            name = f"  width over that of the peer, which covers {peer.coverage:.1f}%"
            figure(name, own.width / peer.width, "×", at_most=1.15 if peer.coverage >= 93 else None)


def unlabelled_speed():
    rows = score_rows(10**7)
    few = np.full(10**7, np.nan)
    few[::5000] = rows["y_true"][::5000]
    outputs = {"scores": {"y_score": rows["y_score"]}, "labels": {"y_pred": rows["y_score"] > 0.5}}
    for (name, output), how in product(outputs.items(), ("drop", "estimate")):
        call = partial(fourfold.evaluate, **output, confidence_level=0.95)
        own, full = in_turns(
            partial(call, few, missing_truth=how), partial(call, 1.0 * rows["y_true"])
        )
        figure(f"10M {name} with 2,000 labelled, {how}", own, "ms")
        figure(f"  over all labelled ({full:,.0f} ms)", own / full, "×", at_most=1.5)
