"""How well raters agree with each other, and a model with them.

Ratings are codes shaped (raters, rows), in which 0 is no rating.
"""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from fourfold.metrics.counts import Codes, Floats, divide
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.score import OfRatings, Score
from fourfold.metrics.tally import Weights, sum_by
from fourfold.record import lazy, record

TOO_FEW = "no row has two ratings"


def votes_for(ratings: Codes) -> Codes:
    """For each rating, how many of its row's are the same, itself included."""
    votes = np.array([(ratings == own).sum(axis=0, dtype=np.uint8) for own in ratings])
    return np.asarray(votes * (ratings > 0))


def majority(ratings: Codes) -> Codes:
    """Each row's commonest rating, or 0 for a tie."""
    votes = votes_for(ratings)
    most = votes.max(axis=0)
    is_top = votes == most
    # With one winner, as many ratings have the most votes as it has.
    return np.asarray((ratings * is_top).max(axis=0) * (is_top.sum(axis=0) == most))


@record
class RatedRows:
    """The rows with two ratings or more, and what the model says of each."""

    ratings: Codes
    predicted: Codes
    """In the raters' codes, and 0 for what no rater ever says."""
    weights: Weights
    is_ordinal: bool
    """If so, the codes are in the order of the scale."""

    @classmethod
    def of(
        cls, ratings: Codes, predicted: Codes, weights: Weights, is_ordinal: bool
    ) -> "RatedRows":
        kept = (np.count_nonzero(ratings, axis=0) > 1) & weights.counted()
        return cls(ratings[:, kept], predicted[kept], weights[kept], is_ordinal)

    def __len__(self) -> int:
        return self.weights.rows(len(self.predicted))

    @lazy
    def _raters(self) -> Floats:
        return np.asarray(np.count_nonzero(self.ratings, axis=0), float)

    @lazy
    def _same_pairs(self) -> Floats:
        """Ordered pairs of a row's ratings that are the same, each with itself included."""
        return np.asarray(votes_for(self.ratings).sum(axis=0), float)

    @lazy
    def between_raters(self) -> Floats:
        return (self._same_pairs - self._raters) / (self._raters * (self._raters - 1))

    @lazy
    def with_model(self) -> Floats:
        agreeing = ((self.ratings == self.predicted) & (self.ratings > 0)).sum(axis=0)
        return np.asarray(agreeing / self._raters)

    @lazy
    def alpha(self) -> tuple[float, Influence | None]:
        """Krippendorff's (2011), with the influence of each row from a jackknife."""
        each, raters = self.weights.each(len(self.predicted)), self._raters
        size = int(self.ratings.max(initial=0)) + 1
        totals = sum(sum_by(own, size, self.weights.values) for own in self.ratings)
        totals = np.append([0], np.asarray(totals)[1:])
        if np.count_nonzero(totals) < 2:
            return nan, None
        n = totals.sum()
        # Summed distances: within each row, and from each code to every rating of every row.
        if self.is_ordinal:
            rank = (np.cumsum(totals) - totals / 2 - n / 2) / n
            rank[0] = 0
            first, second = (sum(rank[own] ** power for own in self.ratings) for power in (1, 2))
            within = 2 * (raters * second - first**2)
            to_all = n * rank**2 - 2 * rank * (totals @ rank) + totals @ rank**2
            furthest = np.ptp(rank[totals > 0]) ** 2
        else:
            within, to_all, furthest = raters**2 - self._same_pairs, n - totals, 1.0
        to_all[0] = 0
        disagreement = within / (raters - 1)
        observed, expected = each @ disagreement, totals @ to_all
        alpha = 1 - (n - 1) * observed / expected

        expected_without = expected - 2 * sum(to_all[own] for own in self.ratings) + within
        has_spread = expected_without > 1e-9 * expected
        ratio = divide(observed - disagreement, np.where(has_spread, expected_without, 0))
        # A row without which all ratings are alike holds all that is known.
        slopes = np.nan_to_num(alpha - (1 - (n - raters - 1) * ratio), nan=-1)
        # One more row on which two raters disagree as much as they can, or agree.
        moves = [-2 * n * furthest / expected, 2 * (1 - alpha) / n]
        return float(alpha), Influence.of(slopes - self.weights.mean(slopes), self.weights, moves)


def _mean_over_rows(
    values: Callable[[RatedRows], Floats], possible: tuple[float, float], **declared: Any
) -> Score:
    return Score(
        compute=lambda rows: rows.weights.mean(values(rows)),
        interval=OfRatings(lambda rows: Influence.of_mean(values(rows), rows.weights, possible)),
        undefined=TOO_FEW,
        rests_on="all_rows",
        **declared,
    )


AGREEMENT_SCORES = (
    Score(
        name="alpha",
        aliases=("krippendorff_alpha",),
        formula="1 − disagreement within rows / disagreement between any two ratings",
        meaning="How much more do the raters agree than chance would make them? 1 is always.",
        undefined=f"all ratings are the same, or {TOO_FEW}",
        low=-1,
        rests_on="all_rows",
        compute=lambda rows: rows.alpha[0],
        interval=OfRatings(lambda rows: rows.alpha[1]),
    ),
    _mean_over_rows(
        lambda rows: rows.between_raters,
        (0, 1),
        name="between_raters",
        formula="mean over rows of the share of pairs of raters that agree",
        meaning="How often do two raters give the same label?",
    ),
    _mean_over_rows(
        lambda rows: rows.with_model,
        (0, 1),
        name="with_model",
        formula="mean over rows of the share of raters that the model agrees with",
        meaning="How often does the model give the same label as a rater?",
    ),
    _mean_over_rows(
        lambda rows: rows.with_model - rows.between_raters,
        # The model gains most where two raters disagree.
        (-1, 0.5),
        name="difference",
        formula="with_model − between_raters",
        meaning="Is the model as good as one more rater? It is at 0.",
        low=-1,
    ),
)
