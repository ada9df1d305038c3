"""Whether the model agrees with several raters as well as they do with each other."""

from collections.abc import Iterator, Sequence

from fourfold.evidence.slice import Slice
from fourfold.render.blocks import Paragraph, Passage, Topic
from fourfold.render.scores import explained, explained_rows, interval_of
from fourfold.render.text import Cell, percent
from fourfold.report.reports import Report
from fourfold.report.scores import Agreement
from fourfold.schemas.paths import PATHS
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.sections import sections_of

SECTION = "agreement"


def agreement(groups: Slice) -> Sequence[Agreement | None]:
    rows = list(map(len, groups.counts.ratings)) if SECTION in groups.model.sections else []
    return sections_of(Agreement, groups, SECTION, n=rows)


def compute(evaluation: Evaluation) -> Fields:
    if evaluation.prepared.dataset.raters:
        evaluation.require(PATHS["agreement.alpha"], "raters", "predicted labels, or a threshold,")
    return {SECTION: agreement(evaluation.evidence.slice)[0]}


def passages(report: Report) -> Iterator[Passage]:
    if not (own := report.agreement):
        return
    if own.with_model is not None and own.between_raters is not None:
        said = (
            f"The model agrees with a rater {percent(own.with_model, 3)} of the time, and two "
            f"raters with each other {percent(own.between_raters, 3)}. {_verdict(report, own)}"
        )
        yield Passage(Topic.LEAD, [Paragraph([Cell(said)])])
    yield from explained("Agreement", explained_rows(report, SECTION))


def _verdict(report: Report, own: Agreement) -> str:
    if not (ends := interval_of(report, PATHS["agreement.difference"])):
        how = "at least as good as" if (own.difference or 0) >= -1e-12 else "short of"
        return f"On these rows it is {how} one more rater; without intervals, that may be chance."
    if ends[0] >= 0:
        return "So it is at least as good as one more rater."
    if ends[1] < 0:
        return "So it falls short of one more rater."
    return f"So it may be as good as one more rater, or up to {-100 * ends[0]:.2g} points short."


ANALYSIS = Analysis(needs="nothing", compute=compute, passages=passages)
