"""Doubts about what a model's scores mean, where its labels or a column's name say otherwise."""

import re
from collections.abc import Iterator
from math import comb

import numpy as np

from fourfold.dataset.advice import kind_fix
from fourfold.dataset.checks import could_be_probabilities
from fourfold.dataset.classes import Classes
from fourfold.dataset.dataset import Prediction
from fourfold.dataset.doubts.case import Case, Suspicion
from fourfold.dataset.doubts.remedies import in_words
from fourfold.dataset.names import spellings_of
from fourfold.dataset.text import DECIMAL, text_of
from fourfold.errors import Fix, shorten, show
from fourfold.labels import Label, as_integer, fold
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.ranking import roc_auc
from fourfold.metrics.recalibration import expit
from fourfold.metrics.sweep import sweep_scores
from fourfold.remedies import SWAPS

# These patterns hold for every row or for none, so some of the rows are enough to show them.
MOST_ROWS = 10_000
ENOUGH_ROWS = 6
ROWS_FOR_A_MARGIN = 10
MOST_GRADES = 100
# Two groups of rows may be told apart perfectly by luck, but at no more than these odds.
ODDS_OF_LUCK = 200
BEFORE_A_CLASS = r"(^[px]|(prob|pred|score|class|conf|logit|label)[a-z]*)"
AS_CONFIDENCE = "Send it as y_confidence, beside y_pred, in place of y_score."


def scores_as_truth(case: Case) -> Iterator[Suspicion]:
    """Classes may be called 1.5 or 2.5, but then they are few, and are predicted too."""
    true = case.dataset.y_true.values
    if case.predicted_labels.issuperset(true):
        return
    decimals = [
        v for v in true if isinstance(v, str) and DECIMAL.match(v) and v not in case.vouched
    ]
    unpredicted = [text for text in decimals if text not in case.predicted_labels]
    if len(unpredicted) < 3 or 2 * len(unpredicted) <= len(true):
        return
    are_probabilities = all(0 <= float(text.replace(",", ".")) <= 1 for text in decimals)
    if len(decimals) > MOST_GRADES or (are_probabilities and len(unpredicted) == len(decimals)):
        what = (
            f"holds numbers such as {shorten(unpredicted[0])}, which look like scores, not classes."
        )
        remedy = "Are the columns swapped? The true labels go in y_true, and scores in y_score."
        yield Suspicion(("y_true",), what, remedy, SWAPS if _holds_classes(case) else ())


def _holds_classes(case: Case) -> bool:
    """Whether the model's column could be the truth. If not, a swap would only lead back here."""
    model = case.dataset.predictions[0]
    if model.y_score is not None:
        return bool((np.floor(model.y_score) == model.y_score).all())
    return not any(DECIMAL.match(label) for label in case.predicted_labels if type(label) is str)


