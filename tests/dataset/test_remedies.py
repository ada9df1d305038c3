"""Whoever follows a remedy whose label is true of their data gets the right report."""

import json
import pickle
from typing import NamedTuple

import numpy as np
import pytest

import fourfold
from tests.files import delimited, parquet

TRUTH, GUESS, CHANCE = [1, 1, 1, 0] * 5, [1, 1, 0, 0] * 5, [0.9, 0.8, 0.2, 0.1] * 5
PERCENT, LOGIT = [100 * p for p in CHANCE], [2.2, 1.4, -1.4, -2.2] * 5
OTHER = [round(1 - p, 1) for p in CHANCE]
WORDS, SAID = (["yes" if label else "no" for label in each] for each in (TRUTH, GUESS))
RIGHT = [[5, 0], [5, 10]]
ACCEPT = "It is right as it stands"
LABELS, SCORES = {"y_true": "t", "y_pred": "p"}, {"y_true": "t", "y_score": "s"}
TWO = {"y_true": "t", "models": [{"name": "a", "y_score": "a"}, {"name": "b", "y_score": "b"}]}
FORM_FIELDS = {"y_true", "y_pred", "y_score", "y_confidence", "count", "sample_weight", "id"}
FORM_FIELDS |= {"by_position", "truth_file", "separator"}
# Half of the alerts are labelled, and a tenth of the other rows.
AUDIT = {"t": [1, 0, "", 1, 0, ""], "p": [1, 1, 1, 0, 0, 0], "n": [80, 20, 100, 10, 90, 900]}
MANY = np.linspace(0.01, 0.99, 15_000).round(7)


class Case(NamedTuple):
    table: object
    request: dict
    labels: list[str]
    """The remedies to follow, in turn."""
    matrices: tuple = (RIGHT,)
    job: str = "evaluate"


def scored(scores, labels, *matrices, **request):
    return Case({"t": TRUTH, "s": scores}, SCORES | request, labels, matrices or (RIGHT,))


def labelled(true, predicted, labels, *matrices, **request):
    return Case({"t": true, "p": predicted}, LABELS | request, labels, matrices or (RIGHT,))


def compared(table, request, labels):
    return Case(table, request, labels, (RIGHT, RIGHT), "compare")


