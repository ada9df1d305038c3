"""What a model would score if its missing and off-list answers were filled in.

Such an answer is a false alarm of no class, and a dropped one is not even a miss, so both can
flatter a model. A gate asks here whether its checks still hold.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from fourfold.dataset.columns import Labels
from fourfold.dataset.dataset import Dataset, Prediction
from fourfold.dataset.prepare import Prepared, with_dropped_rows
from fourfold.errors import InputError
from fourfold.evidence.model import Model, models_of, scores_of
from fourfold.evidence.setting import Setting
from fourfold.evidence.slice import Evidence
from fourfold.evidence.traffic import ModelTraffic
from fourfold.labels import Label
from fourfold.metrics.counts import Codes, Floats, Mask
from fourfold.metrics.prices import CellPrices
from fourfold.metrics.tally import Weights, sum_by
from fourfold.record import lazy
from fourfold.report.sections import ThresholdUsed
from fourfold.schemas.paths import ScorePath

Way = Literal["wrong", "right", "positive", "negative"]


class Fill(NamedTuple):
    """What each such answer is taken to be."""

    way: Way
    score: ScorePath
    label: Label | None
    """The class that a check names."""
    each: str | None
    """The slice whose groups are checked."""


@dataclass(frozen=True)
class Unanswered:
    """The models of a job, by their place in it. Nothing is computed until it is asked for."""

    prepared: Prepared
    models: Sequence[Evidence]
    against_champion: bool = False

    def affect(self, *places: int) -> bool:
        """Whether any of these models has an answer to fill in."""
        if self._all_rows is not self.prepared:
            return True
        models = [self.models[place] for place in places]
        if any(_unanswered_traffic(each.model) is not None for each in models):
            return True
        return any(_unanswered_rows(each).any() for each in models)

    @property
    def groupings(self) -> Mapping[str, Labels]:
        return self._all_rows.dataset.slices

    def filled(self, place: int, fill: Fill) -> Evidence:
        return _filled(self._on_all_rows[place], fill, self.groupings.get(fill.each or ""))

    @lazy
    def _all_rows(self) -> Prepared:
        return with_dropped_rows(self.prepared, self.against_champion)

    @lazy
    def _on_all_rows(self) -> Sequence[Evidence]:
        if self._all_rows is self.prepared:
            return self.models
        dataset, predictions = self._all_rows.dataset, []
        # A guarantee says nothing of the rows that were dropped.
        used = (evidence.model.threshold for evidence in self.models)
        thresholds = [cut and ThresholdUsed(value=cut.value, source=cut.source) for cut in used]
        for given, threshold in zip(dataset.predictions, thresholds, strict=True):
            # A rule must not choose again.
            predictions.append(replace(given, threshold=threshold.value) if threshold else given)
        dataset = replace(dataset, predictions=tuple(predictions))
        models = zip(models_of(dataset, Setting.of(self._all_rows)), thresholds, strict=True)
        return [Evidence.of(replace(model, threshold=threshold)) for model, threshold in models]


def _unanswered_traffic(model: Model) -> Mask | None:
    """Among all rows, labelled or not. None if there are none."""
    given = model.traffic.prediction if model.traffic else None
    if given is None or given.y_pred is None or model.rows.is_multilabel:
        return None
    rows: Mask = given.y_pred.codes >= len(model.setting.classes)
    if given.unanswered is not None:
        rows |= given.unanswered
    return rows if rows.any() else None


def _with_filled_traffic(model: Model, way: Way) -> Model:
    """A row with no label has no wrong answer, so such rows are all flagged, or none of them."""
    traffic, positive = model.traffic, model.setting.classes.positive
    if traffic is None or positive is None or (rows := _unanswered_traffic(model)) is None:
        return model
    given = traffic.prediction
    assert given.y_pred is not None
    answer = positive if way == "positive" else len(model.setting.classes)
    y_pred = Labels(np.where(rows, answer, given.y_pred.codes), [*given.y_pred.values, None])
    filled = ModelTraffic(
        traffic.all_rows, replace(given, y_pred=y_pred), positive, traffic.groupings
    )
    return replace(model, traffic=filled)


def _unanswered_rows(evidence: Evidence) -> Mask:
    """The rows with no answer, or with one that no row truly has and the request does not list."""
    classes, given = evidence.classes, evidence.model.prediction
    is_unanswered = given.unanswered
    if is_unanswered is None:
        is_unanswered = np.zeros(len(evidence.sample.rows), bool)
    # Of two classes, one may simply be absent from a batch.
    if len(classes) <= 2 or classes.task == "multilabel" or given.y_pred is None:
        return is_unanswered
    listed = evidence.sample.rows.vouched(evidence.model.setting.options)
    off_list = evidence.true_rows == 0
    off_list[classes.codes([*listed, *given.score_labels])] = False
    if classes.positive is not None:
        off_list[classes.positive] = False
    if not off_list.any():
        return is_unanswered
    return np.asarray(is_unanswered | off_list[given.y_pred.codes])


def _filled(evidence: Evidence, fill: Fill, grouping: Labels | None) -> Evidence:
    model, rows, given = evidence.model, evidence.sample.rows, evidence.model.prediction
    is_right = _taken_as_right(rows, fill.way, evidence.classes.positive)
    is_unanswered, checked = _unanswered_rows(evidence), _checked_class(evidence, fill)
    if fill.score.spec.source == "traffic":
        model = _with_filled_traffic(model, fill.way)
    if is_unanswered.any():
        model = replace(model, drew_the_sample=False)

    if given.y_pred is not None and rows.is_multilabel:
        tags = _filled_tags(rows.y_true, given.y_pred, is_unanswered, is_right, checked)
        given = replace(given, y_pred=tags)
    elif given.y_pred is not None:
        wrong = _wrong_answers(evidence, fill.score, checked, grouping)
        answers = np.where(is_right, rows.y_true.codes, wrong)
        codes = np.where(is_unanswered, answers, given.y_pred.codes)
        given = replace(given, y_pred=replace(given.y_pred, codes=codes))
    dropped = given.unanswered if model.setting.options.missing_prediction == "drop" else None
    if dropped is None or not dropped.any():
        return Evidence.of(replace(model, rows=replace(rows, predictions=(given,))))

    if given.y_confidence is not None:
        given = replace(given, y_confidence=np.where(dropped, 1, given.y_confidence))
    rows = replace(rows, predictions=(given,))
    if given.y_score is None:
        scored = scores_of(rows, model.setting)
    else:
        scored = replace(
            evidence.sample.scored, scores=_filled_scores(evidence, given, dropped, is_right)
        )
    return Evidence.of(replace(model, rows=rows, scored=scored))


def _taken_as_right(rows: Dataset, way: Way, positive: int | None) -> Mask:
    if way == "positive":
        return np.asarray(rows.y_true.codes == positive)
    if way == "negative":
        return np.asarray(rows.y_true.codes != positive)
    return np.full(len(rows), way == "right")


def _checked_class(evidence: Evidence, fill: Fill) -> int | None:
    """The one class that a check is about. Every wrong answer is a false alarm of it."""
    if fill.label is not None:
        return evidence.classes.find(fill.label, "label")
    return None if fill.score.spec.average else evidence.classes.positive


def _wrong_answers(
    evidence: Evidence, score: ScorePath, checked: int | None, grouping: Labels | None
) -> Codes:
    """For each row, the mistake that it would be charged with."""
    truth, size = evidence.sample.rows.y_true.codes.astype(np.intp), len(evidence.classes)
    if size < 2:
        raise InputError("missing_field", "must list a second class.", "labels")
    argument = evidence.model.setting.arguments.get(score.score.needs)
    if isinstance(argument, np.ndarray):
        # On an ordinal scale, the end that lies further away.
        is_high = 2 * argument > argument.min() + argument.max()
        return np.where(is_high, argument.argmin(), argument.argmax())[truth]

    groups = np.zeros(len(truth), np.intp) if grouping is None else grouping.codes
    answers = _next_class(truth, size, groups, evidence.sample.rows.weights)
    if checked is not None:
        answers[truth != checked] = checked
    if isinstance(argument, CellPrices):
        costliest = np.full(size, -1)
        for actual, predicted in sorted(argument.cells, key=argument.cells.__getitem__):
            if actual != predicted and argument.cells[actual, predicted] > 0:
                costliest[actual] = predicted
        answers = np.where(costliest[truth] < 0, answers, costliest[truth])
    return answers


def _next_class(truth: Codes, size: int, groups: Codes, weights: Weights) -> Codes:
    """For each row, the next rarer class that is true in its group; for the rarest, the commonest.

    Every class then gets false alarms in proportion, and no class is new to a group.
    """
    cells, place = np.unique(groups.astype(np.intp) * size + truth, return_inverse=True)
    group, code = np.divmod(cells, size)
    order = np.lexsort((-sum_by(place, len(cells), weights.rows_each()), group))
    following = np.empty(len(cells), np.intp)
    for own in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        following[own] = np.roll(code[own], -1) if len(own) > 1 else (code[own] + 1) % size
    return following[place]


def _filled_tags(
    y_true: Labels, y_pred: Labels, is_unanswered: Mask, is_right: Mask, checked: int | None
) -> Labels:
    """A wrong answer misses every tag, and has one that is false: by default the next in order."""
    false_tag = np.zeros(len(y_true), np.intp)
    np.maximum.at(false_tag, y_true.rows(), y_true.codes.astype(np.intp) + 1)
    false_tag[:] = false_tag % len(y_true.values) if checked is None else checked
    alarms = is_unanswered & ~is_right
    # A row that truly has that tag gets no false alarm.
    alarms[y_true.rows()[y_true.codes == false_tag[y_true.rows()]]] = False

    kept = ~is_unanswered[y_pred.rows()]
    copied = (is_unanswered & is_right)[y_true.rows()]
    rows = np.concatenate([y_pred.rows()[kept], y_true.rows()[copied], np.flatnonzero(alarms)])
    codes = np.concatenate([y_pred.codes[kept], y_true.codes[copied], false_tag[alarms]])
    lengths = np.bincount(rows, minlength=len(y_true))
    return replace(y_pred, codes=codes[np.argsort(rows, kind="stable")], lengths=lengths)


def _filled_scores(evidence: Evidence, given: Prediction, dropped: Mask, is_right: Mask) -> Floats:
    """A wrong answer gives its true class the lowest score, and every other class the highest."""
    scored = evidence.sample.scored
    lowest, highest = 0.0, float(given.whole)
    if not given.whole:
        lowest, highest = float(scored.scores.min()) - 1, float(scored.scores.max()) + 1
    codes = [code for code, _ in scored.columns()]
    is_high = np.column_stack([(scored.belongs_to(code) == is_right)[dropped] for code in codes])
    scores = scored.scores.copy()
    scores[dropped] = np.where(is_high, highest, lowest).reshape(scores[dropped].shape)
    return scores
