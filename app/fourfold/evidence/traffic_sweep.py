"""The thresholds that a rule may choose where some rows have no label: any row's score."""

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import STRATA, AllRows
from fourfold.metrics.counts import Codes, Counts, Floats, Mask
from fourfold.metrics.post_strata import flagged_total
from fourfold.metrics.sweep import Sweep, ranked_sweep, running_total
from fourfold.metrics.tally import Weights, numbered, sum_by
from fourfold.record import lazy, record


@record
class TrafficSweep:
    """Like a `Sweep`, it gives the counts at each threshold, of which the first flags nothing."""

    traffic: AllRows
    traffic_scores: Floats
    scores: Floats
    """These and the next two are of the labelled rows."""
    is_positive: Mask
    weights: Weights
    estimates: bool
    """Whether the counts are to be estimated for all rows."""

    @lazy
    def _ranked(self) -> tuple[Sweep, Codes]:
        """The traffic and then the labelled rows, with the traffic in the place of positives."""
        scores = np.concatenate([self.traffic_scores, self.scores])
        is_traffic = np.arange(len(scores)) < len(self.traffic_scores)
        rows = self.traffic.rows.weights.each(len(self.traffic_scores))
        weights = Weights(np.concatenate([rows, np.ones(len(self.scores))]))
        return ranked_sweep(scores, is_traffic, weights)

    def __len__(self) -> int:
        return len(self._ranked[0])

    @property
    def alerts(self) -> Floats:
        return self._ranked[0].tp

    def thresholds(self, at: Codes) -> Floats:
        return self._ranked[0].thresholds(at)

    def counts(self, at: slice) -> Counts:
        return self._counts[at]

    @lazy
    def _counts(self) -> Counts:
        positive = self.is_positive.astype(np.float64)
        negative = 1 - positive
        return Counts(
            tp=self.total(positive, flagged=True),
            fp=self.total(negative, flagged=True),
            fn=self.total(positive, flagged=False),
            tn=self.total(negative, flagged=False),
        )

    @property
    def is_known(self) -> Mask:
        """The thresholds that leave no part of a stratum without a label."""
        return ~np.isnan(self._counts.support)

    def total(self, amounts: Floats, flagged: bool) -> Floats:
        """The sum of an amount per labelled row, over the rows flagged or over the others."""
        ranks, amounts = len(self) - 1, amounts * self.weights.each(len(amounts))
        # The rows that are not flagged are those that are, with the order of the scores reversed.
        order = slice(None, None, 1 if flagged else -1)
        if not self.estimates:
            by_rank = sum_by(self._ranked[1][len(self.traffic_scores) :], ranks, amounts)
            return running_total(by_rank[order])[order]
        stratum, rank, rows, cell = self._cells
        labelled = sum_by(cell, len(rows), self.weights.values)
        by_cell = sum_by(cell, len(rows), amounts)
        if not flagged:
            rank = ranks - 1 - rank
        cells = stratum[order], rank[order], rows[order], labelled[order], by_cell[order]
        return flagged_total(*cells, ranks)[order]

    @lazy
    def _cells(self) -> tuple[Codes, Codes, Floats, Codes]:
        """Each (stratum, rank) that has rows, how many it has, and each labelled row's."""
        rows, ranks = self.traffic.rows, len(self) - 1
        strata = rows.columns[STRATA]
        assert isinstance(strata, Labels)
        keys, cell = numbered(strata.codes.astype(np.int64) * ranks + self._ranked[1][: len(rows)])
        sizes = sum_by(cell, len(keys), rows.weights.values)
        return keys // ranks, keys % ranks, sizes, cell[self.traffic.is_labelled]
