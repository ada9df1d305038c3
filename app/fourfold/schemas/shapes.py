"""Errors for common wrong shapes of a request. Each shows the right shape, ready to paste."""

import json
import re
from collections.abc import Collection
from typing import Any

from fourfold.errors import InputError, show
from fourfold.schemas.base import SNIPPETS
from fourfold.schemas.paths import IN_RULES, PATHS

REQUIRE = f'"require": {SNIPPETS["require"]}'
ELSEWHERE = (
    'Send this same body to {} (on an ML platform, add "operation": "{}"; in Python, call {}).'
)

USUAL_ROWS = (
    '{"y_true": [1, 0], "y_pred": [1, 1]} or {"y_true": ["spam", "ham"], "y_score": [0.9, 0.2], '
    '"positive_label": "spam", "confidence_level": 0.95}'
)
USUAL_TAGS = '{"y_true": [["news", "sport"], []], "y_pred": [["news"], ["music"]]}'
USUAL_MODELS = f'{{"y_true": […], "models": {SNIPPETS["models"]}}}'
USUAL_COUNTS = '{"tp": 70, "fp": 10, "fn": 5, "tn": 15}'
GATE = f"A gate is written {REQUIRE}"
# Words that give away what an unknown field is for: the field that it needs, and what to say.
BY_WORDS = (
    ("gate gates check checks release criteria requirements", "require", GATE),
    (
        "maximize minimize maximise minimise optimize subject guarantee",
        "threshold",
        f'A rule goes in threshold: "threshold": {SNIPPETS["threshold"]}',
    ),
    (
        "prob probs proba probability probabilities logits",
        "y_score",
        "Probabilities go in y_score.",
    ),
    (
        "actual actuals true truth gold references target targets",
        "y_true",
        "True labels go in y_true.",
    ),
    ("pred preds predicted prediction predictions", "y_pred", "Predicted labels go in y_pred."),
    (
        "metric metrics average",
        "scores",
        'A report has the usual scores and averages unasked. More go in "scores": ["jaccard"], and '
        f"a bound in {REQUIRE}",
    ),
)
ONE_OF_SEVERAL = re.compile(
    r"(y_)?(pred|score|model)s?_?([ab12]|old|new|champion|challenger)|champion|challenger"
)

# Fields that belong elsewhere, each with what to do.
NOT_FOR_ROWS = {
    **dict.fromkeys(
        ("tp", "fp", "fn", "tn", "matrices"),
        ELSEWHERE.format("/v1/evaluate/counts", "counts", "evaluate_counts"),
    ),
    "models": ELSEWHERE.format("/v1/compare", "compare", "compare"),
}
NOT_FOR_COUNTS = {
    **dict.fromkeys(
        ("y_true", "y_pred", "y_score"), "Send rows to /v1/evaluate (in Python, call evaluate)."
    ),
    **dict.fromkeys(
        ("confusion_matrix", "matrix", "counts", "rows"),
        'A matrix goes in a list: "matrices": [{"rows": "actual" or "predicted", '
        '"labels": […], "counts": […]}]',
    ),
}
IN_EACH_MODEL = {
    field: f'It goes in each model: "models": [{{"name": "champion", {given}}}, '
    f'{{"name": "challenger", {given}}}]'
    for field, given in {
        "y_pred": '"y_pred": […]',
        "y_score": '"y_score": […]',
        "y_confidence": '"y_pred": […], "y_confidence": […]',
        "score_labels": '"y_score": […], "score_labels": […]',
        "threshold": '"y_score": […], "threshold": NUMBER',
    }.items()
}


def advice_by_words(name: str, known: Collection[str]) -> str:
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name[:100]).lower())
    bound = next((word for word in words if word in ("min", "max", "minimum", "maximum")), None)
    score = "_".join(word for word in words if word != bound)
    if bound and score in PATHS:
        return f'A bound is a gate: "require": [{{"score": "{score}", "{bound[:3]}": NUMBER}}]'
    if ONE_OF_SEVERAL.fullmatch("_".join(words)):
        where = "" if "models" in known else "To compare models, use /v1/compare or compare(). "
        return f'{where}Models go in a list: "models": {SNIPPETS["models"]}'
    for telling, field, advice in BY_WORDS:
        if field in known and not set(words).isdisjoint(telling.split()):
            return advice
    return ""


def accept_shape(value: Any) -> Any:
    """Acceptance criteria are a gate."""
    first = value[0] if isinstance(value, list) and value else value
    if isinstance(first, dict):
        raise InputError("invalid_value", f"lists the codes of doubts, and no criteria. {GATE}")
    return value


def _bounded(name: str, limit: object, start: str = "") -> str:
    """An example of a bound on a score: min if higher is better, and max if lower is."""
    better = PATHS[name].score.better if name in PATHS else "neither"
    ends = {"higher": ["min"], "lower": ["max"], "neither": ["max", "min"]}[better]
    number = show(limit) if type(limit) in (int, float) else "NUMBER"
    return " or ".join(f'{{{start}"{end}": {number}}}' for end in ends)


def threshold_shape(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    goal, name = "maximize", "f1"
    if PATHS.get(value) in IN_RULES:
        name = value
        if PATHS[value].score.better == "lower":
            goal = "minimize"
    rule = json.dumps({goal: name})
    complaint = f'is {show(value)}, but must be a number without quotes, or a rule: "threshold": '
    raise InputError("invalid_value", complaint + rule)


def subject_to_shape(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    for name, wanted in value.items():
        if not isinstance(wanted, dict):
            complaint = f"is {show(wanted)}, but needs min or max: {_bounded(name, wanted)}"
            raise InputError("invalid_value", complaint, name)
    return value


def require_shape(value: Any) -> Any:
    """Checks written as `{"recall": 0.9}`, or one check without its list."""
    check = value[0] if isinstance(value, list) and value else value
    if isinstance(check, dict):
        name = next(iter(check), None)
        if name in PATHS:
            own = _bounded(name, check[name], f'"score": "{name}", ')
            raise InputError("invalid_value", f"must be a list of checks, each like {own}")
    return value


def models_shape(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    entries = []
    for name, given in list(value.items())[:2]:
        field = "y_score" if isinstance(given, dict) and "y_score" in given else "y_pred"
        entries.append(f'{{"name": {show(name)}, "{field}": […]}}')
    complaint = f'must be a list, with the champion first: "models": [{", ".join(entries)}]'
    raise InputError("invalid_value", complaint)
