"""Sentences of tags as ordinary rows: one per span, with its true and its predicted type.

A span that only one side has is `O` on the other. One more row, `O` on all sides, stands for each
sentence, so that a sentence without spans is still counted.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fourfold.dataset.classes import OUTSIDE
from fourfold.dataset.cleaning import mapped_labels
from fourfold.dataset.columns import Column, Labels, Numbers, place_of_item
from fourfold.dataset.dataset import SPAN, Prediction
from fourfold.dataset.text import key_for
from fourfold.errors import Fix, InputError, Path, show, within
from fourfold.labels import Label
from fourfold.metrics.counts import Codes, Mask
from fourfold.readers.decoded import Decoded
from fourfold.readers.sequences import TRUTH, in_new_rows, tag_columns
from fourfold.schemas.options import Options

TAG = re.compile(r"([BIESLU])(?:-(.+))?|O")
# The prefixes. BILOU's L and U are BIOES's E and S.
NONE, BEGIN, INSIDE, END, SINGLE = range(5)
PREFIXES = {"B": BEGIN, "I": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
# As in seqeval, the type of a bare B or I.
UNTYPED = "_"


class Scheme(NamedTuple):
    """A way to tag spans: its prefixes, and those of a span's first and last token."""

    name: str
    prefixes: set[int]
    first: list[int]
    last: list[int]


# The first that has all the prefixes of the truth is its scheme.
SCHEMES = (
    Scheme("IOB2", {BEGIN, INSIDE}, [BEGIN], [BEGIN, INSIDE]),
    Scheme("IOE2", {INSIDE, END}, [INSIDE, END], [END]),
    Scheme("BIOES", {BEGIN, INSIDE, END, SINGLE}, [BEGIN, SINGLE], [END, SINGLE]),
)


class Spans(NamedTuple):
    """One column's spans. Their tokens are numbered through all sentences."""

    first: Codes
    last: Codes
    kind: Codes
    dropped: int
    """How many more the scheme did not allow."""


def per_span(decoded: Decoded, models: list[Prediction], options: Options) -> Decoded:
    with decoded.origin.placing():
        tags = _renamed(tag_columns(decoded), models, options)
        truth, kinds = tags[TRUTH], {OUTSIDE: 0}
        _check_are_sentences(truth)
        [tokens] = _kept(truth, options).nonzero()
        sentence_of = truth.rows()
        scheme, spans = None, {}
        for path, column in tags.items():
            with within(*path):
                prefix, kind = _parsed(column, tokens, kinds)
                if options.entities == "strict":
                    scheme = _checked_scheme(scheme, column, tokens, prefix)
            spans[path] = _spans(prefix, kind, sentence_of[tokens], scheme)
    _check_named_labels(kinds, options)
    if not any(len(each.kind) for each in spans.values()):
        raise InputError("empty_input", "holds no entity, and neither do the predictions.", *TRUTH)

    keys = {path: each.first * len(tokens) + each.last for path, each in spans.items()}
    distinct = np.unique(np.concatenate(list(keys.values())))
    own: dict[Path, Column] = {}
    for path, each in spans.items():
        codes = np.zeros(len(distinct) + len(truth), np.min_scalar_type(len(kinds)))
        codes[np.searchsorted(distinct, keys[path])] = each.kind
        own[path] = Labels(codes, list(kinds)).held()
    first, last = (tokens[each] for each in np.divmod(distinct, len(tokens)))
    sentence = sentence_of[first]
    start = np.searchsorted(sentence_of, sentence)
    places = np.column_stack([first - start, last + 1 - start])
    own[SPAN] = Numbers(np.concatenate([places, np.zeros((len(truth), 2))]))
    sentence = np.append(sentence, np.arange(len(truth)))
    rows = in_new_rows(
        decoded, own, sentence, bool(options.confidence_level or decoded.named("slices"))
    )
    if scheme and spans[TRUTH].dropped:
        message = (
            f"{spans[TRUTH].dropped:,} of the true spans break the scheme {scheme.name}, and were "
            'dropped. If the tags follow another, such as IOB1, set "entities": true.'
        )
        rows.origin = rows.origin.noting({"spans_dropped": message})
    return rows


def _renamed(
    tags: dict[Path, Labels], models: list[Prediction], options: Options
) -> dict[Path, Labels]:
    """`label_map` renames whole tags, so that it can name their numbers, and then types."""
    maps = options.label_map or {}
    names: dict[Path, str] = {TRUTH: "y_true"}
    names |= {(*m.path, "y_pred"): str(m.name) if m.name in maps else "y_pred" for m in models}
    renamed = {}
    for path, column in tags.items():
        renames = maps.get(names[path], {})
        # As text, a column may mix the names with the numbers that are ignored.
        column = mapped_labels(replace(column, is_text=True), renames, options)
        renamed[path] = column.mapped(partial(_with_renamed_type, renames=renames))
    return renamed