SCALES = {"t": TRUTH, "a": CHANCE, "b": PERCENT}
CASES = {
    "no truth": labelled([*TRUTH, ""], [*GUESS, 1], ["Leave those rows out"]),
    "marker": labelled([*TRUTH, "NA"], [*GUESS, 1], ["Leave those rows out"]),
    "no answer": labelled([*TRUTH, 1], [*GUESS, ""], ["Leave them out, which can flatter"]),
    "wrong": labelled([*TRUTH, 1], [*GUESS, ""], ["Count them as wrong"], [[5, 0], [5, 10]]),
    "no score": Case(
        {"t": [*TRUTH, 1], "s": [*CHANCE, ""]}, SCORES, ["Leave them out, which can flatter"]
    ),
    "audit": Case(
        AUDIT,
        LABELS | {"count": "n"},
        ["Leave those rows out", "The labelled rows are a random sample"],
        ([[900, 40], [100, 160]],),
    ),
    "test set": Case(
        AUDIT,
        LABELS | {"count": "n", "missing_truth": "drop"},
        ["The labelled rows are a test set"],
        ([[90, 20], [10, 80]],),
    ),
    "test set at once": Case(
        AUDIT,
        LABELS | {"count": "n"},
        ["The labelled rows are a test set"],
        ([[90, 20], [10, 80]],),
    ),
    "letter case": labelled(WORDS, ["YES", *SAID[1:]], ["Merge them"]),
    "where": Case(
        {"t": TRUTH, "p": GUESS, "split": ["test", "Test"] * 10},
        LABELS | {"where": {"split": "test"}},
        ["Take those rows too"],
    ),
    "spelling": labelled(WORDS, ["yes.", *SAID[1:]], ["Read yes. as yes"]),
    "codes": labelled(WORDS, GUESS, ["Read 0 as no, 1 as yes"]),
    "shift": labelled(TRUTH, [g + 1 for g in GUESS], ["Read 1 as 0, 2 as 1"]),
    "outliers": labelled(TRUTH, [1 - 2 * g for g in GUESS], ["Read -1 as 1, 1 as 0"]),
    "earlier label_map": labelled(
        ["si", *WORDS[1:]], GUESS, ["Read 0 as no, 1 as yes"], label_map={"y_true": {"si": "yes"}}
    ),
    "earlier ignore_labels": labelled(
        [*TRUTH, -100, 7], [*GUESS, 0, 0], ["Leave out rows labelled -100"], ignore_labels=[7]
    ),
    "no label yet": labelled(
        [*TRUTH, "unlabelled"], [*GUESS, 0], ["Read unlabelled as no label"], missing_truth="drop"
    ),
    "two doubts accepted": Case(
        {"t": [*TRUTH, -100], "p": [*GUESS, 0], "sample_weight": [2] * 21},
        LABELS,
        [ACCEPT, ACCEPT],
        ([[0, 1, 0], [0, 5, 0], [0, 5, 10]],),
    ),
    "unused count": Case(
        {"t": [0, 1, 1], "p": [0, 0, 1], "Count": [5, 5, 10]}, LABELS, ["Use that column"]
    ),
    "percent": scored(PERCENT, ["The scores are percentages"]),
    "threshold of a probability": scored(
        PERCENT, ["The scores are percentages, flagged from 30"], threshold=0.3
    ),
    "threshold in percent": scored(
        PERCENT, ["The scores are percentages, flagged from 30"], threshold=30
    ),
    "logit": scored(LOGIT, ["The scores are log-odds, flagged from 0.8473"], threshold=0.7),
    "raw": scored(LOGIT, ["The scores are on another scale, flagged from 0"], threshold=0),
    "not percent": scored(
        CHANCE,
        ["The scores are probabilities, flagged from 0.3"],
        score_kind="percent",
        threshold=30,
    ),
    "columns and classes": Case(
        {"t": WORDS, "prob_0": CHANCE, "prob_1": OTHER},
        {"y_true": "t", "y_score": ["prob_0", "prob_1"]},
        ["prob_0 is yes, prob_1 is no", "Detect yes"],
        ([[10, 5], [0, 5]],),
    ),
    "scores as labels": labelled(TRUTH, CHANCE, ["Use it as the scores"]),
    "0.0 among scores as labels": labelled(
        TRUTH, [0.9, 0.8, 0.2, 0.0] * 5, ["Use it as the scores"]
    ),
    "typed scores as labels": Case(
        parquet({"t": TRUTH, "p": CHANCE}), LABELS, ["Use it as the scores"]
    ),
    "swapped": labelled(CHANCE, TRUTH, ["Swap the columns"]),
    "swapped with scores": Case({"t": CHANCE, "s": TRUTH}, SCORES, ["Swap the columns"]),
    "swapped, with many values": labelled(
        MANY, 1 * (MANY > 0.5), ["Swap the columns"], [[7500, 0], [0, 7500]]
    ),
    "confidence": Case(
        {"t": TRUTH, "p": GUESS, "s": [0.9, 0.7, 0.8, 0.95] * 5},
        LABELS | SCORES,
        ["Use it as the confidence"],
    ),
    "no confidence": Case(
        {"t": TRUTH, "p": GUESS, "s": CHANCE},
        LABELS | {"y_confidence": "s"},
        ["Use it as the scores"],
    ),
    "header": Case(
        {"yes": WORDS, "no": SAID},
        {"y_true": "yes", "y_pred": "no"},
        ["The first row holds the names"],
    ),
    "ids": Case(
        {"id": range(20, 0, -1), "p": GUESS[::-1]},
        LABELS | {"truth_file": delimited({"id": range(1, 21), "t": TRUTH}), "by_position": True},
        ["Match the rows by id"],
    ),
    "in one of two files": Case(
        {"id": range(20), "p": CHANCE},
        LABELS | {"truth_file": parquet({"id": range(20), "t": TRUTH}), "id": "id"},
        ["Use it as the scores"],
    ),
    "two scales": compared(SCALES, TWO, ["The scores are percentages"]),
    "two scales, from percent": compared(
        SCALES, TWO | {"score_kind": "percent"}, ["The scores are probabilities"]
    ),
    "two scales in columns": compared(
        SCALES,
        {"y_true": "t", "y_score": ["a", "b"], "threshold": 0.3},
        ["The scores are percentages, flagged from 30"],
    ),
    "two scales in files": compared(
        [{"t": TRUTH, "s": CHANCE}, {"t": TRUTH, "s": PERCENT}],
        SCORES | {"by_position": True},
        ["The scores are percentages"],
    ),
    "scores as labels in one file": compared(
        [{"t": TRUTH, "p": GUESS}, {"t": TRUTH, "p": CHANCE}],
        LABELS | {"by_position": True, "positive_label": 0},
        ["Use it as the scores, in this file"],
    )._replace(matrices=(RIGHT, [[0, 5], [10, 5]])),
    "scores as labels in every file": compared(
        [{"t": TRUTH, "p": CHANCE}] * 2,
        LABELS | {"by_position": True},
        ["Use it as the scores, in every file"],
    ),
    "a percentage as one model's threshold": compared(
        SCALES,
        {"y_true": "t", "y_score": ["a", "b"], "threshold": 30},
        ["Flag from 0.3", "The scores are percentages, flagged from 30"],
    ),
    "outliers beside a model of scores": compared(
        {"t": [2 * t - 1 for t in TRUTH], "a": CHANCE, "b": [1 - g for g in GUESS]},
        {"y_true": "t", "models": [{"name": "a", "y_score": "a"}, {"name": "b", "y_pred": "b"}]},
        ["Read 0 as 1, 1 as -1"],
    ),
    "not log-odds": scored(
        CHANCE, ["The scores are probabilities, flagged from 0.5"], score_kind="logit", threshold=0
    ),
    "a challenger's scores as labels": compared(
        {"t": TRUTH, "a": GUESS, "b": CHANCE},
        {"y_true": "t", "y_pred": ["a", "b"]},
        ["Use it as the scores"],
    ),
}


