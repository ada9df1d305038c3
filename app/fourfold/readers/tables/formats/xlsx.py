"""Excel workbooks (xlsx)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.errors import InputError, show, show_some
from fourfold.readers.tables.columns import EVERY_COLUMN, Asked
from fourfold.readers.tables.formats.header import (
    MOST_TITLE_ROWS,
    best_header,
    likely_header,
    locate_in,
    numbered_header,
)
from fourfold.readers.tables.formats.xlsx_xml import (
    NO_VALUE,
    NOT_A_WORKBOOK,
    Contents,
    Merges,
    checked_archive,
)
from fourfold.readers.tables.raw import RawTable, unreadable

MOST_SHEETS = 100
# LibreOffice keeps a saved 0 unless it is told to calculate everything.
RECALCULATE = (
    "Correct it or recalculate all formulas (Ctrl+Alt+F9 in Excel; Data > Calculate > "
    "Recalculate Hard in LibreOffice), and save the workbook."
)


@dataclass(frozen=True)
class Sheet:
    """A sheet that holds the asked columns, with every cell as text."""

    name: str
    cells: Any
    merges: Merges
    header: Sequence[str]
    first_row: int
    positions: dict[Asked, list[int]]
    totals: Sequence[int] = ()


def read_workbook(content: bytes, asked: Sequence[Asked], sheet: str, has_header: bool) -> RawTable:
    content, contents = checked_archive(content)
    try:
        book = fastexcel.read_excel(content)
        names = _sheet_names(book.sheet_names, contents.hidden, sheet)
        found = _find_sheet(book, contents, asked, names, has_header)
        return _read_sheet(book, found, is_preview=EVERY_COLUMN in asked)
    except BaseException as error:
        # A panic in the reader's Rust is no Exception, and its class cannot be imported.
        panic = type(error).__name__ == "PanicException"
        if not (panic or isinstance(error, fastexcel.FastExcelError)):
            raise
        raise unreadable(NOT_A_WORKBOOK) from None


def _sheet_names(names: list[str], hidden: set[str], wanted: str) -> list[str]:
    """The sheets to search: the one that is named, or else all that are visible."""
    visible = [name for name in names if name not in hidden]
    if wanted and wanted in names:
        return [wanted]
    if not wanted and 0 < len(visible) <= MOST_SHEETS:
        return visible
    raise InputError("invalid_value", f"must name one of {show_some(names, 20)}.", "sheet")


def _load(book: fastexcel.ExcelReader, name: str, dtype: Any) -> Any:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _find_sheet(
    book: fastexcel.ExcelReader,
    contents: Contents,
    asked: Sequence[Asked],
    names: list[str],
    has_header: bool,
) -> Sheet:
    """The one sheet that holds the asked columns, or for a preview the longest."""
    found: dict[str, Sheet] = {}
    misses: list[tuple[int, InputError]] = []
    for name in names:
        loaded = _load(book, name, "string")
        cells = loaded.to_arrow()
        merges = Merges(contents.sheets.get(name, b""), _margin(loaded))
        try:
            sheet = _with_columns_located(name, cells, merges, asked, has_header)
        except InputError as error:
            placed = error.reworded(f"In the sheet {show(name)}: {error}", *error.path)
            if error.code != "column_not_found":
                raise placed from None
            misses.append((cells.num_rows * cells.num_columns, placed))
        else:
            used = {_margin(loaded) + at for places in sheet.positions.values() for at in places}
            totals = [row for row, span in contents.totals.get(name, ()) if used.intersection(span)]
            found[name] = replace(sheet, totals=totals)
    if not found:
        # The largest sheet is most likely the one that was meant.
        _, of_largest = max(misses, key=lambda miss: miss[0])
        raise of_largest
    if len(found) > 1 and EVERY_COLUMN not in asked:
        complaint = f"is required, because the sheets {show_some(found)} all hold these columns."
        raise InputError("missing_field", complaint, "sheet")
    return max(found.values(), key=lambda sheet: sheet.cells.num_rows)


def _with_columns_located(
    name: str, cells: Any, merges: Merges, asked: Sequence[Asked], has_header: bool
) -> Sheet:
    top = [column.fill_null("").to_pylist() for column in cells[: 2 * MOST_TITLE_ROWS].columns]
    rows = merges.with_header_on_one_line(list(zip(*top, strict=True))) or [()]
    header: Sequence[str]
    if has_header:
        candidates = rows[: MOST_TITLE_ROWS + 1]
        if EVERY_COLUMN in asked:
            index = likely_header(candidates) or 0
        else:
            index = best_header(asked, candidates)
        header, above, first_row = rows[index], rows[:index], index + 1
    else:
        header, above, first_row = numbered_header(cells.num_columns, asked), [], 0
    positions = locate_in(asked, header, above, rows[first_row:])
    return Sheet(name, cells, merges, header, first_row, positions)


def _read_sheet(book: fastexcel.ExcelReader, sheet: Sheet, is_preview: bool) -> RawTable:
    name, positions = sheet.name, sheet.positions
    if not positions:
        raise unreadable(f"The sheet {show(name)} is empty.")
    rows = _data_rows(sheet)
    batch = {at: sheet.cells.column(at) for places in positions.values() for at in places}
    # As text, the reader rounds numbers to nine decimals. Read them again as numbers.
    numeric = [at for column, places in positions.items() if column.is_number for at in places]
    if numeric:
        numbers = _load(book, name, "float").to_arrow()
        for at in numeric:
            batch[at] = _exact(numbers.column(at), batch[at])
    # #N/A, which a failed look-up leaves, marks a missing value as it does in CSV.
    for at, cells in batch.items():
        batch[at] = pc.replace_substring(cells, f"{NO_VALUE}#N/A", "#N/A")
    if not is_preview:
        for column, places in positions.items():
            _check_calculated(column, batch[places[0]], rows, sheet)
    return RawTable(
        positions,
        [sheet.merges.take(batch, rows)],
        sheet.header,
        lambda row: f"on line {rows[row] + 1} of the sheet {show(name)}",
        is_text=True,
        sheet=name,
        sheets=book.sheet_names[:MOST_SHEETS],
    )


def _data_rows(sheet: Sheet) -> Any:
    """The numbers of the rows under the header that are not blank, and no table's totals."""
    lengths = (
        pc.utf8_length(pc.utf8_trim_whitespace(column)).fill_null(0)
        for column in sheet.cells[sheet.first_row :].columns
    )
    rows = sheet.first_row + np.flatnonzero(reduce(pc.bit_wise_or, lengths))
    if sheet.cells.num_columns == 1 and len(rows):
        # A gap in the only column is an empty cell, and holds the later rows in their places.
        rows = np.arange(sheet.first_row, rows[-1] + 1)
    return np.setdiff1d(rows, np.array(sheet.totals, int))


def _check_calculated(column: Asked, cells: Any, rows: Any, sheet: Sheet) -> None:
    """Refuses a cell that holds an error, or a formula with no saved value."""
    place = pc.index(pc.starts_with(cells, NO_VALUE).take(rows), True).as_py()
    if place >= 0:
        row = int(rows[place])
        cell = show(cells[row].as_py().removeprefix(NO_VALUE))
        complaint = f"on line {row + 1} of the sheet {show(sheet.name)} is {cell}. {RECALCULATE}"
        raise InputError("invalid_value", complaint, *column.path)


def _margin(sheet: fastexcel.ExcelSheet) -> int:
    return min((column.absolute_index for column in sheet.selected_columns), default=0)


def _exact(numbers: Any, text: Any) -> Any:
    """Numbers written out in full, with an exponent so that no dot reads as a thousands mark."""
    written = pc.replace_substring_regex(numbers.cast(pa.string()), r"^(\d+\.\d{3})$", r"\1e0")
    # The reader turns booleans and text such as 1.500 into numbers too. Those stay as they are.
    typed = pc.match_substring_regex(text, r"^(true|false|\s*\d+\.\d\d0\s*)$")
    return pc.if_else(typed, text, pc.coalesce(written, text))
