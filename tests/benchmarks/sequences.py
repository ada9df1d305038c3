"""Entities, Dice per image and raters: their speed, and their intervals' coverage."""

from functools import partial

import numpy as np
from seqeval.metrics import classification_report

import fourfold
from tests.benchmarks.measure import figure
from tests.benchmarks.python import in_turns
from tests.benchmarks.simulation import Quality, show

TAGS = np.array(["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-ORG", "I-ORG"])


def sentences(random, count, hardness=1):
    """Of 15 tags, whose errors grow with each sentence's hardness."""
    truth = random.choice(7, (count, 15), p=[0.76, *[0.04] * 6])
    is_wrong = random.random(truth.shape) < 0.05 * np.reshape(hardness, (-1, 1))
    guess = np.where(is_wrong, random.integers(7, size=truth.shape), truth)
    return TAGS[truth].tolist(), TAGS[guess].tolist()


def ratings(random, rows, raters, classes, skill, missing=0):
    """The model is the first of them, and is as good as any other."""
    truth = random.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    is_right = random.random((raters + 1, rows)) < skill
    guess, *others = np.where(is_right, truth, random.integers(classes, size=is_right.shape))
    if missing:
        others = np.where(random.random((raters, rows)) < missing, np.nan, others)
    return {"y_pred": guess, "raters": {f"r{at}": own for at, own in enumerate(others)}}


def sequence_speed():
    random = np.random.default_rng(0)
    rows = sentences(random, 20_000)
    ours, theirs = in_turns(
        partial(fourfold.evaluate, *rows, entities=True), partial(classification_report, *rows)
    )
    figure("Entities of 20,000 sentences", ours, "ms")
    figure(f"  faster than seqeval ({theirs:,.0f} ms)", theirs / ours, "×", at_least=10)

    truth = random.random((10_000, 64, 64), np.float32) < 0.1
    pooled = partial(
        fourfold.evaluate, truth, truth ^ np.roll(truth, 1) & np.roll(truth, 2), flatten=True
    )
    names = [f"scan {index}" for index in range(10_000)]
    each, together = in_turns(partial(pooled, slices={"image": names}), pooled, rounds=3)
    figure("Dice of each of 10,000 images, beyond pooled", each - together, "ms", at_most=1500)

    call = partial(fourfold.evaluate, **ratings(random, 10**6, 5, 4, 0.7))
    plain, tested = in_turns(call, partial(call, confidence_level=0.95), rounds=3)
    figure("1M rows × 5 raters", plain, "ms", at_most=1000)
    figure("  with intervals", tested, "ms", at_most=1000)


def sequences():
    for rows, raters, classes, skill, missing, ordinal in (
        (30, 3, 2, 0.8, 0, False),
        (100, 2, 2, 0.97, 0, False),
        (200, 5, 4, 0.6, 0.4, False),
        (60, 3, 5, 0.7, 0.2, True),
        (1000, 3, 5, 0.7, 0.2, True),
    ):
        draw = partial(ratings, raters=raters, classes=classes, skill=skill, missing=missing)
        whole = fourfold.evaluate(**draw(np.random.default_rng(0), 10**6), ordinal=ordinal)
        reports = [
            fourfold.evaluate(
                **draw(np.random.default_rng(seed), rows), ordinal=ordinal, confidence_level=0.95
            )
            for seed in range(1, 1001)
        ]
        for score in ("alpha", "difference"):
            draws = [(r[score], *getattr(r.intervals.agreement, score)) for r in reports]
            show(f"{rows:,} rows × {raters} raters", score, Quality.of(whole[score], draws), 93)

    def documents(random, count):
        hardness = np.repeat(random.gamma(2, 0.5, count), 10)
        return sentences(random, 10 * count, hardness)

    truth = fourfold.evaluate(*documents(np.random.default_rng(0), 30_000), entities=True)
    samples = [documents(np.random.default_rng(seed), 40) for seed in range(1, 501)]
    call = partial(fourfold.evaluate, entities=True, confidence_level=0.95)
    reports = [call(*rows, cluster=np.arange(400) // 10) for rows in samples]
    draws = [(each.micro.f1, *each.intervals.micro.f1) for each in reports]
    show("entities in 40 documents", "micro.f1", Quality.of(truth.micro.f1, draws), 93)
    draws = [(each.micro.f1, *each.intervals.micro.f1) for each in (call(*r) for r in samples)]
    figure("  without cluster", Quality.of(truth.micro.f1, draws).coverage, "%")
