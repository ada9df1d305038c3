"""The confusion matrix as a heat map. With many classes, it keeps the worst."""

import numpy as np

from fourfold.metrics.counts import Codes, Floats, divide
from fourfold.render.heatmap import HeatMap, Tile
from fourfold.render.scores import WORST, worst_classes
from fourfold.render.text import amount, name
from fourfold.report.reports import Report
from fourfold.report.sections import ConfusionMatrix

MOST_CLASSES = 20
MOST_CONFUSED = 12
ASKED_SHARES = "what normalize asked for"
OUTCOMES = {(True, True): "TP", (False, True): "FP", (True, False): "FN", (False, False): "TN"}


def occupied_cells(matrix: ConfusionMatrix) -> tuple[Codes, Codes, Floats]:
    """Each one's row, column and count."""
    if (dense := matrix.array("counts")) is not None:
        row, column = np.nonzero(dense)
        return row, column, dense[row, column]
    cells = np.reshape(np.asarray(matrix.array("cells")), (-1, 3))
    return cells[:, 0].astype(int), cells[:, 1].astype(int), cells[:, 2]


def _most_telling(matrix: ConfusionMatrix, worst: list[int]) -> Codes:
    """The worst classes, the pair most confused, and then what the worst are taken for."""
    row, column, count = occupied_cells(matrix)
    mistakes_first = np.lexsort((-count, row == column))
    actual = (row if matrix.rows == "actual" else column)[mistakes_first]
    of_the_worst = [mistakes_first[actual == code][:1] for code in worst]
    cells = np.concatenate([mistakes_first[:1], *of_the_worst, mistakes_first[: MOST_CONFUSED**2]])
    confused = np.column_stack([row[cells], column[cells]]).flat
    ranked = dict.fromkeys([*worst, *confused, *range(len(matrix.labels))])
    return np.sort(list(ranked)[:MOST_CONFUSED])


def heat_map(report: Report) -> HeatMap:
    matrix, classes = report.confusion_matrix, report.per_class
    assert matrix and classes
    labels, worst = matrix.labels, worst_classes(classes)
    shown: Codes = np.arange(len(labels))
    scope = ""
    if len(labels) > MOST_CLASSES:
        shown = _most_telling(matrix, worst)
        scope = f"The {MOST_CONFUSED} worst and most confused of {len(labels):,} classes."
    row, column, count = occupied_cells(matrix)
    table = np.zeros((len(shown), len(shown)))
    kept = np.isin(row, shown) & np.isin(column, shown)
    table[np.searchsorted(shown, row[kept]), np.searchsorted(shown, column[kept])] = count[kept]

    by_actual = matrix.rows == "actual"
    # After the classes may come the one that stands for no entity.
    spurious = count[(row if by_actual else column) == len(classes)].sum()
    support = np.array([*(each.support for each in classes), spurious], float)[shown]
    shares, of = divide(table, support[:, None] if by_actual else support), "its actual class"
    normalized = matrix.array("normalized")
    if normalized is not None and matrix.array("counts") is not None:
        shares, of = normalized[np.ix_(shown, shown)], ASKED_SHARES
    shares = np.nan_to_num(shares)
    binary = report.binary if report.task == "binary" else None

    def tile(down: int, across: int) -> Tile:
        actual, predicted = shown[[down, across] if by_actual else [across, down]]
        outcome = ""
        if binary:
            outcome = OUTCOMES[labels[actual] == binary.label, labels[predicted] == binary.label]
        share = float(shares[down, across]) if table[down, across] else 0
        return Tile(
            count=amount(table[down, across]),
            share=_percent(share) if table[down, across] else "",
            outcome=outcome,
            depth=share,
            is_right=down == across,
        )

    if matrix.unanswered:
        scope += (
            f" Rows with no answer ({amount(sum(matrix.unanswered))}) are misses, and in no cell."
        )
    if report.task == "entities":
        scope += " Spans with the same ends are paired, and O stands for no span."
    elif matrix.partial:
        scope += " Rows of classes outside labels are left out."
    if worst:
        scope += f" {WORST} marks the lowest F1."
    places = range(len(shown))
    return HeatMap(
        rows=matrix.rows.capitalize(),
        columns=matrix.columns.capitalize(),
        labels=[name(labels[code]).text for code in shown],
        marks=[f"{WORST} " if code in worst else "" for code in shown],
        tiles=[[tile(down, across) for across in places] for down in places],
        scope=scope.strip(),
        has_asked_shares=of == ASKED_SHARES,
        legend=f"Blue is right, orange is wrong. Shade and % are the share of {of}.",
    )


def _percent(share: float) -> str:
    if share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.001 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")
