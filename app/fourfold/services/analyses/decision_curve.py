"""The decision curve: at each risk threshold, whether acting on the model beats acting on all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, groupby, pairwise
from math import ceil

import numpy as np

from fourfold.dataset.dataset import Prediction
from fourfold.errors import InputError
from fourfold.evidence.slice import Evidence
from fourfold.metrics.counts import Codes, Floats
from fourfold.metrics.intervals.clusters import ClusteredCells, design_effect
from fourfold.metrics.intervals.padded import PaddedEstimate
from fourfold.metrics.intervals.padding_weight import AddedRow, ranked_row_weight
from fourfold.metrics.intervals.recall_at_fpr import rows_by_class
from fourfold.metrics.net_benefit import (
    benefit_slopes,
    harm_at,
    interval_at_prevalence,
    net_benefit,
    net_benefit_interval,
    padded_net_benefit,
)
from fourfold.metrics.scored import ScoredRows
from fourfold.metrics.sweep import flagged_at, lowest_flagged, sweep_scores
from fourfold.metrics.tally import Weights
from fourfold.render.blocks import MOST_ROWS, Passage, Table, Topic
from fourfold.render.plot import Chart, Points, Scale, Series, legend
from fourfold.render.text import Cell, in_full, number
from fourfold.report.reports import Report
from fourfold.report.sections import DecisionCurve, Group
from fourfold.services.analyses.group_tables import of_groups
from fourfold.services.analysis import Analysis, Evaluation, Fields
from fourfold.services.findings import Findings

EVERY_PERCENT = [percent / 100 for percent in range(1, 100)]
SHOWN_OF_MANY, MOST_COLUMNS = 10, 5
# How far below zero the chart reaches, as a share of its height above.
DEPTH = 0.25
HEIGHT_WITHOUT_BENEFIT = 0.1
LITTLE_GAIN = 0.05
ROUNDING, TINY = 1e-14, 1e-300
NOTE = "Net benefit is true positives per row, less false ones weighed by the threshold's odds."


def compute(evaluation: Evaluation) -> Fields:
    evidence = evaluation.evidence
    if not evaluation.options.decision_curve:
        return {}
    evidence.classes.require_positive("decision_curve")
    if not any(map(_gives_risks, evaluation.prepared.dataset.predictions)):
        complaint = "needs y_score as probabilities or logits."
        raise InputError("conflicting_options", complaint, "decision_curve")
    return {"decision_curve": curve_of(evidence)}


def findings(evaluation: Evaluation, report: Report) -> Findings:
    has_risks = _gives_risks(evaluation.evidence.model.prediction)
    if evaluation.options.decision_curve and has_risks and report.decision_curve is None:
        yield (
            "undefined_score",
            "There is no decision curve at that prevalence, because only one class is true.",
        )


def curve_of(evidence: Evidence) -> DecisionCurve | None:
    """In a comparison, a model without probabilities only goes without a curve."""
    options = evidence.model.setting.options
    if not (asked := options.decision_curve) or not _gives_risks(evidence.model.prediction):
        return None
    if evidence.is_empty or not evidence.is_complete:
        return None
    thresholds = np.array(EVERY_PERCENT if asked is True else asked)
    scored = evidence.sample.scored
    cuts, sweep = _as_scores(thresholds, scored), scored.sweep
    lowest = lowest_flagged(np.array(cuts), sweep.scores.dtype)
    flagged = np.searchsorted(-sweep.scores, -lowest, side="right")
    total = sweep.tp[-1] + sweep.fp[-1]
    true_share, false_share = sweep.tp / total, sweep.fp / total
    if prevalence := options.prevalence:
        if not (sweep.tp[-1] and sweep.fp[-1]):
            return None
        true_share = prevalence * (sweep.tp / sweep.tp[-1])
        false_share = (1 - prevalence) * (sweep.fp / sweep.fp[-1])
    at_thresholds = true_share[flagged], false_share[flagged], thresholds

    intervals = None
    if alpha := options.alpha:
        effects = _design_effects(evidence, thresholds, cuts, alpha)
        if prevalence:
            positives, negatives = (rows / effects for rows in rows_by_class(scored))
            ends = interval_at_prevalence(*at_thresholds, prevalence, positives, negatives, alpha)
        elif scored.weights.lightest_row() < scored.weights.heaviest():
            ends = _with_weights(scored, flagged, thresholds).interval(alpha, effects).T
        else:
            rows = total / scored.weights.heaviest()
            ends = net_benefit_interval(*at_thresholds, rows / effects, alpha)
        intervals = ends.tolist()
    return DecisionCurve(
        prevalence=prevalence,
        thresholds=thresholds.tolist(),
        net_benefit=net_benefit(*at_thresholds).tolist(),
        treat_all=net_benefit(true_share[-1], false_share[-1], thresholds).tolist(),
        intervals=intervals,
    )


def _with_weights(scored: ScoredRows, flagged: Codes, thresholds: Floats) -> PaddedEstimate:
    """`flagged` is each threshold's place in the sweep."""
    weights, unit = scored.weights, scored.weights.heaviest()
    of_rows = weights.each(len(scored.scores)) / unit * (weights.of_one_row() / unit)
    is_positive, sweep = scored.belongs_to(scored.positive), scored.sweep
    # A weight too small to square keeps its row in the sweep.
    squared = Weights(np.where(weights.counted(), np.maximum(of_rows, TINY), 0))
    squares = sweep_scores(_risks(scored), is_positive, squared).counts(flagged)
    counts = sweep.counts(flagged).apply(lambda count: count / unit)
    sides = is_positive, ~is_positive
    next_row = [ranked_row_weight(side, weights, scored.is_stratified) / unit for side in sides]
    return padded_net_benefit(
        counts, squares, thresholds, AddedRow(np.repeat(next_row, 2)[:, None])
    )


