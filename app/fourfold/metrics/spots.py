"""The search for conditions, and pairs of them, under which rows go wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np

from fourfold.metrics.checkpoint import checkpoint
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.tails import (
    evidence_of_excess,
    evidence_of_majority,
    log_hypergeometric_tail,
    log_sign_tail,
)
from fourfold.metrics.tally import sum_by

# What a row is. Between two models, it is BAD if it got worse and GOOD if it got better.
PLAIN, BAD, GOOD = range(3)
OUTCOMES = 3
LEVEL = 0.05
MOST_SPOTS, MOST_ROUNDS = 10, 15
# An exact tail lies at most about this far below the likelihood ratio's bound, in logarithms.
TAIL_MARGIN = 4


@dataclass(frozen=True, eq=False)
class Feature:
    """Each row has a level, and each condition is a run of levels."""

    level: Codes
    levels: int
    start: Codes
    stop: Codes
    choices: Floats
    """For each condition, how many of its kind there are. Fewer make a simpler explanation."""

    def rows_in(self, condition: int) -> Mask:
        start, stop = int(self.start[condition]), int(self.stop[condition])
        return (self.level >= start) & (self.level < stop)

    def by_condition(self, table: Floats, axis: int) -> Floats:
        running = np.insert(table.cumsum(axis), 0, 0, axis)
        return np.asarray(running.take(self.stop, axis) - running.take(self.start, axis))


class Candidate(NamedTuple):
    merit: float
    where: dict[Feature, int]
    tally: Floats
    """Its rows of each outcome."""


class Spot(NamedTuple):
    score: int
    where: dict[Feature, int]
    log_p: float


def rows_where(where: dict[Feature, int]) -> Mask:
    return np.asarray(np.all([feature.rows_in(each) for feature, each in where.items()], axis=0))


class Search:
    """`score` says which of several scores each row counts for. Each is searched by itself."""

    def __init__(
        self, features: Sequence[Feature], score: Codes, outcome: Codes, counts: Floats | None
    ) -> None:
        self.score, self.outcome, self.counts = score, outcome, counts
        self.scores, self.features = int(score.max()) + 1, len(features)
        self.remaining = np.ones(len(score), bool)
        sets = [*combinations(features, 1), *combinations(features, 2)]
        self.tables = dict(zip(sets, self._counted(sets, slice(None)), strict=True))
        self.candidates = max(sum(map(self._candidates_of, sets)), 1)

    def spots(self, paired: bool) -> list[Spot]:
        """The best is found and its rows set aside, until the rest shows nothing."""
        found: list[Spot] = []
        for score in range(self.scores):
            own, explained = self.score == score, np.zeros(len(self.score), bool)
            whole = self._tally(own)
            for _ in range(MOST_ROUNDS):
                if (best := self._best(score, self._tally(own & self.remaining), paired)) is None:
                    break
                rows = own & rows_where(best.where)
                tally = self._tally(rows)
                log_p = self._log_p(tally, whole, paired)
                is_new = self._tally(rows & explained)[BAD] < tally[BAD] / 2
                if is_new and log_p < log(LEVEL):
                    found.append(Spot(score, best.where, log_p))
                    explained |= rows
                self._set_aside(rows & self.remaining)
        return sorted(found, key=lambda spot: spot.log_p)[:MOST_SPOTS]

    def _tally(self, rows: Mask) -> Floats:
        counts = None if self.counts is None else self.counts[rows]
        return sum_by(self.outcome[rows], OUTCOMES, counts)

    def _counted(self, sets: Sequence[tuple[Feature, ...]], rows: Codes | slice) -> list[Floats]:
        """For each set of features, a table by score, outcome and their levels."""
        counts = None if self.counts is None else self.counts[rows]
        kind = (self.score[rows] * OUTCOMES + self.outcome[rows]).astype(np.int32)
        tables = []
        for features in sets:
            checkpoint()
            keys, shape = kind, (self.scores, OUTCOMES, *(each.levels for each in features))
            for feature in features:
                keys = keys * feature.levels
                keys += feature.level[rows]
            tables.append(sum_by(keys, int(np.prod(shape)), counts).reshape(shape))
        return tables

    def _set_aside(self, rows: Mask) -> None:
        self.remaining &= ~rows
        gone = self._counted(list(self.tables), np.flatnonzero(rows))
        for table, part in zip(self.tables.values(), gone, strict=True):
            table -= part

    @staticmethod
    def _by_conditions(features: tuple[Feature, ...], table: Floats) -> Floats:
        for axis, feature in enumerate(features, 1):
            table = feature.by_condition(table, axis)
        return table.reshape(len(table), -1)

    def _candidates_of(self, features: tuple[Feature, ...]) -> int:
        """Those that hold some of a score's rows but not all, and so can be tested."""
        checkpoint()
        by_level = self.tables[features].sum(axis=1)
        rows = self._by_conditions(features, by_level)
        total = by_level.reshape(self.scores, -1).sum(axis=1, keepdims=True)
        return int(np.count_nonzero((rows > 0) & (rows < total)))

    def _log_p(self, tally: Floats, whole: Floats, paired: bool) -> float:
        """Bonferroni's, over every candidate."""
        log_p = log_hypergeometric_tail(tally[BAD], tally.sum(), whole[BAD], whole.sum())
        if paired:
            log_p = max(log_p, log_sign_tail(tally[BAD], tally[GOOD]))
        return log_p + log(self.candidates)

    def _best(self, score: int, whole: Floats, paired: bool) -> Candidate | None:
        if not 0 < whole[BAD] < whole.sum():
            return None
        leaders = sorted(self._leaders(score, whole, paired), key=lambda each: -each.merit)
        return next((c for c in leaders if self._log_p(c.tally, whole, paired) < log(LEVEL)), None)

    def _leaders(self, score: int, whole: Floats, paired: bool) -> Iterator[Candidate]:
        """The best candidate of each feature and of each pair, if it could pass the test."""
        needed = max(log(self.candidates / LEVEL) - TAIL_MARGIN, 0)
        total, rate = whole.sum(), whole[BAD] / whole.sum()
        for features, table in self.tables.items():
            checkpoint()
            tallies = self._by_conditions(features, table[score])
            rows = tallies.sum(axis=0)
            excess, variance = tallies[BAD] - rate * rows, rate * (1 - rate) * rows
            # Pearson's statistic bounds the likelihood ratio, and needs no logarithm.
            may_pass = excess * np.abs(excess) > needed * variance * (1 - rows / total)
            [kept] = (may_pass & (rows < total)).nonzero()
            bad, good = tallies[BAD, kept], tallies[GOOD, kept]
            merit = weaker = evidence_of_excess(bad, rows[kept], whole[BAD], total)
            if paired:
                majority = evidence_of_majority(bad, good)
                merit, weaker = merit + majority, np.minimum(merit, majority)
            if not (weaker > needed).any():
                continue
            conditions = np.unravel_index(kept, [len(each.start) for each in features])
            # A second condition, or a range with two ends, must earn its place.
            for feature, condition in zip(features, conditions, strict=True):
                merit = merit - np.log(self.features * feature.choices[condition])
            best = int(np.where(weaker > needed, merit, -np.inf).argmax())
            where = {f: int(each[best]) for f, each in zip(features, conditions, strict=True)}
            yield Candidate(float(merit[best]), where, tallies[:, kept[best]])
