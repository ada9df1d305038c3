"""Runs the interval method that a score declares. See docs/statistics.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from math import nan

import numpy as np

from fourfold.evidence.estimates import (
    StratifiedSample,
    estimator_of,
    has_strata_of_its_own,
    selection_interval,
)
from fourfold.evidence.influence import class_effects
from fourfold.evidence.samples import Scaled, alike, counts_of, formula_of, weighted_cells
from fourfold.evidence.values import Values
from fourfold.metrics.averages import AVERAGES
from fourfold.metrics.counts import Codes, Counts, Floats
from fourfold.metrics.intervals.class_jackknife import padded_class_score
from fourfold.metrics.intervals.distributions import clopper_pearson
from fourfold.metrics.intervals.influence import intervals_of
from fourfold.metrics.intervals.mover import Bounded
from fourfold.metrics.intervals.padded import Padded, around
from fourfold.metrics.matrix import Matrix
from fourfold.metrics.overall_scores import OVERALL_SCORES
from fourfold.metrics.registry import CLASS_SCORE, OVERALL, PER_CLASS, SECTION_SPECS
from fourfold.metrics.score import Binomial, ByInfluence, ClassScore, OfTraffic, Ratio
from fourfold.metrics.traffic_scores import TRUE_RATE
from fourfold.schemas.paths import ScorePath

BoundsByPath = dict[str, Floats]
"""The bounds of the score that was asked for, and of any others that shared the work.

Each is shaped (2, sets of rows), with a last axis of classes for `per_class`.
"""
Sets = Sequence[Values]
"""The whole alone, or some groups of one slice."""
Method = Callable[[Sets, ScorePath, float], BoundsByPath]

# Up to this many cells and classes, all scores share one pass. Beyond it that would waste work.
SMALL_SAMPLE = 150


def method_for(evidence: Values, path: ScorePath) -> Method | None:
    """The method that the score declares, in the form that suits these rows."""
    spec, declared = path.spec, path.score.interval
    if declared is None or evidence.n is None or path.score.is_fact:
        return None
    # A fitted threshold flatters these rows, so what depends on it gets no interval.
    if evidence.model.is_fitted and spec.uses_threshold:
        return None
    if isinstance(declared, OfTraffic):
        return _of_traffic
    if spec.is_of_one_class:
        return _of_classes
    if isinstance(declared, ByInfluence) and declared.if_binary and evidence.scored.is_binary:
        return _by_own_method
    # Multilabel rows have no matrix for the jackknife to work on.
    if isinstance(declared, ByInfluence) or not isinstance(evidence.decisions, Matrix):
        return _by_influence
    if isinstance(declared, Binomial) and not spec.average:
        if evidence.model.strata is not None:
            return _share_of_strata
        if not evidence.model.setting.sampled:
            return _share_of_rows
    return _jackknife


def _effects(sets: Sets, path: ScorePath, alpha: float) -> Floats:
    if not sets[0].is_clustered:
        return np.ones(len(sets))
    return np.array([each.effect(path, alpha) for each in sets])


def _where_defined(
    sets: Sets, path: ScorePath, alpha: float, method: Callable[[Sets, Floats, Floats], Floats]
) -> BoundsByPath:
    """`method` is given the sets in which the score has a value, those values and their effects."""
    values = np.array([each.value(path) for each in sets])
    ends, is_defined = np.full((2, len(sets)), nan), ~np.isnan(values)
    if defined := list(compress(sets, is_defined)):
        ends[:, is_defined] = method(defined, values[is_defined], _effects(defined, path, alpha))
    return {str(path): ends}


def _by_own_method(sets: Sets, path: ScorePath, alpha: float) -> BoundsByPath:
    def method(defined: Sets, values: Floats, effects: Floats) -> Floats:
        declared = path.score.interval
        assert isinstance(declared, ByInfluence) and declared.if_binary
        return declared.if_binary([each.scored for each in defined], values, alpha, effects)

    return _where_defined(sets, path, alpha, method)


def _by_influence(sets: Sets, path: ScorePath, alpha: float) -> BoundsByPath:
    def method(defined: Sets, values: Floats, effects: Floats) -> Floats:
        influences = [each.influence(path) for each in defined]
        return intervals_of(influences, values, *range_of(defined[0], path), alpha, effects)

    return _where_defined(sets, path, alpha, method)


def range_of(evidence: Values, path: ScorePath) -> tuple[float, float]:
    score = path.score
    if score.high_if_binary is not None and evidence.scored.is_binary:
        return score.low, score.high_if_binary
    return score.low, score.high


def _share_of_rows(sets: Sets, path: ScorePath, alpha: float) -> BoundsByPath:
    assert isinstance(path.score.interval, Binomial)
    trials = np.array(path.score.interval.trials(counts_of([each.table for each in sets])))
    hits, misses = trials / _effects(sets, path, alpha)
    return {str(path): clopper_pearson(hits, misses, alpha)}


def _share_of_strata(sets: Sets, path: ScorePath, alpha: float) -> BoundsByPath:
    effects = zip(sets, _effects(sets, path, alpha), strict=True)
    ends = [StratifiedSample.of(each).accuracy_interval(alpha, effect) for each, effect in effects]
    return {str(path): around(np.array([each.value(path) for each in sets]), np.transpose(ends))}


def _of_traffic(sets: Sets, path: ScorePath, alpha: float) -> BoundsByPath:
    if path.score is TRUE_RATE:
        ends = [estimator_of(each).true_rate_interval(alpha) for each in sets]
    else:
        ends = [selection_interval(each, alpha) for each in sets]
    return {str(path): np.transpose(ends)}


def _of_classes(sets: Sets, path: ScorePath, alpha: float) -> BoundsByPath:
    classes = sets[0].classes
    if not _is_worth_every_class(sets[0], path):
        bounds = _section_bounds(sets, path, np.array([classes.positive]), alpha)
        return {f"{path.section}.{name}": ends[..., 0] for name, ends in bounds.items()}

    codes = np.arange(classes.listed)
    bounds = _section_bounds(sets, ScorePath(PER_CLASS.name, path.score), codes, alpha)
    found: BoundsByPath = {}
    for spec in SECTION_SPECS.values():
        if spec.about == "each_class":
            found |= {f"{spec.name}.{name}": ends for name, ends in bounds.items()}
        elif spec.is_from_class_table and classes.positive in codes:
            for name, ends in bounds.items():
                found[f"{spec.name}.{name}"] = ends[..., classes.positive]
    return found


def _is_worth_every_class(evidence: Values, path: ScorePath) -> bool:
    if path.spec.about == "each_class":
        return True
    # A group's report has no table of classes.
    if not path.spec.is_from_class_table or evidence.group is not None:
        return False
    # With two classes, the positive one's bounds come with every class's at no more cost.
    positive = evidence.classes.positive
    return positive is None or positive < evidence.classes.listed <= 2


def _is_shown(sets: Sets, alpha: float) -> bool:
    """Whether the report shows intervals at this level. If so, it will want every score's."""
    return alpha == sets[0].model.setting.options.alpha


