"""Statistics of all classes, written as sums over the classes so that one class can be changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fourfold.metrics.counts import Counts, Floats


@dataclass(frozen=True, slots=True)
class Pooled:
    """One or more statistics of all classes, written as terms that add up over classes.

    Counts shaped (…, 1, classes) give terms shaped (…, statistics or 1, classes), whose sums over
    the classes combine into the statistics. For a single statistic, (…, classes) will do.
    """

    terms: Callable[[Counts], tuple[Floats, ...]]
    combine: Callable[..., Floats]

    def __call__(self, counts: Counts) -> Floats:
        sums = [np.add.reduce(term, -1, keepdims=True) for term in self.terms(counts)]
        return self.combine(*sums)[..., 0]

    def of_each_set(self, counts: Counts) -> Floats:
        """A single statistic, from counts shaped (sets of rows, classes)."""
        return np.asarray(self.combine(*sums_over_classes(self.terms(counts))))

    def of_two_classes(self, c: Counts) -> Floats:
        """From the counts of one class in any shape, since the other's are their mirror image."""
        mirrored = self.terms(Counts(tp=c.tn, fp=c.fn, fn=c.fp, tn=c.tp))
        return self.combine(*map(np.add, self.terms(c), mirrored))


def sums_over_classes(terms: Floats | Sequence[Floats]) -> Floats:
    """A single set of rows gets plain numbers, whose arithmetic is quicker than tiny arrays'."""
    sums: Floats = np.add.reduce(terms, -1)
    return sums[:, 0] if sums.shape[1] == 1 else sums


def together(parts: Sequence[Pooled], sample: Counts) -> Pooled:
    """Several statistics as one, with all terms in one array, so that they share each pass."""
    if len(parts) == 1:
        return parts[0]
    # For each part, where each of its terms lies in that array.
    places: list[list[slice]] = []
    start = 0
    for part in parts:
        places.append([])
        for term in part.terms(sample[None]):
            places[-1].append(slice(start, start + term.shape[-2]))
            start += term.shape[-2]

    def terms(counts: Counts) -> tuple[Floats]:
        return (np.concatenate([term for part in parts for term in part.terms(counts)], -2),)

    def combine(sums: Floats) -> Floats:
        statistics = []
        for part, own_places in zip(parts, places, strict=True):
            own_sums = [sums[..., place, :] for place in own_places]
            statistics.append(part.combine(*own_sums))
        return np.concatenate(statistics, -2)

    return Pooled(terms, combine)
