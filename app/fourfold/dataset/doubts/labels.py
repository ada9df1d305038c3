"""Doubts about labels. They look at the distinct values, and at rows only once those are odd."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from fourfold.dataset.checks import missing_remedy
from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.case import ENOUGH_ROWS, Case, Seen
from fourfold.dataset.doubts.remedies import renaming, setting
from fourfold.dataset.text import markers_in, text_of
from fourfold.errors import show, show_some
from fourfold.labels import fold, shift_between

NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})")
DOTTED = re.compile(r"\d+\.\d+")


def missing_marker(case: Case) -> Iterator[Seen]:
    for path, column in case.dataset.label_columns().items():
        for marker in markers_in(column):
            if marker not in case.vouched:
                place = column.place_of(column.values.index(marker))
                what = f"is {show(marker)}, which looks like a missing label."
                yield Seen((*path, *place), what, missing_remedy(path))


def padding_label(case: Case) -> Iterator[Seen]:
    y_true = case.dataset.y_true
    for code, value in enumerate(y_true.values):
        if value in (-100, "-100", 255) and _is_padding(value, case):
            what = f"is {show(value)}, which is never predicted and looks like padding."
            yield Seen(("y_true", *y_true.place_of(code)), what, _unpadding(value, case))


def _unpadding(value: int | str, case: Case) -> str:
    if case.dataset.is_multilabel:
        # ignore_labels would leave out each padded row, real labels and all.
        return "Remove it from each set of tags. Flatten token sequences to a row per token."
    ignored = [*(case.options.ignore_labels or ()), value]
    mend = setting("ignore_labels", ignored, "add it to ignore_labels")
    return f"To leave such rows out, {mend}."


def _is_padding(value: int | str, case: Case) -> bool:
    if value in case.vouched or value in case.predicted_labels:
        return False
    others = set(case.dataset.y_true.values) - {value}
    numbers = [label for label in others | case.predicted_labels if isinstance(label, int)]
    if value != 255:
        # It may be one end of a scale, such as -100, -50, 0.
        if numbers and not any(numbers):
            return case.rows >= ENOUGH_ROWS
        return not numbers or any(number % 5 for number in numbers)
    if others <= {0}:
        return False  # It is a mask's foreground.
    if any(each.score_columns > 255 for each in case.dataset.predictions):
        return False
    # Few rows of many classes lie far apart.
    far_below = 200 if case.rows >= 10 * ENOUGH_ROWS else 32
    return max(numbers) <= far_below


def labels_disjoint(case: Case) -> Iterator[Seen]:
    if case.rows < ENOUGH_ROWS:
        return
    true = set(case.dataset.y_true.values)
    for model, y_pred in case.predicted():
        predicted = set(y_pred.values) - {None}
        both = true | predicted
        # Numbers against text have a refusal of their own.
        is_mixed = len({isinstance(label, str) for label in both}) > 1
        if true == predicted or both <= case.vouched or is_mixed:
            continue
        if remedy := _recoding(case, model.name or "y_pred", y_pred):
            what = (
                f"holds {show_some(sorted(predicted), 3)} and y_true holds "
                f"{show_some(sorted(true), 3)}, so they seem to be coded differently."
            )
            yield Seen((*model.path, "y_pred"), what, remedy)


def _recoding(case: Case, name: str, y_pred: Labels) -> str | None:
    """How to bring a model's labels and the true ones together, if they are coded differently."""
    true, predicted = set(case.dataset.y_true.values), set(y_pred.values) - {None}
    options = case.options
    if {0, 1} in (true, predicted):
        other, labels = (name, predicted) if true == {0, 1} else ("y_true", true)
        if labels == {-1, 1}:
            return (
                f"If -1 is the class to be detected, as an outlier detector has it, "
                f"{renaming(options, {other: {-1: 1, 1: 0}})}. If -1 is the negative class, "
                f"{renaming(options, {other: {-1: 0}})}."
            )
        if labels == {0, 255}:
            return f"If 255 is the foreground, {renaming(options, {other: {255: 1}})}."
    if (shift := shift_between(true, predicted)) and _fits_better(case, y_pred, shift):
        renames = {label: label + shift for label in sorted(predicted)}
        by_hand = f"add {shift} to every predicted label, or do so with label_map"
        mend = renaming(options, {name: renames}, by_hand)
        return f"If they count from different starts, {mend}."
    if true.isdisjoint(predicted) and _cannot_be_chance(len(true), len(predicted), case.rows):
        return _pairings(case, name, sorted(true), sorted(predicted))
    return None


