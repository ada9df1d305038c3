"""Thresholds at which a share is certified to be at least a target, on new rows too.

Each function takes the `hits` among the `rows` at every threshold, from the highest down. `risk` is
the chance that any certified threshold falls short of the target.
"""

from math import ceil, log

import numpy as np

from fourfold.metrics.counts import Floats, Mask, divide
from fourfold.metrics.intervals.distributions import binomial_at_least
from fourfold.metrics.sweep import pieces

# The first test needs so many rows that it can pass on this share of the risk.
FIRST_SHARE = 1 / 5


def certified(hits: Floats, rows: Floats, target: float, risk: float) -> Mask:
    """The exact binomial test. It holds for all thresholds at once if the share moves one way."""
    # Chernoff's bound settles most thresholds, and is far quicker than the exact tail.
    is_certified: Mask = _evidence(hits, rows, target) >= -log(risk)
    is_close = ~is_certified & (hits > target * rows)
    is_certified[is_close] = binomial_at_least(hits[is_close], rows[is_close], target) <= risk
    return is_certified


def certified_in_sequence(hits: Floats, rows: Floats, target: float, risk: float) -> Mask:
    """For a share that may rise and fall, as precision does: Wiens' fallback procedure.

    Thresholds are tested in order until one fails. The test starts again each time that the rows
    have doubled, so that a few wrong labels at the top do not end it.
    """
    starts = [ceil(log(risk * FIRST_SHARE) / log(target))]
    while 2 * starts[-1] <= rows[-1]:
        starts.append(2 * starts[-1])
    # Tied rows are tested only as a whole.
    places = np.searchsorted(rows, starts).tolist()
    is_certified, budget = np.zeros(len(rows), bool), 0.0
    for start, end in zip(places, [*places[1:], len(rows)], strict=True):
        budget += risk / len(starts)
        passed = _passed_in_a_row(hits[start:end], rows[start:end], target, budget)
        is_certified[start : start + passed] = True
        if start + passed < end:
            budget = 0
    return is_certified


def _passed_in_a_row(hits: Floats, rows: Floats, target: float, risk: float) -> int:
    for part in pieces(len(rows)):
        passes = certified(hits[part], rows[part], target, risk)
        if not passes.all():
            return int(part.start + passes.argmin())
    return len(rows)


def _evidence(hits: Floats, rows: Floats, target: float) -> Floats:
    """The log likelihood ratio against the target, where the share lies above it, and else 0."""
    share = divide(hits, rows)
    with np.errstate(divide="ignore", invalid="ignore"):
        of_misses = np.where(share < 1, (rows - hits) * np.log((1 - share) / (1 - target)), 0)
        return np.where(share > target, hits * np.log(share / target) + of_misses, 0)


def growth_needed(hits: Floats, rows: Floats, target: float, risk: float) -> float | None:
    """About how many times as many rows would certify a threshold. None if no share is enough."""
    strongest = float(_evidence(hits, rows, target).max())
    return max(-log(risk * FIRST_SHARE) / strongest, 2) if strongest > 1e-9 else None
