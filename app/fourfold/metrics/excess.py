"""Whether some rows have a far higher rate than the others, by more than chance explains."""

from collections.abc import Iterator
from math import log

import numpy as np

from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.tails import log_hypergeometric_tail
from fourfold.metrics.tally import Weights
from fourfold.record import record

SIGNIFICANCE, LEAST_FACTOR = 0.001, 1.5


@record
class Shares:
    """For each of some sets of rows: its marked weight, all its weight, and its rows."""

    marked: Floats
    weight: Floats
    rows: Floats

    @property
    def rate(self) -> Floats:
        return divide(self.marked, self.weight)

    def __getitem__(self, sets: Codes) -> "Shares":
        return Shares(self.marked[sets], self.weight[sets], self.rows[sets])

    def from_each_on(self) -> "Shares":
        """Each set together with all later ones."""
        return Shares(*(np.cumsum(each[::-1])[::-1] for each in self._parts))

    def outside(self, part: "Shares") -> "Shares":
        """For each of `part`, what is left of all these sets together."""
        pairs = zip(self._parts, part._parts, strict=True)
        marked, weight, rows = (np.maximum(whole.sum() - own, 0) for whole, own in pairs)
        return Shares(np.minimum(marked, weight), weight, rows)

    @property
    def _parts(self) -> tuple[Floats, Floats, Floats]:
        return self.marked, self.weight, self.rows


def far_higher(higher: Shares, lower: Shares, tries: int) -> Iterator[int]:
    """The sets whose rate in `higher` is far above that in `lower`, the strongest first."""
    has_both = (higher.rows > 0) & (lower.rows > 0)
    [far] = (has_both & (higher.rate >= LEAST_FACTOR * lower.rate) & (higher.rate > 0)).nonzero()
    if not len(far):
        return
    one, other = higher[far], lower[far]
    rows, marked = one.rows + other.rows, one.rate * one.rows + other.rate * other.rows
    excess = one.rows * (one.rate - marked / rows)
    variance = one.rows * other.rows * marked * (rows - marked) / rows**3
    # Pearson's statistic is quick for all sets at once. Under 9 it leaves no hope of p < 0.001.
    strength = np.nan_to_num(divide(excess**2, variance))
    for at in np.argsort(-strength, kind="stable")[: np.count_nonzero(strength > 9)].tolist():
        if is_beyond_chance(higher, lower, int(far[at]), tries):
            yield int(far[at])


def is_beyond_chance(higher: Shares, lower: Shares, at: int, tries: int, effect: float = 1) -> bool:
    """Fisher's test, Bonferroni-corrected. With a design effect, the rows count as fewer."""
    rows, others = (round(side.rows[at] / effect) for side in (higher, lower))
    marked = round(rows * higher.marked[at] / higher.weight[at])
    all_marked = marked + round(others * lower.marked[at] / lower.weight[at])
    log_p = log_hypergeometric_tail(marked, rows, all_marked, rows + others)
    return log_p + log(tries) < log(SIGNIFICANCE)


def design_effect(inside: Mask, marked: Mask, weights: Weights, clusters: Codes | None) -> float:
    """How much weights and clusters add to the variance of the difference between two rates."""
    rows = weights.rows_each()
    rows = np.ones(len(inside)) if rows is None else rows
    weight = weights.each(len(inside)) / weights.heaviest()
    residual = marked - weights.mean(marked)

    def influence(amounts: Floats) -> Floats:
        per_side = np.where(inside, 1 / amounts[inside].sum(), -1 / amounts[~inside].sum())
        return np.asarray(amounts * residual * per_side)

    repeats = np.maximum(rows, 1)
    plain = np.sum(influence(rows) ** 2 / repeats)
    if clusters is None:
        return max(float(np.sum(influence(weight) ** 2 / repeats) / plain), 1)
    return max(float(np.sum(np.bincount(clusters, influence(weight)) ** 2) / plain), 1)
