"""A request in the wrong shape is told the right one."""

import json

import pytest

SCORED = {"y_true": [1, 1, 0, 0], "y_score": [0.9, 0.4, 0.6, 0.1]}
MODELS = [{"name": name, "y_score": SCORED["y_score"]} for name in ("old", "new")]
COMPARED = {"y_true": SCORED["y_true"], "models": MODELS}


@pytest.mark.parametrize(
    ("wrong", "snippet"),
    [
        ({"threshold": "f1"}, '"threshold": {"maximize": "f1"}'),
        ({"threshold": "fpr"}, '"threshold": {"minimize": "fpr"}'),
        ({"gate": {"recall": 0.9}}, '"require": [{"score": "recall", "min": 0.9}]'),
        ({"require": {"score": "f1", "min": 1}}, '"require": [{"score": "recall", "min": 0.9}]'),
    ],
)
def test_the_snippet_can_be_pasted(api, wrong, snippet):
    assert api.refusal(**SCORED, **wrong)["detail"].endswith(snippet)
    assert api.report(**SCORED, **json.loads(f"{{{snippet}}}"))["n"] == 4


def rule(**subject_to):
    return SCORED | {"threshold": {"maximize": "recall", "subject_to": subject_to}}


@pytest.mark.parametrize(
    ("operation", "request_", "words"),
    [
        ("evaluate", rule(precision=0.75), 'needs min or max: {"min": 0.75}'),
        ("evaluate", rule(fpr=0.1), 'needs min or max: {"max": 0.1}'),
        ("evaluate", rule(alerts=9), '{"max": 9} or {"min": 9}'),
        ("evaluate", SCORED | {"require": {"fpr": 0.1}}, '{"score": "fpr", "max": 0.1}'),
        ("evaluate", SCORED | {"require": [{"f1": 0.5}]}, '{"score": "f1", "min": 0.5}'),
        ("evaluate", {"tp": 1, "fp": 1, "fn": 1, "tn": 1}, "/v1/evaluate/counts"),
        ("evaluate", COMPARED, "/v1/compare"),
        ("evaluate", {"y_true": [1], "y_prob": [0.5]}, "y_score"),
        ("counts", SCORED, "/v1/evaluate (in Python"),
        ("counts", {"confusion_matrix": {}}, '"matrices": [{'),
        ("compare", COMPARED | {"models": {"a": [1], "b": [1]}}, '[{"name": "a", "y_pred": […]}, '),
        ("compare", COMPARED | {"y_pred": [1]}, '{"name": "champion", "y_pred": […]}'),
        ("compare", COMPARED | {"threshold": 0.3}, '"y_score": […], "threshold": NUMBER}'),
    ],
)
def test_the_right_shape_is_shown(http, operation, request_, words):
    detail = http.refusal(operation, **request_)["detail"]
    assert words in detail
    assert len(detail) < 250


@pytest.mark.parametrize(
    "wrong",
    [
        {"require": [{"metric": "recall", "min": 0.8}]},
        {"require": ["recall >= 0.8"]},
        {"require": [{"score": "recall"}]},
        {"require": [{"score": "recall", "min": "0.8"}]},
        {"threshold": {"maximize": "recall", "subject_to": [{"score": "precision", "min": 0.7}]}},
        {"threshold": {"precision": 0.9}},
        {"threshold": {}},
        {"abstain": 0.9},
        {"costs": {"false_positive": 1}},
    ],
)
def test_a_wrong_shape_is_shown_a_snippet_that_works(api, wrong):
    rows = {"y_true": [0, 1], "y_score": [0.1, 0.9]}
    snippet = api.refusal(**rows, **wrong)["detail"].partition("For example, ")[2]
    fields = json.loads(f"{{{snippet}}}")
    assert fields.keys() == wrong.keys()
    assert api.report(**rows, **fields)["n"] == 2


def test_an_unknown_field_is_shown_the_known_ones(api):
    detail = api.refusal(y_true=[1], y_pred=[1], zzz=1)["detail"]
    assert 'A usual request is {"y_true": ' in detail
    assert len(detail) < 700


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("min_recall", 0.8, '"require": [{"score": "recall", "min": NUMBER}]'),
        ("min_precision", 0.8, '"require": [{"score": "precision", "min": NUMBER}]'),
        ("maxFpr", 0.1, '{"score": "fpr", "max": NUMBER}'),
        ("release_gate", {"recall": 0.8}, '"require": [{'),
        ("accept", [{"score": "recall", "min": 0.8}], '"require": [{'),
        ("maximize", "f1", '"threshold": {"maximize"'),
        ("actual", [1, 0], "go in y_true"),
        ("predicted", [1, 0], "go in y_pred"),
        ("y_pred_a", [1, 0], "/v1/compare"),
        ("metric", "f1", '"scores": ['),
        ("treshold", 0.4, "Did you mean threshold?"),
    ],
)
def test_a_plausible_wrong_field_is_shown_the_right_shape(api, field, value, advice):
    assert advice in api.refusal(y_true=[1, 0], y_pred=[1, 1], **{field: value})["detail"]


def test_an_option_sent_as_a_form_field_is_pointed_to_options(server):
    files, form = {"file": b"y_true,y_pred\n1,1\n"}, {"confidence_level": "0.95"}
    refusal = server.client.post("/v1/evaluate/file", files=files, data=form).json()
    assert "goes in the field options" in refusal["detail"]
