"""The requests that carry rows. A schema says which columns there are; readers decode them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    create_model,
    field_validator,
    model_validator,
)

from fourfold.errors import InputError, Path, show, suggest
from fourfold.limits import check_models
from fourfold.schemas.bare_names import refuse_unclear_mix, with_traffic_names
from fourfold.schemas.base import LABEL_SCHEMA, Schema, array_of, taken_by, with_fields
from fourfold.schemas.fitting import check_fit
from fourfold.schemas.groups import PERIODS
from fourfold.schemas.options import (
    FOR_ANY_JOB,
    FOR_CLASSES,
    FOR_DIAGNOSIS,
    FOR_MATRIX,
    FOR_ROWS,
    FOR_SCORES,
    OF_CONFIDENCE,
    Options,
    ScoreKind,
)
from fourfold.schemas.paths import PATHS
from fourfold.schemas.roles import (
    MOST_SLICES,
    MULTILABEL_ROLES,
    ROLES,
    TABLE_COMPARISON_ROLES,
    Role,
    role_name,
)
from fourfold.schemas.roles import Kind as Kind
from fourfold.schemas.rules import FixedThreshold
from fourfold.schemas.shapes import (
    IN_EACH_MODEL,
    NOT_FOR_ROWS,
    USUAL_MODELS,
    USUAL_ROWS,
    USUAL_TAGS,
    advice_by_words,
    models_shape,
)

FOR_ONE_LABEL = (*FOR_ANY_JOB, "positive_label", *FOR_CLASSES, *FOR_MATRIX)
ONE_LABEL = "one label per row"

ColumnName = Annotated[str, Field(max_length=200)]


class Given(NamedTuple):
    """A column as the request has it: its values, or its name in a table."""

    path: Path
    kind: Kind
    value: object


class Reading(NamedTuple):
    """What a request says about how its files, dates and features are to be read."""

    timezone: str | None = None
    date_order: str | None = None
    is_counted: bool = False
    """Whether rows have a `count`. If so, a feature that differs in every row may be no id."""
    has_sequences: bool = False
    """If so, a text file may hold a token per line."""


class Request(Schema):
    """Columns, with the options written beside them."""

    takes: ClassVar[tuple[str, ...]]
    """The options that apply to this kind of request."""
    usual: ClassVar[str] = USUAL_ROWS
    """An example of its usual shapes."""
    options: Options

    @classmethod
    def _hint(cls, name: str, known: Collection[str]) -> str:
        advice = cls.misplaced.get(name) or advice_by_words(name, known)
        advice = advice or suggest(name, known, cutoff=0.7).strip()
        return f" {advice or f'A usual request is {cls.usual}'}"

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        fields = cls.given(data, cls.field_names())
        if "require" in fields:
            refuse_unclear_mix(fields)
        if "y_true" in cls.field_names() and "y_true" not in fields:
            if not fields.get("raters"):
                raise InputError("missing_field", "is required.", "y_true")
            # The raters' vote is the truth, and a tie leaves a row without one.
            fields.setdefault("missing_truth", "drop")
        fields = with_traffic_names(fields)
        options = {name: fields.pop(name) for name in cls.takes if name in fields}
        return fields | {"options": options}

    @model_validator(mode="after")
    def _drops_have_a_champion(self) -> Self:
        for index, check in enumerate(self.options.require or ()):
            if check.max_drop is not None and "decide_by" not in self.takes:
                complaint = "needs a champion to drop from. Compare two models, or use min or max."
                raise InputError("conflicting_options", complaint, "require", index, "max_drop")
        return self

    @classmethod
    @cache
    def field_names(cls) -> dict[str, None]:
        """The fields that a client may send, as an ordered set."""
        own = (name for name in cls.__pydantic_fields__ if name != "options")
        return dict.fromkeys((*own, *cls.takes))

    @classmethod
    def as_written(cls) -> type[BaseModel]:
        """The flat shape that clients send, for the OpenAPI document."""
        known = Options.model_fields | cls.model_fields
        fields: Any = {name: (known[name].annotation, known[name]) for name in cls.field_names()}
        flat: type[BaseModel] = create_model(cls.__name__, __base__=Schema, **fields)
        return flat


def _few_columns(value: object) -> object:
    if isinstance(value, dict) and len(value) > MOST_SLICES:
        complaint = f"holds {len(value):,} columns; the limit is {MOST_SLICES}."
        raise InputError("too_many_groups", complaint)
    return value


def _json_fields(roles: Iterable[Role]) -> dict[str, Any]:
    """A field for each role. It lets any value through, since the readers check the rows."""
    fields = {}
    for role in roles:
        column: Any = Annotated[object, array_of(role.row_schema)]
        if role.cardinality == "named":
            column = Annotated[dict[ColumnName, column] | None, BeforeValidator(_few_columns)]
        fields[role.name] = (column, Field(None, description=role.json_help))
    return fields


@with_fields(_json_fields(role for role in ROLES.values() if role.is_output))
class Predictions(Schema):
    """The columns that each model has of its own."""


@with_fields(_json_fields(role for role in ROLES.values() if not role.is_output))
class SharedColumns(Request):
    """The columns that all models share."""

    if TYPE_CHECKING:
        # Only those that code reads as attributes need to be listed for mypy.
        sample_weight: object
        count: object
        cluster: object
        strata: object
        raters: dict[str, object] | None
        slices: dict[str, object] | None
        features: dict[str, object] | None


class RowsRequest(SharedColumns):
    id: Annotated[object, array_of(LABEL_SCHEMA)] = None
    """A distinct id for each row, by which `mistakes` names it."""

    @property
    def roles(self) -> Mapping[str, Role]:
        return MULTILABEL_ROLES if self.is_multilabel else ROLES

    @property
    def is_multilabel(self) -> bool:
        return self.options.multilabel

    @model_validator(mode="after")
    def _options_fit_the_job(self) -> Self:
        if self.options.has_sequences or self.raters:
            check_fit(self.options, {role_name(each.path) for each in self.columns()})
        compares = "decide_by" in self.takes
        if compares or self.options.estimates:
            self.options.confidence_level = self.options.confidence_level or 0.95
        is_tested = self.options.confidence_level or self.features or self.slices
        self.refuse_unless(is_tested, "confidence_level, slices or features", "cluster")
        if self.options.timezone:
            has_dates = self.features or any(each.kind == "dates" for each in self.columns())
            self.options.refuse_unless(has_dates, "buckets of dates, or features", "timezone")
        if self.features and self.sample_weight is not None:
            complaint = (
                "cannot be searched with sample_weight, since the test counts rows as equal. Send "
                "them as slices instead, with buckets and confidence_level."
            )
            raise InputError("conflicting_options", complaint, "features")
        return self

    @model_validator(mode="after")
    def _estimates_fit_the_job(self) -> Self:
        how = self.options.missing_truth
        self.refuse_unless(how == "estimate", '"missing_truth": "estimate"', "strata")
        if self.options.estimates and self.is_multilabel:
            complaint = f'is {show(how)}, which needs one label per row. Use "drop".'
            raise InputError("conflicting_options", complaint, "missing_truth")
        if self.options.estimates and self.sample_weight is not None:
            complaint = f"cannot be combined with {show(how)}, which weighs the rows itself."
            raise InputError("conflicting_options", f"{complaint} Leave it out.", "sample_weight")
        if how == "estimate" and self.features:
            complaint = 'cannot be searched with "estimate", whose rows weigh differently.'
            raise InputError("conflicting_options", f"{complaint} Send them as slices.", "features")
        return self

    @property
    def reading(self) -> Reading:
        options, is_counted = self.options, self.count is not None
        return Reading(options.timezone, options.date_order, is_counted, options.has_sequences)

    def columns(self) -> Iterator[Given]:
        yield from self._columns_of(self)
        for outcome, value in self.options.cost_columns.items():
            yield Given(("costs", outcome), "amounts", value)
        if self.id is not None:
            yield Given(("id",), "ids", self.id)

    def _columns_of(self, schema: Schema, *path: int | str) -> Iterator[Given]:
        values = vars(schema)
        for role in self.roles.values():
            value = values.get(role.name)
            if value is None:
                continue
            if role.cardinality == "named":
                for name, column in value.items():
                    yield Given((*path, role.name, name), self._kind_of(role, name), column)
            else:
                yield Given((*path, role.name), self._kind_of(role, role.name), value)

    def _kind_of(self, role: Role, name: str) -> Kind:
        """A column of groups that is to be cut into buckets is decoded as dates or as numbers."""
        if self.options.entities and role.kind == "labels":
            return "tags"
        buckets = self.options.buckets or {}
        if role.kind != "groups" or name not in buckets:
            return role.kind
        return "dates" if buckets[name] in PERIODS else "scores"


class EvaluateRequest(Predictions, RowsRequest):
    """True labels, with predicted labels, scores or both: one of each per row."""

    takes = (
        *FOR_ONE_LABEL,
        "threshold",
        *FOR_SCORES,
        *FOR_ROWS,
        *FOR_DIAGNOSIS,
        *taken_by("evaluate", Options),
    )
    misplaced = NOT_FOR_ROWS


@with_fields(_json_fields(MULTILABEL_ROLES.values()))
class MultilabelRequest(RowsRequest):
    """Several labels per row, as lists of labels or as 0/1 indicator rows."""

    takes = (
        "format",
        *FOR_ANY_JOB,
        *FOR_CLASSES,
        "score_kind",
        "threshold",
        "curves",
        "max_points",
        *FOR_ROWS,
        *FOR_DIAGNOSIS,
        *taken_by("multilabel", Options),
    )
    usual = USUAL_TAGS

    @property
    def is_multilabel(self) -> bool:
        return True

    @model_validator(mode="after")
    def _has_no_columns_of_one_label(self) -> Self:
        self.refuse_unless(False, ONE_LABEL, "raters")
        return self


class ModelInput(Predictions):
    """One model's output for the rows of `y_true`."""

    name: str = Field(min_length=1, max_length=200)
    threshold: FixedThreshold | None = None
    """A number, since a rule would fit each model to these rows. With several labels per row, also
    a list with one for each."""
    score_kind: ScoreKind | None = None
    """For a model whose scores differ in kind from the request's `score_kind`."""

    @model_validator(mode="after")
    def _kind_has_scores(self) -> Self:
        given = self.model_fields_set
        fits_confidence = "y_confidence" in given and self.score_kind in OF_CONFIDENCE
        self.refuse_unless("y_score" in given or fits_confidence, "y_score", "score_kind")
        return self


