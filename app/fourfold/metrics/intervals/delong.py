"""DeLong's variance of ROC AUC, and the intervals of one AUC and of the difference of two."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan, nan, sqrt

import numpy as np

from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.intervals.distributions import (
    logit_interval,
    normal_margin,
    normal_p_value,
    t_quantile,
)
from fourfold.metrics.intervals.padded import PaddedEstimate
from fourfold.metrics.intervals.padding_weight import ranked_row_weight
from fourfold.metrics.ranking import roc_auc, share_above
from fourfold.metrics.sweep import Sweep, by_rank, dot
from fourfold.metrics.tally import Weights
from fourfold.record import record

# Rows in the smaller class. Below the first, DeLong's variance is too unsteady to use unpadded.
# Below the second it needs Student's t, and a gate still pads it.
FEWEST_ROWS, ENOUGH_ROWS = 5, 30
# Placements that spread by less than this differ only by rounding.
ROUNDING = 1e-13


@record
class ClassPlacements:
    """A row's placement is the share of the other class that it is rightly ranked against.

    Their mean is the AUC. For two models they are differences of placements. Weights are scaled so
    that a padding row weighs 1.
    """

    mean: float
    weight: float
    squares: float
    """The sum of squared row weights."""
    deviations: float
    squared_deviations: float
    """Both from the mean, and summed with the squared weights."""

    @classmethod
    def of(cls, placement: Floats, weight: Floats, squares: Floats) -> "ClassPlacements":
        total = float(weight.sum())
        mean = float(divide(dot(weight, placement), total))
        deviation = placement - mean
        moments = dot(squares, deviation), dot(squares, deviation**2)
        return cls(mean, total, total if squares is weight else float(squares.sum()), *moments)

    def with_row(self, placement: float) -> "ClassPlacements":
        shift = (placement - self.mean) / (self.weight + 1)
        own = placement - self.mean - shift
        squared = self.squared_deviations - 2 * shift * self.deviations + shift**2 * self.squares
        return ClassPlacements(
            mean=self.mean + shift,
            weight=self.weight + 1,
            squares=self.squares + 1,
            deviations=self.deviations - shift * self.squares + own,
            squared_deviations=max(squared, 0) + own**2,
        )

    @property
    def rows(self) -> float:
        """Kish's effective sample size."""
        return max(self.weight**2 / self.squares, 1) if self.squares else float(self.weight > 0)

    @property
    def is_outweighed(self) -> bool:
        """Whether a few unseen heavy rows could outweigh its many light ones."""
        return self.weight < min(ENOUGH_ROWS, self.rows / 2)

    def variance_of_mean(self) -> float:
        if (rows := self.rows) < 1 + 1e-9:
            return nan
        return self.squared_deviations / self.weight**2 * rows / (rows - 1)


Placements = tuple[ClassPlacements, ClassPlacements]


def swept_placements(sweep: Sweep) -> Placements:
    """Without sample weights, rows of one score are alike and need not be told apart."""
    return (
        ClassPlacements.of(1 - share_above(sweep.fp), sweep.positive, sweep.positive),
        ClassPlacements.of(share_above(sweep.tp), sweep.negative, sweep.negative),
    )


def row_placements(
    sweep: Sweep, rank: Codes, positive: Mask, weights: Weights, is_stratified: bool
) -> Placements:
    return _by_class(placement_of_rows(sweep, rank, positive), positive, weights, is_stratified)


def placement_of_rows(sweep: Sweep, rank: Codes, positive: Mask) -> Floats:
    return by_rank(1 - share_above(sweep.fp), share_above(sweep.tp), rank, positive)


def _by_class(
    placement: Floats, positive: Mask, weights: Weights, is_stratified: bool = True
) -> Placements:
    def of_class(rows: Mask) -> ClassPlacements:
        weight = weights.each(len(rows))[rows]
        if not weights.sampled:
            return ClassPlacements.of(placement[rows], weight, weight)
        unit = ranked_row_weight(rows, weights, is_stratified)
        weight, of_one_row = weight / unit, weights[rows].of_one_row() / unit
        return ClassPlacements.of(placement[rows], weight, weight * of_one_row)

    return of_class(positive), of_class(~positive)


def variance(placements: Placements) -> float:
    return sum(each.variance_of_mean() for each in placements)


def padded_aucs(samples: Sequence[Placements], estimates: Floats, low: float) -> PaddedEstimate:
    """Add a row ranked worst (placement `low`), or best, to the class where it counts most."""
    moments = [[_with_row(each, added, low) for each in samples] for added in (low, 1)]
    centre, variance = np.moveaxis(np.array(moments), -1, 0)
    return PaddedEstimate(estimates, centre, variance, np.zeros(1), np.array(low), np.ones(1))


