"""Dotted names, which reach into Arrow's nested types and into Python's lists and dicts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.labels import fold
from fourfold.readers.tables.columns import EVERY_COLUMN, Asked, matcher

SEQUENCES = (list, tuple, np.ndarray)
MOST_DIGITS = 9
EVERY_ITEM = "*"
FIRST_CELLS, MOST_FIELDS = 100, 200
PREVIEW_DEPTH = 2


class Route(NamedTuple):
    """The way to a column: one of the table's own, and then steps into its cells."""

    name: str
    position: int
    steps: tuple[str, ...] = ()

    def into(self, key: str) -> "Route":
        return Route(f"{self.name}.{key}", self.position, (*self.steps, key))


def is_list(arrow_type: Any) -> bool:
    tests = pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list
    return any(test(arrow_type) for test in tests)


def leads_into(column: Asked, name: str) -> bool:
    return fold(column.name).startswith(f"{fold(name)}.")


def routes_of(
    asked: Sequence[Asked], header: Sequence[str], cells_at: Callable[[int], Any]
) -> list[Route]:
    """The table's own columns, and then those inside them that a dotted name finds."""
    routes = [Route(name, position) for position, name in enumerate(header)]
    own = set(map(fold, header))
    inner: list[Route] = []
    if EVERY_COLUMN in asked:
        for route in routes:
            inner += _fields(route, cells_at(route.position))
    for column in asked:
        if "." not in column.name or fold(column.name) in own:
            continue
        for route in routes:
            if leads_into(column, route.name):
                inner += _search(column, route, cells_at(route.position))
    return routes + [route for route in dict.fromkeys(inner) if fold(route.name) not in own]


def values_at(cells: Any, steps: Sequence[str]) -> Any:
    """The values at the end of the steps. Where a cell has none, it is missing."""
    for index, step in enumerate(steps):
        if step == EVERY_ITEM and _holds_lists(cells):
            return _in_each_item(cells, steps[index + 1 :])
        if isinstance(cells, list):
            cells = [_inside(cell, step) for cell in cells]
        elif pa.types.is_struct(cells.type):
            cells = pc.struct_field(cells, [cells.type.get_field_index(step)])
        elif pa.types.is_map(cells.type):
            cells = _entry(cells, step)
        else:
            cells = _element(cells, int(step))
    return cells


def _holds_lists(cells: Any) -> bool:
    if isinstance(cells, list):
        return any(isinstance(cell, SEQUENCES) for cell in cells)
    return is_list(cells.type)


def _items(cells: Any) -> Any:
    """The items of all the lists, end to end."""
    if isinstance(cells, list):
        return [item for cell in cells if isinstance(cell, SEQUENCES) for item in cell]
    return pc.list_flatten(cells)


def _in_each_item(cells: Any, steps: Sequence[str]) -> Any:
    """Each list again, with what the steps lead to in place of each item."""
    found = values_at(_items(cells), steps)
    if isinstance(cells, list):
        rest = iter(found)
        return [list(islice(rest, len(c))) if isinstance(c, SEQUENCES) else None for c in cells]
    offsets = np.append([0], np.cumsum(list_lengths(cells)))
    return pa.LargeListArray.from_arrays(offsets, found, mask=cells.is_null())


def _search(column: Asked, route: Route, cells: Any) -> Iterator[Route]:
    depth = route.name.count(".") + 1
    rest = replace(column, name=".".join(column.name.strip().split(".")[depth:]))
    step, has_more, _ = rest.name.partition(".")
    fits, fits_step = matcher(rest), matcher(replace(column, name=step))
    is_every_item = step == EVERY_ITEM and _holds_lists(cells)
    keys = [EVERY_ITEM] if is_every_item else _keys(cells, step)
    for key in keys:
        inner = route.into(key)
        if fits(fold(key)):
            yield inner
        elif leads_into(rest, key) or (has_more and fits_step(fold(key))):
            inside = _items(cells) if is_every_item else values_at(cells, [key])
            yield from _search(column, inner, inside)


def _fields(route: Route, cells: Any) -> Iterator[Route]:
    """Every field of the objects in a column, and of theirs."""
    if len(route.steps) >= PREVIEW_DEPTH:
        return
    cells = cells[:FIRST_CELLS]
    for key in _keys(cells, "*")[:MOST_FIELDS]:
        inner = route.into(key)
        yield inner
        yield from _fields(inner, values_at(cells, [key]))


def _keys(cells: Any, wanted: str) -> list[str]:
    index = [wanted] if _is_index(wanted) else []
    if isinstance(cells, list):
        keys = [key for cell in cells if isinstance(cell, dict) for key in cell]
        if _holds_lists(cells):
            keys += index
        return [key for key in dict.fromkeys(keys) if isinstance(key, str)]
    if pa.types.is_struct(cells.type):
        return [each.name for each in cells.type]
    if pa.types.is_map(cells.type):
        return [] if "*" in wanted else [wanted]
    return index if is_list(cells.type) else []


def _is_index(step: str) -> bool:
    return step.isdecimal() and len(step) <= MOST_DIGITS


def _inside(cell: Any, step: str) -> Any:
    if isinstance(cell, dict):
        return cell.get(step)
    if isinstance(cell, SEQUENCES) and _is_index(step) and int(step) < len(cell):
        return cell[int(step)]
    return None


def _entry(maps: Any, key: str) -> Any:
    """Arrow's map_lookup fails on keys that were read as a dictionary."""
    lists = maps.view(pa.list_(maps.type.field(0)))
    keys, values = pc.list_flatten(lists).flatten()
    if pa.types.is_dictionary(keys.type):
        fits = pc.equal(keys.dictionary.cast(pa.large_string()), key).take(keys.indices)
    else:
        fits = pc.equal(keys.cast(pa.large_string()), key)
    found = np.flatnonzero(fits.fill_null(False))
    places = np.full(len(maps), -1)
    places[np.searchsorted(np.cumsum(list_lengths(lists)), found, side="right")] = found
    return values.take(pa.array(places, mask=places < 0))


def list_lengths(lists: Any, if_missing: int = 0) -> Any:
    return pc.list_value_length(lists).cast(pa.int64()).fill_null(if_missing).to_numpy()


def _element(lists: Any, index: int) -> Any:
    """Arrow's list_element fails on a list that is too short."""
    lengths = list_lengths(lists)
    places = np.cumsum(lengths) - lengths + index
    return pc.list_flatten(lists).take(pa.array(places, mask=lengths <= index))
