"""Release gates: pass, fail or inconclusive. A check passes only on evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from math import nan

from fourfold.errors import InputError, within
from fourfold.evidence.slice import Estimate
from fourfold.evidence.unanswered import Fill, Unanswered, Way
from fourfold.report.section import defined
from fourfold.report.sections import CheckResult, Gate, Status
from fourfold.schemas.rules import Check
from fourfold.services.gate_outcomes import Outcome, outcome_of
from fourfold.services.gate_targets import Subject, Target, targets_of

MOST_CHECKS = 20_000
ANSWER_THEM = "Answer those rows with the class that you would act on."


def judge_gates(
    checks: Sequence[Check], subjects: Sequence[Subject], unanswered: Unanswered
) -> list[Gate]:
    """A gate for each subject.

    The risk of failing by chance is split evenly over the subjects' checks, and each check's share
    over its groups and classes.
    """
    targets = [_targets(checks, subject, MOST_CHECKS // len(subjects)) for subject in subjects]
    shares = sum(1 for by_check in targets for own in by_check if _at_risk(own))
    against_champion = replace(unanswered, against_champion=True)
    gates = []
    for subject, by_check in zip(subjects, targets, strict=True):
        results: list[CheckResult] = []
        is_untested = False
        for check, own in zip(checks, by_check, strict=True):
            missing = unanswered if check.max_drop is None else against_champion
            found = _results(check, subject, own, missing, max(shares * _at_risk(own), 1))
            # A check over classes or groups that skips every one of them has tested nothing.
            if check.spreads and all(each.status == "skipped" for each in found):
                is_untested = True
            results += found
        statuses = [each.status for each in results if each.status != "skipped"]
        if is_untested or not statuses:
            statuses.append("inconclusive")
        gates.append(Gate(status=_worst(statuses), checks=results))
    return gates


def _at_risk(targets: list[Target]) -> int:
    """How many are judged by their intervals, and so could fail by chance."""
    return sum(1 for target in targets if not (target.skipped or target.by_value))


def joined(gates: Sequence[Gate]) -> Gate:
    checks = [check for gate in gates for check in gate.checks]
    return Gate(status=_worst([gate.status for gate in gates]), checks=checks)


def _worst(statuses: Sequence[str]) -> Status:
    if "fail" in statuses:
        return "fail"
    return "inconclusive" if "inconclusive" in statuses else "pass"


def _targets(checks: Sequence[Check], subject: Subject, most: int) -> list[list[Target]]:
    targets = []
    for index, check in enumerate(checks):
        with within("require", index, only=Check.model_fields):
            targets.append(list(islice(targets_of(check, subject), most + 1)))
        most -= len(targets[-1])
        if most < 0:
            complaint = f"comes to more than {MOST_CHECKS:,} checks over its classes and groups."
            raise InputError("too_many_values", complaint, "require")
    return targets


def _results(
    check: Check, subject: Subject, targets: list[Target], unanswered: Unanswered, parts: int
) -> list[CheckResult]:
    """Each target's outcome, unless that rests on rows which the model did not answer."""
    outcomes = {target.key: (target, outcome_of(target, parts)) for target in targets}
    try:
        for filled in _with_answers_filled(check, subject, unanswered):
            for other in targets_of(check, filled):
                if other.key in outcomes:
                    target, outcome = outcomes[other.key]
                else:
                    # A class may have no rows but those that were dropped.
                    target = replace(other, estimate=Estimate.without_interval(nan))
                    outcome = Outcome("pass")
                if not outcome.may_pass:
                    continue
                otherwise = outcome_of(other, parts)
                if otherwise.is_worse_than(outcome):
                    outcomes[other.key] = target, _unanswered(outcome, _why(other, otherwise))
    except InputError as error:
        reason = f"It cannot be judged with the rows that have no answer: {error}"
        for key, (target, outcome) in outcomes.items():
            if outcome.may_pass:
                outcomes[key] = target, _unanswered(outcome, reason)
    return [_result(target, outcome) for target, outcome in outcomes.values()]


def _with_answers_filled(
    check: Check, subject: Subject, unanswered: Unanswered
) -> Iterator[Subject]:
    places = [subject.place, 0] if check.max_drop is not None else [subject.place]
    if not unanswered.affect(*places):
        return
    ways: list[Way] = ["wrong"]
    if not check.only_mistakes_hurt:
        ways.append("right")
        if subject.whole.classes.positive is not None:
            ways += ["positive", "negative"]
    fills = [Fill(way, check.score, check.label, check.each) for way in ways]
    filled = [unanswered.filled(subject.place, fill) for fill in fills]
    champion = unanswered.filled(0, fills[0]) if check.max_drop is not None else None
    # A gap is widest when the answers go one way in a group, and the other way in the reference.
    for whole, in_reference in product(filled, filled if check.needs_reference else [None]):
        yield replace(
            subject,
            whole=whole,
            groupings=unanswered.groupings,
            champion=champion,
            in_reference=in_reference,
        )


def _why(filled: Target, outcome: Outcome) -> str:
    value = defined(filled.estimate.value)
    taken = "taken as wrong" if filled.check.only_mistakes_hurt else "taken at their worst"
    if value is None:
        return f"With missing and off-list answers {taken}, it cannot be judged. {ANSWER_THEM}"
    verdict = "fails" if outcome.status == "fail" else "is not proven"
    return f"With missing and off-list answers {taken}, it {verdict} at {value:.4g}. {ANSWER_THEM}"


def _unanswered(outcome: Outcome, reason: str) -> Outcome:
    return Outcome("inconclusive", "unanswered", reason, outcome.interval)


def _result(target: Target, outcome: Outcome) -> CheckResult:
    check = target.check
    result = CheckResult(
        model=target.model,
        score=str(check.score),
        label=target.label,
        each=check.each,
        group=target.group,
        **check.limits(),
        by=check.by,
        value=defined(target.estimate.value),
        interval=outcome.interval,
        status=outcome.status,
        cause=outcome.cause,
        reason=outcome.reason,
        rows_needed=outcome.rows_needed,
    )
    if check.each is None:
        del result.group
    return result
