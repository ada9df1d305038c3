"""A report on rows that come in batches, as in a training loop."""

from collections.abc import Mapping, Sized
from typing import Any, Self, Unpack

from fourfold.calls import ClassKeywords, Column
from fourfold.errors import InputError, Path, field_name, shorten, show_some
from fourfold.metrics.tally import PIECE
from fourfold.operations import EVALUATE, MULTILABEL, Operation
from fourfold.readers.arrays import check_indexes
from fourfold.readers.batches import (
    COUNT,
    Y_TRUE,
    Batch,
    Joined,
    Kinds,
    distinct_rows,
    forms_of,
    joined,
    read_batch,
)
from fourfold.readers.class_names import about_class_names, with_class_names
from fourfold.readers.fields import columns_of, with_columns
from fourfold.readers.flatten import CLUSTER, flattened, needs_clusters, refuse_one_hot
from fourfold.readers.keywords import named_columns, plain
from fourfold.report.reports import Report
from fourfold.schemas.base import validate
from fourfold.schemas.options import Json, Options
from fourfold.schemas.requests import RowsRequest
from fourfold.schemas.roles import ROLES

# A batch takes at least as much memory as this many rows, however few it holds.
ROWS_PER_BATCH = 64


class Accumulator:
    """Collects batches of rows. Its report is that of `evaluate` on all of them.

    It takes the options of `evaluate`, copies what it keeps, and can be pickled. While rows hold
    only labels and groups, it keeps each distinct row once, with its count.
    """

    _items = 0
    """With `flatten`, how many images or sentences have been numbered as clusters."""

    _multilabel = False

    def __init__(self, **options: Unpack[ClassKeywords]) -> None:
        flatten = bool(options.pop("flatten", False))
        self._multilabel = bool(options.pop("multilabel", False))
        if flatten and self._multilabel:
            raise InputError(
                "conflicting_options", "cannot be combined with multilabel.", "flatten"
            )
        self._flatten, self._options = flatten, _checked(options, self._operation)
        self.reset()

    @property
    def _operation(self) -> Operation[Report]:
        return MULTILABEL if self._multilabel else EVALUATE

    def reset(self) -> None:
        """Forget the rows, as at the end of an epoch. The options stay."""
        self._items = 0
        self._kinds: Kinds = {}
        self._forms: dict[Path, str] = {}
        self._batches: list[Batch] = []
        self._counts_rows = False
        self._rows_to_go = PIECE
        """Until the identical rows are next counted together."""

    def update(
        self,
        y_true: Column,
        y_pred: Column = None,
        *,
        y_score: Column = None,
        sample_weight: Column = None,
        slices: Mapping[str, Column] | Column = None,
        **others: Column,
    ) -> None:
        """Add a batch, with any columns of `evaluate`. If it is refused, nothing changes."""
        for name in others:
            if name == "raters":
                raise InputError(
                    "conflicting_options", "cannot come in batches. Call evaluate.", name
                )
            if name not in ROLES and name != "id":
                complaint = "is not a column. Give options to Accumulator(…), or to report(…)."
                raise InputError("unknown_field", complaint, name)
        fields = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score, **others}
        fields |= {"sample_weight": sample_weight, "slices": slices}
        columns = columns_of(fields | named_columns(fields))
        check_indexes(columns)
        numbers_items = self._numbers_items(columns)
        if self._flatten:
            refuse_one_hot(columns, self._options.get("accept", ()))
            columns = flattened(columns, self._items if numbers_items else None)
        if columns and all(map(_is_empty, columns.values())):
            return
        kinds, counts_rows = self._kinds, self._counts_rows
        if kinds:
            self._check_same_columns(columns)
        else:
            kinds = self._kinds_of(columns, self._options)
            counts_rows = _can_count(kinds, self._options)
        # Clusters stay apart, but within a batch their identical rows can still be counted.
        unclustered = {path: kind for path, kind in kinds.items() if path != CLUSTER}
        batch = read_batch(columns, kinds, counts_rows or _can_count(unclustered, self._options))
        self._add([batch], kinds, forms_of(batch, kinds), counts_rows)
        if numbers_items and CLUSTER in batch:
            self._items = int(batch[CLUSTER].max()) + 1

    def merge(self, other: "Accumulator") -> Self:
        """Add the rows of another, such as that of another process. It stays as it is."""
        if not isinstance(other, Accumulator):
            raise InputError(
                "invalid_value", "must be an Accumulator. Give rows to update.", "other"
            )
        own, theirs = self._settings(), other._settings()
        for name in own:
            if own[name] != theirs[name]:
                complaint = "differs between the two accumulators. Give both the same options."
                raise InputError("conflicting_options", complaint, name)
        if not other._batches:
            return self
        batches = list(other._batches)
        if self._kinds:
            self._check_same_columns(other._kinds)
            if bool(self._items) != bool(other._items):
                raise _clusters_differ()
        if other._items:
            batches = [batch | {CLUSTER: batch[CLUSTER] + self._items} for batch in batches]
        self._add(batches, other._kinds, other._forms, other._counts_rows)
        self._items += other._items
        return self

    def report(self, **options: Unpack[ClassKeywords]) -> Report:
        """The report on the rows so far. Options replace the accumulator's, for this report."""
        if not self._batches:
            raise InputError("empty_input", "There are no rows yet. Call update first.")
        chosen = _checked({**self._options, **options}, self._operation)
        whole = joined(self._batches, self._kinds)
        if self._counts_rows:
            whole = distinct_rows(whole)
            # So the next report joins only the batches that come after this one.
            self._batches = [whole]
        is_counted = self._counts_rows or (COUNT in whole and COUNT not in self._kinds)
        self._check_still_possible(chosen, is_counted)
        if self._items and not needs_clusters(with_columns(chosen, whole)):
            del whole[CLUSTER]
        source = Joined(whole, is_counted)

        fields = with_columns(chosen, source.values())
        if self._multilabel and whole[Y_TRUE].header is not None:
            fields.setdefault("format", "indicators")
        fields = with_class_names(fields, self._multilabel)
        if self._flatten:
            fields["flatten"] = True
        with about_class_names(chosen):
            return self._operation.job(fields, source).run()

    def _add(
        self, batches: list[Batch], kinds: Kinds, forms: dict[Path, str], counts_rows: bool
    ) -> None:
        for path, form in forms.items():
            if (earlier := self._forms.get(path, form)) != form:
                complaint = f"holds {shorten(form, 200)}, but earlier held {shorten(earlier, 200)}."
                code = "wrong_columns" if kinds[path] == "scores" else "mixed_labels"
                raise InputError(code, f"{complaint} Send every batch in one form.", *path)
        rows_to_go = self._rows_to_go
        for batch in batches:
            rows_to_go -= max(len(batch[Y_TRUE]), ROWS_PER_BATCH)
        if counts_rows and rows_to_go < 0:
            counted = distinct_rows(joined([*self._batches, *batches], kinds))
            # Waiting for as many rows again keeps the work per row constant.
            self._batches, rows_to_go = [counted], max(PIECE, len(counted[Y_TRUE]))
        else:
            self._batches += batches
        self._kinds, self._counts_rows, self._rows_to_go = kinds, counts_rows, rows_to_go
        self._forms |= forms

    def _numbers_items(self, columns: Mapping[Path, object]) -> bool:
        """Whether each image or sentence of the next batch is to be a cluster."""
        if self._items and CLUSTER in columns:
            raise _clusters_differ()
        if self._kinds:
            return self._items > 0
        is_tested = needs_clusters(with_columns(self._options, columns))
        return self._flatten and is_tested and CLUSTER not in columns

    def _settings(self) -> dict[str, object]:
        own: dict[str, object] = {"flatten": self._flatten, "multilabel": self._multilabel}
        own["class_names"] = self._options.get("class_names")
        return vars(validate(Options, _without_names(self._options))) | own

    def _kinds_of(self, columns: Mapping[Path, Any], options: Json) -> Kinds:
        request = validate(self._operation.request, with_columns(_without_names(options), columns))
        assert isinstance(request, RowsRequest)
        kinds = {given.path: given.kind for given in request.columns()}
        if not kinds.keys() & {("y_pred",), ("y_score",)}:
            raise InputError("missing_field", "is required, unless y_score is sent.", "y_pred")
        return kinds

    def _check_same_columns(self, columns: Mapping[Path, object]) -> None:
        if columns.keys() != self._kinds.keys():
            odd = min(columns.keys() ^ self._kinds.keys(), key=field_name)
            earlier = show_some([field_name(path) for path in self._kinds])
            complaint = f"must be in every batch or in none. The earlier ones had {earlier}."
            raise InputError("conflicting_options", complaint, *odd)

    def _check_still_possible(self, options: Json, is_counted: bool) -> None:
        """Some options decide how the rows are kept."""
        complaint = "must be given to Accumulator(…), before the rows are added."
        kinds = {path: kind for path, kind in self._kinds.items() if path != CLUSTER}
        if self._kinds_of(dict.fromkeys(kinds, ()), options) != kinds:
            raise InputError("conflicting_options", complaint, "buckets")
        if bool(options.get("entities")) != bool(self._options.get("entities")):
            raise InputError("conflicting_options", complaint, "entities")
        if is_counted and options.get("mistakes"):
            raise InputError("conflicting_options", complaint, "mistakes")
        lacks_items = self._flatten and not needs_clusters(self._options)
        if lacks_items and CLUSTER not in self._kinds and needs_clusters(options):
            name = "confidence_level" if options.get("confidence_level") else "missing_truth"
            raise InputError("conflicting_options", complaint, name)


def _clusters_differ() -> InputError:
    return InputError("conflicting_options", "must be in every batch or in none.", *CLUSTER)


def _checked(options: Mapping[str, object], operation: Operation[Report]) -> dict[str, Any]:
    """A copy of the options, as JSON would hold them."""
    for name in options:
        if name in ROLES or name == "id":
            raise InputError("unknown_field", "is a column. Give it to update(…).", name)
    known = {*operation.request.takes, "class_names"} - {"flatten", "separator"}
    given = operation.request.given(plain(options), sorted(known))
    for outcome in validate(Options, _without_names(given)).cost_columns:
        complaint = "must be one number here. For a price per row, call evaluate."
        raise InputError("invalid_value", complaint, "costs", outcome)
    return given


def _without_names(options: Json) -> Json:
    return {name: value for name, value in options.items() if name != "class_names"}


def _can_count(kinds: Kinds, options: Json) -> bool:
    """Whether identical rows may be kept as one. `mistakes` lists rows one by one."""
    are_labels = all(kind in ("labels", "groups") or path == COUNT for path, kind in kinds.items())
    return are_labels and not options.get("mistakes")


def _is_empty(column: object) -> bool:
    return isinstance(column, Sized) and getattr(column, "ndim", 1) > 0 and not len(column)
