"""What a document shows first, and what it keeps of a long table."""

import re

import numpy as np
import pytest

import fourfold

RANDOM = np.random.default_rng(0)
WRITERS = [str, fourfold.Report.to_markdown, fourfold.Report.to_html]


@pytest.mark.parametrize("write", WRITERS)
def test_the_matrix_then_the_worst_classes_then_their_mistakes(write):
    truth = np.arange(600) % 3
    guess = np.where((truth == 2) & (np.arange(600) % 2 == 0), 1, truth)
    days = np.datetime64("2026-01-05") + (np.arange(600) // 20).astype("m8[D]")
    by_week = {"slices": {"day": days}, "buckets": {"day": "week"}}
    text = write(fourfold.evaluate(truth, guess, class_names=["ant", "bee", "cow"], **by_week))
    parts = ["Predicted", "Each class", "Commonest mistakes", "The latest week"]
    assert sorted(parts, key=text.index) == parts
    assert re.findall("ant|bee|cow", text.partition("Each class")[2])[:3] == ["cow", "bee", "ant"]


def test_tables_by_time_keep_the_latest_periods_in_order():
    weeks = np.datetime64("2026-01-05") + np.arange(41).astype("m8[W]")
    truth, scores = RANDOM.integers(2, size=4100), RANDOM.random(4100)
    options = {"buckets": {"day": "week"}, "reference": {"day": "2026-01-05"}}
    options |= {"missing_truth": "drop", "decision_curve": [0.3], "recall_at_fpr": 0.1}
    models = {"old": {"y_score": scores}, "new": {"y_score": scores[::-1]}}
    reply = fourfold.compare(truth, models, slices={"day": np.repeat(weeks, 100)}, **options)
    tables = [
        re.findall(r"^\| `?(2026-[\d-]+)", part, re.M) for part in reply.to_markdown().split("### ")
    ]
    assert [table for table in tables if table] == [list(map(str, weeks[-25:]))] * 13


def test_a_rare_outcomes_decision_curve_spans_where_anything_happens():
    risks = RANDOM.beta(1, 40, 20_000)
    report = fourfold.evaluate(RANDOM.random(20_000) < risks, y_score=risks, decision_curve=True)
    shown = re.findall(r"^ +(0\.\d+) ", str(report).partition("Decision curve")[2], re.M)
    assert len(shown) >= 5
    assert float(shown[0]) <= 0.02 < float(shown[-1]) <= 0.2
    assert ">0.5<" not in report.to_svg("decision")


def test_the_title_names_the_file_and_the_end_the_version(tmp_path):
    (tmp_path / "june.csv").write_text("y_true,y_pred\n1,1\n0,1\n")
    report = fourfold.evaluate(data=tmp_path / "june.csv")
    assert "<title>Classifier report of june.csv</title>" in report.to_html()
    for write in WRITERS[1:]:
        assert f"fourfold {fourfold.__version__}." in write(fourfold.evaluate([1, 0], [1, 1]))


def test_an_empty_group_has_no_verdict_and_no_document_says_null_or_e_12():
    truth = [None] * 10 + [0, 1] * 200
    sites = ["late"] * 10 + [None, "north"] * 200
    models = {"old": [0, 1] * 205, "new": [0] * 410}
    reply = fourfold.compare(truth, models, slices={"site": sites}, missing_truth="drop")
    verdicts = {each.value: each.verdict for each in reply.comparisons[0].slices[0].groups}
    assert verdicts["late"] is None
    assert not re.search(r"null|\de-\d", reply.to_markdown())
    assert "a chance of under 0.0001" in reply.to_markdown()
