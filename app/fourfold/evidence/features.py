"""A column as the conditions that can be put on it: its values, or its ranges."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from fourfold.dataset.columns import Column, Labels, Numbers
from fourfold.dataset.groups import day_of
from fourfold.labels import plain_number
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.cuts import Spread, places_among
from fourfold.metrics.spots import Feature
from fourfold.report.diagnosis import Condition

SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# A cut may miss its share by this much, to fall on a round number.
SLACK = 0.015
# Times that span longer are searched by the day.
MOST_HOURS = 14 * 24
FEW_VALUES, MOST_CODES, MOST_VALUES = 12, 100, 200
# The tables of all pairs grow with the square of this.
VALUES_IN_ALL = 2000
# Which end of a range a number is written as.
START, END = range(2)


@dataclass(frozen=True, eq=False)
class NamedFeature(Feature):
    name: str
    conditions: list[dict[str, Any]]
    unsearched: int = 0
    """How many of its values are too rare to have a condition."""

    def condition(self, index: int) -> Condition:
        return Condition.of({"feature": self.name, **self.conditions[index]})


def most_values(features: int) -> int:
    return min(max(VALUES_IN_ALL // features, FEW_VALUES), MOST_VALUES)


def feature_of(name: str, column: Column, counts: Floats | None, most: int) -> NamedFeature:
    if isinstance(column, Labels):
        return _of_categories(name, column, counts, most)
    return _of_numbers(name, column, counts, min(most, MOST_CODES))


def _of_categories(name: str, column: Labels, counts: Floats | None, most: int) -> NamedFeature:
    rows = column.sizes(counts)
    fewest = max(np.sort(rows)[-most:][0], 1)
    # In the order of their values, so that the order of the rows cannot break a tie.
    by_value = sorted(np.flatnonzero(rows >= fewest), key=lambda code: str(column.values[code]))
    commonest = set(sorted(by_value, key=lambda code: -rows[code])[:most])
    common = [code for code in by_value if code in commonest]
    level = np.full(len(rows), len(common), np.uint8)
    level[common] = np.arange(len(common))
    runs = [(each, each + 1) for each in range(len(common))]
    conditions = [{"value": column.values[code]} for code in common]
    unsearched = int(np.count_nonzero(rows)) - len(common)
    return _feature(name, level.take(column.codes), len(common) + 1, runs, conditions, unsearched)


def _of_numbers(name: str, column: Numbers, counts: Floats | None, most: int) -> NamedFeature:
    numbers, shown = _in_units(column)
    spread = Spread.of(numbers, counts)
    distinct = spread.values
    # Whole numbers may be codes, such as a shop's, so each gets a condition of its own too.
    has_codes = len(distinct) <= most and bool((distinct == np.rint(distinct)).all())
    by_value = (has_codes or len(distinct) <= FEW_VALUES) and not np.isinf(numbers).any()
    # Each level has a first and a last number. A range may start at any level in `starts`.
    if by_value:
        firsts = lasts = [spread.written(index) for index in range(len(distinct))] or [0]
        starts = list(range(1, len(distinct)))
        if len(distinct) > FEW_VALUES:
            starts = np.unique(np.searchsorted(distinct, spread.cuts(SHARES, SLACK))).tolist()
    else:
        cuts = spread.cuts(SHARES, SLACK)
        # The outermost ends are open, so their zeros are never shown.
        firsts = [0, *cuts]
        lasts = [*(_end_below(cut, spread) for cut in cuts), 0]
        starts = list(range(1, len(cuts) + 1))
    size = len(firsts)

    def described(start: int, stop: int) -> dict[str, Any]:
        first, last = firsts[start], lasts[stop - 1]
        # An hour is one level, but is written as a range.
        if by_value and stop == start + 1 and shown(first, START) == shown(first, END):
            return {"value": shown(first, START)}
        return {
            "from": shown(first, START) if start > 0 else None,
            "to": shown(last, END) if stop < size else None,
        }

    ranges = {run for run in combinations([0, *starts, size], 2) if run != (0, size)}
    if by_value:
        ranges |= {(each, each + 1) for each in range(len(distinct))}
    runs = sorted(ranges)
    conditions = [described(start, stop) for start, stop in runs]
    # One more level holds the missing values.
    runs.append((size, size + 1))
    conditions.append({"value": None})
    return _feature(name, places_among(firsts[1:], numbers), size + 1, runs, conditions)


def _in_units(column: Numbers) -> tuple[Floats, Callable[[float, int], object]]:
    """The numbers to cut, and how to write one as a range's `START` or `END`."""
    numbers = column.values
    if not column.are_times:
        return numbers, lambda number, _: plain_number(number)
    span = np.fmax.reduce(numbers) - np.fmin.reduce(numbers)
    if span > MOST_HOURS or not (numbers % 24 > 0).any():
        return np.floor(numbers / 24), lambda day, _: day_of(day)
    ends = (":00:00Z", ":59:59Z") if column.zone == "UTC" else (":00:00", ":59:59")
    return numbers, lambda hour, end: f"{np.datetime64(int(hour), 'h')}{ends[end]}"


def _end_below(cut: float, spread: Spread) -> float:
    """Ranges include both ends, so one that stops at a value held by rows ends just before it."""
    [at_or_above] = places_among([cut], spread.values).nonzero()
    if len(at_or_above) == 0:
        return cut
    first = at_or_above[0]
    if first > 0 and spread.values[first] == spread.values.dtype.type(cut):
        return spread.written(first - 1)
    return cut


def _feature(
    name: str,
    level: Codes,
    levels: int,
    runs: list[tuple[int, int]],
    conditions: list[dict[str, Any]],
    unsearched: int = 0,
) -> NamedFeature:
    # A value, a range with one end, or a range with two.
    kinds = [sum(each.get(end) is not None for end in ("from", "to")) for each in conditions]
    of_kind = Counter(kinds)
    choices = np.array([of_kind[kind] for kind in kinds], np.float64)
    start, stop = np.array(runs).T
    return NamedFeature(level, levels, start, stop, choices, name, conditions, unsearched)
