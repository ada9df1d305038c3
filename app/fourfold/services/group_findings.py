"""What would otherwise mislead in the groups of a slice."""

from collections.abc import Sequence

from fourfold.errors import show_some
from fourfold.report.sections import GroupValue, as_key
from fourfold.services.findings import FEW_CLUSTERS, Findings, undefined_in
from fourfold.services.slices import GROUP_SECTIONS, Sliced, absent_classes

FEW_FOR_A_GAP = 30


def _some(groups: Sequence[GroupValue]) -> str:
    return show_some(dict.fromkeys(map(as_key, groups)))


def about_slices(slices: Sequence[Sliced]) -> Findings:
    partly = [
        value
        for sliced in slices
        for value, group in zip(sliced.values, sliced.groups, strict=True)
        if any(any(undefined_in(group, section)) for section in GROUP_SECTIONS)
    ]
    if partly:
        yield (
            "undefined_score",
            f"Some scores are undefined in the groups {_some(partly)}, where a class is never "
            "or always true or predicted. Gaps leave those scores out.",
        )
    dragged = [
        value
        for sliced in slices
        for value, group in zip(sliced.values, sliced.groups, strict=True)
        if absent_classes(group)
    ]
    if dragged:
        yield (
            "absent_classes",
            f"Macro F1 is dragged down in the groups {_some(dragged)} by classes that no row there "
            "truly belongs to. Each of them also gives it without those classes.",
        )
    if thin := [each for sliced in slices for each in sliced.thin_ends(FEW_FOR_A_GAP)]:
        scores = dict.fromkeys(score for score, _ in thin)
        groups = [value for _, value in thin]
        yield (
            "few_rows",
            f"The gaps in {', '.join(scores)} rest on fewer than {FEW_FOR_A_GAP} rows in the "
            f"groups {_some(groups)}, so they may be chance.",
        )
    if sparse := [value for sliced in slices for value in sliced.few_clusters(FEW_CLUSTERS)]:
        groups_have = f"The groups {_some(sparse)} have under {FEW_CLUSTERS} clusters"
        yield "few_clusters", f"{groups_have}, so their intervals are rough."
    if gaps := {gap.score for sliced in slices for gap in sliced.gaps if gap.ratio is None}:
        yield (
            "undefined_score",
            f"The gap's ratio is undefined for {', '.join(sorted(gaps))}, because the score is 0 "
            "in every group, or is defined in fewer than two.",
        )
