"""Reading the tables of a request in turn, and asking each for the columns it may hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fourfold.errors import InputError, Path, show, within
from fourfold.labels import UNNAMED, fold
from fourfold.readers.tables.asking import ID, MODEL, TRUTH, is_output
from fourfold.readers.tables.columns import Asked, matcher
from fourfold.readers.tables.decode.ids import Ids
from fourfold.readers.tables.names import file_name
from fourfold.readers.tables.table import DecodedTable, File, Frame, open_table
from fourfold.readers.tables.where import WHERE, Conditions


@dataclass
class TableLoader:
    file_options: dict[str, str]
    """The encoding and the sheet. Each applies to the files that can have one."""
    several: bool
    """Whether the request has more than one table."""
    truth_sheet: str
    header: bool | None
    conditions: Conditions
    may_lack_labels: bool
    tables: list[DecodedTable] = field(default_factory=list)
    applied: set[str] = field(default_factory=set)
    """The file options that some file has used."""

    def load(
        self,
        truth: object,
        data: Sequence[object],
        asked: Sequence[Asked],
        keys: Sequence[Asked],
        truth_id: str,
    ) -> list[DecodedTable]:
        """The truth's table first, if there is one. A shared column may be in any table."""
        outputs = [each for each in asked if is_output(each.path) or each.path == MODEL]
        shared = [each for each in asked if each not in outputs]
        in_truth_file: list[Asked] = []
        if truth is not None:
            truth_keys = [replace(key, name=truth_id or key.name) for key in keys]
            in_truth_file = self._load_truth(truth, shared, truth_keys, outputs)
            # The truth file's columns win, but a pattern of slices may match more elsewhere.
            paths = {each.path for each in in_truth_file}
            shared = [each for each in shared if each.path not in paths]
        for index, given in enumerate(data):
            is_last = index == len(data) - 1
            wanted = [replace(each, optional=self._may_lack(each, is_last)) for each in shared]
            role, own = "the file", outputs
            if len(data) > 1:
                role = f"file {index + 1}"
                # With entries in `models`, each file is asked only for its own model's columns.
                own = [a for a in outputs if a.path[0] != "models" or a.path[1] == index]
            self._read(given, "data", [*wanted, *own, *keys], in_truth_file, role)
        self._check_options_applied()
        return self.tables

    def _load_truth(
        self, truth: object, shared: list[Asked], keys: list[Asked], outputs: list[Asked]
    ) -> list[Asked]:
        """Returns the shared columns that the truth file has."""
        wanted = [replace(each, optional=each.path != TRUTH) for each in shared]
        asked = [replace(a, may_have_no_rows=self.may_lack_labels) for a in (*wanted, *keys)]
        table = self._read(truth, "truth_file", asked, outputs, "the truth file")
        if self.truth_sheet:
            self.applied.discard("sheet")
            if not table.sheet:
                raise InputError("conflicting_options", "applies only to xlsx.", "truth_sheet")
        return [each for each in table.columns if each.path != ID]

    def _may_lack(self, column: Asked, is_last: bool) -> bool:
        """The truth is required of the first table, and other shared columns by the last one."""
        if self._is_found(column):
            return True
        return column.path != TRUTH and not is_last

    def _check_options_applied(self) -> None:
        for name, value in self.file_options.items():
            if value and name not in self.applied:
                kind = "xlsx" if name == "sheet" else "text files"
                raise InputError("conflicting_options", f"applies only to {kind}.", name)
        if self.header is False and not any(table.is_headerless for table in self.tables):
            complaint = (
                "is false, but applies to no table. It is for text files and xlsx, whose columns "
                "must then be named 0, 1 and so on."
            )
            raise InputError("conflicting_options", complaint, "header")
        for condition in self.conditions:
            condition.check_matched()

    def read_ids(self, table_index: int, names: Sequence[str]) -> dict[str, object]:
        """More columns of a table that has been read, as text, where it has them."""
        asked = [Asked((ID[0], name), name, "ids", optional=True) for name in names]
        table = self.tables[table_index]
        held = {fold(name) or fold(UNNAMED) for name in table.header}
        if not any(fold(name) in held for name in names):
            return {}
        # The columns that were asked for before tell where the header is.
        known = [each for each in table.columns if not each.is_matched][:2]
        again = table.read_from.read([*known, *asked, *self._where_columns], self.conditions)
        return {
            each.name: column.texts
            for each, column in again.columns.items()
            if each in asked and isinstance(column, Ids)
        }

    @property
    def _where_columns(self) -> list[Asked]:
        return [
            Asked((WHERE, c.name), c.name, "ids", optional=self.several) for c in self.conditions
        ]

    def _is_found(self, column: Asked) -> bool:
        fits = matcher(column)
        return any(
            each.path[0] == column.path[0] and fits(fold(each.name))
            for table in self.tables
            for each in table.columns
        )

    def _read(
        self, given: object, field: str, asked: list[Asked], elsewhere: Sequence[Asked], role: str
    ) -> DecodedTable:
        with within(field):
            table = open_table(given)
        if isinstance(table, File) and not table.is_folder:
            encoding, sheet = self.file_options["encoding"], self.file_options["sheet"]
            if field == "truth_file":
                sheet = self.truth_sheet or sheet
            self.applied |= table.take_options(encoding, sheet, self.header)
            # An encoding meant for another file would garble this one's labels.
            if self.several and table.encoding and _is_utf8(table):
                table.encoding = ""
        name = file_name(table.name)
        title = f"{role} {show(name)}" if name else role.replace("file", "table")
        reserved = _reserved(asked, elsewhere)
        try:
            read = self._read_columns(table, asked + reserved + self._where_columns)
        except InputError as error:
            if not self.several:
                raise
            message = f"In {title}: {error}"
            if error.code == "column_not_found" and error.path == ID:
                message += (
                    " Every table needs it. If the truth file's has another name, set truth_id."
                )
            path = (field,) if field == "truth_file" and error.path == ("file",) else error.path
            raise error.reworded(message, *path) from None

        unwanted = {each.path for each in reserved}
        columns = {a: column for a, column in read.columns.items() if a.path not in unwanted}
        _check_not_the_truth(list(columns))
        findings = read.findings
        if self.several:
            findings = {code: f"In {title}: {text}" for code, text in findings.items()}
        read = replace(read, title=title, columns=columns, findings=findings)
        self.tables.append(read)
        return read

    def _read_columns(self, table: File | Frame, asked: list[Asked]) -> DecodedTable:
        if isinstance(table, Frame):
            return table.read(asked, self.conditions)
        if table.header is False and self.several and self._has_header(table, asked):
            table.header = True
        return table.read(asked, self.conditions)

    def _has_header(self, table: File, asked: list[Asked]) -> bool:
        """With header=false and several files, one may still have a header with the asked names."""
        if any(each.name.isdecimal() for each in asked if not each.optional):
            return False
        try:
            replace(table, header=None).read(asked, self.conditions)
        except InputError:
            return False
        return True


