"""Each doubt names a remedy that gives the right report, and leaves right input alone."""

import json
import re

import numpy as np
import pytest
from sklearn import metrics

from fourfold.dataset.doubts import DOUBTS
from tests.benchmarks.doubts import caught, refusals_of_right_input
from tests.files import delimited
from tests.support import assert_close, assert_same, codes, without

TRUTH = [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]
GUESS = [1, 1, 1, 1, 0, 1, 0, 0, 0, 0]
CHANCE = [0.95, 0.9, 0.8, 0.7, 0.4, 0.6, 0.35, 0.25, 0.15, 0.05]
CONFIDENCE = [max(chance, 1 - chance) for chance in CHANCE]
RIGHT = {"y_true": TRUTH, "y_pred": GUESS}
LEVELS = ["low", "mid", "high"]
PEAKS = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
GROUPED = b"y_true,y_pred,count\n1,1,4\n1,0,1\n0,1,1\n0,0,4\n"
REPEATS = delimited({"row": [*range(20)] * 3, "y_true": TRUTH * 6, "y_pred": GUESS * 6})


def pasted(refusal, option=None):
    """The first setting that a refusal offers, or the one named, as it stands there."""
    found = re.search(rf'"({option or "[a-z_]+"})": ', refusal["detail"])
    value, end = json.JSONDecoder().raw_decode(refusal["detail"], found.end())
    rest = refusal["detail"][end:]
    return {found[1]: value} | (pasted({"detail": rest}) if rest.startswith(' and "') else {})


def following(send, options):
    """The report that comes of pasting each remedy in turn, and the refusals on the way."""
    refused = []
    while (response := send(options)).status_code != 200:
        refused.append(response.json()["code"])
        assert len(refused) < 5, response.text
        options = options | pasted(response.json())
    return response.json(), refused


def spelt(labels, zero, one):
    return [one if label else zero for label in labels]


def extended(y_true, y_pred):
    return {"y_true": TRUTH + y_true, "y_pred": GUESS + y_pred}


MENDED_BY_PASTING = {
    "an empty truth": (
        {"y_true": [*spelt(TRUTH, *"ab"), ""], "y_pred": [*spelt(GUESS, *"ab"), "a"]},
        ["missing_marker"],
    ),
    "-100": (extended([-100] * 4, [0] * 4), ["padding_label"]),
    "255": (extended([255] * 4, [0] * 4), ["padding_label"]),
    "both paddings": (extended([255, -100], [0, 0]), ["padding_label"] * 2),
    "-1": (extended([-1] * 6, [0] * 6), ["padding_label"]),
    **{
        word: (
            {"y_true": spelt(TRUTH, *"ab") + [word] * 6, "y_pred": spelt(GUESS, *"ab") + ["a"] * 6},
            ["padding_label"],
        )
        for word in ("?", "1:?", "Unknown", "unlabelled")
    },
    "closing marks and joined words": (
        {"y_true": spelt(TRUTH, "refund?", "top up"), "y_pred": spelt(GUESS, "refund", "top_up")},
        ["similar_labels"],
    ),
    "an outlier detector": (RIGHT | {"y_pred": spelt(GUESS, 1, -1)}, ["labels_disjoint"]),
    "a mask": (RIGHT | {"y_true": spelt(TRUTH, 0, 255)}, ["labels_disjoint"]),
    "counting from 1": (RIGHT | {"y_pred": spelt(GUESS, 1, 2)}, ["labels_disjoint"]),
    "a grouped shift": (
        {"y_true": [1, 1, 0, 0], "y_pred": [2, 1, 2, 1], "count": [4, 1, 1, 4]},
        ["labels_disjoint"],
    ),
    "after a map": (
        RIGHT | {"y_pred": spelt(GUESS, 1, 7), "label_map": {"y_pred": {"7": -1}}},
        ["labels_disjoint"],
    ),
    "a full stop": (
        {"y_true": spelt(TRUTH, "no", "y" * 60), "y_pred": spelt(GUESS, "no.", "y" * 60 + ".")},
        ["similar_labels"],
    ),
    "a number's spelling": (
        {"y_true": spelt(TRUTH, "07", "1.50"), "y_pred": spelt(GUESS, "7", "1.5")},
        ["similar_labels"],
    ),
}


