"""Slices as groups in order: by their own values, in buckets, or crossed with each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from fourfold.dataset.classes import in_order
from fourfold.dataset.columns import Labels, Numbers
from fourfold.dataset.text import key_for
from fourfold.errors import InputError, show, show_some
from fourfold.labels import Label, Matching, distinct_labels, identity, plain_number
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.cuts import Spread, places_among
from fourfold.metrics.tally import numbered
from fourfold.schemas.groups import Period, crossed_name
from fourfold.schemas.options import Options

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


def day_of(days: float) -> str:
    return str(np.datetime64(int(days), "D"))


def in_buckets(column: Numbers, edges: int | list[float], counts: Floats | None) -> Labels:
    """Between the edges given, or in so many buckets with about as many rows each."""
    if column.values.ndim > 1:
        raise InputError("wrong_columns", "must hold one number per row.")
    if isinstance(edges, int):
        edges = Spread.of(column.values, counts).cuts([step / edges for step in range(1, edges)])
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
    """Of two columns or more: a row for each combination, in order, and each row's combination."""
    codes: Codes = columns[0].codes.astype(np.int64)
    for column in columns[1:]:
        # Numbered after each column, so that the codes cannot overflow.
        distinct, codes = numbered(codes * len(column.values) + column.codes)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return examples, codes


def with_references(slices: Mapping[str, Labels], options: Options) -> dict[str, Labels]:
    """Slices that are in order, each with the place of its reference group."""
    places: dict[str, int | None] = {}
    for by, wanted in (options.reference or {}).items():
        if by not in slices:
            complaint = f"is not among the slices sent ({show_some(slices) or 'none'})."
            raise InputError("invalid_value", complaint, "reference", by)
        places[by] = _place_of(wanted, slices[by], options)
        if places[by] is None:
            groups = show_some(slices[by].values)
            complaint = f"is {show(wanted)}, which is not among the groups {groups}."
            raise InputError("invalid_value", complaint, "reference", by)
    for by, wanted in implied_references(options).items():
        places[by] = _place_of(wanted, slices[by], options)
    return {by: replace(column, reference=places.get(by)) for by, column in slices.items()}


def implied_references(options: Options) -> dict[str, tuple[object, ...]]:
    """A cross with no reference of its own takes those of its parts, if each has one."""
    named = options.reference or {}
    return {
        crossed_name(parts): tuple(named[part] for part in parts)
        for parts in options.cross or ()
        if crossed_name(parts) not in named and all(part in named for part in parts)
    }


def _place_of(wanted: Any, grouping: Labels, options: Options) -> int | None:
    # The parts of a crossed group may be of any kind, so they go by their text.
    is_crossed = isinstance(grouping.values[0], tuple)
    key = key_for(replace(grouping, is_text=grouping.is_text or is_crossed), options.label_matching)

    def keyed(group: Any) -> list[Label | None]:
        parts = group if isinstance(group, tuple) else [group]
        return [None if part is None else key(part) for part in parts]

    keys = list(map(keyed, grouping.values))
    return keys.index(keyed(wanted)) if keyed(wanted) in keys else None
