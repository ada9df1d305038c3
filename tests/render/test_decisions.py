"""Gates, verdicts, references and intervals, in each format."""

import pytest

import fourfold
from fourfold.documents import table_of
from tests.render.reading import read

each_format = pytest.mark.parametrize("format", ["html", "notebook", "markdown"])

# Recall in the EU goes from 3,040 to 3,400 of 4,000, and in the US from 65 to 21 of 70.
REGIONS = {
    "y_true": [1, 1, 1, 1, 0] * 2,
    "count": [3000, 40, 400, 560, 4000, 20, 45, 1, 4, 60],
    "slices": {"region": ["EU"] * 5 + ["US"] * 5},
}
OLD, NEW = [1, 1, 0, 0, 0] * 2, [1, 0, 1, 0, 0] * 2
BY_REGION = {"score": "recall", "max_drop": 0.05, "each": "region"}
# The false positive rate is 40 of 100 in a, and 10 of 100 in b. Recall is a half in both.
GROUPS = {
    "y_true": [0, 0, 1, 1] * 2,
    "y_pred": [0, 1, 0, 1] * 2,
    "count": [60, 40, 50, 50, 90, 10, 50, 50],
    "slices": {"site": ["a"] * 4 + ["b"] * 4},
    "reference": {"site": "b"},
    "confidence_level": 0.95,
}


def compared(**options):
    return fourfold.compare(models={"old": OLD, "new": NEW}, **REGIONS, **options)


def span(interval, sign=""):
    return " to ".join(f"{end:{sign}.3f}" for end in interval).replace("-", "−")


@each_format
def test_a_drop_reads_as_a_difference(format):
    page = read(compared(require=[BY_REGION]), format)
    demand, where, value = page.row("fail")[-3:]
    assert (demand, where) == ("Recall may drop by at most 0.05", "region = US")
    assert value.startswith(f"−{44 / 70:.3f} vs champion −")
    assert page.text.index("2 checks: 1 failed, 1 passed.") < page.text.index("better")


@pytest.mark.parametrize(
    ("score", "margin", "words"),
    [
        ("fnr", 0.01, "False negative rate may rise by at most 0.01"),
        ("fnr", -0.01, "False negative rate must drop by at least 0.01"),
        ("recall", -0.01, "Recall must rise by at least 0.01"),
    ],
)
def test_a_margin_reads_in_the_scores_direction(score, margin, words):
    assert words in read(compared(require=[{"score": score, "max_drop": margin}]), "html").texts


@each_format
def test_an_inconclusive_check_tells_the_rows_it_needs(format):
    result = compared(require=[BY_REGION | {"max_drop": 0.6}])
    needed = result.gate.checks[1].rows_needed
    assert f"about {needed:,} rows in this group" in read(result, format).row("inconclusive")[-3]


@each_format
def test_better_never_stands_alone_beside_a_worse_group(format):
    page = read(compared(), format)
    assert page.text.replace("(", "").split("better")[1].startswith(" but worse in 1 group")
    assert page.text.index('the challenger is worse for "US"') < page.text.index("McNemar")
    rows, change = page.row("US", "worse")
    assert (rows, change.split()[0]) == ("130", f"−{44 / 70 / 2:.3f}")
    assert page.row("EU", "better")[1].startswith(f"+{360 / 4000 / 2:.3f}")


@each_format
def test_models_with_any_name_show_their_own_scores(format):
    result = fourfold.compare(models={"a/b": OLD, "a:b": NEW}, **REGIONS, decide_by="micro.f1")
    page = read(result, format)
    assert page.row("Recall")[1:] == [f"{3105 / 4070:.3f}", f"{3421 / 4070:.3f}"]
    assert page.row("Micro F1 decides")[1:] == [f"{7165 / 8130:.3f}", f"{7481 / 8130:.3f}"]


@each_format
def test_groups_against_their_reference(format):
    report = fourfold.evaluate(**GROUPS, require=[{"score": "fpr", "each": "site", "max_gap": 0.1}])
    page, [sliced] = read(report, format), report.slices
    [fpr] = [each for each in sliced.groups[0].against_reference if each.score == "binary.fpr"]
    [gap] = [each for each in sliced.gaps if each.score == "binary.fpr"]
    assert page.row("fail") == [
        "False positive rate may differ by at most 0.1",
        "site = a",
        f"+0.300 vs reference {span(fpr.interval, '+')}",
    ]
    _, differences, ratios = (row for row in page.rows if row[0] == "a")
    assert f"+0.300 {span(fpr.interval, '+')}" in differences
    assert f"4.000 {span(fpr.ratio_interval)}" in ratios
    assert page.row("False positive rate", f"0.300 {span(gap.interval)}") == ["0.250", "b", "a"]
    assert page.texts.count("site = b") == 2


