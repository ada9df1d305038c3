"""Classes that only hold values."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Record = TypeVar("Record")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[Record]) -> type[Record]:
    """A dataclass that only mypy keeps frozen. One that is frozen at run time is slow to make."""
    return dataclass(cls, eq=False)
