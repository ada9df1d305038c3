"""Whole requests against the obvious wrappers, one worker each."""

import sys
from math import isclose

import httpx
import numpy as np

from tests.benchmarks.measure import encode, figure, label_rows, race, score_rows, upload
from tests.callers import multipart
from tests.files import delimited, parquet
from tests.server import serve
from tests.support import without

PEERS = (sys.executable, "-m", "uvicorn", "tests.benchmarks.peers:app", "--port={port}")

# Name, rows, and the targets against scikit-learn, PyCM and a bare parse.
LABEL_CASES = (
    ("100 binary rows", (100, 2), 7, 0.7, None),
    ("1M rows, 10 integer classes", (10**6, 10), 15, 4, 3),
    ("1M rows, 10 string classes", (10**6, 10, True), 45, 3, 3),
    ("50,000 rows, 1,000 classes", (50_000, 1000), 4, 5, None),
)


def faster(times, ours, peer, target):
    name = f"  faster than {peer} ({times[peer]:,.1f} ms)"
    figure(name, times[peer] / times[ours], "×", at_least=target)


def labels(server, peers):
    for name, shape, sklearn, pycm, parse in LABEL_CASES:
        body = encode(**(rows := label_rows(*shape)))
        calls = {peer: (peers, f"/{peer}", body) for peer in ("parse", "pycm", "sklearn")}
        files = {"Parquet": parquet, "CSV": delimited} if shape[0] == 10**6 else {}
        calls |= {kind: (server, *upload(write(rows))) for kind, write in files.items()}
        times, replies = race(json=(server, "/v1/evaluate", body), **calls)
        for peer in ("pycm", "sklearn"):
            assert isclose(replies[peer]["mcc"], replies["json"]["overall"]["mcc"])
        figure(name, times["json"], "ms")
        faster(times, "json", "sklearn", sklearn)
        faster(times, "json", "pycm", pycm)
        ratio = times["json"] / times["parse"]
        figure(f"  time over a bare parse ({times['parse']:,.1f} ms)", ratio, "×", at_most=parse)
        for kind in files:
            assert without(replies[kind], "source") == replies["json"]
            figure(f"The same as {kind}", times[kind], "ms")
            faster(times, kind, "sklearn", 45 if kind == "Parquet" else None)
            faster(times, kind, "pycm", 12 if kind == "Parquet" else None)


def scores(server, peers):
    rows = score_rows(10**6)
    rules = {
        "recall within a budget": {"maximize": "recall", "subject_to": {"predicted": {"max": 500}}},
        "the least cost": {"minimize": "cost"},
        "the best MCC": {"maximize": "mcc"},
    }
    times, replies = race(
        json=(server, "/v1/evaluate", encode(**rows)),
        sklearn=(peers, "/sklearn/scores", encode(**rows)),
        **{
            name: (
                server,
                "/v1/evaluate",
                encode(**rows, threshold=rule, costs={"fp": 5, "fn": 200}),
            )
            for name, rule in rules.items()
        },
    )
    assert isclose(replies["sklearn"]["roc_auc"], replies["json"]["ranking"]["roc_auc"])
    figure("1M binary scores", times["json"], "ms")
    faster(times, "json", "sklearn", 10)
    for name in rules:
        figure(
            f"  added by a rule: {name}", 100 * (times[name] / times["json"] - 1), "%", at_most=50
        )


def decisions(server):
    for name, shape, most in (
        ("100 binary rows", (100, 2), 20),
        ("a billion binary rows, as counts", None, 20),
        ("1M rows of 1,000 classes", (10**6, 1000), 500),
    ):
        counts = {
            "y_true": [0, 0, 1, 1],
            "y_pred": [0, 1, 0, 1],
            "count": [10**9, 999, 10**5, 10**7],
        }
        rows = label_rows(*shape) if shape else counts
        times, _ = race(
            plain=(server, "/v1/evaluate", encode(**rows)),
            sure=(server, "/v1/evaluate", encode(**rows, confidence_level=0.95)),
        )
        figure(f"intervals add, on {name}", times["sure"] - times["plain"], "ms", at_most=most)
    for kind, text in (("integer", False), ("string", True)):
        rows, segment = label_rows(10**6, 10, text), label_rows(10**6, 100, text)["y_pred"]
        times, _ = race(
            plain=(server, "/v1/evaluate", encode(**rows)),
            sliced=(server, "/v1/evaluate", encode(**rows, slices={"segment": segment})),
        )
        ratio = times["sliced"] / times["plain"]
        figure(f"1M {kind} rows in 100 slices, over unsliced", ratio, "×", at_most=2)


def joins(server):
    rows = label_rows(10**6, 10)
    accuracy = (rows["y_true"] == rows["y_pred"]).mean()
    numbers, shuffled = np.random.default_rng(1).permuted([np.arange(10**6)] * 2, axis=1)
    texts = np.array([f"{number:08x}-0b1e-4c7d-9f3a-5e6d7c8b9a01" for number in numbers.tolist()])
    for kind, ids in (("integer", numbers), ("UUID", texts)):
        truth = {"id": ids, "y_true": rows["y_true"]}
        predicted = {"id": ids[shuffled], "y_pred": rows["y_pred"][shuffled]}
        for format, write in (("CSV", delimited), ("Parquet", parquet)):
            form = multipart(write(predicted), {"truth_file": write(truth), "id": "id"})
            sent = httpx.Request("POST", "/", **form)
            headers = {"Content-Type": sent.headers["Content-Type"]}
            times, replies = race(3, join=(server, "/v1/evaluate/file", sent.read(), headers))
            assert replies["join"]["overall"]["accuracy"] == accuracy
            name = f"two {format} files of 1M rows, joined on {kind} ids"
            figure(name, times["join"], "ms", at_most=2000)


def speed():
    with serve() as server, serve(*PEERS, "--no-access-log") as peers:
        labels(server, peers)
        scores(server, peers)
        decisions(server)
        joins(server)
