"""From a request's body to work that is ready to run."""

from collections.abc import Callable
from typing import NamedTuple

import orjson

from fourfold.errors import InputError
from fourfold.guard import Cost, Guard
from fourfold.operations import Job, Operation, inspect
from fourfold.readers import packed
from fourfold.readers.form import parse_form
from fourfold.readers.json_text import parse_json
from fourfold.report.reports import Output, Reply
from fourfold.schemas.upload import InspectUpload

JSON, FORM = "application/json", "multipart/form-data"


class Answer(NamedTuple):
    content: bytes
    rows: int


class Work(NamedTuple):
    cost: Cost
    run: Callable[[Output], Answer]


Reader = Callable[[bytes, str, Guard], Work]
"""Takes a body and its content type."""


def work_of(job: Job[Reply]) -> Work:
    def run(output: Output) -> Answer:
        reply = job.run()
        return Answer(reply.render(*output), reply.models()[0].n or 0)

    return Work(job.cost, run)


def read_request(operation: Operation[Reply], body: bytes, content_type: str, guard: Guard) -> Work:
    if content_type == packed.MEDIA_TYPE:
        table = packed.Packed.open(body, guard)
        return work_of(operation.job(table.head.request, guard, table))
    return work_of(operation.job(parse_json(body, guard.limits), guard))


def read_upload(operation: Operation[Reply], body: bytes, content_type: str, guard: Guard) -> Work:
    assert operation.form
    form = parse_form(body, content_type, operation.form, guard.limits)
    return work_of(operation.upload_job(form, guard))


def read_inspection(body: bytes, content_type: str, guard: Guard) -> Work:
    found = inspect(parse_form(body, content_type, InspectUpload, guard.limits), guard)

    def run(output: Output) -> Answer:
        if output != Output():
            raise InputError("invalid_value", "must be json, since this is no report.", "format")
        return Answer(orjson.dumps(found), 0)

    return Work(Cost(0, 0), run)
