"""The doubt about one label, or one group, that is spelt in two ways."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from fourfold.dataset.doubts.case import Case, Suspicion
from fourfold.dataset.doubts.remedies import in_words, renaming
from fourfold.dataset.text import DECIMAL, text_of
from fourfold.errors import Fix, show
from fourfold.labels import as_integer, fold

NUMBER = re.compile(r"[-+]?(\d{1,30}\.?\d{0,30}|\.\d{1,30})")
DOTTED = re.compile(r"\d+\.\d+")
# Not + or #, which tell C from C++ and C#, nor the colon of a long vowel.
CLOSING = ".。?!,;"


def similar_labels(case: Case) -> Iterator[Suspicion]:
    yield from _split_labels(case)
    yield from _split_groups(case)
    yield from _merged_numbers(case)


def _split_labels(case: Case) -> Iterator[Suspicion]:
    true = set(case.dataset.y_true.values)
    renames: dict[str, str] = {}
    for alike in _alike(dict.fromkeys([*case.texts, *(case.options.listed or ())])):
        # The usual spelling is a listed one, else a true one, else the shortest.
        alike.sort(key=lambda text: (text not in case.vouched, text not in true, len(text), text))
        usual, *others = alike
        renames |= {odd: usual for odd in others if _is_respelt(odd, usual, true, case)}
    if not renames or _predicts_scores(case):
        return
    columns = {"y_true": case.dataset.y_true}
    columns |= {p.name or "y_pred": p.y_pred for p in case.dataset.predictions if p.y_pred}
    maps = {}
    for name, column in columns.items():
        if own := {odd: renames[odd] for odd in column.values if odd in renames}:
            maps[name] = own
    odd, usual = next(iter(renames.items()))
    fix = renaming(case.options, maps)
    how = in_words(fix, "give each label one spelling, or use label_map")
    yield Suspicion(case.texts[odd], _looks_like(odd, usual), f"To merge them, {how}.", [fix])


def _predicts_scores(case: Case) -> bool:
    """Then 0.0 is no spelling of the class 0, and `check_odd_cells` names the real fault."""
    y_true = case.dataset.y_true
    if not y_true.is_text or any(as_integer(str(label)) is None for label in y_true.values):
        return False
    cells = {str(v) for _, y_pred in case.predicted() if y_pred.is_text for v in y_pred.values}
    return any(DECIMAL.match(cell) and as_integer(cell) is None for cell in cells - case.vouched)


def _is_respelt(odd: str, usual: str, true: set[Any], case: Case) -> bool:
    pair = {odd, usual}
    # Differences of letter case and outer spaces are left to label_matching.
    if odd in case.vouched or fold(odd) == fold(usual):
        return False
    if pair <= true and pair <= case.predicted_labels:
        return False
    if not _may_be_sections(odd, usual):
        return True
    # Sections 1.1 and 1.10 are two classes, unless one column's is mostly the other's.
    if pair <= true or pair <= case.predicted_labels:
        return False
    y_true = case.dataset.y_true
    own = y_true.rows_with([label == usual for label in y_true.values])
    for _, y_pred in case.predicted():
        named = y_pred.rows_with([label == odd for label in y_pred.values])
        if case.rows_where(own & named) > max(1, case.rows_where(own | named) / 2):
            return True
    return False


def _split_groups(case: Case) -> Iterator[Suspicion]:
    for by, column in case.dataset.slices.items():
        for alike in _alike(column.values):
            usual, *others = sorted(alike, key=lambda text: (len(text), text))
            for odd in others:
                if fold(odd) != fold(usual) and not _may_be_sections(odd, usual):
                    remedy = "To merge them, give that group one spelling in the data."
                    yield Suspicion(("slices", by), _looks_like(odd, usual), remedy)


def _merged_numbers(case: Case) -> Iterator[Suspicion]:
    """Read as numbers, the codes 250.0 and 250.00 would be one class."""
    typed = case.dataset.label_columns()
    typed |= {("slices", by): column for by, column in case.dataset.slices.items()}
    for path, column in case.untyped.items():
        values = typed[path].values
        if len(values) == len(column.values) or any(isinstance(v, str) for v in values):
            continue
        first: dict[int, str] = {}
        for text in (value for value in column.values if isinstance(value, str)):
            number = as_integer(text)
            if number is None or (path[0] != "slices" and number in case.vouched):
                continue
            usual = first.setdefault(number, text)
            # Rounding writes both 0.0 and -0.0.
            if text.lstrip("+-") != usual.lstrip("+-"):
                what = f"spells one number as both {usual} and {text}, which would be merged."
                how, fixes = "put a letter before each value in the data", []
                if path[0] != "slices":
                    fixes = [_listing_as_text(case)]
                    how = in_words(fixes[0], "list every class in labels, as text")
                remedy = f"To keep them apart, {how}. Accepting this merges them."
                yield Suspicion(path, what, remedy, fixes)


def _listing_as_text(case: Case) -> Fix:
    columns = (case.untyped[path] for path in case.dataset.label_columns())
    texts = {text_of(v) for column in columns for v in column.values if v is not None}
    in_order = sorted(texts, key=lambda text: (as_integer(text) or 0, text))
    return Fix("Keep them apart", {"labels": in_order})


def _looks_like(odd: str, usual: str) -> str:
    return f"holds {show(odd)}, which looks like another spelling of {show(usual)}."


def _may_be_sections(one: str, other: str) -> bool:
    """Such as 1.1 and 1.10, in a book or among versions."""
    return bool(DOTTED.fullmatch(one) and DOTTED.fullmatch(other)) and as_integer(one) is None


def _alike(labels: Iterable[object]) -> list[list[str]]:
    first: dict[object, str] = {}
    alike: dict[str, list[str]] = {}
    for text in labels:
        if isinstance(text, str) and (known := first.setdefault(_gist(text), text)) != text:
            alike.setdefault(known, [known]).append(text)
    return list(alike.values())


def gist_of(value: object) -> object:
    """The same for values that look like spellings of one another."""
    return _gist(str(value))


def _gist(text: str) -> object:
    text = unicodedata.normalize("NFKC", text).strip().casefold()
    words = text.rstrip(CLOSING).rstrip()
    if NUMBER.fullmatch(words):
        return Decimal(words)
    # Marks may be classes themselves, as when a model restores punctuation.
    return words.replace("_", " ").replace("-", " ") if words.strip("_-") else text
