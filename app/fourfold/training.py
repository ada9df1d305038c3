"""A `compute_metrics` for the Hugging Face Trainer. transformers itself is not needed."""

import warnings
from collections.abc import Iterable, Mapping
from math import log, nan
from typing import Any, Unpack

import numpy as np

from fourfold.calls import ClassKeywords, scores_of
from fourfold.errors import InputError
from fourfold.readers.arrays import plain_column
from fourfold.readers.keywords import plain
from fourfold.schemas.base import validate
from fourfold.schemas.options import Options
from fourfold.scoring import names_in, number_at, options_showing, paths_of

# What the Trainer's collators pad labels with.
PADDING = -100


class TrainerMetrics:
    """Called with an `EvalPrediction`, or a pair of predictions and labels."""

    def __init__(self, names: list[str], options: Mapping[str, object]) -> None:
        self.names, self.options = names, plain(options)
        checked = {name: self.options[name] for name in self.options if name != "class_names"}
        paths_of(names, validate(Options, checked))
        if "threshold" in self.options and "score_kind" not in self.options:
            self.options["threshold"] = _as_logit(self.options["threshold"])
        for name in names:
            if name.startswith("neg_"):
                complaint = (
                    f"Nothing is negated here. Name {name[4:]}, with greater_is_better=False."
                )
                raise InputError("invalid_value", complaint)

    def __call__(self, evaluated: Any) -> dict[str, float]:
        if hasattr(evaluated, "label_ids"):
            evaluated = evaluated.predictions, evaluated.label_ids
        # A model may also give its hidden states, after the logits.
        outputs, truth = (_first_array(each) for each in evaluated)
        if np.isnan(outputs).any():
            warnings.warn("The logits hold NaN, so every score is NaN.", stacklevel=2)
            return dict.fromkeys(self.names, nan)
        is_multilabel = _is_multilabel(outputs, truth)
        fields = self._columns(outputs, truth, is_multilabel) | self.options
        paths = paths_of(self.names, Options.model_construct(**self.options))
        report = scores_of(fields | options_showing(paths.values(), fields), is_multilabel)
        return {name: number_at(report, path) for name, path in paths.items()}

    def _columns(self, outputs: Any, truth: Any, is_multilabel: bool) -> dict[str, Any]:
        if is_multilabel:
            return {
                "y_true": truth,
                "y_score": outputs,
                "score_kind": "logit",
                "format": "indicators",
            }
        if truth.ndim == 2 and truth.shape[1] == 1 and outputs.ndim < 3:
            truth = truth.ravel()
        if truth.shape not in (outputs.shape, outputs.shape[:-1]):
            complaint = (
                f"The predictions have the shape {outputs.shape}, and the labels {truth.shape}. "
                "Logits need the labels' shape, and then an axis of classes."
            )
            raise InputError("length_mismatch", complaint)
        if self.options.get("entities"):
            tags = outputs if outputs.shape == truth.shape else outputs.argmax(axis=-1)
            return {"y_true": truth, "y_pred": tags, "ignore_labels": [PADDING]}
        kept = truth != PADDING
        truth, outputs = truth[kept], outputs[kept]
        if outputs.dtype.kind != "f":
            return {"y_true": truth, "y_pred": outputs}
        columns = {"y_true": truth, "y_score": outputs, "score_kind": "logit"}
        if outputs.ndim > 1 and outputs.shape[1] > 1 and not self.options.get("class_names"):
            columns["labels"] = list(range(outputs.shape[1]))
        return columns


def _as_logit(threshold: Any) -> Any:
    if isinstance(threshold, list):
        return list(map(_as_logit, threshold))
    if not isinstance(threshold, int | float):
        return threshold
    if not 0 < threshold < 1:
        complaint = "is a probability here, so it must lie between 0 and 1."
        raise InputError("invalid_value", complaint, "threshold")
    return log(threshold / (1 - threshold))


def _first_array(value: Any) -> Any:
    return np.asarray(plain_column(value[0] if isinstance(value, tuple) else value))


def _is_multilabel(outputs: Any, truth: Any) -> bool:
    """A logit for each label. The tokens of a tagger with one logit would be padded."""
    is_table = truth.ndim == 2 and truth.shape[1] > 1 and truth.shape == outputs.shape
    return is_table and outputs.dtype.kind == "f" and not (truth == PADDING).any()


def for_trainer(*names: str | Iterable[str], **options: Unpack[ClassKeywords]) -> TrainerMetrics:
    """For `Trainer(compute_metrics=for_trainer("accuracy", "macro.f1"))`.

    It gives exactly these names every time, and negates nothing. It takes the logits of rows, of
    tokens padded with -100, or of several labels per row, and the options of `evaluate`. A
    `threshold` is a probability.
    """
    return TrainerMetrics(names_in(names), options)
