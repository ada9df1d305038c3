"""Lining up the rows of several tables, by id or by position."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.columns import Column, Labels, Numbers, RowIds
from fourfold.dataset.text import key_for, text_of, typed_group
from fourfold.errors import InputError, Path, field_name, show
from fourfold.labels import ONE_KIND
from fourfold.metrics.counts import Codes, Mask
from fourfold.readers.tables.asking import ID, is_output
from fourfold.readers.tables.decode.ids import Ids
from fourfold.readers.tables.join.sides import LACKING, JoinSide
from fourfold.readers.tables.raw import Place
from fourfold.readers.tables.table import DecodedTable

MIXED = f"is text in one table and numbers in another. {ONE_KIND}"
WITH_ZEROS = r"^(-?(?:0|[1-9]\d*))[.,]0+$"
# As R and NumPy write numbers. Without the plus, 12e3 may as well be a hash.
WITH_EXPONENT = r"^-?\d(\.\d+)?[eE]\+\d\d$"


def by_position(sides: Sequence[JoinSide], tables: Sequence[DecodedTable]) -> list[JoinSide]:
    """What `where` left out of one table is left out of those that were as long."""
    masks = [table.kept for table in tables if table.kept is not None]
    sides = list(sides)
    for index, side in enumerate(sides):
        alike = [mask for mask in masks if len(mask) == tables[side.table_index].rows_sent]
        if alike and len(sides) == len(tables):
            rows = np.flatnonzero(np.all(alike, axis=0))
            sides[index] = side.take(np.searchsorted(tables[side.table_index].row_numbers, rows))
    first = sides[0]
    if not len(first):
        raise InputError("empty_input", "leaves no row that all tables have.", "where")
    for side in sides:
        if len(side) != len(first):
            sizes = f"{first.title} has {len(first):,} rows and {side.title} has {len(side):,}"
            complaint = f"needs tables of equal length, but {sizes}. Join them on id instead."
            raise InputError("length_mismatch", complaint, "by_position")
    return sides


def by_id(
    sides: Sequence[JoinSide],
    tables: Sequence[DecodedTable],
    may_repeat: Sequence[bool],
    may_share_no_id: bool,
) -> list[JoinSide]:
    """Each side with a row for every id of any side, in the order in which they first appear.

    Where ids `may_repeat`, as in several runs over one test set, each run gets a row.
    """
    if len(sides) > 1:
        sides = [replace(side, ids=in_one_spelling(side.ids)) for side in sides]
        for left_out in (table.ids_left_out for table in tables if table.ids_left_out is not None):
            sides = [_without(side, in_one_spelling(left_out)) for side in sides]
    kind = sides[-1].ids.type
    encoded = pc.dictionary_encode(pa.concat_arrays([side.ids.cast(kind) for side in sides]))
    ids = encoded.dictionary
    starts = np.cumsum([len(side) for side in sides])[:-1]
    keys = np.split(encoded.indices.fill_null(LACKING).to_numpy(), starts)
    runs = np.ones(len(ids), np.intp)
    for side, own, repeats in zip(sides, keys, may_repeat, strict=True):
        _check_ids(side, own, repeats)
        # The first side's ids have the lowest keys, so a side with only higher ones shares none.
        if len(keys[0]) and own.min() > keys[0].max() and not may_share_no_id:
            raise _no_id_shared(sides[0], side)
        if repeats:
            runs = np.maximum(runs, np.bincount(own, minlength=len(ids)))
    # The joined table has, for each id, as many rows as the side with the most runs of it.
    id_of_row = np.repeat(np.arange(len(ids)), runs)
    first_row = np.cumsum(runs) - runs
    if len(id_of_row) > len(ids):
        ids = ids.take(id_of_row)

    joined = []
    for side, own, repeats in zip(sides, keys, may_repeat, strict=True):
        rows = np.full(len(id_of_row), LACKING)
        if repeats:
            rows[first_row[own] + _run_of_each(own)] = np.arange(len(own))
        else:
            # Its one row for an id, such as the truth's, goes with every run.
            rows[first_row[own]] = np.arange(len(own))
            rows = rows[first_row][id_of_row]
        joined.append(_aligned(side, rows, ids))
    return joined


def _without(side: JoinSide, ids: Any) -> JoinSide:
    kept = np.flatnonzero(~np.asarray(pc.is_in(side.ids, ids)))
    if not len(kept):
        raise InputError("empty_input", f"leaves out every id of {side.title}.", "where")
    return side.take(kept)


def _run_of_each(keys: Codes) -> Codes:
    """How many earlier rows have the same id."""
    order = np.argsort(keys, kind="stable")
    runs = np.empty(len(keys), np.intp)
    runs[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return runs


def row_ids(sides: Sequence[JoinSide], tables: Sequence[DecodedTable]) -> RowIds:
    """As integers if all are written as such, so that they match the user's own column."""
    columns = [side.ids for side in sides if side.ids is not None]
    if not columns or columns[0].null_count:
        raise InputError("invalid_id", "must name a column that gives every row an id.", "id")
    texts, *others = columns
    if not all(map(texts.equals, others)):
        raise InputError("invalid_id", "differs between the tables. Leave out by_position.", "id")
    keys = (
        column for table in tables for asked, column in table.columns.items() if asked.path == ID
    )
    if any(isinstance(column, Ids) and column.may_be_numbers for column in keys):
        with suppress(pa.ArrowInvalid):
            numbers = texts.cast(pa.int64())
            if numbers.cast(texts.type).equals(texts):
                texts = numbers
    return RowIds(len(texts), lambda row: texts[row].as_py())


