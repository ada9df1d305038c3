"""Rows with scores, and the sweeps that their ranking and calibration share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isnan, nan

import numpy as np

from fourfold.metrics.calibration import (
    Forecast,
    RowLosses,
    binary_forecast,
    multiclass_forecast,
    row_losses,
)
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.intervals.delong import Placements, row_placements, swept_placements
from fourfold.metrics.intervals.padding_weight import follows
from fourfold.metrics.ranking import against_each_class, roc_auc
from fourfold.metrics.recalibration import Fit, as_log_odds, fit_intercept, fit_slope
from fourfold.metrics.score import Score
from fourfold.metrics.sweep import Sweep, ranked_corners, ranked_sweep, sweep_scores
from fourfold.metrics.tally import Weights
from fourfold.record import lazy, record


@record
class ByClass:
    values: dict[Score, list[float]]
    """Each class against the rest."""
    pair_aucs: list[float]


@record
class ScoredRows:
    """One group's scores, shaped (rows,) for the positive class or else (rows, classes)."""

    truth: Codes | Mask
    """Each row's class, or with several per row, an indicator for every class."""
    scores: Floats
    kind: str
    positive: int | None
    weights: Weights
    class_scores: Sequence[Score] = ()
    """The formulas to run on each class's sweep, which is too large to keep."""
    in_pairs: bool = False
    fpr: float = nan
    """The false positive rate at which recall is wanted."""
    step: float = 0
    """What all rows' probabilities were rounded to, if a regression needs to know."""

    @property
    def is_binary(self) -> bool:
        """Whether there is one column of scores, that of the positive class."""
        return self.scores.ndim == 1

    def take(self, rows: Codes, weights: Weights) -> "ScoredRows":
        truth, scores = self.truth.take(rows, axis=0), self.scores.take(rows, axis=0)
        return replace(self, truth=truth, scores=scores, weights=weights)

    def belongs_to(self, code: int | None) -> Mask:
        if self.truth.ndim == 1:
            return np.asarray(self.truth == code)
        return np.ascontiguousarray(self.truth[:, code])

    def columns(self) -> list[tuple[int | None, Floats]]:
        """Each class that has scores, and those scores."""
        if self.is_binary:
            return [(self.positive, self.scores)]
        return list(enumerate(self.scores.T))

    @lazy
    def sweep(self) -> Sweep:
        if self.is_binary and self.weights.values is not None:
            return self._ranked_sweep[0]
        column = self.scores if self.is_binary else self.scores[:, self.positive]
        return sweep_scores(column, self.belongs_to(self.positive), self.weights)

    @lazy
    def corners(self) -> Sweep:
        return self.sweep.corners()

    @lazy
    def ranked(self) -> tuple[Sweep, Codes]:
        """For one column of scores: the corners, and each row's place among them."""
        return ranked_corners(*self._ranked_sweep)

    @lazy
    def _ranked_sweep(self) -> tuple[Sweep, Codes]:
        return ranked_sweep(self.scores, self.belongs_to(self.positive), self.weights)

    @lazy
    def by_class(self) -> ByClass:
        size = self.scores.shape[1]
        found = ByClass({score: [] for score in self.class_scores}, [])
        for code in range(size):
            rows = self.scores[:, code].copy(), self.belongs_to(code), self.weights
            if self.in_pairs:
                sweep, rank = ranked_sweep(*rows)
                aucs = against_each_class(sweep, rank, np.asarray(self.truth), size, self.weights)
                found.pair_aucs.extend(np.delete(aucs, code))
            else:
                sweep = sweep_scores(*rows).corners()
            for score, values in found.values.items():
                values.append(float(score.compute(sweep)))
        return found

    @lazy
    def is_stratified(self) -> bool:
        """Whether the weights depend on the true class, and the scores cannot explain them too."""
        if not self.weights.sampled:
            return True
        if self.truth.ndim > 1 or not follows(np.asarray(self.truth), self.weights):
            return False
        # If the scores separate the classes fully, the weights may depend on either.
        return not self.is_binary or 0 < roc_auc(self.corners) < 1

    @lazy
    def placements(self) -> Placements:
        if self.weights.sampled:
            positive = self.belongs_to(self.positive)
            return row_placements(*self.ranked, positive, self.weights, self.is_stratified)
        return swept_placements(self.corners)

    @lazy
    def losses(self) -> RowLosses:
        counted = self.weights.counted()
        return row_losses(self.scores, np.asarray(self.truth), self.kind, self.positive, counted)

    @lazy
    def forecast(self) -> Forecast:
        if not self.is_binary:
            is_right = self.scores.argmax(axis=1) == self.truth
            return multiclass_forecast(self.losses, is_right, self.weights)
        sweep = self.sweep
        if self.kind == "percent":
            sweep = Sweep(sweep.scores / np.float64(100), sweep.positive, sweep.negative)
        return binary_forecast(sweep, self.kind == "logit")

    @lazy
    def slope_fit(self) -> Fit:
        return fit_slope(self._log_odds)

    @lazy
    def intercept_fit(self) -> Fit:
        return fit_intercept(self._log_odds)

    @lazy
    def _log_odds(self) -> Sweep:
        sweep = self.sweep
        return Sweep(
            as_log_odds(sweep.scores, self.kind, self.step), sweep.positive, sweep.negative
        )


def mean_of_defined(values: Iterable[float]) -> float:
    defined = [value for value in values if not isnan(value)]
    return sum(defined) / len(defined) if defined else nan
