"""A gate's checks, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fourfold.render.blocks import MOST_ROWS, Heading, Paragraph, Table
from fourfold.render.flat import Row, ends_of, flat_value
from fourfold.render.scores import short
from fourfold.render.text import Cell, counted, group_name, in_full, name, number
from fourfold.report.reports import Reply
from fourfold.report.sections import CheckResult, Gate
from fourfold.schemas.paths import path_named

# The most urgent first.
STATUS_WORDS = {
    "fail": "failed",
    "inconclusive": "inconclusive",
    "skipped": "skipped",
    "pass": "passed",
}


def gate_status(gate: Gate) -> tuple[Heading, Paragraph]:
    heading = Heading([Cell("Gate: "), Cell(gate.status, "status")])
    counts = Counter[str](check.status for check in gate.checks)
    parts = [
        f"{counts[status]:,} {word}" for status, word in STATUS_WORDS.items() if counts[status]
    ]
    tally = f"{counted(len(gate.checks), 'check')}: {', '.join(parts) or 'nothing to test'}."
    return heading, Paragraph([Cell(tally)], is_soft=True)


def check_table(checks: Sequence[CheckResult], most: int = MOST_ROWS, named: bool = False) -> Table:
    rows = [
        [
            Cell(check.status, "status"),
            name(check.model),
            Cell(_demand(check), aside=_why(check)),
            _where(check),
            _value(check),
        ]
        for check in sorted(checks, key=_urgency)
    ]
    table = Table("", ("Status", "Model", "Check", "For", "Value"), rows, style="gate")
    if not named:
        table = table.without("Model")
    return table.capped("most urgent checks", most)


def own_table(gate: Gate) -> Table:
    """The champion's checks, which must not be taken for the comparison's gate."""
    table = check_table(gate.checks)
    note = f"These do not decide the comparison's gate. {table.note}".strip()
    return replace(table, title="Checks on the champion", note=note)


def _urgency(check: CheckResult) -> tuple[int, float]:
    is_difference = check.max_drop is not None or check.max_gap is not None
    size = abs(check.value or 0) if is_difference and check.status == "fail" else 0
    return list(STATUS_WORDS).index(check.status), -size


def _demand(check: CheckResult) -> str:
    path = path_named(check.score)
    if check.min_ratio is not None:
        demand = f"≥ {in_full(check.min_ratio)} × the reference group's"
    elif check.max_gap is not None:
        demand = f"may differ by at most {in_full(check.max_gap)}"
    elif check.max_drop is not None:
        worse, better = "drop", "rise"
        if path and path.score.better == "lower":
            worse, better = "rise", "drop"
        demand = f"may {worse} by at most" if check.max_drop >= 0 else f"must {better} by at least"
        demand += f" {in_full(abs(check.max_drop))}"
    else:
        ends = ("≥", check.min), ("≤", check.max)
        demand = " and ".join(f"{sign} {in_full(end)}" for sign, end in ends if end is not None)
    return f"{short(path) if path else check.score} {demand}{', by value' if check.by else ''}"


def _why(check: CheckResult) -> str:
    if check.rows_needed is None:
        return check.reason or ""
    where = "in all" if check.each is None else "in this group"
    return f"{check.reason} It needs about {check.rows_needed:,} rows {where}."


def _where(check: CheckResult) -> Cell:
    where = [] if check.label is None else [name(check.label).text]
    if check.each is not None:
        where.append(group_name(check.each, check.group).text)
    return Cell(", ".join(where), "name") if where else Cell("all rows")


def _value(check: CheckResult) -> Cell:
    if check.value is not None and check.min_ratio is not None:
        cell = number(check.value, check.interval)
        return replace(cell, text=f"{cell.text} × reference")
    if check.value is None or (check.max_drop is None and check.max_gap is None):
        return number(check.value, check.interval)
    cell = number(check.value, check.interval, "+")
    other = "reference" if check.max_drop is None else "champion"
    return replace(cell, text=f"{cell.text} vs {other}")


def check_rows(reply: Reply) -> Iterator[Row]:
    for check in reply.gate.checks if reply.gate else ():
        row = {name: flat_value(value) for name, value in vars(check).items() if name != "interval"}
        yield row | ends_of("value", check.interval)
