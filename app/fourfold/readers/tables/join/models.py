"""The models of a comparison, found in columns, in files or in a long table's rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

from fourfold.dataset.champion import champion_needed, champion_place, has_later_champion
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Prediction
from fourfold.dataset.text import text_of
from fourfold.errors import InputError, show, show_some, within
from fourfold.limits import check_models
from fourfold.readers.tables.asking import MODEL, OUTPUTS, is_output
from fourfold.readers.tables.columns import names_by_path
from fourfold.readers.tables.join.sides import JoinSide
from fourfold.readers.tables.names import stems_of
from fourfold.readers.tables.table import DecodedTable
from fourfold.remedies import as_one_name
from fourfold.schemas.options import Options

LONGEST_NAME = 200
NAMES_A_CHALLENGER = re.compile(r"challenger|candidate|(?<![a-z])new(?![a-z])", re.IGNORECASE)
LIST_THEM = (
    'List them as an option instead: "models": [{"name": "old", "y_pred": COLUMN}, '
    '{"name": "new", "y_score": COLUMN}].'
)


def in_columns(table: DecodedTable) -> tuple[DecodedTable, list[str]]:
    """A model for each column, named after it."""
    outputs = [asked for asked in table.columns if is_output(asked.path)]
    fields = list(names_by_path(outputs))
    if len(fields) > 1:
        message = f"It is unclear which {fields[0][0]} and {fields[1][0]} make up each model."
        raise InputError("missing_field", f"{message} {LIST_THEM}", "models")
    if len(outputs) < 2:
        raise too_few()
    check_count(len(outputs))
    moved = {a: replace(a, path=("models", index, *a.path)) for index, a in enumerate(outputs)}
    columns = {moved.get(asked, asked): column for asked, column in table.columns.items()}
    return replace(table, columns=columns), [asked.name for asked in outputs]


def in_rows(side: JoinSide, options: Options) -> tuple[list[JoinSide], list[str]]:
    """A model for each value of a column: by name if `champion` is set, else as they appear."""
    columns = dict(side.columns)
    column = columns.pop(MODEL)
    assert isinstance(column, Labels)
    column = column.mapped(lambda value: "" if value is None else text_of(value)).held()
    if "" in column.values:
        [row] = column.place_of(column.values.index(""))
        raise InputError("invalid_value", f"is empty {side.where(row)}. Name its model.", "model")
    check_count(len(column.values))
    if len(column.values) < 2:
        complaint = f"holds only {show(column.values[0])}, and a comparison needs two."
        raise InputError("invalid_value", complaint, "model")

    if options.require and options.champion is None:
        raise champion_needed(column.values, "the order of a table's rows must not decide a gate")

    rows_of = dict(zip(column.values, column.members, strict=True))
    names = sorted(rows_of)
    if options.champion is None:
        names.sort(key=lambda name: rows_of[name][0])
    sides = []
    for name in names:
        own = replace(side, columns=columns).take(rows_of[name])
        sides.append(replace(own, title=f"the model {show(name)}"))
    return sides, names


def of_files(paths: Sequence[str]) -> list[str]:
    return stems_of(paths, "model")


def with_files_named(fields: Mapping[str, Any], paths: Sequence[str]) -> dict[str, Any]:
    """With an entry of `models` for each file, if there are any, and the champion by its name."""
    names, files = of_files(paths), list(range(len(paths)))
    named, entries = dict(fields), fields.get("models")
    if isinstance(entries, list) and all(isinstance(each, dict) for each in entries):
        if len(entries) != len(paths):
            complaint = f"has {len(entries)} entries for {len(paths)} files. Give each file one."
            raise InputError("length_mismatch", complaint, "models")
        files = _file_of_each([str(entry.get("name")) for entry in entries], paths)
        named = _with_whole_entries(fields, [names[file] for file in files])
        names = [entry["name"] for entry in named["models"]]
    champion = fields.get("champion")
    if isinstance(champion, str) and champion not in names:
        file = _file_called(champion, paths)
        named["champion"] = champion if file is None else names[files.index(file)]
    return named


def _with_whole_entries(fields: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """What an entry of `models` leaves out comes from the request, and its name from its file."""
    rest = dict(fields)
    columns = {name: rest.pop(name) for name in OUTPUTS if name != "models" and name in rest}
    columns = {name: as_one_name(column) for name, column in columns.items()}
    threshold = rest.pop("threshold", None)
    rest["models"] = []
    for entry, file_name in zip(fields["models"], names, strict=True):
        own = {name: value for name, value in entry.items() if value is not None}
        if own.keys().isdisjoint(OUTPUTS):
            own |= columns or {"y_pred": "y_pred"}
        if "y_pred" not in own:
            own.setdefault("threshold", threshold)
        rest["models"].append({"name": file_name} | own)
    return rest


def files_of(models: Sequence[str], paths: Sequence[str], options: Options) -> list[int]:
    """The place of each model's file."""
    files = _file_of_each(models, paths)
    champion = champion_place(models, options)
    challengers = [paths[file] for file in files if file != files[champion]]
    in_order = [paths[files[champion]], *challengers]
    if not _seem_sorted(in_order, options):
        return files
    if _file_called(models[champion], paths) is None:
        complaint = (
            f"go with the files in order, which makes {show(of_files(in_order)[0])} the champion "
            f"{show(models[champion])}. Name each entry after its file, and set champion."
        )
        raise InputError("conflicting_options", complaint, "models")
    if options.champion is None:
        raise champion_needed(models, f"the first model is {show(models[0])}")
    return files


