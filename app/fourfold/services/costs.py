"""The time and memory of a job of some shape. `make bench ARGS=estimates` checks both.

Seconds were fitted to a few hundred random jobs. Bytes were measured at the peak, and rounded up.
"""

from fourfold.guard import BYTES_PER_NUMBER, Cost
from fourfold.metrics.intervals.jackknife import MOST_SHIFTS
from fourfold.services.shape import Shape

MICRO, NANO = 1e-6, 1e-9


def cost_of(shape: Shape) -> Cost:
    seconds = _report(shape)
    if shape.checks:
        seconds += _checks(shape)
    if shape.features:
        seconds += _weak_spots(shape)
    if shape.intervals:
        seconds += _intervals(shape)
    if shape.clustered:
        seconds += _clusters(shape)
    return Cost(seconds, _memory(shape))


def _report(s: Shape) -> float:
    per_row = s.models * (3 + 22 * s.sampled) + s.columns * (40 + 20 * s.sampled)
    per_row += 80 * s.scored_models + 100 * bool(s.tags)
    per_row += s.lists_rows * s.models * (60 + 100 * s.has_rule)
    nanos = s.passes * (s.rows * per_row + 50 * s.tags) + s.models * 40 * s.all_cells()
    nanos += s.models * s.dense_cells * (30 if s.sampled else 10)
    micros = 700 + s.sets * (64 * s.columns + s.models * (300 + s.classes / 2))
    return NANO * nanos + MICRO * (micros + 15 * s.models * s.classes)


def _intervals(s: Shape) -> float:
    nanos = s.passes * (200 * s.rows * s.columns + 250 * s.tags)
    if not s.tags:
        shifts = sum(_shifts(s, groups) for groups in s.splits)
        nanos += s.models * (220 * s.all_cells() + 6000 * shifts)
    if s.models > 1:
        nanos += (s.models - 1) * 90 * s.all_cells(s.classes) + 190 * s.rows * s.columns
    micros = s.sets * (3200 * s.models + 90 * s.columns) + s.models * (3000 + 55 * s.classes)
    return NANO * nanos + MICRO * (micros + 1500 * (s.models - 1) * s.sets)


def _shifts(s: Shape, groups: int) -> int:
    """The jackknife tries each distinct weight on every class."""
    each = s.classes * (max(s.cells(groups) // groups, 1) if s.sampled else 1)
    return groups * min(each, max(MOST_SHIFTS, 8 * s.classes))


def _clusters(s: Shape) -> float:
    rows = s.models * s.rows
    nanos = 1200 * s.passes * rows + 30 * (rows + s.tags) * s.classes
    return NANO * nanos + MICRO * s.models * (10_000 * s.sets + 3800 * s.classes)


def _weak_spots(s: Shape) -> float:
    """Each search counts every pair of features, and goes through its candidates a few times."""
    sets = len(s.features) * (len(s.features) + 1) // 2
    candidates = sum(min(levels + 70, 7 * levels) for levels in s.features) ** 2 / 2
    search = s.rows * (150 + sets * (4 + 4 * s.weighted)) + 200 * candidates + 800_000 * sets
    columns = s.rows * len(s.features) * (60 + 80 * s.weighted)
    return NANO * ((2 * s.models - 1) * search + columns)


def _checks(s: Shape) -> float:
    micros = 0.0
    for check in s.checks:
        groups = s.groups.get(check.each or "", 1)
        classes = s.classes if check.score.section == "per_class" and check.label is None else 1
        micros += groups * classes * 30 + groups * 2000 * s.intervals
        if check.max_drop is not None:
            counted = s.cells(groups * s.classes) + 10 * _shifts(s, groups)
            micros += classes * (1900 * groups + counted / 100 + s.clustered * s.rows / 10)
    return MICRO * micros * max(s.models - 1, 1)


def _memory(s: Shape) -> float:
    of_rows = BYTES_PER_NUMBER * s.columns + 96 * (1 + s.weighted) * s.scored_models
    of_rows += BYTES_PER_NUMBER * bool(s.tags) + s.clustered * (80 + 96 * s.models)
    # Each slice keeps a copy of the rows, though none of their temporary arrays.
    total = (s.rows * of_rows + 100 * s.tags) * (1 + len(s.groups) / 3)
    total += s.rows * (s.weighted + s.lists_rows * s.passes) * BYTES_PER_NUMBER
    if s.features:
        total += s.rows * (64 + 10 * len(s.features)) + 48 * sum(s.features) ** 2
    # A comparison also counts (truth, champion, challenger).
    total += 300 * (s.models * s.all_cells() + (s.cells(s.classes) if s.models > 1 else 0))
    total += s.models * (16 * s.dense_cells + s.classes * (4000 + 600 * s.sets))
    return total + (1200 * _shifts(s, 1) if s.intervals and s.sampled else 0)