def upload(api, table, request, job="evaluate"):
    if isinstance(table, list):
        table = {f"{number}.csv": delimited(each) for number, each in enumerate(table)}
    elif isinstance(table, dict):
        table = delimited(table)
    request = {name: value for name, value in request.items() if value is not None}
    form = {name: value for name, value in request.items() if name in FORM_FIELDS}
    options = {name: value for name, value in request.items() if name not in FORM_FIELDS}
    return api.upload(table, job, **form, options=options)


def offered(problem):
    return {remedy["label"]: remedy["set"] for remedy in problem.get("remedies", ())}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_remedy_leads_to_the_right_report(api, case):
    request = case.request
    for label in case.labels:
        remedies = offered(api.refused(upload(api, case.table, request, case.job)))
        assert label in remedies
        request = request | remedies[label]
    reply = api.accepted(upload(api, case.table, request, case.job), case.job)
    reports = reply["reports"] if case.job == "compare" else [reply]
    matrices = [report["confusion_matrix"]["counts"] for report in reports]
    assert matrices == list(case.matrices)


@pytest.mark.parametrize(
    ("job", "mark"), [("multilabel", "|"), ("multilabel", "+"), ("compare", "|")]
)
def test_tags_are_split(api, job, mark):
    cells = [mark.join(tags) for tags in ("ab", "b", "ba", "a")]
    table = {"t": cells, "p": cells[::-1], "q": cells}
    request = LABELS | {"y_pred": ["p", "q"]} if job == "compare" else LABELS
    remedies = offered(api.refused(upload(api, table, request, job)))
    request = request | remedies[f'Labels are joined by "{mark}"']
    reply = api.accepted(upload(api, table, request, job), job)
    classes = reply.get("reports", [reply])[0]["per_class"]
    assert [each["label"] for each in classes] == ["a", "b"]


def test_no_order_is_guessed_for_three_columns(api):
    table = {"t": [*"abc"], "x": [0, 0, 1], "y": [1, 0, 0], "z": [0, 1, 0]}
    problem = api.refused(upload(api, table, {"y_true": "t", "y_score": [*"xyz"]}))
    assert (problem["field"], offered(problem)) == ("labels", {})


def test_two_columns_of_decimals_are_not_swapped_for_ever(api):
    problem = api.refused(upload(api, {"t": CHANCE, "s": OTHER}, SCORES))
    assert list(offered(problem)) == [ACCEPT]


