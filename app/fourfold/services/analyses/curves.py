"""The ROC, precision-recall and gain curves of the positive class."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from fourfold.metrics.ranking import thin
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.render.plot import DIAGONAL, Axis, Chart, Points, Series, defined_points, legend
from fourfold.report.reports import Report
from fourfold.report.section import listed
from fourfold.report.sections import Curves, GainCurve, PrCurve, RocCurve
from fourfold.services.analysis import Analysis, Evaluation, Fields


def compute(evaluation: Evaluation) -> Fields:
    evidence, options = evaluation.evidence, evaluation.options
    if not (options.curves and "ranking" in evidence.model.sections):
        return {}
    sweep = evidence.sample.scored.sweep
    everywhere = sweep.counts(slice(None))

    def points(*names: str) -> dict[str, list[Any]]:
        """The first two scores are the axes."""
        formulas = {name: CLASS_SCORE[name].compute for name in names}
        kept = thin(
            formulas[names[0]](everywhere), formulas[names[1]](everywhere), options.max_points
        )
        values = {name: listed(formula(everywhere[kept])) for name, formula in formulas.items()}
        return values | {"threshold": listed(sweep.thresholds(kept))}

    curves = Curves(
        roc=RocCurve(**points("fpr", "tpr")),
        pr=PrCurve(**points("recall", "precision")),
        gain=GainCurve(**points("selection_rate", "recall", "lift")),
    )
    return {"curves": curves}


def charts(reports: Sequence[Report]) -> Iterator[Chart]:
    swept = [(report, report.curves) for report in reports if report.curves]
    if not swept:
        return
    note = "Dashed is guessing."
    if any(report.threshold for report, _ in swept):
        note = "Dashed is guessing; the dot is the threshold."
    recall = Axis("Recall")
    roc = [_roc(report, curves.roc) for report, curves in swept]
    yield Chart("roc", "ROC curve", Axis("False positive rate"), recall, roc, DIAGONAL, note)

    pr = [_precision_recall(report, curves.pr) for report, curves in swept]
    prevalence = swept[0][1].pr.precision[-1]
    guessing = defined_points([0, 1], [prevalence, prevalence])
    yield Chart("pr", "Precision and recall", recall, Axis("Precision"), pr, guessing, note)

    gain = [
        Series(
            legend(report.name), [defined_points(curves.gain.selection_rate, curves.gain.recall)]
        )
        for report, curves in swept
    ]
    flagged = Axis("Share of rows flagged")
    yield Chart("gain", "Gain", flagged, recall, gain, DIAGONAL, "Dashed is guessing.")


def _roc(report: Report, curve: RocCurve) -> Series:
    line = defined_points(curve.fpr, curve.tpr)
    return Series(_with_area(report, "AUC", "roc_auc"), [line], _dot(report, "fpr", "recall"))


def _precision_recall(report: Report, curve: PrCurve) -> Series:
    """In steps, as average precision sums it: a straight line between points would flatter."""
    across = [recall for step in pairwise(curve.recall) for recall in step]
    up = [precision for precision in curve.precision[1:] for _ in range(2)]
    words = _with_area(report, "AP", "average_precision")
    return Series(words, [defined_points(across, up)], _dot(report, "recall", "precision"))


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


ANALYSIS = Analysis(
    compute=compute,
    charts=charts,
    chart_needs=dict.fromkeys(["roc", "pr", "gain"], 'The curves need y_score and "curves": true.'),
)
