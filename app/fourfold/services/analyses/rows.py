"""What became of the rows that were missing or ignored, in the whole and in each group."""

import numpy as np

from fourfold.dataset.dataset import IGNORED, MISSING_PREDICTION, MISSING_TRUTH, REASONS
from fourfold.errors import show, show_some
from fourfold.evidence.slice import Evidence
from fourfold.metrics.counts import Floats
from fourfold.metrics.tally import Weights, sum_by, tally
from fourfold.report.reports import Report
from fourfold.report.sections import RowCounts, SliceReport
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings
from fourfold.services.slices import Sliced


def row_counts(evidence: Evidence, by_reason: Floats | None = None) -> RowCounts | None:
    """`by_reason` is a group's own count of what became of its rows."""
    model = evidence.model
    if not model.setting.options.counts_rows or evidence.n is None:
        return None
    if by_reason is None:
        gone = model.rows.left_out
        by_reason = sum_by(gone.reason, REASONS, gone.counts) if gone else np.zeros(REASONS)
    no_truth, no_prediction, ignored = map(
        int, by_reason[[MISSING_TRUTH, MISSING_PREDICTION, IGNORED]]
    )
    sent = evidence.n + no_truth + no_prediction + ignored
    if model.prediction.unanswered is not None and evidence.n:
        rows = evidence.sample.rows
        blank = np.asarray(rows.predictions[0].unanswered)
        no_prediction += rows.weights.rows_where(blank)
    return RowCounts(
        sent=sent, missing_truth=no_truth, missing_prediction=no_prediction, ignored=ignored
    )


def with_row_counts(report: SliceReport, sliced: Sliced) -> SliceReport:
    model = sliced.groups.model
    if not model.setting.options.counts_rows:
        return report
    by_reason = np.zeros((len(sliced.groups), REASONS))
    if gone := model.rows.left_out:
        columns = gone.slices[sliced.by].codes, gone.reason
        cells, totals = tally(columns, by_reason.shape, Weights(gone.counts))
        by_reason[cells] = totals.weight
    for group, evidence, own in zip(report.groups, sliced.groups, by_reason, strict=True):
        group.row_counts = row_counts(evidence, own)
    return report


def findings(evaluation: Evaluation, report: Report) -> Findings:
    counts, setting = report.row_counts, evaluation.evidence.model.setting
    if counts is None or not report.n:
        return
    fate = "left out"
    if setting.options.missing_prediction == "wrong":
        # Where a row truly has no labels, predicting none is right.
        is_multilabel = setting.classes.task == "multilabel"
        fate = "scored as predicting no label" if is_multilabel else "scored as wrong"
    parts = [
        f"{rows:,} {words}"
        for rows, words in (
            (
                0 if setting.options.estimates else counts.missing_truth,
                "with no true label left out",
            ),
            (counts.ignored, "with an ignored label left out"),
            (counts.missing_prediction, f"with no prediction {fate}"),
        )
        if rows
    ]
    if not parts:
        return
    message = f"Of the {counts.sent:,} rows sent: {', '.join(parts)}."
    is_blank = counts.missing_prediction and fate == "scored as wrong"
    if is_blank and setting.classes.positive is not None:
        message += " A row with no prediction is no false alarm: if negative, it counts among TN."
    for sliced in evaluation.slices:
        pairs = zip(sliced.grouping.values, sliced.groups, strict=True)
        if emptied := [value for value, group in pairs if group.n == 0]:
            named = [value for value in emptied if value is not None]
            which = [show_some(named)] if named else []
            which += ["empty"] if None in emptied else []
            message += f" No row is scored where {show(sliced.by)} is {' or '.join(which)}."
            break
    yield "rows_not_scored", message


def compute(evaluation: Evaluation) -> Fields:
    return {"row_counts": row_counts(evaluation.evidence)}


ANALYSIS = Analysis(needs="nothing", compute=compute, findings=findings)
