"""Counting rows that have several labels. Memory follows the tags present, not rows × classes."""

from dataclasses import dataclass

import numpy as np

from fourfold.metrics.counts import FN, FP, TP, Codes, Counts, Floats, Mask, divide
from fourfold.metrics.intervals.influence import Influence
from fourfold.metrics.score import ByInfluence, MultilabelScore
from fourfold.metrics.tally import Weights, split_keys, sum_by
from fourfold.record import lazy

MULTILABEL_SCORES = (
    MultilabelScore(
        name="subset_accuracy",
        aliases=("exact_match",),
        formula="rows whose predicted labels are exactly the true ones / n",
        meaning="What share of rows is right in every label?",
        compute=lambda tags: tags.weights.mean(tags.mistakes == 0),
        interval=ByInfluence(
            lambda tags: Influence.of_mean(
                1.0 * (tags.mistakes == 0), tags.weights, [0, 1], discrete=True
            )
        ),
    ),
    MultilabelScore(
        name="hamming_loss",
        formula="(FP + FN over all classes) / (n · classes)",
        meaning="What share of all the yes-or-no decisions is wrong?",
        undefined="there are no classes",
        better="lower",
        compute=lambda tags: np.minimum(divide(tags.weights.mean(tags.mistakes), tags.size), 1),
        interval=ByInfluence(lambda tags: _of_mean(tags, tags.mistakes / tags.size, 1 / tags.size)),
    ),
)


@dataclass(frozen=True)
class Outcomes:
    """Each (row, class) pair that is true or predicted, and whether it is a TP, an FP or an FN."""

    row: Codes
    code: Codes
    kind: Codes
    rows: int
    size: int
    weights: Weights

    @lazy
    def counts(self) -> Counts:
        return self.class_counts(self.weights.each(self.rows))

    @lazy
    def mistakes(self) -> Codes:
        return np.bincount(self.row[self.kind != TP], minlength=self.rows)

    def class_counts(self, weight: Floats) -> Counts:
        """Each class's counts, given an amount per row."""
        tp, fp, fn = _by_kind(self.kind, self.code, self.size, weight[self.row])
        # Subtracting weights leaves a rounding error, so the rows decide where tn is exactly 0.
        involved = np.bincount(self.code[weight[self.row] > 0], minlength=self.size)
        has_true_negatives = involved < np.count_nonzero(weight)
        tn = np.where(has_true_negatives, np.maximum(weight.sum() - tp - fp - fn, 0), 0)
        return Counts(tp, fp, fn, tn)

    def row_counts(self, classes: Mask) -> Counts:
        """Each row's counts, over some of the classes."""
        kept = classes[self.code]
        tp, fp, fn = _by_kind(self.kind[kept], self.row[kept], self.rows, None)
        return Counts(tp, fp, fn, classes.sum() - tp - fp - fn)


def _of_mean(tags: Outcomes, values: Floats, step: float) -> Influence:
    """An unseen row could have no mistake, or one more than any seen."""
    most = values.max(where=tags.weights.counted(), initial=0)
    return Influence.of_mean(values, tags.weights, [0, min(most + step, 1)])


def _by_kind(kind: Codes, keys: Codes, size: int, weight: Floats | None) -> Floats:
    return sum_by(kind.astype(np.int64) * size + keys, 3 * size, weight).reshape(3, size)


def compare_tags(
    true: tuple[Codes, Codes],
    predicted: tuple[Codes, Codes],
    rows: int,
    size: int,
    weights: Weights,
) -> Outcomes:
    """Match (row, class) pairs. A tag repeated within a row counts once."""
    pairs = [row.astype(np.int64) * size + code for row, code in (true, predicted)]
    # The lowest bit says "predicted", so sorting puts each true pair just before its match.
    marked = np.sort(np.concatenate([2 * pairs[0], 2 * pairs[1] + 1]))
    pair, is_predicted = marked >> 1, (marked & 1).astype(bool)
    first = np.flatnonzero(np.diff(pair, prepend=-1) != 0)
    last = np.flatnonzero(np.diff(pair, append=-1) != 0)
    kind = np.where(is_predicted[first], FP, np.where(is_predicted[last], TP, FN)).astype(np.int8)
    row, code = split_keys(pair[first], max(size, 1))
    return Outcomes(row, code, kind, rows, size, weights)
