"""The confusion matrix, its commonest mistakes, and what it says of accuracy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fourfold.errors import show, show_some
from fourfold.evidence.class_table import amounts
from fourfold.evidence.setting import Setting
from fourfold.evidence.slice import Evidence
from fourfold.metrics.matrix import Matrix
from fourfold.metrics.tally import sum_by
from fourfold.render.blocks import Passage, Table, Topic
from fourfold.render.flat import Row, model_of
from fourfold.render.text import Cell, amount, name, percent
from fourfold.report.reports import Reply, Report
from fourfold.report.section import listed
from fourfold.report.sections import Confusion, ConfusionMatrix
from fourfold.schemas.options import Axis
from fourfold.services.analyses.matrix_picture import heat_map, occupied_cells
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings, labels_left_out

DENSE_BY_DEFAULT = 1_000
TOP_CONFUSIONS = 10
IMBALANCED_FROM = 0.9


def _matrix_of(evidence: Evidence) -> Matrix | None:
    model = evidence.model
    if not model.predicts or model.rows.is_multilabel:
        return None
    matrix, background = evidence.matrix, evidence.classes.background
    if background is None:
        return matrix
    kept = (matrix.actual != background) | (matrix.predicted != background)
    return Matrix(matrix.actual[kept], matrix.predicted[kept], matrix.weight[kept], matrix.counts)


def compute(evaluation: Evaluation) -> Fields:
    matrix, setting = _matrix_of(evaluation.evidence), evaluation.evidence.model.setting
    if matrix is None:
        return {}
    return {
        "confusion_matrix": _confusion_matrix(matrix, setting),
        "top_confusions": _top_confusions(matrix, setting),
    }


def _confusion_matrix(matrix: Matrix, setting: Setting) -> ConfusionMatrix:
    has_background, options = setting.classes.background is not None, setting.options
    size = setting.classes.listed + has_background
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

    def table(values: Any) -> Any:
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
        if options.normalize == "true":
            axis, totals = "actual", sum_by(axes["actual"], size, weight) + unanswered
        elif options.normalize == "pred":
            axis, totals = "predicted", sum_by(axes["predicted"], size, weight)
        else:
            axis, totals = down, np.full(size, weight.sum() + unanswered.sum())
        shares = table(weight / totals[axes[axis]])
        if dense:
            by_total = shares if axis == down else shares.T
            by_total[totals == 0] = np.nan
    return ConfusionMatrix(
        rows=down,
        columns=across,
        labels=setting.classes.labels[:size],
        counts=counts if dense else None,
        cells=None if dense else counts,
        unanswered=amounts(unanswered, setting.sampled).tolist() if blanks else None,
        normalized=shares,
        weighted=setting.sampled or None,
        partial=has_background or len(kept) + blanks < len(matrix.weight) or None,
    )


def _top_confusions(matrix: Matrix, setting: Setting) -> list[Confusion]:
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


def findings(evaluation: Evaluation, _: Report) -> Findings:
    evidence, matrix = evaluation.evidence, _matrix_of(evaluation.evidence)
    if matrix is None or "overall" not in evidence.model.sections:
        return
    classes, overall = evidence.classes, evidence.values("overall")
    accuracy, majority = overall["accuracy"], overall["majority_accuracy"]
    commonest = show(classes.labels[matrix.counts.support.argmax()])
    # The margin absorbs rounding in sums of weights.
    if accuracy <= majority * (1 + 2e-16 * len(classes)):
        yield (
            "no_better_than_majority",
            f"Accuracy is {percent(accuracy)}, and always predicting {commonest} scores "
            f"{percent(majority)}. By accuracy, the model is no better than having none.",
        )
    if majority >= IMBALANCED_FROM:
        yield (
            "imbalanced",
            f"Class {commonest} holds {percent(majority)} of the rows, so accuracy says little. "
            "Read precision, recall and MCC instead.",
        )

    if len(classes) <= 2 and classes.positive is None:
        yield (
            "positive_label_needed",
            f"No class is named as the one to be detected ({show_some(classes.labels)}), and that "
            "is never guessed. Choose the positive class (positive_label) to see its hits, "
            "false alarms and misses.",
        )
    if classes.listed == len(classes):
        return
    outside = matrix.actual >= classes.listed
    outside |= (matrix.predicted >= classes.listed) & (matrix.predicted < len(classes))
    if outside.any():
        yield (
            "rows_outside_labels",
            f"{percent(matrix.weight[outside].sum() / matrix.weight.sum())} of the rows involve a "
            f"class outside labels ({labels_left_out(evaluation.evidence)}). The matrix "
            "omits them; overall and each class's counts still include them.",
        )


def passages(report: Report) -> Iterator[Passage]:
    if report.confusion_matrix:
        yield Passage(Topic.MATRIX, [heat_map(report)])
    if report.task != "binary" and report.top_confusions:
        yield Passage(Topic.CLASSES, [_confusion_table(report.top_confusions)])


def _confusion_table(confusions: Sequence[Confusion]) -> Table:
    rows = [
        [name(each.actual), name(each.predicted), Cell(amount(each.count), "number")]
        for each in confusions
    ]
    return Table("Commonest mistakes", ("Actual", "Predicted", "Count"), rows, in_text=3)


def _cell_rows(reply: Reply) -> Iterator[Row]:
    """The cells that hold any rows. Those with no answer have no predicted label."""
    for report in reply.models():
        if (matrix := report.confusion_matrix) is None:
            continue
        for row, column, count in zip(*map(listed, occupied_cells(matrix)), strict=True):
            labels = {matrix.rows: matrix.labels[row], matrix.columns: matrix.labels[column]}
            yield model_of(report) | dict(sorted(labels.items())) | {"count": count}
        for label, count in zip(matrix.labels, matrix.unanswered or (), strict=False):
            if count:
                yield model_of(report) | {"actual": label, "predicted": None, "count": count}


ANALYSIS = Analysis(
    compute=compute, findings=findings, passages=passages, tables={"confusion_matrix": _cell_rows}
)
