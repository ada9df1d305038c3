"""How well scores order the rows, whatever the threshold."""

from math import nan

import numpy as np

from fourfold.metrics.counts import Codes, Floats, divide
from fourfold.metrics.sweep import Sweep, dot
from fourfold.metrics.tally import Weights, sum_by


def share_above(running: Floats) -> Floats:
    """For each distinct score, the share of one side's weight ranked above it. Ties count half."""
    return divide(running[:-1] + running[1:], 2 * running[-1])


def roc_auc(sweep: Sweep) -> float:
    above = dot(sweep.negative, share_above(sweep.tp))
    return min(float(divide(above, sweep.fp[-1])), 1)


def average_precision(sweep: Sweep) -> float:
    tp, fp = sweep.tp[1:], sweep.fp[1:]
    return min(float(divide(dot(sweep.positive, divide(tp, tp + fp)), tp[-1])), 1)


def kolmogorov_smirnov(sweep: Sweep) -> float:
    gaps = divide(sweep.tp, sweep.tp[-1])
    gaps -= divide(sweep.fp, sweep.fp[-1])
    return float(np.abs(gaps, out=gaps).max())


def place_at_fpr(sweep: Sweep, fpr: float) -> int:
    """The lowest threshold whose false positive rate is within `fpr`."""
    # 0.29 of 100 negatives is a little under 29 in floats.
    return int(np.searchsorted(sweep.fp, fpr * sweep.fp[-1] * (1 + 1e-14), side="right")) - 1


def recall_at_fpr(sweep: Sweep, fpr: float) -> float:
    if not sweep.fp[-1] > 0:
        return nan
    return float(divide(sweep.tp[place_at_fpr(sweep, fpr)], sweep.tp[-1]))


def against_each_class(
    sweep: Sweep, rank: Codes, truth: Codes, size: int, weights: Weights
) -> Floats:
    """ROC AUC of the swept class against the rows of each class in turn."""
    beaten = share_above(sweep.tp)[rank]
    weight = weights.each(len(truth))
    return divide(sum_by(truth, size, beaten * weight), sum_by(truth, size, weight))


def top_k_hits(scores: Floats, truth: Codes, k: int) -> Floats:
    """1 for a row whose class is among the k highest scores. A tie earns its fair share."""
    own = scores[np.arange(len(truth)), truth][:, None]
    higher, tied = (scores > own).sum(axis=1), (scores == own).sum(axis=1)
    return np.asarray(np.clip((k - higher) / tied, 0, 1))


def thin(x: Floats, y: Floats, most: int) -> Codes:
    """At most `most` points of a curve, ends kept, spaced by length so that steep parts show."""
    if len(x) <= most:
        return np.arange(len(x))
    length = np.cumsum(np.fmax(np.abs(np.diff(x)), 0) + np.fmax(np.abs(np.diff(y)), 0))
    inner = np.searchsorted(length, np.linspace(0, length[-1], most)[1:-1]) + 1
    return np.unique(np.concatenate([[0], inner, [len(x) - 1]]))