class Comparing(RowsRequest):
    takes: ClassVar[tuple[str, ...]] = (
        "champion",
        "decide_by",
        *FOR_ONE_LABEL,
        *FOR_SCORES,
        *FOR_ROWS,
        *FOR_DIAGNOSIS,
        *taken_by("compare", Options),
        "format",
    )

    @model_validator(mode="after")
    def _fits_several_labels(self) -> Self:
        options = self.options
        options.refuse_unless(self.is_multilabel, "several labels per row", "format")
        if (self.is_multilabel or options.entities) and "decide_by" not in options.model_fields_set:
            options.decide_by = PATHS["micro.f1"]
        if not self.is_multilabel:
            return self
        shared = {*MultilabelRequest.takes, "multilabel", "champion", "decide_by"}
        options.refuse_unless(
            False, ONE_LABEL, *(name for name in self.takes if name not in shared)
        )
        for schema in (self, *getattr(self, "models", ())):
            schema.refuse_unless(False, ONE_LABEL, *sorted(ROLES.keys() - MULTILABEL_ROLES))
        return self


class TableComparison(Predictions, Comparing):
    """A comparison whose models are found in its tables. The fields name their columns."""

    takes = (*Comparing.takes, "threshold")

    @property
    def roles(self) -> Mapping[str, Role]:
        return MULTILABEL_ROLES if self.is_multilabel else TABLE_COMPARISON_ROLES


class CompareRequest(Comparing):
    """Several models on the same rows: a report for each, and paired differences."""

    models: list[ModelInput] = Field(min_length=2, fail_fast=True)
    """The first is the champion, unless `champion` names another."""

    misplaced = NOT_FOR_ROWS | IN_EACH_MODEL
    usual = USUAL_MODELS

    @field_validator("models", mode="before")
    @classmethod
    def _not_too_many(cls, value: object) -> object:
        if isinstance(value, list):
            check_models(len(value))
        return models_shape(value)

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        for index, model in enumerate(self.models):
            if model.name in (earlier.name for earlier in self.models[:index]):
                complaint = f"is {show(model.name)} again. Give each model its own."
                raise InputError("invalid_value", complaint, "models", index, "name")
        return self

    def columns(self) -> Iterator[Given]:
        yield from super().columns()
        for index, model in enumerate(self.models):
            yield from self._columns_of(model, "models", index)
