"""Threshold rules, costs and the checks of a gate."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, WithJsonSchema, model_validator

from fourfold.errors import InputError, show
from fourfold.labels import EXACT_IN_FLOAT
from fourfold.metrics.counts import LARGEST
from fourfold.metrics.score import Score
from fourfold.schemas.base import LIST, OBJECT, OTHER, OneLabel, Schema, by_shape, read_by
from fourfold.schemas.paths import ReportScore, RuleScore, ScorePath, resolve_in_rule
from fourfold.schemas.shapes import subject_to_shape, threshold_shape

# (0.95 + 0.85) / 2 falls short of 0.9 in floats. Numbers this close, relatively, count as equal.
ROUNDING = 1e-15
MARGINS = ("max_drop", "max_gap", "min_ratio")
# The bounds that a guarantee can certify.
GUARANTEED = dict.fromkeys(("precision", "recall", "specificity"), "min")
GUARANTEED |= dict.fromkeys(("fdr", "fnr", "fpr"), "max")

Guarantee = Annotated[float, Field(gt=0.5, le=0.999999)]
Price = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]


class Bounds(Schema):
    """The values that are acceptable, ends included."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.limits():
            others = ", or else max_drop, max_gap or min_ratio" if isinstance(self, Check) else ""
            raise InputError("missing_field", f"needs min, max or both{others}.")
        if self.low > self.high:
            raise InputError("invalid_value", "has min above max, which nothing can meet.")
        return self

    def limits(self) -> dict[str, float]:
        """The bounds and margins that were given, by name."""
        given = {name: getattr(self, name, None) for name in ("min", "max", *MARGINS)}
        return {name: limit for name, limit in given.items() if limit is not None}

    def check_range(self, score: Score, *place: str) -> None:
        """Refuse a bound outside the score's range, such as 90 where 0.9 was meant."""
        for end, bound in (("min", self.min), ("max", self.max)):
            if bound is None or score.low <= bound <= score.high:
                continue
            span = (
                f"lies in [{score.low:g}, {score.high:g}]" if score.bounded else "is never negative"
            )
            complaint = f"is {bound:g}, but {score.name} {span}"
            if score.bounded and score.low <= bound / 100 <= 1:
                complaint += f"; for {bound:g}% write {bound / 100:g}"
            if score.counted_by:
                complaint += f"; for a number of rows, bound {score.counted_by}"
            raise InputError("invalid_value", f"{complaint}.", *place, end)

    def check_rows(self, score: Score, *place: int | str) -> None:
        """Without sample weights, a count has no fractions."""
        for end, bound in self.limits().items():
            if score.amount and 0 < abs(bound) < 1 and end != "min_ratio":
                complaint = f"is {bound}, but {score.name} is a number of rows, not a rate."
                raise InputError("invalid_value", complaint, *place, end)

    def __str__(self) -> str:
        ends = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{words} {end:.12g}" for words, end in ends if end is not None)

    @property
    def low(self) -> float:
        return float("-inf") if self.min is None else self.min - ROUNDING * abs(self.min)

    @property
    def high(self) -> float:
        return float("inf") if self.max is None else self.max + ROUNDING * abs(self.max)


