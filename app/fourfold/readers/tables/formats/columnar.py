"""Parquet and Arrow IPC. A few kilobytes can hold gigabytes, so sizes are checked first."""

import json
import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.ipc

from fourfold.errors import InputError, show
from fourfold.labels import fold
from fourfold.limits import check_inflated
from fourfold.readers.rows import check_file_rows
from fourfold.readers.tables.arrow_types import (
    INTERVAL,
    RENAMED_INTERVAL,
    check_type,
    is_searchable,
    plain_cells,
    storage_type,
)
from fourfold.readers.tables.columns import EVERY_COLUMN, Asked, locate
from fourfold.readers.tables.nested import Route, routes_of, values_at
from fourfold.readers.tables.raw import RawTable, unreadable

PARQUET, ARROW_FILE = b"PAR1", b"ARROW1"
BATCH_ROWS = 2**18
# In multiples of the body limit: what a file may unpack to at once, and in all.
AT_ONCE, IN_ALL = 2, 8
# For Spark's timestamps. In nanoseconds, a year past 2262 would wrap around.
INT96_UNIT = "us"


class Selection:
    """The asked columns of a schema, and how to get them out of each batch in turn."""

    def __init__(
        self,
        asked: Sequence[Asked],
        schema: Any,
        rows: int,
        constants: Mapping[str, Any],
    ) -> None:
        stored = len(schema)
        # Virtual columns are not in the file: pandas' range index, and a folder's partition keys.
        index = range_index(schema, rows, constants)
        virtual: dict[str, Any] = {index.name: index} if index else {}
        for name, value in constants.items():
            if name not in schema.names:
                virtual[name] = pa.scalar(value)
        schema = pa.schema([*schema, *((name, value.type) for name, value in virtual.items())])

        routes = routes_of(asked, schema.names, lambda at: pa.nulls(0, schema.field(at).type))
        self.header = schema.names
        self.rows_read = 0
        self.positions = locate(asked, [route.name for route in routes])
        if index:
            index.check_usable(self.positions)
        self.fields = {
            at: _field_at(routes[at], schema) for places in self.positions.values() for at in places
        }
        self.unread = self._check_types()
        self.routes = {at: routes[at] for at in self.fields if at not in self.unread}
        used = sorted({route.position for route in self.routes.values()})
        self.used = [position for position in used if position < stored]
        self.virtual = {at: virtual[self.header[at]] for at in used if at >= stored}

    def _check_types(self) -> dict[int, Any]:
        """Returns the columns that are never read, each with the type of the nulls in its place.

        Those are the likes of pictures and embeddings, where only a pattern or a preview asks.
        """
        unread = {}
        for column, places in self.positions.items():
            is_previewed = column.path == EVERY_COLUMN.path
            for at in places:
                if is_previewed and self.fields[at].type.num_fields:
                    unread[at] = pa.list_(pa.null())
                elif (column.may_be_skipped or is_previewed) and not is_searchable(self.fields[at]):
                    unread[at] = pa.null()
                else:
                    check_type(column, self.fields[at])
        return unread

    def cells(self, columns: Sequence[Any], rows: int) -> dict[int, Any]:
        """`columns` are those at the `used` positions."""
        for column in columns:
            if storage_type(column.type).num_fields:
                column.validate(full=True)
        by_position = dict(zip(self.used, columns, strict=True))
        for position, value in self.virtual.items():
            if isinstance(value, RangeIndex):
                by_position[position] = value.cells(self.rows_read, rows)
            else:
                by_position[position] = pa.repeat(value, rows)
        self.rows_read += rows
        batch = {at: pa.nulls(rows, arrow_type) for at, arrow_type in self.unread.items()}
        for at, route in self.routes.items():
            batch[at] = plain_cells(
                values_at(by_position[route.position], route.steps), self.fields[at]
            )
        return batch


def _field_at(route: Route, schema: Any) -> Any:
    field = schema.field(route.position)
    if not route.steps:
        return field
    return pa.field(route.name, values_at(pa.nulls(0, field.type), route.steps).type)


