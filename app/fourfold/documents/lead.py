"""What a report leads with: a few numbers in plain words, and what they were made from."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fourfold.render.blocks import Headline, Table
from fourfold.render.scores import estimate, holds
from fourfold.render.text import Cell, Sentence, amount, counted, figure, in_full, name, printable
from fourfold.render.words import in_message, in_sentence, in_words, score_words
from fourfold.report.reports import Reply, Report
from fourfold.report.scores import ClassScores
from fourfold.report.sections import Comparison, Source
from fourfold.schemas.paths import PATHS
from fourfold.services.findings import URGENT

OF_ALL_CLASSES = {
    "overall.accuracy": "of all rows are right",
    "overall.subset_accuracy": "of rows are right in every label",
    "overall.balanced_accuracy": "if all classes were as common",
    "macro.f1": "every class counting the same",
    "micro.f1": "every label given counting the same",
}
OF_OVERLAP = {
    "macro.iou": ("Mean IoU", "over classes, with all pixels pooled"),
    "macro.dice": ("Mean Dice", "over classes, with all pixels pooled"),
    "binary.iou": ("IoU", "of the positive class"),
    "binary.dice": ("Dice", "of the positive class"),
}
OF_ANY = {"ranking.roc_auc": "0.5 is guessing, 1 is perfect", "overall.cost": "at the prices given"}
ROLES = {"y_true": "truth", "y_pred": "predictions", "y_score": "scores"}
MOST_NAMES = 3


def summary(report: Report, with_threshold: bool = True) -> Sentence:
    classes = report.per_class or (report.ranking and report.ranking.per_class)
    facts = [report.task.capitalize()]
    if report.n is not None:
        facts.append(counted(report.n, "sentence" if report.task == "entities" else "row"))
    if report.row_counts and report.row_counts.sent != report.n:
        facts[-1] += f" of {report.row_counts.sent:,} sent"
    if classes and report.task != "binary":
        facts.append(f"{len(classes):,} {'types' if report.task == 'entities' else 'classes'}")
    if report.confusion_matrix and report.confusion_matrix.weighted:
        facts.append("estimated for all rows" if _is_estimate(report) else "weighted")
    if with_threshold and (threshold := report.threshold):
        facts.append(f"threshold {in_full(threshold.value)} ({threshold.source})")
    if report.confidence_level:
        facts.append(f"{100 * report.confidence_level:g}% intervals")
    positive = [Cell(" · positive class "), name(report.binary.label)] if report.binary else []
    return [Cell(" · ".join(facts)), *positive]


def _is_estimate(report: Report) -> bool:
    return report.traffic is not None and report.traffic.missing_truth == "estimate"


def _roughly(rows: float | None) -> str:
    return amount(rows) if rows is None else f"≈{rows:,.0f}"


def headlines(report: Report) -> Iterator[Headline]:
    def scored(path: str, note: str) -> Headline:
        return Headline(in_words(PATHS[path]), estimate(report, PATHS[path]), note)

    if report.task == "entities" and report.per_class:
        tp, true, predicted = (
            amount(sum(getattr(each, count) for each in report.per_class))
            for count in ("tp", "support", "predicted")
        )
        yield scored("micro.f1", "of whole spans, with their ends and their type")
        yield scored("micro.recall", f"{tp} of {true} entities found")
        yield scored("micro.precision", f"{tp} right of {predicted} predicted")
        yield scored("macro.f1", "every type counting the same")
        return
    if has_overlap := hasattr(report.macro, "iou"):
        for path, (title, note) in OF_OVERLAP.items():
            if holds(report, PATHS[path]):
                yield Headline(title, estimate(report, PATHS[path]), note)
    if own := report.binary:
        rows = _roughly if _is_estimate(report) else amount
        found = f"{rows(own.tp)} of {rows(own.support)} found, {rows(own.fn)} missed"
        if own.support is None:
            found = "it needs labels where there are none"
        yield scored("binary.recall", found)
        labelled = " labelled and" if report.traffic and not _is_estimate(report) else ""
        right = f"{rows(own.tp)} right of {rows(own.predicted)}{labelled} predicted positive"
        yield scored("binary.precision", right)
        if not has_overlap:
            yield scored("binary.f1", "precision and recall in one")
        yield _predicted_positive(report, own)
    if report.overall and report.task != "multilabel":
        yield scored(
            "overall.accuracy", f"{figure(report.overall.majority_accuracy)} with no model"
        )
    for path, note in ({} if own else OF_ALL_CLASSES).items():
        is_repeat = path in ("overall.accuracy", "micro.f1") and report.task != "multilabel"
        is_repeat |= path == "macro.f1" and has_overlap
        if holds(report, PATHS[path]) and not is_repeat:
            yield scored(path, note)
    yield from (scored(path, note) for path, note in OF_ANY.items() if holds(report, PATHS[path]))


def _predicted_positive(report: Report, own: ClassScores) -> Headline:
    if report.traffic and holds(report, PATHS["traffic.alerts"]):
        alerts, note = amount(report.traffic.alerts), f"among {counted(report.traffic.n, 'row')}"
    else:
        alerts, note = amount(own.predicted), f"{amount(own.fp)} of them false positives"
    return Headline("Predicted positive", Cell(alerts, "number"), note)


def urgent_findings(reply: Reply) -> list[Sentence]:
    """That the numbers may be wrong, or hide bad news."""
    return findings_of(reply.models(), lambda code: code in URGENT)


def other_findings(reply: Reply) -> list[Sentence]:
    return findings_of(reply.models(), lambda code: code not in URGENT)


def findings_of(
    parts: Sequence[Report | Comparison], is_wanted: Callable[[str], bool] = bool
) -> list[Sentence]:
    """Each message once, after the models that it is about unless it is about all."""
    whose, remedies = defaultdict(list), {}
    for part in parts:
        for finding in (each for each in part.findings if is_wanted(each.code)):
            message = in_message(finding.message)
            whose[message].append(str(getattr(part, "name", "")))
            remedies[message] = json.dumps(finding.remedies) if finding.remedies else ""
    said = []
    for message, names in whose.items():
        start = [*_listed(names), Cell(": ")] if len(names) < len(parts) else []
        said.append([*start, Cell(printable(message), "message", remedies=remedies[message])])
    return said


def findings_of_challengers(comparisons: Sequence[Comparison]) -> list[Sentence]:
    said = []
    for each in comparisons:
        whose = [name(each.model), Cell(": ")] if len(comparisons) > 1 else []
        said += [whose + finding for finding in findings_of([each])]
    return said


def _listed(names: Sequence[str]) -> Sentence:
    cells = [name(names[0])]
    for each in names[1:]:
        cells += [Cell(", "), name(each)]
    return cells


def some_names(names: Sequence[str]) -> Sentence:
    if len(names) <= MOST_NAMES:
        return _listed(names)
    return [*_listed(names[:MOST_NAMES]), Cell(f" and {len(names) - MOST_NAMES:,} more")]


def made_from(source: Source) -> Sentence:
    """The files, the main columns and the threshold's rule."""
    files = [*source.files, *filter(None, [source.truth_file])]
    said = [Cell("From "), *some_names(files)] if files else [Cell("From a table")]
    for index, (field, role) in enumerate(ROLES.items()):
        names: list[str] = []
        for path, columns in source.columns.items():
            if path.split(".")[-1] == field:
                names += [columns] if isinstance(columns, str) else columns
        if names:
            said += [
                Cell(f"{';' if index else ':'} {role} in "),
                *some_names([*dict.fromkeys(names)]),
            ]
    rule = source.options.get("threshold")
    return [*said, Cell(f". {_rule(rule)}" if isinstance(rule, Mapping) else ".")]