def _section_bounds(sets: Sets, path: ScorePath, codes: Codes, alpha: float) -> dict[str, Floats]:
    """Some classes' bounds by score name. A score that is shown shares the work with the rest."""
    model = sets[0].model
    names = [score.name for score in model.sections[path.section] if score.interval]
    if path.score.name not in names or not _is_shown(sets, alpha):
        names = [path.score.name]
    paths = [ScorePath(path.section, CLASS_SCORE[name]) for name in names]
    effects = np.ones((len(paths), 1))
    if sets[0].is_clustered:
        by_class = [class_effects(each, paths, code) for each in sets for code in codes.tolist()]
        effects = np.array([[effect.at(alpha) for effect in each] for each in by_class]).T
    scores = [formula_of(each, model.setting) for each in paths]
    bounds = _class_bounds(sets, scores, codes, alpha, effects)
    return {name: ends.reshape(2, len(sets), -1) for name, ends in zip(names, bounds, strict=True)}


def _class_bounds(
    sets: Sets, scores: list[ClassScore], codes: Codes, alpha: float, effects: Floats
) -> list[Floats]:
    """For each score, the bounds of some classes in each set in turn. So are its `effects`."""
    counts = counts_of([each.table for each in sets])[:, codes].apply(np.ravel)
    exact = {}
    if has_strata_of_its_own(sets[0]):
        exact = _stratified_bounds(sets, scores, counts, codes, alpha, effects)
    elif not sets[0].model.setting.sampled:
        exact = _exact_bounds(scores, counts, alpha, effects)
    bounds: list[Floats] = []
    cells: list[Counts] = []
    for index, score in enumerate(scores):
        if index in exact:
            bounds.append(exact[index])
        elif isinstance(score.interval, Ratio):
            top, bottom = (CLASS_SCORE[name] for name in score.interval)
            top_ends, bottom_ends = _class_bounds(
                sets, [top, bottom], codes, alpha, effects[[index, index]]
            )
            numerator = Bounded(top.compute(counts), *top_ends)
            bounds.append(numerator.over(Bounded(bottom.compute(counts), *bottom_ends)))
        else:
            if not cells:
                by_set = [weighted_cells(each.decisions, codes) for each in sets]
                cells = [Counts.of_each(own).apply(np.ravel) for own in zip(*by_set, strict=True)]
            bounds.append(padded_class_score(score, *cells).interval(alpha, effects[index]))
    return bounds


