"""Fixes that set an option about labels. Each keeps what the request already sets."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from fourfold.dataset.advice import COUNT_AS_WRONG, DROP_UNANSWERED, Advice
from fourfold.dataset.text import text_of
from fourfold.errors import Fix, shorten
from fourfold.labels import Label
from fourfold.schemas.options import Options

LONGEST_BYTES = 400
MOST_NAMED = 3


def in_words(fix: Fix, otherwise: str = "add that to label_map") -> str:
    """Whole or not at all, since part of a remedy could give a wrong report."""
    settings = (json.dumps(dict([item]), ensure_ascii=False)[1:-1] for item in fix.set.items())
    text = " and ".join(settings)
    return f"set {text}" if len(text.encode()) <= LONGEST_BYTES else otherwise


def as_no_label(label: Label, options: Options, models: Sequence[str] = ()) -> Advice:
    """For a true label that stands for none. `models` are those that also predict it."""
    fix = renaming(options, {name: {label: None} for name in ("y_true", *models)})
    if not options.missing_truth:
        # Unlike ignored rows, these stay part of the traffic, with their alerts.
        fix = fix._replace(set={**fix.set, "missing_truth": "drop"})
    fixes = [fix]
    if models and not options.missing_prediction:
        ways = [DROP_UNANSWERED] if options.ordinal else [COUNT_AS_WRONG, DROP_UNANSWERED]
        fixes = [
            way._replace(
                label=f"{fix.label}. If predicted: {way.label}", set={**fix.set, **way.set}
            )
            for way in ways
        ]
    how = in_words(fixes[0], "map it to null in label_map, and set missing_truth")
    return f"If such rows merely have no label, {how}.", fixes


def renaming(options: Options, renames: Mapping[str, Mapping[Any, Label | None]]) -> Fix:
    """The `label_map` that makes these renames, by column, after those that it makes already."""
    maps = dict(options.label_map or {})
    shared = maps.get("y_pred", {})
    for name, own in renames.items():
        added: dict[str, Label | None] = {text_of(old): new for old, new in own.items()}
        earlier = maps.get(name, {} if name == "y_true" else shared)
        chained = {
            old: None if new is None else added.get(text_of(new), new)
            for old, new in earlier.items()
        }
        maps[name] = added | chained
    return Fix(_reading(renames), {"label_map": maps})


def _reading(renames: Mapping[str, Mapping[Any, Label | None]]) -> str:
    pairs = dict.fromkeys(pair for own in renames.values() for pair in own.items())
    phrases = []
    for old, new in list(pairs)[:MOST_NAMED]:
        cell = shorten(text_of(old)) or "an empty cell"
        phrases.append(f"{cell} as {'no label' if new is None else shorten(text_of(new))}")
    return f"Read {', '.join(phrases)}{' and so on' if len(pairs) > MOST_NAMED else ''}"
