"""Every option. They are the same for HTTP, the command and Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag, WithJsonSchema, model_validator

from fourfold.errors import InputError
from fourfold.labels import Label, Matching
from fourfold.metrics.ranking_scores import k_of
from fourfold.metrics.score import Score
from fourfold.schemas.base import (
    LIST,
    OTHER,
    ClassList,
    LabelList,
    LabelMap,
    OneLabel,
    Schema,
    TakenBy,
)
from fourfold.schemas.groups import Buckets, Crosses, Period, References, TimeZone, Where
from fourfold.schemas.paths import EXTRA_SCORES, PATHS, DecidingScore, ScoreNames, ScorePath
from fourfold.schemas.rules import Abstain, Check, Costs, OutcomeCosts, Threshold, ThresholdRule
from fourfold.schemas.shapes import accept_shape, require_shape

Axis = Literal["actual", "predicted"]
DateOrder = Literal["month_first", "day_first"]
ScoreKind = Literal["probability", "percent", "logit", "raw", "log_probability"]
OF_CONFIDENCE = ("probability", "log_probability")
MissingTruth = Literal["drop", "estimate", "estimate_from_test_set"]
# For the kinds that are chances, the score of a certainty.
WHOLE: dict[str, int] = {"probability": 1, "percent": 100}
DoubtCode = Literal[
    "missing_marker",
    "padding_label",
    "labels_disjoint",
    "similar_labels",
    "several_labels",
    "token_sequences",
    "summary_row",
    "scores_disagree",
    "unused_column",
    "ids_disagree",
    "scores_as_truth",
    "labels_not_random",
    "one_hot",
    "repeated_items",
]
# Client generators reject an enum that mixes numbers and text.
ZERO_OR_ONE = {"type": "integer", "minimum": 0, "maximum": 1}
ZeroDivision = Annotated[
    Literal[0, 1, "skip"],
    WithJsonSchema({"anyOf": [ZERO_OR_ONE, {"type": "string", "enum": ["skip"]}]}),
]
Checks = Annotated[
    list[Check], Field(min_length=1, max_length=100, fail_fast=True), BeforeValidator(require_shape)
]
Risk = Annotated[float, Field(gt=0, lt=1)]
Risks = Annotated[
    Annotated[bool, Tag(OTHER)]
    | Annotated[list[Risk], Field(min_length=1, max_length=1000, fail_fast=True), Tag(LIST)],
    Discriminator(lambda value: OTHER if isinstance(value, bool) else LIST),
]

Entities = Annotated[
    Annotated[bool, Tag(OTHER)] | Annotated[Literal["strict"], Tag(LIST)],
    Discriminator(lambda value: LIST if isinstance(value, str) else OTHER),
]
Separator = Annotated[str | None, Field(min_length=1, max_length=1000)]

# Each kind of request takes some of these groups.
FOR_ANY_JOB = ("labels", "label_matching", "confidence_level", "require", "accept")
FOR_ROWS = (
    "missing_truth",
    "missing_prediction",
    "ignore_labels",
    "label_map",
    "reference",
    "where",
)
FOR_DIAGNOSIS = ("buckets", "timezone", "date_order", "cross", "mistakes")
FOR_CLASSES = ("scores", "beta", "zero_division")
FOR_MATRIX = ("normalize", "matrix_rows", "matrix_format", "ordinal", "costs", "prevalence")
FOR_SCORES = ("score_kind", "curves", "max_points", "bins", "binning", "top_k")


class Options(Schema):
    labels: ClassList | None = None
    """Sets the order of the classes, adds unseen ones, or picks a subset. A subset narrows the
    matrix, `per_class` and the averages; each class's counts and `overall` still use every row.
    `"y_true"` picks the classes that are true of some row."""
    label_matching: Matching = "strict"
    """For labels that differ only by letter case or outer spaces: `strict` refuses them, `exact`
    keeps them apart, `loose` merges them."""
    positive_label: OneLabel | None = None
    """The class that `binary` describes, against all others. Defaults to 1 or true when the labels
    lie within {0, 1}, {false, true} or {-1, 1}, and is never guessed otherwise."""
    confidence_level: float | None = Field(None, ge=0.5, le=0.999999)
    """Say 0.95, the default of comparisons and estimates. Adds `intervals`, shaped like the report
    with `[low, high]` for each number."""
    require: Checks | None = None
    """A release gate. Adds `gate`; the HTTP status stays 200 whatever its outcome."""

    missing_truth: MissingTruth | None = None
    """For rows with no true label; it adds `traffic`, about all rows. `drop`: the labelled rows
    are like the others, and are scored alone. `estimate`: they are a random sample within each
    predicted class and each of `strata`, and the scores of all rows are estimated.
    `estimate_from_test_set`: they are a separate test set, which corrects the share flagged."""
    missing_prediction: Literal["wrong", "drop"] | None = None
    """`wrong`: a row with no predicted label is a miss of its true class, and a false alarm of
    none. `drop` leaves it out, for every model, and also applies to a missing score."""
    ignore_labels: LabelList | None = None
    """True labels whose rows are left out, such as `[-100, 255]`."""
    label_map: LabelMap | None = None
    """Renames labels first: `{"y_pred": {"-1": 1, "1": 0}}`. Keys are a label's text, and `null`
    makes it missing. In a comparison, a model's name may stand in place of `y_pred`."""
    where: Where | None = None
    """For a table: `{"split": "test"}`, or a list of values, keeps only those rows. The others are
    left out before anything is typed, checked or joined."""
    accept: Annotated[list[DoubtCode], BeforeValidator(accept_shape)] = Field(
        default_factory=list, max_length=20, json_schema_extra={"default": []}
    )
    """The codes of doubts that you have checked. The input is then taken as it stands."""

    reference: References | None = None
    """For a slice, the group that the others are measured against: `{"region": "EU"}`. Adds
    `against_reference` to each of them."""
    buckets: Buckets | None = None
    """Cuts a slice into groups: `{"age": 4}` with as many rows each, `{"age": [18, 65]}` at these
    edges, or `{"time": "week"}` by `day`, `week` or `month`. The key `strata` cuts that column."""
    timezone: TimeZone | None = None
    """Such as `Europe/Paris`. Times that have a zone are converted to it. Without it, a time falls
    on the date that it shows."""
    date_order: DateOrder | None = None
    """How to read dates such as 3/1/2026. With it, a year of two digits is of 2000 to 2099."""
    cross: Crosses | None = None
    """`[["race", "sex"]]` adds the slice `race × sex`, with a group for each combination."""
    mistakes: int | None = Field(None, ge=1, le=1000)
    """Lists this many wrong rows, the costliest or else the most confident first. A comparison
    also lists `regressions`: rows that only the champion gets right."""

    scores: ScoreNames | None = Field(
        None,
        description='More class scores, by name or alias, or `"all"`: '
        + ", ".join(f"`{score.name}`" for score in EXTRA_SCORES)
        + ". By name only, also `calibration_slope` and `calibration_intercept`.",
    )
    beta: float | None = Field(None, ge=0.001, le=1000)
    """Adds `fbeta`, in which recall matters `beta` times as much as precision."""
    zero_division: ZeroDivision | None = None
    """By default an undefined score is null, and counts as its worst value in averages. 0 or 1
    stands in for precision, recall, F-scores and Jaccard, as in scikit-learn. `skip` leaves
    undefined scores out of averages."""

    normalize: Literal["true", "pred", "all"] | None = None
    """Adds `confusion_matrix.normalized`: shares of each true class, of each predicted class, or of
    all rows."""
    matrix_rows: Axis = "actual"
    """What the rows of the returned matrix are. It affects output only."""
    matrix_format: Literal["dense", "sparse"] | None = None
    """`dense` gives `counts`, and `sparse` gives `cells`. The default is dense up to 1,000 classes;
    dense is refused above 5,000."""
    ordinal: bool = False
    """Adds `overall.kappa_linear` and `kappa_quadratic`. Distance is the position in `labels` if
    given, else the integer value."""
    costs: Costs | None = None
    """Adds `overall.cost`, the total: `{"fp": 5, "fn": 200}`, or a list of
    `{actual, predicted, cost}`. Each of `tp`, `fp`, `fn` and `tn` may be a value per row."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    """The share of positives in production. Adds `at_prevalence`: the precision and NPV to expect
    there, when the test set was sampled differently."""

    score_kind: ScoreKind = "probability"
    """What `y_score` holds; never guessed. `raw` scores give ranking but no calibration.
    `log_probability` is for `y_confidence`, such as an LLM's logprob of its answer."""
    threshold: Threshold | None = None
    """A row is positive when its score is at least this number. Or a rule that chooses it. The
    default is 0.5, 50 for percentages and 0 for logits; raw scores have none. With several labels
    per row, also a list with one number per label."""
    curves: bool = False
    """Adds the ROC, precision-recall and gain curves of the positive class. Without one, it adds
    the first two for each class."""
    max_points: int = Field(200, ge=2, le=100_000)
    """The most points in a curve. Areas always use every point."""
    bins: int = Field(10, ge=1, le=1000)
    """The number of calibration bins."""
    binning: Literal["uniform", "quantile"] = "uniform"
    """Bins of equal width, or with equal numbers of rows."""
    top_k: list[Annotated[int, Field(ge=1, le=10**6)]] | None = Field(
        None, min_length=1, max_length=20
    )
    """With more than two score columns: the values of k for top-k accuracy."""

    decision_curve: Annotated[Risks, TakenBy("evaluate", "compare")] = False
    """Adds the net benefit of acting on the positive class's probability: at these thresholds, or
    with `true` at every percent."""
    recall_at_fpr: Annotated[Risk | None, TakenBy("evaluate", "compare")] = None
    """Adds `ranking.recall_at_fpr`: 0.05 gives the sensitivity at 95% specificity."""
    abstain: Annotated[Abstain, TakenBy("evaluate", "compare")] = False
    """Adds `abstention`: with `{"min_accuracy": 0.98}`, the confidence from which the model can
    answer the most rows alone. `true` gives the curve of accuracy against coverage."""

    flatten: Annotated[bool, TakenBy("evaluate", "compare")] = False
    """Each row holds a mask or a list of tokens, and each element is scored. It adds `jaccard`, and
    for integers `iou` and `dice`."""
    entities: Annotated[Entities, TakenBy("evaluate", "compare")] = False
    """Each row holds a sentence's IOB, IOE, BIOES or BILOU tags, and whole spans are scored, as by
    conlleval and seqeval. `"strict"` drops the spans that their scheme does not allow."""
    separator: Annotated[Separator, TakenBy("evaluate", "compare")] = None
    """With `flatten` or `entities`: what joins the tags, if each row holds them as one text. In a
    table, also what joins several labels in a cell."""

    format: Literal["sets", "indicators"] | None = None
    """`sets` are lists of labels. `indicators` are 0/1 rows whose columns are named by `labels`,
    else 0..K-1. Required when the rows could be either."""
    multilabel: Annotated[bool, TakenBy("compare")] = False
    """Whether each row has several labels. It goes without saying if `y_true` holds lists, or
    beside `format` or `separator`."""
    champion: OneLabel | None = None
    """The name of the model that the others are measured against. The default is the first, but a
    gate on a long table needs it."""
    decide_by: DecidingScore = Field(default_factory=lambda: PATHS["balanced_accuracy"])
    """The score that decides the verdict. The default is `overall.balanced_accuracy`, since by
    accuracy a fraud model that never alerts would win. With several labels per row, or entities,
    it is `micro.f1`."""

    @model_validator(mode="after")
    def _each_has_what_it_needs(self) -> Self:
        self.refuse_unless(self.curves or self.abstain, "curves: true", "max_points")
        self.refuse_unless(self.has_sequences, "flatten or entities", "separator")
        for path in self._judged_paths():
            if (needed := path.spec.needs) and getattr(self, needed) is None:
                raise InputError("missing_field", f"is required for {path}.", needed)
        for score in self.named_scores():
            if score.needs and not self.supplies(score):
                raise InputError("missing_field", f"is required for {score.name}.", score.needs)
        return self

    @property
    def alpha(self) -> float | None:
        return None if self.confidence_level is None else 1 - self.confidence_level

    @property
    def listed(self) -> list[Label] | None:
        return self.labels if isinstance(self.labels, list) else None

    @property
    def has_sequences(self) -> bool:
        return bool(self.flatten or self.entities)

    @property
    def counts_rows(self) -> bool:
        """Whether rows may be missing or ignored, so that the report has `row_counts`."""
        return bool(self.missing_truth or self.missing_prediction or self.ignore_labels)

    @property
    def estimates(self) -> bool:
        """Whether the labelled rows are used to estimate something of the others."""
        return self.missing_truth not in (None, "drop")

    @property
    def has_another_mix(self) -> bool:
        """Whether the labelled rows' mix of classes is said to differ from the traffic's."""
        return self.prevalence is not None or self.missing_truth == "estimate_from_test_set"

    @property
    def mends_rows(self) -> bool:
        return self.counts_rows or bool(self.label_map)

    @property
    def cost_columns(self) -> dict[str, object]:
        """The outcomes that are priced row by row, each with its column."""
        return self.costs.columns() if isinstance(self.costs, OutcomeCosts) else {}

    def supplies(self, score: Score) -> bool:
        """Whether the option that a score needs is set."""
        return score.needs is not None and getattr(self, score.needs) not in (None, False)

    def ks(self) -> list[int]:
        """Of top-k accuracy: those asked for, and those that a check or the verdict needs."""
        return list(
            dict.fromkeys([*(self.top_k or ()), *filter(None, map(k_of, self.named_scores()))])
        )

    def named_scores(self) -> Iterator[Score]:
        """Every score that the options name. The report holds them all."""
        yield from self.scores or ()
        yield self.decide_by.score
        if self.flatten:
            yield PATHS["jaccard"].score
        yield from (path.score for path in self._judged_paths())

    def _judged_paths(self) -> Iterator[ScorePath]:
        yield from (check.score for check in self.require or ())
        if isinstance(self.threshold, ThresholdRule):
            yield from self.threshold.paths()


