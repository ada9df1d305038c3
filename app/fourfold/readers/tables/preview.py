"""A first look at a file, by the readers that would evaluate it: its columns and first rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.lists import likely_separator
from fourfold.errors import InputError, shorten
from fourfold.labels import MARKERS, UNNAMED
from fourfold.readers.arrow import LabelCollector, validate_cells
from fourfold.readers.dates import look_like_dates
from fourfold.readers.entities import TAG
from fourfold.readers.lists import decode_list
from fourfold.readers.tables.columns import EVERY_COLUMN, Asked
from fourfold.readers.tables.decode.decoders import FeatureDecoder, Skipped
from fourfold.readers.tables.decode.ids import id_text
from fourfold.readers.tables.formats.detect import read_content
from fourfold.readers.tables.raw import RawTable, rows_in, unreadable
from fourfold.readers.tables.table import File, damage_refused
from fourfold.report.replies import ColumnKind, ColumnPreview, TablePreview

FIRST_ROWS, FIRST_SENTENCES, SAMPLE_ROWS = 5, 200, 2000
MOST_VALUES, LONGEST_VALUE = 200, 100
NO_ROWS = "The file has no rows under a header that names their columns."


@dataclass
class ColumnSummary:
    """A column, and its distinct values for as long as they are few."""

    preview: ColumnPreview
    values: set[str] | None = field(default_factory=set)

    def add(self, cells: Any) -> None:
        if self.values is None:
            return
        try:
            texts = {(id_text(value) or "").strip() for value in _distinct(cells)}
        except (InputError, pa.ArrowNotImplementedError):
            texts = None
        if texts is None or any(len(text) > LONGEST_VALUE for text in texts):
            self.values = None
        else:
            self.values |= texts - MARKERS - {""}
            if len(self.values) > MOST_VALUES:
                self.values = None

    def finish(self) -> ColumnPreview:
        if self.values:
            self.preview["values"] = sorted(self.values, key=_numbers_first)
        return self.preview


def _numbers_first(text: str) -> tuple[bool, int, str]:
    if text.isdecimal():
        return False, int(text), text
    return True, 0, text


def _distinct(cells: Any) -> Iterable[object]:
    if isinstance(cells, list):
        return list(decode_list(cells, "groups").values)
    validate_cells(cells)
    collector = LabelCollector("groups")
    collector.add(cells)
    return collector.finish().values


def preview(file: File) -> TablePreview:
    summaries: dict[Asked, ColumnSummary] = {}
    rows = 0
    with damage_refused():
        raw = read_content(file.opened(), file.sheet, [EVERY_COLUMN], file.header is not False)
        if not raw.positions:
            raise unreadable(NO_ROWS)
        for batch in raw.batches:
            if not rows_in(batch):
                continue
            rows += rows_in(batch)
            for asked, places in raw.positions.items():
                cells = batch[places[0]]
                if asked not in summaries:
                    summaries[asked] = _first_look(cells, asked, raw)
                    if _holds_entity_tags(cells[:FIRST_SENTENCES]):
                        summaries[asked].preview["entities"] = True
                summaries[asked].add(cells)
    columns = [summary.finish() for summary in summaries.values()]
    # An unnamed first column that is empty is a sheet's margin, and not an index.
    columns = [each for each in columns if each["name"] != UNNAMED or any(each["first"])]
    if not columns:
        raise unreadable(NO_ROWS)
    found: TablePreview = {"rows": rows, "columns": columns}
    if raw.sheets:
        found |= {"sheet": raw.sheet, "sheets": list(raw.sheets)}
    return found


def _first_look(cells: Any, asked: Asked, raw: RawTable) -> ColumnSummary:
    sample = cells[:SAMPLE_ROWS]

    def not_shown(kind: ColumnKind, placeholder: str) -> ColumnSummary:
        first = [placeholder] * min(len(sample), FIRST_ROWS)
        return ColumnSummary({"name": asked.name, "kind": kind, "first": first}, values=None)

    if _is_nested(sample):
        return not_shown("lists", "[…]")
    decoder = FeatureDecoder(asked, raw.is_text, raw.decimal_comma_likely)
    if isinstance(sample, list):
        shown = sample[:FIRST_ROWS]
        column = decoder.from_list(sample)
    else:
        sample.validate(full=True)
        try:
            # Arrow writes a float32 as it was typed, and any time without needing its zone's rules.
            shown = sample[:FIRST_ROWS].cast(pa.string()).to_pylist()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            # One odd column must not hide the others.
            return not_shown("other", "…")
        column = decoder.from_arrow(sample)
    first = [shorten(id_text(value) or "") for value in shown]
    found: ColumnPreview = {"name": asked.name, "kind": _kind(column), "first": first}
    if found["kind"] in ("text", "ids") and (texts := _short_texts(sample)):
        if look_like_dates(pa.array(texts)):
            found["kind"] = "dates"
        elif separator := likely_separator(texts):
            found["separator"] = separator
    return ColumnSummary(found)


def _holds_entity_tags(cells: Any) -> bool:
    """However a cell holds them: as one tag, a list or a text."""
    try:
        texts = map(str, cells if isinstance(cells, list) else cells.to_pylist())
    except (ValueError, OverflowError, pa.ArrowException):
        return False  # Such as a time in an unknown zone.
    words = set(re.findall(r"[\w-]+", " ".join(text[:1000] for text in texts)))
    return "O" in words and len(words) > 1 and all(map(TAG.fullmatch, words))


def _short_texts(sample: Any) -> list[str]:
    """The distinct cells that are text, and not too long to be labels."""
    cells = sample if isinstance(sample, list) else sample.to_pylist()
    texts = dict.fromkeys(cell.strip() for cell in cells if isinstance(cell, str))
    return [text for text in texts if 0 < len(text) <= LONGEST_VALUE and text not in MARKERS]


def _is_nested(cells: Any) -> bool:
    if isinstance(cells, list):
        return any(isinstance(cell, list | dict) for cell in cells)
    return bool(cells.type.num_fields)


def _kind(column: Any) -> ColumnKind:
    if isinstance(column, Skipped):
        return "ids" if "ids" in column.holds or "text" in column.holds else "other"
    if isinstance(column, Labels):
        return "text"
    if column.are_times:
        return "dates"
    return "decimals" if (np.floor(column.values) < column.values).any() else "integers"