def skipped_features(tables: Sequence[DecodedTable], differing: Sequence[str]) -> dict[str, str]:
    """The finding on the columns that a pattern of features passed over."""
    asked = [each for table in tables for each in table.columns]
    skipped = {name: holds for table in tables for name, holds in table.skipped.items()}
    if not (skipped or any(each.may_be_skipped for each in asked)):
        return {}
    skipped |= dict.fromkeys(differing, "differs between the models")
    searched = {fold(a.name) for a in asked if a.kind == "features" and a.name not in differing}
    for table in tables:
        names = Counter(map(fold, set(table.header)))
        skipped |= {name: "named like another" for name in table.header if names[fold(name)] > 1}
    for each in asked:
        if each.path[0] in ("slices", "costs") and fold(each.name) not in searched:
            skipped[each.name] = f"used in {each.path[0]}; name it in features to search it too"
    listed = ", ".join(f"{show(name)} ({holds})" for name, holds in skipped.items())
    if not searched:
        raise InputError("unusable_feature", f"finds no column to search: {listed}.", "features")
    said = f"These columns were not searched for weak spots: {listed}."
    return {"features_skipped": said} if skipped else {}


def _is_utf8(table: File) -> bool:
    """Text in another encoding is hardly ever valid UTF-8, unless it is all ASCII."""
    try:
        with table.stream() as file:
            return not file.read().decode().isascii()
    except UnicodeDecodeError:
        return False


def _reserved(asked: Sequence[Asked], elsewhere: Sequence[Asked]) -> list[Asked]:
    """Columns of another table's fields. A copy here is asked for, so that no pattern takes it."""
    patterns = [matcher(each) for each in asked if each.is_pattern]
    names = {fold(each.name) for each in asked}
    paths: set[Path] = {each.path for each in asked}
    return [
        replace(each, optional=True)
        for each in elsewhere
        if any(fits(fold(each.name)) for fits in patterns)
        and fold(each.name) not in names
        and each.path not in paths
        and not each.is_pattern
        and not _is_indicator(each)
    ]


def _is_indicator(column: Asked) -> bool:
    """True and predicted 0/1 columns in two files are often named alike."""
    return column.path == TRUTH and column.kind == "groups"


def _check_not_the_truth(columns: Sequence[Asked]) -> None:
    true = {fold(each.name) for each in columns if each.path == TRUTH}
    for each in columns:
        if is_output(each.path) and fold(each.name) in true:
            complaint = (
                f"is the column {show(each.name)}, and so is y_true. Name the model's column. If "
                "the true labels are in another file, give that as truth_file."
            )
            raise InputError("same_column", complaint, *each.path)
