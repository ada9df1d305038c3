"""The scores that need only each class's counts: per class, and averaged."""

from collections.abc import Iterable
from dataclasses import field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fourfold.evidence.setting import Setting, with_option
from fourfold.metrics.averages import Averaging, shown, stand_in
from fourfold.metrics.counts import Counts, Floats, Mask, divide
from fourfold.metrics.lazy import lazy
from fourfold.metrics.overall_scores import OVERALL_SCORES
from fourfold.metrics.pooled import sums_over_classes
from fourfold.metrics.record import record
from fourfold.metrics.registry import CLASS_SCORE
from fourfold.metrics.score import Score

Value = TypeVar("Value")


def amounts(values: Floats, sampled: bool) -> NDArray[Any]:
    """Counts for a report: integers, unless they are sums of sample weights."""
    return values if sampled else values.astype(np.int64)


def keyed(scores: Iterable[Score], values: Iterable[Value]) -> dict[str, Value]:
    """Each value under the keys of its score."""
    return {key: value for score, value in zip(scores, values, strict=True) for key in score.keys}


@record
class ClassTables:
    """The counts of a slice's groups, or of the whole alone. Each formula runs once for all."""

    counts: Counts
    """Shaped (sets of rows, classes), like every array here."""
    setting: Setting
    lacking: Mask | None = None
    """The predicted classes that have rows in a stratum with no label, and last, any other."""
    _averages: dict[str, list[list[float]]] = field(default_factory=dict)

    def plain(self, score: Score) -> Floats:
        """Any class score, with nothing standing in where it is undefined."""
        if score.name not in self._plain:
            formula = with_option(CLASS_SCORE[score.name], self.setting.options).compute
            self._plain[score.name] = formula(self._known)
        return self._plain[score.name]

    @lazy
    def shown(self) -> dict[str, NDArray[Any]]:
        """The class scores as a report has them."""
        scores, setting = self.setting.class_scores, self.setting
        columns = []
        for score in scores:
            values = self._plain[score.name]
            if score.amount:
                columns.append(amounts(values, setting.sampled))
            else:
                replaced = shown(score, values, setting.options.zero_division)
                if self.lacking is not None:
                    # Nothing may stand in for what is unknown.
                    replaced = np.where(self.lacking.any(-1, keepdims=True), values, replaced)
                columns.append(replaced)
        return keyed(scores, columns)

    @lazy
    def _known(self) -> Counts:
        """With NaN for each count that would need a stratum with no label."""
        if self.lacking is None:
            return self.counts
        own = self.lacking[:, :-1]
        others = self.lacking.sum(-1, keepdims=True) > own
        return Counts(*np.where([own, own, others, others], np.nan, self.counts.stacked()))

    def averages(self, average: str) -> list[list[float]]:
        """For each set of rows, the average of each of `averaging.scores`."""
        if average not in self._averages:
            averaging = self.averaging
            if average == "micro":
                pooled = Counts(*sums_over_classes(self.counts.stacked() * averaging.seen))
                means = np.array([averaging.value(score, pooled) for score in averaging.scores])
            else:
                terms = averaging.mean_terms(average, self._averaged, self.counts)
                means = divide(*np.add.reduce(terms, -1))
            self._averages[average] = means.reshape(len(means), -1).T.tolist()
        return self._averages[average]

    @lazy
    def overall(self) -> dict[Score, Floats]:
        counts = self.counts.rescaled() if self.setting.sampled else self.counts
        return {score: score.compute.of_each_set(counts) for score in OVERALL_SCORES}

    @lazy
    def true_classes(self) -> list[int]:
        return list(np.add.reduce(self.counts.support > 0, -1).tolist())

    @lazy
    def averaging(self) -> Averaging:
        classes, seen = self.setting.classes, self.counts.seen
        named = seen | classes.named
        seen[:, classes.listed :] = named[:, classes.listed :] = False
        scores = [score for score in self.setting.class_scores if score.bounded]
        return Averaging(scores, seen, named, self.setting.options.zero_division)

    @lazy
    def _plain(self) -> dict[str, Floats]:
        return {score.name: score.compute(self._known) for score in self.setting.class_scores}

    @lazy
    def _averaged(self) -> Floats:
        return np.array([self.shown[score.name] for score in self.averaging.scores])


@record
class ClassTable:
    """What belongs to one of those sets of rows."""

    tables: ClassTables
    place: int

    @property
    def setting(self) -> Setting:
        return self.tables.setting

    @lazy
    def counts(self) -> Counts:
        return self.tables.counts[self.place]

    @lazy
    def averaging(self) -> Averaging:
        shared = self.tables.averaging
        seen, named = shared.seen[self.place], shared.named[self.place]
        return Averaging(shared.scores, seen, named, shared.zero_division)

    @property
    def true_classes(self) -> int:
        """How many classes have true rows."""
        return self.tables.true_classes[self.place]

    def only_stand_ins(self, score: Score) -> bool:
        """Whether this score's averages hold nothing but the number that `zero_division` chose."""
        if stand_in(score, self.setting.options.zero_division) is None:
            return False
        values = self.tables.plain(score)[self.place, : self.setting.classes.listed]
        return bool(np.isnan(values).all())

    def value(self, score: Score, code: int) -> float:
        """Any class score of one class, with nothing standing in where it is undefined."""
        value = self.tables.plain(score).item(self.place, code)
        return int(value) if score.amount and not self.setting.sampled else value

    def overall(self, score: Score) -> float:
        return self.tables.overall[score].item(self.place)

    def of_class(self, code: int) -> dict[str, float]:
        """Each shown score of one class."""
        place = self.place
        return {key: values.item(place, code) for key, values in self.tables.shown.items()}

    @lazy
    def columns(self) -> dict[str, list[float]]:
        """Each shown score of every class."""
        place = self.place
        return {key: values[place].tolist() for key, values in self.tables.shown.items()}

    def average(self, average: str) -> dict[str, float]:
        means = self.tables.averages(self.kind_of(average))[self.place]
        return keyed(self.tables.averaging.scores, means)

    def kind_of(self, average: str) -> str:
        """With no support to weigh by, scikit-learn's zero_division gives the plain mean."""
        if average == "weighted" and self.setting.options.zero_division in (0, 1):
            has_support = self.counts.support[: self.setting.classes.listed].any()
            return average if has_support else "macro"
        return average
