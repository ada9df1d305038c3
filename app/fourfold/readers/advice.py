"""Remedies for columns of the wrong shape that only Python offers."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

from fourfold.errors import InputError, Path
from fourfold.labels import AS_SCORES, SEVERAL_PER_ROW
from fourfold.readers.arrays import is_frame
from fourfold.schemas.roles import role_name

JOIN = "join them with np.concatenate or torch.cat, or give each to fourfold.Accumulator."
NESTED_LABELS = (
    "For masks or token sequences, set flatten=True or entities=True. "
    "For one-hot rows, take the argmax. For sets of tags, call evaluate_multilabel."
)
AS_MODEL_SCORES = 'Send probabilities as y_score: models={"its name": {"y_score": probabilities}}.'


def advised(error: InputError, columns: Mapping[Path, Any]) -> InputError:
    """The same refusal, with the remedies that suit the column that it is about."""
    path = next((path for path in columns if error.path[: len(path)] == path), None)
    if path is None:
        return error
    column, truth, role = columns[path], columns.get(("y_true",)), role_name(path)
    batches = _batch_sizes(column)
    if role == "y_score" and isinstance(column, tuple) and batches and batches[0] == _length(truth):
        complaint = "is a tuple of arrays, as a model's outputs are. Send its first, the logits."
        return InputError(error.code, complaint, *path)
    if batches and len(batches) != sum(batches) == _length(truth):
        return InputError(error.code, f"is a list of {len(batches):,} batches. First {JOIN}", *path)
    if role not in ("y_true", "y_pred"):
        return error

    as_scores = AS_MODEL_SCORES if path[0] == "models" else AS_SCORES
    if role == "y_pred":
        as_scores += _what_scores_need(column, truth)
    remedies = [as_scores] if role == "y_pred" else []
    if isinstance(column, list | tuple):
        remedies.append(f"If these are batches, {JOIN}")
    remedy = " ".join([*remedies, NESTED_LABELS])
    if batches and error.code == "invalid_label" and len(error.path) == len(path) + 1:
        return InputError(error.code, f"holds arrays, not labels. {remedy}", *path)
    complaint = error.complaint.replace(AS_SCORES, as_scores).replace(SEVERAL_PER_ROW, remedy)
    if role == "y_pred" and is_frame(column) and error.code == "wrong_columns":
        complaint += f" {as_scores}"
    return error if complaint == error.complaint else error.reworded(complaint, *error.path)


def _length(column: object) -> int | None:
    return len(column) if isinstance(column, Sized) else None


def _what_scores_need(scores: Any, truth: Any) -> str:
    """All at once, so that one refusal does not lead to the next."""
    first = next(iter(truth), None) if isinstance(truth, Iterable) else None
    if not isinstance(first, str):
        return ""
    shape = getattr(scores, "shape", ())
    needed = ["labels=model.classes_"] if len(shape) == 2 and not is_frame(scores) else []
    needed += ["positive_label"] if shape[1:] in ((), (2,)) else []
    return f" With text labels, also give {' and '.join(needed)}." if needed else ""


def _batch_sizes(column: Any) -> list[int]:
    """Empty unless it is a list of arrays or tensors."""
    if isinstance(column, list | tuple) and all(getattr(each, "ndim", 0) for each in column):
        return list(map(len, column))
    return []
