"""From labelled rows to all rows: the true rate, and the intervals of a stratified sample."""

from math import isnan, nan

import numpy as np

from fourfold.evidence.counted import Counted
from fourfold.evidence.influence import class_effects
from fourfold.metrics.counts import FN, FP, TN, TP, Codes, Counts, Floats, Mask, divide
from fourfold.metrics.intervals.clusters import design_effect
from fourfold.metrics.intervals.distributions import clopper_pearson
from fourfold.metrics.intervals.mover import Bounded
from fourfold.metrics.intervals.padded import around
from fourfold.metrics.intervals.stratified import share_of_sum, stratified_rate
from fourfold.metrics.lazy import lazy
from fourfold.metrics.record import record
from fourfold.metrics.score import Binomial
from fourfold.metrics.tally import sum_by
from fourfold.metrics.traffic_scores import corrected_rate, corrected_rate_interval
from fourfold.schemas.paths import PATHS

# Classes times strata. Beyond it, the rows are treated as any with sample weights.
LARGEST_TABLE = 2**21


def selection_interval(evidence: Counted, alpha: float) -> Floats:
    assert evidence.model.traffic is not None
    totals, effect = evidence.traffic, evidence.model.traffic.effect(evidence.group, alpha)
    hits, misses = np.array([[totals.flagged], [totals.n - totals.flagged]]) / effect
    return clopper_pearson(hits, misses, alpha)[:, 0]


@record
class TestSet:
    """The labelled rows show how the model errs, and so correct the share that it flags."""

    evidence: Counted
    test: Counted
    """Its own labelled rows, or all of them where no group has both kinds of rows."""

    @property
    def _counts(self) -> Counts:
        return self.test.table.counts[self.test.classes.positive]

    def true_rate(self) -> float:
        totals = self.evidence.traffic
        return corrected_rate(totals.flagged, totals.n, self._counts)

    def true_rate_interval(self, alpha: float) -> Floats:
        traffic, positive = self.test.model.traffic, self.test.classes.positive
        totals = self.evidence.traffic
        assert traffic is not None and positive is not None
        if isnan(value := self.true_rate()):
            return np.full(2, nan)
        of_recall = of_fpr = 1.0
        if self.test.is_clustered:
            effects = class_effects(self.test, [PATHS["recall"], PATHS["fpr"]], positive)
            of_recall, of_fpr = (effect.at(alpha) for effect in effects)
        test = Counts(*self._counts.stacked() / [of_recall, of_fpr, of_recall, of_fpr])
        effect = traffic.effect(self.evidence.group, alpha)
        ends = corrected_rate_interval(totals.flagged / effect, totals.n / effect, test, alpha)
        return around(value, ends)


@record
class StratifiedSample:
    """The strata of one set of rows, and the labels drawn in each."""

    evidence: Counted
    rows: Floats
    labelled: Floats
    predicted: Codes
    of_row: Codes

    @classmethod
    def of(cls, evidence: Counted) -> "StratifiedSample":
        strata = evidence.model.strata
        assert strata is not None
        own, of_row = slice(0, None), strata.of_row
        if evidence.group is not None and len(of_row):
            grouping, code = evidence.group
            own = strata.of_groups[code]
            of_row = of_row[grouping.members[code]] - own.start
        return cls(evidence, strata.rows[own], strata.labelled[own], strata.predicted[own], of_row)

    def true_rate(self) -> float:
        if not len(self.of_row) or not self.evidence.is_complete:
            return nan
        return self.evidence.rows.weights.mean(self._is_positive)

    def true_rate_interval(self, alpha: float) -> Floats:
        evidence = self.evidence
        if isnan(value := self.true_rate()):
            return np.full(2, nan)
        effect = 1.0
        if evidence.is_clustered:
            every_row = np.ones(len(self.of_row), bool)
            units = evidence.clustered_rows
            slopes = self._is_positive.astype(np.float64) - value
            effect = design_effect(units, slopes, every_row, scale=1).at(alpha)
        return around(value, self._share_of_rows(self._is_positive, alpha, effect))

    def accuracy_interval(self, alpha: float, effect: float) -> Floats:
        return self._share_of_rows(~self.evidence.is_wrong, alpha, effect)

    @property
    def _is_positive(self) -> Mask:
        return np.asarray(self.evidence.rows.y_true.codes == self.evidence.classes.positive)

    def _share_of_rows(self, are_hits: Mask, alpha: float, effect: float) -> Floats:
        if not len(self.of_row):
            return np.full(2, nan)
        counts = self.evidence.rows.weights[are_hits].counts
        hits = sum_by(self.of_row[are_hits], len(self.rows), counts)[None]
        nowhere = np.zeros(hits.shape, bool)
        rate = stratified_rate(
            self.rows[None], hits / effect, self.labelled / effect, nowhere, alpha
        )
        return np.array([rate.low[0], rate.high[0]])

    def class_bounds(self, share: Binomial, codes: Codes, alpha: float, effects: Floats) -> Floats:
        """Of a proportion of some classes. It needs strata that each hold one predicted class."""
        if not len(self.of_row):
            return np.full((2, len(codes)), nan)
        is_flagged = self.predicted == codes[:, None]
        labelled = np.maximum(self.labelled, 1) / effects[:, None]
        true = self._true_rows[codes] / effects[:, None]

        def rate(outcomes: Floats, among: Floats | None = None) -> Bounded:
            """The share of rows with these outcomes: of all, or of those with the others."""
            if_true = np.where(is_flagged, outcomes[TP], outcomes[FN])
            if_false = np.where(is_flagged, outcomes[FP], outcomes[TN])
            hits = if_true * true + if_false * (labelled - true)
            sides = np.ones(4) if among is None else among
            rows = self.rows * np.where(is_flagged, sides[TP], sides[FN])
            return stratified_rate(rows, hits, labelled, if_true == if_false, alpha)

        hits, misses = share.trials(Counts(*np.eye(4)))
        counted = hits + misses
        if counted[TP] == counted[FP] and counted[FN] == counted[TN]:
            # Its rows are whole strata, as the flagged ones are for precision.
            whole = rate(hits, among=counted)
            return share.rescale(np.array([whole.low, whole.high]))
        if counted.sum() == 2:
            # Hits and misses lie in different strata, as recall's do.
            return share.rescale(share_of_sum(rate(hits), rate(misses)))
        # Jaccard is TP over flagged + FN, in which only FN is estimated.
        of_sum = share_of_sum(rate(hits), rate(counted))
        return share.rescale(np.fmin(divide(of_sum, 1 - of_sum), 1))

    @lazy
    def _true_rows(self) -> Floats:
        """The labelled rows, by true class and stratum."""
        rows, strata = self.evidence.rows, len(self.rows)
        keys = rows.y_true.codes.astype(np.intp) * strata + self.of_row
        size = self.evidence.classes.size
        return sum_by(keys, size * strata, rows.weights.counts).reshape(size, strata)


def has_strata_of_its_own(evidence: Counted) -> bool:
    """Whether each stratum holds one of this model's predicted classes, as the champion's do."""
    strata = evidence.model.strata
    if strata is None or not evidence.model.drew_the_sample:
        return False
    return evidence.classes.size * len(strata.rows) <= LARGEST_TABLE * len(strata.of_groups)


def estimator_of(evidence: Counted) -> TestSet | StratifiedSample:
    model = evidence.model
    if model.strata is not None:
        return StratifiedSample.of(evidence)
    return TestSet(evidence, evidence.test_set or evidence)
