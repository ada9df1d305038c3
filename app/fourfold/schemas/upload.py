"""The forms that carry files: which column is which, and the other options."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, NamedTuple, Self, get_origin

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from fourfold.errors import InputError
from fourfold.labels import BOOLEANS
from fourfold.schemas.base import Schema, with_fields
from fourfold.schemas.options import Options
from fourfold.schemas.roles import (
    MOST_SLICES,
    MULTILABEL_ROLES,
    ROLES,
    TABLE_COMPARISON_ROLES,
    TRUTH_OF_ANY_JOB,
    Role,
)

# These may be sent as a form field or in `options`.
ALSO_OPTIONS = ("positive_label", "champion", "header", "separator")
# These go on to the request. The other fields say how to read the files.
REQUEST_FIELDS = (*ROLES, "champion")
TO_TABLES = ("header", "separator")
FILE_FIELDS = ("file", "truth_file")
# Swagger UI would fill in a boolean, and so decide what the user has left open.
YES_NO_OR_UNSAID = {"type": "string", "enum": ["", "true", "false"], "default": ""}
BINARY = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}


class Uploaded(NamedTuple):
    name: str
    content: bytes


# Swagger fills a field with "string" unless its default is empty.
Text = Annotated[str, Field(max_length=1000)]
Names = Annotated[list[Text], Field(fail_fast=True)]
Flag = Annotated[bool, BeforeValidator(lambda text: BOOLEANS.get(str(text).lower(), text))]
Encoding = Annotated[
    Text, Field(description="Such as `cp1252`, if a legacy one is guessed wrongly.")
]
Sheet = Annotated[Text, Field(description="For xlsx, if several sheets hold the columns.")]
Header = Annotated[
    Flag | None,
    WithJsonSchema(YES_NO_OR_UNSAID),
    Field(description="False for text or xlsx with no header row. Its columns are then 0, 1, …"),
]
OneFile = Annotated[object, WithJsonSchema(BINARY)]


class FileForm(Schema):
    file: OneFile
    """CSV or TSV (also gzipped), JSON, JSON Lines, Parquet, Arrow or xlsx."""

    @classmethod
    def repeatable(cls) -> list[str]:
        fields = cls.model_fields
        return [name for name in fields if get_origin(fields[name].annotation) is list]


class InspectUpload(FileForm):
    """A table's columns, first rows and likely roles, so that a person can choose among them."""

    header: Header = Field(default_factory=lambda: None)
    encoding: Encoding = ""
    sheet: Sheet = ""


def _form_fields(roles: Iterable[Role]) -> dict[str, Any]:
    """A field for each role, which takes the name of its column, or of several."""
    fields: dict[str, Any] = {}
    for role in roles:
        if role.cardinality == "one":
            fields[role.name] = (Text, Field("", description=role.form_help))
        elif role.cardinality == "several":
            fields[role.name] = (Names, Field([], description=role.form_help))
        else:
            names: Any = Field([], description=role.form_help, max_length=MOST_SLICES)
            fields[role.name] = (Names, names)
    return fields


@with_fields(_form_fields(role for role in ROLES.values() if role.in_multilabel))
class ColumnsForm(FileForm):
    """The columns that every job has."""


class Form(ColumnsForm):
    """What every job's form has."""

    misplaced: ClassVar[dict[str, str]] = {
        name: f'It goes in the field options, as JSON: {{"{name}": …}}.'
        for name in Options.model_fields
    }

    file: OneFile
    """CSV or TSV (also gzipped), JSON, JSON Lines, Parquet, Arrow or xlsx. If it is repeated, the
    rows are stacked, and the column `file` holds each one's name."""
    truth_file: OneFile = None
    """A second file with the true labels and any slices. It needs `id` or `by_position`."""
    id: Text = ""
    """The column that names each row in `mistakes`, and on which files are joined."""
    truth_id: Text = ""
    """The id column of `truth_file`, if it has another name."""
    by_position: Flag = False
    """Joins files of equal length row by row."""
    header: Header = Field(default_factory=lambda: None)
    encoding: Encoding = ""
    sheet: Sheet = ""
    truth_sheet: Text = ""
    """The sheet of `truth_file`, if it is not `sheet`."""
    options: Annotated[dict[str, object], WithJsonSchema({"type": "string", "default": ""})] = (
        Field(default_factory=dict)
    )
    """A JSON object with any other option, such as `{"confidence_level": 0.95}`."""

    @classmethod
    def repeatable(cls) -> list[str]:
        # Not declared as a list, so that Swagger UI shows a plain picker.
        return ["file", *super().repeatable()]

    @model_validator(mode="after")
    def _said_once(self) -> Self:
        for name in self.options:
            if name in ROLES or (name in vars(self) and name not in ALSO_OPTIONS):
                complaint = "is a form field of its own, and no option."
                raise InputError("conflicting_options", complaint, "options", name)
            if vars(self).get(name) not in (None, ""):
                raise InputError("conflicting_options", "is given in options too.", name)
        return self

    def request_fields(self) -> dict[str, object]:
        """The request, with a name in place of each column."""
        fields = {name: value for name, value in self.options.items() if name not in TO_TABLES}
        for name in REQUEST_FIELDS:
            if value := getattr(self, name, None):
                fields[name] = value
        return fields

    def table_fields(self) -> dict[str, object]:
        """The files, and how to read them."""
        fields = self.model_dump(exclude={*REQUEST_FIELDS, *FILE_FIELDS, "options"})
        fields |= {name: self.options[name] for name in TO_TABLES if name in self.options}
        return {"data": self.file, "truth_file": self.truth_file, **fields}


@with_fields(_form_fields(role for role in ROLES.values() if not role.in_multilabel))
class OneLabelForm(Form):
    """With the columns that apply only where each row has one label."""


class Upload(OneLabelForm):
    """A table of predictions. Fields name its columns, ignoring letter case and outer spaces."""

    positive_label: Text = ""
    """The class to be detected."""
    separator: Text = ""
    """Where a cell holds several labels, or with `flatten` or `entities`: what joins them."""


@with_fields(_form_fields(MULTILABEL_ROLES.values()))
class MultilabelUpload(Form):
    """A table whose rows have several labels: one column of lists, or a 0/1 column per label."""

    separator: Text = ""
    """What joins the labels in a cell, such as `|`. Lists in brackets need none."""


@with_fields(_form_fields([*TABLE_COMPARISON_ROLES.values(), TRUTH_OF_ANY_JOB]))
class CompareUpload(Upload):
    """Models as several columns, as several files, or in a long table."""

    file: list[OneFile]
    """One table, or one per model, which is then named after the file."""
    model: Text = ""
    """In a long table, the column that names each row's model. It needs `id`."""
    champion: Text = ""
    """The model that the others are measured against. The default is the first, but a gate on a
    long table needs it."""

    def request_fields(self) -> dict[str, object]:
        fields, names = super().request_fields(), vars(self)["y_true"]
        if len(names) == 1 and "*" not in names[0]:
            return fields | {"y_true": names[0]}
        # Several true columns are a 0/1 column per label.
        return {"multilabel": True} | fields if names else fields
