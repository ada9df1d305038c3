"""Form fields and column names that name classes. They are text, whatever the labels are."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from os.path import commonprefix

from fourfold.dataset.columns import Header
from fourfold.errors import Fix, InputError, shorten, show, show_some
from fourfold.labels import Label, fold, identity, retype_for
from fourfold.record import lazy

# With ordinal, labels also ranks the classes, so it cannot simply follow the columns' order.
ORDINAL_COLUMNS = "With ordinal, first put the columns in order, from the lowest class up."
OWN_ORDER = "If each row has its own order, as sorted scores do, give that as score_labels instead."
LEADING_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)")
BETWEEN_WORDS = re.compile(r"(?<=\w)[_-](?=\w)")
MOST_TRIES = 20


def name_key(name: str) -> str:
    """The same for names that differ only by case, leading zeros, or spaces against _ or -."""
    return LEADING_ZEROS.sub("", BETWEEN_WORDS.sub(" ", fold(name)))


def spellings_of(name: str) -> str:
    """A pattern for the names that have this one's key, apart from letter case."""
    words = re.split("[ _-]", LEADING_ZEROS.sub("", name.strip()))
    pattern = "[ _-]".join(map(re.escape, words))
    return re.sub(r"\d+", r"0{0,20}\g<0>", pattern)


class ClassNames:
    def __init__(self, labels: Iterable[Label]) -> None:
        self.labels = dict.fromkeys(labels)
        self._by_identity = {identity(label, "loose"): label for label in self.labels}

    @lazy
    def _by_key(self) -> dict[str, Label]:
        """Without the keys that two classes share, such as that of 07 and 7."""
        keys = {
            label: name_key(label) for label in self._by_identity.values() if type(label) is str
        }
        uses = Counter(keys.values())
        return {key: label for label, key in keys.items() if uses[key] == 1}

    def typed(self, text: str) -> Label:
        """The text as the kind of label that the classes are."""
        if text in self.labels:
            return text
        if isinstance(next(iter(self.labels), ""), str):
            return text.strip()
        number = LEADING_ZEROS.sub("", text.strip())
        label = retype_for([number])(number)
        return label if isinstance(label, int) else text.strip()

    def named(self, text: str) -> Label | None:
        """The class that a column is named after."""
        label = self.typed(text)
        if label in self.labels:
            return label
        found = self._by_identity.get(identity(label, "loose"))
        return self._by_key.get(name_key(text)) if found is None else found

    def lacking_from(self, labels: Iterable[Label | None]) -> list[Label]:
        held = {identity(label, "loose") for label in labels}
        return [label for key, label in self._by_identity.items() if key not in held]


def classes_of_columns(
    header: Header, width: int, listed: list[Label] | None, held: Sequence[Label], field: str
) -> list[Label]:
    """The class of each column: by its name, else by its place in `listed`, else by its number."""
    if listed is not None:
        return _by_name_or_place(header or (), width, listed, field)
    if header:
        classes = ClassNames(held)
        if labels := _by_name(header, classes):
            return labels
        if any(label is not None for label in _nearest(header, classes)):
            raise _unmatched_columns(header, classes, field)
        complaint = (
            f"is required, because the columns of {field} are not named after the classes "
            f"({show_some(dict.fromkeys(held), 3)}). List the class that each column stands for, "
            f"in this order: {show_some(header)}. {ORDINAL_COLUMNS}"
        )
        fixes = _both_orders(header, list(classes.labels))
        raise InputError("missing_field", complaint, "labels", fixes=fixes)
    outside = [label for label in held if isinstance(label, str) or not 0 <= label < width]
    if outside:
        positive = " Of two classes, also name one as positive_label." if width == 2 else ""
        complaint = (
            f"is required to name the {width} columns of {field} in order, because the label "
            f"{show(outside[0])} is not one of 0..{width - 1}. For predict_proba, that is the "
            f"model's classes_.{positive} {OWN_ORDER} {ORDINAL_COLUMNS}"
        )
        raise InputError("missing_field", complaint, "labels")
    return [False, True] if width == 2 and isinstance(held[0], bool) else list(range(width))


def _both_orders(header: Sequence[str], labels: list[Label]) -> list[Fix]:
    """With more than two classes, the few orders that could be offered would be guesses."""
    if not len(header) == len(labels) == 2:
        return []
    labels = sorted(labels, key=str)
    fixes = []
    for order in (labels, labels[::-1]):
        pairs = zip(header, order, strict=True)
        words = ", ".join(f"{shorten(name)} is {shorten(str(label))}" for name, label in pairs)
        fixes.append(Fix(words, {"labels": order}))
    return fixes


