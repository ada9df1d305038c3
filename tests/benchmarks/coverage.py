"""The coverage, width and power of 95% intervals, in seeded simulations.

A population is a table of kinds of row with their chances. Its true scores are the report on that
table with the chances as weights, which the tests hold to scikit-learn.
"""

from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from scipy import stats

from tests.benchmarks.auc_verdicts import CONTESTS, hold_contest, report_contest
from tests.benchmarks.measure import figure
from tests.benchmarks.simulation import TRIALS, Quality, run
from tests.support import leaves


def classifier(shares, recall):
    """Mistakes go to the other classes alike."""
    size, recall = len(shares), np.broadcast_to(recall, len(shares))
    cells = list(product(range(size), repeat=2))
    chance = [shares[t] * (recall[t] if t == p else (1 - recall[t]) / (size - 1)) for t, p in cells]
    return dict(zip(("y_true", "y_pred"), np.transpose(cells), strict=True)), np.array(chance)


def rater(prevalence, separation, levels):
    """Normal scores rounded into a few levels, so that most rows tie."""
    edges = np.array([-np.inf, *np.linspace(-1, separation + 1, levels - 1), np.inf])
    negative, positive = (np.diff(stats.norm.cdf(edges, mean)) for mean in (0, separation))
    table = {"y_true": np.repeat([0, 1], levels), "y_score": np.tile(np.arange(levels) / levels, 2)}
    return table, np.concatenate([(1 - prevalence) * negative, prevalence * positive])


def pair(table, chance, field, change):
    """A challenger that repeats the champion, except for a share of rows that it judges anew."""
    rows = np.arange(len(chance))
    first, second = np.nonzero(table["y_true"][:, None] == table["y_true"])
    fresh = chance**1.3 / np.bincount(table["y_true"], chance**1.3)[table["y_true"]]
    joint = chance[first] * (change * fresh[second] + (1 - change) * (rows[first] == second))
    both = {"a": table[field][first], "b": table[field][second]}
    return {"y_true": table["y_true"][first], field: both}, joint


SKEWED = np.array([30, 20, 12, 10, 8, 6, 5, 4, 3, 2]) / 100

# Name: population, rows, and how much less often each class is sampled (then weighted back up).
SCENARIOS = {
    "30 rows": (classifier([0.5, 0.5], [0.8, 0.75]), 30, None),
    "a near-perfect model, 200 rows": (classifier([0.5, 0.5], 0.995), 200, None),
    "0.17% prevalence, 20,000 rows": (classifier([0.9983, 0.0017], [0.9997, 0.8]), 20_000, None),
    "10 classes, 500 rows": (classifier(SKEWED, np.linspace(0.95, 0.6, 10)), 500, None),
    "50 thin classes, 500 rows": (classifier(np.full(50, 0.02), 0.8), 500, None),
    "weights, binary, 400 rows": (classifier([0.98, 0.02], [0.98, 0.8]), 400, [25, 1]),
    "weights, 4 classes, 300 rows": (classifier([0.7, 0.2, 0.07, 0.03], 0.85), 300, [12, 4, 2, 1]),
    "5 score levels, 100 rows": (rater(0.3, 1.5, 5), 100, None),
    "5 score levels, AUC 0.98, 60 rows": (rater(0.25, 3.4, 5), 60, None),
    "20 score levels, weights, 300 rows": (rater(0.05, 2, 20), 300, [10, 1]),
    "200 score levels, weights, 600 rows": (rater(0.005, 3, 200), 600, [50, 1]),
    "200 score levels, 2% prevalence, 1,000 rows": (rater(0.02, 2.5, 200), 1000, None),
    "paired, binary, 100 rows": (pair(*classifier([0.7, 0.3], 0.85), "y_pred", 0.3), 100, None),
    "paired, 10 classes, 500 rows": (pair(*classifier(SKEWED, 0.8), "y_pred", 0.5), 500, None),
    "paired scores, 150 rows": (pair(*rater(0.3, 2, 6), "y_score", 0.5), 150, None),
    "paired scores, weights, 300 rows": (pair(*rater(0.1, 2, 6), "y_score", 0.5), 300, [6, 1]),
}