def test_models_that_cannot_be_set_apart_get_no_kind(api):
    table = {"t": TRUTH, "s_a": CHANCE, "s_b": PERCENT}
    problem = api.refused(upload(api, table, {"y_true": "t", "y_score": "s_*"}, "compare"))
    assert (problem["code"], offered(problem)) == ("invalid_score", {})
    assert "put all on one scale" in problem["detail"]


def test_one_kind_for_two_scales_is_doubted_though_positives_are_rare(api):
    table = {"t": TRUTH, "s_a": CHANCE, "s_b": PERCENT, "n": [1, 1, 1, 500] * 5}
    request = {"y_true": "t", "y_score": "s_*", "count": "n", "score_kind": "percent"}
    problem = api.refused(upload(api, table, request, "compare"))
    assert (problem["code"], problem["field"]) == ("scores_disagree", "models[0].y_score")


def test_a_doubt_shows_the_other_cases_that_accepting_it_would_take(api):
    table = {"t": ["EU", "NA", "NULL"], "p": ["EU", "NA", "EU"]}
    assert 'on line 4 is "NULL"' in api.refused(upload(api, table, LABELS))["detail"]


def test_remedies_too_long_for_the_reply_are_left_out_whole(api):
    codes = list(range(150)) * 10
    problem = api.refusal(
        y_true=codes,
        y_pred=[code + 1 for code in codes],
        label_map={"y_true": {f"never seen {code}": code for code in range(50)}},
    )
    assert list(offered(problem)) == [ACCEPT]
    assert problem["detail"].endswith('["labels_disjoint"].')


def test_python_a_client_and_a_server_give_the_same_remedies(server):
    request = {"y_true": WORDS, "y_score": CHANCE, "confidence_level": 0.9}
    expected = [{"label": f"Detect {w}", "set": {"positive_label": w}} for w in ("no", "yes")]
    assert server.client.post("/v1/evaluate", json=request).json()["remedies"] == expected
    # Only the server finds that a prevalence needs the positive class.
    found_late = {"y_true": WORDS, "y_pred": SAID, "prevalence": 0.1}
    with fourfold.Client(server.url, trust_env=False) as client:
        for caller in (fourfold, client):
            for fields in (request, found_late):
                with pytest.raises(fourfold.InputError) as raised:
                    caller.evaluate(**fields)
                assert pickle.loads(pickle.dumps(raised.value)).remedies == expected


def test_a_remedy_never_holds_an_array():
    with pytest.raises(fourfold.InputError) as raised:
        fourfold.evaluate(np.array(TRUTH), np.array(CHANCE))
    assert json.dumps(raised.value.remedies) == "[]"


@pytest.mark.parametrize("champion", ["old", "new"])
def test_an_accepted_doubt_names_its_model(champion):
    models = {"old": [0, 1] * 10, "new": [1, 2] * 10}
    report = fourfold.compare([0, 1] * 10, models, champion=champion, accept=["labels_disjoint"])
    [own] = (each for each in report.reports if each.name == "new")
    assert 'For "new", y_pred seems to say 1 for 0' in own.findings[0].message


def test_a_weak_models_log_odds_are_not_doubted(api):
    # The log-odds of 3 in 5 are 0.405.
    report = api.report(y_true=[1, 1, 1, 0, 0] * 4, y_score=[0.405] * 20, score_kind="logit")
    assert report["calibration"]["observed_expected"] == pytest.approx(1, abs=1e-3)


def test_a_row_of_totals_is_not_taken_for_a_percentage(api):
    table = {"t": [*TRUTH, ""], "s": [*CHANCE, 10]}
    problem = api.refused(upload(api, table, SCORES | {"missing_truth": "drop"}))
    assert "sum of the others" in problem["detail"]
    assert offered(problem) == {}


@pytest.mark.parametrize("above", [b"```json", b"// exported", b"# run 7"])
def test_json_under_a_comment_is_not_advised_to_drop_its_header(api, above):
    problem = api.refused(upload(api, above + b'\n{"t": 1, "p": 1}\n', LABELS))
    assert "starts on line 2" in problem["detail"]


def test_percentages_that_happen_to_add_up_are_no_totals(api):
    problem = api.refusal(y_true=[0, 0, 1, 1], y_score=[10, 20, 30, 60])
    assert "The scores are percentages" in offered(problem)
