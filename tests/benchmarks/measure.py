"""Timing whole requests, watching memory, and judging figures against their targets."""

import http.client
import json
import statistics
import threading
import time
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import httpx
import numpy as np
import psutil

JSON = {"Content-Type": "application/json"}
missed = []


def encode(**request):
    return json.dumps(request, separators=(",", ":"), default=np.ndarray.tolist).encode()


def upload(content, path="/v1/evaluate/file", **form):
    """The path, body and headers of a file request."""
    request = httpx.Request("POST", "/", files={"file": content}, data=form)
    return path, request.read(), {"Content-Type": request.headers["Content-Type"]}


def label_rows(rows, classes, text=False):
    """A model that is right for about 80% of the rows."""
    random = np.random.default_rng(0)
    truth = random.integers(classes, size=rows)
    guess = np.where(random.random(rows) < 0.8, truth, random.integers(classes, size=rows))
    names = np.array([f"class_{code}" for code in range(classes)]) if text else np.arange(classes)
    return {"y_true": names[truth], "y_pred": names[guess]}


def score_rows(rows):
    """Probabilities at full precision, so that nearly every row has a score of its own."""
    random = np.random.default_rng(0)
    chance = random.beta(0.5, 2, rows)
    return {"y_true": (random.random(rows) < chance).astype(int), "y_score": chance}


def connect(server):
    # http.client adds far less time of its own than httpx, which matters for small requests.
    return closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=300))


def send(connection, path, body, headers=JSON):
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def race(rounds=15, **calls):
    """Each call's median time in milliseconds, and its reply.

    A call is (server, path, body[, headers]). The calls take turns, so that a slow spell of the
    machine hits them all alike. The first round only warms up, and very slow calls stop after four.
    """
    medians, replies = {name: [] for name in calls}, {}
    for turn in range(rounds + 1):
        for name, (server, *request) in calls.items():
            if turn > 3 and min(medians[name]) > 3:
                continue
            times = []
            with connect(server) as connection:
                while sum(times) < 0.05:
                    start = time.perf_counter()
                    status, replies[name] = send(connection, *request)
                    times.append(time.perf_counter() - start)
                    assert status == 200, replies[name][:300]
            medians[name].append(statistics.median(times))
    return (
        {name: 1000 * statistics.median(times[1:]) for name, times in medians.items()},
        {name: json.loads(reply) for name, reply in replies.items()},
    )


def processes(server):
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def memory(server):
    """Resident, over all its processes. Pages that they share count once for each."""
    total = 0
    for process in processes(server):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


@contextmanager
def peak_memory(server):
    """The server's resident memory in MiB, before the block and at its highest within it."""
    # The first child starts in the background, and is no part of what a request adds.
    while not any(process.children() for process in processes(server)[1:]):
        time.sleep(0.05)
    seen, done = SimpleNamespace(before=memory(server), peak=memory(server)), threading.Event()

    def watch():
        while not done.wait(0.01):
            seen.peak = max(seen.peak, memory(server))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()


def figure(name, value, unit, at_least=None, at_most=None):
    line = f"  {name:<58}{value:>10,.{2 if value < 100 else 0}f} {unit:<5}"
    if at_least is not None or at_most is not None:
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        ends = (("≥", at_least), ("≤", at_most))
        line += " target " + " and ".join(f"{sign} {end}" for sign, end in ends if end is not None)
        if not met:
            line += "  MISSED"
            missed.append(name.strip())
    print(line, flush=True)
