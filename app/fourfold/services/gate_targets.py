"""What each check of a gate applies to: a model or a pair, in each of its classes and groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan, nan

import numpy as np

from fourfold.errors import InputError, show, show_some
from fourfold.evidence.evidence import Estimate, Evidence
from fourfold.evidence.pair import Pair
from fourfold.evidence.strays import shift_if_mistaken
from fourfold.metrics.averages import AVERAGES, stand_in
from fourfold.metrics.counts import Counts
from fourfold.metrics.ranking_scores import k_of
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.report.sections import GroupValue
from fourfold.schemas.paths import ScorePath
from fourfold.schemas.rules import ROUNDING, Check
from fourfold.services.slices import Sliced, difference

OTHER_CLASSES = "is a mean over classes that differ between the models."
# The scores of a class that have no use for its true negatives.
OF_POSITIVES = ("precision", "recall", "f1", "fbeta", "jaccard", "fdr", "fnr")


@dataclass(frozen=True)
class Subject:
    """A model to be judged. In a comparison it comes with the champion, as a whole and by group."""

    whole: Evidence
    slices: Sequence[Sliced]
    pair: Pair | None = None
    pairs: Mapping[str, list[Pair]] = field(default_factory=dict)


@dataclass(frozen=True)
class Target:
    """A check, applied to one class of one set of rows."""

    check: Check
    model: str | None
    evidence: Evidence
    code: int | None
    group: GroupValue
    estimate: Estimate
    skipped: bool
    obstacle: str | None = None
    """Why it cannot be decided, whatever its value."""
    slack: float = 0
    """A difference carries the rounding of its two scores, which are far larger than it is."""
    hidden: float = 0
    """How the value would move if answers that are neither class counted as the wrong one."""


def targets_of(check: Check, subject: Subject) -> Iterator[Target]:
    whole, path = subject.whole, check.score
    _check_applies(check, subject)
    sliced = _slice_of(check, subject)
    model = whole.model.prediction.name if subject.pair else None
    if sliced and check.max_gap is not None and len(sliced.groups) == 1 and check.label is None:
        alone = "There is no group besides the reference."
        nothing = Estimate(nan, lambda _: None)
        yield Target(check, model, whole, None, sliced.values[0], nothing, False, alone)
    for index, evidence in enumerate(sliced.groups if sliced else [whole]):
        if sliced and check.max_gap is not None and index == sliced.reference:
            continue
        pair = subject.pairs[sliced.by][index] if sliced and subject.pair else subject.pair
        group = sliced.values[index] if sliced else None
        for code in _classes(check, evidence):
            own = estimate = evidence.estimate(path, code)
            obstacle, other = None, None
            hidden = shift_if_mistaken(whole, evidence, path, code)
            if pair and check.max_drop is not None:
                estimate, other = pair.estimate(path, code), "champion"
                obstacle = (fault := unlike(pair, path)) and f"It {fault}"
                hidden -= shift_if_mistaken(whole, pair.champion, path, code)
            elif sliced and check.max_gap is not None:
                reference = sliced.groups[sliced.reference or 0]
                estimate = difference(own, reference.estimate(path, code))
                other = "reference group"
                hidden -= shift_if_mistaken(whole, reference, path, code)
            if isnan(estimate.value) and not isnan(own.value):
                obstacle = f"The score is undefined for the {other}."
            slack = ROUNDING * (2 * abs(own.value) + abs(estimate.value)) if other else 0
            skipped = _is_skipped(check, evidence, code)
            yield Target(
                check, model, evidence, code, group, estimate, skipped, obstacle, slack, hidden
            )


def unlike(pair: Pair, path: ScorePath) -> str | None:
    """Why the two models' averages cannot be subtracted, and what to do. It follows "which"."""
    section, score = path
    if section not in AVERAGES:
        return None
    # A class that one model invents adds true negatives to its micro averages.
    counts_classes = section == "macro" or (section == "micro" and score.name not in OF_POSITIVES)
    tables = old, new = pair.champion.table, pair.challenger.table
    if counts_classes and not np.array_equal(old.averaging.seen, new.averaging.seen):
        if pair.champion.group is None:
            return f'{OTHER_CLASSES} Set labels to "y_true".'
        # No choice of labels helps here, since the class may be true in another group.
        return f"{OTHER_CLASSES} overall.balanced_accuracy counts only a group's true classes."
    chosen = old.averaging.zero_division
    if section != "micro" and (chosen == "skip" or stand_in(score, chosen) == 1):
        codes = np.flatnonzero(old.averaging.seen & new.averaging.seen).tolist()
        undefined = [[isnan(table.value(score, code)) for code in codes] for table in tables]
        if undefined[0] != undefined[1]:
            return "rewards the model for which a class is undefined. Leave zero_division out."
    return None


def _check_applies(check: Check, subject: Subject) -> None:
    whole, path = subject.whole, check.score
    if not whole.holds(path):
        raise _not_held(path, whole)
    if (k_of(path.score) or 0) >= len(whole.classes):
        complaint = f"is {path}, which is 1 for any model, with {len(whole.classes)} classes."
        raise InputError("invalid_value", complaint, "score")
    if check.min_support is not None and whole.n is None:
        complaint = "counts rows, which weighted matrices do not hold."
        raise InputError("conflicting_options", complaint, "min_support")
    if subject.pair and check.max_drop is not None:
        if not subject.pair.holds(path):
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
    elif not whole.predicts:
        remedy += " Raw scores need a threshold to make predictions."
    elif path.section == "binary":
        # With one label per row, micro and weighted averages hide a rare class as accuracy does.
        remedy = f"For every class, use per_class.{path.score.name}"
        remedy += f"; for their mean, macro.{path.score.name}." if path.score.bounded else "."
        if whole.classes.task != "multilabel":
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
    for sliced in subject.slices:
        if sliced.by == check.each and check.max_gap is not None and sliced.reference is None:
            complaint = f'needs a group to measure from: "reference": {{{show(sliced.by)}: GROUP}}.'
            raise InputError("missing_field", complaint, "max_gap")
        if sliced.by == check.each:
            return sliced
    names = show_some([sliced.by for sliced in subject.slices]) or "none"
    complaint = f"is {show(check.each)}, which is not among the slices sent ({names})."
    raise InputError("invalid_value", complaint, "each")


def _classes(check: Check, evidence: Evidence) -> Sequence[int | None]:
    if check.score.section != "per_class":
        return [None]
    if check.label is None:
        seen = evidence.table.averaging.seen
        if check.max_drop is not None and _needs_true_rows(check.score):
            seen = seen & (evidence.table.counts.support > 0)
        return list(np.flatnonzero(seen).tolist())
    if (code := evidence.classes.find(check.label, "label")) >= evidence.classes.listed:
        raise InputError("unknown_label", "is left out by labels. List it there.", "label")
    return [code]


def _needs_true_rows(path: ScorePath) -> bool:
    """A class that is never true has no recall or F1 to lose, but can still raise false alarms."""
    if path.score.name in OF_POSITIVES:
        return True
    only_negatives = Counts(*np.array([[0.0], [0.0], [0.0], [1.0]]))
    return bool(np.isnan(CLASS_SCORE[path.score.name].compute(only_negatives)).all())


def _is_skipped(check: Check, evidence: Evidence, code: int | None) -> bool:
    if check.min_support is None:
        return False
    section = check.score.section
    of_one_class = section == "ranking" and evidence.scored.scores.ndim == 1
    if of_one_class or section in ("binary", "at_prevalence"):
        code = evidence.classes.positive
    support = (evidence.n or 0) if code is None else evidence.true_rows[code]
    return bool(support < check.min_support)
