"""CSV as people save it gives the clean file's report, or an error that names the cause."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import codes, column

CLEAN = {
    "y_true": ["café", "thé", "café"],
    "y_pred": ["café", "café", "thé"],
    "y_score": [0.9, 0.25, 0.5],
}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        # pandas, with its index; R, with quotes and row names; R's write.csv2.
        (",y_true,y_pred,p\n0,café,café,0.9\n1,thé,café,0.25\n2,café,thé,5e-01\n", "utf-8"),
        (
            '"","y_true","y_pred","p"\n"1","café","café",0.9\n"2","thé","café",0.25\n"3","café","thé",0.5\n',
            "utf-8",
        ),
        (
            '"y_true";"y_pred";"p"\n"café";"café";0,9\n"thé";"café";0,25\n"café";"thé";0,5\n',
            "cp1252",
        ),
        # Excel: CSV UTF-8 with a title and empty rows, Unicode text, and Macintosh line ends.
        (
            "Run 7, final;;\r\n;;\r\nY_True;Y_Pred;P\r\ncafé;café;0,9\r\n;;\r\nthé;café;0,25\r\ncafé;thé;0,5\r\n;;\r\n",
            "utf-8-sig",
        ),
        ("y_true\ty_pred\tp\r\ncafé\tcafé\t0,9\r\nthé\tcafé\t0,25\r\ncafé\tthé\t0,5\r\n", "utf-16"),
        ('sep=,\ry_true,y_pred,p\rcafé,café,"0,9"\rthé,café,"0,25"\rcafé,thé,"0,5"', "utf-8"),
        # PowerShell's Export-Csv, and typed by hand.
        (
            '#TYPE Row\r\n"y_true","y_pred","p"\r\n"café","café","0.9"\r\n"thé","café","0.25"\r\n"café","thé","0.5"\r\n',
            "utf-16",
        ),
        (
            '\n5" disks\n y_true , "y_pred" , p\ncafé , "café" , .9\n  \nthé\u00a0,café,0.25\n "café",the\u0301,0.5',
            "utf-8",
        ),
    ],
    ids=range(8),
)
def test_as_tools_save_it(api, text, encoding):
    report = api.file_report(text.encode(encoding), y_score="p", positive_label="café")
    report["findings"] = [f for f in report["findings"] if f["code"] != "encoding_guessed"]
    assert report == api.report(**CLEAN, positive_label="café")


def test_valid_utf8_is_never_second_guessed(api):
    report = api.file_report("y_true,y_pred\n" + "😀,😡\n👍,★☆\n" * 3)
    assert report["confusion_matrix"]["labels"] == ["★☆", "👍", "😀", "😡"]


def test_a_guessed_encoding_is_named_and_can_be_overridden(api):
    file = "y_true,y_pred\nкот,пёс\nпёс,пёс\n".encode("cp1251")
    assert "encoding_guessed" in codes(api.file_report(file))
    assert api.file_report(file, encoding="cp1251") == api.report(
        y_true=["кот", "пёс"], y_pred=["пёс"] * 2
    )
    assert api.file_refusal(file, encoding="utf-8")["field"] == "encoding"


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("1,1.0\n0,-0.0\n", [0, 1]),
        ("+1,1\n-1,-1.00\n", [-1, 1]),
        ("TRUE,1\nfalse,0\n", [False, True]),
        ("1.000000000000000000e+01,10\n0.000000000000000000e+00,0\n", [0, 10]),
        ('a,\t"a"\nb, "b"\t\n', ["a", "b"]),
        ("7,7\n07,7\n", ["07", "7"]),
        ("1.1,1.10\n2,2\n", ["1.1", "1.10", "2"]),
        ("1,NA\nNone,null\n", ["1", "NA", "None", "null"]),
        ("1,abstain\n0,0\n", ["0", "1", "abstain"]),
        ("9007199254740993,9007199254740992\n", [2**53, 2**53 + 1]),
        ('5" disk,"a\nb"\n', ['5" disk', "a\nb"]),
    ],
)
def test_labels_are_typed_together(api, rows, labels):
    options = {"accept": ["missing_marker", "similar_labels"]}
    report = api.file_report(f"y_true,y_pred\n{rows}", options=options)
    assert repr(report["confusion_matrix"]["labels"]) == repr(labels)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("y_true,y_pred,n\n\n", "no rows"),
        ("title\ny_true,y_pred,n\na,a,1\n\nb, ,1\n", "y_pred on line 5 is empty"),
        ('y_true,y_pred,n,note\na,a,1,"x\ny"\n,,,\n,,,orphan\n', "on line 5 is empty"),
        ("y_true,y_pred,n,note\na,a,1,x\nb,b,1\n", "line 3 has 3 cells"),
        ("y_true,y_pred,n\na,a,1\n\nwell, maybe,b,1\n", "line 4 has 4 cells"),
        ('y_true,y_pred,n,note\na,a,1,"open\nb,b,1,x\n', "opens on line 2"),
        ('y_true,y_pred,n,note\na,a,1,"open\nb,b,1,x\nc,c,1,"again\n', "opens on line 2"),
        ("y_true,y_pred,n\na,a,1\nY_TRUE,y_pred,1\n", "line 3 repeats the header"),
        ("y_true,y_pred,n\nspam,Spam,1\n", "label_matching"),
        ("y_true,y_pred,n\na,a,1\na,b,NA\n", 'line 3 is "NA"'),
        ("y_true,y_pred,n\na,a,1\na,b,\n", "line 3 is empty"),
        ("y_true,y_pred,n\na,a,1\na,b,-2\n", "line 3 is -2"),
        ('y_true,y_pred,n\na,a,12\na,b,"1,000"\n', "thousands"),
        ("y_true;y_pred;n\na;a;12\na;b;1.000\n", "thousands"),
        ("y_true;y_pred;n\na;a;2.0\na;b;1,0\n", "one decimal mark"),
        ("y_true y_pred n\na a 1\nbig cat a 1\n", "line 3 has 4 cells"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0\x08\x06\0\0\0\x5c\x72\xa8\x66", "Parquet"),
        ("\ufeffy_true,y_pred,n\na,a,1\n\ufeffy_pred,y_true,1\n", "line 3 repeats the header"),
        ("y_true,y_pred,n\n1,1.0,1\n0,NA,1\n", 'y_pred on line 3 is "NA"'),
        ('x\ty_true\ty_pred\tn\n"hi\ta\ta\t1\nthere"\tb\ta\t1\n', "line 2 takes in the rows"),
        ("truth,guess,\na,b,c\n", 'found: "truth", "guess"'),
    ],
)
def test_refusals_name_the_cause_and_the_line(api, text, words):
    assert words in api.file_refusal(text, count="n")["detail"]


CELLS = st.sampled_from(["a", "b c", "x,y", "x;y", "x\ty", "x|y", 'q"q', '"', "two\nlines", "진짜"])
TITLES = st.sampled_from(
    ["", "Results; run 7, final", "y_true only", '"open quote', ",,;;", "a\tb\tc"]
)


@st.composite
def saved_files(draw):
    """Rows, a way of saving them, and the line on which each row starts."""
    separator, count = draw(st.sampled_from(",;\t|")), draw(st.integers(1, 6))
    columns = {
        name: draw(column(CELLS, count))
        for name in draw(st.permutations(["y_true", "y_pred", "note"]))
    }
    pad, always = draw(st.sampled_from(["", " "])), draw(st.booleans())

    def line(cells):
        def written(cell):
            plain = (
                not always
                and separator not in cell
                and "\n" not in cell
                and not cell.startswith('"')
            )
            return pad + (cell if plain else '"' + cell.replace('"', '""') + '"') + pad

        return separator.join(map(written, cells)) + "\n"

    text = "".join(f"{title}\n" for title in draw(st.lists(TITLES, max_size=3)))
    text += line([draw(st.sampled_from([name, name.upper()])) for name in columns])
    starts = []
    for cells in zip(*columns.values(), strict=True):
        text += draw(
            st.sampled_from(["", "\n", "  \n", f"{separator * 2}\n", f'""{separator}""\n'])
        )
        starts.append(len(text))
        text += line(cells)
    ending, encoding = (
        draw(st.sampled_from(["\n", "\r\n", "\r"])),
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])),
    )
    return (
        columns,
        text,
        starts,
        separator,
        lambda text: text.replace("\n", ending).encode(encoding),
    )


@settings(max_examples=300)
@given(saved_files(), st.data())
def test_any_way_of_saving_gives_the_same_report_and_the_right_line(api, saved, data):
    columns, text, starts, separator, encode = saved
    assert api.file_report(encode(text)) == api.report(
        y_true=columns["y_true"], y_pred=columns["y_pred"]
    )
    at = data.draw(st.sampled_from(starts))
    bad = data.draw(
        st.sampled_from([["a", "a"], ["a"] * 4, ["a" * (name == "note") for name in columns]])
    )
    broken = f"{text[:at]}{separator.join(bad)}\n{text[at:]}"
    line = text.count("\n", 0, at) + 1
    assert f"on line {line} " in api.file_refusal(encode(broken))["detail"]


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        ("Año,niño", "cp1252"),
        ("Größe,Ärger", "cp1252"),
        ("진짜 뉴스,가짜 뉴스", "cp949"),
        ("猫,犬", "cp932"),
        ("négatif,positif", "utf-16-le"),
    ],
)
def test_usual_encodings_are_found(api, labels, encoding):
    report = api.file_report(f"y_true,y_pred\n{labels}\n{labels}\n".encode(encoding))
    assert report["confusion_matrix"]["labels"] == sorted(labels.split(","))


def test_columns_may_be_named_like_classes(api):
    assert api.file_report("a,b\na,b\nb,b\nc,a\n", y_true="a", y_pred="b", header="true")["n"] == 3
    perfect = "spam,guess\nham,ham\nspam,spam\n"
    assert api.file_report(perfect, y_true="spam", y_pred="guess", header="true")["n"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "# y_true y_pred\n1.000e+00 1.000e+00\n0.000e+00 1.000e+00\n",
        '"y_true" "y_pred"\n"1" "big cat" "big cat"\n"2" "a, b" "big cat"\n',
        "  y_true   y_pred \r\n     cat      cat \r\n     dog      cat\r\n",
    ],
    ids=["savetxt", "write.table", "aligned"],
)
def test_runs_of_spaces_separate_columns_if_nothing_else_does(api, text):
    report = api.file_report(text)
    assert (report["n"], report["overall"]["accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    "prices", [["$1,113.81", "-$2.00"], ["1.113,81 €", "-2,00 €"], ["R$ 1113.81", "R$ -2"]]
)
def test_a_currency_that_a_column_shares_is_ignored(api, prices):
    text = "y_true\ty_pred\tprice\n" + "".join(f"1\t0\t{price}\n" for price in prices)
    costs = {"options": {"costs": {"fn": "price"}}}
    assert api.file_report(text, **costs)["overall"]["cost"] == pytest.approx(1111.81)
    assert "line 4" in api.file_refusal(f"{text}1\t0\t£3.00\n", **costs)["detail"]


@pytest.mark.parametrize("year", ["26", "2026"])
def test_the_order_of_an_ambiguous_date_is_asked_for(api, year):
    text, buckets = f"y_true,y_pred,day\n1,1,3/4/{year}\n", {"buckets": {"day": "day"}}
    remedies = api.file_refusal(text, options=buckets)["remedies"]
    reports = [api.file_report(text, options=buckets | remedy["set"]) for remedy in remedies]
    days = [report["slices"][0]["groups"][0]["value"] for report in reports]
    assert days == ["2026-03-04", "2026-04-03"]
    contrary = buckets | {"date_order": "month_first"}
    assert "line 3" in api.file_refusal(f"{text}1,1,13/4/{year}\n", options=contrary)["detail"]


@pytest.mark.parametrize("first", ["1", "100%"])
def test_many_score_columns_are_read_as_few_are(api, first):
    header = ",".join(["y_true", *(f"p_{code}" for code in range(25))])
    zero = "0%" if "%" in first else "0"
    rows = [["0", first, *["0"] * 24], ["1", zero, "0.4", "0.6", *["0"] * 22]]
    text = "\n".join([header, *map(",".join, rows)])
    report = api.file_report(text, y_score="p_*")
    assert report["calibration"]["brier"] == pytest.approx(0.36)
    assert "line 3" in api.file_refusal(text.replace("0.4", "x"), y_score="p_*")["detail"]
