"""Choosing a threshold by a rule. The registry's formulas run on the counts at every threshold."""

from collections.abc import Callable

import numpy as np

from fourfold.dataset.dataset import Dataset
from fourfold.errors import InputError
from fourfold.evidence.setting import Setting, with_option
from fourfold.evidence.traffic_sweep import TrafficSweep
from fourfold.metrics.counts import Counts, Floats, Mask, roughly
from fourfold.metrics.guarantees import certified, certified_in_sequence, growth_needed
from fourfold.metrics.prices import CellPrices, OutcomePrices, RowPrices, of_two_classes
from fourfold.metrics.registry import TRAFFIC
from fourfold.metrics.score import Binomial, ClassScore, CostScore, OverallScore
from fourfold.metrics.sweep import Sweep, pieces, ranked_sweep, running_total
from fourfold.metrics.tally import sum_by
from fourfold.metrics.traffic_scores import ALERTS
from fourfold.schemas.paths import ScorePath
from fourfold.schemas.rules import ROUNDING, AbstentionRule, Bounds, ThresholdRule

Candidates = Sweep | TrafficSweep


def choose_threshold(
    rule: ThresholdRule, sweep: Candidates, setting: Setting, rows: Dataset
) -> float:
    def at_every_threshold(path: ScorePath) -> Floats:
        if path.spec is TRAFFIC:
            assert isinstance(sweep, TrafficSweep)
            return sweep.alerts if path.score is ALERTS else sweep.alerts / sweep.alerts[-1]
        if isinstance(path.score, CostScore) and rows.costs:
            return _costs_by_row(sweep, rows, setting.argument("costs", rows))
        formula = _formula(path, setting)
        return np.concatenate([formula(sweep.counts(part)) for part in pieces(len(sweep))])

    goal = at_every_threshold(rule.objective)
    feasible = ~np.isnan(goal)
    if not feasible.any():
        score = rule.objective.score
        complaint = (
            f"cannot be chosen: {score.name} is undefined at every threshold, because "
            f"{score.undefined}. Send rows of both classes, or use another score."
        )
        raise InputError("impossible_rule", complaint, "threshold")
    for path, wanted in rule.constraints():
        values = at_every_threshold(path)
        feasible &= (values >= wanted.low) & (values <= wanted.high)
    if not feasible.any():
        raise _nearest(rule, sweep, at_every_threshold, ~np.isnan(goal))
    if rule.guarantee:
        feasible &= _certified(rule, sweep, setting, rows)
        if not feasible.any():
            complaint = f"leaves no threshold at which {rule.objective.score.name} is defined."
            raise InputError("impossible_rule", complaint, "threshold", "guarantee")

    merit = np.where(feasible, goal if rule.maximize else -goal, -np.inf)
    scale = 1 if rule.objective.score.bounded else abs(merit.max())
    # Of the thresholds that tie to within rounding, take the highest.
    best = np.argmax(merit >= merit.max() - 2 * ROUNDING * scale)
    if best == 0 and isinstance(sweep, TrafficSweep) and not sweep.is_known[1]:
        complaint = (
            "cannot be chosen, since the highest scores lie where a stratum has no label, and the "
            "rule would flag nothing. Label more of them, or send it as a number."
        )
        raise InputError("impossible_rule", complaint, "threshold")
    return float(sweep.thresholds(np.array(best)))


def _certified(rule: ThresholdRule, sweep: Candidates, setting: Setting, rows: Dataset) -> Mask:
    """The thresholds at which the rule's one bound holds on new rows, with its guarantee."""
    [(path, wanted)] = rule.constraints()
    assert rule.guarantee and isinstance(path.score.interval, Binomial)
    hits, misses = path.score.interval.trials(sweep.counts(slice(None)))
    trials, target = hits + misses, wanted.min
    if target is None:
        hits, target = misses, 1 - (wanted.max or 0)
    # Recall and FPR are shares of the same rows at every threshold, and so move one way.
    is_of_one_class = trials[0] == trials[-1]
    check_guaranteeable(setting, rows, "threshold", needs_same_mix=not is_of_one_class)
    test = certified if is_of_one_class else certified_in_sequence
    is_certified = test(hits, trials, target, 1 - rule.guarantee)
    if is_certified.any():
        return is_certified
    complaint = f"cannot be given: these rows do not show that {path.score.name} is {wanted}."
    if more := rows_needed(hits, trials, target, rule, rows):
        complaint += f" About {more:,} rows like these would. Or relax the bound."
    else:
        complaint += " It is no better than that at any threshold, so relax the bound."
    raise InputError("impossible_rule", complaint, "threshold", "guarantee")


