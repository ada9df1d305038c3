"""The Spark job on labels gives exactly the report of the rows sent directly."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from tests.deploy.spark import JOB, KEY, environment, submit_options, without_source
from tests.deploy.tools import installed, run
from tests.server import ROOT, free_port

pytestmark = pytest.mark.deploy


def test_two_executors_evaluate_ten_million_rows(service, direct, tmp_path):
    random, n = np.random.default_rng(0), 10_000_000
    truth = random.choice(5, n, p=[0.6, 0.25, 0.1, 0.049, 0.001])
    guess = np.where(random.random(n) < 0.8, truth, random.integers(5, size=n))
    lines = np.array([f"{a},{b}\n" for a in range(5) for b in range(5)], "S4")[5 * truth + guess]
    (tmp_path / "table").mkdir()
    for index, part in enumerate(np.split(lines, 8)):
        (tmp_path / "table" / f"{index}.csv").write_bytes(b"truth,guess\n" + part.tobytes())
    options = {"positive_label": 4, "scores": "all", "ordinal": True}
    settings = {
        "cores.max": 2,
        "scheduler.minRegisteredResourcesRatio": 1,
        "scheduler.maxRegisteredResourcesWaitingTime": "300s",
        "eventLog.enabled": "true",
        "eventLog.dir": tmp_path,
        "eventLog.compress": "false",
        "eventLog.rolling.enabled": "false",
    }

    job = run(
        installed("spark", "bin/spark-submit"),
        *submit_options("local-cluster[2,1,1024]", **settings),
        JOB, tmp_path / "table", "--format=csv", "--y-true=truth", "--y-pred=guess",
        f"--url={service.url}", f"--options={json.dumps(options)}",
        env=environment() | {"FOURFOLD_API_KEY": KEY}, cwd=tmp_path,
    )  # fmt: skip

    report = without_source(json.loads(job.stdout))
    assert report["n"] == n
    assert report == direct(y_true=truth.tolist(), y_pred=guess.tolist(), **options)
    [log] = tmp_path.glob("app-*")
    events = map(json.loads, log.read_text().splitlines())
    tasks = [e["Task Info"] for e in events if e["Event"] == "SparkListenerTaskEnd"]
    assert len({task["Executor ID"] for task in tasks}) == 2


@pytest.mark.parametrize(
    ("kind", "no", "yes"),
    [("STRING", "0", "1"), ("BOOLEAN", False, True), ("DOUBLE", 0, 1), ("DECIMAL(38)", 0, 1)],
)
def test_labels_keep_their_type(spark, direct, kind, no, yes):
    spark.table(
        f"SELECT CAST(a AS {kind}) y_true, CAST(b AS {kind}) y_pred"
        " FROM VALUES (0, 0), (1, 1), (0, 1), (1, 1) AS t(a, b)"
    )
    expected = direct(y_true=[no, yes, no, yes], y_pred=[no, yes, yes, yes])
    assert json.dumps(without_source(spark.report())) == json.dumps(expected)


def test_the_documented_query_gives_the_same_report(spark, direct):
    query = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/spark.md").read_text(), re.DOTALL)[0]
    spark.table("SELECT id % 3 AS y_true, id % 7 % 3 AS y_pred FROM range(100)")
    groups = spark.sql(query)
    assert len(groups) == 9
    expected = direct(y_true=[i % 3 for i in range(100)], y_pred=[i % 7 % 3 for i in range(100)])
    assert direct(**{field: [group[field] for group in groups] for field in groups[0]}) == expected


@pytest.mark.parametrize(
    ("columns", "options", "complaint"),
    [
        ("1 y_true, nullif(id, 2) y_pred", {}, "answered 422: y_pred is null"),
        ("1 y_true, 1 y_pred", {"betta": 2}, "beta"),
        ("1 y_true, 1 y_pred", {"key": "wrong"}, "answered 401"),
        ("1 y_true, 1 y_pred", {"count": [1]}, "is a form field of its own"),
        ("1 y_true, 0 y_pred", {"mistakes": 5}, "cannot list mistakes"),
        ("1 y_true, 1 guess", {}, "`y_pred` cannot be resolved"),
        ("1 y_true, 0.5 y_pred", {}, "is not a label"),
    ],
)
def test_failures_are_explained(spark, columns, options, complaint):
    spark.table(f"SELECT {columns} FROM range(3)")
    reply = spark.job(**options)
    assert reply["status"] == 2
    assert complaint in reply["error"]


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        ("id `pred.class`", "pred.class"),
        ("id `Pred.Class`", "pred.class"),
        ("named_struct('class', id) pred", "pred.class"),
        ("named_struct('class', 0) pred, id `pred.class`", "pred.class"),
        ("id `a``b`", "a`b"),
    ],
)
def test_an_exact_name_wins_over_a_struct_field(spark, columns, name):
    spark.table(f"SELECT id y_true, {columns} FROM range(3)")
    assert spark.report(f"--y-pred={name}")["overall"]["accuracy"] == 1


def test_row_ids_do_not_flood_the_driver(spark):
    spark.table("SELECT id AS y_true, 1 AS y_pred FROM range(1000001)")
    assert "Over 1,000,000 distinct rows" in spark.job()["error"]


def test_a_missing_service_is_explained(spark):
    spark.table("SELECT 1 y_true, 1 y_pred")
    assert "No report from" in spark.job(url=f"http://127.0.0.1:{free_port()}")["error"]


@pytest.mark.parametrize(
    ("refusals", "outcome"), [(5, '"result": {"n": 1'), (6, "answered 503: Service Unavailable")]
)
def test_a_busy_service_is_tried_five_more_times(spark, refusals, outcome):
    statuses = iter([503] * refusals + [200])

    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(next(statuses))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(b'{"n": 1, "source": {"columns": {"count": ""}}}')

    spark.table("SELECT 1 y_true, 1 y_pred")
    with HTTPServer(("127.0.0.1", 0), Busy) as busy:
        threading.Thread(target=busy.serve_forever, daemon=True).start()
        reply = spark.job(url=f"http://127.0.0.1:{busy.server_port}")
        busy.shutdown()
    assert outcome in json.dumps(reply)
