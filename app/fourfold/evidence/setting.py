"""What all models and groups of a job share: its classes, and its options as the formulas need."""

from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from fourfold.dataset.classes import Classes
from fourfold.dataset.dataset import Dataset
from fourfold.dataset.prepare import Prepared
from fourfold.errors import InputError, show
from fourfold.metrics.class_scores import CLASS_SCORES
from fourfold.metrics.counts import Floats
from fourfold.metrics.prices import CellPrices, OutcomePrices, Prices, RowPrices
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.metrics.score import ClassScore
from fourfold.record import record
from fourfold.schemas.options import Options
from fourfold.schemas.paths import ScorePath
from fourfold.schemas.rules import OutcomeCosts


@record
class Setting:
    """The classes and options that every model and group of a job is scored by."""

    classes: Classes
    options: Options
    sampled: bool
    class_scores: list[ClassScore]
    """Those that reports show."""
    arguments: dict[str | None, object]
    """What a formula is given, by the option that its score `needs`."""

    @classmethod
    def of(cls, prepared: Prepared) -> "Setting":
        classes, options = prepared.classes, prepared.options
        if options.prevalence is not None:
            classes.require_positive("prevalence")
        named = set(options.named_scores())
        shown = [
            s for s in CLASS_SCORES if s.default or s in named or (s.needs and options.supplies(s))
        ]
        if classes.background is not None:
            shown = [score for score in shown if score.ignores_true_negatives]
        arguments: dict[str | None, object] = {
            "ordinal": _positions(prepared) if options.ordinal else None,
            "costs": None if options.costs is None else _prices(prepared),
        }
        sampled = prepared.dataset.weights.sampled or options.missing_truth == "estimate"
        return cls(classes, options, sampled, [with_option(s, options) for s in shown], arguments)

    def class_of(self, path: ScorePath, code: int | None = None) -> int | None:
        """The one class that a score is about. `code` names it for `per_class`."""
        if path.spec.about == "positive_class":
            return self.classes.positive
        return code if path.spec.about == "each_class" else None

    def argument(self, needs: str | None, rows: Dataset) -> Any:
        """What a formula is given for these rows, which may have prices of their own."""
        given = self.arguments.get(needs)
        if rows.costs and isinstance(given, OutcomePrices):
            return RowPrices(given, rows.costs)
        return given


def with_option(score: ClassScore, options: Options) -> ClassScore:
    """The score with the option that its formula needs filled in."""
    if not score.needs:
        return score
    option = {score.needs: getattr(options, score.needs)}
    return replace(score, compute=partial(score.compute, **option))


def formula_of(path: ScorePath, setting: Setting) -> ClassScore:
    """A class score, as the formula of a class's counts that it is in this section."""
    score = with_option(CLASS_SCORE[path.score.name], setting.options)
    adjust, needs = path.spec.adjust, path.spec.needs
    if adjust is None or needs is None:
        return score
    option = getattr(setting.options, needs)
    # Adjusted counts are not numbers of trials, so the score's own method gives way to the default.
    return replace(score, compute=lambda c: score.compute(adjust(c, option)), interval=None)


def _positions(prepared: Prepared) -> Floats:
    """Where each class stands, for the distance between two."""
    classes, y_true = prepared.classes, prepared.dataset.y_true
    if classes.size > len(classes):
        complaint = (
            "needs a distance for every row, and one with no answer has none. Leave ordinal out, "
            "or give those rows the class that you would fall back on."
        )
        raise InputError("conflicting_options", complaint, "ordinal")
    if prepared.options.listed is not None:
        unlisted = np.flatnonzero(classes.named[classes.listed :])
        if len(unlisted):
            missing = show(classes.labels[classes.listed + unlisted[0]])
            complaint = f"must give every class a place when ordinal is true, but lacks {missing}."
            raise InputError("unknown_label", complaint, "labels")
        return np.arange(len(classes), dtype=np.float64)
    place = {label: index for index, label in enumerate(y_true.categories)}
    if y_true.ordinal and place.keys() >= set(classes.labels):
        return np.array([place[label] for label in classes.labels], np.float64)
    if isinstance(classes.labels[0], str):
        complaint = "is required with ordinal and text labels: list them from lowest to highest."
        raise InputError("missing_field", complaint, "labels")
    # Subtract as integers, which keeps huge neighbouring values apart.
    return np.array([int(label) - int(classes.labels[0]) for label in classes.labels], np.float64)


def _prices(prepared: Prepared) -> Prices:
    costs, classes, dataset = prepared.options.costs, prepared.classes, prepared.dataset
    prices: Prices
    if isinstance(costs, OutcomeCosts):
        given = costs.tp, costs.fp, costs.fn, costs.tn
        each = [price if isinstance(price, float) else 0.0 for price in given]
        prices = OutcomePrices(classes.require_positive("costs"), *each)
        each = RowPrices(prices, dataset.costs).extremes()
    else:
        if classes.size > len(classes):
            complaint = (
                "has no price for a row with no answer. Price fn and fp, or give such rows "
                "a label of their own."
            )
            raise InputError("conflicting_options", complaint, "costs")
        cells: dict[tuple[int, int], float] = {}
        for index, entry in enumerate(costs or ()):
            actual = classes.find(entry.actual, "costs", index, "actual")
            cell = actual, classes.find(entry.predicted, "costs", index, "predicted")
            if cell in cells:
                raise InputError("invalid_value", "prices a cell a second time.", "costs", index)
            cells[cell] = entry.cost
        prices, each = CellPrices(cells), list(cells.values())
    weight = dataset.weights.total(len(dataset))
    if not isfinite(2 * weight * max(map(abs, each), default=0)):
        raise InputError("invalid_number", "are too large to add up. Scale them.", "costs")
    return prices
