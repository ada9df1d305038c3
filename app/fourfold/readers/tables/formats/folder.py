"""A folder of parts, as Spark, DuckDB, Polars and pandas write one."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fourfold.errors import show
from fourfold.labels import retype_for
from fourfold.readers.tables.columns import Asked
from fourfold.readers.tables.formats.columnar import PARQUET, read_parquet
from fourfold.readers.tables.formats.folder_logs import Logs
from fourfold.readers.tables.raw import RawTable, rows_in, unreadable

NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")


def read_folder(folder: Path, asked: Sequence[Asked]) -> RawTable:
    parts = _parts(folder)
    partitions = partition_values(parts)
    starts: list[int] = []

    def open_part(index: int) -> RawTable:
        content = (folder / parts[index]).read_bytes()
        if not content.startswith(PARQUET):
            raise unreadable(
                f"The folder holds {show(str(parts[index]))}, which is not Parquet. Name one "
                "file with all the rows, or a folder that holds only Parquet parts."
            )
        return read_parquet(content, asked, partitions[index])

    first = open_part(0)

    def batches() -> Iterator[Any]:
        rows = 0
        for index, part in enumerate(parts):
            raw = open_part(index) if index else first
            if (raw.header, raw.positions) != (first.header, first.positions):
                names = f"{show(str(parts[0]))} and {show(str(part))}"
                raise unreadable(f"The parts {names} have different columns. Are they one table?")
            starts.append(rows)
            for batch in raw.batches:
                rows += rows_in(batch)
                yield batch

    def place(row: int) -> str:
        index = bisect(starts, row) - 1
        return f"in row {row - starts[index] + 1} of {show(str(parts[index]))}"

    return replace(first, batches=batches(), place=place)


def parts_unless_parquet(folder: Path) -> list[Path]:
    """Its files, if none is Parquet. They are then read as if each had been named."""
    parts = _parts(folder)
    for part in parts:
        with (folder / part).open("rb") as file:
            if file.read(len(PARQUET)) == PARQUET:
                return []
    return parts


def _parts(folder: Path) -> list[Path]:
    def in_order(part: Path) -> str:
        """Numbers are padded, so that part-2 comes before part-10."""
        return re.sub(r"\d+", lambda number: number[0].zfill(20), str(part))

    parts = _files_in(folder)
    if not parts:
        raise unreadable("The folder holds no files, or none that its job committed.")
    return sorted(parts, key=in_order)


def partition_values(parts: list[Path]) -> list[dict[str, Any]]:
    """The columns that Hive's layout keeps in the names of folders, as in region=EU."""
    found: list[dict[str, Any]] = []
    for part in parts:
        values: dict[str, Any] = {}
        for name in part.parent.parts:
            if "=" in name:
                key, value = name.split("=", 1)
                values[unquote(key)] = None if value in NULLS else unquote(value)
        found.append(values)
    for key in {key for values in found for key in values}:
        held = [values for values in found if values.get(key) is not None]
        retype = retype_for(values[key] for values in held)
        for values in held:
            values[key] = retype(values[key])
    return found


def _files_in(root: Path) -> list[Path]:
    """The paths, from the root, of the files whose rows count."""
    logs, top = Logs(), root.resolve()
    files: list[Path] = []
    seen: dict[Path, Path] = {}
    # Of two ways to one place, the first is kept: that with no link, or else with more partitions.
    pending = [(False, 0, Path())]
    while pending:
        is_linked, _, path = heappop(pending)
        real = _target(root, path)
        if real in seen:
            _check_alias(path, seen[real])
            continue
        seen[real] = path
        if real.is_file():
            files.append(path)
        elif real.is_dir():
            for name in _entries(root / path, top, logs):
                inner = path / name
                links = is_linked or (root / inner).is_symlink()
                heappush(pending, (links, -len(_partition_folders(inner)), inner))
    return files


def _target(root: Path, path: Path) -> Path:
    if not (root / path).exists():
        raise unreadable(
            f"The link {show(str(path))} in the folder leads nowhere, so rows may be lost. "
            "Restore what it points to."
        )
    return (root / path).resolve()


def _entries(folder: Path, top: Path, logs: Logs) -> list[str]:
    real, files, folders = folder.resolve(), [], []
    for entry in folder.iterdir():
        if entry.name.startswith(("_", ".")) and "=" not in entry.name:
            continue
        if not entry.is_dir():
            files.append(entry.name)
        # A link that leads back up is a loop, and would take in the table's neighbours.
        elif not any(below.is_relative_to(entry.resolve()) for below in (real, top)):
            folders.append(entry.name)
    return logs.counted(folder, files) + folders


def _partition_folders(path: Path) -> set[str]:
    return {name for name in path.parts if "=" in name}


def _check_alias(path: Path, first: Path) -> None:
    if not _partition_folders(path) <= _partition_folders(first):
        raise unreadable(
            f"In the folder, {show(str(path))} links to the same rows as {show(str(first))}, in "
            "another partition. Remove the link, or if the rows belong to both, make it a copy."
        )
