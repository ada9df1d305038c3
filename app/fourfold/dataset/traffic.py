"""The predictions for all rows, in terms of the classes that the labelled rows settled."""

from dataclasses import replace

from fourfold.dataset.classes import Classes
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import STRATA, Dataset
from fourfold.dataset.text import key_for
from fourfold.errors import InputError, Path, show_some
from fourfold.labels import ONE_KIND, Label, distinct_labels
from fourfold.schemas.options import Options


def in_class_codes(column: Labels, path: Path, classes: Classes, options: Options) -> Labels:
    """A label that only rows without a true one were given adds no class, and so comes last."""
    held = [value for value in column.values if value is not None]
    if not column.is_text:
        _check_same_kind(held, path, classes)
    key = key_for(column, options.label_matching, options.listed)
    code_of = {key(label): code for code, label in enumerate(classes.labels)}
    spelt = {label: code for code, label in enumerate(classes.labels) if isinstance(label, str)}
    values: list[Label | None] = [*classes.labels, None]
    for value in sorted(held):
        if key(value) not in code_of:
            code_of[key(value)] = len(values)
            values.append(value)
    if spelt:
        others = [str(value) for value in values[len(classes) + 1 :]]
        distinct_labels({("y_true",): classes.labels, path: others}, options.label_matching)
    codes = [len(classes) if v is None else spelt.get(v, code_of[key(v)]) for v in column.values]
    return replace(column.recoded(codes, values), is_text=False)


def _check_same_kind(held: list[Label], path: Path, classes: Classes) -> None:
    if held and classes.labels and isinstance(held[0], str) != isinstance(classes.labels[0], str):
        complaint = f"holds {show_some(held)}, but the classes are {show_some(classes.labels)}."
        raise InputError("mixed_labels", f"{complaint} {ONE_KIND}", *path)


def check_estimable(traffic: Dataset, classes: Classes, options: Options) -> None:
    champion = traffic.predictions[0]
    if options.missing_truth == "estimate_from_test_set":
        if len(classes) > 2:
            complaint = (
                f'is "estimate_from_test_set", which needs two classes, but there are '
                f"{show_some(classes.labels)}. Merge them into two with label_map."
            )
            raise InputError("conflicting_options", complaint, "missing_truth")
        classes.require_positive("estimate_from_test_set")
    has_strata = champion.y_pred is not None or STRATA in traffic.columns
    if options.missing_truth == "estimate" and not has_strata:
        complaint = (
            'is required for "estimate", since without a fixed threshold no row has a '
            "predicted class. Name the groups that labels were drawn in, or send the "
            "threshold that they were drawn by."
        )
        raise InputError("missing_field", complaint, *STRATA)
