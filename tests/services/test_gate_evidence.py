"""A gate passes only on evidence: what is missing never counts in a model's favour."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn import metrics

import fourfold
from tests.services.test_compare import named
from tests.support import SEEDS, assert_close, assert_same, codes, without

ROWS = 600
RECALL = {"score": "recall", "max_drop": 0.01}


def outcomes(report):
    return [(check["status"], check.get("cause")) for check in report["gate"]["checks"]]


def lets_through(reply):
    """Even with `--on-inconclusive pass`."""
    return reply.passed or reply.gate.lacks_only_rows


CHECKS = {
    "binary": [
        {"score": "recall", "max_drop": 0.02},
        {"score": "precision", "max_drop": 0.02},
        {"score": "fpr", "max_drop": 0.02, "each": "region"},
        {"score": "f1", "max_drop": 0.02, "each": "region", "min_support": 30},
        {"score": "mcc", "min": 0.7},
        {"score": "macro.f1", "min": 0.85, "by": "value"},
        {"score": "fp", "max": 30},
        {"score": "cost", "max_drop": 10},
        {"score": "recall", "max_gap": 0.1, "each": "region"},
        {"score": "selection_rate", "min_ratio": 0.95, "each": "region", "by": "value"},
        {"score": "alerts", "max": 250},
    ],
    "scores": [
        {"score": "auc", "max_drop": 0.01},
        {"score": "log_loss", "max_drop": 0.01},
        {"score": "average_precision", "min": 0.95},
        {"score": "recall", "max_drop": 0.02, "each": "region"},
    ],
    "multiclass": [
        {"score": "accuracy", "max_drop": 0.02},
        {"score": "balanced_accuracy", "min": 0.85, "each": "region"},
        {"score": "per_class.recall", "max_drop": 0.02},
        {"score": "per_class.precision", "label": 1, "max_drop": 0.02},
        {"score": "macro.precision", "min": 0.85},
    ],
}


def draw_release(random, job, extra):
    """The challenger is worse, and much worse in the south."""
    classes = 3 if job == "multiclass" else 2
    rows = pd.DataFrame({"id": range(ROWS), "y_true": random.integers(classes, size=ROWS)})
    rows["region"] = random.choice(["north", "south", "west"], ROWS)
    rows["count"], rows["sample_weight"] = random.integers(1, 4, ROWS), random.uniform(1, 2, ROWS)
    rows["cluster"] = random.integers(200, size=ROWS)
    for name, errors in (("old", 0.05), ("new", np.where(rows.region == "south", 0.5, 0.15))):
        rows[name] = (rows.y_true + (random.random(ROWS) < errors)) % classes
        if job == "scores":
            rows[name] = 0.5 * rows[name] + random.uniform(0.01, 0.49, ROWS)
    return rows[["id", "y_true", "region", "old", "new", *filter(None, [extra])]]


def gated(rows, answers, job, options, reverse=False):
    field = "y_score" if job == "scores" else "y_pred"
    files = [rows[["id", "old"]], answers[["id", "new"]]]
    models = [{"name": name, field: name} for name in ("old", "new")]
    if reverse:
        files, models = files[::-1], models[::-1]
    truth = rows.drop(columns=["old", "new"])
    tables = {"data": files, "truth_file": truth, "id": "id", "slices": ["region"]}
    return fourfold.compare(models=models, champion="old", **tables, **options)


@settings(max_examples=40)
@given(
    random=SEEDS,
    job=st.sampled_from(["binary", "binary", "scores", "multiclass"]),
    extra=st.sampled_from([None, "count", "sample_weight", "cluster"]),
    missing=st.sampled_from(["drop", "wrong"]),
    damage=st.sampled_from(["blank", "junk", "leave out"]),
    where=st.sampled_from(["mistakes", "some mistakes", "right rows", "a group", "a class", "any"]),
)
def test_no_damage_lets_a_failing_model_through(random, job, extra, missing, damage, where):
    rows = draw_release(random, job, extra)
    options = {
        "require": [random.choice(CHECKS[job])],
        "missing_prediction": "drop" if job == "scores" else missing,
        "reference": {"region": "north"},
        **({extra: extra} if extra else {}),
        **({"positive_label": 1, "costs": {"fp": 1, "fn": 3}} if job != "multiclass" else {}),
    }
    if job != "scores":
        options |= {"labels": "y_true", "accept": ["labels_disjoint"]}
    assume(gated(rows, rows, job, options).gate.status == "fail")

    is_wrong, by_chance = rows.new.round() != rows.y_true, random.random(ROWS)
    hit = {
        "mistakes": is_wrong,
        "some mistakes": is_wrong & (by_chance < 0.7),
        "right rows": ~is_wrong & (rows.region == "north") & (by_chance < 0.5),
        "a group": rows.region == "south",
        "a class": rows.y_true == random.integers(2),
        "any": by_chance < 0.9,
    }[where]
    junk = 7 if damage == "junk" and job != "scores" else None
    answers = rows[~hit] if damage == "leave out" else rows.assign(new=rows.new.mask(hit, junk))
    reply = gated(rows, answers, job, options)
    assert not lets_through(reply)
    assert "cannot be judged with" not in str(reply.gate)
    assert reply.reports[1].gate == reply.gate

    shuffled = [each.sample(frac=1, random_state=random) for each in (rows, answers)]
    again = gated(*shuffled, job, options, reverse=True)
    assert_same(without(again.to_dict(), "source"), without(reply.to_dict(), "source"), 1e-7)


WEEKS = {
    "y_true": [1, 0, None, None],
    "y_pred": [1, 0, 0, 1],
    "count": [50, 50, 100, 0],
    "slices": {"week": ["w1", "w1", "w2", "never sent"]},
    "missing_truth": "drop",
}


@pytest.mark.parametrize("score", ["recall", "fp", "per_class.recall", "accuracy", "macro.f1"])
def test_a_week_whose_labels_never_came_stays_and_blocks_the_gate(api, score):
    check = {"score": score, "each": "week", "max" if score == "fp" else "min": 1}
    report = api.report(**WEEKS, require=[check])
    first, second = report["slices"][0]["groups"]
    assert (first["n"], second["n"], second["binary"]["recall"]) == (100, 0, None)
    assert second["row_counts"]["missing_truth"] == 100
    assert outcomes(report)[-1] == ("inconclusive", "no_rows")
    assert api.report(**WEEKS, require=[check | {"min_support": 1}])["gate"]["status"] == "pass"


@settings(max_examples=50)
@given(
    output=st.sampled_from(["labels", "scores", "columns", "confidence", "tags", "tag scores"]),
    extras=st.sets(st.sampled_from(["sample_weight", "cluster", "reference", "buckets", "costs"])),
    compares=st.booleans(),
    format=st.sampled_from(["html", "markdown"]),
)
def test_an_emptied_group_goes_with_any_option(api, output, extras, compares, format):
    truth, days = [0, 1, 2, 1, None, None], ["2026-01-05"] * 4 + ["2026-01-01"] * 2
    chances = [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.1, 0.2, 0.7]] * 2
    binary, tags = [0, 1, 0, 1, None, None], [[1, 0, 0], [0, 1, 1]] * 2 + [None] * 2
    y_true, model = {
        "labels": (truth, {"y_pred": [0, 1, 2] * 2}),
        "scores": (binary, {"y_score": [0.1, 0.7, 0.6] * 2}),
        "columns": (truth, {"y_score": chances}),
        "confidence": (binary, {"y_pred": [0, 1, 1] * 2, "y_confidence": [0.9, 0.7, 0.6] * 2}),
        "tags": (tags, {"y_pred": [[1, 0, 0]] * 6, "format": "indicators"}),
        "tag scores": (tags, {"y_score": chances, "format": "indicators"}),
    }[output]
    options = {
        "sample_weight": [1, 2, 3, 1, 2, 3],
        "cluster": [1, 1, 2, 3, 4, 4],
        "reference": {"day": days[0]},
        "buckets": {"day": "day"},
        "costs": {"fn": [1, 2, 3, 4, 5, 6]},
    }
    score = "subset_accuracy" if y_true is tags else "accuracy"
    request = {name: options[name] for name in extras if name != "costs" or y_true is binary}
    request |= {"y_true": y_true, "slices": {"day": days}, "missing_truth": "drop"}
    request |= {"confidence_level": 0.9, "require": [{"score": score, "min": 0.1, "each": "day"}]}
    job = "multilabel" if y_true is tags else "compare" if compares else "evaluate"
    request |= {"models": named(old=model, new=model)} if job == "compare" else model
    assert outcomes(api.report(job, **request))[0] == ("inconclusive", "no_rows")
    assert "No row was scored" in api.rendered(format, job, **request)


def skipping(old, new, **options):
    """1,000 of the 4,000 positives are hard."""
    models = named(old={"y_pred": [1, old, 0]}, new={"y_pred": [1, new, 0]})
    rows = {"y_true": [1, 1, 0], "count": [3000, 1000, 4000], "models": models}
    return rows | {"missing_prediction": "drop", "require": [RECALL]} | options


def test_a_challenger_is_judged_on_the_rows_that_it_alone_skipped(api):
    reply = api.report("compare", **skipping(1, None))
    assert outcomes(reply) == [("inconclusive", "unanswered")]
    assert "fails at -0.25" in reply["gate"]["checks"][0]["reason"]
    for old, new in ((None, None), (None, 0), (0, None)):
        assert outcomes(api.report("compare", **skipping(old, new))) == [("pass", None)]


def test_one_challengers_skipping_does_not_shelter_another(api):
    request = skipping(1, 0)
    request["models"] += named(shy={"y_pred": [1, None, 0]})
    assert outcomes(api.report("compare", **request)) == [("inconclusive", "unanswered")] * 2


def test_a_class_whose_rows_were_all_skipped_is_still_checked(api):
    rows = {"y_true": [*"abc"], "y_pred": ["a", "b", None], "missing_prediction": "drop"}
    gate = api.report(**rows, require=[{"score": "per_class.recall", "min": 0.9}])["gate"]
    assert [(c["label"], c.get("cause")) for c in gate["checks"]] == [
        ("a", None),
        ("b", None),
        ("c", "unanswered"),
    ]


@pytest.mark.parametrize(
    ("job", "rows", "check", "worst"),
    [
        (
            "evaluate",
            {"y_true": [0, 0, 1, 1], "y_score": [0.2, 0.3, 0.9, None]},
            {"score": "auc"},
            metrics.roc_auc_score([0, 0, 1, 1], [0.2, 0.3, 0.9, 0]),
        ),
        (
            "evaluate",
            {"y_true": [0, 1, 2, 1], "y_pred": [0, 1, 2, None], "ordinal": True},
            {"score": "kappa_linear"},
            metrics.cohen_kappa_score([0, 1, 2, 1], [0, 1, 2, 2], weights="linear"),
        ),
        (
            "multilabel",
            {"y_true": [["a"], ["b"], ["a", "b"]], "y_pred": [["a"], ["b"], None]},
            {"score": "micro.recall"},
            2 / 4,
        ),
    ],
)
def test_one_model_is_judged_with_its_dropped_rows_as_mistakes(api, job, rows, check, worst):
    def judged(bound):
        return api.report(job, **rows, missing_prediction="drop", require=[check | {"min": bound}])

    assert outcomes(judged(worst - 1e-9)) == [("pass", None)]
    assert outcomes(judged(worst + 1e-9)) == [("inconclusive", "unanswered")]


def test_dropped_rows_that_cannot_be_weighed_are_no_evidence(api):
    rows = {"y_true": [1, 0, 1], "y_pred": [1, 0, None], "sample_weight": [1, 1, None]}
    report = api.report(**rows, missing_prediction="drop", require=[{"score": "f1", "min": 0.5}])
    assert outcomes(report) == [("inconclusive", "unanswered")]
    assert "sample_weight" in report["gate"]["checks"][0]["reason"]


@pytest.mark.parametrize("answer", [None, "junk"])
@pytest.mark.parametrize("missing", ["drop", "wrong"])
@pytest.mark.parametrize(
    "check",
    [
        {"score": "per_class.precision", "label": "c", "min": 0.9},
        {"score": "per_class.precision", "min": 0.9},
        {"score": "per_class.fpr", "label": "c", "max": 0.02},
        {"score": "weighted.precision", "min": 0.99},
    ],
)
def test_blanking_false_alarms_among_three_classes_is_no_evidence(api, answer, missing, check):
    def status(last):
        rows = {"y_true": [*"abcb"], "y_pred": [*"abc", last], "count": [9000, 5000, 500, 500]}
        return api.report(**rows, missing_prediction=missing, require=[check])["gate"]["status"]

    assert (status("c"), status("b")) == ("fail", "pass")
    assert status(answer) != "pass"


@pytest.mark.parametrize("missing", ["drop", "wrong"])
def test_blanking_false_tags_is_no_evidence(api, missing):
    rows = {"y_true": [["a"], ["b"], ["b"]], "y_pred": [["a"], ["b"], None], "count": [5, 5, 90]}
    check = {"score": "micro.precision", "min": 0.9}
    report = api.report("multilabel", **rows, missing_prediction=missing, require=[check])
    assert "fails at 0.1." in report["gate"]["checks"][0]["reason"]


def test_a_stand_in_answer_brings_no_new_class_to_a_group(api):
    rows = {"y_true": [*"abcbcb"], "y_pred": [*"abcbc", None], "count": [900, *[50] * 4, 1]}
    rows |= {"slices": {"g": [*"xxxyyy"]}, "missing_prediction": "drop"}
    require = [{"score": name, "min": 0.9, "each": "g"} for name in ("macro.f1", "per_class.f1")]
    assert api.report(**rows, require=require)["gate"]["status"] == "pass"


def test_a_listed_class_is_a_real_answer_even_if_no_row_has_it(api):
    rows = {"y_true": [*"aab"], "y_pred": [*"acb"], "count": [90, 10, 3]}
    rows["require"] = [{"score": "per_class.precision", "label": "b", "min": 0.9}]
    assert outcomes(api.report(**rows)) == [("inconclusive", "unanswered")]
    assert outcomes(api.report(**rows, labels=[*"abc"])) == [("pass", None)]


@pytest.mark.parametrize("new", [0, None])
def test_the_champions_gaps_do_not_excuse_a_miss_of_a_fixed_bound(api, new):
    request = skipping(None, new, require=[{"score": "recall", "min": 0.9}])
    assert "fails at 0.75" in api.report("compare", **request)["gate"]["checks"][0]["reason"]


@pytest.mark.parametrize(
    "check", [{"score": "fpr"}, {"score": "selection_rate"}, {"score": "alerts", "max": 60}]
)
def test_min_support_counts_the_rows_that_the_score_rests_on(api, check):
    rows = {"y_true": [1, 0, 0], "y_pred": [1, 0, 1], "count": [50, 500, 90]}
    require = [{"max": 0.2} | check | {"each": "g", "min_support": n} for n in (90, 91)]
    report = api.report(**rows, slices={"g": [*"aab"]}, require=require)
    assert [status for status, _ in outcomes(report)] == ["pass", "fail", "pass", "skipped"]


def test_a_least_ratio_is_refused_where_lower_is_better(api):
    rows = {"y_true": [1, 0], "y_pred": [1, 0], "slices": {"g": [*"ab"]}, "reference": {"g": "a"}}
    refusal = api.refusal(**rows, require=[{"score": "fpr", "min_ratio": 0.8, "each": "g"}])
    assert "max_gap" in refusal["detail"]


def test_a_third_true_class_does_not_excuse_unanswered_negatives(api):
    models = named(old={"y_pred": ["x", "ok", "x", "ok"]}, new={"y_pred": ["x", None, None, None]})
    reply = api.report(
        "compare",
        y_true=["x", "ok", "ok", "unsure"],
        count=[3000, 5700, 300, 1],
        models=models,
        positive_label="x",
        missing_prediction="wrong",
        require=[RECALL, {"score": "fpr", "max_drop": 0.01}],
    )
    assert outcomes(reply) == [("pass", None), ("inconclusive", "unanswered")]


@pytest.mark.parametrize(
    ("y_true", "y_pred", "check", "cause"),
    [
        ([0, 0], [0, 0], {"score": "recall"}, "few_rows"),
        ([0, 0], [0, 0], {"score": "precision"}, "few_rows"),
        ([0, 0], [0, 0], {"score": "macro.f1"}, "few_rows"),
        ([0, 0], [0, 0], {"score": "balanced_accuracy"}, "few_rows"),
        ([0, 1], [0, 1], {"score": "recall"}, "few_rows"),
        ([0, 1], [0, 0], {"score": "precision"}, "undefined"),
        ([1, 1], [0, 0], {"score": "precision"}, "undefined"),
        ([0, 1], [0, 0], {"score": "mcc"}, "undefined"),
        ([0, 1], [0, 1], {"score": "lift"}, "no_interval"),
    ],
)
def test_only_a_want_of_rows_may_be_forgiven(y_true, y_pred, check, cause):
    gate = fourfold.evaluate(
        y_true, y_pred, confidence_level=0.9, require=[check | {"min": 0.9}]
    ).gate
    assert (gate.checks[0].cause, gate.lacks_only_rows) == (cause, cause == "few_rows")


def test_a_fitted_score_can_fail_but_not_pass(api):
    rows = {"y_true": [1, 0, 1, 0], "y_score": [0.8, 0.8, 0.2, 0.2], "count": [30, 70, 30, 70]}
    require = [{"score": "f1", "min": bound} for bound in (0.9, 0.1)]
    report = api.report(**rows, threshold={"maximize": "f1"}, confidence_level=0.9, require=require)
    assert outcomes(report) == [("fail", None), ("inconclusive", "fitted_threshold")]


def test_a_group_of_one_class_takes_no_part_in_the_gap_of_macro_f1(api):
    rows = {
        "y_true": [0, 0, 1, 1, 0, 1],
        "y_pred": [0, 0, 1, 0, 0, 0],
        "slices": {"g": [*"abbbcc"]},
    }
    report = api.report(**rows, reference={"g": "b"})
    [gap] = (each for each in report["slices"][0]["gaps"] if each["score"] == "macro.f1")
    assert (gap["lowest"], gap["highest"]) == ("c", "b")
    assert_close(gap["difference"], 2 / 3 - 1 / 3)
    against = report["slices"][0]["groups"][0]["against_reference"]
    assert next(each for each in against if each["score"] == "macro.f1")["difference"] is None
    assert "one_class" in codes(report)


def test_a_challengers_own_gate_holds_its_checks_against_the_champion():
    request = skipping(1, 0, require=[RECALL, {"score": "fpr", "max": 0.1}])
    request["models"] += named(good={"y_pred": [1, 1, 0]})
    reply = fourfold.compare(**request)
    assert (reply.passed, [each.passed for each in reply.reports]) == (False, [True, False, True])


def test_an_ignored_label_that_is_predicted_gets_advice_that_finds_the_false_alarms(api):
    rows = {"y_true": ["PER", "LOC", "O", "O"], "y_pred": ["PER", "PER", "PER", "O"]}
    rows["count"] = [4, 1, 2, 9]
    report = api.report(**rows, ignore_labels=["O"])
    assert (codes(report)[0], report["micro"]["precision"]) == ("ignored_class", 4 / 5)
    assert api.report(**rows, labels=["PER", "LOC"])["micro"]["precision"] == 4 / 7
    padded = api.report(y_true=[0, 1, -100], y_pred=[0, 1, 1], ignore_labels=[-100])
    assert "ignored_class" not in codes(padded)
