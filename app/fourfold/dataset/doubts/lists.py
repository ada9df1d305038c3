"""Doubts about rows that were sent to the wrong job: lists as labels, or sequences as sets."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np

from fourfold.dataset.doubts.case import Case, Seen
from fourfold.errors import show

BRACKETED = re.compile(r"\[(.*)\]|c?\((.*)\)|\{(.*)\}", re.DOTALL)
HALF_WITH_COMMA = re.compile(r"\d+,[05]")
MOST_TOKENS = 10_000
USE_MULTILABEL = (
    "For sets of tags, use the multilabel job (/v1/evaluate/multilabel/file, or "
    "fourfold evaluate --multilabel)"
)


def several_labels(case: Case) -> Iterator[Seen]:
    texts = case.texts
    if case.dataset.is_multilabel or not texts:
        return
    if cell := _list_among([text for text in texts if text not in case.vouched]):
        others = "For one-hot rows, take the argmax. Flatten token sequences to a row per token."
        what = f"holds {show(cell)}, which looks like a list."
        yield Seen(texts[cell], what, f"{USE_MULTILABEL}. {others}")
    for separator in "|;,":
        for cell in _joined_among(texts, separator):
            if cell not in case.vouched:
                what = f"holds {show(cell)}, which looks like several labels joined."
                remedy = f'{USE_MULTILABEL} with separator "{separator}", or send it lists.'
                yield Seen(texts[cell], what, remedy)


def _joined_among(texts: Collection[str], separator: str) -> Iterator[str]:
    joined = {
        text: [part.strip() for part in text.split(separator)]
        for text in texts
        if separator in text
    }
    if all(map(HALF_WITH_COMMA.fullmatch, joined)):
        return
    uses = Counter(part for parts in joined.values() for part in set(parts))
    orders = Counter(tuple(sorted(parts)) for parts in joined.values())
    # A tag may come first or later. In a path such as animal|cat, each part keeps to its level.
    firsts = {text.partition(separator)[0].strip() for text in texts}
    mixing = [parts for parts in joined.values() if not firsts.isdisjoint(parts[1:])]
    if 3 * len(mixing) < len(joined):
        return
    for text, parts in joined.items():
        has_known_part = any(part in texts for part in parts)
        all_recur = all(part in texts or uses[part] > 1 for part in parts)
        is_reordered = orders[tuple(sorted(parts))] > 1
        if (has_known_part and all_recur) or is_reordered:
            yield text


def _list_among(texts: list[str]) -> str | None:
    matches = filter(None, map(BRACKETED.fullmatch, texts))
    inner = {match[0]: "".join(match.groups("")) for match in matches}
    all_bracketed = len(inner) == len(texts)
    for text, items in inner.items():
        if items.startswith(("'", '"')) or (all_bracketed and text in ("[]", "{}")):
            return text
    if not all_bracketed or _are_ranges(list(inner.values())):
        return None
    return next((text for text, items in inner.items() if re.search(r",|\d \d", items)), None)


def _are_ranges(texts: list[str]) -> bool:
    """Such as the classes that pandas and R cut a number into."""
    try:
        ranges = sorted((float(low), float(high)) for low, high in (t.split(",") for t in texts))
    except ValueError:
        return False
    ends = [end for pair in ranges for end in pair]
    return all(one <= other for one, other in pairwise(ends))


def token_sequences(case: Case) -> Iterator[Seen]:
    y_true, y_pred = case.dataset.y_true, case.dataset.predictions[0].y_pred
    if y_true.lengths is None or y_pred is None or case.options.format or case.dataset.declared:
        return
    if not np.array_equal(y_true.lengths, np.asarray(y_pred.lengths)):
        return
    some = y_true[np.arange(min(len(y_true), MOST_TOKENS))]
    row_and_label = (some.rows() * len(some.values) + some.codes)[:MOST_TOKENS]
    if 0 < len(np.unique(row_and_label)) <= 0.8 * len(row_and_label):
        what = "repeats labels within rows that are as long as y_pred's, like a tag per token."
        remedy = "As sets, their order is lost: flatten both, and evaluate a row per token."
        yield Seen(("y_true",), what, remedy)
