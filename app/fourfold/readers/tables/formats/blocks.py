"""A large text as blocks of whole lines, which Arrow searches and parses on several cores."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLOCK_BYTES = 2**21


def is_large(size: int) -> bool:
    """Whether there is more than one block. Below that, setting up costs more than it saves."""
    return size > BLOCK_BYTES


def block_end(text: bytes, start: int) -> int:
    line_feed = text.find(b"\n", start + BLOCK_BYTES)
    return len(text) if line_feed < 0 else line_feed + 1


def line_blocks(text: bytes) -> Iterator[memoryview]:
    start = 0
    while start < len(text):
        end = block_end(text, start)
        yield memoryview(text)[start:end]
        start = end


def as_cell(block: bytes | memoryview, arrow_type: Any) -> Any:
    """The bytes as the only cell of an array, without a copy."""
    offsets = np.array([0, len(block)], np.int64)
    return pa.Array.from_buffers(arrow_type, 1, [None, pa.py_buffer(offsets), pa.py_buffer(block)])


def has_match(block: bytes | memoryview, pattern: bytes) -> bool:
    """Arrow's RE2 takes linear time and lets other threads run, which Python's `re` does not."""
    return bool(pc.match_substring_regex(as_cell(block, pa.large_binary()), pattern)[0].as_py())
