"""The per-row columns that a request may have, each declared once.

The JSON requests, the forms and the command's options are made from `ROLES`, in its order. Readers
decode, join and pack a column by its role. It arrives in `Dataset.columns`, or for a model's output
in `Prediction.columns`, unless that class has a field for it.

Two more inputs have a value per row, but are not roles: `id` is also the key that tables are joined
on, and `costs` is an option whose prices may be columns.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from fourfold.errors import Path
from fourfold.schemas.base import LABEL_SCHEMA, NULL, NUMBER, NUMBERS, JsonSchema

Kind = Literal[
    "labels", "tags", "groups", "scores", "amounts", "clusters", "ids", "dates", "features"
]
"""How a column is decoded. Only scores may have several numbers per row."""

MOST_SLICES = 100
LABEL_OR_NULL = {"anyOf": [*LABEL_SCHEMA["anyOf"], NULL]}
LIST_OF_LABELS = {"type": "array", "items": LABEL_SCHEMA}
LABEL_OR_LIST = {"anyOf": [*LABEL_OR_NULL["anyOf"], LIST_OF_LABELS]}
ANY_SCALAR = {"anyOf": [*LABEL_SCHEMA["anyOf"], NUMBER, NULL]}


@dataclass(frozen=True, kw_only=True)
class Role:
    name: str
    kind: Kind
    cardinality: Literal["one", "several", "named"] = "one"
    """How many of a table's columns it takes: one, several that belong together (such as one per
    class), or any number of separate ones, each under its own name."""
    is_output: bool = False
    """Whether each model has its own. Otherwise all models share it."""
    in_multilabel: bool = True
    row_schema: JsonSchema
    """One row's value, for the OpenAPI document. The decoder of its kind does the checking."""
    json_help: str
    form_help: str
    command_help: str


def _by_name(roles: Iterable[Role]) -> dict[str, Role]:
    return {role.name: role for role in roles}


ROLES = _by_name(
    [
        Role(
            name="y_true",
            kind="labels",
            row_schema=LABEL_OR_LIST,
            json_help="The true label of each row: integers, strings or booleans. Required,\n"
            "unless `raters` is sent. With `flatten` or `entities`, a list of them.",
            form_help="The column of true labels. The default is `y_true`.",
            command_help="True labels. The default is y_true.",
        ),
        Role(
            name="y_pred",
            kind="labels",
            is_output=True,
            row_schema=LABEL_OR_LIST,
            json_help="The predicted label of each row.",
            form_help="The column of predicted labels. The default is `y_pred`, unless a threshold "
            "is given.",
            command_help="Predicted labels. The default is y_pred.",
        ),
        Role(
            name="y_score",
            kind="scores",
            cardinality="several",
            is_output=True,
            row_schema={"anyOf": [NUMBER, NUMBERS, NULL]},
            json_help="One number per row for the positive class, or one list per row with a "
            "column per class.\n"
            "Columns follow `labels`, which is required unless the labels are the integers 0..K-1.",
            form_help="The column of scores, or one per class: named after the classes, or in the "
            "order of\n`labels`. `p_*` is a pattern.",
            command_help="Scores; repeat it, or give a pattern such as p_*.",
        ),
        Role(
            name="score_labels",
            kind="tags",
            is_output=True,
            row_schema=LIST_OF_LABELS,
            json_help="Beside a list of scores per row: the list of their classes, in that row's "
            "order.",
            form_help="Beside a list of scores per row: the column that lists their classes, in "
            "that order.",
            command_help="Lists the class of each of a row's scores, in its order.",
        ),
        Role(
            name="y_confidence",
            kind="scores",
            is_output=True,
            in_multilabel=False,
            row_schema=NUMBER,
            json_help="With `y_pred`: the probability of the predicted label. Gives `ece`, `mce` "
            "and `bins`.",
            form_help="The column with the probability of the predicted label.",
            command_help="The probability of the predicted label.",
        ),
        Role(
            name="sample_weight",
            kind="amounts",
            row_schema=NUMBER | {"minimum": 0},
            json_help="A finite, non-negative weight per row, not all zero.",
            form_help="The column of weights.",
            command_help="A weight per row.",
        ),
        Role(
            name="count",
            kind="amounts",
            row_schema={"type": "integer", "minimum": 0},
            json_help="How many identical rows each row stands for, so that the result of a "
            "`GROUP BY` is a valid\nrequest. Not together with `sample_weight`.",
            form_help="The column that says how many rows each row stands for.",
            command_help="How many rows each row stands for.",
        ),
        Role(
            name="cluster",
            kind="clusters",
            row_schema=LABEL_SCHEMA,
            json_help="An id per row, such as its patient or customer. Intervals and tests then "
            "treat clusters, and\nnot rows, as independent.",
            form_help="The column of ids, such as a patient's, whose rows are not independent of "
            "each other.",
            command_help="An id, such as a patient's, whose rows are not independent.",
        ),
        Role(
            name="strata",
            kind="groups",
            in_multilabel=False,
            row_schema=ANY_SCALAR,
            json_help='With `"missing_truth": "estimate"`: for every row, the group that labels '
            "were drawn in,\nsuch as a band of scores.",
            form_help='With `"missing_truth": "estimate"`: the column of groups that labels were '
            "drawn in.",
            command_help="The groups that labels were drawn in, such as bands of scores.",
        ),
        Role(
            name="raters",
            kind="labels",
            cardinality="named",
            in_multilabel=False,
            row_schema=LABEL_OR_NULL,
            json_help="Two or more named columns of labels, any of which may be null. Adds "
            "`agreement`. Without\n`y_true`, the truth is the label that most raters gave, and a "
            "tie is left out.",
            form_help="The columns of two or more raters' labels. Without `y_true`, their majority "
            "is the truth.",
            command_help="A rater's labels; repeat it, or give a pattern.",
        ),
        Role(
            name="slices",
            kind="groups",
            cardinality="named",
            row_schema=ANY_SCALAR,
            json_help='Named columns with one value per row, such as `{"region": [...]}`. Adds the '
            "scores of each\ngroup and the gaps between groups. Null is a group of its own.",
            form_help="Columns to group by.",
            command_help="Group by this; may be repeated.",
        ),
        Role(
            name="features",
            kind="features",
            cardinality="named",
            row_schema=ANY_SCALAR,
            json_help="Named columns of text, numbers or dates. Adds `weak_spots`: conditions on "
            "one or two of them\nunder which the model is reliably worse.",
            form_help="Columns to search for weak spots. `*` is every column that has no other "
            "use.",
            command_help="Search this for weak spots; * is all others.",
        ),
    ]
)

