"""Multilabel rows of 0s and 1s, turned into the tags that they stand for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix
from typing import Any

import numpy as np

from fourfold.dataset.cleaning import mapped_labels
from fourfold.dataset.columns import Column, Header, Labels, Numbers, place_of_item
from fourfold.dataset.dataset import Prediction
from fourfold.dataset.doubts.remedies import in_words, renaming
from fourfold.dataset.names import OWN_ORDER, classes_of_columns, name_key
from fourfold.errors import Fix, InputError, Path, field_name, show, show_some, within
from fourfold.labels import MARKERS, Label, fold, retype_for
from fourfold.metrics.counts import Mask
from fourfold.metrics.tally import looked_up
from fourfold.readers.label_lists import encode_labels
from fourfold.schemas.options import Options

TRUTH: Path = ("y_true",)
# A run of letters or of digits, or one mark. A capital starts a word, as in trueCat.
WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+|.", re.DOTALL)


def as_tags(
    columns: dict[Path, Column], models: Sequence[Prediction], options: Options
) -> list[Label] | None:
    """Replace indicator columns with tags, and give the class of each. None for lists of labels."""
    # What `label_map` calls each column of labels.
    maps, listed = options.label_map or {}, options.listed
    keys = {TRUTH: "y_true"}
    keys |= {(*m.path, "y_pred"): str(m.name) if m.name in maps else "y_pred" for m in models}
    _mark_blank_columns(columns, keys)
    lists = {
        path: _renamed(column, key, options)
        for path, key in keys.items()
        if isinstance(column := columns.get(path), Labels)
    }
    paths = [(*model.path, name) for model in models for name in ("y_pred", "y_score")]
    outputs = {path: columns[path] for path in paths if path in columns}
    scores = {path: column for path, column in outputs.items() if isinstance(column, Numbers)}
    typed = {path: _typed(column) for path, column in lists.items()}
    if not _are_indicators(list(typed.values()), options.format):
        for path, own in scores.items():
            _check_scores_of_lists(own, listed, path)
        return None
    options.refuse_unless(False, "lists of labels", "ignore_labels")

    _check_one_form(typed)
    for path, output in outputs.items():
        _check_not_fewer(output.header, lists[TRUTH].header, *path)
    lists = {path: _checked_cells(own, path, keys[path], options) for path, own in lists.items()}
    y_true = lists[TRUTH]
    assert y_true.lengths is not None
    width = len(listed) if listed else int(y_true.lengths[y_true.missing().argmin()])
    expected = f"{'labels' if listed else 'y_true[0]'} has {width}. Send one per class."
    if not width:
        raise InputError("empty_input", "has no columns.", "y_true", 0)
    tables = {}
    for path, column in lists.items():
        with within(*path):
            tables[path] = _table(column, width, expected)
    if len(models) > 1 and options.format is None and (tables[TRUTH].sum(axis=1) == 1).all():
        complaint = (
            "has a single 1 in every row. If the rows are one-hot, take the argmax. If they may "
            'have several labels, set "format": "indicators".'
        )
        raise InputError("invalid_label", complaint, *TRUTH)
    for path, own in scores.items():
        if own.values.shape[1:] != (width,):
            complaint = f"has {own.values[0].size} columns but {expected}"
            raise InputError("wrong_columns", complaint, *path)

    header = _with_shared_stems(y_true.header, [output.header for output in outputs.values()])
    classes: list[Label] = list(range(width))
    if listed:
        classes = classes_of_columns(header, width, listed, (), "y_true")
    elif header:
        with within("y_true"):
            classes = _named_by(header)
    for path, output in outputs.items():
        with within(*path):
            _check_same_names(output.header, y_true.header)
    for path, table in tables.items():
        with within(*path[:-1], only=["y_pred"]):
            named = classes_of_columns(lists[path].header, width, classes, (), str(path[-1]))
        tags = Labels.of_indicators(table, [*named, None]).held()
        columns[path] = replace(tags, categories=tuple(classes))
    return classes


def _mark_blank_columns(columns: dict[Path, Column], paths: Iterable[Path]) -> None:
    """Beside lists in brackets, a column of nothing but blanks is missing in every row."""
    tags = {path: column for path in paths if isinstance(column := columns.get(path), Labels)}
    if not any(column.in_brackets for column in tags.values()):
        return
    for path, column in tags.items():
        if column.is_text and not column.in_brackets and not len(column.codes):
            rows = len(column)
            columns[path] = Labels(
                np.zeros(rows, np.uint8), [None], np.ones(rows, int), is_text=True
            )


def _check_scores_of_lists(scores: Numbers, listed: list[Label] | None, path: Path) -> None:
    if not (scores.header or listed):
        complaint = f'needs labels to name its columns, or format: "indicators". {OWN_ORDER}'
        raise InputError("conflicting_options", complaint, *path)
    if scores.values.ndim == 1:
        raise InputError("wrong_columns", "needs a column for each label.", *path)


def _flag(cell: Any) -> Any:
    """Each cell is typed by itself, so that the error names the invalid one."""
    if not isinstance(cell, str):
        return cell
    return None if cell in MARKERS or cell == "None" else retype_for([cell])(cell)


def _typed(column: Labels) -> Labels:
    return replace(column.mapped(_flag), is_text=False) if column.is_text else column


def _in_full_rows(column: Labels) -> Mask:
    """For each cell, whether its row has several. A missing row is stored as a single None."""
    lengths = np.asarray(column.lengths)
    return np.repeat(lengths > 1, lengths)


def _renamed(column: Labels, name: str, options: Options) -> Labels:
    renames = (options.label_map or {}).get(name)
    if not renames:
        return column
    if "" in renames and None in column.values:
        is_blank = (column.codes == column.values.index(None)) & _in_full_rows(column)
        codes = column.codes.astype(np.min_scalar_type(len(column.values)))
        codes[is_blank] = len(column.values)
        column = replace(column, codes=codes, values=[*column.values, ""]).held()
    with within("label_map", name):
        return mapped_labels(replace(column, is_text=True), renames, options)


def _checked_cells(column: Labels, path: Path, name: str, options: Options) -> Labels:
    """The column as 0, 1 and None."""
    takes_missing = options.missing_truth if name == "y_true" else options.missing_prediction
    for code, cell in enumerate(column.values):
        flag = _flag(cell) if column.is_text else cell
        if flag in (0, 1) or (flag is None and (takes_missing or not column.header)):
            continue
        # Spreadsheets leave a blank for 0, and the usual advice would set its whole row aside.
        invalid = column.codes == code
        if flag is None:
            invalid &= _in_full_rows(column)
        if invalid.any():
            row, place = place_of_item(int(invalid.argmax()), column.lengths)
            where = f" in the column {show(column.header[place])}" if column.header else ""
            complaint = f"is {'empty' if cell is None else show(flag or cell)}{where}, but an "
            old = "" if cell is None else cell
            as_no, as_yes = (renaming(options, {name: {old: new}}) for new in (0, 1))
            complaint += f"indicator is 0 or 1. {_cell_remedy(as_no, name)}"
            raise InputError("invalid_label", complaint, *path, row, place, fixes=[as_no, as_yes])
    return _typed(column)


def _cell_remedy(as_no: Fix, name: str) -> str:
    rename = in_words(as_no)
    missing = "missing_truth" if name == "y_true" else "missing_prediction"
    return (
        f"If it means no, {rename}. If it means yes, map it to 1. If it is unknown, map it to null "
        f"and set {missing}, which treats the whole row as missing."
    )


def _check_not_fewer(header: Header, of_truth: Header, *path: int | str) -> None:
    """A model may score only some of a data set's labels."""
    if not header or not of_truth or len(header) >= len(of_truth):
        return
    keys = _keys(header)
    shared = [
        n for n, stem in zip(of_truth, _stems(of_truth), strict=True) if name_key(stem) in keys
    ]
    which = f": {show_some(shared, 20)}" if len(shared) == len(header) else ", in the same order"
    complaint = (
        f"has {len(header)} columns but y_true has {len(of_truth)}. To evaluate just those labels, "
        f"name only their {len(header)} columns as y_true{which}."
    )
    raise InputError("wrong_columns", complaint, *path)


