"""What each check of a gate applies to: a model or a pair, in each of its classes and groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.groups import implied_references
from fourfold.errors import InputError, show, show_some
from fourfold.evidence.pair import Pair, PairedSlice
from fourfold.evidence.setting import formula_of
from fourfold.evidence.slice import Estimate, Evidence
from fourfold.labels import Label
from fourfold.metrics.averages import stand_in
from fourfold.metrics.counts import Counts
from fourfold.metrics.ranking_scores import k_of
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.metrics.traffic_scores import PSI
from fourfold.record import lazy
from fourfold.report.sections import Cause, GroupValue, as_key
from fourfold.schemas.paths import ScorePath
from fourfold.schemas.rules import ROUNDING, Check
from fourfold.services.slices import Sliced, difference, ratio, sliced

OTHER_CLASSES = "is a mean over classes that differ between the models."


@dataclass(frozen=True)
class Subject:
    """A model to be judged. In a comparison it comes with the champion."""

    whole: Evidence
    place: int
    """Among the job's models, of which the champion is the first."""
    groupings: Mapping[str, Labels]
    champion: Evidence | None = None
    in_reference: Evidence | None = None
    """The model as it is taken to answer in reference groups, if that differs."""
    name: str | None = None
    """A challenger's."""

    @lazy
    def slices(self) -> dict[str, Sliced]:
        return {each.by: each for each in sliced(self.whole, self.groupings)}

    @lazy
    def pair(self) -> Pair:
        assert self.champion is not None
        return PairedSlice(self.champion.slice, self.whole.slice)[0]

    @lazy
    def pairs(self) -> dict[str, PairedSlice]:
        return {by: self.pair.slice.by(grouping) for by, grouping in self.groupings.items()}

    def reference(self, of: Sliced) -> Evidence:
        assert of.reference is not None
        return (self.in_reference or self.whole).by(of.grouping)[of.reference]


class Obstacle(NamedTuple):
    """Why a check cannot be decided, whatever its value."""

    cause: Cause
    reason: str


@dataclass(frozen=True)
class Target:
    """A check, applied to one class of one set of rows."""

    check: Check
    model: str | None
    evidence: Evidence
    label: Label | None
    group: GroupValue
    estimate: Estimate
    skipped: bool
    obstacle: Obstacle | None = None
    slack: float = 0
    """A difference carries the rounding of its two scores, which are far larger than it is."""

    @property
    def key(self) -> tuple[object, Label | None]:
        return as_key(self.group), self.label

    @property
    def by_value(self) -> bool:
        """Whether it is judged without an interval, as a count of these very rows is."""
        path, model = self.check.score, self.evidence.model
        if self.check.by == "value" or model.setting.options.alpha is None:
            return True
        # A total cost is a fact about these rows, but which model costs less is an estimate.
        if not path.score.is_fact or (self.check.max_drop is not None and path.score.interval):
            return False
        if model.strata is None or path.spec.source == "traffic":
            return True
        # Of a sample's counts, only the sizes of its strata are known.
        return path.score.name == "predicted" and model.drew_the_sample


def targets_of(check: Check, subject: Subject) -> Iterator[Target]:
    _check_applies(check, subject)
    groups = _slice_of(check, subject)
    if check.score.score.needs == "reference" and (groups is None or groups.reference is None):
        complaint = f"must name a slice that has a reference, since {check.score} is of its groups."
        raise InputError("missing_field", complaint, "each")
    if groups is None:
        pair = subject.pair if check.max_drop is not None else None
        yield from _in_each_class(check, subject, subject.whole, None, pair)
        return
    if check.needs_reference and len(groups.groups) == 1:
        alone = Obstacle("no_rows", "There is no group besides the reference.")
        yield Target(
            check=check,
            model=subject.name,
            evidence=subject.whole,
            label=None,
            group=groups.values[0],
            estimate=Estimate.without_interval(nan),
            skipped=False,
            obstacle=alone,
        )
    for index, (value, evidence) in enumerate(zip(groups.values, groups.groups, strict=True)):
        other: Pair | Evidence | None = None
        if check.max_drop is not None:
            other = subject.pairs[groups.by][index]
        elif check.needs_reference:
            if index == groups.reference:
                continue
            other = subject.reference(groups)
        yield from _in_each_class(check, subject, evidence, value, other)


