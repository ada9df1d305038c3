"""Why each null in a report is one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import isnan

import numpy as np

from fourfold.errors import show_some
from fourfold.evidence.slice import Evidence
from fourfold.labels import Label
from fourfold.metrics.averages import AVERAGES
from fourfold.metrics.score import Score
from fourfold.report.reports import Report
from fourfold.services.analysis import Analysis, Evaluation
from fourfold.services.findings import Findings, labels_where

MOST_UNDEFINED = 6
SECTION_CAUSES = {
    **dict.fromkeys((*AVERAGES, "samples"), "there is nothing defined to average"),
    "at_prevalence": "the true labels, or the predicted ones, are all the same",
}


def undefined_in(evidence: Evidence, section: str) -> Iterator[tuple[Score, Label | None]]:
    """The scores that a section shows as null, each with its class if it has one."""
    scores, classes = evidence.model.sections.get(section, ()), evidence.classes
    by_class: Mapping[str, list[float]] = {}
    if scores and section == "per_class":
        by_class = evidence.values("per_class")
    elif scores:
        values = evidence.values(section)
        label = classes.labels[classes.positive or 0] if section == "binary" else None
        if isnan(sum(values.values())):
            yield from ((score, label) for score in scores if isnan(values[score.name]))
        if section == "ranking" and evidence.sample.scored.scores.ndim == 2:
            by_class = {s.name: each for s, each in evidence.sample.scored.by_class.values.items()}
    if not by_class:
        return
    with_nulls = [s for s in scores if s.name in by_class and isnan(sum(by_class[s.name]))]
    for code in range(classes.listed if with_nulls else 0):
        yield from ((s, classes.labels[code]) for s in with_nulls if isnan(by_class[s.name][code]))


def _only_of_other_models(evaluation: Evaluation) -> set[Label]:
    evidence = evaluation.evidence
    if len(evaluation.models) == 1 or not evidence.model.predicts or evidence.counts.seen.all():
        return set()
    is_foreign = np.zeros(evidence.classes.size, bool)
    for model in evaluation.models:
        if (y_pred := model.prediction.y_pred) is not None:
            sizes = y_pred.sizes()
            is_foreign[: len(sizes)] |= sizes > 0
    is_foreign &= ~evidence.counts.seen
    return set(labels_where(evidence, is_foreign[: evidence.classes.listed]))


def findings(evaluation: Evaluation, _: Report) -> Findings:
    """One finding for each cause of a null in the report."""
    evidence = evaluation.evidence
    names: defaultdict[str, dict[str, None]] = defaultdict(dict)
    labels: defaultdict[str, dict[Label, None]] = defaultdict(dict)
    foreign = _only_of_other_models(evaluation)
    if foreign:
        yield "undefined_score", "Undefined: scores of the classes that only other models predict."
    for section in evidence.model.sections:
        if section == "traffic":
            continue  # Its own analysis says why.
        for score, label in undefined_in(evidence, section):
            if section == "per_class" and label in foreign:
                continue
            cause, name = score.undefined or "there are no rows", score.name
            if section in SECTION_CAUSES:
                cause, name = SECTION_CAUSES[section], f"{section}.{name}"
            names[cause][name] = None
            if label is not None:
                labels[cause][label] = None
    for cause in list(names)[:MOST_UNDEFINED]:
        where = f" for {show_some(labels[cause], 3)}" if labels[cause] else ""
        yield "undefined_score", f"Undefined{where}: {', '.join(names[cause])}, because {cause}."


ANALYSIS = Analysis(findings=findings)
