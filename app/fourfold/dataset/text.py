"""Labels as text: what a text file's cells mean, and how an option names a label by its text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset
from fourfold.errors import Fix, InputError, Path, show
from fourfold.labels import MARKERS, Label, Matching, as_boolean, as_integer, fold, retype_for
from fourfold.remedies import USE_AS_SCORES

DECIMAL = re.compile(r"(?=.*[.,eE])[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?$")
# As the name of a group among other words, these may well be North America or a real answer.
MAY_NAME_GROUPS = {"NA", "N/A"}


def text_of(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def key_for(
    column: Labels, matching: Matching, listed: Sequence[Label] | None = None
) -> Callable[[Label], Label]:
    """A function that gives a label of this column, and any way to write it, the same key."""
    holds_numbers = column.is_text or not any(isinstance(value, str) for value in column.values)
    # Listing both 250.0 and 250.00 makes them two classes.
    numbers = {text: as_integer(text) for text in listed or () if isinstance(text, str)}
    spellings = Counter(numbers.values())
    apart = {
        text for text, number in numbers.items() if number is not None and spellings[number] > 1
    }

    def key(label: Label) -> Label:
        text = unicodedata.normalize("NFC", text_of(label))
        if holds_numbers and text not in apart:
            for read in (as_integer, as_boolean):
                if (number := read(text)) is not None:
                    return int(number)
        return fold(text) if matching == "loose" else text

    return key


def markers_in(column: Labels) -> list[str]:
    """The values that look like a way to write "missing"."""
    if not column.is_text:
        return [""] if "" in column.values else []
    texts = [value for value in column.values if isinstance(value, str)]
    others = [text for text in texts if text not in MARKERS and text != "None"]
    among_numbers = retype_for(others) is not str and bool(others)
    return [text for text in texts if text in MARKERS or (text == "None" and among_numbers)]


def typed_group(column: Labels) -> Labels:
    """A slice from a text file, as numbers, booleans or text according to its own cells."""
    if not column.is_text:
        return column
    markers = set(markers_in(column))
    retype = retype_for(v for v in column.values if isinstance(v, str) and v not in markers)
    if retype is str:
        markers -= MAY_NAME_GROUPS
    return column.mapped(lambda v: None if v is None or v in markers else retype(v))


def typed_labels(dataset: Dataset, listed: Sequence[Label]) -> Dataset:
    """True and predicted labels from text files are typed as one, so that 7 has one meaning."""
    columns = dataset.label_columns().values()
    if not any(column.is_text for column in columns):
        return dataset
    cells = [text_of(v) for c in columns if c.is_text for v in c.values if v is not None]
    beside_text = any(isinstance(v, str) for c in columns if not c.is_text for v in c.values)
    lists_text = any(isinstance(label, str) for label in listed)
    retype = str if beside_text or lists_text else retype_for(cells)

    def typed(column: Labels) -> Labels:
        if not column.is_text:
            return column
        return column.mapped(lambda value: None if value is None else retype(text_of(value)))

    return dataset.relabelled(lambda _, column: typed(column))


def check_odd_cells(columns: Mapping[Path, Labels], listed: Sequence[Label]) -> None:
    """Refuse the few cells that turn labels into text, where the other column has only numbers."""
    texts = {
        path: [value for value in column.values if isinstance(value, str)]
        for path, column in columns.items()
        if column.is_text
    }
    truth, vouched = ("y_true",), set(listed)
    if truth not in texts:
        return
    # Each model's labels are checked against the truth, and then the truth against each model's.
    predicted = [path for path in texts if path != truth]
    pairs = [(truth, path) for path in predicted] + [(path, truth) for path in predicted]
    for regular, suspect in pairs:
        spelt, retype = set(texts[regular]), retype_for(texts[regular])
        odd = [cell for cell in texts[suspect] if retype(cell) is None]
        decimals = (cell for cell in odd if DECIMAL.match(cell) and cell not in vouched)
        respelt = {
            retype(cell) for cell in texts[suspect] if cell not in spelt and cell not in vouched
        }
        fixes: list[Fix] = []
        if regular == truth and (cell := next(decimals, None)):
            complaint = f"is {cell[:30]}, but the true labels are whole numbers."
            complaint += (
                " Name probabilities as y_score. If it is a class, list them all in labels."
            )
            fixes = [USE_AS_SCORES]
        elif odd and respelt & set(map(retype, spelt)):
            # In text, 1 and 1.0 would be two classes.
            cell = odd[0]
            complaint = f"is {show(cell)}, among labels that are numbers spelt in two ways."
            complaint += " Give it a class with label_map, or null if it stands for none."
        else:
            continue
        place = columns[suspect].place_of(columns[suspect].values.index(cell))
        raise InputError("invalid_label", complaint, *suspect, *place, fixes=fixes)
