"""The binary body that `Client` sends: decoded columns, as they lie in memory.

Eight bytes give the length of a JSON `Head`, which the arrays follow. Each part is padded to a
multiple of eight bytes. Numbers are little-endian.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt

from fourfold.dataset.columns import FIRST_HOUR, LAST_HOUR, Column, Labels, Numbers
from fourfold.errors import InputError, Path, within
from fourfold.limits import applied, in_force
from fourfold.readers.arrays import decode_array
from fourfold.readers.decoded import ColumnSource, Decoded
from fourfold.readers.fields import with_columns
from fourfold.readers.json_text import parse_json
from fourfold.readers.label_lists import checked_labels
from fourfold.readers.rows import require_rows
from fourfold.schemas.base import Schema, validate
from fourfold.schemas.requests import Given, Kind, RowsRequest

MEDIA_TYPE = "application/vnd.fourfold.columns.v1"
WORD = 8
# A category that no row holds need not be a valid label.
AnyFloat = Annotated[float, Field(allow_inf_nan=True)]


class Array(Schema):
    dtype: Literal["|u1", "<u2", "<u4", "<f2", "<f4", "<f8"]
    shape: list[NonNegativeInt] = Field(min_length=1, max_length=2)
    start: NonNegativeInt


class PackedColumn(Schema):
    array: Array
    """Numbers, or the codes of `values`."""
    values: list[Any] | None = None
    lengths: Array | None = None
    header: list[str] | None = Field(None, fail_fast=True)
    categories: list[bool | int | AnyFloat | str] = Field([], fail_fast=True)
    ordinal: bool = False
    is_text: bool = False
    are_times: bool = False
    zone: str | None = Field(None, max_length=100)


class Head(Schema):
    request: dict[Any, Any]
    """With a name from `columns` in place of each column."""
    columns: dict[Any, Any]


def pack(fields: Mapping[str, Any], columns: Mapping[Path, Column]) -> bytes:
    parts: list[bytes] = []

    def add(array: NDArray[Any]) -> dict[str, object]:
        array = array.astype(array.dtype.newbyteorder("<"), copy=False)
        start = sum(map(len, parts))
        parts.extend((array.tobytes(), bytes(-array.nbytes % WORD)))
        return {"dtype": array.dtype.str, "shape": array.shape, "start": start}

    def narrow(counts: NDArray[Any]) -> NDArray[Any]:
        return counts.astype(np.min_scalar_type(counts.max(initial=0)), copy=False)

    request = with_columns(fields, {path: str(index) for index, path in enumerate(columns)})
    described: dict[str, dict[str, object]] = {}
    for index, column in enumerate(columns.values()):
        name = str(index)
        if isinstance(column, Numbers):
            described[name] = {"array": add(column.values), "header": column.header}
            if column.are_times:
                described[name] |= {"are_times": True, "zone": column.zone}
        else:
            described[name] = {
                "array": add(narrow(column.codes)),
                "values": column.values,
                "lengths": None if column.lengths is None else add(narrow(column.lengths)),
                "header": column.header,
                "categories": column.categories,
                "ordinal": column.ordinal,
                "is_text": column.is_text,
            }
    head = json.dumps({"request": request, "columns": described}).encode()
    head += b" " * (-len(head) % WORD)
    return b"".join([len(head).to_bytes(WORD, "little"), head, *parts])


@dataclass
class Packed(ColumnSource):
    """A table that the request names its columns in. It is trusted no more than JSON is."""

    head: Head
    arrays: memoryview
    bytes_read: int = 0

    @classmethod
    def open(cls, body: bytes) -> "Packed":
        end = WORD + int.from_bytes(body[:WORD], "little")
        head = validate(Head, parse_json(body[WORD:end]))
        return cls(head, memoryview(body)[end:])

    def read(self, named: list[Given], request: RowsRequest) -> Decoded:
        decoded = Decoded()
        for given in named:
            described = self.head.columns.pop(str(given.value), None)
            with within(*given.path):
                column = validate(PackedColumn, described)
                decoded.columns[given.path] = self._column(column, given.kind)
        return decoded

    def _column(self, column: PackedColumn, kind: Kind) -> Column:
        if kind in ("scores", "amounts"):
            return self._numbers(column, kind, column.are_times)
        # The client has already turned clusters and dates into one number per row.
        if kind in ("clusters", "dates"):
            return self._numbers(column, "amounts", kind == "dates" or column.are_times)
        if kind == "features" and column.values is None:
            # "scores" keeps the precision that was sent, and "amounts" refuses a second dimension.
            is_flat = len(column.array.shape) == 1
            return self._numbers(column, "scores" if is_flat else "amounts", column.are_times)
        return self._labels(column, kind)

    def _numbers(self, column: PackedColumn, kind: Kind, are_times: bool) -> Numbers:
        header = None if column.header is None else tuple(column.header)
        array = self._array(column.array)
        if array.dtype.kind == "f" and np.isnan(array).any():
            # Some kinds of NaN make NumPy warn. The usual kind is refused later, with its row.
            array = np.where(np.isnan(array), np.nan, array)
        numbers = decode_array(array, kind)
        width = array.shape[1] if array.ndim == 2 else 1
        if not isinstance(numbers, Numbers) or (header and len(header) != width):
            raise _malformed()
        values = numbers.values
        if are_times:
            if ((values < FIRST_HOUR) | (values > LAST_HOUR)).any():
                raise _malformed()
            values = np.floor(values, dtype=np.float64)
        return Numbers(values, header, are_times, column.zone)

    def _labels(self, column: PackedColumn, kind: Kind) -> Labels:
        header = None if column.header is None else tuple(column.header)
        values = column.values or []
        codes = self._unsigned(column.array)
        lengths = None if column.lengths is None else self._unsigned(column.lengths)
        require_rows(len(codes if lengths is None else lengths))
        lengths = None if lengths is None else lengths.astype(np.int64)
        if kind == "ids" or (kind == "tags") != (lengths is not None):
            raise _malformed()
        if column.is_text and not all(isinstance(value, str | None) for value in values):
            raise _malformed()
        if lengths is not None and lengths.sum() != len(codes):
            raise _malformed()
        if len(codes) and codes.max() >= len(values):
            raise _malformed()
        # Only tags have a header, and a row has at most one tag from each of its columns.
        if header and (lengths is None or lengths.max(initial=0) > len(header)):
            raise _malformed()
        labels = Labels(
            codes, values, lengths, header, tuple(column.categories), column.ordinal, column.is_text
        )
        if kind == "features":
            # It may hold more values than there may be groups.
            with applied(in_force().model_copy(update={"max_groups": len(values)})):
                return checked_labels(labels.held(), groups=True)
        return checked_labels(labels.held(), groups=kind == "groups")

    def _unsigned(self, array: Array) -> NDArray[Any]:
        if "u" not in array.dtype or len(array.shape) > 1:
            raise _malformed()
        return self._array(array)

    def _array(self, array: Array) -> NDArray[Any]:
        items = prod(array.shape)
        size = items * np.dtype(array.dtype).itemsize
        # Arrays that overlap would let a small body stand for a large one.
        self.bytes_read += size
        if max(self.bytes_read, array.start + size, *array.shape) > len(self.arrays):
            raise _malformed()
        return np.frombuffer(self.arrays, array.dtype, items, array.start).reshape(array.shape)


def _malformed() -> InputError:
    return InputError("invalid_value", "is not packed as fourfold.Client packs it.")
