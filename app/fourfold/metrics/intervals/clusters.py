"""The design effect of rows that come in clusters (Korn and Graubard, 1998)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fourfold.metrics.counts import FN, FP, TN, TP, Codes, Floats, Mask, divide
from fourfold.metrics.intervals.distributions import t_quantile
from fourfold.metrics.sweep import dot
from fourfold.metrics.tally import Weights, sum_by, tally

# Influences that add up to less than this share of the score's scale are rounding.
ROUNDING = 1e-9
# A cluster with more than this share of the score leaves nothing to compare it with.
DOMINANT = 0.99


@dataclass(frozen=True)
class DesignEffect:
    """What clusters do to a score's variance: numbers, or arrays with one for each class."""

    ratio: Any
    """The variance with clusters over the variance without, and at least 1."""
    clusters: Any
    rows: Any
    """Both counted by what they contribute, so that uneven clusters count as fewer."""

    def at(self, alpha: float) -> Any:
        """What to divide the rows by. Few clusters also leave the variance itself uncertain."""
        t_ratio = t_quantile(self.clusters - 1, alpha) / t_quantile(self.rows - 1, alpha)
        return np.minimum(self.ratio * np.maximum(t_ratio, 1) ** 2, 1000 * self.rows)

    @classmethod
    def of(
        cls,
        amounts: Floats,
        leverage: Floats,
        add_up: Callable[[Any], Any],
        unclustered: Any,
        rows: Any,
    ) -> "DesignEffect":
        """The jackknife that leaves out one cluster at a time, to first order.

        Each cluster has its rows' summed influence, and its share of the score. `add_up` sums over
        the clusters, and `unclustered` is the sum of the rows' squared influences.
        """
        clusters = divide(1, add_up(leverage**2))
        is_dominant = leverage > DOMINANT
        left_out = amounts / np.where(is_dominant, 1, 1 - leverage)
        with_clusters = (1 - 1 / clusters) * add_up(left_out**2)
        ratio = divide(with_clusters * (1 - 1 / rows), unclustered)
        # With no variance to go on, the clusters are the rows.
        ratio = np.where(np.isnan(ratio) | (add_up(is_dominant) > 0), rows / clusters, ratio)
        return cls(np.fmax(ratio, 1), np.fmax(clusters, 1), np.fmax(rows, 1))


NO_EFFECT = DesignEffect(ratio=1, clusters=1, rows=1)


@dataclass(frozen=True)
class Units:
    """Rows, or sets of rows that a score cannot tell apart, and the clusters that they lie in."""

    weight: Floats
    """As shares of the total."""
    rows: Floats | int
    """How many rows of equal weight each is worth."""
    by_cluster: Callable[[Floats], Floats]
    """Shares out an amount per unit among the clusters."""
    truth: Codes
    classes: "Units | None" = None
    """The same rows with a unit for each value of `truth`, if those are far fewer."""

    @classmethod
    def of_rows(cls, weights: Weights, clusters: Codes, truth: Codes) -> "Units":
        weight = weights.each(len(clusters))
        rows = 1 if weights.counts is None else np.maximum(weights.counts, 1)
        classes = ClusteredCells.of(weights, clusters, [truth], [int(truth.max()) + 1]).units
        by_cluster = partial(sum_by, clusters, 0)
        return cls(divide(weight, weight.sum()), rows, by_cluster, truth.astype(np.intp), classes)


@dataclass(frozen=True)
class ClusteredCells:
    """The occupied cells of some columns of labels, of which the first is the truth."""

    codes: tuple[Codes, ...]
    units: Units
    parts: Any
    """A sparse table of (clusters, cells), with each cluster's share of each cell."""

    @classmethod
    def of(
        cls, weights: Weights, clusters: Codes, columns: Sequence[Codes], sizes: Sequence[int]
    ) -> "ClusteredCells":
        from scipy.sparse import coo_array

        count = int(clusters.max()) + 1
        codes, cells = tally(columns, sizes, weights)
        (*part_codes, cluster), parts = tally(
            [*columns, clusters], [*sizes, count], Weights(weights.values)
        )
        # Both are in order, so each change of the codes starts the next cell.
        cell = np.cumsum(np.diff(np.ravel_multi_index(part_codes, sizes), prepend=-1) > 0) - 1
        shares = parts.weight / cells.weight[cell]
        table = coo_array((shares, (cluster, cell)), (count, len(cells.weight)))

        def by_cluster(amounts: Floats) -> Floats:
            return np.ravel(table @ amounts)

        weight = divide(cells.weight, cells.weight.sum())
        return cls(codes, Units(weight, cells.effective, by_cluster, codes[0]), table)


