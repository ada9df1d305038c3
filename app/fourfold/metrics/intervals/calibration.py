"""The intervals of observed over expected, and of the calibration slope and intercept."""

from collections.abc import Callable, Sequence
from math import inf, sqrt

import numpy as np

from fourfold.metrics.counts import Floats, divide
from fourfold.metrics.intervals.distributions import normal_margin
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.intervals.mover import wilson
from fourfold.metrics.intervals.padding_weight import ranked_row_weight
from fourfold.metrics.recalibration import Fit, as_log_odds, expit
from fourfold.metrics.score import ByInfluence
from fourfold.metrics.scored import ScoredRows
from fourfold.metrics.sweep import dot

OfPlainRows = Callable[[ScoredRows, float, float, float], Sequence[float]]
"""An interval, from the rows, their value, alpha and their design effect."""


def _declared(
    influence: Callable[[ScoredRows], Influence], plain: OfPlainRows, low: float
) -> ByInfluence:
    """The textbook interval, unless rows have sample weights."""

    def intervals(
        samples: Sequence[ScoredRows], values: Floats, alpha: float, effects: Floats
    ) -> Floats:
        ends = np.empty((2, len(samples)))
        for place, (scored, value, effect) in enumerate(zip(samples, values, effects, strict=True)):
            if scored.weights.sampled:
                ends[:, place] = influence(scored).interval(value, low, inf, alpha, effect)
            else:
                ends[:, place] = plain(scored, value, alpha, effect)
        return ends

    return ByInfluence(influence, if_binary=intervals)


def _of_ratio(scored: ScoredRows) -> Influence:
    is_positive, weights = scored.belongs_to(scored.positive), scored.weights
    ratio, total = scored.forecast.observed_expected, weights.total(len(is_positive))
    expected = scored.forecast.expected * total
    chances = expit(as_log_odds(scored.scores, scored.kind))
    unseen_positive = ranked_row_weight(is_positive, weights, scored.is_stratified)
    slopes = divide(is_positive - ratio * chances, expected)
    return Influence.of(slopes, weights, [float(divide(unseen_positive, expected))])


def _ratio_interval(
    scored: ScoredRows, ratio: float, alpha: float, effect: float
) -> Sequence[float]:
    """Wilson's for the observed share, on more rows where the risks explain the outcomes."""
    forecast = scored.forecast
    sweep, share = forecast.probabilities, forecast.observed
    rows = scored.weights.total(len(scored.truth))
    fitted = ratio * sweep.scores.astype(np.float64)
    squares = dot(sweep.positive, (1 - fitted) ** 2) + dot(sweep.negative, fitted**2)
    # Even a flawless model could be wrong on the next row.
    dispersion = max(squares, 1) / (rows * share * (1 - share)) if 0 < share < 1 else 1
    observed = wilson(np.array(share), np.array(rows / dispersion / effect), alpha)
    ends = np.array([observed.low, observed.high]) / forecast.expected
    return max(ends[0], 0), ends[1]


def _of_fit(scored: ScoredRows, fit: Fit, inverse: Floats) -> Influence:
    """`inverse` is the coefficient's row of the inverse of the information."""
    # A row that weighs nothing may have infinite log-odds.
    log_odds = as_log_odds(scored.scores, scored.kind, scored.step)
    log_odds = np.where(scored.weights.counted(), log_odds, 0)
    residuals = scored.belongs_to(scored.positive) - fit.chances(log_odds)
    slopes = residuals * (inverse[0] + inverse[1] * log_odds) / scored.weights.total(len(log_odds))
    return Influence.of(np.nan_to_num(slopes), scored.weights, [])


def _of_slope(scored: ScoredRows) -> Influence:
    fit = scored.slope_fit
    return _of_fit(scored, fit, np.linalg.inv(fit.information)[1])


def _of_intercept(scored: ScoredRows) -> Influence:
    fit = scored.intercept_fit
    return _of_fit(scored, fit, divide(np.array([1.0, 0]), fit.information[0, 0]))


def _slope_interval(
    scored: ScoredRows, slope: float, alpha: float, effect: float
) -> Sequence[float]:
    rows = scored.weights.total(len(scored.truth))
    variance = np.linalg.inv(scored.slope_fit.information)[1, 1] / rows
    margin = normal_margin(variance * effect, alpha)
    return slope - margin, slope + margin


def _intercept_interval(
    scored: ScoredRows, value: float, alpha: float, effect: float
) -> Sequence[float]:
    """Wald's error is too small if the slope is off, so the sandwich's is used if larger."""
    information = scored.intercept_fit.information[0, 0] * scored.weights.total(len(scored.truth))
    error = max(1 / sqrt(max(information, 1e-300)), _of_intercept(scored).error())
    margin = error * normal_margin(effect, alpha)
    return value - margin, value + margin


OF_RATIO = _declared(_of_ratio, _ratio_interval, low=0)
OF_SLOPE = _declared(_of_slope, _slope_interval, low=-inf)
OF_INTERCEPT = _declared(_of_intercept, _intercept_interval, low=-inf)