def _check_ids(side: JoinSide, keys: Codes, may_repeat: bool) -> None:
    if (empty := keys == LACKING).any():
        complaint = f"is empty {side.where(int(empty.argmax()))}. Give every row of data its id."
        raise InputError("invalid_id", complaint, "id")
    if not may_repeat and (repeats := np.bincount(keys)[keys] > 1).any():
        first, second = np.flatnonzero(keys == keys[repeats.argmax()])[:2].tolist()
        complaint = (
            f"is {show(side.ids[first].as_py())} {side.where(first)}, and again "
            f"{side.where(second)}. Name a column that tells the rows apart, or pick one kind of "
            "row with where."
        )
        if any(is_output(path) for path in side.columns):
            complaint += " For several runs, also name the id as cluster and set confidence_level."
        raise InputError("duplicate_id", complaint, "id")


def _no_id_shared(first: JoinSide, other: JoinSide) -> InputError:
    """Taking every row for missing would give a number that says nothing of the model."""
    complaint = (
        f"matches no row: {first.title} has ids such as {show(first.ids[0].as_py())}, and "
        f"{other.title} such as {show(other.ids[0].as_py())}. Write them alike, or name "
        "another column."
    )
    if not any(map(is_output, first.columns)):
        complaint += (
            ' If no label has come yet, set missing_truth and missing_prediction to "drop".'
        )
    return InputError("invalid_id", complaint, "id")


def _aligned(side: JoinSide, rows: Codes, ids: Any) -> JoinSide:
    taken = replace(side, ids=None).take(rows)

    def place(row: int) -> str:
        if rows[row] == LACKING:
            run = "a further run of " if pc.index(side.ids, ids[row]).as_py() >= 0 else ""
            return f"for {run}the id {show(ids[row].as_py())}, which {side.title} lacks,"
        return taken.where(row)

    return replace(taken, place=place, ids=ids)


