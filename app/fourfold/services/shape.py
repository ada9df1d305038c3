"""The sizes of a job, which are all that its time and memory depend on."""

from dataclasses import dataclass

import numpy as np

from fourfold.dataset.columns import Column, Labels
from fourfold.dataset.dataset import Prediction
from fourfold.dataset.prepare import Prepared
from fourfold.evidence.features import MOST_CODES, most_values
from fourfold.metrics.sweep import flagged_at
from fourfold.schemas.rules import Check, ThresholdRule
from fourfold.services.matrix_sections import DENSE_BY_DEFAULT

SAMPLE_ROWS = 1000


@dataclass(frozen=True, slots=True)
class Shape:
    rows: int
    tags: int
    """True and predicted, if rows have several labels."""
    classes: int
    models: int
    columns: int
    """Of scores, over all models."""
    scored_models: int
    groups: dict[str, int]
    """By slice."""
    weighted: bool
    sampled: bool
    intervals: bool
    clustered: bool
    has_rule: bool
    dense_cells: int
    checks: list[Check]
    features: list[int]
    """About how many levels each has."""
    lists_rows: bool
    """Whether rows are looked at one by one, for their costs or to list mistakes."""

    @classmethod
    def of(cls, prepared: Prepared) -> "Shape":
        dataset, classes, options = prepared.dataset, prepared.classes, prepared.options
        models = dataset.predictions
        columns = [each.score_columns or int(each.y_confidence is not None) for each in models]
        is_small = options.matrix_format is None and classes.listed <= DENSE_BY_DEFAULT
        is_dense = not dataset.is_multilabel and (is_small or options.matrix_format == "dense")
        tags = 0
        if dataset.is_multilabel:
            tags = len(dataset.y_true.codes) + _predicted_tags(models[0])
        return cls(
            rows=len(dataset),
            tags=tags,
            classes=len(classes),
            models=len(models),
            columns=sum(columns),
            scored_models=len(columns) - columns.count(0),
            groups={by: len(column.values) for by, column in dataset.slices.items()},
            weighted=dataset.weights.values is not None,
            sampled=dataset.weights.sampled,
            intervals=bool(options.alpha),
            clustered=dataset.clusters is not None,
            has_rule=isinstance(options.threshold, ThresholdRule),
            dense_cells=is_dense * classes.listed**2 * (2 if options.normalize else 1),
            checks=options.require or [],
            features=[_levels(each, len(dataset.features)) for each in dataset.features.values()],
            lists_rows=bool(dataset.costs or options.mistakes),
        )

    @property
    def splits(self) -> list[int]:
        """The groups of each pass over the rows: the whole, then each slice."""
        return [1, *self.groups.values()]

    @property
    def passes(self) -> int:
        return len(self.splits)

    @property
    def sets(self) -> int:
        return sum(self.splits)

    def all_cells(self, tables_each: int = 1) -> int:
        return sum(self.cells(groups * tables_each) for groups in self.splits)

    def cells(self, tables: int) -> int:
        """The most that can be occupied when the rows are counted into so many matrices."""
        return 0 if self.tags else min(self.rows, tables * self.classes**2)


def _levels(column: Column, features: int) -> int:
    held = len(column.values)
    if not isinstance(column, Labels):
        held = min(len(np.unique(column.values[:: held // SAMPLE_ROWS + 1])), MOST_CODES)
    return min(held, most_values(features)) + 2


def _predicted_tags(model: Prediction) -> int:
    if model.y_pred is not None:
        return len(model.y_pred.codes)
    if model.y_score is None or model.cut is None:
        return 0
    if isinstance(model.cut, ThresholdRule):
        return model.y_score.size
    return int(np.count_nonzero(flagged_at(model.cut, model.y_score)))
