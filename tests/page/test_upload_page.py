import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.files import WRITERS, rows_of, workbook
from tests.page.driving import (
    as_file,
    control,
    expect_matrix,
    expect_problem,
    paste,
    pick,
    press,
    tick,
)
from tests.server import serve

pytestmark = pytest.mark.browser

# TN 1, FP 0, FN 1, TP 2.
ROWS = {"truth": [1, 1, 1, 0], "guess": [1, 1, 0, 0]}
SCORED = {"label": [1, 1, 1, 0, 0], "p": [0.9, 0.4, 0.2, 0.3, 0.1]}


@pytest.mark.parametrize("format", ["csv.gz", "jsonl", "parquet", "arrow", "xlsx"])
def test_a_file_shows_its_rows_and_needs_one_click(home, format):
    pick(home, WRITERS[format](ROWS))
    expect(home.locator("#preview tr").nth(3)).to_have_text("10")
    expect(control(home, "Actual labels")).to_have_value("truth")
    press(home, "Evaluate")
    expect_matrix(home, 1, 0, 1, 2)


def test_behind_a_key_and_a_prefix(page):
    with serve(env={"FOURFOLD_API_KEY": "sesame", "FOURFOLD_ROOT_PATH": "/team"}) as server:
        page.goto(f"{server.url}/team/")
        control(page, "Pick a file").set_input_files(as_file(ROWS))
        expect_problem(page, "“API key” is missing or wrong")
        control(page, "API key").fill("sesame")
        press(page, "Evaluate")
        expect_matrix(page, 1, 0, 1, 2)
        expect(page.get_by_role("link", name="the API")).to_have_attribute("href", "/team/docs")


def test_pasted_columns_follow_their_header(home):
    paste(home, "Predicted, Actual\n1,1\n1,1\n0,1\n0,0")
    expect(home.locator("#preview th")).to_have_text(["Predictedpredicted", "Actualactual"])
    press(home, "Evaluate")
    expect_matrix(home, 1, 0, 1, 2)


def test_pasted_rows_without_a_header_keep_their_lines(home):
    paste(home, "1\t0\n2\t2\n3\t")
    press(home, "Evaluate")
    expect_problem(home, "on line 3 is empty")
    expect(control(home, "The first line names the columns")).not_to_be_checked()


@pytest.mark.parametrize(
    "change",
    [
        lambda page: pick(page, ROWS, "other.csv"),
        lambda page: control(page, "Positive class").select_option("0"),
        lambda page: control(page, "The four counts").check(),
    ],
)
def test_any_change_withdraws_the_report(home, change):
    pick(home, ROWS)
    press(home, "Evaluate")
    expect_matrix(home, 1, 0, 1, 2)
    change(home)
    expect(home.locator("#report")).to_be_hidden()
    expect(home.get_by_role("button", name="JSON")).to_be_hidden()


@pytest.mark.parametrize("end", [lambda p: press(p, "Cancel"), lambda p: pick(p, ROWS, "b.csv")])
def test_a_request_ends_when_it_is_cancelled_or_another_file_is_picked(home, end):
    pick(home, ROWS)
    home.route("**/v1/evaluate/file*", lambda route: None)
    with home.expect_request("**/v1/evaluate/file*"):
        press(home, "Evaluate")
    with home.expect_event("requestfailed"):
        end(home)
    expect(home.get_by_role("button", name="Cancel")).to_be_hidden()
    expect(home.locator("#report")).to_be_hidden()


def test_a_hundred_score_columns_are_chosen_together(home):
    scores = {f"p_{code}": (0.005 + 0.5 * (np.arange(100) == code)).round(3) for code in range(100)}
    pick(home, {"label": range(100)} | scores)
    chosen = home.get_by_role("group", name="Scores", exact=True)
    expect(chosen).to_contain_text("100 chosen")
    chosen.get_by_role("button", name="None").click()
    chosen.get_by_role("searchbox").fill("p_")
    chosen.get_by_role("button", name="All shown").click()
    press(home, "Evaluate")
    expect(home.locator("#report")).to_contain_text("100 rows · 100 classes")


def test_other_options_are_used_or_refused(home):
    pick(home, SCORED)
    home.get_by_text("Other options").first.click()
    for typed, words in (("0.3", "“Other options” must be names"), ('{"beta": -1}', "In “Other")):
        control(home, "Other options").fill(typed)
        press(home, "Evaluate")
        expect_problem(home, words)
    control(home, "Other options").fill('{"threshold": 0.3}')
    press(home, "Evaluate")
    expect_matrix(home, 1, 1, 1, 2)
    control(home, "Flag a row").select_option("f1")
    press(home, "Evaluate")
    expect_problem(home, "a control above sets too")


def test_a_threshold_and_an_alert_budget(home):
    pick(home, SCORED)
    control(home, "Flag a row").select_option("at")
    control(home, "Threshold").fill("30")
    press(home, "Evaluate")
    expect_problem(home, "“Threshold” is 30.0")
    control(home, "Flag a row").select_option("budget")
    control(home, "Alert budget").fill("2")
    press(home, "Evaluate")
    expect_matrix(home, 2, 0, 1, 2)
    expect(home.locator("#report")).to_contain_text("highest recall, with alerts at most 2")


