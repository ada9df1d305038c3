"""A statistic after adding weight to any one cell of a matrix, in time linear in classes + cells.

A row in cell (i, j) is an FN of class i, an FP of class j and a TN of every other class. So the
terms of four shifted copies of the counts are all that any move needs.
"""

from dataclasses import dataclass

import numpy as np

from fourfold.metrics.counts import FN, FP, TN, TP, Codes, Counts, Floats
from fourfold.metrics.pooled import Pooled

# Stands for a class outside the matrix.
NONE = -1
# Adds 1 to each of the four counts in turn.
SHIFTS = np.eye(4)[:, :, None, None, None]
# A subtraction that leaves less than this share has left only rounding.
ROUNDING = 1e-13

Moves = tuple[Codes, Codes]


def plan_moves(actual: Codes, predicted: Codes, step: Codes, steps: int, classes: int) -> Moves:
    """Where in a `MoveTable` each move finds its two classes."""
    right = actual == predicted
    as_actual = np.where(actual == NONE, TN, np.where(right, TP, FN))
    as_predicted = np.where(right | (predicted == NONE), TN, FP)
    return (
        ((as_actual * steps + step) * classes + actual % classes).astype(np.int32),
        ((as_predicted * steps + step) * classes + predicted % classes).astype(np.int32),
    )


def with_rows(counts: Counts, actual: Codes, predicted: Codes, weight: Floats) -> Counts:
    """Counts shaped (rows added, classes), each with its row."""
    classes = np.arange(counts.tp.shape[-1])
    is_true, is_predicted = classes == actual[:, None], classes == predicted[:, None]
    added = weight[:, None]
    return Counts(
        counts.tp + added * (is_true & is_predicted),
        counts.fp + added * (~is_true & is_predicted),
        counts.fn + added * (is_true & ~is_predicted),
        counts.tn + added * ~(is_true | is_predicted),
    )


@dataclass(frozen=True, slots=True)
class MoveTable:
    """What each step does to a statistic's terms, for every class in every outcome."""

    statistic: Pooled
    worst: Floats
    tables: list[tuple[Floats, Floats, Floats | None]]
    """For each term: its sum with one class changed, that class's change alone, and the size
    below which a sum is only rounding."""

    @classmethod
    def of(
        cls, statistic: Pooled, worst: Floats, base: Counts, steps: Floats, inexact: bool
    ) -> "MoveTable":
        """`base` is shaped (samples, classes). `worst` stands in for undefined statistics."""
        shift = SHIFTS * steps[:, None, None]
        counts = base.stacked()[:, :, None, None, None]
        shifted = counts + shift[:, None]
        # Removing a count's last row must leave exactly 0.
        is_left = shifted > ROUNDING * np.abs(shift[:, None])
        shifted *= is_left
        tables = []
        for term in statistic.terms(Counts(*shifted)):
            # From (samples, outcomes, steps, statistics, classes) to (samples, statistics, …).
            term = term.transpose(0, 3, 1, 2, 4)
            as_true_negative = term[:, :, TN, None]
            total = as_true_negative.sum(axis=-1, keepdims=True)
            change = term - as_true_negative
            flat = (*term.shape[:2], -1)
            floor = None
            if inexact:
                floor = ROUNDING * np.abs(total).reshape(flat).max(-1, keepdims=True)
            tables.append(((total + change).reshape(flat), change.reshape(flat), floor))
        return cls(statistic, worst[:, None], tables)

    def after(self, moves: Moves) -> Floats:
        """The statistics, shaped (samples, statistics, moves)."""
        sums = []
        for with_actual, of_predicted, floor in self.tables:
            total = with_actual.take(moves[0], -1)
            total += of_predicted.take(moves[1], -1)
            sums.append(total if floor is None else total * (np.abs(total) > floor))
        with np.errstate(invalid="ignore"):
            values = self.statistic.combine(*sums)
        np.copyto(values, self.worst, where=np.isnan(values))
        return values
