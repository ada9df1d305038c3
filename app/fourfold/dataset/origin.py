"""Where rows came from, so that an error can name a file's line and a report its source."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field, replace
from typing import Self

import numpy as np

from fourfold.errors import InputError, Path, show
from fourfold.labels import Label, fold
from fourfold.metrics.counts import Mask
from fourfold.record import record
from fourfold.schemas.roles import SETS_OF_COLUMNS


@record
class TableColumn:
    names: tuple[str, ...]
    place: Callable[[int], str] | None
    """From a row to words such as "on line 7". A data frame's rows go by their index."""


@record
class Origin:
    columns: Mapping[Path, TableColumn] = field(default_factory=dict)
    """For the fields that came from a table."""
    unused: frozenset[str] = frozenset()
    """The folded names of a table's other columns."""
    margins: Mapping[Path, Label] = field(default_factory=dict)
    """For each matrix that seems to end in its margins, its last label."""
    other_order: tuple[str, str] | None = None
    """The column that shows tables joined by position to be out of step, and a sentence on how."""
    repeated: tuple[str, int, int] | None = None
    """An unused column that seems to name items with several rows: how many, and how often each."""
    positive_label: str = ""
    """As typed in a form, where it is text whatever the labels are."""
    holds_masks: bool = False
    """Whether `flatten` made the rows from numbers, whose overlap is read as IoU and Dice."""
    kept: Mask | None = None
    """The rows that remain of those read."""
    numbers_rows: bool = True
    """False once identical rows have been counted together, since an index then names none."""
    findings: Mapping[str, str] = field(default_factory=dict)
    """What a report should say of its input: a message for each code."""

    def noting(self, findings: Mapping[str, str]) -> Self:
        return replace(self, findings={**self.findings, **findings}) if findings else self

    @contextmanager
    def placing(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.placed(error) from None

    def placed(self, error: InputError) -> InputError:
        """The error with its index among the rows kept changed to the row sent, or a line."""
        at = _row_step(error.path)
        if at is None:
            return error
        path, row = error.path[:at], int(error.path[at])
        if not self.numbers_rows:
            placed = error.moved(*path)
            placed.message = placed.about(f"A row of {placed.field}")
            return placed
        if self.kept is not None:
            row = int(np.flatnonzero(self.kept)[row])
        column = self.columns.get(path)
        if column is None or column.place is None:
            return error.moved(*path, row, *error.path[at + 1 :])
        placed = error.moved(*path)
        subject = str(path[-1] if path[0] == "models" else placed.field)
        if len(column.names) == 1 and fold(column.names[0]) != subject:
            subject += f" (the column {show(column.names[0])})"
        placed.message = placed.about(f"{subject} {column.place(row)}")
        return placed


def _row_step(path: Path) -> int | None:
    """Which step of a path is a row's index: the last of `models[1].y_pred[7]`, for example."""
    if not path or path[0] in ("matrices", "require", "cross"):
        return None
    # In these fields, the second step picks a model or a column.
    start = 2 if path[0] in ("models", "costs", *SETS_OF_COLUMNS) else 1
    for step in range(start, len(path)):
        if type(path[step]) is int:
            return step
    return None
