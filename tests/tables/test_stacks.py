"""Several files as one table."""

import pandas as pd
import pytest

import fourfold
from tests.files import parquet

FOLDS = {
    "fold1.csv": "y_true,y_pred,w\n1,1,2\n0,0,1\n",
    "fold2.tsv": "W\ty_pred\tY_true\n0.5\t0\t1\n1\t0\t0\n",
}
FRAMES = [
    pd.DataFrame({"y_true": [1, 0], "y_pred": [1, 0], "w": [2, 1]}),
    pd.DataFrame({"w": [0.5, 1], "y_pred": [0, 0], "y_true": [1, 0]}),
]


def accuracy_by_file(report):
    return {g["value"]: g["overall"]["accuracy"] for g in report["slices"][0]["groups"]}


@pytest.mark.parametrize(
    "files",
    [
        FOLDS,
        {f"fold{at}.parquet": parquet(each.to_dict("list")) for at, each in enumerate(FRAMES, 1)},
        {
            "fold1.json": FRAMES[0].to_json(orient="records"),
            "fold2.parquet": parquet(FRAMES[1].to_dict("list")),
        },
    ],
    ids=["text", "parquet", "json and parquet"],
)
def test_rows_are_stacked_and_columns_matched_by_name(api, files):
    report = api.file_report(files, slices="file", sample_weight="w")
    assert report["confusion_matrix"]["counts"] == [[2, 0], [0.5, 2]]
    assert accuracy_by_file(report) == {"fold1": 1, "fold2": pytest.approx(2 / 3)}
    assert api.upload(files).json()["source"]["files"] == list(files)


def test_a_folder_of_text_files_has_its_partitions_as_columns(tmp_path):
    for seed, (name, text) in enumerate(FOLDS.items()):
        (tmp_path / f"seed={seed}").mkdir()
        (tmp_path / f"seed={seed}" / name).write_text(text)
    report = fourfold.evaluate(data=tmp_path, slices=["seed"]).to_dict()
    assert accuracy_by_file(report) == {0: 1, 1: 0.5}
    assert fourfold.evaluate(data=tmp_path, where={"file": "fold2"}).overall.accuracy == 0.5


def test_frames_are_stacked_too():
    report = fourfold.evaluate(data=FRAMES, slices=["file"]).to_dict()
    assert accuracy_by_file(report) == {"table 1": 1, "table 2": 0.5}


def test_a_column_named_file_is_the_tables_own(api):
    files = {"a.csv": "y_true,y_pred,file\n1,1,x\n", "b.csv": "y_true,y_pred,file\n1,0,y\n"}
    assert accuracy_by_file(api.file_report(files, slices="file")) == {"x": 1, "y": 0}


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("y_true\n1\n", '"y_pred"'),
        ("y_true,y_pred\nyes,no\n", 'text in "other"'),
        ("y_true,y_pred\n1,1\n1,\n", 'line 3 of "other"'),
        ("y_true,y_pred\n1,1\n1\n", "line 3"),
        (parquet({"y_true": [1], "y_pred": [1]}), "one format"),
    ],
    ids=["lacks a column", "types differ", "blank", "ragged", "formats differ"],
)
def test_a_file_that_does_not_fit_is_named(api, other, words):
    detail = api.file_refusal({"fold1.csv": FOLDS["fold1.csv"], "other": other})["detail"]
    assert '"other"' in detail
    assert words in detail


def test_one_files_decimal_comma_does_not_make_thousands_of_anothers_decimals(api):
    files = {"a.csv": "y_true,y_pred,w\n1,1,1.234\n", "b.csv": "y_true;y_pred;w\n1;0;1,5\n"}
    assert 'commas in "b.csv"' in api.file_refusal(files, sample_weight="w")["detail"]


def test_files_of_one_name_are_numbered(api):
    files = {"rows.csv": FOLDS["fold1.csv"], "rows.tsv": FOLDS["fold2.tsv"]}
    assert accuracy_by_file(api.file_report(files, slices="file")) == {"rows 1": 1, "rows 2": 0.5}
