"""Totals at every threshold, from labels that were drawn within strata.

A threshold splits each stratum in two, and each part is estimated from its own labelled rows.
"""

import numpy as np

from fourfold.metrics.counts import Codes, Floats, divide
from fourfold.metrics.sweep import running_total
from fourfold.metrics.tally import sum_by


def flagged_total(
    stratum: Codes, rank: Codes, rows: Floats, labelled: Floats, amounts: Floats, ranks: int
) -> Floats:
    """The estimated sum of an amount over the rows flagged, at each of `ranks` + 1 thresholds.

    The arrays describe cells, each stratum's together and in order of rank: their rows, their
    labelled rows, and the amount of those. It is NaN where a flagged part has no label.
    """
    is_first = np.diff(stratum, prepend=-1) != 0
    first = np.maximum.accumulate(np.where(is_first, np.arange(len(stratum)), 0))

    def so_far(values: Floats) -> Floats:
        """The sum over a stratum's cells, up to and with each."""
        running = running_total(values)
        return running[1:] - running[first]

    def over_strata(values: Floats) -> Floats:
        """At each threshold, the sum of the values of each stratum's last flagged cell."""
        changes = np.where(is_first, values, np.diff(values, prepend=0))
        return running_total(sum_by(rank, ranks, changes))

    estimates = so_far(rows) * divide(so_far(amounts), so_far(labelled))
    unknown = over_strata(np.isnan(estimates).astype(np.float64))
    return np.where(unknown > 0, np.nan, over_strata(np.nan_to_num(estimates)))
