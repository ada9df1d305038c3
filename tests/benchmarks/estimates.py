"""The plan's estimates against what a spread of random jobs really takes."""

import time
import tracemalloc

import numpy as np
from scipy.special import expit, softmax

from fourfold.calls import local_guard
from fourfold.operations import COMPARE, EVALUATE, MULTILABEL
from fourfold.settings import MIB
from tests.benchmarks.measure import figure

JOBS = 150
LONGEST_SECONDS = 3


def outputs(random, truth, classes, scored):
    """One model's, which is right more often than not."""
    if truth.ndim == 2:
        chances = expit(3 * truth - 2 + random.normal(size=truth.shape))
        return {"y_score": chances} if scored else {"y_pred": (chances > 0.7).astype(int)}
    if not scored:
        guess = random.integers(classes, size=len(truth))
        return {"y_pred": np.where(random.random(len(truth)) < 0.7, truth, guess)}
    logits = random.normal(size=(len(truth), classes))
    logits[np.arange(len(truth)), truth] += np.log(classes) + 1
    return {"y_score": softmax(logits, 1)[:, 1] if classes == 2 else softmax(logits, 1)}


def random_job(random):
    def sometimes(share):
        return random.random() < share

    operation = random.choice([EVALUATE, COMPARE, MULTILABEL], p=[0.6, 0.28, 0.12])
    classes, scored = int(random.choice([2, 2, 5, 20, 100, 500, 3000])), sometimes(0.35)
    rows = max(int(10 ** random.uniform(2, 6.3)), 4 * classes)
    if scored or operation is MULTILABEL:
        classes = min(classes, 500)
        rows = min(rows, 2_000_000 // classes)
    truth = random.permutation(np.arange(rows) % classes)
    if operation is MULTILABEL:
        truth = (random.random((rows, classes)) < 0.2).astype(int)
    fields = {"y_true": truth}
    if operation is COMPARE:
        names = "abcd"[: random.choice([2, 2, 4])]
        fields["models"] = [{"name": n, **outputs(random, truth, classes, scored)} for n in names]
    else:
        fields |= outputs(random, truth, classes, scored)
    if sometimes(0.35):
        fields["sample_weight"] = random.random(rows) + 0.1
    if sometimes(0.55):
        groups = min(random.choice([2, 10, 50, 120]), rows // 10)
        names = "gh"[: random.integers(1, 3)]
        fields["slices"] = {by: random.integers(groups, size=rows) for by in names}
    if operation is COMPARE or sometimes(0.6):
        fields["confidence_level"] = 0.95
        if sometimes(0.25):
            fields["cluster"] = np.arange(rows) // 5
    if sometimes(0.4):
        check = {"score": str(random.choice(["mcc", "per_class.recall"]))}
        check |= {"score": "micro.f1"} if operation is MULTILABEL else {}
        check |= {"max_drop": 0.01} if operation is COMPARE else {"min": 0.9}
        spreads = "slices" in fields and groups * classes < 5000
        fields["require"] = [check | ({"each": "g"} if spreads else {})]
    if sometimes(0.3) and not {"sample_weight", "cluster"} & fields.keys():
        fields["features"] = {
            f"x{number}": random.integers(random.choice([5, 50, 10**6]), size=rows)
            + truth.flat[:rows]
            for number in range(random.choice([2, 8, 25]))
        }
    if sometimes(0.2):
        fields["mistakes"] = 20
    return operation.job(fields, local_guard())


def jobs(seed, count):
    random = np.random.default_rng(seed)
    while count:
        if (job := random_job(random)).cost.seconds <= LONGEST_SECONDS:
            count -= 1
            yield job


def seconds_of(job):
    start = time.thread_time()
    job.run().render("json")
    return time.thread_time() - start


def memory_of(job):
    tracemalloc.start()
    try:
        job.run().render("json")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def estimates():
    for job in jobs(seed=0, count=10):
        seconds_of(job)
    times, sizes = [], []
    for job in jobs(seed=1, count=JOBS):
        times.append(seconds_of(job) / job.cost.seconds)
        # Below this, no lane or limit depends on it.
        if (used := memory_of(job)) > 16 * MIB:
            sizes.append(used / job.cost.memory)
    figure(f"CPU time over its estimate, median of {JOBS} jobs", np.median(times), "×")
    figure("  at most", max(times), "×", at_most=2)
    figure("  at least", min(times), "×", at_least=0.1)
    figure(f"memory over its estimate, median of {len(sizes)} jobs", np.median(sizes), "×")
    figure("  at most", max(sizes), "×", at_most=1.2)
