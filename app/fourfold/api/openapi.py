"""The OpenAPI document. Routes read their own bodies, so request schemas are added here."""

from inspect import getdoc

from fastapi import FastAPI
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from fourfold.api import problems
from fourfold.api.examples import EXAMPLE_FILE, EXAMPLES
from fourfold.api.negotiation import MEDIA_TYPES
from fourfold.api.work import FORM, JSON
from fourfold.operations import OPERATIONS, Operation, inspect
from fourfold.report.replies import Problem, TablePreview
from fourfold.report.reports import Reply
from fourfold.schemas.base import JsonSchema
from fourfold.schemas.upload import FileForm, InspectUpload
from fourfold.services.analyses import ANALYSES
from fourfold.services.glossary import glossary
from fourfold.settings import Settings
from fourfold.version import __version__

DESCRIPTION = """
Send true and predicted labels; get the confusion matrix and its scores, with every axis named and
a plain warning when a number misleads. Open a route, pick an example, and press **Try it out**.
To evaluate a file with no code, use [the page](./).

| | Predicted negative | Predicted positive |
| --- | --- | --- |
| **Actually negative** | TN, rightly left alone | FP, a false alarm |
| **Actually positive** | FN, a miss | TP, a hit |

That is the order of `counts` in these examples: it follows `labels`, where 0 comes before 1. With
other labels the positive class may come first, so read `binary.tp` and the rest by name.

`null` always means "undefined", and `findings` says why. Nothing is stored.
"""
REFERENCE = "#/components/schemas/{model}"
FORMAT = {
    "name": "format",
    "in": "query",
    "description": "`html` is one self-contained page, `text` is plain, and `svg` a chart. "
    "Without it, `Accept` decides. The default is JSON, also for a browser's `Accept`.",
    "schema": {"type": "string", "enum": list(MEDIA_TYPES)},
}
CHART = {
    "name": "chart",
    "in": "query",
    "description": "With `svg`: `matrix` (the default), "
    + "".join(f"`{key}`, " for analysis in ANALYSES for key in analysis.chart_needs)
    + "`reliability`, `differences`, or `trend-1`, `trend-2` and so on.",
    "schema": {"type": "string"},
}
KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "Enter the key by itself, without the word Bearer.",
}
EXAMPLE_PROBLEM: Problem = {
    "title": "Unprocessable Content",
    "status": 422,
    "code": "length_mismatch",
    "field": "y_pred",
    "detail": "y_pred has 4 rows but y_true has 5.",
}
ERRORS = {
    400: "Unreadable JSON or gzip, or a duplicate key",
    401: "The API key is missing or wrong",
    408: "The upload stalled",
    413: "Too many bytes",
    415: "A `Content-Encoding` other than gzip",
    422: "Input that cannot be answered rightly",
    503: "Busy; try again after `Retry-After` seconds",
}


class UntitledFields(GenerateJsonSchema):
    """Titles that repeat a field's name only clutter Swagger and generated clients."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def reference(shape: type) -> JsonSchema:
    return {"schema": {"$ref": REFERENCE.format(model=shape.__name__)}}


def describe_request(name: str, operation: Operation[Reply], settings: Settings) -> JsonSchema:
    """The arguments that document an operation's route."""
    body = {JSON: reference(operation.request) | {"examples": EXAMPLES[name]}}
    about = {"summary": operation.summary, "description": getdoc(operation.request)}
    return _describe(body, operation.reply, settings) | about | {"name": operation.name}


def describe_upload(
    operation: Operation[Reply], form: type[FileForm], settings: Settings
) -> JsonSchema:
    about = {"summary": f"{operation.summary}, from a file", "description": getdoc(form)}
    described = _describe(_form_body(form), operation.reply, settings)
    return described | about | {"name": f"{operation.name}_file"}


def describe_inspection(settings: Settings) -> JsonSchema:
    about = {"summary": "List a file's columns", "description": getdoc(InspectUpload)}
    described = _describe(_form_body(InspectUpload), TablePreview, settings)
    return described | about | {"name": "inspect"}


def _form_body(form: type[FileForm]) -> JsonSchema:
    encoding = {field: {"style": "form", "explode": True} for field in form.repeatable()}
    return {FORM: reference(form) | {"encoding": encoding}}


def _describe(body: JsonSchema, reply: type, settings: Settings) -> JsonSchema:
    extra: JsonSchema = {"requestBody": {"required": True, "content": body}}
    content = {JSON: reference(reply)}
    if issubclass(reply, Reply):
        extra["parameters"] = [FORMAT, CHART]
        content = {media_type: {} for media_type in MEDIA_TYPES.values()} | content
    if settings.api_key:
        extra["security"] = [{"apiKey": []}]
    responses = {
        status: {"description": text, "content": {problems.MEDIA_TYPE: reference(Problem)}}
        for status, text in ERRORS.items()
    }
    responses[200] = {"description": "The answer", "content": content}
    return {"tags": ["Evaluate"], "responses": responses, "openapi_extra": extra}


def _add_example_replies(paths: JsonSchema) -> None:
    """Real ones: each route's reply to its first example."""
    replies: dict[str, object] = {"/v1/inspect": inspect({"file": EXAMPLE_FILE})}
    for name, operation in OPERATIONS.items():
        first = next(iter(EXAMPLES[name].values()))["value"]
        reply = operation.job(first).run().to_dict()
        replies |= dict.fromkeys([operation.path, f"{operation.path}/file"], reply)
    for path in replies.keys() & paths.keys():
        responses = paths[path]["post"]["responses"]
        responses["200"]["content"][JSON]["example"] = replies[path]
        responses["422"]["content"][problems.MEDIA_TYPE]["example"] = EXAMPLE_PROBLEM
    health = {"status": "ok", "version": __version__}
    for path, shown in (
        ("/v1/glossary", {"scores": glossary()["scores"][:1]}),
        ("/health", health),
    ):
        paths[path]["get"]["responses"]["200"]["content"][JSON]["example"] = shown


def add_schemas(app: FastAPI, settings: Settings) -> None:
    generate = app.openapi

    def document() -> JsonSchema:
        if app.openapi_schema is None:
            shapes: list[type] = [Problem, InspectUpload, TablePreview]
            for each in OPERATIONS.values():
                shapes += filter(None, (each.request.as_written(), each.reply, each.form))
            _, schemas = TypeAdapter.json_schemas(
                [(shape, "validation", TypeAdapter(shape)) for shape in shapes],
                ref_template=REFERENCE,
                schema_generator=UntitledFields,
            )
            components = generate()["components"]
            components["schemas"].update(schemas["$defs"])
            if settings.api_key:
                components["securitySchemes"] = {"apiKey": KEY}
            _add_example_replies(generate()["paths"])
        return generate()

    app.openapi = document  # type: ignore[method-assign]
