"""One table whose columns can be asked for by name: a file, a data frame, or a stack."""

import logging
import os
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.columns import Column, Labels
from fourfold.dataset.origin import Origin, TableColumn
from fourfold.errors import InputError, is_shortage, show, within
from fourfold.labels import fold
from fourfold.metrics.counts import Codes, Mask
from fourfold.readers.arrays import arrow_errors_refused, column_names, is_a, is_frame
from fourfold.readers.rows import require_rows
from fourfold.readers.tables.columns import Asked, ambiguous, locate, names_by_path
from fourfold.readers.tables.decode.batches import (
    checked_cells,
    decode_batches,
    decode_series,
    decode_table,
    series_cells,
)
from fourfold.readers.tables.decode.decoders import Skipped
from fourfold.readers.tables.decode.ids import Ids
from fourfold.readers.tables.formats.blocks import is_large
from fourfold.readers.tables.formats.detect import (
    FileContent,
    open_content,
    option_of_format,
    read_content,
)
from fourfold.readers.tables.formats.folder import (
    partition_values,
    parts_unless_parquet,
    read_folder,
)
from fourfold.readers.tables.formats.header import check_names_are_no_values
from fourfold.readers.tables.formats.json_tables import is_one_record
from fourfold.readers.tables.formats.uniform_lines import NotUniform, read_uniform_lines
from fourfold.readers.tables.names import file_name, stems_of
from fourfold.readers.tables.nested import Route, routes_of, values_at
from fourfold.readers.tables.raw import Place, RawTable, unreadable
from fourfold.readers.tables.saved import saved_request
from fourfold.readers.tables.stack import HOW, Part, stacked
from fourfold.readers.tables.where import WHERE, Conditions, RowFilter
from fourfold.schemas.upload import Uploaded

# What the readers raise for damaged files. Their messages may quote the content.
DAMAGE = (
    pa.ArrowException,
    OSError,
    EOFError,
    UnicodeError,
    OverflowError,
    IndexError,
    struct.error,
    zlib.error,
    zipfile.BadZipFile,
    NotImplementedError,
    RuntimeError,
)

# The readers' warnings may quote a file.
for library in ("calamine", "chardet", "fastexcel"):
    logging.getLogger(library).setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class DecodedTable:
    """The columns that a table has of those asked for, with each pattern spelt out."""

    read_from: "File | Frame"
    columns: Mapping[Asked, Column | Ids]
    header: Sequence[str]
    title: str = ""
    """How a message names it."""
    place: Place | None = None
    sheet: str = ""
    is_headerless: bool = False
    findings: Mapping[str, str] = field(default_factory=dict)
    skipped: Mapping[str, str] = field(default_factory=dict)
    """What each column holds that a pattern of features found and could not use."""
    kept: Mask | None = None
    """Which of the table's rows these are, if `where` applied to it."""
    ids_left_out: Any = None
    """The ids of the rows that `where` left out, if every id has only one row."""

    @classmethod
    def of(
        cls,
        read_from: "File | Frame",
        decoded: Mapping[Asked, Column | Ids | Skipped],
        header: Sequence[str],
        row_filter: RowFilter,
    ) -> Self:
        columns = {}
        skipped = {}
        for asked, column in decoded.items():
            if isinstance(column, Skipped):
                skipped[asked.name] = column.holds
            else:
                columns[asked] = column
        return cls(
            read_from,
            columns,
            header,
            skipped=skipped,
            kept=row_filter.kept,
            ids_left_out=_ids_left_out(row_filter),
        )

    def __len__(self) -> int:
        first = next(iter(self.columns.values()))
        return len(first.texts if isinstance(first, Ids) else first)

    @property
    def rows_sent(self) -> int:
        return len(self) if self.kept is None else len(self.kept)

    @property
    def row_numbers(self) -> Codes:
        return np.arange(len(self)) if self.kept is None else np.flatnonzero(self.kept)


def _ids_left_out(row_filter: RowFilter) -> Any:
    if row_filter.kept is None or not row_filter.ids:
        return None
    ids = decode_batches(row_filter.ids, Asked(("id",), "id", "ids"))
    assert isinstance(ids, Ids)
    present = ids.texts.drop_null()
    if pc.count_distinct(present).as_py() < len(present):
        return None
    return ids.texts.filter(~row_filter.kept).drop_null()


