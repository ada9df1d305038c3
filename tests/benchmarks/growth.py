"""Time and memory grow no faster than the job."""

from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from tests.benchmarks.measure import (
    encode,
    figure,
    label_rows,
    peak_memory,
    race,
    score_rows,
    upload,
)
from tests.files import parquet
from tests.server import serve


def cost_of(path, *bodies):
    """For each body: milliseconds, and the MiB that it adds to a fresh server at its peak."""
    with ExitStack() as running:
        servers = [running.enter_context(serve()) for _ in bodies]
        watched = [running.enter_context(peak_memory(server)) for server in servers]
        calls = {str(i): (servers[i], path, body) for i, body in enumerate(bodies)}
        times, _ = race(rounds=7, **calls)
    return [
        (time, seen.peak - seen.before) for time, seen in zip(times.values(), watched, strict=True)
    ]


def growth():
    kinds = {
        "integer rows": lambda rows: label_rows(rows, 10),
        "string rows": lambda rows: {
            name: np.array(list("abcdefghij"))[codes]
            for name, codes in label_rows(rows, 10).items()
        },
        "scores of 6 digits": lambda rows: {k: v.round(6) for k, v in score_rows(rows).items()},
    }
    for kind, make in kinds.items():
        small, large = cost_of("/v1/evaluate", *(encode(**make(rows)) for rows in (10**6, 10**7)))
        figure(
            f"1M to 10M {kind}: time (to {large[0]:,.0f} ms)", large[0] / small[0], "×", at_most=17
        )
        figure(f"  added memory (to {large[1]:,.0f} MiB)", large[1] / small[1], "×", at_most=12)

    tags = np.random.default_rng(0).integers(5000, size=(2, 20_000, 5)).astype(str)
    [(_, added)] = cost_of("/v1/evaluate/multilabel", encode(y_true=tags[0], y_pred=tags[1]))
    figure("20,000 rows of 5 tags from 5,000: added memory", added, "MiB", at_most=200)

    rows = label_rows(5 * 10**7, 10)
    names = [f"class_{code}" for code in range(10)]
    text = {name: pa.DictionaryArray.from_arrays(codes, names) for name, codes in rows.items()}
    for kind, columns in (("integer", rows), ("string", text)):
        with serve() as server, peak_memory(server) as seen:
            times, replies = race(rounds=1, only=(server, *upload(parquet(columns))))
        assert replies["only"]["overall"]["accuracy"] == (rows["y_true"] == rows["y_pred"]).mean()
        name = f"50M {kind} rows as Parquet ({times['only']:,.0f} ms): peak memory"
        figure(name, seen.peak, "MiB", at_most=2048)
