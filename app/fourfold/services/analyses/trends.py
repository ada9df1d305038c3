"""Scores over days, weeks or months: the latest against the earlier ones, and as charts."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from statistics import median

from fourfold.render.blocks import Passage, Table, Topic
from fourfold.render.plot import Axis, Chart, Points, Scale, Series
from fourfold.render.scores import estimate, holds, interval_of, value_of
from fourfold.render.text import Cell, fit, name, number
from fourfold.render.words import in_words
from fourfold.report.reports import Report
from fourfold.report.sections import Group, SliceReport
from fourfold.schemas.paths import PATHS, ScorePath
from fourfold.services.analysis import Analysis

SCORES = (
    ("binary.recall", "binary.precision", "binary.fpr"),
    ("overall.accuracy",),
    ("overall.subset_accuracy",),
    ("ranking.roc_auc",),
)
OF_TRAFFIC = ("traffic.selection_rate", "traffic.true_rate", "traffic.labelled", "traffic.psi")
MOST_DOTS, TICKS = 60, 3


def _paths(sliced: SliceReport) -> list[ScorePath]:
    first = sliced.groups[0]
    held = (each for each in SCORES if holds(first, PATHS[each[0]]))
    paths = [PATHS[each] for each in (*next(held, ()), *OF_TRAFFIC)]
    return [path for path in paths if holds(first, path) and _varies_or_matters(sliced, path)]


def _varies_or_matters(sliced: SliceReport, path: ScorePath) -> bool:
    """Where every row has a label, or none has, the share labelled is no news."""
    values = {value_of(group, path) for group in sliced.groups} - {None}
    return bool(values) and not (path == PATHS["labelled"] and values in ({0}, {1}))


def passages(report: Report) -> Iterator[Passage]:
    for sliced in report.slices or ():
        periods = [group for group in sliced.groups if group.value is not None]
        if sliced.is_by_time and len(periods) > 1:
            yield Passage(Topic.TRENDS, [_latest(sliced, periods)])


def _latest(sliced: SliceReport, periods: Sequence[Group]) -> Table:
    """Each score in the latest period that has it, against the periods before that."""
    rows = []
    for path in _paths(sliced):
        known = [(g, value) for g in periods if (value := value_of(g, path)) is not None]
        if not known:
            continue
        *earlier, (latest, _) = known
        values = [value for _, value in earlier]
        before = number(median(values), [min(values), max(values)]) if values else Cell("none")
        score = Cell(in_words(path, brief=True))
        rows.append([score, name(latest.value), estimate(latest, path), before])
    unit = str(sliced.buckets)
    note = f"Earlier is the median {unit}, with the lowest and the highest."
    if any(row[1] != name(periods[-1].value) for row in rows):
        note += f" A score that later {unit}s lack is given for the last one that has it."
    head = ("Score", unit.capitalize(), "Latest", "Earlier")
    return Table(
        f"The latest {unit} against the earlier ones, by", head, rows, name(sliced.by), note
    )


def charts(reports: Sequence[Report]) -> Iterator[Chart]:
    count = 0
    for index, sliced in enumerate(reports[0].slices or ()):
        if not sliced.is_by_time:
            continue
        periods = {
            name(report.name).text if report.name else "": [
                group for group in (report.slices or [])[index].groups if group.value is not None
            ]
            for report in reports
        }
        for path in _paths(sliced):
            own = {model: g for model, g in periods.items() if g and holds(g[0], path)}
            if any(value_of(g, path) is not None for groups in own.values() for g in groups):
                count += 1
                label = f"{fit(name(sliced.by).text, 30)}, by {sliced.buckets}"
                label += f" ({fit(name(sliced.timezone).text, 30)})" if sliced.timezone else ""
                yield _trend(f"trend-{count}", label, path, own)


def _trend(key: str, label: str, path: ScorePath, periods: dict[str, list[Group]]) -> Chart:
    groups = [group for own in periods.values() for group in own]
    values = [value for group in groups if (value := value_of(group, path)) is not None]
    ends = [end for group in groups for end in interval_of(group, path)]
    scale = Scale.of(values + ends, least_span=min(0.1, max(values + ends)) or 0.1)
    days = {str(group.value): date.fromisoformat(str(group.value)).toordinal() for group in groups}
    first, last = min(days.values()), max(days.values())
    places = {d: (day - first) / (last - first) if last > first else 0.5 for d, day in days.items()}

    def point(group: Group, value: float) -> tuple[float, float]:
        return places[str(group.value)], scale.place(value)

    def line(run: list[Group]) -> Points:
        return [point(group, value_of(group, path) or 0) for group in run]

    def band(run: list[Group]) -> Points:
        lower = [point(group, interval_of(group, path)[0]) for group in run]
        upper = [point(group, interval_of(group, path)[1]) for group in run]
        return lower + upper[::-1]

    series = []
    for model, own in periods.items():
        # The line breaks where the score is undefined.
        parts = groupby(own, lambda group: value_of(group, path) is not None)
        runs = [list(run) for is_defined, run in parts if is_defined]
        dotted = [g for run in runs for g in run if len(run) == 1 or len(own) <= MOST_DOTS]
        bands = [band(run) for run in runs if all(interval_of(group, path) for group in run)]
        series.append(Series(model, [line(run) for run in runs], line(dotted), bands))

    nearest = (
        min(places, key=lambda d: abs(places[d] - step / (TICKS - 1))) for step in range(TICKS)
    )
    ticks = [(places[day], day) for day in dict.fromkeys(nearest)]
    ticks = [tick for tick in ticks if tick[0] in (0, 1) or 0.3 < tick[0] < 0.7]
    note = "The band is the interval." if ends else ""
    if path.score.interval and not any(group.intervals for group in groups):
        note = "Without intervals, a change may be chance."
    title = in_words(path)
    return Chart(key, title, Axis(label, ticks), scale.axis(""), series, [], note, 270, 150)


ANALYSIS = Analysis(passages=passages, charts=charts, gallery=Topic.TRENDS)
