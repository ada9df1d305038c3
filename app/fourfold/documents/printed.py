"""What `print` shows: the same passages as Markdown has, as briefly as plain text allows."""

from collections.abc import Iterable
from dataclasses import replace

from fourfold.documents.outline import comment
from fourfold.render.blocks import (
    Block,
    Bullets,
    Heading,
    Headlines,
    Paragraph,
    Passage,
    Table,
    Topic,
)
from fourfold.render.plain import lines_of
from fourfold.render.text import Cell, counted
from fourfold.render.words import score_words
from fourfold.report.reports import Reply

SCREEN = 25
LINES_OF_FINDINGS = 8
# In a comparison, the differences stand for each model's matrix and classes.
NOT_IN_COMPARISONS = (Topic.MATRIX, Topic.CLASSES, Topic.CHECKS)


def printed(reply: Reply) -> str:
    passages = list(comment(reply))
    findings = [b for each in passages if each.topic is Topic.FINDINGS for b in each.blocks]
    passages = [each for each in passages if each.topic not in (Topic.FINDINGS, Topic.SOURCE)]
    if reply.challenges():
        passages = [_named(each) for each in passages if each.topic not in NOT_IN_COMPARISONS]
    lines = _lines([block for each in passages for block in each.blocks])
    # Where one screen can hold the rest, it also holds the findings, or says how many more follow.
    room = SCREEN - sum(map(bool, lines))
    if found := _findings(findings, room if room > 2 else LINES_OF_FINDINGS):
        lines += ["", *found]
    if SCREEN < len(lines) <= SCREEN + lines.count(""):
        lines = list(filter(None, lines))
    return "\n".join(lines)


def _named(passage: Passage) -> Passage:
    """Markdown says in a fold whose these are."""
    if passage.topic not in (Topic.FACTS, Topic.DIFFERENCES):
        return passage
    tables = [block for block in passage.blocks if isinstance(block, Table)]
    return replace(passage, blocks=[Heading(passage.fold), *tables])


def _lines(blocks: list[Block]) -> list[str]:
    said = {each.title for block in blocks if isinstance(block, Headlines) for each in block.items}
    if "Accuracy" in said:
        said.add(score_words("majority_accuracy"))
    title, facts, *others = blocks
    if isinstance(title, Heading) and isinstance(facts, Paragraph):
        blocks = [Paragraph([*title.words, Cell(": "), *facts.words]), *others]
    lines: list[str] = []
    before = None
    for block in blocks:
        if own := lines_of(block, said):
            lines += [""] * _starts_part(block, before) + own
            before = block
    return lines


def _starts_part(block: Block, before: Block | None) -> bool:
    if before is None or isinstance(before, Heading):
        return False
    if isinstance(block, Table) and block.style:
        return block.style == "explained" and getattr(before, "style", "") != "explained"
    return not isinstance(block, Paragraph | Bullets) or isinstance(before, Table)


def _findings(blocks: Iterable[Block], room: int) -> list[str]:
    """The first, and as many more as fit. Each is whole, since half a remedy may mislead."""
    found = [item for block in blocks if isinstance(block, Bullets) for item in block.items]
    lines: list[str] = []
    for shown, finding in enumerate(found):
        own = lines_of(Bullets([finding], "findings"))
        if lines and len(lines) + len(own) + (shown < len(found) - 1) > room:
            return [
                *lines,
                f"And {counted(len(found) - shown, 'more finding')}, in every other format.",
            ]
        lines += own
    return lines
