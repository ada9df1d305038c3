"""A request's slices: its columns, cut into buckets where it asks, and their crosses."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fourfold.dataset.columns import Column, Labels, Numbers
from fourfold.dataset.dataset import STRATA, Dataset
from fourfold.dataset.groups import crossings, day_of, first_days, in_buckets, in_groups
from fourfold.dataset.text import typed_group
from fourfold.errors import InputError, show, show_some, within
from fourfold.labels import EXACT_IN_FLOAT
from fourfold.limits import check_distinct
from fourfold.metrics.counts import Floats
from fourfold.schemas.groups import Bucketing, crossed_name
from fourfold.schemas.options import Options


def with_groups(dataset: Dataset, columns: Mapping[str, Column], options: Options) -> Dataset:
    """With these columns as its slices. They have been checked to be of its length."""
    # Counts are checked with the rows that are kept. Until then, an invalid one weighs nothing.
    counts = dataset.weights.counts
    if counts is not None:
        counts = np.where(counts < EXACT_IN_FLOAT, counts, 0)
    rules, shared = options.buckets or {}, dict(dataset.columns)
    if STRATA in shared:
        with within(*STRATA):
            shared[STRATA] = typed_group(_grouped(shared[STRATA], rules.get("strata"), counts))
    for by in rules:
        if (by,) != STRATA or STRATA not in shared:
            _check_sent(by, columns, "buckets", by)
    zones = {by: c.zone for by, c in columns.items() if isinstance(c, Numbers) and c.zone}
    return replace(dataset, slices=_slices(columns, options, counts), columns=shared, zones=zones)


def _slices(
    columns: Mapping[str, Column], options: Options, counts: Floats | None
) -> dict[str, Labels]:
    rules = options.buckets or {}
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
