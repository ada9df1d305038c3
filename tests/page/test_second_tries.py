"""The page when things do not go straight: files picked again, odd columns, gateways and Back."""

from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests.files import delimited
from tests.page.driving import as_file, control, expect_matrix, expect_problem, pick, press, tick
from tests.page.test_choices import CHANCE, GUESS, TRUTH, give_truth
from tests.server import serve

pytestmark = pytest.mark.browser

IDS = {"id": range(20)}
ROWS = IDS | {"label": TRUTH, "pred": GUESS}


def ticked(page, list_name):
    return page.get_by_role("group", name=list_name, exact=True).get_by_role(
        "checkbox", checked=True
    )


def drop(page, name, path):
    """As a file manager drops it on the input, which is when Chromium may fire `cancel`."""
    target = control(page, name)
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 20, "y": box["y"] + box["height"] / 2, "data": data}
        session.send("Input.dispatchDragEvent", event)


@pytest.mark.parametrize(
    ("name", "mended", "before", "after"),
    [
        ("Pick a file", {"pred": TRUTH}, (5, 0, 5, 10), (5, 0, 0, 15)),
        ("Truth file", {"label": GUESS}, (5, 0, 5, 10), (10, 0, 0, 10)),
        ("Second model's file", {"pred": TRUTH}, (5, 0, 5, 10) * 2, (5, 0, 5, 10, 5, 0, 0, 15)),
    ],
)
def test_a_mended_file_is_dropped_again_under_its_name(home, tmp_path, name, mended, before, after):
    path = tmp_path / "mended.csv"
    path.write_bytes(delimited(ROWS))
    if name != "Pick a file":
        pick(home, ROWS)
        home.get_by_text("A second model").click()
    drop(home, name, path)
    expect(home.locator("#about")).to_contain_text("mended.csv")
    press(home, "Evaluate")
    expect_matrix(home, *before)
    control(home, name).dispatch_event("cancel")
    expect(home.locator("#report")).to_be_visible()

    path.write_bytes(delimited(ROWS | mended))
    drop(home, name, path)
    expect(home.get_by_role("button", name="HTML")).to_be_hidden()
    press(home, "Evaluate")
    expect_matrix(home, *after)


def test_three_score_columns_are_not_paired_with_classes_by_guess(home):
    rows = {
        "label": [*"cab"],
        "p_x": [0.8, 0.1, 0.1],
        "p_y": [0.1, 0.8, 0.1],
        "p_z": [0.1, 0.1, 0.8],
    }
    pick(home, rows)
    for name in ("p_x", "p_y", "p_z"):
        tick(home, "Scores", name)
    press(home, "Evaluate")
    expect_problem(home, "In “Other options”, labels is required")
    expect(home.get_by_role("alert").get_by_role("button")).to_have_count(0)


@pytest.mark.parametrize("scales", [(1, 100), (100, 1)])
def test_two_files_with_scores_on_different_scales(home, scales):
    old, new = (IDS | {"label": TRUTH, "score": [s * p + 0.01 for p in CHANCE]} for s in scales)
    pick(home, old)
    home.get_by_text("A second model").click()
    control(home, "Second model's file").set_input_files(as_file(new, "new.csv"))
    press(home, "Evaluate")
    press(home, "The scores are percentages")
    expect_matrix(home, 5, 0, 5, 10, 5, 0, 5, 10)


def test_a_typed_threshold_is_mended_for_each_models_scale(home):
    pick(home, {"label": TRUTH, "score": [100 * p for p in CHANCE], "new": CHANCE})
    tick(home, "Scores", "score")
    control(home, "Flag a row").select_option("at")
    home.locator("#threshold").fill("30")
    home.get_by_text("A second model").click()
    control(home, "Second model's column").select_option("new")
    press(home, "Evaluate")
    press(home, "The scores are percentages, flagged from 30")
    expect_problem(home, "threshold” is 30")
    press(home, "Flag from 0.3")
    expect_matrix(home, 5, 0, 5, 10, 5, 0, 5, 10)


def test_a_blank_among_decimal_classes_is_named(home):
    grades = [1.5, 2.5] * 300
    pick(home, {"a": [*grades[:498], "", *grades[499:]], "b": grades})
    control(home, "Actual labels").select_option("a")
    control(home, "Predicted labels").select_option("b")
    press(home, "Evaluate")
    expect_problem(home, "on line 500 is empty")
    press(home, "Leave those rows out")
    expect_matrix(home, 299, 0, 0, 300)


