"""Tables in JSON, with the parser of JSON requests, so that values mean exactly the same."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

import jiter
import numpy as np

from fourfold.errors import InputError, shorten, show
from fourfold.labels import fold
from fourfold.metrics.counts import Codes
from fourfold.readers.json_text import check_containers
from fourfold.readers.tables.arrow_types import BRACKETS
from fourfold.readers.tables.columns import Asked, locate, matcher
from fourfold.readers.tables.formats.blocks import line_blocks
from fourfold.readers.tables.formats.header import MATRIX
from fourfold.readers.tables.nested import leads_into, routes_of, values_at
from fourfold.readers.tables.raw import Place, RawTable, in_row, unreadable
from fourfold.readers.tables.saved import saved_request

FORMAT = "A JSON file holds an object per line, an array of objects, or an object of columns."
# Group 1 is an escaped backslash or a surrogate pair, which stay. The rest is a lone surrogate.
SURROGATES = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def parse_document(text: bytes) -> object:
    """The one value that the text holds, or None for JSON Lines."""
    check_containers(text)
    has_several_lines = re.match(rb"\s*+[^\n]++\n\s*+\S", text)
    if has_several_lines:
        # It is JSON Lines if the first line is a whole value.
        with suppress(ValueError):
            _parsed(next(_lines(text))[1])
            return None
    try:
        return _parsed(text)
    except ValueError as error:
        raise unreadable(f"The JSON cannot be read: {shorten(str(error), 160)}. {FORMAT}") from None


def _parsed(text: bytes) -> object:
    try:
        return jiter.from_json(text, catch_duplicate_keys=True)
    except ValueError:
        # Text that was cut in the middle of an emoji ends in half of one.
        whole = SURROGATES.sub(lambda found: found[1] or rb"\ufffd", text)
        if whole == text:
            raise
    return jiter.from_json(whole, catch_duplicate_keys=True)


def read_json(text: bytes, document: Any, asked: Sequence[Asked]) -> RawTable:
    on_line = line_finder(text)
    if document is None:
        return _from_records(parsed_lines(text), asked, on_line)
    if isinstance(document, list):
        return _from_records(document, asked, in_row)
    if records := _keyed_records(document, asked):
        keys = list(document)
        return _from_records(records, asked, lambda row: f"at the key {show(keys[row])}")
    if is_one_record(document, asked):
        return _from_records([document], asked, on_line)
    # pandas' orient="table" and orient="split".
    if document.keys() == {"schema", "data"} and isinstance(document["data"], list):
        return _from_records(document["data"], asked, in_row)
    if document.keys() - {"index"} == {"columns", "data"}:
        return _from_records(_split_records(document), asked, in_row)
    saved = saved_request(document)
    return _from_columns(saved.columns if saved else document, asked)


def _keyed_records(document: Mapping[str, Any], asked: Sequence[Asked]) -> list[object]:
    """The records of an object whose keys are ids, or none if its keys are columns' names."""
    named = [c for c in asked if not c.optional and c.kind != "ids" and c.name != "*"]
    if any(map(_wanted(named), document)):
        return []
    values = list(document.values())
    if all(isinstance(value, dict) for value in values):
        # A preview asks for no names, but a table has more rows than columns, or numbered ones.
        are_rows = all(map(str.isdecimal, document)) or len(values) > max(map(len, values))
        if not (named or are_rows):
            return []
        return [{"id": key} | each for key, each in document.items()]
    # Joined on its keys, an object may hold each id's one value with no record around it.
    is_joined = any(column.path == ("id",) and fold(column.name) == "id" for column in asked)
    is_flat = not any(isinstance(value, dict) for value in values)
    if is_joined and is_flat and len(named) == 1 and document.keys().isdisjoint(("id", "columns")):
        return [{"id": key, named[0].name: value} for key, value in document.items()]
    return []


def is_one_record(document: Mapping[str, Any], asked: Sequence[Asked]) -> bool:
    """Whether an object is JSON Lines of a single line, and not columns."""
    values = {fold(key): value for key, value in document.items()}
    for column in asked:
        value = values.get(fold(column.name), {})
        if not isinstance(value, list | dict | None):
            return True
        if column.kind == "tags" and isinstance(value, list) and not column.separator:
            return not any(isinstance(each, list) or str(each)[:1] == "[" for each in value)
    return not any(isinstance(value, list | dict) for value in values.values())


def _lines(text: bytes) -> Iterator[tuple[int, bytes]]:
    lines = chain.from_iterable(map(io.BytesIO, line_blocks(text)))
    return ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())


