"""The four counts that every score is a formula of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fourfold.record import lazy

Floats = NDArray[np.float64]
Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# What a row is to a class, in the order of the fields of `Counts`.
TP, FP, FN, TN = range(4)
# The largest number taken. It leaves room below the largest float for sums and differences.
LARGEST = 1e300


def divide(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """The quotient, or NaN (undefined) where the denominator is zero."""
    if not isinstance(denominator, np.ndarray):
        return cast(Floats, numerator / (denominator or np.nan))
    if np.count_nonzero(denominator) < denominator.size:
        denominator = np.where(denominator == 0, np.nan, denominator)
    return numerator / denominator


@dataclass
class Counts:
    """One class against the rest, as arrays of any shape: per class, per threshold or per row.

    Whole numbers are exact in float64 up to 2^53, and their products cannot overflow.
    """

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @lazy
    def support(self) -> Floats:
        return self.tp + self.fn

    @lazy
    def predicted(self) -> Floats:
        return self.tp + self.fp

    @property
    def total(self) -> Floats:
        return self.support + (self.fp + self.tn)

    @property
    def seen(self) -> Mask:
        """Whether the class has any weight among the true or the predicted labels."""
        return self.support + self.fp > 0

    def stacked(self) -> Floats:
        return np.array([self.tp, self.fp, self.fn, self.tn])

    def each_moved(self, steps: Floats) -> "Counts":
        """Four copies along a new first axis, each with its step added to that one count."""
        copies = np.repeat(self.stacked()[:, None], 4, axis=1)
        copies[range(4), range(4)] += steps
        return Counts(*copies)

    def apply(self, change: Callable[[Floats], Floats]) -> "Counts":
        return Counts(change(self.tp), change(self.fp), change(self.fn), change(self.tn))

    def __getitem__(self, index: Any) -> "Counts":
        return Counts(self.tp[index], self.fp[index], self.fn[index], self.tn[index])

    def rescaled(self) -> "Counts":
        """Scaled exactly, by a power of two, so that products of extreme weights stay finite."""
        exponent = -np.frexp(self.total.max(-1, initial=0, keepdims=True))[1]
        return self.apply(lambda count: np.ldexp(count, exponent))


def roughly(rows: float) -> int:
    """Rounded up to two significant digits."""
    step = 10 ** max(len(str(int(rows))) - 2, 0)
    return int((int(rows) // step + 1) * step)
