import re
from xml.etree import ElementTree

import pytest

from fourfold.api.examples import EXAMPLES
from fourfold.render.text import distinct, figure
from tests.render.reading import MARKDOWN, Parsed

AWKWARD = [
    "<script>x()</script>",
    "a|b",
    "$5 to $10",
    "`*_[x](y)",
    "&amp; \\|",
    "@team #1",
    "진짜",
    "{{ 7*7 }}",
]
FRAUD = EXAMPLES["evaluate"]["card_fraud"]["value"]


def parsed(api, format, operation="evaluate", **request):
    text = api.rendered(format, operation, **request)
    if format == "svg":
        ElementTree.fromstring(text)
    return Parsed(MARKDOWN.render(text) if format == "markdown" else text)


@pytest.mark.parametrize("format", ["html", "svg", "markdown"])
@pytest.mark.parametrize("typed", AWKWARD)
def test_users_text_shows_as_typed_everywhere(api, format, typed):
    request = {
        "y_true": [typed, "b"],
        "models": [{"name": typed, "y_pred": [typed, typed]}, {"name": "c", "y_score": [0.9, 0.2]}],
        "positive_label": typed,
        "slices": {typed: [typed, "d"]},
        "require": [{"score": "per_class.f1", "min": 0.5, "each": typed}],
    }
    document = parsed(api, format, "compare", **request)
    assert document.texts.count(typed) >= 5
    assert not document.tags & {"script", "a", "em", "img"}


@pytest.mark.parametrize("format", ["html", "svg", "markdown"])
def test_control_characters_and_empty_labels_become_visible(api, format):
    labels = ["a\nb", "\x1b[31m", "\x00", ""]
    texts = parsed(api, format, y_true=labels, y_pred=labels, labels=labels).texts
    assert {"a\\nb", "\\x1b[31m", "\\x00", '""'} <= set(texts)


@pytest.mark.parametrize("format", ["html", "svg", "markdown"])
@pytest.mark.parametrize(
    ("rows", "order"),
    [("actual", "TN 15 FP 10 FN 5 TP 70"), ("predicted", "TN 15 FN 5 FP 10 TP 70")],
)
def test_each_cell_is_named_in_either_layout(api, format, rows, order):
    text = " ".join(
        parsed(api, format, "counts", tp=70, fp=10, fn=5, tn=15, matrix_rows=rows).texts
    )
    assert " ".join(map(" ".join, re.findall(r"\b([TF][PN]) [a-z ]*(\d+)", text))) == order
    assert {"Actual", "Predicted"} <= set(text.split())


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_the_gate_and_findings_come_first(api, format):
    text = " ".join(
        parsed(api, format, **FRAUD, require=[{"score": "binary.recall", "min": 0.5}]).texts
    )
    assert text.index("fail") < text.index("no better than") < text.index("Confusion matrix")
    assert "Precision undefined When the model predicts the class" in text


@pytest.mark.parametrize("format", ["html", "svg", "markdown"])
@pytest.mark.parametrize("classes", [1000, 1500])
def test_many_classes_show_the_most_confused(api, format, classes):
    names = [f"class {code}" for code in range(classes)]
    rows = {
        "y_true": [*names, names[777]],
        "y_pred": [*names, names[888]],
        "count": [1] * classes + [4321],
    }
    texts = parsed(api, format, **rows).texts
    assert {"class 777", "class 888", "4,321"} <= set(texts)
    assert len(api.rendered(format, **rows)) < 65_000


@pytest.mark.parametrize(
    ("operation", "name"), [(o, name) for o in EXAMPLES for name in EXAMPLES[o]]
)
def test_every_example_renders_as_a_self_contained_page(api, operation, name):
    request = EXAMPLES[operation][name]["value"]
    assert not re.search(r"\bnan\b|None|https?:|src=", api.rendered("html", operation, **request))
    assert not re.search(r"\bnan\b|None", api.rendered("markdown", operation, **request))


