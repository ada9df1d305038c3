"""Leaving out the rows that `where` does not ask for, before anything else is read of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.dataset.doubts.spellings import gist_of
from fourfold.errors import Fix, InputError, show, show_some, within
from fourfold.labels import Matching, as_boolean, as_integer
from fourfold.metrics.counts import Codes, Mask
from fourfold.readers.arrow import value_type
from fourfold.readers.tables.columns import Asked
from fourfold.readers.tables.decode.ids import id_text
from fourfold.readers.tables.raw import RawTable

WHERE = "where"
MOST_SEEN = 20


def _key(value: object) -> object:
    """A value matches however its table types it: 1, 1.0, "1" and true are alike."""
    text = (id_text(value) or "").strip()
    for read in (as_integer, as_boolean):
        if (number := read(text)) is not None:
            return int(number)
    return text


@dataclass
class Condition:
    """The values that one column may have. It notes what the tables turn out to hold."""

    name: str
    values: Sequence[object]
    matching: Matching
    matched: set[object] = field(default_factory=set)
    seen: dict[object, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._wanted = set(map(_key, self.values))
        self._by_spelling = {gist_of(key): key for key in self._wanted}

    def rows_of(self, cells: Any) -> Mask:
        with within(WHERE, self.name):
            if isinstance(cells, list):
                holds = cache(self._holds)
                return np.array([holds(id_text(cell)) for cell in cells], bool)
            cells.validate(full=True)
            encoded = pc.dictionary_encode(cells.cast(value_type(cells.type)), "encode")
            values = encoded.dictionary
            if pa.types.is_floating(values.type) or pa.types.is_temporal(values.type):
                values = values.cast(pa.string())
            flags = np.array([self._holds(value) for value in values.to_pylist()], bool)
            return np.asarray(flags[encoded.indices.to_numpy()])

    def _holds(self, value: object) -> bool:
        key = _key(value)
        if len(self.seen) < MOST_SEEN:
            self.seen[key] = None
        alike = self._by_spelling.get(gist_of(key))
        if key not in self._wanted and alike is not None and self.matching != "exact":
            if self.matching == "strict":
                complaint = (
                    f"asks for {show(alike)}, and some rows hold {show(key)}. Set label_matching "
                    'to "loose" to take them too, or "exact" to leave them out.'
                )
                fixes = [
                    Fix("Take those rows too", {"label_matching": "loose"}),
                    Fix("Leave those rows out", {"label_matching": "exact"}),
                ]
                raise InputError("similar_labels", complaint, fixes=fixes)
            key = alike
        if key in self._wanted:
            self.matched.add(key)
        return key in self._wanted

    def check_matched(self) -> None:
        """A misspelt name or value must not leave rows out unnoticed."""
        if not self.seen:
            raise InputError("column_not_found", "is a column of no table.", WHERE, self.name)
        for value in self.values:
            if _key(value) not in self.matched:
                complaint = f"asks for {show(value)}, but rows hold {show_some(self.seen)}."
                raise InputError("invalid_value", complaint, WHERE, self.name)


Conditions = Sequence[Condition]


@dataclass
class RowFilter:
    """Applies the conditions to one table, and remembers which rows it kept."""

    conditions: Conditions
    masks: list[Mask] = field(default_factory=list)
    ids: list[Any] = field(default_factory=list)
    """The cells of the id column, before any row was left out."""

    @property
    def kept(self) -> Mask | None:
        """None if the table has none of the columns."""
        return np.concatenate(self.masks) if self.masks else None

    def applied_to(self, raw: RawTable) -> RawTable:
        tested = {a: places[0] for a, places in raw.positions.items() if a.path[0] == WHERE}
        if not tested:
            return raw
        others = {a: places for a, places in raw.positions.items() if a not in tested}
        id_places = [places[0] for asked, places in others.items() if asked.path == ("id",)]

        def batches() -> Iterator[dict[int, Any]]:
            for batch in raw.batches:
                mask = self.rows_of({asked: batch[place] for asked, place in tested.items()})
                self.ids += [batch[place] for place in id_places]
                yield {place: _filtered(cells, mask) for place, cells in batch.items()}
            self.check_any_kept()

        return replace(
            raw,
            positions=others,
            batches=batches(),
            place=lambda row: raw.place(int(self.rows()[row])),
        )

    def rows_of(self, columns: Mapping[Asked, Any]) -> Mask:
        by_name = {condition.name: condition for condition in self.conditions}
        masks = [by_name[str(a.path[1])].rows_of(cells) for a, cells in columns.items()]
        self.masks.append(np.all(masks, axis=0))
        return self.masks[-1]

    def rows(self) -> Codes:
        return np.flatnonzero(np.concatenate(self.masks))

    def check_any_kept(self) -> None:
        if self.masks and not len(self.rows()):
            for condition in self.conditions:
                if condition.seen:
                    condition.check_matched()
            raise InputError("empty_input", "leaves no row of the table.", WHERE)


def _filtered(cells: Any, mask: Mask) -> Any:
    if isinstance(cells, list):
        return list(compress(cells, mask))
    # Arrow cannot filter views.
    if cells.type == pa.string_view():
        cells = cells.cast(pa.large_string())
    elif cells.type == pa.binary_view():
        cells = cells.cast(pa.large_binary())
    cells.validate(full=True)
    return cells.filter(mask)
