"""Merged ranges, hidden sheets and formulas in xlsx."""

import io
import zipfile
from contextlib import contextmanager

import pandas as pd
import pytest
import xlsxwriter

from fourfold.readers.tables.preview import preview
from fourfold.readers.tables.table import File

HEADER = ["y_true", "y_pred"]


@contextmanager
def writing(file, rows, at=(0, 0)):
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("now")
        for index, row in enumerate(rows):
            sheet.write_row(at[0] + index, at[1], row)
        yield book, sheet


def edited(file, old, new, added=None):
    result = io.BytesIO()
    with zipfile.ZipFile(file) as original, zipfile.ZipFile(result, "w") as copy:
        assert any(old in original.read(name) for name in original.namelist())
        for name in original.namelist():
            copy.writestr(name, original.read(name).replace(old, new))
        if added:
            copy.writestr(added, b"<calcChain/>")
    return result.getvalue()


def previewed(file, sheet=""):
    return preview(File("book.xlsx", file.getvalue(), sheet=sheet))


def groups(report):
    return {g["value"]: (g["n"], g["overall"]["accuracy"]) for g in report["slices"][0]["groups"]}


@pytest.mark.parametrize("margin", [0, 2])
def test_a_multiindex_holds_its_values_in_every_row(api, margin):
    rows = {"region": ["EU"] * 3 + ["US"] * 2, "w": [0.125, 0.125, 1, 2, 2], "id": range(5)}
    frame = pd.DataFrame(rows | {"y_true": [1, 0, 1, 0, 1], "y_pred": [1, 0, 1, 1, 1]})
    indexed, file = frame.set_index(list(rows)), io.BytesIO()
    indexed.to_excel(file, engine="xlsxwriter", startrow=margin, startcol=margin)
    assert groups(api.file_report(file.getvalue(), slices="region")) == {
        "EU": (3, 1),
        "US": (2, 0.5),
    }
    weighted = api.file_report(file.getvalue(), sample_weight="w")
    assert weighted["overall"]["accuracy"] == pytest.approx(3.25 / 5.25)


def test_a_merged_title_and_a_header_of_two_lines(api):
    rows = [[None, "old", "new"], [1, 1, 1], [0, 1, 0]]
    with writing(file := io.BytesIO(), rows, at=(3, 0)) as (_, sheet):
        sheet.merge_range("A1:C2", "Results")
        sheet.merge_range("A3:A4", "y_true")
        sheet.merge_range("B3:C3", "models")
    report = api.file_report(file.getvalue(), y_pred="old")
    assert (report["n"], report["overall"]["accuracy"]) == (2, 0.5)
    assert '"old", "new"' in api.file_refusal(file.getvalue(), y_pred="models")["detail"]
    assert [column["name"] for column in previewed(file)["columns"]] == ["y_true", "old", "new"]


def test_a_note_beside_the_header_hides_no_rows(api):
    with writing(file := io.BytesIO(), [HEADER, [1, 1], [0, 1], [0, 0]]) as (_, sheet):
        sheet.merge_range("D1:E3", "A note")
    assert api.file_report(file.getvalue())["n"] == 3


def test_a_banner_across_the_columns_is_no_right_answer(api):
    with writing(file := io.BytesIO(), [HEADER, ["a", "b"], [], ["a", "a"]]) as (_, sheet):
        sheet.merge_range("A3:B3", "Europe")
    assert "line 3" in api.file_refusal(file.getvalue())["detail"]


def test_a_huge_range_adds_no_rows(api):
    with writing(file := io.BytesIO(), [HEADER, [1, 1], [], [0, 1]]) as (_, sheet):
        sheet.write("C1", "region")
        sheet.merge_range("C2:C3", "EU")
    huge = edited(file, b"C2:C3", b"C2:XFD1048576")
    assert groups(api.file_report(huge, slices="region")) == {"EU": (2, 0.5)}


