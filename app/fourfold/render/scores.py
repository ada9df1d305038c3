"""A report's scores, as cells and tables."""

from collections.abc import Iterator, Sequence
from math import inf
from statistics import median

from fourfold.metrics.registry import SECTIONS
from fourfold.metrics.score import Score
from fourfold.render.blocks import Passage, Table, Topic
from fourfold.render.text import Cell, number
from fourfold.render.words import in_words, score_words
from fourfold.report.reports import Report
from fourfold.report.scores import ClassScores, Value
from fourfold.report.section import Scores
from fourfold.report.sections import Group
from fourfold.schemas.paths import ScorePath

MANY_CLASSES, MOST_MARKED, WORST = 10, 5, "▼"


def holds(part: Report | Group, path: ScorePath) -> bool:
    return hasattr(getattr(part, path.section), path.score.name)


def value_of(part: Report | Group, path: ScorePath) -> Value:
    value: Value = getattr(getattr(part, path.section), path.score.name)
    return value


def interval_of(part: Report | Group, path: ScorePath) -> list[float]:
    return getattr(getattr(part.intervals, path.section, None), path.score.name, None) or []


def estimate(part: Report | Group, path: ScorePath) -> Cell:
    return number(value_of(part, path), interval_of(part, path))


def short(path: ScorePath) -> str:
    return in_words(path, brief=True)


def heads_of(scores: Sequence[Score]) -> list[str]:
    return [score_words(score.name, brief=True) for score in scores]


def score_cell(score: Score, values: Scores, intervals: Scores | None = None) -> Cell:
    return number(getattr(values, score.name), getattr(intervals, score.name, None))


def lowest_first(value: Value) -> float:
    return inf if value is None else value


def worst_classes(classes: Sequence[ClassScores]) -> list[int]:
    """Among many classes, the places of the few with the lowest F1."""
    scored = [
        (c.f1, -(c.fn or 0), at) for at, c in enumerate(classes) if c.f1 is not None and c.support
    ]
    if len(scored) <= MANY_CLASSES:
        return []
    usual = median(f1 for f1, *_ in scored)
    return [at for f1, _, at in sorted(scored)[:MOST_MARKED] if f1 < usual]


def explained_rows(report: Report, section: str) -> list[list[Cell]]:
    """A section's scores, each with its value and what it answers."""
    paths = [ScorePath(section, score) for score in SECTIONS[section] if not score.amount]
    return [
        [
            Cell(score_words(path.score.name)),
            estimate(report, path),
            Cell(path.score.meaning.replace("`", "")),
        ]
        for path in paths
        if holds(report, path)
    ]


def explained(title: str, rows: list[list[Cell]], subject: Cell | None = None) -> Iterator[Passage]:
    if rows:
        head = ("Score", "Value", "What it answers")
        yield Passage(Topic.SCORES, [Table(title, head, rows, subject, style="explained")])