def _with_row(placements: Placements, added: float, low: float) -> tuple[float, float]:
    """The AUC and its variance."""
    # In single precision, so that the order of the rows cannot break a tie.
    small, large = sorted(placements, key=lambda each: np.float32(each.weight))
    padded = small.with_row(added)
    shrinkage = (small.weight / padded.weight) ** 2
    by_class = padded.variance_of_mean(), shrinkage * large.variance_of_mean()
    # A lone row shows no variance, so take the most that a placement can have.
    return padded.mean, sum((1 - low) ** 2 / 4 if isnan(each) else each for each in by_class)


@record
class AucEstimate:
    """An AUC, or the difference of two, with DeLong's variance."""

    value: float
    variance: float

    def inflated(self, effect: float) -> "AucEstimate":
        """With its variance multiplied by a design effect."""
        return replace(self, variance=self.variance * effect)

    def margins(self, alpha: float) -> tuple[float, float]:
        """How far an AUC's logit interval reaches below it, and above."""
        low, high = logit_interval(self.value, self.variance, alpha)
        return self.value - low, high - self.value


@record
class Hull:
    """The smallest interval that holds both paired DeLong's and MOVER's (Zou and Yue, 2013)."""

    champion: AucEstimate
    challenger: AucEstimate
    gain: AucEstimate

    def interval(self, alpha: float) -> Floats:
        champion_below, champion_above = self.champion.margins(alpha)
        challenger_below, challenger_above = self.challenger.margins(alpha)
        symmetric = normal_margin(self.gain.variance, alpha)
        below = max(symmetric, self._mover_margin(challenger_below, champion_above))
        above = max(symmetric, self._mover_margin(challenger_above, champion_below))
        return np.clip([[self.gain.value - below], [self.gain.value + above]], -1, 1)

    def _mover_margin(self, one: float, other: float) -> float:
        squared = one**2 + other**2 - 2 * self._correlation() * one * other
        return sqrt(max(squared, 0))

    def _correlation(self) -> float:
        errors = sqrt(self.champion.variance * self.challenger.variance)
        if errors == 0:
            # A perfect or constant model has no margin for a correlation to act on.
            return 0
        covariance = (self.champion.variance + self.challenger.variance - self.gain.variance) / 2
        return min(max(covariance / errors, -1), 1)


@record
class AucDifference:
    """The challenger's ROC AUC minus the champion's."""

    hull: Hull | None
    """None if the placements show no variance."""
    placements: Placements
    gain: AucEstimate

    def interval(self, alpha: float, effect: float, ratio: float, is_gated: bool) -> Floats:
        """Shaped (2, 1): low, then high. `effect` and `ratio` are as in `DesignEffect`."""
        rows = min(each.rows for each in self.placements) / ratio
        # So few rows may hold none of those on which a model fails utterly.
        has_few_rows = rows < (ENOUGH_ROWS if is_gated else FEWEST_ROWS)
        if self.hull is None or has_few_rows or any(each.is_outweighed for each in self.placements):
            return padded_aucs([self.placements], np.array([self.gain.value]), -1).interval(
                alpha, effect
            )
        if rows < ENOUGH_ROWS:
            effect *= (t_quantile(self._degrees_of_freedom(), alpha) / normal_margin(1, alpha)) ** 2
        parts = self.hull.champion, self.hull.challenger, self.gain
        return Hull(*(part.inflated(effect) for part in parts)).interval(alpha)

    def _degrees_of_freedom(self) -> float:
        """Welch and Satterthwaite's degrees of freedom for the two classes' variances."""
        shares = [each.variance_of_mean() / self.gain.variance for each in self.placements]
        sides = zip(shares, self.placements, strict=True)
        return 1 / sum(share**2 / (each.rows - 1) for share, each in sides)

    def p_value(self, effect: float) -> float:
        """DeLong's paired test. NaN if the AUCs differ and no variance shows."""
        return normal_p_value(self.gain.value, self.gain.variance * effect)


def auc_difference(
    champion: tuple[Sweep, Codes],
    challenger: tuple[Sweep, Codes],
    positive: Mask,
    weights: Weights,
    is_stratified: bool,
) -> AucDifference:
    """Compare two models' ranked sweeps of the same rows, which must hold both classes."""
    old, old_placement = _auc_and_placement(*champion, positive, weights)
    new, new_placement = _auc_and_placement(*challenger, positive, weights)
    placements = _by_class(new_placement - old_placement, positive, weights, is_stratified)
    gain = AucEstimate(new.value - old.value, variance(placements))

    rows = min(each.rows for each in placements)
    has_variance = gain.variance * rows > ROUNDING**2
    return AucDifference(Hull(old, new, gain) if has_variance else None, placements, gain)


def _auc_and_placement(
    sweep: Sweep, rank: Codes, positive: Mask, weights: Weights
) -> tuple[AucEstimate, Floats]:
    placement = placement_of_rows(sweep, rank, positive)
    auc = AucEstimate(float(roc_auc(sweep)), variance(_by_class(placement, positive, weights)))
    return auc, placement
