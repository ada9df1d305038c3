"""The sections of scores, for each group of a slice. One is None where it does not apply.

All rows together are a slice of one group, so a report takes the first of each list.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from fourfold.evidence.class_table import keyed
from fourfold.evidence.slice import Slice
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
from fourfold.report.section import Scores, Section, listed
from fourfold.schemas.paths import ScorePath

Entry = TypeVar("Entry", bound=Scores)
Columns = Mapping[str, Sequence[Any]]
"""By key, a value for each group or for each class."""


def _entries(shape: type[Entry], columns: Columns) -> list[Entry]:
    rows = zip(*columns.values(), strict=False)
    return [shape.of(dict(zip(columns, row, strict=True))) for row in rows]


def _columns(groups: Slice, section: str, values: Floats) -> Columns:
    """From values shaped (scores, groups or classes)."""
    scores, columns = groups.model.sections[section], listed(values)
    are_whole = groups.model.counts_rows_in(section)
    for place, score in enumerate(scores):
        if score.amount and are_whole:
            columns[place] = list(map(int, columns[place]))
    return keyed(scores, columns)


def _label_of(groups: Slice, section: str) -> dict[str, Sequence[Any]]:
    classes = groups.model.setting.classes
    if section == "per_class":
        return {"label": classes.labels[: classes.listed]}
    if section == "binary":
        return {"label": [classes.labels[classes.positive or 0]] * len(groups)}
    return {}


def sections_of(
    shape: type[Entry], groups: Slice, section: str, **first: Sequence[object]
) -> Sequence[Entry | None]:
    if section not in groups.model.sections:
        return [None] * len(groups)
    columns = _columns(groups, section, groups.values.section(section))
    if section == "ranking":
        columns = _listing_tops(columns, TopK)
    return _entries(shape, {**first, **_label_of(groups, section), **columns})


def overall(groups: Slice) -> Sequence[Overall | None]:
    return sections_of(Overall, groups, "overall")


def binary(groups: Slice) -> Sequence[ClassScores | None]:
    return sections_of(ClassScores, groups, "binary")


def average(groups: Slice, name: str) -> Sequence[Averages | None]:
    return sections_of(Averages, groups, name)


def per_class(whole: Slice) -> list[ClassScores]:
    columns = _columns(whole, "per_class", whole.values.section("per_class")[:, 0])
    return _entries(ClassScores, {**_label_of(whole, "per_class"), **columns})


def ranking(groups: Slice) -> Sequence[Ranking | None]:
    sections, scored = sections_of(Ranking, groups, "ranking"), groups.model.scored
    if scored is None:
        return sections
    for section, evidence in zip(sections, groups, strict=True):
        assert section is not None
        if hasattr(section, "recall_at_fpr"):
            section.at_fpr = scored.fpr
        if scored.scores.ndim == 2 and evidence.is_complete:
            values = evidence.sample.scored.by_class.values
            columns = keyed(values, listed(np.array(list(values.values()))))
            labels = {"label": evidence.classes.labels}
            section.per_class = _entries(ClassRanking, {**labels, **columns})
    return sections


def traffic(groups: Slice) -> Sequence[Traffic | None]:
    if groups.model.traffic is None:
        return [None] * len(groups)
    y_pred, grouping = groups.model.traffic.prediction.y_pred, groups.counts.grouping
    columns = dict(_columns(groups, "traffic", groups.values.section("traffic")))
    if grouping is None or grouping.reference is None:
        columns.pop("psi", None)
    sections = _entries(Traffic, columns)
    for section, totals in zip(sections, groups.counts.traffic, strict=True):
        if y_pred is not None:
            labels = [*y_pred.values, None]
            shares = zip(totals.predicted.tolist(), totals.predicted_rows.tolist(), strict=True)
            section.predicted = [
                PredictedShare(label=labels[code], share=rows / totals.n) for code, rows in shares
            ]
    return sections


def _listing_tops(columns: Columns, entry: Callable[..., Section]) -> Columns:
    """With `top_5` and its like in one column, since a report lists them by k."""
    tops = {
        int(key.removeprefix("top_")): columns[key] for key in columns if key.startswith("top_")
    }
    if not tops:
        return columns
    listed_by_k = [
        [entry(k=k, accuracy=value) for k, value in zip(tops, values, strict=True)]
        for values in zip(*tops.values(), strict=True)
    ]
    others = {key: column for key, column in columns.items() if not key.startswith("top_")}
    return others | {"top_k": listed_by_k}


def intervals(groups: Slice, names: Iterable[str]) -> Sequence[Intervals | None]:
    """`per_class` may be among the sections only for all rows."""
    alpha = groups.model.setting.options.alpha
    found: dict[str, Sequence[object]] = {}
    for name in names:
        if alpha and (columns := _bounds(groups, name, alpha)):
            columns = _listing_tops(columns, TopKInterval)
            entries = _entries(ScoreIntervals, {**_label_of(groups, name), **columns})
            found[name] = [entries] if name == "per_class" else entries
    if not found:
        return [None] * len(groups)
    rows = zip(*found.values(), strict=True)
    return [Intervals.of(dict(zip(found, row, strict=True))) for row in rows]


def _bounds(groups: Slice, section: str, alpha: float) -> Columns:
    columns: dict[str, Sequence[Any]] = {}
    for score in groups.model.sections.get(section, ()):
        ends = groups.intervals.of(ScorePath(section, score), alpha) if score.interval else None
        if ends is not None:
            columns |= dict.fromkeys(score.keys, _pairs(ends))
    return columns


def _pairs(ends: Floats) -> list[list[float] | None]:
    """[low, high] for each estimate, or None where either end is undefined."""
    ends = ends.reshape(2, -1)
    pairs: list[Any] = ends.T.tolist()
    for place in np.flatnonzero(np.isnan(ends).any(0)).tolist():
        pairs[place] = None
    return pairs