def _pairings(case: Case, name: str, true: list[Any], predicted: list[Any]) -> str:
    if len(true) != 2 or len(predicted) != 2:
        example = f"{show(text_of(predicted[0]))}: ITS TRUE LABEL"
        return f'Give each its true label: "label_map": {{{show(name)}: {{{example}, …}}}}.'
    said = []
    for order in (true, true[::-1]):
        mend = renaming(case.options, {name: dict(zip(predicted, order, strict=True))})
        said.append(f"If {show(predicted[1])} stands for {show(order[1])}, {mend}.")
    return " ".join(said)


def _fits_better(case: Case, y_pred: Labels, shift: int) -> bool:
    """A model that never predicts the top class, say, is shifted only by its set of labels."""
    y_true = case.dataset.y_true
    true, predicted = (np.array(c.values, float)[c.codes] for c in (y_true, y_pred))
    right_if_shifted = case.rows_where(predicted + shift == true)
    right_as_sent = case.rows_where(predicted == true)
    if case.rows >= ENOUGH_ROWS * len(y_true.values):
        return right_if_shifted > right_as_sent
    # Few rows may lack a class at each end by chance, so the shift must explain most of them.
    return right_if_shifted > max(right_as_sent, case.rows / 2)


def _cannot_be_chance(true: int, predicted: int, rows: float) -> bool:
    """Few rows of many classes may share none, and so may a shard of one class."""
    repeats = 15 if predicted == 1 else 2
    return true > 1 and predicted > 0 and rows >= repeats * max(true, predicted)


def similar_labels(case: Case) -> Iterator[Seen]:
    spellings = defaultdict(list)
    for text in case.texts:
        spellings[_gist(text)].append(text)
    true = set(case.dataset.y_true.values)
    renames: dict[str, str] = {}
    for alike in spellings.values():
        if len(alike) > 1:
            alike.sort(key=lambda t: (t not in case.vouched, t not in true, len(t), t))
            usual, *others = alike
            renames |= {odd: usual for odd in others if _is_respelt(odd, usual, true, case)}
    if not renames:
        return
    columns = {"y_true": case.dataset.y_true}
    columns |= {p.name or "y_pred": p.y_pred for p in case.dataset.predictions if p.y_pred}
    maps = {
        name: own
        for name, column in columns.items()
        if (own := {odd: renames[odd] for odd in column.values if odd in renames})
    }
    odd, usual = next(iter(renames.items()))
    what = f"holds {show(odd)}, which looks like another spelling of {show(usual)}."
    mend = renaming(case.options, maps, "give each label one spelling, or use label_map")
    yield Seen(case.texts[odd], what, f"To merge them, {mend}.")


def _is_respelt(odd: str, usual: str, true: set[Any], case: Case) -> bool:
    pair = {odd, usual}
    # label_matching rules on letter case and outer spaces.
    if odd in case.vouched or fold(odd) == fold(usual):
        return False
    if pair <= true and pair <= case.predicted_labels:
        return False
    if not all(map(DOTTED.fullmatch, pair)):
        return True
    # Sections 1.1 and 1.10 are two classes, unless one column's is mostly the other's.
    if pair <= true or pair <= case.predicted_labels:
        return False
    y_true = case.dataset.y_true
    own = y_true.rows_with([label == usual for label in y_true.values])
    for _, y_pred in case.predicted():
        named = y_pred.rows_with([label == odd for label in y_pred.values])
        if case.rows_where(own & named) > max(1, case.rows_where(own | named) / 2):
            return True
    return False


def _gist(text: str) -> object:
    text = unicodedata.normalize("NFKC", text).strip().casefold()
    return Decimal(text) if NUMBER.fullmatch(text) else text.removesuffix(".").removesuffix("。")
