"""The columns that are asked of a table, and finding them in its header."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import translate

from fourfold.errors import InputError, Path, field_name, show, show_some
from fourfold.labels import UNNAMED, fold
from fourfold.schemas.requests import Kind, Reading
from fourfold.schemas.roles import MOST_SLICES, SETS_OF_COLUMNS

NAME_THEM = " Name the right ones with y_true, and y_pred or y_score."


@dataclass(frozen=True)
class Asked:
    """A column that the request names."""

    path: Path
    name: str
    kind: Kind
    optional: bool = False
    several: bool = False
    """Whether the field takes several columns, so that the name may be a pattern."""
    percent: bool = False
    """Whether scores are wanted from 0 to 100, so that a cell such as 99.5% stays 99.5."""
    may_be_missing: bool = True
    """Whether a missing number is marked as NaN, and not refused as it is read."""
    may_have_no_rows: bool = False
    """Of a truth file, while no label has come yet."""
    separator: str = ""
    is_a_model: bool = False
    """Whether each column of its field is another model's."""
    is_matched: bool = False
    """Whether a pattern found it."""
    reading: Reading = field(default_factory=Reading)

    @property
    def is_pattern(self) -> bool:
        return self.several and "*" in self.name

    @property
    def may_be_skipped(self) -> bool:
        return self.is_matched and self.kind == "features"

    @property
    def is_number(self) -> bool:
        return self.kind in ("scores", "amounts")


EVERY_COLUMN = Asked(("columns",), "*", "groups", optional=True, several=True)
"""What a preview asks for."""
MOST_PREVIEWED = 2000


def names_by_path(asked: Iterable[Asked]) -> dict[Path, tuple[str, ...]]:
    names: defaultdict[Path, list[str]] = defaultdict(list)
    for column in asked:
        names[column.path].append(column.name)
    return {path: tuple(each) for path, each in names.items()}


def label_places(positions: Mapping[Asked, list[int]]) -> set[int]:
    """The columns that are only wanted as labels or groups, which a parser can encode."""
    labels, others = set(), set()
    for column, places in positions.items():
        if column.kind in ("labels", "groups") and len(places) == 1:
            labels.update(places)
        else:
            others.update(places)
    return labels - others


def matcher(column: Asked) -> Callable[[str], object]:
    """Whether a folded name is the column's, or fits it as a pattern. Only * is special."""
    name = fold(column.name)
    if column.is_pattern:
        return re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", name))).match
    return name.__eq__


def locate(asked: Sequence[Asked], header: Sequence[str]) -> dict[Asked, list[int]]:
    """Where each column stands. A pattern becomes the columns that no other field names."""
    wants_index = any(c == EVERY_COLUMN or fold(c.name) == fold(UNNAMED) for c in asked)
    if wants_index and header and not header[0].strip() and UNNAMED not in header:
        header = [UNNAMED, *header[1:]]
    places = defaultdict(list)
    for position, name in enumerate(header):
        places[fold(name)].append(position)

    taken = {fold(column.name) for column in asked}
    found: dict[Asked, list[Asked]] = {column: [] for column in asked}
    # The longer pattern is the more specific: "p_*" gets its columns before "*" does.
    for column in sorted(asked, key=lambda column: -len(column.name)):
        if fold(column.name) in places:
            found[column] = [column]
        elif column.is_pattern:
            names = [name for name in filter(matcher(column), places) if name and name not in taken]
            found[column] = [_match_of(column, header[places[name][0]].strip()) for name in names]
            taken.update(names)
    for column in asked:
        if not column.optional and not found[column]:
            raise _not_found(column, header)

    columns = [each for column in asked for each in found[column]]
    _check_not_too_many(columns, is_preview=EVERY_COLUMN in asked)
    names_of = names_by_path(columns)
    positions = {}
    for column in columns:
        if column.kind == "tags" and len(names_of[column.path]) > 1 and not column.is_a_model:
            # Several columns of tags are indicators, each with one plain value per row.
            column = replace(column, kind="groups")
        positions[column] = places[fold(column.name)]
    return positions


def _not_found(column: Asked, header: Sequence[str]) -> InputError:
    if column.name == "*":
        message = f"No column is left for {column.path[0]}: each has another use."
    else:
        names = [name for name in header if name.strip()]
        message = (
            f"There is no column {show(column.name)} for {field_name(column.path)}. The "
            f"columns found: {show_some(names, 20) or 'none'}."
        )
    if column.path in (("y_true",), ("y_pred",)):
        message += NAME_THEM
    return InputError("column_not_found", message, *column.path)


def _check_not_too_many(columns: Sequence[Asked], is_preview: bool) -> None:
    for field_of_columns in SETS_OF_COLUMNS:
        if sum(each.path[0] == field_of_columns for each in columns) > MOST_SLICES:
            complaint = f"come to more than {MOST_SLICES} columns. Name fewer."
            raise InputError("too_many_groups", complaint, field_of_columns)
    if is_preview and len(columns) > MOST_PREVIEWED:
        complaint = f"has more than {MOST_PREVIEWED:,} columns to show. Use the API or the command."
        raise InputError("too_many_values", complaint, "file")


def _match_of(pattern: Asked, name: str) -> Asked:
    path = (pattern.path[0], name) if pattern.path[0] in SETS_OF_COLUMNS else pattern.path
    return replace(pattern, path=path, name=name, is_matched=True)


def ambiguous(column: Asked) -> InputError:
    message = f"Several columns are called {show(column.name)}, and they differ. Rename one."
    return InputError("ambiguous_column", message, *column.path)
