"""What a Python user does with a report."""

import copy
import inspect
import pickle
import re
import subprocess
import sys
from typing import get_type_hints

import numpy as np
import pytest

import fourfold
from fourfold import calls
from fourfold.operations import COUNTS, OPERATIONS
from fourfold.report import scores
from fourfold.report.section import Scores
from fourfold.schemas.options import OptionKeywords, Options
from tests.server import ROOT

Y_TRUE, Y_PRED = [1, 1, 1, 0, 0, 0], [1, 1, 0, 0, 0, 0]
SLICES = {"region": ["n", "s", "n", "s", "n", None], "age": [1, 1, 1, 2, 2, 2]}


@pytest.fixture
def report():
    gate = [{"score": "recall", "min": 0.9}]
    return fourfold.evaluate(Y_TRUE, Y_PRED, slices=SLICES, confidence_level=0.9, require=gate)


def test_undefined_is_none_and_no_metric():
    report = fourfold.evaluate([0, 1], [0, 0])
    assert (report.binary.precision, report.ranking, report.passed) == (None, None, None)
    assert "binary.precision" not in report.metrics()
    assert report.metrics()["binary.recall"] == 0


def test_passed():
    for bar, passed in ((0.6, True), (0.7, False)):
        gate = [{"score": "recall", "min": bar}]
        assert fourfold.evaluate(Y_TRUE, Y_PRED, require=gate).passed is passed


def test_metrics_have_names_that_mlflow_takes():
    result = fourfold.compare(Y_TRUE, {"tree (1)": Y_PRED, "tree [1]": Y_TRUE})
    flat = result.metrics()
    assert all(re.fullmatch(r"[\w. -]+", name) for name in flat)
    assert {type(value) for value in flat.values()} <= {int, float}
    assert [flat[name] for name in flat if name.endswith("binary.recall")] == [2 / 3, 1]


def test_metrics_of_intervals_and_groups(report):
    plain, flat = report.metrics(), report.metrics(intervals=True, groups=True)
    assert plain.items() < flat.items()
    assert all(re.fullmatch(r"[\w. -]+", name) for name in flat)
    assert [flat["binary.recall_low"], flat["binary.recall_high"]] == report.intervals.binary.recall
    assert (flat["slices.region.n.binary.recall"], flat["slices.age.2.n"]) == (0.5, 3)
    assert flat["slices.region.n.binary.recall_low"] < 0.5
    assert "slices.age.2.binary.recall" not in flat
    assert not any(name.endswith("_low") for name in report.metrics(groups=True))

    with pytest.raises(fourfold.InputError, match="intervals needs a report with"):
        fourfold.evaluate(Y_TRUE, Y_PRED).metrics(intervals=True)


def test_a_key_follows_from_its_own_names_alone_and_suits_mlflow():
    def keys(*groups):
        rows = [1] * len(groups)
        models = {"../a": rows, "b" * 100: rows}
        return fourfold.compare(rows, models, slices={"s" * 100: groups}).metrics(True, True).keys()

    names = ["<18", ">18", "x" * 300, "x" * 301]
    apart = [{key for key in keys(name) if ".slices." in key} for name in names]
    assert set.union(*apart) <= keys(*names)
    assert len(set.union(*apart)) == sum(map(len, apart))
    assert all(re.fullmatch(r"\w[\w. -]{,249}", key) for key in keys(*names))


def test_the_glossary_is_that_of_the_server(http):
    assert list(fourfold.glossary().values()) == http.client.get("/v1/glossary").json()["scores"]
    assert fourfold.glossary()["fpr"]["direction"] == "lower"


def test_an_unknown_keyword_is_not_sent_to_a_server():
    with pytest.raises(fourfold.InputError, match="A usual request is") as caught:
        fourfold.evaluate([0], [0], zzz=1)
    assert "/docs" not in str(caught.value)


def test_print_leads_with_the_gate(report):
    text = str(report)
    parts = ["Gate: ", "Recall ≥ 0.9", "2 of 3 found", "TN 3", "FN 1", "Groups by"]
    assert sorted(parts, key=text.index) == parts


@pytest.mark.parametrize("share", [0, 0.02, 0.5])
@pytest.mark.parametrize("skill", [-2, 0, 2])
def test_a_binary_report_prints_on_one_screen(share, skill):
    random = np.random.default_rng(0)
    truth = random.random(500) < share
    scores = 1 / (1 + np.exp(-random.normal(skill * (truth - 0.5))))
    for reply in (
        fourfold.evaluate(truth, scores > 0.5),
        fourfold.evaluate(truth, y_score=scores),
        fourfold.evaluate_counts(tp=0, fp=0, fn=5, tn=1500),
    ):
        assert len(repr(reply).splitlines()) <= 25, reply


