"""One score of a report, by any name that a gate takes."""

from typing import Any

from fourfold.errors import InputError, within
from fourfold.metrics.traffic_scores import SELECTION_RATE
from fourfold.render.flat import numbers_of
from fourfold.report.reports import Report
from fourfold.schemas.paths import ON_REQUEST, PATHS, ScorePath, read_loosely


def path_in(report: Report, name: str) -> ScorePath:
    """As in a gate, what is flagged is counted among all rows, labelled or not."""
    with within("score"):
        path = read_loosely(name)
    of_traffic = PATHS.get(f"traffic.{name.removeprefix('binary.')}") if report.traffic else None
    if of_traffic is None or (of_traffic.score is SELECTION_RATE and name.startswith("binary.")):
        return path
    return of_traffic


def score_at(report: Report, path: ScorePath) -> Any:
    """A number, or None if it is undefined. For `per_class`, each label's."""
    name = path.score.name
    if path.spec.about == "each_class" and report.per_class and hasattr(report.per_class[0], name):
        return {each.label: getattr(each, name) for each in report.per_class}
    if str(path) in (numbers := numbers_of(report)):
        return numbers[str(path)]
    raise InputError(
        "conflicting_options", f"This {report.task} report has no {path}.{_why_not(report, path)}"
    )


def is_optional(path: ScorePath) -> bool:
    """Whether a report holds it only if `scores` lists it."""
    return not path.score.default and any(path.score is each.score for each in ON_REQUEST)


def _why_not(report: Report, path: ScorePath) -> str:
    if report.task == "entities":
        return " Entities have micro, macro and per_class scores, such as micro.f1."
    if path.spec.about == "positive_class" and report.per_class and not report.binary:
        mean = f" For the mean over classes, use macro.{path.score.name}." * path.score.bounded
        return f" It is of one class: set positive_label to that class.{mean}"
    if needed := path.spec.needs or path.score.needs:
        return f" It needs the option {needed}."
    if not path.spec.uses_threshold and not report.ranking:
        return " It needs y_score."
    return f' Ask for it with scores=["{path.score.name}"].' if is_optional(path) else ""
