"""Running the decoders over a file's batches, or over one column of a data frame."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.columns import Column, Labels
from fourfold.errors import InputError, within
from fourfold.labels import fold
from fourfold.readers.arrow import as_arrow, validate_cells
from fourfold.readers.label_lists import checked_labels
from fourfold.readers.rows import check_file_rows
from fourfold.readers.tables.arrow_types import check_type, holds_text, plain_cells
from fourfold.readers.tables.columns import Asked, ambiguous
from fourfold.readers.tables.decode.decoders import DECODERS, Decoder, Skipped
from fourfold.readers.tables.decode.ids import Ids
from fourfold.readers.tables.nested import values_at
from fourfold.readers.tables.raw import RawTable, rows_in, unreadable


def decode_table(raw: RawTable) -> dict[Asked, Column | Ids | Skipped]:
    decoders = {
        asked: DECODERS[asked.kind](asked, raw.is_text, raw.decimal_comma_likely)
        for asked in raw.positions
    }
    columns: dict[Asked, Column | Ids | Skipped] = {}
    rows = 0
    for batch in raw.batches:
        size = rows_in(batch)
        check_file_rows(rows + size)
        if not size:
            continue
        for asked, places in raw.positions.items():
            cells, *copies = (batch[place] for place in places)
            with _errors_in(asked, first_row=rows):
                if isinstance(cells, list):
                    # A JSON file is a single batch.
                    columns[asked] = decoders[asked].from_list(cells)
                else:
                    _add_checked(decoders[asked], cells, copies)
            if not all(_are_equal(cells, copy) for copy in copies):
                raise ambiguous(asked)
        rows += size
    if not rows:
        return {asked: _without_rows(asked) for asked in raw.positions}

    unfinished = [decoder for asked, decoder in decoders.items() if asked not in columns]
    columns |= _finish(unfinished, raw.is_text)
    return {asked: columns[asked] for asked in raw.positions}


def _without_rows(asked: Asked) -> Labels | Ids:
    if not asked.may_have_no_rows or asked.kind not in ("ids", "labels", "groups"):
        raise unreadable("The file has a header but no rows.")
    if asked.kind == "ids":
        return Ids(pa.array([], pa.string()))
    return Labels(np.zeros(0, np.uint8), [None])


def decode_series(series: Any, steps: Sequence[str], asked: Asked) -> Column | Ids | Skipped:
    """A column of a data frame, or what the steps of a dotted name lead to inside it."""
    decoder = DECODERS[asked.kind](asked)
    values = series
    if steps or not decoder.has_fast_path(series):
        values = values_at(series_cells(series), steps)
    with within(*asked.path):
        if isinstance(values, list):
            return decoder.from_list(values)
        if decoder.has_fast_path(values):
            return decoder.from_array(values)
    return decode_batches([checked_cells(values, asked)], asked)


def checked_cells(cells: Any, asked: Asked) -> Any:
    field = pa.field(asked.name, cells.type)
    check_type(asked, field)
    return plain_cells(cells, field)


def decode_batches(batches: Iterable[Any], asked: Asked) -> Column | Ids | Skipped:
    """One column on its own."""
    raw = RawTable({asked: [0]}, ({0: cells} for cells in batches), header=())
    return decode_table(raw)[asked]


def series_cells(series: Any) -> Any:
    """A data frame's column as one Arrow array, or as a list if Arrow has no type for it."""
    if str(getattr(series, "dtype", "")).lower() != "object":
        with suppress(pa.ArrowException):
            cells = as_arrow(series)
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return series.to_list()


def _add_checked(decoder: Decoder, cells: Any, copies: Sequence[Any]) -> None:
    if not (decoder.allows_long_text and holds_text(cells)):
        validate_cells(cells)
    for copy in copies:
        validate_cells(copy)
    decoder.add(cells)


def _finish(decoders: Sequence[Decoder], is_text: bool) -> dict[Asked, Column | Ids | Skipped]:
    columns = {}
    unchecked: dict[Asked, Labels] = {}
    for decoder in decoders:
        with within(*decoder.asked.path):
            column = decoder.finish()
        if decoder.needs_label_checks:
            assert isinstance(column, Labels)
            unchecked[decoder.asked] = column
        else:
            columns[decoder.asked] = column
    if is_text:
        unchecked = _trimmed(unchecked)
    for asked, labels in unchecked.items():
        with within(*asked.path):
            columns[asked] = checked_labels(labels, asked.kind == "groups")
    return columns


@contextmanager
def _errors_in(column: Asked, first_row: int) -> Iterator[None]:
    """Gives an error the column's path, and counts its row from the start of the file."""
    try:
        yield
    except InputError as error:
        if error.path == ("file",):
            raise
        if not error.path:
            raise error.moved(*column.path) from None
        raise error.moved(*column.path, first_row + int(error.path[0])) from None


def _are_equal(cells: Any, copy: Any) -> bool:
    if isinstance(cells, list):
        return bool(cells == copy)
    if cells.type == copy.type == pa.string():
        cells, copy = pc.utf8_trim_whitespace(cells), pc.utf8_trim_whitespace(copy)
    return bool(cells.equals(copy))


def _trimmed(columns: Mapping[Asked, Labels]) -> dict[Asked, Labels]:
    """Cells as text, or None if empty. They are typed once every file has been read."""
    trimmed = {}
    for asked, column in columns.items():
        column = column.mapped(lambda cell: cell.replace("\ufeff", "").strip())
        trimmed[asked] = replace(column, is_text=True)
    labels = [asked for asked in trimmed if asked.kind == "labels"]
    for predicted in labels[1:]:
        _check_header_not_repeated(trimmed, labels[0], predicted)
    return {asked: column.mapped(lambda cell: cell or None) for asked, column in trimmed.items()}


def _check_header_not_repeated(
    columns: Mapping[Asked, Labels], truth: Asked, predicted: Asked
) -> None:
    """Files joined end to end repeat their header, which would count as a row."""
    names = {fold(truth.name), fold(predicted.name)}
    true_values = [fold(cell.strip('"')) for cell in columns[truth].values]
    predicted_values = [fold(cell.strip('"')) for cell in columns[predicted].values]
    if names.isdisjoint(true_values) or names.isdisjoint(predicted_values):
        return
    if not names <= {*true_values, *predicted_values}:
        return

    def rows_with_a_name(values: list[str], column: Labels) -> Any:
        return np.array([value in names for value in values])[column.codes]

    true_rows = rows_with_a_name(true_values, columns[truth])
    predicted_rows = rows_with_a_name(predicted_values, columns[predicted])
    # If the names are classes too, they also turn up in other rows.
    if (true_rows == predicted_rows).all() and not true_rows.all():
        complaint = "repeats the header. Were files joined? Remove that line."
        raise InputError("invalid_label", complaint, *truth.path, int(true_rows.argmax()))
