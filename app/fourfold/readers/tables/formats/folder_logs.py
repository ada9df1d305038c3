"""The logs that say which of a folder's files count. Others hold removed or uncommitted rows."""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from fourfold.errors import InputError, show
from fourfold.readers.tables.raw import unreadable

# These logs can also remove single rows and rename columns, so no choice of files is right.
TABLES = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json*": "an Iceberg"}
SAVE = "and save its current rows as plain Parquet in a new folder outside it."
# What reading a malformed log raises.
MALFORMED = (ValueError, LookupError, TypeError)


class Logs:
    def __init__(self) -> None:
        # For each table's root, the files that a Spark stream committed, or None if it is no sink.
        self.sinks: dict[Path, set[str] | None] = {}
        # Databricks' writes, by id: those committed in some folder, and those only started in one.
        self.committed: set[str] = set()
        self.unfinished: set[str] = set()

    def counted(self, folder: Path, files: list[str]) -> list[str]:
        """Those of a folder's own files whose rows count."""
        for root in _table_roots(folder):
            if root not in self.sinks:
                _refuse_table(root)
                self.sinks[root] = _streamed(root)
            if (streamed := self.sinks[root]) is not None:
                files = [name for name in files if name in streamed]
        started, committed = (_writes(folder, mark) for mark in ("_started_*", "_committed_*"))
        self.committed |= committed
        self.unfinished |= started - committed
        is_writing = (folder / "_temporary").exists() and not (folder / "_SUCCESS").exists()
        if is_writing or self.committed & self.unfinished:
            raise unreadable("The folder's job has not finished writing, so it may lack rows.")
        return _committed(folder, files, started | committed)


def _table_roots(folder: Path) -> Iterator[Path]:
    """The folders that may hold its log: itself and all above, by any link and by its target."""
    for root in (folder.absolute(), folder.resolve()):
        yield from (root, *root.parents)


def _refuse_table(root: Path) -> None:
    for log, kind in TABLES.items():
        if any(root.glob(log)):
            raise unreadable(
                f"The folder {show(root.name)} is {kind} table, whose files also hold removed "
                f"rows. Read it with its own library, {SAVE}"
            )


def _streamed(root: Path) -> set[str] | None:
    """The names of the files that a Spark stream committed. Each holds a UUID."""
    if not (log := root / "_spark_metadata").is_dir():
        return None
    batches = {int(f.stem): f for f in log.iterdir() if re.fullmatch(r"\d+(\.compact)?", f.name)}
    # A compacted batch repeats all those before it.
    start = max((number for number, file in batches.items() if file.suffix), default=0)
    paths = []
    try:
        for number in range(start, max(batches, default=-1) + 1):
            _version, *lines = batches[number].read_bytes().splitlines()
            paths += [PurePosixPath(unquote(json.loads(line)["path"])) for line in lines]
    except MALFORMED:
        raise _incomplete(root, "a whole log in _spark_metadata") from None
    for path in paths:
        # The log has the paths at which the files were written, and the folder may have moved.
        tails = (path.parts[-depth:] for depth in range(1, len(path.parts)))
        if not any(root.joinpath(*tail).exists() for tail in tails):
            raise _incomplete(root, f"{show(path.name)}, which its log lists")
    return {path.name for path in paths}


def _writes(folder: Path, marks: str) -> set[str]:
    return {mark.name.rpartition("_")[2] for mark in folder.glob(marks)}


def _committed(folder: Path, files: list[str], writes: set[str]) -> list[str]:
    """Databricks marks each write with _started_<id>, and then lists it in _committed_<id>."""
    if not writes:
        return files
    added: set[str] = set()
    removed: set[str] = set()
    for commit in folder.glob("_committed_*"):
        try:
            changes = json.loads(commit.read_bytes())
            added.update(map(str, changes["added"]))
            removed.update(map(str, changes["removed"]))
        except MALFORMED:
            raise _incomplete(folder, f"a whole log in {show(commit.name)}") from None
    current = added - removed
    for name in sorted(current):
        if not (folder / name).exists():
            raise _incomplete(folder, f"{show(name)}, which its log lists")
    for name in sorted(set(files) - added - removed):
        if not (write := re.search(r"-tid-(\d+)-", name)):
            raise unreadable(
                f"The commit files in {show(folder.name)} do not say whether {show(name)} counts. "
                f"Read the folder in Databricks, {SAVE}"
            )
        # What a failed write or a retried task left has a mark. VACUUM removes those of old writes.
        if write[1] not in writes:
            current.add(name)
    return [name for name in files if name in current]


def _incomplete(folder: Path, lacking: str) -> InputError:
    return unreadable(
        f"The folder {show(folder.name)} lacks {lacking}, so rows may be lost. Copy the whole "
        "folder again, or write its rows afresh to a new folder."
    )
