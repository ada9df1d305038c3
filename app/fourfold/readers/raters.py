"""Several raters' labels in one coding, and their vote."""

from dataclasses import replace

import numpy as np

from fourfold.dataset.cleaning import mapped_labels
from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.spellings import gist_of
from fourfold.dataset.text import key_for, markers_in
from fourfold.errors import InputError, Path, field_name, show, within
from fourfold.labels import Label, distinct_labels
from fourfold.metrics.agreement import majority
from fourfold.readers.decoded import Decoded
from fourfold.schemas.options import Options


def with_vote(decoded: Decoded, options: Options) -> Decoded:
    """Without a column of true labels, the majority's label is the truth, and a tie has none."""
    decoded = _renamed(decoded, options)
    columns = {path: c for path, c in decoded.columns.items() if path[0] == "raters"}
    if len(columns) < 2:
        raise InputError("invalid_value", "must hold two columns or more.", "raters")
    (first_path, first), *_ = columns.items()
    raters = {}
    for path, column in columns.items():
        assert isinstance(column, Labels)
        if len(column) != len(first):
            complaint = f"has {len(column)} rows but {field_name(first_path)} has {len(first)}."
            raise InputError("length_mismatch", complaint, *path)
        raters[path] = _without_markers(column, options)
    raters = _in_one_coding(raters, options)
    if ("y_true",) not in decoded.columns:
        some = raters[first_path]
        votes = majority(np.array([each.codes for each in raters.values()]))
        raters["y_true",] = replace(some, codes=votes).held()
    return replace(decoded, columns=decoded.columns | raters)


def _renamed(decoded: Decoded, options: Options) -> Decoded:
    """The map of the truth is also that of each rater."""
    if not (renames := (options.label_map or {}).get("y_true")):
        return decoded
    columns = dict(decoded.columns)
    for path, column in decoded.columns.items():
        if path[0] in ("raters", "y_true") and isinstance(column, Labels):
            with within("label_map", "y_true"):
                columns[path] = mapped_labels(column, renames, options)
    return replace(decoded, columns=columns)


def _without_markers(column: Labels, options: Options) -> Labels:
    if "missing_marker" in options.accept:
        return column
    markers = set(markers_in(column)) - set(options.listed or ())
    return column.mapped(lambda label: None if label in markers else label)


def _in_one_coding(raters: dict[Path, Labels], options: Options) -> dict[Path, Labels]:
    """They share their values, of which the first is None."""
    held = {path: [v for v in c.values if v is not None] for path, c in raters.items()}
    labels = [label for own in held.values() for label in own]
    is_text = any(column.is_text for column in raters.values())
    some = replace(next(iter(raters.values())), values=labels, is_text=is_text)
    key = key_for(some, options.label_matching, options.listed)
    spelling: dict[Label, Label] = {}
    for label in sorted(labels, key=lambda label: (len(str(label)), str(label))):
        spelling.setdefault(key(label), label)
    # This refuses numbers beside text, and words that differ only by letter case.
    held = {path: [spelling[key(label)] for label in own] for path, own in held.items()}
    distinct_labels(held, options.label_matching)
    _refuse_look_alikes(list(spelling.values()), options)
    values = [None, *spelling.values()]
    code_of = {each: code for code, each in enumerate(spelling, 1)}
    return {
        path: replace(
            c.recoded([0 if v is None else code_of[key(v)] for v in c.values], values),
            is_text=is_text,
        )
        for path, c in raters.items()
    }


def _refuse_look_alikes(labels: list[Label], options: Options) -> None:
    """They would split a vote."""
    if "similar_labels" in options.accept or options.label_matching == "exact":
        return
    first: dict[object, Label] = {}
    for label in labels:
        usual = first.setdefault(gist_of(label), label)
        if usual != label and label not in (options.listed or ()):
            complaint = (
                f"hold {show(label)}, which looks like another spelling of {show(usual)}. Give it "
                "one spelling in the data. If they are two classes, list them in labels."
            )
            raise InputError("similar_labels", complaint, "raters")
