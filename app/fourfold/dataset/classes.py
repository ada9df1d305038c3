"""Which classes a report has, in what order, and which one is positive."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.errors import Fix, InputError, Path, shorten, show, show_some
from fourfold.labels import Label, Matching, conventional_pair, distinct_labels, identity
from fourfold.metrics.counts import Mask
from fourfold.record import record
from fourfold.schemas.options import Options

Task = Literal["binary", "multiclass", "multilabel", "entities"]
# The type of a span that is not there.
OUTSIDE = "O"
MOST_CHOICES = 5


@record
class Classes:
    task: Task
    labels: list[Label]
    """The listed classes first, then those that a `labels` subset leaves out."""
    listed: int
    """How many of them the report shows."""
    named: Mask
    """False for a class that is only there to complete a binary pair."""
    positive: int | None
    matching: Matching
    code_of: dict[Label, int]
    size: int
    """How many codes there are: one per class, and a last one for "no answer" if a row has it."""
    background: int | None = None
    """A class that stands for nothing, right after the listed ones. Its rows cannot be counted, so
    no class has true negatives."""

    def __len__(self) -> int:
        return len(self.labels)

    def require_positive(self, needed_by: str, otherwise: str = "") -> int:
        if self.positive is None:
            complaint = (
                f"is required for {needed_by}, and is never guessed. Name the class to be "
                f"detected; the labels are {show_some(self.labels)}.{otherwise}"
            )
            fixes = _detecting(self.labels)
            raise InputError("missing_field", complaint, "positive_label", fixes=fixes)
        return self.positive

    def find(self, label: Label, *path: int | str) -> int:
        """The class that an option names."""
        code = self.code_of.get(identity(label, self.matching))
        if code is None or (self.matching == "strict" and self.labels[code] != label):
            complaint = (
                f"is {show(label)}, which is not among the labels {show_some(self.labels)}. "
                "If this batch merely lacks the class, list it in labels."
            )
            raise InputError("unknown_label", complaint, *path)
        return code

    def codes(self, labels: Iterable[Label | None]) -> list[int]:
        code_of, matching = self.code_of, self.matching
        return [len(self) if each is None else code_of[identity(each, matching)] for each in labels]

    def encode(self, column: Labels) -> Labels:
        """The column with each row's class as its code."""
        return column.recoded(self.codes(column.values), self.labels)


def _detecting(labels: Sequence[Label]) -> list[Fix]:
    if len(labels) > MOST_CHOICES:
        return []
    return [Fix(f"Detect {shorten(str(label))}", {"positive_label": label}) for label in labels]


def in_order(spelling: Mapping[Any, Any], first: Iterable[Any], matching: Matching) -> list[Any]:
    """The identities of `spelling`: those of `first` in their order, and then the rest, sorted."""
    known = (identity(label, matching) for label in first)
    leading = dict.fromkeys(key for key in known if key in spelling)
    return [*leading, *sorted(spelling.keys() - leading, key=spelling.__getitem__)]


def resolve_classes(
    held: Mapping[Path, Sequence[Label]], y_true: Labels, options: Options, unanswered: bool
) -> Classes:
    """The classes of a request, from the distinct labels that each of its fields holds."""
    matching, listed = options.label_matching, options.listed or []
    sources = {("labels",): listed, **held}
    named = distinct_labels(sources, matching)
    if len({identity(label, matching) for label in listed}) < len(listed):
        raise InputError("duplicate_label", "lists two spellings of one class.", "labels")
    task: Task = "multilabel"
    spelling, positive = named, None
    if options.entities:
        task, listed = "entities", [label for label in listed if label != OUTSIDE]
    elif y_true.lengths is None:
        spelling, positive = _with_positive(named, options)
        task = "binary" if len(spelling) <= 2 else "multiclass"

    order = in_order(spelling, [*listed, *y_true.categories], matching)
    shown = len(listed or order)
    if options.labels == "y_true" and y_true.values != [None]:
        true = {identity(label, matching) for label in y_true.values}
        order = [key for key in order if key in true] + [key for key in order if key not in true]
        shown = len(true)
    background = None
    if options.entities:
        outside = identity(OUTSIDE, matching)
        background = shown = shown - (outside in order[:shown])
        order.remove(outside)
        order.insert(background, outside)
        if not shown:
            raise InputError("empty_input", "leaves no type of entity to score.", "labels")
    boolean = all(type(label) is bool for labels in sources.values() for label in labels)
    kind = bool if boolean and spelling.keys() <= {0, 1} else int
    code_of = {key: code for code, key in enumerate(order)}
    is_named = [key in named for key in order]
    if unanswered:
        is_named.append(False)
    return Classes(
        task=task,
        labels=[spelling[key] if isinstance(key, str) else kind(key) for key in order],
        listed=shown,
        named=np.array(is_named, bool),
        positive=None if positive is None else code_of[positive],
        matching=matching,
        code_of=code_of,
        size=len(is_named),
        background=background,
    )


def _with_positive(
    named: dict[Label, Label], options: Options
) -> tuple[dict[Label, Label], Label | None]:
    spelling, positive = named, options.positive_label
    if positive is not None:
        sources: dict[Path, list[Label]] = {
            ("the data",): list(named.values()),
            ("positive_label",): [positive],
        }
        spelling = distinct_labels(sources, options.label_matching)
        # One label alone may be a batch without positives. Among more, a new one is a typo.
        if len(spelling) > max(len(named), 2):
            labels = show_some(named.values())
            complaint = f"is {show(positive)}, which is not among the labels {labels}."
            fixes = _detecting(list(named.values()))
            raise InputError("unknown_label", complaint, "positive_label", fixes=fixes)
        positive = identity(positive, options.label_matching)
    pair = conventional_pair(spelling)
    if pair and positive is None:
        positive = 1
    return {label: label for label in pair} | spelling, positive
