"""Whether tables that are joined by position hold a column which shows them to be out of step."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fourfold.errors import InputError, show
from fourfold.labels import UNNAMED, fold
from fourfold.readers.features import NAMES_AN_ID
from fourfold.readers.tables.join.align import in_one_spelling
from fourfold.readers.tables.join.sides import JoinSide
from fourfold.readers.tables.table import DecodedTable

MOST_COLUMNS = 10

ReadIds = Callable[[int, Sequence[str]], Mapping[str, Any]]
"""Reads the named columns of the table with that index, as text."""


def other_order(
    sides: Sequence[JoinSide], tables: Sequence[DecodedTable], read_ids: ReadIds
) -> tuple[str, str] | None:
    """A shared column of ids whose order differs between the sides, and a sentence on it."""
    if not (names := _shared_columns(sides, tables)):
        return None
    by_table = [_readable(table_index, names, read_ids) for table_index in range(len(tables))]
    for name in names:
        columns = [
            (side, in_one_spelling(by_table[side.table_index][name].take(side.rows)))
            for side in sides
            if name in by_table[side.table_index]
        ]
        unique = [(side, ids) for side, ids in columns if _is_unique_key(name, ids)]
        for (one, own), (other, others) in combinations(unique, 2):
            places = pc.index_in(own, others).fill_null(-1).to_numpy()
            moved = (places >= 0) & (places != np.arange(len(own)))
            # Two measurements may share a few values by chance.
            if moved.any() and 2 * np.count_nonzero(places >= 0) > len(own):
                row = int(moved.argmax())
                return name, (
                    f"pairs rows whose {show(name)} differs: {show(own[row].as_py())} is "
                    f"{one.where(row)}, but {other.where(int(places[row]))}."
                )
    return None


def _shared_columns(sides: Sequence[JoinSide], tables: Sequence[DecodedTable]) -> list[str]:
    """The columns that two sides have and no field uses, the likeliest ids first."""
    used = {fold(asked.name) for table in tables for asked in table.columns if asked.kind != "ids"}
    spelling: dict[str, str] = {}
    holders = Counter[str]()
    for side in sides:
        first, *rest = tables[side.table_index].header
        own = {fold(name): name.strip() for name in (first.strip() or UNNAMED, *rest)}
        holders.update(own.keys() - used - {""})
        spelling |= own
    names = [name for key, name in spelling.items() if holders[key] > 1]
    return sorted(names, key=lambda name: not NAMES_AN_ID.search(name))[:MOST_COLUMNS]


def _readable(table_index: int, names: Sequence[str], read_ids: ReadIds) -> Mapping[str, Any]:
    """A column that cannot be ids, such as one of lists, must not hide the others."""
    try:
        return read_ids(table_index, names)
    except InputError:
        if len(names) == 1:
            return {}
    columns: dict[str, Any] = {}
    for name in names:
        columns.update(_readable(table_index, [name], read_ids))
    return columns


def _is_unique_key(name: str, ids: Any) -> bool:
    if ids.null_count or pc.count_distinct(ids).as_py() < len(ids):
        return False
    # pandas and R number a new table's rows afresh, whatever rows they are.
    first = ids[:3].to_pylist()
    return name != UNNAMED or first not in (["0", "1", "2"], ["1", "2", "3"])
