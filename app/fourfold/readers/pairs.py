"""Long arrays of small integer labels, such as pixels, as their distinct pairs with a `count`.

Every later step then works on a few hundred rows. Counts give the same report as the rows do.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fourfold.metrics.tally import PIECE, sum_by
from fourfold.schemas.options import Options

MOST_PAIRS = 2**20
# These name rows, or may hold a value for each.
OPTIONS_ABOUT_ROWS = {"mistakes", "accept", "costs"}
FIELDS_TAKEN = {"y_true", "y_pred", *Options.model_fields} - OPTIONS_ABOUT_ROWS


def as_counted_pairs(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """The same request with `count`, or None if it needs its rows, or would gain nothing."""
    y_true, y_pred = fields.get("y_true"), fields.get("y_pred")
    if not (_is_long_and_whole(y_true) and _is_long_and_whole(y_pred)):
        return None
    if any(value is not None and name not in FIELDS_TAKEN for name, value in fields.items()):
        return None
    pairs = counted_pairs(fields["y_true"], fields["y_pred"])
    return None if pairs is None else {**fields, **pairs}


def _is_long_and_whole(value: object) -> bool:
    # A subclass, such as a masked array, may mean more than its numbers.
    if type(value) is not np.ndarray or value.ndim != 1:
        return False
    return len(value) > PIECE and value.dtype.kind in "iub"


def counted_pairs(y_true: Any, y_pred: Any) -> dict[str, Any] | None:
    """None if the arrays differ in length, or their labels lie too far apart for a table."""
    true_low, predicted_low = int(y_true.min()), int(y_pred.min())
    height, width = int(y_true.max()) - true_low + 1, int(y_pred.max()) - predicted_low + 1
    is_far_from_zero = max(abs(true_low), abs(predicted_low)) > MOST_PAIRS
    if len(y_true) != len(y_pred) or height * width > MOST_PAIRS or is_far_from_zero:
        return None
    cells = height * width
    table, step = np.zeros(cells), max(PIECE, 4 * cells)
    # The narrowest keys are the quickest. They may wrap around on the way, but end up right.
    key_type = np.min_scalar_type(cells)
    first_key = np.array(true_low * width + predicted_low).astype(key_type)
    for start in range(0, len(y_true), step):
        keys = y_true[start : start + step].astype(key_type)
        keys *= width
        keys += y_pred[start : start + step].astype(key_type, copy=False)
        keys -= first_key
        table += sum_by(keys, cells)
    [occupied] = table.nonzero()
    true, predicted = np.divmod(occupied, width)
    return {
        "y_true": (true + true_low).astype(y_true.dtype),
        "y_pred": (predicted + predicted_low).astype(y_pred.dtype),
        "count": table[occupied],
    }
