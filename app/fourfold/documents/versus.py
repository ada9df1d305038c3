"""Challengers against the champion, as tables and a chart."""

from collections.abc import Iterator, Sequence

from fourfold.render.blocks import Heading, Table
from fourfold.render.flat import Row, ends_of, numbers_of
from fourfold.render.plot import Axis, Chart, Scale, Series
from fourfold.render.scores import short
from fourfold.render.text import (
    Cell,
    Sentence,
    chance,
    counted,
    figure,
    group_name,
    in_full,
    name,
    number,
    span,
)
from fourfold.render.words import in_sentence
from fourfold.report.reports import Reply, Report
from fourfold.report.sections import Comparison, Difference, GroupDifference
from fourfold.schemas.paths import ScorePath, path_named

URGENCY = ("worse", "better", "unclear", None)
ROW_HEIGHT = 12


def _caveat(comparison: Comparison) -> str:
    """What must be said in the same breath as the verdict."""
    places = []
    if comparison.verdict != "worse" and (scores := sum(map(_is_worse, comparison.differences))):
        places.append(f"on {scores} of {counted(len(comparison.differences), 'score')}")
    if groups := len(_worse_groups(comparison)):
        places.append(f"in {counted(groups, 'group')}")
    joint = "and" if comparison.verdict == "worse" else "but"
    return f"{joint} worse {' and '.join(places)}" if places else ""


def verdict_heading(comparison: Comparison) -> Heading:
    words = [name(comparison.model), Cell(" against "), name(comparison.against), Cell(": ")]
    words.append(Cell(comparison.verdict, "status"))
    if caveat := _caveat(comparison):
        words += [Cell(" "), Cell(caveat, "warning")]
    return Heading(words)


def verdict_sentence(comparison: Comparison, reports: Sequence[Report]) -> str:
    decided = comparison.decided_by
    old, new = (figure(scores.get(decided.score)) for scores in _both(comparison, reports))
    said = f"{short(_path(decided.score))} goes from {old} to {new}"
    if decided.interval is None:
        return f"{said}."
    doubt = ", so it may be chance" if comparison.verdict == "unclear" else ""
    return f"{said}. The change lies within {span(decided.interval, '+')}{doubt}."


def thresholds(reports: Sequence[Report]) -> Sentence:
    """Where each model was cut, since that alone can decide a verdict."""
    if not any(report.threshold for report in reports):
        return []
    said = []
    for index, report in enumerate(reports):
        cut = report.threshold
        how = f"at {in_full(cut.value)} ({cut.source})" if cut else "as it labels the rows"
        said += [Cell("; " if index else "Thresholds: "), name(report.name), Cell(f" {how}")]
    return [*said, Cell(".")]


def verdict_table(comparisons: Sequence[Comparison], reports: Sequence[Report]) -> Table:
    rows, decided = [], comparisons[0].decided_by
    for each in sorted(comparisons, key=lambda each: URGENCY.index(each.verdict)):
        gain = next((d.difference for d in each.differences if d.score == decided.score), None)
        rows.append(
            [
                name(each.model),
                Cell(each.verdict, "status", _caveat(each)),
                number(gain, each.decided_by.interval, "+"),
                *(number(scores.get(decided.score)) for scores in _both(each, reports)),
            ]
        )
    head = ("Model", "Verdict", "Difference", "Champion", "Challenger")
    title = f"Verdict on {_in_sentence(decided.score)}, against"
    return Table(title, head, rows, name(comparisons[0].against)).capped("first challengers")


def worse_table(comparisons: Sequence[Comparison]) -> Table:
    """The groups that are clearly worse, the largest change first, and then the scores."""
    score = Cell(short(_path(comparisons[0].decided_by.score)))
    groups = [(each, by, group) for each in comparisons for by, group in _worse_groups(each)]
    groups.sort(key=lambda found: -abs(found[2].difference or 0))
    rows = [
        [name(each.model), score, group_name(by, group.value), _change(group)]
        for each, by, group in groups
    ]
    rows += [
        [name(each.model), Cell(short(_path(change.score))), Cell("all rows"), _change(change)]
        for each in comparisons
        for change in each.differences
        if _is_worse(change)
    ]
    table = Table("What got worse", ("Model", "Score", "For", "Difference"), rows)
    return table if len(comparisons) > 1 else table.without("Model")


