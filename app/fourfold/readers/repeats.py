"""Long arrays of integer labels, such as pixels, as their distinct rows with a `count`.

Every later step then works on far fewer rows. Counts give the same report as the rows do.
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from fourfold.errors import Path
from fourfold.metrics.tally import PIECE, sum_by
from fourfold.readers.fields import columns_of, with_columns
from fourfold.schemas.roles import role_name

# Rows are counted this many at a time. So few hold a narrow range of the numbers of their images.
STEP = 2**20
LARGEST_KEY = 2**62
COUNTED_ROLES = {"y_true", "y_pred", "cluster"}
# These name rows, or may have a doubt that does.
OPTIONS_ABOUT_ROWS = ("mistakes", "accept")


def as_counted_rows(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """The same request with `count`, or None if it needs its rows, or would gain nothing."""
    if not _is_long_and_whole(fields.get("y_true")):
        return None
    if not may_be_counted(fields):
        return None
    counted = counted_rows(columns_of(fields))
    return None if counted is None else with_columns(fields, counted)


def may_be_counted(fields: Mapping[str, Any]) -> bool:
    return all(fields.get(name) is None for name in OPTIONS_ABOUT_ROWS)


def _is_long_and_whole(value: object) -> bool:
    # A subclass, such as a masked array, may mean more than its numbers.
    if type(value) is not np.ndarray or value.ndim != 1:
        return False
    return len(value) > PIECE and value.dtype.kind in "iub"


def counted_rows(columns: Mapping[Path, Any]) -> dict[Path, Any] | None:
    """The same columns with `count`. None unless they are such arrays, and their rows repeat."""
    arrays = list(columns.values())
    if not COUNTED_ROLES.issuperset(map(role_name, columns)):
        return None
    if not all(map(_is_long_and_whole, arrays)) or len(set(map(len, arrays))) > 1:
        return None
    parts = []
    for start in range(0, len(arrays[0]), STEP):
        part = _counted([array[start : start + STEP] for array in arrays])
        if part is None:
            return None
        parts.append(part)
    joined = map(np.concatenate, zip(*parts, strict=True))
    return dict(zip([*columns, ("count",)], joined, strict=True))


def _counted(arrays: Sequence[Any]) -> list[Any] | None:
    """Each array's values in the distinct rows, and then the counts of those."""
    lows = [int(array.min()) for array in arrays]
    sizes = [int(array.max()) - low + 1 for array, low in zip(arrays, lows, strict=True)]
    cells = prod(sizes)
    if max(cells, *map(abs, lows)) > LARGEST_KEY:
        return None
    # The narrowest keys are the quickest. They may wrap around on the way, but end up right.
    key_type = np.min_scalar_type(cells)
    keys = np.zeros(len(arrays[0]), key_type)
    for array, low, size in zip(arrays, lows, sizes, strict=True):
        keys *= size
        keys += array.astype(key_type, copy=False)
        keys -= np.array(low).astype(key_type)
    counts: Any
    if cells <= STEP:
        table = sum_by(keys, cells)
        [occupied] = table.nonzero()
        counts = table[occupied]
    else:
        occupied, counts = np.unique(keys, return_counts=True)
    if len(occupied) > max(len(keys), PIECE) / 2:
        return None
    offsets = np.unravel_index(occupied.astype(np.intp), sizes)
    values = zip(offsets, lows, arrays, strict=True)
    return [*((offset + low).astype(array.dtype) for offset, low, array in values), counts]