def _by_name(header: Sequence[str], classes: ClassNames) -> list[Label] | None:
    """The columns' classes, if their names hold every class inside one prefix and suffix."""
    for names in _without_affixes(header, list(classes.labels)[:1]):
        labels = []
        for name in names:
            # A column may be named after a class that no row holds.
            known = classes.named(name)
            labels.append(classes.typed(name) if known is None else known)
        are_distinct = len(set(labels)) == len(labels)
        are_of_one_kind = len({type(label) is str for label in labels}) == 1
        if are_distinct and are_of_one_kind and not classes.lacking_from(labels):
            return labels
    return None


def _nearest(header: Sequence[str], classes: ClassNames) -> list[Label | None]:
    """Each column's class or None, under the prefix and suffix that find the most classes."""
    readings = _without_affixes(header, list(classes.labels)[:MOST_TRIES])
    candidates = ([classes.named(name) for name in names] for names in readings)
    return max(candidates, key=lambda labels: len(set(labels) - {None}))


def _without_affixes(header: Sequence[str], labels: list[Label]) -> Iterator[list[str]]:
    """The names, less each shared prefix and suffix that stand around a label. Shortest first."""
    prefix = len(commonprefix(header))
    suffix = len(commonprefix([name[::-1] for name in header]))
    texts = [str(label) for label in labels] + [str(int(v)) for v in labels if type(v) is bool]
    found = {(0, 0)}
    for text in texts:
        pattern = re.compile(f"(?=({spellings_of(text)}))", re.I)
        for name in filter(pattern.search, header):
            for match in islice(pattern.finditer(name), MOST_TRIES):
                if match.start(1) <= prefix and len(name) - match.end(1) <= suffix:
                    found.add((match.start(1), len(name) - match.end(1)))
    for start, end in sorted(found, key=sum)[:MOST_TRIES]:
        yield [name[start : len(name) - end] for name in header]


def _by_name_or_place(
    header: Sequence[str], width: int, listed: list[Label], field: str
) -> list[Label]:
    classes = ClassNames(listed)
    if header and len(listed) == width and (by_name := _by_name(header, classes)):
        return by_name
    named = _nearest(header, classes) if header else []
    is_misplaced = any(label not in (None, at) for label, at in zip(named, listed, strict=False))
    if len(listed) != width:
        if any(label is not None for label in named):
            raise _unmatched_columns(header, classes, field)
        complaint = f"has {width} columns but there are {len(listed)} labels."
        raise InputError("wrong_columns", f"{complaint} Send one per class.", field)
    if is_misplaced and not _are_numbered(header, listed):
        raise _unmatched_columns(header, classes, field)
    return listed


def _are_numbered(header: Sequence[str], listed: list[Label]) -> bool:
    """Whether the names are positions, such as R's V1, V2 and V3 for the classes 0, 1 and 2."""
    for first in (0, 1):
        places = range(first, first + len(header))
        stem = header[0].removesuffix(str(first))
        if stem and list(header) == [f"{stem}{place}" for place in places]:
            return any(set(listed) == {place + shift for place in places} for shift in (-1, 1))
    return False


def _unmatched_columns(header: Sequence[str], classes: ClassNames, field: str) -> InputError:
    """Some columns are named after classes, so no order can be right for the rest."""
    named = _nearest(header, classes)
    odd = [name for name, label in zip(header, named, strict=True) if label is None]
    faults = []
    if lacking := classes.lacking_from(named):
        faults.append(f"no column for {show_some(lacking)}")
    if odd:
        noun = "columns" if len(odd) > 1 else "column"
        faults.append(f"no class for the {noun} {show_some(odd)}")
    complaint = (
        f"has {', and '.join(faults) or 'two columns for one class'}. Send one column per class, "
        "named after it as the others are. If labels is set, it must list each column's class."
    )
    return InputError("wrong_columns", complaint, field)


def check_lone_score(name: str, labels: list[Label], positive: Label) -> None:
    named = ClassNames(labels).named(name)
    if named is not None and named != positive:
        complaint = (
            f"is the column of the class {show(named)}, but the positive one is {show(positive)}. "
            "Use the positive class's column, or change positive_label."
        )
        raise InputError("wrong_columns", complaint, "y_score")
