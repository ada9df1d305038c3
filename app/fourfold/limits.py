"""The sizes that a request may have. Its time and memory are measured instead, in `api/jobs.py`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from fourfold.errors import InputError

MIB = 2**20
GROUP_THE_ROWS = "Group identical rows and send them with count"


class Limits(BaseSettings):
    """What one request may hold."""

    model_config = SettingsConfigDict(env_prefix="FOURFOLD_", env_ignore_empty=True, frozen=True)

    max_body_bytes: PositiveInt = 128 * MIB
    max_rows: PositiveInt = 50_000_000
    max_classes: PositiveInt = 25_000
    max_label_length: PositiveInt = 1_000
    max_groups: PositiveInt = 1_000
    max_models: PositiveInt = 10


def _machine_memory() -> int:
    import psutil

    total = int(psutil.virtual_memory().total)
    # In a container, the limit is its control group's.
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


class LocalLimits(Limits):
    """For the command and Python, whose jobs need only fit the user's own machine."""

    max_body_bytes: PositiveInt = Field(default_factory=_machine_memory)
    max_rows: PositiveInt = sys.maxsize
    max_groups: PositiveInt = 100_000
    max_models: PositiveInt = 100


@cache
def in_python() -> Limits:
    # Constructed, not initialised: Python's calls read no environment variable.
    return LocalLimits.model_construct()


_applied: ContextVar[Limits | None] = ContextVar("limits", default=None)


def in_force() -> Limits:
    return _applied.get() or in_python()


@contextmanager
def applied(limits: Limits) -> Iterator[None]:
    token = _applied.set(limits)
    try:
        yield
    finally:
        _applied.reset(token)


def or_raise(limit: str) -> str:
    """Advice to end a message with, unless the caller is Python, which would ignore it."""
    return f" Or raise FOURFOLD_MAX_{limit}." if _applied.get() else ""


def check_distinct(count: int, groups: bool = False) -> None:
    """The distinct values of a column of labels, or of slices."""
    limits = in_force()
    if groups and count > limits.max_groups:
        complaint = (
            f"holds more than {limits.max_groups:,} groups. Use coarser ones, or cut numbers and "
            "dates into ranges with buckets."
        )
        raise InputError("too_many_groups", complaint + or_raise("GROUPS"))
    if not groups and count > limits.max_classes:
        complaint = (
            f"brings the classes to more than {limits.max_classes:,}. "
            "Are the columns swapped, or were row ids sent? Probabilities go in y_score."
        )
        raise InputError("too_many_classes", complaint + or_raise("CLASSES"))


def check_models(count: int) -> None:
    if count > (most := in_force().max_models):
        raise InputError("too_many_models", f"come to {count:,}; the limit is {most}.")


def check_inflated(size: int, bodies: int = 1) -> None:
    """What a file unpacks to, against so many times the limit on a body."""
    if size > (most := bodies * in_force().max_body_bytes):
        message = f"The file comes to more than {most:,} bytes. Send fewer rows or columns."
        raise InputError("body_too_large", message + or_raise("BODY_BYTES"), "file")
