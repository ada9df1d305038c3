"""Scores as tools write them: in percent, rounded, as a confidence, or in named columns."""

from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics

from tests.files import delimited
from tests.support import assert_close, assert_same, without

RANDOM = np.random.default_rng(0)
LEVELS = ["low", "mid", "high"]
TRUTH = np.arange(30) % 3
CHANCES = 0.75 * RANDOM.dirichlet(np.ones(3), 30) + 0.25 * np.eye(3)[TRUTH]
BINARY = {"y_true": (TRUTH == 0).tolist(), "y_score": CHANCES[:, 0].tolist()}
TAGS = RANDOM.random((30, 3)) < CHANCES + 0.1


@pytest.mark.parametrize("pattern", ["{}", "p{}", "prob_{}", ".pred_{}", "confidence({})"])
@pytest.mark.parametrize("classes", [LEVELS, [0, 1, 2]])
def test_columns_are_matched_by_name_and_never_rank_the_classes(api, pattern, classes):
    names = [pattern.format(label) for label in classes]
    columns = dict(zip(names, CHANCES.T, strict=True))
    file = delimited({"y_true": [classes[code] for code in TRUTH], **columns})
    options = {"ordinal": True, "labels": LEVELS if classes == LEVELS else None}
    kappa = metrics.cohen_kappa_score(TRUTH, CHANCES.argmax(axis=1), weights="quadratic")
    auc = metrics.roc_auc_score(TRUTH, CHANCES, multi_class="ovr")
    for order in list(permutations(names))[1::2]:
        report = api.file_report(file, y_score=list(order), options=options)
        assert_close(
            [report["overall"]["kappa_quadratic"], report["ranking"]["roc_auc"]], [kappa, auc]
        )


def test_names_beat_the_order_of_labels(api):
    columns = {f".pred_{label}": CHANCES[:, code] for code, label in enumerate(LEVELS)}
    file = delimited({"y_true": [LEVELS[code] for code in TRUTH], **columns})
    for labels in (None, sorted(LEVELS)):
        report = api.file_report(file, y_score=".pred_*", options={"labels": labels})
        assert_close(report["calibration"]["log_loss"], metrics.log_loss(TRUTH, CHANCES))
    assert api.file_refusal(file, y_score=".pred_*", options={"ordinal": True})["field"] == "labels"
    # The columns' own names are no classes.
    assert api.file_refusal(file, y_score=".pred_*", options={"labels": list(columns)})


@pytest.mark.parametrize("rows", [BINARY, {"y_true": TRUTH.tolist(), "y_score": CHANCES.tolist()}])
def test_percentages_are_told_their_kind_and_equal_probabilities(api, rows):
    percent = rows | {"y_score": (100 * np.array(rows["y_score"])).tolist()}
    detail = api.refusal(**percent)["detail"]
    assert ('"percent"' in detail, "logit" in detail) == (True, False)
    report = api.report(**percent, score_kind="percent", confidence_level=0.9)
    expected = api.report(**rows, confidence_level=0.9)
    assert_same(without(report, "threshold"), without(expected, "threshold"))


def test_a_percent_threshold_is_in_percent(api):
    rows = {"y_true": [0, 0, 1], "y_score": [10, 30, 70], "score_kind": "percent"}
    assert api.report(**rows, threshold=30)["binary"]["fp"] == 1
    assert api.refusal(**rows, threshold=101)["field"] == "threshold"


def test_rounding_is_clipped_and_only_negative_scores_are_offered_logit(api):
    report = api.report(y_true=[1, 0, 0], y_score=[1.00001, -0.00001, 0.3])
    assert_same(report, api.report(y_true=[1, 0, 0], y_score=[1, 0, 0.3]))
    assert "logit" not in api.refusal(y_true=[1, 0], y_score=[1.01, 0.2])["detail"]
    for scores in ([2.5, -3], [0.3, -0.1], [-0.1, -3]):
        refusal = api.refusal(y_true=[1, 0], y_score=scores)
        assert refusal["remedies"][0]["set"] == {"score_kind": "logit"}
    assert "exponentials" in refusal["detail"]


