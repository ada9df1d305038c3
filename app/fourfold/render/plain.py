"""Blocks as lines of plain text, for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fourfold.render.blocks import Headline, Table
from fourfold.render.heatmap import HeatMap
from fourfold.render.text import Cell, Sentence, distinct, fit, width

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
    labels = grid.short_labels(LONGEST_LABEL)
    head = [Cell(f"{grid.rows} ↓ / {grid.columns} →"), *map(Cell, labels)]
    rows = [
        [Cell(label), *(Cell(f"{tile.outcome} {tile.count}".strip(), "number") for tile in tiles)]
        for label, tiles in zip(labels, grid.tiles, strict=True)
    ]
    return grid_lines([head, *rows]) + sentence_lines([Cell(grid.scope)])


def _cell(cell: Cell) -> str:
    shown = fit(cell.text, LONGEST_NAME) if cell.kind == "name" else cell.text
    return f"{shown} ({cell.aside})" if cell.aside else shown


def grid_lines(rows: Sequence[Sequence[Cell]]) -> list[str]:
    columns = []
    for cells in zip(*rows, strict=True):
        names = list(dict.fromkeys(cell.text for cell in cells if cell.kind == "name"))
        short = dict(zip(names, distinct(names, LONGEST_NAME), strict=True))
        texts = [_cell(replace(cell, text=short.get(cell.text, cell.text))) for cell in cells]
        spaces = [" " * (max(map(width, texts)) - width(text)) for text in texts]
        to_right, pairs = cells[-1].kind == "number", zip(texts, spaces, strict=True)
        columns.append([space + text if to_right else text + space for text, space in pairs])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
