"""Which columns a person most likely wants. These are only ever shown, for them to confirm."""

import re
from collections import defaultdict
from collections.abc import Sequence

from fourfold.dataset.names import name_key
from fourfold.labels import UNNAMED, as_integer
from fourfold.report.replies import ColumnPreview, Likely, TablePreview

# In order of how much each word says.
TRUE = (
    *("true", "truth", "actual", "gold", "observed", "obs", "expected", "target", "reference"),
    *("label", "labels", "outcome", "class", "y", "human", "expert"),
)
PREDICTED = ("pred", "predicted", "prediction", "predictions", "predict", "preds", "guess", "yhat")
ANSWERED = ("output", "answer", "hat", "judge", "llm")
RATERS = ("rater", "annotator", "coder", "reviewer", "reader", "human", "expert")
SCORED = (
    *("score", "scores", "prob", "probs", "proba", "probability", "probabilities", "p"),
    *("confidence", "conf", "logit", "logits", "risk", "risks"),
)
# Such a column is more often a verdict on each row than a label: "Predicted correctly".
VERDICTS = (
    *("positive", "positives", "negative", "negatives", "correct", "correctly", "incorrect"),
    *("right", "wrong", "wrongly", "error", "match", "matches"),
)
IDS = ("id", "uuid", "key")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def _rank(column: ColumnPreview, words: Sequence[str]) -> int | None:
    own = {word.lower() for word in WORD.findall(column["name"])}
    return next((rank for rank, word in enumerate(words) if word in own), None)


def _named(columns: Sequence[ColumnPreview], words: Sequence[str]) -> list[ColumnPreview]:
    ranked = [(rank, at) for at, c in enumerate(columns) if (rank := _rank(c, words)) is not None]
    return [columns[at] for _, at in sorted(ranked)]


def _verdicts_last(columns: Sequence[ColumnPreview]) -> list[ColumnPreview]:
    return sorted(columns, key=lambda c: (_rank(c, VERDICTS) is not None, "values" not in c))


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
    predicted = _verdicts_last(_named(labels, (*PREDICTED, *ANSWERED)))
    others = [column for column in labels if column not in predicted]
    raters = [column for column in _named(others, RATERS) if "values" in column]
    if len(raters) > 1:
        others = [column for column in others if column not in raters]
    true = _verdicts_last(_named(others, TRUE))
    if not true and len(raters) < 2:
        true = _only_fit(others, predicted, bool(scores))
    # Beside a column that is plainly the truth, "label" is a Hugging Face pipeline's answer.
    predicted = predicted or [column for column in true[1:] if column["name"].lower() == "label"]
    classes = true[0].get("values", []) if true else []
    scores += [c for c in decimals if c["name"] in classes and c not in scores]

    numbers = [str(code) for code in range(len(classes) or len(scores))]
    # A class that always scores 0 has a column of integers.
    numeric = [c for c in columns if c["kind"] in ("decimals", "integers") and c not in true[:1]]
    family = _one_per_class(scores, classes, numeric) or _one_per_class(scores, numbers, numeric)
    predicted = [column for column in predicted if column not in family]

    outputs = dict.fromkeys(column["name"] for column in (*predicted, *scores, *family))
    likely: Likely = {"outputs": list(outputs)}
    if true:
        likely["y_true"] = true[0]["name"]
    if len(raters) > 1:
        likely["raters"] = [column["name"] for column in raters]
    if predicted:
        likely["y_pred"] = predicted[0]["name"]
    chosen = family or scores[:1]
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


def _one_per_class(
    scores: Sequence[ColumnPreview], classes: Sequence[str], numeric: Sequence[ColumnPreview]
) -> list[ColumnPreview]:
    """The columns whose names differ only by a class, with any others of the same pattern."""
    keys = [name_key(label) for label in classes]
    families = defaultdict(list)
    for column in scores:
        name = name_key(column["name"])
        for key in keys:
            before, found, after = name.rpartition(key) if key else ("", "", "")
            if found:
                families[before, after].append(column)
    if not families:
        return []
    (before, after), named = max(families.items(), key=lambda family: len(family[1]))
    if len(named) < max(2, len(classes) / 2):
        return []

    are_numbered = all(as_integer(label) is not None for label in classes)
    if are_numbered:
        middle = r"-?[\d.]+"
    elif before or after:
        middle = ".+"
    else:
        # Only its place among the others can show that a bare name is a class's.
        places = [at for at, column in enumerate(numeric) if column in named]
        between = numeric[min(places, default=0) : max(places, default=0)]
        middle = "|".join(map(re.escape, [*keys, *(name_key(c["name"]) for c in between)]))
    pattern = re.compile(f"{re.escape(before)}(?:{middle}){re.escape(after)}")
    alike = [column for column in numeric if pattern.fullmatch(name_key(column["name"]))]
    # Beside p_cat and p_dog, p_value is no class.
    if len(alike) < len(named) or (_add_up(named) and not _add_up(alike)):
        return named
    return alike


def _add_up(columns: Sequence[ColumnPreview]) -> bool:
    """Whether their first rows each add up to 1, as probabilities do."""
    rows = zip(*(column["first"] for column in columns), strict=True)
    try:
        sums = [sum(float(cell.replace(",", ".")) for cell in row) for row in rows]
    except ValueError:
        return False
    return all(abs(total - 1) < 0.05 for total in sums)
