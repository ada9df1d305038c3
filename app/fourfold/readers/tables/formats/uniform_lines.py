"""JSON Lines whose records all have the shape of the first few, read by Arrow.

Arrow is quick because it skips the fields that nobody asked for. It would also let a repeated key
pass, or two records on a line, so each block must first match a pattern of the records' shape.
Whatever this reader cannot vouch for raises `NotUniform`, and json_tables.py reads the file.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from fourfold.labels import EXACT_IN_FLOAT, fold
from fourfold.readers.tables.columns import Asked, label_places, locate
from fourfold.readers.tables.formats.blocks import has_match, line_blocks
from fourfold.readers.tables.formats.json_tables import line_finder, parsed_lines
from fourfold.readers.tables.nested import routes_of, values_at
from fourfold.readers.tables.raw import RawTable
from fourfold.readers.threads import in_threads

SAMPLE_BYTES = 2**16
# About 130 keys. With more, RE2 runs out of room for its states and becomes far slower.
LONGEST_PATTERN = 20_000
STRING = r'"(?:[^"\\\n]|\\.)*"'
# Digits are counted, because the general reader refuses integers that have thousands.
NUMBER = r"-?\d{1,22}(?:\.\d+)?(?:[eE][-+]?\d+)?|NaN|-?Infinity"
SCALAR = f"{STRING}|{NUMBER}|true|false|null"
# Where commas and the like must stand is left to Arrow, which checks it.
COMMA = " *,? *"

SINGLE_TYPES = pa.string(), pa.int64(), pa.float64(), pa.bool_()
LIST_TYPES = {
    "scores": [pa.list_(pa.float64())],
    "tags": [pa.list_(pa.string()), pa.list_(pa.int64())],
}


class NotUniform(Exception):
    pass


def read_uniform_lines(text: bytes, asked: Sequence[Asked]) -> RawTable:
    sample_end = text.find(b"\n", min(SAMPLE_BYTES, len(text) - 1))
    records: list[Any] = list(parsed_lines(text[:sample_end]))
    if not all(isinstance(record, dict) for record in records):
        raise NotUniform
    header = list(dict.fromkeys(chain.from_iterable(records)))
    pattern = rf"\A(?: *(?:{_object_pattern(records)} *)?\n)*\z".encode()
    if len(pattern) > LONGEST_PATTERN:
        raise NotUniform

    def first_cells(position: int) -> list[Any]:
        return [record.get(header[position]) for record in records]

    routes = routes_of(asked, header, first_cells)
    positions = locate(asked, [route.name for route in routes])
    if len({fold(route.name) for route in routes}) < len(routes):
        raise NotUniform
    labels = label_places(positions)
    used = {at: routes[at] for places in positions.values() for at in places}
    types = {header[r.position]: pa.infer_type(first_cells(r.position)) for r in used.values()}
    options = pa.json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore")

    def parse(block: memoryview) -> dict[int, Any]:
        if not has_match(block, pattern):
            raise NotUniform
        at_once = pa.json.ReadOptions(use_threads=False, block_size=len(block))
        table = pa.json.read_json(pa.BufferReader(block), at_once, options)
        batch = {}
        for at, route in used.items():
            [cells] = table[header[route.position]].chunks
            if cells.type.num_fields:
                cells.validate(full=True)
            batch[at] = values_at(cells, route.steps)
        if not all(_reads_alike(batch[at], column) for column, [at] in positions.items()):
            raise NotUniform
        for at in labels:
            batch[at] = batch[at].dictionary_encode()
        return batch

    batches = in_threads(parse, list(line_blocks(text)))
    return RawTable(positions, batches, header, line_finder(text))


def _reads_alike(cells: Any, column: Asked) -> bool:
    """Whether Arrow's cells mean what Python's values would."""
    if cells.type in LIST_TYPES.get(column.kind, []):
        cells = pc.list_flatten(cells)
    elif cells.type not in SINGLE_TYPES:
        return False
    if cells.type != pa.float64():
        return True
    # Among floats, a large integer has been rounded.
    return not pc.any(pc.greater_equal(pc.abs(cells), float(EXACT_IN_FLOAT))).as_py()


def _value_pattern(values: list[Any]) -> str:
    """Matches any single value, and the lists and objects that are shaped like these."""
    forms = [SCALAR]
    if lists := [value for value in values if isinstance(value, list)]:
        item = _value_pattern(list(chain.from_iterable(lists)))
        forms.append(rf"\[ *(?:{item}{COMMA})*\]")
    if objects := [value for value in values if isinstance(value, dict)]:
        forms.append(_object_pattern(objects))
    return f"(?:{'|'.join(forms)})"


def _object_pattern(objects: list[dict[str, Any]]) -> str:
    """Matches these keys in their order, each at most once. Writers may leave out null fields."""
    values_of: defaultdict[str, list[Any]] = defaultdict(list)
    for each in objects:
        for key, value in each.items():
            values_of[key].append(value)
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(values_of, ()))
    for keys in dict.fromkeys(map(tuple, objects)):
        for earlier, later in pairwise(keys):
            order.add(later, earlier)
    try:
        ordered = list(order.static_order())
    except CycleError:
        raise NotUniform from None
    fields = (
        f"(?:{_key_pattern(key)} *: *{_value_pattern(values_of[key])}{COMMA})?" for key in ordered
    )
    return rf"\{{ *{''.join(fields)}\}}"


def _key_pattern(key: str) -> str:
    """With its accents written out or escaped."""
    spellings = dict.fromkeys([json.dumps(key, ensure_ascii=False), json.dumps(key)])
    literals = ("".join(rf"\x{byte:02x}" for byte in each.encode()) for each in spellings)
    return f"(?:{'|'.join(literals)})"
