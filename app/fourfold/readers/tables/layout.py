"""How tables make up a request: one, or the truth in another, or several models in some layout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fourfold.dataset.columns import Column, Labels, Numbers, RowIds
from fourfold.dataset.origin import Origin, TableColumn
from fourfold.errors import InputError, Path, field_name, within
from fourfold.labels import UNNAMED, fold
from fourfold.readers.arrays import check_indexes
from fourfold.readers.decoded import Decoded
from fourfold.readers.request import has_sequences
from fourfold.readers.tables.asking import (
    CLUSTER,
    ID,
    MODEL,
    TRUTH,
    asked_columns,
    is_output,
    with_default_names,
)
from fourfold.readers.tables.columns import Asked
from fourfold.readers.tables.items import repeated_items
from fourfold.readers.tables.join import align, models, order
from fourfold.readers.tables.join.sides import JoinSide
from fourfold.readers.tables.loader import TableLoader, skipped_features
from fourfold.readers.tables.names import file_name
from fourfold.readers.tables.table import (
    DecodedTable,
    File,
    Frame,
    Stack,
    open_stack,
    open_table,
    path_of,
)
from fourfold.readers.tables.where import Condition
from fourfold.report.sections import Source
from fourfold.schemas.base import Schema
from fourfold.schemas.options import Options
from fourfold.schemas.requests import (
    CompareRequest,
    Comparing,
    Given,
    RowsRequest,
    TableComparison,
)
from fourfold.version import __version__

# The fields that are no columns or files, and that `source` lists among its options.
SETTINGS = ("positive_label", "by_position", "separator", "encoding", "truth_sheet", "header")


class Tables(Schema):
    """The tables of a request, and how they are laid out. The forms describe each field."""

    data: object
    truth_file: object = None
    id: str = ""
    truth_id: str = ""
    by_position: bool = False
    model: str = ""
    separator: str = ""
    encoding: str = ""
    sheet: str = ""
    truth_sheet: str = ""
    header: bool | None = None
    positive_label: str = ""

    @property
    def inputs(self) -> list[object]:
        data: Any = self.data
        # An upload is a tuple too, of another type.
        return list(data) if type(data) in (list, tuple) else [data]

    @property
    def paths(self) -> list[str]:
        return [path_of(each) for each in self.inputs]

    @property
    def has_several(self) -> bool:
        return len(self.inputs) > 1 or self.truth_file is not None

    @property
    def joins(self) -> bool:
        return self.has_several or bool(self.model)

    def request(
        self, schema: type[RowsRequest], fields: Mapping[str, Any]
    ) -> tuple[type[RowsRequest], dict[str, Any]]:
        if len(self.inputs) > 1 and not issubclass(schema, Comparing):
            with within("data"):
                self.data = open_stack(self.inputs)
        if len(self.inputs) == 1 and not self.joins:
            with within("data"):
                self.data = table = open_table(self.inputs[0], self.encoding, self.sheet)
            if isinstance(table, File):
                fields = table.request(fields)
        fields = with_default_names(fields)
        if isinstance(fields.get("separator"), str):
            self.separator = fields.pop("separator")  # That of a saved request.
        if schema is CompareRequest and self.separator and not has_sequences(fields):
            fields.setdefault("multilabel", True)
        if schema is CompareRequest and len(self.inputs) > 1:
            fields = models.with_files_named(fields, self.paths)
        if schema is CompareRequest and "models" not in fields:
            return TableComparison, fields
        return schema, fields

    def read(self, named: list[Given], request: RowsRequest) -> Decoded:
        self._check_layout(request)
        self._check_values(named, request)
        loader = self._loader(request.options)
        tables = self._load(loader, named, request)
        holds_lists = any(asked.kind == "tags" for table in tables for asked in table.columns)
        self.refuse_unless(holds_lists, "several labels per row, flatten or entities", "separator")
        sides, model_names = self._sides(tables, request)
        other_order = None
        if self.by_position:
            sides = align.by_position(sides, tables)
            other_order = order.other_order(sides, tables, loader.read_ids)
        elif self.id:
            has_runs = request.cluster is not None
            may_repeat = [has_runs and any(map(is_output, side.columns)) for side in sides]
            options = request.options
            leaves_out_both = bool(options.missing_truth) and options.missing_prediction == "drop"
            may_share_no_id = leaves_out_both and self.truth_file is not None
            sides = align.by_id(sides, tables, may_repeat, may_share_no_id)

        columns, places, differing = _merged(sides, request)
        decoded = Decoded(columns)
        if clusters := decoded.labels(*CLUSTER):
            decoded.columns[CLUSTER] = Numbers(np.where(clusters.missing(), np.nan, clusters.codes))
        if self.id and request.options.mistakes:
            decoded.ids = align.row_ids(sides, tables)
        elif request.options.mistakes and places:
            sent = tables[sides[0].table_index].row_numbers[sides[0].rows]
            decoded.ids = RowIds(len(sent), lambda row: int(sent[row]), sides[-1].place)
        if model_names:
            decoded.models = models.predictions(model_names, request.options)
        origin = replace(self._origin(tables, places), other_order=other_order)
        if request.options.confidence_level and not self.model and CLUSTER not in columns:
            origin = replace(origin, repeated=_repeated_items(loader, origin))
        decoded.origin = origin.noting(skipped_features(tables, differing))
        decoded.source = self._source(tables, places, request)
        return decoded

    def _check_layout(self, request: RowsRequest) -> None:
        count, finds_models = len(self.inputs), isinstance(request, TableComparison)
        if not count:
            raise InputError("invalid_value", "must hold at least one table.", "data")
        models.check_count(count)

        self.refuse_unless(finds_models and count == 1, "a comparison from one long table", "model")
        self.refuse_unless(self.truth_file is not None, "truth_file", "truth_sheet", "truth_id")
        self.refuse_unless(self.id, "id", "truth_id")
        self.refuse_unless(self.joins, "tables to join", "by_position")
        if self.id and self.by_position and not request.options.mistakes:
            complaint = "cannot be combined with id. Leave it out, to join on id."
            raise InputError("conflicting_options", complaint, "by_position")
        if self.joins and not (self.id or self.by_position):
            complaint = (
                "is required, to name the column that the rows are joined on. Or set by_position "
                "to true, if the rows are known to be in the same order."
            )
            raise InputError("missing_field", complaint, "id")

    def _check_values(self, named: list[Given], request: RowsRequest) -> None:
        """Python may give a column's values in place of its name, if one table sets the order."""
        paths = {each.path for each in named}
        finds_models = isinstance(request, TableComparison)
        for column in request.columns():
            needs_name = (
                self.joins or request.options.where or (finds_models and is_output(column.path))
            )
            if needs_name and column.path not in paths:
                complaint = (
                    "must be a column's name when tables are joined, filtered or hold the models."
                )
                raise InputError("invalid_value", complaint, *column.path)
        if isinstance(self.data, Frame):
            columns = {given.path: given.value for given in request.columns()}
            check_indexes({("data",): self.data.frame, **columns})

    def _loader(self, options: Options) -> TableLoader:
        conditions = [
            Condition(name, values, options.label_matching)
            for name, values in (options.where or {}).items()
        ]
        file_options = {"encoding": self.encoding, "sheet": self.sheet}
        may_lack_labels = bool(options.missing_truth and self.id) and not self.by_position
        return TableLoader(
            file_options,
            self.has_several,
            self.truth_sheet,
            self.header,
            conditions,
            may_lack_labels,
        )

    def _load(
        self, loader: TableLoader, named: list[Given], request: RowsRequest
    ) -> list[DecodedTable]:
        has_models_in_columns = self._has_models_in_columns(request)
        if has_models_in_columns and not any(is_output(each.path) for each in named):
            raise models.too_few()
        asked = asked_columns(named, request, self.separator, not has_models_in_columns)
        if has_models_in_columns:
            asked = [replace(each, is_a_model=is_output(each.path)) for each in asked]
        # Only a threshold keeps y_pred from being asked for by default.
        if self.joins and not any(is_output(each.path) for each in asked):
            raise InputError("conflicting_options", "has no effect without y_score.", "threshold")
        if self.model:
            asked.append(Asked(MODEL, self.model, "groups"))
        keys = [Asked(ID, self.id, "ids", optional=self.by_position)] if self.id else []
        inputs = self.inputs
        if isinstance(request, CompareRequest) and len(inputs) > 1:
            files = models.files_of([m.name for m in request.models], self.paths, request.options)
            inputs = [inputs[file] for file in files]
        return loader.load(self.truth_file, inputs, asked, keys, self.truth_id)

    def _has_models_in_columns(self, request: RowsRequest) -> bool:
        return isinstance(request, TableComparison) and len(self.inputs) == 1 and not self.model

    def _sides(
        self, tables: list[DecodedTable], request: RowsRequest
    ) -> tuple[list[JoinSide], list[str]]:
        """What is to be joined, and the names of any models that the tables settle."""
        tables = list(tables)
        count = len(self.inputs)
        names: list[str] = []
        if self._has_models_in_columns(request):
            tables[-1], names = models.in_columns(tables[-1])
            if any("*" in str(each.value) for each in request.columns() if is_output(each.path)):
                models.check_order(names, names, request.options)
        elif isinstance(request, TableComparison) and not request.is_multilabel:
            for table in tables[-count:]:
                models.check_one_label_column(table)
        sides = [JoinSide.of(table, index, self.has_several) for index, table in enumerate(tables)]
        if names or not isinstance(request, TableComparison):
            return sides, names

        truth, sides = sides[:-count], sides[-count:]
        if self.model:
            sides, names = models.in_rows(sides[0], request.options)
        else:
            names = models.of_files(self.paths)
            models.check_order(names, self.paths, request.options)
        return truth + [side.as_model(index) for index, side in enumerate(sides)], names

    def _origin(self, tables: Sequence[DecodedTable], places: Mapping[Path, TableColumn]) -> Origin:
        used = {fold(a.name) for table in tables for a in table.columns if not a.may_be_skipped}
        findings = {code: text for table in tables for code, text in table.findings.items()}
        return Origin(
            columns=places,
            unused=frozenset(fold(name) for table in tables for name in table.header) - used,
            positive_label=self.positive_label,
            findings=findings,
        )

    def _source(
        self,
        tables: Sequence[DecodedTable],
        places: Mapping[Path, TableColumn],
        request: RowsRequest,
    ) -> Source:
        columns: dict[str, str | list[str]] = {
            field_name(path): column.names[0] if len(column.names) == 1 else list(column.names)
            for path, column in places.items()
        }
        columns |= self.model_dump(include={"id", "truth_id", "model"}, exclude_defaults=True)
        options = self.model_dump(include=set(SETTINGS), exclude_defaults=True)
        if isinstance(request, CompareRequest):
            own = {"name", "threshold", "score_kind"}
            options["models"] = [
                m.model_dump(include=own, exclude_none=True) for m in request.models
            ]

        sources = [table.read_from for table in tables]
        truth_file = None if self.truth_file is None else file_name(sources.pop(0).name)
        files = (f for s in sources for f in (s.tables if isinstance(s, Stack) else [s]))
        names = [file_name(file.name) for file in files]
        sheets = [table.sheet for table in tables if table.sheet]
        return Source(
            files=list(filter(None, names)),
            truth_file=truth_file or None,
            sheet=sheets[-1] if sheets else None,
            columns=columns,
            options=options,
            version=__version__,
        )


def _repeated_items(loader: TableLoader, origin: Origin) -> tuple[str, int, int] | None:
    """In the first table, which holds the truth."""
    table = loader.tables[0]
    y_true = next((own for asked, own in table.columns.items() if asked.path == TRUTH), None)
    if not isinstance(y_true, Labels):
        return None
    unused = [name or UNNAMED for name in table.header if fold(name) in origin.unused]
    return repeated_items(y_true, unused, partial(loader.read_ids, 0))


def _merged(
    sides: Sequence[JoinSide], request: RowsRequest
) -> tuple[dict[Path, Column], dict[Path, TableColumn], list[str]]:
    """One column per field, where each came from, and the features on which the sides differ."""
    columns = {}
    places = {}
    differing = []
    for path in dict.fromkeys(path for side in sides for path in side.columns):
        holders = [side for side in sides if path in side.columns]
        try:
            columns[path], place = align.coalesce(path, holders)
        except InputError:
            is_found_by_pattern = path[0] == "features" and path[1] not in (request.features or ())
            if not is_found_by_pattern:
                raise
            differing.append(str(path[1]))
        else:
            places[path] = TableColumn(holders[0].names[path], place)
    return columns, places, differing
