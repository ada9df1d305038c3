"""Blocks as Markdown, written so that users' text stays text on GitHub."""

import html
import re
from collections.abc import Sequence

from fourfold.render.blocks import (
    MOST_ROWS,
    Block,
    Bullets,
    Gallery,
    Heading,
    Headlines,
    Paragraph,
    Table,
)
from fourfold.render.heatmap import HeatMap
from fourfold.render.text import Cell, Sentence, fit, padded, printable, width, with_short_names

LONGEST_NAME = 80
WIDEST_PADDING = 40
# Words or a number. GitHub links GH-26, a repository's own prefixes (TICKET7) and commit hashes.
PLAIN = re.compile(r"(?!.*[0-9a-fA-F]{7})(?:[^\W\d_]+(?:[ _][^\W\d_]+)*|-?\d+(?:\.\d+)?)")
# Findings hold users' text only as JSON: in quotes, or as a number, which may look like a hash.
LITERAL = re.compile(r'"(?:[^"\\]|\\.)*"|(?<![\d.])\d{7,}')


def markdown_of(block: Block) -> str:
    match block:
        case Heading(words, style):
            return f"{'##' if style == 'title' else '###'} {_sentence(words)}"
        case Paragraph(words):
            return _sentence(words)
        case Bullets(items, _, most):
            return _bullets([_sentence(item) for item in items], most)
        case Headlines(headlines):
            return _bullets([f"{h.title}: {_cell(h.value)}; {h.note}" for h in headlines])
        case Table():
            return _table(block)
        case HeatMap():
            return _matrix(block)
        case Gallery():
            return ""


def summary_of(fold: Sentence) -> str:
    """For <summary>, where Markdown is not read."""
    return "".join(
        f"<code>{html.escape(fit(part.text, LONGEST_NAME))}</code>"
        if part.kind == "name"
        else part.text
        for part in fold
    )


def _bullets(lines: Sequence[str], most: int = MOST_ROWS) -> str:
    shown = list(lines[:most])
    if len(lines) > most:
        shown.append(f"And {len(lines) - most:,} more like these.")
    return "\n".join(f"- {line}" for line in shown)


def _code_span(text: str) -> str:
    """Only in code does GitHub read no markup, link, mention or emoji. A backslash is no help."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if text[0] in "` " or text[-1] in "` " else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _message(text: str) -> str:
    def literal(found: re.Match[str]) -> str:
        return found[0] if PLAIN.fullmatch(found[0].strip('"')) else _code_span(found[0])

    return LITERAL.sub(literal, printable(text))


def _cell(cell: Cell) -> str:
    shown = f"**{cell.text}**" if cell.kind == "status" else cell.text
    if cell.kind == "message":
        shown = _message(shown)
    if cell.kind == "name":
        shown = fit(shown, LONGEST_NAME)
        shown = shown if PLAIN.fullmatch(shown) else _code_span(shown)
    return f"{shown} ({cell.aside})" if cell.aside else shown


def _sentence(cells: Sequence[Cell]) -> str:
    return "".join(map(_cell, cells))


def _table(table: Table) -> str:
    title = f"{table.title} {_cell(table.subject)}" if table.subject else table.title
    body = (
        _grid([[Cell(head) for head in table.head], *table.rows, *table.footer])
        if table.head
        else ""
    )
    return paragraphs(title and f"### {title}", body, table.note, table.legend)


def _matrix(grid: HeatMap) -> str:
    marked = zip(grid.short_labels(LONGEST_NAME), grid.marks, strict=True)
    labels = [Cell(label, "name", mark.strip()) for label, mark in marked]
    return paragraphs("### Confusion matrix", _grid(grid.cells(labels)), grid.scope)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _grid(rows: Sequence[Sequence[Cell]]) -> str:
    """Padded, so that it reads as a table in a terminal too."""
    columns = (with_short_names(column, LONGEST_NAME) for column in zip(*rows, strict=True))
    cells = [
        [_cell(each).replace("|", r"\|") for each in row] for row in zip(*columns, strict=True)
    ]
    widths = [
        min(max(3, *map(width, column)), WIDEST_PADDING) for column in zip(*cells, strict=True)
    ]
    right = [any(cell.kind == "number" for cell in column) for column in zip(*rows, strict=True)]
    ends = [":" if to_right else "-" for to_right in right]
    cells.insert(1, [end.rjust(size, "-") for end, size in zip(ends, widths, strict=True)])
    return "\n".join(f"| {' | '.join(map(padded, row, widths, right))} |" for row in cells)