def _risks(scored: ScoredRows) -> Floats:
    return scored.scores if scored.scores.ndim == 1 else scored.scores[:, scored.positive]


def _gives_risks(given: Prediction) -> bool:
    return given.y_score is not None and given.is_calibrated


def _as_scores(thresholds: Floats, scored: ScoredRows) -> list[float]:
    # Rounding must not leave out a score on the threshold: 0.07 times 100 is a little over 7.
    if scored.kind == "logit":
        thresholds = np.log(harm_at(thresholds) if scored.is_binary else thresholds) - ROUNDING
    if scored.kind == "percent":
        thresholds = 100 * thresholds * (1 - ROUNDING)
    return list(thresholds.tolist())


def _design_effects(
    evidence: Evidence, thresholds: Floats, cuts: Sequence[float], alpha: float
) -> Floats:
    """At each threshold, what to divide the rows by because they come in clusters."""
    scored, effects = evidence.sample.scored, np.ones(len(cuts))
    if not evidence.model.is_clustered:
        return effects
    scores, weights = _risks(scored), scored.weights
    # Rows of one class that reach the same cuts have the same benefit at every threshold.
    reached = np.zeros(len(scores), np.int16)
    for cut in cuts:
        reached += flagged_at(cut, scores)
    columns = scored.belongs_to(scored.positive).view(np.uint8), reached
    cells = ClusteredCells.of(weights, evidence.sample.clusters, columns, [2, len(cuts) + 1])
    is_positive, cell_reaches = cells.codes
    # Benefit is skewed, so it takes Satterthwaite's count, which is lower for uneven clusters.
    squared_sizes = cells.units.by_cluster(cells.units.weight) ** 2
    freedom = squared_sizes.sum() ** 2 / np.sum(squared_sizes**2)
    prevalence = evidence.model.setting.options.prevalence
    for place, (cut, harm) in enumerate(zip(cuts, harm_at(thresholds), strict=True)):
        is_flagged = cell_reaches > sum(other < cut for other in cuts)
        slopes = benefit_slopes(is_positive == 1, is_flagged, cells.units.weight, harm, prevalence)
        effect = design_effect(cells.units, slopes, None, scale=1 + harm)
        effects[place] = replace(effect, clusters=min(effect.clusters, freedom)).at(alpha)
    return effects


