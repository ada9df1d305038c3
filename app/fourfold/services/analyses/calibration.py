"""Whether probabilities come true as often as they say."""

from collections.abc import Iterator, Sequence

from fourfold.evidence.class_table import amounts
from fourfold.render.blocks import Passage
from fourfold.render.plot import DIAGONAL, Axis, Chart, Series, defined_points, legend
from fourfold.render.scores import explained, explained_rows
from fourfold.render.text import percent
from fourfold.report.reports import Report
from fourfold.report.scores import Calibration, CalibrationBin
from fourfold.report.section import listed
from fourfold.schemas.paths import PATHS
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings
from fourfold.services.sections import sections_of

# Of observed over expected.
LEAST_RATIO, MOST_RATIO = 0.8, 1.25


def compute(evaluation: Evaluation) -> Fields:
    evidence = evaluation.evidence
    [section] = sections_of(Calibration, evidence.slice, "calibration")
    if section and not evidence.is_complete:
        section.bins = []
    elif section:
        bins = evidence.sample.bins
        rows = amounts(bins.weight, evidence.model.setting.sampled)
        columns = bins.edges[:-1], bins.edges[1:], rows, bins.mean_score, bins.observed
        section.bins = [
            CalibrationBin(low=low, high=high, n=n, mean_score=mean, observed=observed)
            for low, high, n, mean, observed in zip(*map(listed, columns), strict=True)
        ]
    return {"calibration": section}


def findings(evaluation: Evaluation, report: Report) -> Findings:
    scored = evaluation.evidence.model.scored
    if scored is not None and scored.step:
        yield (
            "risks_rounded",
            f"The probabilities are rounded to steps of {scored.step:.6f}".rstrip("0")
            + ". For the calibration slope and intercept, each 0 or 1 among them was taken as a "
            "quarter of a step inside.",
        )
    ratio, options = getattr(report.calibration, "observed_expected", None), evaluation.options
    if ratio is None or LEAST_RATIO <= ratio <= MOST_RATIO or options.has_another_mix:
        return
    ends = evaluation.evidence.estimate(PATHS["observed_expected"]).interval(options.alpha or 0.05)
    if ends and (ends[0] > MOST_RATIO or ends[1] < LEAST_RATIO):
        forecast = evaluation.evidence.sample.scored.forecast
        yield (
            "miscalibrated",
            f"The probabilities are too {'low' if ratio > 1 else 'high'}: they expect "
            f"{percent(forecast.expected, 3)} of the rows to be positive, and "
            f"{percent(forecast.observed, 3)} are. Recalibrate them before reading them as risks.",
        )


def passages(report: Report) -> Iterator[Passage]:
    return explained("Calibration", explained_rows(report, "calibration"))


def charts(reports: Sequence[Report]) -> Iterator[Chart]:
    series = []
    for report in reports:
        if report.calibration:
            bins = report.calibration.bins or []
            points = defined_points([b.mean_score for b in bins], [b.observed for b in bins])
            words = legend(report.name, "ECE", report.calibration.ece)
            series.append(Series(words, [points], points))
    if series:
        axes = Axis("Predicted probability"), Axis("Observed share")
        note = "On the dashed line, probabilities come true as often as they say."
        yield Chart("reliability", "Reliability", *axes, series, DIAGONAL, note)


ANALYSIS = Analysis(
    needs="some_labels", compute=compute, findings=findings, passages=passages, charts=charts
)