def read_parquet(
    content: bytes | Path, asked: Sequence[Asked], constants: Mapping[str, Any] | None = None
) -> RawTable:
    """`constants` are further columns, each with one value in every row."""
    # It loads every cloud's file system, for which a CSV file should not wait.
    from pyarrow.parquet import ParquetFile

    source = pa.OSFile(str(content)) if isinstance(content, Path) else pa.BufferReader(content)
    file = ParquetFile(source, pre_buffer=True, coerce_int96_timestamp_unit=INT96_UNIT)
    schema, stored = file.schema_arrow, len(file.schema_arrow)
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    rows = sum(abs(group.num_rows) for group in groups)
    chosen = Selection(asked, schema, rows, constants or {})
    positions, paths = chosen.positions, file.reader.column_paths
    routes = [route for route in chosen.routes.values() if route.position < stored]
    leaves = sorted({leaf for route in routes for leaf in _leaves(route, schema, paths)})
    check_file_rows(rows)

    # Asking for a damaged chunk's metadata aborts the process. Planning a read of no rows goes
    # through the same metadata first, and raises instead. With no columns it divides by zero.
    if leaves:
        next(file.reader.iter_batches(0, range(len(groups)), leaves, use_threads=False), None)

    text = {leaf for leaf in leaves if file.schema.column(leaf).physical_type == "BYTE_ARRAY"}
    total = 0
    for group, leaf in product(groups, leaves):
        chunk = group.column(leaf)
        total += chunk.total_uncompressed_size
        if chunk.physical_type == "BYTE_ARRAY":
            check_inflated(chunk.total_uncompressed_size, AT_ONCE)
        if any(encoding.startswith("DELTA") for encoding in chunk.encodings):
            text.discard(leaf)
    check_inflated(total, IN_ALL)

    # As a dictionary, a repeated label is held once.
    file = ParquetFile(
        source,
        metadata=file.metadata,
        read_dictionary=text,
        pre_buffer=False,
        coerce_int96_timestamp_unit=INT96_UNIT,
        page_checksum_verification=True,
    )
    # Arrow cannot join the dictionaries of two row groups inside a nested column.
    is_nested = any(len(paths[leaf]) > 1 for leaf in leaves)
    runs = [[index] for index in range(len(groups))] if is_nested else [range(len(groups))]

    def batches() -> Iterator[dict[int, Any]]:
        for run in runs:
            for batch in file.reader.iter_batches(BATCH_ROWS, run, leaves, use_threads=False):
                yield chosen.cells(batch.columns, len(batch))

    return RawTable(positions, batches(), chosen.header)


def _leaves(route: Route, schema: Any, paths: list[list[str]]) -> list[int]:
    """The stored columns that a route needs, so that long text beside it is never read."""
    # Paths are compared as lists: a column "m.pred" and a struct m's field pred are spelt alike.
    under = [leaf for leaf, path in enumerate(paths) if path[0] == schema.names[route.position]]
    fields = {step for step in route.steps if not step.isdecimal() and step != "*"}
    is_map = any("key_value" in paths[leaf] for leaf in under)
    if is_map:
        return under
    needed = [leaf for leaf in under if fields <= set(paths[leaf])]
    return needed or under


def read_arrow(content: bytes, asked: Sequence[Asked]) -> RawTable:
    buffer, is_file = pa.py_buffer(content), content[: len(ARROW_FILE)] == ARROW_FILE
    messages = _file_messages(content) if is_file else pa.ipc.MessageReader.open_stream(buffer)
    rows = total = 0
    for message in messages:
        if message.type != "schema":
            length, size = _rows_and_bytes(message)
            rows, total = rows + length, total + size
            check_inflated(size, AT_ONCE)
            check_inflated(total, IN_ALL)

    open_reader = pa.ipc.open_file if is_file else pa.ipc.open_stream
    if content.find(b"ARROW:extension:name") >= 0:
        # If pandas is imported, it fails on its own pd.cut columns. Renaming the type hides them.
        buffer = pa.py_buffer(
            re.sub(re.escape(INTERVAL.encode()), RENAMED_INTERVAL.encode(), content)
        )
    chosen = Selection(asked, open_reader(buffer).schema, rows, {})
    check_file_rows(rows)
    reader = open_reader(buffer, options=pa.ipc.IpcReadOptions(included_fields=chosen.used))

    def batches() -> Iterator[dict[int, Any]]:
        stored = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
        for batch in stored:
            batch.validate()
            for start in range(0, len(batch), BATCH_ROWS):
                part = batch.slice(start, BATCH_ROWS)
                yield chosen.cells(part.columns if chosen.used else [], len(part))

    return RawTable(chosen.positions, batches(), chosen.header)


