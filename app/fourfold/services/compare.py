"""Compare models on the same rows. Differences are challenger minus champion."""

from collections.abc import Iterator
from math import isnan
from typing import Any

from fourfold.dataset.prepare import Prepared
from fourfold.errors import InputError, show
from fourfold.evidence.pair import Pair
from fourfold.evidence.slice import Evidence
from fourfold.evidence.unanswered import Unanswered
from fourfold.metrics.ranking_scores import top
from fourfold.report.reports import ComparisonReport
from fourfold.report.section import defined
from fourfold.report.sections import (
    Comparison,
    Decision,
    Difference,
    Finding,
    Gate,
    GroupDifference,
    GroupValue,
    McNemar,
    SliceDifferences,
    Verdict,
    show_groups,
)
from fourfold.schemas.options import Options
from fourfold.schemas.paths import PATHS, ScorePath
from fourfold.services.analyses import ANALYSES
from fourfold.services.analysis import Evaluation, evaluations_of
from fourfold.services.evaluate import report_on
from fourfold.services.gate import joined, judge_gates
from fourfold.services.gate_targets import Subject, unlike

# Listed whenever both models have them. Any other score is listed once an option names it.
USUAL = (
    *("accuracy", "balanced_accuracy", "mcc", "macro.f1", "precision", "recall", "f1", "roc_auc"),
    *("average_precision", "recall_at_fpr", "log_loss", "brier"),
    *("kappa_linear", "kappa_quadratic", "cost"),
)
USUAL_FOR_TAGS = (
    *("subset_accuracy", "hamming_loss", "micro.precision", "micro.recall", "micro.f1"),
    *("macro.precision", "macro.recall", "weighted.f1", "samples.f1"),
)
MOST_OFFERED = 15


def compare(prepared: Prepared) -> ComparisonReport:
    groupings, evaluations = prepared.dataset.slices, evaluations_of(prepared)
    champion, *challengers = models = [evaluation.evidence for evaluation in evaluations]
    subjects = [
        Subject(each, place, groupings, champion, name=_name(each))
        for place, each in enumerate(challengers, 1)
    ]
    comparisons = [_comparison(each, evaluations[each.place], len(subjects)) for each in subjects]

    gate = None
    own_gates: list[Gate | None] = [None] * len(models)
    if checks := prepared.options.require:
        unanswered = Unanswered(prepared, models)
        own_gates[1:] = gates = judge_gates(checks, subjects, unanswered)
        gate = joined(gates)
        # The champion is shown against the fixed bounds, though it cannot fail the comparison.
        if fixed := [c for c in checks if c.max_drop is None and champion.model.holds(c.score)]:
            own_gates[:1] = judge_gates(fixed, [Subject(champion, 0, groupings)], unanswered)
    reports = list(map(report_on, evaluations, own_gates))
    return ComparisonReport(gate=gate, comparisons=comparisons, reports=reports)


