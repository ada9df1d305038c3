"""The sections of scores, for the whole or for a group. Each is None where it does not apply."""

from collections.abc import Iterable, Mapping
from operator import ne
from typing import Any, TypeVar

from fourfold.evidence.class_table import keyed
from fourfold.evidence.evidence import Evidence
from fourfold.labels import Label
from fourfold.metrics.counts import Floats
from fourfold.report.scores import (
    Averages,
    ClassRanking,
    ClassScores,
    Intervals,
    Overall,
    PredictedShare,
    Ranking,
    ScoreIntervals,
    TopK,
    TopKInterval,
    Traffic,
)
from fourfold.report.section import Scores, defined
from fourfold.schemas.paths import ScorePath

Entry = TypeVar("Entry", bound=Scores)


def section_of(
    shape: type[Entry], evidence: Evidence, section: str, **first: object
) -> Entry | None:
    if section not in evidence.model.sections:
        return None
    return shape.of_values(first | evidence.values(section))


def by_class(
    shape: type[Entry], labels: Iterable[Label], columns: Mapping[str, list[Any]]
) -> list[Entry]:
    # Most columns have nothing undefined, and need no look at each value.
    shown = [
        list(map(defined, column)) if _holds_nan(column) else column for column in columns.values()
    ]
    names = ("label", *columns)
    return [
        shape.of(dict(zip(names, row, strict=True))) for row in zip(labels, *shown, strict=False)
    ]


def _holds_nan(values: list[Any]) -> bool:
    return any(map(ne, values, values))


def overall(evidence: Evidence) -> Overall | None:
    return section_of(Overall, evidence, "overall")


def binary(evidence: Evidence) -> ClassScores | None:
    classes = evidence.classes
    label = None if classes.positive is None else classes.labels[classes.positive]
    return section_of(ClassScores, evidence, "binary", label=label)


def average(evidence: Evidence, name: str) -> Averages | None:
    return section_of(Averages, evidence, name)


def ranking(evidence: Evidence) -> Ranking | None:
    section = section_of(Ranking, evidence, "ranking")
    if section and hasattr(section, "recall_at_fpr"):
        section.at_fpr = evidence.scored.fpr
    if section and evidence.scored.scores.ndim == 2:
        if evidence.is_complete:
            values = evidence.scored.by_class.values
            columns = keyed(values, values.values())
            section.per_class = by_class(ClassRanking, evidence.classes.labels, columns)
        if tops := _tops(section):
            section.top_k = [TopK(k=k, accuracy=share) for k, share in tops.items()]
    return section


def traffic(evidence: Evidence) -> Traffic | None:
    section = section_of(Traffic, evidence, "traffic")
    if section is None or evidence.model.traffic is None:
        return None
    totals, y_pred = evidence.traffic, evidence.model.traffic.prediction.y_pred
    section.n = totals.n
    if hasattr(section, "alerts"):
        section.alerts = int(totals.flagged)
    if evidence.group is None or evidence.group[0].reference is None:
        vars(section).pop("psi", None)
    if y_pred is not None:
        labels = [*y_pred.values, None]
        section.predicted = [
            PredictedShare(label=labels[code], share=rows / totals.n)
            for code, rows in zip(
                totals.predicted.tolist(), totals.predicted_rows.tolist(), strict=True
            )
        ]
    return section


def _tops(section: Scores) -> dict[int, Any]:
    """Takes out `top_5` and its like, which a report lists by k."""
    names = [name for name in vars(section) if name.startswith("top_")]
    return {int(name.removeprefix("top_")): vars(section).pop(name) for name in names}


def intervals(evidence: Evidence, names: Iterable[str]) -> Intervals | None:
    classes, alpha = evidence.classes, evidence.model.setting.options.alpha
    if alpha is None:
        return None
    found: dict[str, ScoreIntervals | list[ScoreIntervals]] = {}
    for name in names:
        bounds: dict[str, list[list[float] | None]] = {}
        for score in evidence.model.sections.get(name, ()):
            ends = evidence.bounds(ScorePath(name, score), alpha) if score.interval else None
            if ends is not None:
                bounds |= dict.fromkeys(score.keys, _pairs(ends))
        if bounds and name == "per_class":
            found[name] = by_class(ScoreIntervals, classes.labels, bounds)
        elif bounds:
            label = {"label": classes.labels[classes.positive or 0]} if name == "binary" else {}
            found[name] = own = ScoreIntervals.of(label | {k: pair for k, [pair] in bounds.items()})
            if tops := _tops(own):
                own.top_k = [TopKInterval(k=k, accuracy=ends) for k, ends in tops.items()]
    return Intervals.of(found) if found else None


def _pairs(ends: Floats) -> list[list[float] | None]:
    """[low, high] for each estimate, or None where either end is undefined."""
    pairs = [ends.tolist()] if ends.ndim == 1 else ends.T.tolist()
    return [None if low != low or high != high else [low, high] for low, high in pairs]
