"""How many rows the model can answer alone, if it leaves the least confident ones to people."""

from collections.abc import Iterator, Sequence

import numpy as np

from fourfold.dataset.dataset import KEPT, MISSING_PREDICTION, REASONS, Prediction
from fourfold.errors import InputError
from fourfold.evidence.slice import Evidence
from fourfold.evidence.thresholds import check_guaranteeable, rows_needed
from fourfold.metrics.counts import LARGEST, Floats, divide
from fourfold.metrics.guarantees import certified_in_sequence
from fourfold.metrics.ranking import thin
from fourfold.metrics.recalibration import expit
from fourfold.metrics.sweep import Sweep, sweep_scores
from fourfold.metrics.tally import sum_by
from fourfold.render.blocks import Paragraph, Passage, Topic
from fourfold.render.plot import Axis, Chart, Scale, Series, legend
from fourfold.render.text import Cell, in_full, percent
from fourfold.report.reports import Report
from fourfold.report.sections import Abstention, AbstentionCurve
from fourfold.schemas.rules import ROUNDING, AbstentionRule
from fourfold.services.analysis import Analysis, Evaluation, Fields


def compute(evaluation: Evaluation) -> Fields:
    asked, evidence = evaluation.options.abstain, evaluation.evidence
    if not asked:
        return {}
    classes = len(evidence.classes)
    if not any(
        _gives_confidence(each, classes) for each in evaluation.prepared.dataset.predictions
    ):
        complaint = "needs y_confidence, or y_score with the probability or logit of every class."
        raise InputError("conflicting_options", complaint, "abstain")
    # In a comparison, a model without confidences only goes without this section.
    if not _gives_confidence(evidence.model.prediction, classes):
        return {}
    # A row with no answer is left to people at any threshold.
    is_answered = evidence.sample.y_pred.codes < classes
    confidence = np.where(is_answered, _confidence(evidence), -1)
    sweep = sweep_scores(confidence, ~evidence.sample.is_wrong, evidence.sample.rows.weights)
    last = np.count_nonzero(sweep.scores >= 0)
    answered = (sweep.tp + sweep.fp)[: last + 1]
    coverage = answered / (sweep.tp[-1] + sweep.fp[-1]) * _share_kept(evidence)
    accuracy = divide(sweep.tp[: last + 1], answered)

    # The first threshold answers nothing, and so has no accuracy.
    shown = 1 + thin(coverage[1:], accuracy[1:], evaluation.options.max_points)
    section = Abstention.of({})
    if isinstance(asked, AbstentionRule):
        section = _chosen(asked, sweep, coverage, evidence)
    section.curve = AbstentionCurve(
        threshold=sweep.thresholds(shown).tolist(),
        coverage=coverage[shown].tolist(),
        accuracy=accuracy[shown].tolist(),
    )
    return {"abstention": section}


def _share_kept(evidence: Evidence) -> float:
    """Rows that were dropped for want of an answer are left to people too."""
    if not (left_out := evidence.sample.rows.left_out):
        return 1
    amounts = left_out.counts
    if (weights := left_out.sample_weights) is not None:
        is_valid = (weights >= 0) & (weights <= LARGEST)
        amounts = np.where(is_valid, weights, weights[left_out.reason == KEPT].mean())
    rows = sum_by(left_out.reason, REASONS, amounts)
    if evidence.model.strata is not None:
        # An estimate is of all rows, and those that were dropped seldom have a label.
        return float(evidence.traffic.n / rows.sum())
    return float(rows[KEPT] / (rows[KEPT] + rows[MISSING_PREDICTION]))


def _gives_confidence(given: Prediction, classes: int) -> bool:
    is_of_one_among_many = given.y_score is not None and given.y_score.ndim == 1 and classes > 2
    return given.is_calibrated and not is_of_one_among_many