class ThresholdRule(Schema):
    """Choose the threshold. Scores are any class score or count of the positive class, `accuracy`,
    `balanced_accuracy`, `mcc`, `kappa` or `cost`. Among equal optima the highest threshold wins."""

    maximize: RuleScore | None = None
    minimize: RuleScore | None = None
    subject_to: Annotated[dict[str, Bounds], BeforeValidator(subject_to_shape)] = Field(
        default_factory=dict, max_length=20
    )
    """Scores and the ranges that they must lie in. An undefined score is not in range."""
    guarantee: Guarantee | None = None
    """Say 0.95: the confidence with which the one bound in `subject_to`, on precision, recall or
    FPR, must hold on new rows."""

    @model_validator(mode="after")
    def _one_objective(self) -> Self:
        if (self.maximize is None) == (self.minimize is None):
            raise InputError("invalid_value", "needs exactly one of maximize and minimize.")
        for name, wanted in self.subject_to.items():
            wanted.check_range(resolve_in_rule(name, "subject_to", name).score, "subject_to", name)
        if self.guarantee:
            self._check_guaranteed_bound()
        return self

    def _check_guaranteed_bound(self) -> None:
        bounds = [
            (path.score.name, end, limit)
            for path, wanted in self.constraints()
            for end, limit in wanted.limits().items()
        ]
        if len(bounds) != 1 or GUARANTEED.get(bounds[0][0]) != bounds[0][1]:
            complaint = (
                "needs exactly one bound: a min of precision, recall or specificity, or a max of "
                'fpr, fnr or fdr, as in "subject_to": {"precision": {"min": 0.9}}'
            )
            raise InputError("invalid_value", complaint, "guarantee")
        if not 0 < bounds[0][2] < 1:
            complaint = "needs a bound between 0 and 1, since no rows can show a flawless model."
            raise InputError("invalid_value", complaint, "guarantee")

    @property
    def objective(self) -> ScorePath:
        objective = self.maximize or self.minimize
        assert objective is not None
        return objective

    def constraints(self) -> list[tuple[ScorePath, Bounds]]:
        return [
            (resolve_in_rule(name, "subject_to", name), wanted)
            for name, wanted in self.subject_to.items()
        ]

    def paths(self) -> list[ScorePath]:
        return [self.objective, *(path for path, _ in self.constraints())]


class AbstentionRule(Schema):
    """Choose the confidence from which the model answers alone."""

    min_accuracy: float = Field(gt=0, le=1)
    """The share of its answers that must be right."""
    guarantee: Guarantee | None = None
    """Say 0.95: the confidence with which that must hold on new rows."""

    @model_validator(mode="after")
    def _can_be_shown(self) -> Self:
        if self.guarantee and self.min_accuracy == 1:
            complaint = "must be below 1, since no rows can guarantee a flawless model."
            raise InputError("invalid_value", complaint, "min_accuracy")
        return self


class Check(Bounds):
    """One requirement of a release gate."""

    score: ReportScore
    """A path into the report, such as `per_class.f1`, or a bare name: `recall` is the positive
    class's."""
    max_drop: float | None = None
    """In a comparison: how much worse than the champion a challenger may be, in the score's own
    units: 0.01 is one point of recall. A negative number demands a gain."""
    max_gap: float | None = Field(None, ge=0)
    """With `each` and `reference`: how far a group may lie from the reference group."""
    min_ratio: float | None = Field(None, gt=0)
    """With `each` and `reference`: the least that a group's score may be, as a share of the
    reference group's. The four-fifths rule is 0.8 on `selection_rate`."""
    label: OneLabel | None = None
    """For `per_class`: the one class to check, in place of every class that has rows."""
    each: str | None = None
    """The name of a slice: the check then applies to each of its groups."""
    min_support: int | None = Field(None, ge=0, le=EXACT_IN_FLOAT)
    """Skip classes or groups with fewer true rows of the kind that the score rests on: the
    class's, or the other classes' for `fpr`, or all for `selection_rate`. For precision and
    F-scores, the alerts must be fewer too."""
    by: Literal["value"] | None = None
    """Judge this check by its value, even with `confidence_level`."""

    @model_validator(mode="after")
    def _label_fits(self) -> Self:
        self.refuse_unless(self.score.section == "per_class", "a per_class score", "label")
        self.refuse_unless(self.each is not None, "each", "max_gap", "min_ratio")
        self.check_range(self.score.score)
        for name, margin in self.limits().items():
            if name in MARGINS:
                self._check_margin(name, margin)
        return self

    def _check_margin(self, name: str, margin: float) -> None:
        score = self.score.score
        if other := next((each for each in self.limits() if each != name), None):
            complaint = f"cannot share a check with {other}. Give each its own."
            raise InputError("conflicting_options", complaint, name)
        if name == "max_drop" and score.better == "neither":
            complaint = f"needs a score that is better higher or lower, and {score.name} is not."
            raise InputError("invalid_value", complaint, name)
        if name == "min_ratio":
            self._check_ratio(margin)
        elif score.bounded and abs(margin) >= 1:
            # A margin of 1 lets nearly anything through, and is far likelier to mean one point.
            complaint = f"is {margin:g}, but {score.name} lies in [{score.low:g}, {score.high:g}]"
            if abs(margin) < 100:
                complaint += f"; for {margin:g} in a hundred write {margin / 100:g}"
            raise InputError("invalid_value", f"{complaint}.", name)

    def _check_ratio(self, ratio: float) -> None:
        if self.score.score.low < 0:
            complaint = f"needs a score that is never negative, and {self.score.score.name} may be."
            raise InputError("invalid_value", f"{complaint} Use max_gap.", "min_ratio")
        if self.score.score.better == "lower":
            complaint = f"would pass a group whose {self.score.score.name} is far higher."
            raise InputError("invalid_value", f"{complaint} Use max_gap.", "min_ratio")
        if ratio > 1:
            complaint = f"is {ratio:g}, but may be at most 1; for 80% write 0.8."
            raise InputError("invalid_value", complaint, "min_ratio")

    @property
    def needs_reference(self) -> bool:
        return self.max_gap is not None or self.min_ratio is not None

    @property
    def only_mistakes_hurt(self) -> bool:
        """Whether a right answer in place of a wrong one can never break it."""
        if self.needs_reference or self.score.score.better == "neither":
            return False
        if self.score.score.better == "higher":
            return self.wanted.max is None
        return self.wanted.min is None

    @property
    def wanted(self) -> Bounds:
        """What the score must be, or how it must stand to the champion's or the reference's."""
        if self.min_ratio is not None:
            return Bounds.model_construct(min=self.min_ratio)
        if self.max_gap is not None:
            return Bounds.model_construct(min=-self.max_gap, max=self.max_gap)
        if self.max_drop is None:
            return self
        if self.score.score.better == "lower":
            return Bounds.model_construct(max=self.max_drop)
        return Bounds.model_construct(min=-self.max_drop)

    @property
    def spreads(self) -> bool:
        """Whether it applies to several classes or groups."""
        return self.each is not None or (self.score.section == "per_class" and self.label is None)


