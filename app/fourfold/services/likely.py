"""Which columns a person most likely wants. These are only ever shown, for them to confirm."""

import re
from collections import defaultdict
from collections.abc import Sequence

from fourfold.labels import UNNAMED
from fourfold.report.replies import ColumnPreview, Likely, TablePreview

# In order of how much each word says.
TRUE = (
    *("true", "truth", "actual", "gold", "observed", "obs", "expected", "target", "reference"),
    *("label", "labels", "outcome", "class", "y"),
)
PREDICTED = ("pred", "predicted", "prediction", "predictions", "predict", "preds", "guess", "yhat")
ANSWERED = ("output", "answer", "hat")
SCORED = (
    *("score", "scores", "prob", "probs", "proba", "probability", "probabilities", "p"),
    *("confidence", "conf", "logit", "logits"),
)
IDS = ("id", "uuid", "key")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def _rank(column: ColumnPreview, words: Sequence[str]) -> int | None:
    own = {word.lower() for word in WORD.findall(column["name"])}
    return next((rank for rank, word in enumerate(words) if word in own), None)


def _named(columns: Sequence[ColumnPreview], words: Sequence[str]) -> list[ColumnPreview]:
    ranked = [(rank, at) for at, c in enumerate(columns) if (rank := _rank(c, words)) is not None]
    return [columns[at] for _, at in sorted(ranked)]


def likely_columns(table: TablePreview) -> Likely:
    columns = table["columns"]
    # An object's fields are listed beside it, and are what is meant.
    objects = {column["name"].rpartition(".")[0] for column in columns}
    columns = [c for c in columns if c["kind"] != "lists" or c["name"] not in objects]
    # pandas' index may have been reset in one file and not in another.
    columns = [column for column in columns if column["name"] != UNNAMED]
    decimals = [column for column in columns if column["kind"] in ("decimals", "lists")]
    scores = _named(decimals, (*SCORED, *PREDICTED))
    labels = [c for c in columns if c["kind"] not in ("decimals", "dates", "other")]
    labels = [column for column in labels if column["kind"] != "ids" or _rank(column, IDS) is None]
    scores = [c for c in scores if c["kind"] != "lists" or _rank(c, SCORED) is not None]
    labels = [column for column in labels if column not in scores]
    predicted = _named(labels, (*PREDICTED, *ANSWERED))
    others = [column for column in labels if column not in predicted]
    true = _named(others, TRUE) or _only_fit(others, predicted, bool(scores))
    # Beside a column that is plainly the truth, "label" is a Hugging Face pipeline's answer.
    predicted = predicted or [column for column in true[1:] if column["name"].lower() == "label"]
    classes = true[0].get("values", []) if true else []
    scores += [c for c in decimals if c["name"] in classes and c not in scores]

    likely: Likely = {"outputs": [column["name"] for column in (*predicted, *scores)]}
    if true:
        likely["y_true"] = true[0]["name"]
    if predicted:
        likely["y_pred"] = predicted[0]["name"]
    numbers = [str(code) for code in range(len(classes) or len(scores))]
    chosen = _one_per_class(scores, classes) or _one_per_class(scores, numbers) or scores[:1]
    # A lone column beside predicted labels is as often the confidence in them.
    is_unclear = len(chosen) == 1 and predicted and chosen[0]["kind"] != "lists"
    if is_unclear and (len(classes) > 2 or _is_confidence(chosen[0])):
        likely["y_confidence"] = chosen[0]["name"]
    elif chosen:
        likely["y_score"] = [column["name"] for column in chosen]
    distinct = [
        c for c in columns if c["kind"] == "ids" or len(c.get("values", ())) == table["rows"]
    ]
    if ids := _named(distinct, IDS) or [column for column in columns if column["kind"] == "ids"]:
        likely["id"] = ids[0]["name"]
    return likely


def _is_confidence(column: ColumnPreview) -> bool:
    return column["name"].lower() in ("confidence", "conf", "prediction_score")


def _only_fit(
    others: Sequence[ColumnPreview], predicted: Sequence[ColumnPreview], has_scores: bool
) -> list[ColumnPreview]:
    """The one column with the predictions' values, or beside scores with only 0 and 1."""

    def values(column: ColumnPreview) -> set[str]:
        return {value.lower() for value in column.get("values", ())}

    if predicted and (given := values(predicted[0])):
        fits = [column for column in others if given <= values(column)]
    else:
        fits = [c for c in others if has_scores and values(c) in ({"0", "1"}, {"false", "true"})]
    return fits if len(fits) == 1 else []


def _one_per_class(scores: Sequence[ColumnPreview], classes: Sequence[str]) -> list[ColumnPreview]:
    """The score columns that differ only by the name of a class, if every class has one."""
    families = defaultdict(list)
    for column in scores:
        name = column["name"].lower()
        for label in classes:
            before, found, after = name.rpartition(label.lower())
            if found:
                families[before, after].append(column)
    return next((each for each in families.values() if len(each) == len(classes) > 1), [])
