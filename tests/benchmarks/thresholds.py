"""Guarantees, the intervals of risk models and of two taggers, and the time that these add."""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit

import fourfold
from tests.benchmarks.measure import figure, score_rows
from tests.benchmarks.python import ROWS, in_turns
from tests.benchmarks.simulation import differences_in, intervals_in, measure, run, show

TRIALS, POPULATION = 1000, 2_000_000
BOUNDS = {
    "precision": {"maximize": "recall", "subject_to": {"precision": {"min": 0.9}}},
    "recall": {"minimize": "fpr", "subject_to": {"recall": {"min": 0.9}}},
    "fpr": {"maximize": "recall", "subject_to": {"fpr": {"max": 0.1}}},
}
RISK_SCORES = ["ranking.recall_at_fpr"]
RISK_SCORES += [f"calibration.{name}" for name in ("observed_expected", "slope", "intercept")]
TAG_SCORES = ["overall.subset_accuracy", "overall.hamming_loss", "micro.f1", "macro.f1"]
TAG_SCORES += ["samples.f1"]


def scored(random, rows, design):
    chance = expit(random.normal(-0.5, 3, rows))
    truth = random.random(rows) < chance
    if design == "5% wrong labels":
        truth ^= random.random(rows) < 0.05
    return 1 * truth, chance.round(1 if design == "ties, as counts" else 6)


def as_request(truth, scores, design):
    if design != "ties, as counts":
        return {"y_true": truth, "y_score": scores}
    cells, count = np.unique([truth, scores], axis=1, return_counts=True)
    return {"y_true": cells[0], "y_score": cells[1], "count": count}


def by_mapie(truth, scores, level):
    """Its threshold for a precision of 0.9, with every default."""
    from mapie.risk_control import BinaryClassificationController

    with warnings.catch_warnings(action="ignore"):
        controller = BinaryClassificationController(
            lambda p: np.column_stack([1 - p, p]), "precision", 0.9, level
        )
        return controller.calibrate(scores, truth).best_predict_param


def simulate_guarantee(case):
    bound, design, rows, level = case
    random = np.random.default_rng(0)
    truth, scores = scored(random, POPULATION, design)
    if bound == "abstain":
        truth, scores = (scores >= 0.5) == truth, np.maximum(scores, (1 - scores).round(15))
    positives, negatives = (np.sort(scores[truth == side]) for side in (1, 0))

    def holds(threshold):
        tp, fp = (len(side) - np.searchsorted(side, threshold) for side in (positives, negatives))
        shares = {"recall": tp / len(positives), "fpr": 1 - fp / len(negatives)}
        return shares.get(bound, tp / max(tp + fp, 1)) >= 0.9

    broken, own, peer = 0, 0, 0
    for trial in range(TRIALS):
        sample = scored(random, rows, design)
        request = as_request(*sample, design)
        try:
            if bound == "abstain":
                rule = {"min_accuracy": 0.9, "guarantee": level}
                threshold = fourfold.evaluate(**request, abstain=rule).abstention.threshold
            else:
                rule = BOUNDS[bound] | {"guarantee": level}
                threshold = fourfold.evaluate(**request, threshold=rule).threshold.value
        except fourfold.InputError:
            threshold = None
        broken += threshold is not None and not holds(threshold)
        if bound == "precision" and level == 0.95 and trial < TRIALS // 5:
            own += np.sum(sample[1] >= (threshold or 2))
            peer += np.sum(sample[1] >= (by_mapie(*sample, level) or 2))
    return 100 * broken / TRIALS, own, peer


def guarantees():
    designs = ("clean", "ties, as counts", "5% wrong labels")
    cases = list(product([*BOUNDS, "abstain"], designs, (500, 5000), [0.95]))
    cases += product(("precision", "recall"), designs, [2000], (0.9, 0.99))
    with ProcessPoolExecutor() as pool:
        for case, (broken, own, peer) in zip(
            cases, pool.map(simulate_guarantee, cases), strict=True
        ):
            # An exact test breaks as often as it may, so allow two standard errors of the count.
            risk = 1 - case[-1]
            allowed = round(100 * (risk + 2 * (risk * (1 - risk) / TRIALS) ** 0.5), 1)
            figure(f"broken: {case}", broken, "%", at_most=allowed)
            if own or peer:
                figure("  rows certified, over MAPIE's", own / max(peer, 1), "×", at_least=1)


