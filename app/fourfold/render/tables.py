"""A report's numbers as tables, which HTML and Markdown both lay out."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import inf

from fourfold.metrics.averages import AVERAGES
from fourfold.metrics.ranking_scores import RANKING_SCORES, TOP_K
from fourfold.metrics.registry import AVERAGED_SCORES, SECTIONS
from fourfold.metrics.score import Score
from fourfold.render.text import Cell, amount, counted, in_full, name, number, span
from fourfold.report.reports import Report
from fourfold.report.scores import Value
from fourfold.report.section import Scores
from fourfold.report.sections import Group, Source
from fourfold.schemas.paths import ScorePath

MOST_ROWS = 25
HEADLINE = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Table:
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    subject: Cell | None = None
    """Users' text that ends the title."""
    note: str = ""

    def capped(self, what: str, most: int = MOST_ROWS) -> "Table":
        if len(self.rows) <= most:
            return self
        note = f"The {most} {what}, of {len(self.rows):,}. The JSON report has them all."
        return replace(self, rows=self.rows[:most], note=f"{self.note} {note}".strip())

    def without(self, column: str) -> "Table":
        at = self.head.index(column)
        rows = [[*row[:at], *row[at + 1 :]] for row in self.rows]
        return replace(self, head=[*self.head[:at], *self.head[at + 1 :]], rows=rows)


def summary(report: Report, with_threshold: bool = True) -> str:
    classes = report.per_class or (report.ranking and report.ranking.per_class)
    facts = [report.task.capitalize()]
    if report.n is not None:
        facts.append(counted(report.n, "row"))
    if report.row_counts and report.row_counts.sent != report.n:
        facts[-1] += f" of {report.row_counts.sent:,} sent"
    if classes and report.task != "binary":
        facts.append(f"{len(classes):,} classes")
    if report.confusion_matrix and report.confusion_matrix.weighted:
        facts.append("weighted")
    if with_threshold and (threshold := report.threshold):
        facts.append(f"threshold {in_full(threshold.value)} ({threshold.source})")
    if report.confidence_level:
        facts.append(f"{100 * report.confidence_level:g}% intervals")
    return " · ".join(facts)


def score_tables(report: Report) -> Iterator[Table]:
    """The scores one to a row, each with what it answers."""
    prevalence = report.at_prevalence.prevalence if report.at_prevalence else 0
    titles = {
        "binary": "Scores for the class",
        "overall": "Overall",
        "at_prevalence": f"At a prevalence of {prevalence:g}",
        "ranking": "Ranking",
        "calibration": "Calibration",
    }
    for section, title in titles.items():
        scores = [s for s in SECTIONS[section] if holds(report, ScorePath(section, s))]
        rows = [
            [Cell(score.name), estimate(report, ScorePath(section, score)), Cell(score.meaning)]
            for score in scores
            if not score.amount
        ]
        if section == "ranking" and report.ranking:
            ranked = report.intervals and report.intervals.ranking
            ends = {top.k: top.accuracy for top in (ranked and ranked.top_k) or ()}
            for top in report.ranking.top_k or ():
                value = number(top.accuracy, ends.get(top.k))
                rows.append([Cell(f"top {top.k}"), value, Cell(TOP_K.meaning)])
        subject = name(report.binary.label) if section == "binary" and report.binary else None
        if rows:
            yield Table(title, ("Score", "Value", "What it answers"), rows, subject)


def class_tables(report: Report) -> Iterator[Table]:
    if entries := report.per_class:
        scores = [s for s in SECTIONS["per_class"] if hasattr(entries[0], s.name) and _is_shown(s)]
        intervals = report.intervals.per_class if report.intervals else None
        classes = list(zip_longest(entries, intervals or ()))
        if len(classes) > MOST_ROWS:
            classes.sort(key=lambda each: (_worst_first(each[0].f1), -each[0].fn))
        rows = [
            [name(entry.label)]
            + [_number(score, entry, bounds) for score in scores]
            + [Cell(amount(n), "number") for n in (entry.support, entry.tp, entry.fp, entry.fn)]
            for entry, bounds in classes
        ]
        head = ("Class", *(score.name for score in scores), "support", "tp", "fp", "fn")
        table = Table("Each class", head, rows).capped("classes with the lowest F1")
        if rest := [e.f1 for e, _ in classes[MOST_ROWS:] if e.f1 is not None]:
            table = replace(
                table, note=f"{table.note} The rest have F1 {span([rest[0], rest[-1]])}."
            )
        yield table

        scores = [score for score in scores if score in AVERAGED_SCORES]
        rows = [
            [Cell(average), *(estimate(report, ScorePath(average, score)) for score in scores)]
            for average in (*AVERAGES, "samples")
            if getattr(report, average)
        ]
        note = "Macro counts all classes alike, weighted by their support; micro pools the counts."
        yield Table("Averages", ("Average", *(score.name for score in scores)), rows, note=note)
    if report.ranking and (ranked := report.ranking.per_class):
        if len(ranked) > MOST_ROWS:
            ranked = sorted(ranked, key=lambda entry: _worst_first(entry.roc_auc))
        rows = [[name(each.label), *(_number(s, each) for s in RANKING_SCORES)] for each in ranked]
        head = ("Class", *(score.name for score in RANKING_SCORES))
        yield Table("Ranking of each class", head, rows).capped("classes with the lowest ROC AUC")
    if report.task == "multiclass" and report.top_confusions:
        rows = [
            [name(each.actual), name(each.predicted), Cell(amount(each.count), "number")]
            for each in report.top_confusions
        ]
        yield Table("Commonest mistakes", ("Actual", "Predicted", "Count"), rows)


def source_table(source: Source) -> Table:
    facts: list[tuple[str, object]] = [("file", file) for file in source.files]
    facts += [("truth_file", source.truth_file), ("sheet", source.sheet)]
    rows = [[Cell(field), name(value)] for field, value in facts if value is not None]
    for field, used in source.columns.items():
        columns = used if isinstance(used, str) else ", ".join(used)
        rows.append([name(field), replace(name(columns), aside="from the table")])
    for option, value in source.to_dict()["options"].items():
        rows.append([name(option), name(json.dumps(value, ensure_ascii=False))])
    note = f"Read by fourfold {source.version}."
    return Table("Source", ("Field", "Value"), rows, note=note).capped("first fields", 50)


def short(path: ScorePath) -> str:
    """A score's name, with its section where several hold it."""
    is_shared = path.section in (*AVERAGES, "samples", "at_prevalence")
    return f"{f'{path.section} ' * is_shared}{path.score.name}".replace("_", " ")


def _is_shown(score: Score) -> bool:
    """The headline scores, and any that were asked for."""
    return score.name in HEADLINE or not score.default


def _worst_first(value: Value) -> float:
    return inf if value is None else value


def holds(part: Report | Group, path: ScorePath) -> bool:
    return hasattr(getattr(part, path.section), path.score.name)


def estimate(part: Report | Group, path: ScorePath) -> Cell:
    intervals = getattr(part.intervals, path.section, None)
    return _number(path.score, getattr(part, path.section), intervals)


def _number(score: Score, values: Scores, intervals: Scores | None = None) -> Cell:
    return number(getattr(values, score.name), getattr(intervals, score.name, None))
