"""From a validated request to its Dataset, whether its columns are values or names in a table."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from fourfold.dataset.champion import champion_first
from fourfold.dataset.columns import Column, Labels, Numbers, squeezed
from fourfold.dataset.dataset import SPAN, Dataset, Prediction
from fourfold.errors import InputError, Path, within
from fourfold.labels import SEVERAL_PER_ROW, Label, retype_for
from fourfold.metrics.tally import Weights
from fourfold.readers.arrays import (
    arrow_errors_refused,
    check_indexes,
    decode_array,
    decode_described,
)
from fourfold.readers.decoded import ColumnSource, Decoded
from fourfold.readers.entities import per_span
from fourfold.readers.ids import decode_ids
from fourfold.readers.indicators import as_tags
from fourfold.readers.raters import with_vote
from fourfold.readers.score_labels import in_class_order
from fourfold.readers.sequences import per_token
from fourfold.readers.slices import with_groups
from fourfold.schemas.requests import (
    CompareRequest,
    Given,
    RowsRequest,
)
from fourfold.schemas.roles import OUTPUT_ROLES, ROLES, role_name

# `Dataset` or `Prediction` has a field for each of these. Other roles go to their `columns`.
IN_OWN_FIELDS = {
    "y_true",
    "y_pred",
    "y_score",
    "score_labels",
    "y_confidence",
    "sample_weight",
    "count",
    "slices",
    "features",
}
OTHER_SHARED_ROLES = {*SPAN, *ROLES.keys() - OUTPUT_ROLES - IN_OWN_FIELDS}
ROWS_LOOKED_AT = 1000
FLAT = "A table's cell holds one flat list. Ravel each mask, or send the masks as arrays."


def decode_columns(request: RowsRequest, table: ColumnSource | None) -> Decoded:
    columns = list(request.columns())
    check_indexes({given.path: given.value for given in columns})
    named = [given for given in columns if table and _is_named(given, request)]
    try:
        decoded = table.read(named, request) if table else Decoded()
    except InputError as error:
        if not (request.options.has_sequences and SEVERAL_PER_ROW in error.complaint):
            raise
        raise error.reworded(error.complaint.replace(SEVERAL_PER_ROW, FLAT), *error.path) from None
    request.options.refuse_unless(decoded.source, "a table, whose columns it names", "where")
    from_table = {given.path for given in named}
    for given in columns:
        if given.path in from_table:
            continue
        with within(*given.path), arrow_errors_refused():
            if given.kind == "ids":
                decoded.ids = decode_ids(given.value)
            elif given.kind in ("dates", "features"):
                column = decode_described(given.value, given.kind, request.reading)
                decoded.columns[given.path] = column
            else:
                decoded.columns[given.path] = decode_array(given.value, given.kind)
    options, y_true = request.options, decoded.labels("y_true")
    if options.flatten and y_true is not None and y_true.lengths is not None:
        return per_token(
            decoded, bool(options.confidence_level or request.slices or request.features)
        )
    return decoded


def has_sequences(fields: Mapping[str, Any]) -> bool:
    return bool(fields.get("flatten") or fields.get("entities"))


def holds_tags(fields: Mapping[str, Any]) -> bool:
    """Whether `format`, or the first true row, shows that rows have several labels."""
    y_true = fields.get("y_true")
    if has_sequences(fields):
        return False
    if fields.get("format") is not None:
        return True
    if len(shape := list(getattr(y_true, "shape", ()))) > 1:
        return len(shape) == 2 and shape[1] > 1
    if not isinstance(y_true, Sized) or not isinstance(y_true, Iterable):
        return False
    rows = (row for row in islice(y_true, ROWS_LOOKED_AT) if row is not None)
    first = next(rows, None)
    if hasattr(first, "ndim"):
        # A series may hold its lists as arrays, but a list of arrays is a list of batches.
        return getattr(first, "ndim", 0) == 1 and not isinstance(y_true, list | tuple)
    return isinstance(first, Sized) and not isinstance(first, str | bytes | Mapping)


def takes_several(given: Given, request: RowsRequest) -> bool:
    """Whether a field may name several columns: one per class, or one per model."""
    role = request.roles.get(role_name(given.path))
    return role is not None and role.cardinality == "several"


def _is_named(given: Given, request: RowsRequest) -> bool:
    if isinstance(given.value, list) and given.value and takes_several(given, request):
        return all(isinstance(each, str) for each in given.value)
    return isinstance(given.value, str)


def dataset_of(request: RowsRequest, decoded: Decoded) -> Dataset:
    options = request.options
    decoded = _with_scores_in_class_order(decoded)
    declared: dict[Path, list[Label]] = {}
    models = _models_of(request, decoded)
    if options.entities:
        decoded = per_span(decoded, models, options)
    if request.raters:
        decoded = with_vote(decoded, options)
    if request.is_multilabel:
        with decoded.origin.placing():
            classes = as_tags(decoded.columns, models, options)
        if classes is not None:
            declared[("y_true",)] = classes
    y_true = decoded.labels("y_true")
    assert y_true is not None
    slices, weights = decoded.named("slices"), _weights(decoded)
    dataset = Dataset(
        y_true,
        tuple(_with_columns(model, decoded, y_true.lengths is not None) for model in models),
        weights,
        declared=declared,
        origin=replace(decoded.origin, holds_masks=options.flatten and _are_numbers(y_true)),
        columns=_shared_columns(decoded),
        features=decoded.named("features"),
        costs={name: np.asarray(prices.values) for name, prices in decoded.named("costs").items()},
        ids=decoded.ids,
    ).checked(options, slices)
    if not (slices or options.buckets or options.cross or request.strata is not None):
        return dataset
    return with_groups(dataset, slices, options)


def _are_numbers(column: Labels) -> bool:
    texts = [value for value in column.values if isinstance(value, str)]
    return not texts or (column.is_text and retype_for(texts) is not str)


def _models_of(request: RowsRequest, decoded: Decoded) -> list[Prediction]:
    """The models, with the champion first, as yet without their columns."""
    options = request.options
    if isinstance(request, CompareRequest):
        models = [
            Prediction(
                name=model.name,
                path=("models", index),
                score_kind=model.score_kind or options.score_kind,
                threshold=model.threshold,
            )
            for index, model in enumerate(request.models)
        ]
    elif decoded.models:
        models = decoded.models
    else:
        models = [Prediction(score_kind=options.score_kind, threshold=options.threshold)]
    return champion_first(models, options) if len(models) > 1 else models


def _with_scores_in_class_order(decoded: Decoded) -> Decoded:
    columns = dict(decoded.columns)
    for path, labels in decoded.columns.items():
        if role_name(path) == "score_labels":
            assert isinstance(labels, Labels)
            scores = (*path[:-1], "y_score")
            with decoded.origin.placing(), within(*path):
                columns[scores] = in_class_order(columns.get(scores), labels)
    return replace(decoded, columns=columns)


def _shared_columns(decoded: Decoded) -> dict[Path, Column]:
    columns = decoded.columns
    return {path: columns[path] for path in columns if role_name(path) in OTHER_SHARED_ROLES}


def _with_columns(model: Prediction, decoded: Decoded, is_multilabel: bool) -> Prediction:
    outputs = {}
    for name in OUTPUT_ROLES:
        if (column := decoded.columns.get((*model.path, name))) is not None:
            outputs[name] = column if is_multilabel else squeezed(column)
    scores, confidence = outputs.get("y_score"), outputs.get("y_confidence")
    return replace(
        model,
        y_pred=decoded.labels(*model.path, "y_pred"),
        y_score=scores.values if isinstance(scores, Numbers) else None,
        y_confidence=confidence.values if isinstance(confidence, Numbers) else None,
        score_header=None if scores is None else scores.header,
        names_its_scores="score_labels" in outputs,
        columns={name: column for name, column in outputs.items() if name not in IN_OWN_FIELDS},
    )


def _weights(decoded: Decoded) -> Weights:
    weights, counts = decoded.numbers("sample_weight"), decoded.numbers("count")
    if weights is not None and counts is not None:
        complaint = "cannot be combined with sample_weight. Send one of them."
        raise InputError("conflicting_options", complaint, "count")
    return Weights(counts) if weights is None else Weights(weights, sampled=True)