@pytest.mark.parametrize("form", ["json", "csv", "compare"])
@pytest.mark.parametrize("name", MENDED_BY_PASTING)
def test_pasting_the_remedy_gives_the_right_report(api, name, form):
    request, expected = MENDED_BY_PASTING[name]
    rows = {field: values for field, values in request.items() if isinstance(values, list)}

    def send(options):
        if form == "csv":
            return api.upload(delimited(rows), **{field: field for field in rows}, options=options)
        if form == "json":
            return api.post(**rows, **options)
        shared = {field: values for field, values in rows.items() if field != "y_pred"}
        models = [{"name": model, "y_pred": rows["y_pred"]} for model in "ab"]
        return api.post("compare", **shared, models=models, **options)

    reply, refused = following(send, {"label_map": request.get("label_map")})
    for report in reply.get("reports", [reply]):
        assert sorted(report["confusion_matrix"]["counts"]) == [[1, 4], [4, 1]]
        assert report["overall"]["accuracy"] == 0.8
    assert form != "json" or refused == expected


def test_na_among_zeros_and_ones_does_not_pass_a_gate(api):
    file = b"y_true,y_pred\n1,1\n0,0\n0,1\n" + b"NA,0\n" * 20
    gate = {"require": [{"score": "fpr", "max": 0.1}]}
    report, refused = following(lambda options: api.upload(file, options=options), gate)
    assert refused == ["missing_marker"]
    assert report["binary"]["fpr"] == 0.5
    assert report["gate"]["status"] == "fail"


def test_the_remedy_for_a_missing_answer_does_not_flatter(api):
    file = delimited(extended([1, 0], ["NA", ""]))
    report, _ = following(lambda options: api.upload(file, options=options), {})
    assert report["overall"]["accuracy"] == 8 / 12


def test_a_remedy_too_long_to_quote_is_not_quoted_in_part(api):
    detail = api.refusal(y_true=[*range(100)], y_pred=[*range(1, 101)])["detail"]
    assert "seems to say 1 for 0, 2 for 1, 3 for 2 and so on" in detail
    assert '"label_map"' not in detail


def test_names_that_share_nothing_are_told_to_map_each(api):
    rows = {"y_true": spelt(TRUTH, "neg", "pos"), "y_pred": spelt(GUESS, "LABEL_0", "LABEL_1")}
    assert '{"y_pred": {"LABEL_0": ' in api.refusal(**rows)["detail"]
    report = api.report(**rows, label_map={"y_pred": {"LABEL_0": "neg", "LABEL_1": "pos"}})
    assert report["overall"]["accuracy"] == 0.8


def test_score_columns_in_another_order(api):
    rows = {"y_true": LEVELS * 4, "y_pred": LEVELS * 4, "y_score": PEAKS * 4}
    wrong = {"labels": sorted(LEVELS)}
    report, refused = following(lambda options: api.post(**rows, **options), wrong)
    assert (refused, report["ranking"]["roc_auc"]) == (["scores_disagree"], 1)
    # Here labels is the ranking of the classes too, so it must stay.
    assert '"labels"' not in api.refusal(**rows, **wrong, ordinal=True)["detail"]


@pytest.mark.parametrize(
    ("sent", "values", "meant"),
    [("y_score", CONFIDENCE, "y_confidence"), ("y_confidence", CHANCE, "y_score")],
)
def test_a_score_in_the_other_field(api, sent, values, meant):
    assert f"Send it as {meant}" in api.refusal(**RIGHT, **{sent: values})["detail"]
    report = api.report(**RIGHT, **{meant: values})
    assert_close(report["ranking"]["roc_auc"], metrics.roc_auc_score(TRUTH, CHANCE))


def test_pycarets_score_is_doubted_without_its_labels(api):
    file = delimited({"y_true": TRUTH, "prediction_label": GUESS, "prediction_score": CONFIDENCE})
    assert "y_confidence" in api.file_refusal(file, y_score="prediction_score")["detail"]
    report = api.file_report(file, y_pred="prediction_label", y_confidence="prediction_score")
    assert_close(report["ranking"]["roc_auc"], 0.96)


@pytest.mark.parametrize("name", ["p0", "prob_0", ".pred_0", "confidence(0)", "proba_False"])
def test_the_other_classs_column(api, name):
    backwards = [1 - chance for chance in CHANCE]
    file = delimited({"y_true": TRUTH, name: backwards, "model_0": backwards})
    assert "Name the column of 1" in api.file_refusal(file, y_score=name)["detail"]
    assert "scores_inverted" in codes(api.file_report(file, y_score="model_0"))


@pytest.mark.parametrize(
    "cells", [["['a', 'b']", "['b', 'a']", "['a']", "['b']"], ["a|b", "b|a", "a", "b"]]
)
def test_lists_in_cells_are_sent_to_the_multilabel_job(api, cells):
    file = delimited({"y_true": [cells[0], cells[2]], "y_pred": [cells[1], cells[3]]})
    separator = re.findall('separator "(.)"', api.file_refusal(file)["detail"])
    report = api.file_report(file, "multilabel", separator="".join(separator))
    assert_close(report["micro"]["f1"], 2 / 3)


