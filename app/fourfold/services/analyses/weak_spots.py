"""Where a model is reliably worse than elsewhere, or a challenger worse than the champion."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from math import exp

import numpy as np

from fourfold.errors import show, show_some
from fourfold.evidence.features import FEW_VALUES, NamedFeature, most_values
from fourfold.evidence.slice import Evidence
from fourfold.metrics.counts import Codes, Mask
from fourfold.metrics.spots import BAD, GOOD, Search, Spot, rows_where
from fourfold.render.blocks import Bullets, Heading, Paragraph, Passage, Topic
from fourfold.render.flat import Row, model_of
from fourfold.render.text import Cell, Sentence, counted, figure, in_full, name
from fourfold.report.diagnosis import Condition, WeakSpot
from fourfold.report.reports import Reply, Report
from fourfold.report.sections import Comparison
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings

LIKE_A_NUMBER = re.compile(r"\W{0,2}\d[\d., ]*\W?")
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
SCORES = {
    "binary.recall": ("recall", "positive"),
    "binary.fpr": ("the false positive rate", "negative"),
    "overall.accuracy": ("accuracy", ""),
    "overall.subset_accuracy": ("the share of exact matches", ""),
}


@dataclass(frozen=True)
class Trials:
    """A model's rows as hits and misses of the scores that are searched."""

    names: list[str]
    score: Codes
    missed: Mask

    @classmethod
    def of(cls, evidence: Evidence) -> "Trials":
        rows, positive = evidence.sample.rows, evidence.classes.positive
        if (background := evidence.classes.background) is not None:
            is_no_span = rows.y_true.codes == background
            return cls(["micro.recall"], is_no_span.astype(np.uint8), evidence.sample.is_wrong)
        if positive is None:
            name = "overall.subset_accuracy" if rows.is_multilabel else "overall.accuracy"
            return cls([name], np.zeros(len(rows), np.uint8), evidence.sample.is_wrong)
        # Accuracy would only find where positives are common.
        is_negative = rows.y_true.codes != positive
        missed = is_negative == (evidence.sample.y_pred.codes == positive)
        return cls(["binary.recall", "binary.fpr"], is_negative.view(np.uint8), missed)

    def value(self, score: int, rows: Mask, evidence: Evidence) -> float:
        rows = rows & (self.score == score)
        counted = self.missed if self.names[score] == "binary.fpr" else ~self.missed
        return evidence.sample.rows.weights[rows].mean(counted[rows])


def compute(evaluation: Evaluation, champion: Evidence | None = None) -> Fields:
    model, features = evaluation.evidence, evaluation.features
    if not features:
        return {}
    own, old = Trials.of(model), Trials.of(champion) if champion else None
    outcome = BAD * own.missed
    if old:
        outcome = BAD * (own.missed & ~old.missed) + GOOD * (old.missed & ~own.missed)
    counts = model.sample.rows.weights.values
    clusters = model.sample.clusters if model.model.is_clustered else None
    search = Search(features, own.score, outcome.astype(np.uint8), counts, clusters)
    spots = search.spots(paired=old is not None)
    return {"weak_spots": [_described(spot, model, own, old) for spot in spots]}


def _described(spot: Spot, model: Evidence, own: Trials, old: Trials | None) -> WeakSpot:
    rows, weights = rows_where(spot.where), model.sample.rows.weights
    value, elsewhere = (own.value(spot.score, part, model) for part in (rows, ~rows))
    before = [old.value(spot.score, part, model) for part in (rows, ~rows)] if old else [0, 0]
    return WeakSpot(
        score=own.names[spot.score],
        where=[f.condition(each) for f, each in spot.where.items() if isinstance(f, NamedFeature)],
        n=weights.rows_where(rows),
        out_of=weights.rows_where(rows & (own.score == spot.score)),
        value=value - before[0],
        elsewhere=elsewhere - before[1],
        champion=before[0] if old else None,
        challenger=value if old else None,
        p_value=exp(spot.log_p),
    )


