"""Groups, clusters, pixels, tags and tiny calls from Python. A peer gives only headline numbers."""

from functools import partial

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, classification_report, f1_score, get_scorer

import fourfold
from tests.benchmarks.measure import figure, label_rows, score_rows
from tests.benchmarks.python import ROWS, in_turns


def polars_groups(frame, key):
    """Each group's ROC AUC, precision and recall."""
    true, flagged = pl.col("y_true") == 1, pl.col("y_score") >= 0.5
    positives, hits = true.sum().cast(pl.Float64), (true & flagged).sum()
    ranks = pl.col("y_score").rank().filter(true).sum()
    auc = (ranks - positives * (positives + 1) / 2) / (positives * (pl.len() - positives))
    scores = {"auc": auc, "precision": hits / flagged.sum(), "recall": hits / positives}
    return frame.group_by(key).agg(**scores).sort(pl.nth(0))


def in_groups(groups, key, **options):
    rows = score_rows(ROWS)
    ours = partial(fourfold.evaluate, **rows, slices={"g": groups}, **options)
    theirs = partial(polars_groups, pl.DataFrame(rows | {"g": groups}), key)
    aucs = [group.ranking.roc_auc for group in ours().slices[0].groups]
    assert np.allclose(aucs, theirs()["auc"])
    return ours, theirs


def by_day(random):
    times = np.datetime64("2026-01-01", "ms") + random.integers(365 * 86_400_000, size=ROWS)
    return in_groups(times, pl.col("g").dt.date(), buckets={"g": "day"}, confidence_level=0.95)


def by_shop(random):
    return in_groups(random.integers(500, size=ROWS), "g")


def two_models(random):
    """Polars counts each group's cells, from which any label score follows."""
    rows, shops = label_rows(ROWS, 10), random.integers(500, size=ROWS)
    other = np.where(random.random(ROWS) < 0.8, rows["y_true"], random.integers(10, size=ROWS))
    models = {"old": rows["y_pred"], "new": other}
    frame = pl.DataFrame({"shop": shops, "y_true": rows["y_true"], **models})
    ours = partial(fourfold.compare, rows["y_true"], models, slices={"shop": shops})
    return ours, lambda: [frame.group_by("shop", "y_true", name).len() for name in models]


def intervals_in_groups(random):
    slices = {"shop": random.integers(500, size=ROWS)}
    plain = partial(fourfold.evaluate, **label_rows(ROWS, 10), slices=slices)
    return partial(plain, confidence_level=0.95), plain


def clusters_of_classes(random):
    plain = partial(fourfold.evaluate, **label_rows(200_000, 1000), confidence_level=0.95)
    return partial(plain, cluster=random.integers(20_000, size=200_000)), plain


def clusters(random):
    plain = partial(fourfold.evaluate, **score_rows(ROWS), confidence_level=0.95)
    return partial(plain, cluster=random.integers(100_000, size=ROWS)), plain


def pixels(random):
    truth, guess = (each.astype(np.uint8) for each in label_rows(20 * ROWS, 19).values())
    truth[random.random(len(truth)) < 0.05] = 255

    def theirs():
        kept = truth != 255
        return np.bincount(truth[kept].astype(np.int64) * 19 + guess[kept], minlength=19**2)

    ours = partial(fourfold.evaluate, truth, guess, ignore_labels=[255])
    assert np.array_equal(np.ravel(ours().confusion_matrix.counts), theirs())
    return ours, theirs


def tags(random):
    chance = random.beta(0.3, 3, (100_000, 50))
    truth = (random.random(chance.shape) < chance).astype(np.int8)
    ours = partial(fourfold.evaluate_multilabel, truth, y_score=chance)
    theirs = partial(average_precision_score, truth, chance)
    assert np.isclose(ours().ranking.average_precision, theirs())
    return ours, theirs


def few_rows(_):
    rows = label_rows(200, 2)
    return [
        lambda call=call: [call(**rows) for _ in range(100)]
        for call in (fourfold.evaluate, f1_score)
    ]


def printing(_):
    rows = label_rows(200, 10)
    return [
        lambda call=call: [str(call(**rows)) for _ in range(20)]
        for call in (fourfold.evaluate, classification_report)
    ]


def scoring(random):
    features, truth = random.normal(size=(200, 3)), random.integers(2, size=200)
    model = LogisticRegression().fit(features, truth)
    return [
        lambda score=score: [score(model, features, truth) for _ in range(100)]
        for score in (fourfold.scorer("accuracy"), get_scorer("accuracy"))
    ]


def engine():
    for name, contenders, peer, at_least in (
        ("Two models, 1M rows of 10 classes in 500 groups", two_models, "Polars", 0.15),
        ("One model there, with intervals", intervals_in_groups, "without", 0.15),
        ("1,000 classes with 20,000 clusters", clusters_of_classes, "no clusters", 0.2),
        ("1M scores by day, with intervals", by_day, "Polars, without", 0.15),
        ("1M scores in 500 groups", by_shop, "Polars", 0.25),
        ("Intervals with 100,000 clusters", clusters, "no clusters", 0.15),
        ("20M pixels, ignoring 255", pixels, "np.bincount", 1.5),
        ("100,000 × 50 tag scores", tags, "scikit-learn", 3.5),
        ("200 binary rows, 100 times", few_rows, "scikit-learn's F1", 1.6),
        ("200 rows of 10 classes, printed 20 times", printing, "classification_report", 2.4),
        ("A scorer of accuracy on 200 rows, 100 times", scoring, "scikit-learn's", 0.75),
    ):
        own, other = in_turns(*contenders(np.random.default_rng(1)))
        figure(name, own, "ms")
        figure(f"  faster than {peer} ({other:,.1f} ms)", other / own, "×", at_least=at_least)
