"""Spoiling a model never helps it through a gate, whatever else the request holds."""

import numpy as np
import pytest

import fourfold
from tests.laws.drawing import draw, is_refusal

SEEDS = range(40)
WITHOUT = ["require", "champion", "score_kind", "threshold", "accept"]


def lets_through(reply):
    """Even with `--on-inconclusive pass`."""
    return not is_refusal(reply) and (reply.passed or reply.gate.lacks_only_rows)


def release(seed, *wanted):
    """Its champion finds most of some 300 labelled positives."""
    shape = {"job": "compare", "classes": 2, "output": ("labels", "score")[seed % 2], "rows": 1000}
    return draw(seed, *wanted, **shape, without=WITHOUT)


def spoil(request, rows, answer):
    """Gives the challenger a new answer for some rows: a class, or None."""
    model, name = request.models[1], "y_score" if request.has_scores else "y_pred"
    if answer is not None:
        answer = [0.01, 0.99][answer] if request.has_scores else request.names[answer]
    model[name] = [answer if is_hit else old for old, is_hit in zip(model[name], rows, strict=True)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_model_that_never_alerts_is_stopped(seed):
    request = release(seed)
    spoil(request, np.ones(len(request), bool), 0)
    score = request.pick("recall", "f1", "balanced_accuracy", "macro.f1", "per_class.recall", "mcc")
    reply = request.run(require=[{"score": score, "max_drop": 0.05}])
    assert not is_refusal(reply), reply
    assert not lets_through(reply)


@pytest.mark.parametrize("unseen", [1, 200, 20_000])
def test_it_is_stopped_however_much_the_rows_without_an_alert_weigh(unseen):
    rows = {"y_true": [1] * 200 + [0] * 300, "sample_weight": [1] * 250 + [unseen] * 250}
    models = {"old": {"y_pred": [1] * 250 + [0] * 250}, "new": {"y_pred": [0] * 500}}
    reply = fourfold.compare(**rows, models=models, require=[{"score": "recall", "max_drop": 0.05}])
    assert not lets_through(reply)


@pytest.mark.parametrize("seed", SEEDS)
def test_more_damage_lets_no_failing_model_through(seed):
    request = release(seed, "missing_prediction", "slices")
    random, is_positive = request.random, request.truth == 1
    in_west = np.array(request.columns["slices"]["site"]) == "west"
    spoil(request, is_positive & (random.random(len(request)) < 0.6), 0)
    spoil(request, ~is_positive & in_west & (random.random(len(request)) < 0.7), 1)
    check = request.pick(
        {"score": "recall", "max_drop": 0.02},
        {"score": "recall", "min": 0.8},
        {"score": "accuracy", "max_drop": 0.02, "each": "site"},
        {"score": "binary.precision", "max_drop": 0.02, "each": "site", "min_support": 20},
        {"score": "f1", "min": 0.8, "each": "site", "min_support": 20},
        {"score": "fpr", "max_drop": 0.02, "each": "site"},
    )
    before = request.run(require=[check])
    if is_refusal(before) or before.gate.status != "fail":
        return
    rows, answer = request.pick(
        (is_positive & (random.random(len(request)) < 0.5), 0),
        (~is_positive & in_west, 1),
        (in_west & (random.random(len(request)) < 0.8), None),
        (is_positive & (random.random(len(request)) < 0.8), None),
    )
    spoil(request, rows, answer)
    assert not lets_through(request.run(require=[check]))
