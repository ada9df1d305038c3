"""The wrong rows, and costs that differ from row to row."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fourfold
from tests.support import SEEDS, assert_same, scored_rows


def ids(listed):
    return [mistake["id"] for mistake in listed]


def test_the_most_confident_come_first_by_their_place_among_the_rows_sent(api):
    rows = {"y_true": [None, 1, 0, 1, 0, 1], "y_score": [0.5, 0.4, 0.99, 0.9, 0.7, 0.02]}
    listed = api.report(**rows, missing_truth="drop", mistakes=3)["mistakes"]
    assert listed == [
        {"id": 2, "actual": 0, "predicted": 1, "score": 0.99},
        {"id": 5, "actual": 1, "predicted": 0, "score": 0.02},
        {"id": 4, "actual": 0, "predicted": 1, "score": 0.7},
    ]


def test_logits_are_ranked_by_their_probability(api):
    rows = {"y_true": [0, 0, 1, 2], "y_score": [[9, 10, 9], [-5, 1, -5], [0, 1, 0], [0, 0, 1]]}
    listed = api.report(**rows, score_kind="logit", mistakes=5, id=[*"abcd"])["mistakes"]
    assert [(each["id"], each["score"]) for each in listed] == [("b", 1), ("a", 10)]


def test_the_costliest_come_first_and_unanswered_rows_are_listed(api):
    rows = {"y_true": [1, 1, 0, 1], "y_pred": [0, None, 1, 0], "count": [1, 1, 30, 0]}
    options = {"costs": {"fn": [40, 900, None, 5000], "fp": 5}, "missing_prediction": "wrong"}
    report = api.report(**rows, **options, mistakes=9)
    assert report["mistakes"] == [
        {"id": 1, "actual": 1, "predicted": None, "cost": 900, "count": 1},
        {"id": 2, "actual": 0, "predicted": 1, "cost": 150, "count": 30},
        {"id": 0, "actual": 1, "predicted": 0, "cost": 40, "count": 1},
    ]
    assert report["overall"]["cost"] == 1090


def test_rows_of_tags_go_by_how_many_are_wrong(api):
    rows = {"y_true": [["a"], ["a", "b"], []], "y_pred": [[], ["c"], []]}
    assert api.report("multilabel", **rows, mistakes=5)["mistakes"] == [
        {"id": 1, "actual": ["a", "b"], "predicted": ["c"]},
        {"id": 0, "actual": ["a"], "predicted": []},
    ]


TAGS = [f"tag{number:02}" for number in range(60)]
MANY_TAGS = {
    "y_true": [TAGS[:30][::-1] * 2, TAGS[:20]],
    "y_pred": [TAGS[:27] + TAGS[35:], TAGS[:21]],
    "mistakes": 5,
}


def test_long_lists_of_tags_keep_the_wrong_ones_and_count_the_rest(api):
    assert api.report("multilabel", **MANY_TAGS)["mistakes"] == [
        {"id": 0, "actual": TAGS[:17] + TAGS[27:30], "actual_omitted": 10}
        | {"predicted": TAGS[35:55], "predicted_omitted": 32},
        {"id": 1, "actual": TAGS[:20], "predicted": [*TAGS[:19], "tag20"], "predicted_omitted": 1},
    ]


def test_documents_and_tables_say_that_tags_are_left_out():
    report = fourfold.evaluate_multilabel(**MANY_TAGS)
    for document in (report.to_markdown(), report.to_html()):
        assert all(f"and {count} more" in document for count in (10, 32, 1))
    assert report.table("mistakes")["actual_omitted"].to_pylist() == [10, None]


def test_regressions_are_the_rows_that_only_the_champion_gets_right(api):
    models = [{"name": "a", "y_pred": [1, 0, 0, 1]}, {"name": "b", "y_pred": [0, 0, 1, 1]}]
    reply = api.report("compare", y_true=[1, 1, 1, 1], models=models, mistakes=9, id=[7, 8, 9, 10])
    assert ids(reply["comparisons"][0]["regressions"]) == [7]
    assert [ids(report["mistakes"]) for report in reply["reports"]] == [[8, 9], [7, 8]]


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"id": ["a", "a"]}, "id[1]"),
        ({"id": [None, 1]}, "id[0]"),
        ({"id": [1]}, "id"),
        ({"score_kind": "raw", "mistakes": 1}, "mistakes"),
        ({"costs": {"fn": [1]}}, "costs.fn"),
        ({"costs": {"fn": [1, None]}}, "costs.fn[1]"),
        ({"costs": {"fn": "amount"}}, "costs.fn"),
        ({"costs": {"fn": True}}, "costs.fn"),
    ],
)
def test_refusals(api, given, field):
    assert api.refusal(y_true=[0, 1], y_score=[0.2, 0.4], **given)["field"] == field


def test_counts_have_no_rows_to_price(api):
    assert api.refusal("counts", tp=1, fp=1, fn=1, tn=1, costs={"fn": [1]})["field"] == "costs.fn"


@given(scored_rows(), SEEDS, st.sets(st.sampled_from(["tp", "fp", "fn", "tn"]), min_size=1))
def test_the_cheapest_threshold_is_that_of_brute_force(api, rows, random, by_row):
    truth, scores = np.array(rows["y_true"], bool), np.array(rows["y_score"])
    weight = np.array(rows["sample_weight"] or [1] * len(truth))
    costs = {"tp": 0, "fp": 5, "fn": 20, "tn": 0}
    costs |= {name: random.integers(-10, 100, len(truth)).tolist() for name in sorted(by_row)}

    def total(threshold):
        flagged = scores >= threshold
        cases = [truth & flagged, ~truth & flagged, truth & ~flagged, ~truth & ~flagged]
        return np.select(cases, list(map(np.array, costs.values()))) @ weight

    report = api.report(**rows, costs=costs, threshold={"minimize": "cost"})
    least = min(map(total, [*scores, 2]))
    assert report["overall"]["cost"] == pytest.approx(least)
    assert total(report["threshold"]["value"]) == pytest.approx(least)
    plain = api.report(**rows, threshold=report["threshold"]["value"])
    assert report["binary"] == plain["binary"]


def test_equal_prices_per_row_give_what_one_price_gives(api):
    truth, old, new, site = np.random.default_rng(0).integers(2, size=(4, 200)).tolist()
    request = {
        "y_true": truth,
        "models": [{"name": "old", "y_pred": old}, {"name": "new", "y_pred": new}],
        "slices": {"site": site},
        "decide_by": "overall.cost",
    }
    by_row, plain = (
        api.report("compare", **request, costs={"fp": 5, "fn": price}) for price in ([9] * 200, 9)
    )
    assert_same(by_row, plain)


def test_a_gain_that_is_forgone_counts_as_a_cost(api):
    costs = {"tp": [-500, -3, None], "fp": 7}
    listed = api.report(y_true=[1, 1, 0], y_pred=[0, 0, 1], costs=costs, mistakes=3)["mistakes"]
    assert ids(listed) == [0, 2, 1]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('y_true,y_score,note\n1,0.9,"two\nlines"\n\n1,0.4,\n0,0.2,\n0,0.99,\n1,0.1,\n', [7, 8, 5]),
        ('{"y_true": 1, "y_score": 0.4}\n\n{"y_true": 0, "y_score": 0.9}\n', [3, 1]),
    ],
)
def test_a_mistake_in_a_file_is_shown_by_its_line(server, tmp_path, text, lines):
    (path := tmp_path / "rows").write_text(text)
    job = {"data": path, "y_score": "y_score", "mistakes": 5}
    report = fourfold.evaluate(**job)
    assert [each.place for each in report.mistakes] == [f"line {line}" for line in lines]
    assert f"line {lines[0]}" in report.to_markdown()
    with fourfold.Client(server.url, trust_env=False) as client:
        assert client.evaluate(**job) == report
