"""The wrong rows themselves: the costliest first, and then the most confident."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.dataset.columns import Labels, Numbers
from fourfold.dataset.dataset import DEFAULT_THRESHOLD, SPAN
from fourfold.evidence.sample import Sample
from fourfold.evidence.slice import Evidence
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.sweep import as_written
from fourfold.render.blocks import Passage, Table, Topic
from fourfold.render.flat import Row, model_of
from fourfold.render.text import Cell, name, number
from fourfold.report.diagnosis import Mistake
from fourfold.report.reports import Reply, Report
from fourfold.report.sections import Comparison
from fourfold.services.analysis import Analysis, Evaluation, Fields

MOST_LABELS = 20
MOST_MISTAKES = 100


def compute(evaluation: Evaluation) -> Fields:
    return {"mistakes": _mistakes(evaluation.evidence.sample)}


def compare(evaluation: Evaluation, champion: Evidence) -> Fields:
    return {"regressions": _mistakes(evaluation.evidence.sample, champion.sample)}


def _mistakes(sample: Sample, champion: Sample | None = None) -> list[Mistake] | None:
    """With a champion, only the rows that it gets right."""
    most, rows = sample.model.setting.options.mistakes, sample.rows
    if most is None:
        return None
    wrong = sample.is_wrong & rows.weights.counted()
    [found] = (wrong & ~champion.is_wrong if champion else wrong).nonzero()
    shown, confidence = _scores(sample, found)
    costs, keys = None, [-confidence]
    if sample.model.setting.options.costs is not None:
        # A mistake also forgoes what the right answer would have gained.
        costs = sample.costs_of(sample.y_pred.codes)[found]
        keys.append(sample.costs_of(rows.y_true.codes)[found] - costs)
    top = np.lexsort(keys)[:most]

    listed = found[top]
    sent = listed if rows.origin.kept is None else np.flatnonzero(rows.origin.kept)[listed]
    places = rows.ids.places(sent.tolist()) if rows.ids else {}
    counts, column = rows.weights.counts, rows.columns.get(SPAN)
    spans = column.values if isinstance(column, Numbers) else None
    nothing = [None] * len(top)
    true, given = rows.y_true[listed], sample.y_pred[listed]
    actual, actual_omitted = _labels(true, given)
    predicted, predicted_omitted = _labels(given, true)
    columns = {
        "id": [rows.ids.of_row(row) if rows.ids else row for row in sent.tolist()],
        "place": [places.get(row) for row in sent.tolist()],
        "span": nothing if spans is None else spans[listed].astype(int).tolist(),
        "actual": actual,
        "actual_omitted": actual_omitted,
        "predicted": predicted,
        "predicted_omitted": predicted_omitted,
        "score": nothing if shown is None else as_written(shown[top]).tolist(),
        "cost": nothing if costs is None else costs[top].tolist(),
        "count": nothing if counts is None else [*map(int, counts[listed])],
    }
    entries = zip(*columns.values(), strict=True)
    return [Mistake(**dict(zip(columns, entry, strict=True))) for entry in entries]


def _labels(column: Labels, other: Labels) -> tuple[list[Any], list[int | None]]:
    """Each row's label or labels, and how many of them are left out."""
    # The code after the last class's stands for no answer.
    labels = [*column.values, None]
    if column.lengths is None:
        return [labels[code] for code in column.codes.tolist()], [None] * len(column)
    shown, omitted = [], []
    for codes, others in zip(_by_row(column), _by_row(other), strict=True):
        wrong_first = codes[np.argsort(np.isin(codes, others), kind="stable")]
        shown.append([labels[code] for code in sorted(wrong_first[:MOST_LABELS].tolist())])
        omitted.append(len(wrong_first[MOST_LABELS:]) or None)
    return shown, omitted


def _by_row(column: Labels) -> Iterator[Codes]:
    assert column.lengths is not None
    return map(np.unique, np.split(column.codes, np.cumsum(column.lengths))[:-1])


