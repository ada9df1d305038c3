"""What fastexcel does not tell of an xlsx, read from its XML.

That is its size in memory, hidden sheets, merged ranges, rows of totals, and cells that hold an
error or a formula with no saved value, which fastexcel would take for blanks or 0.
"""

import io
import posixpath
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any
from xml.etree import ElementTree

import numpy as np

from fourfold.limits import check_inflated, in_force
from fourfold.readers.tables.formats.unsupported import describe_archive
from fourfold.readers.tables.raw import unreadable

# The reader holds a sheet as a full rectangle, however few of its cells are filled.
BYTES_PER_CELL = 16

SHARED_INDEX = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>\s*+(\d{1,9})""")


NOT_A_WORKBOOK = "The file is a zip archive, but not a readable xlsx workbook."


# Starts the text of a cell that has no value. It is a private-use character.
NO_VALUE = "\ue000"
MARK = NO_VALUE.encode()

FORMULA = rb"<(?:\w+:)?f\b[^<]*+(?:</(?:\w+:)?f>)?"
ERROR_CELL = re.compile(rb' t="e"([^<]*+(?:%b)?<(?:\w+:)?v>)' % FORMULA)
CELL = (
    rb'<(?P<prefix>\w+:|)c\b(?=[^<>]*? r="(?P<column>[A-Z]{1,3})\d|)(?P<fields>[^<>]*+)>\s*+'
    rb"(?P<formula>%b)\s*+(?P<saved><(?:\w+:)?v ?/>|<(?:\w+:)?v>(?P<value>[^<]*+)</(?:\w+:)?v>)?"
    rb"\s*+</(?:\w+:)?c>"
)
FORMULA_CELL = re.compile(CELL % FORMULA)
ANY_CELL = re.compile(CELL % (rb"(?:%b)?" % FORMULA))
ARRAY = re.compile(rb'<[^<>]* t="array" ref="[A-Z]+\d+:([A-Z]{1,3})\d')
PLACEHOLDERS = (None, b"", b"0", b"0.0")
FEW_FORMULAS = 10
Series = tuple[bytes, bytes]
"""A formula that is filled down: its column, and its text without the rows' numbers."""


RANGE = re.compile(
    rb"""mergeCell\s[^<>]{0,200}?ref\s*=\s*["']\$?([A-Z]{1,3})\$?(\d{1,9}):\$?[A-Z]+\$?(\d{1,9})"""
)
MOST_HEADER_LINES = 3


@dataclass(frozen=True)
class Contents:
    sheets: Mapping[str, bytes]
    """Each sheet's XML, by its name."""
    totals: Mapping[str, list[tuple[int, range]]]
    """Each sheet's rows that its tables declare as totals, with their columns. Both from 0."""
    hidden: set[str]
    is_calculated: bool


