"""JSON text to Python values."""

import json

import jiter
import numpy as np

from fourfold.errors import InputError, shorten
from fourfold.limits import MIB, in_force

# An empty list takes 3 bytes to send and over 60 to hold.
BYTES_PER_CONTAINER = 16
FEW = 100


def check_containers(body: bytes) -> None:
    most = max(in_force().max_body_bytes // BYTES_PER_CONTAINER, 2**16)
    if len(body) > 2 * most and _containers(body) > most:
        message = f"The body opens more than {most:,} lists and objects. Send fewer rows at a time."
        raise InputError("too_many_values", message)


def parse_json(body: bytes) -> object:
    check_containers(body)
    try:
        encoding = json.detect_encoding(body)
        text = body if encoding == "utf-8" else body.decode(encoding).encode()
        return _parsed(text)
    except ValueError as error:
        reason = shorten(str(error), 160)
        code = "duplicate_key" if "duplicate key" in reason else "invalid_json"
        complaint = f"is not readable JSON: {reason}."
        if code == "invalid_json":
            complaint += " JSON has double quotes, true, false and null, and no trailing commas."
        raise InputError(code, complaint) from None


def _parsed(text: bytes) -> object:
    """jiter reads strings at half the speed while it looks for duplicate keys.

    Every key has a colon, so a document that holds as many keys as its text has colons lost none.
    """
    if len(text) > MIB and (colons := _count_if_few(text, b":")) is not None:
        document = jiter.from_json(text)
        if _keys_in(document) == colons:
            return document
        del document
    return jiter.from_json(text, catch_duplicate_keys=True)


def _keys_in(value: object) -> int:
    """A lower bound on the number of keys. Only lists that start with an object are searched."""
    if isinstance(value, dict):
        return len(value) + sum(map(_keys_in, value.values()))
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return sum(map(_keys_in, value[:FEW]))
    return 0


def _containers(body: bytes) -> int:
    total = 0
    for bracket in (b"[", b"{"):
        few = _count_if_few(body, bracket)
        total += count_byte(body, bracket) if few is None else few
    return total


def count_byte(text: bytes | memoryview, mark: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    codes = np.frombuffer(text, np.uint8)
    pieces = (codes[start : start + MIB] for start in range(0, len(codes), MIB))
    return sum(int(np.count_nonzero(piece == ord(mark))) for piece in pieces)


def _count_if_few(body: bytes, mark: bytes) -> int | None:
    """The number of marks, or None if there are many. For a few, find() is faster than count()."""
    position = -1
    for found in range(FEW):
        if (position := body.find(mark, position + 1)) < 0:
            return found
    return None
