"""What `print` shows: the gate, the headline, the matrix and the findings, on one screen."""

from collections.abc import Sequence

from fourfold.documents.gates import check_table, gate_status
from fourfold.documents.lead import (
    findings_of_challengers,
    headlines,
    other_findings,
    summary,
    urgent_findings,
)
from fourfold.documents.outline import lead_of, title_of
from fourfold.documents.versus import thresholds, verdict_table, worse_table
from fourfold.render.blocks import Paragraph
from fourfold.render.plain import (
    grid_lines,
    headline_lines,
    matrix_lines,
    sentence_lines,
    table_lines,
)
from fourfold.render.text import Cell, Sentence, counted
from fourfold.report.reports import Reply, Report
from fourfold.services.analyses.matrix import confusion_table
from fourfold.services.analyses.matrix_picture import heat_map

MOST_LINES = 25
MOST_ROWS, MOST_CLASSES = 3, 6
IN_FULL = "See to_markdown() or to_html() for the whole report."


def brief(reply: Reply) -> str:
    reports, comparisons = reply.models(), reply.challenges()
    facts = summary(reports[0], with_threshold=not comparisons)
    parts = [sentence_lines([Cell(f"{title_of(reply)}: "), *facts]), _gate(reply)]
    parts.append([line for each in urgent_findings(reply) for line in sentence_lines(each, "! ")])
    if comparisons:
        parts[0] += sentence_lines(thresholds(reports))
        parts.append(table_lines(verdict_table(comparisons, reports), MOST_ROWS))
        if (worse := worse_table(comparisons)).rows:
            parts.append(table_lines(worse, MOST_ROWS))
    else:
        for block in lead_of(reports[0]):
            if isinstance(block, Paragraph):
                parts[0] += sentence_lines(block.words)
        parts += [headline_lines(headlines(reports[0])), _matrix(reports[0])]

    parts = [part for part in parts if part]
    # A blank line follows each part.
    room = MOST_LINES - sum(len(part) + 1 for part in parts)
    parts.append(_findings(findings_of_challengers(comparisons) + other_findings(reply), room))
    gap = "\n\n" if sum(len(part) + 1 for part in parts) <= MOST_LINES + 1 else "\n"
    return gap.join("\n".join(part) for part in parts)


def _gate(reply: Reply) -> list[str]:
    if reply.gate is None:
        return []
    status, tally = gate_status(reply.gate)
    lines = sentence_lines([*status.words, Cell(". "), *tally.words])
    if unmet := [check for check in reply.gate.checks if check.status != "pass"]:
        table = check_table(unmet, len(unmet), named=len(reply.challenges()) > 1)
        column = table.head.index("Check")
        rows = [list(row) for row in table.rows[:MOST_ROWS]]
        # The reasons are too long for a row, so only that of the most urgent check is given.
        reason = rows[0][column].aside
        for row in rows:
            row[column] = Cell(row[column].text)
        first, *others = grid_lines(rows)
        lines += [first, *sentence_lines([Cell(reason)], "  "), *others]
    return lines


def _matrix(report: Report) -> list[str]:
    if report.confusion_matrix is None:
        return []
    if len(report.confusion_matrix.labels) <= MOST_CLASSES:
        return matrix_lines(heat_map(report))
    table = confusion_table((report.top_confusions or [])[:MOST_ROWS])
    return table_lines(table, MOST_ROWS) if table.rows else []


def _findings(found: Sequence[Sentence], room: int) -> list[str]:
    """The first, and as many more as fit. Each is whole, since half a remedy may mislead."""
    lines: list[str] = []
    for shown, finding in enumerate(found):
        own = sentence_lines(finding, "- ")
        if lines and len(lines) + len(own) >= room:
            return [*lines, f"And {counted(len(found) - shown, 'more finding')}. {IN_FULL}"]
        lines += own
    return [*lines, IN_FULL]
