"""A request's slices: its columns, cut into buckets where it asks, and their crosses."""

from collections.abc import Mapping

import numpy as np

from fourfold.dataset.columns import Column, Labels
from fourfold.dataset.groups import crossings, day_of, first_days, in_buckets, in_groups
from fourfold.dataset.text import typed_group
from fourfold.errors import InputError, show, show_some, within
from fourfold.limits import check_distinct
from fourfold.metrics.counts import Floats
from fourfold.schemas.groups import Bucketing, crossed_name
from fourfold.schemas.options import Options


def slices_of(
    columns: Mapping[str, Column], options: Options, counts: Floats | None
) -> dict[str, Labels]:
    """The columns have been checked to be of one length."""
    rules = options.buckets or {}
    for by in rules:
        _check_sent(by, columns, "buckets", by)
    slices = {}
    for by, column in columns.items():
        with within("slices", by):
            slices[by] = _grouped(column, rules.get(by), counts)
    for index, names in enumerate(options.cross or ()):
        for place, name in enumerate(names):
            _check_sent(name, columns, "cross", index, place)
        if (by := crossed_name(names)) in slices or len(set(names)) < len(names):
            raise InputError("invalid_value", "repeats a slice. Name each once.", "cross", index)
        parts = [in_groups(n, typed_group(slices[n]), options.label_matching) for n in names]
        with within("cross", index):
            slices[by] = _crossed(parts)
    return slices


def _check_sent(name: str, columns: Mapping[str, Column], *path: int | str) -> None:
    if name not in columns:
        sent = show_some(columns) or "none"
        complaint = f"names {show(name)}, which is not among the slices sent ({sent})."
        raise InputError("invalid_value", complaint, *path)


def _grouped(column: Column, rule: Bucketing | None, counts: Floats | None) -> Labels:
    if isinstance(column, Labels):
        return column
    assert rule is not None
    if not isinstance(rule, str):
        return in_buckets(column, rule, counts)
    days, codes = first_days(column, rule)
    check_distinct(len(days), groups=True)
    values = [None if np.isnan(day) else day_of(day) for day in days.tolist()]
    return Labels(codes, values)


def _crossed(parts: list[Labels]) -> Labels:
    examples, codes = crossings(parts)
    check_distinct(len(examples), groups=True)
    each = ([part.values[code] for code in part.codes[examples].tolist()] for part in parts)
    return Labels(codes.astype(np.min_scalar_type(len(examples))), list(zip(*each, strict=True)))
