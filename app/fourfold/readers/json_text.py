"""JSON text to Python values."""

import json

import jiter
import numpy as np

from fourfold.errors import InputError, shorten
from fourfold.guard import raise_the
from fourfold.settings import MIB, Limits

# An empty list takes 3 bytes to send and over 60 to hold.
BYTES_PER_CONTAINER = 16
# A number such as -9 takes 3 bytes to send and 40 to hold, and the job needs room beside it.
BYTES_PER_OBJECT = 80
FEW = 100
OUTLINE = bytes.maketrans(b"123456789.eE+[ \t\r\n", b"0" * 13 + b"," * 5)


def check_containers(body: bytes, limits: Limits) -> None:
    most = max(limits.max_body_bytes // BYTES_PER_CONTAINER, 2**16)
    if len(body) > 2 * most and _containers(body) > most:
        message = f"The body opens more than {most:,} lists and objects. Send fewer rows at a time."
        raise InputError("too_many_values", message)


def _check_numbers(body: bytes, limits: Limits) -> None:
    most = max(limits.max_work_bytes // BYTES_PER_OBJECT, 2**16)
    if len(body) <= 3 * most or _commas(body) < most:
        return
    numbers = 0
    for start in range(0, len(body), MIB):
        # Python shares one object for each of 0 to 256. Any other number has a sign or three marks.
        outline = body[start : start + MIB].translate(OUTLINE)
        numbers += outline.count(b",-") + outline.count(b",000")
        if numbers > most:
            message = f"The body holds more than {most:,} numbers. Send them as a Parquet file."
            raise InputError("too_many_values", f"{message} {raise_the('WORK_BYTES')}")


def _commas(body: bytes) -> int:
    pieces = np.array_split(np.frombuffer(body, np.uint8), len(body) // MIB + 1)
    return sum(int(np.count_nonzero(piece == ord(","))) for piece in pieces)


def parse_json(body: bytes, limits: Limits) -> object:
    check_containers(body, limits)
    _check_numbers(body, limits)
    try:
        encoding = json.detect_encoding(body)
        text = body if encoding == "utf-8" else body.decode(encoding).encode()
        return _parsed(text)
    except ValueError as error:
        reason = shorten(str(error), 160)
        code = "duplicate_key" if "duplicate key" in reason else "invalid_json"
        raise InputError(code, f"is not readable JSON: {reason}.") from None


def _parsed(text: bytes) -> object:
    """jiter reads strings at half the speed while it looks for duplicate keys.

    Every key has a colon, so a document that holds as many keys as its text has colons lost none.
    """
    if len(text) > MIB and (colons := _if_few(text, b":")) is not None:
        document = jiter.from_json(text)
        if _keys_in(document) == colons:
            return document
        del document
    return jiter.from_json(text, catch_duplicate_keys=True)


def _keys_in(value: object) -> int:
    """At least how many there are. Only lists that start with an object are searched."""
    if isinstance(value, dict):
        return len(value) + sum(map(_keys_in, value.values()))
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return sum(map(_keys_in, value[:FEW]))
    return 0


def _containers(body: bytes) -> int:
    counts = ((bracket, _if_few(body, bracket)) for bracket in (b"[", b"{"))
    return sum(body.count(bracket) if few is None else few for bracket, few in counts)


def _if_few(body: bytes, mark: bytes) -> int | None:
    """How often it occurs, unless that is often. Hopping between a few beats counting."""
    position = -1
    for found in range(FEW):
        if (position := body.find(mark, position + 1)) < 0:
            return found
    return None
