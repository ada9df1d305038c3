"""Scores of all classes, written as sums over the classes so that one class can be changed."""

from collections.abc import Callable

import numpy as np

from fourfold.metrics.counts import Codes, Counts, Floats, divide
from fourfold.record import record

# The share by which a count is moved to find a slope. Less would drown rare counts in rounding.
NUDGE = 1e-4
EVERY_OUTCOME = np.arange(4)


@record
class ClassSums:
    """One or more scores of all classes, as terms that are added up over classes and combined.

    Counts shaped (…, groups, classes) give terms of that shape, or with an axis of scores before
    the groups. Their sums combine into values shaped (…, groups) or (…, scores, groups).
    """

    terms: Callable[[Counts], tuple[Floats, ...]]
    combine: Callable[..., Floats]

    def __call__(self, counts: Counts) -> Floats:
        return self.combine(*(np.add.reduce(term, -1) for term in self.terms(counts)))

    def of_two_classes(self, c: Counts) -> Floats:
        """From the counts of one class in any shape, since the other's are their mirror image."""
        mirrored = self.terms(Counts(tp=c.tn, fp=c.fn, fn=c.fp, tn=c.tp))
        return self.combine(*map(np.add, self.terms(c), mirrored))

    def moved_terms(
        self, counts: Counts, outcomes: Codes, steps: Floats
    ) -> list[tuple[Floats, Floats]]:
        """For each term: its sum, and how each class's changes if a step is added to one count.

        Each move names its count in `outcomes`. `steps` is shaped (moves, groups, classes).
        """
        # The first copy is left as it is.
        copies = np.repeat(counts.stacked()[:, None], len(outcomes) + 1, axis=1)
        copies[outcomes, np.arange(1, len(outcomes) + 1)] += steps
        return [(term[0].sum(-1), term[1:] - term[0]) for term in self.terms(Counts(*copies))]

    def changes(self, counts: Counts, outcomes: Codes, steps: Floats) -> Floats:
        """What each move of one class alone does, shaped (moves, scores, groups, classes)."""
        terms = self.moved_terms(counts, outcomes, steps)
        before = self.combine(*(total for total, _ in terms))
        sums = (total[..., None] + change for total, change in terms)
        with np.errstate(invalid="ignore"):
            after = self.combine(*(each.reshape(*each.shape[:-2], -1) for each in sums))
        change = after.reshape(len(outcomes), -1, *counts.tp.shape) - before[..., None]
        return np.where(np.isnan(change), 0, change)

    def gradient(self, counts: Counts) -> Floats:
        """The slope for each count of each class, in that shape. It is 0 for an empty count."""
        steps = NUDGE * counts.stacked()
        up, down = (self.changes(counts, EVERY_OUTCOME, each) for each in (steps, -steps))
        return np.nan_to_num(divide(up - down, 2 * steps[:, None]))


def class_gradient(formula: Callable[[Counts], Floats], counts: Counts) -> Floats:
    """The slope of a class score for each of its four counts, which is the first axis."""
    steps = NUDGE * counts.stacked()
    up, down = (formula(counts.each_moved(each)) for each in (steps, -steps))
    return np.nan_to_num(divide(up - down, 2 * steps))