def _with_renamed_type(tag: Label | None, renames: Mapping[str, Label | None]) -> Label | None:
    match = TAG.fullmatch(str(tag))
    if not match or match[2] not in renames:
        return tag
    kind = renames[match[2]]
    return OUTSIDE if kind in (None, OUTSIDE) else f"{match[1]}-{kind}"


def _check_named_labels(kinds: Collection[str], options: Options) -> None:
    """Without its tokens, the false alarms on a tag would go unseen, and spans would fuse."""
    for label in map(str, options.ignore_labels or ()):
        if label in kinds or TAG.fullmatch(label):
            complaint = (
                f"holds {show(label)}, but with entities it is for padding alone, such as -100. "
                "O is never scored. To score only some types, list those in labels."
            )
            raise InputError("conflicting_options", complaint, "ignore_labels")
    for label in map(str, options.listed or ()):
        if label not in kinds and (match := TAG.fullmatch(label)) and match[2]:
            complaint = (
                f"holds the tag {show(label)}, but with entities it lists types, such as "
                f"{show(match[2])}. Leave it out to score them all."
            )
            raise InputError("conflicting_options", complaint, "labels")


def _check_are_sentences(truth: Labels) -> None:
    """Tag by tag, a span of two tokens would be scored as two entities."""
    if len(truth) < 2 or np.max(np.asarray(truth.lengths)) > 1:
        return
    if any(" " in str(tag) for tag in truth.values):
        complaint = 'holds each sentence as one text. Set separator to " ".'
        fix = Fix("Tags are joined by spaces", {"separator": " "})
        raise InputError("invalid_label", complaint, *TRUTH, fixes=[fix])
    complaint = (
        "has one tag in every row, but entities needs a sentence per row. Send a list of tags for "
        "each, or a CoNLL file with blank lines between its sentences."
    )
    raise InputError("invalid_label", complaint, *TRUTH)


def _kept(truth: Labels, options: Options) -> Mask:
    """The tokens whose true tag is not ignored."""
    key = key_for(truth, options.label_matching)
    ignored = set(map(key, options.ignore_labels or ()))
    is_kept = [tag is None or key(tag) not in ignored for tag in truth.values]
    return np.array(is_kept, bool)[truth.codes]


def _parsed(column: Labels, tokens: Codes, kinds: dict[str, int]) -> tuple[Codes, Codes]:
    """Each token's prefix, and the number of its type in `kinds`, which gains any new type."""
    codes = column.codes[tokens]
    prefixes, types = np.zeros((2, len(column.values)), np.int32)
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        tag = column.values[code]
        match = TAG.fullmatch(tag) if isinstance(tag, str) else None
        if not match or match[2] == OUTSIDE:
            complaint = f"is {show(tag)}, which is no tag such as O, B-PER or I-PER."
            if not isinstance(tag, str) or tag.lstrip("-").isdecimal():
                complaint += " Name numbers with label_map, and list padding in ignore_labels."
            raise InputError("invalid_label", complaint, *_place(column, tokens, codes == code))
        if match[1]:
            prefixes[code] = PREFIXES[match[1]]
            types[code] = kinds.setdefault(match[2] or UNTYPED, len(kinds))
    return prefixes[codes], types[codes]


def _place(column: Labels, tokens: Codes, is_odd: Mask) -> tuple[int, ...]:
    return place_of_item(int(tokens[is_odd.argmax()]), column.lengths)


def _checked_scheme(scheme: Scheme | None, column: Labels, tokens: Codes, prefix: Codes) -> Scheme:
    held = set(np.flatnonzero(np.bincount(prefix)).tolist()) - {NONE}
    scheme = scheme or next(each for each in SCHEMES if held <= each.prefixes)
    if outside := held - scheme.prefixes:
        is_odd = np.isin(prefix, list(outside))
        tag = column.values[column.codes[tokens[is_odd.argmax()]]]
        complaint = (
            f"is {show(tag)}, which is outside {scheme.name}, the scheme of y_true. Use one "
            'scheme, or set "entities": true.'
        )
        raise InputError("invalid_label", complaint, *_place(column, tokens, is_odd))
    return scheme


def _spans(prefix: Codes, kind: Codes, sentence: Codes, scheme: Scheme | None) -> Spans:
    """By conlleval's rules. With a scheme, only those that start and end as it allows."""
    goes_on = np.zeros(len(prefix) + 1, bool)
    goes_on[1:-1] = (
        np.isin(prefix[:-1], [BEGIN, INSIDE])
        & np.isin(prefix[1:], [INSIDE, END])
        & (kind[:-1] == kind[1:])
        & (sentence[:-1] == sentence[1:])
    )
    first = np.flatnonzero((prefix != NONE) & ~goes_on[:-1])
    last = np.flatnonzero((prefix != NONE) & ~goes_on[1:])
    if scheme is None:
        return Spans(first, last, kind[first], 0)
    is_allowed = np.isin(prefix[first], scheme.first) & np.isin(prefix[last], scheme.last)
    first, last = first[is_allowed], last[is_allowed]
    return Spans(first, last, kind[first], len(is_allowed) - len(first))