def _comparison(subject: Subject, evaluation: Evaluation, challengers: int) -> Comparison:
    pair, setting = subject.pair, subject.whole.model.setting
    decide_by, alpha = setting.options.decide_by, setting.options.alpha or 0
    listed = _listed(setting.options, setting.classes.positive is not None)
    paths = [path for path in listed if pair.slice.holds(path) and path.score.interval]
    if not pair.slice.holds(decide_by):
        shared = [str(path) for path in paths if path.score.better != "neither"]
        complaint = (
            f"is {decide_by}, which {show(_name(pair.champion))} and "
            f"{show(_name(pair.challenger))} do not both have. They do have "
            f"{', '.join(shared[:MOST_OFFERED]) or 'none'}."
        )
        if not decide_by.spec.uses_threshold:
            complaint += " It needs y_score from both, of a kind and shape that give it."
        elif not pair.slice.predicts:
            complaint += " Raw scores need a threshold to make predictions."
        elif decide_by.section == "binary":
            complaint += " The binary ones need positive_label."
        raise InputError("invalid_value", complaint, "decide_by")
    if fault := unlike(pair, decide_by):
        raise InputError("invalid_value", f"is {decide_by}, which {fault}", "decide_by")
    test = None
    if pair.slice.has_cells and not setting.sampled and not pair.champion.is_empty:
        old, new, p_value = pair.slice.mcnemar(alpha)
        test = McNemar(only_champion_right=old, only_challenger_right=new, p_value=p_value)

    # Bonferroni: with enough challengers or groups, one would otherwise win or lose by chance.
    strict = alpha / challengers
    decisive = pair.estimate(decide_by).interval(strict)
    groups = sum(map(len, subject.pairs.values()))
    slices = [
        SliceDifferences(
            by=each.by,
            groups=[
                _in_group(value, subject.pairs[each.by][group], alpha, strict / groups)
                for group, value in enumerate(each.values)
            ],
        )
        for each in subject.slices.values()
    ]
    analysed: dict[str, Any] = {}
    for analysis in ANALYSES:
        if analysis.applies_to(evaluation.evidence):
            analysed |= analysis.compare(evaluation, pair.champion)
    return Comparison(
        model=_name(pair.challenger),
        against=_name(pair.champion),
        verdict=_verdict(decide_by, decisive),
        findings=list(_worse_in_groups(slices, decide_by)),
        decided_by=Decision(score=str(decide_by), level=1 - strict, interval=decisive),
        differences=[_difference(pair, path, alpha) for path in paths],
        mcnemar=test,
        slices=slices or None,
        **analysed,
    )


def _name(evidence: Evidence) -> str:
    return str(evidence.model.prediction.name)


def _listed(options: Options, has_positive: bool) -> list[ScorePath]:
    paths = [
        PATHS[name] for name in (USUAL_FOR_TAGS if options.multilabel or options.entities else ())
    ]
    paths += [PATHS[name] for name in USUAL]
    paths += [ScorePath("ranking", top(k)) for k in options.ks()]
    asked = sorted(score.name for score in options.scores or ())
    asked += ["jaccard"] * options.flatten
    for name in [*asked, "fbeta"] if options.beta else asked:
        paths.append(PATHS[name] if has_positive else PATHS.get(f"macro.{name}", PATHS[name]))
    paths += [options.decide_by, *(check.score for check in options.require or ())]
    return list(
        {str(path): path for path in paths if path.section not in ("per_class", "traffic")}.values()
    )


def _verdict(path: ScorePath, interval: list[float] | None) -> Verdict:
    if interval is None or interval[0] <= 0 <= interval[1]:
        return "unclear"
    return "better" if (interval[0] > 0) == (path.score.better == "higher") else "worse"


def _difference(pair: Pair, path: ScorePath, alpha: float) -> Difference:
    gain = pair.estimate(path)
    found = Difference(
        score=str(path), difference=defined(gain.value), interval=gain.interval(alpha)
    )
    if pair.slice.has_test(path) and not isnan(gain.value):
        found.p_value = defined(pair.slice.p_value(path, alpha))
    return found


def _in_group(value: GroupValue, pair: Pair, alpha: float, strict: float) -> GroupDifference:
    path = pair.champion.model.setting.options.decide_by
    gain = pair.estimate(path)
    interval = None if unlike(pair, path) else gain.interval(alpha)
    # The stricter interval is wider, so it is needed only where this one is clear of zero.
    is_clear = _verdict(path, interval) != "unclear"
    verdict = _verdict(path, gain.interval(strict)) if is_clear else "unclear"
    return GroupDifference(
        value=value,
        n=pair.champion.n or 0,
        difference=defined(gain.value),
        interval=interval,
        verdict=None if pair.champion.is_empty else verdict,
    )


def _worse_in_groups(slices: list[SliceDifferences], path: ScorePath) -> Iterator[Finding]:
    for each in slices:
        worse = [group for group in each.groups if group.verdict == "worse"]
        if worse:
            worse.sort(key=lambda group: -abs(group.difference or 0))
            reach = "up to " if len(worse) > 1 else ""
            yield Finding(
                code="worse_in_group",
                message=f"In {show(each.by)}, the challenger is worse for "
                f"{show_groups(group.value for group in worse)}: {path} changes by "
                f"{reach}{worse[0].difference:+.3g}.",
            )
