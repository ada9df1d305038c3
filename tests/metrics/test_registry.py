"""Invariants that hold for every score in the registry."""

from collections import ChainMap
from math import log, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.metrics.registry import SECTION_SPECS, SECTIONS
from fourfold.metrics.traffic_scores import ALERTS, SELECTION_RATE
from tests.support import assert_same, column, labelled_rows, repeated, without

EVERYTHING = {"scores": "all", "beta": 2}

# TP 70, FP 10, FN 5, TN 15, worked by hand.
COUNTS = {"tp": 70, "fp": 10, "fn": 5, "tn": 15}
REFERENCE = COUNTS | {
    "support": 75,
    "predicted": 80,
    "precision": 7 / 8,
    "recall": 14 / 15,
    "f1": 28 / 31,
    "specificity": 3 / 5,
    "npv": 3 / 4,
    "fpr": 2 / 5,
    "fnr": 1 / 15,
    "fbeta": 35 / 38,
    "jaccard": 14 / 17,
    "fdr": 1 / 8,
    "false_omission_rate": 1 / 4,
    "informedness": 8 / 15,
    "markedness": 5 / 8,
    "gmean": sqrt(14 / 25),
    "prevalence": 3 / 4,
    "selection_rate": 4 / 5,
    "lift": 7 / 6,
    "lr_positive": 7 / 3,
    "lr_negative": 1 / 9,
    "diagnostic_odds_ratio": 21,
    "accuracy": 17 / 20,
    "balanced_accuracy": 23 / 30,
    "mcc": 1 / sqrt(3),
    "kappa": 4 / 7,
    "majority_accuracy": 3 / 4,
    "kappa_linear": 4 / 7,
    "kappa_quadratic": 4 / 7,
    "cost": 55,
    "subset_accuracy": 17 / 20,
    "hamming_loss": 3 / 20,
    "roc_auc": 23 / 30,
    "roc_auc_ovo": 23 / 30,
    "roc_auc_se": sqrt(7 / 450 / 74 + 3 / 50 / 24),
    "average_precision": 13 / 15,
    "ks": 8 / 15,
    "log_loss": -(70 * log(0.8) + 10 * log(0.2) + 5 * log(0.3) + 15 * log(0.7)) / 100,
    "brier": 0.13,
    "ece": 0.07,
    "mce": 0.075,
    "recall_at_fpr": 14 / 15,
    "observed_expected": 75 / 70,
    # Two scores fit exactly: the observed log-odds against the predicted ones.
    "slope": log(7 * 3) / log(4 * 7 / 3),
    # The root of 80 · 4x / (1 + 4x) + 20 · 3x / (7 + 3x) = 75, for x = exp(intercept).
    "intercept": log((25 + sqrt(25**2 + 4 * 300 * 525)) / 600),
    # With 100 more rows that have no label, of which 20 are flagged.
    "n": 200,
    "labelled": 1 / 2,
    "alerts": 100,
    "mean_score": 0.55,
    "psi": 2 * 0.6 * log(4),
    "true_rate": (100 * 7 / 8 + 100 / 4) / 200,
    # Three raters on the rows 111, 110, 000, 000, 100 and 111, and a model that says 110101.
    "alpha": 47 / 81,
    "between_raters": 7 / 9,
    "with_model": 13 / 18,
    "difference": -1 / 18,
}
SCORES = {score.name: score for section in SECTIONS.values() for score in section}


@pytest.fixture(scope="module")
def reported(api):
    """Every score of the reference table, in which predicted positives score 0.8 and others 0.3."""
    rows = {"y_true": [1, 0, 1, 0], "count": list(COUNTS.values()), **EVERYTHING}
    binary = api.report(
        **rows | {"scores": [*SECTION_SPECS["binary"].score_names, "slope", "intercept"]},
        y_score=[0.8, 0.8, 0.3, 0.3],
        recall_at_fpr=0.4,
        confidence_level=0.95,
        ordinal=True,
        costs={"fp": 1, "fn": 9},
    )
    columns = api.report(**rows, y_score=[[0.2, 0.8, 0]] * 2 + [[0.7, 0.3, 0]] * 2)
    tags = api.report(
        "multilabel", **rows | {"y_true": [[7], [], [7], []]}, y_pred=[[7], [7], [], []]
    )
    late = {"y_true": [1, 0, 1, 0, None, None], "count": [*COUNTS.values(), 20, 80]}
    monitored = api.report(
        **late,
        y_score=[0.8, 0.8, 0.3, 0.3, 0.8, 0.3],
        missing_truth="estimate",
        slices={"week": [1, 1, 1, 1, 2, 2]},
        reference={"week": 1},
    )
    traffic = monitored["traffic"], monitored["slices"][0]["groups"][1]["traffic"]
    sections = (binary[name] for name in ("overall", "binary", "ranking", "calibration"))
    raters = {"a": [1, 1, 0, 0, 1, 1], "b": [1, 1, 0, 0, 0, 1], "c": [1, 0, 0, 0, 0, 1]}
    agreement = api.report(y_pred=[1, 1, 0, 1, 0, 1], raters=raters)["agreement"]
    return ChainMap(*sections, columns["ranking"], tags["overall"], *traffic, agreement)


