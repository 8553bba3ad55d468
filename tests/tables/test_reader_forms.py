"""Files as people save them give the same table as a clean one."""

import csv
import io
from datetime import date

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.vocabularies import PHASES
from p2app_orchestration.tables.reader.cells import read_cells
from p2app_orchestration.tables.reader.table import read_any_table, read_table

TABLE = Table(
    "trials",
    key=("trial_id",),
    columns=(
        Column("trial_id", "id", "", required=True),
        Column("phase", "choice", "", choices=PHASES),
        Column("end_date", "date", ""),
        Column("accrual", "count", ""),
        Column("age", "number", ""),
        Column("sponsors", "list", ""),
        Column("design", "text", ""),
    ),
)
HEADER = TABLE.column_names
ROWS = [
    ["101", "1/2", "2015-03-25", "1234", "0.5", "Société, Inc.|Müller", 'Two "arms"; open\nlabel'],
    ["102", "3", "2015-04-03", "", "18", "Müller", ""],
]
CLEAN = pd.DataFrame(
    {
        "trial_id": ["101", "102"],
        "phase": ["1/2", "3"],
        "end_date": pd.to_datetime(["2015-03-25", "2015-04-03"]).as_unit("us"),
        "accrual": [1234, np.nan],
        "age": [0.5, 18],
        "sponsors": ["Société, Inc.|Müller", "Müller"],
        "design": ['Two "arms"; open\nlabel', None],
    }
)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "trials.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, TABLE, **options)

    return read


def assert_clean(frame):
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), CLEAN)


