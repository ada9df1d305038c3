"""The scores that need only each class's counts: per class, and averaged."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fourfold.evidence.setting import Setting, formula_of
from fourfold.metrics.averages import Averaging, shown, stand_in
from fourfold.metrics.class_sums import ClassSums
from fourfold.metrics.counts import Counts, Floats, Mask, divide
from fourfold.metrics.registry import PER_CLASS
from fourfold.metrics.score import OverallScore, Score
from fourfold.record import lazy, record
from fourfold.schemas.paths import ScorePath

Value = TypeVar("Value")


def amounts(values: Floats, sampled: bool) -> NDArray[Any]:
    """Counts for a report: integers, unless they are sums of sample weights."""
    return values if sampled else values.astype(np.int64)


def keyed(scores: Iterable[Score], values: Iterable[Value]) -> dict[str, Value]:
    """Each value under the keys of its score."""
    return {key: value for score, value in zip(scores, values, strict=True) for key in score.keys}


@record
class ClassTable:
    """The four counts and the scores of each class in each group, shaped (groups, classes)."""

    counts: Counts
    setting: Setting
    lacking: Mask | None = None
    """The predicted classes that have rows in a stratum with no label, and last, any other."""

    def plain(self, score: Score) -> Floats:
        """Any class score, with nothing standing in where it is undefined."""
        if score.name not in self._plain:
            formula = formula_of(ScorePath(PER_CLASS.name, score), self.setting)
            self._plain[score.name] = formula.compute(self._known)
        return self._plain[score.name][:, :-1]

    @lazy
    def shown(self) -> Floats:
        """The class scores of the setting as a report has them, with a first axis of scores."""
        return self._shown[..., :-1]

    @lazy
    def _shown(self) -> Floats:
        scores, zero_division = self.setting.class_scores, self.setting.options.zero_division
        values = np.array([self._plain[score.name] for score in scores])
        if zero_division is not None:
            # Nothing may stand in for what is unknown.
            known = slice(None) if self.lacking is None else ~self.lacking.any(-1)
            for score, own in zip(scores, values, strict=True):
                own[known] = shown(score, own[known], zero_division)
        return values

    @lazy
    def _plain(self) -> dict[str, Floats]:
        return {score.name: score.compute(self._known) for score in self.setting.class_scores}

    @lazy
    def _known(self) -> Counts:
        """With NaN for each count that would need a stratum with no label.

        One more class pools the others, so that each formula gives its micro average too.
        """
        table = self.counts.stacked()
        pooled = np.add.reduce(table * self.averaging.seen, -1, keepdims=True)
        if self.lacking is not None:
            own = self.lacking[:, :-1]
            others = self.lacking.sum(-1, keepdims=True) > own
            table = np.where([own, own, others, others], np.nan, table)
        return Counts(*np.concatenate([table, pooled], -1))

    @lazy
    def averaging(self) -> Averaging:
        classes, seen, is_true = self.setting.classes, self.counts.seen, self.counts.support > 0
        named = seen | classes.named
        if classes.listed < classes.size:
            for mask in (seen, named, is_true):
                mask[:, classes.listed :] = False
        scores = [score for score in self.setting.class_scores if score.bounded]
        return Averaging(scores, seen, named, is_true, self.setting.options.zero_division)

    def averages(self, average: str) -> Floats:
        """Of each of `averaging.scores`, shaped (scores, groups)."""
        if average == "micro":
            return self._averaged[..., -1]
        total, weight = self.averaging.mean_terms(average, self._averaged[..., :-1], self.counts)
        return divide(np.add.reduce(total, -1), np.add.reduce(weight, -1))

    @lazy
    def _averaged(self) -> Floats:
        return self._shown[[score.bounded for score in self.setting.class_scores]]

    def only_stand_ins(self, score: Score) -> Mask | bool:
        """The groups whose averages hold nothing but the number that `zero_division` chose."""
        if stand_in(score, self.setting.options.zero_division) is None:
            return False
        return np.asarray(np.isnan(self.plain(score)[:, : self.setting.classes.listed]).all(-1))

    def statistic(self, paths: Sequence[ScorePath], groups: slice, code: int | None) -> ClassSums:
        """One overall score, or class scores of one section. `code` names a score's one class."""
        if isinstance(score := paths[0].score, OverallScore):
            return score.compute
        formulas = [formula_of(path, self.setting) for path in paths]
        averaging = replace(self.averaging[groups], scores=formulas)
        if average := paths[0].spec.average:
            return averaging.statistic(average)
        # One class's score is the micro average of that class alone.
        seen = np.arange(self.setting.classes.size) == code
        return replace(averaging, seen=seen, zero_division=None).statistic("micro")