def check_guaranteeable(setting: Setting, rows: Dataset, option: str, needs_same_mix: bool) -> None:
    if setting.sampled or rows.clusters is not None:
        complaint = (
            "needs independent rows that count alike, and cannot go with sample_weight, cluster or "
            '"estimate". Send a simple random sample, with one row from each cluster.'
        )
        raise InputError("conflicting_options", complaint, option, "guarantee")
    if needs_same_mix and setting.options.has_another_mix:
        complaint = (
            "needs rows with the traffic's own mix of classes, and so cannot go with prevalence or "
            "a separate test set. Send a random sample of the traffic, or guarantee recall or fpr."
        )
        raise InputError("conflicting_options", complaint, option, "guarantee")


def rows_needed(
    hits: Floats, trials: Floats, target: float, rule: ThresholdRule | AbstentionRule, rows: Dataset
) -> int | None:
    growth = growth_needed(hits, trials, target, 1 - (rule.guarantee or 0))
    return None if growth is None else roughly(growth * rows.weights.rows(len(rows)))


def _costs_by_row(sweep: Candidates, rows: Dataset, prices: RowPrices) -> Floats:
    """The total at every threshold, which the counts cannot give when each row has its price."""
    actual, scores = rows.y_true.codes, rows.predictions[0].y_score
    if isinstance(sweep, TrafficSweep):
        flagged, others = (sweep.total(prices.when(actual, side), side) for side in (True, False))
        return flagged + others
    assert scores is not None
    sweep, rank = ranked_sweep(scores, actual == prices.shared.positive, rows.weights)
    weight, size = rows.weights.each(len(rows)), len(sweep.scores)
    if_flagged = sum_by(rank, size, prices.when(actual, True) * weight)
    if_not_flagged = sum_by(rank, size, prices.when(actual, False) * weight)
    # Rows at or above a threshold are flagged, and those below it are not.
    return running_total(if_flagged) + running_total(if_not_flagged[::-1])[::-1]


def _formula(path: ScorePath, setting: Setting) -> Callable[[Counts], Floats]:
    score = path.score
    if isinstance(score, ClassScore):
        return with_option(score, setting.options).compute
    if isinstance(score, OverallScore):
        return lambda counts: score.compute.of_two_classes(counts.rescaled())
    prices = setting.arguments["costs"]
    assert isinstance(prices, OutcomePrices | CellPrices)
    return of_two_classes(prices, setting.classes.require_positive("costs")).total


def _nearest(
    rule: ThresholdRule,
    sweep: Candidates,
    at_every_threshold: Callable[[ScorePath], Floats],
    defined: Mask,
) -> InputError:
    """Say how near the best came: the threshold that misses its bounds by least."""

    def miss(path: ScorePath, wanted: Bounds) -> Floats:
        values = at_every_threshold(path)
        nearest = np.clip(values, wanted.low, wanted.high)
        return np.nan_to_num(np.abs(values - nearest) / np.maximum(np.abs(nearest), 1), nan=1e9)

    index = np.argmin(np.where(defined, sum(miss(*pair) for pair in rule.constraints()), np.inf))
    reached = []
    for path, wanted in rule.constraints():
        value = at_every_threshold(path)[index]
        shown = "undefined" if np.isnan(value) else f"{value:.6g}"
        reached.append(f"{path.score.name} is {shown} (wanted {wanted})")
    nearest = float(sweep.thresholds(np.array(index)))
    message = f"No threshold meets threshold.subject_to. The nearest is {nearest}, where "
    message += f"{', '.join(reached)}. Relax a bound."
    return InputError("impossible_rule", message, "threshold", "subject_to")
