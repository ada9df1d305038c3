"""On CSV the Spark job gives the report of `fourfold evaluate`, or refuses."""

import gzip
import json

import pytest

from tests.deploy.spark import assert_same, command

pytestmark = pytest.mark.deploy

HEADER = b"y_true,y_pred\n"
NOTES = b"note,y_true,y_pred\n"

READ_ALIKE = {
    "leading zeros": HEADER + b"01,1\n1,1\n1,01\n01,01\n",
    "doubled quotes": NOTES + b'"say ""a,b"", ok",a,a\nx,"b""",b\n',
    "quoted newlines": NOTES + b'"one\nx,b,a\n\nnote,y_true,y_pred\n",a,a\nx,"b\nc",b',
    "quoted CRLF": b'\xef\xbb\xbfy_true,y_pred\r\n"a\r\nb",a\r\n\r\na,a\r\n',
    "a long cell": NOTES + b'"' + b'a""\n' * 50_000 + b'",a,b\n',
    "backslashes": NOTES + b'"C:\\",a\\,a\\\nx,"b\\",b\n',
    "a quote as a character": HEADER + b'5" disk,5" disk\n3" disk,5" disk\n',
    "spaces": b' Y_True , "y_pred"\n a , "a" \n"b ",\tb\xc2\xa0\n',
    "booleans": HEADER + b"TRUE,true\nFalse,1\nfalse,0\n",
    "whole decimals": HEADER + b"1,1.0\n0,+2\n2.000000000000000000e+00,-0\n",
    "large integers": HEADER + b"9007199254740993,9007199254740992\n1,1\n",
    "dates and decimals": HEADER + b"2024-01-01,2024-1-1\n1.5,1.5\n",
    "None among words": HEADER + b"None,None\n#a,None\n",
    "a class called total": HEADER + b"a,a\nb,b\n" * 9 + b"Total,Total\n" * 2,
    "counts that add up": HEADER + b"a,a\nb,b\nc,c\nd,d\n" * 2000 + b"e,e\n" * 8000,
    "blank rows": b"\n" + HEADER + b'\n1,1\n,\n  \n"",""\n,,,\n0,1\n\n',
    "byte order mark": b"\xef\xbb\xbf" + HEADER + "é,é\nü,é\n".encode(),
    "carriage returns": b"y_true,y_pred\r1,1\r0,1\r",
    "semicolons": b"y_true;y_pred\na,b;a,b\nc;a,b\n",
    "tabs": b"note\ty_true\ty_pred\n\ta b\ta b\nx\tc\ta b\n",
    "bars": b"y_true|y_pred\n1|1\n0|1\n",
}

REFUSED_BY_BOTH = {
    "one number in two spellings": (HEADER + b"250.0,250.0\n250.00,1\n1,1\n", "similar_labels"),
    "a short row": (NOTES + b"x,1,1\n1,0\n", "'1,0'"),
    "a long row": (HEADER + b"1,1\n1,0,0\n", "the header's 2 cells"),
    "an open quote": (NOTES + b'"x,1,1\ny,0,0\n', "leaves a quote open"),
    "a quote after a backslash": (NOTES + b'"a \\"b\\" c",1,1\n', "leaves a quote open"),
    "stray quotes": (b'n\ty_true\ty_pred\n"\t1\t1\n"\t0\t1\n', "leaves a quote open"),
    "an empty label": (HEADER + b"1,1\n0, \n", "missing_prediction"),
    "a marker": (HEADER + b"1,1\nNA,0\n", "missing_truth"),
    "padding": (HEADER + b"1,1\n0,0\n-100,0\n", "ignore_labels"),
    "similar labels": (HEADER + b"07,7\na,a\n", "another spelling"),
    "shifted labels": (HEADER + b"1,0\n2,1\n" * 9, "seems to say 0 for 1"),
    "totals": (HEADER + b"a,a\nb,a\n" * 4000 + b"Total,8000\n", "row of totals"),
    "sums": (HEADER + b"1,1\n0,1\n0,0\n" * 4000 + b"4000,8000\n", "row of totals"),
    "descriptions": (HEADER + b"discrete,discrete\n" + b"a,a\nb,a\n" * 9, "describe the columns"),
    "weights": (b"y_true,y_pred,sample_weight\n1,1,2\n0,1,1\n", "unused_column"),
    "counts": (b"y_true,y_pred,Count\n1,1,20\n0,1,10\n", "unused_column"),
    "a repeated header": (HEADER + b"1,1\n" + HEADER + b"0,1\n", "repeats the header"),
    "a swapped header": (HEADER + b'1,1\n"y_pred",y_true\n0,1\n', "repeats the header"),
    "a repeated column": (b"y_true,y_pred,Y_PRED\n1,1,0\n", "Several columns"),
    "probabilities": (HEADER + b"1,0.9\n0,0.2\n", "y_score"),
    "two spellings": (HEADER + b"1,1.0\n0,other\n", "another spelling"),
    "no rows": (HEADER, "no rows"),
    "nothing": (b"", "is empty"),
}