def _price_or_column(value: object) -> object:
    if isinstance(value, bool | dict) or (isinstance(value, str) and not value.strip()):
        raise InputError(
            "invalid_value", f"is {show(value)}, but must be a number, or one per row."
        )
    if isinstance(value, int | float) and not abs(value) <= LARGEST:
        raise InputError("invalid_value", f"must be a finite number of at most {LARGEST}.")
    return float(value) if isinstance(value, int | float) else value


PRICES = {"type": "array", "items": {"anyOf": [{"type": "number"}, {"type": "null"}]}}
RowPrice = Annotated[
    object, read_by(_price_or_column), WithJsonSchema({"anyOf": [{"type": "number"}, PRICES]})
]


class OutcomeCosts(Schema):
    """What one row of each outcome costs, for the positive class. A gain is a negative cost.

    Each is a number, or a value per row: an array, or in a file the name of a column.
    """

    tp: RowPrice = 0.0
    fp: RowPrice = 0.0
    fn: RowPrice = 0.0
    tn: RowPrice = 0.0

    def columns(self) -> dict[str, object]:
        return {name: price for name, price in vars(self).items() if not isinstance(price, float)}


class CellCost(Schema):
    """What one row in a cell of the matrix costs. Cells that are not listed cost nothing."""

    actual: OneLabel
    predicted: OneLabel
    cost: Price


Threshold = Annotated[
    Annotated[float, Tag(OTHER)]
    | Annotated[list[float], Field(fail_fast=True), Tag(LIST)]
    | Annotated[ThresholdRule, Tag(OBJECT)],
    Discriminator(by_shape),
    BeforeValidator(threshold_shape),
]
FixedThreshold = Annotated[
    Annotated[float, Tag(OTHER)] | Annotated[list[float], Field(fail_fast=True), Tag(LIST)],
    Discriminator(lambda value: LIST if isinstance(value, list) else OTHER),
]
Abstain = Annotated[
    Annotated[bool, Tag(OTHER)] | Annotated[AbstentionRule, Tag(OBJECT)],
    Discriminator(lambda value: OBJECT if isinstance(value, dict) else OTHER),
]
Costs = Annotated[
    Annotated[OutcomeCosts, Tag(OBJECT)]
    | Annotated[list[CellCost], Field(max_length=100_000, fail_fast=True), Tag(LIST)],
    Discriminator(lambda value: LIST if isinstance(value, list) else OBJECT),
]
