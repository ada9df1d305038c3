"""Several raters: their vote, their agreement, and the model's with them."""

from collections import Counter
from itertools import combinations

import krippendorff
import numpy as np
import pytest

import fourfold
from tests.files import delimited
from tests.support import assert_close, assert_same, repeated, without


def rated(seed, rows=80, raters=4, classes=4, missing=0.25, skill=0.7):
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=rows)

    def rater(skill, missing):
        labels = np.where(random.random(rows) < skill, truth, random.integers(classes, size=rows))
        return [None if random.random() < missing else int(label) for label in labels]

    return {
        "y_pred": rater(skill, 0),
        "raters": {f"r{each}": rater(0.7, missing) for each in range(raters)},
    }


def rows_of(request):
    rows = zip(*request["raters"].values(), strict=True)
    return [[label for label in row if label is not None] for row in rows]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_alpha_is_the_krippendorff_packages(api, seed, level):
    request = rated(seed, raters=2 + seed)
    table = np.array(list(request["raters"].values()), float)
    got = api.report(**request, ordinal=level == "ordinal")["agreement"]["alpha"]
    assert_close(got, krippendorff.alpha(table, level_of_measurement=level))


def test_an_ordinal_scale_of_words_follows_labels(api):
    request, words = rated(0, classes=3), ["low", "mid", "high"]
    spelt = {
        "y_pred": [words[each] for each in request["y_pred"]],
        "raters": {
            name: [each if each is None else words[each] for each in own]
            for name, own in request["raters"].items()
        },
    }
    got = api.report(**spelt, labels=words, ordinal=True)["agreement"]
    assert_same(got, api.report(**request, ordinal=True)["agreement"])


def test_the_shares_and_the_vote(api):
    request = rated(1)
    report, rows = api.report(**request), rows_of(request)
    both = [
        (row, guess) for row, guess in zip(rows, request["y_pred"], strict=True) if len(row) > 1
    ]
    between = np.mean([np.mean([a == b for a, b in combinations(row, 2)]) for row, _ in both])
    with_model = np.mean([row.count(guess) / len(row) for row, guess in both])
    expected = {"n": len(both), "between_raters": between, "with_model": with_model}
    expected["difference"] = with_model - between
    assert_close([report["agreement"][name] for name in expected], list(expected.values()))

    tops = [[*Counter(row).most_common(2), (None, 0), (None, 0)] for row in rows]
    votes = [top[0][0] if top[0][1] > top[1][1] else None for top in tops]
    voted = {"y_true": votes, "y_pred": request["y_pred"], "missing_truth": "drop"}
    assert without(report, "agreement") == api.report(**voted)


def test_counts_groups_and_files(api):
    request = rated(2)
    counts, parts = [1 + row % 3 for row in range(80)], [row % 2 for row in range(80)]
    options = {"confidence_level": 0.9}
    report = api.report(**request, count=counts, slices={"part": parts}, **options)
    columns = request["raters"] | {"y_pred": request["y_pred"], "part": parts}
    table = {name: repeated(own, counts) for name, own in columns.items()}
    table["r0"] = ["NA" if each is None else f"{each}.0" for each in table["r0"]]
    from_file = api.file_report(delimited(table), raters="r*", slices="part", options=options)
    assert_same(from_file, report, 1e-9)
    odd = {name: own[1::2] for name, own in request["raters"].items()}
    alone = api.report(y_pred=request["y_pred"][1::2], raters=odd, count=counts[1::2])
    assert_same(report["slices"][0]["groups"][1]["agreement"], alone["agreement"])


@pytest.mark.parametrize(
    ("skill", "status", "words"),
    [
        (1, "pass", "at least as good as"),
        (0.7, "pass", "may be as good"),
        (0.4, "fail", "falls short"),
    ],
)
def test_a_gate_and_a_sentence_judge_the_model(skill, status, words):
    check = {"score": "agreement.difference", "min": -0.06}
    report = fourfold.evaluate(
        **rated(3, 1500, skill=skill), confidence_level=0.95, require=[check]
    )
    assert report.gate.status == status
    for document in (" ".join(str(report).split()), report.to_markdown(), report.to_html()):
        assert words in document


