"""The two replies: a report on one model, and a comparison of several."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from fourfold.errors import InputError
from fourfold.report.diagnosis import Mistake, WeakSpot
from fourfold.report.scores import (
    Agreement,
    AtPrevalence,
    Averages,
    Calibration,
    ClassScores,
    Intervals,
    Overall,
    Ranking,
    Traffic,
)
from fourfold.report.section import Section
from fourfold.report.sections import (
    Abstention,
    Comparison,
    Confusion,
    ConfusionMatrix,
    Curves,
    DecisionCurve,
    Finding,
    Gate,
    RowCounts,
    SliceReport,
    Source,
    ThresholdUsed,
)
from fourfold.schemas.paths import PATHS

Format = Literal["json", "text", "html", "markdown", "svg"]
TableName = Literal[
    "confusion_matrix",
    "thresholds",
    "per_class",
    "slices",
    "checks",
    "differences",
    "weak_spots",
    "mistakes",
    "regressions",
]


class Output(NamedTuple):
    """How a reply is wanted."""

    format: Format = "json"
    chart: str = ""

    @property
    def has_pictures(self) -> bool:
        return self.format == "html" or (self.format == "svg" and self.chart not in ("", "matrix"))


class Plot(str):
    """A chart's SVG, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return "<A chart as SVG. Show it in a notebook, or call save(path).>"

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() not in ("", ".svg"):
            raise InputError("invalid_value", "must end in .svg, since the chart is SVG.", "path")
        Path(path).write_text(self, "utf-8")


class Reply(Section):
    gate: Gate | None = None
    """A comparison's is over all challengers, and each challenger's report holds its share."""
    source: Source | None = None
    """Present when the rows came from a table."""

    def __repr__(self) -> str:
        return self._document("text")

    # Hidden from type checkers, which would otherwise accept any misspelt name.
    if not TYPE_CHECKING:
        # Python would iterate by asking for the scores 0, 1 and so on.
        __iter__ = None

        def __getattr__(self, name: str) -> Any:
            message = f"A report has no attribute {name!r}."
            if path := PATHS.get(name):
                if path.section == "binary" and "binary" not in vars(self) and path.score.bounded:
                    path = PATHS[f"{'macro' if 'overall' in vars(self) else 'micro'}.{name}"]
                if self.task == "entities" and path.section == "overall":
                    path = PATHS["micro.f1"]
                place = f" or report.{path}" if path.section in vars(self) else ""
                message += f' Use report["{path}"]{place}.'
            raise AttributeError(message, name=name, obj=self)

    def _repr_html_(self) -> str:
        return self._document("notebook")

    def to_text(self) -> str:
        """What `print` shows."""
        return self._document("text")

    def to_html(self) -> str:
        """One self-contained page."""
        return self._document("html")

    def to_markdown(self) -> str:
        return self._document("markdown")

    def to_svg(self, chart: str = "") -> str:
        """The confusion matrix as a heat map, or another chart by name, such as `roc`."""
        return self._document("svg", chart)

    def plot(self, chart: str = "") -> Plot:
        """The confusion matrix, or a chart such as `roc`, for a notebook or to be saved."""
        return Plot(self.to_svg(chart))

    def render(self, format: Format, chart: str = "") -> bytes:
        if chart and format != "svg":
            raise InputError("conflicting_options", "has no effect unless format is svg.", "chart")
        return self.to_json() if format == "json" else self._document(format, chart).encode()

    def _document(self, format: str, chart: str = "") -> str:
        from fourfold.documents import document_of

        return document_of(self, format, chart)

    @property
    def passed(self) -> bool | None:
        """Whether the gate passed; None without one."""
        return None if self.gate is None else self.gate.status == "pass"

    def models(self) -> list["Report"]:
        """The report on each model."""
        raise NotImplementedError

    def challenges(self) -> list[Comparison]:
        """Each challenger against the champion. A report on one model has none."""
        return []

    def metrics(self, intervals: bool = False, groups: bool = False) -> dict[str, float]:
        """Flat, as in `{"binary.recall": 0.8}`, and without what is undefined.

        `intervals` adds keys such as `binary.recall_low`, and `groups` such as
        `slices.region.north.binary.recall`.
        """
        from fourfold.render.flat import metrics

        return metrics(self.models(), intervals, groups)

    def table(self, name: TableName) -> Any:
        """An Arrow table, with a row for each cell, threshold, class, group, check and so on."""
        from fourfold.documents import table_of

        return table_of(self, name)


class Report(Reply):
    """The confusion matrix and its scores. Numbers are never rounded."""

    name: str | None = None
    """The model's, in a comparison."""
    task: Literal["binary", "multiclass", "multilabel", "entities"]
    n: int | None = None
    """The rows or sentences scored; the sum of `count` where given. Absent for weighted
    matrices."""
    row_counts: RowCounts | None = None
    traffic: Traffic | None = None
    threshold: ThresholdUsed | None = None
    # Declared again for its place in the JSON, which follows the order here.
    gate: Gate | None = None
    confusion_matrix: ConfusionMatrix | None = None
    overall: Overall | None = None
    binary: ClassScores | None = None
    """The positive class against all others."""
    per_class: list[ClassScores] | None = None
    """One entry per label, in matrix order."""
    macro: Averages | None = None
    """Every class counts the same."""
    micro: Averages | None = None
    """The scores of all classes' counts added up."""
    weighted: Averages | None = None
    """Every class counts by its support."""
    samples: Averages | None = None
    """Multilabel: the mean over rows. A row with no labels and none predicted scores 1."""
    at_prevalence: AtPrevalence | None = None
    agreement: Agreement | None = None
    top_confusions: list[Confusion] | None = None
    """The commonest mistakes, at most 10."""
    ranking: Ranking | None = None
    calibration: Calibration | None = None
    curves: Curves | None = None
    decision_curve: DecisionCurve | None = None
    abstention: Abstention | None = None
    confidence_level: float | None = None
    intervals: Intervals | None = None
    slices: list[SliceReport] | None = None
    weak_spots: list[WeakSpot] | None = None
    """With `features`: at most ten, the strongest first. Noise gives an empty list."""
    mistakes: list[Mistake] | None = None
    findings: list[Finding]
    """Most important first."""

    def models(self) -> list["Report"]:
        return [self]

    def __getitem__(self, score: str) -> Any:
        """A score by any name that a gate takes, such as `f1`, `macro.f1` or `per_class.f1`."""
        from fourfold.render.lookup import path_in, score_at

        return score_at(self, path_in(self, score))


class ComparisonReport(Reply):
    """A report for each model, and each challenger against the champion."""

    comparisons: list[Comparison]
    reports: list[Report]

    def models(self) -> list[Report]:
        return self.reports

    def challenges(self) -> list[Comparison]:
        return self.comparisons

    def __getitem__(self, score: str) -> dict[str | None, Any]:
        """Each model's score, by its name."""
        return {report.name: report[score] for report in self.reports}
