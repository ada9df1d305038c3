"""CSV and TSV, as people save them. Arrow parses; this finds the header and keeps it strict."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, product
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fourfold.errors import InputError
from fourfold.readers.json_text import count_byte
from fourfold.readers.tables.columns import EVERY_COLUMN, Asked, label_places, locate
from fourfold.readers.tables.formats.blocks import has_match
from fourfold.readers.tables.formats.dialect import Dialect, with_spaces_as_tabs
from fourfold.readers.tables.formats.header import (
    MOST_TITLE_ROWS,
    best_header,
    likely_header,
    locate_in,
    numbered_header,
)
from fourfold.readers.tables.formats.unsupported import FORMATS
from fourfold.readers.tables.raw import RawTable, unreadable
from fourfold.readers.threads import in_threads

LONGEST_ROW = 4 * 2**20
SAMPLE_BYTES = 2**16
MANY_SCORES = 20
CATEGORIES = pa.dictionary(pa.int32(), pa.string())
DIALECTS = [Dialect(separator) for separator in ",;\t|"]


def read_delimited(text: bytes, asked: Sequence[Asked], has_header: bool) -> RawTable:
    """`text` is UTF-8 whose lines all end in a line feed."""
    head = text[:SAMPLE_BYTES]
    if b" " in head and b"\t" not in head and _only_spaces_fit(head, asked, has_header):
        text = with_spaces_as_tabs(text)
    if has_header:
        start, dialect, header = _find_header(text, asked)
    else:
        dialect, width = _dialect_of_rows(text[:SAMPLE_BYTES], asked)
        start, header = 0, numbered_header(width, asked)
        made_up_header = dialect.separator.encode().join([b"0"] * width)
        text = b"\n".join([made_up_header, text])
    if "\0" in "".join(header):
        raise unreadable(f"The file is not {FORMATS}.")
    head = text[: start + SAMPLE_BYTES]
    above = _rows(head[:start], 0, dialect)
    below = _rows(head, start, dialect)[1:]
    named = len(header)
    has_row_names = has_header and _has_row_names(head[start:], dialect, header, below)
    if has_row_names:
        header = ["", *header]
    positions = locate_in(asked, header, above, below)
    # A header that was made up above is line 0, so that the file's own lines keep their numbers.
    first_line = head.count(b"\n", 0, start) + 1 if has_header else 0
    if start:
        text = text[start:]

    def line_at(offset: int) -> int:
        return first_line + count_byte(memoryview(text)[:offset], b"\n")

    blocks = dialect.row_blocks(text)
    if blocks is None:
        text = dialect.unpadded(text)
        if (offset := dialect.open_quote(text)) is not None:
            raise unreadable(
                f"The quote that opens on line {line_at(offset)} is not closed at the end of its "
                'cell. Close it, and write a quote inside a cell as "".'
            )
    if (offset := dialect.stray_quote(text, len(header))) is not None:
        raise unreadable(
            f"The quote that opens on line {line_at(offset)} takes in the rows after it. "
            'If it is only a character, quote the cell and write it as "".'
        )
    tag_columns = [column for column in positions if column.kind == "tags"]
    if len(header) > 1 and len(tag_columns) == len(header):
        text = _with_empty_lists(text, dialect, len(header))
        blocks = dialect.row_blocks(text)
    if len(header) == 1:
        text = _with_empty_cells(text)
        blocks = dialect.row_blocks(text)
    body = dialect.after_rows(text, 0, 1)

    def ragged(width: int) -> InputError:
        offset = dialect.first_ragged_row(text, body, width)
        if offset == len(text):
            return unreadable(f"A row is longer than {LONGEST_ROW:,} bytes.")
        cells = len(dialect.cells(text, offset)) or "another number of"
        return unreadable(
            f"The row on line {line_at(offset)} has {cells} cells, and "
            f"{'the header' if width == named else 'the first row'} {width}. "
            "Is a cell missing, or a separator in a cell not quoted?"
        )

    def batches() -> Iterator[dict[int, Any]]:
        if body == len(text):
            return
        # The first and the last column show whether the rows really start with names.
        outer = [0, named] if has_row_names else []
        used = sorted({*outer, *chain.from_iterable(positions.values())})
        types = dict.fromkeys(used, pa.string())
        if not has_row_names:
            types |= dict.fromkeys(label_places(positions), CATEGORIES)
        parse = partial(_parse, blocks or [memoryview(text)], dialect, len(header))
        is_plain = not outer and dialect.separator != ";"
        outer_batches = []
        try:
            for batch in (is_plain and _with_many_scores(parse, types, positions)) or parse(types):
                if outer:
                    outer_batches.append(batch.select(list(map(str, outer))))
                yield dict(zip(used, batch.columns, strict=True))
        except pa.ArrowInvalid:
            raise ragged(len(header)) from None
        if outer_batches and not _are_row_names(*pa.Table.from_batches(outer_batches).columns):
            raise ragged(named)

    last_row, last_offset, last_line = 0, body, line_at(body)

    def place(row: int) -> str:
        """It goes on from the row last asked for, if that lies before."""
        nonlocal last_row, last_offset, last_line
        if row < last_row:
            last_row, last_offset, last_line = 0, body, line_at(body)
        offset = dialect.after_rows(text, last_offset, row - last_row)
        last_line += count_byte(memoryview(text)[last_offset:offset], b"\n")
        last_row, last_offset = row, offset
        return f"on line {last_line}"

    return RawTable(
        positions,
        batches(),
        header,
        place,
        is_text=True,
        decimal_comma_likely=dialect.separator == ";",
    )


def _only_spaces_fit(head: bytes, asked: Sequence[Asked], has_header: bool) -> bool:
    """Whether runs of spaces separate the columns that are asked for, and nothing else does."""

    def fits(text: bytes) -> bool:
        if has_header:
            header = _find_header(text, asked)[2]
        else:
            header = numbered_header(_dialect_of_rows(text, asked)[1], asked)
        if EVERY_COLUMN in asked:
            return len(header) > 1
        with suppress(InputError):
            return bool(locate(asked, header))
        return False

    return not fits(head) and fits(with_spaces_as_tabs(head))


def _parse(
    blocks: list[memoryview], dialect: Dialect, width: int, types: Mapping[int, Any]
) -> Iterator[Any]:
    """Arrow's batches of the rows under the header. A column's name is its position."""
    named_types = {str(position): arrow_type for position, arrow_type in types.items()}
    # Looking for line feeds in cells takes a pass, and only matters where Arrow cuts a block up.
    is_cut = max(map(len, blocks)) > LONGEST_ROW
    options = (
        pa.csv.ReadOptions(
            column_names=list(map(str, range(width))), block_size=LONGEST_ROW, use_threads=False
        ),
        pa.csv.ParseOptions(delimiter=dialect.separator, newlines_in_values=is_cut),
        pa.csv.ConvertOptions(
            include_columns=list(named_types),
            column_types=named_types,
            null_values=[],
            check_utf8=False,
        ),
    )

    def batches_of(block: memoryview) -> Iterator[Any]:
        rows = memoryview(dialect.without_blank_rows(block))
        if block is blocks[0]:
            rows = rows[dialect.after_rows(rows, 0, 1) :]
        if rows:
            yield from pa.csv.open_csv(pa.BufferReader(rows), *options)

    if len(blocks) == 1:
        # It may be a whole file, whose batches should not all be held at once.
        return batches_of(blocks[0])
    return chain.from_iterable(in_threads(lambda block: list(batches_of(block)), blocks))


def _with_many_scores(
    parse: Callable[[Mapping[int, Any]], Iterator[Any]],
    types: Mapping[int, Any],
    positions: Mapping[Asked, list[int]],
) -> list[Any]:
    """One batch with the scores as floats, or none unless they are many, and all plain numbers.

    Parsing them as text, column by column, would take several times as long.
    """
    scores = {at for column, [at, *_] in positions.items() if column.kind == "scores"}
    scores -= {at for column, each in positions.items() if column.kind != "scores" for at in each}
    if len(scores) >= MANY_SCORES and all(len(places) == 1 for places in positions.values()):
        with suppress(pa.ArrowInvalid):
            if batches := list(parse({**types, **dict.fromkeys(scores, pa.float64())})):
                return list(pa.Table.from_batches(batches).combine_chunks().to_batches())
    return []


def _rows(text: bytes, start: int, dialect: Dialect) -> list[list[str]]:
    """The cells of the first few lines."""
    lines = islice(re.compile(rb"(?m)^[^\n]++\n").finditer(text, start), MOST_TITLE_ROWS)
    return [dialect.cells(line[0], 0) for line in lines]


def _has_row_names(text: bytes, dialect: Dialect, header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table starts each row with its name, for which the header has no cell."""
    if not rows or any(len(row) != len(header) + 1 for row in rows[:2]):
        return False
    # Without R's quotes, the extra cell may come from a comma in a number or a sentence.
    is_quoted = re.match(rb'"[^\n]*"\n"', text) is not None
    return is_quoted or (dialect.separator == "\t" and len(rows) > 1)


