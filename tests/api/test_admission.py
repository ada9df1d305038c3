"""A small body can ask for a large job. It is read once, and waits its turn in the large lane."""

import asyncio
import json
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np
import pytest
import uvicorn

from fourfold import operations
from fourfold.api import application, work
from fourfold.api.admission import INLINE_BYTES, SMALL_BYTES, Admission
from tests.api.wire import BODY
from tests.callers import OverHttp
from tests.files import parquet

# Only a test that is already failing waits this long.
PATIENCE = 30
SMALL_FILE = "y_true,y_pred\n0,0\n1,1\n"
MANY_ROWS = 3_000_000


class Turns(asyncio.Semaphore):
    """The large lane's one turn. A test can take it, and can tell when a job queues for it."""

    def __init__(self):
        super().__init__(1)
        self.queued = threading.Semaphore(0)

    async def acquire(self):
        if self.locked():
            self.queued.release()
        return await super().acquire()


class Watched(OverHttp):
    """A server in a thread of this process, where its steps can be counted."""

    def __init__(self, client, admission, loop, steps):
        super().__init__(client)
        self.admission, self.loop, self.steps = admission, loop, steps
        self.turns = admission.large.turns = Turns()

    def close_large_lane(self):
        asyncio.run_coroutine_threadsafe(self.turns.acquire(), self.loop).result(PATIENCE)

    def open_large_lane(self):
        self.loop.call_soon_threadsafe(self.turns.release)


@pytest.fixture
def steps(monkeypatch):
    """The name of each step taken. A validation goes by the name of its schema."""
    taken = []

    def watch(owner, name):
        plain = getattr(owner, name)

        def watched(*arguments):
            taken.append(arguments[0].__name__ if name == "validate" else name)
            return plain(*arguments)

        monkeypatch.setattr(owner, name, watched)

    for name in ("parse_json", "parse_form"):
        watch(work, name)
    for name in ("validate", "decode_columns", "prepare"):
        watch(operations, name)
    watch(operations.Job, "run")
    return taken


@pytest.fixture
def watched(monkeypatch, steps):
    admission = Admission(application.Settings(queue_seconds=PATIENCE))
    monkeypatch.setattr(application, "Admission", lambda settings: admission)
    config = uvicorn.Config(application.create_app(), ws="none", log_config=None)
    server, loop = uvicorn.Server(config), asyncio.new_event_loop()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=loop.run_until_complete, args=[server.serve([listener])])
        thread.start()
        with httpx.Client(base_url=url, timeout=2 * PATIENCE, trust_env=False) as client:
            yield Watched(client, admission, loop, steps)
        server.should_exit = True
        thread.join()
    loop.close()


def comparison(size):
    """Two models in 60 groups, as a body of this many bytes."""
    rows = np.arange(240)
    models = [{"name": f"m{step}", "y_pred": (rows // step % 4).tolist()} for step in (1, 3)]
    request = {
        "y_true": (rows % 4).tolist(),
        "models": models,
        "slices": {"site": (rows // 4).tolist()},
    }
    body = json.dumps(request).ljust(size)
    assert len(body) == size

    def send(server):
        return server.client.post("/v1/compare", content=body)

    def check(response):
        reports = OverHttp.accepted(response, "compare")["reports"]
        assert [len(report["slices"][0]["groups"]) for report in reports] == [60, 60]

    return send, check, ["parse_json", "CompareRequest", "decode_columns", "prepare", "run"]


def tiny_parquet():
    zeros = np.zeros(MANY_ROWS, np.int8)
    file = parquet({"y_true": zeros, "y_pred": zeros}, compression="zstd")
    assert len(file) < SMALL_BYTES / 10

    def check(response):
        assert OverHttp.accepted(response)["n"] == MANY_ROWS

    steps = ["parse_form", "Upload", "Tables", "EvaluateRequest", "decode_columns"]
    steps += ["prepare", "run"]
    return lambda server: server.upload(file), check, steps


@pytest.fixture(
    params=[partial(comparison, INLINE_BYTES), partial(comparison, INLINE_BYTES + 1), tiny_parquet],
    ids=["comparison read on the loop", "comparison read in a thread", "parquet"],
)
def large_job(request):
    """How to send it, how to check its reply, and the steps that it takes."""
    return request.param()


@pytest.mark.parametrize("size", [0, INLINE_BYTES + 1, SMALL_BYTES + 1])
def test_a_body_of_any_size_is_read_once(watched, size):
    watched.accepted(watched.client.post("/v1/evaluate", content=BODY.ljust(size)))
    assert watched.steps == ["parse_json", "EvaluateRequest", "decode_columns", "prepare", "run"]


def test_large_jobs_wait_while_small_ones_are_answered_and_are_read_once(watched, large_job):
    send, check, steps = large_job
    # As many as the small lane has turns, so that it would be shut if they kept theirs.
    jobs = 2
    watched.close_large_lane()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            replies = [pool.submit(send, watched) for _ in range(jobs)]
            for _ in replies:
                assert watched.turns.queued.acquire(timeout=PATIENCE)
            assert "run" not in watched.steps

            before = len(watched.steps)
            assert watched.report(y_true=[0, 1], y_pred=[0, 1])["n"] == 2
            assert watched.file_report(SMALL_FILE)["n"] == 2
            del watched.steps[before:]
            assert not any(reply.done() for reply in replies)
        finally:
            watched.open_large_lane()
    for reply in replies:
        check(reply.result())
    assert Counter(watched.steps) == Counter(steps * jobs)


def test_a_large_job_that_gets_no_turn_is_shed_before_its_work(watched, large_job):
    send, *_ = large_job
    watched.admission.queue_seconds = 0
    watched.close_large_lane()
    assert watched.refused(send(watched), 503)["code"] == "busy"
    assert "run" not in watched.steps
    assert watched.file_report(SMALL_FILE)["n"] == 2


def test_a_files_rows_are_not_unpacked_outside_the_large_lane(watched):
    send, *_ = tiny_parquet()
    watched.admission.queue_seconds = 0
    watched.close_large_lane()
    watched.refused(send(watched), 503)
    assert watched.steps[-1] == "decode_columns"