def coalesce(path: Path, holders: Sequence[JoinSide]) -> tuple[Column, Place | None]:
    """A column that several sides may hold, such as the truth. Each fills the others' gaps."""
    column = holders[0].columns[path]
    if len(holders) == 1:
        return column, holders[0].place

    def place(row: int) -> str:
        having = (side for side in holders if side.lacking is None or not side.lacking[row])
        return next(having, holders[0]).where(row)

    for side in holders[1:]:
        other = side.columns[path]
        if isinstance(column, Labels) and isinstance(other, Labels):
            differ = _labels_differ(column, other)
            column = _labels_filled(column, other, path)
        elif isinstance(column, Numbers) and isinstance(other, Numbers):
            column, differ = _numbers_filled(column, other)
        else:
            raise InputError("mixed_labels", MIXED, *path)
        if differ.any():
            row = int(differ.argmax())
            message = (
                f"The tables disagree on {field_name(path)}: {place(row)}, and {side.where(row)}. "
                "Models must be judged on the same rows. Correct it, or put that column in a "
                "truth_file."
            )
            raise InputError("conflicting_truth", message, *path)
    return column, place


def _numbers_filled(column: Numbers, other: Numbers) -> tuple[Numbers, Mask]:
    values, others = column.values, other.values
    gaps = np.isnan(values)
    # A text file may hold fewer digits than a typed one.
    differ = ~gaps & ~np.isnan(others) & ~np.isclose(values, others, rtol=1e-6, atol=0)
    return replace(column, values=np.where(gaps, others, values)), differ


def _labels_differ(column: Labels, other: Labels) -> Mask:
    # One table's 1 may be another's "1" or "1.0".
    key = key_for(replace(column, is_text=True), "exact")
    number_of: dict[Any, int] = {}

    def numbered(labels: Labels) -> Codes:
        keys = [None if value is None else key(value) for value in labels.values]
        numbers = [number_of.setdefault(each, len(number_of)) for each in keys]
        return labels.recoded(numbers, []).codes

    differ: Mask = ~column.missing() & ~other.missing() & (numbered(column) != numbered(other))
    return differ


def _labels_filled(column: Labels, other: Labels, path: Path) -> Labels:
    gaps = column.missing() & ~other.missing()
    if not gaps.any():
        return column
    filling = other[gaps].held()
    if column.is_text or any(isinstance(value, str) for value in column.values):
        # One table's 1.0 takes the other's spelling, so that the column has only one.
        key = key_for(column, "exact")
        spelling = {key(value): value for value in column.values if value is not None}
        filling = filling.mapped(lambda value: text_of(spelling.get(key(value), value)))
    else:
        filling = typed_group(filling)

    codes = column.codes.astype(np.intp)
    codes[gaps] = filling.codes.astype(np.intp) + len(column.values)
    filled = replace(column, codes=codes, values=column.values + filling.values)
    # Mapping merges the values that both columns have.
    filled = filled.mapped(lambda value: value).held()
    if len({isinstance(value, str) for value in filled.values if value is not None}) > 1:
        raise InputError("mixed_labels", MIXED, *path)
    return filled


def in_one_spelling(texts: Any) -> Any:
    """892.0 as 892, and a time without the zeros that its unit adds. 07 stays as it is."""
    if pc.any(pc.match_substring(texts, ":")).as_py():
        return _times(texts)
    if not pc.any(pc.match_substring_regex(texts, "[.,+]")).as_py():
        return texts
    texts = pc.replace_substring_regex(texts, WITH_ZEROS, r"\1")
    scientific = pc.match_substring_regex(texts, WITH_EXPONENT).fill_null(False)
    written_out = [_written_out(text) for text in texts.filter(scientific).to_pylist()]
    return pc.replace_with_mask(texts, scientific, pa.array(written_out, texts.type))


def _written_out(text: str) -> str:
    number = Decimal(text)
    return str(int(number)) if number == number.to_integral_value() else text


def _times(texts: Any) -> Any:
    for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            times = texts.cast(kind).cast(pa.timestamp("ns")).cast(texts.type)
            times = pc.replace_substring_regex(times, r"\.?0*$", "", max_replacements=1)
            # pandas writes a column of midnights as dates.
            return pc.replace_substring_regex(times, " 00:00:00$", "")
    return texts
