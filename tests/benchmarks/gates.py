"""How often a `max_drop` gate on accuracy, overall and in each of 20 groups, passes or fails."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from tests.benchmarks.measure import figure
from tests.benchmarks.simulation import run
from tests.server import ROOT

SAMPLES = 200
GROUPS = 20
ACCURACY = 0.9
FIXED = 0.02
"""The share of rows that only the challenger gets right. It spoils as many, plus its drop."""


@dataclass(frozen=True)
class Release:
    rows: int
    """In each group."""
    drop: float = 0
    """The challenger's true loss of accuracy in every group."""
    drop_in_one: float = 0
    """Its further loss in the first group."""
    margin: float = 0.01
    group_margin: float = 0.05
    targets: dict = field(default_factory=dict)

    def chances(self, group):
        """Of both being right, only the champion, only the challenger, and neither."""
        spoiled = FIXED + self.drop + (self.drop_in_one if group == 0 else 0)
        return np.array([ACCURACY - spoiled, spoiled, FIXED, 1 - ACCURACY - FIXED])

    def status(self, random):
        group, y_true, champion_errs, challenger_errs = np.transpose(
            list(product(range(GROUPS), (0, 1), (0, 1), (0, 1)))
        )
        # The two classes are alike, and equally common.
        chances = [np.tile(self.chances(each), 2) / 2 for each in range(GROUPS)]
        reply = run(
            "compare",
            y_true=y_true,
            models={"champion": y_true ^ champion_errs, "challenger": y_true ^ challenger_errs},
            count=random.multinomial(self.rows, chances).ravel(),
            slices={"group": group},
            require=[
                {"score": "accuracy", "max_drop": self.margin},
                {"score": "accuracy", "max_drop": self.group_margin, "each": "group"},
            ],
        )
        return reply["gate"]["status"]


RARELY_FAILS = {"fail": {"at_most": 5}}
RARELY_PASSES = {"pass": {"at_most": 5}}
RELEASES = {
    "equal, groups of 200": Release(200, targets=RARELY_FAILS),
    "equal, groups of 1,000": Release(1000, targets=RARELY_FAILS),
    # With no margin, every one of the 21 checks has its best chance to fail.
    "equal, no margin, groups of 1,000": Release(
        1000, margin=0, group_margin=0, targets=RARELY_FAILS
    ),
    # Groups this large pass their own checks, so the one check that should object is on its own.
    "0.0101 worse everywhere, groups of 1,000": Release(1000, drop=0.0101, targets=RARELY_PASSES),
    "0.0505 worse in one group of 1,000": Release(1000, drop_in_one=0.0505, targets=RARELY_PASSES),
    "guessing in one group of 200": Release(
        200, drop_in_one=0.4, targets={"fail": {"at_least": 95}}
    ),
    "0.2 worse in one group of 200": Release(200, drop_in_one=0.2),
}


def paired_rows(counts):
    """From the positives that both find, only the champion, only the challenger, and neither."""
    models = {"champion": [1, 1, 0, 0, 0], "challenger": [1, 0, 1, 0, 0]}
    return {"y_true": [1, 1, 1, 1, 0], "models": models, "count": [*counts, 1]}


def power_of_rows_needed(disputed, margin, pilot):
    """How often equal models pass, on as many rows as a pilot of typical ones was told to get."""
    chances = np.array([0.8 - disputed / 2, disputed / 2, disputed / 2, 0.2 - disputed / 2])
    require = [{"score": "recall", "max_drop": margin}]

    def check(counts):
        return run("compare", **paired_rows(counts), require=require)["gate"]["checks"][0]

    rows = check(np.round(chances * pilot))["rows_needed"]
    samples = np.random.default_rng(0).multinomial(rows, chances, 5 * SAMPLES)
    return 100 * np.mean([check(counts)["status"] == "pass" for counts in samples])


def power_for_a_fixed_bound(recall, bound, pilot):
    require = [{"score": "recall", "min": bound}]

    def check(tp, rows):
        counts = {"tp": tp, "fn": rows - tp, "fp": 0, "tn": 0, "confidence_level": 0.95}
        return run("evaluate_counts", **counts, require=require)["gate"]["checks"][0]

    rows = check(round(recall * pilot), pilot)["rows_needed"]
    samples = np.random.default_rng(0).binomial(rows, recall, 5 * SAMPLES)
    return 100 * np.mean([check(tp, rows)["status"] == "pass" for tp in samples])


def first_gate_of_the_docs():
    """How often it passes an equal model: 20,000 rows in 4 regions, of which 5% are positive.

    The models find 80% of the positives and differ on 6%, and flag 2% of the others.
    """
    page = (ROOT / "docs/decisions.md").read_text()
    options = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    region, y_true, old, new = np.transpose(list(product(range(4), (1, 0), (1, 0), (1, 0))))
    positives, negatives = (
        np.array([0.77, 0.03, 0.03, 0.17]),
        np.array([0.015, 0.005, 0.005, 0.975]),
    )
    chances = np.tile([*0.05 * positives, *0.95 * negatives], 4) / 4
    rows = {"y_true": y_true, "models": {"old": old, "new": new}, "slices": {"region": region}}
    samples = np.random.default_rng(0).multinomial(20_000, chances, SAMPLES)
    replies = (run("compare", **rows, count=counts, **options) for counts in samples)
    return 100 * np.mean([reply["gate"]["status"] == "pass" for reply in replies])


def gates():
    figure(
        "the first gate of the docs passes an equal model",
        first_gate_of_the_docs(),
        "%",
        at_least=85,
    )
    about_80 = {"at_least": 72, "at_most": 93}
    for disputed, margin, pilot in product((0.06, 0.2), (0.02, 0.04), (100, 200)):
        words = f"rows_needed, {disputed:.0%} of {pilot} in dispute, margin {margin}: power"
        figure(words, power_of_rows_needed(disputed, margin, pilot), "%", **about_80)
    for recall, bound, pilot in ((0.9, 0.85, 50), (0.8, 0.78, 500), (0.98, 0.96, 100)):
        words = f"rows_needed, recall {recall} of {pilot} against {bound}: power"
        figure(words, power_for_a_fixed_bound(recall, bound, pilot), "%", **about_80)
    for scenario, release in RELEASES.items():
        random = np.random.default_rng(0)
        statuses = Counter(release.status(random) for _ in range(SAMPLES))
        for status in ("pass", "inconclusive", "fail"):
            share = 100 * statuses[status] / SAMPLES
            figure(f"{scenario}: {status}", share, "%", **release.targets.get(status, {}))
