"""Laws that every option obeys, together with all the others."""

import json
from collections import Counter
from functools import cache
from math import inf

import numpy as np
import pytest

import fourfold
from fourfold.metrics.registry import SECTIONS
from fourfold.readers.fields import columns_of, with_columns
from fourfold.schemas.options import Options
from fourfold.schemas.roles import ROLES
from tests.laws.drawing import (
    ALSO_DRAWN,
    DRAWERS,
    EXCUSED,
    draw,
    draw_rule,
    encode,
    is_refusal,
    outcome,
)
from tests.laws.tables import as_table, saved
from tests.support import assert_close, assert_same, leaves

SEEDS = range(84)


@cache
def answered(seed):
    request = draw(seed, nested=True)
    return request, request.run()


def plain(reply, *left_out):
    """A reply or a refusal, less what names its source and any of these keys at any depth."""
    if is_refusal(reply):
        return {"refused": reply.code}
    found = leaves(reply if isinstance(reply, dict) else reply.to_dict())
    left_out = {"source", "place", *left_out}
    return {path: value for path, value in found.items() if left_out.isdisjoint(path.split("."))}


def test_every_option_and_column_is_drawn_or_excused():
    assert (
        DRAWERS.keys() | ALSO_DRAWN | EXCUSED.keys() == Options.model_fields.keys() | ROLES.keys()
    )
    uses = Counter()
    for request, reply in map(answered, SEEDS):
        if not is_refusal(reply):
            uses.update([*request.fields(), *request.models[0]])
    assert [name for name in (*DRAWERS, *ALSO_DRAWN) if uses[name] < 2] == []
    assert uses["y_true"] > 0.85 * len(SEEDS)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_way_in_does_not_matter(seed, server, http, tmp_path):
    request, reply = answered(seed)
    job, fields = request.job, request.fields()
    table, named = as_table(fields)
    way = ("json", "client", "saved", "saved", "csv", "csv", "parquet")[seed % 7]
    if way == "json":
        response = http.post(job, **fields)
        other = response.json()
        if response.status_code != 200:
            other = fourfold.InputError(http.refused(response)["code"], "Refused.")
    elif way == "client":
        with fourfold.Client(server.url, trust_env=False) as client:
            other = outcome(job, fields, client)
    elif way == "saved":
        (tmp_path / "body.json").write_text(json.dumps(fields))
        other = outcome(job, {"data": tmp_path / "body.json"})
    elif way == "csv":
        table = {name: [*values, values[0]] for name, values in table.items()}
        table["split"] = ["test"] * len(request) + ["train"]
        path = saved(tmp_path, "rows.csv", table)
        other = outcome(job, named | {"data": path, "where": {"split": "test"}})
    else:
        other = outcome(job, named | {"data": saved(tmp_path, "rows.parquet", table)})
    # A file's message names a line, where JSON's names an index.
    left_out = ["message"] if "accept" in fields else []
    assert_same(plain(other, *left_out), plain(reply, *left_out), 1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_rows_does_not_matter(seed):
    request, reply = answered(seed)
    order, fields = np.random.default_rng(seed).permutation(len(request)), request.fields()
    shuffled = {path: [rows[at] for at in order] for path, rows in columns_of(fields).items()}
    other = outcome(request.job, with_columns(fields, shuffled))
    left_out = ["mistakes", "regressions", *(["message"] if "accept" in fields else [])]
    assert_same(plain(other, *left_out), plain(reply, *left_out), 1e-6)
    if "mistakes" in fields and "flatten" not in fields and not is_refusal(reply):
        for one, two in zip(reply.models(), other.models(), strict=True):
            assert {order[each.id] for each in two.mistakes} == {each.id for each in one.mistakes}


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_a_models_encoding_does_not_matter(seed):
    output = ("columns", "columns", "named scores", "score", "confidence")[seed % 5]
    shape = {"output": output, "without": ["score_kind"]}
    if output != "columns":
        shape |= {
            "job": ("evaluate", "compare")[seed % 2],
            "classes": 2 if output == "score" else 3,
        }
    reply = draw(seed, **shape).run()
    # These are in the scores' own units. A dropped row's worst score depends on them too.
    left_out = (
        "threshold",
        "thresholds",
        "mean_score",
        "mistakes",
        "regressions",
        "message",
        "reason",
    )
    for kind in ["log_probability"] if output == "confidence" else ["percent", "logit"]:
        request = draw(seed, **shape)
        encode(request, kind)
        assert_same(plain(request.run(), *left_out), plain(reply, *left_out), 1e-6)


# What each of these changes, wherever a report has it. Every other option changes something.
CONCERNS = {
    "sample_weight": ["overall", "macro", "ranking", "calibration", "decision_curve", "slices"],
    "count": ["n", "overall", "macro", "ranking", "calibration", "traffic", "slices"],
    "prevalence": ["at_prevalence", "decision_curve"],
    "beta": ["macro", "per_class", "binary", "slices"],
    "scores": ["macro", "per_class", "binary", "slices"],
    "ordinal": ["overall", "slices"],
    "costs": ["overall", "slices"],
    "top_k": ["ranking", "slices"],
    "recall_at_fpr": ["ranking", "slices"],
    "decision_curve": ["decision_curve", "slices"],
    "bins": ["calibration"],
}
MAY_CHANGE_NOTHING = {
    "zero_division": "No score need be undefined.",
    "cluster": "Clusters whose rows are unlike widen nothing, and a fitted score has no interval.",
    "labels": "It may list the classes in their usual order.",
    "positive_label": "It may name the usual one.",
    "date_order": "Dates in ISO 8601 need none.",
    "format": "It may go without saying.",
    "multilabel": "It may go without saying.",
    "missing_prediction": "The rows without an answer may be those without a label.",
    "accept": "In a few rows, there may be no doubt to accept.",
}


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_an_accepted_option_has_its_effect_on_every_section_that_it_concerns(seed):
    request = (
        draw(seed, "prevalence", "decision_curve", rows=150)
        if seed % 4 == 0
        else draw(seed, rows=150, nested=True)
    )
    if is_refusal(reply := request.run()):
        return
    for name in (request.columns | request.options).keys() - MAY_CHANGE_NOTHING:
        if is_refusal(other := request.run(**{name: None})):
            continue
        assert other != reply, name
        report, changed = (each.models()[-1].to_dict() for each in (reply, other))
        for section in report.keys() & CONCERNS.get(name, ()):
            assert report[section] != changed.get(section), (name, section)


@pytest.mark.parametrize("seed", SEEDS)
def test_scores_lie_in_their_range_and_their_interval(seed):
    _, reply = answered(seed)
    for report in () if is_refusal(reply) else reply.models():
        numbers = report.metrics(intervals=bool(report.intervals))
        for section, scores in SECTIONS.items():
            for score in scores:
                key = f"{section}.{score.name}"
                ends = [numbers.get(key + end) for end in ("_low", "", "_high")]
                known = [score.low, *(end for end in ends if end is not None), score.high]
                assert known == sorted(known), key


@pytest.mark.parametrize("seed", SEEDS)
def test_a_chosen_threshold_keeps_its_bounds_and_gives_the_same_report_again(seed):
    shape = {"job": "evaluate", "output": "score", "classes": 2, "rows": 150}
    wanted = ["missing_truth", "strata"] if seed % 3 else ["strata"]
    request = draw(seed, *wanted, **shape, without=["threshold", "require"])
    # Rows that share a count are labelled together, which can look like more than chance.
    request.options["accept"] = ["labels_not_random"]
    rule = draw_rule(request)
    if is_refusal(chosen := request.run(threshold=rule)):
        assert chosen.code == "impossible_rule" or rule.get("guarantee"), chosen
        return
    bounds = [
        {"score": name, "by": "value"} | ends for name, ends in rule.get("subject_to", {}).items()
    ]
    checks = [
        check | {"score": check["score"].replace("precision", "binary.precision")}
        for check in bounds
    ]
    again = request.run(threshold=chosen.threshold.value, require=checks or None)
    for check in again.gate.checks if checks else ():
        assert (check.min or 0) - 1e-9 <= check.value <= (check.max or inf) + 1e-9
    # A fitted score has no interval, and a rule adds the scores that it names.
    left_out = (
        "threshold",
        "gate",
        "findings",
        "intervals",
        "interval",
        "surest",
        "ratio_interval",
        "confidence_level",
    )
    expected = plain(again, *left_out)
    assert_same(
        {path: value for path, value in plain(chosen).items() if path in expected}, expected, 1e-9
    )

    fields = request.fields()
    scores = np.array(fields["y_score"], float)
    is_counted = np.array([label != "pad" and label != -100 for label in fields["y_true"]])
    if fields.get("missing_truth") == "estimate_from_test_set":
        is_counted = np.array([label is None for label in fields["y_true"]])
    amounts = fields.get("count", np.ones(len(scores)))
    if not chosen.traffic:
        amounts = fields.get("sample_weight", amounts)
    flagged = np.sum(amounts, where=is_counted & (scores >= chosen.threshold.value))
    [check] = request.run(threshold=rule, require=[{"score": "alerts", "max": 1}]).gate.checks
    assert_close(check.value, flagged, 1e-9)


# What a document shows of each option that asks for something.
SHOWN = {
    "require": "Gate",
    "slices": "Groups by",
    "reference": "the reference",
    "cross": "site × shop",
    "features": "eak spot",
    "beta": "F-beta",
    "scores": "Jaccard",
    "ordinal": "Linear kappa",
    "costs": "Total cost",
    "prevalence": "At a prevalence of",
    "top_k": "Top 2",
    "decision_curve": "Decision curve",
    "recall_at_fpr": "Recall at 20% FPR",
    "mistakes": "istakes",
    "confidence_level": "90% intervals",
    "curves": "Curves",
    "raters": "one more rater",
    "entities": "Entities",
    "abstain": "answer",
    "bins": "ECE",
    "missing_truth": "labelled row",
}


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_whatever_was_asked_for_shows_in_text_markdown_and_html(seed):
    request = draw(seed, rows=150, without=["threshold"], nested=True)
    if is_refusal(reply := request.run()):
        return
    for document in (" ".join(reply.to_text().split()), reply.to_markdown(), reply.to_html()):
        assert [
            name for name, words in SHOWN.items() if request.has(name) and words not in document
        ] == []
