"""Masks and token sequences, as a row per element."""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from fourfold.errors import Fix, InputError, Path, show, within
from fourfold.metrics.sweep import as_written
from fourfold.readers.arrays import check_indexes, is_frame, plain_column
from fourfold.readers.fields import columns_of, with_columns
from fourfold.readers.repeats import counted_rows
from fourfold.schemas.roles import OUTPUT_ROLES, role_name

NESTED = list, tuple, np.ndarray
CLUSTER = ("cluster",)
PLACES_FOR_ONE_HOT = 8
NAMES_WOULD_BE_LOST = (
    "is a frame, whose column names flatten would lose. Concatenate the frames and the true "
    "labels, and leave flatten out."
)


def needs_clusters(fields: Mapping[str, Any]) -> bool:
    """Whether a request has intervals or tests, which must not take pixels as independent."""
    if fields.get("missing_truth") in ("estimate", "estimate_from_test_set"):
        return True
    return any(fields.get(name) for name in ("confidence_level", "models", "features"))


def with_split_texts(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """With `separator`, each text of joined tags as a list. A table's reader splits its own."""
    separator = fields.get("separator")
    if not (separator and isinstance(separator, str)):
        return fields
    split = {}
    for path, value in columns_of(fields).items():
        if role_name(path) in ("y_true", "y_pred"):
            rows = plain_column(value)
            rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
            if isinstance(rows, list):
                split[path] = [
                    _tags_in(row, separator) if isinstance(row, str) else row for row in rows
                ]
    return with_columns(fields, split)


def _tags_in(text: str, separator: str) -> list[str]:
    return list(filter(None, map(str.strip, text.split(separator))))


def with_flat_columns(fields: Mapping[str, Any], may_count: bool = False) -> Mapping[str, Any]:
    """With `may_count`, the identical elements of long arrays may become one row with a count."""
    fields = with_split_texts(fields)
    if fields.get("flatten") is not True:
        return fields
    columns = columns_of(fields)
    check_indexes(columns)
    with within("y_true"):
        truth = plain_column(columns.get(("y_true",)))
    if not _is_nested(truth):
        return fields
    accept = fields.get("accept")
    refuse_one_hot(columns, accept if isinstance(accept, list) else ())
    has_clusters = needs_clusters(fields) or bool(fields.get("slices"))
    if may_count and (counted := _counted_by_item(columns, len(truth), has_clusters)):
        return with_columns(fields, counted)
    first_item = 0 if has_clusters and CLUSTER not in columns else None
    return with_columns(fields, flattened(columns, first_item))


def _counted_by_item(
    columns: dict[Path, Any], items: int, has_clusters: bool
) -> dict[Path, Any] | None:
    """Each image's distinct rows. Its groups are repeated for those, and not for each pixel."""
    of_items = {}
    for path, value in columns.items():
        if role_name(path) in ("slices", "cluster"):
            own = plain_column(value)
            if not isinstance(own, NESTED) or len(own) != items or _is_nested(own):
                return None
            of_items[path] = own if isinstance(own, np.ndarray) else np.array(own, object)
    if not (of_items and has_clusters):
        return None
    counted = counted_rows(flattened({p: c for p, c in columns.items() if p not in of_items}, 0))
    if counted is None:
        return None
    return counted | {path: values[counted[CLUSTER]] for path, values in of_items.items()}


def flattened(columns: dict[Path, Any], first_item: int | None = None) -> dict[Path, Any]:
    """Each column with a row for each element of `y_true`.

    With `first_item`, each image or sentence is a cluster, and they are numbered from there.
    """
    with within("y_true"):
        truth = plain_column(columns.get(("y_true",)))
    if not _is_nested(truth):
        return columns
    if first_item is not None:
        columns = columns | {CLUSTER: np.arange(first_item, first_item + len(truth), dtype="u4")}
    flat = {}
    for path, value in columns.items():
        with within(*path):
            own = truth if path == ("y_true",) else plain_column(value)
            flat[path] = _flat(own, truth, role_name(path))
    return flat


def refuse_one_hot(columns: Mapping[Path, Any], accept: Collection[str]) -> None:
    """Flattened, each class's plane of 0s and 1s would be scored as one mask of two classes."""
    if "one_hot" in accept:
        return
    axes = _one_hot_axes(plain_column(columns.get(("y_true",))))
    outputs = (column for path, column in columns.items() if role_name(path) in OUTPUT_ROLES)
    if axes and (shared := axes & _one_hot_axes(plain_column(next(outputs, None)))):
        complaint = (
            f"and the predictions are one-hot along axis {min(shared)}, so flatten would pool all "
            f"classes as 0 and 1. Send argmax({min(shared)}) of each. If the 0s and 1s are meant "
            f'as they stand, set "accept": {json.dumps([*accept, "one_hot"])}.'
        )
        fix = Fix("It is right as it stands", {"accept": [*accept, "one_hot"]})
        raise InputError("one_hot", complaint, "y_true", fixes=[fix])


def _one_hot_axes(value: Any) -> set[int]:
    """The axes along which it adds up to 1 at every place. Probabilities do so too."""
    if not _is_nested(value):
        return set()
    try:
        # The first item nearly always settles it, so a long list is seldom copied.
        if not _axes_of_ones(np.asarray(plain_column(value[0]))[None], fewest_places=1):
            return set()
        whole = value if isinstance(value, np.ndarray) else list(map(plain_column, value))
        return _axes_of_ones(np.asarray(whole), PLACES_FOR_ONE_HOT)
    except ValueError:
        return set()  # Its rows differ in length.


def _axes_of_ones(array: Any, fewest_places: int) -> set[int]:
    axes: set[int] = set()
    if array.dtype.kind not in "biuf":
        return axes
    for axis in range(1, array.ndim):
        if array.shape[axis] < 2 or array.size < fewest_places * array.shape[axis]:
            continue
        first_line = np.moveaxis(array, axis, -1)[(0,) * (array.ndim - 1)]
        is_one = abs(first_line.sum() - 1.0) < 0.01
        if is_one and array.min() >= 0 and np.allclose(array.sum(axis), 1, atol=0.01):
            axes.add(axis)
    return axes


def concatenated(parts: Sequence[Any]) -> Any:
    """Arrays or lists, end to end. NumPy joins only like arrays, or it would turn 1 into "1"."""
    parts = [part for part in parts if len(part)]
    if len({getattr(part, "dtype", None) for part in parts}) > 1:
        # Merely widened, a float32 0.7 would fall below a threshold of 0.7.
        parts = [as_written(part) if _is_float_array(part) else part for part in parts]
    are_arrays = all(isinstance(part, np.ndarray) for part in parts)
    if are_arrays and len({(part.dtype.kind, part.shape[1:]) for part in parts}) == 1:
        return np.concatenate(parts)
    return list(chain.from_iterable(parts))


def _is_float_array(part: object) -> bool:
    return isinstance(part, np.ndarray) and part.dtype.kind == "f"


def _is_nested(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 1
    return isinstance(value, list) and bool(value) and _is_sequence(value[0])


def _is_sequence(value: object) -> bool:
    if isinstance(value, NESTED):
        return True
    return hasattr(value, "__array__") and np.ndim(value) > 0


def _flat(value: Any, truth: Any, role: str) -> Any:
    if isinstance(value, np.ndarray) and isinstance(truth, np.ndarray):
        return _reshaped(value, truth.shape, role)
    if not isinstance(value, NESTED):
        raise InputError("invalid_value", f"must be a list, as in y_true, but is {show(value)}.")
    if len(value) != len(truth):
        complaint = f"has {len(value):,} values where y_true has {len(truth):,}."
        raise InputError("length_mismatch", complaint + _order_advice(role))
    if not _is_nested(truth):
        return value
    if _is_shared(role) and not _is_nested(value):
        sizes = [len(_flat(item, item, role)) for item in map(plain_column, truth)]
        return np.repeat(value if isinstance(value, np.ndarray) else np.array(value, object), sizes)
    parts = []
    for index, (item, true_item) in enumerate(zip(value, truth, strict=True)):
        with within(index):
            if hasattr(item, "iloc"):
                check_indexes({("y_true", index): true_item, (): item})
            own_truth = plain_column(true_item)
            if role == "y_score" and is_frame(item) and not _is_nested(own_truth):
                raise InputError("invalid_value", NAMES_WOULD_BE_LOST)
            parts.append(_flat(plain_column(item), own_truth, role))
    return concatenated(parts)


def _is_shared(role: str) -> bool:
    """Whether one value may stand for a whole image or sentence, as its group or its weight."""
    return role not in ("y_true", "id", *OUTPUT_ROLES)


def _reshaped(array: Any, shape: tuple[int, ...], role: str) -> Any:
    if array.shape == shape:
        return array.reshape(-1)
    if role in ("y_score", "score_labels") and array.shape[:-1] == shape:
        return array.reshape(-1, array.shape[-1])
    if _is_shared(role) and array.shape == shape[:1]:
        return np.repeat(array, np.prod(shape[1:], dtype=int))
    complaint = f"has the shape {array.shape}, but y_true has {shape}."
    if 1 in shape[1:] and _squeezed(shape) in (array.shape, array.shape[:-1]):
        axis = shape.index(1, 1)
        raise InputError("length_mismatch", f"{complaint} Send y_true.squeeze({axis}).")
    if 1 in array.shape[1:] and _squeezed(array.shape) == shape:
        axis = array.shape.index(1, 1)
        raise InputError("length_mismatch", f"{complaint} Send its squeeze({axis}).")
    if role == "y_pred" and array.dtype.kind == "f" and array.ndim > len(shape):
        complaint += f" Send a score for each class as y_score.{_order_advice('y_score')}"
    raise InputError("length_mismatch", complaint + _order_advice(role))


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Without its first axis of one element, such as a channel."""
    axis = shape.index(1, 1)
    return shape[:axis] + shape[axis + 1 :]


def _order_advice(role: str) -> str:
    if role != "y_score":
        return ""
    return " Scores have the shape of y_true, then an axis of classes: move that axis to the end."