@pytest.mark.parametrize("name", SCORES)
def test_every_score_has_a_reference_value(reported, name):
    for key in SCORES[name].keys:
        assert reported[key] == pytest.approx(REFERENCE[name], abs=1e-14)


def test_no_name_means_two_scores():
    scores = {score for section in SECTIONS.values() for score in section}
    # The same as the class scores of those names, of the rows without labels too.
    scores -= {SELECTION_RATE, ALERTS}
    names = [name for score in scores for name in (score.name, *score.aliases)]
    assert len(names) == len(set(names))


def test_the_glossary_and_swagger_explain_every_score(http):
    glossary = {entry["name"]: entry for entry in http.client.get("/v1/glossary").json()["scores"]}
    document = http.client.get("/openapi.json").text
    assert glossary.keys() == {*REFERENCE, "top_k"} - {"alerts"}
    assert all(entry["meaning"] in document for entry in glossary.values())
    assert glossary["lift"]["range"] == [0, None]
    assert glossary["fpr"]["direction"] == "lower"
    assert "sensitivity" in glossary["recall"]["aliases"]


@given(labelled_rows())
def test_scores_stay_in_range_and_nulls_are_explained(api, rows):
    report = api.report(**rows, **EVERYTHING)
    explained = " ".join(f["message"] for f in report["findings"] if f["code"] == "undefined_score")
    for section, scores in SECTIONS.items():
        content = report.get(section, [])
        for entry in content if isinstance(content, list) else [content]:
            for score in scores:
                if (value := entry.get(score.name, score.low)) is None:
                    assert score.undefined
                    assert explained
                else:
                    assert score.low <= value <= score.high


@given(labelled_rows(), st.randoms())
def test_row_order_changes_nothing(api, rows, random):
    order = random.sample(range(len(rows["y_true"])), len(rows["y_true"]))
    shuffled = {name: [values[row] for row in order] for name, values in rows.items()}
    assert api.report(**shuffled, **EVERYTHING) == api.report(**rows, **EVERYTHING)


@given(labelled_rows([list("abcde")]))
def test_renaming_labels_changes_no_score(api, rows):
    renamed = {name: [1000 - ord(label) for label in values] for name, values in rows.items()}
    first, second = api.report(**rows, **EVERYTHING), api.report(**renamed, **EVERYTHING)
    for section in ("overall", "macro", "micro", "weighted"):
        assert_same(second[section], first[section])


@given(labelled_rows(), st.data())
def test_count_equals_repeated_rows(api, rows, data):
    count = data.draw(column(st.integers(0, 4), len(rows["y_true"])).filter(any))
    expanded = {name: repeated(values, count) for name, values in rows.items()}
    assert api.report(**rows, count=count, **EVERYTHING) == api.report(**expanded, **EVERYTHING)


@given(labelled_rows(), st.data())
def test_merged_shards_equal_the_whole(api, rows, data):
    size = data.draw(st.integers(1, 12))
    matrices = [
        api.report(
            **{name: values[start : start + size] for name, values in rows.items()},
            matrix_rows=data.draw(st.sampled_from(["actual", "predicted"])),
            matrix_format=data.draw(st.sampled_from(["dense", "sparse"])),
            normalize="true",
        )["confusion_matrix"]
        for start in range(0, len(rows["y_true"]), size)
    ]
    assert api.report("counts", matrices=matrices, **EVERYTHING) == api.report(**rows, **EVERYTHING)


@given(labelled_rows([list("abc")]))
def test_listing_an_unseen_class_changes_no_score(api, rows):
    plain, listed = (
        api.report(**rows, **EVERYTHING),
        api.report(**rows, **EVERYTHING, labels=[*"zcba"]),
    )
    for section in ("overall", "macro", "micro", "weighted"):
        assert_same(listed[section], plain[section])


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1e290])
def test_the_scale_of_weights_changes_no_score(api, scale):
    rows = {"y_true": [0, 0, 1, 1, 2], "y_pred": [0, 1, 1, 2, 2], "ordinal": True, **EVERYTHING}
    plain = api.report(**rows, sample_weight=[1, 2, 3, 4, 5])
    scaled = api.report(**rows, sample_weight=[scale * weight for weight in range(1, 6)])
    amounts = ("confusion_matrix", "per_class", "top_confusions")
    assert_same(without(scaled, *amounts), without(plain, *amounts))
