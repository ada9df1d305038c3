"""The scores of each group of a slice, and what would mislead in them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from fourfold.dataset.groups import implied_references
from fourfold.errors import show
from fourfold.evidence.slice import Slice
from fourfold.metrics.averages import shown
from fourfold.metrics.counts import Mask, divide
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.report.reports import Report
from fourfold.report.scores import Calibration
from fourfold.report.section import defined
from fourfold.report.sections import (
    AbsentClasses,
    AgainstReference,
    Group,
    MeanOverGroups,
    SliceReport,
    show_groups,
)
from fourfold.schemas.paths import PATHS
from fourfold.services.analyses.agreement import agreement
from fourfold.services.analyses.decision_curve import curve_of
from fourfold.services.analyses.group_tables import group_passages, group_rows
from fourfold.services.analyses.intervals import FEW_CLUSTERS
from fourfold.services.analyses.rows import with_row_counts
from fourfold.services.analyses.undefined import undefined_in
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings
from fourfold.services.sections import (
    average,
    binary,
    intervals,
    overall,
    ranking,
    sections_of,
    traffic,
)
from fourfold.services.slices import Sliced, difference, ratio

GROUP_SECTIONS = ("overall", "binary", "macro", "ranking", "calibration")
FEW_FOR_A_GAP = 30
SUMMARISED = ("accuracy", "subset_accuracy", "macro.f1", "precision", "recall", "f1", "roc_auc")
OF_SPANS = ("macro.f1", "micro.precision", "micro.recall", "micro.f1")


def compute(evaluation: Evaluation) -> Fields:
    return {
        "slices": [with_row_counts(_slice_report(each), each) for each in evaluation.slices] or None
    }


def _slice_report(sliced: Sliced) -> SliceReport:
    own, model = sliced.groups, sliced.groups.model
    has_spans = model.setting.classes.task == "entities"
    with_intervals = [*GROUP_SECTIONS, "traffic", "agreement"]
    if has_spans:
        with_intervals.append("micro")
    columns: dict[str, Sequence[Any]] = {
        "value": sliced.values,
        "n": own.counts.n if model.rows.knows_rows else [0] * len(own),
        "traffic": traffic(own),
        "overall": overall(own),
        "binary": binary(own),
        "macro": average(own, "macro"),
        "micro": average(own, "micro") if has_spans else [None] * len(own),
        "agreement": agreement(own),
        "absent_classes": _absent_classes(own),
        "ranking": ranking(own),
        "calibration": sections_of(Calibration, own, "calibration"),
        "decision_curve": [curve_of(group) for group in own],
        "intervals": intervals(own, with_intervals),
        "against_reference": [_against_reference(sliced, group) for group in range(len(own))],
    }
    rows = zip(*columns.values(), strict=True)
    groups = [Group(**dict(zip(columns, row, strict=True))) for row in rows]
    reference = None if sliced.reference is None else sliced.values[sliced.reference]
    buckets = (model.setting.options.buckets or {}).get(sliced.by)
    return SliceReport(
        by=sliced.by,
        buckets=buckets,
        timezone=model.rows.zones.get(sliced.by),
        reference=reference,
        groups=groups,
        gaps=sliced.gaps,
        summary=list(_means(own, OF_SPANS if has_spans else SUMMARISED)),
    )


def _means(groups: Slice, names: Sequence[str]) -> Iterator[MeanOverGroups]:
    zero_division = groups.model.setting.options.zero_division
    for path in (PATHS[name] for name in names if groups.model.holds(PATHS[name])):
        values = shown(path.score, groups.values.of(path), zero_division)
        values = values[~np.isnan(values) & ~groups.counts.is_empty]
        yield MeanOverGroups(
            score=str(path),
            mean=float(values.mean()) if len(values) else None,
            sd=float(values.std(ddof=1)) if len(values) > 1 else None,
            groups=len(values),
        )


def _against_reference(sliced: Sliced, group: int) -> list[AgainstReference] | None:
    if sliced.reference is None or sliced.reference == group:
        return None
    alpha, found = sliced.groups.model.setting.options.alpha, []
    for name, path in sliced.paths.items():
        own, reference = sliced.estimate(group, path), sliced.estimate(sliced.reference, path)
        gap, share = difference(own, reference), ratio(own, reference)
        entry = AgainstReference(
            score=name, difference=defined(gap.value), ratio=defined(share.value)
        )
        if alpha:
            entry.interval, entry.ratio_interval = gap.interval(alpha), share.interval(alpha)
        found.append(entry)
    return found


def _absent_classes(groups: Slice) -> list[AbsentClasses | None]:
    found: list[AbsentClasses | None] = [None] * len(groups)
    if not groups.model.predicts:
        return found
    table, averaging = groups.counts.table, groups.counts.table.averaging
    averaged = averaging.named if averaging.zero_division == 0 else averaging.seen
    is_true = averaged & (table.counts.support > 0)
    absent = (averaged & ~is_true).sum(-1)
    f1 = table.plain(CLASS_SCORE["f1"])
    without = divide(np.sum(f1, -1, where=is_true), is_true.sum(-1))
    is_dragged = (absent > 0) & (groups.values.of(PATHS["macro.f1"]) < without)
    for group in np.flatnonzero(is_dragged & groups.counts.is_complete).tolist():
        found[group] = AbsentClasses(
            classes=absent.item(group), macro_f1_without=without.item(group)
        )
    return found


def _groups_where(slices: Sequence[Sliced], holds: Callable[[Slice], Iterable[object]]) -> str:
    """Some of their names, or nothing if there are none."""
    return show_groups(
        [value for each in slices for value in compress(each.values, holds(each.groups))]
    )


def _has_null(groups: Slice) -> Mask:
    has_null, scored = np.zeros(len(groups), bool), groups.model.scored
    for section in groups.model.sections.keys() & GROUP_SECTIONS:
        has_null |= np.isnan(groups.values.section(section)).any(0)
    if scored is not None and scored.scores.ndim == 2:
        has_null |= [any(undefined_in(group, "ranking")) for group in groups]
    has_rows = groups.model.rows.knows_rows & (np.array(groups.counts.n) > 0)
    return np.asarray(has_null & has_rows & groups.counts.is_complete)


def _has_one_class(groups: Slice) -> Iterable[bool]:
    return groups.averages_one_class(PATHS["macro.f1"]) if groups.model.predicts else ()


def findings(evaluation: Evaluation, _: Report) -> Findings:
    if not (slices := evaluation.slices):
        return
    if names := _groups_where(slices, _has_null):
        first = next(group for s in slices for group in compress(s.groups, _has_null(s.groups)))
        null = next(score for name in GROUP_SECTIONS for score, _ in undefined_in(first, name))
        yield (
            "undefined_score",
            f"Some scores are undefined in the groups {names}, such as {null.name}, because "
            f"{null.undefined or 'there are no rows'}. Gaps leave those scores out.",
        )
    if names := _groups_where(slices, _absent_classes):
        yield (
            "absent_classes",
            f"Macro F1 is dragged down in the groups {names} by classes that no row there "
            "truly belongs to. Each of them also gives it without those classes.",
        )
    if names := _groups_where(slices, _has_one_class):
        yield (
            "one_class",
            f"Only one class is true in the groups {names}, so their macro.f1 takes no part "
            "in gaps.",
        )
    implied = implied_references(evaluation.options)
    for sliced in slices:
        if sliced.by in implied and sliced.reference is None:
            yield (
                "no_reference",
                f"No row is in {show(implied[sliced.by])}, so {show(sliced.by)} has no reference "
                "group. Name another in reference.",
            )
    if thin := [each for sliced in slices for each in sliced.thin_ends(FEW_FOR_A_GAP)]:
        scores = dict.fromkeys(score for score, _ in thin)
        ends = [value for _, value in thin]
        yield (
            "few_rows",
            f"The gaps in {' and '.join(scores)} rest on fewer than {FEW_FOR_A_GAP} rows in the "
            f"groups {show_groups(ends)}, so they may be chance.",
        )
    with_intervals = slices if evaluation.options.alpha else ()
    if sparse := [value for each in with_intervals for value in each.few_clusters(FEW_CLUSTERS)]:
        groups_have = f"The groups {show_groups(sparse)} have under {FEW_CLUSTERS} clusters"
        yield "few_clusters", f"{groups_have}, so their intervals are rough."
    gaps = {gap.score for sliced in slices for gap in sliced.gaps if gap.ratio is None}
    if gaps and evaluation.evidence.n:
        yield (
            "undefined_score",
            f"The gap's ratio is undefined for {', '.join(sorted(gaps))}, because the score is 0 "
            "in every group, or is defined in fewer than two.",
        )


ANALYSIS = Analysis(
    needs="nothing",
    compute=compute,
    findings=findings,
    passages=group_passages,
    tables={"slices": group_rows},
)
