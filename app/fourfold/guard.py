"""Refusing what is too large before it is allocated. Readers and the plan ask here."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from fourfold.errors import InputError
from fourfold.settings import MIB, Limits

# The working memory of one score or weight, with the copies made on the way to a report.
BYTES_PER_NUMBER = 48
SECONDS_PER_CELL_READ = 1e-7
GROUP_THE_ROWS = "Group identical rows and send them with count"


class Cost(NamedTuple):
    """What a step is expected to take."""

    seconds: float
    memory: float


def raise_the(limit: str) -> str:
    return f"Or raise FOURFOLD_MAX_{limit}."


@dataclass(frozen=True)
class Guard:
    limits: Limits
    make_room: Callable[[Cost], None] = lambda cost: None
    """Told of each step before it starts. A server may hold the step back, or end the job."""

    def fits(self, cost: Cost) -> bool:
        limits = self.limits
        return cost.memory <= limits.max_work_bytes and cost.seconds <= limits.max_work_seconds

    def admit(self, cost: Cost, remedy: str = f"{GROUP_THE_ROWS}.") -> None:
        if self.fits(cost):
            return self.make_room(cost)
        budget = self.limits.max_work_seconds
        needs = f"{ceil(cost.seconds):,} s of work, and the limit is {budget:g}"
        limit = "WORK_SECONDS"
        if cost.memory > (most := self.limits.max_work_bytes):
            needs = f"{cost.memory / MIB:,.0f} MiB of memory, and the limit is {most / MIB:,.0f}"
            limit = "WORK_BYTES"
        raise InputError("too_much_work", f"This needs about {needs}. {remedy} {raise_the(limit)}")

    def check_rows(self, rows: int) -> None:
        if not rows:
            raise InputError("empty_input", "is empty. Send at least one value.")
        if rows > self.limits.max_rows:
            complaint = f"has {rows:,} rows; the limit is {self.limits.max_rows:,}."
            raise InputError("too_many_rows", f"{complaint} {GROUP_THE_ROWS}. {raise_the('ROWS')}")

    def check_distinct(self, count: int, groups: bool = False) -> None:
        """The distinct values of a column of labels, or of a slice."""
        if groups and count > self.limits.max_groups:
            complaint = f"holds more than {self.limits.max_groups:,} groups. Use coarser ones."
            raise InputError("too_many_groups", f"{complaint} {raise_the('GROUPS')}")
        if not groups and count > self.limits.max_classes:
            raise InputError(
                "too_many_classes",
                f"brings the classes to more than {self.limits.max_classes:,}. "
                "Are the columns swapped, or were row ids sent? Probabilities go in y_score. "
                + raise_the("CLASSES"),
            )

    def check_table(self, rows: int, labels: int, numbers: int) -> None:
        """The rows of a file, of which so many columns of labels and of numbers will be read."""
        by_rows = min(self.limits.max_rows, 4 * self.limits.max_rows // max(labels, 1))
        by_bytes = self.limits.max_work_bytes // max(BYTES_PER_NUMBER * numbers + labels, 1)
        if rows > (most := min(by_rows, by_bytes)):
            message = (
                f"The file has {rows:,} rows or more; the limit for these columns is {most:,}. "
                f"{GROUP_THE_ROWS}. {raise_the('ROWS' if most == by_rows else 'WORK_BYTES')}"
            )
            raise InputError("too_many_rows", message, "file")
        cells = rows * (labels + numbers)
        self.make_room(Cost(cells * SECONDS_PER_CELL_READ, 8 * cells))

    def check_items(self, items: int, effort: int = 1, size: int = BYTES_PER_NUMBER) -> None:
        """The values inside a column's lists. Each takes as long to read as `effort` cells."""
        if items > (most := self.limits.max_work_bytes // size):
            message = f"A column's lists come to more than {most:,} values. Send fewer rows."
            raise InputError("too_many_values", f"{message} {raise_the('WORK_BYTES')}")
        self.make_room(Cost(items * effort * SECONDS_PER_CELL_READ, 8 * items))

    def check_inflated(self, size: int, bodies: int = 1) -> None:
        """What a file unpacks to, against so many times the limit on a body."""
        if size > (most := bodies * self.limits.max_body_bytes):
            message = f"The file comes to more than {most:,} bytes. Send fewer rows or columns."
            raise InputError("body_too_large", f"{message} {raise_the('BODY_BYTES')}", "file")
        self.make_room(Cost(size * SECONDS_PER_CELL_READ, size))