def test_a_log_whose_first_days_do_not_show_the_month_is_grouped_by_week(home):
    days = (date(2026, 3, 2) + timedelta(days=row // 300) for row in range(4200))
    times = [
        f"{day.month}/{day.day}/2026 {row // 60 % 5}:{row % 60:02}" for row, day in enumerate(days)
    ]
    pick(home, {"label": TRUTH * 210, "pred": GUESS * 210, "at": times})
    tick(home, "Groups", "at")
    expect(control(home, "Dates by")).to_have_value("week")
    press(home, "Evaluate")
    expect(home.locator("#report")).to_contain_text("2026-03-09")


def test_seconds_since_1970_get_a_hint(home):
    pick(home, ROWS | {"at": range(1_772_409_600, 1_774_409_600, 100_000)})
    hint = home.get_by_text("a time counted from 1970")
    expect(hint).to_be_hidden()
    tick(home, "Groups", "at")
    expect(hint).to_be_visible()


def test_a_class_with_no_true_row_keeps_its_score_column(home):
    scores = {f"p_{code}": [0.8 if row == code else 0.1 for row in (0, 1)] for code in range(3)}
    pick(home, {"label": [0, 1]} | scores | {"p_3": [0, 0]})
    expect(ticked(home, "Scores")).to_have_count(4)
    press(home, "Evaluate")
    expect(home.locator("#report")).to_contain_text("4 classes")


def test_verdicts_on_rows_are_not_taken_for_their_labels(home):
    verdicts = {"True positive": GUESS, "Predicted correctly": [1, 1, 0, 1] * 5}
    pick(home, verdicts | {"Actual": TRUTH, "Predicted": GUESS})
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


TAGS = {
    "actual": ["a|b", "b", "", "b|c", "c|a", "a"],
    "predicted": ["a", "b", "c", "", "a|c", "a|b"],
}


def test_a_file_of_tags_needs_one_click(home):
    pick(home, TAGS)
    expect(control(home, "Labels per row")).to_be_visible()
    expect(control(home, "Labels per row")).to_have_value("|")
    press(home, "Evaluate")
    expect(home.locator("#report")).to_contain_text("Multilabel · 6 rows · 3 classes")


def test_two_taggers_are_compared(home):
    pick(home, TAGS | {"newer": TAGS["actual"]})
    home.get_by_text("A second model").click()
    control(home, "Second model's column").select_option("newer")
    press(home, "Evaluate")
    expect(home.locator("#report")).to_contain_text("Micro F1 goes from 0.667 to 1.000")


@pytest.mark.parametrize("spelt", ["Customer_ID", "client"])
def test_the_truth_file_spells_the_id_differently(home, spelt):
    pick(home, {"customer_id": range(20), "pred": GUESS})
    give_truth(home, {spelt: range(19, -1, -1), "label": TRUTH[::-1]})
    expect(control(home, "Row id")).to_have_value("customer_id")
    if spelt == "client":
        control(home, "Truth file's row id").select_option(spelt)
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


def test_a_first_file_with_other_columns_keeps_the_other_two(home):
    pick(home, IDS | {"pred": TRUTH})
    give_truth(home, IDS | {"label": TRUTH})
    control(home, "Second model's file").set_input_files(as_file(IDS | {"pred": TRUTH}, "b.csv"))
    pick(home, IDS | {"pred": GUESS, "note": GUESS}, "next.csv")
    expect(home.locator("#about")).to_contain_text("joined to truth.csv and b.csv")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10, 5, 0, 0, 15)


def test_a_class_that_is_only_predicted_can_be_the_positive_one(home):
    pick(home, {"actual": ["ok"] * 3, "predicted": ["ok", "ok", "fraud"]})
    control(home, "Positive class").select_option("fraud")
    press(home, "Evaluate")
    expect_matrix(home, 0, 0, 1, 2)


def test_an_example_keeps_its_settings_until_the_key_is_typed(page):
    with serve(env={"FOURFOLD_API_KEY": "sesame"}) as server:
        page.goto(server.url)
        press(page, "Two models")
        expect_problem(page, "“API key” is missing or wrong")
        control(page, "API key").fill("sesame")
        press(page, "Evaluate")
        expect(page.locator("#report")).to_contain_text("worse in 1 group", timeout=15_000)


@pytest.mark.parametrize("step", ["read", "Evaluate", "JSON"])
def test_a_gateways_sign_in_page_is_no_report(home, step):
    if step != "read":
        pick(home, ROWS)
        press(home, "Evaluate")
        expect_matrix(home, 5, 0, 5, 10)
    sign_in = {"content_type": "text/html; charset=utf-8", "body": "<main>Sign in</main>"}
    home.route("**/v1/**", lambda route: route.fulfill(**sign_in))
    if step == "read":
        control(home, "Pick a file").set_input_files(as_file(ROWS))
    else:
        press(home, step)
    expect_problem(home, "sign in again")


def test_after_back_the_chosen_way_is_the_one_shown(home, server):
    control(home, "The four counts").check()
    home.goto(f"{server.url}/health")
    home.go_back()
    expect(control(home, "The four counts")).to_be_checked()
    expect(home.get_by_label("(TP)")).to_be_visible()
    expect(control(home, "Pick a file")).to_be_hidden()
