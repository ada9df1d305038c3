"""The columns that a request asks of its tables."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from fourfold.errors import InputError, Path
from fourfold.labels import fold
from fourfold.readers.request import takes_several
from fourfold.readers.tables.columns import Asked
from fourfold.schemas.options import ScoreKind
from fourfold.schemas.requests import CompareRequest, Given, Kind, RowsRequest
from fourfold.schemas.roles import OUTPUT_ROLES, SETS_OF_COLUMNS

ID, MODEL, TRUTH, CLUSTER = ("id",), ("model",), ("y_true",), ("cluster",)
WEIGHTS = ("count",), ("sample_weight",)
OUTPUTS = (*OUTPUT_ROLES, "models")


def is_output(path: Path) -> bool:
    """Whether a field is a model's, and not one that all models share."""
    return path[0] in OUTPUTS


def with_default_names(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A request on a table, in which `y_true` need not be named and `slices` may be a list."""
    fields = {name: value for name, value in fields.items() if value is not None}
    for field in SETS_OF_COLUMNS:
        if isinstance(given := fields.get(field), str | list | tuple):
            names = [given] if isinstance(given, str) else list(map(str, given))
            _check_distinct(names, (field,))
            fields[field] = dict(zip(names, names, strict=True))
    if isinstance(slices := fields.get("slices", {}), dict) and (named := _grouped_by(fields)):
        # They are listed under the spelling that buckets and cross use.
        spelling = {fold(name): name for name in named}
        listed = {spelling.get(fold(str(by)), by): column for by, column in slices.items()}
        if len(listed) < len(slices):
            listed = slices  # Two slices would have got the same name.
        fields["slices"] = listed | {name: name for name in spelling.values() if name not in listed}
    return fields if "raters" in fields else {"y_true": "y_true"} | fields


def _grouped_by(fields: Mapping[str, Any]) -> list[str]:
    """The columns that `buckets` and `cross` name. They need not be listed in `slices` again."""
    buckets, cross = fields.get("buckets"), fields.get("cross")
    names = list(buckets) if isinstance(buckets, dict) else []
    if "strata" in fields and "strata" in names:
        names.remove("strata")
    # The request is not validated yet, so anything of the wrong type is skipped here.
    if isinstance(cross, list):
        for crossed in cross:
            if isinstance(crossed, list):
                names += crossed
    return [name for name in names if isinstance(name, str)]


def asked_columns(
    named: Iterable[Given], request: RowsRequest, separator: str, implies_y_pred: bool
) -> list[Asked]:
    asked = []
    for given in named:
        names: list[str] = given.value if isinstance(given.value, list) else [str(given.value)]
        _check_distinct(names, given.path)
        column = Asked(
            given.path,
            "",
            _kind_in_table(given.kind, request),
            several=takes_several(given, request)
            or (
                given.kind in ("labels", "groups", "features") and given.path[0] in SETS_OF_COLUMNS
            ),
            percent=given.path[-1] == "y_score" and _score_kind(request, given.path) == "percent",
            may_be_missing=given.path not in WEIGHTS or request.options.counts_rows,
            separator=separator,
            reading=request.reading,
        )
        asked += [replace(column, name=name) for name in names]

    if implies_y_pred and _may_default_y_pred(request, asked):
        has_scores = any(given.path == ("y_score",) for given in request.columns())
        kind = _kind_in_table(request.roles["y_pred"].kind, request)
        y_pred = Asked(("y_pred",), "y_pred", kind, has_scores)
        asked.insert(1, replace(y_pred, separator=separator, reading=request.reading))
    return asked


def _kind_in_table(kind: Kind, request: RowsRequest) -> Kind:
    if kind == "labels" and request.options.has_sequences:
        return "tags"
    return "ids" if kind == "clusters" else kind


def _score_kind(request: RowsRequest, path: Path) -> ScoreKind:
    if isinstance(request, CompareRequest) and path[0] == "models":
        return request.models[int(path[1])].score_kind or request.options.score_kind
    return request.options.score_kind


def _may_default_y_pred(request: RowsRequest, asked: Iterable[Asked]) -> bool:
    if isinstance(request, CompareRequest) or request.options.threshold is not None:
        return False
    is_given = any(given.path == ("y_pred",) for given in request.columns())
    is_taken = any(fold(column.name) == "y_pred" for column in asked)
    return not (is_given or is_taken)


def _check_distinct(names: list[str], path: Path) -> None:
    if len(set(map(fold, names))) < len(names):
        raise InputError("invalid_value", "names a column twice.", *path)
