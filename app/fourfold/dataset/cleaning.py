"""Renaming labels, and leaving out the rows that cannot be scored. They are always counted."""

from collections.abc import Mapping
from dataclasses import replace
from operator import is_

import numpy as np

from fourfold.dataset import checks
from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import (
    ABSENT,
    IGNORED,
    KEPT,
    MISSING_PREDICTION,
    MISSING_TRUTH,
    AllRows,
    Dataset,
    LeftOut,
    Prediction,
)
from fourfold.dataset.doubts import Case, judge_doubts
from fourfold.dataset.groups import in_groups
from fourfold.dataset.text import check_odd_cells, key_for, markers_in, typed_group, typed_labels
from fourfold.errors import InputError, Path, show, show_some, within
from fourfold.labels import ONE_KIND, Label
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.tally import Weights
from fourfold.schemas.options import Options


def clean(dataset: Dataset, options: Options) -> Dataset:
    """The rows to be scored, with every value checked."""
    untyped: dict[Path, Labels] = {("slices", by): c for by, c in dataset.slices.items()}
    if dataset.slices:
        dataset = replace(dataset, slices={by: typed_group(c) for by, c in dataset.slices.items()})
    if options.mends_rows:
        dataset = _with_markers_missing(_renamed(dataset, options), options)
    dataset = _without_rows(dataset, options)
    with dataset.origin.placing():
        if dataset.has_labels:
            _check_labelled_rows(dataset, options)
        listed = options.listed or []
        untyped = dataset.label_columns() | untyped
        dataset = judge_doubts(Case(typed_labels(dataset, listed), options, untyped=untyped))
        check_odd_cells(dataset.label_columns(), listed)
    if traffic := dataset.traffic:
        dataset = replace(
            dataset, traffic=replace(traffic, rows=_with_checked_scores(traffic.rows))
        )
    return _with_checked_scores(dataset)


def _check_labelled_rows(dataset: Dataset, options: Options) -> None:
    dataset.refuse_missing(only_truth=options.missing_prediction == "wrong")
    if dataset.weights.values is not None:
        with within(dataset.weights_field):
            are_counts = not dataset.weights.sampled
            checks.check_amounts(dataset.weights.values, whole=are_counts)
            checks.check_total(dataset.weights.values, whole=are_counts)
    if dataset.clusters is not None and (lacking := np.isnan(dataset.clusters)).any():
        complaint = "is missing. Give every row its cluster, or an id of its own if it has none."
        raise InputError("invalid_value", complaint, "cluster", int(lacking.argmax()))


def _with_checked_scores(dataset: Dataset) -> Dataset:
    with dataset.origin.placing():
        predictions = tuple(_checked(each, dataset.is_multilabel) for each in dataset.predictions)
    is_same = all(map(is_, predictions, dataset.predictions))
    return dataset if is_same else replace(dataset, predictions=predictions)


def unanswered_rows(dataset: Dataset, options: Options) -> list[Mask]:
    """For each model, the rows of those sent that it gave no answer for."""
    dataset = _with_markers_missing(_renamed(dataset, options), options)
    return [_lacks_answer(each, len(dataset)) for each in dataset.predictions]


def _renamed(dataset: Dataset, options: Options) -> Dataset:
    maps = options.label_map or {}
    names = {each.path: each.name for each in dataset.predictions if each.y_pred is not None}
    known = ["y_true", *(["y_pred"] if names else []), *filter(None, names.values())]
    for name in maps:
        if name not in known:
            complaint = f"names no column of labels. These do: {show_some(known, 12)}."
            raise InputError("conflicting_options", complaint, "label_map", name)
    if dataset.is_multilabel and dataset.declared:
        return dataset  # The map was for the cells of 0/1 columns, which are tags by now.
    if options.entities:
        return dataset  # The tags were renamed before they were joined into spans.
    if dataset.raters:
        # The truth was renamed with the raters, before their vote.
        maps = {name: renames for name, renames in maps.items() if name != "y_true"}

    def renamed(path: Path, column: Labels) -> Labels:
        name = str(path[-1])
        if name == "y_pred" and (model := names[path[:-1]]) and model in maps:
            name = model
        with within("label_map", name):
            return mapped_labels(column, maps[name], options) if name in maps else column

    return dataset.relabelled(renamed)


def mapped_labels(column: Labels, renames: Mapping[str, Label | None], options: Options) -> Labels:
    key = key_for(column, options.label_matching, options.listed)
    new = {key(old): label for old, label in renames.items()}
    if any(new[key(old)] != label for old, label in renames.items()):
        raise InputError("duplicate_label", "gives one label two new names.")
    mapped = column.mapped(lambda value: None if value is None else new.get(key(value), value))
    kinds = {isinstance(value, str): value for value in mapped.values if value is not None}
    if len(kinds) > 1 and not column.is_text:
        complaint = f"leaves both {show(kinds[False])} and {show(kinds[True])}. {ONE_KIND}"
        raise InputError("mixed_labels", complaint)
    return mapped


def _with_markers_missing(dataset: Dataset, options: Options) -> Dataset:
    """Where an option says what to do with missing labels, NA and its like are missing too."""

    def marked(path: Path, column: Labels) -> Labels:
        handled = options.missing_truth if path == ("y_true",) else options.missing_prediction
        markers = set(markers_in(column)) - dataset.vouched(options)
        if not (handled and markers) or "missing_marker" in options.accept:
            return column
        return column.mapped(lambda value: None if value in markers else value)

    return dataset.relabelled(marked)


