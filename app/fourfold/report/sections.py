"""The sections of a report that are more than a list of scores."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fourfold.errors import Remedy, show_some
from fourfold.labels import Label
from fourfold.report.diagnosis import Mistake, WeakSpot
from fourfold.report.scores import (
    Agreement,
    Amount,
    Averages,
    Calibration,
    ClassScores,
    Interval,
    Intervals,
    Overall,
    Ranking,
    Traffic,
    Value,
)
from fourfold.report.section import Section, listed
from fourfold.schemas.groups import Period
from fourfold.schemas.options import Axis

OneValue = Label | float | None
"""None is the group of rows whose value is missing."""
GroupValue = OneValue | list[OneValue]
"""Of crossed slices, a value of each."""
Status = Literal["pass", "fail", "inconclusive"]
Cause = Literal[
    "few_rows",
    "no_rows",
    "unanswered",
    "undefined",
    "one_answer",
    "classes_differ",
    "no_interval",
    "fitted_threshold",
]
Verdict = Literal["better", "worse", "unclear"]


def show_groups(values: Iterable[GroupValue]) -> str:
    """Some of them, for a message."""
    distinct = dict.fromkeys(map(as_key, values))
    named = show_some([value for value in distinct if value is not None])
    if None not in distinct:
        return named
    return f"{named} and (missing)" if named else "(missing)"


def as_key(value: GroupValue) -> object:
    return tuple(value) if isinstance(value, list) else value


class Rows:
    """A table that stays an array, which is written quickest, until someone reads it as lists."""

    as_json = list[list[Amount | None]]

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, matrix: object, owner: type | None = None) -> list[list[Any]] | None:
        fields = {} if matrix is None else vars(matrix)
        if isinstance(fields.get(self.name), np.ndarray):
            fields[self.name] = listed(fields[self.name])
        return fields.get(self.name)

    def __set__(self, matrix: object, rows: NDArray[Any] | list[list[Any]] | None) -> None:
        vars(matrix)[self.name] = rows


class ConfusionMatrix(Section):
    """Valid input to `/v1/evaluate/counts` as it stands, unless `partial`."""

    rows: Axis
    columns: Axis
    labels: list[Label]
    """The classes, in the order of the rows and of the columns."""
    counts: Rows = Rows()
    """The dense table."""
    cells: Rows = Rows()
    """The sparse table: `[row index, column index, count]` for each cell that is not zero."""
    unanswered: list[Amount] | None = None
    """For each true class, the rows with no predicted label. They are in no cell."""
    normalized: Rows = Rows()
    """Shares, in the same form as the counts. An empty row or column gives nulls."""
    weighted: bool | None = None
    """Present when the cells are sums of `sample_weight`."""
    partial: bool | None = None
    """Present when a `labels` subset has cut rows from this matrix, and for entities."""

    def array(self, table: Literal["counts", "cells", "normalized"]) -> NDArray[Any] | None:
        rows = vars(self).get(table)
        return np.array(rows, float) if isinstance(rows, list) else rows


class Confusion(Section):
    actual: Label
    predicted: Label
    count: Amount


class ThresholdUsed(Section):
    """Rows whose score is at least `value` were predicted positive."""

    value: float | list[float]
    """With several labels per row it may be a list, in the order of `per_class`."""
    source: Literal["default", "given", "chosen"]
    guarantee: float | None = None
    """The confidence with which the rule's bound holds on new rows."""


class RocCurve(Section):
    fpr: list[Value]
    tpr: list[Value]
    threshold: list[float]


class PrCurve(Section):
    recall: list[Value]
    precision: list[Value]
    threshold: list[float]


class GainCurve(Section):
    selection_rate: list[Value]
    recall: list[Value]
    lift: list[Value]
    threshold: list[float]


class ClassCurves(Section):
    """One class against all others."""

    label: Label
    roc: RocCurve
    pr: PrCurve


class Curves(Section):
    """Parallel arrays of real points, from flagging nothing to flagging everything."""

    roc: RocCurve | None = None
    pr: PrCurve | None = None
    gain: GainCurve | None = None
    per_class: list[ClassCurves] | None = None
    """In place of those, without a positive class: the 20 worst by average precision at most."""


class DecisionCurve(Section):
    """Parallel arrays. A row is treated when its probability is at least the threshold."""

    prevalence: float | None = None
    """The share of positives that it is at, if the request gave one in place of these rows' own."""
    thresholds: list[float]
    net_benefit: list[float]
    """True positives per row, less false ones times the threshold's odds. Treating none gives 0."""
    treat_all: list[float]
    intervals: list[Interval] | None = None
    """Of `net_benefit`, for each threshold by itself."""


class AbstentionCurve(Section):
    """Parallel arrays, from the surest answers alone to all of them."""

    threshold: list[float]
    coverage: list[float]
    accuracy: list[float]


class Abstention(Section, nullable=("threshold", "accuracy")):
    """The model answers a row if the probability of its answer is at least the threshold."""

    min_accuracy: float | None = None
    guarantee: float | None = None
    threshold: Value = None
    """The one that answers the most rows. Null if none is accurate enough."""
    coverage: float | None = None
    """The share of all rows that it answers."""
    accuracy: Value = None
    """Of those answers."""
    rows_needed: int | None = None
    """If these rows are too few for the guarantee, about how many would do."""
    curve: AbstentionCurve


class Finding(Section):
    """Something to know before trusting the numbers."""

    code: str
    message: str
    remedies: list[Remedy] | None = None
    """As in a refusal: changes to the request that would mend what it suspects."""


