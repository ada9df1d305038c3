"""What an analysis is, and what it is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from fourfold.dataset.prepare import Prepared
from fourfold.errors import InputError
from fourfold.evidence.features import NamedFeature, feature_of, most_values
from fourfold.evidence.model import Model, models_of
from fourfold.evidence.setting import Setting
from fourfold.evidence.slice import Evidence
from fourfold.record import lazy, record
from fourfold.render.blocks import Passage, Topic
from fourfold.render.flat import Row
from fourfold.render.plot import Chart
from fourfold.report.reports import Reply, Report
from fourfold.report.sections import Comparison
from fourfold.schemas.options import Options
from fourfold.schemas.paths import ScorePath
from fourfold.services.findings import Noticed
from fourfold.services.slices import Sliced, sliced

Fields = dict[str, object]
"""Of a report or a comparison. One that is None or left out does not apply."""


@record
class Evaluation:
    """One model of a job, as an analysis is given it."""

    prepared: Prepared
    evidence: Evidence
    features: Sequence[NamedFeature]
    models: Sequence[Model]
    """All of the job's."""

    @property
    def options(self) -> Options:
        return self.prepared.options

    def require(self, path: ScorePath, option: str, needed: str) -> None:
        """Refuses an option that asks for a score which no model of the job can give."""
        if not any(path.score in model.sections.get(path.section, ()) for model in self.models):
            raise InputError("conflicting_options", f"needs {needed} for {path}.", option)

    @lazy
    def slices(self) -> list[Sliced]:
        return sliced(self.evidence, self.prepared.dataset.slices)


def evaluations_of(prepared: Prepared) -> list[Evaluation]:
    dataset = prepared.dataset
    features = [
        feature_of(name, column, dataset.weights.values, most_values(len(dataset.features)))
        for name, column in dataset.features.items()
    ]
    models = models_of(dataset, Setting.of(prepared))
    return [Evaluation(prepared, Evidence.of(model), features, models) for model in models]


def _no_fields(*_: object) -> Fields:
    return {}


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """All that fourfold does about one part of a report. Each step may be left out."""

    needs: Literal["nothing", "some_labels", "every_stratum"] = "every_stratum"
    """What it takes to compute its fields and findings, where many rows have no label. Only the
    values that `Evidence` gives are null by themselves if they need a stratum without labels."""
    compute: Callable[[Evaluation], Fields] = _no_fields
    findings: Callable[[Evaluation, Report], Iterable[Noticed]] = _nothing
    """The report has every field but these."""
    passages: Callable[[Report], Iterable[Passage]] = _nothing
    """What documents show of one model."""
    charts: Callable[[Sequence[Report]], Iterable[Chart]] = _nothing
    """Each with a line for every model."""
    gallery: Topic = Topic.CURVES
    chart_needs: Mapping[str, str] = field(default_factory=dict)
    """By the name of a chart or a table, what to tell someone who asks for it in vain."""
    tables: Mapping[str, Callable[[Reply], Iterable[Row]]] = field(default_factory=dict)
    """The rows of `report.table(name)`."""
    compare: Callable[[Evaluation, Evidence], Fields] = _no_fields
    """The fields of a challenger's comparison with the champion, whose evidence is given."""
    changes: Callable[[Comparison, Sequence[Report]], Iterable[Passage]] = _nothing
    """What documents show of those fields."""

    def applies_to(self, evidence: Evidence) -> bool:
        if self.needs == "nothing":
            return True
        return evidence.model.rows.has_labels and (
            self.needs == "some_labels" or evidence.is_complete
        )
