"""Errors for common wrong shapes of a request. Each shows the right shape, ready to paste."""

import json
from typing import Any

from fourfold.errors import InputError, show
from fourfold.schemas.base import SNIPPETS
from fourfold.schemas.paths import IN_RULES, PATHS

REQUIRE = f'"require": {SNIPPETS["require"]}'
ELSEWHERE = (
    'Send this same body to {} (on an ML platform, add "operation": "{}"; in Python, call {}).'
)

# Fields that belong elsewhere, each with what to do.
REQUIRE_NOT_GATE = dict.fromkeys(("gate", "gates", "checks"), f"A gate is written {REQUIRE}")
NOT_FOR_ROWS = REQUIRE_NOT_GATE | {
    **dict.fromkeys(
        ("tp", "fp", "fn", "tn", "matrices"),
        ELSEWHERE.format("/v1/evaluate/counts", "counts", "evaluate_counts"),
    ),
    "models": ELSEWHERE.format("/v1/compare", "compare", "compare"),
    **dict.fromkeys(("y_prob", "y_proba", "y_pred_proba"), "Probabilities go in y_score."),
}
NOT_FOR_COUNTS = REQUIRE_NOT_GATE | {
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
