"""How every request is validated, and how Pydantic's errors become one small message."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    GetPydanticSchema,
    ValidationError,
    WithJsonSchema,
    create_model,
    model_validator,
)
from pydantic_core import core_schema

from fourfold.errors import InputError, show, suggest, within
from fourfold.labels import ONE_KIND, Label, read_label
from fourfold.limits import check_distinct

Validated = TypeVar("Validated", bound=BaseModel)
JsonSchema = dict[str, Any]
JobName = Literal["evaluate", "counts", "multilabel", "compare"]

UNION_TAGS = OBJECT, LIST, OTHER = "<object>", "<list>", "<other>"
# Shown beside a fault in the shape of these fields.
SNIPPETS = {
    "require": '[{"score": "recall", "min": 0.9}]',
    "threshold": '{"maximize": "recall", "subject_to": {"precision": {"min": 0.9}}}',
    "models": '[{"name": "champion", "y_pred": […]}, {"name": "challenger", "y_score": […]}]',
    "abstain": '{"min_accuracy": 0.98}',
    "costs": '{"fp": 5, "fn": 200}',
}
LABEL_SCHEMA = {"anyOf": [{"type": "string"}, {"type": "integer"}, {"type": "boolean"}]}
NULL: JsonSchema = {"type": "null"}
NUMBER: JsonSchema = {"type": "number"}
NUMBERS: JsonSchema = {"type": "array", "items": NUMBER}


class Schema(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
    misplaced: ClassVar[dict[str, str]] = {}
    """What to do about a field that people send here, but that belongs elsewhere."""

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        return cls.given(data, cls.__pydantic_fields__)

    @classmethod
    def given(cls, data: object, known: Collection[str]) -> dict[str, object]:
        """Stop at the first unknown field, and read null as "not given"."""
        if not isinstance(data, dict):
            raise InputError("invalid_value", f"must be a JSON object, but is {show(data)}.")
        for name in data:
            if name not in known:
                complaint = f"is not a known field.{cls._hint(str(name), known)}"
                raise InputError("unknown_field", complaint, str(name))
        return {name: value for name, value in data.items() if value is not None}

    @classmethod
    def _hint(cls, name: str, known: Collection[str]) -> str:
        if name in cls.misplaced:
            return f" {cls.misplaced[name]}"
        return suggest(name, known) or f" The fields are {', '.join(known)}."

    def first_set(self, names: Iterable[str]) -> str | None:
        """The first of these fields that is not at its default."""
        given = self.model_fields_set
        for name in names:
            if name in given:
                default = self.__pydantic_fields__[name].default
                if default is None or getattr(self, name) != default:
                    return name
        return None

    def refuse_unless(self, applies: object, needed: str, *names: str) -> None:
        """An option that would have no effect is refused, never ignored."""
        if not applies and (name := self.first_set(names)):
            raise InputError("conflicting_options", f"has no effect without {needed}.", name)


def with_fields(fields: Mapping[str, Any]) -> Callable[[type[Validated]], type[Validated]]:
    """A class decorator that adds fields after the class's own, each as `(type, Field(...))`."""

    def extend(schema: type[Validated]) -> type[Validated]:
        return create_model(
            schema.__name__,
            __base__=schema,
            __doc__=schema.__doc__,
            __module__=schema.__module__,
            **fields,
        )

    return extend


class TakenBy:
    """Marks a field of `Options` with its jobs: `Annotated[bool, TakenBy("evaluate")]`."""

    def __init__(self, *jobs: JobName) -> None:
        self.jobs = jobs


def taken_by(job: JobName, options: type[BaseModel]) -> list[str]:
    """The names of the options that are marked for this job."""
    return [
        name
        for name, field in options.model_fields.items()
        if any(isinstance(mark, TakenBy) and job in mark.jobs for mark in field.metadata)
    ]


def by_shape(value: object) -> str:
    """Picks the member of a union, so that an error speaks of the form that was meant."""
    return OBJECT if isinstance(value, dict) else LIST if isinstance(value, list) else OTHER


