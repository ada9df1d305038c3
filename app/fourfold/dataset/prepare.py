"""From a Dataset as it was read to one that is ready to count: labels become class codes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.dataset.checks import require
from fourfold.dataset.classes import Classes, resolve_classes
from fourfold.dataset.cleaning import clean, unanswered_rows
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import AllRows, Dataset, Prediction
from fourfold.dataset.decisions import decided
from fourfold.dataset.doubts import DOUBTS, Case, judge_doubts
from fourfold.dataset.doubts.padding import is_filler
from fourfold.dataset.groups import in_groups, with_references
from fourfold.dataset.names import ClassNames, check_lone_score, classes_of_columns
from fourfold.dataset.origin import Origin
from fourfold.dataset.text import key_for
from fourfold.dataset.traffic import check_estimable, in_class_codes
from fourfold.errors import InputError, Path, show, show_some, within
from fourfold.labels import Label
from fourfold.metrics.counts import LARGEST, Floats
from fourfold.record import record
from fourfold.schemas.options import FOR_CLASSES, FOR_MATRIX, OF_CONFIDENCE, Options
from fourfold.schemas.rules import ThresholdRule


@record
class Prepared:
    """Codes are those of `classes`, groups are in order, and score columns follow the classes.

    With two classes, `y_score` is the one column of the positive class.
    """

    dataset: Dataset
    classes: Classes
    options: Options
    sent: Dataset | None = None
    """The rows as they were read, if a gate must also be judged on some that were dropped."""


def prepare(sent: Dataset, options: Options) -> Prepared:
    if options.entities:
        # It was about the tags, and the reader has applied it.
        options = options.model_copy(update={"ignore_labels": None})
    _check_options_apply(sent, options)
    dataset = unmatched = _with_unanswered(clean(sent, options))

    held: dict[Path, Sequence[Label]] = dict(dataset.declared)
    for path, column in dataset.label_columns().items():
        held.setdefault(path, [label for label in column.values if label is not None])
    labels = [label for each in held.values() for label in each]
    if typed := dataset.origin.positive_label:
        options = options.model_copy(update={"positive_label": ClassNames(labels).typed(typed)})
    listed = dataset.declared.get(("y_true",), options.listed)
    try:
        predictions = [_with_score_labels(each, listed, labels) for each in dataset.predictions]
    except InputError as error:
        # An order of labels that suits one model's columns may be wrong for another's.
        if len({each.score_header for each in dataset.predictions if each.score_columns > 1}) > 1:
            error.fixes = ()
        raise
    for each in predictions:
        held[*each.path, "y_score"] = each.score_labels
    unanswered = None in dataset.predicted_labels()
    classes = resolve_classes(held, dataset.y_true, options, unanswered)

    matched = tuple(_with_matched_scores(p, classes, bool(options.listed)) for p in predictions)
    dataset = _with_ordered_groups(replace(dataset, predictions=matched), options)
    if options.ignore_labels:
        dataset = _noting_ignored_class(dataset, options)
    dataset = dataset.relabelled(lambda _, column: classes.encode(column))
    if dataset.traffic:
        dataset = _with_prepared_traffic(dataset, classes, options)
    _check_curves(dataset, classes, options)
    if dataset.costs:
        dataset = _with_checked_costs(dataset, classes)
    dataset = judge_doubts(Case(dataset, options, classes, unmatched=unmatched))
    if dataset.origin.columns:
        # No later error names a row, so the memory that holds a file's text can be freed.
        dataset = replace(dataset, origin=replace(dataset.origin, columns={}))
    is_gated_on_drops = options.require and options.missing_prediction == "drop"
    if is_gated_on_drops and dataset.left_out and np.any(unanswered_rows(sent, options)):
        sent = replace(sent, features={}, origin=replace(sent.origin, columns={}))
        return Prepared(dataset, classes, options, sent)
    return Prepared(dataset, classes, options)


def with_dropped_rows(prepared: Prepared, against_champion: bool) -> Prepared:
    """The same job with the rows that were dropped for want of an answer.

    Each such row is marked as `unanswered`, and holds a copy of another row's answer. Against the
    champion, the rows that it left stay out, since they show no loss.
    """
    sent, options, kept = prepared.sent, prepared.options, prepared.dataset.origin.kept
    if sent is None or kept is None or not prepared.dataset.has_labels:
        return prepared
    by_model = unanswered_rows(sent, options)
    if against_champion:
        by_model = [skipped & ~by_model[0] for skipped in by_model]
    if not np.any(by_model):
        return prepared
    predictions = []
    for given, skipped in zip(sent.predictions, by_model, strict=True):
        # A skipped row borrows the answer of the first row that was kept.
        rows = np.where(skipped, kept.argmax(), np.arange(len(sent)))
        predictions.append(replace(given.take(rows), unanswered=skipped))
    # The copies are no real answers, so they must raise no doubt. Markers stay missing labels.
    doubts = [doubt.code for doubt in DOUBTS if doubt.code != "missing_marker"]
    options = options.model_copy(update={"accept": [*options.accept, *doubts]})
    restored = replace(sent, predictions=tuple(predictions))
    return prepare(restored.relabelled(lambda _, column: column.held()), options)


def _with_ordered_groups(dataset: Dataset, options: Options) -> Dataset:
    if not (dataset.slices or options.reference):
        return dataset
    slices = {
        by: in_groups(by, each, options.label_matching) for by, each in dataset.slices.items()
    }
    return replace(dataset, slices=with_references(slices, options))


def _with_prepared_traffic(dataset: Dataset, classes: Classes, options: Options) -> Dataset:
    assert dataset.traffic is not None
    rows, is_labelled, predictions = dataset.traffic.rows, dataset.traffic.is_labelled, []
    for given, labelled in zip(rows.predictions, dataset.predictions, strict=True):
        given = replace(given, score_labels=labelled.score_labels)
        given = _with_matched_scores(given, classes, bool(options.listed))
        if given.y_pred is not None:
            y_pred = in_class_codes(given.y_pred, (*given.path, "y_pred"), classes, options)
            given = replace(given, y_pred=y_pred)
        predictions.append(replace(given, y_pred=decided(given, classes, given.cut)))
    rows = replace(rows, predictions=tuple(predictions), origin=Origin())
    traffic = AllRows(rows, is_labelled)
    check_estimable(traffic, classes, options)
    if not dataset.has_labels:
        # Any class will do for rows that weigh nothing, and with several per row, none.
        nothing = np.zeros(len(dataset), np.uint8)
        y_true = Labels(nothing, classes.labels)
        if dataset.is_multilabel:
            y_true = Labels(nothing[:0], classes.labels, nothing.astype(np.intp))
        dataset = replace(dataset, y_true=y_true)
    return replace(dataset, traffic=traffic)


def _noting_ignored_class(dataset: Dataset, options: Options) -> Dataset:
    """A label that is predicted, such as the O of NER tags, is a class, unless it is a pad."""
    if dataset.left_out is None:
        return dataset
    key = key_for(dataset.y_true, options.label_matching, options.listed)
    scored = [label for each in dataset.predictions for label in each.score_labels]
    predicted = {key(each) for each in (*dataset.left_out.predicted, *scored) if each is not None}
    for label in options.ignore_labels or ():
        if key(label) in predicted and (label == 255 or not is_filler(label)):
            message = (
                f"The ignored label {show(label)} is also predicted. Its rows were left out, and "
                "with them any false alarms on it, so precision may be too high. To score those "
                "rows and only keep it out of the averages, remove it from ignore_labels and list "
                "the other classes in labels."
            )
            return replace(dataset, origin=dataset.origin.noting({"ignored_class": message}))
    return dataset


def _with_unanswered(dataset: Dataset) -> Dataset:
    """Labels that are still missing are to be scored as wrong."""

    def marked(given: Prediction) -> Prediction:
        if given.y_pred is None or None not in given.y_pred.values:
            return given
        y_pred = given.y_pred.without_missing_tags() if dataset.is_multilabel else given.y_pred
        return replace(given, y_pred=y_pred, unanswered=given.y_pred.missing())

    if not any(None in column.values for column in dataset.label_columns().values()):
        return dataset
    return replace(dataset, predictions=tuple(map(marked, dataset.predictions)))


def _check_options_apply(dataset: Dataset, options: Options) -> None:
    predictions = dataset.predictions
    columns = max(each.score_columns for each in predictions)
    calibrated = any(each.is_calibrated for each in predictions)
    has_confidence = any(each.y_confidence is not None for each in predictions)
    if not (has_confidence and options.score_kind in OF_CONFIDENCE):
        options.refuse_unless(columns > 0, "y_score", "score_kind")
    options.refuse_unless(columns > 0 or has_confidence, "y_score", "curves")
    options.refuse_unless(columns > 2, "y_score with more than two columns", "top_k")
    options.refuse_unless(calibrated, "probabilities, logits or y_confidence", "bins", "binning")
    predict = [each.predicts(dataset.is_multilabel) for each in predictions]
    needed = "predictions. Raw scores need a threshold to make them"
    options.refuse_unless(any(predict), needed, *FOR_CLASSES, *FOR_MATRIX)
    needs_labels = dataset.features or options.mistakes
    if needs_labels and not all(predict):
        field = "features" if dataset.features else "mistakes"
        raise InputError("conflicting_options", f"has no effect without {needed}.", field)
    if not dataset.weights.sampled:
        for index, check in enumerate(options.require or ()):
            check.check_rows(check.score.score, "require", index)
        if isinstance(options.threshold, ThresholdRule):
            for path, wanted in options.threshold.constraints():
                wanted.check_rows(path.score, "threshold", "subject_to", path.score.name)


def _with_checked_costs(dataset: Dataset, classes: Classes) -> Dataset:
    """A row needs no price for an outcome that it cannot have, such as a miss of a negative."""
    is_positive = dataset.y_true.codes == classes.require_positive("costs")
    costs = {}
    for outcome, prices in dataset.costs.items():
        is_possible = is_positive if outcome in ("tp", "fn") else ~is_positive
        costs[outcome] = np.where(is_possible, prices, 0)
        valid = np.abs(costs[outcome]) <= LARGEST
        rule = f"this row needs its price, of at most {LARGEST}."
        rule += " If files are joined, keep prices in the truth file."
        with dataset.origin.placing():
            require(costs[outcome], valid, "invalid_number", rule, "costs", outcome)
    return replace(dataset, costs=costs)


def _check_curves(dataset: Dataset, classes: Classes, options: Options) -> None:
    """The confidence in a label ranks the rows only if there is one other outcome."""
    if options.curves and all(each.y_score is None for each in dataset.predictions):
        needed = "y_score, or y_confidence with two classes and an answer in every row"
        options.refuse_unless(classes.size == 2, needed, "curves")
        classes.require_positive("curves")


def _with_score_labels(
    given: Prediction, listed: list[Label] | None, held: list[Label]
) -> Prediction:
    if given.y_score is None or given.y_score.ndim == 1:
        return given
    if given.names_its_scores:
        return replace(given, score_labels=_named_classes(given, [*(listed or ()), *held]))
    with within(*given.path, only=["y_score"]):
        labels = classes_of_columns(
            given.score_header, given.score_columns, listed, held, "y_score"
        )
    return replace(given, score_labels=labels)


def _named_classes(given: Prediction, held: list[Label]) -> list[Label]:
    """The classes of scores that came with `score_labels`. The order of `labels` is not used."""
    try:
        return classes_of_columns(given.score_header, given.score_columns, None, held, "y_score")
    except InputError:
        complaint = (
            f"holds {show_some(given.score_header or ())}, but the classes are "
            f"{show_some(dict.fromkeys(held))}. Give each class a score under its own name, or "
            "rename the classes with label_map."
        )
        raise InputError("wrong_columns", complaint, *given.path, "score_labels") from None


def _with_matched_scores(given: Prediction, classes: Classes, has_labels: bool) -> Prediction:
    if given.y_score is None:
        return given
    with within(*given.path, only=["y_score"]):
        return replace(given, y_score=_matched_scores(given, given.y_score, classes, has_labels))


def _matched_scores(
    given: Prediction, scores: Floats, classes: Classes, has_labels: bool
) -> Floats:
    if scores.ndim == 1:
        positive = classes.require_positive("y_score")
        if given.score_header:
            check_lone_score(given.score_header[0], classes.labels, classes.labels[positive])
        if given.y_pred is None and len(classes) != 2:
            complaint = (
                f"has one column, which needs exactly two classes, but the labels are "
                f"{show_some(classes.labels)}. Send y_pred, a column per class, "
                "or both classes in labels."
            )
            raise InputError("wrong_columns", complaint, "y_score")
        return scores

    codes = classes.codes(given.score_labels)
    if lacking := [classes.labels[code] for code in sorted(set(range(len(classes))) - set(codes))]:
        complaint = f"has {len(codes)} columns, but gives none to {show_some(lacking)}."
        raise InputError("wrong_columns", f"{complaint} Send one per class.", "y_score")
    if len(codes) > len(classes):
        raise InputError("wrong_columns", "has two columns for one class.", "y_score")
    if codes != sorted(codes):
        if isinstance(given.threshold, list) and not has_labels:
            complaint = "is required, to give the order of the list in threshold."
            raise InputError("missing_field", complaint, "labels")
        scores = scores[:, np.argsort(codes)]
    if classes.task != "binary":
        return scores
    positive = classes.require_positive("y_score")
    if given.score_kind == "logit":
        # Of two logits only the difference means anything: it is the log-odds.
        return scores[:, positive].astype(np.float64) - scores[:, 1 - positive]
    return np.ascontiguousarray(scores[:, positive])
