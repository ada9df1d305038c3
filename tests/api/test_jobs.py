"""Jobs run in child processes, which are stopped by what they really use."""

import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow as pa
import pytest

from tests.api.wire import BODY, UVICORN, begin, status
from tests.benchmarks.measure import encode, processes
from tests.benchmarks.starvation import curved, gated
from tests.bombs import repeated_label, repeated_view
from tests.callers import OverHttp
from tests.files import arrow, parquet
from tests.server import FOURFOLD, serve

pytestmark = pytest.mark.slow

MIB = 2**20
TWO_ROWS = "y_true,y_pred\n0,0\n1,1\n"
WITH = "import multiprocessing.context, tempfile, fourfold.cli; %s; fourfold.cli.serve(port={port})"
STARTS = {
    "fourfold": (),
    "uvicorn": UVICORN,
    "two workers": (FOURFOLD, "serve", "--port={port}", "--workers=2"),
    "no fork server": (
        *(sys.executable, "-c"),
        WITH % "del multiprocessing.context._concrete_contexts['forkserver']",
    ),
    "no temporary folder": (sys.executable, "-c", WITH % "tempfile.tempdir = '/no/such/folder'"),
}


@cache
def endless():
    """Far more than a minute of work."""
    return encode(**curved(100_000, 1000, 1000))


@cache
def long():
    """A few seconds of work."""
    return encode(**curved(20_000, 100, 100))


def eventually(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("It never happened.")


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def child_at_work(server):
    """The process that has done more work than any start-up takes."""

    def found():
        for process in processes(server)[1:]:
            with suppress(psutil.NoSuchProcess):
                is_child = not (process.children() or is_gone(process))
                if is_child and sum(process.cpu_times()[:2]) > 3:
                    return process
        return None

    return eventually(found)


def kill_idle_children(server):
    for process in processes(server)[1:]:
        if not process.children() and "forkserver" in str(process.cmdline()):
            process.kill()
            process.wait(30)


def post(server, body, path="/v1/evaluate"):
    return server.client.post(path, content=body)


def assert_serves(server):
    assert OverHttp(server.client).file_report(TWO_ROWS)["n"] == 2


@pytest.mark.parametrize("start", STARTS)
def test_a_job_whose_child_is_killed_gets_one_more_and_the_server_carries_on(start):
    with serve(*STARTS[start]) as server, ThreadPoolExecutor() as pool:
        reply = pool.submit(post, server, endless())
        for _ in range(2):
            (child := child_at_work(server)).kill()
            eventually(partial(is_gone, child))
        assert OverHttp.refused(reply.result(), 503)["code"] == "job_crashed"
        assert_serves(server)
        assert "Traceback" not in server.log.read_text()


def test_a_script_that_starts_the_server_needs_no_guard(tmp_path):
    script = tmp_path / "start.py"
    script.write_text("import sys, fourfold.cli\nfourfold.cli.serve(port=int(sys.argv[1]))\n")
    with serve(sys.executable, str(script), "{port}") as server:
        assert_serves(server)


def test_with_no_descriptor_left_for_a_child_the_server_is_busy():
    with serve() as server:
        assert_serves(server)
        kill_idle_children(server)
        parent = psutil.Process(server.process.pid)
        usual = parent.rlimit(resource.RLIMIT_NOFILE)
        parent.rlimit(resource.RLIMIT_NOFILE, (3, usual[1]))
        assert OverHttp(server.client).file_refusal(TWO_ROWS, status=503)["code"] == "busy"
        parent.rlimit(resource.RLIMIT_NOFILE, usual)
        assert_serves(server)


def test_metrics_outlive_the_temporary_directory():
    with TemporaryDirectory() as folder, serve(*STARTS["two workers"], env={"TMPDIR": folder}) as s:
        for inner in Path(folder).glob("fourfold-metrics-*"):
            shutil.rmtree(inner)
        assert_serves(s)
        assert "fourfold_rows_evaluated_total" in s.client.get("/metrics").text


def test_several_workers_say_that_they_need_a_temporary_directory():
    code = WITH.replace("port={port}", "port=0, workers=2") % "tempfile.tempdir = '/no/such/folder'"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.startswith("fourfold: several workers need")


def test_an_idle_child_that_has_died_is_replaced_unnoticed():
    with serve() as server:
        assert_serves(server)
        kill_idle_children(server)
        assert_serves(server)


@pytest.mark.parametrize("start", ["fourfold", "no fork server"])
def test_children_die_with_their_parent(start):
    with serve(*STARTS[start]) as server, begin(server, len(endless()), endless()):
        child_at_work(server)
        family = processes(server)
        server.process.kill()
        eventually(lambda: all(map(is_gone, family)))


def test_a_job_is_killed_when_its_client_leaves():
    with serve() as server:
        with begin(server, len(endless()), endless()):
            child = child_at_work(server)
        eventually(lambda: is_gone(child))
        assert '"status":499' in server.log.read_text()


def test_a_long_job_holds_up_only_other_long_ones_and_not_the_exit():
    with (
        serve(env={"FOURFOLD_QUEUE_SECONDS": 0.2}) as server,
        begin(server, len(endless()), endless()) as running,
    ):
        child = child_at_work(server)
        assert_serves(server)
        assert post(server, BODY.ljust(20 * MIB)).status_code == 200
        assert OverHttp.refused(post(server, long()), 503)["code"] == "busy"
        server.process.terminate()
        assert status(running) == 503
        assert server.process.wait(30) == 0
        eventually(lambda: is_gone(child))


def test_long_jobs_take_turns_and_give_the_same_report():
    with serve(env={"FOURFOLD_QUEUE_SECONDS": 100}) as server, ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: OverHttp.accepted(post(server, long())), range(2))
        assert one == other
        assert "fourfold_rows_evaluated_total 40000.0" in server.client.get("/metrics").text