@pytest.mark.parametrize("hide", ["hide", "very_hidden"])
def test_a_hidden_sheet_is_read_only_by_name(api, hide):
    with writing(file := io.BytesIO(), [["actual", "y_pred"], [1, 0]]) as (book, _):
        stale = book.add_worksheet("stale")
        for index, row in enumerate([[*HEADER, "actual"], [1, 1, 1], [0, 0, 0]]):
            stale.write_row(index, 0, row)
        getattr(stale, hide)()
    assert '"actual"' in api.file_refusal(file.getvalue())["detail"]
    assert api.file_report(file.getvalue(), y_true="actual")["n"] == 1
    assert api.file_report(file.getvalue(), sheet="stale")["n"] == 2
    assert (previewed(file)["sheet"], previewed(file, "stale")["rows"]) == ("now", 2)


def with_formulas(values, mode="auto"):
    with writing(file := io.BytesIO(), [[*HEADER, "f"], [1, 1], [0, 1]]) as (book, sheet):
        book.set_calc_mode(mode)
        for row, value in enumerate(values, 1):
            sheet.write_formula(row, 2, f"=A{row + 1}", None, value)
    return file


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_formulas_saved_as_zero_are_refused_where_they_matter(api, mode):
    file = with_formulas([0, 0], mode).getvalue()
    detail = api.file_refusal(file, y_pred="f")["detail"]
    assert all(words in detail for words in ("line 2", "formula", "Recalculate Hard"))
    assert api.file_report(file)["overall"]["accuracy"] == 0.5


def test_results_that_the_writer_supplied_are_read(api):
    assert api.file_report(with_formulas([1, 0]).getvalue(), y_pred="f")["overall"]["accuracy"] == 1


def test_calculated_zeros_are_read(api):
    file, flag = with_formulas([0, 0]), b' fullCalcOnLoad="1"'
    for saved in (edited(file, flag, b""), edited(file, flag, flag, added="xl/calcChain.xml")):
        assert api.file_report(saved, y_pred="f")["overall"]["accuracy"] == 0.5


def test_an_uncalculated_array_is_refused_in_each_column(api):
    with writing(file := io.BytesIO(), [[*HEADER, "f", "g"], [1, 1], [0, 0]]) as (_, sheet):
        sheet.write_array_formula("C2:D3", "{=A2:B3}")
    assert "formula" in api.file_refusal(file.getvalue(), y_pred="g")["detail"]
    assert api.file_report(file.getvalue())["overall"]["accuracy"] == 1


def test_a_text_formula_with_no_result_differs_from_an_empty_result(api):
    file = with_formulas(["a", "b"])
    assert "formula" in api.file_refusal(edited(file, b"<v>b</v>", b""), slices="f")["detail"]
    empty = edited(file, b"<v>b</v>", b"<v></v>")
    assert groups(api.file_report(empty, slices="f")) == {"a": (1, 1), None: (1, 0)}


def test_a_tables_own_row_of_totals_is_no_data(api):
    columns = [{"header": "y_true", "total_string": "Ergebnis"}]
    columns += [{"header": "y_pred", "total_function": "count"}]
    with writing(file := io.BytesIO(), []) as (_, sheet):
        table = {"data": [["a", "a"], ["b", "a"]], "columns": columns, "total_row": True}
        sheet.add_table("B2:C5", table)
    assert api.file_report(file.getvalue())["confusion_matrix"]["counts"] == [[1, 0], [1, 0]]


@pytest.mark.parametrize("calculated", ["header", "row"])
def test_one_calculated_formula_does_not_excuse_the_others(api, calculated):
    with writing(file := io.BytesIO(), [HEADER, *[[1]] * 20]) as (_, sheet):
        for row in range(1, 21):
            sheet.write_formula(row, 1, f"=A{row + 1}", None, int(calculated == "row" and row == 1))
        if calculated == "header":
            sheet.write_formula(0, 1, '="y_pred"', None, "y_pred")
    assert "formula" in api.file_refusal(file.getvalue())["detail"]
