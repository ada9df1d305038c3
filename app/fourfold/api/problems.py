"""Every error as a small `application/problem+json` reply (RFC 9457)."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

import orjson
from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from fourfold.api.work import JSON
from fourfold.errors import InputError, Remedy, shorten
from fourfold.report.replies import Problem

MEDIA_TYPE = "application/problem+json"
MOST_BYTES = 2000
LINGER_SECONDS = 5
KSERVE_PATH = re.compile(r"/v1/models(/[^/]*)?")

STATUS_OF = {
    "invalid_json": 400,
    "invalid_encoding": 400,
    "duplicate_key": 400,
    "unauthorized": 401,
    "upload_stalled": 408,
    "body_too_large": 413,
    "unsupported_encoding": 415,
    "busy": 503,
    "job_crashed": 503,
}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    415: {"Accept-Encoding": "gzip"},
    503: {"Retry-After": "2"},
}
# Python before 3.13 has the titles from before RFC 9110.
TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}


def problem(
    scope: Scope,
    status: int,
    code: str,
    detail: str,
    field: str | None = None,
    remedies: Sequence[Remedy] = (),
) -> Response:
    title = TITLES.get(status) or HTTPStatus(status).phrase
    content: Problem = {"title": title, "status": status, "code": code, "detail": detail}
    if field:
        content["field"] = shorten(field, 160)
    if remedies:
        content["remedies"] = list(remedies)
    # KServe's client shows an error only if it is plain JSON with an "error" key.
    for_kserve = KSERVE_PATH.fullmatch(scope["path"].removeprefix(scope.get("root_path", "")))
    while True:
        body = orjson.dumps({**content, "error": content["detail"]} if for_kserve else content)
        if len(body) <= MOST_BYTES:
            return Response(body, status, media_type=JSON if for_kserve else MEDIA_TYPE)
        if "remedies" not in content:
            content["detail"] = shorten(content["detail"], len(content["detail"]) * 3 // 4)
        elif fewer := _without_longest(content.pop("remedies")):
            content["remedies"] = fewer


def _without_longest(remedies: list[Remedy]) -> list[Remedy]:
    """Its alternatives go with it, since one side of a choice would read as the answer."""
    longest = max(remedies, key=lambda remedy: len(orjson.dumps(remedy)))
    return [remedy for remedy in remedies if remedy["set"].keys() != longest["set"].keys()]


class Refusal(Response):
    """The reply to an input error."""

    def __init__(self, scope: Scope, error: InputError, body_unread: bool = False) -> None:
        status = STATUS_OF.get(error.code, 422)
        reply = problem(scope, status, error.code, error.message, error.field, error.remedies)
        super().__init__(reply.body, status, HEADERS.get(status), reply.media_type)
        self.lingers = body_unread and status != 408

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send(
            {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
        )
        await send({"type": "http.response.body", "body": self.body, "more_body": self.lingers})
        if self.lingers:
            # Many clients read only after writing everything. Closing on them would lose the reply.
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    while (await receive()).get("more_body"):
                        pass
            await send({"type": "http.response.body"})


async def on_http_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    code = HTTPStatus(error.status_code).name.lower()
    detail = f"{error.detail}. The routes are listed at /docs."
    response = problem(request.scope, error.status_code, code, detail)
    response.headers.update(error.headers or {})
    return response
