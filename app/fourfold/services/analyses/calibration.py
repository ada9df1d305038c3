"""Whether probabilities come true as often as they say."""

from collections.abc import Iterator, Sequence

from fourfold.evidence.class_table import amounts
from fourfold.render.blocks import Passage
from fourfold.render.plot import DIAGONAL, Axis, Chart, Series, defined_points, legend
from fourfold.render.scores import explained, explained_rows
from fourfold.report.reports import Report
from fourfold.report.scores import Calibration, CalibrationBin
from fourfold.report.section import listed
from fourfold.services.analysis import Analysis, Fields, Study
from fourfold.services.sections import section_of


def compute(study: Study) -> Fields:
    evidence = study.evidence
    section = section_of(Calibration, evidence, "calibration")
    if section and not evidence.is_complete:
        section.bins = []
    elif section:
        bins = evidence.bins
        rows = amounts(bins.weight, evidence.model.setting.sampled)
        columns = bins.edges[:-1], bins.edges[1:], rows, bins.mean_score, bins.observed
        section.bins = [
            CalibrationBin(low=low, high=high, n=n, mean_score=mean, observed=observed)
            for low, high, n, mean, observed in zip(*map(listed, columns), strict=True)
        ]
    return {"calibration": section}


def passages(report: Report) -> Iterator[Passage]:
    return explained("Calibration", explained_rows(report, "calibration"))


def charts(reports: Sequence[Report]) -> Iterator[Chart]:
    series = []
    for report in reports:
        if report.calibration:
            bins = report.calibration.bins
            points = defined_points([b.mean_score for b in bins], [b.observed for b in bins])
            words = legend(report.name, "ECE", report.calibration.ece)
            series.append(Series(words, [points], points))
    if series:
        axes = Axis("Predicted probability"), Axis("Observed share")
        note = "On the dashed line, probabilities come true as often as they say."
        yield Chart("reliability", "Reliability", *axes, series, DIAGONAL, note)


ANALYSIS = Analysis(needs="some_labels", compute=compute, passages=passages, charts=charts)
