"""From the fixes that an error declares to the fields that its request should send instead."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fourfold.errors import Fix, InputError, Path, Remedy, show

OUTPUTS = ("y_pred", "y_score", "y_confidence")
PER_MODEL = (*OUTPUTS, "score_kind", "threshold")
# A remedy that would repeat more values than this, such as a column's rows, is not offered.
MOST_ITEMS = 200

SCALES_DIFFER = (
    ' If the other models differ, set it for this one alone in "models", or put all on one scale.'
)

Fields = Mapping[str, Any]
Objection = Callable[[Fix, Fields], str | None]
"""Given a fix and the fields that it sets: why the request forbids it, if it does."""

# For a column of labels that seems to hold scores.
USE_AS_SCORES = Fix("Use it as the scores", {}, {"y_pred": "y_score"}, gives_up=("y_pred",))
SWAPS = (
    Fix("Swap the columns", {}, {"y_true": "y_score", "y_pred": "y_true"}, gives_up=("y_pred",)),
    Fix("Swap the columns", {}, {"y_true": "y_score", "y_score": "y_true"}),
)
FOR_DECIMALS = (USE_AS_SCORES, *SWAPS)


def joined_by(mark: str) -> Fix:
    return Fix(f"Labels are joined by {show(mark)}", {"separator": mark})


@contextmanager
def offering_remedies(
    request: object, files: int = 0, objection: Objection = lambda *_: None
) -> Iterator[None]:
    """Gives an error in the block the remedies that fit this request."""
    try:
        yield
    except InputError as error:
        if _is_about_one_model(error.path) and any("score_kind" in f.set for f in error.fixes):
            error.message += SCALES_DIFFER
        if isinstance(request, Mapping):
            _offer(error, _without_nulls(request), files, objection)
        raise


def _offer(error: InputError, sent: Fields, files: int, objection: Objection) -> None:
    """The message may advise a remedy that the request forbids, and must then say so."""
    error.remedies = []
    for fix in error.fixes:
        for remedy in _of(fix, error.path, sent, files):
            why_not = objection(fix, remedy["set"])
            if why_not is None and is_short_json(remedy["set"]):
                error.remedies.append(remedy)
            elif why_not and why_not not in error.message:
                error.message += f" {why_not}"


def _is_about_one_model(path: Path) -> bool:
    return len(path) > 2 and path[0] == "models"


def _of(fix: Fix, path: Path, sent: Fields, files: int) -> Iterator[Remedy]:
    if not _is_about_one_model(path):
        choices = {fix.label: _changes(fix, path, sent)}
    else:
        own = _changes_to_model(fix, int(path[1]), path[2:], sent, files)
        choices = {fix.label: own}
        if fix.moves and files > 1:
            # The files share a column's name, but perhaps not what it holds.
            shared = _changes(fix, path[2:], sent)
            choices = {f"{fix.label}, in every file": shared, f"{fix.label}, in this file": own}
    for label, changes in choices.items():
        if changes:
            yield {"label": label, "set": changes}


def _changes(fix: Fix, path: Path, sent: Fields) -> dict[str, Any] | None:
    """None if the fix would move a column that was not sent, or replace one that was."""
    moves = fix.moves or {}
    if moves and path[:1] != (next(iter(moves)),):
        return None
    changes: dict[str, Any] = dict.fromkeys(moves)
    for source, target in moves.items():
        column = as_one_name(sent.get(source))
        is_free = target in moves or target not in sent or _are_one_name(sent[target], column)
        if column is None or not is_free:
            return None
        changes[target] = column
    changes |= fix.set
    return changes


def _changes_to_model(
    fix: Fix, index: int, path: Path, sent: Fields, files: int
) -> dict[str, Any] | None:
    shared = {name: value for name, value in fix.set.items() if name not in PER_MODEL}
    if not fix.moves and len(shared) == len(fix.set):
        return _changes(fix, path, sent)
    models, replaced = _models(sent, files)
    if not models:
        return None
    if fix.moves and files > 1 and models[index].keys().isdisjoint(OUTPUTS):
        models[index] |= {name: as_one_name(sent[name]) for name in OUTPUTS if name in sent}
    own = _changes(fix, path, models[index])
    if own is None:
        return None
    own = {name: value for name, value in own.items() if name in PER_MODEL}
    models[index] = _without_nulls(models[index] | own)
    return {**dict.fromkeys(replaced), **shared, "models": models}


def _models(sent: Fields, files: int) -> tuple[list[dict[str, Any]], list[str]]:
    """The request's models as entries of `models`, and the fields that those would replace."""
    if "models" in sent:
        return [_without_nulls(model) for model in sent["models"]], []
    if files > 1:
        return [{} for _ in range(files)], []
    for field in OUTPUTS:
        names = sent.get(field)
        if not isinstance(names, list) or len(names) < 2:
            continue
        if all(isinstance(name, str) and "*" not in name for name in names):
            cut = {"threshold": sent["threshold"]} if "threshold" in sent else {}
            return [{"name": name, field: name, **cut} for name in names], [field, *cut]
    # The models are found by a pattern or in a long table, so none can be set apart.
    return [], []


def _without_nulls(fields: Fields) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def as_one_name(column: Any) -> Any:
    """A form gives one name of a column as a list of one."""
    is_one_name = isinstance(column, list) and len(column) == 1 and isinstance(column[0], str)
    return column[0] if is_one_name else column


def _are_one_name(one: object, other: object) -> bool:
    one = as_one_name(one)
    return isinstance(one, str) and isinstance(other, str) and one == other


def is_short_json(value: object) -> bool:
    if isinstance(value, dict):
        return all(type(key) is str for key in value) and is_short_json(list(value.values()))
    if isinstance(value, list):
        return len(value) <= MOST_ITEMS and all(map(is_short_json, value))
    return value is None or type(value) in (str, int, float, bool)