def _are_row_names(first: Any, last: Any) -> bool:
    """Names are distinct, and a separator that only ends each row leaves its last cell empty."""
    is_filled = pc.any(pc.not_equal(pc.utf8_trim_whitespace(last), "")).as_py()
    return bool(is_filled and pc.count_distinct(first).as_py() == len(first))


def _with_empty_lists(text: bytes, dialect: Dialect, width: int) -> bytes:
    """With only joined tags in a file, a row of empty cells has no labels, and is no blank line."""
    if re.search(rb'\n"?\[', text):
        return text
    separator = dialect.separator.encode()
    lists = b"\n%b\n" % separator.join([b"[]"] * width)
    for empty in (b"", b'""'):
        row = b"\n%b\n" % separator.join([empty] * width)
        if has_match(text, re.escape(row)):
            # Twice, because neighbouring rows share a line feed.
            text = text.replace(row, lists).replace(row, lists)
    return text


def _with_empty_cells(text: bytes) -> bytes:
    """In a file of one column, skipping an empty line would move every later row up by one."""
    is_double_spaced = text.count(b"\n") <= 2 * text.count(b"\n\n") + 1
    has_cell_of_several_lines = re.search(rb'\n"[^\n]*+(?<!")\n', text)
    if is_double_spaced or has_cell_of_several_lines:
        return text
    text = text.rstrip() + b"\n"
    # Twice, because neighbouring rows share a line feed. The space is trimmed later.
    for empty in (b"\n\n", b'\n""\n') * 2:
        text = text.replace(empty, b'\n" "\n')
    return text


