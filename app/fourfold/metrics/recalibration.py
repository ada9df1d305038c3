"""The calibration slope and intercept (Cox, 1958): logistic regressions on the log-odds."""

from math import log, nan
from typing import NamedTuple

import numpy as np

from fourfold.metrics.counts import Floats
from fourfold.metrics.sweep import Sweep, pieces

MOST_DECIMALS = 6
MOST_STEPS, TOLERANCE = 200, 1e-9
# Beyond this, log-odds mean a probability of 0 or 1 in any precision.
CERTAIN = 1e6


class Fit(NamedTuple):
    """The log-odds of a positive are `intercept + slope · L`, where the model's own are L."""

    intercept: float
    slope: float
    information: Floats
    """Fisher's, for those two, of one row on average."""

    def chances(self, log_odds: Floats) -> Floats:
        return expit(self.intercept + self.slope * log_odds)


NO_FIT = Fit(nan, nan, np.full((2, 2), nan))


def expit(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -700))))


def rounding_step(scores: Floats, kind: str) -> float:
    """Such as 0.01, for probabilities that were rounded and of which some became 0 or 1. Else 0."""
    if kind not in ("probability", "percent"):
        return 0
    chances = scores.astype(np.float64) / (100 if kind == "percent" else 1)
    is_certain = (chances == 0) | (chances == 1)
    if is_certain.all() or not is_certain.any():
        return 0
    # The tolerance is that of a float32.
    steps = (
        d for d in range(1, MOST_DECIMALS + 1) if np.abs(chances - chances.round(d)).max() < 1e-7
    )
    decimals = next(steps, None)
    return 0 if decimals is None else 10.0**-decimals


def as_log_odds(scores: Floats, kind: str, step: float = 0) -> Floats:
    """A 0 stands for anything up to half a rounding `step`, and is taken as the middle of that."""
    scores = scores.astype(np.float64)
    if kind == "logit":
        return scores
    whole = 100 if kind == "percent" else 1
    scores = scores.clip(whole * step / 4, whole * (1 - step / 4))
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(scores) - np.log(whole - scores))


def fit_intercept(sweep: Sweep) -> Fit:
    """With the slope held at 1. The sweep's scores are log-odds."""
    if not _can_be_fitted(sweep):
        return NO_FIT
    overall = log(sweep.tp[-1]) - log(sweep.fp[-1])
    low, high = overall - sweep.scores[0], overall - sweep.scores[-1]
    intercept = min(max(0, low), high)
    for _ in range(MOST_STEPS):
        gradient, information = _derivatives(sweep, intercept, 1)
        step = gradient[0] / max(information[0, 0], 1e-300)
        if min(abs(step), high - low) < TOLERANCE:
            return Fit(min(max(intercept + step, low), high), 1, information)
        low, high = (intercept, high) if step > 0 else (low, intercept)
        # Newton's step can overshoot where the model is all but certain.
        intercept = intercept + step if low < intercept + step < high else (low + high) / 2
    return NO_FIT


def fit_slope(sweep: Sweep) -> Fit:
    """Both together, by Newton's method from the fit that ignores the scores."""
    if not _can_be_fitted(sweep) or _is_separated(sweep):
        return NO_FIT
    fitted = np.array([log(sweep.tp[-1]) - log(sweep.fp[-1]), 0])
    for _ in range(MOST_STEPS):
        gradient, information = _derivatives(sweep, *fitted)
        if not np.linalg.det(information) > 0:
            break
        step = np.linalg.solve(information, gradient)
        fitted += step
        if (np.abs(step) <= TOLERANCE * (1 + np.abs(fitted))).all():
            return Fit(fitted[0], fitted[1], information)
    return NO_FIT


def _can_be_fitted(sweep: Sweep) -> bool:
    has_both_classes = sweep.tp[-1] > 0 and sweep.fp[-1] > 0
    return bool(has_both_classes and -CERTAIN < sweep.scores[-1] <= sweep.scores[0] < CERTAIN)


def _is_separated(sweep: Sweep) -> bool:
    """If one class lies wholly above the other, a steeper slope always fits better."""
    positives, negatives = np.flatnonzero(sweep.positive), np.flatnonzero(sweep.negative)
    return bool(positives[-1] <= negatives[0] or negatives[-1] <= positives[0])


def _derivatives(sweep: Sweep, intercept: float, slope: float) -> tuple[Floats, Floats]:
    """The gradient of the mean log likelihood, and the information."""
    gradient, moments = np.zeros(2), np.zeros(3)
    total = sweep.tp[-1] + sweep.fp[-1]
    for part in pieces(len(sweep.scores)):
        log_odds, positive = sweep.scores[part], sweep.positive[part] / total
        chances = expit(intercept + slope * log_odds)
        expected = (positive + sweep.negative[part] / total) * chances
        residuals, variances = positive - expected, expected * (1 - chances)
        gradient += residuals.sum(), residuals @ log_odds
        moments += variances.sum(), variances @ log_odds, variances @ log_odds**2
    return gradient, np.array([moments[:2], moments[1:]])
