"""One model's groups as tables: their scores, their gaps and their distance from a reference."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from math import inf, sqrt

from fourfold.metrics.registry import SECTIONS
from fourfold.render.blocks import MOST_ROWS, Passage, Table, Topic
from fourfold.render.flat import Row, all_ends, ends_of, flat_value, model_of, numbers_of
from fourfold.render.scores import estimate, holds, short, value_of
from fourfold.render.text import Cell, counted, figure, group_name, name, number, span
from fourfold.render.words import in_sentence
from fourfold.report.reports import Reply, Report
from fourfold.report.sections import Group, SliceReport, as_key
from fourfold.schemas.paths import PATHS, ScorePath

GROUP_SCORES = (
    *("overall.accuracy", "overall.subset_accuracy", "macro.f1"),
    *("micro.precision", "micro.recall", "micro.f1"),
    *("binary.precision", "binary.recall", "binary.f1", "binary.fpr", "ranking.roc_auc"),
    "agreement.difference",
)
RISK_SCORES = ("recall_at_fpr", "slope", "intercept")


def group_passages(report: Report) -> Iterator[Passage]:
    for sliced in report.slices or ():
        tables = [*_traffic(sliced), *([_scores(sliced, report)] if report.n != 0 else [])]
        tables += [*_risks(sliced), *_against_reference(sliced)]
        # Periods are set against the latest one, and not against each other.
        if not sliced.is_by_time:
            tables += _gaps(sliced)
        for table in tables:
            yield Passage(Topic.GROUPS, [table])


def of_groups(
    title: str, head: Sequence[str], sliced: SliceReport, cells: Callable[[Group], Sequence[Cell]]
) -> Table:
    """A row for each group that has cells. Of many, it keeps the latest or else the largest."""
    groups = sliced.groups
    if len(groups) > MOST_ROWS and not sliced.is_by_time:
        groups = sorted(groups, key=lambda group: -(group.traffic or group).n)
    rows = [[name(group.value), *own] for group in groups if (own := cells(group))]
    table = Table(title, ["Group", *head], rows, name(sliced.by))
    return table.latest() if sliced.is_by_time else table.capped("largest")


def _traffic(sliced: SliceReport) -> Iterator[Table]:
    paths = [ScorePath("traffic", score) for score in SECTIONS["traffic"]]
    paths = [path for path in paths if holds(sliced.groups[0], path)]

    def cells(group: Group) -> list[Cell]:
        return [estimate(group, path) for path in paths if group.traffic and group.traffic.n]

    if (table := of_groups("All rows by", [*map(short, paths)], sliced, cells)).rows:
        yield table


def _risks(sliced: SliceReport) -> Iterator[Table]:
    """Only for a model whose calibration, or recall at a fixed FPR, was asked about."""
    asked = [PATHS[each] for each in RISK_SCORES if holds(sliced.groups[0], PATHS[each])]
    if not asked:
        return
    paths = [path for path in (*asked, PATHS["observed_expected"]) if holds(sliced.groups[0], path)]
    head = [*map(short, paths)]
    yield of_groups("Risks by", head, sliced, lambda group: [estimate(group, p) for p in paths])


def _scores(sliced: SliceReport, whole: Report) -> Table:
    paths = [PATHS[each] for each in GROUP_SCORES if holds(sliced.groups[0], PATHS[each])]
    places = range(len(sliced.groups))
    kept = places[-MOST_ROWS:] if sliced.is_by_time else _worst(sliced.groups, paths, whole)
    rows = [
        [name(group.value), _rows(group), *(_score(group, path) for path in paths)]
        for index, group in enumerate(sliced.groups)
        if index in kept
    ]
    others = [group for index, group in enumerate(sliced.groups) if index not in kept]
    head = ["Group", "Sentences" if whole.task == "entities" else "Rows", *map(short, paths)]
    if hasattr(whole.macro, "dice"):
        head = [each.replace("F1", "Dice") for each in head]
    subject = name(f"{sliced.by} ({sliced.timezone})" if sliced.timezone else sliced.by)
    footer = [_means(sliced, paths)] if sliced.summary and len(sliced.groups) > 1 else []
    which = "latest" if sliced.is_by_time else "groups that fall furthest short"
    note = f"The {MOST_ROWS} {which}. {_left_out(others, paths)}" if others else ""
    return Table("Groups by", head, rows, subject, note, footer=footer)


def _means(sliced: SliceReport, paths: Sequence[ScorePath]) -> list[Cell]:
    cells = {
        each.score: Cell(figure(each.mean), "number", f"sd {figure(each.sd)}")
        for each in sliced.summary or ()
        if each.sd is not None
    }
    return [Cell("Mean"), Cell(""), *(cells.get(str(path), Cell("")) for path in paths)]


def _worst(groups: Sequence[Group], paths: Sequence[ScorePath], whole: Report) -> set[int]:
    """The places of the groups to show. Each score in turn gives its next worst."""

    def worst_first(path: ScorePath) -> list[int]:
        usual, sign = value_of(whole, path) or 0, 1 if path.score.better == "lower" else -1

        def shortfall(index: int) -> float:
            # By the root of its rows, or chance alone would fill the table with tiny groups.
            value = value_of(groups[index], path)
            return -inf if value is None else sign * (value - usual) * sqrt(groups[index].n)

        return sorted(range(len(groups)), key=shortfall, reverse=True)

    in_turn = chain.from_iterable(zip(*map(worst_first, paths), strict=True))
    return set(islice(dict.fromkeys(in_turn), MOST_ROWS))


def _left_out(others: Sequence[Group], paths: Sequence[ScorePath]) -> str:
    spans = [
        f"{in_sentence(short(path))} {span([min(values), max(values)])}"
        for path in paths
        if (values := [v for group in others if (v := value_of(group, path)) is not None])
    ]
    groups, rows = counted(len(others), "group"), counted(sum(g.n for g in others), "row")
    return f"Left out: {groups} with {rows} ({'; '.join(spans)}). The JSON report has them all."


def _score(group: Group, path: ScorePath) -> Cell:
    cell, absent = estimate(group, path), group.absent_classes
    if path.section != "macro" or not absent:
        return cell
    classes = "1 class" if absent.classes == 1 else f"{absent.classes:,} classes"
    without = f"{figure(absent.macro_f1_without)} without {classes} absent here"
    return replace(cell, aside="; ".join(filter(None, [cell.aside, without])))


def _rows(group: Group) -> Cell:
    if not (counts := group.row_counts):
        return number(group.n)
    faults = {
        "unlabelled": counts.missing_truth,
        "unanswered": counts.missing_prediction,
        "ignored": counts.ignored,
    }
    said = ", ".join(f"{count:,} {fault}" for fault, count in faults.items() if count)
    return replace(number(group.n), aside=said and f"{counts.sent:,} sent: {said}")


def _against_reference(sliced: SliceReport) -> Iterator[Table]:
    others = [(name(g.value), g.against_reference) for g in sliced.groups if g.against_reference]
    if not others:
        return
    if len(others) > MOST_ROWS and not sliced.is_by_time:
        others.sort(key=lambda other: -max(abs(each.difference or 0) for each in other[1]))
    head = ["Group", *(short(PATHS[each.score]) for each in others[0][1])]
    differences = [[g, *(number(s.difference, s.interval, "+") for s in own)] for g, own in others]
    ratios = [[g, *(number(s.ratio, s.ratio_interval) for s in own)] for g, own in others]
    reference = group_name(sliced.by, sliced.reference)
    for title, rows in (("Difference from", differences), ("Ratio to", ratios)):
        table = Table(f"{title} the reference", head, rows, reference)
        yield table.latest() if sliced.is_by_time else table.capped("furthest groups")


def _gaps(sliced: SliceReport) -> Iterator[Table]:
    gaps = [gap for gap in sliced.gaps if gap.difference is not None]
    if not gaps:
        return
    note = ""
    if any(gap.surest for gap in gaps):
        note = "Each is the pair of groups that most surely differ, which may not be the widest."
    rows = []
    for gap in gaps:
        pair = gap.surest or gap
        difference = number(pair.difference, gap.surest and gap.surest.interval)
        groups = name(pair.lowest), name(pair.highest)
        rows.append([Cell(short(PATHS[gap.score])), difference, number(pair.ratio), *groups])
    head = ("Score", "Difference", "Ratio", "Lower", "Higher")
    yield Table("Gaps by", head, rows, name(sliced.by), note)


def group_rows(reply: Reply) -> Iterator[Row]:
    verdicts = {
        (comparison.model, sliced.by, as_key(group.value)): {"difference": group.difference}
        | ends_of("difference", group.interval)
        | {"verdict": group.verdict}
        for comparison in reply.challenges()
        for sliced in comparison.slices or ()
        for group in sliced.groups
    }
    for report in reply.models():
        for sliced in report.slices or ():
            for group in sliced.groups:
                verdict = verdicts.get((str(report.name), sliced.by, as_key(group.value)), {})
                yield model_of(report) | _group_row(sliced, group) | verdict


def _group_row(sliced: SliceReport, group: Group) -> Row:
    row = {"by": sliced.by, "value": flat_value(group.value)} | numbers_of(group)
    for section, intervals in vars(group.intervals).items() if group.intervals else ():
        row |= all_ends(f"{section}.", intervals)
    if group.row_counts:
        row |= {f"row_counts.{name}": count for name, count in vars(group.row_counts).items()}
    if sliced.reference is not None:
        row["reference"] = flat_value(sliced.reference)
    for each in group.against_reference or ():
        gap, ratio = f"{each.score}_gap", f"{each.score}_ratio"
        row |= {gap: each.difference, ratio: each.ratio}
        if group.intervals:
            row |= ends_of(gap, each.interval) | ends_of(ratio, each.ratio_interval)
    return row
