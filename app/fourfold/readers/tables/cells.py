"""Labels in text cells."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.errors import InputError
from fourfold.labels import fold
from fourfold.readers.tables.source import Asked


def trimmed_labels(columns: Mapping[Asked, Labels]) -> dict[Asked, Labels]:
    """Cells as text, or None if empty. They are typed once every file has been read."""
    columns = {
        asked: replace(column.mapped(lambda cell: cell.replace("\ufeff", "").strip()), is_text=True)
        for asked, column in columns.items()
    }
    labels = [(asked, column) for asked, column in columns.items() if asked.kind == "labels"]
    for truth, predicted in product(labels[:1], labels[1:]):
        _check_not_header(truth, predicted)
    return {asked: column.mapped(lambda cell: cell or None) for asked, column in columns.items()}


def _check_not_header(*both: tuple[Asked, Labels]) -> None:
    """Files joined end to end repeat their header, which would count as a row."""
    names = {fold(asked.name) for asked, _ in both}
    cells = [[fold(cell.strip('"')) for cell in column.values] for _, column in both]
    named = [np.array([cell in names for cell in own]) for own in cells]
    if all(flags.any() for flags in named) and names <= {*cells[0], *cells[1]}:
        one, other = (flags[c.codes] for flags, (_, c) in zip(named, both, strict=True))
        # If the names are classes too, they also turn up in other rows.
        if (one == other).all() and not one.all():
            complaint = "repeats the header. Were files joined? Remove that line."
            raise InputError("invalid_label", complaint, *both[0][0].path, int(one.argmax()))