def passages(report: Report) -> Iterator[Passage]:
    if not (curve := report.decision_curve):
        return
    count, note = len(curve.thresholds), NOTE + _at_prevalence(curve)
    places: Sequence[int] = range(count)
    if count > MOST_ROWS:
        reach = _reach([curve])
        step = ceil(reach / SHOWN_OF_MANY)
        places = range(step - 1, reach, step)
        note += f" The JSON report has all {count:,} thresholds."
    rows = [
        [
            Cell(in_full(curve.thresholds[at]), "number"),
            _benefit(curve, at),
            number(curve.treat_all[at]),
        ]
        for at in places
    ]
    head = ("Threshold", "Net benefit", "Treating all")
    yield Passage(Topic.SCORES, [Table("Decision curve", head, rows, note=note)])
    first = places[:MOST_COLUMNS]
    titles = [f"At {in_full(curve.thresholds[place])}" for place in first]

    def cells(group: Group) -> list[Cell]:
        return [_benefit(group.decision_curve, at) for at in first if group.decision_curve]

    for sliced in report.slices or ():
        yield Passage(Topic.GROUPS, [of_groups("Net benefit by", titles, sliced, cells)])


def _reach(curves: Sequence[DecisionCurve]) -> int:
    """Of many rising thresholds, how many it takes until no way of acting gains much."""
    first = curves[0]
    count = len(first.thresholds)
    if count <= MOST_ROWS or first.thresholds != sorted(first.thresholds):
        return count
    best = np.max([first.treat_all, *(curve.net_benefit for curve in curves)], axis=0)
    last = np.flatnonzero(best >= LITTLE_GAIN * best.max()).max(initial=0)
    return min(max(ceil(1.25 * (last + 1)), SHOWN_OF_MANY), count)


def _at_prevalence(curve: DecisionCurve) -> str:
    return f" It is at a prevalence of {curve.prevalence:g}." if curve.prevalence else ""


def _benefit(curve: DecisionCurve, place: int) -> Cell:
    return number(curve.net_benefit[place], curve.intervals and curve.intervals[place])


def charts(reports: Sequence[Report]) -> Iterator[Chart]:
    curves = [(report.name, report.decision_curve) for report in reports if report.decision_curve]
    if not curves:
        return
    first = curves[0][1]
    top = max(*first.treat_all, *(max(curve.net_benefit) for _, curve in curves))
    top = top if top > 0 else HEIGHT_WITHOUT_BENEFIT
    thresholds = first.thresholds[: _reach([curve for _, curve in curves])]
    if len(thresholds) == 1:
        # Lines and bands need some width to be seen.
        thresholds = [thresholds[0] - 0.005, thresholds[0] + 0.005]
    across, up = Scale.of(thresholds, 0.01), Scale.of([-DEPTH * top, top], 1e-9)

    def placed(values: Sequence[float]) -> Points:
        return sorted(zip(map(across.place, thresholds), cycle(map(up.place, values))))

    series = []
    for model, curve in curves:
        bands = []
        if curve.intervals:
            low, high = map(placed, zip(*curve.intervals, strict=True))
            bands.append([(x, min(max(y, 0), 1)) for x, y in low + high[::-1]])
        series.append(Series(legend(model), _above_floor(placed(curve.net_benefit)), bands=bands))
    # Treating all only loses as the threshold rises, so it leaves the chart at most once.
    treat_all = [point for line in _above_floor(placed(first.treat_all)) for point in line]
    axes = across.axis("Risk threshold"), up.axis("Net benefit")
    note = "Dashed is treating all, and 0 is treating none. A model helps where it is above both."
    yield Chart(
        "decision", "Decision curve", *axes, series, treat_all, note + _at_prevalence(first)
    )


def _above_floor(line: Points) -> list[Points]:
    """The parts of a line that lie in the chart, each drawn up to its lower edge."""
    points = line[:1]
    for (x0, y0), (x1, y1) in pairwise(line):
        if (y0 < 0) != (y1 < 0):
            points.append((x0 + (x1 - x0) * y0 / (y0 - y1), 0))
        points.append((x1, y1))
    return [list(part) for is_inside, part in groupby(points, lambda p: p[1] >= 0) if is_inside]


ANALYSIS = Analysis(
    compute=compute,
    findings=findings,
    passages=passages,
    charts=charts,
    chart_needs={"decision": 'It needs probabilities and "decision_curve": true.'},
)
