"""Small requests that ask for much, and clients that dawdle. Others must be served meanwhile."""

import gzip
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from tests.benchmarks import heavy
from tests.benchmarks.measure import (
    JSON,
    connect,
    encode,
    figure,
    peak_memory,
    processes,
    send,
    upload,
)
from tests.files import parquet
from tests.server import serve

TINY = upload(b"y_true,y_pred\n0,0\n1,1\n")
GZIPPED = JSON | {"Content-Encoding": "gzip"}
MIB = 2**20


def weighted(rows, classes, groups, **options):
    random = np.random.default_rng(0)
    truth, guess = random.integers(classes, size=(2, rows))
    return {
        "y_true": truth,
        "y_pred": np.where(random.random(rows) < 0.7, truth, guess),
        "sample_weight": random.integers(1, 100, rows),
        "slices": {"g": random.integers(groups, size=rows)},
        "confidence_level": 0.95,
        **options,
    }


def curved(rows, groups, thresholds):
    """Each group has a design effect at each threshold, which takes time but little memory."""
    random = np.random.default_rng(0)
    return {
        "y_true": random.integers(2, size=rows),
        "y_score": random.random(rows).round(3),
        "cluster": random.integers(rows // 2, size=rows),
        "slices": {"g": random.integers(groups, size=rows)},
        "decision_curve": np.linspace(0.01, 0.99, thresholds),
        "confidence_level": 0.95,
    }


def gated(*shape):
    return weighted(*shape, require=[{"score": "macro.f1", "min": 0.9, "each": "g"}])


def ask(server, *request):
    start = time.perf_counter()
    with connect(server) as connection:
        status, _ = send(connection, *request)
    return status, time.perf_counter() - start


def at_once(server, clients, *request):
    with ThreadPoolExecutor(clients) as pool:
        replies = list(pool.map(lambda _: ask(server, *request), range(clients)))
    return ", ".join(f"{status} after {seconds:.1f} s" for status, seconds in replies)


def opened(server, length, start=b"", path="/v1/evaluate"):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + start)
    return connection


def two_costly_jobs(server):
    return at_once(server, 2, "/v1/evaluate", encode(**weighted(50_000, 500, 50)))


def many_groups_and_a_gate(server):
    return at_once(server, 1, "/v1/evaluate", encode(**curved(60_000, 1000, 1000)))


def a_small_body_with_a_gate(server):
    return at_once(server, 1, "/v1/evaluate", encode(**gated(600, 20, 4)))


def a_batch_of_long_jobs(server):
    body = encode(instances=[{}] * 100, parameters=curved(5_000, 20, 100))
    return at_once(server, 1, "/invocations", body)


def a_client_that_leaves(server):
    def work_done():
        return sum(sum(each.cpu_times()[:4]) for each in processes(server))

    body = encode(**curved(50_000, 1000, 100))
    with opened(server, len(body), body):
        time.sleep(1)
        before = work_done()
    time.sleep(3)
    figure("work done after the client left, bystanders' too", work_done() - before, "s", at_most=1)
    return ""


def a_batch_of_thresholds(server):
    rows = {"y_true": [0, 1], "y_score": [0.25, 0.75], "sample_weight": [1, 2]}
    body = encode(
        instances=[{"threshold": number / 100} for number in range(100)],
        parameters={name: values * 750_000 for name, values in rows.items()},
    )
    return at_once(server, 1, "/invocations", gzip.compress(body), GZIPPED)


def replies_that_are_never_read(server):
    labels = np.arange(5000)
    body = encode(y_true=labels, y_pred=labels, matrix_format="dense", normalize="true")
    with ExitStack() as readers:
        for _ in range(14):
            readers.enter_context(opened(server, len(body), body))
            time.sleep(1)
        time.sleep(25)
        return f"then one that reads: {at_once(server, 1, '/v1/evaluate', body)}"


def a_small_file_of_many_rows(server):
    outcomes = []
    for millions in (33, 29, 15):
        column = np.arange(millions * 10**6, dtype=np.int32) // 10**5 % 50
        columns = dict.fromkeys(["y_true", "y_pred", "n", *"abcd"], column)
        request = upload(parquet(columns, compression="zstd"), count="n", slices=list("abcd"))
        outcomes.append(f"{millions}M rows: {at_once(server, 1, *request)}")
    return "; ".join(outcomes)


def bodies_of_unshared_numbers(server):
    column = b"[%b-9]" % (b"-9," * 22_000_000)
    return at_once(server, 2, "/v1/evaluate", b'{"y_true":%b,"y_pred":%b}' % (column, column))


def uploads_that_trickle(server):
    large = encode(y_true=[0, 1] * 10**6, y_pred=[0, 1] * 10**6)
    with (
        opened(server, 128 * MIB) as one,
        opened(server, 128 * MIB) as other,
        ThreadPoolExecutor() as pool,
    ):
        reply = pool.submit(at_once, server, 1, "/v1/evaluate", large)
        while not reply.done():
            for connection in (one, other):
                connection.sendall(b" " * 4000)
            time.sleep(0.1)
    assert reply.result().startswith("200"), reply.result()
    return f"a large request beside them: {reply.result()}"


def half_a_header(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(b"POST /v1/evaluate HTTP/1.1\r\nHo")
        start = time.perf_counter()
        with suppress(TimeoutError):
            connection.recv(1)
    figure("closed after", time.perf_counter() - start, "s", at_most=15)
    return ""


FAULTS = (
    *(two_costly_jobs, many_groups_and_a_gate, a_small_body_with_a_gate, a_batch_of_long_jobs),
    *(a_client_that_leaves, a_batch_of_thresholds, replies_that_are_never_read),
    *(a_small_file_of_many_rows, bodies_of_unshared_numbers, uploads_that_trickle, half_a_header),
)


@contextmanager
def bystander(server, *request):
    """The replies to a request that is sent again and again while the block runs."""
    # The first one loads the readers.
    ask(server, *request)
    replies, done = [ask(server, *request)], threading.Event()

    def keep_asking():
        while not done.wait(0.1):
            replies.append(ask(server, *request))

    thread = threading.Thread(target=keep_asking)
    thread.start()
    try:
        yield replies
    finally:
        done.set()
        thread.join()
    assert {status for status, _ in replies} == {200}


@contextmanager
def watched(case):
    print(f" {case.__name__.replace('_', ' ')}")
    with (
        serve() as server,
        peak_memory(server) as memory,
        bystander(server, *TINY) as tiny,
        bystander(server, "/health", None) as health,
    ):
        yield server
    figure("peak memory", memory.peak, "MiB", at_most=2048)
    figure("slowest tiny upload", max(seconds for _, seconds in tiny), "s", at_most=0.5)
    figure("slowest /health", max(seconds for _, seconds in health), "s", at_most=0.1)


def starvation():
    for fault in FAULTS:
        with watched(fault) as server:
            if outcome := fault(server):
                print(f"  {outcome}")


def overload():
    for case in (*heavy.COSTLY, *heavy.CHEAP):
        # Made first, since making them would hold up this process's own bystanders.
        requests = case()
        with watched(case) as server, ThreadPoolExecutor(len(requests)) as pool:
            replies = list(pool.map(lambda request: ask(server, *request), requests))
            print("  " + ", ".join(f"{status} after {time:.1f} s" for status, time in replies))
        assert {status for status, _ in replies} <= (
            {200} if case in heavy.CHEAP else {200, 422, 503}
        )