def line_finder(text: bytes) -> Place:
    @cache
    def numbers() -> Codes:
        return np.fromiter((number for number, _ in _lines(text)), np.int64)

    return lambda row: f"on line {numbers()[row]}"


def parsed_lines(text: bytes) -> Iterator[object]:
    for number, line in _lines(text):
        try:
            yield _parsed(line)
        except ValueError as error:
            reason = shorten(str(error).partition(" at line ")[0], 160)
            message = f"The JSON on line {number} cannot be read: {reason}. {FORMAT}"
            raise unreadable(message) from None


def _split_records(document: Mapping[str, Any]) -> Iterator[object]:
    try:
        names = list(map(str, document["columns"]))
        if len(set(names)) < len(names):
            raise unreadable("Several columns have one name. Rename them.")
        for row in document["data"]:
            yield dict(zip(names, row, strict=True))
    except InputError:
        raise
    except (TypeError, ValueError):
        raise unreadable("Each row of data must be a list with a value for each column.") from None


def _wanted(asked: Sequence[Asked]) -> Callable[[str], bool]:
    tests = [(column, matcher(column)) for column in asked]
    return lambda key: any(fits(fold(key)) or leads_into(column, key) for column, fits in tests)


def _from_records(records: Iterable[object], asked: Sequence[Asked], place: Place) -> RawTable:
    is_wanted = _wanted(asked)
    keys: dict[str, None] = {}
    columns: dict[str, list[Any]] = {}
    spellings: set[str] = set()
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            hint = f" {MATRIX}" if isinstance(record, list) else ""
            raise unreadable(f"There is {show(record)} {place(row)}. {FORMAT}{hint}")
        # Writers leave out null fields, so any record may bring a new key.
        if not record.keys() <= keys.keys():
            for key in [key for key in record if key not in keys]:
                keys[key] = None
                if is_wanted(key):
                    columns[key] = [None] * row
                    spellings.add(fold(key))
            if len(columns) > 2 * len(spellings) + 2:
                raise unreadable(f"Keys are spelt in too many ways, as {place(row)}.")
        for key, column in columns.items():
            column.append(record.get(key))
    return _raw_table(list(keys), columns, asked, place)


def _from_columns(document: Mapping[str, Any], asked: Sequence[Asked]) -> RawTable:
    is_wanted = _wanted(asked)
    header = [key for key, value in document.items() if value is not None]
    columns = {key: document[key] for key in header if is_wanted(key)}
    if columns and all(isinstance(column, dict) for column in columns.values()):
        # pandas keys each value by its row's index.
        index = list(dict.fromkeys(chain.from_iterable(columns.values())))
        columns = {key: list(map(column.get, index)) for key, column in columns.items()}
        return _raw_table(header, columns, asked, lambda row: f"at the key {show(index[row])}")
    for key, column in columns.items():
        first = next(iter(columns))
        if not isinstance(column, list):
            raise unreadable(f"The column {show(key)} is {show(column)}, not a list. {FORMAT}")
        if len(column) != len(columns[first]):
            sizes = f"{len(column):,} values and {show(first)} has {len(columns[first]):,}"
            message = f"The column {show(key)} has {sizes}. Give each one value per row."
            raise InputError("length_mismatch", message, "file")
    return _raw_table(header, columns, asked, in_row)


def _plain(cells: list[Any]) -> list[Any]:
    """Spark's "NaN" among numbers becomes None, and pandas' intervals become text."""
    first = next((cell for cell in cells if cell is not None and cell != "NaN"), None)
    if isinstance(first, float) and "NaN" in cells:
        return [None if cell == "NaN" else cell for cell in cells]
    return list(map(_interval_text, cells)) if isinstance(first, dict) else cells


def _interval_text(cell: Any) -> Any:
    if isinstance(cell, dict) and {"left", "right", "closed"} <= cell.keys():
        opening, closing = BRACKETS.get(str(cell["closed"]), ("(", "]"))
        return f"{opening}{cell['left']}, {cell['right']}{closing}"
    return cell


def _raw_table(
    header: list[str],
    columns: Mapping[str, list[Any]],
    asked: Sequence[Asked],
    place: Place,
) -> RawTable:
    routes = routes_of(asked, header, lambda position: columns.get(header[position], []))
    positions = locate(asked, [route.name for route in routes])
    used = {at: routes[at] for places in positions.values() for at in places}
    batch = {at: _plain(values_at(columns[header[r.position]], r.steps)) for at, r in used.items()}
    return RawTable(positions, [batch], header, place)
