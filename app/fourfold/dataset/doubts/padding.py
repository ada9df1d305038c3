"""The doubt about true labels that stand for "no label"."""

import re
import string
from collections.abc import Iterator

import numpy as np

from fourfold.dataset.advice import Advice
from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.case import ENOUGH_ROWS, Case, Suspicion
from fourfold.dataset.doubts.remedies import in_words, renaming
from fourfold.dataset.text import text_of
from fourfold.errors import Fix, show
from fourfold.labels import Label, as_integer, fold, shift_between

# Weka writes 1:? for a row with no class.
NO_LABEL = re.compile(r"(\d+:)?\?|unknown|(un|not[ _-])label?led|no[ _-]label")
# These fill up sequences and masks, so they mark no row that merely awaits its label.
FILLERS = (-100, "-100", 255)
PADDING = (*FILLERS, -1, "-1")
MANY_ROWS = 10 * ENOUGH_ROWS
SIGNIFICANCE = 0.001


def padding_label(case: Case) -> Iterator[Suspicion]:
    y_true = case.dataset.y_true
    for code, value in enumerate(y_true.values):
        if value in case.predicted_labels or value in case.vouched:
            continue
        is_word = isinstance(value, str) and NO_LABEL.fullmatch(fold(value))
        if (is_word or value in PADDING) and _is_padding(value, case):
            what = f'is {show(value)}, which is never predicted and looks like "no label".'
            yield Suspicion(("y_true", *y_true.place_of(code)), what, *_advice(value, case))


def _advice(value: int | str, case: Case) -> Advice:
    if case.dataset.is_multilabel and value in PADDING:
        # ignore_labels would leave out each padded row, real labels and all.
        return "Remove it from each set of tags. Flatten token sequences to a row per token.", []
    if case.options.missing_truth and value not in FILLERS:
        # Ignored rows would be no part of the traffic either.
        fix = renaming(case.options, {"y_true": {value: None}})
        return f"If such rows merely have no label, {in_words(fix)}.", [fix]
    ignored = [*(case.options.ignore_labels or ()), value]
    fix = Fix(
        f"Leave out rows labelled {value}", {"ignore_labels": ignored}, gives_up=("all_rows",)
    )
    return f"To leave such rows out, {in_words(fix, 'add it to ignore_labels')}.", [fix]


def _is_padding(value: int | str, case: Case) -> bool:
    true = set(case.dataset.y_true.values) - {value}
    others = true | (case.predicted_labels - {None})
    numbers = _numbers(others)
    columns = max(each.score_columns for each in case.dataset.predictions)
    if value in (-100, "-100"):
        # It may be one end of a scale, such as -100, -50, 0.
        if numbers and not any(numbers):
            return case.rows >= 2 * ENOUGH_ROWS
        return not numbers or any(number % 5 != 0 for number in numbers)
    if value == 255:
        if true <= {0} or columns > 255:
            return False  # It is a mask's foreground, or a class with a score.
        # In a small sample of many classes, a wide gap below 255 may be chance.
        return max(numbers) <= (200 if case.rows >= MANY_ROWS else 32)

    if len(others) < 2 or columns > len(others):
        return False  # It is one of two classes, or has a score.
    if value == "?":
        return others.isdisjoint(string.punctuation)  # Among other punctuation, it is a class.
    if value in (-1, "-1") and numbers:
        is_recoded = min(_numbers(true), default=0) != 0 or shift_between(
            {value, *true}, case.predicted_labels
        )
        if min(numbers) != 0 or is_recoded:
            return False
        # -1, 0 and 1 are also a scale.
        return max(numbers) > 1 or _cannot_be_class(value, case)
    return fold(str(value)) != "unknown" or _cannot_be_class(value, case)


def _numbers(labels: set[Label | None]) -> list[int]:
    numbers = (as_integer(text_of(label)) for label in labels if label is not None)
    return [number for number in numbers if number is not None]


def _cannot_be_class(value: int | str, case: Case) -> bool:
    """A constant model never predicts most classes, and in a few rows any model may miss one."""
    if all(each.y_pred is None for each in case.dataset.predictions):
        return True
    if len(case.predicted_labels - {None}) < 2:
        return False
    if case.rows >= MANY_ROWS:
        return True
    return any(
        _chance_of_missing(value, y_pred, case) < SIGNIFICANCE for _, y_pred in case.predicted()
    )


def _chance_of_missing(value: int | str, y_pred: Labels, case: Case) -> float:
    """The chance of missing every row of this label, at the other classes' mean miss rate."""
    y_true, rows, miss_rates = case.dataset.y_true, 0, []
    for code, label in enumerate(y_true.values):
        own = y_true.codes == code
        if label == value:
            rows = case.rows_where(own)
        else:
            missed = own & ~y_pred.rows_with([each == label for each in y_pred.values])
            miss_rates.append((case.rows_where(missed) + 0.5) / (case.rows_where(own) + 1))
    return float(np.mean(miss_rates or [0.5]) ** rows)