def risk_rows(random, rows, design):
    """An overconfident model whose risks are too low, and a better challenger."""
    people = rows // 10 if design == "clusters of 10" else rows
    cluster = np.arange(rows) % people
    log_odds = random.normal(-1.5, 1.5, people)[cluster]
    luck = np.where(random.random(rows) < 0.5, random.random(people)[cluster], random.random(rows))
    truth = luck < expit(log_odds)
    old, new = (expit(1.2 * log_odds - 0.3 + random.normal(0, s, rows)) for s in (1, 0.5))
    if design == "ties":
        old, new = (np.clip(each.round(2), 0.01, 0.99) for each in (old, new))
    kept, more = slice(None), {}
    if design == "a fifth of the negatives":
        kept = truth | (random.random(rows) < 0.2)
        more["sample_weight"] = np.where(truth, 1, 5)[kept]
    if design == "clusters of 10":
        more["cluster"] = cluster
    models = {"old": {"y_score": old[kept]}, "new": {"y_score": new[kept]}}
    options = {"scores": ["slope", "intercept"], "recall_at_fpr": 0.05}
    return {"y_true": 1 * truth[kept], "models": models, **options, **more}


def tag_rows(random, rows, _):
    chances = expit(random.normal([0, -1, -1, -2, -3], 2, (rows, 5)))
    old, new = (chances + random.normal(0, noise, chances.shape) > 0.5 for noise in (0.3, 0.15))
    return {"y_true": random.random(chances.shape) < chances, "models": {"old": old, "new": new}}


def simulate_intervals(case):
    design, rows = case
    draw, names = risk_rows, [*RISK_SCORES, "ranking.recall_at_fpr difference"]
    if design == "five tags":
        draw, names = tag_rows, [f"{name} difference" for name in TAG_SCORES]
    random = np.random.default_rng(0)

    def estimates(rows):
        reply = run("compare", **draw(random, rows, design))
        found = intervals_in(reply["reports"][0]) | differences_in(reply)
        return {name: found[name] for name in names}

    truth = {name: value for name, (value, _) in estimates(POPULATION // 2).items()}
    return measure(truth, (estimates(rows) for _ in range(2 * TRIALS)))


def risks():
    cases = [("plain", 200), ("plain", 2000), ("ties", 2000), ("clusters of 10", 2000)]
    cases += [("a fifth of the negatives", 2000), ("five tags", 50), ("five tags", 500)]
    with ProcessPoolExecutor() as pool:
        for (design, rows), found in zip(cases, pool.map(simulate_intervals, cases), strict=True):
            for name, quality in found.items():
                show(f"{design}, {rows:,} rows", name, quality, at_least=93)


def risk_speed():
    plain = partial(fourfold.evaluate, **score_rows(ROWS))
    for name, option in {
        "guarantee": {"threshold": BOUNDS["fpr"] | {"guarantee": 0.95}},
        "guarantee of precision": {"threshold": BOUNDS["precision"] | {"guarantee": 0.95}},
        "abstain": {"abstain": {"min_accuracy": 0.9, "guarantee": 0.95}},
        "recall_at_fpr": {"recall_at_fpr": 0.05},
        "slope and intercept": {"scores": ["slope", "intercept"]},
        "decision_curve": {"decision_curve": True},
    }.items():
        for level in (None, 0.95):
            without = partial(plain, confidence_level=level)
            own, other = in_turns(partial(without, **option), without)
            words = "with intervals" if level else "alone"
            figure(f"{name} adds to 1M scores, {words}", own - other, "ms", at_most=300)