def _rule(rule: Mapping[str, Any]) -> str:
    def words(score: str) -> str:
        # Its path is that of the labelled rows, but beside missing_truth it means all.
        if score == "alerts":
            return score
        return in_sentence(score_words(PATHS[score].score.name if score in PATHS else score, True))

    goal = "highest" if rule.get("maximize") else "lowest"
    bounds = [
        f"{words(score)} {phrase} {in_full(float(ends[end]))}"
        for score, ends in (rule.get("subject_to") or {}).items()
        for end, phrase in (("min", "at least"), ("max", "at most"))
        if ends.get(end) is not None
    ]
    said = (
        f"The threshold was chosen for the {goal} {words(rule.get('maximize') or rule['minimize'])}"
    )
    return f"{said}, with {' and '.join(bounds)}." if bounds else f"{said}."


def interval_methods(reply: Reply) -> str:
    """For a reviewer. docs/statistics.md has them all."""
    report = reply.models()[0]
    if not report.intervals:
        return ""
    shares = "Clopper-Pearson's for shares of rows"
    if _is_estimate(report):
        shares = "a stratified sample's for shares of rows"
    elif report.confusion_matrix and report.confusion_matrix.weighted:
        shares = "a padded jackknife for shares of weighted rows"
    methods = [shares] if report.per_class else []
    if report.ranking and not report.ranking.per_class:
        methods.append("DeLong's variance for ROC AUC")
    methods.append("a padded jackknife or each row's influence for most other scores")
    paired = " Differences are paired, row by row." if reply.challenges() else ""
    return f"Interval methods: {'; '.join(methods)}.{paired}"


def source_table(source: Source) -> Table:
    facts: list[tuple[str, object]] = [("file", file) for file in source.files]
    facts += [("truth_file", source.truth_file), ("sheet", source.sheet)]
    rows = [[Cell(field), name(value)] for field, value in facts if value is not None]
    for field, used in source.columns.items():
        columns = used if isinstance(used, str) else ", ".join(used)
        own = field.partition(".")[2] if field.startswith("models[") else field
        rows.append([name(ROLES.get(own, own)), replace(name(columns), aside="from the table")])
    for option, value in source.to_dict()["options"].items():
        rows.append([name(option), name(json.dumps(value, ensure_ascii=False))])
    return Table("Source", ("Field", "Value"), rows).capped("first fields", 50)
