"""The scores of each group of a slice, and what would mislead in them."""

from collections.abc import Callable, Sequence

import numpy as np

from fourfold.dataset.groups import implied_references
from fourfold.errors import show, show_some
from fourfold.evidence.evidence import Evidence
from fourfold.metrics.score import Score
from fourfold.report.reports import Report
from fourfold.report.scores import Calibration
from fourfold.report.section import defined
from fourfold.report.sections import (
    AbsentClasses,
    AgainstReference,
    Group,
    GroupValue,
    SliceReport,
    as_key,
)
from fourfold.schemas.paths import PATHS
from fourfold.services.analyses.decision_curve import curve_of
from fourfold.services.analyses.group_tables import group_passages, group_rows
from fourfold.services.analyses.intervals import FEW_CLUSTERS
from fourfold.services.analyses.rows import with_row_counts
from fourfold.services.analyses.undefined import undefined_in
from fourfold.services.analysis import Analysis, Fields, Study
from fourfold.services.findings import Findings
from fourfold.services.sections import (
    average,
    binary,
    intervals,
    overall,
    ranking,
    section_of,
    traffic,
)
from fourfold.services.slices import Sliced, difference, ratio

GROUP_SECTIONS = ("overall", "binary", "macro", "ranking", "calibration")
FEW_FOR_A_GAP = 30


def compute(study: Study) -> Fields:
    return {"slices": [with_row_counts(_slice_report(each), each) for each in study.slices] or None}


def _slice_report(sliced: Sliced) -> SliceReport:
    groups = [
        Group(
            value=sliced.values[index],
            n=evidence.n or 0,
            traffic=traffic(evidence),
            overall=overall(evidence),
            binary=binary(evidence),
            macro=average(evidence, "macro"),
            absent_classes=_absent_classes(evidence),
            ranking=ranking(evidence),
            calibration=section_of(Calibration, evidence, "calibration"),
            decision_curve=curve_of(evidence),
            intervals=intervals(evidence, (*GROUP_SECTIONS, "traffic")),
            against_reference=_against_reference(sliced, index),
        )
        for index, evidence in enumerate(sliced.groups)
    ]
    reference = None if sliced.reference is None else sliced.values[sliced.reference]
    model = sliced.groups[0].model
    buckets = (model.setting.options.buckets or {}).get(sliced.by)
    return SliceReport(
        by=sliced.by,
        buckets=buckets,
        timezone=model.rows.zones.get(sliced.by),
        reference=reference,
        groups=groups,
        gaps=sliced.gaps,
    )


def _against_reference(sliced: Sliced, group: int) -> list[AgainstReference] | None:
    if sliced.reference is None or sliced.reference == group:
        return None
    alpha, found = sliced.groups[group].model.setting.options.alpha, []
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


def _absent_classes(group: Evidence) -> AbsentClasses | None:
    if (
        not group.predicts
        or group.table.true_classes == group.classes.size
        or not group.is_complete
    ):
        return None
    table = group.table
    averaged = table.averaging.seen if table.averaging.zero_division != 0 else table.averaging.named
    is_true = averaged & (table.counts.support > 0)
    if not is_true.any() or not (absent := np.count_nonzero(averaged & ~is_true)):
        return None
    without = float(np.array(table.columns["f1"])[is_true].mean())
    is_dragged = group.values("macro")["f1"] < without
    return AbsentClasses(classes=int(absent), macro_f1_without=without) if is_dragged else None


def _some(groups: Sequence[GroupValue]) -> str:
    return show_some(dict.fromkeys(map(as_key, groups)))


def _groups_where(slices: Sequence[Sliced], holds: Callable[[Evidence], object]) -> str:
    """Some of their names, or nothing if there are none."""
    return _some(
        [
            value
            for sliced in slices
            for value, group in zip(sliced.values, sliced.groups, strict=True)
            if holds(group)
        ]
    )


def _first_null(group: Evidence) -> Score | None:
    if not (group.n and group.is_complete):
        return None
    nulls = (score for section in GROUP_SECTIONS for score, _ in undefined_in(group, section))
    return next(nulls, None)


def _has_one_class(group: Evidence) -> bool:
    return group.predicts and group.averages_one_class(PATHS["macro.f1"])


def findings(study: Study, _: Report) -> Findings:
    if not (slices := study.slices):
        return
    if names := _groups_where(slices, _first_null):
        groups = (group for sliced in slices for group in sliced.groups)
        null = next(filter(None, map(_first_null, groups)))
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
    implied = implied_references(study.options)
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
            f"The gaps in {', '.join(scores)} rest on fewer than {FEW_FOR_A_GAP} rows in the "
            f"groups {_some(ends)}, so they may be chance.",
        )
    sparse = [value for sliced in slices for value in sliced.few_clusters(FEW_CLUSTERS)]
    if sparse and study.options.alpha:
        groups_have = f"The groups {_some(sparse)} have under {FEW_CLUSTERS} clusters"
        yield "few_clusters", f"{groups_have}, so their intervals are rough."
    gaps = {gap.score for sliced in slices for gap in sliced.gaps if gap.ratio is None}
    if gaps and study.evidence.n:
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