def estimates_and_intervals(table, rows, **weights):
    request = {"y_true": table["y_true"][rows].tolist(), **weights}
    [field] = table.keys() - {"y_true"}
    if isinstance(table[field], dict):
        models = [{"name": name, field: c[rows].tolist()} for name, c in table[field].items()]
        [comparison] = run("compare", **request, models=models)["comparisons"]
        return {d["score"]: (d["difference"], d["interval"]) for d in comparison["differences"]}
    report = run(
        "evaluate", **request, **{field: table[field][rows].tolist()}, confidence_level=0.95
    )
    values, bounds = leaves(report), leaves(report["intervals"])
    paths = [path[:-2] for path in bounds if path.endswith(".0")]
    return {path[1:]: (values[path], [bounds[f"{path}.0"], bounds[f"{path}.1"]]) for path in paths}


def simulate(name):
    (table, chance), size, rarity = SCENARIOS[name]
    random, kinds = np.random.default_rng(0), np.arange(len(chance))
    truth = estimates_and_intervals(table, kinds, sample_weight=chance.tolist())
    draws = defaultdict(list)
    for _ in range(TRIALS):
        if rarity:
            # Rows of one class differ in weight too: half are sampled three times less often.
            weight = np.array(rarity)[table["y_true"]] * np.array([[1], [3]])
            drawn = (chance / weight).ravel()
            picks = random.choice(drawn.size, size, p=drawn / drawn.sum())
            got = estimates_and_intervals(
                table, picks % len(chance), sample_weight=weight.ravel()[picks].tolist()
            )
        else:
            got = estimates_and_intervals(
                table, kinds, count=random.multinomial(size, chance).tolist()
            )
        # A sample that lacks a class shifts per_class, and says nothing of that class.
        complete = got.keys() >= {path for path in truth if path.endswith(".f1")}
        for path, (estimate, interval) in got.items():
            if interval and (complete or not path.startswith("per_class")):
                draws[path].append((estimate, *interval))
    # `independent` measures these, with real probabilities and a truth from scikit-learn.
    elsewhere = ("calibration", "ranking.average") if name.startswith("paired") else "calibration"
    paths = [path for path in draws if not path.startswith(elsewhere)]
    return {path: Quality.of(truth[path][0], draws[path]) for path in paths}


def report_scenario(name, qualities):
    coverages = {path: quality.coverage for path, quality in qualities.items()}
    widths = {path: quality.width for path, quality in qualities.items()}
    worst, widest = min(coverages, key=coverages.get), max(widths, key=widths.get)
    figure(f"{name}: median of {len(coverages)}", np.median(list(coverages.values())), "%")
    figure(f"  worst: {worst}", coverages[worst], "%", at_least=93)
    figure("  width over ideal: median", np.median(list(widths.values())), "×")
    figure(f"  widest: {widest}", widths[widest], "×")
    if name.startswith("paired"):
        for path, quality in qualities.items():
            if quality.power is not None:
                figure(f"  power: {path}", quality.power, "%")


def segment_gate():
    """A model whose recall is just above the bar in all 30 segments, of 20 positives each."""
    random, failed = np.random.default_rng(0), Counter()
    for _ in range(TRIALS // 4):
        found = random.binomial(20, 0.72, 30)
        request = {
            "y_true": [1] * 60,
            "y_pred": [1] * 30 + [0] * 30,
            "count": [*found.tolist(), *(20 - found).tolist()],
            "slices": {"segment": [*range(30)] * 2},
            "require": [{"score": "binary.recall", "min": 0.7, "each": "segment"}],
        }
        for level in (None, 0.95):
            failed[level] += (
                run("evaluate", **request, confidence_level=level)["gate"]["status"] == "fail"
            )
    return {level: 100 * count / (TRIALS // 4) for level, count in failed.items()}


def coverage():
    with ProcessPoolExecutor() as pool:
        gate = pool.submit(segment_gate)
        scenarios, contests = pool.map(simulate, SCENARIOS), pool.map(hold_contest, CONTESTS)
        for name, qualities in zip(SCENARIOS, scenarios, strict=True):
            report_scenario(name, qualities)
        for contest, outcome in zip(CONTESTS, contests, strict=True):
            report_contest(contest, outcome)
        figure("a good model fails 30 segments, judged by value", gate.result()[None], "%")
        figure("  with confidence_level 0.95", gate.result()[0.95], "%", at_most=5)