def scores_disagree(case: Case) -> Iterator[Suspicion]:
    classes = case.classes
    assert classes is not None
    if case.dataset.is_multilabel:
        return
    for place, model in enumerate(case.dataset.predictions):
        scores = model.y_score
        if scores is not None and scores.ndim == 1 and model.score_header:
            yield from _by_name(model, scores, case, classes)
        if model.score_kind in ("percent", "logit") and _could_be_probabilities(place, case):
            yield from _seem_probabilities(model, case)
        elif model.score_kind == "logit" and case.rows >= ROWS_FOR_A_MARGIN:
            yield from _one_margin_twice(place, case, classes)
        if model.y_pred is None or (scores is None and model.y_confidence is None):
            continue
        some = np.arange(0, len(case.dataset), len(case.dataset) // MOST_ROWS + 1)
        # A row with no answer says nothing about its score.
        rows = some[model.y_pred.codes[some] < len(classes)]
        predicted = model.y_pred.codes[rows]
        if model.y_confidence is not None and len(classes) == 2:
            yield from _one_class(model, model.y_confidence[rows], predicted, classes)
        elif scores is not None and scores.ndim == 2:
            yield from _other_order(model, scores[rows], predicted, case, classes)
        elif scores is not None:
            yield from _lone_score(model, scores[rows], predicted == classes.positive, classes)


def _could_be_probabilities(place: int, case: Case) -> bool:
    """In every row that was sent. If not, that remedy would only be refused in its turn."""
    sent = case.unmatched
    assert sent is not None
    parts = [sent, sent.traffic.rows] if sent.traffic else [sent]
    columns = [rows.predictions[place].y_score for rows in parts]
    return all(scores is not None and could_be_probabilities(scores) for scores in columns)


def _seem_probabilities(model: Prediction, case: Case) -> Iterator[Suspicion]:
    if model.score_kind == "logit":
        is_odd = _are_likelier_probabilities(model, case)
        what = 'is always from 0 to 1, though score_kind is "logit".'
    else:
        is_odd = _percentages_would_be_higher(model, case)
        what = 'is never above 1, though score_kind is "percent".'
    if is_odd:
        remedy = 'For scores from 0 to 1, set "score_kind": "probability".'
        if model.threshold is not None:
            remedy += " Then write the threshold as a probability too: even odds are 0.5."
        fix = kind_fix("probability", model.score_kind, model.threshold)
        yield Suspicion((*model.path, "y_score"), what, remedy, [fix])


def _one_margin_twice(place: int, case: Case, classes: Classes) -> Iterator[Suspicion]:
    """Spark's [-m, m] has the log-odds m, where two logits' would be their difference, 2m."""
    assert case.unmatched is not None
    model = case.unmatched.predictions[place]
    if model.y_score is None or model.score_columns != 2:
        return
    first, second = model.y_score[:: len(model.y_score) // MOST_ROWS + 1].astype(np.float64).T
    if not np.ptp(first / 2 + second / 2) < 1e-6 * np.ptp(first / 2):
        return
    what = "has two columns whose sum is the same in every row, like one margin written twice."
    remedy = "If so, as in Spark's rawPrediction, send only the positive class's column."
    fixes = []
    if model.score_header and len(model.score_header) == 2 and not model.name:
        codes = classes.codes(case.dataset.predictions[place].score_labels)
        name = model.score_header[codes.index(classes.positive or 0)]
        fixes = [Fix(f"Use {shorten(name)} alone", {"y_score": name})]
    yield Suspicion((*model.path, "y_score"), what, remedy, fixes)


def _are_likelier_probabilities(model: Prediction, case: Case) -> bool:
    """A weak model's log-odds may lie from 0 to 1 too."""
    assert case.classes is not None and model.y_score is not None
    if case.rows < ENOUGH_ROWS:
        return False
    if model.score_labels:
        return True  # Its columns add up to 1 in every row.
    weights, is_positive = case.dataset.weights, case.dataset.y_true.codes == case.classes.positive
    wide = model.y_score.astype(np.float64)
    as_sent, as_log_odds = (weights.mean((p - is_positive) ** 2) for p in (wide, expit(wide)))
    # Log-odds that spread this far would soon leave that range.
    return as_sent < as_log_odds or weights.mean((wide - weights.mean(wide)) ** 2) > 0.25**2


def _percentages_would_be_higher(model: Prediction, case: Case) -> bool:
    """Chances that are all under 1% are real only if positives are as rare, and models agree."""
    assert case.classes is not None and model.y_score is not None
    positives = case.rows_where(case.dataset.y_true.codes == case.classes.positive)
    others = (each.y_score for each in case.dataset.predictions if each.score_kind == "percent")
    expected = case.rows * case.dataset.weights.mean(model.y_score) / 100
    # Probabilities read as percentages expect a hundredth of the positives.
    return positives >= max(3, min(case.rows / 10, 20 * expected)) or any(
        scores is not None and scores.max() > 2 for scores in others
    )


def _lone_score(
    model: Prediction, scores: Floats, flagged: Mask, classes: Classes
) -> Iterator[Suspicion]:
    path = (*model.path, "y_score")
    if _is_confidence(scores, flagged, model.whole, len(classes)):
        what = "is high whichever class y_pred names, like the confidence in the predicted label."
        moves = {"y_score": "y_confidence"}
        fix = Fix("Use it as the confidence", {"score_kind": None}, moves, gives_up=("y_score",))
        # A confidence is one column, and is never a percentage.
        fits = model.whole == 1 and len(model.score_labels) < 2
        yield Suspicion(path, what, AS_CONFIDENCE, [fix] if fits else [])
    elif _lie_apart(scores[flagged], scores[~flagged]):
        what = "is lower in every row that y_pred calls positive than in any other."
        remedy = (
            "Send the positive class's scores as y_score: of two columns, swap their order "
            "or that of labels; of one, send 1 − p, or the negative of a raw score."
        )
        yield Suspicion(path, what, remedy)


def _lie_apart(lower: Floats, higher: Floats, odds: int = ODDS_OF_LUCK) -> bool:
    """Whether all of `lower` is below all of `higher`, in too many rows for that to be chance."""
    fewer = min(len(lower), len(higher), odds)
    return comb(len(lower) + len(higher), fewer) >= odds and lower.max() < higher.min()


def _is_confidence(scores: Floats, flagged: Mask, whole: int, size: int) -> bool:
    """No threshold would give these predictions, and no row has less than an even chance."""
    if not whole or len(scores) < ENOUGH_ROWS or flagged.all() or not flagged.any():
        return False
    overlaps = scores[~flagged].max() > max(scores[flagged].min(), whole / 2)
    return bool(overlaps and scores.min() >= whole * (1 / size - 1e-3))


def _one_class(
    model: Prediction, confidence: Floats, predicted: Codes, classes: Classes
) -> Iterator[Suspicion]:
    for code, label in enumerate(classes.labels):
        own, other = confidence[predicted == code], confidence[predicted == 1 - code]
        if not _lie_apart(other, own, odds=40):
            continue
        # Under any threshold, the two classes' lowest confidences add up to 1 or more.
        if other.min() + own.min() < 0.99 and np.median(other) < 0.5 <= np.median(own):
            what = f"is low whenever y_pred is not {show(label)}, like that class's probability."
            remedy = "Send it as y_score, in place of y_confidence."
            fix = Fix("Use it as the scores", {}, {"y_confidence": "y_score"})
            if classes.positive != code:
                remedy = f"Send it as y_score, with positive_label {show(label)}, in its place."
                words = f"{fix.label}, and detect {shorten(str(label))}"
                fix = Fix(words, {"positive_label": label}, fix.moves)
            yield Suspicion((*model.path, "y_confidence"), what, remedy, [fix])


def _other_order(
    model: Prediction, scores: Floats, predicted: Codes, case: Case, classes: Classes
) -> Iterator[Suspicion]:
    """Each column is highest where y_pred names one class, but not its own."""
    highest = scores.argmax(axis=1)
    decided = (scores == scores.max(axis=1, keepdims=True)).sum(axis=1) == 1
    # The distinct pairs of highest column and predicted class, each coded as one integer.
    pairs = np.unique(highest[decided] * len(classes) + predicted[decided])
    columns, named = np.divmod(pairs, len(classes))
    is_one_to_one = len(set(columns)) == len(set(named)) == len(pairs)
    moved_rows = int(np.count_nonzero(decided & (highest != predicted)))
    moved_columns = int(np.count_nonzero(columns != named))
    if not is_one_to_one or moved_columns < 2 or moved_rows < max(ENOUGH_ROWS, 2 * moved_columns):
        return
    real = dict(zip(columns.tolist(), named.tolist(), strict=True))
    column = next(column for column, code in real.items() if column != code)
    taken, meant = classes.labels[column], classes.labels[real[column]]
    what = f"has a column taken for {show(taken)} that is highest wherever y_pred is {show(meant)}."
    how, fixes = "list the classes in labels in their order", []
    if case.options.ordinal or model.score_header or model.name:
        # Reordering labels would reorder the ordinal classes, or another model's columns.
        how = "put them in the order of the classes, or name each after its class"
    elif len(real) == len(classes):
        order = [classes.labels[real[code]] for code in classes.codes(model.score_labels)]
        fixes = [Fix("Match the columns to the classes", {"labels": order})]
        how = in_words(fixes[0], how)
    remedy = f"To match the columns to the classes, {how}."
    yield Suspicion((*model.path, "y_score"), what, remedy, fixes)


def _by_name(
    model: Prediction, scores: Floats, case: Case, classes: Classes
) -> Iterator[Suspicion]:
    name, *others = model.score_header or ()
    path = (*model.path, "y_score")
    # PyCaret's name for the confidence in its prediction_label.
    is_pycarets = fold(name) == "prediction_score" and len(scores) >= ENOUGH_ROWS
    if is_pycarets and model.y_pred is None and model.whole == 1 and scores.min() >= 0.5:
        what = f"is the column {show(name)} and never under 0.5, like the confidence in a label."
        yield Suspicion(path, what, AS_CONFIDENCE)
    named = [code for code, label in enumerate(classes.labels) if _mentions(name, label)]
    if others or len(named) != 1 or named == [classes.positive]:
        return
    positive = case.dataset.y_true.codes == classes.positive
    if roc_auc(sweep_scores(scores, positive, case.dataset.weights)) < 0.5:
        other, wanted = classes.labels[named[0]], classes.labels[classes.positive or 0]
        what = (
            f"is the column {show(name)}, which is named after {show(other)} and ranks backwards."
        )
        yield Suspicion(path, what, f"Name the column of {show(wanted)} as y_score.")


def _mentions(name: str, label: Label) -> bool:
    number = as_integer(label) if isinstance(label, str) else int(label)
    if number is None:
        words = spellings_of(fold(text_of(label)))
        return bool(re.search(rf"(?<![^\W_]){words}(?![^\W_])", fold(name)))
    # The 0 of p0 or prob_0 is a class, but that of model_0 is not.
    truth = {0: "|false", 1: "|true"}.get(number, "")
    written = rf"(0*{number}{truth})(\.0)?"
    return bool(re.search(rf"{BEFORE_A_CLASS}[ _.(\[=]*{written}[)\]]?$", fold(name)))