def check_order(names: Sequence[str], paths: Sequence[str], options: Options) -> None:
    """`paths` are those of the models' files, or the names of their columns."""
    if options.champion is None and _seem_sorted(paths, options):
        raise champion_needed(names, f"the first model is {show(names[0])}")


def _seem_sorted(paths: Sequence[str], options: Options) -> bool:
    """A shell lists challenger.csv before champion.csv, and new/ before old/."""
    split_paths = [PureWindowsPath(path).parts for path in paths]
    shared = set(split_paths[0]).intersection(*split_paths)
    names = ["/".join(step for step in steps if step not in shared) for steps in split_paths]
    if any("champion" in name.lower() for name in names):
        return has_later_champion(names)
    are_challengers = [bool(NAMES_A_CHALLENGER.search(name)) for name in names]
    return bool(options.require) and are_challengers[0] and not all(are_challengers)


def _file_called(name: str, paths: Sequence[str]) -> int | None:
    """The one file whose path ends with the name, or whose model would have it."""
    wanted = PureWindowsPath(name).parts
    by_path = [
        place
        for place, path in enumerate(paths)
        if wanted and PureWindowsPath(path).parts[-len(wanted) :] == wanted
    ]
    found = by_path or [place for place, own in enumerate(of_files(paths)) if own == name]
    return found[0] if len(found) == 1 else None


def _file_of_each(models: Sequence[str], paths: Sequence[str]) -> list[int]:
    """An entry that is named after a file goes with it, and the others with the rest in order."""
    named: dict[int, int] = {}
    for index, name in enumerate(models):
        if (file := _file_called(name, paths)) is not None and file not in named.values():
            named[index] = file
    others = (place for place in range(len(paths)) if place not in named.values())
    return [named[index] if index in named else next(others) for index in range(len(models))]


def check_one_label_column(table: DecodedTable) -> None:
    """Where files or rows tell the models apart, columns cannot do so too."""
    names = names_by_path(table.columns).get(("y_pred",), ())
    if len(names) > 1:
        complaint = (
            f"names {show_some(names)}, but with several files or with model it must be one "
            "column. If its name differs between the files, give each an entry in models."
        )
        raise InputError("wrong_columns", complaint, "y_pred")


def check_count(models: int) -> None:
    with within("models"):
        check_models(models)


def too_few() -> InputError:
    message = (
        "Name two models or more, the champion first: several y_pred columns, or several y_score "
        "columns, or a file for each, or as model the column that says whose row each is."
    )
    return InputError("missing_field", message, "models")


def predictions(names: Sequence[str], options: Options) -> list[Prediction]:
    """The models, still without their columns."""
    if not isinstance(options.threshold, float | list | None):
        complaint = "must be a number in a comparison, since a rule would fit each model."
        raise InputError("invalid_value", complaint, "threshold")
    shared = Prediction(score_kind=options.score_kind, threshold=options.threshold)
    return [
        replace(shared, name=name, path=("models", index))
        for index, name in enumerate(_distinct(names))
    ]


def _distinct(names: Sequence[str]) -> list[str]:
    """If any two are alike, all are numbered."""
    names = [name[:LONGEST_NAME] for name in names]
    if len(set(names)) == len(names):
        return names
    return [f"{name[: LONGEST_NAME - 8]} ({number})" for number, name in enumerate(names, 1)]
