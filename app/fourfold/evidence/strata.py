"""Labelled rows as a stratified sample of all rows: their weights, and what they cannot tell."""

from collections.abc import Sequence

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import STRATA, AllRows
from fourfold.metrics.counts import Codes, Floats, Mask, divide
from fourfold.metrics.matrix import Cells
from fourfold.metrics.tally import Totals, Weights, group_slices, sum_by, tally
from fourfold.record import lazy, record


@record
class Strata:
    """A stratum for each predicted class of the champion and each value of `strata`.

    In a slice each group has strata of its own, since groups may be labelled at different rates.
    """

    columns: Sequence[Labels]
    """Of all rows: their group, their value of `strata`, and the champion's prediction."""
    codes: tuple[Codes, ...]
    """Each stratum's, in those columns."""
    rows: Floats
    labelled: Floats
    of_row: Codes
    """The stratum of each labelled row."""
    weights: Weights
    """Each labelled row stands for its share of its stratum."""
    counts: Weights
    """Those of all rows."""

    @classmethod
    def of(cls, traffic: AllRows, grouping: Labels | None) -> "Strata":
        rows, champion = traffic.rows, traffic.rows.predictions[0]
        alike = Labels(np.zeros(len(rows), np.uint8), [None])
        given = rows.columns.get(STRATA)
        columns = [grouping, given if isinstance(given, Labels) else None, champion.y_pred]
        filled = [alike if column is None else column for column in columns]
        if champion.unanswered is not None:
            # A borrowed answer says nothing of how a row was drawn.
            filled.append(Labels(champion.unanswered.view(np.uint8), [False, True]))
        sizes = [len(column.values) for column in filled]
        codes, totals = tally([column.codes for column in filled], sizes, rows.weights)

        [chosen] = traffic.is_labelled.nonzero()
        of_row = _place_among(codes, [column.codes[chosen] for column in filled], sizes)
        counts = rows.weights[chosen].values
        labelled = sum_by(of_row, len(totals.weight), counts)
        each = divide(totals.weight, labelled)[of_row]
        weights = Weights(each if counts is None else each * counts, True, counts)
        return cls(filled, codes, totals.weight, labelled, of_row, weights, rows.weights)

    @property
    def predicted(self) -> Codes:
        """The champion's prediction in each stratum."""
        return self.codes[2]

    @lazy
    def of_groups(self) -> list[slice]:
        return group_slices(self.codes[0], len(self.columns[0].values))

    def lacking(self, y_pred: Labels | None, size: int) -> Mask:
        """By group and predicted class, whether a model has rows in a stratum with no label.

        The last of the `size` + 1 columns is for any other prediction.
        """
        lacking = np.zeros((len(self.columns[0].values), size + 1), bool)
        is_unlabelled = self.labelled == 0
        if y_pred is None or not is_unlabelled.any():
            lacking[self.codes[0][is_unlabelled]] = True
            return lacking
        cells = self.cells([y_pred], size)
        in_unlabelled = is_unlabelled[cells.actual]
        [predicted] = cells.predictions
        lacking[cells.group[in_unlabelled], np.minimum(predicted[in_unlabelled], size)] = True
        return lacking

    def cells(self, predictions: Sequence[Labels], size: int) -> Cells:
        """All rows, counted by stratum and by some models' predictions.

        A cell's true class is unknown, so its stratum stands in for that.
        """
        shape, champion = (len(self.columns[0].values), size), self.columns[2]
        stratum: Codes = np.arange(len(self.rows))
        totals = Totals.of_rows(self.rows)
        of_column = {champion: self.predicted}
        if others := [column for column in predictions if column is not champion]:
            columns = [*self.columns, *others]
            sizes = [len(column.values) for column in columns]
            codes, totals = tally([column.codes for column in columns], sizes, self.counts)
            own = len(self.columns)
            stratum = _place_among(self.codes, codes[:own], sizes[:own])
            of_column = dict(zip(columns, codes, strict=True))
        predicted = [of_column[column] for column in predictions]
        return Cells(shape, self.codes[0][stratum], stratum, predicted, totals)


def _place_among(cells: Sequence[Codes], rows: Sequence[Codes], sizes: Sequence[int]) -> Codes:
    return np.searchsorted(np.ravel_multi_index(cells, sizes), np.ravel_multi_index(rows, sizes))