Json = Mapping[str, Any]
Number = float | np.number[Any]


class OptionKeywords(TypedDict, total=False):
    """The same as Python's keywords, for type checkers. A test keeps the two in step."""

    labels: Iterable[object] | None
    label_matching: Matching
    positive_label: object
    confidence_level: Number | None
    missing_truth: MissingTruth | None
    missing_prediction: Literal["wrong", "drop"] | None
    ignore_labels: Iterable[object] | None
    label_map: Mapping[str, Mapping[Any, object]] | None
    accept: Iterable[DoubtCode]
    require: Sequence[Json] | None
    scores: Iterable[str] | None
    beta: Number | None
    zero_division: Literal[0, 1, "skip"] | None
    normalize: Literal["true", "pred", "all"] | None
    matrix_rows: Axis
    matrix_format: Literal["dense", "sparse"] | None
    ordinal: bool
    costs: Json | Sequence[Json] | None
    prevalence: Number | None
    score_kind: ScoreKind
    threshold: Number | Iterable[Number] | Json | None
    curves: bool
    max_points: int
    bins: int
    binning: Literal["uniform", "quantile"]
    top_k: Iterable[int] | None
    decision_curve: bool | Iterable[Number]
    recall_at_fpr: Number | None
    abstain: bool | Json
    flatten: bool
    entities: bool | Literal["strict"]
    separator: str | None
    multilabel: bool
    format: Literal["sets", "indicators"] | None
    champion: str | int | None
    decide_by: str
    reference: Mapping[str, object] | None
    buckets: Mapping[str, int | Iterable[Number] | Period] | None
    cross: Iterable[Iterable[str]] | None
    mistakes: int | None
    timezone: str | None
    date_order: DateOrder | None
    where: Mapping[str, object] | None
