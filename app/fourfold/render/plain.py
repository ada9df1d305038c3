"""Blocks as lines of plain text, for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from fourfold.render.blocks import Headline, Table
from fourfold.render.heatmap import HeatMap
from fourfold.render.text import Cell, Sentence, fit, padded, width, with_short_names

LINE_WIDTH, LONGEST_NAME, LONGEST_LABEL = 100, 40, 16


def sentence_lines(words: Sentence, bullet: str = "") -> list[str]:
    text = "".join(map(_cell, words))
    return textwrap.wrap(
        text,
        LINE_WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
    )


def headline_lines(headlines: Iterable[Headline]) -> list[str]:
    # As words, so that values with and without an interval start in one column.
    return grid_lines([[Cell(h.title), Cell(_cell(h.value)), Cell(h.note)] for h in headlines])


def table_lines(table: Table, most_rows: int) -> list[str]:
    title = f"{table.title} {_cell(table.subject)}" if table.subject else table.title
    lines = [title] if title else []
    lines += grid_lines([[Cell(head) for head in table.head], *table.rows[:most_rows]])
    if len(table.rows) > most_rows:
        lines.append(f"And {len(table.rows) - most_rows:,} more.")
    return lines


def matrix_lines(grid: HeatMap) -> list[str]:
    labels = [Cell(label) for label in grid.short_labels(LONGEST_LABEL)]
    return grid_lines(grid.cells(labels)) + sentence_lines([Cell(grid.scope)])


def _cell(cell: Cell) -> str:
    shown = fit(cell.text, LONGEST_NAME) if cell.kind == "name" else cell.text
    return f"{shown} ({cell.aside})" if cell.aside else shown


def grid_lines(rows: Sequence[Sequence[Cell]]) -> list[str]:
    columns = []
    for cells in zip(*rows, strict=True):
        texts = [_cell(cell) for cell in with_short_names(cells, LONGEST_NAME)]
        widest, to_right = max(map(width, texts)), cells[-1].kind == "number"
        columns.append([padded(text, widest, to_right) for text in texts])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
