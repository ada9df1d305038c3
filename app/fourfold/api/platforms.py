"""The routes that ML platforms expect: SageMaker, Vertex AI and KServe's V1 protocol."""

from functools import partial
from time import thread_time
from typing import Any

from fastapi import FastAPI, Request
from pydantic import Field

from fourfold.api.pipeline import Pipeline
from fourfold.api.work import Answer, Work, work_of
from fourfold.errors import InputError, show, within
from fourfold.guard import Cost, Guard
from fourfold.operations import OPERATIONS
from fourfold.readers.json_text import parse_json
from fourfold.report.reports import Output
from fourfold.schemas.base import Schema, validate

MOST_INSTANCES = 100
KEPT_READING_SECONDS = 0.002


class Batch(Schema):
    """How Vertex AI and KServe wrap requests."""

    instances: list[dict[Any, Any]] = Field(min_length=1, max_length=MOST_INSTANCES, fail_fast=True)
    parameters: dict[Any, Any] = Field(default_factory=dict, max_length=100)


def add_platform_routes(app: FastAPI, pipeline: Pipeline) -> None:
    async def ready(request: Request) -> dict[str, object]:
        return {"name": request.path_params.get("name", "fourfold"), "ready": True}

    async def models() -> dict[str, object]:
        return {"models": ["fourfold"]}

    settings, invoke = pipeline.settings, pipeline.endpoint(read_invocation)
    for methods, path, endpoint in (
        (["GET", "POST"], "/ping", ready),
        (["POST"], "/invocations", invoke),
        (["GET"], settings.vertex_health_route, ready),
        (["POST"], settings.vertex_predict_route, invoke),
        (["GET"], "/v1/models", models),
        (["GET"], "/v1/models/{name}", ready),
        (["POST"], "/v1/models/{name}:predict", invoke),
    ):
        if path:
            app.add_api_route(path, endpoint, methods=methods, include_in_schema=False)


def read_invocation(body: bytes, _: str, guard: Guard) -> Work:
    """One request that names its operation, or a batch of them."""
    data = parse_json(body, guard.limits)
    if not (isinstance(data, dict) and "instances" in data):
        return _chosen_work(data, guard)

    batch = validate(Batch, data, guard)
    requests = [batch.parameters | instance for instance in batch.instances]
    kept: dict[int, Work] = {}
    known: dict[object, Cost] = {}
    total = Cost(0, 0)
    for index, instance in enumerate(batch.instances):
        # Instances that only set the same options on shared rows cost alike.
        shares_rows = not any(isinstance(value, list | dict) for value in instance.values())
        kind = tuple(instance) if shares_rows and "operation" not in instance else index
        if kind not in known:
            start = thread_time()
            with within("instances", index):
                work = _chosen_work(requests[index], guard)
            reading = thread_time() - start
            known[kind] = Cost(work.cost.seconds + 2 * reading, work.cost.memory)
            # A larger job is let go and read again in its turn: together they might not fit.
            if reading < KEPT_READING_SECONDS:
                kept[index] = work
            del work
        total = Cost(total.seconds + known[kind].seconds, max(total.memory, known[kind].memory))
        guard.admit(
            total, f"That is for its first {index + 1} instances alone. Send fewer at once."
        )
    return Work(total, partial(_run_all, requests, kept, guard))


def _chosen_work(data: object, guard: Guard) -> Work:
    name = None
    if isinstance(data, dict):
        data = dict(data)
        name = data.pop("operation", None)
    if name not in (None, *OPERATIONS):
        complaint = f"is {show(name)}, but must be one of {', '.join(OPERATIONS)}."
        raise InputError("invalid_value", complaint, "operation")
    return work_of(OPERATIONS[name or "evaluate"].job(data, guard))


def _run_all(
    requests: list[dict[Any, Any]], kept: dict[int, Work], guard: Guard, output: Output
) -> Answer:
    if output.format != "json":
        raise InputError("invalid_value", "must be json when instances are sent.", "format")
    answers: list[Answer] = []
    most_bytes = guard.limits.max_body_bytes
    for index, request in enumerate(requests):
        with within("instances", index):
            answers.append((kept.pop(index, None) or _chosen_work(request, guard)).run(output))
        if sum(len(answer.content) for answer in answers) > most_bytes:
            complaint = f"need a reply of over {most_bytes:,} bytes. Send fewer at once."
            raise InputError("too_many_values", complaint, "instances")
    content = b'{"predictions":[%b]}' % b",".join(answer.content for answer in answers)
    return Answer(content, sum(answer.rows for answer in answers))
