"""One sort of the scores, which yields the counts at every threshold."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fourfold.metrics.counts import Codes, Counts, Floats, Mask
from fourfold.metrics.tally import Weights, looked_up
from fourfold.record import lazy, record

# OpenBLAS spreads a longer dot product over threads, which is far slower when cores are busy.
PIECE = 2**13


@record
class Sweep:
    """The distinct scores, highest first, and the weight of positives and negatives at each."""

    scores: Floats
    positive: Floats
    negative: Floats

    def __len__(self) -> int:
        """How many thresholds there are."""
        return len(self.scores) + 1

    @lazy
    def tp(self) -> Floats:
        """True positives at each threshold. The first threshold flags nothing."""
        return running_total(self.positive)

    @lazy
    def fp(self) -> Floats:
        return running_total(self.negative)

    @lazy
    def _below(self) -> list[Floats]:
        # Summed from the other end: subtracting from the total would lose small weights.
        return [running_total(side[::-1])[::-1] for side in (self.positive, self.negative)]

    def corners(self) -> "Sweep":
        """With each run of negatives as one entry, which changes no area and no largest gap."""
        starts = self._corner_starts
        if starts is None:
            return self
        negative = np.add.reduceat(self.negative, starts)
        return Sweep(self.scores.take(starts), self.positive.take(starts), negative)

    def corner_of(self, rank: Codes) -> Codes:
        """From places in this sweep to places in its `corners`."""
        starts = self._corner_starts
        if starts is None:
            return rank
        lengths = np.diff(starts, append=len(self.scores))
        return np.repeat(np.arange(len(starts), dtype=np.int32), lengths).take(rank)

    @lazy
    def _corner_starts(self) -> Codes | None:
        """None if they are too many to be worth it."""
        has_positives = self.positive > 0
        if 4 * np.count_nonzero(has_positives) >= len(has_positives):
            return None
        is_start = np.empty_like(has_positives)
        is_start[0] = True
        np.logical_or(has_positives[1:], has_positives[:-1], out=is_start[1:])
        return is_start.nonzero()[0]

    def counts(self, at: slice | Codes) -> Counts:
        fn, tn = self._below
        return Counts(self.tp[at], self.fp[at], fn[at], tn[at])

    def thresholds(self, at: Codes) -> Floats:
        return as_written(np.where(at == 0, just_above(self.scores[0]), self.scores[at - 1]))


def just_above(score: np.floating[Any]) -> Floats:
    """The lowest threshold that does not flag this score."""
    with np.errstate(over="ignore"):
        above = np.nextafter(score, np.inf)
    return np.asarray(above if np.isfinite(above) else 2 * np.float64(score))


def as_written(values: Floats) -> Floats:
    """Narrow floats as the decimals that they print as: a float32 0.7 is 0.7, not 0.69999999."""
    if values.itemsize == 8:
        return values
    short = values.astype(str).astype(np.float64)
    return np.where(short.astype(values.dtype) == values, short, values)


def flagged_at(threshold: float | list[float], scores: Floats) -> Mask:
    """Compared in the scores' own precision, so that a float32 0.7 is flagged at 0.7."""
    if isinstance(threshold, list):
        return np.column_stack(list(map(flagged_at, threshold, scores.T)))
    return np.asarray(scores >= lowest_flagged(np.array(threshold), scores.dtype))


def lowest_flagged(thresholds: Floats, precision: np.dtype[Any]) -> Floats:
    with np.errstate(over="ignore"):
        cuts = thresholds.astype(precision)
        # The ends are exact in any precision, so a threshold just past one means to leave it out.
        is_past_end = ((cuts == 0) | (cuts == 1) | (cuts == 100)) & (thresholds > cuts)
        return np.where(is_past_end, np.nextafter(cuts, precision.type(np.inf)), cuts)


def pieces(length: int) -> Iterator[slice]:
    """Parts of a long array, small enough that a formula's temporaries stay in the CPU's cache."""
    for start in range(0, length, PIECE):
        yield slice(start, start + PIECE)


def dot(one: Floats, other: Floats) -> float:
    if len(one) <= PIECE:
        return float(one @ other)
    return float(sum(one[part] @ other[part] for part in pieces(len(one))))


