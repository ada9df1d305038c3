"""Remedies that go with their file, targets, and the controls that only some files get."""

import pytest
from playwright.sync_api import expect

from tests.files import delimited
from tests.page.driving import as_file, control, expect_matrix, expect_problem, pick, press, tick
from tests.page.test_choices import CHANCE, GUESS, TRUTH
from tests.page.test_second_tries import drop, ticked

pytestmark = pytest.mark.browser

ROWS = {"label": TRUTH, "pred": GUESS}
TAGGED = b"Ann B-PER B-PER\nLee I-PER O\nwent O O\n\nOslo B-LOC B-LOC\n. O O\n"


def expect_report(page, words):
    expect(page.locator("#report")).to_contain_text(words)


def test_a_new_file_undoes_a_remedy_and_says_which_choices_it_kept(home):
    pick(home, {"label": TRUTH, "score": [100 * p for p in CHANCE], "site": GUESS})
    tick(home, "Scores", "score")
    tick(home, "Groups", "site")
    press(home, "Evaluate")
    press(home, "The scores are percentages")
    expect_matrix(home, 5, 0, 5, 10)
    pick(home, {"label": TRUTH, "score": CHANCE, "site": GUESS}, "mended.csv")
    expect(control(home, "Kind of score")).to_have_value("probability")
    expect(home.locator("#kept")).to_have_text("Kept from the last file: “Scores”, “Groups”.")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


def test_a_new_file_undoes_a_swap_of_columns(home):
    pick(home, {"label": CHANCE, "pred": TRUTH})
    control(home, "Actual labels").select_option("label")
    press(home, "Evaluate")
    press(home, "Swap the columns")
    expect_matrix(home, 5, 0, 5, 10)
    pick(home, ROWS, "mended.csv")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


def test_no_button_undoes_another(home):
    pick(home, {"label": [*TRUTH, "NA", 1], "pred": [*GUESS, 1, "NA"]})
    press(home, "Evaluate")
    press(home, "Leave those rows out")
    expect(home.get_by_role("button", name="Count them as wrong")).to_be_visible()
    expect(home.get_by_role("button", name="It is right as it stands")).to_be_hidden()
    press(home, "Count them as wrong")
    expect_matrix(home, 5, 0, 5, 10)


def test_a_file_with_no_header(home):
    control(home, "Pick a file").set_input_files(as_file(delimited(ROWS).partition(b"\n")[2]))
    press(home, "Every row is data")
    control(home, "Actual labels").select_option("0")
    control(home, "Predicted labels").select_option("1")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


def test_two_scored_files_of_one_name(home):
    rows = {"id": range(20), "label": TRUTH, "score": CHANCE}
    pick(home, rows)
    home.get_by_text("A second model").click()
    control(home, "Second model's file").set_input_files(as_file(rows))
    press(home, "Evaluate")
    expect_report(home, "second rows against rows")


def test_a_findings_remedy_is_a_button(home):
    pick(home, {"label": TRUTH * 5, "pred": [1 - label for label in TRUTH * 5]})
    press(home, "Evaluate")
    press(home, "Read 0 as 1, 1 as 0")
    expect_matrix(home, 25, 0, 0, 75)


@pytest.mark.parametrize(
    ("share", "status"), [("50", "pass"), ("66", "inconclusive"), ("80", "fail")]
)
def test_a_target_gives_a_verdict(home, share, status):
    pick(home, {name: rows * 10 for name, rows in ROWS.items()})
    control(home, "Target").select_option("Recall")
    control(home, "Must be at least (%)").fill(share)
    press(home, "Evaluate")
    expect_report(home, f"Gate: {status}")


def test_a_share_in_place_of_a_percentage_is_questioned(home):
    pick(home, ROWS)
    control(home, "Target").select_option("Recall")
    for button, bound in (("I mean 80%", "≥ 0.8"), ("I mean 0.8%", "≥ 0.008")):
        control(home, "Must be at least (%)").fill("0.8")
        press(home, "Evaluate")
        expect_problem(home, "under 1%")
        press(home, button)
        expect_report(home, bound)


def test_plain_words_are_not_taken_for_controls(home):
    control(home, "Pick a file").set_input_files(as_file(b"label,pred\n1,1\n0,0,0\n1,1\n"))
    expect_problem(home, "a separator in a cell")


@pytest.mark.parametrize(
    "content",
    [
        b"word true pred\n" + TAGGED,
        b"true,pred\nB-PER I-PER O,B-PER O O\nB-LOC O,B-LOC O\n",
        b'{"true": ["B-PER", "I-PER", "O"], "pred": ["B-PER", "O", "O"]}\n'
        b'{"true": ["B-LOC", "O"], "pred": ["B-LOC", "O"]}\n',
    ],
)
def test_entities_are_offered_for_their_tags(home, content):
    pick(home, content, "tags.txt")
    press(home, "Evaluate")
    expect_report(home, "1 of 2 entities found")
    control(home, "Tags of entities").select_option("Score each token")
    press(home, "Evaluate")
    expect_report(home, "5 rows")
    press(home, "Score whole entities")
    expect_report(home, "1 of 2 entities found")
    pick(home, ROWS)
    expect(control(home, "Tags of entities")).to_be_hidden()


def test_raters_and_a_judge_are_suggested(home):
    pick(home, ROWS)
    expect(home.get_by_role("group", name="Raters")).to_be_hidden()
    raters = {"rater_1": TRUTH, "rater_2": TRUTH, "rater_3": GUESS}
    pick(home, {"judge_verdict": GUESS} | raters, "judged.csv")
    expect(ticked(home, "Raters")).to_have_count(3)
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)
    expect_report(home, "one more rater")


def test_several_files_are_stacked(home):
    files = [as_file(ROWS, name) for name in ("fold1.csv", "fold2.csv")]
    control(home, "Pick a file").set_input_files(files)
    expect(home.locator("#about")).to_contain_text("1 more file")
    tick(home, "Groups", "file")
    press(home, "Evaluate")
    expect_matrix(home, 10, 0, 10, 20)
    expect_report(home, "Groups by “file”")


def test_a_dropped_folder_is_called_one(home, tmp_path):
    drop(home, "Pick a file", tmp_path)
    expect_problem(home, "That is a folder")


def test_risks_are_scores_and_site_codes_stay_apart(home):
    pick(home, {"outcome": TRUTH * 3, "risk": CHANCE * 3, "site": [*range(101, 116)] * 4})
    tick(home, "Groups", "site")
    press(home, "Evaluate")
    expect_matrix(home, 15, 0, 15, 30)
    expect(
        home.locator("#report").get_by_role("cell", name="107", exact=True).first
    ).to_be_visible()
