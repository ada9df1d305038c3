"""The replies that are not reports."""

from typing import Literal, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from fourfold.errors import Remedy

documented = with_config(ConfigDict(use_attribute_docstrings=True))


@documented
class GlossaryEntry(TypedDict):
    name: str
    aliases: list[str]
    formula: str
    meaning: str
    range: list[float | None]
    """The lowest and highest value; null where there is no bound."""
    direction: Literal["higher", "lower", "neither"]
    """Which way is better."""
    undefined_when: str
    has_interval: bool
    """With `confidence_level`, and as the difference between two models."""
    sections: list[str]
    """The parts of a report that can hold it."""


class Glossary(TypedDict):
    scores: list[GlossaryEntry]


ColumnKind = Literal["text", "integers", "decimals", "dates", "ids", "lists", "other"]


@documented
class ColumnPreview(TypedDict):
    name: str
    kind: ColumnKind
    """Judged from its first rows. Free text counts as `ids`."""
    first: list[str]
    """Its first five cells, cut short."""
    values: NotRequired[list[str]]
    """Its distinct values, if there are at most 200."""
    separator: NotRequired[str]
    """If its text seems to hold several labels per row: what joins them, or `[` for lists."""
    entities: NotRequired[bool]
    """Present if it seems to hold tags such as `B-PER`."""


@documented
class Likely(TypedDict):
    """Columns that seem meant for a field, mostly by their names. Evaluating never uses these."""

    y_true: NotRequired[str]
    y_pred: NotRequired[str]
    y_score: NotRequired[list[str]]
    y_confidence: NotRequired[str]
    raters: NotRequired[list[str]]
    id: NotRequired[str]
    outputs: list[str]
    """Every column that seems to come from a model."""


@documented
class TablePreview(TypedDict):
    """A file's columns."""

    rows: int
    columns: list[ColumnPreview]
    sheet: NotRequired[str]
    """The one shown: that asked for, or else the longest."""
    sheets: NotRequired[list[str]]
    likely: NotRequired[Likely]


class Health(TypedDict):
    status: Literal["ok"]
    version: str


@documented
class Problem(TypedDict):
    """An error, as RFC 9457 describes."""

    title: str
    status: int
    code: str
    """A stable name for the kind of error."""
    field: NotRequired[str]
    """Where in the request the fault lies."""
    detail: str
    """What is wrong, and what to do about it."""
    remedies: NotRequired[list[Remedy]]
    """Choices for a person. Each is right if what its label says is true."""