@pytest.mark.parametrize("classes", [2, 6, 40])
def test_print_is_plain_and_narrow(classes):
    random = np.random.default_rng(0)
    truth, *guesses = random.integers(classes, size=(4, 500))
    checks = [{"score": "accuracy", "min": 0.9, "each": "site"}]
    options = {"slices": {"site": np.arange(500) % 20}, "require": checks, "confidence_level": 0.9}
    models = {"old": truth} | {f"new {index}": guess for index, guess in enumerate(guesses)}
    scores = random.dirichlet([1] * classes, 500)
    late = [None] * 100 + truth[100:].tolist()
    tags = truth[:, None].tolist()
    for reply in (
        fourfold.compare(truth, models, **options),
        fourfold.evaluate(late, y_score=scores, missing_truth="drop", flatten=True, **options),
        fourfold.evaluate([None] * 500, truth, missing_truth="drop"),
        fourfold.evaluate(truth == 1, y_score=scores[:, 1], score_kind="raw"),
        fourfold.evaluate_multilabel(tags, tags, format="sets"),
    ):
        assert max(map(len, repr(reply).splitlines())) <= 100, reply
        assert not re.search(r"</?[a-z]+>|\*\*|##", repr(reply))


def test_tables(report):
    classes = report.table("per_class").to_pydict()
    assert (classes["label"], classes["recall"]) == ([0, 1], [1, 2 / 3])
    assert classes["recall_low"][1] < 2 / 3 < classes["recall_high"][1]
    groups = report.table("slices").to_pydict()
    assert groups["value"] == ["n", "s", None, "1", "2"]
    assert groups["binary.recall"] == [0.5, 1, None, 2 / 3, None]


def test_documents(report):
    assert report.to_html().lstrip().startswith("<!doctype html>")
    assert report.to_svg().lstrip().startswith("<svg")
    assert report.to_markdown().startswith("## Classifier report")


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_copies(report, clone):
    assert clone(report) == report
    assert clone(report).to_html() == report.to_html()
    with pytest.raises(fourfold.InputError) as caught:
        fourfold.evaluate([0, 1], [0, None])
    error = clone(caught.value)
    assert (error.code, error.field) == ("invalid_label", "y_pred[1]")
    assert str(error) == str(caught.value)


@pytest.mark.browser
def test_styles_stay_out_of_the_notebook(report, page):
    host = """<!doctype html><div id="host"><h1>a</h1><h2>b</h2><small class="soft pass">c</small>
        <table class="data"><tr><td>d</td></tr></table><footer>e</footer></div>"""
    styles = """[document.documentElement, document.body, ...document.querySelectorAll("#host *")]
        .map(each => getComputedStyle(each))
        .map(s => [s.font, s.color, s.background, s.margin, s.padding, s.boxSizing, s.border])"""
    page.set_content(host)
    before = page.evaluate(styles)
    page.set_content(host + report._repr_html_())
    assert page.evaluate(styles) == before
    page.add_style_tag(content="body tbody tr:nth-child(odd) { background: #111 }")
    row = "getComputedStyle(document.querySelector('.fourfold tbody tr')).backgroundColor"
    assert page.evaluate(row) == "rgba(0, 0, 0, 0)"
    assert page.evaluate("getComputedStyle(document.querySelector('.badge')).fontWeight") == "700"


def test_annotations_name_only_real_scores():
    """One way only: a new score in the registry works without an annotation."""
    others = {"label", "per_class", "top_k", "bins", "prevalence", "each_score"}
    others |= {"missing_truth", "predicted", "at_fpr", "iou", "dice", "n"}
    others |= set(get_type_hints(Scores))
    for section in vars(scores).values():
        if isinstance(section, type) and issubclass(section, Scores):
            known = {key for score in section.declared for key in score.keys}
            assert set(get_type_hints(section)) - others <= known, section


def test_keywords_are_the_options():
    assert set(get_type_hints(OptionKeywords)) == set(Options.model_fields)
    for operation in OPERATIONS.values():
        keywords = OptionKeywords if operation is COUNTS else calls.RowKeywords
        parameters = inspect.signature(getattr(fourfold, operation.name)).parameters
        assert set(operation.request.field_names()) <= {*parameters, *get_type_hints(keywords)}


USER_SCRIPT = """
from typing import assert_type
import numpy as np
import fourfold

report = fourfold.evaluate(np.zeros(2), [0, 1], labels=np.arange(2), beta=np.float32(2))
assert report.binary
assert_type(report.binary.recall, float | None)
assert_type(report.binary.iou, float | None)
assert_type(fourfold.Accumulator(flatten=True, beta=2).report(), fourfold.Report)
assert_type(report.metrics(), dict[str, float])
with fourfold.Client("url") as remote:
    assert_type(remote.compare([0], {"a": [0]}), fourfold.ComparisonReport)
report.binary.recal  # type: ignore[attr-defined]
fourfold.evaluate([0], [0], postive_label=1)  # type: ignore[call-arg]
fourfold.evaluate([0], [0], score_kind="logits")  # type: ignore[arg-type]
"""


def test_mypy_checks_a_users_script():
    """Strict mode fails on an ignore that is not needed, so each slip must be caught."""
    cache = ROOT / ".mypy_cache" / "user"
    options = ["--strict", "--config-file=", "--follow-imports=silent", f"--cache-dir={cache}"]
    command = [sys.executable, "-m", "mypy", *options, "-c", USER_SCRIPT]
    result = subprocess.run(command, cwd=ROOT / "app", capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
