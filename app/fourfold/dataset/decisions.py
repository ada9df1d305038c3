"""From a model's scores to the labels that they stand for."""

import numpy as np

from fourfold.dataset.classes import Classes
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Prediction
from fourfold.metrics.sweep import flagged_at
from fourfold.schemas.rules import ThresholdRule


def takes_highest(given: Prediction, classes: Classes) -> bool:
    """Whether its prediction is the class with the highest score, and needs no threshold."""
    has_columns = given.y_score is not None and given.y_score.ndim == 2
    return has_columns and classes.task != "multilabel"


def decided(
    given: Prediction, classes: Classes, cut: float | list[float] | ThresholdRule | None
) -> Labels | None:
    """None for scores whose threshold is not settled."""
    if given.y_pred is not None or given.y_score is None:
        return given.y_pred
    if takes_highest(given, classes):
        return Labels(given.y_score.argmax(axis=1), classes.labels)
    if cut is None or isinstance(cut, ThresholdRule):
        return None
    flagged = flagged_at(cut, given.y_score)
    if flagged.ndim == 2:
        return Labels.of_indicators(flagged, classes.labels)
    is_second_class = flagged if classes.positive else ~flagged
    return Labels(is_second_class.view(np.uint8), classes.labels)
