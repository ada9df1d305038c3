"""Reading files and frames, against the few lines of Polars or pandas that would do instead.

The peer computes only the counts or the AUC, and fourfold its whole report.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from math import isclose
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
from rapidstats import metrics as rapid

import fourfold
from tests.benchmarks.measure import figure, label_rows, score_rows
from tests.benchmarks.python import ROWS, in_turns

LABELS = "y_true", "y_pred"
AS_EXCEL = {"include_bom": True, "line_terminator": "\r\n"}
SCRIPT = "import sys, polars; print(polars.read_csv(sys.argv[1]).group_by('y_true','y_pred').len())"


def against(name, ours, peer, theirs, at_least=None, rounds=7):
    own, other = in_turns(ours, theirs, rounds=rounds)
    figure(name, own, "ms")
    figure(f"  speed against {peer} ({other:,.0f} ms)", other / own, "×", at_least=at_least)


def logged_rows(rows):
    """Eight fields, as a service might log them. Two are the labels."""
    random = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "user": np.char.add("u", random.integers(50_000, size=rows).astype(str)),
            "region": random.choice(["north", "south", "east", "west"], rows),
            **label_rows(rows, 10, text=True),
            "confidence": random.random(rows).round(4),
            "latency_ms": random.integers(5, 900, rows),
            "cached": random.random(rows) < 0.3,
        }
    )


def counts(scan, path):
    return scan(path).group_by(LABELS).len().collect()


def auc(path):
    frame = pl.read_csv(path)
    return rapid.roc_auc(frame["y_true"], frame["y_score"])


def label_files(folder):
    rows = logged_rows(ROWS)
    accuracy = (rows["y_true"] == rows["y_pred"]).mean()
    for name, write, scan, at_least in (
        ("JSON Lines", rows.write_ndjson, pl.scan_ndjson, 0.35),
        ("CSV", rows.write_csv, pl.scan_csv, 0.2),
        ("quoted CSV", partial(rows.write_csv, quote_style="non_numeric"), pl.scan_csv, None),
        ("Excel's CSV", partial(rows.write_csv, **AS_EXCEL), pl.scan_csv, None),
        ("Parquet", rows.write_parquet, pl.scan_parquet, None),
    ):
        write(path := folder / name)
        ours = partial(fourfold.evaluate, data=path)
        assert isclose(ours().overall.accuracy, accuracy)
        title = f"1M rows of {name}, 2 label columns of 8"
        against(title, ours, "Polars", partial(counts, scan, path), at_least)


def score_file(folder):
    pl.DataFrame(score_rows(ROWS)).write_csv(path := folder / "scores.csv")
    ours = partial(fourfold.evaluate, data=path, y_score="y_score")
    assert isclose(ours().ranking.roc_auc, auc(path))
    against("1M scores in CSV", ours, "Polars and rapidstats", partial(auc, path), 0.7)


def wide_files(folder):
    random = np.random.default_rng(0)
    scores = pl.DataFrame(random.dirichlet(np.ones(1000), 2000), [f"p_{k}" for k in range(1000)])
    scores.with_columns(y_true=np.arange(2000) % 1000).write_csv(path := folder / "wide.csv")
    ours = partial(fourfold.evaluate, data=path, y_score="p_*")
    against("2,000 × 1,000 scores in CSV", ours, "Polars' read", partial(pl.read_csv, path), 0.2)
    for keys in (100, 120, 160, 225):
        others = {f"field_{k}": random.integers(100, size=5000) for k in range(keys - 2)}
        pl.DataFrame(label_rows(5000, 10) | others).write_ndjson(path := folder / "wide.jsonl")
        ours = partial(fourfold.evaluate, data=path)
        general = patch("fourfold.readers.tables.formats.uniform_lines.LONGEST_PATTERN", 0)(ours)
        against(f"JSON Lines with {keys} keys", ours, "the general reader", general, 0.9, rounds=3)


def command(folder):
    logged_rows(100).write_csv(path := folder / "small.csv")
    # An installed package has its bytecode, which a checkout may lack.
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
    }
    run = partial(subprocess.run, env=environment, check=True, capture_output=True)
    ours = partial(run, [sys.executable, "-m", "fourfold", "evaluate", path])
    theirs = partial(run, [sys.executable, "-c", SCRIPT, path])
    against("the command on 100 rows", ours, "a Polars script", theirs, 0.25)


def object_columns():
    """Each row has a string object of its own, as after `.str.strip()`."""
    rows = label_rows(ROWS, 77, text=True)
    truth, guess = (pd.Series(rows[name].tolist(), dtype=object) for name in LABELS)
    ours, theirs = partial(fourfold.evaluate, truth, guess), partial(pd.crosstab, truth, guess)
    against("1M rows of 77 classes in pandas object columns", ours, "pd.crosstab", theirs, 1.5)


def written_dates(folder):
    rows = label_rows(5 * ROWS, 2)
    days = pl.Series(f"{d.month}/{d.day}/{d.year}" for d in pd.date_range("2026", periods=365))
    day = days.gather(np.random.default_rng(1).integers(len(days), size=5 * ROWS))
    frame = pl.DataFrame({**rows, "day": day})
    month = pl.col("day").str.to_date("%m/%d/%Y").dt.truncate("1mo")
    against(
        "5M dates like 3/14/2026, by month",
        partial(fourfold.evaluate, data=frame, buckets={"day": "month"}),
        "Polars",
        lambda: frame.group_by(month, *LABELS).len(),
        rounds=3,
    )
    frame.write_csv(path := folder / "dates.csv")
    errors = (pl.col("y_true") != pl.col("y_pred")).mean()
    against(
        "the same in CSV, searched for weak spots",
        partial(fourfold.evaluate, data=path, features=["day"]),
        "Polars' errors by month",
        lambda: pl.scan_csv(path).group_by(month).agg(errors).collect(),
        rounds=3,
    )


def reading():
    with tempfile.TemporaryDirectory() as folder:
        for measure in (label_files, score_file, wide_files, command, written_dates):
            measure(Path(folder))
    object_columns()