def by_rank(if_positive: Floats, if_negative: Floats, rank: Codes, positive: Mask) -> Floats:
    """For each row, the value that its class has at its place in the sweep."""
    both = np.column_stack([if_negative, if_positive])
    return looked_up(both.ravel(), 2 * rank + positive)


def running_total(values: Floats) -> Floats:
    totals = np.zeros(len(values) + 1)
    np.add.accumulate(values, out=totals[1:])
    return totals


def sweep_scores(scores: Floats, positive: Mask, weights: Weights) -> Sweep:
    if weights.values is not None:
        return ranked_sweep(scores, positive, weights)[0]
    below = scores < 0
    if not np.count_nonzero(below):
        return _sweep_by_magnitude(scores, positive)
    upper, lower = (_sweep_by_magnitude(scores[rows], positive[rows]) for rows in (~below, below))
    return Sweep(
        np.concatenate([upper.scores, -lower.scores[::-1]]),
        np.concatenate([upper.positive, lower.positive[::-1]]),
        np.concatenate([upper.negative, lower.negative[::-1]]),
    )


def _sweep_by_magnitude(scores: Floats, positive: Mask) -> Sweep:
    """Ignores signs. Sorting values is several times quicker than sorting row numbers."""
    # A float's bits sort as its magnitude does, and shifting out the sign makes room for the label.
    keys = scores.view(f"u{scores.itemsize}") << 1
    keys |= positive
    # Inverted keys sort from the highest down. A reversed view would slow every later step.
    np.invert(keys, out=keys)
    keys.sort()
    np.invert(keys, out=keys)
    hits = (keys.astype(np.uint8) & 1).astype(np.float64)
    keys >>= 1
    ordered = keys.view(scores.dtype)
    is_new = ordered[1:] != ordered[:-1]
    if np.count_nonzero(is_new) == len(is_new):
        return Sweep(ordered, hits, 1 - hits)
    starts = np.flatnonzero(np.append([True], is_new))
    positives = np.add.reduceat(hits, starts)
    return Sweep(ordered[starts], positives, np.diff(starts, append=len(keys)) - positives)


def ranked_sweep(scores: Floats, positive: Mask, weights: Weights) -> tuple[Sweep, Codes]:
    """The sweep, and each row's place in it."""
    order = _descending_order(scores)
    ordered = scores.take(order)
    is_new = np.append([True], ordered[1:] != ordered[:-1])
    weight = weights[order].each(len(order))
    positives = weight * positive.take(order)
    negatives = weight - positives
    rank = np.empty(len(order), np.min_scalar_type(-2 * len(order) - 1))
    if is_new.all():
        rank[order] = np.arange(len(order), dtype=rank.dtype)
    else:
        rank[order] = np.cumsum(is_new) - 1
        starts = np.flatnonzero(is_new)
        ordered = ordered[starts]
        positives, negatives = (np.add.reduceat(side, starts) for side in (positives, negatives))
    # A score that only weightless rows have is no threshold.
    kept = positives + negatives > 0
    if kept.any() and not kept.all():
        rank = np.maximum(np.cumsum(kept) - 1, 0)[rank]
        ordered, positives, negatives = ordered[kept], positives[kept], negatives[kept]
    return Sweep(ordered, positives, negatives), rank


def ranked_corners(sweep: Sweep, rank: Codes) -> tuple[Sweep, Codes]:
    return sweep.corners(), sweep.corner_of(rank)


def _descending_order(scores: Floats) -> Codes:
    """As argsort gives it, in half the time: each row's number is sorted as a score's last bits."""
    if len(scores) <= PIECE:
        return np.argsort(-scores)
    negated = np.negative(scores, dtype=np.float64)
    keys = negated.view(np.int64)
    # A float's bits sort as the float does, once those of negative numbers are flipped.
    keys = keys ^ ((keys >> 63) & np.iinfo(np.int64).max)
    last_bits = 2 ** len(scores).bit_length() - 1
    keys &= ~last_bits
    keys |= np.arange(len(scores))
    keys.sort()
    keys &= last_bits
    # Scores that differ only in those bits may be out of order, which a stable sort mends quickly.
    nearly = negated.take(keys)
    if (nearly[1:] < nearly[:-1]).any():
        return keys.take(np.argsort(nearly, kind="stable"))
    return keys
