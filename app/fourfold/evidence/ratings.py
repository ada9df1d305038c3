"""The raters' labels beside one model's, in each group. Rows whose vote was tied count too."""

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.text import key_for
from fourfold.errors import InputError, show
from fourfold.evidence.model import Model
from fourfold.labels import Label
from fourfold.metrics.agreement import RatedRows
from fourfold.metrics.counts import Codes


def rated_rows(model: Model, grouping: Labels | None) -> list[RatedRows]:
    rows, y_pred, options = model.rows, model.y_pred, model.setting.options
    if model.traffic:
        rows, y_pred = model.traffic.all_rows.rows, model.y_pred_of_all_rows
        grouping = grouping and model.traffic.groupings[grouping]
    raters = rows.raters
    key = key_for(raters[0], options.label_matching, options.listed)
    labels = [key(label) for label in raters[0].values[1:]]
    scale = (
        _in_order(labels, list(map(key, model.setting.classes.labels)), model)
        if options.ordinal
        else labels
    )
    code_of = {label: code for code, label in enumerate(scale, 1)}

    def recoded(column: Labels) -> Codes:
        codes = [0 if each is None else code_of.get(key(each), 0) for each in column.values]
        # The code after the last class's stands for no answer.
        return np.array([*codes, 0], np.min_scalar_type(len(scale)))[column.codes]

    ratings, predicted = np.array(list(map(recoded, raters))), recoded(y_pred)
    members = [slice(None)] if grouping is None else grouping.members
    return [
        RatedRows.of(ratings[:, own], predicted[own], rows.weights[own], options.ordinal)
        for own in members
    ]


def _in_order(labels: list[Label], classes: list[Label], model: Model) -> list[Label]:
    if not model.setting.options.listed and not any(isinstance(each, str) for each in labels):
        return sorted(labels)
    if unknown := [label for label in labels if label not in classes]:
        complaint = f"must list {show(unknown[0])}, which a rater gave, to place it on the scale."
        raise InputError("unknown_label", complaint, "labels")
    return sorted(labels, key=classes.index)
