"""The search for an unused column that shows a table's rows to repeat the same items."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.errors import InputError

MOST_ROWS, MOST_COLUMNS, FEWEST_ITEMS = 200_000, 30, 20

ReadIds = Callable[[Sequence[str]], Mapping[str, Any]]


def repeated_items(
    y_true: Labels, unused: Sequence[str], read_ids: ReadIds
) -> tuple[str, int, int] | None:
    """A column whose values each come equally often, always with one true label."""
    if not 2 * FEWEST_ITEMS <= len(y_true) <= MOST_ROWS or y_true.lengths is not None:
        return None
    # Each class then has a multiple of the repeats, which usually saves reading the table again.
    if np.gcd.reduce(y_true.sizes().astype(np.intp)) < 2:
        return None
    for name, texts in _readable(unused[:MOST_COLUMNS], read_ids):
        if texts.null_count or len(texts) != len(y_true):
            continue
        codes = np.asarray(texts.dictionary_encode().indices)
        times = np.bincount(codes)
        # A column with a value per class only names the classes.
        if (
            len(times) < max(FEWEST_ITEMS, len(y_true.values) + 1)
            or not times.min() == times.max() > 1
        ):
            continue
        label_of_item = np.zeros(len(times), y_true.codes.dtype)
        label_of_item[codes] = y_true.codes
        if np.array_equal(label_of_item[codes], y_true.codes):
            return name, len(times), int(times[0])
    return None


def _readable(names: Sequence[str], read_ids: ReadIds) -> Iterator[tuple[str, Any]]:
    """A column that can hold no ids, such as one of lists, is found by halving."""
    try:
        yield from read_ids(names).items()
    except InputError:
        if half := len(names) // 2:
            yield from _readable(names[:half], read_ids)
            yield from _readable(names[half:], read_ids)