REFUSED_BY_THE_JOB = {
    "a title": (b"Results\n" + HEADER + b"1,1\n", "The first line must name"),
    "cp1252": (HEADER + "é,è\n".encode("cp1252"), "UTF-8"),
    "UTF-16": ("y_true,y_pred\n1,1\n".encode("utf-16"), "UTF-8"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="rows.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return path

    return save


def assert_alike(spark, path, *flags, source=None, **options):
    expected = json.loads(command(path, *flags, **options).stdout)
    report = spark.report("--format=csv", *flags, source=source or path, **options)
    expected["source"]["files"] = [(source or path).name]
    assert_same(report, expected)
    return report


def assert_refused(spark, path, complaint, *flags):
    reply = spark.job("--format=csv", *flags, source=path)
    assert reply["status"] == 2
    assert complaint in reply["error"]


@pytest.mark.parametrize("case", READ_ALIKE)
def test_the_job_reads_what_the_command_reads(spark, saved, case):
    assert_alike(spark, saved(READ_ALIKE[case]))


@pytest.mark.parametrize("case", REFUSED_BY_BOTH)
def test_the_job_refuses_what_the_command_refuses(spark, saved, case):
    content, complaint = REFUSED_BY_BOTH[case]
    assert command(saved(content)).exit_code == 2
    assert_refused(spark, saved(content), complaint)


@pytest.mark.parametrize("case", REFUSED_BY_THE_JOB)
def test_the_job_refuses_what_it_would_have_to_guess(spark, saved, case):
    content, complaint = REFUSED_BY_THE_JOB[case]
    assert_refused(spark, saved(content), complaint)


def test_a_dotted_name_is_found(spark, saved):
    assert_alike(spark, saved(b"y_true,pred.class\n1,1\n0,1\n"), "--y-pred=pred.class")


@pytest.mark.parametrize(
    "content",
    [
        b'y_true,p\n1, 0.5\n0,"7e-1"\n1,.25\n0,0\n1,1.00001\n',
        b"y_true,y_pred,p\n1,0,0.9\n0,0,0.2\n",
        b"y_true,p\n1,99.5%\n0,0.5%\n",
        b"y_true;p\n1;0,75\n0;0\n0;0,25\n",
        b'y_true,p\n1,"[0.2, 0.8]"\n0,"[0.6, 0.4]"\n',
    ],
)
def test_scores_are_read_alike(spark, saved, content):
    assert_alike(spark, saved(content), "--y-score=p")


@pytest.mark.parametrize("cell", [b"1d", b"", b'"0,5"'])
def test_an_odd_score_is_refused_beside_binned_ones(spark, saved, cell):
    path = saved(b"y_true,p\n0,0.1\n1," + cell)
    assert command(path, "--y-score=p").exit_code == 2
    reply = spark.job("--format=csv", "--y-score=p", source=path, binned=True)
    assert "answered 422: y_score" in reply["error"]


def test_scores_with_thousands_are_read_alike(spark, saved):
    path = saved(b'y_true,p\n1,"1,234.5"\n0,999.5\n0,2\n')
    report = assert_alike(spark, path, "--y-score=p", score_kind="raw", threshold=1000)
    assert report["overall"]["accuracy"] == 1


def test_few_distinct_scores_are_doubted_as_their_rows_would_be(spark, saved):
    path = saved(b"y_true,y_pred,p\n" + b"1,1,0.1\n0,0,0.9\n" * 20)
    assert command(path, "--y-score=p").exit_code == 2
    assert_refused(spark, path, "scores_disagree", "--y-score=p")


def test_rows_are_mended_alike(spark, saved):
    rows = b"1,yes,EU\n0,no,NA\n1,,EU\n0,NA,\nNULL,no,EU\nNA,yes,EU\n,,US\n-100,no,US\n"
    report = assert_alike(
        spark, saved(b"y_true,y_pred,region\n" + rows * 2000), "--slices=region",
        missing_truth="drop", missing_prediction="wrong", ignore_labels=[-100],
        label_map={"y_pred": {"yes": 1, "no": 0}},
    )  # fmt: skip
    counts = {"sent": 16000, "missing_truth": 6000, "missing_prediction": 4000, "ignored": 2000}
    assert (report["row_counts"], report["overall"]["accuracy"]) == (counts, 0.5)


@pytest.mark.parametrize(
    ("case", "code", "n"), [("weights", "unused_column", 2), ("sums", "summary_row", 12001)]
)
def test_the_job_s_own_doubts_can_be_accepted(spark, saved, case, code, n):
    path = saved(REFUSED_BY_BOTH[case][0])
    assert spark.report("--format=csv", source=path, accept=[code])["n"] == n


def test_the_other_class_s_scores_are_refused(spark, saved):
    path = saved(b"y_true,0,1\n1,0.1,0.9\n0,0.8,0.2\n")
    assert command(path, "--y-score=0").exit_code == 2
    assert_refused(spark, path, "the positive one is 1", "--y-score=0")


def test_parts_are_read_as_one_file(spark, saved):
    saved(HEADER + b'1,1\n"a\nb",1\n', "parts/0.csv")
    saved(b"", "parts/1.csv")
    saved(HEADER, "parts/2.csv")
    folder = saved(gzip.compress(HEADER + b"2,1\n"), "parts/3.csv.gz").parent
    assert_alike(spark, saved(HEADER + b'1,1\n"a\nb",1\n2,1\n'), source=folder)


def test_a_file_split_between_tasks_loses_no_row(spark, saved):
    spark.sql("SET spark.sql.files.maxPartitionBytes=64")
    try:
        assert_alike(spark, saved(HEADER + b"1,1\n0,1\n" * 30))
        assert_alike(spark, saved(NOTES + b'"x\ny,1,0\n",1,1\nx,0,1\n' * 10))
    finally:
        spark.sql("RESET spark.sql.files.maxPartitionBytes")


@pytest.mark.parametrize("other", [b"y_pred,y_true\n1,0\n", b"1,0\n", b"1,0\n" + HEADER])
def test_parts_with_different_headers_are_refused(spark, saved, other):
    saved(HEADER + b"1,1\n" * 9, "parts/0.csv")
    assert_refused(spark, saved(other, "parts/1.csv").parent, "the same header")