def with_column(name, values):
    at = HEADER.index(name)
    return [HEADER, *([*row[:at], value, *row[at + 1 :]] for row, value in zip(ROWS, values, strict=True))]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_separator_and_encoding_change_nothing(read, separator, encoding):
    assert_clean(read(as_csv([HEADER, *ROWS], delimiter=separator).encode(encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["é", "ÉÈ", "5 µg", "®™±", "Ørsted – €"])
def test_a_very_short_file_keeps_its_accents(read, word, encoding):
    assert read(f"trial_id,design\n1,{word}\n".encode(encoding)).design.tolist() == [word]


LAYOUTS = {
    "title rows": [["Trials, as of June"], ["Exported by", "Ann"], [], HEADER, *ROWS],
    "separator hint": [["sep=", ""], HEADER, *ROWS],
    "blank rows": [[], HEADER, [], ROWS[0], [""] * 7, ROWS[1], [" "], []],
    "repeated header": [HEADER, ROWS[0], [name.upper() for name in HEADER], ROWS[1]],
    "two files joined": [["Page 1"], HEADER, ROWS[0], [], ["Page 2"], HEADER, ROWS[1]],
    "copied with its code fence": [["```csv"], HEADER, *ROWS, ["```"]],
    "footnote": [HEADER, *ROWS, [], ["Source: our database"]],
    "header spelling": [[" Trial ID", "PHASE", "End.Date", "Accrual ", "Age", "Sponsors", "design"], *ROWS],
    "column order": [row[::-1] for row in [HEADER, *ROWS]],
    "index and other columns": [["", *HEADER, "note", ""], *([n, *row, "x", ""] for n, row in enumerate(ROWS))],
    "empty last cells left out": [HEADER, ROWS[0], ROWS[1][:-1]],
    "padded cells": [HEADER, *([f" {cell}\u00a0" for cell in row] for row in ROWS)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_around_the_table_changes_nothing(read, layout):
    assert_clean(read(as_csv(LAYOUTS[layout])))


@pytest.mark.parametrize("ending", ["\n", "\r", "\r\n"])
def test_line_endings_change_nothing(read, ending):
    assert_clean(read(as_csv([HEADER, *ROWS], lineterminator="\n").replace("\n", ending).rstrip()))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("trial_id", ["101.0", "102.0"]),
        ("trial_id", ["101,00", "1.02E+02"]),
        ("phase", ["I/II", "III"]),
        ("phase", ["Ｉ／ＩＩ", "III."]),
        ("phase", ["Phase 1 / Phase 2", "3.0"]),
        ("phase", ["PHASE1/PHASE2", "phase iiib"]),
        ("end_date", ["25/03/2015", "03/04/2015"]),
        ("end_date", ["3/25/15", "4/3/15"]),
        ("end_date", ["25.03.2015", "3.4.2015 00:00"]),
        ("end_date", ["25-Mar-15", "April 3, 2015"]),
        ("end_date", ["25MAR2015", "Friday, 3rd April 2015"]),
        ("end_date", ["2015/03/25", "20150403"]),
        ("end_date", ["2015-03-25T23:30:00+01:00", "2015-04-03 12:00:00 AM"]),
        ("end_date", ["42088", "42097.5"]),
        *(("accrual", [number, "N/A"]) for number in ["1,234", "1 234", "1'234", "1234.0", "1.234,00", "1.234E3"]),
        *(("accrual", ["1234", marker]) for marker in ["(N/A)", "NULL", "n/a", "NA", "#N/A", "-"]),
        ("age", ["0,5", "18,000"]),
        ("age", ["０．５", "１８"]),
        ("sponsors", ["Société,  Inc. | (N/A)|Müller||Müller|()", "MÜLLER"]),
        ("sponsors", ["Socie\u0301te\u0301, Inc.|Mu\u0308ller", "Mu\u0308ller"]),
    ],
)
def test_a_values_spelling_changes_nothing(read, name, values):
    # The separator hints at the decimal mark.
    for separator in ",;" if name in ("accrual", "age") else ",":
        assert_clean(read(as_csv(with_column(name, values), delimiter=separator)))


def test_a_point_groups_thousands_only_where_the_comma_is_the_decimal_mark(read):
    assert read("trial_id;accrual\n1;1.234\n").accrual.tolist() == [1234]
    assert read("trial_id,age\n1,1.234\n").age.tolist() == [1.234]
    with pytest.raises(InputError, match=r"row 2, column age: '1,234' could be 1.234 or 1234"):
        read("trial_id;age\n1;1,234\n")


def test_excel_dates_and_numbers_read_as_their_text_would(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Notes").write_row(0, 0, ["About this file", "phase"])
        sheet = book.add_worksheet()
        sheet.write(0, 0, "A title")
        sheet.write_row(2, 1, HEADER)
        sheet.write_row(3, 1, [101, "I/II", date(2015, 3, 25), 1234, 0.5, *ROWS[0][5:]])
        sheet.write_row(4, 1, [102, 3, 42097, None, 18, "Müller"])
    frame = read_table(tmp_path / "book.xlsx", TABLE)
    assert_clean(frame)
    assert frame.index.tolist() == [4, 5]


def test_parquet_types_read_as_their_text_would(tmp_path):
    typed = CLEAN.assign(
        trial_id=[101.0, 102.0], sponsors=CLEAN.sponsors.str.split("|"), phase=pd.Categorical(CLEAN.phase)
    )
    typed.to_parquet(tmp_path / "trials.parquet")
    assert_clean(read_table(tmp_path / "trials.parquet", TABLE))


def test_day_and_month_that_cannot_be_told_apart_need_the_setting(read):
    text = "trial_id,End Date\n1,03/04/2015\n"
    with pytest.raises(InputError, match=r"row 2, column End Date: '03/04/2015' .*--date-order.*date_order"):
        read(text)
    assert read(text, date_order="day-first").end_date.dt.month.tolist() == [4]
    assert read(text, date_order="month-first").end_date.dt.month.tolist() == [3]


def test_a_column_in_both_orders_proves_neither(read):
    with pytest.raises(InputError, match="row 4"):
        read("trial_id,end_date\n1,25/03/2015\n2,03/25/2015\n3,03/04/2015\n")
    with pytest.raises(InputError, match="not a date when read day-first"):
        read("trial_id,end_date\n1,03/25/2015\n", date_order="day-first")


def test_a_month_stands_for_its_last_day_and_1900_for_no_date(read):
    days = read(
        "trial_id,end_date\n1,2016-02\n2,Jul 2019\n3,1900-01-01\n4,1/2/1900\n", latest=date(2019, 7, 1)
    ).end_date
    assert days.dt.strftime("%Y-%m-%d").fillna("").tolist() == ["2016-02-29", "2019-07-01", "", ""]


def test_list_values_are_one_across_typography_but_not_across_punctuation(read):
    sponsors = read("trial_id,sponsors\n1,Children's - HER2+|Children's - HER2-\n2,Children’s – HER2+\n").sponsors
    assert sponsors.tolist() == ["Children's - HER2+|Children's - HER2-", "Children's - HER2+"]


def test_an_id_loses_the_thousands_separator_that_a_spreadsheet_gave_it(read):
    frame = read("trial_id;age\n1,007;1\n1 008;1\n1\u00a0009;1\nA 100;1\n")
    assert frame.trial_id.tolist() == ["1007", "1008", "1009", "A 100"]


def test_ids_are_kept_as_given(read):
    ids = ["NA", "None", "null", "007", "7", "1.10", "1.0", "1E5"]
    assert read("\n".join(["trial_id", *ids])).trial_id.tolist() == ids


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("trial_id", "1.23457E+11", "rounded"),
        ("trial_id", "", "is empty"),
        ("phase", "12", "not one of"),
        ("phase", "-2", "not one of"),
        ("phase", "02-Jan", "turned 1/2 or 2/3 into a date"),
        ("end_date", "2015-02-30", "not a date"),
        ("end_date", "0215-02-03", "not a date"),
        ("end_date", "soon", "not a date"),
        ("accrual", "-5", "not a count"),
        ("accrual", "2.5", "not a count"),
        ("age", "inf", "not a number"),
        ("age", "1,2,3", "not a number"),
    ],
)
def test_a_bad_value_is_named_by_file_row_and_column(read, name, value, cause):
    with pytest.raises(InputError, match=rf"trials.csv, row 4, column {name}: .*{cause}"):
        read("A title\n" + as_csv(with_column(name, [ROWS[0][HEADER.index(name)], value])))


def test_users_can_map_headers_and_values(read):
    frame = read(
        "Study,Stage\n1,PoC\n", aliases={"study": "trial_id", "Stage": "phase"}, values={"phase": {"poc": "II"}}
    )
    assert frame[["trial_id", "phase"]].to_numpy().tolist() == [["1", "2"]]


def test_an_undeclared_table_has_floats_where_it_has_numbers(tmp_path):
    (tmp_path / "any.csv").write_text("My study\n\ncode;dose;arm\n007;1,5;a|b\n008;N/A;NULL\n009;2;c\n")
    expected = pd.DataFrame({"code": ["007", "008", "009"], "dose": [1.5, None, 2], "arm": ["a|b", None, "c"]})
    pd.testing.assert_frame_equal(read_any_table(tmp_path / "any.csv").reset_index(drop=True), expected)


@pytest.mark.parametrize(
    ("last_row", "is_data"),
    [
        ("Total;6,5;2", False),
        (";6,5;", False),
        ("-;-;-", False),
        ("total;3;1", True),
        ("partial;6,5;2", True),
        (";6,5;1", True),
    ],
)
def test_a_row_of_totals_is_no_data_but_a_total_gastrectomy_is(tmp_path, last_row, is_data):
    (tmp_path / "any.csv").write_text(f"resection;size;died\npartial;1,5;1\ntotal;2;0\npartial;3;1\n{last_row}\n")
    assert len(read_any_table(tmp_path / "any.csv")) == 3 + is_data


def test_importers_get_the_text_under_the_header(tmp_path):
    cells = read_cells(tmp_path / "studies.txt", {"NCT ID": "id"}, data=b"nct_id|title\nNCT1|a, b; c\n")
    assert cells.frame.to_dict("index") == {2: {"id": "NCT1", "title": "a, b; c"}}


@pytest.mark.parametrize("last", ['Total,"$3,500"', "Grand total:,", ",3500"])
def test_money_is_a_number_and_a_total_is_no_row(read, last):
    assert read(f'trial_id,age\nA,"$1,000"\nB,USD 2500.00\n{last}\n').age.tolist() == [1000, 2500]


def test_a_year_typed_into_a_date_cell_is_that_year(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["trial_id", "A"])
        sheet.write_column(0, 1, ["end_date", 2018], book.add_format({"num_format": "yyyy-mm-dd"}))
    assert read_table(tmp_path / "book.xlsx", TABLE).end_date.item().date() == date(2018, 12, 31)


def test_a_header_may_repeat_above_the_same_cells(read):
    assert read("trial_id,phase,Trial ID\nA,2,A\n").trial_id.tolist() == ["A"]
