"""Reports and the page, on a phone and a desktop, in both themes."""

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import fourfold
from tests.page.driving import control, press

pytestmark = pytest.mark.browser

ROWS = 30_000
# What sticks out of the window or of its cell, or could be seen only by scrolling sideways.
CUT = """() => [...document.querySelectorAll('td, th, figure, dd, .scroll, html')]
  .filter((e) => e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1)
  .map((e) => e.outerHTML.slice(0, 120))"""


def binary(random):
    truth, age = random.random(ROWS) < 0.1, random.integers(18, 90, ROWS)
    scores = 1 / (1 + np.exp(2.5 - 4 * (truth & (age < 70)) + random.normal(size=ROWS)))
    days = (np.datetime64("2026-01-05") + random.integers(200, size=ROWS)).astype(str)
    return fourfold.evaluate(
        truth,
        y_score=scores,
        slices={"day": days},
        buckets={"day": "week"},
        features={"age": age},
        mistakes=5,
        curves=True,
        confidence_level=0.95,
        require=[{"score": "recall", "min": 0.8}, {"score": "precision", "min": 0.5}],
    )


def many_classes(random, classes=100):
    names = np.array([f"products/household/kitchen/type {n}/all brands" for n in range(classes)])
    truth = random.integers(classes, size=ROWS)
    is_right = random.random(ROWS) < np.where(truth % 37 == 5, 0.2, 0.9)
    guess = np.where(is_right, truth, (truth + random.integers(1, 4, ROWS)) % classes)
    return fourfold.evaluate(names[truth], names[guess], confidence_level=0.95)


def multilabel(random):
    truth = random.random((ROWS, 6)) < 0.2
    scores = np.clip(0.5 * truth + 0.25 + random.normal(0, 0.2, truth.shape), 0, 1)
    labels = ["news", "sport", "music", "science", "politics", "weather"]
    return fourfold.evaluate_multilabel(truth, y_score=scores, labels=labels, format="indicators")


def comparison(random):
    truth, region = random.random(ROWS) < 0.2, random.choice(["north", "south", "west"], ROWS)
    skills = {"old": 2.5, "new": np.where(region == "west", 1.8, 3.5), "small": 2.2}
    logits = {
        name: skill * (truth - 0.6) + random.normal(size=ROWS) for name, skill in skills.items()
    }
    return fourfold.compare(
        truth,
        {name: {"y_score": scores} for name, scores in logits.items()},
        score_kind="logit",
        slices={"region": region},
        features={"region": region},
        curves=True,
        require=[{"score": "recall", "max_drop": 0.02, "each": "region"}],
    )


def twenty_classes(random):
    return many_classes(random, 20)


REPORTS = binary, many_classes, twenty_classes, multilabel, comparison


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return {
        each["id"]: each["nodes"][0]["html"][:200]
        for each in violations
        if each["impact"] in ("serious", "critical")
    }


@pytest.mark.parametrize("make", REPORTS)
def test_a_report_fits_a_phone_and_is_accessible_in_both_themes(page, make):
    page.set_content(make(np.random.default_rng(0)).to_html())
    for theme, width in (("light", 1280), ("dark", 390)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT) == []
        assert serious_faults(page) == {}


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_page_is_accessible_with_every_control_a_report_and_a_problem(server, page, theme):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.url)
    press(page, "Fraud scores")
    expect(page.locator("#report")).to_be_visible()
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert serious_faults(page) == {}
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    control(page, "Positive class").select_option("")
    press(page, "Evaluate")
    expect(page.get_by_role("alert")).to_be_visible()
    assert serious_faults(page) == {}
