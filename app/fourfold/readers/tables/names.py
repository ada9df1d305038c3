"""What files are called in reports and messages. Windows' paths take either slash."""

from collections.abc import Sequence
from pathlib import PureWindowsPath


def file_name(path: str) -> str:
    return PureWindowsPath(path).name


def stems_of(paths: Sequence[str], unnamed: str) -> list[str]:
    """Each file's name without its extension, and with its folder where that tells them apart."""
    files = [PureWindowsPath(path.removesuffix(".gz")) for path in paths]
    stems = [file.stem or f"{unnamed} {number}" for number, file in enumerate(files, 1)]
    in_folders = [
        f"{file.parent.name}/{stem}".lstrip("/") for file, stem in zip(files, stems, strict=True)
    ]
    if len(set(stems)) < len(paths) and len(set(in_folders)) == len(paths):
        return in_folders
    return stems
