"""The jobs that fourfold does, and the steps from a request to its report.

Routes, platform routes, Swagger, the command and the Python API are all made from this table.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, Self, TypeVar

from fourfold.dataset.prepare import Prepared, prepare
from fourfold.errors import Fix, InputError
from fourfold.limits import check_distinct, in_force, or_raise
from fourfold.readers.decoded import ColumnSource, Decoded
from fourfold.readers.flatten import with_flat_columns
from fourfold.readers.matrices import dataset_of_counts
from fourfold.readers.request import dataset_of, decode_columns, has_sequences, holds_tags
from fourfold.remedies import Fields, offering_remedies
from fourfold.report.replies import TablePreview
from fourfold.report.reports import ComparisonReport, Output, Reply, Report
from fourfold.report.sections import Source
from fourfold.schemas.base import validate
from fourfold.schemas.matrices import CountsRequest
from fourfold.schemas.needs import objection
from fourfold.schemas.requests import (
    CompareRequest,
    Comparing,
    EvaluateRequest,
    MultilabelRequest,
    RowsRequest,
)
from fourfold.schemas.upload import (
    CompareUpload,
    Form,
    InspectUpload,
    MultilabelUpload,
    Upload,
    Uploaded,
)
from fourfold.services.compare import compare
from fourfold.services.evaluate import evaluate

Result = TypeVar("Result", bound=Reply, covariant=True)

DENSE_AT_MOST = 5_000


class Input(NamedTuple):
    """A request that has been validated, read and prepared."""

    prepared: Prepared
    decoded: Decoded
    fields: Any
    """The request as it was written, plus the fields that its table implies."""


@dataclass(frozen=True)
class Job(Generic[Result]):
    """A request that is ready to run."""

    service: Callable[[Prepared], Result]
    prepared: Prepared
    source: Source | None

    def for_output(self, output: Output) -> Self:
        """A document with pictures draws the curves, whether or not they were asked for."""
        models = self.prepared.dataset.predictions
        has_scores = any(m.y_score is not None or m.y_confidence is not None for m in models)
        if not (output.has_pictures and has_scores):
            return self
        options = self.prepared.options.model_copy(update={"curves": True})
        return replace(self, prepared=replace(self.prepared, options=options))

    def run(self) -> Result:
        # The request is not kept, to free its rows. No fix from here on depends on it.
        with offering_remedies({}):
            reply = self.service(self.prepared)
        if self.source:
            reply.source = self.source
        return reply


@dataclass(frozen=True)
class Operation(Generic[Result]):
    name: str
    path: str
    summary: str
    request: type[RowsRequest] | type[CountsRequest]
    reply: type[Result]
    service: Callable[[Prepared], Result]
    form: type[Form] | None = None
    """The form of the route `{path}/file`, for a job that also takes a file."""

    def read(self, sent: object, table: ColumnSource | None = None) -> Input:
        if issubclass(self.request, CountsRequest):
            with offering_remedies(sent):
                counts = validate(self.request, sent)
                return Input(prepare(dataset_of_counts(counts), counts.options), Decoded(), sent)
        with offering_remedies(sent, _files_in(table)):
            schema, fields = _with_implied_fields(self.request, sent, table)
            request = validate(schema, fields)
        with offering_remedies(sent, _files_in(table), partial(_objection, request, sent, fields)):
            decoded = decode_columns(request, table)
            if decoded.source:
                decoded.source.options |= _options_in(fields, request)
            return Input(prepare(dataset_of(request, decoded), request.options), decoded, fields)

    def job(self, fields: object, table: ColumnSource | None = None) -> Job[Result]:
        prepared, decoded, _ = self.read(fields, table)
        _check_size(prepared)
        return Job(self.service, prepared, decoded.source)

    def upload_job(self, form: Mapping[str, object]) -> Job[Result]:
        # The file readers are imported on first use, which keeps start-up and idle memory small.
        from fourfold.readers.tables.layout import Tables

        upload = validate(self.form or Form, form)
        return self.job(upload.request_fields(), validate(Tables, upload.table_fields()))


def _files_in(table: ColumnSource | None) -> int:
    """How many tables hold the predictions."""
    return len(getattr(table, "inputs", ()))


def _with_implied_fields(
    schema: type[RowsRequest], fields: Any, table: ColumnSource | None
) -> tuple[type[RowsRequest], Any]:
    if table and isinstance(fields, Mapping):
        schema, fields = table.request(schema, fields)
    elif isinstance(fields, Mapping) and "flatten" in schema.takes and has_sequences(fields):
        fields = with_flat_columns(fields)
    if issubclass(schema, Comparing) and isinstance(fields, Mapping) and holds_tags(fields):
        fields = {"multilabel": True, **fields}
    return schema, fields


def _objection(
    request: RowsRequest, sent: Any, fields: Fields, fix: Fix, changes: Fields
) -> str | None:
    """Why a remedy cannot go with the rest of the request. Every remedy is checked here."""
    for need in fix.gives_up:
        if why_not := objection(request, need):
            return why_not
    for name in changes.keys() & request.takes:
        if fields.get(name) is not None and sent.get(name) is None:
            return f"The file is a saved request that sets {name}, so change it there."
    # Its other fields say how to read a table, or lay out the models anew.
    options = {name: value for name, value in changes.items() if name in request.takes}
    options.pop("separator", None)
    try:
        validate(type(request), {**fields, **options})
    except InputError as error:
        return f'But "{fix.label}" would be refused: {error}'
    return None


def inspect(form: Mapping[str, object]) -> TablePreview:
    from fourfold.readers.tables.likely import likely_columns
    from fourfold.readers.tables.preview import preview
    from fourfold.readers.tables.table import File

    upload = validate(InspectUpload, form)
    assert isinstance(upload.file, Uploaded)
    with offering_remedies({}):
        found = preview(File(*upload.file, upload.encoding, upload.sheet, upload.header))
    found["likely"] = likely_columns(found)
    return found


def _check_size(prepared: Prepared) -> None:
    """Check the limits on all columns together. Each one was checked as it was read."""
    dataset, classes = prepared.dataset, prepared.classes
    check_distinct(len(classes))
    models = len(dataset.predictions)
    groups = models * sum(len(each.values) for each in dataset.slices.values())
    if groups > (most := in_force().max_groups):
        complaint = f"come to {groups:,} groups in all; the limit is {most:,}. Send fewer."
        raise InputError("too_many_groups", complaint + or_raise("GROUPS"), "slices")
    # Each model has a matrix, and together they may have DENSE_AT_MOST² cells.
    most = int(DENSE_AT_MOST / models**0.5)
    if prepared.options.matrix_format == "dense" and classes.listed > most:
        complaint = f'"dense" is limited to {most:,} classes, and there are {len(classes):,}.'
        raise InputError("too_many_classes", f'{complaint} Use "sparse".', "matrix_format")


def _options_in(fields: Mapping[str, Any], request: RowsRequest) -> dict[str, Any]:
    """The options as they were written, with "per row" in place of any column of prices."""
    options = {name: fields[name] for name in fields if name in request.takes}
    for outcome, prices in request.options.cost_columns.items():
        if not isinstance(prices, str):
            options["costs"] = {**options["costs"], outcome: "per row"}
    return options


EVALUATE = Operation(
    name="evaluate",
    path="/v1/evaluate",
    summary="Evaluate predicted labels or scores",
    request=EvaluateRequest,
    reply=Report,
    service=evaluate,
    form=Upload,
)
COUNTS = Operation(
    name="evaluate_counts",
    path="/v1/evaluate/counts",
    summary="Evaluate TP, FP, FN and TN, or merge matrices",
    request=CountsRequest,
    reply=Report,
    service=evaluate,
)
MULTILABEL = Operation(
    name="evaluate_multilabel",
    path="/v1/evaluate/multilabel",
    summary="Evaluate rows with several labels",
    request=MultilabelRequest,
    reply=Report,
    service=evaluate,
    form=MultilabelUpload,
)
COMPARE = Operation(
    name="compare",
    path="/v1/compare",
    summary="Compare models on the same rows",
    request=CompareRequest,
    reply=ComparisonReport,
    service=compare,
    form=CompareUpload,
)
OPERATIONS: dict[str, Operation[Reply]] = {
    "evaluate": EVALUATE,
    "counts": COUNTS,
    "multilabel": MULTILABEL,
    "compare": COMPARE,
}