def _with_shared_stems(header: Header, others: list[Header]) -> Header:
    """true_cat and pred_cat are both columns of the class cat. So are cat and pred_cat."""
    for other in filter(None, others):
        names = name_key("\n".join(other))
        holds_whole_names = all(name_key(name) in names for name in header or ())
        if _keys(other) == _keys(header) and not holds_whole_names:
            return _stems(header)
    return header


def _stems(header: Header) -> tuple[str, ...]:
    """The names without the words that all of them begin or end with."""
    names = [WORD.findall(name) for name in header or ()]
    start = len(commonprefix(names))
    end = len(commonprefix([words[start:][::-1] for words in names]))
    return tuple("".join(words[start : len(words) - end]) for words in names)


def _keys(header: Header) -> set[str]:
    return set(map(name_key, _stems(header)))


def _named_by(header: tuple[str, ...]) -> list[Label]:
    """The names of columns as classes: numbers if all of them are, as in a file."""
    classes = encode_labels(list(map(retype_for(header), header)))
    if len(classes.values) < len(header):
        raise InputError("wrong_columns", "has two columns for one class.")
    return [classes.values[code] for code in classes.codes]


def _check_same_names(header: Header, of_truth: Header) -> None:
    """Columns pair by name, or by place if no name is shared. Anything else is an error."""
    numbers = tuple(map(str, range(len(of_truth or ()))))
    is_truth_shuffled = (
        bool(of_truth) and of_truth != numbers and set(of_truth or ()) == set(numbers)
    )
    if header == () and is_truth_shuffled:
        complaint = "has columns without names, and y_true's are numbered in another order."
        raise InputError("wrong_columns", f"{complaint} Put both in the same order.")
    own, true = _keys(header), _keys(of_truth)
    if own == true:
        return
    if own & true:
        complaint = f"shares some columns with y_true, but lacks {show_some(sorted(true - own))}."
        raise InputError("wrong_columns", complaint)
    place_of = {fold(stem): place for place, stem in enumerate(_stems(of_truth))}
    for place, name in enumerate(header or ()):
        named = {place_of[word] for word in map(fold, WORD.findall(name)) if word in place_of}
        if named and place not in named:
            complaint = (
                f"has the column {show(name)} in the place of another label. Name its columns in "
                "the order of y_true's, or give them all one prefix."
            )
            raise InputError("wrong_columns", complaint)


