"""Scorers for scikit-learn's searches and cross-validation. scikit-learn itself is not needed."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from math import inf, nan
from typing import Any, Literal, Unpack

import numpy as np

from fourfold.calls import Column, scores_of
from fourfold.dataset.columns import Labels
from fourfold.errors import InputError, show, within
from fourfold.labels import conventional_pair
from fourfold.metrics.counts import Counts
from fourfold.metrics.ranking_scores import k_of
from fourfold.readers.arrays import decode_array
from fourfold.readers.keywords import plain
from fourfold.render.lookup import is_optional, score_at
from fourfold.report.reports import Report
from fourfold.schemas.base import validate
from fourfold.schemas.options import FOR_CLASSES, FOR_MATRIX, OptionKeywords, Options
from fourfold.schemas.paths import ScorePath, read_loosely
from fourfold.schemas.requests import EvaluateRequest

Output = Literal["decisions", "ranking", "probabilities"]
"""What a score needs of an estimator."""

# `evaluate` refuses these without that output. Any other option goes with every output.
OPTIONS_OF: dict[Output, tuple[str, ...]] = {
    "decisions": (*FOR_CLASSES, *FOR_MATRIX, "threshold"),
    "ranking": ("top_k", "recall_at_fpr"),
    "probabilities": ("bins", "binning"),
}
# With two classes, these are the same whichever one is positive.
SYMMETRIC = {"roc_auc", "ks", "log_loss", "brier"}
TAKES = [name for name in EvaluateRequest.takes if name not in ("flatten", "entities", "separator")]
TRACE = 1e-100


class Scorer:
    """Called as `scorer(estimator, X, y)`. Gives a number, or for several scores a dictionary."""

    def __init__(self, names: list[str], as_dict: bool, options: Mapping[str, object]) -> None:
        self.names, self.as_dict = names, as_dict
        self.options: dict[str, Any] = EvaluateRequest.given(plain(options), TAKES)
        checked = validate(Options, self.options)
        paths = paths_of(names, checked).values()
        outputs = set(map(output_for, paths))
        for output, own in OPTIONS_OF.items():
            checked.refuse_unless(output in outputs, f"a score of the {output}", *own)
        if "score_kind" in self.options:
            complaint = "follows from the estimator's method. Leave it out."
            raise InputError("conflicting_options", complaint, "score_kind")
        if checked.label_map and (outputs != {"decisions"} or checked.threshold is not None):
            complaint = (
                "cannot rename the classes of an estimator's scores. Rename y before fitting."
            )
            raise InputError("conflicting_options", complaint, "label_map")

    def __repr__(self) -> str:
        options = (f"{name}={value!r}" for name, value in self.options.items())
        return f"fourfold.scorer({', '.join([*map(repr, self.names), *options])})"

    def __call__(self, estimator: Any, X: Any, y_true: Column, sample_weight: Column = None) -> Any:
        paths = {name: _path_of(name) for name in self.names}
        rows: dict[str, Any] = {"y_true": y_true, "sample_weight": sample_weight}
        # Scores that need the same of the estimator share one report.
        needs = {name: self._needs(path, estimator) for name, path in paths.items()}
        reports = {}
        for need in dict.fromkeys(needs.values()):
            own = [paths[name] for name in paths if needs[name] == need]
            reports[need] = scores_of(rows | self._fields(own, need[1], estimator, X, y_true))
        values = {name: _signed(reports[needs[name]], path) for name, path in paths.items()}
        return values if self.as_dict else values[self.names[0]]

    def _needs(self, path: ScorePath, estimator: Any) -> tuple[Output, str]:
        """The output and the method that gives it, chosen as scikit-learn's scorers do."""
        output, methods = output_for(path), ["predict_proba", "decision_function"]
        if output == "decisions" and "threshold" not in self.options:
            methods = ["predict"]
        elif output == "probabilities":
            methods = ["predict_proba"]
        elif output == "ranking":
            is_multiclass = len(getattr(estimator, "classes_", ())) > 2
            # scikit-learn takes the ROC AUC of several classes from their probabilities.
            if not (is_multiclass and path.score.name.startswith("roc_auc")):
                methods.reverse()
        for method in methods:
            if hasattr(estimator, method):
                return output, method
        message = f"The estimator has no {' or '.join(methods)}, which {path} needs."
        raise InputError("invalid_value", message)

    def _fields(
        self, paths: list[ScorePath], method: str, estimator: Any, X: Any, y_true: Column
    ) -> dict[str, Any]:
        fields = self._options_for(paths)
        classes = plain(getattr(estimator, "classes_", []))
        if method == "predict":
            # An estimator sorts its classes, and the order of the alphabet is no ranking.
            lacks_order = fields.get("ordinal") and any(isinstance(c, str) for c in classes)
            if classes and not lacks_order and "label_map" not in fields:
                fields.setdefault("labels", _with_unseen(classes, y_true, fields))
            return fields | {"y_pred": estimator.predict(X)}

        scores = _scores_by_class(estimator, method, X, classes)
        if unseen := [
            each for each in _with_unseen(classes, y_true, fields) if each not in classes
        ]:
            # The estimator gives no chance to a class that its training lacked.
            lowest = 0 if method == "predict_proba" else scores.min() - 1
            scores = np.pad(scores, [(0, 0), (0, len(unseen))], constant_values=lowest)
            classes = [*classes, *unseen]
        listed = fields.setdefault("labels", classes)
        if not isinstance(listed, list) or set(listed) != set(classes):
            complaint = "must list each of the estimator's classes, since each has a score."
            raise InputError("conflicting_options", complaint, "labels")
        fields["y_score"] = scores[:, [classes.index(label) for label in listed]]
        if method == "decision_function":
            fields["score_kind"] = "raw"
        is_symmetric = all(path.score.name in SYMMETRIC for path in paths)
        if is_symmetric and len(classes) == 2 and not conventional_pair(classes):
            fields.setdefault("positive_label", classes[1])
        return fields

    def _options_for(self, paths: list[ScorePath]) -> dict[str, Any]:
        """Those that apply to these scores, and those that make a report show them."""
        output = output_for(paths[0])
        others = {name for each, own in OPTIONS_OF.items() if each != output for name in own}
        options = {name: value for name, value in self.options.items() if name not in others}
        return options | options_showing(paths, options)

    # TunedThresholdClassifierCV reads these three, and makes the predictions itself.
    _sign = 1

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {"pos_label": self.options.get("positive_label")}

    def _score_func(
        self, y_true: Column, y_pred: Column, sample_weight: Column = None, pos_label: object = None
    ) -> float:
        [path, *others] = map(_path_of, self.names)
        if others or output_for(path) != "decisions" or "threshold" in self.options:
            message = "A threshold is tuned for one score of the predictions, such as mcc or cost."
            raise InputError("conflicting_options", message)
        rows = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight}
        return _signed(scores_of(rows | self._options_for([path])), path)

    # scikit-learn asks these two before it passes sample_weight, without and with metadata routing.
    def _accept_sample_weight(self) -> bool:
        return True

    def get_metadata_routing(self) -> Any:
        request = import_module("sklearn.utils.metadata_routing").MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        return request


