"""Long columns of strings, hashed by Arrow, which is quicker than a dictionary of Python's."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fourfold.metrics.counts import Codes, Floats
from fourfold.readers.arrow import as_arrow
from fourfold.readers.threads import in_threads

CHUNK = 2**15
# Ends each string. A chunk whose text holds one is looked up value by value.
END = "\0"


def look_up_strings(values: Any, look_up: Callable[[Sequence[Any]], Codes]) -> Iterator[Codes]:
    """The codes of each chunk of a list or an array. Only its distinct strings are looked up."""

    def encode(start: int) -> Any:
        chunk = values[start : start + CHUNK]
        return _encoded(chunk if isinstance(chunk, list) else chunk.tolist())

    starts = range(0, len(values), CHUNK)
    for start, encoded in zip(starts, in_threads(encode, starts), strict=True):
        if encoded is None:
            yield look_up(values[start : start + CHUNK])
        else:
            distinct = [text.removesuffix(END) for text in encoded.dictionary.to_pylist()]
            yield look_up(distinct).take(encoded.indices.to_numpy())


def _encoded(chunk: list[Any]) -> Any:
    """None unless all are text. Joining them is the quickest way out of Python's objects."""
    try:
        joined = (END.join(chunk) + END).encode()
    except (TypeError, UnicodeError):
        return None
    ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == ord(END)) + 1
    if len(ends) > len(chunk):
        return None
    offsets = pa.py_buffer(np.append([0], ends).astype(np.int64, copy=False))
    cells = pa.LargeStringArray.from_buffers(len(chunk), offsets, pa.py_buffer(joined))
    return cells.dictionary_encode()


def encode_fixed_width(array: NDArray[np.str_]) -> tuple[Codes, NDArray[np.str_]]:
    """Each row's place among the distinct strings, which are hashed as the bytes that they are."""
    content = pa.py_buffer(np.ascontiguousarray(array).view(np.uint8))
    cells = pa.Array.from_buffers(pa.binary(array.itemsize), len(array), [None, content])
    encoded = cells.dictionary_encode()
    distinct = np.frombuffer(encoded.dictionary.buffers()[1], array.dtype, len(encoded.dictionary))
    return encoded.indices.to_numpy(), distinct


def numbered_texts(column: Any) -> Floats | None:
    """A number for each distinct string, and NaN for none or "". None unless all are strings."""
    try:
        cells = as_arrow(column)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError, ValueError):
        return None
    if cells.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return None
    cells = cells.cast(pa.large_string())
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    encoded = pc.if_else(pc.equal(cells, ""), None, cells).dictionary_encode()
    return np.asarray(encoded.indices.cast(pa.float64()).to_numpy(zero_copy_only=False))
