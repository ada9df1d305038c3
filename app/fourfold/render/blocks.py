"""What documents are made of. HTML, Markdown and plain text each lay out every kind of block."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Literal, NamedTuple

from fourfold.render.heatmap import HeatMap
from fourfold.render.plot import Chart
from fourfold.render.text import Cell, Sentence

MOST_ROWS = 25


@dataclass(frozen=True)
class Table:
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    subject: Cell | None = None
    """Users' text that ends the title."""
    note: str = ""
    style: Literal["", "gate", "explained"] = ""
    footer: Sequence[Sequence[Cell]] = ()
    """Rows that sum up the others, and are never cut."""
    legend: str = ""
    """How to read it. Unlike the note, plain text leaves it out."""
    in_text: int = MOST_ROWS
    """How many of its rows plain text shows."""

    def capped(self, what: str, most: int = MOST_ROWS) -> "Table":
        if len(self.rows) <= most:
            return self
        note = f"The {most} {what}, of {len(self.rows):,}. The JSON report has them all."
        return replace(self, rows=self.rows[:most], note=f"{self.note} {note}".strip())

    def latest(self) -> "Table":
        """For rows in the order of time."""
        if len(self.rows) <= MOST_ROWS:
            return self
        return replace(self.capped("latest"), rows=self.rows[-MOST_ROWS:])

    def without(self, column: str) -> "Table":
        at = self.head.index(column)
        rows = [[*row[:at], *row[at + 1 :]] for row in self.rows]
        return replace(self, head=[*self.head[:at], *self.head[at + 1 :]], rows=rows)


@dataclass(frozen=True)
class Heading:
    words: Sentence
    style: Literal["title", "section", "model", "implied"] = "section"
    """A page leaves out an implied one, since the look of what follows says as much."""


@dataclass(frozen=True)
class Paragraph:
    words: Sentence
    is_soft: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Sentence]
    style: Literal["findings", "urgent", "ranked"]
    most: int = MOST_ROWS
    """In Markdown. A page shows them all."""


class Headline(NamedTuple):
    title: str
    value: Cell
    note: str


@dataclass(frozen=True)
class Headlines:
    items: Sequence[Headline]


@dataclass(frozen=True)
class Gallery:
    """Markdown and plain text have no pictures, and leave it out."""

    title: str
    charts: Sequence[Chart]


Block = Heading | Paragraph | Bullets | Headlines | Table | HeatMap | Gallery


class Topic(Enum):
    """The most important first, for when not all fit."""

    LEAD = "parts of the summary"
    FINDINGS = "findings"
    SPOTS = "lists of weak spots"
    CHECKS = "lists of checks"
    DIFFERENCES = "tables of differences"
    VERDICTS = "tables of verdicts by group"
    TRENDS = "Over time"
    SOURCE = "tables of the source"
    FACTS = "descriptions of models"
    SCORES = "tables of scores"
    MATRIX = "confusion matrices"
    CLASSES = "tables of classes"
    GROUPS = "tables of groups"
    MISTAKES = "lists of mistakes"
    CURVES = "Curves"


@dataclass(frozen=True)
class Passage:
    """Blocks that are shown together or not at all."""

    topic: Topic
    blocks: Sequence[Block]
    fold: Sentence = field(default_factory=list)
    """In Markdown, the summary of the <details> that holds it."""