def test_jobs_finish_when_every_process_gets_sigterm():
    with serve(env={"FOURFOLD_QUEUE_SECONDS": 100}) as server:
        assert_serves(server)
        body = encode(**curved(5_000, 15, 100))
        with begin(server, len(body), body) as one, begin(server, len(body), body) as other:
            time.sleep(0.3)
            for process in processes(server):
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            assert status(one) == status(other) == 200
        assert server.process.wait(30) == 0


def test_jobs_run_after_the_fork_servers_socket_has_been_cleaned_away():
    with TemporaryDirectory() as folder, serve(env={"TMPDIR": folder}) as server:
        assert_serves(server)
        [socket] = Path(folder).glob("*/*")
        socket.unlink()
        with ThreadPoolExecutor(6) as pool:
            sizes = [2**size for size in (13, 13, 18, 18, 22, 22)]
            replies = pool.map(lambda size: post(server, BODY.ljust(size)), sizes)
            assert {reply.status_code for reply in replies} <= {200, 503}
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def limited():
    with serve(
        env={"FOURFOLD_MAX_WORK_BYTES": 150 * MIB, "FOURFOLD_MAX_WORK_SECONDS": 2}
    ) as server:
        yield server


def test_a_job_and_a_batch_are_stopped_at_the_limit_of_time(limited):
    batch = encode(instances=[{}] * 100, parameters=curved(5_000, 30, 100))
    for reply in (post(limited, endless()), post(limited, batch, "/invocations")):
        problem = OverHttp.refused(reply)
        assert problem["code"] == "too_much_work"
        assert "FOURFOLD_MAX_WORK_SECONDS" in problem["detail"]
    assert_serves(limited)


def test_a_child_is_not_charged_for_its_earlier_jobs(limited):
    def seconds_used():
        return max(sum(each.cpu_times()[:2]) for each in processes(limited) if not each.children())

    # Each of these takes far less than the limit of 2 s, and far more than one look at the child.
    body = encode(**gated(20_000, 50, 60))
    for _ in range(300):
        assert post(limited, body).status_code == 200
        if seconds_used() > 4:
            return
    pytest.fail("No child was used for long enough.")


def with_scores(scores):
    return {"y_true": np.zeros(len(scores), np.int8), "p": scores}


# A few kilobytes each, which come to gigabytes as they are read.
GROWING = {
    "missing lists": lambda: parquet(with_scores(pa.array([[0.0] * 5000] + [None] * 50_000))),
    "a repeated text": lambda: arrow(with_scores(repeated_label(20_000)["y_true"])),
    "a repeated view": lambda: arrow(with_scores(repeated_view(20_000)["y_true"])),
    "many rows": lambda: parquet(with_scores(np.zeros(40_000_000)), compression="zstd"),
}


@pytest.mark.parametrize("name", GROWING)
def test_a_job_is_stopped_at_the_limit_of_memory(limited, name):
    problem = OverHttp(limited.client).file_refusal(GROWING[name](), y_score="p")
    assert problem["code"] == "too_much_work"
    assert "FOURFOLD_MAX_WORK_BYTES" in problem["detail"]
    assert_serves(limited)


def test_a_reply_is_bounded(http):
    """Each of ten reports would list 25 MB of labels twice."""
    names = [f"{label:0999}" for label in range(25_000)]
    models = [{"name": str(model), "y_pred": names[:1]} for model in range(10)]
    problem = http.refusal("compare", y_true=names[:1], labels=names, models=models)
    assert "The reply would pass 256 MiB" in problem["detail"]
