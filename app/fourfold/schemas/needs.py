"""What a request's options need of its rows, so that no remedy takes that away."""

from collections.abc import Callable

from fourfold.errors import Need
from fourfold.metrics.ranking_scores import FIT_SCORES
from fourfold.metrics.score import BinScore
from fourfold.schemas.options import FOR_CLASSES, FOR_MATRIX, Options
from fourfold.schemas.paths import ScorePath
from fourfold.schemas.requests import RowsRequest
from fourfold.schemas.roles import role_name

# Each completes a sentence that starts with the option's name.
WHY_NOT: dict[Need, str] = {
    "y_pred": "needs y_pred, so leave it out if you move that column.",
    "y_score": "needs y_score, so leave it out if you move that column.",
    "predictions": "needs predictions, which raw scores make only with a threshold.",
    "probabilities": "needs probabilities, so leave it out if the scores are raw.",
    "answers": 'needs an answer in every row, so "wrong" cannot go with it.',
    "all_rows": 'is "estimate", so ignore_labels cannot go with it. Remove those rows instead.',
    "equal_rows": 'cannot go with "estimate".',
    "mix": 'cannot go with "estimate_from_test_set".',
    "two_classes": 'is "estimate_from_test_set", which needs two classes.',
}


def objection(request: RowsRequest, need: Need) -> str | None:
    """A sentence on the option that cannot do without this, if the request has one."""
    option = _option_needing(request, need)
    return None if option is None else f"But {option} {WHY_NOT[need]}"


def _option_needing(request: RowsRequest, need: Need) -> str | None:
    options = request.options
    match need:
        case "y_pred":
            if (options.label_map or {}).keys() - {"y_true"}:
                return "label_map"
            roles = {role_name(given.path) for given in request.columns()}
            return "y_confidence" if "y_confidence" in roles else None
        case "y_score":
            return options.first_set(["decision_curve"]) or _naming(
                options, _needs_every_probability
            )
        case "predictions":
            if request.features:
                return "features"
            own = options.first_set([*FOR_CLASSES, *FOR_MATRIX, "mistakes"])
            return own or _naming(options, lambda path: path.spec.uses_threshold)
        case "probabilities":
            own = options.first_set(["bins", "binning", "decision_curve", "abstain"])
            return own or _naming(options, lambda path: path.spec.source == "probabilities")
        case "answers":
            return "costs" if isinstance(options.costs, list) else options.first_set(["ordinal"])
        case "all_rows":
            return "missing_truth" if options.missing_truth == "estimate" else None
        case "equal_rows":
            return options.first_set(["ignore_labels"]) or _with_guarantee(options)
        case "mix":
            return _with_guarantee(options)
        case "two_classes":
            return "missing_truth" if options.missing_truth == "estimate_from_test_set" else None


def _naming(options: Options, is_affected: Callable[[ScorePath], bool]) -> str | None:
    """The option that names such a score."""
    paths = {
        "require": [check.score for check in options.require or ()],
        "decide_by": [options.decide_by] if "decide_by" in options.model_fields_set else [],
        "scores": [ScorePath("calibration", s) for s in options.scores or () if s in FIT_SCORES],
    }
    return next((name for name, own in paths.items() if any(map(is_affected, own))), None)


def _needs_every_probability(path: ScorePath) -> bool:
    """The confidence in a label gives only the calibration's bins."""
    return not path.spec.uses_threshold and not isinstance(path.score, BinScore)


def _with_guarantee(options: Options) -> str | None:
    for name in ("threshold", "abstain"):
        if getattr(getattr(options, name), "guarantee", None):
            return f"{name}.guarantee"
    return None
