"""What the values of a column must be. Each check looks at the whole array at once."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fourfold.dataset.advice import DROP_UNANSWERED, kind_fix
from fourfold.dataset.dataset import Prediction
from fourfold.errors import Fix, InputError, show
from fourfold.labels import EXACT_IN_FLOAT, plain_number
from fourfold.metrics.counts import LARGEST, Floats, Mask
from fourfold.metrics.sweep import as_written, just_above
from fourfold.schemas.options import WHOLE, ScoreKind

# How far outside its range a probability may be rounded.
ROUNDING = 1e-4
DROP_SCORE = (
    'Score that row again. Or set "missing_prediction": "drop" to leave it out and count it, '
    "which flatters a model that skips the hard ones."
)
ADVICE_ON_KIND = {
    "percent": 'For percentages, set score_kind to "percent"; a threshold is then one too.',
    "logit": 'For log-odds, set score_kind to "logit".',
}
EXPONENTIATE = "For one column of log-probabilities, send their exponentials."


def require(
    numbers: Floats, valid: Mask, code: str, rule: str, *path: int | str, fixes: Iterable[Fix] = ()
) -> None:
    """Refuse the first number that is not valid, naming its place."""
    if not valid.all():
        index = tuple(map(int, np.unravel_index(valid.argmin(), valid.shape)))
        value = float(as_written(np.asarray(numbers[index])))
        shown = "missing (null, NaN or empty)" if np.isnan(value) else show(plain_number(value))
        raise InputError(code, f"is {shown}, but {rule}", *path, *index, fixes=fixes)


def check_amounts(amounts: Floats, whole: bool) -> None:
    valid = (amounts >= 0) & (amounts <= LARGEST)
    require(amounts, valid, "invalid_number", "must be a finite number, and not negative.")
    if whole:
        require(
            amounts, amounts == np.floor(amounts), "invalid_number", "a count is a whole number."
        )


def check_total(amounts: Floats, whole: bool) -> None:
    if not amounts.any():
        raise InputError("empty_input", "holds only zeros, which leaves nothing to evaluate.")
    with np.errstate(over="ignore"):
        total = amounts.sum()
    if whole and total >= EXACT_IN_FLOAT:
        raise InputError("too_many_rows", "adds up to 2^53 rows or more.")
    if total > LARGEST:
        complaint = f"adds up to more than {LARGEST}. Scale the weights down."
        raise InputError("invalid_number", complaint)


def confidence(values: Floats, kind: ScoreKind) -> Floats:
    """The confidences once checked, as probabilities."""
    if values.ndim > 1:
        raise InputError("wrong_columns", "must hold one number per row.", "y_confidence")
    lowest, highest = _check_finite(values, "y_confidence")
    if kind == "log_probability":
        rule, fixes = "a log-probability is never above 0.", []
        if lowest >= 0 and highest <= 1:
            rule += ' For probabilities, set score_kind to "probability".'
            fixes = [kind_fix("probability", kind, None)]
        require(values, values <= ROUNDING, "invalid_score", rule, "y_confidence", fixes=fixes)
        return np.exp(np.minimum(values, 0), dtype=np.float64)
    rule, fixes = _range("probability"), []
    if highest <= ROUNDING:
        rule += ' For log-probabilities, set score_kind to "log_probability".'
        fixes = [kind_fix("log_probability", kind, None)]
    elif lowest >= 0:
        rule += " Divide percentages by 100."
    return _clipped(values, 1, rule, "y_confidence", fixes)


def scores(values: Floats, model: Prediction, is_multilabel: bool) -> Floats:
    """The scores once checked, with rounding just past the ends of their range clipped."""
    kind, threshold = model.score_kind, model.threshold
    if not values.size:
        raise InputError("empty_input", "has no columns. Send one score per class.", "y_score", 0)
    if kind == "log_probability":
        raise _not_for_scores(values, threshold)
    lowest, highest = _check_finite(values, "y_score")
    if kind not in WHOLE or 0 <= lowest <= highest <= WHOLE[kind]:
        return values
    if _ends_in_totals(values, WHOLE[kind]):
        rule = f"{_range(kind)} The last row holds the sum of the others: remove it."
        return _clipped(values, WHOLE[kind], rule, "y_score")
    others = _other_kinds(lowest, highest)
    advice = [ADVICE_ON_KIND[other] for other in others]
    if values.ndim == 1 and highest <= 0:
        advice.append(EXPONENTIATE)
    raw = 'For scores on another scale, set score_kind to "raw"'
    raw += "." if values.ndim > 1 else ", with the threshold that suits it."
    fixes = [kind_fix(other, kind, threshold) for other in others]
    fixes.append(_as_raw(kind_fix("raw", kind, threshold), model, is_multilabel))
    return _clipped(values, WHOLE[kind], " ".join([_range(kind), *advice, raw]), "y_score", fixes)


def _not_for_scores(values: Floats, threshold: object) -> InputError:
    advice, fixes = EXPONENTIATE, []
    if values.ndim > 1:
        advice = 'With a column per class, log-probabilities are logits: set it to "logit".'
        fixes = [kind_fix("logit", "log_probability", threshold)]
    complaint = f'cannot have the score_kind "log_probability", which is for y_confidence. {advice}'
    return InputError("conflicting_options", complaint, "y_score", fixes=fixes)


def could_be_probabilities(scores: Floats) -> bool:
    """Whether these scores of one label per row would pass as probabilities."""
    if not (scores.min() >= 0 and 0 < scores.max() <= 1):
        return False
    return scores.ndim == 1 or not _sums_are_off(scores, 1).any()


def _ends_in_totals(values: Floats, whole: int) -> bool:
    """Whether only the last row is too high, and it is the sum of the others."""
    if len(values) <= 3 or values[:-1].max() > whole:
        return False
    return np.allclose(values[-1], values[:-1].sum(axis=0), rtol=1e-3)


def _check_finite(values: Floats, field: str) -> tuple[float, float]:
    lowest, highest = float(values.min()), float(values.max())
    if not -LARGEST <= lowest <= highest <= LARGEST:
        rule = "must be a finite number."
        unanswered = " For a row with no answer, send 0." if field == "y_confidence" else ""
        remedy = DROP_SCORE + unanswered
        require(
            values,
            ~np.isnan(values),
            "invalid_score",
            f"{rule} {remedy}",
            field,
            fixes=[DROP_UNANSWERED],
        )
        finite = np.abs(values) <= np.float64(LARGEST)
        require(values, finite, "invalid_score", f"{rule} Score that row again.", field)
    return lowest, highest


def _clipped(
    values: Floats, whole: int, rule: str, field: str, fixes: Iterable[Fix] = ()
) -> Floats:
    valid = (values >= -ROUNDING * whole) & (values <= (1 + ROUNDING) * whole)
    require(values, valid, "invalid_score", rule, field, fixes=fixes)
    return values.clip(0, whole)


def _range(kind: ScoreKind) -> str:
    return f"a {'percentage' if kind == 'percent' else 'probability'} lies in [0, {WHOLE[kind]}]."


def _other_kinds(lowest: float, highest: float) -> list[ScoreKind]:
    """Besides raw, only the kinds that they could be, since the wrong one gives a wrong report."""
    if lowest >= -100 * ROUNDING and 2 < highest <= 100 * (1 + ROUNDING):
        return ["percent"]
    return ["logit"] if lowest < 0 else []


def _as_raw(fix: Fix, model: Prediction, is_multilabel: bool) -> Fix:
    """A fix that makes the scores raw, with what they then lack."""
    if replace(model, score_kind="raw").predicts(is_multilabel):
        return fix._replace(gives_up=("probabilities",))
    return fix._replace(gives_up=("probabilities", "predictions"))


def check_threshold(threshold: object, scores: Floats, kind: ScoreKind) -> None:
    if kind not in WHOLE:
        return
    values = threshold if isinstance(threshold, list) else [threshold]
    for value in values:
        if not isinstance(value, float):
            return
        # A threshold just above the highest possible score is valid: it flags no row.
        flag_nothing = as_written(just_above(scores.dtype.type(WHOLE[kind])))
        if not 0 <= value <= flag_nothing:
            remedy = f" For {value:g}% write {value / 100:g}." if 1 < value <= 100 else ""
            fix = Fix(f"Flag from {value / 100:g}", {"threshold": value / 100})
            fixes = [fix] if remedy and len(values) == 1 else []
            complaint = f"is {value}, but {_range(kind)}{remedy}"
            raise InputError("invalid_value", complaint, "threshold", fixes=fixes)


def _sums_are_off(scores: Floats, whole: int) -> Mask:
    # A probability that was rounded to two decimals is off by up to 0.005.
    tolerance = min(0.1, 0.005 * scores.shape[1]) + 1e-12
    return np.asarray(np.abs(scores.sum(axis=1, dtype=np.float64) / whole - 1) > tolerance)


def check_row_sums(scores: Floats, model: Prediction) -> None:
    kind = model.score_kind
    if scores.ndim == 1 or kind not in WHOLE:
        return
    off = _sums_are_off(scores, WHOLE[kind])
    if not off.any():
        return
    advice = 'Send a column for every class. If each was scored by itself, set score_kind to "raw".'
    fix = _as_raw(Fix("Each class was scored by itself", {"score_kind": "raw"}), model, False)
    if could_be_probabilities(scores):
        advice = 'For probabilities, set score_kind to "probability".'
        fix = kind_fix("probability", kind, model.threshold)
    row = int(off.argmax())
    total = scores[row].sum(dtype=np.float64)
    complaint = f"adds up to {total:.6g}, but a row's probabilities add up to {WHOLE[kind]}."
    raise InputError("invalid_score", f"{complaint} {advice}", "y_score", row, fixes=[fix])
