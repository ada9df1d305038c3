"""The sections that list the matrix's cells: the table itself, and the commonest mistakes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.evidence.class_table import amounts
from fourfold.evidence.setting import Setting
from fourfold.metrics.matrix import Matrix
from fourfold.metrics.tally import sum_by
from fourfold.report.sections import Confusion, ConfusionMatrix
from fourfold.schemas.options import Axis

DENSE_BY_DEFAULT = 1_000
TOP_CONFUSIONS = 10


def confusion_matrix(matrix: Matrix, setting: Setting) -> ConfusionMatrix:
    size, options = setting.classes.listed, setting.options
    dense = options.matrix_format == "dense" if options.matrix_format else size <= DENSE_BY_DEFAULT
    [kept] = (np.maximum(matrix.actual, matrix.predicted) < size).nonzero()
    down = options.matrix_rows
    across: Axis = "predicted"
    if down == "predicted":
        across, kept = "actual", kept[np.argsort(matrix.predicted[kept], kind="stable")]
    axes = {"actual": matrix.actual[kept], "predicted": matrix.predicted[kept]}
    weight = matrix.weight[kept]
    unanswered, blanks = np.zeros(size), 0
    if setting.classes.size > len(setting.classes):
        blank = (matrix.predicted == len(setting.classes)) & (matrix.actual < size)
        unanswered = sum_by(matrix.actual[blank], size, matrix.weight[blank])
        blanks = int(np.count_nonzero(blank))

    def table(values: NDArray[Any]) -> Any:
        if not dense:
            columns = axes[down], axes[across], values
            if values.dtype.kind == "i":
                return np.column_stack(columns)
            return list(map(list, zip(*(column.tolist() for column in columns), strict=True)))
        full = np.zeros((size, size), values.dtype)
        full[axes[down], axes[across]] = values
        return full

    counts, shares = table(amounts(weight, setting.sampled)), None
    if options.normalize:
        axis = {"true": "actual", "pred": "predicted", "all": None}[options.normalize]
        totals = np.bincount(axes[axis], weight, size) if axis else np.full(size, weight.sum())
        totals = totals + {"actual": unanswered, "predicted": 0, None: unanswered.sum()}[axis]
        shares = table(weight / totals[axes[axis or down]])
        if dense:
            (shares.T if axis == across else shares)[totals == 0] = np.nan
    return ConfusionMatrix(
        rows=down,
        columns=across,
        labels=setting.classes.labels[:size],
        counts=counts if dense else None,
        cells=None if dense else counts,
        unanswered=amounts(unanswered, setting.sampled).tolist() if blanks else None,
        normalized=shares,
        weighted=setting.sampled or None,
        partial=len(kept) + blanks < len(matrix.weight) or None,
    )


def top_confusions(matrix: Matrix, setting: Setting) -> list[Confusion]:
    answered = matrix.predicted < len(setting.classes)
    [wrong] = ((matrix.actual != matrix.predicted) & answered).nonzero()
    top = wrong[(-matrix.weight[wrong]).argsort(kind="stable")[:TOP_CONFUSIONS]]
    columns = (
        matrix.actual[top],
        matrix.predicted[top],
        amounts(matrix.weight[top], setting.sampled),
    )
    labels = setting.classes.labels
    return [
        Confusion(actual=labels[actual], predicted=labels[predicted], count=count)
        for actual, predicted, count in zip(*(column.tolist() for column in columns), strict=True)
    ]
