"""CoNLL: a token per line, and a blank line after each sentence. Quotes mean nothing in it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import pyarrow as pa

from fourfold.errors import InputError, show
from fourfold.readers.tables.columns import EVERY_COLUMN, Asked
from fourfold.readers.tables.formats.header import locate_in, numbered_header
from fourfold.readers.tables.raw import RawTable, unreadable

BETWEEN_SENTENCES = re.compile(rb"\S[ \t]*+\n[ \t]*+\n\s*+\S")
# A row of a table with a sentence per line, such as ['O', 'O'] or [0, 0].
HOLDS_LIST = re.compile(rb"""\[\s*['"\d][^\n\]]*[, ][^\n]*\]""")
ENDS_IN_TAG = re.compile(rb"(?m)^[^\s,;]+([ \t][^\s,;]+){0,9}?[ \t][BI]-\w+$")
COMMENT = re.compile(r"# ?\w[\w .]* ?= |# id |# newdoc|# newpar")
SPACES = re.compile(" +")
HEAD_BYTES = 4096


def is_conll(text: bytes, asked: Sequence[Asked]) -> bool:
    wants_lists = any(each.reading.has_sequences and not each.separator for each in asked)
    if EVERY_COLUMN in asked:
        wants_lists = ends_in_tags(text)
    if not wants_lists or HOLDS_LIST.search(b"\n".join(text[:HEAD_BYTES].split(b"\n")[:2])):
        return False
    return BETWEEN_SENTENCES.search(text) is not None


def ends_in_tags(text: bytes) -> bool:
    return ENDS_IN_TAG.search(text[:HEAD_BYTES]) is not None


def read_conll(text: bytes, asked: Sequence[Asked], has_header: bool) -> RawTable:
    """A row for each sentence, in which a column of tags is a list."""
    tokens: list[list[str]] = []
    starts, lines, header = [], [], None
    for number, cells, starts_sentence in _token_lines(text.decode()):
        if header is None:
            header = cells if has_header else numbered_header(len(cells), asked)
            if has_header:
                continue
        if len(cells) != len(header):
            raise unreadable(
                f"Line {number} has {len(cells)} columns, and the first has {len(header)}. With a "
                "token per line, part the columns by tabs, or by spaces if no token holds one."
            )
        if starts_sentence or not tokens:
            starts.append(len(tokens))
            lines.append(number)
        tokens.append(cells)
    if header is None or not tokens:
        raise unreadable("The file holds no token.")

    positions, batch = locate_in(asked, header, [], tokens[:20]), {}
    starts.append(len(tokens))
    for column, places in positions.items():
        for place in places:
            own = [cells[place] for cells in tokens]
            # A preview shows the file as it is written.
            is_shown = EVERY_COLUMN in asked
            batch[place] = pa.array(own) if is_shown else _by_sentence(own, starts, column)
    return RawTable(positions, [batch], header, lambda row: f"from line {lines[row]}", is_text=True)


def _token_lines(text: str) -> Iterator[tuple[int, list[str], bool]]:
    """Each one's number and cells, and whether it starts a sentence."""
    has_tabs, starts_sentence = None, True
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.rstrip(" \t")):
            starts_sentence = True
        elif not (line.startswith("-DOCSTART-") or (starts_sentence and COMMENT.match(line))):
            if has_tabs is None:
                has_tabs = "\t" in line
            cells = line.split("\t") if has_tabs else SPACES.split(line.lstrip(" "))
            yield number, cells, starts_sentence
            starts_sentence = False


def _by_sentence(cells: list[str], starts: list[int], column: Asked) -> Any:
    if column.kind == "tags":
        return pa.LargeListArray.from_arrays(starts, pa.array(cells))
    if any(len(set(cells[start:stop])) > 1 for start, stop in pairwise(starts)):
        complaint = f"is the column {show(column.name)}, which must not change within a sentence."
        raise InputError("invalid_value", complaint, *column.path)
    return pa.array([cells[start] for start in starts[:-1]])