def _find_header(text: bytes, asked: Sequence[Asked]) -> tuple[int, Dialect, list[str]]:
    """Any line may be the header, under any separator: the columns asked for tell which."""
    head = text[:LONGEST_ROW]
    lines = islice(re.finditer(rb"[^\n]+", head), MOST_TITLE_ROWS + 1)
    starts = [line.start() for line in lines] or [0]
    if EVERY_COLUMN in asked:
        start, dialect = _likely_header(head, starts)
    else:
        candidates = list(product(starts, DIALECTS))
        rows = (dialect.cells(head, start) for start, dialect in candidates)
        start, dialect = candidates[best_header(asked, rows)]
    return start, dialect, dialect.cells(head, start)


def _dialect_of_rows(head: bytes, asked: Sequence[Asked]) -> tuple[Dialect, int]:
    """With no header: a separator that splits the first rows alike, and their number of cells."""
    comma, *others = DIALECTS
    names = {column.name for column in asked if not column.optional}
    is_one_score = len(names) == 1 and names != {"1"} and any(c.is_number for c in asked)
    has_decimal_commas = is_one_score and re.match(rb"(-?\d+(,\d+)?\n)+[-\d,]*\Z", head)
    candidates = others if has_decimal_commas else [*others, comma]
    for dialect in candidates:
        widths = [len(row) for row in _rows(head, 0, dialect) if any(row)]
        if widths and min(widths) > 1:
            return dialect, widths[0]
    return Dialect("\t"), 1


def _likely_header(head: bytes, starts: list[int]) -> tuple[int, Dialect]:
    """The earliest under any separator, and of those the widest."""
    found = []
    for dialect in DIALECTS:
        rows = [dialect.cells(head, start) for start in starts]
        if (index := likely_header(rows)) is not None:
            found.append((starts[index], dialect))

    def earliest_and_widest(candidate: tuple[int, Dialect]) -> tuple[int, int]:
        start, dialect = candidate
        return start, -len(dialect.cells(head, start))

    return min(found, key=earliest_and_widest, default=(0, DIALECTS[0]))
