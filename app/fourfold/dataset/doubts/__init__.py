"""Inputs that are valid but nearly always a mistake. Each is refused unless `accept` lists it.

Those that only the confusion matrix shows are in `services/analyses/assumptions.py`.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from fourfold.dataset.dataset import Dataset
from fourfold.dataset.doubts import (
    labels,
    lists,
    padding,
    sampling,
    scores,
    sorting,
    spellings,
    tables,
)
from fourfold.dataset.doubts.case import Case, Suspicion
from fourfold.errors import Fix, InputError, field_name, show
from fourfold.schemas.options import DoubtCode

__all__ = ["DOUBTS", "Case", "Suspicion", "judge_doubts", "settle"]

MOST_SHOWN = 3


class Doubt(NamedTuple):
    code: DoubtCode
    look: Callable[[Case], Iterator[Suspicion]]
    needs_classes: bool = False
    """Whether it runs once the classes are settled, and not on the labels as they were read."""


# A cause comes before the doubts that it would set off too.
DOUBTS = (
    Doubt("ids_disagree", tables.ids_disagree),
    Doubt("summary_row", tables.summary_row),
    Doubt("scores_as_truth", scores.scores_as_truth),
    Doubt("missing_marker", labels.missing_marker),
    Doubt("token_sequences", lists.token_sequences),
    Doubt("several_labels", lists.several_labels),
    Doubt("padding_label", padding.padding_label),
    Doubt("similar_labels", spellings.similar_labels),
    Doubt("labels_disjoint", labels.labels_disjoint),
    Doubt("unused_column", tables.unused_column),
    Doubt("repeated_items", tables.repeated_items),
    # Before the classes, since a request without labels would be told to list them.
    Doubt("scores_disagree", sorting.sorted_scores),
    Doubt("scores_disagree", scores.scores_disagree, needs_classes=True),
    Doubt("labels_not_random", sampling.labels_not_random, needs_classes=True),
)


def judge_doubts(case: Case) -> Dataset:
    """The dataset, with a finding for each doubt that was accepted."""
    # The remedies of doubts would rename tags, where these rows hold types.
    if not case.dataset.has_labels or case.options.entities:
        return case.dataset
    findings: dict[str, str] = {}
    for doubt in DOUBTS:
        if doubt.needs_classes != (case.classes is not None):
            continue
        if suspicions := list(islice(doubt.look(case), MOST_SHOWN)):
            findings[doubt.code] = settle(case, doubt.code, suspicions)
    if not findings:
        return case.dataset
    return replace(case.dataset, origin=case.dataset.origin.noting(findings))


def settle(case: Case, code: DoubtCode, suspicions: Sequence[Suspicion]) -> str:
    """Refuses the request, unless it accepts this doubt. Then it gives the finding's message."""
    # Accepting a code takes all its cases, so the first is not shown alone.
    first = suspicions[0]
    told, *others = dict.fromkeys(_for_a_reader(case.dataset, each) for each in suspicions)
    also = "".join(f" Also: {other}" for other in others)
    if code in case.options.accept:
        return f"{told}{also} It was taken as it stands, since accept lists it."
    codes = [*dict.fromkeys(case.options.accept), code]
    accept = f'If it is meant as it stands, set "accept": {json.dumps(codes)}.'
    fixes = [*first.fixes, _accepting(case, codes)]
    if code == "missing_marker" and (case.options.missing_truth or case.options.missing_prediction):
        # Accepting would also turn the other column's markers back into a class.
        accept, fixes = "If it is a class, list every class in labels.", [*first.fixes]
    raise InputError(code, f"{first.what} {first.remedy}{also} {accept}", *first.path, fixes=fixes)


def _accepting(case: Case, codes: list[DoubtCode]) -> Fix:
    labels = {*case.dataset.y_true.values, *case.predicted_labels} - {None}
    fix = Fix("It is right as it stands", {"accept": codes})
    return fix._replace(gives_up=("two_classes",)) if len(labels) > 2 else fix


def _for_a_reader(dataset: Dataset, suspicion: Suspicion) -> str:
    """Its message with a model's name, since a report's reader has not seen the request."""
    told = dataset.origin.placed(InputError("", suspicion.what, *suspicion.path)).message
    for model in dataset.predictions:
        if model.path and model.path == suspicion.path[:2]:
            return f"For {show(model.name)}, {told.removeprefix(field_name(model.path) + '.')}"
    return told
