"""Slices, comparisons and clusters: the job against the command and scikit-learn, on one file."""

import json
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from tests.deploy.spark import assert_same, command

pytestmark = pytest.mark.deploy

MODELS = ("--y-pred=Old", "--y-pred=new")
NO_DROP = [{"score": "binary.recall", "max_drop": 0.05, "each": "region"}]


@pytest.fixture(scope="module")
def rows():
    """The challenger equals the champion, but for missing half the positives in one region."""
    random, n = np.random.default_rng(0), 30_000
    customer = random.integers(60, size=n)
    y_true = random.integers(2, size=n)
    region = random.choice(["EU", "NA", "Süd"], n)
    logit = random.normal(2 * y_true - 1 + random.normal(size=60)[customer])
    p_old = (1 / (1 + np.exp(-logit))).round(2)
    p_new = np.where((region == "Süd") & (random.random(n) < 0.5), p_old / 4, p_old)
    return {
        "y_true": y_true,
        "late": pa.array(y_true, mask=np.arange(n) % 2 == 0),
        "Old": (p_old >= 0.5).astype(int),
        "new": (p_new >= 0.5).astype(int),
        "gappy": pa.array((p_new >= 0.5).astype(float), mask=random.random(n) < 0.1),
        "p_old": p_old,
        "p_new": p_new,
        "p_single": p_old.astype(np.float32),
        "vector": np.column_stack([1 - p_old, p_old]).tolist(),
        "region": region,
        "customer": customer,
        "day": [date(2024, 1, 1 + each % 2) for each in range(n)],
        "dose": random.choice(np.array([0.1, 2, np.nan], np.float32), n),
    }


@pytest.fixture(scope="module")
def alike(spark, rows, tmp_path_factory):
    """The job's report, once it and the exit status are known to be the command's."""
    folder, table = tmp_path_factory.mktemp("release"), pa.table(rows)
    pa.parquet.write_table(table, folder / "rows.parquet")
    pa.csv.write_csv(table.drop_columns("vector"), folder / "rows.csv")

    def report(job, *flags, form="parquet", tolerance=1e-9, **options):
        path = folder / f"rows.{form}"
        expected = command(path, *flags, job=job, **options)
        reply = spark.job(f"--format={form}", *flags, source=path, **options)
        assert "error" not in reply, reply
        assert reply["status"] == expected.exit_code
        assert_same(reply["result"], json.loads(expected.stdout), tolerance)
        return reply["result"]

    return report


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_a_drop_in_one_region_fails_the_gate(alike, rows, form):
    report = alike(
        "compare", *MODELS, "--slices=region", form=form, require=NO_DROP, decide_by="recall"
    )
    assert report["gate"]["status"] == "fail"
    groups = report["comparisons"][0]["slices"][0]["groups"]
    assert [group["value"] for group in groups] == ["EU", "NA", "Süd"]
    for group in groups:
        own = rows["region"] == group["value"]
        old, new = (recall_score(rows["y_true"][own], rows[name][own]) for name in ("Old", "new"))
        assert group["difference"] == pytest.approx(new - old)


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_slices_keep_their_type(alike, form):
    slices = ["--slices=day", "--slices=dose", "--slices=y_true"]
    alike("evaluate", "--y-pred=Old", *slices, form=form, confidence_level=0.95)


@pytest.mark.parametrize("policy", ["wrong", "drop"])
def test_a_challenger_may_lack_answers(alike, rows, policy):
    report = alike("compare", *MODELS, "--y-pred=gappy", missing_prediction=policy)
    assert report["reports"][2]["row_counts"]["missing_prediction"] == rows["gappy"].null_count


def test_scores_are_compared_exactly(alike, rows):
    flags = ["--y-score=p_old", "--y-score=p_new", "--slices=region"]
    report = alike("compare", *flags, decide_by="roc_auc", threshold=0.3)
    old, new = (roc_auc_score(rows["y_true"], rows[name]) for name in ("p_old", "p_new"))
    differences = {d["score"]: d["difference"] for d in report["comparisons"][0]["differences"]}
    assert differences["ranking.roc_auc"] == pytest.approx(new - old)


@pytest.mark.parametrize(("name", "tolerance"), [("vector", 1e-9), ("p_single", 1e-5)])
def test_scores_may_have_other_types(alike, name, tolerance):
    alike("evaluate", f"--y-score={name}", tolerance=tolerance, threshold=0.7)


@pytest.mark.parametrize(
    ("job", "flags"), [("compare", MODELS), ("evaluate", ["--y-score=p_old", "--slices=region"])]
)
def test_clusters_give_the_command_s_intervals(alike, job, flags):
    alike(job, *flags, "--cluster=customer", confidence_level=0.95)


def test_labels_and_scores_do_not_mix_in_a_comparison(spark):
    spark.table("SELECT id y_true, id old, id new, id / 2 p FROM range(2)")
    assert "It is unclear which" in spark.job(*MODELS, "--y-score=p")["error"]


def test_typed_text_is_not_read_as_a_csv_would_be(spark, tmp_path):
    columns = {
        "y_true": ["NA", "1", "1", "", None, "NA"],
        "y_pred": ["NA", "1", "", "1", "1", None],
        "site": ["1", "01", "", None, "1", "NULL"],
    }
    pa.parquet.write_table(pa.table(columns), path := tmp_path / "rows.parquet")
    options = {"missing_truth": "drop", "missing_prediction": "wrong", "accept": ["similar_labels"]}
    report = spark.report("--format=parquet", "--slices=site", source=path, **options)
    assert_same(report, json.loads(command(path, "--slices=site", **options).stdout))
    assert (report["n"], report["overall"]["accuracy"]) == (4, 0.5)


@pytest.mark.parametrize("how", ["drop", "estimate"])
def test_alerts_count_the_rows_without_a_label(alike, rows, how):
    flags = ["--y-true=late", "--y-score=p_old", *["--strata=region"] * (how == "estimate")]
    require = [{"score": "alerts", "max": 10_000}]
    report = alike("evaluate", *flags, missing_truth=how, require=require)
    assert report["traffic"]["alerts"] == rows["Old"].sum()
    assert report["gate"]["status"] == "fail"
    rule = {"maximize": "recall", "subject_to": {"alerts": {"max": 10_000}}}
    report = alike("evaluate", *flags, missing_truth=how, require=require, threshold=rule)
    assert report["traffic"]["alerts"] == (rows["p_old"] >= report["threshold"]["value"]).sum()
    assert report["gate"]["status"] == "pass"


def test_a_check_on_precision_beside_a_prevalence_must_name_its_section(spark):
    spark.table("SELECT id y_true, id y_pred FROM range(2)")
    reply = spark.job(prevalence=0.01, require=[{"score": "precision", "min": 0.9}])
    assert "at_prevalence.precision" in reply["error"]
