"""Comparing models whose rows have several labels, in every form."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import fourfold
from fourfold import cli
from tests.files import delimited
from tests.support import assert_close, assert_same, without

TAGS = ["music", "news", "sport"]
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.random((400, 3)) < 0.5
OLD = TRUTH ^ (RANDOM.random((400, 3)) < 0.2)
# Better on two tags, and far worse on the third.
NEW = TRUTH ^ (RANDOM.random((400, 3)) < [0.01, 0.01, 0.4])
TABLES = {"y_true": TRUTH, "old": OLD, "new": NEW}
LISTS = {name: [[*np.array(TAGS)[row].tolist()] for row in table] for name, table in TABLES.items()}
GATE = [{"score": "per_class.recall", "max_drop": 0.05}]


def in_json(columns):
    models = [{"name": name, "y_pred": columns[name]} for name in ("old", "new")]
    return {"y_true": columns["y_true"], "models": models, "require": GATE}


@pytest.fixture(scope="module")
def expected(api):
    return api.report("compare", **in_json(LISTS))


def test_differences_are_scikit_learns_and_a_tag_can_fail_the_gate(expected):
    [comparison] = expected["comparisons"]
    gains = {each["score"]: each for each in comparison["differences"]}
    for name, score, options in (
        ("overall.subset_accuracy", metrics.accuracy_score, {}),
        ("overall.hamming_loss", metrics.hamming_loss, {}),
        *(
            (f"{average}.f1", metrics.f1_score, {"average": average, "zero_division": 1})
            for average in ("micro", "macro", "weighted", "samples")
        ),
    ):
        gain = score(TRUTH, NEW, **options) - score(TRUTH, OLD, **options)
        assert_close(gains[name]["difference"], gain)
        assert gains[name]["interval"][0] < gain < gains[name]["interval"][1]
    assert (comparison["decided_by"]["score"], comparison["verdict"]) == ("micro.f1", "better")
    assert [check["status"] for check in expected["gate"]["checks"]] == ["pass", "pass", "fail"]


def test_indicators_give_the_same_from_json_arrays_frames_and_a_client(api, server, expected):
    rows = {name: (1 * table).tolist() for name, table in TABLES.items()}
    assert_same(api.report("compare", **in_json(rows), format="indicators", labels=TAGS), expected)
    assert_same(fourfold.compare(**in_json(TABLES), labels=TAGS).to_dict(), expected)
    frames = {name: pd.DataFrame(table, columns=TAGS) for name, table in TABLES.items()}
    frames["new"] = frames["new"][TAGS[::-1]]
    with fourfold.Client(server.url, trust_env=False) as client:
        assert_same(client.compare(**in_json(frames)).to_dict(), expected)
    assert_same(fourfold.compare(**in_json(pd.DataFrame(LISTS))).to_dict(), expected)


def test_files_give_the_same(api, expected, tmp_path):
    joined = {name: ["|".join(row) for row in rows] for name, rows in LISTS.items()}
    form = {"y_pred": ["old", "new"], "separator": "|", "options": {"require": GATE}}
    one_table = delimited({"id": range(400), **joined})
    assert_same(api.file_report(one_table, "compare", **form), expected)

    for name, table in TABLES.items():
        prefix = "true_" if name == "y_true" else "pred_"
        frame = pd.DataFrame(1 * table, columns=[prefix + tag for tag in TAGS])
        frame.sample(frac=1, random_state=0).to_csv(tmp_path / f"{name}.csv", index_label="id")
    files = [str(tmp_path / f"{name}.csv") for name in ("old", "new", "y_true")]
    words = ["compare", *files[:2], "--truth-file", files[2], "--id=id", "--multilabel"]
    words += ["--y-true=true_*", "--y-pred=pred_*", "--format=json"]
    result = CliRunner().invoke(cli.main, [*words, "--options", json.dumps({"require": GATE})])
    assert result.exit_code == 1, result.output
    assert_same(without(json.loads(result.stdout), "source"), expected, 1e-9)


def test_one_hot_rows_are_not_taken_for_tags():
    one_hot = np.eye(3, dtype=int)
    with pytest.raises(fourfold.InputError, match="take the argmax"):
        fourfold.compare(one_hot, {"old": one_hot, "new": one_hot[::-1]})


@pytest.mark.parametrize("more", [{"positive_label": "news"}, {"curves": True}, {"abstain": True}])
def test_an_option_for_one_label_is_refused(api, more):
    assert api.refusal("compare", **in_json(LISTS), **more)["field"] == next(iter(more))


def test_batches_are_not_taken_for_tags():
    batches = [np.array([0, 1, 2]), np.array([2, 1])]
    with pytest.raises(fourfold.InputError, match="If these are batches"):
        fourfold.compare(batches, {"old": batches, "new": batches})
