"""The request that carries counts in place of rows."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from fourfold.errors import InputError
from fourfold.labels import EXACT_IN_FLOAT
from fourfold.schemas.base import NUMBER, NUMBERS, LabelList, Schema, array_of, taken_by
from fourfold.schemas.options import Axis, Options
from fourfold.schemas.requests import FOR_ONE_LABEL, Request
from fourfold.schemas.shapes import NOT_FOR_COUNTS, USUAL_COUNTS

FOUR_COUNTS = ("tn", "fp", "fn", "tp")


def _int_if_whole(value: object) -> object:
    """JSON has one kind of number, so 70.0 is as good a count as 70."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Count = Annotated[int, Field(ge=0, le=EXACT_IN_FLOAT), BeforeValidator(_int_if_whole)]
NumberRows = Annotated[object, array_of(NUMBERS)]


class MatrixInput(Schema):
    """A `confusion_matrix` as reports return it, or just `rows`, `labels` and `counts`."""

    rows: Axis
    """What the rows are. Required, because both layouts are widely taught."""
    columns: Axis | None = None
    """What the columns are: the opposite of `rows`."""
    labels: LabelList
    """The classes, in the order of the rows and of the columns."""
    counts: NumberRows = None
    """The square table of counts."""
    cells: NumberRows = None
    """In place of `counts`: a list of `[row index, column index, count]`."""
    unanswered: Annotated[object, array_of(NUMBER)] = None
    """For each true class, the rows that had no predicted label."""
    normalized: Any = None
    """Accepted so that a report's matrix can be sent back as it is. Only counts are merged."""
    weighted: bool = False
    """Built with `sample_weight`. Only such a matrix may hold fractions."""
    partial: bool = False
    """Cut by a `labels` subset. Such a matrix is refused."""

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if self.partial:
            complaint = (
                "is true: a labels subset cut rows from this matrix, so its scores would be wrong. "
                "Evaluate the rows without the subset, and apply labels when merging."
            )
            raise InputError("partial_matrix", complaint, "partial")
        if self.columns == self.rows:
            raise InputError("invalid_matrix", "must be the opposite of rows.", "columns")
        if (self.counts is None) == (self.cells is None):
            raise InputError("invalid_matrix", "needs either counts or cells.")
        return self


class CountsRequest(Request):
    """Either `tp`, `fp`, `fn` and `tn`, or `matrices` to add up by label.

    The four counts are those of `positive_label`, and `labels` names the other class.
    """

    tp: Count | None = None
    """True positives: positive, and predicted so."""
    fp: Count | None = None
    """False positives: negative, but predicted positive."""
    fn: Count | None = None
    """False negatives: positive, but predicted negative."""
    tn: Count | None = None
    """True negatives: negative, and predicted so."""
    matrices: list[MatrixInput] | None = Field(
        None, min_length=1, max_length=10_000, fail_fast=True
    )
    """Matrices to add up by label, whatever their order, label sets and `rows`."""

    takes = (*FOR_ONE_LABEL, *taken_by("counts", Options))
    misplaced = NOT_FOR_COUNTS
    usual = USUAL_COUNTS

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        for name in self.options.cost_columns:
            complaint = "must be one number, since counts have no rows to price one by one."
            raise InputError("invalid_value", complaint, "costs", name)
        matrices = self.matrices or []
        for name in FOUR_COUNTS:
            if matrices and getattr(self, name) is not None:
                raise InputError("conflicting_options", "cannot be combined with matrices.", name)
            if not matrices and getattr(self, name) is None:
                complaint = "is required. Send all of tp, fp, fn and tn, or send matrices."
                raise InputError("missing_field", complaint, name)
        for index, matrix in enumerate(matrices):
            if matrix.weighted != matrices[0].weighted:
                complaint = "differs from the first matrix. Weights and row counts do not add up."
                raise InputError("conflicting_options", complaint, "matrices", index, "weighted")
        return self
