"""From a request's body to its reply. Nothing here knows which process it runs in."""

import gzip
import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from pydantic import Field

from fourfold.errors import InputError, show, within
from fourfold.limits import GROUP_THE_ROWS, MIB, Limits, applied, in_force
from fourfold.operations import OPERATIONS, Job, Operation, inspect
from fourfold.readers import packed
from fourfold.readers.form import parse_form
from fourfold.readers.json_text import parse_json
from fourfold.report.reports import Output, Reply
from fourfold.schemas.base import Schema, validate
from fourfold.schemas.upload import InspectUpload

JSON, FORM = "application/json", "multipart/form-data"
MOST_INSTANCES = 100
MOST_REPLY_BYTES = 256 * MIB
TINY_BYTES, TINY_VALUES = 2**12, 250
# In a tiny body, none of these can multiply the work as groups, intervals or gates do.
PLAIN_FIELDS = frozenset(
    {"y_true", "y_pred", "y_score", "sample_weight", "count", "positive_label", "score_kind"}
    | {"threshold", "tp", "fp", "fn", "tn"}
)


class Answer(NamedTuple):
    content: bytes | memoryview
    rows: int


class Batch(Schema):
    """How Vertex AI and KServe wrap requests."""

    instances: list[dict[Any, Any]] = Field(min_length=1, max_length=MOST_INSTANCES, fail_fast=True)
    parameters: dict[Any, Any] = Field(default_factory=dict, max_length=100)


Handler = Callable[[bytes, str, Output], Answer]
"""Takes a body and its content type."""


@dataclass(frozen=True)
class Work:
    """All that a request asks for but its body."""

    handler: Handler
    content_type: str
    is_gzipped: bool
    output: Output
    limits: Limits

    def run(self, body: bytes) -> Answer:
        with applied(self.limits):
            body = _inflated(body, self.limits) if self.is_gzipped else body
            answer = self.handler(body, self.content_type, self.output)
        if len(answer.content) > MOST_REPLY_BYTES:
            message = (
                f"The reply would pass {MOST_REPLY_BYTES // MIB} MiB. Ask for fewer groups, "
                "mistakes or curves, or run it with the fourfold command or in Python."
            )
            raise InputError("too_much_work", message)
        return answer

    def is_plainly_tiny(self, body: bytes) -> bool:
        # The distinct values bound the classes, whose matrix grows with their square.
        if self.output.format != "json" or len(set(body.split(b","))) > TINY_VALUES:
            return False
        try:
            fields = orjson.loads(body)
        except orjson.JSONDecodeError:
            return False
        return isinstance(fields, dict) and PLAIN_FIELDS.issuperset(fields)


def check_body_size(size: int, limits: Limits) -> None:
    if size > limits.max_body_bytes:
        raise InputError(
            "body_too_large",
            f"The body exceeds {limits.max_body_bytes:,} bytes, counted after decompression. "
            f"{GROUP_THE_ROWS}, or merge the matrices of shards. Or raise FOURFOLD_MAX_BODY_BYTES.",
        )


def _inflated(gzipped: bytes, limits: Limits) -> bytes:
    body = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(gzipped)) as stream:
            while body.write(stream.read(MIB)):
                check_body_size(body.tell(), limits)
    except (OSError, EOFError, zlib.error):
        message = "The body is not valid gzip, or was cut short."
        raise InputError("invalid_encoding", message) from None
    return body.getvalue()


def _answer(job: Job[Reply], output: Output) -> Answer:
    reply = job.for_output(output).run()
    return Answer(reply.render(*output), reply.models()[0].n or 0)


def answer_request(
    operation: Operation[Reply], body: bytes, content_type: str, output: Output
) -> Answer:
    if content_type == packed.MEDIA_TYPE:
        table = packed.Packed.open(body)
        return _answer(operation.job(table.head.request, table), output)
    return _answer(operation.job(parse_json(body)), output)


def answer_upload(
    operation: Operation[Reply], body: bytes, content_type: str, output: Output
) -> Answer:
    assert operation.form
    return _answer(operation.upload_job(parse_form(body, content_type, operation.form)), output)


def answer_inspection(body: bytes, content_type: str, output: Output) -> Answer:
    if output != Output():
        raise InputError("invalid_value", "must be json, since this is no report.", "format")
    return Answer(orjson.dumps(inspect(parse_form(body, content_type, InspectUpload))), 0)


def answer_invocation(body: bytes, _: str, output: Output) -> Answer:
    """One request that names its operation, or a batch of them."""
    data = parse_json(body)
    if not (isinstance(data, dict) and "instances" in data):
        return _answer(_chosen_job(data), output)

    batch = validate(Batch, data)
    if output.format != "json":
        raise InputError("invalid_value", "must be json when instances are sent.", "format")
    answers: list[Answer] = []
    most_bytes = in_force().max_body_bytes
    for index, instance in enumerate(batch.instances):
        with within("instances", index):
            answers.append(_answer(_chosen_job(batch.parameters | instance), output))
        if sum(len(answer.content) for answer in answers) > most_bytes:
            complaint = f"need a reply of over {most_bytes:,} bytes. Send fewer at once."
            raise InputError("too_many_values", complaint, "instances")
    content = b'{"predictions":[%b]}' % b",".join(answer.content for answer in answers)
    return Answer(content, sum(answer.rows for answer in answers))


def _chosen_job(data: object) -> Job[Reply]:
    name = None
    if isinstance(data, dict):
        data = dict(data)
        name = data.pop("operation", None)
    if name not in (None, *OPERATIONS):
        complaint = f"is {show(name)}, but must be one of {', '.join(OPERATIONS)}."
        raise InputError("invalid_value", complaint, "operation")
    return OPERATIONS[name or "evaluate"].job(data)
