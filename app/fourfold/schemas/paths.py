"""Names of scores, as clients write them. They are resolved here and nowhere else."""

import difflib
import re
from collections.abc import Collection
from typing import Annotated, NamedTuple

from pydantic import WithJsonSchema

from fourfold.errors import InputError, shorten, show
from fourfold.metrics.class_scores import CLASS_SCORES
from fourfold.metrics.overall_scores import COST, OVERALL_SCORES
from fourfold.metrics.ranking_scores import FIT_SCORES, top
from fourfold.metrics.registry import (
    BINARY,
    CALIBRATION,
    OVERALL,
    RANKING,
    SECTION_SPECS,
    SECTIONS,
    TRAFFIC,
    SectionSpec,
    by_name,
)
from fourfold.metrics.score import Score
from fourfold.metrics.traffic_scores import ALERTS, SELECTION_RATE
from fourfold.schemas.base import read_by


class ScorePath(NamedTuple):
    section: str
    score: Score

    @property
    def spec(self) -> SectionSpec:
        """The declaration of its section."""
        return SECTION_SPECS[self.section]

    def __str__(self) -> str:
        return f"{self.section}.{self.score.name}"


def _every_name() -> dict[str, ScorePath]:
    """A bare name means the first section that holds it: `binary`, for a class score."""
    paths: dict[str, ScorePath] = {}
    for section, scores in SECTIONS.items():
        for name, score in by_name(scores).items():
            paths[f"{section}.{name}"] = ScorePath(section, score)
            paths.setdefault(name, ScorePath(section, score))
    return paths


PATHS = _every_name()
OF_POSITIVE_CLASS = [ScorePath(BINARY.name, score) for score in CLASS_SCORES]
IN_RULES = OF_POSITIVE_CLASS + [ScorePath(OVERALL.name, score) for score in (*OVERALL_SCORES, COST)]
IN_RULES += [ScorePath(TRAFFIC.name, score) for score in (ALERTS, SELECTION_RATE)]
ON_REQUEST = OF_POSITIVE_CLASS + [ScorePath(CALIBRATION.name, score) for score in FIT_SCORES]
EXTRA_SCORES = [score for score in CLASS_SCORES if not score.default and not score.needs]

OF_SCIKIT_LEARN = {
    "roc_auc_ovr": "roc_auc",
    "matthews_corrcoef": "mcc",
    "top_k_accuracy": "top_2",
    "positive_likelihood_ratio": "lr_positive",
    "negative_likelihood_ratio": "lr_negative",
}
GLOSSARY = "The scores are listed at /v1/glossary, and in Python by fourfold.glossary()."
TOP = re.compile(r"(?:ranking\.)?top_?([1-9][0-9]{0,5})(?:_accuracy)?")


def path_named(name: object) -> ScorePath | None:
    if not isinstance(name, str):
        return None
    if match := TOP.fullmatch(name):
        return ScorePath(RANKING.name, top(int(match[1])))
    return PATHS.get(name)


def _words(name: str) -> list[str]:
    """The words of a name, sorted. A sign that ends a word belongs to it, as in lr+."""
    return sorted(set(re.findall(r"[a-z0-9]+[+-]?(?!\w)|[a-z0-9]+", name.lower())) - {"score"})


NAME_OF_WORDS = {tuple(_words(name)): name for name in reversed(PATHS)}
# In a shorter word one letter makes another score: f1 and f2, fpr and fnr, ovo and ovr.
LONG_WORDS = {word for words in NAME_OF_WORDS for word in words if len(word) >= 5}


def _respelt(name: str) -> str | None:
    """The known name with these same words, in any order and with typos corrected."""

    def corrected(word: str) -> str:
        alike = [known for known in LONG_WORDS if known[0] == word[0]]
        near = difflib.get_close_matches(word, alike, cutoff=0.8)
        return near[0] if len(near) == 1 else word

    return NAME_OF_WORDS.get(tuple(sorted(map(corrected, _words(shorten(name))))))


def _hint(name: str, allowed: Collection[ScorePath]) -> str:
    """Advice that leads to the score that was meant, and never to another."""
    if (meant := _respelt(name)) and PATHS[meant] in allowed:
        return f"Did you mean {meant}?"
    section, _, bare = name.rpartition(".")
    if section in SECTIONS and bare in PATHS and name not in PATHS:
        holders = [str(path) for path in allowed if path.score is PATHS[bare].score]
        if holders:
            return f"{section} does not hold {bare}; use {' or '.join(dict.fromkeys(holders))}."
    return GLOSSARY


def resolve(
    name: object, allowed: Collection[ScorePath], kind: str, *place: int | str
) -> ScorePath:
    if isinstance(name, str) and PATHS.get(name) in allowed:
        return PATHS[name]
    hint = _hint(name if isinstance(name, str) else "", allowed)
    raise InputError("unknown_score", f"is {show(name)}, which is not {kind}. {hint}", *place)


def resolve_in_rule(name: object, *place: str) -> ScorePath:
    kind = "a score of the positive class or of the matrix, which a threshold changes"
    return resolve(name, IN_RULES, kind, *place)


def read_any(name: object) -> ScorePath:
    if name in ("top_k", "ranking.top_k", "top_k_accuracy", "ranking.top_k_accuracy"):
        raise InputError("unknown_score", "must say which k, as in ranking.top_5.")
    return path_named(name) or resolve(name, PATHS.values(), "a score")


def read_loosely(name: object) -> ScorePath:
    """Also by scikit-learn's name, such as f1_macro."""
    if not isinstance(name, str):
        return read_any(name)
    score, _, average = name.rpartition("_")
    return PATHS.get(f"{average}.{score}") or read_any(OF_SCIKIT_LEARN.get(name, name))


def read_deciding(name: object) -> ScorePath:
    path = read_any(name)
    if path.spec.about == "each_class" or path.score.better == "neither":
        complaint = "is not one number that is better higher or lower"
    elif path.score.interval is None:
        complaint = "has no interval"
    else:
        return path
    raise InputError("invalid_value", f"is {path}, which {complaint}. {GLOSSARY}")


def read_score_names(value: object) -> frozenset[Score]:
    if value in ("all", ["all"]):
        return frozenset(EXTRA_SCORES)
    if not isinstance(value, list):
        raise InputError(
            "invalid_value", f'is {show(value)}, but must be a list of names or "all".'
        )
    return frozenset(
        resolve(name, PATHS.values(), "a score", index).score for index, name in enumerate(value)
    )


REQUESTABLE = [name for name in PATHS if "." not in name]
ScoreNames = Annotated[
    frozenset[Score],
    read_by(read_score_names),
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "array", "items": {"type": "string", "enum": REQUESTABLE}},
                {"type": "string", "enum": ["all"]},
            ]
        }
    ),
]
DecidingScore = Annotated[
    ScorePath,
    read_by(read_deciding),
    WithJsonSchema({"type": "string", "examples": ["overall.balanced_accuracy"]}),
]
ReportScore = Annotated[
    ScorePath,
    read_by(read_any),
    WithJsonSchema({"type": "string", "examples": ["binary.recall"]}),
]
RuleScore = Annotated[
    ScorePath,
    read_by(resolve_in_rule),
    WithJsonSchema({"type": "string", "examples": ["recall"]}),
]
