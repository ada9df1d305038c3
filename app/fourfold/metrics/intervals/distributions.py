"""The quantiles behind the intervals, and the p-values of the paired tests."""

from math import erfc, nan, sqrt
from statistics import NormalDist
from types import ModuleType
from typing import Any

import numpy as np

from fourfold.metrics.counts import Floats, divide


def _special() -> ModuleType:
    # Imported on first use: it would add half to the start-up time, and most requests need none.
    from scipy import special

    return special  # type: ignore[no-any-return]


def beta_quantile(a: Floats, b: Floats, chance: Floats) -> Floats:
    special = _special()
    a, b, chance = np.broadcast_arrays(a, b, chance)
    # SciPy's inverse is far off when a shape is exactly 1000, hence the nudge.
    x: Floats = special.betaincinv(np.nextafter(a, np.inf), np.nextafter(b, np.inf), chance)
    # At times it is off for extreme shapes too. The forward function is sound, so it checks those.
    wrong = ~((np.minimum(a, b) > 0.1) & (a + b < 1e5))
    if wrong.any():
        own = x[wrong]
        margin = 1e-9 * np.minimum(own, 1 - own) + 2 * np.spacing(own)
        beside = np.clip([own - margin, own + margin], 0, 1)
        below, above = special.betainc(a[wrong], b[wrong], beside)
        wrong[wrong] = ~((below <= chance[wrong]) & (chance[wrong] <= above))
    if wrong.any():
        x[wrong] = _bisect(a[wrong], b[wrong], chance[wrong])
    return x


def beta_with_moments(mean: Floats, variance: Floats, chance: float) -> Floats:
    """A quantile of the beta distribution with this mean and variance. With none, the mean."""
    has_variance = (variance > 0) & (mean > 0) & (mean < 1)
    # No distribution on [0, 1] has a variance above mean · (1 − mean).
    size = np.fmax(divide(mean * (1 - mean), variance) - 1, 1e-3)
    a, b = (np.where(has_variance, share * size, 1) for share in (mean, 1 - mean))
    return np.where(has_variance, beta_quantile(a, b, np.array(chance)), mean)


def _bisect(a: Floats, b: Floats, chance: Floats) -> Floats:
    """Positive floats are ordered like their bits, so 62 halvings reach the last digit."""
    bits = np.zeros(len(a), np.int64)
    for place in reversed(range(62)):
        trial = bits | 1 << place
        reached = _special().betainc(a, b, np.minimum(trial.view(np.float64), 1))
        bits = np.where(reached < chance, trial, bits)
    return bits.view(np.float64)


def clopper_pearson(hits: Floats, misses: Floats, alpha: float) -> Floats:
    """The exact interval of a proportion, shaped (2, …): low, then high."""
    a, b = np.array([hits, hits + 1]), np.array([misses + 1, misses])
    chance = np.reshape([alpha / 2, 1 - alpha / 2], (2,) + (1,) * np.ndim(hits))
    # With no hits the lower bound is 0, and with no misses the upper one is 1.
    inner = (a > 0) & (b > 0)
    bounds = beta_quantile(np.where(inner, a, 1), np.where(inner, b, 1), chance)
    bounds = np.where(inner, bounds, np.where(a > 0, 1.0, 0.0))
    return np.where(hits + misses > 0, bounds, nan)


def binomial_at_least(hits: Floats, rows: Floats | float, chance: float) -> Floats:
    """The probability of so many hits or more. Neither number need be whole."""
    misses = rows - hits + 1
    is_inner = (hits > 0) & (misses > 0)
    tail = _special().betainc(np.where(is_inner, hits, 1), np.where(is_inner, misses, 1), chance)
    return np.where(is_inner, tail, hits <= 0)


def normal_margin(variance: float, alpha: float) -> float:
    """Half the width of a normal interval."""
    return -NormalDist().inv_cdf(alpha / 2) * sqrt(variance)


def t_quantile(freedom: Floats | float, alpha: float) -> Any:
    return -_special().stdtrit(np.maximum(freedom, 0.5), alpha / 2)


def logit_interval(share: float, variance: float, alpha: float) -> tuple[float, float]:
    """A normal interval on the log odds, mapped back. At 0 or 1 it is the share itself."""
    if not 0 < share < 1:
        return share, share
    special = _special()
    log_odds = special.logit(share)
    margin = normal_margin(variance, alpha) / (share * (1 - share))
    return float(special.expit(log_odds - margin)), float(special.expit(log_odds + margin))


def mcnemar(one: float, other: float) -> float:
    """The exact two-sided p-value of the two discordant counts."""
    fewer, more = sorted((one, other))
    return 1.0 if fewer == more else min(1.0, 2 * float(_special().betainc(more, fewer + 1, 0.5)))


def normal_p_value(difference: float, variance: float) -> float:
    if variance == 0:
        return 1.0 if difference == 0 else nan
    return erfc(abs(difference) / sqrt(2 * variance))