def top_two():
    """The true class is among the top two in 30 rows of 40."""
    return fourfold.evaluate(
        [0, 1, 2],
        y_score=[[0.5, 0.3, 0.2]] * 3,
        count=[20, 10, 10],
        top_k=[2],
        slices={"site": ["a"] * 3},
        confidence_level=0.95,
    )


@each_format
def test_intervals_of_top_k_calibration_ratios_and_multilabel(format):
    report = top_two()
    page = read(report, format)
    assert page.row("Top 2")[0] == f"0.750 {span(report.intervals.ranking.top_k[0].accuracy)}"
    assert page.row("Log loss")[0].endswith(span(report.intervals.calibration.log_loss))
    report = fourfold.evaluate(**GROUPS, scores=["lr_positive"])
    shown = read(report, format).row("Positive likelihood ratio")[0]
    assert shown == f"2.000 {span(report.intervals.binary.lr_positive)}"
    report = fourfold.evaluate_multilabel(
        [["a", "b"], ["a"]] * 20, [["a"], ["a"]] * 20, confidence_level=0.95
    )
    assert (
        read(report, format).row("Micro average")[2] == f"0.800 {span(report.intervals.micro.f1)}"
    )


@each_format
def test_the_source_and_the_rows_sent(format, tmp_path):
    (path := tmp_path / "run.csv").write_text("truth,y_pred,site\n1,1,a\n0,1,a\n,1,a\n1,0,b\n")
    report = fourfold.evaluate(data=path, y_true="truth", slices=["site"], missing_truth="drop")
    page = read(report, format)
    assert "3 rows of 4 sent" in page.text
    # The first table by site is of all rows, and the next of those that were scored.
    assert [page.row(site)[0] for site in "ab"] == ["3", "1"]
    assert "3 sent: 1 unlabelled" in page.text
    assert page.row("file") == ["run.csv"]
    assert page.row("truth") == ["truth from the table"]
    assert page.row("missing_truth") == ['"drop"']


def test_flat_tables_of_a_comparison():
    result = compared(require=[BY_REGION])
    checks = table_of(result, "checks").to_pydict()
    assert (checks["model"], checks["status"]) == (["new", "new"], ["pass", "fail"])
    assert checks["value"] == pytest.approx([360 / 4000, -44 / 70])
    groups = table_of(result, "slices").to_pydict()
    assert groups["verdict"] == [None, None, "better", "worse"]
    assert groups["difference"][2:] == pytest.approx([360 / 8000, -44 / 140])
    differences = {row["score"]: row for row in table_of(result, "differences").to_pylist()}
    assert differences["binary.recall"]["difference"] == pytest.approx(316 / 4070)


def test_flat_groups_hold_the_reference_and_top_k():
    a, b = fourfold.evaluate(**GROUPS).table("slices").to_pylist()
    assert (a["reference"], b["binary.fpr_gap"]) == ("b", None)
    assert (a["binary.fpr_gap"], a["binary.fpr_ratio"]) == pytest.approx((0.3, 4))
    assert a["binary.fpr_gap_low"] < 0.3 < a["binary.fpr_gap_high"] < a["binary.fpr_ratio_low"]
    # Its one group holds every row.
    [group] = (report := top_two()).table("slices").to_pylist()
    ends = [group["ranking.top_2_low"], group["ranking.top_2_high"]]
    assert ends == pytest.approx(report.intervals.ranking.top_k[0].accuracy)


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_every_caller_gets_the_gate_of_a_comparison(api, format):
    models = [{"name": "old", "y_pred": OLD}, {"name": "new", "y_pred": NEW}]
    page = api.rendered(format, "compare", **REGIONS, models=models, require=[BY_REGION])
    assert "2 checks: 1 failed, 1 passed." in page


@each_format
def test_an_unclear_verdict_says_how_many_scores_are_worse(format):
    # Both models flag the same rows, and the challenger is far too sure of its mistakes.
    models = {"old": {"y_score": [0.8, 0.4, 0.6, 0.2]}, "new": {"y_score": [0.6, 0.01, 0.99, 0.4]}}
    page = read(fourfold.compare([1, 1, 0, 0], models, count=[400, 100, 100, 400]), format)
    assert "but worse on 4 of 11 scores" in page.text
    assert page.text.count("DeLong's variance") == 1
