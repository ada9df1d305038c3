"""The jobs that fourfold does, and the steps from a request to its report.

Routes, platform routes, Swagger, the command and the Python API are all made from this table.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from fourfold.dataset.dataset import Dataset
from fourfold.dataset.prepare import Prepared, prepare
from fourfold.errors import InputError
from fourfold.limits import check_distinct, in_force, or_raise
from fourfold.readers.matrices import dataset_of_counts
from fourfold.readers.request import ColumnSource, Decoded, dataset_of, decode_columns, holds_tags
from fourfold.remedies import offering_remedies
from fourfold.report.replies import TablePreview
from fourfold.report.reports import ComparisonReport, Reply, Report
from fourfold.report.sections import Source
from fourfold.schemas.base import validate
from fourfold.schemas.matrices import CountsRequest
from fourfold.schemas.options import Options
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
from fourfold.services.likely import likely_columns

Result = TypeVar("Result", bound=Reply, covariant=True)

DENSE_AT_MOST = 5_000


class Input(NamedTuple):
    """A request that has been validated and read."""

    dataset: Dataset
    options: Options
    decoded: Decoded
    fields: Any
    """The request as it was written, plus the fields that its table implies."""


@dataclass(frozen=True)
class Job(Generic[Result]):
    """A request that is ready to run."""

    service: Callable[[Prepared], Result]
    prepared: Prepared
    source: Source | None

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

    def read(self, fields: object, table: ColumnSource | None = None) -> Input:
        schema = self.request
        if issubclass(schema, CountsRequest):
            counts = validate(schema, fields)
            return Input(dataset_of_counts(counts), counts.options, Decoded(), fields)
        if table and isinstance(fields, Mapping):
            schema, fields = table.request(schema, fields)
        if issubclass(schema, Comparing) and isinstance(fields, Mapping) and holds_tags(fields):
            fields = {"multilabel": True, **fields}
        request = validate(schema, fields)
        decoded = decode_columns(request, table)
        if decoded.source and isinstance(fields, Mapping):
            decoded.source.options |= _options_in(fields, request)
        return Input(dataset_of(request, decoded), request.options, decoded, fields)

    def job(self, fields: object, table: ColumnSource | None = None) -> Job[Result]:
        with offering_remedies(fields, files_in(table)):
            dataset, options, decoded, _ = self.read(fields, table)
            prepared = prepare(dataset, options)
        _check_size(prepared)
        return Job(self.service, prepared, decoded.source)

    def upload_job(self, form: Mapping[str, object]) -> Job[Result]:
        # The file readers are imported on first use, which keeps start-up and idle memory small.
        from fourfold.readers.tables.layout import Tables

        upload = validate(self.form or Form, form)
        return self.job(upload.request_fields(), validate(Tables, upload.table_fields()))


def files_in(table: ColumnSource | None) -> int:
    """How many tables hold the predictions."""
    return len(getattr(table, "inputs", ()))


def inspect(form: Mapping[str, object]) -> TablePreview:
    from fourfold.readers.tables.preview import preview
    from fourfold.readers.tables.table import File

    upload = validate(InspectUpload, form)
    assert isinstance(upload.file, Uploaded)
    found = preview(File(*upload.file, upload.encoding, upload.sheet))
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
