"""The design effect of rows that come in clusters (Korn and Graubard, 1998)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.intervals.distributions import t_quantile
from fourfold.metrics.sweep import dot
from fourfold.metrics.tally import Weights, sum_by, tally

# Influences that add up to less than this share of the score's scale are rounding.
ROUNDING = 1e-9
# A cluster with more than this share of the score leaves nothing to compare it with.
DOMINANT = 0.99


@dataclass(frozen=True)
class DesignEffect:
    ratio: float
    """The variance with clusters over the variance without, and at least 1."""
    clusters: float
    rows: float
    """Both counted by what they contribute, so that uneven clusters count as fewer."""

    def at(self, alpha: float) -> float:
        """What to divide the rows by. Few clusters also leave the variance itself uncertain."""
        t_ratio = t_quantile(self.clusters - 1, alpha) / t_quantile(self.rows - 1, alpha)
        return min(self.ratio * max(t_ratio, 1) ** 2, 1000 * self.rows)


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

    @classmethod
    def of(
        cls, weights: Weights, clusters: Codes, columns: Sequence[Codes], sizes: Sequence[int]
    ) -> "ClusteredCells":
        from scipy.sparse import coo_array

        count = int(clusters.max()) + 1
        codes, cells = tally(columns, sizes, weights)
        (*part_codes, cluster), parts = tally([*columns, clusters], [*sizes, count], weights)
        keys, part_keys = (np.ravel_multi_index(each, sizes) for each in (codes, part_codes))
        cell = np.searchsorted(keys, part_keys)
        # Each cluster's share of each cell.
        table = coo_array((parts.weight / cells.weight[cell], (cluster, cell)), (count, len(keys)))

        def by_cluster(amounts: Floats) -> Floats:
            return np.ravel(table @ amounts)

        weight = divide(cells.weight, cells.weight.sum())
        return cls(codes, Units(weight, cells.effective, by_cluster, codes[0]))


def design_effect(
    units: Units, slopes: Floats, subpopulation: Mask | None, scale: float
) -> DesignEffect:
    """The jackknife that leaves out one cluster at a time, to first order.

    `slopes` and `subpopulation` are as in `Influence`. `scale` is roughly the score's range, with
    the weights as shares.
    """
    weight = units.weight if subpopulation is None else units.weight * subpopulation
    if not (total := weight.sum()) > 0:
        return NO_EFFECT
    amounts = weight * slopes
    size = np.abs(amounts).sum()
    has_variance = size > ROUNDING * scale
    amounts /= size or 1
    unclustered = amounts**2 / units.rows

    # A proportion's rows count alike. Split by class, precision would rest on its mistakes alone.
    if has_variance and subpopulation is None:
        sharing = units.classes or units
        share = _shares(sharing, sum_by(units.truth, 0, unclustered))
    else:
        sharing, share = units, weight / total
    leverage = sharing.by_cluster(share)
    clusters = 1 / dot(leverage, leverage)
    rows = 1 / dot(share, share / sharing.rows)
    if not has_variance or leverage.max() > DOMINANT:
        # With no variance to go on, the clusters are the rows.
        return DesignEffect(max(rows / clusters, 1), clusters, rows)
    left_out = units.by_cluster(amounts) / (1 - leverage)
    with_clusters = (1 - 1 / clusters) * dot(left_out, left_out)
    without = float(unclustered.sum()) / (1 - 1 / rows)
    return DesignEffect(max(with_clusters / without, 1), clusters, rows)


def _shares(units: Units, importance: Floats) -> Floats:
    """A unit's share of the score is its share of its class, times that class's importance."""
    within = np.nan_to_num(divide(units.weight, sum_by(units.truth, 0, units.weight)[units.truth]))
    return np.asarray(within * importance[units.truth] / importance.sum())
