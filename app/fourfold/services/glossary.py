"""The registry, as users read it."""

from itertools import chain
from math import isfinite

from fourfold.metrics.ranking_scores import TOP_K
from fourfold.metrics.registry import SECTIONS, by_name
from fourfold.metrics.score import Score
from fourfold.report.replies import Glossary


def glossary() -> Glossary:
    sections = SECTIONS | {"ranking": (*SECTIONS["ranking"], TOP_K)}
    # Traffic's alerts and share flagged are class scores of more rows, so they share an entry.
    scores: dict[str, Score] = {}
    for score in chain.from_iterable(sections.values()):
        if score.name not in by_name(scores.values()):
            scores[score.name] = score
    return {
        "scores": [
            {
                "name": score.name,
                "aliases": list(score.aliases),
                "formula": score.formula,
                "meaning": score.meaning,
                "range": [end if isfinite(end) else None for end in (score.low, score.high)],
                "direction": score.better,
                "undefined_when": score.undefined or "never",
                "has_interval": score.interval is not None,
                "sections": [
                    name
                    for name, held in sections.items()
                    if by_name(held).keys() & by_name([score])
                ],
            }
            for score in scores.values()
        ]
    }
