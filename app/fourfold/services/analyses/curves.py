"""The ROC, precision-recall and gain curves of the positive class, or else of each class."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, isnan
from typing import Any

import numpy as np

from fourfold.evidence.slice import Evidence
from fourfold.metrics.counts import Counts
from fourfold.metrics.ranking import thin
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.metrics.sweep import Sweep, sweep_scores
from fourfold.render.blocks import Paragraph, Passage, Topic
from fourfold.render.flat import Row, model_of
from fourfold.render.plot import DIAGONAL, Axis, Chart, Points, Series, defined_points, legend
from fourfold.render.text import Cell, fit, name
from fourfold.report.reports import Reply, Report
from fourfold.report.section import listed
from fourfold.report.sections import ClassCurves, Curves, GainCurve, PrCurve, RocCurve
from fourfold.schemas.paths import PATHS
from fourfold.services.analysis import Analysis, Evaluation, Fields

MOST_CLASSES = 20
# More lines could not be told apart.
MOST_LINES = 10
FPR, RECALL, PRECISION = Axis("False positive rate"), Axis("Recall"), Axis("Precision")
AT_THRESHOLDS = ("recall", "precision", "f1", "fpr", "selection_rate")


def compute(evaluation: Evaluation) -> Fields:
    evidence, most = evaluation.evidence, evaluation.options.max_points
    if not (evaluation.options.curves and "ranking" in evidence.model.sections):
        return {}
    if evidence.classes.positive is None:
        return {"curves": Curves(per_class=list(_of_each_class(evidence, most)))}
    sweep = evidence.sample.scored.sweep
    gain = GainCurve(**_points(sweep, most, "selection_rate", "recall", "lift"))
    return {"curves": Curves(**_roc_and_pr(sweep, most), gain=gain)}


def _of_each_class(evidence: Evidence, most: int) -> Iterator[ClassCurves]:
    scored = evidence.sample.scored
    areas = scored.by_class.values[PATHS["average_precision"].score]
    codes = [code for code in range(evidence.classes.listed) if not isnan(areas[code])]
    for code in sorted(sorted(codes, key=areas.__getitem__)[:MOST_CLASSES]):
        sweep = sweep_scores(scored.scores[:, code].copy(), scored.belongs_to(code), scored.weights)
        yield ClassCurves(label=evidence.classes.labels[code], **_roc_and_pr(sweep, most))


def _roc_and_pr(sweep: Sweep, most: int) -> dict[str, Any]:
    roc, pr = _points(sweep, most, "fpr", "tpr"), _points(sweep, most, "recall", "precision")
    return {"roc": RocCurve(**roc), "pr": PrCurve(**pr)}


def _points(sweep: Sweep, most: int, *names: str) -> dict[str, list[Any]]:
    """The first two scores are the axes."""
    everywhere = sweep.counts(slice(None))
    across, up = (CLASS_SCORE[each].compute(everywhere) for each in names[:2])
    kept = thin(across, up, most)
    values = {each: listed(CLASS_SCORE[each].compute(everywhere[kept])) for each in names}
    return values | {"threshold": listed(sweep.thresholds(kept))}


def passages(report: Report) -> Iterator[Passage]:
    """For the documents without pictures. A page has its gallery on this topic instead."""
    if report.curves:
        said = "Curves: HTML draws them, and so do the charts roc and pr."
        yield Passage(Topic.CURVES, [Paragraph([Cell(said)])])


def charts(reports: Sequence[Report]) -> Iterator[Chart]:
    yield from _of_positive_class(reports)
    by_class = [report for report in reports if report.curves and report.curves.per_class]
    for number, report in enumerate(by_class, 1):
        yield from _of_classes(report, f"-{number}" if number > 1 else "")


def _of_positive_class(reports: Sequence[Report]) -> Iterator[Chart]:
    roc, pr, gain, prevalence = [], [], [], None
    for report in reports:
        curves = report.curves
        if not (curves and curves.roc and curves.pr and curves.gain):
            continue
        dot = _dot(report, "fpr", "recall")
        roc.append(Series(_with_area(report, "AUC", "roc_auc"), [_roc_line(curves.roc)], dot))
        dot = _dot(report, "recall", "precision")
        pr.append(Series(_with_area(report, "AP", "average_precision"), [_steps(curves.pr)], dot))
        line = defined_points(curves.gain.selection_rate, curves.gain.recall)
        gain.append(Series(legend(report.name), [line]))
        prevalence = curves.pr.precision[-1]
    if not roc:
        return
    note = "Dashed is guessing."
    if any(series.dots for series in roc):
        note = "Dashed is guessing; the dot is the threshold."
    yield Chart("roc", "ROC curve", FPR, RECALL, roc, DIAGONAL, note)
    guessing = defined_points([0, 1], [prevalence, prevalence])
    yield Chart("pr", "Precision and recall", RECALL, PRECISION, pr, guessing, note)
    flagged = Axis("Share of rows flagged")
    yield Chart("gain", "Gain", flagged, RECALL, gain, DIAGONAL, "Dashed is guessing.")


def _of_classes(report: Report, suffix: str) -> Iterator[Chart]:
    assert report.curves and report.curves.per_class and report.ranking and report.ranking.per_class
    areas = {each.label: each for each in report.ranking.per_class}
    curves, note = report.curves.per_class, "Each class against the rest."
    if len(curves) > MOST_LINES:
        curves = sorted(curves, key=lambda each: areas[each.label].average_precision or inf)
        note = f"The {MOST_LINES} classes with the lowest AP, each against the rest."
    roc, pr = [], []
    for each in curves[:MOST_LINES]:
        label, own = fit(name(each.label).text, 20), areas[each.label]
        roc.append(Series(legend(label, "AUC", own.roc_auc), [_roc_line(each.roc)]))
        pr.append(Series(legend(label, "AP", own.average_precision), [_steps(each.pr)]))
    whose = f": {fit(name(report.name).text, 16)}" if report.name else ""
    yield Chart(f"roc{suffix}", f"ROC curves{whose}", FPR, RECALL, roc, DIAGONAL, note)
    yield Chart(f"pr{suffix}", f"Precision and recall{whose}", RECALL, PRECISION, pr, [], note)


def _roc_line(curve: RocCurve) -> Points:
    return defined_points(curve.fpr, curve.tpr)


def _steps(curve: PrCurve) -> Points:
    """As average precision sums it: a straight line between points would flatter."""
    across = [recall for step in pairwise(curve.recall) for recall in step]
    up = [precision for precision in curve.precision[1:] for _ in range(2)]
    return defined_points(across, up)


def _with_area(report: Report, words: str, score: str) -> str:
    # With a column per class, the report's areas are means over the classes.
    if report.ranking and not report.ranking.per_class:
        return legend(report.name, words, getattr(report.ranking, score))
    return legend(report.name)


def _dot(report: Report, across: str, up: str) -> Points:
    """The report's own counts lie on the curve only if a threshold made them."""
    if not (report.threshold and report.binary):
        return []
    return defined_points([getattr(report.binary, across)], [getattr(report.binary, up)])


