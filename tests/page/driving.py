"""Using the upload page as a person does, by what its controls are called."""

import re

from playwright.sync_api import expect

from tests.files import delimited

API_WORDS = re.compile(r"\by_[a-z]+|[a-z]_(label|matching|truth|prediction|kind|map)|Authorization")


def control(page, name):
    return page.get_by_label(name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def as_file(content, name="rows.csv"):
    content = delimited(content) if isinstance(content, dict) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def pick(page, content, name="rows.csv"):
    control(page, "Pick a file").set_input_files(as_file(content, name))
    expect(page.locator("#about")).to_contain_text(name)
    expect(page.locator("#about")).to_be_visible()


def paste(page, text):
    control(page, "Columns to paste").check()
    control(page, "Paste columns").fill(text)
    expect(page.locator("#preview")).to_be_visible()


def tick(page, list_name, column):
    page.get_by_role("group", name=list_name, exact=True).get_by_label(column, exact=True).check()


def expect_matrix(page, *counts):
    expect(page.locator("#report .matrix td b")).to_have_text(list(map(str, counts)))


def expect_problem(page, words):
    problem = page.get_by_role("alert")
    expect(problem).to_contain_text(words)
    expect(problem).to_be_in_viewport(ratio=1)
    expect(problem).not_to_contain_text(API_WORDS)
