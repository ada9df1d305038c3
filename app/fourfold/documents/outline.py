"""The order in which a page and a Markdown comment give the passages of the analyses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fourfold.documents.gates import check_table, gate_status, own_table
from fourfold.documents.lead import (
    findings_of,
    findings_of_challengers,
    headlines,
    interval_methods,
    made_from,
    other_findings,
    some_names,
    source_table,
    summary,
    urgent_findings,
)
from fourfold.documents.versus import (
    difference_charts,
    difference_table,
    group_tables,
    thresholds,
    verdict_heading,
    verdict_sentence,
    verdict_table,
    worse_table,
)
from fourfold.render.blocks import (
    Block,
    Bullets,
    Gallery,
    Heading,
    Headlines,
    Paragraph,
    Passage,
    Topic,
)
from fourfold.render.plot import Chart
from fourfold.render.text import Cell, Sentence, counted, name
from fourfold.report.reports import ComparisonReport, Reply, Report
from fourfold.report.sections import Comparison
from fourfold.services.analyses import ANALYSES
from fourfold.version import __version__

ORDER = (
    *(Topic.LEAD, Topic.MATRIX, Topic.CLASSES, Topic.TRENDS, Topic.SPOTS, Topic.CURVES),
    *(Topic.SCORES, Topic.GROUPS, Topic.MISTAKES),
)
# With names cut short, these keep the lead to about a screen, and far from the limit on size.
LEAD_ROWS, LEAD_FINDINGS, FOLDED_CHECKS = 6, 3, 50


def title_of(reply: Reply) -> Sentence:
    title = Cell("Model comparison" if reply.challenges() else "Classifier report")
    files = reply.source.files if reply.source else []
    return [title, Cell(" of "), *some_names(files)] if files else [title]


def all_charts(reply: Reply) -> list[Chart]:
    drawn = [chart for analysis in ANALYSES for chart in analysis.charts(reply.models())]
    return [*difference_charts(reply.challenges()), *drawn]


def page(reply: Reply) -> Iterator[Passage]:
    if isinstance(reply, ComparisonReport):
        yield from _comparison_page(reply)
    else:
        [report] = reply.models()
        yield from _of_report(report, [*_beside_pictures(report), *_galleries([report])])
    yield from _source(reply)


def comment(reply: Reply) -> Iterator[Passage]:
    if isinstance(reply, ComparisonReport):
        yield from _comparison_comment(reply)
        yield from _folded([Cell("Files, options and methods")], _source(reply))
    else:
        [report] = reply.models()
        yield from _of_report(report, _passages(report))
        yield from _source(reply)


def _passages(report: Report) -> list[Passage]:
    return [passage for analysis in ANALYSES for passage in analysis.passages(report)]


def _beside_pictures(report: Report) -> list[Passage]:
    return [passage for passage in _passages(report) if passage.topic is not Topic.CURVES]


def _lead_in(passages: Iterable[Passage]) -> list[Block]:
    return [block for each in passages if each.topic is Topic.LEAD for block in each.blocks]


def _galleries(reports: Sequence[Report]) -> list[Passage]:
    charts: defaultdict[Topic, list[Chart]] = defaultdict(list)
    for analysis in ANALYSES:
        charts[analysis.gallery] += analysis.charts(reports)
    return [Passage(topic, [Gallery(topic.value, own)]) for topic, own in charts.items()]


def _changes(comparison: Comparison, reports: Sequence[Report]) -> list[Passage]:
    verdicts = [Passage(Topic.VERDICTS, [table]) for table in group_tables(comparison, reports[0])]
    return verdicts + [p for analysis in ANALYSES for p in analysis.changes(comparison, reports)]


def _in_order(passages: Iterable[Passage], order: Sequence[Topic] = ORDER) -> list[Passage]:
    return sorted(passages, key=lambda passage: order.index(passage.topic))


def _folded(fold: Sentence, passages: Iterable[Passage]) -> list[Passage]:
    return [replace(passage, fold=fold) for passage in passages]


def _source(reply: Reply) -> Iterator[Passage]:
    if reply.source:
        yield Passage(Topic.SOURCE, [source_table(reply.source)])
    if methods := interval_methods(reply):
        yield Passage(Topic.SOURCE, [Paragraph([Cell(methods)], is_soft=True)])
    version = reply.source.version if reply.source else __version__
    credit = f"Made by fourfold {version}. Numbers are rounded here; the JSON has them in full."
    yield Passage(Topic.SOURCE, [Paragraph([Cell(credit)], is_soft=True)])


def _opening(reply: Reply) -> Iterator[Block]:
    reports, challengers = reply.models(), len(reply.challenges())
    yield Heading(title_of(reply), "title")
    yield Paragraph(summary(reports[0], with_threshold=not challengers), is_soft=True)
    if reply.source:
        yield Paragraph(made_from(reply.source), is_soft=True)
    if challengers:
        yield Paragraph(thresholds(reports), is_soft=True)
    if reply.gate:
        yield from gate_status(reply.gate)
    yield Bullets(urgent_findings(reply), "urgent")
    if reply.gate:
        yield check_table(reply.gate.checks, named=challengers > 1)


def _of_report(report: Report, passages: list[Passage]) -> Iterator[Passage]:
    lead = _lead_in(passages)
    yield Passage(Topic.LEAD, [*_opening(report), *lead, Headlines(list(headlines(report)))])
    if found := other_findings(report):
        heading = Heading([Cell("Findings")], "implied")
        yield Passage(Topic.FINDINGS, [heading, Bullets(found, "findings")])
    yield from _in_order(each for each in passages if each.topic is not Topic.LEAD)


def _comparison_page(reply: ComparisonReport) -> Iterator[Passage]:
    reports, lead = reply.reports, list(_opening(reply))
    for each in reply.comparisons:
        lead += [verdict_heading(each), Paragraph([Cell(verdict_sentence(each, reports))])]
        lead.append(Bullets(findings_of([each]), "findings"))
    lead.append(Bullets(other_findings(reply), "findings"))
    lead.append(Gallery("", list(difference_charts(reply.comparisons))))
    yield Passage(Topic.LEAD, lead)

    for each in reply.comparisons:
        heading = Heading([name(each.model), Cell(", score by score")])
        differences = Passage(Topic.DIFFERENCES, [heading, difference_table(each, reports)])
        order = (Topic.DIFFERENCES, Topic.VERDICTS, Topic.SPOTS, *ORDER)
        yield from _in_order([differences, *_changes(each, reports)], order)
    yield from _in_order(_galleries(reports))
    for report in reports:
        heading = Heading([Cell(f"{_role(report, reply)}: "), name(report.name)], "model")
        facts = Paragraph(summary(report), is_soft=True)
        yield Passage(Topic.FACTS, [heading, facts, Headlines(list(headlines(report)))])
        yield from _champions_checks(report, reply)
        yield from _in_order(_beside_pictures(report))


def _comparison_comment(reply: ComparisonReport) -> Iterator[Passage]:
    """It leads with the decision, and folds the rest away."""
    reports, comparisons = reply.reports, reply.comparisons
    yield from (Passage(Topic.LEAD, [block]) for block in _decision(reply))
    changes = [_changes(each, reports) for each in comparisons]
    yield from (passage for own in changes for passage in own if passage.topic is Topic.SPOTS)
    found = other_findings(reply)
    passages = [Passage(Topic.FINDINGS, [Bullets([each], "findings")]) for each in found]
    yield from _folded([Cell(counted(len(found), "finding"))], passages)
    if reply.gate:
        checks = check_table(reply.gate.checks, FOLDED_CHECKS, named=len(comparisons) > 1)
        yield Passage(Topic.CHECKS, [checks], [Cell("The gate's checks")])

    for each, own in zip(comparisons, changes, strict=True):
        fold = [name(each.model), Cell(" against "), name(each.against), Cell(", in full")]
        said = Bullets(findings_of([each]), "findings")
        yield Passage(Topic.DIFFERENCES, [said, difference_table(each, reports)], fold)
        yield from _folded(fold, (passage for passage in own if passage.topic is not Topic.SPOTS))
    for report in reports:
        fold = [Cell(f"{_role(report, reply)} "), name(report.name)]
        yield Passage(Topic.FACTS, [Paragraph(summary(report))], fold)
        yield from _folded(fold, _in_order(_passages(report)))
        yield from _folded(fold, _champions_checks(report, reply))


def _decision(reply: ComparisonReport) -> Iterator[Block]:
    comparisons, has_several = reply.comparisons, len(reply.comparisons) > 1
    yield Heading(title_of(reply), "title")
    if reply.gate:
        yield from gate_status(reply.gate)
    yield Bullets(urgent_findings(reply), "urgent", LEAD_ROWS)
    if reply.gate and (unmet := [check for check in reply.gate.checks if check.status != "pass"]):
        yield check_table(unmet, LEAD_ROWS, named=has_several)
    yield verdict_table(comparisons, reply.reports)
    yield Bullets(findings_of_challengers(comparisons), "findings", LEAD_FINDINGS)
    if (worse := worse_table(comparisons)).rows:
        yield worse.capped("main changes", LEAD_ROWS)
    else:
        in_groups = ", nor is the deciding one in any group" if comparisons[0].slices else ""
        yield Paragraph([Cell(f"On all rows no score is clearly worse{in_groups}.")])
    yield Paragraph(summary(reply.reports[0], with_threshold=False))
    yield Paragraph(thresholds(reply.reports))


def _role(report: Report, reply: ComparisonReport) -> str:
    return "Champion" if report is reply.reports[0] else "Challenger"


def _champions_checks(report: Report, reply: ComparisonReport) -> Iterator[Passage]:
    if report.gate and report is reply.reports[0]:
        yield Passage(Topic.SCORES, [own_table(report.gate)])
