"""Finding the header row of a sheet or a text file, and checking that it is not a row of data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from fourfold.dataset.columns import Labels, Numbers
from fourfold.errors import Fix, InputError, show
from fourfold.labels import fold
from fourfold.readers.tables.columns import EVERY_COLUMN, NAME_THEM, Asked, locate, matcher

# Title rows above the header.
MOST_TITLE_ROWS = 100
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
FRACTION = re.compile(r"-?\d*[.,]\d+")
COUNT = re.compile(r"\s*\d+(\.0+)?\s*")
MATRIX = (
    "If this is a confusion matrix, send its counts, without totals, to the counts route "
    "(/v1/evaluate/counts, or fourfold.evaluate_counts), which takes actual classes as rows."
)

NO_HEADER = (
    'If the file has no header row, set "header": false; its columns are then 0, 1 and so on. '
    "Otherwise name the right ones."
)

Rows = Sequence[Sequence[str]]


def likely_header(rows: Rows) -> int | None:
    """With no names to look for: the first row that is mostly filled and as wide as the next."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = median(filled or [0])
    for index, row in enumerate(rows):
        named = filled[index]
        if len(row) == 2 and not row[0].strip():
            # An index, whose name is empty, and one column.
            named += 1
        below = rows[min(index + 1, len(rows) - 1)]
        # R writes no header cell for its row names, so the rows below may be one cell wider.
        if named >= 2 and named > usual / 2 and len(below) - len(row) in (0, 1):
            return index
    return None


def best_header(asked: Sequence[Asked], rows: Iterable[Sequence[str]]) -> int:
    """The first row that holds every required column, or else the closest, for the error."""
    required = [column for column in asked if not column.optional]
    plain = {fold(column.name) for column in required if "*" not in column.name}
    patterns = [matcher(column) for column in required if "*" in column.name]
    best, best_fit = 0, (0, 0)
    for index, row in enumerate(rows):
        names = set(map(fold, row)) - {""}
        held = len(plain & names) + sum(any(map(fits, names)) for fits in patterns)
        if held == len(plain) + len(patterns):
            return index
        # A title that is padded with empty cells does not count as wide.
        width = len(row) if len(names) > 1 else len(names)
        if (held, width) > best_fit:
            best, best_fit = index, (held, width)
    return best


def locate_in(
    asked: Sequence[Asked], header: Sequence[str], above: Rows, below: Rows
) -> dict[Asked, list[int]]:
    """Where each column stands. `below` holds the first rows under the header."""
    try:
        positions = locate(asked, header)
    except InputError as error:
        if error.code != "column_not_found":
            raise
        message = str(error)
        if _is_matrix([header, *below]):
            message += f" {MATRIX}"
        elif _may_be_data(header, below) and not (len(header) > 1 and _is_numbered(header)):
            message = f"{message.removesuffix(NAME_THEM)} {NO_HEADER}"
        raise error.reworded(message, *error.path) from None
    places = [each[0] for column, each in positions.items() if column.kind != "ids"]
    # A preview has no names to go by, so it judges the row as a whole.
    is_data = EVERY_COLUMN in asked and _holds_values(header, below)
    if is_data or _has_data(above, below, places, len(header)):
        message = (
            "The row that holds the columns' names stands among rows of data, or is one itself. "
            "Put a header such as y_true,y_pred above all the data, and name those columns. "
            'Or, if every row is data, set "header": false; the columns are then 0, 1 and so on.'
        )
        # An evaluation would have to name its columns anew, which a preview need not.
        fixes = [Fix("Every row is data", {"header": False})] if EVERY_COLUMN in asked else []
        raise InputError("unreadable_file", message, "file", fixes=fixes)
    return positions


def numbered_header(width: int, asked: Sequence[Asked]) -> list[str]:
    """For a table with no header row. Its only column answers to any name."""
    required = [column.name for column in asked if not column.optional]
    if width == len(required) == 1:
        return required
    return list(map(str, range(width)))


def check_names_are_no_values(columns: Mapping[Asked, object]) -> None:
    """If a file has no header and the request names its first row's cells, that row is lost."""
    named = {
        asked: column
        for asked, column in columns.items()
        if asked.kind in ("labels", "tags", "scores")
    }
    verdicts = {asked: _is_value(asked.name, column) for asked, column in named.items()}
    if False in verdicts.values():
        return
    for asked, is_value in verdicts.items():
        if is_value and not asked.is_matched:
            complaint = (
                f"names the column {show(asked.name)}, which reads as one of that column's values. "
                'If the first row is a header, set "header": true. If it is data, set "header": '
                "false, and name the columns 0, 1 and so on."
            )
            fix = Fix("The first row holds the names", {"header": True})
            raise InputError("ambiguous_header", complaint, *asked.path, fixes=[fix])


def _is_value(name: str, column: object) -> bool | None:
    """None if it could be either: a rare label, or the number of a class above its scores."""
    name = fold(name)
    is_number = NUMBER.fullmatch(name) is not None
    if isinstance(column, Numbers):
        if not is_number:
            return False
        return None if name.isdecimal() else True
    if not isinstance(column, Labels) or name in ("y_true", "y_pred"):
        return False
    values = {fold(str(value)) for value in column.values if value is not None}
    if all(map(NUMBER.fullmatch, values)):
        return is_number
    return True if name in values else None


def _may_be_data(header: Sequence[str], below: Rows) -> bool:
    """Whether a cell of the row is a number or turns up below it, or the row is a lone cell."""
    seen = {cell.strip() for row in below for cell in row} - {""}
    return len(header) == 1 or any(
        name.strip() in seen or NUMBER.fullmatch(fold(name)) for name in header
    )


def _is_numbered(header: Sequence[str]) -> bool:
    numbers = [fold(cell) for cell in header if NUMBER.fullmatch(fold(cell))]
    return bool(numbers) and numbers == list(map(str, range(len(numbers))))


def _holds_values(header: Sequence[str], below: Rows) -> bool:
    """Whether every name is a fraction or recurs below. A single name, such as "spam", may."""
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
