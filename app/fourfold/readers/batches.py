"""Rows that come in batches: each copied as it comes, and all joined when they are wanted."""

import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from fourfold.dataset.checks import check_amounts
from fourfold.dataset.columns import Column, Labels, Numbers, squeezed
from fourfold.dataset.groups import crossings
from fourfold.dataset.origin import Origin
from fourfold.errors import InputError, Path, show_some, within
from fourfold.metrics.tally import sum_by
from fourfold.readers.advice import advised
from fourfold.readers.arrays import (
    arrow_errors_refused,
    decode_array,
    described_cells,
    plain_column,
)
from fourfold.readers.decoded import ColumnSource, Decoded
from fourfold.readers.flatten import concatenated
from fourfold.readers.ids import decode_clusters
from fourfold.readers.label_lists import checked_labels
from fourfold.readers.repeats import counted_rows
from fourfold.readers.tensors import unwrapped
from fourfold.record import record
from fourfold.schemas.requests import Given, Kind, RowsRequest

Batch = dict[Path, Any]
"""Its columns, each decoded or as yet an array."""
Kinds = Mapping[Path, Kind]

Y_TRUE, COUNT = ("y_true",), ("count",)
# What these hold is judged on all rows, such as whether two rows share a cluster.
IDS, DESCRIBED = ("clusters", "ids"), ("dates", "features")
# Arrays of these types need no check by themselves, so many are decoded at once.
SAFE_TYPES = {"labels": "biu", "groups": "biu", "clusters": "iu", "scores": "iuf", "amounts": "iuf"}


def read_batch(columns: Mapping[Path, Any], kinds: Kinds, counts_rows: bool) -> Batch:
    """A checked copy. With `counts_rows`, a long one may come back as its distinct rows."""
    batch: Batch = {}
    for path, value in columns.items():
        try:
            batch[path] = _read(value, kinds[path])
        except InputError as error:
            raise advised(error.moved(*path, *error.path), columns) from None
    rows = len(batch[Y_TRUE])
    for path, column in batch.items():
        if len(column) != rows:
            complaint = f"has {len(column)} rows but y_true has {rows}."
            raise InputError("length_mismatch", complaint, *path)
    if counts_rows and COUNT in batch:
        # In a sum, a negative count or a fraction could hide.
        with within(*COUNT):
            check_amounts(_numbers([batch[COUNT]], "amounts").values, whole=True)
    if counts_rows and (counted := counted_rows(batch)):
        return counted
    return {path: _copied(column) for path, column in batch.items()}


def _read(value: Any, kind: Kind) -> Any:
    value = unwrapped(value)
    if kind in ("labels", "groups") and type(value) is list and value and type(value[0]) is int:
        # Packing refuses all but integers, and is far quicker than the rules for labels.
        with suppress(struct.error):
            return np.frombuffer(struct.pack(f"{len(value)}q", *value), np.int64)
    if type(value) is np.ndarray and value.dtype.kind in SAFE_TYPES.get(kind, ""):
        has_columns = kind == "scores" and value.ndim == 2 and value.shape[1] > 1
        if (value.ndim == 1 or has_columns) and value.dtype.isnative:
            return value
    with arrow_errors_refused():
        if kind in DESCRIBED:
            return described_cells(value)
        if kind in IDS:
            decode_clusters(value)
            return plain_column(value)
        return squeezed(decode_array(value, kind))


def _copied(column: Any) -> Any:
    """Even a decoded column may share the memory that its caller is about to fill again."""
    if isinstance(column, np.ndarray | list):
        return column.copy()
    if isinstance(column, Labels):
        return replace(column, codes=column.codes.copy())
    if isinstance(column, Numbers):
        return replace(column, values=column.values.copy())
    import pyarrow as pa

    return pa.concat_arrays(getattr(column, "chunks", [column]))


def forms_of(batch: Batch, kinds: Kinds) -> dict[Path, str]:
    """In words, what the batches must agree on. A column of missing labels agrees with any."""
    forms = {}
    for path, kind in kinds.items():
        column = batch[path]
        if kind == "scores":
            forms[path] = _form_of_scores(column)
        elif isinstance(column, Labels) and column.header is not None and kind == "tags":
            forms[path] = f"the 0/1 columns {show_some(column.header, len(column.header))}".strip()
        elif isinstance(column, Labels):
            for label in column.values:
                if label is not None:
                    forms[path] = "text" if isinstance(label, str) else "numbers"
                    break
        elif kind in ("labels", "groups"):
            forms[path] = "numbers"
    return forms


