"""Where scores were cut into predictions."""

from fourfold.render.text import percent
from fourfold.report.reports import Report
from fourfold.schemas.rules import ThresholdRule
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings


def compute(evaluation: Evaluation) -> Fields:
    return {"threshold": evaluation.evidence.model.threshold}


def findings(evaluation: Evaluation, report: Report) -> Findings:
    if not evaluation.evidence.model.predicts:
        yield (
            "threshold_needed",
            "Raw scores have no default threshold, so there is no confusion matrix. "
            "Send threshold or y_pred to get one.",
        )
    rule = evaluation.options.threshold
    if report.threshold and isinstance(rule, ThresholdRule):
        flattered = "it"
        message = f"The threshold {report.threshold.value} was chosen on these rows"
        if rule.guarantee:
            [(path, wanted)], flattered = rule.constraints(), "the scores shown"
            has_dropped = report.row_counts and report.row_counts.missing_prediction
            rows = "rows that get a score" if has_dropped else "rows like these"
            message = (
                f"With {percent(rule.guarantee)} confidence, {path.score.name} is {wanted} on new "
                f"{rows}. {message}"
            )
        message += f", which flatters {flattered}."
        if evaluation.options.missing_truth == "estimate":
            message += " It is the best of those that leave no part of a stratum without a label."
        advice = "To judge it, send it as a number with rows that it has not seen."
        yield "threshold_fitted", f"{message} {advice}"


ANALYSIS = Analysis(needs="nothing", compute=compute, findings=findings)