def _confidence(evidence: Evidence) -> Floats:
    """The probability of each row's predicted label."""
    given, predicted = evidence.model.prediction, evidence.sample.y_pred.codes
    if given.y_score is None:
        return np.asarray(given.y_confidence)
    scores = given.y_score
    if scores.ndim == 1:
        is_flagged = predicted == evidence.classes.positive
        if not given.whole:
            return expit(np.where(is_flagged, scores, -scores))
        own = np.where(is_flagged, scores, given.whole - scores) / given.whole
        # 1 − 0.07 must tie with 0.93.
        return np.asarray(own.round(15) if own.itemsize == 8 else own)
    own = scores[np.arange(len(scores)), np.minimum(predicted, scores.shape[1] - 1)]
    if given.whole:
        return np.asarray(own / given.whole)
    return np.asarray(np.exp(own - np.logaddexp.reduce(scores, axis=1, dtype=np.float64)))


def _chosen(rule: AbstentionRule, sweep: Sweep, coverage: Floats, evidence: Evidence) -> Abstention:
    right, target = sweep.tp[: len(coverage)], rule.min_accuracy
    answered = right + sweep.fp[: len(coverage)]
    section = Abstention.of(rule.model_dump(exclude_none=True))
    if rule.guarantee is None:
        is_enough = (right >= target * (1 - ROUNDING) * answered) & (answered > 0)
    else:
        check_guaranteeable(
            evidence.model.setting, evidence.sample.rows, "abstain", needs_same_mix=True
        )
        if evidence.model.is_fitted:
            complaint = "cannot go with a threshold that is chosen on these rows. Send a number."
            raise InputError("conflicting_options", complaint, "abstain", "guarantee")
        is_enough = certified_in_sequence(right, answered, target, 1 - rule.guarantee)
    if not is_enough.any():
        section.threshold, section.coverage, section.accuracy = None, 0.0, None
        if rule.guarantee and (
            more := rows_needed(right, answered, target, rule, evidence.sample.rows)
        ):
            section.rows_needed = more
        return section
    place = np.flatnonzero(is_enough)[-1]
    section.threshold = float(sweep.thresholds(place))
    section.coverage = float(coverage[place])
    section.accuracy = float(right[place] / answered[place])
    return section


def passages(report: Report) -> Iterator[Passage]:
    section = report.abstention
    if section and section.min_accuracy is not None:
        yield Passage(Topic.LEAD, [Paragraph([Cell(_in_plain_words(section))])])
    elif section:
        said = (
            "Accuracy against the share answered: HTML draws it, and so does the chart abstention."
        )
        yield Passage(Topic.CURVES, [Paragraph([Cell(said)])])


def _in_plain_words(section: Abstention) -> str:
    target = percent(section.min_accuracy or 0)
    if section.rows_needed:
        return (
            f"These rows are too few to guarantee that the model's surest answers are {target} "
            f"right. About {section.rows_needed:,} might do."
        )
    if section.threshold is None:
        return f"Even the model's surest answers are not shown to be {target} right."
    said = (
        f"From a confidence of {in_full(section.threshold)}, the model answers "
        f"{percent(section.coverage or 0, 3)} of the rows alone, and "
        f"{percent(section.accuracy or 0)} of those rightly. "
    )
    if section.guarantee is None:
        return f"{said}That was chosen on these rows, so new ones may fall short of {target}."
    sure = percent(section.guarantee)
    return f"{said}With {sure} confidence, at least {target} will be right on new rows like these."


def charts(reports: Sequence[Report]) -> Iterator[Chart]:
    sections = [(r.name, r.abstention) for r in reports if r.abstention]
    accuracies = [value for _, section in sections for value in section.curve.accuracy]
    if not accuracies:
        return
    target = sections[0][1].min_accuracy
    up = Scale.of([*accuracies, target or 1, 1], least_span=0.01)
    series = []
    for model, own in sections:
        line = list(zip(own.curve.coverage, map(up.place, own.curve.accuracy), strict=True))
        dots = [] if own.accuracy is None else [(own.coverage or 0, up.place(own.accuracy))]
        series.append(Series(legend(model), [line], dots))
    wanted = [(0.0, up.place(target)), (1.0, up.place(target))] if target else []
    note = "The surest rows are answered first."
    if target:
        note += " Dashed is the accuracy wanted; the dot is the threshold."
    axes = Axis("Share of rows answered"), up.axis("Accuracy of the answers")
    yield Chart("abstention", "Answering only when sure", *axes, series, wanted, note)


ANALYSIS = Analysis(
    compute=compute,
    passages=passages,
    charts=charts,
    chart_needs={"abstention": 'It needs confidences or probabilities, and "abstain": true.'},
)
