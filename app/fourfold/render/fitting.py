"""Fits a document into a comment on GitHub, by leaving out whole parts."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from fourfold.render.markdown import paragraphs

# GitHub takes 65,536 characters. Counting bytes is safe whatever it takes a character to be, and
# the rest is for the note on what was left out, and for a line that a workflow adds.
ROOM = 64_000


class Kind(Enum):
    """The most important first."""

    LEAD = "parts of the summary"
    FINDINGS = "findings"
    SPOTS = "lists of weak spots"
    CHECKS = "lists of checks"
    DIFFERENCES = "tables of differences"
    VERDICTS = "tables of verdicts by group"
    SOURCE = "tables of the source"
    FACTS = "descriptions of models"
    SCORES = "tables of scores"
    MATRIX = "confusion matrices"
    CLASSES = "tables of classes"
    GROUPS = "tables of groups"
    MISTAKES = "lists of mistakes"


class Part(NamedTuple):
    kind: Kind
    text: str
    fold: str = ""
    """The HTML summary of the <details> that holds it, if one does."""
    owner: object = None
    """Keeps apart two folds whose names were shortened to the same."""


def fitted(parts: Sequence[Part]) -> str:
    ranks = {kind: rank for rank, kind in enumerate(Kind)}
    room, kept, folds = ROOM, set(), set()
    for index, part in sorted(enumerate(parts), key=lambda each: ranks[each[1].kind]):
        is_open = (part.fold, part.owner) in folds
        room -= len((part.text if is_open else _folded(part.fold, part.text)).encode()) + 2
        if room < 0:
            break
        kept.add(index)
        folds.add((part.fold, part.owner))
    shown = [part for index, part in enumerate(parts) if index in kept]
    blocks = [
        _folded(fold, paragraphs(*(part.text for part in own)))
        for (fold, _), own in groupby(shown, lambda part: (part.fold, part.owner))
    ]
    return paragraphs(*blocks, _left_out(parts, shown)) + "\n"


def _folded(summary: str, text: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{text}\n\n</details>" if summary else text


def _left_out(parts: Sequence[Part], shown: Sequence[Part]) -> str:
    total = Counter(part.kind for part in parts)
    lost = total - Counter(part.kind for part in shown)
    said = ", ".join(f"{lost[k]:,} of {total[k]:,} {k.value}" for k in Kind if lost[k])
    return said and f"Left out to fit a comment on GitHub: {said}. The HTML report has them."
