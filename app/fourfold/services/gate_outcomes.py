"""What the rows show of one check: that it is met, that it is missed, or neither and why."""

from math import log1p
from typing import Literal, NamedTuple

from fourfold.metrics.counts import roughly
from fourfold.metrics.intervals.power import NARROW_ALPHA, growth_for_power
from fourfold.metrics.traffic_scores import SELECTION_RATE
from fourfold.report.sections import Cause, Status
from fourfold.schemas.rules import ThresholdRule
from fourfold.services.gate_targets import Target

MOST_ROWS_NEEDED = 1e15
ON_THE_BOUND = 1e-12


class Outcome(NamedTuple):
    status: Status | Literal["skipped"]
    cause: Cause | None = None
    reason: str | None = None
    interval: list[float] | None = None
    rows_needed: int | None = None

    @property
    def may_pass(self) -> bool:
        """Whether it lets a release through, if need be with `--on-inconclusive pass`."""
        return self.status in ("pass", "skipped") or self.cause == "few_rows"

    def is_worse_than(self, other: "Outcome") -> bool:
        """Whether it would stop a release that the other lets through."""
        if self.status in ("pass", "skipped"):
            return False
        return not (self.cause == "few_rows" and other.cause == "few_rows")


def outcome_of(target: Target, parts: int) -> Outcome:
    """This check gets one of so many `parts` of the gate's risk of failing by chance."""
    check, estimate, model = target.check, target.estimate, target.evidence.model
    if target.skipped:
        return Outcome("skipped", reason=f"It rests on fewer than {check.min_support} true rows.")
    if target.obstacle:
        return Outcome("inconclusive", *target.obstacle)
    least, most = check.wanted.low - target.slack, check.wanted.high + target.slack
    meets = least <= estimate.value <= most
    if (alpha := model.setting.options.alpha) is None or target.by_value:
        return Outcome("pass" if meets else "fail")
    if guarantee := _guarantee_of(target):
        return Outcome("pass", reason=f"The threshold guarantees it, at {100 * guarantee:g}%.")
    if model.is_fitted and check.score.spec.uses_threshold:
        if not meets:
            return Outcome("fail", reason="It misses even with a threshold fitted to these rows.")
        reason = "The threshold was chosen on these same rows."
        return Outcome("inconclusive", "fitted_threshold", reason)
    if not (interval := estimate.interval(alpha)):
        lack = "is an estimate with" if check.score.score.is_fact else "has"
        reason = f'This score {lack} no interval. To judge its value alone, add "by": "value".'
        return Outcome("inconclusive", "no_interval", reason)
    if least <= interval[0] and interval[1] <= most:
        return Outcome("pass", interval=interval)

    # Failing takes the Bonferroni level, so that many small groups do not sink a good model.
    level = alpha if meets else alpha / parts
    low, high = estimate.interval(level) or interval
    if high < least or low > most:
        return Outcome("fail", interval=interval)
    if not meets and check.score.spec.uses_threshold and model.gives_one_answer:
        reason = "It misses, and the model gives every labelled row the same answer."
        return Outcome("inconclusive", "one_answer", reason, interval)
    bounds = check.wanted.limits().values()
    if any(abs(estimate.value - bound) <= ON_THE_BOUND + target.slack for bound in bounds):
        reason = "The value lies on the bound, where more rows would not decide it. Allow a margin."
        return Outcome("inconclusive", "few_rows", reason, interval)
    units = "clusters" if target.evidence.model.is_clustered else "rows"
    reason = f"The interval spans the bound. More {units} would decide it."
    if interval[1] < least or interval[0] > most:
        reason = "It misses, but among this many checks that could be chance."
    return Outcome("inconclusive", "few_rows", reason, interval, _rows_needed(target, level))


def _rows_needed(target: Target, alpha: float) -> int | None:
    """The rows at which, most likely, no bound would lie inside the interval."""
    check, value = target.check, target.estimate.value
    score = check.score.score
    is_difference = check.wanted is not check
    # A total grows with the rows while its margin does not, so its value cannot hold.
    if score.is_fact and check.max_drop:
        return None
    wide, narrow = target.estimate.interval(alpha), target.estimate.interval(NARROW_ALPHA)
    if wide is None or narrow is None:
        return None
    low, high = wide
    is_extreme = not is_difference and score.high == 1 and value in (score.low, 1)
    growth = 1.0
    for bound in (check.wanted.min, check.wanted.max):
        if bound is None or not low <= bound <= high:
            continue
        margin = abs((low if bound < value else high) - value)
        distance = abs(bound - value)
        if score.bounded and margin >= 1:
            # The range has cut the interval short, so its width says nothing.
            return None
        if is_extreme:
            # With no mistakes, an interval narrows with the rows themselves: the rule of three.
            growth = max(growth, log1p(-margin) / log1p(-distance))
        else:
            growth = max(growth, growth_for_power(value, bound, wide, narrow, alpha))
    rows = (target.evidence.n or 0) * growth
    if score is SELECTION_RATE:
        rows = target.evidence.traffic.n * growth
    return roughly(rows) if rows <= MOST_ROWS_NEEDED else None


def _guarantee_of(target: Target) -> float | None:
    """The confidence with which the threshold's rule certified this check, if it did."""
    model, check = target.evidence.model, target.check
    rule, options = model.prediction.threshold, model.setting.options
    guarantee = model.threshold.guarantee if model.threshold else None
    if guarantee is None or not isinstance(rule, ThresholdRule) or check.each is not None:
        return None
    [(path, certified)] = rule.constraints()
    section = "per_class" if model.rows.is_multilabel else path.section
    is_implied = check.low <= certified.low and certified.high <= check.high
    if check.score != (section, path.score) or not is_implied:
        return None
    return guarantee if guarantee >= (options.confidence_level or 0) else None
