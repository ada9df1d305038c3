"""What a score declares: its formula, what that is given, and the method of its interval."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, NamedTuple

import numpy as np

from fourfold.metrics.class_sums import ClassSums
from fourfold.metrics.counts import Counts, Floats, Mask, divide
from fourfold.metrics.intervals.delong import AucDifference
from fourfold.metrics.intervals.influence import Influence
from fourfold.record import lazy


@dataclass(frozen=True, slots=True)
class Binomial:
    """A score that is a proportion, or rises with one, so that its interval is exact."""

    trials: Callable[[Counts], tuple[Floats, Floats]]
    """The hits and the misses."""
    rescale: Callable[[Floats], Floats] = lambda share: share

    @property
    def outcomes(self) -> Mask:
        """Which of a class's four counts it is made of."""
        hits, misses = self.trials(Counts(*np.eye(4)))
        return hits + misses > 0

    def __call__(self, counts: Counts) -> Floats:
        hits, misses = self.trials(counts)
        return self.rescale(divide(hits, hits + misses))


class Ratio(NamedTuple):
    """A score that is one proportion over another. Its interval is recovered from theirs."""

    numerator: str
    denominator: str


@dataclass(frozen=True, slots=True)
class ByInfluence:
    """A score whose interval comes from each row's influence on it."""

    of: Callable[..., Influence]
    if_binary: Callable[..., Floats] | None = None
    """A better method for one column of scores, on several sets of rows at once: from their
    `ScoredRows`, their values, alpha and their design effects."""
    paired_if_binary: Callable[..., AucDifference] | None = None
    """The same for a difference, with its test: from each model's rows, champion first."""
    paired_by_mover: bool = False
    """Whether a difference should also allow for the skew of the two models' own intervals."""


@dataclass(frozen=True, slots=True)
class Jackknife:
    """A bounded formula of counts, whose interval is the padded jackknife's."""

    over_true_classes: bool = False
    """Whether it is about the classes that have true rows, so that no other may be given one."""


@dataclass(frozen=True, slots=True)
class OfTraffic:
    """A share of all rows, labelled or not, whose interval depends on how labels were drawn."""


@dataclass(frozen=True, slots=True)
class OfRatings:
    """A score of several raters' labels, whose interval comes from each rated row's influence."""

    of: Callable[..., Influence | None]


@dataclass(frozen=True, kw_only=True, eq=False)
class Score:
    name: str
    formula: str
    meaning: str
    compute: Callable[..., Any]
    """The formula. A score that `needs` an option is given it as a second argument."""
    interval: Binomial | Ratio | ByInfluence | Jackknife | OfTraffic | OfRatings | None = None
    """How it gets an interval, alone and as the difference between two models."""
    undefined: str | None = None
    """Completes "undefined when …"."""
    aliases: tuple[str, ...] = ()
    low: float = 0
    high: float = 1
    high_if_binary: float | None = None
    """The top of its range with one column of scores, if that is lower than `high`."""
    better: Literal["higher", "lower", "neither"] = "higher"
    default: bool = True
    """Whether a report holds it without being asked."""
    needs: str | None = None
    """The request option without which it cannot be computed."""
    applies_to: Callable[[Any], bool] | None = None
    """For a score that only some `ScoredRows` can give: whether these can."""
    also_as: tuple[str, ...] = ()
    """Aliases under which reports repeat it."""
    takes_zero_division: bool = False
    amount: bool = False
    """Whether it is a number of rows (or their weight), not a ratio."""
    counted_by: str | None = None
    """For a rate: the count that it is often confused with."""
    rests_on: Literal["positives", "positives_or_alerts", "negatives", "all_rows"] = "positives"
    """For a score of one class: the rows that a gate's `min_support` counts."""

    @lazy
    def keys(self) -> tuple[str, ...]:
        return (self.name, *self.also_as)

    @property
    def bounded(self) -> bool:
        return self.high < inf

    @property
    def is_fact(self) -> bool:
        """Counts and the total cost describe these rows, and estimate nothing."""
        return self.amount or isinstance(self, CostScore)

    @property
    def is_over_true_classes(self) -> bool:
        return isinstance(self.interval, Jackknife) and self.interval.over_true_classes

    @property
    def worst(self) -> float:
        return self.high if self.better == "lower" else self.low

    @property
    def best(self) -> float:
        return self.low if self.better == "lower" else self.high


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassScore(Score):
    """A score of one class against the rest."""

    compute: Callable[..., Floats]
    ignores_true_negatives: bool = False

    def __post_init__(self) -> None:
        if self.interval is None and self.bounded:
            object.__setattr__(self, "interval", Jackknife())


class CountsScore(Score):
    """A formula of all classes' counts, which are shaped (groups, classes)."""


@dataclass(frozen=True, kw_only=True, eq=False)
class OverallScore(CountsScore):
    """One that is made of sums over the classes, from which its interval follows."""

    compute: ClassSums
    interval: Binomial | Jackknife = Jackknife()


class CostScore(Score):
    """A total of prices. If the prices differ from row to row, it is summed over the rows."""


class MultilabelScore(Score):
    """A formula of the `Outcomes` of rows that have several labels."""


class SweepScore(Score):
    """A formula of the corners of one class's `Sweep`. With a column for each class, it is their
    mean."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TrafficScore(Score):
    """A formula of the predictions for all rows, labelled or not."""

    better: Literal["neither"] = "neither"
    default: bool = False
    rests_on: Literal["all_rows"] = "all_rows"

    @property
    def is_fact(self) -> bool:
        return self.interval is None


class FitScore(Score):
    """A coefficient of a regression, which is fitted only if an option names it."""


class BinScore(Score):
    """A formula of the calibration `Bins`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TopKScore(Score):
    k: int | None = None
    """None in the entry that describes every k."""


@dataclass(frozen=True, kw_only=True, eq=False)
class StandardError(Score):
    """The standard error of another score, which grows with that score's design effect."""

    of: Score