def validate(schema: type[Validated], data: object) -> Validated:
    try:
        return schema.model_validate(data)
    except ValidationError as errors:
        error = errors.errors(include_url=False)[0]
    fault = error.get("ctx", {}).get("error")
    if error["type"] == "missing":
        fault = InputError("missing_field", "is required.")
    elif not isinstance(fault, InputError):
        rule = re.sub("^(Input|List|String|Dictionary) ", "", error["msg"])
        fault = InputError("invalid_value", f"is {show(error['input'])}, but it {rule}.")
    path = [step for step in error["loc"] if step not in UNION_TAGS]
    # A request's options are a schema of their own, but are written beside its columns.
    if path[:1] == ["options"] and hasattr(schema, "takes"):
        del path[0]
    raise _with_snippet(fault.moved(*path, *fault.path))


def _with_snippet(fault: InputError) -> InputError:
    field = str(fault.path[0]) if fault.path else ""
    is_shape = fault.code in ("unknown_field", "missing_field", "invalid_value")
    # A field that is unknown itself belongs to another job.
    is_known = fault.code != "unknown_field" or len(fault.path) > 1
    if field not in SNIPPETS or not (is_shape and is_known) or '{"' in fault.complaint:
        return fault
    complaint = f'{fault.complaint} For example, "{field}": {SNIPPETS[field]}'
    return InputError(fault.code, complaint, *fault.path)


def read_by(read: Callable[[Any], object]) -> GetPydanticSchema:
    """`read` alone validates the field, so its Python type stays out of the OpenAPI document."""
    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(read))


def array_of(item: JsonSchema) -> WithJsonSchema:
    return WithJsonSchema({"type": "array", "minItems": 1, "items": item})


def _label_list(values: object) -> list[Label]:
    if not isinstance(values, list) or not values:
        raise InputError("invalid_value", f"must list a label or more, but is {show(values)}.")
    check_distinct(len(values))
    labels: dict[Label, None] = {}
    for index, value in enumerate(values):
        try:
            label = read_label(value)
        except InputError as error:
            raise error.moved(index) from None
        if isinstance(label, str) != isinstance(values[0], str):
            complaint = f"is {show(label)} but the first is {show(values[0])}. {ONE_KIND}"
            raise InputError("mixed_labels", complaint, index)
        if label in labels:
            raise InputError("duplicate_label", f"lists {show(label)} more than once.")
        labels[label] = None
    return list(labels)


def _class_list(values: object) -> list[Label] | str:
    return values if values == "y_true" else _label_list(values)


def _label_map(maps: object) -> dict[str, dict[str, Label | None]]:
    if not isinstance(maps, dict) or not all(isinstance(each, dict) for each in maps.values()):
        raise InputError(
            "invalid_value", 'must say which column it renames: {"y_pred": {"old": "new"}}'
        )
    read: dict[str, dict[str, Label | None]] = {}
    for name, renames in maps.items():
        read[str(name)] = own = {}
        for old, new in renames.items():
            with within(str(name), str(old)):
                own[str(old)] = None if new is None else read_label(new)
    return read


def _object_of(values: JsonSchema) -> JsonSchema:
    return {"type": "object", "additionalProperties": values}


OneLabel = Annotated[Label, read_by(read_label), WithJsonSchema(LABEL_SCHEMA)]
LabelList = Annotated[list[Label], read_by(_label_list), array_of(LABEL_SCHEMA)]
ClassList = Annotated[
    list[Label] | Literal["y_true"],
    read_by(_class_list),
    WithJsonSchema(
        {"anyOf": [array_of(LABEL_SCHEMA).json_schema, {"type": "string", "enum": ["y_true"]}]}
    ),
]
LabelMap = Annotated[
    dict[str, dict[str, Label | None]],
    read_by(_label_map),
    WithJsonSchema(_object_of(_object_of({"anyOf": [*LABEL_SCHEMA["anyOf"], NULL]}))),
]