def _threshold_rows(reply: Reply) -> Iterator[Row]:
    for report in reply.models():
        if (curves := report.curves) and curves.roc and curves.pr:
            yield from (model_of(report) | row for row in _at_thresholds(curves.roc, curves.pr))
        for each in (curves and curves.per_class) or ():
            whose = model_of(report) | {"label": each.label}
            yield from (whose | row for row in _at_thresholds(each.roc, each.pr))


def _at_thresholds(roc: RocCurve, pr: PrCurve) -> Iterator[Row]:
    """The ROC curve's points, whose counts follow from the share of positives."""
    share = pr.precision[-1] or 0
    found, alarms = (np.nan_to_num(np.array(each, float)) for each in (roc.tpr, roc.fpr))
    counts = Counts(
        tp=found * share,
        fp=alarms * (1 - share),
        fn=(1 - found) * share,
        tn=(1 - alarms) * (1 - share),
    )
    columns = [listed(CLASS_SCORE[each].compute(counts)) for each in AT_THRESHOLDS]
    for threshold, *values in zip(roc.threshold, *columns, strict=True):
        yield {"threshold": threshold, **dict(zip(AT_THRESHOLDS, values, strict=True))}


NEEDS = "The curves need y_score, and in Python curves=True."
ANALYSIS = Analysis(
    compute=compute,
    passages=passages,
    charts=charts,
    chart_needs=dict.fromkeys(["roc", "pr", "gain", "thresholds"], NEEDS),
    tables={"thresholds": _threshold_rows},
)
