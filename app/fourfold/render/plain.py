"""Blocks as lines of plain text, for a terminal."""

import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from fourfold.render.blocks import (
    Block,
    Bullets,
    Gallery,
    Heading,
    Headlines,
    Paragraph,
    Table,
)
from fourfold.render.heatmap import HeatMap
from fourfold.render.text import Cell, Sentence, fit, padded, width, with_short_names
from fourfold.render.words import ABBREVIATIONS

LINE_WIDTH, LONGEST_NAME, LONGEST_LABEL = 100, 40, 14
GAP = "  "


def lines_of(block: Block, said: Collection[str] = ()) -> list[str]:
    """`said` holds the names of the scores that the document has given already."""
    match block:
        case Heading(words, style):
            return [] if style == "implied" else _wrapped(words)
        case Paragraph(words):
            return _wrapped(words)
        case Bullets(items, style, most):
            bullet = "! " if style == "urgent" else "- "
            lines = [line for item in items[:most] for line in _wrapped(item, bullet)]
            return lines + _and_more(len(items) - most)
        case Headlines(items):
            # As words, so that values with and without an interval start in one column.
            return _grid([[Cell(h.title), Cell(_text(h.value)), Cell(h.note)] for h in items])
        case Table(style="explained"):
            return _scores(block, said)
        case Table():
            return _table(block)
        case HeatMap():
            labels = [Cell(label) for label in block.short_labels(LONGEST_LABEL)]
            return _grid(block.cells(labels)) + _wrapped([Cell(block.scope)])
        case Gallery():
            return []


def _wrapped(words: Sentence, bullet: str = "") -> list[str]:
    text = "".join(map(_text, words))
    if len(bullet + text) <= LINE_WIDTH:
        return [bullet + text] if text else []
    indent = " " * len(bullet)
    return textwrap.wrap(
        text, LINE_WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )


def _text(cell: Cell) -> str:
    shown = fit(cell.text, LONGEST_NAME) if cell.kind == "name" else cell.text
    return f"{shown} ({cell.aside})" if cell.aside else shown


def _and_more(count: int) -> list[str]:
    return [f"And {count:,} more."] if count > 0 else []


def _title(table: Table) -> str:
    return f"{table.title} {_text(table.subject)}" if table.subject else table.title


def _scores(table: Table, said: Collection[str]) -> list[str]:
    """In running text, and without what each one means."""
    scores = [
        f"{ABBREVIATIONS.get(name.text, name.text)} {_text(value)}"
        for name, value, _ in table.rows
        if name.text not in said
    ]
    lines = [f"{_title(table)}: {scores[0]}"] if scores else []
    for score in scores[1:]:
        if len(lines[-1]) + len(score) + 3 <= LINE_WIDTH:
            lines[-1] += f" · {score}"
        else:
            lines.append(GAP + score)
    return lines


def _table(table: Table) -> list[str]:
    if not table.in_text:
        return []
    lines, rows = _wrapped([Cell(_title(table))]), table.rows[: table.in_text]
    if table.style == "gate":
        lines += _checks(table.head, rows)
    elif rows:
        head = [Cell(ABBREVIATIONS.get(each, each)) for each in table.head]
        lines += _grid([head, *rows, *table.footer])
    return lines + _and_more(len(table.rows) - len(rows)) + _wrapped([Cell(table.note)])


def _checks(head: Sequence[str], rows: Sequence[Sequence[Cell]]) -> list[str]:
    """A check's reason is too long for its row, and goes below it."""
    at, lines = head.index("Check"), []
    bare = [[*row[:at], replace(row[at], aside=""), *row[at + 1 :]] for row in rows]
    for row, cells in zip(rows, zip(*_columns(bare), strict=True), strict=True):
        lines += [GAP.join(cells).rstrip(), *_wrapped([Cell(row[at].aside)], GAP)]
    return lines


def _grid(rows: Sequence[Sequence[Cell]]) -> list[str]:
    """The columns that do not fit go on below, after the first column once more."""
    if not rows:
        return []
    first, *others = _columns(rows)
    parts, room = [[first]], LINE_WIDTH - width(first[0])
    for column in others:
        needed = len(GAP) + width(column[0])
        if needed > room and len(parts[-1]) > 1:
            parts.append([first])
            room = LINE_WIDTH - width(first[0])
        parts[-1].append(column)
        room -= needed
    lines = (row for part in parts for row in zip(*part, strict=True))
    return [GAP.join(row).rstrip() for row in lines if "".join(row[1:]).strip()]


def _columns(rows: Iterable[Sequence[Cell]]) -> Iterator[list[str]]:
    for cells in zip(*rows, strict=True):
        texts = [_text(cell) for cell in with_short_names(cells, LONGEST_NAME)]
        widest, to_right = max(map(width, texts)), any(cell.kind == "number" for cell in cells)
        yield [padded(text, widest, to_right) for text in texts]
