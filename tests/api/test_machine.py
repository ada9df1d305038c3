"""The machine's limits and faults are not the user's."""

import subprocess
import sys

import pyarrow as pa
import pytest

import fourfold
from fourfold.settings import Settings

MIB = 2**20


@pytest.mark.parametrize(
    ("limit", "given", "expected"),
    [
        ("max", {}, 1536),
        (8192 * MIB, {}, 1536),
        (1024 * MIB, {}, 512),
        (2048 * MIB, {"workers": 4}, 128),
        (1024 * MIB, {"max_work_bytes": 900 * MIB}, 900),
    ],
)
def test_a_jobs_memory_fits_the_container(monkeypatch, tmp_path, limit, given, expected):
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr("fourfold.settings.MEMORY_LIMITS", [tmp_path / "memory.max"])
    assert Settings(**given).job_bytes == expected * MIB


def test_running_out_of_memory_is_no_damaged_file(monkeypatch, tmp_path):
    def exhausted(*_):
        raise pa.ArrowMemoryError

    (tmp_path / "rows.csv").write_text("y_true,y_pred\n1,1\n")
    monkeypatch.setattr("pyarrow.csv.open_csv", exhausted)
    with pytest.raises(MemoryError):
        fourfold.evaluate(data=tmp_path / "rows.csv")


REWRITTEN = """
import pathlib, sys, fourfold, pyarrow.csv
path, parse = pathlib.Path(sys.argv[1]), pyarrow.csv.open_csv
path.write_text("y_true,y_pred\\n" + "1,1\\n" * 1_000_000)
pyarrow.csv.open_csv = lambda *given: (path.write_text(""), parse(*given))[1]
print(fourfold.evaluate(data=path).n)
"""


@pytest.mark.slow
def test_a_file_that_is_emptied_while_it_is_parsed_is_read_as_it_was(tmp_path):
    command = [sys.executable, "-c", REWRITTEN, tmp_path / "rows.csv"]
    assert subprocess.check_output(command, text=True).strip() == "1000000"
