"""One side of a join: a table's rows, or those of one model in a long table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc

from fourfold.dataset.columns import Column, Labels, Numbers
from fourfold.errors import InputError, Path, show_some, within
from fourfold.metrics.counts import Codes, Mask
from fourfold.readers.tables.asking import ID, is_output
from fourfold.readers.tables.columns import names_by_path
from fourfold.readers.tables.decode.ids import Ids
from fourfold.readers.tables.raw import Place, in_row
from fourfold.readers.tables.table import DecodedTable

# In place of a row, where a table lacks an id.
LACKING = -1


@dataclass(frozen=True)
class JoinSide:
    """Its columns by the request field that each fills, and its rows' ids."""

    title: str
    """How a message names it."""
    columns: dict[Path, Column]
    names: dict[Path, tuple[str, ...]]
    place: Place | None
    table_index: int
    """Which of the request's tables it is from."""
    rows: Codes
    """Its rows' places among those that were read of that table."""
    ids: Any = None
    lacking: Mask | None = None
    """After a join, the rows that only other sides have."""

    @classmethod
    def of(cls, table: DecodedTable, table_index: int, names_table: bool) -> Self:
        columns: dict[Path, Column] = {}
        ids, names = None, names_by_path(table.columns)
        for path in names:
            own = [column for asked, column in table.columns.items() if asked.path == path]
            if isinstance(own[0], Ids) and path == ID:
                ids = own[0].texts
            elif isinstance(own[0], Ids):
                columns[path] = _as_labels(own[0])
            else:
                with within(*path):
                    columns[path] = _side_by_side(own, names[path])
                if table.is_headerless and columns[path].header:
                    # A column's number is not that of a class.
                    columns[path] = replace(columns[path], header=())
        side = cls(
            table.title, columns, names, table.place, table_index, np.arange(len(table)), ids
        )
        if names_table:
            return replace(side, place=lambda row: f"{side.where(row)} of {table.title}")
        return side

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, row: int) -> str:
        return self.place(row) if self.place else in_row(row)

    def take(self, rows: Codes) -> Self:
        """These rows. One that is `LACKING` is missing in every column."""
        lacking = rows == LACKING
        return replace(
            self,
            columns={path: _taken(column, rows, lacking) for path, column in self.columns.items()},
            place=lambda row: self.where(int(rows[row])),
            rows=np.append(self.rows, [LACKING])[rows],
            ids=None if self.ids is None else self.ids.take(rows),
            lacking=lacking,
        )

    def as_model(self, index: int) -> Self:
        """With its outputs as those of one model in a comparison."""

        def moved(path: Path) -> Path:
            return ("models", index, *path) if is_output(path) else path

        columns = {moved(path): column for path, column in self.columns.items()}
        names = {moved(path): names for path, names in self.names.items()}
        return replace(self, columns=columns, names=names)


def _as_labels(ids: Ids) -> Labels:
    """Clusters are read as ids are, and then joined as labels are."""
    encoded = pc.dictionary_encode(ids.texts, null_encoding="encode")
    return Labels(encoded.indices.to_numpy(), encoded.dictionary.to_pylist(), is_text=True)


def _side_by_side(columns: Sequence[Any], names: tuple[str, ...]) -> Column:
    """The columns of a field that names several: a score, or an indicator, for each class."""
    first: Column = columns[0]
    if isinstance(first, Labels):
        return first if len(columns) == 1 else _indicators(columns, names)
    holds_lists = any(column.values.ndim > 1 for column in columns)
    if len(columns) == 1:
        return first if holds_lists else replace(first, header=names)
    if holds_lists:
        complaint = f"names {show_some(names)}, but a column of lists must be the only one."
        raise InputError("wrong_columns", complaint)
    return Numbers(np.column_stack([column.values for column in columns]), names)


def _indicators(columns: Sequence[Labels], names: tuple[str, ...]) -> Labels:
    code_of: dict[Any, int] = {}
    recoded = []
    for column in columns:
        shared_codes = [code_of.setdefault(value, len(code_of)) for value in column.values]
        recoded.append(column.recoded(shared_codes, []).codes)
    table = np.column_stack(recoded)
    lengths = np.full(len(table), len(columns))
    return Labels(table.ravel(), list(code_of), lengths, names, is_text=columns[0].is_text)


def _taken(column: Column, rows: Codes, lacking: Mask) -> Column:
    if isinstance(column, Numbers):
        numbers = column.values[rows]
        numbers[lacking] = np.nan
        return replace(column, values=numbers)
    if lacking.any():
        # One more row, which holds only None, and which LACKING picks as the last.
        values = column.values if None in column.values else [*column.values, None]
        codes = np.append(column.codes, [values.index(None)]).astype(
            np.min_scalar_type(len(values))
        )
        lengths = None if column.lengths is None else np.append(column.lengths, [1])
        column = replace(column, codes=codes, values=values, lengths=lengths)
    return column[rows].held()
