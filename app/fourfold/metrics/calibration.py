"""Whether probabilities mean what they say."""

from dataclasses import dataclass
from math import nan

import numpy as np

from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.sweep import Sweep, pieces, sweep_scores
from fourfold.metrics.tally import Weights

EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True, slots=True)
class Forecast:
    """The probabilities that are binned, and the losses over all classes."""

    probabilities: Sweep
    log_loss: float
    brier: float
    observed: float = nan
    expected: float = nan
    """For one column of scores: the share of positives, and the mean probability."""

    @property
    def observed_expected(self) -> float:
        # A ratio beyond the floats is as undefined as one over 0.
        return self.observed / self.expected if self.expected > 1e-290 else nan


@dataclass(frozen=True, slots=True)
class Bins:
    edges: Floats
    weight: Floats
    mean_score: Floats
    observed: Floats

    @property
    def gaps(self) -> Floats:
        return np.abs(self.mean_score - self.observed)


def negative_log(probability: Floats) -> Floats:
    """Clipped as scikit-learn does, so that one certain mistake is not infinite."""
    clipped: Floats = np.maximum(probability, EPSILON, dtype=np.float64)
    np.minimum(clipped, 1 - EPSILON, out=clipped)
    return np.negative(np.log(clipped, out=clipped), out=clipped)


def log_softmax(logits: Floats) -> Floats:
    """The log-probabilities of logits shaped (rows, classes)."""
    top = np.arange(len(logits)), logits.argmax(axis=1)
    shifted: Floats = np.subtract(logits, logits[top][:, None], dtype=np.float64)
    # Without the top class's 1, log1p still tells apart rows that are all but certain.
    others = np.exp(shifted)
    others[top] = 0
    shifted -= np.log1p(others.sum(axis=1, keepdims=True))
    return shifted


def binary_forecast(sweep: Sweep, logits: bool) -> Forecast:
    positives = sweep.positive.sum()
    total = positives + sweep.negative.sum()
    log_loss = brier = expected = 0.0
    for part in pieces(len(sweep.scores)):
        scores = sweep.scores[part].astype(np.float64)
        if logits:
            if_positive, if_negative = np.logaddexp(0, -scores), np.logaddexp(0, scores)
            probability, complement = np.exp(-if_positive), np.exp(-if_negative)
        else:
            probability, complement = scores, 1 - scores
            if_positive, if_negative = negative_log(probability), negative_log(complement)
        positive, negative = (
            divide(side[part], total) for side in (sweep.positive, sweep.negative)
        )
        log_loss += float(positive @ if_positive + negative @ if_negative)
        brier += float(positive @ complement**2 + negative @ probability**2)
        expected += float(positive @ probability + negative @ probability)
    if logits:
        probabilities = np.exp(-np.logaddexp(0, -sweep.scores, dtype=np.float64))
        sweep = Sweep(probabilities, sweep.positive, sweep.negative)
    return Forecast(sweep, log_loss, brier, float(divide(positives, total)), expected)


@dataclass(frozen=True, slots=True)
class RowLosses:
    log_loss: Floats
    brier: Floats
    top: Floats
    """The probability of each row's top label."""
    lowest: float
    """The smallest probability that any counted row gives to any class."""


def row_losses(
    scores: Floats, truth: Codes, kind: str, positive: int | None, counted: Mask | bool = True
) -> RowLosses:
    if kind == "percent":
        scores, kind = scores / np.float64(100), "probability"
    if scores.ndim == 1:
        return _binary_losses(scores.astype(np.float64), truth == positive, kind, counted)
    own = np.arange(len(truth)), truth
    if kind == "logit":
        shifted = np.subtract(scores, scores.max(axis=1, keepdims=True), dtype=np.float64)
        loss = -shifted[own]
        probabilities = np.exp(shifted, out=shifted)
        totals = probabilities.sum(axis=1)
        loss += np.log(totals)
        probabilities /= totals[:, None]
        top = probabilities.max(axis=1)
    else:
        probabilities, loss, top = (
            scores.astype(np.float64),
            negative_log(scores[own]),
            scores.max(axis=1),
        )
    lowest = max(float(probabilities.min(where=np.reshape(counted, (-1, 1)), initial=1)), EPSILON)
    probabilities[own] -= 1
    return RowLosses(loss, np.einsum("ij,ij->i", probabilities, probabilities), top, lowest)


def _binary_losses(scores: Floats, positive: Mask, kind: str, counted: Mask | bool) -> RowLosses:
    if kind == "logit":
        loss = np.logaddexp(0, np.where(positive, -scores, scores))
        own = np.exp(-loss)
    else:
        # The probability that each row gives to its true class.
        own = np.abs(scores - ~positive)
        loss = negative_log(own)
    other = 1 - own
    top = np.maximum(own, other)
    lowest = max(1 - float(top.max(where=counted, initial=0)), EPSILON)
    # With two classes the Brier score counts only one of them.
    return RowLosses(loss, other**2, top, lowest)


def multiclass_forecast(rows: RowLosses, is_right: Mask, weights: Weights) -> Forecast:
    """What is binned is the probability of each row's top label."""
    swept = sweep_scores(rows.top, is_right, weights)
    return Forecast(swept, weights.mean(rows.log_loss), weights.mean(rows.brier))


def reliability(sweep: Sweep, bins: int, quantile: bool, weights: Weights) -> Bins:
    """Bins are closed on the right, and the first also holds its left edge."""
    probability, hits = sweep.scores[::-1], sweep.positive[::-1]
    weight = hits + sweep.negative[::-1]
    edges = np.arange(bins + 1) / bins
    if quantile:
        edges = np.unique(_quantiles(probability, weight, bins, weights.lightest_row()))
        edges = edges if len(edges) > 1 else np.repeat(edges, 2)
    # In the scores' own precision, a float32 0.1 falls in the bin that ends at 0.1.
    inner = edges[1:-1] if quantile else edges[1:-1].astype(probability.dtype)
    starts = np.append([0], np.searchsorted(probability, inner, side="right"))
    filled = starts < np.append(starts[1:], [len(probability)])
    filled_starts = starts[filled]

    def by_bin(values: Floats) -> Floats:
        totals = np.zeros(len(starts))
        totals[filled] = np.add.reduceat(values, filled_starts)
        return totals

    total = by_bin(weight)
    return Bins(
        edges, total, divide(by_bin(probability * weight), total), divide(by_bin(hits), total)
    )


def _quantiles(values: Floats, weight: Floats, bins: int, row: float) -> Floats:
    """What np.quantile gives for the rows written out, without writing them out."""
    running = np.cumsum(weight)
    place = np.arange(bins + 1) * (running[-1] - row) / bins
    index = np.minimum(np.searchsorted(running, place, side="right"), len(values) - 1)
    towards_next = np.clip(place + row - running[index], 0, row) / row
    low, high = values[index], values[np.minimum(index + 1, len(values) - 1)]
    return np.asarray(low + towards_next * (high.astype(np.float64) - low))