# The numbers of fields in Arrow's File.fbs and Message.fbs.
FOOTER_DICTIONARIES, FOOTER_BATCHES = 2, 3
MESSAGE_HEADER = 2
DICTIONARY_DATA = 1
BATCH_LENGTH, BATCH_BUFFERS, BATCH_COMPRESSION = 0, 2, 3


@dataclass(frozen=True)
class FlatTable:
    """Just enough of FlatBuffers to read the sizes in IPC metadata, which pyarrow does not show."""

    data: Any
    at: int

    def read(self, layout: str, at: int) -> int:
        return int(struct.unpack_from(layout, self.data, at)[0])

    def follow(self, at: int) -> "FlatTable":
        return FlatTable(self.data, at + self.read("<I", at))

    def field(self, index: int) -> int:
        """Where a field is stored, or 0 if it is absent."""
        # The vtable holds its own size, the table's size, and then each field's offset.
        vtable = self.at - self.read("<i", self.at)
        slot = 4 + 2 * index
        if slot >= self.read("<H", vtable):
            return 0
        offset = self.read("<H", vtable + slot)
        return self.at + offset if offset else 0

    def structs(self, index: int, layout: str) -> Iterator[tuple[int, ...]]:
        if at := self.field(index):
            start = self.follow(at).at
            end = start + 4 + self.read("<I", start) * struct.calcsize(layout)
            yield from struct.iter_unpack(layout, self.data[start + 4 : end])


def _file_messages(content: bytes) -> Iterator[Any]:
    """The dictionaries and record batches that the footer lists."""
    if content[-len(ARROW_FILE) :] != ARROW_FILE:
        raise unreadable("The Arrow file lacks its footer. Was it cut short?")
    # The file ends in its footer, the footer's size in 4 bytes, and ARROW1.
    file = FlatTable(content, 0)
    footer_end = len(content) - 4 - len(ARROW_FILE)
    footer = file.follow(footer_end - file.read("<i", footer_end))
    for blocks in (FOOTER_DICTIONARIES, FOOTER_BATCHES):
        for offset, *_ in footer.structs(blocks, "<qqq"):
            yield pa.ipc.read_message(pa.py_buffer(content).slice(offset))


def _rows_and_bytes(message: Any) -> tuple[int, int]:
    """The rows that a message adds, and its bytes once decompressed."""
    table = FlatTable(memoryview(message.metadata), 0).follow(0)
    batch = table.follow(table.field(MESSAGE_HEADER))
    rows = 0
    if message.type == "dictionary":
        batch = batch.follow(batch.field(DICTIONARY_DATA))
    elif at := batch.field(BATCH_LENGTH):
        rows = batch.read("<q", at)
    body = FlatTable(memoryview(message.body or b""), 0)
    total = 0
    for offset, size in batch.structs(BATCH_BUFFERS, "<qq"):
        if batch.field(BATCH_COMPRESSION) and size:
            # A compressed buffer starts with its full length, or with -1 if it was left as it is.
            size = max(size, body.read("<q", offset))
        total += abs(size)
    return abs(rows), total


@dataclass(frozen=True)
class RangeIndex:
    name: str
    values: range | None
    """None if rows were left out after pandas wrote it, as in each part of a partitioned frame."""
    type = pa.int64()

    def cells(self, start: int, rows: int) -> Any:
        if self.values is None:
            return pa.nulls(rows, self.type)
        return pa.array(self.values.start + self.values.step * np.arange(start, start + rows))

    def check_usable(self, asked: Iterable[Asked]) -> None:
        if self.values is not None:
            return
        for column in asked:
            is_needed = not column.may_be_skipped and column.path != EVERY_COLUMN.path
            if is_needed and fold(column.name) == fold(self.name):
                message = (
                    f"The file lacks the values of pandas' index {show(self.name)}. Write it "
                    "again from the original frame, after reset_index()."
                )
                raise InputError("column_not_found", message, *column.path)


def range_index(schema: Any, rows: int, others: Iterable[str]) -> RangeIndex | None:
    """The index, if it has a name that no column has."""
    try:
        [index] = json.loads(schema.metadata[b"pandas"])["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        fits = len(values) == rows
    except (ValueError, LookupError, TypeError, OverflowError):
        return None
    if name is None or fold(str(name)) in map(fold, [*schema.names, *others]):
        return None
    is_int64 = all(-(2**63) <= end < 2**63 for end in (values.start, values.stop, values.step))
    return RangeIndex(str(name), values if fits and is_int64 else None)
