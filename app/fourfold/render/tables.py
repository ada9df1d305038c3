"""A report's numbers as tables, which HTML and Markdown both lay out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from math import inf
from statistics import median

from fourfold.metrics.averages import AVERAGES
from fourfold.metrics.ranking_scores import RANKING_SCORES, TOP_K
from fourfold.metrics.registry import AVERAGED_SCORES, SECTIONS
from fourfold.metrics.score import Score
from fourfold.render.text import Cell, Sentence, amount, counted, in_full, name, number, span
from fourfold.render.words import in_message, in_words, score_words
from fourfold.report.reports import Report
from fourfold.report.scores import ClassScores, Value
from fourfold.report.section import Scores
from fourfold.report.sections import Comparison, Group, Source
from fourfold.schemas.paths import ScorePath

MOST_ROWS = 25
MANY_CLASSES, MOST_MARKED, WORST = 10, 5, "▼"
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


def summary(report: Report, with_threshold: bool = True) -> Sentence:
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
    positive = [Cell(" · positive class "), name(report.binary.label)] if report.binary else []
    return [Cell(" · ".join(facts)), *positive]


def findings_of(parts: Sequence[Report | Comparison]) -> list[tuple[list[str], str]]:
    """Each message once, with the models that it is about unless it is about all."""
    whose = defaultdict(list)
    for part in parts:
        for finding in part.findings:
            whose[in_message(finding.message)].append(str(getattr(part, "name", "")))
    return [(names * (len(names) < len(parts)), message) for message, names in whose.items()]


def worst_classes(classes: Sequence[ClassScores]) -> list[int]:
    """Among many classes, the places of the few with the lowest F1."""
    scored = [(c.f1, -c.fn, at) for at, c in enumerate(classes) if c.f1 is not None and c.support]
    if len(scored) <= MANY_CLASSES:
        return []
    usual = median(f1 for f1, *_ in scored)
    return [at for f1, _, at in sorted(scored)[:MOST_MARKED] if f1 < usual]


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
            [
                Cell(score_words(score.name)),
                estimate(report, ScorePath(section, score)),
                Cell(score.meaning.replace("`", "")),
            ]
            for score in scores
            if not score.amount
        ]
        if section == "ranking" and report.ranking:
            ranked = report.intervals and report.intervals.ranking
            ends = {top.k: top.accuracy for top in (ranked and ranked.top_k) or ()}
            for top in report.ranking.top_k or ():
                value = number(top.accuracy, ends.get(top.k))
                rows.append([Cell(f"Top {top.k}"), value, Cell(TOP_K.meaning)])
        subject = name(report.binary.label) if section == "binary" and report.binary else None
        if rows:
            yield Table(title, ("Score", "Value", "What it answers"), rows, subject)


def class_tables(report: Report) -> Iterator[Table]:
    if entries := report.per_class:
        scores = [s for s in SECTIONS["per_class"] if hasattr(entries[0], s.name) and _is_shown(s)]
        intervals = report.intervals.per_class if report.intervals else None
        classes = list(zip_longest(entries, intervals or ()))
        marked = {entries[at].label for at in worst_classes(entries)}
        if len(classes) > MOST_ROWS:
            classes.sort(key=lambda e: (not e[0].support, _worst_first(e[0].f1), -e[0].fn))
        rows = [
            [replace(name(entry.label), aside=f"{WORST} among the worst" * (entry.label in marked))]
            + [_number(score, entry, bounds) for score in scores]
            + [Cell(amount(n), "number") for n in (entry.support, entry.tp, entry.fp, entry.fn)]
            for entry, bounds in classes
        ]
        head = ("Class", *_heads(scores), *map(score_words, ("support", "tp", "fp", "fn")))
        table = Table("Each class", head, rows).capped("classes with the lowest F1")
        if rest := [e.f1 for e, _ in classes[MOST_ROWS:] if e.f1 is not None]:
            table = replace(
                table, note=f"{table.note} The rest have F1 {span([min(rest), max(rest)])}."
            )
        yield table

        scores = [score for score in scores if score in AVERAGED_SCORES]
        rows = [
            [
                Cell(average.capitalize()),
                *(estimate(report, ScorePath(average, score)) for score in scores),
            ]
            for average in (*AVERAGES, "samples")
            if getattr(report, average)
        ]
        note = "Macro treats classes alike, micro pools their counts, and weighted goes by size."
        note += " Samples is the mean over rows." * bool(report.samples)
        yield Table("Averages", ("Average", *_heads(scores)), rows, note=note)
    if report.ranking and (ranked := report.ranking.per_class):
        if len(ranked) > MOST_ROWS:
            ranked = sorted(ranked, key=lambda entry: _worst_first(entry.roc_auc))
        rows = [[name(each.label), *(_number(s, each) for s in RANKING_SCORES)] for each in ranked]
        head = ("Class", *_heads(RANKING_SCORES))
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
    return in_words(path, brief=True)


def _heads(scores: Sequence[Score]) -> list[str]:
    return [score_words(score.name, brief=True) for score in scores]


def _is_shown(score: Score) -> bool:
    """The headline scores, and any that were asked for."""
    return score.name in HEADLINE or not score.default


def _worst_first(value: Value) -> float:
    return inf if value is None else value


def holds(part: Report | Group, path: ScorePath) -> bool:
    return hasattr(getattr(part, path.section), path.score.name)


def value_of(part: Report | Group, path: ScorePath) -> Value:
    value: Value = getattr(getattr(part, path.section), path.score.name)
    return value


def interval_of(part: Report | Group, path: ScorePath) -> list[float]:
    return getattr(getattr(part.intervals, path.section, None), path.score.name, None) or []


def estimate(part: Report | Group, path: ScorePath) -> Cell:
    return number(value_of(part, path), interval_of(part, path))


def _number(score: Score, values: Scores, intervals: Scores | None = None) -> Cell:
    return number(getattr(values, score.name), getattr(intervals, score.name, None))