def checked_archive(content: bytes) -> tuple[bytes, Contents]:
    """The workbook, with the cells that have no value as marked text, and what it holds."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_inflated(sum(entry.file_size for entry in archive.infolist()))
        parts = {}
        for entry in archive.infolist():
            # Reading stops at the declared size. If that is wrong, the checksum fails.
            with archive.open(entry) as member:
                parts[entry.filename] = member.read(entry.file_size + 1)
    sheets = {name: part for name, part in parts.items() if b"sheetData" in part}
    if not sheets:
        raise unreadable(describe_archive(parts))
    _check_cells(list(parts.values()), list(sheets.values()))

    contents, rewritten = _contents_of(parts), io.BytesIO()
    with zipfile.ZipFile(rewritten, "w") as archive:
        for name, part in parts.items():
            archive.writestr(
                name,
                _with_no_values_marked(part, contents.is_calculated) if name in sheets else part,
            )
    return rewritten.getvalue(), contents


def _check_cells(parts: list[bytes], sheets: list[bytes]) -> None:
    """Bound the rectangles of cells, and shared text once it is written out in every cell."""
    shared, total = [0], 0
    for part in parts:
        if re.search(rb"<(?:\w+:)?sst\b", part[:1000]):
            shared = list(map(len, re.split(rb"<(?:\w+:)?si\b", part)[1:])) or shared
    for sheet in sheets:
        total += BYTES_PER_CELL * _rectangle(sheet)
        if max(shared) * sheet.count(b"v>") // 2 > in_force().max_body_bytes:
            for index in SHARED_INDEX.finditer(sheet):
                with suppress(IndexError):
                    total += shared[int(index[1])]
        check_inflated(total, bodies=2)


def _rectangle(sheet: bytes) -> int:
    """An upper bound on rows × columns. A cell that is only formatted does not count."""
    unaddressed = re.compile(rb"<(?:\w+:)?c\b(?! r=)")
    # A cell without an address follows the one before it, so then every address counts.
    follows = unaddressed.search(sheet)
    least_letters = 0 if follows else 1
    address = rb"""r\s*+=\s*+["']([A-Za-z]{%d,20}+)0*+(\d{1,20}+)""" % least_letters
    filled = b"" if follows else rb'(?!"(?: s="\d+")?(?: t="n")? ?(?:/>|></c>))'
    letters, height = set(), 0
    for match in re.finditer(address + filled, sheet):
        letters.add(match[1])
        height = max(height, int(match[2]))
    width = max(map(_column_number, letters), default=0)
    if follows:
        width += max(len(unaddressed.findall(row)) for row in sheet.split(b"row>"))
        height += len(re.findall(rb"<(?:\w+:)?row\b(?! r=)", sheet))
    return width * height


def _contents_of(parts: Mapping[str, bytes]) -> Contents:
    parts = {name.replace("\\", "/").lower(): part for name, part in parts.items()}
    sheets, totals, hidden = {}, {}, set()
    try:
        book = ElementTree.fromstring(parts["xl/workbook.xml"])
        links = ElementTree.fromstring(parts["xl/_rels/workbook.xml.rels"])
        targets = {link.get("Id"): link.get("Target", "").lower() for link in links}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            fields = {key.rpartition("}")[2]: value for key, value in sheet.items()}
            path = posixpath.normpath(posixpath.join("/xl", targets.get(fields["id"], "")))
            sheets[fields["name"]] = parts.get(path[1:], b"")
            totals[fields["name"]] = list(_totals_of(path, parts))
            if fields.get("state", "visible") != "visible":
                hidden.add(fields["name"])
    except (ElementTree.ParseError, LookupError, ValueError):
        raise unreadable(NOT_A_WORKBOOK) from None
    # Excel, which alone writes a calculation chain, and LibreOffice both save formulas' values.
    is_deferred = any(map(_defers_calculation, book.iterfind("{*}calcPr")))
    return Contents(sheets, totals, hidden, "xl/calcchain.xml" in parts or not is_deferred)


def _totals_of(sheet_path: str, parts: Mapping[str, bytes]) -> Iterator[tuple[int, range]]:
    folder, name = posixpath.split(sheet_path)
    for link in ElementTree.fromstring(parts.get(f"{folder[1:]}/_rels/{name}.rels", b"<none/>")):
        if not link.get("Type", "").endswith("/table"):
            continue
        path = posixpath.normpath(posixpath.join(folder, link.attrib["Target"].lower()))
        table = ElementTree.fromstring(parts[path[1:]])
        if table.get("totalsRowCount", "0") != "0":
            (left, _), (right, last) = re.findall(
                rb"([A-Z]+)\$?(\d+)", table.attrib["ref"].encode()
            )
            yield int(last) - 1, range(_column_number(left) - 1, _column_number(right))


def _defers_calculation(settings: ElementTree.Element) -> bool:
    """Whether the writer left its formulas to the program that opens the file."""
    on_load, on_save = settings.get("fullCalcOnLoad"), settings.get("calcOnSave")
    return on_load in ("1", "true") or on_save in ("0", "false")


def _with_no_values_marked(sheet: bytes, is_calculated: bool) -> bytes:
    """The sheet, with errors and uncalculated formulas as text that starts with `NO_VALUE`."""
    sheet = ERROR_CELL.sub(rb' t="str"\1' + MARK, sheet)
    if b"<f" not in sheet and b":f" not in sheet:
        return sheet
    unfilled, spilled = (set(), set()) if is_calculated else _placeholders(sheet)

    def mark(cell: re.Match[bytes]) -> bytes:
        if cell["formula"]:
            is_empty_text = cell["saved"] and b' t="str"' in cell["fields"]
            is_placeholder = cell["value"] in PLACEHOLDERS and _series_of(cell) in unfilled
            lacks_value = is_placeholder or not (cell["value"] or is_empty_text)
        else:
            is_plain_zero = cell["value"] == b"0" and b" t=" not in cell["fields"]
            lacks_value = is_plain_zero and _column_number(cell["column"] or b"") in spilled
        if not lacks_value:
            return cell[0]
        prefix, fields = cell["prefix"], re.sub(rb' t="\w*"', b"", cell["fields"])
        value = b"<%bv>%ba formula with no saved value</%bv>" % (prefix, MARK, prefix)
        return b'<%bc%b t="str">%b</%bc>' % (prefix, fields, value, prefix)

    cells = ANY_CELL if spilled else FORMULA_CELL
    return cells.sub(mark, sheet)


def _series_of(cell: re.Match[bytes]) -> Series:
    return cell["column"], re.sub(rb"<[^>]*>|\d+", b"", cell["formula"])


def _placeholders(sheet: bytes) -> tuple[set[Series], set[int]]:
    """The series whose results were not saved, and the columns that their arrays reach.

    A program may work out the results itself and save them, and then some are rightly 0.
    """
    formulas: Counter[Series] = Counter()
    results: Counter[Series] = Counter()
    arrays = []
    for cell in FORMULA_CELL.finditer(sheet):
        is_saved = cell["value"] not in PLACEHOLDERS
        formulas[series := _series_of(cell)] += 1
        results[series] += is_saved
        # Only an array's first cell has the formula. The others are saved as a plain 0.
        if cell["column"] and not is_saved and (array := ARRAY.match(cell["formula"])):
            arrays.append((_column_number(cell["column"]), _column_number(array[1])))
    spilled: set[int] = set()
    reached = 0
    for first, last in sorted(arrays):
        spilled.update(range(max(first, reached), last + 1))
        reached = max(reached, last)
    # One result among many formulas shows nothing about the others.
    unfilled = {s for s, size in formulas.items() if results[s] < (2 if size > FEW_FORMULAS else 1)}
    return unfilled, spilled


def _column_number(letters: bytes) -> int:
    """A is 1."""
    return reduce(lambda number, letter: 26 * number + letter % 32, letters, 0)


class Merges:
    """A range's value is copied down, but never across.

    Otherwise a banner that spans y_true and y_pred would count as a correct prediction.
    """

    def __init__(self, sheet: bytes, margin: int) -> None:
        """`margin` counts the empty columns on the left, which the reader leaves out."""
        # For each column, from a range's first row to its last.
        self.ranges: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for match in RANGE.finditer(sheet):
            place = _column_number(match[1]) - 1 - margin
            self.ranges[place][int(match[2]) - 1] = int(match[3]) - 1

    def with_header_on_one_line(self, top_rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
        """The first rows, with a header of several merged lines put on its last line."""
        rows = list(top_rows)
        for index, row in enumerate(rows):
            ends = [self.ranges[place].get(index) for place, cell in enumerate(row) if cell]
            if None in ends:
                continue
            last = min((end for end in ends if end and end > index), default=len(rows))
            if last < min(len(rows), index + MOST_HEADER_LINES):
                rows[last] = [own or upper for own, upper in zip(rows[last], row, strict=True)]
                rows[index] = [""] * len(row)
        return rows

    def take(self, batch: Mapping[int, Any], rows: Any) -> dict[int, Any]:
        """These rows of each column. One inside a range gets the range's value."""
        return {
            place: column.take(self._sources(place, rows)).fill_null("")
            for place, column in batch.items()
        }

    def _sources(self, place: int, rows: Any) -> Any:
        """The row that stores each row's value. The work does not grow with a range's size."""
        # A range that starts above the data is a title or a header.
        ranges = [each for each in self.ranges[place].items() if len(rows) and each[0] >= rows[0]]
        if not ranges:
            return rows
        firsts, lasts = np.array(sorted(ranges)).T
        nearest = np.searchsorted(firsts, rows, side="right") - 1
        return np.where((nearest >= 0) & (rows <= lasts[nearest]), firsts[nearest], rows)
