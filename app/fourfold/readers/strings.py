"""Python's strings, hashed by Arrow. That is quicker where each row has an object of its own."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fourfold.metrics.counts import Codes
from fourfold.readers.threads import in_threads

CHUNK = 2**15
SEPARATOR = "\0"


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
            yield look_up(encoded.dictionary.to_pylist()).take(encoded.indices.to_numpy())


def _encoded(chunk: list[Any]) -> Any:
    """None unless all are text. Joining and splitting leaves most of the work to other cores."""
    try:
        joined = pa.array([SEPARATOR.join(chunk)], pa.large_string())
    except (TypeError, UnicodeError):
        return None
    cells = pc.split_pattern(joined, SEPARATOR).values
    return cells.dictionary_encode() if len(cells) == len(chunk) else None
