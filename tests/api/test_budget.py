"""No request may take a worker's time or memory for long, whatever its size."""

import json
import socket
import time

import pytest
from starlette.requests import ClientDisconnect

import fourfold
from fourfold.api.admission import Admission, Ticket
from fourfold.api.platforms import read_invocation
from fourfold.api.supervision import Stopped, Supervisor
from fourfold.errors import InputError
from fourfold.guard import Guard
from fourfold.metrics.checkpoint import WATCHER
from fourfold.operations import Operation
from fourfold.readers.json_text import parse_json
from fourfold.settings import Limits, Settings
from tests.api.wire import BODY, admitted, begin, status
from tests.benchmarks.measure import encode
from tests.benchmarks.starvation import gated
from tests.callers import OverHttp
from tests.server import serve

MIB = 2**20
LABELS = list(range(2500))
DENSE = encode(y_true=LABELS, y_pred=LABELS, matrix_format="dense", normalize="true")


def logged(server, text):
    for _ in range(600):
        if text in server.log.read_text():
            return True
        time.sleep(0.05)
    return False


def test_a_job_past_the_budget_is_told_what_to_cut(http):
    request = json.loads(encode(**gated(100_000, 200, 1000)))
    problem = http.refusal(**request)
    assert problem["code"] == "too_much_work"
    assert "fewer groups" in problem["detail"]
    assert "FOURFOLD_MAX_WORK_SECONDS" in problem["detail"]
    request["slices"]["g"] = [group % 2 for group in request["slices"]["g"]]
    assert len(http.report(**request)["gate"]["checks"]) == 2


def test_a_batch_shares_one_budget(http):
    body = encode(instances=[{}] * 100, parameters=gated(10_000, 100, 20))
    problem = http.refused(http.client.post("/invocations", content=body), 422)
    assert problem["code"] == "too_much_work"
    assert "instances" in problem["detail"]


@pytest.mark.parametrize(
    ("has_left", "budget", "error"), [(True, 30, ClientDisconnect), (False, 1e-9, Stopped)]
)
def test_running_work_ends_when_its_client_leaves_or_it_overruns(has_left, budget, error):
    supervisor = Supervisor(Ticket(Admission(Settings())), lambda: has_left, budget)
    token = WATCHER.set(supervisor.look_in)
    try:
        with pytest.raises(error):
            fourfold.evaluate_counts(tp=1, fp=2, fn=3, tn=4)
    finally:
        WATCHER.reset(token)


@pytest.mark.parametrize(
    ("value", "fits"),
    [("0", True), ("99", True), ('"cat-1000"', True), ("true", True)]
    + [(number, False) for number in ("-9", "300", " 0.5", "1e5")],
)
def test_json_is_refused_unparsed_only_if_its_numbers_would_not_fit(value, fits):
    body, limits = f"[{','.join([value] * 200_000)}]".encode(), Limits(max_work_bytes=10**7)
    if fits:
        assert len(parse_json(body, limits)) == 200_000
    else:
        with pytest.raises(InputError, match="125,000 numbers"):
            parse_json(body, limits)


@pytest.mark.slow
def test_a_job_whose_client_has_left_is_dropped_midway():
    body = encode(**gated(50_000, 100, 100))
    with serve() as server:
        with begin(server, len(body), body):
            time.sleep(1)
        assert logged(server, '"status":499')


@pytest.mark.slow
def test_an_unread_reply_holds_its_room_only_until_it_times_out():
    env = {"MAX_INFLIGHT_BYTES": MIB, "QUEUE_SECONDS": 0.1, "UPLOAD_TIMEOUT_SECONDS": 5}
    with serve(env={f"FOURFOLD_{name}": value for name, value in env.items()}) as server:
        with begin(server, len(DENSE), DENSE) as stalled:
            assert stalled.recv(12) == b"HTTP/1.1 200"
            assert server.client.post("/v1/evaluate", content=DENSE).status_code == 503
            assert server.client.post("/v1/evaluate", content=BODY).status_code == 200
            for _ in range(60):
                if (reply := server.client.post("/v1/evaluate", content=DENSE)).status_code != 503:
                    break
                time.sleep(0.2)
        assert len(reply.json()["confusion_matrix"]["counts"]) == len(LABELS)
        assert "ERROR" not in server.log.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("pace", [0, 4000])
def test_slow_uploads_hold_only_the_room_that_they_have_filled(pace):
    large = BODY.ljust(2 * MIB)
    with (
        serve(env={"FOURFOLD_QUEUE_SECONDS": 0}) as server,
        admitted(server, 128 * MIB) as one,
        admitted(server, 128 * MIB) as other,
    ):
        assert server.client.post("/v1/evaluate", content=large).status_code == 503
        for _ in range(20):
            for connection in (one, other):
                connection.sendall(b" " * pace)
            time.sleep(0.1)
        assert OverHttp.accepted(server.client.post("/v1/evaluate", content=large))["n"] == 2


@pytest.mark.slow
def test_a_body_that_follows_its_reply_does_not_keep_the_connection_open():
    with serve(env={"FOURFOLD_KEEP_ALIVE_SECONDS": 1}) as server:
        late = socket.create_connection(("127.0.0.1", server.port), 30)
        with late:
            late.sendall(b"POST /ping HTTP/1.1\r\nHost: test\r\nContent-Length: 1\r\n\r\n")
            assert status(late) == 200
            late.sendall(b" ")
            assert late.recv(1) == b""


def test_a_batch_of_thresholds_is_planned_from_its_first(monkeypatch):
    planned, job = [], Operation.job
    monkeypatch.setattr(Operation, "job", lambda *given: planned.append(1) or job(*given))
    rows = {"y_true": [0, 1] * 5000, "y_score": [0.25, 0.75] * 5000}
    body = encode(instances=[{"threshold": n / 100} for n in range(100)], parameters=rows)
    with pytest.raises(InputError, match="Send fewer at once"):
        read_invocation(body, "", Guard(Limits(max_work_seconds=0.1)))
    assert len(planned) == 1