def _are_indicators(columns: list[Labels], format: str | None) -> bool:
    if format is not None:
        return format == "indicators"
    held = {value for column in columns for value in column.values}
    if any(column.header is not None for column in columns):
        if held <= {0, 1, None} or any(column.header for column in columns):
            return True
        complaint = (
            "is required, because an array holds more than 0s and 1s. If its rows list labels, "
            'set it to "sets". If it has a column per class, set it to "indicators".'
        )
        raise InputError("missing_field", complaint, "format")
    if not held <= {0, 1, None} or held == {None}:
        return False
    lengths = np.concatenate([np.asarray(column.lengths)[~column.missing()] for column in columns])
    # A set of 0s and 1s has at most two members, so longer rows are ragged indicators.
    if lengths.min() == lengths.max() > 0 or lengths.max() > 2:
        complaint = (
            "is required, because these rows could be lists of labels or 0/1 flags. Add the "
            'option "format": "sets" or "format": "indicators".'
        )
        raise InputError("missing_field", complaint, "format")
    return False


def _check_one_form(columns: dict[Path, Labels]) -> None:
    in_columns = [field_name(path) for path, column in columns.items() if column.header]
    for path, column in columns.items():
        if in_columns and column.header is None and not set(column.values) <= {0, 1, None}:
            complaint = (
                f"lists labels, but {in_columns[0]} has a 0/1 column per label. Give both in the "
                "same form."
            )
            raise InputError("wrong_columns", complaint, *path)


def _table(column: Labels, width: int, expected: str) -> Mask:
    """With one more column, for the rows that are missing."""
    assert column.lengths is not None
    missing = column.missing()
    if (ragged := (column.lengths != width) & ~missing).any():
        row = int(ragged.argmax())
        raise InputError("ragged_rows", f"has {column.lengths[row]} columns but {expected}", row)
    whole = column[~missing] if missing.any() else column
    table = np.zeros((len(column), width + 1), bool)
    flags = looked_up(np.array(whole.values, bool), whole.codes)
    table[~missing, :-1] = flags.reshape(len(whole), width)
    table[:, -1] = missing
    return table