def _scores(sample: Sample, rows: Codes) -> tuple[Floats | None, Floats]:
    """The score to show for each of these rows, and a number that rises with its confidence."""
    given, classes = sample.rows.predictions[0], sample.model.setting.classes
    if sample.rows.is_multilabel:
        return None, sample.tags.mistakes[rows].astype(np.float64)
    predicted = sample.y_pred.codes[rows]
    is_answered = predicted < len(classes)
    if given.y_confidence is not None:
        shown = given.y_confidence[rows]
        return shown, np.where(is_answered, shown, -np.inf)
    if given.y_score is None:
        return None, is_answered.astype(np.float64)

    scores = given.y_score[rows]
    if scores.ndim == 2:
        # A row with no answer shows the highest score.
        column = np.where(is_answered, predicted, scores.argmax(axis=1))
        shown = confidence = scores[np.arange(len(rows)), column]
        if given.score_kind == "logit":
            confidence = shown - np.logaddexp.reduce(scores, axis=1, dtype=np.float64)
        return shown, np.where(is_answered, confidence, -np.inf)
    # Raw scores have no point of even odds, so the threshold or their middle stands in.
    even: Any = DEFAULT_THRESHOLD.get(given.score_kind)
    if even is None:
        threshold = sample.model.threshold
        even = threshold.value if threshold else np.median(given.y_score)
    is_flagged = predicted == classes.positive
    lead = np.where(is_flagged, 1, -1) * (scores.astype(np.float64) - even)
    is_about = is_flagged | (sample.rows.y_true.codes[rows] == classes.positive)
    return scores, np.where(is_answered & is_about, lead, -np.inf)


def passages(report: Report) -> Iterator[Passage]:
    if report.mistakes is not None:
        yield Passage(Topic.MISTAKES, [_table("Worst mistakes", report.mistakes)])


def changes(comparison: Comparison, _: Sequence[Report]) -> Iterator[Passage]:
    if comparison.regressions is not None:
        yield Passage(Topic.MISTAKES, [_table("Rows that got worse", comparison.regressions)])


def _table(title: str, mistakes: Sequence[Mistake]) -> Table:
    if not mistakes:
        return Table(title, (), (), note="There are none.")
    extras = [field for field in ("score", "cost", "count") if field in vars(mistakes[0])]
    rows = [
        [_row_cell(each), _label_cell(each.actual, each.actual_omitted)]
        + [_label_cell(each.predicted, each.predicted_omitted)]
        + [number(getattr(each, field)) for field in extras]
        for each in mistakes
    ]
    head = ["Row", "Actual", "Predicted", *(field.capitalize() for field in extras)]
    note = ""
    if not mistakes[0].place and all(type(each.id) is int for each in mistakes):
        note = "A row goes by its id, or if none was sent, by its place counted from 0."
    return Table(title, head, rows, legend=note, in_text=10).capped("first", MOST_MISTAKES)


def _row_cell(mistake: Mistake) -> Cell:
    cell = name(mistake.place or mistake.id)
    if not mistake.span:
        return cell
    first, stop = mistake.span
    return replace(
        cell, aside=f"token {first}" if stop == first + 1 else f"tokens {first} to {stop - 1}"
    )


def _label_cell(labels: object, omitted: int | None) -> Cell:
    if not isinstance(labels, list):
        return name(labels)
    listed = ", ".join(name(label).text for label in labels) or "(none)"
    # As an aside, it stays when a long list is cut short.
    return Cell(listed, "name", f"and {omitted:,} more" if omitted else "")


def _mistake_rows(reply: Reply) -> Iterator[Row]:
    for report in reply.models():
        yield from (model_of(report) | vars(each) for each in report.mistakes or ())


def _regression_rows(reply: Reply) -> Iterator[Row]:
    for comparison in reply.challenges():
        yield from ({"model": comparison.model} | vars(e) for e in comparison.regressions or ())


ANALYSIS = Analysis(
    needs="some_labels",
    compute=compute,
    passages=passages,
    tables={"mistakes": _mistake_rows, "regressions": _regression_rows},
    compare=compare,
    changes=changes,
)
