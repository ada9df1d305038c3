"""A first look at a file: its columns, and which are likely to be wanted."""

import pyarrow as pa
import pytest

from tests.files import WRITERS, delimited, json_lines, parquet, rows_of, workbook

COLUMNS = {
    "id": list(range(100, 130)),
    "Actual": ["ham"] * 29 + ["spam"],
    "p_spam": [0.25] * 30,
    "day": ["2026-03-02"] * 30,
}


@pytest.fixture
def inspect(http):
    def send(content, status=200, **form):
        response = http.client.post("/v1/inspect", files={"file": content}, data=form)
        return (
            response.json()
            if response.status_code == status == 200
            else http.refused(response, status)
        )

    return send


def names(found):
    return [column["name"] for column in found["columns"]]


@pytest.mark.parametrize("format", WRITERS)
def test_every_format_shows_the_same(inspect, format):
    found = inspect(WRITERS[format](COLUMNS))
    assert (found["rows"], names(found)) == (30, list(COLUMNS))
    assert [column["kind"] for column in found["columns"]] == ["ids", "text", "decimals", "dates"]
    assert [column["first"][4] for column in found["columns"]] == [
        "104",
        "ham",
        "0.25",
        "2026-03-02",
    ]
    assert found["columns"][1]["values"] == ["ham", "spam"]
    assert found["likely"] == {
        "id": "id",
        "y_true": "Actual",
        "y_score": ["p_spam"],
        "outputs": ["p_spam"],
    }


@pytest.mark.parametrize(
    "content",
    [
        b"a;b\n0,5;0,25\n1,5;0,75\n",
        b"Results, March\n\na;b\n1;0\n0;0\n",
        b"Results,\n,\na,b\n1,0\n0,0\n",
        b",a,b\n0,x,y\n1,x,y\n",
        b'"a"\t"b"\n"1"\tx\ty\n"2"\tx\ty\n',
        workbook(only=[["Results"], [], *rows_of({"a": [1, 0], "b": [0, 0]})]),
    ],
    ids=["decimal commas", "title", "padded title", "pandas", "R", "xlsx"],
)
def test_the_header_is_found_without_any_name_to_look_for(inspect, content):
    found = inspect(content)
    assert (names(found)[-2:], found["rows"]) == (["a", "b"], 2)


def test_one_column_beside_an_index(inspect):
    found = inspect(b",pred\n0,1\n1,0\n2,1\n")
    assert (names(found), found["rows"]) == (["Unnamed: 0", "pred"], 3)
    assert "id" not in found["likely"]


@pytest.mark.parametrize(
    "rows", ["spam,ham ham,ham spam,spam", "1,1 0,0 1,0", "spam,0.93 ham,0.2 spam,0.7"]
)
def test_a_first_row_of_data_is_not_lost_as_the_header(inspect, rows):
    assert "Put a header" in inspect("\n".join(rows.split()).encode(), 422)["detail"]


@pytest.mark.parametrize("write", [json_lines, parquet])
def test_fields_inside_objects_are_columns_too(inspect, write):
    found = inspect(write({"gold": [*"aa"], "output": [{"label": "a", "logits": [1, 2]}] * 2}))
    assert names(found) == ["gold", "output", "output.label", "output.logits"]
    assert found["likely"]["y_pred"] == "output.label"


def test_a_class_that_comes_late_is_listed(inspect):
    found = inspect(b"y,p\n" + b"no,no\n" * 800_000 + b"yes,no\n")
    assert found["columns"][0]["values"] == ["no", "yes"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Predicted Actual", {"y_pred": "Predicted", "y_true": "Actual"}),
        ("predictedLabel trueLabel", {"y_pred": "predictedLabel", "y_true": "trueLabel"}),
        ("label_pred label", {"y_pred": "label_pred", "y_true": "label"}),
        ("a b", {}),
        ("truth label", {"y_true": "truth", "y_pred": "label"}),
        ("y 0. 1.", {"y_true": "y", "y_score": ["0", "1"]}),
        ("fraud score.", {"y_true": "fraud", "y_score": ["score"]}),
        ("y p1. p0.", {"y_true": "y", "y_score": ["p1", "p0"]}),
        (
            "target prediction_label prediction_score.",
            {"y_true": "target", "y_pred": "prediction_label", "y_confidence": "prediction_score"},
        ),
    ],
)
def test_likely_columns(inspect, header, expected):
    """A name that ends in a point holds decimals."""
    columns = {n.rstrip("."): [0.5, 0.25] if "." in n else [0, 1] for n in header.split()}
    likely = inspect(delimited(columns))["likely"]
    assert {field: names for field, names in likely.items() if field != "outputs"} == expected


