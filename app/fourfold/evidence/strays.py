"""With two true classes, an answer that is neither is a false alarm of none, and so can flatter."""

from dataclasses import replace

import numpy as np

from fourfold.evidence.evidence import Evidence
from fourfold.evidence.methods import FREE_OF_THRESHOLD
from fourfold.metrics.counts import Codes
from fourfold.metrics.matrix import Matrix
from fourfold.metrics.overall_scores import COST
from fourfold.schemas.paths import ScorePath


def shift_if_mistaken(
    whole: Evidence, evidence: Evidence, path: ScorePath, code: int | None
) -> float:
    """How a score would move, were each missing or off-list answer the wrong one of the two."""
    if path.section in FREE_OF_THRESHOLD or whole.classes.size <= 2:
        return 0
    matrix, true = evidence.decisions, np.flatnonzero(whole.table.counts.support)
    if not isinstance(matrix, Matrix) or len(true) != 2:
        return 0
    if np.isin(matrix.predicted, true).all():
        return 0

    def as_mistakes(actual: Codes, predicted: Codes) -> Codes:
        return np.where(np.isin(predicted, true), predicted, true.sum() - actual)

    if path.score is COST:
        costs = evidence.costs_of(as_mistakes(evidence.rows.y_true.codes, evidence.y_pred.codes))
        return float(np.sum(costs - evidence.row_costs))
    predicted = as_mistakes(matrix.actual, matrix.predicted)
    mistaken = Evidence(
        evidence.model, evidence.n, evidence.group, replace(matrix, predicted=predicted)
    )
    before, after = (each.estimate(path, code).value for each in (evidence, mistaken))
    return float(np.nan_to_num(after - before))
