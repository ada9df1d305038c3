"""Where a model is reliably worse than elsewhere, or a challenger worse than the champion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fourfold.dataset.prepare import Prepared
from fourfold.errors import show_some
from fourfold.evidence.evidence import Evidence
from fourfold.evidence.features import NamedFeature, feature_of, most_values
from fourfold.metrics.counts import Codes, Mask
from fourfold.metrics.spots import BAD, GOOD, Search, Spot, rows_where
from fourfold.report.diagnosis import WeakSpot


def features_of(prepared: Prepared) -> list[NamedFeature]:
    columns, counts = prepared.dataset.features, prepared.dataset.weights.values
    return [feature_of(n, c, counts, most_values(len(columns))) for n, c in columns.items()]


def about_features(features: Sequence[NamedFeature]) -> Iterator[tuple[str, str]]:
    if cut := [each.name for each in features if each.unsearched]:
        most = most_values(len(features))
        yield "rare_values", f"Only the {most} commonest values of {show_some(cut)} were searched."


@dataclass(frozen=True)
class Trials:
    """A model's rows as hits and misses of the scores that are searched."""

    names: list[str]
    score: Codes
    missed: Mask

    @classmethod
    def of(cls, evidence: Evidence) -> "Trials":
        rows, positive = evidence.rows, evidence.classes.positive
        y_pred = rows.predictions[0].y_pred
        if positive is None or y_pred is None:
            name = "overall.subset_accuracy" if rows.is_multilabel else "overall.accuracy"
            return cls([name], np.zeros(len(rows), np.uint8), evidence.is_wrong)
        # Accuracy would only find where positives are common.
        is_negative = rows.y_true.codes != positive
        missed = is_negative == (y_pred.codes == positive)
        return cls(["binary.recall", "binary.fpr"], is_negative.view(np.uint8), missed)

    def value(self, score: int, rows: Mask, evidence: Evidence) -> float:
        rows = rows & (self.score == score)
        counted = self.missed if self.names[score] == "binary.fpr" else ~self.missed
        return evidence.rows.weights[rows].mean(counted[rows])


def weak_spots(
    features: Sequence[NamedFeature], model: Evidence, champion: Evidence | None = None
) -> list[WeakSpot] | None:
    if not features:
        return None
    own, old = Trials.of(model), Trials.of(champion) if champion else None
    outcome = BAD * own.missed
    if old:
        outcome = BAD * (own.missed & ~old.missed) + GOOD * (old.missed & ~own.missed)
    search = Search(features, own.score, outcome.astype(np.uint8), model.rows.weights.values)
    return [_described(spot, model, own, old) for spot in search.spots(paired=old is not None)]


def _described(spot: Spot, model: Evidence, own: Trials, old: Trials | None) -> WeakSpot:
    rows = rows_where(spot.where)

    def count(rows: Mask) -> int:
        return model.rows.weights[rows].rows(int(rows.sum()))

    value, elsewhere = (own.value(spot.score, part, model) for part in (rows, ~rows))
    before = [old.value(spot.score, part, model) for part in (rows, ~rows)] if old else [0, 0]
    return WeakSpot(
        score=own.names[spot.score],
        where=[f.condition(each) for f, each in spot.where.items() if isinstance(f, NamedFeature)],
        n=count(rows),
        out_of=count(rows & (own.score == spot.score)),
        value=value - before[0],
        elsewhere=elsewhere - before[1],
        champion=before[0] if old else None,
        challenger=value if old else None,
        p_value=spot.p_value,
    )