def _in_each_class(
    check: Check,
    subject: Subject,
    evidence: Evidence,
    group: GroupValue,
    other: Pair | Evidence | None,
) -> Iterator[Target]:
    """`other` is the pair with the champion, or the reference group."""
    path = check.score
    for code in _classes(check, evidence):
        own = estimate = evidence.estimate(path, code)
        obstacles = [_obstacle(evidence, path, code, "here")]
        if isinstance(other, Pair):
            estimate = other.estimate(path, code, is_gated=True)
            obstacles.append(_obstacle(other.champion, path, code, "for the champion"))
            if fault := unlike(other, path):
                obstacles.append(Obstacle("classes_differ", f"It {fault}"))
        elif other is not None:
            combine = difference if check.min_ratio is None else ratio
            estimate = combine(own, other.estimate(path, code))
            obstacles.append(_obstacle(other, path, code, "in the reference group"))
            if isnan(estimate.value) and not any(obstacles):
                obstacles.append(Obstacle("undefined", "The score is 0 in the reference group."))
        # Too few rows can be set to pass, so any other cause comes first.
        found = sorted(filter(None, obstacles), key=lambda each: each.cause == "few_rows")
        yield Target(
            check=check,
            model=subject.name,
            evidence=evidence,
            label=None if code is None else evidence.classes.labels[code],
            group=group,
            estimate=estimate,
            skipped=_is_skipped(check, evidence, code, other),
            obstacle=found[0] if found else None,
            slack=0 if other is None else ROUNDING * (2 * abs(own.value) + abs(estimate.value)),
        )


def _obstacle(evidence: Evidence, path: ScorePath, code: int | None, where: str) -> Obstacle | None:
    if path.spec.source == "traffic":
        return _traffic_obstacle(evidence, path, where)
    if evidence.is_empty:
        return Obstacle("no_rows", f"No row was scored {where}.")
    if not evidence.is_complete and isnan(evidence.value(path, code)):
        return Obstacle("no_rows", f"It needs a stratum in which no row is labelled {where}.")
    if evidence.slice.averages_one_class(path)[evidence.group]:
        reason = f"It is an average over classes, and only one class is true {where}."
        return Obstacle("few_rows", reason)
    if not isnan(evidence.value(path, code)):
        return None
    if _lacks_true_rows(evidence, path, code):
        return Obstacle("few_rows", f"The score is undefined {where}, for want of true rows.")
    reason = f"The score is undefined {where}, as when a model never gives some answer."
    return Obstacle("undefined", reason)


def _traffic_obstacle(evidence: Evidence, path: ScorePath, where: str) -> Obstacle | None:
    if not isnan(evidence.value(path)):
        return None
    cause: Cause = "undefined" if evidence.traffic.n and evidence.is_complete else "no_rows"
    if path.score is PSI and evidence.traffic.n:
        cause = "few_rows"
    return Obstacle(cause, f"The score is undefined {where}, because {path.score.undefined}.")


def _lacks_true_rows(evidence: Evidence, path: ScorePath, code: int | None) -> bool:
    """Whether a score is undefined because of the truth, and would be for a perfect model too."""
    own = evidence.model.setting.class_of(path, code) if evidence.model.predicts else None
    if own is None:
        return bool(np.count_nonzero(evidence.true_rows) < 2)
    counts = evidence.counts[[own]]
    positives, negatives = counts.support, counts.fp + counts.tn
    if positives[0] > 0 and negatives[0] > 0:
        return False
    perfect = Counts(tp=positives, fp=np.zeros(1), fn=np.zeros(1), tn=negatives)
    return bool(np.isnan(formula_of(path, evidence.model.setting).compute(perfect)[0]))


def unlike(pair: Pair, path: ScorePath) -> str | None:
    """Why the two models' averages cannot be subtracted, and what to do. It completes "which …"."""
    average, score = path.spec.average, path.score
    if average is None:
        return None
    # A class that one model invents adds true negatives to its micro averages.
    uses_true_negatives = not CLASS_SCORE[score.name].ignores_true_negatives
    counts_classes = average == "macro" or (average == "micro" and uses_true_negatives)
    old, new = pair.champion, pair.challenger
    if counts_classes and not np.array_equal(old.averaged, new.averaged):
        if old.slice.counts.grouping is None:
            return f'{OTHER_CLASSES} Set labels to "y_true".'
        # No choice of labels helps here, since the class may be true in another group.
        return f"{OTHER_CLASSES} overall.balanced_accuracy counts only a group's true classes."
    chosen = old.model.setting.options.zero_division
    if average != "micro" and (chosen == "skip" or stand_in(score, chosen) == 1):
        in_both = old.averaged & new.averaged
        before, now = (each.slice.counts.table.plain(score)[each.group] for each in pair.both)
        if (np.isnan(before) != np.isnan(now))[in_both].any():
            return "rewards the model for which a class is undefined. Leave zero_division out."
    return None


