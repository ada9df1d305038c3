"""Running the application under uvicorn."""

import os
import signal
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import uvicorn

from fourfold.settings import Settings

# Cloud Run allows 10 s. The rest is for exiting.
STOP_SECONDS = 7


def run(settings: Settings, host: str, port: int, workers: int) -> None:
    # uvicorn raises SIGTERM again after shutting down, which would read as a crash.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # Each worker takes its share of the container's memory.
    os.environ["FOURFOLD_WORKERS"] = str(workers)
    with ExitStack() as cleanup:
        if workers > 1 and not os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = cleanup.enter_context(_folder_for_metrics())
        if settings.metrics_port:
            _serve_metrics(host, settings.metrics_port)
        uvicorn.run(
            "fourfold.api.application:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            access_log=False,
            timeout_lame_duck=settings.lame_duck_seconds,
            timeout_graceful_shutdown=STOP_SECONDS - settings.lame_duck_seconds,
            timeout_worker_healthcheck=30,
            timeout_keep_alive=settings.keep_alive_seconds,
        )


def _folder_for_metrics() -> TemporaryDirectory[str]:
    try:
        return TemporaryDirectory(prefix="fourfold-metrics-")
    except OSError:
        sys.exit(
            "fourfold: several workers need a writable temporary directory. Set TMPDIR to one."
        )


def _serve_metrics(host: str, port: int) -> None:
    # Imported late, since the metrics choose where to count when they are imported.
    from fourfold.api.telemetry import serve_metrics

    try:
        serve_metrics(host, port)
    except OSError as error:
        sys.exit(f"fourfold: FOURFOLD_METRICS_PORT: cannot listen on {host}:{port}: {error}.")
