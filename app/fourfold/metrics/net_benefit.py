"""Net benefit (Vickers and Elkin, 2006): true positives, less false ones weighed by their harm."""

import numpy as np

from fourfold.metrics.counts import Counts, Floats, Mask
from fourfold.metrics.intervals.jackknife import class_jackknife
from fourfold.metrics.intervals.mover import wilson
from fourfold.metrics.intervals.padded import PaddedEstimate
from fourfold.metrics.intervals.padding_weight import AddedRow


def harm_at(thresholds: Floats) -> Floats:
    """To act at a risk of 20% is to hold four false positives worth one true one."""
    return thresholds / (1 - thresholds)


def net_benefit(true_share: Floats, false_share: Floats, thresholds: Floats) -> Floats:
    """The shares are those of true and of false positives among all rows."""
    return true_share - harm_at(thresholds) * false_share


def net_benefit_interval(
    true_share: Floats, false_share: Floats, thresholds: Floats, rows: Floats, alpha: float
) -> Floats:
    """MOVER on Wilson's intervals of the two shares. Low and high for each threshold."""
    gain, alarms = wilson(true_share, rows, alpha), wilson(false_share, rows, alpha)
    # No row is both a true and a false positive, so the two shares are negatively correlated.
    rest = (1 - true_share) * (1 - false_share)
    correlation = -np.sqrt(true_share * false_share / np.where(rest > 0, rest, 1))
    return gain.minus(alarms.times(harm_at(thresholds)), correlation).T


def padded_net_benefit(
    counts: Counts, squares: Counts, thresholds: Floats, added: AddedRow
) -> PaddedEstimate:
    """For sample weights, from the counts at each threshold and their sums of squared weights."""

    def of_counts(counts: Counts) -> Floats:
        return net_benefit(counts.tp / counts.total, counts.fp / counts.total, thresholds)

    ends = np.array(np.broadcast_arrays(-harm_at(thresholds), 1))
    return class_jackknife(of_counts, 0, counts, squares, added, ends)


def interval_at_prevalence(
    true_share: Floats,
    false_share: Floats,
    thresholds: Floats,
    prevalence: float,
    positives: Floats,
    negatives: Floats,
    alpha: float,
) -> Floats:
    """The same where the prevalence is given, so that only recall and FPR are estimates."""
    recall = wilson(true_share / prevalence, positives, alpha)
    fpr = wilson(false_share / (1 - prevalence), negatives, alpha)
    return recall.times(prevalence).minus(fpr.times((1 - prevalence) * harm_at(thresholds))).T


def benefit_slopes(
    is_positive: Mask, is_flagged: Mask, shares: Floats, harm: float, prevalence: float | None
) -> Floats:
    """How fast net benefit changes with the share of each kind of row."""
    benefits = np.where(is_positive, 1, -harm) * is_flagged
    if prevalence is None:
        return np.asarray(benefits - benefits @ shares)
    slopes = np.zeros(len(shares))
    for own, wanted in ((is_positive, prevalence), (~is_positive, 1 - prevalence)):
        mean = np.average(benefits[own], weights=shares[own])
        slopes[own] = (benefits[own] - mean) * wanted / shares[own].sum()
    return slopes
