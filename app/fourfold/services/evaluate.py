"""The report on one model: each analysis in turn."""

from collections.abc import Sequence

from fourfold.dataset.prepare import Prepared
from fourfold.evidence.unanswered import Unanswered
from fourfold.report.reports import Report
from fourfold.report.scores import add_overlap_names
from fourfold.report.sections import Gate
from fourfold.services.analyses import ANALYSES, OF_SCORES
from fourfold.services.analysis import Analysis, Evaluation, Fields, evaluations_of
from fourfold.services.findings import Noticed, by_importance
from fourfold.services.gate import judge_gates
from fourfold.services.gate_targets import Subject


def evaluate(prepared: Prepared) -> Report:
    [evaluation], gate = evaluations_of(prepared), None
    if checks := prepared.options.require:
        subject = Subject(evaluation.evidence, 0, prepared.dataset.slices)
        [gate] = judge_gates(checks, [subject], Unanswered(prepared, [evaluation.evidence]))
    return report_on(evaluation, gate)


def scores_alone(prepared: Prepared) -> Report:
    """For a search or a training loop, which reads numbers and no findings."""
    [evaluation] = evaluations_of(prepared)
    return _computed(evaluation, OF_SCORES, None)


def report_on(evaluation: Evaluation, gate: Gate | None) -> Report:
    evidence, model = evaluation.evidence, evaluation.evidence.model
    analyses = [each for each in ANALYSES if not model.traffic or each.applies_to(evidence)]
    report = _computed(evaluation, analyses, gate)
    found: list[Noticed] = list(model.rows.origin.findings.items())
    for analysis in analyses:
        found += analysis.findings(evaluation, report)
    report.findings = by_importance(found)
    return report


def _computed(evaluation: Evaluation, analyses: Sequence[Analysis], gate: Gate | None) -> Report:
    evidence, model = evaluation.evidence, evaluation.evidence.model
    fields: Fields = dict.fromkeys(Report.__annotations__)
    fields.update(name=model.prediction.name, task=evidence.classes.task, n=evidence.n, gate=gate)
    for analysis in analyses:
        fields |= analysis.compute(evaluation)
    report = Report.of({name: value for name, value in fields.items() if value is not None})
    if model.rows.origin.holds_masks:
        add_overlap_names(report)
    return report
