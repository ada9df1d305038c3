"""From labelled rows to all rows: the true rate, and the intervals of a stratified sample."""

from math import isnan, nan

import numpy as np

from fourfold.evidence.counts import SliceCounts
from fourfold.evidence.influence import SliceInfluences
from fourfold.evidence.sample import Sample
from fourfold.metrics.counts import FN, FP, TN, TP, Codes, Counts, Floats, Mask, divide
from fourfold.metrics.intervals.clusters import design_effect
from fourfold.metrics.intervals.distributions import clopper_pearson
from fourfold.metrics.intervals.mover import Bounded
from fourfold.metrics.intervals.padded import around
from fourfold.metrics.intervals.stratified import (
    share_of_sum,
    stratified_rate,
    with_lone_labels_pooled,
)
from fourfold.metrics.score import Binomial
from fourfold.metrics.tally import sum_by
from fourfold.metrics.traffic_scores import corrected_rate, corrected_rate_interval
from fourfold.record import lazy, record
from fourfold.schemas.paths import PATHS

# Classes times strata. Beyond it, the rows are treated as any with sample weights.
LARGEST_TABLE = 2**21


def _flagged_among(counts: SliceCounts, group: int, alpha: float) -> Floats:
    """The traffic's rows that are flagged, and all of them, as so many independent ones."""
    assert counts.model.traffic is not None
    totals = counts.traffic[group]
    effect = counts.model.traffic.effect(counts.grouping, group, alpha)
    return np.array([totals.flagged / effect, totals.n / effect])


def selection_intervals(counts: SliceCounts, alpha: float) -> Floats:
    flagged, rows = np.transpose([_flagged_among(counts, g, alpha) for g in range(len(counts))])
    return clopper_pearson(flagged, rows - flagged, alpha)


@record
class TestSet:
    """The labelled rows show how the model errs, and so correct the share that it flags."""

    counts: SliceCounts
    group: int
    test: SliceInfluences
    test_group: int
    """Its own labelled rows, or all of them where no group has both kinds of rows."""

    @property
    def _errors(self) -> Counts:
        table = self.test.counts.table
        return table.counts[self.test_group, table.setting.classes.positive]

    def true_rate(self) -> float:
        totals = self.counts.traffic[self.group]
        return corrected_rate(totals.flagged, totals.n, self._errors)

    def true_rate_interval(self, alpha: float) -> Floats:
        if isnan(value := self.true_rate()):
            return np.full(2, nan)
        model, errors = self.counts.model, self._errors
        if model.is_clustered:
            paths = PATHS["recall"], PATHS["fpr"]
            effects = [self.test.design_effect(self.test_group, path).at(alpha) for path in paths]
            of_recall, of_fpr = (each[model.setting.classes.positive] for each in effects)
            errors = Counts(*errors.stacked() / [of_recall, of_fpr, of_recall, of_fpr])
        flagged, rows = _flagged_among(self.counts, self.group, alpha)
        return around(value, corrected_rate_interval(flagged, rows, errors, alpha))


