"""The Python API. Its calls are the same whether they run here or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from fourfold.errors import InputError
from fourfold.operations import COMPARE, COUNTS, EVALUATE, MULTILABEL, OPERATIONS, Operation
from fourfold.readers.advice import advised
from fourfold.readers.arrays import is_a
from fourfold.readers.class_names import about_class_names, with_class_names
from fourfold.readers.decoded import ColumnSource
from fourfold.readers.fields import columns_of
from fourfold.readers.flatten import with_flat_columns
from fourfold.readers.keywords import as_mapping, named_columns, plain
from fourfold.readers.repeats import as_counted_rows, may_be_counted
from fourfold.readers.request import has_sequences, holds_tags
from fourfold.report.replies import GlossaryEntry
from fourfold.report.reports import ComparisonReport, Reply, Report
from fourfold.schemas.base import validate
from fourfold.schemas.help import with_keywords
from fourfold.schemas.options import Json, Number, OptionKeywords
from fourfold.schemas.roles import ROLES
from fourfold.services import glossary as registry
from fourfold.services.evaluate import scores_alone

Result = TypeVar("Result", bound=Reply)
Column = object
"""A list, an array or a series with a value per row. With `data`, also a column's name."""
TABLE_KEYWORDS = (
    "data",
    "truth_file",
    "id",
    "truth_id",
    "by_position",
    "model",
    "separator",
    "encoding",
    "sheet",
    "truth_sheet",
    "header",
)


class ClassKeywords(OptionKeywords, total=False):
    class_names: Iterable[str] | Mapping[Any, str] | None


class RowKeywords(ClassKeywords, total=False):
    """For type checkers, which cannot read `ROLES`. A test keeps the two in step."""

    score_labels: Column
    sample_weight: Column
    count: Column
    cluster: Column
    strata: Column
    slices: Mapping[str, Column] | Sequence[str] | None
    features: Mapping[str, Column] | Column | None
    raters: Mapping[str, Column] | Column | None
    data: object
    truth_file: object
    id: Column
    truth_id: str
    by_position: bool
    header: bool
    model: str
    encoding: str
    sheet: str
    truth_sheet: str


