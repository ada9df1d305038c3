"""Numbers and users' text, as people read them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Any, Literal

from fourfold.errors import show

# Control characters are invalid in XML and steer terminals; direction marks reorder text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    kind: Literal["words", "name", "number", "status", "warning", "message"] = "words"
    """A name is text that a user typed. A message may hold such text, in quotes."""
    aside: str = ""
    remedies: str = ""
    """A finding's, as JSON. The upload page makes buttons of them."""


Sentence = list[Cell]
"""In parts, since users' text needs marking up apart from the words around it."""


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def name(value: object) -> Cell:
    if value is None:
        return Cell("(missing)")
    if isinstance(value, list):
        return Cell(" × ".join(name(part).text for part in value), "name")
    return Cell(
        printable(value) if isinstance(value, str) and value.strip() else show(value), "name"
    )


def figure(value: float | None, sign: str = "") -> str:
    """Rounded, but never to a 0 or a 1 that it is not."""
    if value is None or value != value:
        return "undefined"
    if isinstance(value, int) or abs(value) >= 1000:
        return f"{value:{sign},.0f}" if abs(value) < 1e16 else f"{value:{sign}.3g}"
    size, style = abs(value), "3f"
    if 0 < size < 0.01:
        style = "2g"
    elif size < 1:
        style = f"{next(digits for digits in range(3, 18) if round(size, digits) < 1)}f"
    return f"{value:{sign}.{style}}".replace("-", "−", value < 0)


def chance(p_value: float) -> str:
    return "under 0.0001" if p_value < 1e-4 else figure(p_value)


def percent(share: float, digits: int = 4) -> str:
    """Rounded, but never up to 100% or down to 0%."""
    while (rounded := float(f"{100 * share:.{digits}g}")) == 100 and share < 1:
        if digits >= 4:
            return "over 99.99%"
        digits += 1
    return f"{rounded:g}%"


def in_full(value: float | list[float]) -> str:
    """A number that may be sent back, such as a threshold: rounding it would change the report."""
    if isinstance(value, list):
        return f"[{', '.join(map(in_full, value))}]" if len(value) <= 12 else "per label"
    return repr(value).removesuffix(".0")


def amount(value: float | None) -> str:
    """A count, or a sum of weights. It is unknown if it needs a stratum with no label."""
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if 1000 <= value < 1e16 else f"{value:.4g}"


def span(interval: Any, sign: str = "") -> str:
    return " to ".join(figure(end, sign) for end in interval) if interval else ""


def number(value: float | None, interval: Any = None, sign: str = "") -> Cell:
    return Cell(figure(value, sign), "number", span(interval, sign))


def width(text: str) -> int:
    """In terminal columns, where a Korean or Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def padded(text: str, columns: int, to_right: bool) -> str:
    space = " " * (columns - width(text))
    return space + text if to_right else text + space


def fit(text: str, columns: int) -> str:
    """Cut in the middle, since long labels often differ only at the end."""
    if width(text) <= columns:
        return text
    keep = columns // 2
    while width(short := f"{text[:keep]}…{text[-keep:]}") > columns:
        keep -= 1
    return short


def distinct(texts: Sequence[str], columns: int) -> list[str]:
    """Each cut to fit. Those that would then look alike show the part where they differ."""
    short = [fit(text, columns) for text in texts]
    alike = defaultdict(list)
    for place, text in enumerate(short):
        alike[text].append(place)
    for places in (each for each in alike.values() if len({texts[at] for at in each}) > 1):
        shared = len(commonprefix([texts[place] for place in places]))
        start = max(shared - columns // 3, 0)
        for place in places:
            rest = _start_of(texts[place][start:], columns - 1)
            short[place] = f"…{rest}" if start else rest
    repeated = {text for text, times in Counter(short).items() if times > 1}
    numbered = (f"{_start_of(text, columns - 4)} #{n}" for n, text in enumerate(short, 1))
    return [new if text in repeated else text for text, new in zip(short, numbered, strict=True)]


def with_short_names(cells: Sequence[Cell], columns: int) -> list[Cell]:
    """The cells of a table's column, with the names cut to fit and still distinct."""
    names = list(dict.fromkeys(cell.text for cell in cells if cell.kind == "name"))
    if all(width(text) <= columns for text in names):
        return list(cells)
    short = dict(zip(names, distinct(names, columns), strict=True))
    return [replace(cell, text=short[cell.text]) if cell.kind == "name" else cell for cell in cells]


def _start_of(text: str, columns: int) -> str:
    if width(text) <= columns:
        return text
    text = text[:columns]
    while width(text) >= columns:
        text = text[:-1]
    return f"{text}…"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def group_name(by: str, value: object) -> Cell:
    return Cell(f"{name(by).text} = {name(value).text}", "name")