def test_a_confidence_may_be_a_log_probability(api):
    rows = {"y_true": [1, 0, 1, 0], "y_pred": [1, 0, 0, 0]}
    confidence = [0.95, 0.75, 0.55, 0.65]
    logs = rows | {"y_confidence": np.log(confidence).tolist()}
    refusal = api.refusal(**logs)
    assert "100" not in refusal["detail"]
    [remedy] = refusal["remedies"]
    assert_same(api.report(**logs, **remedy["set"]), api.report(**rows, y_confidence=confidence))
    refusal = api.refusal(y_true=[0, 1], y_score=[[-1, -0.5]] * 2, score_kind="log_probability")
    assert refusal["remedies"][0]["set"] == {"score_kind": "logit"}


@pytest.mark.parametrize("positive", [False, True])
def test_confidence_ranks_like_the_probability_behind_it(api, positive):
    chance = CHANCES[:, 0]
    rows = {"y_true": BINARY["y_true"], "y_pred": (chance >= 0.5).tolist()}
    confidence = np.maximum(chance, 1 - chance).tolist()
    report = api.report(**rows, y_confidence=confidence, positive_label=positive)
    pair = (TRUTH == 0, chance) if positive else (TRUTH != 0, 1 - chance)
    assert_close(report["ranking"]["average_precision"], metrics.average_precision_score(*pair))


def test_each_label_has_its_own_threshold(api):
    cuts = [0.2, 0.4, 0.6]
    expected = metrics.f1_score(TAGS, cuts <= CHANCES, average=None)
    tags = ["|".join(np.array(LEVELS)[row]) for row in TAGS]
    columns = {f"p_{LEVELS[code]}": CHANCES[:, code] for code in (1, 2, 0)}
    file, form = delimited({"y_true": tags, **columns}), {"y_score": "p_*", "separator": "|"}
    options = {"threshold": cuts, "labels": LEVELS}
    report = api.file_report(file, "multilabel", **form, options=options)
    assert_close([entry["f1"] for entry in report["per_class"]], expected)
    refusal = api.file_refusal(file, "multilabel", **form, options={"threshold": cuts})
    assert refusal["field"] == "labels"


def test_a_rule_is_applied_to_each_label(api):
    rows = {
        "y_true": TAGS.astype(int).tolist(),
        "y_score": CHANCES.tolist(),
        "format": "indicators",
    }
    report = api.report("multilabel", **rows, threshold={"maximize": "f1"})
    for entry, truth, scores in zip(report["per_class"], TAGS.T, CHANCES.T, strict=True):
        precision, recall, _ = metrics.precision_recall_curve(truth, scores)
        assert_close(entry["f1"], np.max(2 * precision * recall / (precision + recall + 1e-300)))
    again = api.report("multilabel", **rows, threshold=report["threshold"]["value"])
    assert again["per_class"] == report["per_class"]
    assert api.refusal("multilabel", **rows, threshold=[0.5])["field"] == "threshold"


def scored_file(classes, names):
    columns = dict(zip(names, CHANCES.T, strict=True))
    return delimited({"y_true": [classes[code] for code in TRUTH], **columns})


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["ankle boot", "t-shirt", "Bag"], ["p_ankle_boot", "p_T shirt", "p_bag"]),
        ([10, 2, 0], ["p_10", "p_02", "p_00"]),
        (["07", "12", "003"], ["p_7", "p_12", "p_3"]),
    ],
)
def test_columns_may_spell_their_classes_otherwise(api, classes, names):
    for labels in (None, sorted(classes)):
        report = api.file_report(
            scored_file(classes, names), y_score="p_*", options={"labels": labels}
        )
        assert_close(report["calibration"]["log_loss"], metrics.log_loss(TRUTH, CHANCES))


@pytest.mark.parametrize("labels", [None, ["high", "low", "mid"], [*LEVELS, "top"]])
def test_odd_columns_are_named_and_no_order_is_suggested(api, labels):
    file = scored_file(LEVELS, ["p_lo", "p_mid", "p_high"])
    detail = api.file_refusal(file, y_score="p_*", options={"labels": labels})["detail"]
    assert ('for "low"' in detail, '"p_lo"' in detail, "order" in detail) == (True, True, False)


def test_columns_numbered_from_one_go_by_the_order_of_labels(api):
    file = scored_file([0, 1, 2], ["V1", "V2", "V3"])
    report = api.file_report(file, y_score="V*", options={"labels": [0, 1, 2]})
    assert_close(report["calibration"]["log_loss"], metrics.log_loss(TRUTH, CHANCES))