def test_a_column_that_cannot_be_shown_hides_no_other(inspect):
    found = inspect(parquet({"y": [1], "at": pa.array([0], pa.timestamp("ms", "Mars/Olympus"))}))
    assert [column["kind"] for column in found["columns"]] == ["integers", "other"]


def test_a_null_in_place_of_a_column_is_no_column(inspect, api):
    content = b'{"y_true": null, "y_pred": {"0": 1}}'
    assert names(inspect(content)) == ["y_pred"]
    assert api.file_refusal(content)["code"] == "column_not_found"


def test_scores_for_more_classes_than_are_listed(inspect):
    scores = {f"p_{code}": [0.004] * 250 for code in range(250)}
    found = inspect(delimited({"label": range(250)} | scores))
    assert found["likely"]["y_score"] == list(scores)


@pytest.mark.parametrize("content", [b"", b"a,b\n", b"%PDF-1.7", b"[]", b"a,b\n1,2\n3\n", b"PAR1"])
def test_what_is_no_table_is_refused(inspect, content):
    assert inspect(content, 422)["code"] == "unreadable_file"


@pytest.mark.parametrize("content", [b"{}", b"[{}]", parquet({})], ids=["json", "rows", "parquet"])
def test_a_table_without_columns_is_refused(inspect, content):
    assert inspect(content, 422)["code"] == "unreadable_file"


def test_parquet_with_only_lists_is_shown(inspect):
    found = inspect(parquet({"y_true": [["a"], []], "y_pred": [["a", "b"], ["b"]]}))
    assert found["rows"] == 2
    assert [column["kind"] for column in found["columns"]] == ["lists", "lists"]


def chances(names, zero=None):
    """A column for each name, which add up to 1 in each of ten rows."""
    share = round(1 / (len(names) - bool(zero)), 4)
    return {name: [0 if name == zero else share] * 10 for name in names}


ANIMALS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen", "sea lion", "yak"]
PREFIXED = [f"p_{name}" for name in ANIMALS]


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        (ANIMALS, chances([*PREFIXED[:8], "p_Sea-Lion", "p_yak"])),
        (ANIMALS, chances([*PREFIXED[:8], "p_sealion", "p_yak"])),
        (ANIMALS, chances([*ANIMALS[:8], "sealion", "yak"])),
        (ANIMALS, chances(PREFIXED, zero="p_cat")),
        (ANIMALS, chances([*PREFIXED, "p_owl"])),
        (range(10), chances([f"p{code}" for code in range(11)])),
    ],
    ids=["respelt", "misspelt", "bare", "zeros", "no true row", "numbered"],
)
def test_an_odd_score_column_stays_with_the_others(inspect, labels, scores):
    table = {"label": labels} | scores | {"price": [1.5] * 10}
    assert inspect(delimited(table))["likely"]["y_score"] == list(scores)


def test_a_column_that_is_only_named_like_the_scores_is_left_out(inspect):
    table = {"label": ["cat", "dog"] * 5} | chances(["p_cat", "p_dog"]) | {"p_value": [0.3] * 10}
    assert inspect(delimited(table))["likely"]["y_score"] == ["p_cat", "p_dog"]


def test_seconds_since_1970_are_told_how_to_be_dates(api):
    table = delimited({"y_true": [0, 1], "y_pred": [0, 1], "at": [1772409600, 1772496000]})
    problem = api.file_refusal(table, options={"buckets": {"at": "week"}})
    assert "seconds since 1970" in problem["detail"]
