"""What a score or a section declares decides its estimates. Its name decides nothing."""

from dataclasses import replace

import numpy as np
import pytest

from fourfold.evidence.pair import Pair, PairedSlice
from fourfold.metrics.intervals import slopes
from fourfold.metrics.ranking_scores import ROC_AUC
from fourfold.metrics.registry import SECTION_SPECS
from fourfold.metrics.score import ByInfluence
from fourfold.operations import OPERATIONS
from fourfold.schemas.paths import PATHS, ScorePath
from fourfold.services.analysis import evaluations_of

ALPHA = 0.05


def two_models(**options) -> Pair:
    """Two binary models on a few rows."""
    random = np.random.default_rng(0)
    truth = np.arange(24) % 2
    models = [
        {"name": name, "y_score": (skill * truth + (1 - skill) * random.random(24)).tolist()}
        for name, skill in (("old", 0.1), ("new", 0.3))
    ]
    job = OPERATIONS["compare"].job({"y_true": truth.tolist(), "models": models, **options})
    return PairedSlice(*(evaluation.evidence.slice for evaluation in evaluations_of(job.prepared)))[
        0
    ]


def pair_with(path: ScorePath) -> Pair:
    """Two models whose reports also hold this score."""
    pair = two_models()
    for evidence in pair.both:
        sections = evidence.model.sections
        sections[path.section] = [*sections[path.section], path.score]
    return pair


def copy_of(name: str, **changes) -> ScorePath:
    section, score = PATHS[name]
    return ScorePath(section, replace(score, name="copy", aliases=(), **changes))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "brier", "log_loss"])
def test_a_copy_under_another_name_gets_the_same_intervals(name):
    copy = copy_of(name)
    pair = pair_with(copy)
    for evidence in (*pair.both, pair):
        expected = evidence.estimate(PATHS[name]).interval(ALPHA)
        assert expected is not None
        assert evidence.estimate(copy).interval(ALPHA) == expected


def test_a_copy_of_roc_auc_gets_its_paired_test():
    copy = copy_of("roc_auc")
    pair = pair_with(copy)
    assert pair.slice.has_test(copy)
    assert pair.slice.p_value(copy, ALPHA) == pair.slice.p_value(
        ScorePath("ranking", ROC_AUC), ALPHA
    )


def test_a_ranking_score_that_declares_only_its_influence_gets_that_interval():
    copy = copy_of("roc_auc", interval=ByInfluence(slopes.of_roc_auc))
    pair = pair_with(copy)
    estimate = pair.champion.estimate(copy)
    expected = slopes.of_roc_auc(pair.champion.sample.scored).interval(
        estimate.value, 0, 1, ALPHA, 1
    )
    assert estimate.interval(ALPHA) == expected.tolist()
    assert not pair.slice.has_test(copy)


@pytest.mark.parametrize("name", ["binary.f1", "at_prevalence.npv", "roc_auc", "calibration.brier"])
def test_a_section_under_another_name_gets_the_same_estimates(monkeypatch, name):
    path = PATHS[name]
    monkeypatch.setitem(SECTION_SPECS, "copy", replace(path.spec, name="copy"))
    copy = ScorePath("copy", path.score)
    pair = two_models(prevalence=0.02, cluster=[row // 2 for row in range(24)])
    assert pair.slice.holds(copy)
    for evidence in (*pair.both, pair):
        got, expected = evidence.estimate(copy), evidence.estimate(path)
        assert got.value == expected.value
        assert got.interval(ALPHA) == expected.interval(ALPHA)