def _without_rows(dataset: Dataset, options: Options) -> Dataset:
    counts = dataset.weights.counts
    if not options.counts_rows and (counts is None or counts.all()):
        return dataset
    reason = _reasons(dataset, options, counts)
    kept = reason == KEPT
    if kept.all() and not options.missing_truth:
        return dataset
    if counts is not None:
        if not counts.any():
            raise InputError("empty_input", "holds only zeros, which leaves nothing.", "count")
        # The rows left out are reported, so they are checked too. A missing count is one row.
        counts = np.where(np.isnan(counts) & ~kept, 1, counts)
        with dataset.origin.placing(), within("count"):
            checks.check_amounts(counts, whole=True)
            checks.check_total(counts, whole=True)

    # A group stays even if all its rows are left out, so that a gate cannot overlook it.
    slices = {by: _present(column, counts) for by, column in dataset.slices.items()}
    slices = {by: in_groups(by, column, options.label_matching) for by, column in slices.items()}
    sample_weights = dataset.weights.values if dataset.weights.sampled else None
    left_out = LeftOut(reason, counts, slices, dataset.predicted_labels(), sample_weights)
    dataset = replace(dataset, slices=slices, left_out=left_out)
    traffic = _traffic(dataset, left_out, options) if options.missing_truth else None
    if kept.any():
        return replace(_only(dataset, kept), traffic=traffic)
    if traffic is None:
        message = "Every row is missing or ignored, which leaves nothing to evaluate."
        raise InputError("empty_input", message + " If files were joined, do their ids match?")
    return _without_labels(traffic)


def _present(column: Labels, counts: Floats | None) -> Labels:
    """Without the values that only rows with a count of 0 hold."""
    if counts is None or counts.all():
        return column
    return replace(
        column, codes=np.where(counts > 0, column.codes, column.codes[counts.argmax()])
    ).held()


def _only(dataset: Dataset, kept: Mask) -> Dataset:
    if kept.all():
        return dataset
    rows = dataset.take(kept).relabelled(lambda _, column: column.held())
    return replace(rows, origin=replace(dataset.origin, kept=kept))


def _traffic(dataset: Dataset, left_out: LeftOut, options: Options) -> AllRows | None:
    """None if there are no such rows."""
    is_labelled, is_wanted = left_out.reason == KEPT, left_out.reason == MISSING_TRUTH
    for given in dataset.predictions:
        if options.missing_prediction == "wrong":
            given = replace(given, y_pred=None)
        is_wanted &= ~_lacks_answer(given, len(dataset))
    if options.missing_truth != "estimate_from_test_set":
        is_wanted |= is_labelled
    elif not is_wanted.any() and is_labelled.any():
        complaint = (
            'is "estimate_from_test_set", but every row has a label. Add the rows whose true rate '
            "is wanted, with no label."
        )
        raise InputError("conflicting_options", complaint, "missing_truth")
    if not is_wanted.any():
        return None
    # Sample weights are often given for the labelled rows alone, so traffic counts rows.
    rows = replace(dataset, weights=Weights(left_out.counts), features={}, costs={})
    return AllRows(
        _only(rows, is_wanted), is_labelled if is_wanted.all() else is_labelled[is_wanted]
    )


def _without_labels(traffic: AllRows) -> Dataset:
    """One row for each predicted label, from which the classes follow."""
    rows = traffic.rows
    examples = np.arange(len(rows)) == 0
    for column in rows.label_columns().values():
        examples[column.rows()[np.unique(column.codes, return_index=True)[1]]] = True
    few = rows.take(examples)
    raters = {path: column for path, column in few.columns.items() if path[0] == "raters"}
    return replace(
        few, weights=Weights(np.zeros(len(few))), columns=raters, traffic=traffic, has_labels=False
    )


def _reasons(dataset: Dataset, options: Options, counts: Floats | None) -> Codes:
    """Why each row is left out. A later reason overrides an earlier one."""
    reason, y_true = np.full(len(dataset), KEPT, np.uint8), dataset.y_true
    if options.missing_prediction == "drop":
        for prediction in dataset.predictions:
            reason[_lacks_answer(prediction, len(dataset))] = MISSING_PREDICTION
    if options.ignore_labels:
        key = key_for(y_true, options.label_matching, options.listed)
        ignored = set(map(key, options.ignore_labels))
        chosen = [label is not None and key(label) in ignored for label in y_true.values]
        reason[y_true.rows_with(chosen)] = IGNORED
    if options.missing_truth:
        np.putmask(reason, y_true.missing(), MISSING_TRUTH)
    if counts is not None:
        # A row whose count is 0 must leave no trace: not even its labels.
        reason[counts == 0] = ABSENT
    return reason


def _lacks_answer(prediction: Prediction, rows: int) -> Mask:
    lacking = np.zeros(rows, bool) if prediction.y_pred is None else prediction.y_pred.missing()
    for scores in (prediction.y_score, prediction.y_confidence):
        if scores is None:
            continue
        # A row's maximum is NaN if any of its scores is.
        per_row = scores.max(axis=1, initial=0) if scores.ndim == 2 else scores
        lacking |= np.isnan(per_row)
    return lacking


def _checked(given: Prediction, is_multilabel: bool) -> Prediction:
    with within(*given.path):
        if given.y_confidence is not None:
            confidence = checks.confidence(given.y_confidence, given.score_kind)
            return replace(given, y_confidence=confidence)
        if given.y_score is None:
            return given
        scores = checks.scores(given.y_score, given, is_multilabel)
        checks.check_threshold(given.threshold, scores, given.score_kind)
        if not is_multilabel:
            checks.check_row_sums(scores, given)
    return given if scores is given.y_score else replace(given, y_score=scores)
