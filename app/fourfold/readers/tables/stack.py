"""Several tables as one: their rows are stacked, and their columns matched by name."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fourfold.errors import InputError, show
from fourfold.labels import MARKERS, as_boolean, as_integer, fold
from fourfold.readers.arrow import is_number, validate_cells, value_type
from fourfold.readers.rows import check_file_rows
from fourfold.readers.tables.arrow_types import holds_text
from fourfold.readers.tables.columns import Asked
from fourfold.readers.tables.raw import RawTable, unreadable

HOW = "Stacked tables need the same columns. True labels that are apart go in truth_file."
DECIMAL_COMMA = r"(,(\d\d?|\d{4,})|(\.\d{3}|\b0),\d+)\D*$"
Key = tuple[object, str]


@dataclass(frozen=True)
class Part:
    """One table of a stack, read."""

    name: str
    raw: RawTable
    columns: Mapping[Key, tuple[Asked, list[Any]]]
    """Each with its cells in batches."""
    rows: int

    @classmethod
    def of(cls, name: str, raw: RawTable, constants: Mapping[Asked, Any]) -> "Part":
        """`constants` stand in for columns that the table lacks."""
        batches, columns = list(raw.batches), {}
        for asked, [place, *copies] in raw.positions.items():
            if any(batch[place] != batch[copy] for batch in batches for copy in copies):
                raise unreadable(f"Several columns are called {show(asked.name)}. Rename one.")
            columns[_key(asked)] = asked, [batch[place] for batch in batches]
        sizes = [len(next(iter(batch.values()))) for batch in batches]
        for asked, value in constants.items():
            text = "" if value is None else str(value)
            cells = [pa.repeat(text if raw.is_text else value, size) for size in sizes]
            columns.setdefault(_key(asked), (asked, cells))
        return cls(name, raw, columns, sum(sizes))


def _key(asked: Asked) -> Key:
    return (asked.path[0], asked.kind), fold(asked.name)


def stacked(parts: Sequence[Part]) -> RawTable:
    first = parts[0]
    starts = list(accumulate((part.rows for part in parts), initial=0))
    check_file_rows(starts[-1])
    for part in parts[1:]:
        _check_same_columns(first, part)
    columns = [_alike(parts, key) for key in first.columns]
    if any(isinstance(cells, list) for column in columns for cells in column):
        # Python's values are decoded all at once.
        columns = [[list(chain.from_iterable(map(_as_list, column)))] for column in columns]

    def place(row: int) -> str:
        index = bisect(starts, row) - 1
        return f"{parts[index].raw.place(row - starts[index])} of {show(parts[index].name)}"

    return replace(
        first.raw,
        positions={asked: [at] for at, (asked, _) in enumerate(first.columns.values())},
        batches=[dict(enumerate(batch)) for batch in zip(*columns, strict=True)],
        place=place,
        decimal_comma_likely=any(part.raw.decimal_comma_likely for part in parts),
        guessed_encoding=max(part.raw.guessed_encoding for part in parts),
    )


def _as_list(cells: Any) -> Any:
    return cells if isinstance(cells, list) else cells.to_pylist()


def _check_same_columns(one: Part, other: Part) -> None:
    if one.raw.is_text != other.raw.is_text:
        names = f"{show(one.name)} and {show(other.name)}"
        raise unreadable(f"Of {names}, only one has typed values. Save them in one format.")
    for having, lacking in ((one, other), (other, one)):
        for key, (asked, _) in having.columns.items():
            if key not in lacking.columns:
                found = f"{show(lacking.name)} lacks the column {show(asked.name)}"
                message = f"The table {found}, which {show(having.name)} has. {HOW}"
                raise InputError("column_not_found", message, *asked.path)


def _alike(parts: Sequence[Part], key: Key) -> list[Any]:
    """One column's batches from all parts, once they are known to mean the same in each."""
    asked, holders, column = parts[0].columns[key][0], {}, []
    for part in parts:
        column += part.columns[key][1]
        if form := _form_of(part, key):
            holders[form] = part.name
    if len(holders) > 1:
        said = " and ".join(f"{form} in {show(name)}" for form, name in holders.items())
        code = "mixed_labels" if asked.kind in ("labels", "groups") else "invalid_value"
        raise InputError(code, f"holds {said}. Write it alike in all of them.", *asked.path)
    types = {getattr(cells, "type", pa.null()) for cells in column}
    if len(types) > 1 and asked.kind in ("scores", "amounts", "features"):
        if parts[0].raw.is_text:
            return [cells.cast(pa.string()) for cells in column]
        if all(map(is_number, types)):
            return [cells.cast(pa.float64(), safe=False) for cells in column]
    return column


def _form_of(part: Part, key: Key) -> str | None:
    """What a part's column holds, in words. None if that does not show, or does not matter."""
    asked, batches = part.columns[key]
    if not batches or asked.kind == "ids":
        return None
    if asked.kind == "labels":
        return _form_of_labels(batches, part.raw.is_text)
    if part.raw.is_text:
        return _decimal_mark(batches) if asked.is_number else None
    cells = batches[0]
    if isinstance(cells, list) or cells.null_count == len(cells):
        return None
    if holds_text(cells):
        return "text"
    return "numbers" if is_number(value_type(cells.type)) else str(value_type(cells.type))


def _decimal_mark(batches: Sequence[Any]) -> str | None:
    """Beside another file's 1,5, the decimal 1.234 would be read as thousands."""

    def has(pattern: str) -> bool:
        found = (pc.match_substring_regex(cells.cast(pa.string()), pattern) for cells in batches)
        return any(pc.any(matches).as_py() for matches in found)

    if has(","):
        return "decimal commas" if has(DECIMAL_COMMA) else None
    return "decimal points" if has(r"\.") else None


def _form_of_labels(batches: Sequence[Any], is_text: bool) -> str | None:
    labels = set()
    for cells in batches:
        if not isinstance(cells, list):
            validate_cells(cells)
            cells = pc.unique(cells).to_pylist()
        labels |= {label for label in cells if isinstance(label, str | int)}
    if is_text:
        texts = {str(label).strip() for label in labels} - MARKERS - {""}
        are_words = {as_integer(text) is None and as_boolean(text) is None for text in texts}
    else:
        are_words = {isinstance(label, str) for label in labels}
    if len(are_words) != 1:
        return None
    return "text" if True in are_words else "numbers"
