"""The one error for bad input, and how users' values are quoted in messages."""

import difflib
import errno
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any, Literal, NamedTuple

from typing_extensions import TypedDict

LONGEST_QUOTE = 48
# A tuple is a group of crossed slices.
LONGEST_TUPLE = 5

Path = tuple[int | str, ...]
"""A place in a request: `("models", 0, "y_pred", 7)` is `models[0].y_pred[7]`."""


class Remedy(TypedDict):
    """A way to mend a request: `set` holds the fields to send instead, and null removes one."""

    label: str
    set: dict[str, Any]


Need = Literal[
    "y_pred",
    "y_score",
    "predictions",
    "probabilities",
    "answers",
    "all_rows",
    "equal_rows",
    "mix",
    "two_classes",
]
"""What some options need of the rows. `schemas/needs.py` says which need each."""


class Fix(NamedTuple):
    """A remedy as it is declared, where the request is not known. `remedies.py` completes it.

    If the error is about one of several models, a model's fields are set for that one alone.
    """

    label: str
    set: Mapping[str, Any]
    moves: Mapping[str, str] | None = None
    """Where each field's column goes. It applies only if the first is the field at fault."""
    gives_up: tuple[Need, ...] = ()
    """What the rows then lack. It is not offered beside an option that needs one of these."""


class InputError(ValueError):
    """Input that cannot be answered rightly. `code` names the kind of fault and `field` its place.

    A complaint is a whole sentence, or else goes on from the field's name: "is required."
    """

    def __init__(
        self, code: str, complaint: str, *path: int | str, fixes: Iterable[Fix] = ()
    ) -> None:
        super().__init__(code, complaint, *path)
        self.code, self.complaint, self.path = code, complaint, path
        self.field = field_name(path) or None
        self.message = self.about(self.field or "The request")
        self.fixes = tuple(fixes)
        self.remedies: list[Remedy] = []

    def __str__(self) -> str:
        return self.message

    def about(self, subject: str) -> str:
        return self.complaint if self.complaint[0].isupper() else f"{subject} {self.complaint}"

    def moved(self, *path: int | str) -> "InputError":
        return self.reworded(self.complaint, *path)

    def reworded(self, complaint: str, *path: int | str) -> "InputError":
        error = InputError(self.code, complaint, *path, fixes=self.fixes)
        error.remedies = self.remedies
        return error


@contextmanager
def within(*part: int | str, only: Collection[str] = ()) -> Iterator[None]:
    """Errors in the block (or `only` those on some fields) are about a part of the request."""
    try:
        yield
    except InputError as error:
        if only and not (error.path and error.path[0] in only):
            raise
        raise error.moved(*part, *error.path) from None


def field_name(path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in path)
    return "".join(steps).removeprefix(".")


def shorten(text: str, longest: int = LONGEST_QUOTE) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def show(value: object) -> str:
    """A value as JSON writes it, cut short, so that no message grows with its input."""
    if type(value) is tuple and len(value) <= LONGEST_TUPLE:
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    if isinstance(value, str):
        return json.dumps(shorten(value), ensure_ascii=False)
    if value is None or isinstance(value, int | float):
        return shorten(json.dumps(value))
    return f"of the type {type(value).__name__}"


def show_some(values: Collection[object], most: int = 5) -> str:
    shown = ", ".join(map(show, islice(values, most)))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def suggest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    nearest = difflib.get_close_matches(shorten(name).lower(), list(known), 1, cutoff)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def is_shortage(error: BaseException) -> bool:
    """Whether the machine has run out of descriptors, processes or threads, whatever the input."""
    if isinstance(error, OSError):
        return error.errno in (errno.EMFILE, errno.ENFILE, errno.EAGAIN, errno.ENOMEM)
    return isinstance(error, RuntimeError) and "start new thread" in str(error)
