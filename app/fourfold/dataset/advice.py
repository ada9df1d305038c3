"""What to do about a missing label or the wrong kind of score. Checks and doubts share it."""

from collections.abc import Sequence
from math import log

import numpy as np

from fourfold.errors import Fix, Path
from fourfold.metrics.recalibration import expit
from fourfold.schemas.options import WHOLE, ScoreKind

Advice = tuple[str, list[Fix]]
"""A remedy in words, and as fixes."""

DROP_UNANSWERED = Fix("Leave them out, which can flatter", {"missing_prediction": "drop"})
COUNT_AS_WRONG = Fix("Count them as wrong", {"missing_prediction": "wrong"}, gives_up=("answers",))
ESTIMATE = Fix(
    "The labelled rows are a random sample", {"missing_truth": "estimate"}, gives_up=("equal_rows",)
)
TEST_SET = Fix(
    "The labelled rows are a test set",
    {"missing_truth": "estimate_from_test_set"},
    gives_up=("mix",),
)
KINDS = {
    "probability": "probabilities",
    "percent": "percentages",
    "logit": "log-odds",
    "raw": "on another scale",
    "log_probability": "log-probabilities",
}


def missing_advice(path: Path, estimates: Sequence[Fix]) -> Advice:
    if path[0] != "y_true":
        words = (
            'To score such rows as mistakes, set "missing_prediction": "wrong". "drop" leaves them '
            "out, which flatters a model that skips the hard ones."
        )
        return words, [COUNT_AS_WRONG, DROP_UNANSWERED]
    words = 'If the labelled rows are like the others, set "missing_truth": "drop".'
    if ESTIMATE in estimates:
        words += ' If they were picked by their prediction, as in an audit, set it to "estimate".'
    if TEST_SET in estimates:
        words += ' If they are a separate test set, set it to "estimate_from_test_set".'
    return words, [Fix("Leave those rows out", {"missing_truth": "drop"}), *estimates]


def kind_fix(new: ScoreKind, old: ScoreKind, threshold: object) -> Fix:
    """A threshold that was written for the old kind is converted, and the label states it."""
    label = f"The scores are {KINDS[new]}"
    if isinstance(threshold, list):
        return Fix(f"{label}, and so are the thresholds", {"score_kind": new})
    if not isinstance(threshold, float):
        return Fix(label, {"score_kind": new})
    share = threshold / WHOLE.get(old, 1)
    if old == "logit" and not 0 < share < 1:
        share = float(expit(np.array(threshold)))
    if new in WHOLE and 0 < share <= 1:
        threshold = round(share * WHOLE[new], 12)
    elif new == "logit" and 0 < share < 1:
        threshold = log(share / (1 - share))
    return Fix(
        f"{label}, flagged from {threshold:.4g}", {"score_kind": new, "threshold": threshold}
    )