@pytest.mark.parametrize("totals", ["Total,Total,10", "All,All,10", "Grand total:,,10"])
def test_a_totals_row(api, totals):
    form = {"count": "count", "options": {"missing_prediction": "wrong"}}
    refusal = api.file_refusal(GROUPED + totals.encode(), **form)
    assert (refusal["code"], "on line 6" in refusal["detail"]) == ("summary_row", True)


def test_margins_in_a_long_table(api):
    file = GROUPED + b"0,All,5\n1,All,5\nAll,0,5\nAll,1,5\nAll,All,10\n"
    assert api.file_refusal(file, count="count")["code"] == "summary_row"


def test_the_sums_of_a_spreadsheet(api):
    assert api.file_refusal(delimited(extended([5], [5])))["code"] == "summary_row"


def test_probabilities_that_are_called_percentages(api):
    rows = {"y_true": TRUTH, "y_score": CHANCE}
    report, refused = following(lambda more: api.post(**rows, **more), {"score_kind": "percent"})
    assert (refused, report["overall"]["accuracy"]) == (["scores_disagree"], 0.8)
    assert api.report(**rows, count=[1] * 5 + [200] * 5, score_kind="percent")


def test_padded_tags_are_not_told_to_drop_their_rows(api):
    refusal = api.refusal("multilabel", y_true=[[2, -100], [3, 4]], y_pred=[[2], [3]])
    assert (refusal["code"], "ignore_labels" in refusal["detail"]) == ("padding_label", False)


def test_an_unused_column(api):
    assert "name it as count" in api.file_refusal(GROUPED)["detail"]
    assert_same(api.file_report(GROUPED, count="count"), api.report(**RIGHT))
    weighted = GROUPED.replace(b"count", b"sample_weight")
    assert "name it as sample_weight" in api.file_refusal(weighted)["detail"]
    assert api.file_report(weighted, sample_weight="sample_weight")["overall"]["accuracy"] == 0.8


DOUBTED = {
    "summary_row": {"content": b"y_true,y_pred\na,a\nb,a\nTotal,Total\n"},
    "missing_marker": {"content": b"y_true,y_pred\nNA,NA\nEU,NA\n"},
    "several_labels": {"y_true": ["a|b", "a"], "y_pred": ["b|a", "b"]},
    "token_sequences": {"y_true": [["B", "O", "O"]], "y_pred": [["O", "O", "B"]]},
    "padding_label": extended([-100], [0]),
    "similar_labels": {"y_true": ["a", "b"], "y_pred": ["a.", "b"]},
    "labels_disjoint": RIGHT | {"y_pred": spelt(GUESS, 1, -1)},
    "unused_column": {"content": GROUPED},
    "scores_as_truth": {"y_true": [f"0.{n}1" for n in range(40)], "y_pred": ["0", "1"] * 20},
    "ids_disagree": {
        "content": b"key,y_pred\nc,1\nb,0\na,1\n",
        "form": {"truth_file": b"key,y_true\na,1\nb,0\nc,0\n", "by_position": True},
    },
    "repeated_items": {"content": REPEATS, "options": {"confidence_level": 0.95}},
    "scores_disagree": RIGHT | {"y_score": CONFIDENCE},
    "labels_not_random": {
        "y_true": [1, 0, None],
        "y_pred": [1, 0, 0],
        "count": [50, 50, 900],
        "missing_truth": "drop",
    },
}


@pytest.mark.parametrize("code", [doubt.code for doubt in DOUBTS])
def test_accepting_a_doubt_gives_its_finding(api, code):
    def send(options):
        if "content" in DOUBTED[code]:
            form = DOUBTED[code].get("form", {})
            options = options | DOUBTED[code].get("options", {})
            return api.upload(DOUBTED[code]["content"], options=options, **form)
        operation = "multilabel" if code == "token_sequences" else "evaluate"
        return api.post(operation, **DOUBTED[code], **options)

    refusal = api.refused(send({}))
    assert refusal["code"] == code
    assert codes(api.accepted(send(pasted(refusal, "accept")))).count(code) == 1


def test_accepting_a_second_doubt_keeps_the_first(api):
    refusal = api.refusal(y_true=["", "a"], y_pred=["", "a."], accept=["missing_marker"])
    assert pasted(refusal, "accept") == {"accept": ["missing_marker", "similar_labels"]}