@pytest.mark.parametrize(
    ("rows", "words", "remedy"),
    [
        (
            ROWS | {"truth": [1, 1, 1, 0, ""], "guess": [1, 1, 0, 0, 1]},
            "“Actual labels”",
            "Leave those rows out",
        ),
        (ROWS | {"guess": [1, 1, "NA", 0]}, "“Predicted labels”", None),
        ({"truth": [*"yyyn"], "guess": [*"yYnn"]}, "letter case", "Merge them"),
        (
            {"truth": [1, 1, 1, 0, -100], "guess": [1, 1, 0, 0, 0]},
            'looks like "no label"',
            "Leave out rows labelled -100",
        ),
        (
            {"truth": [1, 1, 1, 0], "score": [90.5, 80, 20, 10]},
            "“Scores”",
            "The scores are percentages",
        ),
        ({"truth": [*"yyyn"], "score": [0.9, 0.8, 0.2, 0.1]}, "“Positive class”", "Detect y"),
    ],
)
def test_a_mistake_names_its_control_in_view_with_its_remedy(home, rows, words, remedy):
    home.set_viewport_size({"width": 390, "height": 600})
    pick(home, rows)
    press(home, "Evaluate")
    expect_problem(home, words)
    press(home, remedy or "Count them as wrong")
    expect_matrix(home, 1, 0, 1 if remedy else 0, 2)


@pytest.mark.parametrize("rows", [4, 30_000])
def test_probabilities_as_the_truth_ask_whether_the_columns_are_swapped(home, rows):
    chances = np.linspace(0.01, 0.99, rows).round(7)
    pick(home, {"a": chances, "b": 1 * (chances > 0.5)})
    control(home, "Actual labels").select_option("a")
    control(home, "Predicted labels").select_option("b")
    press(home, "Evaluate")
    expect_problem(home, "Are the columns swapped")
    press(home, "Swap the columns")
    expect_matrix(home, f"{rows // 2:,}", 0, 0, f"{rows // 2:,}")


def test_each_format_downloads_under_a_telling_name_and_the_report_prints_alone(home):
    pick(home, SCORED, "march.csv")
    press(home, "Evaluate")
    control(home, "Chart to download").select_option("ROC curve")
    saved = {}
    for button in ("HTML", "Markdown", "JSON", "SVG"):
        with home.expect_download() as download:
            press(home, button)
        saved[download.value.suggested_filename] = Path(download.value.path()).read_text()
    assert list(saved) == [f"march-report{end}" for end in (".html", ".md", ".json", "-roc.svg")]
    assert json.loads(saved["march-report.json"])["binary"]["tp"] == 1
    assert "AUC 0.833" in saved["march-report-roc.svg"]
    home.emulate_media(media="print")
    expect(home.locator("form")).to_be_hidden()
    assert home.evaluate("report.getBoundingClientRect().top + scrollY") < 50


def test_a_truth_file_and_a_second_model(home):
    pick(home, {"id": [*"abcd"], "guess": [1, 1, 0, 0]}, "old.csv")
    home.get_by_text("A second model").click()
    control(home, "Truth file").set_input_files(as_file({"id": [*"dcba"], "truth": [0, 1, 1, 1]}))
    expect(control(home, "Actual labels")).to_have_value("truth")
    press(home, "Evaluate")
    expect_matrix(home, 1, 0, 1, 2)
    new = as_file({"id": [*"abcd"], "guess": [1, 1, 1, 1]}, "new.csv")
    control(home, "Second model's file").set_input_files(new)
    press(home, "Evaluate")
    expect_matrix(home, 1, 0, 1, 2, 0, 1, 0, 3)


def test_sheets_are_offered(home):
    pick(home, workbook(short=rows_of(ROWS), long=rows_of(SCORED)), "book.xlsx")
    control(home, "Sheet").select_option("short")
    expect(control(home, "Actual labels")).to_have_value("truth")
    press(home, "Evaluate")
    expect_matrix(home, 1, 0, 1, 2)


def test_the_four_counts(home):
    control(home, "The four counts").check()
    for name, count in {"TP": 70, "FP": 10, "FN": 5}.items():
        home.get_by_label(f"({name})").fill(str(count))
    press(home, "Evaluate")
    expect_problem(home, "“True negatives (TN)” needs a number")
    home.get_by_label("(TN)").fill("15")
    press(home, "Evaluate")
    expect_matrix(home, 15, 10, 5, 70)


@pytest.mark.parametrize(
    ("example", "words"),
    [
        ("Fraud scores", "channel = app and age ≥"),
        ("Five classes", "Commonest mistakes"),
        ("Two models", "better but worse in 1 group"),
    ],
)
def test_an_example_takes_one_click_and_is_marked_as_generated(home, example, words):
    requested = []
    home.on("request", lambda request: requested.append(request.url))
    press(home, example)
    expect(home.locator("#report")).to_contain_text(words)
    expect(home.locator("#report")).to_contain_text("From generated-")
    expect(home.locator("#about")).to_contain_text("This is generated data")
    assert all(url.startswith(home.url) for url in requested)


def test_users_text_stays_text(home):
    typed = "<img src=x onerror=alert(1)>"
    pick(home, ROWS | {typed: [typed] * 4})
    tick(home, "Groups", typed)
    press(home, "Evaluate")
    expect(home.locator("#report")).to_contain_text(typed)
    expect(home.locator("img")).to_have_count(0)
