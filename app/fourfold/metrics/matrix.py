"""The confusion matrix, kept as its occupied cells so that many classes cost nothing."""

from fourfold.metrics.counts import Codes, Counts, Floats
from fourfold.metrics.lazy import lazy
from fourfold.metrics.record import record
from fourfold.metrics.tally import Totals, Weights, group_slices, sum_by, tally


@record
class Matrix:
    size: int
    actual: Codes
    predicted: Codes
    cells: Totals

    @property
    def weight(self) -> Floats:
        return self.cells.weight

    @lazy
    def counts(self) -> Counts:
        return self.class_counts(self.weight)

    def class_counts(self, weight: Floats) -> Counts:
        """Each class's counts, given an amount per cell."""
        is_diagonal = self.actual == self.predicted
        right = weight * is_diagonal
        wrong = weight - right
        tp = sum_by(self.actual, self.size, right)
        fp = sum_by(self.predicted, self.size, wrong)
        fn = sum_by(self.actual, self.size, wrong)
        total = weight.sum()
        tn = total - tp - fp - fn
        if self.cells.are_whole:
            return Counts(tp, fp, fn, tn)
        # Subtracting would lose a small tn to rounding. At most four classes are that large.
        for large in (tn < total / 2).nonzero()[0].tolist():
            tn[large] = weight[(self.actual != large) & (self.predicted != large)].sum()
        return Counts(tp, fp, fn, tn)

    @lazy
    def row_totals(self) -> Counts:
        """The counts as numbers of rows, whatever those weigh."""
        return self.counts if self.cells.are_whole else self.class_counts(self.cells.rows)


def count_matrix(actual: Codes, predicted: Codes, size: int, weights: Weights) -> Matrix:
    (rows, columns), totals = tally((actual, predicted), (size, size), weights)
    return Matrix(size, rows, columns, totals)


def count_groups(
    group: Codes, actual: Codes, predicted: Codes, groups: int, size: int, weights: Weights
) -> list[Matrix]:
    """A matrix for each group, from one pass over the rows."""
    (owner, rows, columns), totals = tally(
        (group, actual, predicted), (groups, size, size), weights
    )
    parts = group_slices(owner, groups)
    return [Matrix(size, rows[part], columns[part], totals[part]) for part in parts]
