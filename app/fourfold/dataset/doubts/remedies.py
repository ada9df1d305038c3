"""Fixes that set an option about labels. Each keeps what the request already sets."""

import json
from collections.abc import Mapping
from typing import Any

from fourfold.dataset.text import text_of
from fourfold.errors import Fix, shorten
from fourfold.labels import Label
from fourfold.schemas.options import Options

LONGEST_BYTES = 400
MOST_NAMED = 3


def in_words(fix: Fix, otherwise: str = "add that to label_map") -> str:
    """Whole or not at all, since part of a remedy could give a wrong report."""
    [(option, value)] = fix.set.items()
    text = json.dumps(value, ensure_ascii=False)
    return f'set "{option}": {text}' if len(text.encode()) <= LONGEST_BYTES else otherwise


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
