"""Links in a folder of Parquet parts, and the logs that say which parts count."""

import json

import pytest

import fourfold
from tests.files import parquet


def part(path, rows=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(parquet({"y_true": [1] * rows, "y_pred": [1] * rows}))


def rows_in(folder):
    return fourfold.evaluate(data=folder).to_dict()["n"]


def refused(folder, words):
    with pytest.raises(fourfold.InputError, match=words):
        rows_in(folder)


def test_links_are_followed_and_nothing_counts_twice(tmp_path):
    table = tmp_path / "table"
    part(table / "region=EU/a.parquet", 1)
    part(tmp_path / "elsewhere/b.parquet", 2)
    part(tmp_path / "neighbour/c.parquet", 4)
    links = {
        "region=US": "../elsewhere",
        "latest": "../elsewhere",
        "first": "region=EU",
        "region=EU/0.parquet": "a.parquet",
        "region=EU/loop": "..",
        "up": "..",
    }
    for name, target in links.items():
        (table / name).symlink_to(target)
    groups = fourfold.evaluate(data=table, slices=["region"]).to_dict()["slices"][0]["groups"]
    assert {group["value"]: group["n"] for group in groups} == {"EU": 1, "US": 2}


@pytest.mark.parametrize(
    ("target", "words"), [("gone", "nowhere"), ("k=2", "nowhere"), ("k=1", "another partition")]
)
def test_a_link_whose_rows_are_unknown_is_refused(tmp_path, target, words):
    part(tmp_path / "k=1/a.parquet")
    (tmp_path / "k=2").symlink_to(target)
    refused(tmp_path, words)


@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_with_removed_rows_is_refused_from_above_or_within(tmp_path, log, kind):
    table = tmp_path / "all/model=a"
    part(table / "data/day=1/a.parquet")
    (table / log).parent.mkdir()
    (table / log).write_text("{}")
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/day=1").symlink_to(table / "data/day=1")
    for folder in (table.parent, table, table / "data", table / "data/day=1", tmp_path / "linked"):
        refused(folder, kind)


def test_a_stream_counts_the_files_in_its_log(tmp_path):
    for name, rows in {"k=a b/1": 1, "k=c/2": 2, "k=c/retried": 4, "k=c/3": 8}.items():
        part(tmp_path / f"{name}.parquet", rows)
    (log := tmp_path / "_spark_metadata").mkdir()
    batches = {"8": ["k=c/2"], "9.compact": ["k=a%20b/1", "k=c/2"], "10": ["k=c/3"], "11": []}
    for batch, names in batches.items():
        lines = [json.dumps({"path": f"s3a://old/{n}.parquet", "action": "add"}) for n in names]
        (log / batch).write_text("\n".join(["v1", *lines]))
    assert (rows_in(tmp_path), rows_in(tmp_path / "k=c")) == (11, 10)
    (tmp_path / "k=c/3.parquet").unlink()
    refused(tmp_path, "3.parquet")
    (log / "10").unlink()
    refused(tmp_path, "whole log")


def test_databricks_counts_the_committed_files(tmp_path):
    folder = tmp_path / "k=1"
    old, new, retried, failed = (f"part-0-tid-{n}-{i}.parquet" for i, n in enumerate([1, 2, 2, 3]))
    for name, rows in {old: 1, new: 2, retried: 4, failed: 8}.items():
        part(folder / name, rows)
    (folder / "_committed_1").write_text(json.dumps({"added": [old], "removed": []}))
    (folder / "_committed_2").write_text(json.dumps({"added": [new], "removed": [old]}))
    (folder / "_started_3").touch()
    assert rows_in(tmp_path) == 2
    part(folder / "stray.parquet")
    refused(tmp_path, "whether")
    (folder / new).unlink()
    refused(tmp_path, "lacks")
    (folder / "_committed_2").write_text("[")
    refused(tmp_path, "whole log")


@pytest.mark.parametrize("log", ["_delta_log", ".hoodie"])
def test_a_table_is_found_above_folders_with_any_names(tmp_path, log):
    part(tmp_path / "table/2026/01/02/a.parquet")
    (tmp_path / "table" / log).mkdir()
    refused(tmp_path / "table/2026/01/02", "removed rows")


def test_a_databricks_write_counts_whole_or_not_at_all(tmp_path):
    name = "part-0-tid-7-a.parquet"
    for folder in ("k=1", "k=2"):
        part(tmp_path / folder / name)
        (tmp_path / folder / "_started_7").touch()
    commit = json.dumps({"added": [name], "removed": []})
    (tmp_path / "k=1/_committed_7").write_text(commit)
    refused(tmp_path, "not finished")
    (tmp_path / "k=2/_committed_7").write_text(commit)
    # The marks of this older write have been vacuumed.
    part(tmp_path / "k=2/part-0-tid-5-a.parquet", 4)
    assert rows_in(tmp_path) == 6
