"""The columns of deep-learning libraries, as NumPy arrays or lists. None of them is imported."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fourfold.errors import InputError

PLAIN = list, tuple, range, str, bytes
# NumPy reads their tensors as they are.
ARRAY_PACKAGES = {"jax", "jaxlib", "tensorflow"}
# NumPy has no such types. float32 holds each of their values exactly.
NARROW_FLOATS = "bfloat16", "float8"


def unwrapped(value: Any) -> Any:
    """A tensor as an array, and a Hugging Face column as a list. Anything else stays as it is."""
    if isinstance(value, np.ndarray):
        return _widened(value)
    if _is_tensor(value):
        return _as_array(value)
    if isinstance(value, Sequence) and not isinstance(value, PLAIN):
        return _all_rows(value)
    if isinstance(value, list | tuple) and value and _is_tensor(value[0]):
        # What `rows.extend(batch)` leaves. Equal tensors hash differently, unlike their values.
        return [_as_array(row)[()] if _is_tensor(row) else row for row in value]
    return value


def _is_torch(value: object) -> bool:
    return hasattr(type(value), "detach") and hasattr(type(value), "is_floating_point")


def _is_tensor(value: object) -> bool:
    return _is_torch(value) or type(value).__module__.partition(".")[0] in ARRAY_PACKAGES


def _as_array(tensor: Any) -> Any:
    try:
        if not _is_torch(tensor):
            return _widened(np.asarray(tensor))
        tensor = tensor.detach().cpu()
        if str(tensor.dtype).removeprefix("torch.").startswith(NARROW_FLOATS):
            tensor = tensor.float()
        return tensor.numpy()
    except (TypeError, ValueError, RuntimeError) as error:
        # A sparse tensor, say, whose own message tells what to do.
        raise InputError("invalid_value", f"cannot be read as an array: {error}") from None


def _widened(array: Any) -> Any:
    if array.dtype.type.__name__.startswith(NARROW_FLOATS):
        return array.astype(np.float32)
    return array


def _all_rows(column: Sequence[Any]) -> Any:
    # A Hugging Face column gives a slice at once, and is slow to go through row by row.
    with suppress(TypeError):
        rows = column[:]
        if type(rows) is not type(column):
            return unwrapped(rows)
    return unwrapped(list(column))
