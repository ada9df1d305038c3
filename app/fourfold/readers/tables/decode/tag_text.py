"""The tags in a cell of text: a list as some tool prints it, or labels joined by a separator."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fourfold.dataset.columns import Labels
from fourfold.errors import InputError, show
from fourfold.labels import MARKERS
from fourfold.readers.label_lists import encode_labels
from fourfold.readers.lists import in_its_row
from fourfold.remedies import joined_by

# [a], {a}, ('a',) and R's c("a"). Other words in round brackets are part of a tag.
LIST = re.compile(r"""\[(.*)\]|\{(.*)\}|c?\(((?:['"\d-]|np\.).*|)\)""", re.DOTALL)
# Label Studio writes one choice as it is, and several as an object.
CHOICES = re.compile(r"""\{\s*["']choices["']\s*:\s*(\[.*\])\s*\}""", re.DOTALL)
EMPTY = ("", "set()", "character(0)")
OPENS_LIST = re.compile(r"""\w*[\[{(]+\s*['"]|\w*[\[{(]{2}""")
QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
ITEM = re.compile(
    rf"""\s*+(?:np\.\w++\((?P<wrapped>{QUOTED}|[\w.+-]++)\)\s*+(?:,|$)
    |(?P<quoted>{QUOTED})(?:\s*+(?:,|$)|\s++(?=['"]))
    |(?P<bare>[^,'"\[\]{{}}][^,\[\]{{}}]*+)(?:,|$))""",
    re.VERBOSE | re.DOTALL,
)
# NumPy puts only spaces between these.
NUMBERS = re.compile(r"(?:(?:-?\d++\.?+\d*+|True|False|nan)(?:\s++|$))++")
NULLS = ("None", "null", "NULL", "nan")


def parse_tags(cells: Any, separator: str) -> Labels:
    """Each distinct cell is parsed once."""
    encoded = pc.dictionary_encode(cells.combine_chunks(), null_encoding="encode")
    distinct, rows = encoded.dictionary, encoded.indices.to_numpy()

    texts = [cell and cell.strip() for cell in distinct.to_pylist()]
    filled = [text for text in texts if text and text not in MARKERS]
    in_brackets = bool(filled) and all(text in EMPTY or LIST.fullmatch(text) for text in filled)

    lists: list[list[Any]] = []
    try:
        for text in texts:
            # Where no labels are written as [], a blank is something else.
            is_missing = text is None or (in_brackets and not text)
            lists.append([None] if is_missing else _tags(text, separator))
    except InputError as error:
        raise error.moved(int(np.argmax(rows == len(lists)))) from None
    lengths = np.array(list(map(len, lists)))
    try:
        tags = encode_labels(list(chain.from_iterable(lists)))
    except InputError as error:
        place = in_its_row(error, lengths).path[:1]
        raise error.moved(*(int(np.argmax(rows == code)) for code in place)) from None
    return replace(tags, lengths=lengths, is_text=True, in_brackets=in_brackets)[rows]


def choices_as_text(values: list[Any]) -> list[Any]:
    """Label Studio's objects as its CSV files hold them, since they come mixed with text."""
    if dict not in set(map(type, values)):
        return values
    return [json.dumps(value) if _is_choices(value) else value for value in values]


def _is_choices(value: object) -> bool:
    if not isinstance(value, dict) or value.keys() != {"choices"}:
        return False
    return isinstance(value["choices"], list) and all(type(v) is str for v in value["choices"])


def _tags(cell: str, separator: str) -> list[Any]:
    if choices := CHOICES.fullmatch(cell):
        cell = choices[1]
    if cell in EMPTY:
        return []
    if (match := LIST.fullmatch(cell)) and match.lastindex:
        with suppress(ValueError, SyntaxError):
            return _items(match[match.lastindex].strip(), separator)
    if OPENS_LIST.match(cell) or (cell.startswith("[") and not (separator and separator in cell)):
        complaint = 'which is not a whole, flat list. Write it as JSON, such as ["a", "b"].'
        raise InputError("invalid_label", f"is {show(cell)}, {complaint}")
    if not separator and (mark := re.search("[|;,]", cell)):
        raise InputError(
            "missing_field",
            f"is {show(cell)}. If {show(mark[0])} joins labels, set separator to it. If it is "
            "part of a label, set separator to a character that no label holds.",
            fixes=[joined_by(mark[0])],
        )
    return _split(cell, separator)


def _split(text: str, separator: str) -> list[str]:
    tags = map(str.strip, text.split(separator) if separator else [text])
    return [tag for tag in tags if tag]


def _items(inside: str, separator: str) -> list[Any]:
    items: list[Any] = []
    at = 0
    while at < len(inside):
        match = ITEM.match(inside, at)
        if not match or not match.lastgroup:
            raise ValueError("not a list")
        item, at = match[match.lastgroup].strip(), match.end()
        if item.startswith(("'", '"')):
            items.append(_unquoted(item).strip())
        elif item.startswith(("...", "(")) or " ... " in item:
            raise ValueError("nested, or shortened for printing")
        elif NUMBERS.fullmatch(item):
            items += [None if each in NULLS else each.removesuffix(".") for each in item.split()]
        else:
            items += [None] if item in NULLS else _split(item, separator.strip())
    return items


def _unquoted(item: str) -> str:
    if "\\" not in item:
        return item[1:-1]
    with suppress(ValueError):
        return str(json.loads(item))
    return str(ast.literal_eval(item))
