"""Doubts about rows that were sent to the wrong job: lists as labels, or sequences as sets."""

import re
import string
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice, pairwise

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.doubts.case import Case, Suspicion
from fourfold.errors import Fix, Path, show
from fourfold.remedies import joined_by

BRACKETED = re.compile(r"\[(.*)\]|c?\((.*)\)|\{(.*)\}", re.DOTALL)
HALF_WITH_COMMA = re.compile(r"\d+,[05]")
SEPARATORS = dict.fromkeys("|;," + string.punctuation + "、\uff0c\uff1b・·•")
# These also join the words of one name, as in north-east or very_good.
IN_NAMES = "-_.':/\\>&・·"
MOST_NAMES = 2000
MOST_TOKENS = 10_000
ROWS_LOOKED_AT, FEWEST_TOKENS = 50, 4
AS_SEQUENCES = (
    'To score whole spans, set "entities": true. To score each token, set "flatten": true.'
)
USE_MULTILABEL = (
    "For sets of tags, use the multilabel job (/v1/evaluate/multilabel/file, or "
    "fourfold evaluate --multilabel)"
)


def several_labels(case: Case) -> Iterator[Suspicion]:
    texts, is_multilabel = case.texts, case.dataset.is_multilabel
    if not texts:
        return
    # No field turns the evaluation of one label per row into that of several.
    compares = len(case.dataset.predictions) > 1
    is_table = ("y_true",) in case.dataset.origin.columns
    if is_multilabel:
        texts = _unsplit_texts(case)
    elif cell := _list_among([text for text in texts if text not in case.vouched]):
        others = "For one-hot rows, take the argmax. Flatten token sequences to a row per token."
        what = f"holds {show(cell)}, which looks like a list."
        fix = Fix("Rows have several labels", {"multilabel": True})
        fixes = [fix] if is_table and compares else []
        yield Suspicion(texts[cell], what, f"{USE_MULTILABEL}. {others}", fixes)
    for mark, cell in _joined_cells(texts):
        if cell not in case.vouched:
            what = f"holds {show(cell)}, which looks like several labels joined."
            job = "Read a file" if is_multilabel else USE_MULTILABEL
            remedy = f"{job} with separator {show(mark)}, or send lists."
            can_split = is_table and (is_multilabel or compares)
            yield Suspicion(texts[cell], what, remedy, [joined_by(mark)] if can_split else [])


def likely_separator(texts: list[str]) -> str | None:
    """What seems to join several labels in these distinct cells, or "[" if they are lists."""
    if _list_among(texts):
        return "["
    return next((mark for mark, _ in _joined_cells(dict.fromkeys(texts))), None)