def _check_applies(check: Check, subject: Subject) -> None:
    whole, path = subject.whole, check.score
    if not whole.model.holds(path):
        raise _not_held(path, whole)
    if (k_of(path.score) or 0) >= len(whole.classes):
        complaint = f"is {path}, which is 1 for any model, with {len(whole.classes)} classes."
        raise InputError("invalid_value", complaint, "score")
    if check.min_support is not None and whole.n is None:
        complaint = "counts rows, which weighted matrices do not hold."
        raise InputError("conflicting_options", complaint, "min_support")
    if check.max_drop is not None:
        if not subject.pair.slice.holds(path):
            complaint = f"is {path}, which the champion's output does not give in the same sense."
            raise InputError("unknown_score", complaint, "score")
        if check.each is None and (fault := unlike(subject.pair, path)):
            raise InputError("invalid_value", f"is {path}, which {fault}", "score")


def _not_held(path: ScorePath, whole: Evidence) -> InputError:
    remedy = f"Its sections: {', '.join(whole.model.sections)}."
    if k_of(path.score):
        remedy = "It needs one label per row, and y_score with more than two columns."
    elif shown := whole.model.sections.get(path.section):
        remedy = f"Its {path.section} has {', '.join(score.name for score in shown)}."
        if path.score.needs == "missing_truth":
            remedy += ' This needs positive_label, and "missing_truth": "estimate".'
    elif not whole.model.predicts:
        remedy += " Raw scores need a threshold to make predictions."
    elif path.spec.about == "positive_class" and not path.spec.needs:
        # With one label per row, micro and weighted averages hide a rare class as accuracy does.
        remedy = f"For every class, use per_class.{path.score.name}"
        remedy += f"; for their mean, macro.{path.score.name}." if path.score.bounded else "."
        if whole.classes.task == "entities":
            remedy += f" The usual score of entities is micro.{path.score.name}."
        elif whole.classes.task != "multilabel":
            whole.classes.require_positive(str(path), f" {remedy}")
        elif path.score.bounded:
            remedy += " There are also the averages micro, weighted and samples."
    name = whole.model.prediction.name
    report = "this report" if name is None else f"the report on {show(name)}"
    complaint = f"is {path}, which {report} does not hold. {remedy}"
    return InputError("unknown_score", complaint, "score")


def _slice_of(check: Check, subject: Subject) -> Sliced | None:
    if check.each is None:
        return None
    if check.each not in subject.slices:
        names = show_some(subject.slices) or "none"
        complaint = f"is {show(check.each)}, which is not among the slices sent ({names})."
        raise InputError("invalid_value", complaint, "each")
    if check.needs_reference and subject.slices[check.each].reference is None:
        complaint = f'needs a group to measure from: "reference": {{{show(check.each)}: GROUP}}.'
        if implied := implied_references(subject.whole.model.setting.options).get(check.each):
            complaint += f" No row is in {show(list(implied))}."
        raise InputError("missing_field", complaint, *check.limits())
    return subject.slices[check.each]


def _classes(check: Check, evidence: Evidence) -> Sequence[int | None]:
    if check.score.spec.about != "each_class":
        return [None]
    if check.label is None and evidence.is_empty:
        return [None]
    if check.label is None:
        seen = evidence.averaged
        if check.max_drop is not None and _needs_true_rows(check.score):
            seen = seen & (evidence.counts.support > 0)
        return list(np.flatnonzero(seen).tolist())
    if (code := evidence.classes.find(check.label, "label")) >= evidence.classes.listed:
        raise InputError("unknown_label", "is left out by labels. List it there.", "label")
    return [code]


def _needs_true_rows(path: ScorePath) -> bool:
    """A class that is never true has no recall or F1 to lose, but can still raise false alarms."""
    score = CLASS_SCORE[path.score.name]
    if score.ignores_true_negatives:
        return True
    only_negatives = Counts(tp=np.zeros(1), fp=np.zeros(1), fn=np.zeros(1), tn=np.ones(1))
    return bool(np.isnan(score.compute(only_negatives)).all())


def _is_skipped(
    check: Check, evidence: Evidence, code: int | None, other: Pair | Evidence | None
) -> bool:
    if check.min_support is None:
        return False
    spec = check.score.spec
    if spec.source == "traffic":
        return evidence.traffic.n < check.min_support
    is_binary_ranking = spec.source == "ranking" and evidence.sample.scored.is_binary
    if is_binary_ranking or spec.about == "positive_class":
        code = evidence.classes.positive
    rows, rests_on = evidence.n or 0, check.score.score.rests_on
    if code is not None and rests_on == "negatives":
        rows -= evidence.true_rows[code]
    elif code is not None and rests_on == "positives":
        rows = evidence.true_rows[code]
    elif code is not None and rests_on == "positives_or_alerts" and rows:
        models = other.both if isinstance(other, Pair) else [evidence]
        rows = max(evidence.true_rows[code], *(each.alerts(code) for each in models))
    return bool(rows < check.min_support)
