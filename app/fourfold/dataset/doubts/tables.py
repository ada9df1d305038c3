"""Doubts about a table's other rows and columns."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.case import ENOUGH_ROWS, Case, Suspicion
from fourfold.errors import Fix, Path, shorten, show
from fourfold.labels import TOTALS, Label, fold

# Orange writes each column's type and role under its name.
DESCRIPTIONS = {"discrete", "continuous", "class", "meta"}
LEAST_TOTAL = 40


def summary_row(case: Case) -> Iterator[Suspicion]:
    dataset = case.dataset
    for matrix, label in dataset.origin.margins.items():
        if label not in (case.options.listed or ()):
            what = f"ends in a row and a column, {show(label)}, that add up the others."
            yield Suspicion(matrix, what, "Remove both, and that label.")
    if ("y_true",) not in dataset.origin.columns or dataset.is_multilabel or len(dataset) < 3:
        return

    columns, last = dataset.label_columns(), len(dataset) - 1
    if path := _totals_in(case):
        what = f"is {show(_cell(columns[path], last))}, in what looks like a row of totals."
        yield Suspicion((*path, last), what, "Remove that row, and any subtotals.")
    for row in (0, 1):
        cells = [_cell(column, row) for column in columns.values()]
        describes = all(str(cell) in DESCRIPTIONS - case.vouched for cell in cells)
        if describes and _is_only_in(dataset.y_true, row):
            what = f"is {show(cells[0])}, in a row that seems to describe the columns."
            yield Suspicion(
                ("y_true", row), what, "Remove the rows between the header and the data."
            )


def _totals_in(case: Case) -> Path | None:
    """The field whose last label gives that row away as the totals."""
    columns, amounts = case.dataset.label_columns(), case.dataset.weights.values
    unvouched = {path: c for path, c in columns.items() if _cell(c, -1) not in case.vouched}
    for path, column in unvouched.items():
        label = _cell(column, -1)
        if _word(label) in {*TOTALS, "all"} and _adds_up(case, label):
            return path
        is_named = _word(label) in TOTALS and not _may_be_class(label, len(case.dataset))
        if is_named and all(map(_ends_like_totals, columns.values())):
            return path
    # A last row that is not called "total" needs more proof: few or small counts add up by chance.
    is_telling = amounts is not None and len(amounts) > 4 and amounts[-1] >= LEAST_TOTAL
    ends_apart = is_telling and all(_is_only_in(column, -1) for column in columns.values())
    sums_the_counts = ends_apart and _adds_up(case, _cell(case.dataset.y_true, -1))
    if sums_the_counts or _are_sums(columns.values()):
        return next(iter(unvouched), None)
    return None


def _adds_up(case: Case, label: Label) -> bool:
    """Whether the last count is the sum of the rest, less any margins that share its label."""
    amounts = case.dataset.weights.values
    if amounts is None:
        return False
    columns = case.dataset.label_columns().values()
    margins = np.any([c.rows_with([value == label for value in c.values]) for c in columns], axis=0)
    total = amounts[~margins].sum()
    if _may_be_class(label, total):
        return False
    # The margins along each axis add up to the total as well.
    in_margins = np.isclose(amounts[margins].sum(), total * np.arange(1, 4), atol=0).any()
    return bool(in_margins and np.isclose(amounts[-1], total, atol=0))


def _may_be_class(label: Label, rows: float) -> bool:
    """In a few rows, a class called "total" comes last by chance. Tools write "Total"."""
    return str(label).islower() and rows < ENOUGH_ROWS


def _cell(column: Labels, row: int) -> Any:
    return column.values[column.codes[row]]


def _word(label: object) -> str:
    return fold(str(label)).rstrip(":")


def _ends_like_totals(column: Labels) -> bool:
    """Beside an ordinary label, "total" is a class like any other."""
    label = _cell(column, -1)
    word = _word(label)
    is_ordinary = word.isalpha() and word not in TOTALS
    return label is None or (not is_ordinary and _is_only_in(column, -1))


def _is_only_in(column: Labels, row: int) -> bool:
    return int(np.count_nonzero(column.codes == column.codes[row])) == 1


def _are_sums(columns: Iterable[Labels]) -> bool:
    """Whether the last row adds up columns of 0s and 1s, as a spreadsheet's would."""
    for column in columns:
        total = _cell(column, -1)
        if set(column.values) - {total} != {0, 1} or total == 2:
            return False
        if np.count_nonzero(column.codes == column.values.index(1)) != total:
            return False
    return True


def unused_column(case: Case) -> Iterator[Suspicion]:
    dataset, unused = case.dataset, case.dataset.origin.unused
    if "sample_weight" in unused and not dataset.weights.sampled:
        what = "is a column of the table, but no row was weighted by it."
        yield _unused("sample_weight", what, can_be_used=dataset.weights.values is None)
    columns = [*dataset.label_columns().values(), *dataset.slices.values()]
    if "count" not in unused or dataset.weights.values is not None or not any(case.predicted()):
        return
    # Grouped rows are all distinct, so they cannot outnumber the combinations of values.
    combinations = np.prod([float(len(column.values)) for column in columns])
    if 1 < len(dataset) <= combinations:
        keys = np.column_stack([column.codes for column in columns])
        # The first 1,000 rows usually show a repeat, which saves sorting them all.
        if all(len(np.unique(part, axis=0)) == len(part) for part in (keys[:1000], keys)):
            what = "is a column of the table, and the rows look grouped, but each was counted once."
            yield _unused("count", what, can_be_used=True)


def _unused(field: str, what: str, can_be_used: bool) -> Suspicion:
    fixes = [Fix("Use that column", {field: field})] if can_be_used else []
    return Suspicion((field,), what, f"To use it, name it as {field}.", fixes)


def ids_disagree(case: Case) -> Iterator[Suspicion]:
    if found := case.dataset.origin.other_order:
        name, what = found
        fix = Fix(f"Match the rows by {shorten(name)}", {"id": name, "by_position": None})
        remedy = "Name that column as id, in place of by_position."
        yield Suspicion(("by_position",), what, remedy, [fix])


def repeated_items(case: Case) -> Iterator[Suspicion]:
    if found := case.dataset.origin.repeated:
        name, items, times = found
        what = (
            f"is not set, but the column {show(name)} holds {items:,} values {times:,} times each, "
            "always with one true label. If those rows repeat one item, as repeated "
            "cross-validation does, intervals would be far too narrow."
        )
        fix = Fix(f"Rows with one {shorten(name)} are one item", {"cluster": name})
        yield Suspicion(("cluster",), what, "Name that column as cluster.", [fix])
