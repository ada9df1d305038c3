"""The sections that say where a model fails."""

from typing import Any

from fourfold.labels import Label
from fourfold.report.scores import Amount
from fourfold.report.section import Section

End = int | float | str | None


# This declares `from: End = None`, which is no valid Python.
HasFrom: Any = type(
    "HasFrom", (Section,), {"__annotations__": {"from": End}, "from": None}, nullable=["from"]
)


class Condition(HasFrom, Section, nullable=("value", "to")):  # type: ignore[misc]
    """A feature has `value` (null for missing), or lies between `from` and `to`.

    A range includes both ends, and a null end is open. Dates and times are in ISO 8601.
    """

    feature: str
    value: Label | float | None = None
    to: End = None

    @property
    def from_(self) -> Any:
        return getattr(self, "from")


class WeakSpot(Section):
    """Rows on which a score is reliably worse than on all others."""

    score: str
    where: list[Condition]
    n: int
    """The rows that meet the conditions."""
    out_of: int
    """Those of them that the score is a share of: positives for recall, negatives for FPR."""
    value: float
    """The score there; in a comparison's own list, challenger minus champion."""
    elsewhere: float
    champion: float | None = None
    challenger: float | None = None
    p_value: float
    """Adjusted for every candidate that was tried."""


class Mistake(Section, nullable=("predicted",)):
    """A row that the model gets wrong."""

    id: Label
    """From `id`, or else the row's place among those sent, counted from 0."""
    place: str | None = None
    """Where it stands in a file that has no `id`, such as `line 7`."""
    span: list[int] | None = None
    """An entity's first token in its sentence, and the one after its last, counted from 0."""
    actual: Label | list[Label]
    predicted: Label | list[Label] | None
    score: float | None = None
    """The positive class's; with a column per class or `y_confidence`, the predicted label's."""
    cost: float | None = None
    """Its part of `overall.cost`."""
    count: Amount | None = None
    actual_omitted: int | None = None
    """How many labels `actual` leaves out. It lists at most 20, and prefers the missed ones."""
    predicted_omitted: int | None = None
    """How many labels `predicted` leaves out. It lists at most 20, and prefers the false ones."""
