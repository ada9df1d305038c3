"""Where scores were cut into predictions."""

from fourfold.report.reports import Report
from fourfold.services.analysis import Analysis, Fields, Study
from fourfold.services.findings import Findings


def compute(study: Study) -> Fields:
    return {"threshold": study.evidence.model.threshold}


def findings(study: Study, report: Report) -> Findings:
    if not study.evidence.predicts:
        yield (
            "threshold_needed",
            "Raw scores have no default threshold, so there is no confusion matrix. "
            "Send threshold or y_pred to get one.",
        )
    if report.threshold and study.evidence.model.is_fitted:
        yield (
            "threshold_fitted",
            f"The threshold {report.threshold.value} was chosen on these rows, which "
            "flatters it. To judge it, send it as a number with rows that it has not seen.",
        )


ANALYSIS = Analysis(needs="nothing", compute=compute, findings=findings)