@dataclass
class File:
    name: str
    content: bytes | Path
    """A path may be that of a folder of Parquet parts."""
    encoding: str = ""
    sheet: str = ""
    header: bool | None = None
    """Whether a text file or a sheet has a header row, if the request says."""
    _opened: FileContent | None = None
    """Kept from `request` for `read`, so that the file is parsed once."""
    _is_applied: bool = False
    """Whether the fields of a saved request have been handed on."""

    @property
    def is_folder(self) -> bool:
        return isinstance(self.content, Path) and self.content.is_dir()

    def stream(self) -> BinaryIO:
        return self.content.open("rb") if isinstance(self.content, Path) else BytesIO(self.content)

    def take_options(self, encoding: str, sheet: str, header: bool | None) -> set[str]:
        """Of the options for all files, sets the one that fits this file, and names it."""
        self.header, fitting = header, ""
        if encoding or sheet:
            with damage_refused(), self.stream() as file:
                fitting = option_of_format(file)
        self.encoding = encoding if fitting == "encoding" else ""
        self.sheet = sheet if fitting == "sheet" else ""
        return {fitting}

    def opened(self) -> FileContent:
        with self.stream() as file:
            return open_content(file, self.encoding, self.sheet)

    def request(self, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        """The fields given, and if the file is a saved request body, its own too."""
        if self.is_folder:
            return fields
        with damage_refused():
            self._opened = self.opened()
        saved = saved_request(self._opened.document)
        self._is_applied = True
        return saved.merged(fields) if saved else fields

    def read(self, asked: Sequence[Asked], where: Conditions = ()) -> DecodedTable:
        with damage_refused():
            if isinstance(self.content, Path) and self.is_folder:
                return self._decoded(read_folder(self.content, asked), where)
            self._opened = self._opened or self.opened()
            table = self._read_uniform(self._opened, asked, where)
            if table is None:
                return self._decoded(self.raw_table(asked), where)
            self._opened = None
            return table

    def _read_uniform(
        self, opened: FileContent, asked: Sequence[Asked], where: Conditions
    ) -> DecodedTable | None:
        """Large JSON Lines the quick way. Every refusal is left to the general reader."""
        if opened.is_json_lines and is_large(len(opened.content)):
            with suppress(NotUniform, InputError, pa.ArrowException):
                raw = read_uniform_lines(opened.content, asked)
                return self._decoded(replace(raw, guessed_encoding=opened.guessed_encoding), where)
        return None

    def raw_table(self, asked: Sequence[Asked]) -> RawTable:
        """Lets go of the content, so that a parsed document is freed before the decoding."""
        opened, self._opened = self._opened or self.opened(), None
        saved = None if self._is_applied else saved_request(opened.document)
        if saved and not is_one_record(saved.columns, asked):
            saved.refuse_unused(asked)
        return read_content(opened, self.sheet, asked, has_header=self.header is not False)

    def _decoded(self, raw: RawTable, where: Conditions) -> DecodedTable:
        row_filter = RowFilter(where)
        raw = row_filter.applied_to(raw)
        places = {
            path: TableColumn(names, raw.place)
            for path, names in names_by_path(raw.positions).items()
        }
        with Origin(places).placing():
            columns = decode_table(raw)
        table = DecodedTable.of(self, columns, raw.header, row_filter)
        if raw.is_text and self.header is None:
            check_names_are_no_values(columns)
        findings = {}
        if raw.guessed_encoding and _has_non_ascii_labels(columns.values()):
            findings["encoding_guessed"] = (
                f"The file is not Unicode, and was read as {raw.guessed_encoding}. If any letters "
                "look wrong, set encoding (cp1252 is usual in Western Europe), or save the file as "
                "UTF-8."
            )
        return replace(
            table,
            place=raw.place,
            sheet=raw.sheet,
            is_headerless=raw.is_text and self.header is False,
            findings=findings,
        )


@dataclass(frozen=True)
class Frame:
    """A pandas, Polars or Arrow table."""

    frame: Any
    name: str = ""

    def read(self, asked: Sequence[Asked], where: Conditions = ()) -> DecodedTable:
        row_filter = RowFilter(where)
        with arrow_errors_refused():
            names = column_names(self.frame)
            routes = self._locate(asked, names)
            frame = self._filtered(routes, names, row_filter)
            columns = {}
            for column, route in routes.items():
                if column.path[0] == WHERE:
                    continue
                series = frame[names[route.position]]
                with within(*column.path):
                    require_rows(len(series))
                columns[column] = decode_series(series, route.steps, column)
            table = DecodedTable.of(self, columns, list(map(str, names)), row_filter)
        if table.kept is None:
            return table
        rows = table.row_numbers
        return replace(table, place=lambda row: f"at position {rows[row]}")

    def raw_table(self, asked: Sequence[Asked]) -> RawTable:
        names, batch = column_names(self.frame), {}
        routes = self._locate(asked, names)
        for place, (column, route) in enumerate(routes.items()):
            cells = values_at(series_cells(self.frame[names[route.position]]), route.steps)
            batch[place] = cells if isinstance(cells, list) else checked_cells(cells, column)
        positions = {column: [place] for place, column in enumerate(routes)}
        return RawTable(positions, [batch], list(map(str, names)))

    def _locate(self, asked: Sequence[Asked], names: list[Any]) -> dict[Asked, Route]:
        header = list(map(str, names))
        routes = routes_of(asked, header, lambda at: series_cells(self.frame[names[at]]))
        chosen = {}
        for column, places in locate(asked, [route.name for route in routes]).items():
            # Of names that differ only in case or spacing, the one that is spelt as asked wins.
            exact = [place for place in places if routes[place].name == column.name]
            candidates = exact or places
            if len(candidates) > 1:
                raise ambiguous(column)
            chosen[column] = routes[candidates[0]]
        return chosen

    def _filtered(
        self, routes: Mapping[Asked, Route], names: list[Any], row_filter: RowFilter
    ) -> Any:
        def cells_of(column: Asked) -> Any:
            route = routes[column]
            return values_at(series_cells(self.frame[names[route.position]]), route.steps)

        tested = {column: cells_of(column) for column in routes if column.path[0] == WHERE}
        if not tested:
            return self.frame
        mask = row_filter.rows_of(tested)
        row_filter.check_any_kept()
        row_filter.ids += [cells_of(column) for column in routes if column.path == ("id",)]
        if is_a(self.frame, "pandas", "DataFrame"):
            return self.frame[mask]
        return self.frame.filter(mask)


@dataclass
class Stack(File):
    """Tables whose rows are stacked. They share the options that a single file would have."""

    tables: Sequence[File | Frame] = ()
    constants: Sequence[Mapping[str, Any]] = ()
    """For each, the columns that its name and its folders stand for."""

    @classmethod
    def of(cls, tables: Sequence[File | Frame], partitions: Sequence[Mapping[str, Any]]) -> Self:
        names = stems_of([table.name for table in tables], "table")
        if len(set(names)) < len(names):
            names = [f"{name} {number}" for number, name in enumerate(names, 1)]
        constants = [{"file": name, **own} for name, own in zip(names, partitions, strict=True)]
        return cls("", b"", tables=tables, constants=constants)

    def request(self, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        return fields

    def take_options(self, encoding: str, sheet: str, header: bool | None) -> set[str]:
        self.header = header
        files = [table for table in self.tables if isinstance(table, File)]
        return set().union(*(file.take_options(encoding, sheet, header) for file in files))

    def read(self, asked: Sequence[Asked], where: Conditions = ()) -> DecodedTable:
        parts = [self._part(*each, asked) for each in zip(self.tables, self.constants, strict=True)]
        with damage_refused():
            return self._decoded(stacked(parts), where)

    def _part(self, table: File | Frame, named: Mapping[str, Any], asked: Sequence[Asked]) -> Part:
        values = {fold(name): value for name, value in named.items()}
        constants = {each: values[fold(each.name)] for each in asked if fold(each.name) in values}
        wanted = [replace(each, optional=True) if each in constants else each for each in asked]
        name = file_name(table.name) or named["file"]
        if isinstance(table, File):
            table = replace(table, header=self.header)
        try:
            with damage_refused():
                return Part.of(name, table.raw_table(wanted), constants)
        except InputError as error:
            how = f" {HOW}" if error.code == "column_not_found" else ""
            raise error.reworded(f"In {show(name)}: {error}{how}", *error.path) from None


def open_stack(given: Sequence[object]) -> Stack:
    tables = list(map(open_table, given))
    if any(isinstance(t, Stack) or (isinstance(t, File) and t.is_folder) for t in tables):
        raise InputError("invalid_value", "may be several files or one folder, but not both.")
    return Stack.of(tables, [{}] * len(tables))


def path_of(given: object) -> str:
    """As it was given. A data frame has none."""
    if isinstance(given, File | Uploaded):
        return given.name
    return str(given) if isinstance(given, str | os.PathLike) else ""


def open_table(given: object, encoding: str = "", sheet: str = "") -> File | Frame:
    """Only Python and the command give paths: a form's files are `Uploaded`."""
    if isinstance(given, File | Frame):
        return given
    if isinstance(given, Uploaded):
        return File(given.name, given.content, encoding, sheet)
    if is_frame(given):
        return Frame(given)
    if not isinstance(given, str | os.PathLike):
        complaint = "must be a pandas, Polars or Arrow table, or a file's path"
        raise InputError("invalid_value", f"is {show(given)}, but {complaint}.")
    path = Path(given).expanduser()
    try:
        if path.is_dir() and (parts := parts_unless_parquet(path)):
            files = [File(str(part), path / part) for part in parts]
            return Stack.of(files, partition_values(parts))
        if path.is_dir():
            if encoding or sheet:
                field = "encoding" if encoding else "sheet"
                raise InputError("conflicting_options", f"The {field} does not apply to a folder.")
            return File(str(given), path)
        with path.open("rb") as file:
            # A pipe can be read only once.
            return File(str(given), path if file.seekable() else file.read(), encoding, sheet)
    except OSError as error:
        if is_shortage(error):
            raise
        message = f"{show(path.name)} cannot be read: {error.strerror}."
        raise InputError("unreadable_file", f"The file {message}") from None


@contextmanager
def damage_refused() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        if isinstance(error, MemoryError) or is_shortage(error):
            raise
        cause = "Is it damaged or cut short"
        if isinstance(error, pa.ArrowNotImplementedError):
            cause += ", or does a column have a type that Arrow lacks, such as a 128-bit integer"
        raise unreadable(f"The file cannot be read. {cause}?") from None


def _has_non_ascii_labels(columns: Iterable[object]) -> bool:
    """Whether the report would be any different in another encoding."""
    labels = (column for column in columns if isinstance(column, Labels))
    return any(not str(value).isascii() for column in labels for value in column.values)
