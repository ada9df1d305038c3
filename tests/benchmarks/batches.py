"""The accumulator against the `np.bincount` loop that people write by hand."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

import fourfold
from tests.benchmarks.measure import figure, label_rows
from tests.benchmarks.python import in_turns

MASKS, SHAPE, CLASSES, VOID = 500, (512, 1024), 19, 255
UPDATES, BATCH = 10_000, 256


def masks(distinct=10):
    """Truth in patches, with some void, as bytes. A tenth of the argmax's pixels are noise."""
    random, pairs = np.random.default_rng(0), []
    for _ in range(distinct):
        patches = random.integers(CLASSES, size=(16, 32))
        guess = patches.repeat(32, 0).repeat(32, 1)
        patches[random.random(patches.shape) < 0.05] = VOID
        truth = patches.astype(np.uint8).repeat(32, 0).repeat(32, 1)
        noise = random.integers(CLASSES, size=SHAPE)
        pairs.append((truth, np.where(random.random(SHAPE) < 0.1, noise, guess)))
    return pairs * (MASKS // distinct)


def accumulated(pairs, **options):
    total = fourfold.Accumulator(**options)
    for truth, guess in pairs:
        total.update(truth, guess)
    return total.report().confusion_matrix.counts


def of_masks(pairs):
    return accumulated(pairs, flatten=True, ignore_labels=[VOID])


def by_hand(pairs):
    counts = np.zeros(CLASSES**2, int)
    for truth, guess in pairs:
        kept = truth != VOID
        counts += np.bincount(CLASSES * truth[kept].astype(int) + guess[kept], None, CLASSES**2)
    return counts.reshape(CLASSES, CLASSES).tolist()


def bare_bincount(pairs):
    """The least that counting takes: no check, no void left out, and the classes known."""
    for truth, guess in pairs:
        np.bincount((CLASSES * truth.astype(int) + guess).ravel())


def peak_mib(pairs):
    tracemalloc.start()
    of_masks(pairs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def text_batches():
    names = np.array([f"class_{code}" for code in range(5000)])
    codes = np.random.default_rng(0).integers(5000, size=(1000, 2, 32))
    kind = pd.CategoricalDtype(names)
    coded = [[pd.Categorical.from_codes(c, dtype=kind) for c in pair] for pair in codes]
    own, other = in_turns(
        *(partial(accumulated, b) for b in (coded, names[codes].tolist())), rounds=3
    )
    figure(
        f"1,000 categorical batches, over strings ({other:,.0f} ms)", own / other, "×", at_most=2
    )

    def reporting(count):
        accumulator = fourfold.Accumulator()
        for batch in names[codes[:count] % 10].tolist():
            accumulator.update(*batch)
            accumulator.report()

    many, few = in_turns(partial(reporting, 1000), partial(reporting, 100), rounds=3)
    figure("a report after each of 1,000 batches, over 100", many / few, "×", at_most=12)


def batches():
    text_batches()
    pairs = masks()
    assert of_masks(pairs[:10]) == by_hand(pairs[:10])
    loops = (partial(loop, pairs) for loop in (of_masks, by_hand, bare_bincount))
    own, other, bare = in_turns(*loops, rounds=3)
    figure("500 masks of 512 × 1,024 with 19 classes", own, "ms")
    figure(
        f"  faster than np.bincount without the void ({other:,.0f} ms)",
        other / own,
        "×",
        at_least=0.75,
    )
    figure(f"  faster than np.bincount alone ({bare:,.0f} ms)", bare / own, "×")
    figure("  peak memory", peak := peak_mib(pairs), "MiB")
    figure(
        "  peak memory of 4 times as many, over that", peak_mib(4 * pairs) / peak, "×", at_most=1.1
    )

    rows = label_rows(BATCH, CLASSES)
    small = [(rows["y_true"], rows["y_pred"])] * UPDATES
    [own] = in_turns(lambda: accumulated(small), rounds=5)
    figure(
        "an update of 256 rows, with its share of the counting",
        1000 * own / UPDATES,
        "µs",
        at_most=50,
    )
