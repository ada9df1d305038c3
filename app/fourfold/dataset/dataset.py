"""The rows to be scored, in one form whatever they were read from."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import field, replace
from typing import Self, TypeVar

from fourfold.dataset.advice import ESTIMATE, TEST_SET, missing_advice
from fourfold.dataset.columns import Column, Header, Labels, Numbers, RowIds
from fourfold.dataset.origin import Origin
from fourfold.errors import Fix, InputError, Path
from fourfold.labels import MARKERS, Label
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.tally import Weights
from fourfold.record import record
from fourfold.schemas.options import WHOLE, Options, ScoreKind
from fourfold.schemas.rules import ThresholdRule

AnyColumn = TypeVar("AnyColumn", Labels, Floats, Mask)

STRATA = ("strata",)
# Where each row's span starts and ends in its sentence. An empty one stands for the sentence.
SPAN = ("span",)
# What becomes of a row. ABSENT is a row whose count is 0, which is not even counted as left out.
REASONS = 5
KEPT, MISSING_TRUTH, MISSING_PREDICTION, IGNORED, ABSENT = range(REASONS)
DEFAULT_THRESHOLD = {"probability": 0.5, "percent": 50.0, "logit": 0.0}


def _take(column: AnyColumn | None, rows: Codes | Mask) -> AnyColumn | None:
    return None if column is None else column[rows]


@record
class Prediction:
    """What one model says of each row."""

    y_pred: Labels | None = None
    y_score: Floats | None = None
    y_confidence: Floats | None = None
    columns: Mapping[str, Column] = field(default_factory=dict)
    """Any output that has no field above, by the name of its role."""
    score_header: Header = None
    names_its_scores: bool = False
    """Whether the header came from `score_labels`, so that it holds the classes themselves."""
    score_labels: Sequence[Label] = ()
    """The class of each score column as it was sent, once that is settled."""
    score_kind: ScoreKind = "probability"
    threshold: float | list[float] | ThresholdRule | None = None
    unanswered: Mask | None = None
    """The rows that it gave no answer for, and that were kept."""
    name: str | None = None
    path: Path = ()
    """Where its fields stand in the request."""

    def take(self, rows: Codes | Mask) -> Self:
        return replace(
            self,
            y_pred=_take(self.y_pred, rows),
            y_score=_take(self.y_score, rows),
            y_confidence=_take(self.y_confidence, rows),
            columns={name: column[rows] for name, column in self.columns.items()},
            unanswered=_take(self.unanswered, rows),
        )

    @property
    def score_columns(self) -> int:
        return 0 if self.y_score is None else self.y_score[0].size

    @property
    def whole(self) -> int:
        """The score that means certain: 1 or 100. It is 0 for logits and raw scores."""
        return WHOLE.get(self.score_kind, 0)

    @property
    def is_calibrated(self) -> bool:
        scored = self.y_score is not None and self.score_kind != "raw"
        return scored or self.y_confidence is not None

    @property
    def cut(self) -> float | list[float] | ThresholdRule | None:
        """The threshold in force. Raw scores have none unless it is given."""
        return DEFAULT_THRESHOLD.get(self.score_kind) if self.threshold is None else self.threshold

    def predicts(self, is_multilabel: bool) -> bool:
        """Whether it gives labels, or scores that stand for some."""
        takes_highest = self.score_columns > 2 and not is_multilabel
        return self.y_pred is not None or self.cut is not None or takes_highest


@record
class LeftOut:
    """What became of each row sent, if some are not scored."""

    reason: Codes
    counts: Floats | None
    slices: Mapping[str, Labels]
    """With the same groups as the rows that are scored."""
    predicted: Sequence[Label | None]
    """The distinct labels that any model gave to any row sent."""
    sample_weights: Floats | None
    """Those of the rows that are left out are not checked."""


@record
class AllRows:
    """With `missing_truth`: every row that has a prediction, labelled or not.

    Their `y_pred` has the codes of the classes, then one for no answer, then those of any other
    labels. Beside a separate test set, they are only the rows without a label.
    """

    rows: "Dataset"
    is_labelled: Mask
    """The labelled ones are the rows that are scored, in the same order."""

    def comes_with_labels(self, column: Labels) -> bool:
        """Whether only labelled rows have a value, as in a column of the truth file."""
        has_value = ~column.missing()
        if self.is_labelled.all() or not has_value.any():
            return False
        return not (has_value & ~self.is_labelled).any()


@record
class Dataset:
    """Readers call `checked` for its shape. `clean` checks the values of the rows kept."""

    y_true: Labels
    predictions: tuple[Prediction, ...]
    weights: Weights
    slices: Mapping[str, Labels] = field(default_factory=dict)
    declared: Mapping[Path, list[Label]] = field(default_factory=dict)
    """Classes that the input's layout names, with rows or without: a matrix's, or indicators'."""
    knows_rows: bool = True
    """False for weighted matrices, which do not tell how many rows they hold."""
    origin: Origin = field(default_factory=Origin)
    left_out: LeftOut | None = None
    columns: Mapping[Path, Column] = field(default_factory=dict)
    """The shared columns that have no field of their own, by path, such as `("cluster",)`."""
    features: Mapping[str, Column] = field(default_factory=dict)
    costs: Mapping[str, Floats] = field(default_factory=dict)
    """Each row's price, for the outcomes that have one per row."""
    zones: Mapping[str, str] = field(default_factory=dict)
    """The time zone of each slice of dates that has one."""
    ids: RowIds | None = None
    """Indexed by the rows as they were sent, so `take` leaves them as they are."""
    traffic: AllRows | None = None
    has_labels: bool = True
    """If not, these are a few rows that weigh nothing, so that no formula meets an empty array."""

    def checked(self, options: Options, slices: Mapping[str, Column] | None = None) -> Self:
        """`slices` are those that are yet to be made into groups."""
        with self.origin.placing():
            if not options.mends_rows:
                self.refuse_missing()
            self._check_shape(slices or {})
        return self

    def __len__(self) -> int:
        return len(self.y_true)

    @property
    def is_multilabel(self) -> bool:
        return self.y_true.lengths is not None

    @property
    def ways_to_estimate(self) -> list[Fix]:
        """The values of `missing_truth`, besides "drop", that its columns allow."""
        if self.is_multilabel or self.weights.sampled:
            return []
        classes = set(self.y_true.values) - {None, "", *MARKERS}
        fixes = [] if self.features else [ESTIMATE]
        return [*fixes, TEST_SET] if len(classes) == 2 else fixes

    @property
    def weights_field(self) -> str:
        return "sample_weight" if self.weights.sampled else "count"

    @property
    def clusters(self) -> Floats | None:
        """A number for each row's cluster."""
        column = self.columns.get(("cluster",))
        return column.values if isinstance(column, Numbers) else None

    @property
    def units(self) -> Floats | None:
        """If `n` counts something else than the rows: how many of those each row stands for."""
        spans = self.columns.get(SPAN)
        return (spans.values[:, 1] == 0).astype(float) if isinstance(spans, Numbers) else None

    @property
    def raters(self) -> list[Labels]:
        """They share their values, of which the first is None."""
        columns = (column for path, column in self.columns.items() if path[0] == "raters")
        return [column for column in columns if isinstance(column, Labels)]

    def take(self, rows: Codes | Mask) -> Self:
        return replace(
            self,
            y_true=self.y_true[rows],
            predictions=tuple(each.take(rows) for each in self.predictions),
            weights=self.weights[rows],
            slices={by: column[rows] for by, column in self.slices.items()},
            columns={path: column[rows] for path, column in self.columns.items()},
            features={name: column[rows] for name, column in self.features.items()},
            costs={outcome: prices[rows] for outcome, prices in self.costs.items()},
        )

    def relabelled(self, change: Callable[[Path, Labels], Labels]) -> Self:
        """With a change made to the true labels and to each model's."""
        predictions = []
        for each in self.predictions:
            if each.y_pred is None:
                predictions.append(each)
            else:
                y_pred = change((*each.path, "y_pred"), each.y_pred)
                predictions.append(replace(each, y_pred=y_pred))
        y_true = change(("y_true",), self.y_true)
        return replace(self, y_true=y_true, predictions=tuple(predictions))

    def label_columns(self) -> dict[Path, Labels]:
        predicted = {
            (*p.path, "y_pred"): p.y_pred for p in self.predictions if p.y_pred is not None
        }
        return {("y_true",): self.y_true, **predicted}

    def predicted_labels(self) -> list[Label | None]:
        """Each model's distinct labels in turn. None stands for no answer."""
        columns = [each.y_pred for each in self.predictions if each.y_pred is not None]
        return [label for column in columns for label in column.values]

    def _columns(self, slices: Mapping[str, Column]) -> Iterator[tuple[Path, Sized | None]]:
        yield from self.label_columns().items()
        for each in self.predictions:
            yield (*each.path, "y_score"), each.y_score
            yield (*each.path, "y_confidence"), each.y_confidence
            for name, column in each.columns.items():
                yield (*each.path, name), column
        yield (self.weights_field,), self.weights.values
        yield from self.columns.items()
        yield ("id",), self.ids
        sets: dict[str, Mapping[str, Sized]]
        sets = {"slices": slices, "features": self.features, "costs": self.costs}
        for role, columns in sets.items():
            for name in columns:
                yield (role, name), columns[name]

    def vouched(self, options: Options) -> set[Label]:
        """The labels that the request lists as classes, which are never doubted."""
        return set(options.listed or ()).union(*self.declared.values())

    def refuse_missing(self, only_truth: bool = False) -> None:
        for path, labels in self.label_columns().items():
            if only_truth and path != ("y_true",):
                continue
            if None in labels.values:
                found = "is empty." if labels.is_text else "is null or NaN."
                place = labels.place_of(labels.values.index(None))
                advice, fixes = missing_advice(path, self.ways_to_estimate)
                raise InputError("invalid_label", f"{found} {advice}", *path, *place, fixes=fixes)

    def _check_shape(self, slices: Mapping[str, Column]) -> None:
        for path, column in self._columns(slices):
            if column is not None and len(column) != len(self):
                complaint = f"has {len(column)} rows but y_true has {len(self)}."
                raise InputError("length_mismatch", complaint, *path)
        for prediction in self.predictions:
            self._check_prediction(prediction)

    def _check_prediction(self, given: Prediction) -> None:
        def conflict(field: str, complaint: str) -> InputError:
            return InputError("conflicting_options", complaint, *given.path, field)

        if given.y_pred is None and given.y_score is None:
            complaint = "is required, unless y_score is sent."
            raise InputError("missing_field", complaint, *given.path, "y_pred")
        if given.y_confidence is not None and given.y_score is not None:
            raise conflict("y_confidence", "goes with y_pred alone, not with y_score.")
        if given.threshold is None:
            return
        if given.y_pred is not None:
            raise conflict(
                "threshold", "cannot be combined with y_pred. Send y_score in its place."
            )
        if given.score_columns > 2 and not self.is_multilabel:
            raise conflict("threshold", "needs one or two score columns; more predict the highest.")
        if isinstance(given.threshold, list):
            if not self.is_multilabel:
                raise conflict("threshold", "may be a list only when rows have several labels.")
            if len(given.threshold) != given.score_columns:
                complaint = f"has {len(given.threshold)} values for {given.score_columns} labels."
                raise conflict("threshold", complaint)
