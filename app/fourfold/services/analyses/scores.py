"""The scores of the predictions: overall, of each class, and averaged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from fourfold.errors import InputError
from fourfold.evidence.slice import Evidence
from fourfold.metrics.averages import AVERAGES
from fourfold.metrics.counts import Mask
from fourfold.metrics.ranking_scores import FIT_SCORES
from fourfold.metrics.registry import AVERAGED_SCORES, SECTIONS
from fourfold.metrics.score import Score
from fourfold.render.blocks import MOST_ROWS, Passage, Table, Topic
from fourfold.render.flat import Row, all_ends, model_of
from fourfold.render.scores import (
    WORST,
    estimate,
    explained,
    explained_rows,
    heads_of,
    holds,
    lowest_first,
    score_cell,
    worst_classes,
)
from fourfold.render.text import Cell, amount, name, span
from fourfold.render.words import score_words
from fourfold.report.reports import Reply, Report
from fourfold.report.scores import ClassScores, ScoreIntervals
from fourfold.schemas.paths import EXTRA_SCORES, ScorePath
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings, labels_left_out, some_labels
from fourfold.services.sections import average, binary, overall, per_class

HEADLINE = ("precision", "recall", "f1")
OVERLAP_HEADS = {"Jaccard": "IoU", "F1": "Dice (F1)"}
ALL_AVERAGES = (*AVERAGES, "samples")


def compute(evaluation: Evaluation) -> Fields:
    whole = evaluation.evidence.slice
    asked = evaluation.options.scores or frozenset()
    # "all" means all that these columns have.
    for score in () if asked == frozenset(EXTRA_SCORES) else asked:
        shown = (own for model in evaluation.models for own in model.sections.values())
        if not any(each.name == score.name for own in shown for each in own):
            needed = " It needs the positive class's probabilities." * (score in FIT_SCORES)
            complaint = f"names {score.name}, which a report on these columns lacks.{needed}"
            raise InputError("conflicting_options", complaint, "scores")
    if not whole.model.predicts:
        return {}
    return {
        "overall": overall(whole)[0],
        "binary": binary(whole)[0],
        "per_class": per_class(whole),
        **{name: average(whole, name)[0] for name in ALL_AVERAGES},
    }


def findings(evaluation: Evaluation, report: Report) -> Findings:
    evidence = evaluation.evidence
    if not evidence.model.predicts:
        return
    counts, classes = evidence.counts, evidence.classes
    if classes.task == "multilabel" and counts.seen[classes.listed :].any():
        yield (
            "rows_outside_labels",
            f"Rows have a class outside labels ({labels_left_out(evidence)}). "
            "per_class and the averages omit it; overall still includes it.",
        )
    if report.samples and evaluation.options.zero_division is None:
        empty = ~evidence.slice.counts.by_row(0).seen
        if rows := evidence.sample.rows.weights.rows_where(empty):
            yield (
                "empty_rows",
                f"{rows:,} of the rows have no labels and none predicted, and score 1 in samples. "
                'Set zero_division to 0 to score them 0, or to "skip" to leave them out.',
            )
    is_true = counts.support > 0
    if evidence.is_complete and (is_true != (counts.predicted > 0)).any():
        yield from _about_unshared_labels(evidence, is_true)
        yield from _about_predicted_only(evidence, is_true)


def _about_unshared_labels(evidence: Evidence, is_true: Mask) -> Findings:
    """In too few rows to be doubted."""
    is_predicted = evidence.counts.predicted > 0
    if (is_true & is_predicted).any() or min(is_true.sum(), is_predicted.sum()) < 2:
        return
    if "labels_disjoint" not in evidence.model.rows.origin.findings:
        yield (
            "labels_disjoint",
            f"The true labels are {some_labels(evidence, is_true, 3)} and the predicted ones "
            f"{some_labels(evidence, is_predicted, 3)}. If they are coded differently, rename "
            "them with label_map.",
        )


def _about_predicted_only(evidence: Evidence, is_true: Mask) -> Findings:
    averaged = evidence.averaged
    only, both = averaged & ~is_true, averaged & is_true
    # Of two classes, one may simply be absent from a batch.
    if evidence.classes.task != "binary" and only.any() and both.any():
        without = np.array(evidence.values("per_class")["f1"])[both].mean()
        effect = "they stay wrong, but are not averaged"
        if evidence.classes.task == "multilabel":
            effect = "only overall then counts them as wrong, and no average does"
        yield (
            "predicted_only",
            f"No row truly belongs to {some_labels(evidence, only, 3)}, though predicted. "
            f"Macro F1 is {evidence.values('macro')['f1']:.4g} with such classes and {without:.4g} "
            f'without. If they are off-list answers, set labels to "y_true": {effect}.',
        )


def passages(report: Report) -> Iterator[Passage]:
    if report.binary:
        rows = explained_rows(report, "binary")
        yield from explained("Scores for the class", rows, name(report.binary.label))
    yield from explained("Overall", explained_rows(report, "overall"))
    if entries := report.per_class:
        # The headline scores, and any that were asked for.
        wanted = [s for s in SECTIONS["per_class"] if s.name in HEADLINE or not s.default]
        shown = [score for score in wanted if hasattr(entries[0], score.name)]
        intervals = report.intervals.per_class if report.intervals else None
        table = _class_table(entries, intervals or (), shown)
        yield Passage(Topic.CLASSES, [_with_averages(table, report, shown)])


def _class_table(
    entries: Sequence[ClassScores], intervals: Sequence[ScoreIntervals], scores: Sequence[Score]
) -> Table:
    classes = list(zip_longest(entries, intervals))
    if len(classes) > 2:
        classes.sort(key=lambda pair: _worst_first(pair[0]))
    marked = {entries[at].label for at in worst_classes(entries)}
    rows = []
    for entry, bounds in classes:
        label = name(entry.label)
        if entry.label in marked:
            label = replace(label, aside=f"{WORST} among the worst")
        values = [score_cell(score, entry, bounds) for score in scores]
        counts = [Cell(amount(n), "number") for n in (entry.support, entry.tp, entry.fp, entry.fn)]
        rows.append([label, *values, *counts])
    head = ("Class", *_heads(scores, entries[0]), *map(score_words, ("support", "tp", "fp", "fn")))
    table = Table("Each class", head, rows).capped("classes with the lowest F1")
    if rest := [entry.f1 for entry, _ in classes[MOST_ROWS:] if entry.f1 is not None]:
        return replace(table, note=f"{table.note} The rest have F1 {span([min(rest), max(rest)])}.")
    return table


def _heads(scores: Sequence[Score], section: object) -> list[str]:
    renamed = OVERLAP_HEADS if hasattr(section, "iou") else {}
    return [renamed.get(head, head) for head in heads_of(scores)]


def _worst_first(entry: ClassScores) -> tuple[bool, float, float]:
    return not entry.support, lowest_first(entry.f1), -(entry.fn or 0)


def _with_averages(table: Table, report: Report, scores: Sequence[Score]) -> Table:
    # With two classes the others say little more than accuracy.
    kinds = ["macro"] if report.task == "binary" else ALL_AVERAGES
    rows = []
    for kind in (kind for kind in kinds if getattr(report, kind)):
        row = [Cell(f"{kind.capitalize()} average"), *[Cell("")] * (len(table.head) - 1)]
        for place, score in enumerate(scores, 1):
            if score in AVERAGED_SCORES and holds(report, ScorePath(kind, score)):
                row[place] = estimate(report, ScorePath(kind, score))
        rows.append(row)
    note = "Macro treats classes alike, micro pools their counts, and weighted goes by size."
    if report.task == "binary":
        note = "Macro treats both classes alike."
    if report.samples:
        note += " Samples is the mean over rows."
    return replace(table, footer=rows, legend=note)


def _class_rows(reply: Reply) -> Iterator[Row]:
    for report in reply.models():
        rows: dict[object, Row] = {}
        for entry in (
            *(report.per_class or ()),
            *((report.ranking and report.ranking.per_class) or ()),
        ):
            rows.setdefault(vars(entry)["label"], model_of(report)).update(vars(entry))
        for intervals in (report.intervals and report.intervals.per_class) or ():
            rows[intervals.label] |= all_ends("", intervals)
        yield from rows.values()


ANALYSIS = Analysis(
    needs="some_labels",
    compute=compute,
    findings=findings,
    passages=passages,
    tables={"per_class": _class_rows},
)
