"""Slices as groups in order: by their own values, in buckets, or crossed with each other."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fourfold.dataset.classes import in_order
from fourfold.dataset.columns import Labels, Numbers
from fourfold.errors import InputError
from fourfold.labels import EXACT_IN_FLOAT, Matching, distinct_labels, identity
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.cuts import Spread, places_among
from fourfold.metrics.tally import numbered
from fourfold.schemas.groups import Period

# 1 January 1970, the day 0, was a Thursday.
DAYS_SINCE_MONDAY = 3


def in_groups(by: str, column: Labels, matching: Matching) -> Labels:
    """A slice with its groups in order, and the missing one last."""
    if isinstance(column.values[0], tuple):
        return column  # Crossed slices are in order already.
    known = [value for value in column.values if value is not None]
    spelling = distinct_labels({("slices", by): known}, matching)
    keys = in_order(spelling, column.categories, matching)
    if None in column.values:
        keys.append(None)
    code_of = {key: code for code, key in enumerate(keys)}
    codes = [code_of[identity(value, matching)] for value in column.values]
    return column.recoded(codes, [spelling.get(key) for key in keys])


def plain_number(number: float) -> int | float:
    return int(number) if float(number).is_integer() and abs(number) < EXACT_IN_FLOAT else number


def day_of(days: float) -> str:
    return str(np.datetime64(int(days), "D"))


def in_buckets(column: Numbers, edges: int | list[float], counts: Floats | None) -> Labels:
    """Between the edges given, or in so many buckets with about as many rows each."""
    if column.values.ndim > 1:
        raise InputError("wrong_columns", "must hold one number per row.")
    if isinstance(edges, int):
        edges = Spread.of(column.values, counts).cuts(step / edges for step in range(1, edges))
    ends = [repr(plain_number(edge)) for edge in edges]
    names = ["any number"]
    if ends:
        between = (f"{low} to under {high}" for low, high in pairwise(ends))
        names = [f"under {ends[0]}", *between, f"{ends[-1]} and over"]
    codes = places_among(edges, column.values)
    return Labels(codes, [*names, None], categories=tuple(names)).held()


def first_days(column: Numbers, period: Period) -> tuple[Floats, Codes]:
    """The first day of each period that has rows, with NaN last, and each row's period."""
    days, day_of_row = numbered(np.floor(column.values / 24))
    if period == "week":
        days = days - (days + DAYS_SINCE_MONDAY) % 7
    elif period == "month":
        known = np.nan_to_num(days).astype(np.int64).astype("M8[D]")
        firsts = known.astype("M8[M]").astype("M8[D]").astype(np.int64)
        days = np.where(np.isnan(days), np.nan, firsts)
    starts, period_of_day = np.unique(days, return_inverse=True)
    return starts, period_of_day.astype(np.min_scalar_type(len(starts))).take(day_of_row)


def crossings(columns: Sequence[Labels]) -> tuple[Codes, Codes]:
    """One row of each combination of values, in order, and each row's combination."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = keys * len(column.values) + column.codes
    distinct, codes = numbered(keys)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return examples, codes
