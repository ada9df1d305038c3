"""Prometheus metrics and one log line per request. Neither holds anything that a client typed."""

import asyncio
import os
import re
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPMethod
from pathlib import Path

import orjson
import prometheus_client as prometheus
from fastapi import Response
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fourfold.api.admission import busy
from fourfold.api.child import described
from fourfold.api.problems import Refusal, problem
from fourfold.errors import is_shortage

SHARED_FOLDER = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
if SHARED_FOLDER:
    os.makedirs(SHARED_FOLDER, exist_ok=True)

LATENCY = prometheus.Histogram(
    "fourfold_request_duration_seconds",
    "Time from a request's headers to its reply.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30),
)
ROWS = prometheus.Counter("fourfold_rows_evaluated", "Rows in the reports given.")
SHED = prometheus.Counter("fourfold_requests_shed", "Requests answered with 503.")
# This opens the histogram's file now, in case its folder is removed later.
LATENCY.labels("/health", 200)

REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")


def _all_workers() -> prometheus.CollectorRegistry:
    registry = prometheus.REGISTRY
    if SHARED_FOLDER:
        registry = prometheus.CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return registry


def serve_metrics(host: str, port: int) -> None:
    prometheus.start_http_server(port, host, _all_workers())


def metrics() -> Response:
    # If the temporary directory has been emptied, this worker still has its own counts.
    is_shared = SHARED_FOLDER and any(Path(SHARED_FOLDER).glob("*.db"))
    content = prometheus.generate_latest(_all_workers() if is_shared else prometheus.REGISTRY)
    return Response(content, media_type=prometheus.CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class Telemetry:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        start = end = time.perf_counter()
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        request_id = given if REQUEST_ID.fullmatch(given) else os.urandom(16).hex().encode()
        status, failure = 0, None

        async def observed_send(message: Message) -> None:
            nonlocal status, end
            if message["type"] == "http.response.start":
                status, end = message["status"], time.perf_counter()
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            await self.app(scope, receive, observed_send)
        except asyncio.CancelledError:
            # The time for a graceful shutdown is up. Another replica can take the retry.
            if not status:
                await Refusal(scope, busy())(scope, receive, observed_send)
        except Exception as error:
            failure = described(error)
            if not status and is_shortage(error):
                await Refusal(scope, busy())(scope, receive, observed_send)
            elif not status:
                detail = "fourfold failed. Its log has the cause, under this reply's X-Request-ID."
                await problem(scope, 500, "internal_error", detail)(scope, receive, observed_send)
        finally:
            record(scope, request_id.decode(), status, end - start, failure)


def record(scope: Scope, request_id: str, status: int, seconds: float, failure: str | None) -> None:
    # The template, never the path: paths are client text, and unbounded as metric labels.
    route, rows = getattr(scope.get("route"), "path", "other"), scope.get("rows", 0)
    LATENCY.labels(route, status).observe(seconds)
    ROWS.inc(rows)
    if status == 503:
        SHED.inc()
    line = {
        "time": datetime.now(UTC),
        "level": "error" if failure else "info",
        "request_id": request_id,
        "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else "other",
        "route": route,
        "status": status,
        "duration_ms": round(1000 * seconds, 2),
        "rows": rows,
    }
    line |= {"error": failure} if failure else {}
    # One write, so that the lines of several workers do not mix.
    sys.stdout.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE).decode())
    sys.stdout.flush()