@pytest.mark.parametrize(
    ("query", "accept", "media_type"),
    [
        ("", "*/*", "application/json"),
        ("", "text/csv", "application/json"),
        ("", "application/json, text/plain, */*", "application/json"),
        ("", "text/html,application/xhtml+xml,*/*;q=0.8", "application/json"),
        ("", "*/*, text/markdown", "text/markdown"),
        ("", "text/html;q=0.1, image/svg+xml;q=0.5", "image/svg+xml"),
        ("?format=json", "text/html", "application/json"),
    ],
)
def test_format_then_accept_decides(http, query, accept, media_type):
    response = http.client.post(f"/v1/evaluate{query}", json=FRAUD, headers={"Accept": accept})
    assert response.headers["content-type"].partition(";")[0] == media_type


@pytest.mark.parametrize("query", ["format=pdf", "fromat=html", "normalize=true", "format=svg"])
def test_queries_that_cannot_be_honoured(http, query):
    response = http.client.post(
        f"/v1/evaluate/multilabel?{query}", json={"y_true": [["a"]], "y_pred": [[]]}
    )
    assert "format" in http.refused(response)["detail"]


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.99996, "0.99996"), (0.00004, "4e-05"), (1.0, "1.000"), (-0.25, "−0.250")],
)
def test_rounding_never_makes_a_score_perfect(value, shown):
    assert figure(value) == shown


@pytest.mark.parametrize("format", ["html", "svg", "markdown"])
def test_unanswered_rows_are_shown_with_the_matrix(api, format):
    rows = {"y_true": [0, 1, 1], "y_pred": [0, 1, None], "count": [5, 3, 2]}
    texts = parsed(api, format, **rows, missing_prediction="wrong").texts
    assert "Rows with no answer (2) are misses, and in no cell." in " ".join(texts)


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_rows_left_out_are_shown(api, format):
    texts = parsed(api, format, y_true=[0, 1, None], y_pred=[0, 1, 1], missing_truth="drop").texts
    assert "Of the 3 rows sent: 1 with no true label left out." in " ".join(texts)


def test_shortened_labels_stay_distinct():
    labels = [f"a long shared start/{middle}/and a long shared end" for middle in ("x", "y", "xy")]
    short = distinct([*labels, "plain", "a" * 40 + "1" + "b" * 40, "a" * 41 + "b" * 40], 18)
    assert len(set(short)) == 6
    assert max(map(len, short)) <= 18


@pytest.mark.parametrize("format", ["html", "svg", "markdown"])
def test_the_worst_of_many_classes_is_marked_in_the_matrix_though_it_is_small(api, format):
    names = [f"class {code}" for code in range(40)]
    rows = {"y_true": [*names, *names, "tiny"], "y_pred": [*names, *names[1:], *names[:2]]}
    text = parsed(api, format, **rows, count=[900] * 40 + [50] * 40 + [3]).text
    assert re.search(r"▼ tiny|tiny \(▼\)", text)


def test_a_report_leads_with_its_few_numbers_in_words(api):
    text = parsed(api, "html", **EXAMPLES["evaluate"]["probabilities"]["value"]).text
    lead = text.partition("Confusion matrix")[0]
    assert "Recall (sensitivity) 0.549 270 of 492 found, 222 missed" in lead
    assert "Predicted positive 300 30 of them false positives" in lead
    assert text.index("ROC curve") < text.index("What it answers")


def test_any_chart_comes_as_its_own_svg(http):
    request = EXAMPLES["compare"]["by_roc_auc"]["value"] | {"curves": True}
    page = http.rendered("html", "compare", **request)
    for chart in set(re.findall('data-chart="(.*?)"', page)):
        response = http.client.post(f"/v1/compare?format=svg&chart={chart}", json=request)
        assert "challenger" in "".join(ElementTree.fromstring(response.text).itertext())
        assert f"fourfold-{chart}.svg" in response.headers["Content-Disposition"]
    problem = http.refused(http.client.post("/v1/compare?format=svg&chart=pie", json=request))
    assert '"matrix", "differences", "roc", "pr", "gain", "reliability"' in problem["detail"]
    assert http.refused(http.client.post("/v1/compare?chart=roc", json=request))["field"] == "chart"