def _exact_bounds(
    scores: list[ClassScore], counts: Counts, alpha: float, effects: Floats
) -> dict[int, Floats]:
    """Clopper-Pearson's bounds of the proportions among the scores, by index, in one call."""
    shares = {i: s.interval for i, s in enumerate(scores) if isinstance(s.interval, Binomial)}
    if not shares:
        return {}
    # Shaped (scores, hits and misses, classes).
    trials = np.array([share.trials(counts) for share in shares.values()])
    trials = trials / effects[list(shares), None]
    ends = clopper_pearson(trials[:, 0], trials[:, 1], alpha)
    return {index: shares[index].rescale(ends[:, row]) for row, index in enumerate(shares)}


def _stratified_bounds(
    sets: Sets,
    scores: list[ClassScore],
    counts: Counts,
    codes: Codes,
    alpha: float,
    effects: Floats,
) -> dict[int, Floats]:
    """The same from a stratified sample."""
    samples, found = list(map(StratifiedSample.of, sets)), {}
    for index, score in enumerate(scores):
        if isinstance(score.interval, Binomial):
            by_set = np.broadcast_to(effects[index], counts.tp.shape).reshape(len(sets), -1)
            ends = [
                sample.class_bounds(score.interval, codes, alpha, own)
                for sample, own in zip(samples, by_set, strict=True)
            ]
            found[index] = around(score.compute(counts), np.hstack(ends))
    return found


def _jackknife(sets: Sets, path: ScorePath, alpha: float) -> BoundsByPath:
    paths = _paths_with(sets, path)
    wanted = paths if _is_shown(sets, alpha) else [path]
    ends = np.full((2, len(sets), len(wanted)), nan)
    for places in alike([each.table for each in sets]):
        batch = [sets[place] for place in places]
        if not batch[0].table.true_classes:
            continue
        padded = _padded(batch, paths)
        if wanted is not paths:
            padded = padded[list(map(str, paths)).index(str(path)) :: len(paths)]
        effects = np.transpose([_effects(batch, each, alpha) for each in wanted]).ravel()
        ends[:, places] = padded.interval(alpha, effects).reshape(2, len(batch), -1)
    return {str(each): ends[..., index] for index, each in enumerate(wanted)}


def _padded(batch: Sets, paths: list[ScorePath]) -> Padded:
    """Each score of the first set, then of the next, and so on. It serves every level."""
    first, tables = batch[0], [each.table for each in batch]
    if len(batch) not in first.jackknives:
        sample = Scaled.of_alike([each.matrix for each in batch], first.table)
        first.jackknives[len(batch)] = sample, {}
    (scaled, known), key = first.jackknives[len(batch)], tuple(map(str, paths))
    if key not in known:
        low, high = np.array([(path.score.low, path.score.high) for path in paths], float).T
        padded = scaled.sample.pad(scaled.statistic(paths, tables), low, high)
        # The report's own values, which can differ from the jackknife's in the last digit.
        values = np.array([each.value(path) for each in batch for path in paths])
        known[key] = replace(padded, estimate=values)
    return known[key]


def _paths_with(sets: Sets, path: ScorePath) -> list[ScorePath]:
    """The scores whose jackknife shares a pass with this one's."""
    first = sets[0]
    cells, size = max(len(each.matrix.actual) for each in sets), first.classes.size
    # With sample weights, every cell has a row weight of its own to try on every class.
    work = cells * size if first.model.setting.sampled else cells + size
    if work > SMALL_SAMPLE:
        return [path]
    # A group's report shows only its macro average.
    only_macro = first.group is not None and path.spec.average in (None, "macro")
    paths = [ScorePath(OVERALL.name, score) for score in OVERALL_SCORES]
    for average in ["macro"] if only_macro else AVERAGES:
        paths += [ScorePath(average, score) for score in first.table.averaging.scores]
    return [each for each in paths if method_for(first, each) is _jackknife]
