"""The doubt about true labels that stand for "no label"."""

import re
import string
from collections.abc import Iterator

import numpy as np

from fourfold.dataset.advice import Advice
from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.case import ENOUGH_ROWS, Case, Suspicion
from fourfold.dataset.doubts.remedies import as_no_label, in_words
from fourfold.dataset.text import text_of
from fourfold.errors import Fix, show
from fourfold.labels import Label, as_integer, fold

# Weka writes 1:? for a row with no class.
NO_LABEL = re.compile(r"(\d+:)?\?|unknown|(un|not[ _-])label?led|no[ _-]label")
# A tokenizer's, such as <PAD> or [PAD].
PAD_TOKEN = re.compile(r"[<\[_|]+pad(ding)?[>\]_|]+|-100")
MINUS_ONE = (-1, "-1")
MANY_ROWS = 10 * ENOUGH_ROWS
SIGNIFICANCE = 0.001


def padding_label(case: Case) -> Iterator[Suspicion]:
    y_true = case.dataset.y_true
    # The raters share their values, of which some may never win a vote.
    rated = case.dataset.raters[0].values if case.dataset.raters else []
    for value in dict.fromkeys([*y_true.values, *rated]):
        is_word = isinstance(value, str) and NO_LABEL.fullmatch(fold(value))
        if not (is_word or value in MINUS_ONE or is_filler(value)) or value in case.vouched:
            continue
        if _is_padding(value, case):
            never = "" if value in case.predicted_labels else "is never predicted and "
            what = f'{show(value)}, which {never}looks like "no label".'
            if value in rated:
                yield Suspicion(("raters",), f"hold {what}", *as_no_label(value, case.options))
            else:
                place = y_true.place_of(y_true.values.index(value))
                yield Suspicion(("y_true", *place), f"is {what}", *_advice(value, case))


def is_filler(label: Label | None) -> bool:
    """These fill up sequences and masks, so they mark no row that merely awaits its label."""
    if isinstance(label, str):
        return label[:1] in "<[_|-" and bool(PAD_TOKEN.fullmatch(label.lower()))
    return label in (-100, 255)


def _advice(value: int | str, case: Case) -> Advice:
    if case.dataset.is_multilabel and (is_filler(value) or value in MINUS_ONE):
        # ignore_labels would leave out each padded row, real labels and all.
        return "Remove it from each set of tags. Flatten token sequences to a row per token.", []
    ignored = [*(case.options.ignore_labels or ()), value]
    ignoring = Fix(
        f"Leave out rows labelled {value}", {"ignore_labels": ignored}, gives_up=("all_rows",)
    )
    if is_filler(value):
        how = in_words(ignoring, "add it to ignore_labels")
        return f"To leave such rows out, {how}.", [ignoring]
    models = [model.name or "y_pred" for model, own in case.predicted() if value in own.values]
    words, fixes = as_no_label(value, case.options, models)
    if models or case.options.missing_truth:
        return words, fixes
    return f"{words} ignore_labels would leave out their predictions too.", [*fixes, ignoring]


def _is_padding(value: int | str, case: Case) -> bool:
    true = set(case.dataset.y_true.values) - {value}
    others = true | (case.predicted_labels - {None, value})
    numbers = _numbers(others)
    columns = max(each.score_columns for each in case.dataset.predictions)
    if value in (-100, "-100"):
        # It may be one end of a scale, such as -100, -50, 0.
        if not others:
            return value not in case.predicted_labels
        if numbers and not any(numbers):
            return case.rows >= 2 * ENOUGH_ROWS and value not in case.predicted_labels
        return not numbers or any(number % 5 != 0 for number in numbers)
    if isinstance(value, str) and is_filler(value):
        return True
    if value in MINUS_ONE and len(set(numbers)) > 2 and _count_from_one(numbers):
        return columns <= len(others)
    if value in case.predicted_labels:
        return False
    if value == 255:
        if true <= {0} or columns > 255:
            return False  # It is a mask's foreground, or a class with a score.
        # In a small sample of many classes, a wide gap below 255 may be chance.
        return max(numbers) <= (200 if case.rows >= MANY_ROWS else 32)

    if len(others) < 2 or columns > len(others):
        return False  # It is one of two classes, or has a score.
    if value == "?":
        return others.isdisjoint(string.punctuation)  # Among other punctuation, it is a class.
    if value in MINUS_ONE and numbers:
        # With as many predicted labels as true ones, it may be a class under another number.
        is_recoded = min(_numbers(true), default=0) != 0 or len(others) == len(true) + 1
        if min(numbers) != 0 or is_recoded:
            return False
        # -1, 0 and 1 are also a scale.
        return max(numbers) > 1 or _cannot_be_class(value, case)
    return fold(str(value)) != "unknown" or _cannot_be_class(value, case)


def _count_from_one(numbers: list[int]) -> bool:
    return min(numbers) == 1 and max(numbers) == len(set(numbers))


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
