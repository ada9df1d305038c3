"""Curves and the reliability plot, with a line for each model, and a comparison's differences."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from fourfold.render.plot import Axis, Chart, Points, Scale, Series, defined
from fourfold.render.text import figure, name
from fourfold.render.trends import trends
from fourfold.render.words import in_words
from fourfold.report.reports import ComparisonReport, Reply, Report
from fourfold.report.scores import Value
from fourfold.report.sections import Comparison, Curves
from fourfold.schemas.paths import path_named

DIAGONAL: Points = [(0, 0), (1, 1)]
ROW_HEIGHT = 12


def all_charts(reply: Reply) -> list[Chart]:
    comparisons = reply.comparisons if isinstance(reply, ComparisonReport) else []
    return [*differences(comparisons), *curves(reply.models()), *trends(reply.models())]


def curves(reports: Sequence[Report]) -> Iterator[Chart]:
    if swept := [(report, report.curves) for report in reports if report.curves]:
        yield from _of_thresholds(swept)
    if calibrated := [(report, report.calibration) for report in reports if report.calibration]:
        series = []
        for report, calibration in calibrated:
            points = defined((entry.mean_score, entry.observed) for entry in calibration.bins)
            series.append(Series(_legend(report, "ECE", calibration.ece), [points], points))
        axes = Axis("Predicted probability"), Axis("Observed share")
        note = "On the dashed line, probabilities come true as often as they say."
        yield Chart("reliability", "Reliability", *axes, series, DIAGONAL, note)


def _legend(report: Report, score: str = "", value: Value = None) -> str:
    parts = [name(report.name).text] if report.name else []
    return ", ".join(parts + ([f"{score} {figure(value)}"] if score else []))


def _steps(curves: Curves) -> Points:
    """As average precision sums them: a straight line between points would flatter."""
    steps = pairwise(zip(curves.pr.recall, curves.pr.precision, strict=True))
    return defined(point for (before, _), (x, y) in steps for point in ((before, y), (x, y)))


def _of_thresholds(swept: list[tuple[Report, Curves]]) -> Iterator[Chart]:
    def series(
        line: Callable[[Curves], Points], area: tuple[str, str] | None, *at: str
    ) -> list[Series]:
        found = []
        for report, own in swept:
            # The report's own counts lie on the curve only if a threshold made them.
            binary = report.binary if report.threshold and at else None
            dots = defined([(getattr(binary, at[0]), getattr(binary, at[1]))] if binary else [])
            # With a column per class, the report's areas are means over the classes.
            legend = _legend(report)
            if area and report.ranking and not report.ranking.per_class:
                legend = _legend(report, area[0], getattr(report.ranking, area[1]))
            found.append(Series(legend, [line(own)], dots))
        return found

    has_dot = any(report.threshold for report, _ in swept)
    note = f"Dashed is guessing{'; the dot is the threshold' if has_dot else ''}."
    recall, base = Axis("Recall"), swept[0][1].pr.precision[-1]
    roc = series(
        lambda c: defined(zip(c.roc.fpr, c.roc.tpr, strict=True)),
        ("AUC", "roc_auc"),
        "fpr",
        "recall",
    )
    yield Chart("roc", "ROC curve", Axis("False positive rate"), recall, roc, DIAGONAL, note)
    pr = series(_steps, ("AP", "average_precision"), "recall", "precision")
    guess = defined([(0, base), (1, base)])
    yield Chart("pr", "Precision and recall", recall, Axis("Precision"), pr, guess, note)
    gain = series(lambda c: defined(zip(c.gain.selection_rate, c.gain.recall, strict=True)), None)
    flagged = Axis("Share of rows flagged")
    yield Chart("gain", "Gain", flagged, recall, gain, DIAGONAL, "Dashed is guessing.")


def differences(comparisons: Sequence[Comparison]) -> Iterator[Chart]:
    """Of the scores that have a range, and so can share an axis."""
    rows: dict[str, int] = {}
    drawn = []
    for index, comparison in enumerate(comparisons):
        for each in comparison.differences:
            path = path_named(each.score)
            if path and path.score.bounded and each.interval and each.difference is not None:
                words = in_words(path, brief=True) + " ↓" * (path.score.better == "lower")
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
    note += " For ↓, lower is better." * any("↓" in words for words in rows)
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
        220,
        ROW_HEIGHT * height,
        margin,
        # The champion has no line here, and each challenger keeps the colour of its curves.
        first_colour=1,
    )
