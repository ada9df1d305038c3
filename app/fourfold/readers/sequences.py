"""Decoded rows that each hold a list of tags, as a row per token or per span."""

from collections.abc import Mapping, Sized
from dataclasses import replace

import numpy as np

from fourfold.dataset.columns import Column, Labels, Numbers, RowIds
from fourfold.errors import InputError, Path
from fourfold.metrics.counts import Codes
from fourfold.readers.decoded import Decoded
from fourfold.schemas.roles import OUTPUT_ROLES, role_name

TRUTH, CLUSTER = ("y_true",), ("cluster",)


def tag_columns(decoded: Decoded) -> dict[Path, Labels]:
    """The truth first, and then each model's. Their rows are checked to be equally long."""
    truth = decoded.labels(*TRUTH)
    assert truth is not None and truth.lengths is not None
    columns: dict[Path, Sized] = dict(decoded.columns)
    if decoded.ids:
        columns["id",] = decoded.ids
    tags: dict[Path, Labels] = {TRUTH: truth}
    for path, column in columns.items():
        if len(column) != len(truth):
            complaint = f"has {len(column):,} rows but y_true has {len(truth):,}."
            raise InputError("length_mismatch", complaint, *path)
        if role_name(path) not in ("y_true", "y_pred"):
            continue
        if not isinstance(column, Labels) or column.lengths is None:
            raise InputError("wrong_columns", "must be one column of lists.", *path)
        if (differs := column.lengths != truth.lengths).any():
            row = int(differs.argmax())
            complaint = f"has {column.lengths[row]:,} tags where y_true has {truth.lengths[row]:,}."
            raise InputError("length_mismatch", complaint, *path, row)
        tags[path] = column
    return tags


def per_token(decoded: Decoded, needs_clusters: bool) -> Decoded:
    with decoded.origin.placing():
        tags = tag_columns(decoded)
    for path in decoded.columns.keys() - tags:
        if role_name(path) in OUTPUT_ROLES:
            complaint = "cannot be flattened in a table. Send arrays, or a row per token."
            raise InputError("conflicting_options", complaint, *path)
    tokens = {path: replace(column, lengths=None, header=None) for path, column in tags.items()}
    if not len(tokens[TRUTH]):
        raise InputError("empty_input", "holds only empty lists.", *TRUTH)
    rows = in_new_rows(decoded, tokens, tags[TRUTH].rows(), needs_clusters)
    if rows.ids and not (decoded.source and "id" in decoded.source.columns):
        # As in arrays, a token goes by its place among all.
        rows.ids = replace(rows.ids, of_row=int)
    return rows


def in_new_rows(
    decoded: Decoded, own: Mapping[Path, Column], sentence: Codes, needs_clusters: bool
) -> Decoded:
    """Besides its `own` columns, each new row has those of the sentence that it comes from."""
    columns = {path: c[sentence] for path, c in decoded.columns.items() if path not in own}
    if needs_clusters:
        columns.setdefault(CLUSTER, Numbers(sentence.astype(np.float64)))
    sent = decoded.ids or RowIds(0, int)
    place = sent.place
    ids = RowIds(
        len(sentence),
        lambda row: sent.of_row(int(sentence[row])),
        place and (lambda row: place(int(sentence[row]))),
    )
    origin = replace(decoded.origin, numbers_rows=False)
    return replace(decoded, columns={**own, **columns}, ids=ids, origin=origin)
