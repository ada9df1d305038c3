"""A grid of shaded tiles, with its sizes."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from fourfold.render.shades import DARK, LIGHT, Shade, shade
from fourfold.render.text import Cell, distinct, width

OUTCOME_WORDS = {
    "TP": "true positive",
    "FP": "false positive",
    "FN": "false negative",
    "TN": "true negative",
}


@dataclass(frozen=True)
class Tile:
    count: str
    share: str
    outcome: str
    depth: float
    """The share that its colour shows."""
    is_right: bool

    @cached_property
    def light(self) -> Shade:
        return shade(self.depth, self.is_right, LIGHT)

    @cached_property
    def dark(self) -> Shade:
        return shade(self.depth, self.is_right, DARK)

    @property
    def words(self) -> str:
        return OUTCOME_WORDS.get(self.outcome, "")


@dataclass(frozen=True)
class HeatMap:
    rows: str
    columns: str
    labels: list[str]
    marks: list[str]
    """What stands before each label: a mark, for the worst classes."""
    tiles: list[list[Tile]]
    scope: str
    """Which classes are shown, if not all."""
    legend: str
    has_asked_shares: bool
    """If so, even a plain table shows them."""

    @property
    def widest(self) -> int:
        return max(map(width, self.labels))

    def short_labels(self, columns: int) -> list[str]:
        return distinct(self.labels, columns)

    def cells(self, labels: list[Cell]) -> list[list[Cell]]:
        """As the rows of a table, with these labels along both edges."""
        head = [Cell(f"{self.rows} ↓ / {self.columns} →"), *labels]
        rows = zip(labels, self.tiles, strict=True)
        return [head, *([label, *map(self._cell, tiles)] for label, tiles in rows)]

    def _cell(self, tile: Tile) -> Cell:
        share = tile.share if self.has_asked_shares else ""
        return Cell(f"{tile.outcome} {tile.count}".strip(), "number", share)

    def ems(self, columns: int, upright: bool, tight: bool = False) -> int:
        """At most how wide it is as a table, in the size of its text."""
        label = min(self.widest, columns)
        digits = (max(len(row[at].count) for row in self.tiles) for at in range(len(self.tiles)))
        digit, padding = (0.65, 0.2) if tight else (0.72, 0.7)
        across = (max(each, 2 if upright else label) * digit + padding for each in digits)
        return ceil(5 + 0.66 * label + sum(across))