def design_effect(
    units: Units, slopes: Floats, subpopulation: Mask | None, scale: float
) -> DesignEffect:
    """`slopes` and `subpopulation` are as in `Influence`.

    `scale` is roughly the score's range, with the weights as shares.
    """
    weight = units.weight if subpopulation is None else units.weight * subpopulation
    if not (total := weight.sum()) > 0:
        return NO_EFFECT
    amounts = weight * slopes
    size = np.abs(amounts).sum()
    has_variance = size > ROUNDING * scale
    amounts *= 1 / size if has_variance else 0
    unclustered = amounts**2 / units.rows

    # A proportion's rows count alike. Split by class, precision would rest on its mistakes alone.
    if has_variance and subpopulation is None:
        sharing = units.classes or units
        share = _shares(sharing, sum_by(units.truth, 0, unclustered))
    else:
        sharing, share = units, weight / total
    rows = 1 / dot(share, share / sharing.rows)
    by_cluster = units.by_cluster(amounts), sharing.by_cluster(share)
    return DesignEffect.of(*by_cluster, np.sum, unclustered.sum(), rows)


def _shares(units: Units, importance: Floats) -> Floats:
    """A unit's share of the score is its share of its class, times that class's importance."""
    within = np.nan_to_num(divide(units.weight, sum_by(units.truth, 0, units.weight)[units.truth]))
    return np.asarray(within * importance[units.truth] / importance.sum())


@dataclass(frozen=True)
class ClusteredClasses:
    """Each class's four counts, shaped (4, classes), and how the clusters share them.

    An entry is a cluster that holds a class, as true or predicted. All other clusters hold only
    its true negatives, and one more entry stands for several of them that are alike.
    """

    weight: Floats
    """As shares of all rows."""
    rows: Floats
    """How many rows of equal weight each count is worth."""
    parts: Any
    """A sparse table of (entries, 4 · classes), with each entry's share of each count."""
    times: Floats
    """How many clusters each entry stands for."""
    starts: Codes
    """Each class's first entry."""

    @classmethod
    def of(
        cls, columns: Sequence[Codes], amounts: Floats, sizes: Floats, weight: Floats, rows: Floats
    ) -> "ClusteredClasses":
        """`columns` give a class, a cluster, and TP, FP or FN for each of the `amounts`.

        Those and the clusters' `sizes` are shares of all rows.
        """
        from scipy.sparse import csr_array

        classes = weight.shape[1]
        (code, cluster, outcome), held = tally(columns, (classes, len(sizes), 3), Weights(amounts))
        is_first = np.diff(code * len(sizes) + cluster, prepend=-1) > 0
        owner, own_size = code[is_first], sizes[cluster[is_first]]
        table = np.zeros((len(owner) + classes, 4))
        table[np.cumsum(is_first) - 1, outcome] = held.weight
        table[: len(owner), TN] = np.maximum(own_size - table[: len(owner)].sum(axis=1), 0)

        # The entry for the others has their sums of squared and of cubed sizes.
        squares, cubes = (np.sum(sizes**k) - sum_by(owner, classes, own_size**k) for k in (2, 3))
        has_others = (
            (sum_by(owner, classes) < np.count_nonzero(sizes)) & (squares > 0) & (cubes > 0)
        )
        size = np.where(has_others, divide(cubes, squares), 0)
        table[len(owner) :, TN] = size
        times = np.concatenate([np.ones(len(owner)), np.nan_to_num(divide(squares, size**2))])
        owner = np.concatenate([owner, np.arange(classes)])
        order = np.argsort(owner, kind="stable")
        table, times, owner = table[order], times[order], owner[order]

        places = owner[:, None] + classes * np.arange(4)
        shares = table * np.nan_to_num(divide(1, weight)).take(places)
        starts = np.arange(0, shares.size + 1, 4)
        parts = csr_array((shares.ravel(), places.ravel(), starts), (len(owner), 4 * classes))
        return cls(weight, rows, parts, times, np.searchsorted(owner, np.arange(classes)))

    def design_effect(self, slopes: Floats, counted: Mask | None) -> DesignEffect:
        """As the function of that name gives it, for a score of each class.

        `counted` marks the counts that a proportion is made of.
        """
        weight = self.weight if counted is None else self.weight * counted[:, None]
        amounts = weight * slopes
        size = np.abs(amounts).sum(axis=0)
        has_variance = size > ROUNDING
        amounts *= has_variance / np.maximum(size, ROUNDING)
        unclustered = amounts**2 / np.maximum(self.rows, 1)

        share = divide(weight, weight.sum(axis=0))
        if counted is None:
            # Each count with the other of its truth: TP with FN, and FP with TN.
            partner = [FN, TN, TP, FP]
            within = np.nan_to_num(divide(weight, weight + weight[partner]))
            importance = divide(unclustered + unclustered[partner], unclustered.sum(axis=0))
            share = np.where(has_variance, within * importance, share)
        share = np.nan_to_num(share)
        rows = divide(1, np.sum(share**2 / np.maximum(self.rows, 1), axis=0))

        def add_up(values: Floats) -> Floats:
            return np.add.reduceat(self.times * values, self.starts)

        by_cluster = self.parts @ amounts.ravel(), self.parts @ share.ravel()
        return DesignEffect.of(*by_cluster, add_up, unclustered.sum(axis=0), rows)
