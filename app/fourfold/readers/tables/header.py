"""Whether the row that holds the asked names is really the header of a sheet or a text file."""

import re
from collections.abc import Mapping, Sequence

from fourfold.errors import InputError
from fourfold.labels import fold
from fourfold.readers.tables.source import EVERY_COLUMN, Asked, locate, unreadable

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
FRACTION = re.compile(r"-?\d*[.,]\d+")
COUNT = re.compile(r"\s*\d+(\.0+)?\s*")
MATRIX = (
    "If this is a confusion matrix, send its counts, without totals, to the counts route "
    "(/v1/evaluate/counts, or fourfold.evaluate_counts), which takes actual classes as rows."
)

Rows = Sequence[Sequence[str]]


def locate_in(
    asked: Sequence[Asked], header: Sequence[str], above: Rows, below: Rows
) -> dict[Asked, list[int]]:
    """Where each column stands. `below` holds the first rows under the header."""
    try:
        positions = locate(asked, header)
    except InputError as error:
        if error.code == "column_not_found" and _is_matrix([header, *below]):
            raise InputError(error.code, f"{error} {MATRIX}", *error.path) from None
        raise
    places = [each[0] for column, each in positions.items() if column.kind != "ids"]
    is_data = _is_data(header, below, positions)
    # Whoever types the columns' names has seen that they are names.
    is_data |= EVERY_COLUMN in asked and _holds_values(header, below)
    if is_data or _has_data(above, below, places, len(header)):
        raise unreadable(
            "The row that holds the columns' names stands among rows of data, or is one itself. "
            "Put a header such as y_true,y_pred above all the data, and name those columns."
        )
    return positions


def _is_data(header: Sequence[str], below: Rows, positions: Mapping[Asked, list[int]]) -> bool:
    """Whether the truth is named by one of its own numbers, and not by pandas' 0, 1, 2."""
    truths = [places[0] for column, places in positions.items() if column.path == ("y_true",)]
    if len(truths) != 1 or not NUMBER.fullmatch(name := fold(header[truths[0]])):
        return False
    is_below = any(fold(row[truths[0]]) == name for row in below if len(row) == len(header))
    return is_below and not _is_numbered(header)


def _is_numbered(header: Sequence[str]) -> bool:
    numbers = [fold(cell) for cell in header if NUMBER.fullmatch(fold(cell))]
    return bool(numbers) and numbers == list(map(str, range(len(numbers))))


def _holds_values(header: Sequence[str], below: Rows) -> bool:
    """Whether each of several names is a fraction or a cell from below. One may be, as "spam"."""
    if len(header) < 2 or _is_numbered(header):
        return False
    seen = {cell.strip() for row in below for cell in row} - {""}
    return all(name.strip() in seen or FRACTION.fullmatch(name.strip()) for name in header)


def _has_data(above: Rows, below: Rows, places: list[int], width: int) -> bool:
    """Whether, in every asked column, some title row holds what the rows of data do."""

    def shapes(row: Sequence[str]) -> list[str]:
        cells = (fold(row[place]) for place in places)
        return ["0" if NUMBER.fullmatch(cell) else cell for cell in cells]

    titles = [shapes(row) for row in above if len(row) == width]
    if not titles or not places:
        return False
    seen = {shape for row in below if len(row) == width for shape in shapes(row)} - {""}
    return any(map(seen.issuperset, titles))


def _is_matrix(rows: Rows) -> bool:
    """A square of counts, with or without names above it and beside it."""
    rows = [row for row in rows if any(row)]
    width = len(rows[-1]) if rows else 0
    for size in (width, width - 1):
        if size >= 2 and size <= len(rows) <= size + 2:
            cells = [cell for row in rows[-size:] for cell in row[-size:]]
            if len(cells) == size**2 and all(map(COUNT.fullmatch, cells)):
                return True
    return False