def test_a_few_unanimous_rows_prove_little(api):
    labels = [0, 1] * 5
    ends = api.report(y_pred=labels, raters=dict.fromkeys("abc", labels), confidence_level=0.95)
    assert all(low < 0.8 for low, _ in ends["intervals"]["agreement"].values())


def test_raters_beside_a_truth_and_rows_that_all_tie(api):
    raters = {"a": [0, 1, 0, 1], "b": [1, 0, 1, 0]}
    report = api.report(y_true=[0, 1, 1, 1], y_pred=[0, 1, 0, 1], raters=raters)
    assert (report["overall"]["accuracy"], report["agreement"]["with_model"]) == (0.75, 0.5)
    tied = api.report(y_pred=[0, 1, 0, 1], raters=raters, confidence_level=0.9)
    assert (tied["n"], tied["agreement"]) == (0, report["agreement"])


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"raters": {"a": [1, 0]}}, "raters"),
        ({"raters": {"a": [1, 0], "b": [1]}}, "raters.b"),
        ({"raters": {"a": [1, 0], "b": ["x", "y"]}}, "raters.b"),
        ({"raters": {"a": ["yes", "no"], "b": ["Yes", "no"]}}, "raters.b"),
        ({"raters": {"a": ["yes", "no"], "b": ["yes.", "no"]}}, "raters"),
        ({"sample_weight": [1, 2]}, "sample_weight"),
        ({"missing_truth": "estimate"}, "missing_truth"),
        ({"missing_prediction": "drop"}, "missing_prediction"),
    ],
)
def test_refusals(api, change, field):
    request = {"y_pred": [1, 0], "raters": {"a": [1, 0], "b": [1, 1]}}
    assert api.refusal(**request | change)["field"] == field


@pytest.mark.parametrize("skipped", [-100, -1])
def test_a_code_for_skipping_is_doubted_and_its_remedy_leaves_it_out(api, skipped):
    truth = [0, 1, 2, 0] * 10

    def request(gap):
        raters = {"a": [0, 1, gap, 0] * 10, "b": [0, 1, 2, gap] * 10, "c": truth}
        return {"y_pred": truth, "raters": raters}

    refusal = api.refusal(**request(skipped))
    assert (refusal["code"], refusal["field"]) == ("padding_label", "raters")
    mended = api.report(**request(skipped) | refusal["remedies"][0]["set"])
    assert mended["agreement"] == api.report(**request(None))["agreement"]
    assert mended["agreement"]["alpha"] == 1


@pytest.mark.parametrize("truth", [{}, {"y_true": [0, 1, 1, 0]}])
def test_the_truths_map_renames_each_rater_once(api, truth):
    raters = {"a": [0, 1, 1, 0], "b": [0, 1, 1, 0]}
    swap = {"y_true": {"0": 1, "1": 0}}
    report = api.report(y_pred=[1, 0, 0, 1], raters=raters, label_map=swap, **truth)
    assert (report["overall"]["accuracy"], report["agreement"]["with_model"]) == (1, 1)


def test_raters_take_class_names():
    raters = {"a": [0, 1, 1], "b": [0, 1, 1]}
    report = fourfold.evaluate(y_pred=[0, 1, 0], raters=raters, class_names=["ham", "spam"])
    assert (report.binary.label, report["recall"]) == ("spam", 0.5)
    assert_close(report.agreement.with_model, 2 / 3)


def test_spellings_that_match_loosely_are_not_coded_differently(api):
    pets = ["cat", "dog"] * 10
    raters = {"a": pets, "b": [*pets[:-2], "Cat", "Dog"]}
    for truth in ({"raters": raters}, {"y_true": [pet.title() for pet in pets]}):
        report = api.report(y_pred=pets, label_matching="loose", **truth)
        assert report["overall"]["accuracy"] == 1