def _form_of_scores(column: Any) -> str:
    if isinstance(column, Numbers):
        if column.header:
            return f"the columns {show_some(column.header, len(column.header))}"
        column = column.values
    return "one number per row" if column.ndim == 1 else f"{column.shape[1]} unnamed columns"


def joined(batches: Sequence[Batch], kinds: Kinds) -> Batch:
    """One batch of all their rows. Beside counted rows, any other counts as one."""
    whole = {}
    for path, kind in kinds.items():
        if path != COUNT:
            with within(*path):
                whole[path] = _joined([batch[path] for batch in batches], kind)
    if any(COUNT in batch for batch in batches):
        counts = [each[COUNT] if COUNT in each else np.ones(len(each[Y_TRUE])) for each in batches]
        whole[COUNT] = _numbers(counts, "amounts")
    return whole


def _joined(parts: list[Any], kind: Kind) -> Any:
    if kind in IDS:
        return concatenated(parts)
    if kind in DESCRIBED:
        import pyarrow as pa

        if len({part.type for part in parts}) == 1:
            return pa.chunked_array(parts)
        return [value for part in parts for value in part.to_pylist()]
    return _numbers(parts, kind) if kind in ("scores", "amounts") else _labels(parts, kind)


def _decoded(parts: list[Any], kind: Kind) -> list[Any]:
    """Each run of arrays of one type is decoded as one."""
    columns: list[Column] = []
    for dtype, group in groupby(parts, lambda part: type(part) is np.ndarray and part.dtype.char):
        run = list(group)
        columns += [decode_array(np.concatenate(run), kind)] if dtype else run
    return columns


def _numbers(parts: list[Any], kind: Kind) -> Numbers:
    columns: list[Numbers] = _decoded(parts, kind)
    if len(columns) == 1:
        return columns[0]
    return replace(columns[0], values=concatenated([column.values for column in columns]))


def _labels(parts: list[Any], kind: Kind) -> Labels:
    columns: list[Labels] = _decoded(parts, kind)
    first = columns[0]
    if len(columns) == 1:
        return first
    # Each part's values are listed anew, and the rules for labels then merge the equal ones.
    values = [value for column in columns for value in column.values]
    starts = accumulate((len(column.values) for column in columns), initial=0)
    code_type = np.min_scalar_type(len(values))
    codes = [each.codes.astype(code_type) + at for each, at in zip(columns, starts, strict=False)]
    whole = Labels(np.concatenate(codes), values)
    if kind == "tags":
        lengths = np.concatenate([column.lengths for column in columns])
        whole = replace(whole, lengths=lengths, header=first.header)
    # As in pandas.concat, an order of categories holds only if all parts have it.
    if len({(column.categories, column.ordinal) for column in columns}) == 1:
        whole = replace(whole, categories=first.categories, ordinal=first.ordinal)
    return checked_labels(whole, kind == "groups")


def distinct_rows(batch: Batch) -> Batch:
    """A joined batch of labels as its distinct rows, each with its count."""
    columns = {path: column for path, column in batch.items() if path != COUNT}
    examples, codes = crossings(list(columns.values()))
    counts = sum_by(codes, len(examples), batch[COUNT].values if COUNT in batch else None)
    return {path: column[examples] for path, column in columns.items()} | {COUNT: Numbers(counts)}


@record
class Joined(ColumnSource):
    """The source of a request whose decoded columns are in a joined batch."""

    batch: Batch
    is_counted: bool

    def values(self) -> dict[Path, Any]:
        """For the request: a name in place of each column that is decoded already."""
        return {
            path: "decoded" if isinstance(column, Labels | Numbers) else column
            for path, column in self.batch.items()
        }

    def read(self, named: list[Given], request: RowsRequest) -> Decoded:
        columns = {given.path: self.batch[given.path] for given in named}
        return Decoded(columns, Origin(numbers_rows=not self.is_counted))
