"""Files whose columns leave something open. The page asks, and never settles it unseen."""

import pytest
from playwright.sync_api import expect

from tests.files import rows_of, workbook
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

pytestmark = pytest.mark.browser

# TN 5, FP 0, FN 5, TP 10.
TRUTH, GUESS, CHANCE = [1, 1, 1, 0] * 5, [1, 1, 0, 0] * 5, [0.9, 0.8, 0.2, 0.1] * 5
WORDS = ["yes" if label else "no" for label in TRUTH]
BOTH = {"prob_0": [round(1 - p, 1) for p in CHANCE], "prob_1": CHANCE}


def give_truth(page, content, name="truth.csv"):
    page.get_by_text("A second model").click()
    with page.expect_response("**/v1/inspect"):
        control(page, "Truth file").set_input_files(as_file(content, name))
    expect(page.get_by_role("progressbar")).to_be_hidden()


@pytest.mark.parametrize("spell", [bool, float])
def test_numbered_scores_go_with_any_spelling_of_0_and_1(home, spell):
    pick(home, {"label": list(map(spell, TRUTH))} | BOTH)
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


def test_numbered_scores_for_named_classes_ask_which_is_which(home):
    pick(home, {"label": WORDS} | BOTH)
    press(home, "Evaluate")
    expect_problem(home, "are not named after the classes")
    press(home, "prob_0 is no, prob_1 is yes")
    press(home, "Detect yes")
    expect_matrix(home, 5, 0, 5, 10)


def test_codes_against_words_ask_which_is_which(home):
    pick(home, {"actual": WORDS, "predicted": GUESS})
    press(home, "Evaluate")
    expect_problem(home, "coded differently")
    press(home, "Read 0 as no, 1 as yes")
    expect_matrix(home, 5, 0, 5, 10)


def test_scores_chosen_as_labels_are_moved_in_one_click(home):
    pick(home, {"label": [1, 0, 1], "p": [0.6, 0.0, 0.8]})
    control(home, "Predicted labels").select_option("p")
    home.get_by_role("group", name="Scores", exact=True).get_by_label("p", exact=True).uncheck()
    press(home, "Evaluate")
    press(home, "Use it as the scores")
    expect_matrix(home, 1, 0, 0, 2)


def test_a_second_models_whole_percentages_are_scores_with_their_own_threshold(home):
    pick(home, {"label": TRUTH, "pred": GUESS, "b": [round(100 * p) for p in CHANCE]})
    home.get_by_text("A second model").click()
    control(home, "Second model's column").select_option("b")
    expect(control(home, "That column holds")).to_have_value("probability")
    press(home, "Evaluate")
    expect_problem(home, "“Second model's column”")
    press(home, "The scores are percentages")
    expect_matrix(home, 5, 0, 5, 10, 5, 0, 5, 10)
    control(home, "Second model's threshold").fill("15")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10, 5, 0, 0, 15)
    expect(home.locator("#report")).to_contain_text("pred as it labels the rows; b at 15 (given)")


def test_files_join_on_their_index_only_when_it_is_chosen(home):
    pick(home, b",pred\n3,0\n2,0\n1,1\n0,1\n")
    give_truth(home, b",label\n0,1\n1,1\n2,1\n3,0\n")
    press(home, "Evaluate")
    expect_problem(home, "Or tick “The files have their rows in the same order”")
    control(home, "Row id").select_option("Unnamed: 0")
    press(home, "Evaluate")
    expect_matrix(home, 1, 0, 1, 2)


def test_a_submission_whose_column_is_named_as_the_truth_is(home):
    pick(home, {"PassengerId": range(20), "Survived": GUESS})
    give_truth(home, {"PassengerId": range(20), "Survived": TRUTH})
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


def test_each_model_has_its_own_kind_of_score(home):
    pick(home, {"label": TRUTH, "score": CHANCE, "b": [5 * guess - 2.5 for guess in GUESS]})
    home.get_by_text("A second model").click()
    control(home, "Second model's column").select_option("b")
    press(home, "Evaluate")
    press(home, "The scores are log-odds")
    expect_matrix(home, 5, 0, 5, 10, 5, 0, 5, 10)


def test_a_remedy_goes_with_its_column_and_a_typed_option_stays(home):
    pick(home, {"label": TRUTH, "pred": [label + 1 for label in TRUTH], "b": GUESS})
    home.get_by_text("Other options").first.click()
    control(home, "Other options").fill('"beta": 2')
    press(home, "Evaluate")
    press(home, "Read 1 as 0, 2 as 1")
    expect_matrix(home, 5, 0, 0, 15)
    control(home, "Predicted labels").select_option("b")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)
    expect(home.locator("#report")).to_contain_text("F-beta")


def test_the_truth_in_another_sheet(home):
    sheets = {"answers": {"label": GUESS}, "truth": {"label": TRUTH}}
    book = workbook(**{name: rows_of({"id": range(20)} | own) for name, own in sheets.items()})
    pick(home, book, "book.xlsx")
    give_truth(home, book, "book.xlsx")
    press(home, "Evaluate")
    expect_problem(home, "“Truth file's sheet” is the predictions' own")
    control(home, "Truth file's sheet").select_option("truth")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)


def test_a_truth_file_with_a_group_is_replaced_and_then_serves_the_next_file(home):
    pick(home, {"id": range(20), "pred": TRUTH})
    give_truth(home, {"id": range(20), "label": GUESS, "site": WORDS})
    tick(home, "Groups", "site")
    right = as_file({"id": range(20), "label": TRUTH, "site": WORDS})
    control(home, "Truth file").set_input_files(right)
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 0, 15)
    pick(home, {"id": range(20), "pred": GUESS}, "next.csv")
    press(home, "Evaluate")
    expect_matrix(home, 5, 0, 5, 10)
    expect(home.locator("#report")).to_contain_text("Groups by “site”")


def test_choices_outlast_an_edit_and_a_truth_file(home):
    paste(home, "id,Actual,Predicted\na,1,1\nb,0,1")
    control(home, "Positive class").select_option("0")
    control(home, "Paste columns").fill("id,Actual,Predicted\na,1,1\nb,0,1\nc,0")
    expect_problem(home, "has 2 cells")
    home.keyboard.type(",0")
    expect(home.locator("#about")).to_contain_text("3 rows")
    give_truth(home, {"id": [*"abc"], "Actual": [1, 0, 0]})
    expect(control(home, "Positive class")).to_have_value("0")


def test_a_truth_file_that_cannot_be_read_is_named(home):
    pick(home, {"label": TRUTH, "pred": GUESS})
    give_truth(home, b"")
    expect_problem(home, "“Truth file” cannot be used. The file is empty.")