def findings(evaluation: Evaluation, report: Report) -> Findings:
    if report.weak_spots:
        spot = report.weak_spots[0]
        where = "".join(show(p.text) if p.kind == "name" else p.text for p in _where(spot))
        yield "weak_spot", f"Where {where}, {_loss(spot)}."
    features = evaluation.features
    for feature in features:
        if example := _numbers_as_text(feature):
            yield (
                "searched_as_text",
                f"{show(feature.name)} holds text such as {show(example)}, so it was searched "
                "value by value. For ranges, give it plain numbers, and leave unknown ones empty.",
            )
    if alike := [each.name for each in features if each.level.min() == each.level.max()]:
        yield "features_constant", f"All rows are alike in {show_some(alike)}, to the search."
    if cut := [each.name for each in features if each.unsearched]:
        most = most_values(len(features))
        yield "rare_values", f"Only the {most} commonest values of {show_some(cut)} were searched."


def _numbers_as_text(feature: NamedFeature) -> str | None:
    """If most of its values are numbers written as text: one that shows why."""
    texts = [each["value"] for each in feature.conditions if isinstance(each.get("value"), str)]
    numbers = [text for text in texts if LIKE_A_NUMBER.fullmatch(text)]
    if len(numbers) <= max(FEW_VALUES, 0.8 * len(texts)):
        return None
    return str(next(filterfalse(PLAIN_NUMBER.fullmatch, texts), texts[0]))


def passages(report: Report) -> Iterator[Passage]:
    if report.weak_spots is not None:
        yield _listed([Cell("Weak spots")], report.weak_spots, _all_clear(report, "elsewhere"))


def changes(comparison: Comparison, reports: Sequence[Report]) -> Iterator[Passage]:
    if comparison.weak_spots is not None:
        title = [Cell("Where "), name(comparison.model), Cell(" got worse")]
        yield _listed(title, comparison.weak_spots, _all_clear(reports[0], "before"))


def _listed(title: Sentence, spots: Sequence[WeakSpot], otherwise: str) -> Passage:
    found = Bullets([_sentence(spot) for spot in spots], "ranked")
    return Passage(Topic.SPOTS, [Heading(title), found if spots else Paragraph([Cell(otherwise)])])


def _all_clear(report: Report, than: str) -> str:
    scores = "exact matches" if report.task == "multilabel" else "accuracy"
    scores = "recall or the false positive rate" if report.binary else scores
    return f"No condition on one or two of the features makes {scores} reliably worse than {than}."


def _loss(spot: WeakSpot) -> str:
    (score, _), rows = SCORES[spot.score], counted(spot.n, "row")
    if spot.champion is not None:
        return (
            f"{score} goes from {figure(spot.champion)} to {figure(spot.challenger)} on {rows}, "
            f"against a change of {figure(spot.elsewhere, '+')} elsewhere"
        )
    value, elsewhere = figure(spot.value), figure(spot.elsewhere)
    return f"{score} is {value} on {rows}, against {elsewhere} elsewhere"


def _sentence(spot: WeakSpot) -> Sentence:
    _, kind = SCORES[spot.score]
    chance = "p < 0.0001" if spot.p_value < 1e-4 else f"p = {spot.p_value:.2g}"
    behind = f"{spot.out_of:,} {kind} in the spot; " if kind else ""
    return [*_where(spot), Cell(f": {_loss(spot)}", aside=behind + chance)]


def _where(spot: WeakSpot) -> Sentence:
    first, *others = map(_condition, spot.where)
    return first + [part for other in others for part in (Cell(" and "), *other)]


def _condition(condition: Condition) -> Sentence:
    feature, low, high = name(condition.feature), condition.from_, condition.to
    if low is not None and high is not None:
        return [feature, Cell(f" from {_end(low)} to {_end(high)}")]
    if low is not None or high is not None:
        return [feature, Cell(f" ≥ {_end(low)}" if high is None else f" ≤ {_end(high)}")]
    if condition.value is None:
        return [feature, Cell(" is missing")]
    return [feature, Cell(" = "), name(condition.value)]


def _end(end: object) -> str:
    return in_full(end) if isinstance(end, int | float) else str(end)


def _rows(reply: Reply) -> Iterator[Row]:
    lists = [(model_of(report), report.weak_spots) for report in reply.models()]
    lists += [({"model": c.model, "against": c.against}, c.weak_spots) for c in reply.challenges()]
    for whose, spots in lists:
        for spot in spots or ():
            yield whose | vars(spot) | {"where": "".join(part.text for part in _where(spot))}


ANALYSIS = Analysis(
    compute=compute,
    findings=findings,
    passages=passages,
    tables={"weak_spots": _rows},
    compare=compute,
    changes=changes,
)