def _joined_cells(texts: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each mark that seems to join labels, with each cell in which it does."""
    characters = "".join(texts)
    for mark in SEPARATORS:
        if mark in characters:
            yield from ((mark, cell) for cell in _joined_among(texts, mark))


def _unsplit_texts(case: Case) -> dict[str, Path]:
    """The tags of the columns in which no row has more than one."""
    return {
        tag: path
        for path, column in case.dataset.label_columns().items()
        if np.max(np.asarray(column.lengths)) < 2
        for tag in column.values
        if isinstance(tag, str)
    }


def _joined_among(texts: Collection[str], mark: str) -> Iterator[str]:
    cells = [text for text in texts if mark in text]
    if mark in IN_NAMES:
        # Most large sets of classes have such a mark. A sample is enough to tell how it is used.
        cells = cells[:MOST_NAMES]
        # Dates, ranges, sections and numbered classes.
        numbered = re.compile(rf"(?:^|{re.escape(mark)})\s*\d")
        if any(map(numbered.search, cells)):
            return
    if all(map(HALF_WITH_COMMA.fullmatch, cells)):
        return
    split = {text: list(filter(None, map(str.strip, text.split(mark)))) for text in cells}
    joined = {text: parts for text, parts in split.items() if len(parts) > 1}
    alone = {text for text in texts if mark not in text}
    if not _parts_move(joined.values(), alone):
        return
    uses = Counter(part for parts in joined.values() for part in set(parts))
    orders = Counter(tuple(sorted(parts)) for parts in joined.values())
    are_names = mark in IN_NAMES and not _combine_freely(joined.values(), len(uses))
    for text, parts in joined.items():
        is_reordered = orders[tuple(sorted(parts))] > 1
        all_recur = all(part in alone or uses[part] > 1 for part in parts)
        if are_names:
            is_joined = is_reordered and alone.issuperset(parts)
        elif mark in IN_NAMES:
            shorter = text.rpartition(mark)[0].strip(), text.partition(mark)[2].strip()
            is_joined = all_recur and any(each in texts for each in shorter)
        else:
            is_joined = is_reordered or all_recur
        if is_joined:
            yield text


def _parts_move(joined: Collection[list[str]], alone: Collection[str] = ()) -> bool:
    """A tag may come early or late. In a path such as animal|cat, each part keeps to its level."""
    earliest = {part: 0 for parts in joined for part in parts if part in alone}
    for parts in joined:
        for place, part in enumerate(parts):
            earliest[part] = min(place, earliest.get(part, place))
    late = [
        [part for place, part in enumerate(parts) if place > earliest[part]] for parts in joined
    ]
    moving = {part for parts in late for part in parts}
    # One name, such as "other", may well end paths of any length.
    is_telling = len(moving) > 1 or any(earliest[part] == 0 for part in moving)
    cells_with_late_parts = sum(1 for parts in late if parts)
    return is_telling and 3 * cells_with_late_parts >= len(joined)


def _combine_freely(joined: Collection[list[str]], parts: int) -> bool:
    """Tags make more combinations than there are tags, and none comes twice in a row's set."""
    are_sets = all(len(set(each)) == len(each) for each in joined)
    return are_sets and len(joined) > parts and _parts_move(joined)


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


def token_sequences(case: Case) -> Iterator[Suspicion]:
    y_true, y_pred = case.dataset.y_true, case.dataset.predictions[0].y_pred
    if y_pred is None or case.options.format or case.dataset.declared:
        return
    if y_true.lengths is None:
        yield from _joined_tokens(case, y_true, y_pred)
        return
    if not np.array_equal(y_true.lengths, np.asarray(y_pred.lengths)):
        return
    some = y_true[np.arange(min(len(y_true), MOST_TOKENS))]
    row_and_label = (some.rows() * len(some.values) + some.codes)[:MOST_TOKENS]
    if 0 < len(np.unique(row_and_label)) <= 0.8 * len(row_and_label):
        what = "repeats labels within rows that are as long as y_pred's, like a tag per token."
        remedy = f"As sets, their order is lost. Evaluate one label per row instead. {AS_SEQUENCES}"
        yield Suspicion(("y_true",), what, remedy)


def _joined_tokens(case: Case, y_true: Labels, y_pred: Labels) -> Iterator[Suspicion]:
    """A sentence of tags in each cell, which as one label is right only if every tag is."""
    if not any(" " in text for text in islice(case.texts, ROWS_LOOKED_AT)):
        return
    true, predicted = (
        [str(column.values[code]).split() for code in column.codes[:ROWS_LOOKED_AT].tolist()]
        for column in (y_true, y_pred)
    )
    tokens, distinct = sum(map(len, true)), sum(len(set(row)) for row in true)
    are_runs = tokens >= FEWEST_TOKENS * len(true) and distinct <= 0.8 * tokens
    if are_runs and list(map(len, true)) == list(map(len, predicted)) and not case.vouched:
        what = "holds runs of repeated words, as many as in y_pred, like a tag per token."
        fixes = [
            Fix("Score whole entities", {"entities": True, "separator": " "}),
            Fix("Score each token", {"flatten": True, "separator": " "}),
        ]
        yield Suspicion(("y_true",), what, f'{AS_SEQUENCES} Set separator to " " too.', fixes)