@record
class StratifiedSample:
    """The strata of one group, and the labels drawn in each."""

    sample: Sample
    is_complete: bool
    rows: Floats
    labelled: Floats
    predicted: Codes
    """These three are shaped (strata,), and the next two (labelled rows,)."""
    of_row: Codes
    worth: Floats
    """How many labels each row counts as."""

    @classmethod
    def of(cls, counts: SliceCounts, group: int) -> "StratifiedSample":
        strata, sample = counts.model.strata, counts.samples[group]
        assert strata is not None
        own, of_row = strata.of_groups[group], strata.of_row
        if counts.grouping is not None and len(of_row):
            of_row = of_row[counts.grouping.members[group]] - own.start
        rows, labelled, predicted = strata.rows[own], strata.labelled[own], strata.predicted[own]
        place, worth = with_lone_labels_pooled(rows, labelled, predicted)
        repeats = sample.rows.weights.counts if len(of_row) else None
        return cls(
            sample,
            bool(counts.is_complete[group]),
            sum_by(place, 0, rows),
            sum_by(place, 0, labelled * worth),
            predicted[np.unique(place, return_index=True)[1]],
            place[of_row],
            worth[of_row] if repeats is None else worth[of_row] * repeats,
        )

    def true_rate(self) -> float:
        if not len(self.of_row) or not self.is_complete:
            return nan
        return self.sample.rows.weights.mean(self._is_positive)

    def true_rate_interval(self, alpha: float) -> Floats:
        if isnan(value := self.true_rate()):
            return np.full(2, nan)
        effect = 1.0
        if self.sample.model.is_clustered:
            every_row = np.ones(len(self.of_row), bool)
            slopes = self._is_positive.astype(np.float64) - value
            effect = design_effect(self.sample.clustered_rows, slopes, every_row, scale=1).at(alpha)
        return around(value, self._share_of_rows(self._is_positive, alpha, effect))

    def accuracy_interval(self, alpha: float, effect: float) -> Floats:
        return self._share_of_rows(~self.sample.is_wrong, alpha, effect)

    @property
    def _is_positive(self) -> Mask:
        positive = self.sample.model.setting.classes.positive
        return np.asarray(self.sample.rows.y_true.codes == positive)

    def _share_of_rows(self, are_hits: Mask, alpha: float, effect: float) -> Floats:
        if not len(self.of_row):
            return np.full(2, nan)
        hits = sum_by(self.of_row, len(self.rows), self.worth * are_hits)[None]
        nowhere, effects = np.zeros(hits.shape, bool), np.array([[effect]])
        rate = stratified_rate(self.rows[None], hits, self.labelled, nowhere, alpha, effects)
        return np.array([rate.low[0], rate.high[0]])

    def class_bounds(self, share: Binomial, codes: Codes, alpha: float, effects: Floats) -> Floats:
        """Of a proportion of some classes. It needs strata that each hold one predicted class."""
        if not len(self.of_row):
            return np.full((2, len(codes)), nan)
        is_flagged = self.predicted == codes[:, None]
        labelled, true = np.where(self.labelled > 0, self.labelled, 1), self._true_rows[codes]

        def rate(outcomes: Floats, among: Floats | None = None) -> Bounded:
            """The share of rows with these outcomes: of all, or of those with the others."""
            if_true = np.where(is_flagged, outcomes[TP], outcomes[FN])
            if_false = np.where(is_flagged, outcomes[FP], outcomes[TN])
            hits = (if_true * true + if_false * (labelled - true)).clip(0, labelled)
            sides = np.ones(4) if among is None else among
            rows = self.rows * np.where(is_flagged, sides[TP], sides[FN])
            is_known = if_true == if_false
            return stratified_rate(rows, hits, labelled, is_known, alpha, effects[:, None])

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
        """The labels, by true class and stratum."""
        size, strata = self.sample.model.setting.classes.size, len(self.rows)
        keys = self.sample.rows.y_true.codes.astype(np.intp) * strata + self.of_row
        return sum_by(keys, size * strata, self.worth).reshape(size, strata)


def has_strata_of_its_own(counts: SliceCounts) -> bool:
    """Whether each stratum holds one of this model's predicted classes, as the champion's do."""
    model = counts.model
    if model.strata is None or not model.drew_the_sample:
        return False
    return model.setting.classes.size * len(model.strata.rows) <= LARGEST_TABLE * len(counts)


def estimator_of(influences: SliceInfluences, group: int) -> TestSet | StratifiedSample:
    counts = influences.counts
    if counts.model.strata is not None:
        return StratifiedSample.of(counts, group)
    if influences.whole is not None and counts.keeps_labels_apart:
        return TestSet(counts, group, influences.whole, 0)
    return TestSet(counts, group, influences, group)