class Evaluator(ABC):
    @abstractmethod
    def _run(
        self, operation: Operation[Result], fields: Json, table: ColumnSource | None
    ) -> Result: ...

    def evaluate(
        self,
        y_true: Column = None,
        y_pred: Column = None,
        *,
        y_score: Column = None,
        y_confidence: Column = None,
        **options: Unpack[RowKeywords],
    ) -> Report:
        """The confusion matrix and its scores, from predicted labels, scores or both.

        A column is a list, a NumPy or Arrow array, or a pandas or Polars series. With `data` (a
        table, or a file's path) it may be a name. Bad input raises `InputError`.
        """
        outputs = {"y_pred": y_pred, "y_score": y_score, "y_confidence": y_confidence}
        return self._call(EVALUATE, {"y_true": y_true, **outputs, **options})

    def evaluate_multilabel(
        self,
        y_true: Column = None,
        y_pred: Column = None,
        *,
        y_score: Column = None,
        **options: Unpack[RowKeywords],
    ) -> Report:
        """The scores of rows with several labels each: lists or sets, or an array of 0s and 1s."""
        columns = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}
        return self._call(MULTILABEL, columns | dict(options))

    def compare(
        self,
        y_true: Column = None,
        models: Mapping[str, object] | Sequence[Json] | None = None,
        *,
        y_pred: str | Sequence[str] | None = None,
        y_score: str | Sequence[str] | None = None,
        y_confidence: str | None = None,
        **options: Unpack[RowKeywords],
    ) -> ComparisonReport:
        """Each challenger against the champion, which is the first unless `champion` names it.

        `models` maps a name to predicted labels, or to fields such as `{"y_score": scores}`.
        Beside a table per model, it has an entry for each. Without it, the models are found
        in `data`, whose columns the other arguments name.
        """
        models = as_mapping(models)
        if isinstance(models, Mapping):
            models = [_model_entry(name, given) for name, given in models.items()]
        outputs = {"y_pred": y_pred, "y_score": y_score, "y_confidence": y_confidence}
        named = {field: plain(names) for field, names in outputs.items() if names is not None}
        given = {} if models is None else {"models": models}
        return self._call(COMPARE, {"y_true": y_true, **given, **named, **options})

    def evaluate_counts(
        self,
        *,
        tp: Number | None = None,
        fp: Number | None = None,
        fn: Number | None = None,
        tn: Number | None = None,
        matrices: Sequence[object] | None = None,
        **options: Unpack[OptionKeywords],
    ) -> Report:
        """The report from the four counts, or from matrices that are added up by label."""
        counts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "matrices": matrices}
        return self._run(COUNTS, plain(counts | dict(options)), None)

    def _call(self, operation: Operation[Result], fields: dict[str, Any]) -> Result:
        if fields.get("class_names") is None:
            fields.pop("class_names", None)
            return self._call_by_labels(operation, fields)
        has_tags = operation.request is MULTILABEL.request or bool(fields.get("multilabel"))
        has_tags |= operation is COMPARE and holds_tags(fields)
        with about_class_names(fields):
            return self._call_by_labels(operation, with_class_names(fields, has_tags))

    def _call_by_labels(self, operation: Operation[Result], fields: dict[str, Any]) -> Result:
        layout = _pop_table_keywords(fields)
        if layout and "data" not in layout:
            raise InputError("conflicting_options", "has no effect without data.", min(layout))
        fields |= named_columns(fields, may_be_names=bool(layout))
        if layout:
            from fourfold.readers.tables.layout import Tables

            fields |= {name: _as_names(fields[name]) for name in ROLES if name in fields}
            return self._run(operation, plain(fields), validate(Tables, layout))

        fields = plain(fields)
        if has_sequences(fields):
            return self._run_on_arrays(operation, fields)
        try:
            return self._run_on_arrays(operation, fields)
        except InputError as error:
            raise advised(error, columns_of(fields)) from None

    def _run_on_arrays(self, operation: Operation[Result], fields: Json) -> Result:
        rows = with_flat_columns(fields, may_be_counted(fields))
        rows = as_counted_rows(rows) or rows
        if rows.get("count") is not fields.get("count"):
            # A refusal should name the row as it was sent, so it is left to the rows themselves.
            with suppress(InputError):
                return self._run(operation, rows, None)
            rows = fields
        return self._run(operation, rows, None)


def _pop_table_keywords(fields: dict[str, Any]) -> dict[str, Any]:
    """Take out the keywords that give the tables and say how to read them."""
    layout = {}
    for name in TABLE_KEYWORDS:
        # An id that is not a column's name holds the ids themselves, like any other column.
        if name == "id" and not isinstance(fields.get(name), str):
            continue
        if name == "separator" and "data" not in layout and has_sequences(fields):
            continue
        if (value := fields.pop(name, None)) is not None:
            layout[name] = value
    return layout


def _model_entry(name: str, given: object) -> Json:
    """An entry of `models`, from a model's fields or from just its predicted labels."""
    if isinstance(given, Mapping):
        return {"name": name, **given}
    return {"name": name, "y_pred": given}


def _as_names(value: Any) -> Any:
    """Part of a frame's header, such as `frame.columns[2:]`, as a list."""
    may_be_names = isinstance(value, tuple) or is_a(value, "pandas", "Index")
    return list(value) if may_be_names and all(isinstance(v, str) for v in value) else value


class Local(Evaluator):
    def _run(
        self, operation: Operation[Result], fields: Json, table: ColumnSource | None
    ) -> Result:
        return operation.job(fields, table).run()


def glossary() -> dict[str, GlossaryEntry]:
    """Each score by its name: its aliases, formula, meaning, range and which way is better."""
    return {entry["name"]: entry for entry in registry.glossary()["scores"]}


def scores_of(fields: dict[str, Any], is_multilabel: bool = False) -> Report:
    """A report with the scores and nothing else."""
    return _local._call(_FOR_TAG_SCORES if is_multilabel else _FOR_SCORES, fields)


_FOR_SCORES, _FOR_TAG_SCORES = (replace(o, service=scores_alone) for o in (EVALUATE, MULTILABEL))
for _operation in OPERATIONS.values():
    _method = getattr(Evaluator, _operation.name)
    _method.__doc__ = with_keywords(_method, _operation.request)
_local = Local()
evaluate = _local.evaluate
evaluate_multilabel = _local.evaluate_multilabel
evaluate_counts = _local.evaluate_counts
compare = _local.compare
