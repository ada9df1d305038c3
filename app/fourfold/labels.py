"""What a label is. The rules run on a column's distinct values, never on its rows."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from math import isfinite
from typing import Any, Literal

from fourfold.errors import Fix, InputError, Path, field_name, show
from fourfold.limits import in_force
from fourfold.remedies import FOR_DECIMALS, USE_AS_SCORES

Label = bool | int | str
Matching = Literal["strict", "exact", "loose"]

EXACT_IN_FLOAT = 2**53
CONVENTIONAL_PAIRS: tuple[set[Label], ...] = ({0, 1}, {-1, 1})
ONE_KIND = "Numbers and text never match: use one kind throughout."

INTEGER = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,19}))(?:[.,]0+)?")
# How numpy.savetxt writes any number by default.
SAVETXT = re.compile(r"-?[0-9]\.[0-9]{18}e\+0[0-9]")
PROBABILITY = re.compile(r"0?[.,][0-9]+")
LONE_SURROGATE = re.compile("[\ud800-\udfff]")
BOOLEANS = {"true": True, "false": False}
# How R, pandas, Excel and databases write a missing value in a text file.
MARKERS = frozenset(["NA", "N/A", "NaN", "nan", "NULL", "null", "\\N", "#N/A", "<NA>"])
# pandas' name for a first column with no header cell, such as its own index or R's row names.
UNNAMED = "Unnamed: 0"
TOTALS = frozenset(
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "합계", "合計", "合计"]
)
AS_SCORES = "Send probabilities as y_score."
SEVERAL_PER_ROW = (
    "For one-hot rows, take the argmax. For masks or token sequences, set flatten or entities. "
    "For sets of tags, use the multilabel job, or in a comparison set multilabel to true."
)


def read_label(value: object) -> Label:
    """One JSON value as a label."""
    fixes: Sequence[Fix] = ()
    if isinstance(value, str):
        if len(value) > (longest := in_force().max_label_length):
            complaint = f"has {len(value):,} characters; a label may have {longest:,}."
            raise InputError("label_too_long", complaint)
        if not value.isascii() and LONE_SURROGATE.search(value):
            raise InputError("invalid_label", "is not valid Unicode. Was it decoded wrongly?")
        return unicodedata.normalize("NFC", value)
    if isinstance(value, int):
        if -(2**63) <= value < 2**64:
            return value
        remedy = "Integers may have 64 bits; send longer ones as text."
    elif isinstance(value, float) and isfinite(value):
        if not value.is_integer():
            remedy, fixes = AS_SCORES, FOR_DECIMALS
        elif abs(value) < EXACT_IN_FLOAT:
            return int(value)
        else:
            remedy = "A float this large has lost digits; send it as an integer or as text."
    elif isinstance(value, list):
        has_fractions = any(isinstance(each, float) and each % 1 > 0 for each in value)
        remedy = AS_SCORES if has_fractions else SEVERAL_PER_ROW
    else:
        remedy = "A label is an integer, a string or a boolean."
    complaint = f"is {show(value)}, which is not a class label. {remedy}"
    raise InputError("invalid_label", complaint, fixes=fixes)


def identity(label: Any, matching: Matching) -> Any:
    """Labels with the same identity are one class."""
    if isinstance(label, str) and matching != "exact":
        return unicodedata.normalize("NFC", label.strip().casefold())
    return label


def fold(name: str) -> str:
    """Column names match when this is the same."""
    return str(identity(name, "loose"))


def conventional_pair(labels: Collection[Label]) -> set[Label]:
    """The pair whose positive class is 1 by convention, if the labels lie within one."""
    return next((pair for pair in CONVENTIONAL_PAIRS if pair.issuperset(labels)), set())


def seem_probabilities(labels: Collection[object]) -> bool:
    """Whether most of these distinct labels are text such as 0.73."""
    return 2 * sum(bool(PROBABILITY.fullmatch(str(label))) for label in labels) > len(labels)


def distinct_labels(
    sources: Mapping[Path, Sequence[Label]], matching: Matching
) -> dict[Label, Label]:
    """Each class's spelling by its identity. Earlier sources decide the spelling."""
    spelling: dict[Label, Label] = {}
    sources = {path: labels for path, labels in sources.items() if labels}
    first_path = next(iter(sources), ())
    for path, labels in sources.items():
        text, other = isinstance(labels[0], str), sources[first_path][0]
        if text != isinstance(other, str):
            clash = f"holds {show(labels[0])} but {field_name(first_path)} holds {show(other)}."
            fixes = [USE_AS_SCORES] if seem_probabilities(labels) else []
            raise InputError("mixed_labels", f"{clash} {ONE_KIND}", *path, fixes=fixes)
        # Sorted, so that the order of the rows cannot decide between two spellings.
        for label in sorted(labels, key=lambda label: (len(str(label)), label)) if text else labels:
            known = spelling.setdefault(identity(label, matching), label)
            if known != label and matching == "strict":
                complaint = (
                    f"holds {show(label)}, which differs from {show(known)} only by letter case or "
                    'outer spaces. Set label_matching to "loose" to merge them, '
                    'or "exact" to keep them apart.'
                )
                fixes = [
                    Fix("Merge them", {"label_matching": "loose"}),
                    Fix("Keep them apart", {"label_matching": "exact"}),
                ]
                raise InputError("similar_labels", complaint, *path, fixes=fixes)
    return spelling


def as_integer(text: str) -> int | None:
    match = INTEGER.fullmatch(f"{float(text):.20f}" if SAVETXT.fullmatch(text) else text)
    return int(match[1]) if match and -(2**63) <= int(match[1]) < 2**64 else None


def as_boolean(text: str) -> bool | None:
    number = as_integer(text)
    return bool(number) if number in (0, 1) else BOOLEANS.get(text.lower())


def retype_for(texts: Iterable[str]) -> Callable[[str], Label | None]:
    """One reading for all these texts together, so that 7 cannot mean two things."""
    texts = list(texts)
    for retype in (as_integer, as_boolean):
        if None not in map(retype, texts):
            return retype
    return str


def plain_number(number: float) -> int | float:
    return int(number) if float(number).is_integer() and abs(number) < EXACT_IN_FLOAT else number
