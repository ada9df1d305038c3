"""Tests on the counts spare honest weak models, and bad news is found where there is some."""

import time
import warnings
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from sklearn import datasets
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

import fourfold
from fourfold.services.analyses import ANALYSES, assumptions, bad_news
from tests.benchmarks.measure import figure, label_rows, score_rows

BAD_NEWS = {"changed", "worse_in_group"}
LOADERS = datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer, datasets.load_digits


def untrained_network(random, X, y):
    hidden = np.tanh(X @ random.normal(size=(X.shape[1], 16)) / X.shape[1] ** 0.5)
    logits = hidden @ random.normal(size=(16, y.max() + 1)) / 4
    if random.random() < 0.5 and y.max() > 1:
        return {"y_score": logits, "score_kind": "logit", "labels": [*range(y.max() + 1)]}
    return {"y_pred": logits.argmax(axis=1)}


def stump(random, X, y):
    seen = random.choice(len(y), random.choice([10, 40, 100]))
    tree = DecisionTreeClassifier(max_depth=random.integers(1, 3), max_features=1, random_state=0)
    return {"y_pred": tree.fit(X[seen], y[seen]).predict(X)}


def guesser(random, X, y):
    strategy = str(random.choice(["most_frequent", "stratified", "uniform"]))
    dummy = DummyClassifier(strategy=strategy, random_state=int(random.integers(2**31)))
    return {"y_pred": dummy.fit(X, y).predict(X)}


def refused_weak_models(requests):
    """On the whole of a bundled data set, or on a batch of it."""
    sets = [load(return_X_y=True) for load in LOADERS]
    sets = [((X - X.mean(0)) / (X.std(0) + 1e-9), y) for X, y in sets]
    for seed in range(requests):
        random = np.random.default_rng(seed)
        X, y = sets[seed % len(sets)]
        model = random.choice([untrained_network, untrained_network, stump, guesser])
        with warnings.catch_warnings(action="ignore"):
            fields = model(random, X, y) | {"y_true": y}
        rows = random.permutation(len(y))[: random.choice([16, 32, 128, len(y)])]
        batch = {k: v[rows] if isinstance(v, np.ndarray) else v for k, v in fields.items()}
        try:
            fourfold.evaluate(**batch)
        except fourfold.InputError as error:
            yield f"seed {seed}, {model.__name__}, {len(rows)} rows: {error}"[:160]


def log(random, rows, design, late_misses=0.12, late_rows=0):
    """Weeks and regions of a model that misses 12% of the positives, but perhaps more of late."""
    week = np.sort(random.integers(random.integers(3, 27), size=rows))
    week = np.append(week, np.full(late_rows, week[-1] + 1))
    rows += late_rows
    cluster = np.arange(rows) // 20
    region = random.integers(8, size=rows // 20 + 1)[cluster]
    truth = random.random(rows) < 0.25
    hardness = random.gamma(1, size=rows // 20 + 1)[cluster] if design == "clusters" else 1
    misses = np.where(np.arange(rows) < rows - late_rows, 0.12, late_misses)
    is_wrong = random.random(rows) < np.where(truth, misses, 0.05) * hardness
    days = np.datetime64("2026-01-05") + week.astype("m8[W]")
    request = {"y_true": truth, "y_pred": truth ^ is_wrong, "buckets": {"day": "week"}}
    request["slices"] = {"day": days, "region": region}
    if design == "clusters":
        request["cluster"] = cluster
    if design == "amounts":
        request["sample_weight"] = random.lognormal(0, 1.5, rows)
    if design == "an audit":
        is_labelled = random.random(rows) < np.where(request["y_pred"], 0.8, 0.2)
        request |= {"y_true": np.where(is_labelled, truth, np.nan), "missing_truth": "estimate"}
    return request


def share_with_bad_news(logs, design, **change):
    found = Counter()
    for seed in range(logs):
        random = np.random.default_rng(seed)
        rows = 20_000 if change else random.choice([500, 5000, 20_000])
        report = fourfold.evaluate(**log(random, rows, design, **change))
        found[any(finding.code in BAD_NEWS for finding in report.findings)] += 1
    return 100 * found[True] / logs


def share_of_time(request, calls):
    """What these tests add to a call on arrays."""
    spent = []

    def timed(analysis):
        def findings(*given):
            start = time.perf_counter()
            found = list(analysis.findings(*given))
            spent.append(time.perf_counter() - start)
            return found

        is_timed = analysis in (assumptions.ANALYSIS, bad_news.ANALYSIS)
        return replace(analysis, findings=findings) if is_timed else analysis

    fourfold.evaluate(**request)
    with patch("fourfold.services.evaluate.ANALYSES", list(map(timed, ANALYSES))):
        start = time.perf_counter()
        for _ in range(calls):
            fourfold.evaluate(**request)
    return 100 * sum(spent) / (time.perf_counter() - start - sum(spent))


def noticing():
    refused = list(refused_weak_models(8000))
    figure("refused of 8,000 weak models", len(refused), "", at_most=8)
    print(*(f"    {line}\n" for line in refused[:10]), sep="", end="")
    for design in ("plain rows", "clusters", "amounts", "an audit"):
        figure(
            f"bad news in steady logs: {design}", share_with_bad_news(500, design), "%", at_most=1
        )
    doubled = share_with_bad_news(300, "plain rows", late_misses=0.24, late_rows=2000)
    figure("found: misses doubled on 500 positives", doubled, "%", at_least=90)
    groups = {"slices": {"shop": np.arange(10**6) % 500}}
    for name, request, calls in (
        ("100 rows", label_rows(100, 2), 2000),
        ("100 rows of 10 classes", label_rows(100, 10), 2000),
        ("1M scores", score_rows(10**6), 5),
        ("1M rows in 500 groups", label_rows(10**6, 10) | groups, 5),
        ("1M rows of 25,000 classes", label_rows(10**6, 25_000), 3),
    ):
        figure(f"time added: {name}", share_of_time(request, calls), "%", at_most=5)
