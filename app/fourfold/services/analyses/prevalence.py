"""The precision and NPV to expect where positives are more or less common than in these rows."""

from collections.abc import Iterator

from fourfold.render.blocks import Passage
from fourfold.render.scores import explained, explained_rows
from fourfold.report.reports import Report
from fourfold.report.scores import AtPrevalence
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.sections import sections_of

SECTION = "at_prevalence"


def compute(evaluation: Evaluation) -> Fields:
    prevalence = evaluation.options.prevalence
    [section] = sections_of(
        AtPrevalence, evaluation.evidence.slice, SECTION, prevalence=[prevalence]
    )
    return {SECTION: section}


def passages(report: Report) -> Iterator[Passage]:
    if report.at_prevalence:
        title = f"At a prevalence of {report.at_prevalence.prevalence:g}"
        yield from explained(title, explained_rows(report, SECTION))


ANALYSIS = Analysis(needs="some_labels", compute=compute, passages=passages)