def difference_table(comparison: Comparison, reports: Sequence[Report]) -> Table:
    both, decided, rows = _both(comparison, reports), comparison.decided_by, []
    for each in comparison.differences:
        asides = []
        if each.score == decided.score:
            asides.append("decides")
        elif _is_worse(each):
            asides.append("worse")
        if each.p_value is not None:
            asides.append(f"DeLong's p is {chance(each.p_value)}")
        rows.append(
            [
                Cell(short(_path(each.score)), aside="; ".join(asides)),
                _change(each),
                *(number(scores.get(each.score)) for scores in both),
            ]
        )
    note = (
        f"The verdict rests on the {100 * decided.level:.4g}% interval of "
        f"{_in_sentence(decided.score)}: {span(decided.interval, '+') or 'undefined'}."
    )
    if test := comparison.mcnemar:
        unit = "span" if reports[0].task == "entities" else "row"
        own = counted(test.only_champion_right, unit)
        note += (
            f" Only the champion is right on {own}, and only the "
            f"challenger on {test.only_challenger_right:,}. Equally accurate models would "
            f"differ so much with a chance of {chance(test.p_value)} (McNemar's test)."
        )
    return Table("", ("Score", "Difference", "Champion", "Challenger"), rows, note=note)


def group_tables(comparison: Comparison, champion: Report) -> Iterator[Table]:
    head = (
        "Group",
        "Verdict",
        "Rows",
        f"Difference in {_in_sentence(comparison.decided_by.score)}",
    )
    note = "Verdicts allow for the number of groups, so they are stricter than these intervals."
    for sliced, own in zip(comparison.slices or (), champion.slices or (), strict=True):
        groups = sliced.groups
        if not own.is_by_time:
            groups = sorted(
                groups, key=lambda g: (URGENCY.index(g.verdict), -abs(g.difference or 0))
            )
        rows = [[name(g.value), _verdict(g), number(g.n), _change(g)] for g in groups]
        table = Table("Verdicts by", head, rows, name(sliced.by), note)
        yield table.latest() if own.is_by_time else table.capped("most changed groups")


def _verdict(group: GroupDifference) -> Cell:
    return Cell(group.verdict, "status") if group.verdict else Cell("no rows")


def _path(score: str) -> ScorePath:
    path = path_named(score)
    assert path is not None
    return path


def _in_sentence(score: str) -> str:
    return in_sentence(short(_path(score)))


def _both(comparison: Comparison, reports: Sequence[Report]) -> list[dict[str, float | None]]:
    named = {report.name: report for report in reports}
    return [numbers_of(named[comparison.against]), numbers_of(named[comparison.model])]


def _change(found: Difference | GroupDifference) -> Cell:
    return number(found.difference, found.interval, "+")


def _is_worse(change: Difference) -> bool:
    if change.interval is None:
        return False
    (low, high), better = change.interval, _path(change.score).score.better
    return (better == "higher" and high < 0) or (better == "lower" and low > 0)


def _worse_groups(comparison: Comparison) -> list[tuple[str, GroupDifference]]:
    slices = comparison.slices or ()
    return [(each.by, g) for each in slices for g in each.groups if g.verdict == "worse"]


def difference_charts(comparisons: Sequence[Comparison]) -> Iterator[Chart]:
    """Of the scores that have a range, and so can share an axis."""
    rows: dict[str, int] = {}
    drawn = []
    for index, comparison in enumerate(comparisons):
        for each in comparison.differences:
            path = path_named(each.score)
            if path and path.score.bounded and each.interval and each.difference is not None:
                words = f"{short(path)} ↓" if path.score.better == "lower" else short(path)
                row = rows.setdefault(words, len(rows))
                drawn.append((index, row, each.difference, each.interval))
    if not drawn:
        return
    scale = Scale.of([0, *(end for *_, interval in drawn for end in interval)], least_span=1e-4)
    series = []
    for index, comparison in enumerate(comparisons):
        lines, dots, shift = [], [], (index + 1) / (len(comparisons) + 1)
        for _, row, difference, interval in (each for each in drawn if each[0] == index):
            y = 1 - (row + shift) / len(rows)
            lines.append([(scale.place(end), y) for end in interval])
            dots.append((scale.place(difference), y))
        series.append(Series(name(comparison.model).text, lines, dots))
    scores = Axis("", [(1 - (row + 0.5) / len(rows), words) for words, row in rows.items()])
    note = "Each line is an interval. One that crosses the dashed line may be chance."
    if any("↓" in words for words in rows):
        note += " For ↓, lower is better."
    zero = [(scale.place(0), 0.0), (scale.place(0), 1.0)]
    axis, height = scale.axis("Challenger minus champion", "+"), len(rows) * (len(series) + 1)
    margin = 16 + 6 * max(map(len, rows))
    yield Chart(
        "differences",
        "Differences",
        axis,
        scores,
        series,
        zero,
        note,
        width=220,
        height=ROW_HEIGHT * height,
        margin=margin,
        # The champion has no line here, and each challenger keeps the colour of its curves.
        first_colour=1,
    )


def difference_rows(reply: Reply) -> Iterator[Row]:
    for comparison in reply.challenges():
        for each in comparison.differences:
            row = {"model": comparison.model, "score": each.score, "difference": each.difference}
            yield row | ends_of("difference", each.interval) | {"p_value": each.p_value}