class RowCounts(Section):
    """What became of the rows sent. Those scored as wrong for want of an answer are in `n` too."""

    sent: int
    missing_truth: int
    missing_prediction: int
    ignored: int


class Source(Section):
    """The tables that a report was made from."""

    files: list[str]
    truth_file: str | None = None
    sheet: str | None = None
    columns: dict[str, str | list[str]]
    """The column or columns used for each field."""
    options: dict[str, Any]
    version: str


class AgainstReference(Section, nullable=("interval", "ratio_interval")):
    """A group's score minus, and over, the reference group's."""

    score: str
    difference: Value
    interval: Interval = None
    ratio: Value
    ratio_interval: Interval = None


class AbsentClasses(Section):
    """Classes with no true row in a group, which count as failures in its macro average."""

    classes: int
    macro_f1_without: float


class Group(Section):
    """The rows that share one value of a slice."""

    value: GroupValue
    n: int
    row_counts: RowCounts | None = None
    traffic: Traffic | None = None
    overall: Overall | None = None
    binary: ClassScores | None = None
    macro: Averages | None = None
    micro: Averages | None = None
    """For entities."""
    agreement: Agreement | None = None
    absent_classes: AbsentClasses | None = None
    ranking: Ranking | None = None
    calibration: Calibration | None = None
    decision_curve: DecisionCurve | None = None
    intervals: Intervals | None = None
    against_reference: list[AgainstReference] | None = None


class SurestGap(Section):
    """The two groups whose difference has the interval that lies furthest above zero."""

    lowest: GroupValue
    highest: GroupValue
    difference: float
    interval: list[float]
    """It allows for these two having been picked from all."""
    ratio: Value


class Gap(Section, nullable=("lowest", "highest")):
    """The spread of a score over the groups where it is defined; null unless there are two."""

    score: str
    difference: Value
    interval: list[float] | None = None
    """Of the largest true difference, which may be between other groups than these two."""
    ratio: Value
    lowest: GroupValue = None
    highest: GroupValue = None
    surest: SurestGap | None = None


class MeanOverGroups(Section):
    """Each group in which the score is defined counts the same, whatever its size."""

    score: str
    mean: Value
    sd: Value
    """The sample standard deviation. Null with under two groups."""
    groups: int


class SliceReport(Section):
    by: str
    buckets: int | list[float] | Period | None = None
    """How it was cut, if it was. Its groups are then in their natural order."""
    timezone: str | None = None
    """In which its days begin. Without one, each time falls on the date that it shows."""
    reference: GroupValue = None
    groups: list[Group]
    gaps: list[Gap]
    summary: list[MeanOverGroups] | None = None
    """Such as the mean over folds or seeds, or Dice per image."""

    @property
    def is_by_time(self) -> bool:
        return isinstance(self.buckets, str)


class CheckResult(Section, nullable=("group",)):
    """A check, for one class or group."""

    model: str | None = None
    """The challenger, in a comparison's gate."""
    score: str
    label: Label | None = None
    each: str | None = None
    group: GroupValue = None
    min: float | None = None
    max: float | None = None
    max_drop: float | None = None
    max_gap: float | None = None
    min_ratio: float | None = None
    by: Literal["value"] | None = None
    value: Amount | None
    """The score. For `max_drop` and `max_gap`, its difference from the champion or the reference
    group; for `min_ratio`, its ratio to the reference group."""
    interval: list[float] | None = None
    status: Status | Literal["skipped"]
    cause: Cause | None = None
    """Why it is inconclusive. Only `few_rows` says nothing against the model or its data."""
    reason: str | None = None
    rows_needed: int | None = None
    """Roughly how many rows in all, or in its group, would decide the check if the value held."""


class Gate(Section):
    """It fails if any check fails, and passes only if all that were not skipped pass."""

    status: Status
    checks: list[CheckResult]

    @property
    def lacks_only_rows(self) -> bool:
        """Whether it is inconclusive for no other cause than too few rows."""
        causes = {check.cause for check in self.checks if check.status == "inconclusive"}
        return self.status == "inconclusive" and causes <= {"few_rows"}


class Difference(Section, nullable=("p_value",)):
    score: str
    difference: Value
    """Challenger minus champion."""
    interval: Interval
    p_value: Value = None
    """DeLong's paired test, for ROC AUC without sample weights. Null if no variance shows."""


class Decision(Section):
    """The interval behind the verdict. With several challengers its level is stricter."""

    score: str
    level: float
    interval: Interval


class McNemar(Section):
    """McNemar's exact test of equal accuracy. Absent with sample weights."""

    only_champion_right: int
    only_challenger_right: int
    p_value: float


class GroupDifference(Section):
    """The deciding score in one group. The verdict is at the Bonferroni level over all groups."""

    value: GroupValue
    n: int
    difference: Value
    interval: Interval
    verdict: Verdict | None
    """Null for a group with no rows."""


class SliceDifferences(Section):
    by: str
    groups: list[GroupDifference]


class Comparison(Section):
    model: str
    against: str
    verdict: Verdict
    findings: list[Finding]
    """What the verdict hides."""
    decided_by: Decision
    differences: list[Difference]
    mcnemar: McNemar | None = None
    slices: list[SliceDifferences] | None = None
    weak_spots: list[WeakSpot] | None = None
    """Where the challenger got worse, and by more than elsewhere."""
    regressions: list[Mistake] | None = None
    """Rows that only the champion gets right, with the challenger's answers."""
