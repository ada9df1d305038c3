"""What a report leads with: a few numbers in plain words, and what they were made from."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fourfold.render.tables import estimate, holds
from fourfold.render.text import Cell, Sentence, amount, figure, in_full, name
from fourfold.render.words import in_sentence, in_words, score_words
from fourfold.report.reports import Report
from fourfold.report.sections import Source
from fourfold.schemas.paths import PATHS

OF_ALL_CLASSES = {
    "overall.accuracy": "of all rows are right",
    "overall.subset_accuracy": "of rows are right in every label",
    "overall.balanced_accuracy": "if all classes were as common",
    "macro.f1": "every class counting the same",
    "micro.f1": "every label given counting the same",
}
OF_ANY = {"ranking.roc_auc": "0.5 is guessing, 1 is perfect", "overall.cost": "at the prices given"}
ROLES = {"y_true": "truth", "y_pred": "predictions", "y_score": "scores"}
MOST_NAMES = 3


class Headline(NamedTuple):
    title: str
    value: Cell
    note: str


def headlines(report: Report) -> Iterator[Headline]:
    def scored(path: str, note: str) -> Headline:
        return Headline(in_words(PATHS[path]), estimate(report, PATHS[path]), note)

    if own := report.binary:
        found = f"{amount(own.tp)} of {amount(own.support)} found, {amount(own.fn)} missed"
        yield scored("binary.recall", found)
        yield scored(
            "binary.precision", f"{amount(own.tp)} of {amount(own.predicted)} alerts right"
        )
        alerts = Cell(amount(own.predicted), "number")
        yield Headline("Alerts", alerts, f"{amount(own.fp)} of them false positives")
    if report.overall and report.task != "multilabel":
        yield scored(
            "overall.accuracy", f"{figure(report.overall.majority_accuracy)} with no model"
        )
    for path, note in ({} if own else OF_ALL_CLASSES).items():
        is_repeat = path in ("overall.accuracy", "micro.f1") and report.task != "multilabel"
        if holds(report, PATHS[path]) and not is_repeat:
            yield scored(path, note)
    yield from (scored(path, note) for path, note in OF_ANY.items() if holds(report, PATHS[path]))


def _some(names: list[str]) -> Sentence:
    parts = [part for each in names[:MOST_NAMES] for part in (Cell(", "), name(each))][1:]
    return parts + [Cell(f" and {len(names) - MOST_NAMES:,} more")] * (len(names) > MOST_NAMES)


def made_from(source: Source) -> Sentence:
    """The files, the main columns and the threshold's rule."""
    files = [*source.files, *filter(None, [source.truth_file])]
    said = [Cell("From "), *_some(files)] if files else [Cell("From a table")]
    for index, (field, role) in enumerate(ROLES.items()):
        used = [each for path, each in source.columns.items() if path.split(".")[-1] == field]
        names = [one for each in used for one in ([each] if isinstance(each, str) else each)]
        if names:
            said += [Cell(f"{';' if index else ':'} {role} in "), *_some([*dict.fromkeys(names)])]
    rule = source.options.get("threshold")
    return [*said, Cell(f". {_rule(rule)}" if isinstance(rule, Mapping) else ".")]


def _rule(rule: Mapping[str, Any]) -> str:
    def words(score: str) -> str:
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
    return f"{said}{', with ' * bool(bounds)}{' and '.join(bounds)}."
