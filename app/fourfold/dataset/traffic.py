"""The predictions for all rows, in terms of the classes that the labelled rows settled."""

from dataclasses import replace

from fourfold.dataset.classes import Classes
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import IGNORED, STRATA, AllRows, Dataset
from fourfold.dataset.text import key_for, text_of
from fourfold.errors import InputError, Path, show_some
from fourfold.labels import ONE_KIND, Label, distinct_labels, retype_for
from fourfold.schemas.options import Options


def in_class_codes(column: Labels, path: Path, classes: Classes, options: Options) -> Labels:
    """A label that only rows without a true one were given adds no class, and so comes last."""
    if column.is_text:
        column = _typed_like(column, classes)
    held = [value for value in column.values if value is not None]
    if not column.is_text:
        _check_same_kind(held, path, classes)
    key = key_for(column, options.label_matching, options.listed)
    code_of = {key(label): code for code, label in enumerate(classes.labels)}
    spelt = {label: code for code, label in enumerate(classes.labels) if isinstance(label, str)}
    values: list[Label | None] = [*classes.labels, None]
    for value in sorted(held, key=lambda label: (isinstance(label, str), label)):
        if key(value) not in code_of:
            code_of[key(value)] = len(values)
            values.append(value)
    if spelt:
        others = [str(value) for value in values[len(classes) + 1 :]]
        distinct_labels({("y_true",): classes.labels, path: others}, options.label_matching)
    codes = [len(classes) if v is None else spelt.get(v, code_of[key(v)]) for v in column.values]
    return replace(column.recoded(codes, values), is_text=False)


def _typed_like(column: Labels, classes: Classes) -> Labels:
    """A text file's cells, as numbers where the classes are. A word among them stays a word."""
    are_text = any(isinstance(label, str) for label in classes.labels)

    def typed(value: Label | None) -> Label | None:
        if value is None:
            return None
        text = text_of(value)
        return text if are_text else retype_for([text])(text)

    return column.mapped(typed)


def _check_same_kind(held: list[Label], path: Path, classes: Classes) -> None:
    if held and classes.labels and isinstance(held[0], str) != isinstance(classes.labels[0], str):
        complaint = f"holds {show_some(held)}, but the classes are {show_some(classes.labels)}."
        raise InputError("mixed_labels", f"{complaint} {ONE_KIND}", *path)


def check_estimable(traffic: AllRows, classes: Classes, options: Options) -> None:
    if options.missing_truth == "estimate":
        _check_sample(traffic)
    elif options.missing_truth == "estimate_from_test_set":
        _check_test_set(traffic.rows, classes)


def _check_test_set(rows: Dataset, classes: Classes) -> None:
    labels = dict.fromkeys([*classes.labels, *rows.predicted_labels()])
    labels.pop(None, None)
    if len(labels) > 2:
        complaint = (
            f'is "estimate_from_test_set", which needs two classes, but there are '
            f"{show_some(labels)}. With label_map, merge them into two, or map what is no answer "
            "to null."
        )
        raise InputError("conflicting_options", complaint, "missing_truth")
    classes.require_positive("estimate_from_test_set")


def _check_sample(traffic: AllRows) -> None:
    rows = traffic.rows
    if rows.predictions[0].y_pred is None and STRATA not in rows.columns:
        complaint = (
            'is required for "estimate", since without a fixed threshold no row has a '
            "predicted class. Name the groups that labels were drawn in, or send the "
            "threshold that they were drawn by."
        )
        raise InputError("missing_field", complaint, *STRATA)
    if rows.left_out and (rows.left_out.reason == IGNORED).any():
        complaint = (
            'cannot go with "estimate", since rows without a label may be of that kind too. If it '
            "means no label, map it to null with label_map. If it is a verdict, such as unsure, "
            "list it in labels as a class. If it is padding, remove those rows."
        )
        raise InputError("conflicting_options", complaint, "ignore_labels")
    for by, column in rows.slices.items():
        if traffic.comes_with_labels(column):
            complaint = (
                "is missing in every row without a label, so its groups cannot be estimated. Give "
                "it for all rows, in the file of predictions, or leave it out."
            )
            raise InputError("invalid_value", complaint, "slices", by)
