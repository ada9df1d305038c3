"""Python's strings, hashed by Arrow. That is quicker where each row has an object of its own."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fourfold.metrics.counts import Codes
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
    offsets = pa.py_buffer(np.append(0, ends).astype(np.int64, copy=False))
    cells = pa.LargeStringArray.from_buffers(len(chunk), offsets, pa.py_buffer(joined))
    return cells.dictionary_encode()
