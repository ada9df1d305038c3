"""The schemas' own descriptions by topic, for `--help`, Python's `help` and the manual."""

import inspect
from collections.abc import Callable, Iterator

from fourfold.schemas.options import FOR_CLASSES, FOR_DIAGNOSIS, FOR_MATRIX, FOR_ROWS, Options
from fourfold.schemas.requests import Request, RowsRequest
from fourfold.schemas.upload import CompareUpload

COMMON = (
    *("y_true", "y_pred", "y_score", "positive_label", "labels", "class_names", "threshold"),
    *("confidence_level", "slices", "scores", "curves", "require", "data", "models"),
    *("tp", "fp", "fn", "tn", "matrices"),
)
OF_TABLES = (
    *("truth_file", "id", "truth_id", "by_position", "model", "separator"),
    *("encoding", "sheet", "truth_sheet", "header", "where"),
)
# Each name stands under the first topic that has it. The rest are about scores.
TOPICS = {
    "Common": COMMON,
    "Files": OF_TABLES,
    "Comparisons": ("champion", "decide_by"),
    "Groups and mistakes": ("features", "reference", *FOR_DIAGNOSIS),
    "Rows and labels": (
        *("sample_weight", "count", "cluster", "strata", "raters"),
        *("flatten", "entities", "multilabel", "format"),
        *("label_matching", "accept", *FOR_ROWS),
    ),
    "The matrix and its scores": (*FOR_CLASSES, *FOR_MATRIX),
}
OTHERWISE = "Probabilities and thresholds"
ONLY_IN_PYTHON = {
    "data": "In Python: a pandas, Polars or Arrow table, or the path of a file or a folder. "
    "Columns may then be given by name. To compare, also a list with one per model.",
    "class_names": "In Python: a list, or a mapping such as `id2label`, of the names of integer "
    "classes.",
}


def topic_of(name: str) -> str:
    return next((topic for topic, names in TOPICS.items() if name in names), OTHERWISE)


def by_topic(descriptions: dict[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
    for topic in (*TOPICS, OTHERWISE):
        names = [name for name in (*TOPICS.get(topic, ()), *descriptions) if name in descriptions]
        if own := {name: descriptions[name] for name in names if topic_of(name) == topic}:
            yield topic, own


def description_of(option: str) -> str:
    return " ".join((Options.model_fields[option].description or "").split())


def keywords_of(request: type[Request]) -> dict[str, str]:
    """Those of its Python call, with their descriptions."""
    fields = Options.model_fields | request.model_fields
    described = {name: fields[name].description or "" for name in request.field_names()}
    if not issubclass(request, RowsRequest):
        return described
    form = CompareUpload.model_fields
    of_tables = {name: form[name].description or "" for name in OF_TABLES if name in form}
    return of_tables | ONLY_IN_PYTHON | described


def with_keywords(call: Callable[..., object], request: type[Request]) -> str:
    """A call's docstring, and then each of its keywords."""
    lines = [inspect.getdoc(call) or ""]
    for topic, own in by_topic(keywords_of(request)):
        lines += ["", topic, "-" * len(topic)]
        for name, text in own.items():
            lines += [name, *(f"    {line}" for line in text.splitlines())]
    return "\n".join(lines)
