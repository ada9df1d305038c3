"""Confusion matrices, kept as their occupied cells so that many classes cost nothing."""

from collections.abc import Sequence

import numpy as np

from fourfold.metrics.counts import Codes, Counts, Floats
from fourfold.metrics.tally import Totals, Weights, sum_by, tally
from fourfold.record import lazy, record


@record
class Matrix:
    """One confusion matrix: a class and a weight for each occupied cell, and counts per class."""

    actual: Codes
    predicted: Codes
    weight: Floats
    counts: Counts


@record
class Cells:
    """The occupied cells of each group's matrix, in order of group. Arrays are shaped (cells,).

    For a pair of models, a cell is a truth with the champion's prediction and the challenger's.
    """

    shape: tuple[int, int]
    """How many groups there are, and classes."""
    group: Codes
    actual: Codes
    predictions: Sequence[Codes]
    totals: Totals

    @classmethod
    def of(
        cls, group: Codes | None, labels: Sequence[Codes], shape: tuple[int, int], weights: Weights
    ) -> "Cells":
        """From each row's group, if there are several, and its true and predicted classes."""
        sizes = [shape[1]] * len(labels)
        if group is None:
            (actual, *predictions), totals = tally(labels, sizes, weights)
            return cls(shape, np.zeros(len(actual), np.intp), actual, predictions, totals)
        (owner, actual, *predictions), totals = tally([group, *labels], [shape[0], *sizes], weights)
        return cls(shape, owner, actual, predictions, totals)

    @lazy
    def starts(self) -> Codes:
        """Where each group's cells start, and last where they all end."""
        return np.searchsorted(self.group, np.arange(self.shape[0] + 1))

    def __getitem__(self, groups: slice) -> "Cells":
        first, stop, _ = groups.indices(self.shape[0])
        if stop - first == self.shape[0]:
            return self
        own = slice(self.starts[first], self.starts[stop])
        predictions = [predicted[own] for predicted in self.predictions]
        shape = stop - first, self.shape[1]
        return Cells(
            shape, self.group[own] - first, self.actual[own], predictions, self.totals[own]
        )

    def by_group(self, values: Floats, reduce: np.ufunc = np.add) -> Floats:
        """From (…, cells) to (…, groups). A group with no cells gets 0."""
        [filled] = np.diff(self.starts).nonzero()
        reduced = np.zeros((*values.shape[:-1], self.shape[0]))
        reduced[..., filled] = reduce.reduceat(values, self.starts[filled], axis=-1)
        return reduced

    def places(self, codes: Codes) -> Codes:
        """Each cell's place in a flat table of (groups, classes), given a class for each."""
        return codes if self.shape[0] == 1 else self.group * self.shape[1] + codes

    def by_class(self, codes: Codes, amounts: Floats) -> Floats:
        groups, classes = self.shape
        return sum_by(self.places(codes), groups * classes, amounts).reshape(self.shape)

    def class_counts(self, amounts: Floats, model: int = 0) -> Counts:
        """Shaped (groups, classes), given an amount per cell."""
        actual, predicted = self.actual, self.predictions[model]
        right = amounts * (actual == predicted)
        wrong = amounts - right
        tp, fn = self.by_class(actual, right), self.by_class(actual, wrong)
        fp = self.by_class(predicted, wrong)
        support = tp + fn
        tn = np.add.reduce(support, -1, keepdims=True) - support - fp
        if amounts is not self.totals.rows:
            # Subtracting would lose a small tn to rounding. At most four classes are that large.
            for large in np.argsort(tn)[:, :4].T:
                is_outside = (actual != large[self.group]) & (predicted != large[self.group])
                tn[np.arange(len(tn)), large] = self.by_group(amounts * is_outside)
        return Counts(tp, fp, fn, tn)