@pytest.mark.parametrize("labels", [["", "a"], [-100, 0], ["a|b", "b|a"], ["07", "7"]])
def test_a_listed_or_stored_label_is_never_doubted(api, labels):
    report = api.report(y_true=labels, y_pred=[labels[1]] * 2, labels=labels)
    assert api.report("counts", matrices=[report["confusion_matrix"]])["n"] == 2


def test_right_input_is_not_doubted():
    assert list(refusals_of_right_input(150)) == []


def test_real_mistakes_are_caught():
    assert set(caught(rows=60, requests=5).values()) == {1}


CODES = b"y_true,y_pred\n250.0,250.00\n250.00,250.0\n401,401\n"


def test_one_number_spelt_in_two_ways(api):
    report, refused = following(lambda options: api.upload(CODES, options=options), {})
    assert (refused, report["overall"]["accuracy"]) == (["similar_labels"], 1 / 3)
    merged = api.file_report(CODES, options={"accept": ["similar_labels"]})
    assert merged["overall"]["accuracy"] == 1
    apart = {"labels": report["confusion_matrix"]["labels"], "ignore_labels": ["250.0"]}
    assert api.file_report(CODES, options=apart)["n"] == 2
    assert api.file_report(b"y_true,y_pred\n0,0.0\n0,-0.0\n1,1.0\n")["overall"]["accuracy"] == 1


def test_text_in_labels_keeps_a_files_labels_as_text(api):
    file = b"y_true,y_pred\n1.0,1.0\n2.0,1.0\n"
    options = {"labels": ["1", "2"]}
    report, refused = following(lambda more: api.upload(file, options=more), options)
    assert (refused, report["confusion_matrix"]["labels"]) == (["similar_labels"], ["1", "2"])
    assert report["confusion_matrix"]["counts"] == [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("groups", "status"),
    [
        (["south", "south."], 422),
        (["a b", "a-b"], 422),
        (["2", "2.0"], 422),
        (["1.1", "1.10"], 200),
    ],
)
def test_a_group_spelt_in_two_ways(api, groups, status):
    response = api.upload(delimited(RIGHT | {"by": groups * 5}), slices="by")
    assert response.status_code == status
    assert status == 200 or response.json()["code"] == "similar_labels"


@pytest.mark.parametrize("job", ["evaluate", "multilabel"])
@pytest.mark.parametrize("mark", "#+/-")
@pytest.mark.parametrize(
    "sets", [["a", "b", "ab", "ba"], ["ma", "mb", "mab", "mbc", "mac", "mabc"]]
)
def test_any_mark_may_join_tags(api, job, mark, sets):
    cells = [mark.join(tags) for tags in sets]
    file = delimited({"y_true": cells, "y_pred": cells[::-1]})
    [separator] = re.findall('separator "(.)"', api.file_refusal(file, job)["detail"])
    report = api.file_report(file, "multilabel", separator=separator)
    hits = sum(len(set(one) & set(other)) for one, other in zip(sets, sets[::-1], strict=True))
    assert_close(report["micro"]["recall"], hits / len("".join(sets)))


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("left_out", ["", "labels", "y_pred", "labels y_pred"])
def test_scores_sorted_within_each_row(api, width, left_out):
    random = np.random.default_rng(0)
    scores = random.dirichlet(np.ones(width), 60)
    truth = [LEVELS[code] for code in scores.argmax(axis=1)]
    request = {"y_true": truth, "y_pred": truth, "labels": LEVELS[:width], "positive_label": "mid"}
    ranked = (-np.sort(-scores)).tolist()
    refusal = api.refusal(**without(request, *left_out.split()), y_score=ranked)
    assert (refusal["code"], "score_labels" in refusal["detail"]) == ("scores_disagree", True)
    assert api.report(**request, y_score=scores.tolist())["overall"]["accuracy"] == 1


def test_a_second_class_that_never_reaches_a_half_is_not_sorted(api):
    scores = [[1 - chance / 2, chance / 2] for chance in CHANCE]
    for rows in (RIGHT, {"y_true": TRUTH}):
        assert_close(api.report(**rows, y_score=scores)["ranking"]["roc_auc"], 0.96)


def test_probabilities_of_a_rare_class_that_are_called_percentages(api):
    rows = {"y_true": [1, 0, 1, 0], "y_score": [0.6, 0.6, 0.004, 0.004], "score_kind": "percent"}
    assert api.refusal(**rows, count=[60, 40, 40, 9860])["code"] == "scores_disagree"
    assert api.report(**rows, count=[6, 994, 4, 99_000])