def scorer(*names: str | Iterable[str], **options: Unpack[OptionKeywords]) -> Scorer:
    """For `scoring=` in scikit-learn: `scorer("mcc")`, or `scorer("macro.f1", "log_loss")`.

    Larger is better, so a score such as `log_loss` is negated. Several names, or a list, give
    a dictionary by those names. A score that the truth leaves undefined is NaN, with a warning.
    """
    is_one_name = len(names) == 1 and isinstance(names[0], str)
    return Scorer(names_in(names), not is_one_name, options)


def names_in(arguments: Iterable[str | Iterable[str]]) -> list[str]:
    names: list[str] = []
    for each in arguments:
        names += [each] if isinstance(each, str) or not isinstance(each, Iterable) else each
    return names


def paths_of(names: list[str], options: Options) -> dict[str, ScorePath]:
    if not names:
        raise InputError("missing_field", 'Name a score, such as "mcc" or "macro.f1".')
    paths = {name: _path_of(name) for name in names}
    for path in paths.values():
        for needed in filter(None, (path.score.needs, path.spec.needs)):
            if not getattr(options, needed):
                raise InputError("missing_field", f"is required for {path}.", needed)
    return paths


def options_showing(paths: Collection[ScorePath], options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that make a report hold these scores, however bad the model is."""
    ks = [k for path in paths if (k := k_of(path.score))]
    return ({"top_k": ks} if ks else {}) | {
        "scores": [path.score.name for path in paths if is_optional(path)] or None,
        # A model's own classes name its answers and order its scores.
        "accept": [*options.get("accept", ()), "labels_disjoint", "scores_disagree"],
    }


def _path_of(name: str) -> ScorePath:
    with within("score"):
        # scikit-learn's neg_log_loss is log_loss here, since every loss is negated.
        is_negated = isinstance(name, str) and name.startswith("neg_")
        path = read_loosely(name.removeprefix("neg_") if is_negated else name)
        if is_negated and path.score.better != "lower":
            raise InputError("invalid_value", f"is {show(name)}, but {path} is no loss.")
        if path.spec.about == "each_class":
            remedy = f"Use macro.{path.score.name}, or {path.score.name} with positive_label."
            raise InputError("invalid_value", f"is {show(name)}, which is no one number. {remedy}")
        if path.score.better == "neither":
            raise InputError("invalid_value", f"is {show(name)}, which is better neither way.")
    return path


def output_for(path: ScorePath) -> Output:
    source = path.spec.source
    return source if source in ("ranking", "probabilities") else "decisions"


def _with_unseen(classes: list[Any], y_true: Column, options: Mapping[str, Any]) -> list[Any]:
    """A class that training lacked must count in the averages, as it does in scikit-learn."""
    with within("y_true"):
        column = decode_array(y_true, "labels")
    assert isinstance(column, Labels)
    known = {None, *classes, *options.get("ignore_labels", ())}
    unseen = [label for label in column.values if label not in known]
    # The key keeps a mix of numbers and text sortable, so that `evaluate` can refuse it.
    return sorted([*classes, *unseen], key=lambda label: (isinstance(label, str), label))


def _scores_by_class(estimator: Any, method: str, X: Any, classes: list[Any]) -> Any:
    """A column for each of `classes_`, in that order."""
    if len(classes) < 2:
        raise InputError("invalid_value", "The estimator needs two classes or more in classes_.")
    scores = np.asarray(getattr(estimator, method)(X))
    if scores.ndim == 1 or scores.shape[1] == 1:
        # One number per row speaks for the second class.
        first = -scores if method == "decision_function" else 1 - scores
        scores = np.column_stack([first, scores])
    elif method == "decision_function" and _scores_pairs(estimator):
        message = 'The estimator scores pairs of classes. Set its decision_function_shape to "ovr".'
        raise InputError("wrong_columns", message)
    if scores.shape[1:] != (len(classes),):
        message = f"The estimator's {method} must give a column for each of its classes_."
        raise InputError("wrong_columns", message)
    return scores


def _scores_pairs(estimator: Any) -> bool:
    """Three classes make three pairs, so the number of columns cannot tell."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    shapes = [parameters[name] for name in parameters if name.endswith("decision_function_shape")]
    return "ovo" in shapes


def _signed(report: Report, path: ScorePath) -> float:
    value = number_at(report, path)
    return -value if path.score.better == "lower" else value


def number_at(report: Report, path: ScorePath) -> float:
    value = score_at(report, path)
    return float(_in_place_of_undefined(report, path) if value is None else value)


def _in_place_of_undefined(report: Report, path: ScorePath) -> float:
    """A number by which a search still ranks its models rightly."""
    if _truth_leaves_undefined(report, path):
        cause = path.score.undefined or "there is nothing to average"
        warnings.warn(f"{path} is NaN on these rows, because {cause}.", stacklevel=2)
        return nan
    if path.section == "overall":
        return 0  # MCC and the kappas, of a model that is constant and so no better than chance.
    if path.section == "binary" and not path.score.bounded:
        # With a trace of a row in each empty cell, x / 0 is huge and 0 / 0 is not.
        counts = _counts_of(report)
        nearly = path.score.compute(counts.apply(lambda count: count / counts.total + TRACE))
        if nearly > TRACE**-0.5:
            return inf
    return path.score.worst


def _truth_leaves_undefined(report: Report, path: ScorePath) -> bool:
    """Whether any other model would have no score either."""
    if not path.spec.uses_threshold:
        return True
    true_classes = sum(1 for each in report.per_class or () if each.support)
    if path.spec.about != "positive_class":
        return true_classes < (2 if path.score.name == "mcc" else 1)
    counts = _counts_of(report)
    positives, negatives = counts.support / counts.total, (counts.fp + counts.tn) / counts.total
    if positives and negatives:
        return False
    # A model that flags half of the rows has every score that these rows allow.
    coin = Counts(tp=positives, fp=negatives, fn=positives, tn=negatives)
    is_defined = path.score.needs or np.isfinite(path.score.compute(coin))
    return bool(path.spec.adjust or not is_defined)


def _counts_of(report: Report) -> Counts:
    own = report.binary
    assert own is not None
    return Counts(*np.array([own.tp, own.fp, own.fn, own.tn], np.float64))
