"""Jobs past the server's limits, which Python and the command do with no setting changed."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.benchmarks.measure import figure, label_rows
from tests.files import delimited
from tests.server import FOURFOLD

IMAGENET = """
truth = random.integers(1000, size=50_000)
scores = random.random((50_000, 1000))
scores[np.arange(50_000), truth] += 1
scores /= scores.sum(1, keepdims=True)
assert fourfold.evaluate(truth, y_score=scores, top_k=[5]).overall.accuracy == 1
"""
SCORED_ROWS = """
scores = random.random(20_000_000)
truth = random.random(20_000_000) < scores
assert abs(fourfold.evaluate(truth, y_score=scores).ranking.roc_auc - 5 / 6) < 0.001
"""


def measured(name, *command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    # Not the usage that wait4 gives, which starts from this process's own peak.
    status, peak = Path(f"/proc/{process.pid}/status"), 0
    while process.poll() is None:
        if found := re.search(r"VmHWM:\s*(\d+)", status.read_text()):
            peak = int(found[1])
        time.sleep(0.01)
    assert process.returncode == 0, name
    figure(name, time.perf_counter() - start, "s")
    figure("  peak memory, with the input", peak / 1024, "MiB", at_most=2048)


def large():
    start = "import numpy as np, fourfold; random = np.random.default_rng(0)"
    measured("50,000 × 1,000 probabilities", sys.executable, "-c", start + IMAGENET)
    measured("20M scored rows", sys.executable, "-c", start + SCORED_ROWS)
    rows = label_rows(10**5, 10, text=True) | {"id": np.arange(10**5) + 10**9}
    plain = delimited(rows).replace(b"\r", b"")
    from_windows = plain.replace(b"class", "classé".encode()).replace(b"\n", b"\r\n")
    for name, content in (("in ASCII", plain), ("with accents and CRLF", from_windows)):
        header, _, lines = content.partition(b"\n")
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder) / "rows.csv").open("wb") as file:
                file.writelines([header + b"\n", *[lines] * (10**9 // len(lines) + 1)])
            measured(f"a CSV file of 1 GB, {name}", FOURFOLD, "evaluate", path)