# With several labels per row, these roles differ.
MULTILABEL_ROLES = _by_name(
    [
        *(role for role in ROLES.values() if role.in_multilabel),
        replace(
            ROLES["y_true"],
            kind="tags",
            cardinality="several",
            row_schema=LIST_OF_LABELS,
            json_help="The true labels of each row; an empty list is fine. Or 0/1 rows, with "
            "`format`.",
            form_help="The column of lists, or the 0/1 columns; `true_*` is a pattern. The default "
            "is `y_true`.",
        ),
        replace(
            ROLES["y_pred"],
            kind="tags",
            cardinality="several",
            row_schema=LIST_OF_LABELS,
            json_help="The predicted labels of each row, in the same form.",
            form_help="The predicted labels, in the same way.",
        ),
        replace(
            ROLES["y_score"],
            row_schema=NUMBERS,
            json_help="With indicators: a score for each row and column. It adds `ranking`, and "
            "can replace\n`y_pred`.",
        ),
        replace(
            ROLES["score_labels"],
            json_help="Beside `y_score`: the label of each of a row's scores, in that row's order.",
        ),
    ]
)

TRUTH_OF_ANY_JOB = replace(
    ROLES["y_true"],
    cardinality="several",
    form_help=f"{ROLES['y_true'].form_help} Repeat it only for a 0/1 column per label.",
)

# In a comparison whose models are found in a table, each column of `y_pred` is a model.
TABLE_COMPARISON_ROLES = ROLES | {
    "y_pred": replace(
        ROLES["y_pred"],
        cardinality="several",
        form_help="The column of predicted labels; with one table, one per model. The default is "
        "`y_pred`.",
        command_help="Predicted labels; in one table, one per model.",
    )
}

OUTPUT_ROLES = tuple(name for name, role in ROLES.items() if role.is_output)
SETS_OF_COLUMNS = tuple(name for name, role in ROLES.items() if role.cardinality == "named")


def role_name(path: Path) -> str:
    """The role of a column: `y_pred` for `models[1].y_pred`, and `slices` for `slices.region`."""
    return str(path[2] if path[0] == "models" else path[0])
