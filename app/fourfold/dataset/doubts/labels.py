"""Doubts about labels. They look at the distinct values, and at rows only once those are odd."""

from collections.abc import Iterator
from typing import Any

from fourfold.dataset.advice import Advice, missing_advice
from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.case import ENOUGH_ROWS, Case, Suspicion
from fourfold.dataset.doubts.remedies import in_words, renaming
from fourfold.dataset.text import markers_in, text_of
from fourfold.errors import show, show_some
from fourfold.labels import AS_SCORES, fold, seem_probabilities
from fourfold.remedies import USE_AS_SCORES


def missing_marker(case: Case) -> Iterator[Suspicion]:
    for path, column in case.dataset.label_columns().items():
        for marker in markers_in(column):
            if marker not in case.vouched:
                place = column.place_of(column.values.index(marker))
                what = f"is {show(marker)}, which looks like a missing label."
                advice = missing_advice(path, case.dataset.ways_to_estimate)
                yield Suspicion((*path, *place), what, *advice)


def labels_disjoint(case: Case) -> Iterator[Suspicion]:
    if case.rows < ENOUGH_ROWS:
        return
    true = set(case.dataset.y_true.values)
    for model, y_pred in case.predicted():
        predicted = set(y_pred.values) - {None}
        if true == predicted or _match_loosely(true, predicted, case):
            continue
        both = true | predicted
        # Numbers against text have a refusal of their own.
        is_mixed = len({isinstance(label, str) for label in both}) > 1
        if both <= case.vouched or is_mixed:
            continue
        if advice := _recoding(case, model.name or "y_pred", y_pred):
            what = (
                f"holds {show_some(sorted(predicted), 3)} and y_true holds "
                f"{show_some(sorted(true), 3)}, so they seem to be coded differently."
            )
            yield Suspicion((*model.path, "y_pred"), what, *advice)


def _match_loosely(true: set[Any], predicted: set[Any], case: Case) -> bool:
    if case.options.label_matching != "loose":
        return False
    words = {fold(label) for label in true if isinstance(label, str)}
    return any(isinstance(label, str) and fold(label) in words for label in predicted)


def _recoding(case: Case, name: str, y_pred: Labels) -> Advice | None:
    """How to bring a model's labels and the true ones together, if they are coded differently."""
    true, predicted = set(case.dataset.y_true.values), set(y_pred.values) - {None}
    options = case.options
    if predicted == {0, 1} and true in ({-1, 1}, {0, 255}) and _others_follow_truth(case):
        return _pairings(case, name, sorted(true), [0, 1])
    if {0, 1} in (true, predicted):
        other, labels = (name, predicted) if true == {0, 1} else ("y_true", true)
        if labels == {-1, 1}:
            outliers = renaming(options, {other: {-1: 1, 1: 0}})
            negatives = renaming(options, {other: {-1: 0}})
            words = (
                f"If -1 is the class to be detected, as an outlier detector has it, "
                f"{in_words(outliers)}. If -1 is the negative class, {in_words(negatives)}."
            )
            return words, [outliers, negatives]
        if labels == {0, 255}:
            fix = renaming(options, {other: {255: 1}})
            return f"If 255 is the foreground, {in_words(fix)}.", [fix]
    if (
        true.isdisjoint(predicted)
        and seem_probabilities(predicted)
        and not seem_probabilities(true)
    ):
        return AS_SCORES, [USE_AS_SCORES]
    if true.isdisjoint(predicted) and _cannot_be_chance(len(true), len(predicted), case.rows):
        return _pairings(case, name, sorted(true), sorted(predicted))
    return None


def _others_follow_truth(case: Case) -> bool:
    """Whether a model has scores or the truth's codes, which recoding the truth would spoil."""
    columns = (each.y_pred for each in case.dataset.predictions)
    return any(each is None or not set(each.values) <= {0, 1, None} for each in columns)


def _pairings(case: Case, name: str, true: list[Any], predicted: list[Any]) -> Advice:
    if len(true) != 2 or len(predicted) != 2:
        example = f"{show(text_of(predicted[0]))}: ITS TRUE LABEL"
        return f'Give each its true label: "label_map": {{{show(name)}: {{{example}, …}}}}.', []
    said, fixes = [], []
    for order in (true, true[::-1]):
        fix = renaming(case.options, {name: dict(zip(predicted, order, strict=True))})
        said.append(f"If {show(predicted[1])} stands for {show(order[1])}, {in_words(fix)}.")
        fixes.append(fix)
    return " ".join(said), fixes


def _cannot_be_chance(true: int, predicted: int, rows: float) -> bool:
    """Few rows of many classes may share none, and so may a shard of one class."""
    repeats = 15 if predicted == 1 else 2
    return true > 1 and predicted > 0 and rows >= repeats * max(true, predicted)
