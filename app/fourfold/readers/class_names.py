"""Python's `class_names`, as the `label_map` and the `labels` that it stands for."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fourfold.errors import InputError
from fourfold.labels import as_integer
from fourfold.readers.keywords import plain
from fourfold.schemas.options import Json

Renaming = Callable[[Any], Any]


def with_class_names(fields: Json, is_multilabel: bool) -> dict[str, Any]:
    """Options that name a class may do so by its number or by its name."""
    named = dict(fields)
    if (given := named.pop("class_names", None)) is None:
        return named
    names = _names(plain(given))

    def renamed(label: Any) -> Any:
        is_no_number = label is None or isinstance(label, str | list | dict)
        return label if is_no_number else names.get(label, str(label))

    renames = {str(number): name for number, name in names.items()}
    if isinstance(ignored := plain(named.get("ignore_labels")), list):
        renames |= {str(label): renamed(label) for label in ignored}
        named["ignore_labels"] = list(map(renamed, ignored))
    columns = ["y_true", "y_pred"] if _has_predicted_labels(named) else ["y_true"]
    maps = _after(plain(named.get("label_map")), dict.fromkeys(columns, renames), renamed)
    for option in ("costs", "require"):
        if isinstance(entries := named.get(option), list | tuple):
            named[option] = [_with_named_classes(entry, renamed) for entry in plain(entries)]
    if named.get("entities"):
        return named | {"label_map": maps}
    listed = plain(named.get("labels")) or list(names)
    named["labels"] = list(map(renamed, listed)) if isinstance(listed, list) else listed
    if (positive := plain(named.get("positive_label"))) is not None:
        named["positive_label"] = renamed(positive)
    if is_multilabel and _are_indicators(named):
        return named  # A map would rename their 0s and 1s.
    if positive is None and names.keys() == {0, 1} and not is_multilabel:
        named["positive_label"] = names[1]
    return named | {"label_map": maps}


def _after(given: Any, naming: dict[str, Any], renamed: Renaming) -> dict[str, Any]:
    """A request's own `label_map` comes first, and what it gives is then named."""
    given = given or {}
    if not isinstance(given, dict) or not all(isinstance(own, dict) for own in given.values()):
        complaint = 'must give each column its renames: {"y_pred": {0: 1, 1: 0}}.'
        raise InputError("invalid_value", complaint, "label_map")
    maps = dict(naming)
    for column, own in given.items():
        maps[column] = naming["y_true"] | {str(old): renamed(new) for old, new in own.items()}
    return maps


def _with_named_classes(entry: Any, renamed: Renaming) -> Any:
    if not isinstance(entry, dict):
        return entry
    keys = entry.keys() & {"actual", "predicted", "label"}
    return entry | {key: renamed(entry[key]) for key in keys}


@contextmanager
def about_class_names(fields: Json) -> Iterator[None]:
    """An error about the map is one about the names."""
    try:
        yield
    except InputError as error:
        are_names_alone = fields.get("class_names") is not None and not fields.get("label_map")
        if not are_names_alone or error.path[:1] != ("label_map",):
            raise
        complaint = (
            f"{error.complaint.partition('. ')[0]}. Name every class, or list it in ignore_labels."
        )
        raise InputError(error.code, complaint, "class_names") from None


def _names(given: object) -> dict[int, str]:
    """A model's JSON configuration has its numbers as text."""
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else enumerate(given if isinstance(given, list) else ())
    )
    names = {as_integer(str(number)): name for number, name in pairs}
    are_texts = all(isinstance(name, str) for name in names.values())
    if None in names or not names or not are_texts or len(set(names.values())) < len(names):
        complaint = (
            'must give each class a name of its own: ["cat", "dog"] or {0: "cat", 1: "dog"}.'
        )
        raise InputError("invalid_value", complaint, "class_names")
    return dict(sorted((number or 0, name) for number, name in names.items()))


def _are_indicators(fields: Json) -> bool:
    if fields.get("format"):
        return bool(fields["format"] == "indicators")
    return len(getattr(fields.get("y_true"), "shape", ())) == 2


def _has_predicted_labels(fields: Json) -> bool:
    """A table's predictions need no naming, unless it has scores."""
    models = [each for each in fields.get("models") or [fields] if isinstance(each, Mapping)]
    return any(each.get("y_pred") is not None or each.get("y_score") is None for each in models)
