"""An interval for each score, and when those are not to be trusted."""

import numpy as np

from fourfold.evidence.slice import Evidence
from fourfold.report.reports import Report
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings, some_labels
from fourfold.services.sections import intervals

FEW_ROWS = 5
FEW_CLUSTERS, FEW_WITH_MISTAKES = 30, 10


def compute(evaluation: Evaluation) -> Fields:
    model = evaluation.evidence.model
    sections = model.sections if model.rows.has_labels else ["traffic", "agreement"]
    [found] = intervals(evaluation.evidence.slice, sections)
    return (
        {"confidence_level": evaluation.options.confidence_level, "intervals": found}
        if found
        else {}
    )


def findings(evaluation: Evaluation, report: Report) -> Findings:
    if not evaluation.evidence.model.rows.has_labels:
        return
    if report.intervals:
        yield from _about_few_rows(evaluation.evidence)
        yield from _about_few_clusters(evaluation.evidence)
    elif evaluation.options.alpha:
        cause = "the threshold was chosen on these rows"
        if report.n is None:
            cause = "weighted matrices do not tell how many rows they hold"
        yield "no_intervals", f"There are no intervals, because {cause}."


def _about_few_rows(evidence: Evidence) -> Findings:
    few, classes = evidence.true_rows < FEW_ROWS, evidence.classes
    if evidence.model.predicts:
        few &= evidence.averaged | (np.arange(classes.size) == classes.positive)
    if few.any():
        yield (
            "few_rows",
            f"Fewer than {FEW_ROWS} rows truly belong to {some_labels(evidence, few)}. Intervals "
            "are wide there, and averages over such classes are biased.",
        )


def _about_few_clusters(evidence: Evidence) -> Findings:
    if not evidence.model.is_clustered:
        return
    rows, clusters = evidence.sample.rows, evidence.sample.clusters
    count = int(clusters.max()) + 1
    cause = f"There are only {count} clusters" if count < FEW_CLUSTERS else None
    if count == 1:
        cause = "There is only one cluster"
    if cause is None and evidence.model.predicts and not rows.is_multilabel:
        wrong, each = evidence.sample.is_wrong, rows.weights.rows_each()
        mistakes = np.bincount(clusters, wrong if each is None else wrong * each)
        if 0 < (erring := np.count_nonzero(mistakes)) < FEW_WITH_MISTAKES:
            cause = f"Only {erring} of the {count:,} clusters hold a mistake"
        elif mistakes.sum() ** 2 < FEW_WITH_MISTAKES * np.sum(mistakes**2):
            cause = f"Most mistakes lie in a few of the {count:,} clusters"
    if cause:
        yield "few_clusters", f"{cause}, so intervals may hold the truth less often than they say."


ANALYSIS = Analysis(needs="nothing", compute=compute, findings=findings)
