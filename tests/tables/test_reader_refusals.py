"""Damaged and oversized files are refused by name, and no file gives a wrong table or a traceback."""

import csv
import io
from contextlib import suppress
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.cells import read_cells
from p2app_orchestration.tables.reader.dates import parse_date
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import is_missing_text
from p2app_orchestration.tables.reader.table import read_any_table, read_table
from p2app_orchestration.tables.spreadsheet_text import csv_bytes

TABLE = Table(
    "things",
    key=(),
    columns=(
        Column("id", "id", "", required=True),
        Column("day", "date", ""),
        Column("size", "number", ""),
        Column("tags", "list", ""),
        Column("note", "text", ""),
    ),
)
FRAME = pd.DataFrame({"id": ["a", "b", "c"], "size": [1.5, 2, 3], "tags": "x|y|z", "note": "some, words"})
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    FRAME.to_csv(folder / "whole.csv", index=False)
    FRAME.to_excel(folder / "whole.xlsx", index=False, engine="xlsxwriter")
    FRAME.to_parquet(folder / "whole.parquet")
    return folder


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b'id,note\na,"cut off in the', "row 2: cut off or damaged"),
        (b"id,size,note\na,1,x\nb,2", "row 3: the file is cut off"),
        (b"id,size,note\na,1,\nb,x\nc,3,y\n", "row 3: cut off or damaged: only 2 of the header's 3"),
        (b"id,note\na,one, two\n", "row 2: 3 cells under a header of 2"),
        (b"id,note\na,b\n" + bytes(40), "damaged"),
        ("id,note\na,b\n".encode("utf-16")[:-1], "damaged"),
        (b"id,ID\na,b\n", "more than once"),
        (b"id,size\na,$5\nb,EUR 6\n", "row 3, column size: 'EUR 6' is not in \\$"),
        (b"ids,note\na,b\n", "column id: this required column is missing; is it 'ids'"),
    ],
)
def test_a_broken_text_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "things.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"things.csv.*{cause}"):
        read_table(tmp_path / "things.csv", TABLE)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
@pytest.mark.parametrize("share", [0, 0.5, 0.98])
def test_a_cut_off_workbook_or_parquet_file_is_refused(folder, tmp_path, suffix, share):
    content = (folder / f"whole{suffix}").read_bytes()
    (tmp_path / f"cut{suffix}").write_bytes(content[: int(len(content) * share)])
    with pytest.raises(InputError, match=f"cut{suffix}.*cut off"):
        read_table(tmp_path / f"cut{suffix}", TABLE)


@pytest.mark.parametrize(
    ("limit", "suffix"),
    [
        *(
            (limit, suffix)
            for limit in ("MAX_FILE_BYTES", "MAX_ROWS", "MAX_COLUMNS")
            for suffix in (".csv", ".parquet")
        ),
        *(("MAX_CELL_CHARACTERS", suffix) for suffix in (".csv", ".xlsx", ".parquet")),
        *(("MAX_UNPACKED_BYTES", suffix) for suffix in (".xlsx", ".parquet")),
        ("MAX_LIST_MEMBERS", ".csv"),
    ],
)
def test_each_limit_is_enforced_and_stated(folder, monkeypatch, limit, suffix):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"whole{suffix}.*over the limit of 2 "):
        read_table(folder / f"whole{suffix}", TABLE)


@pytest.mark.parametrize(("cell", "cause"), [("XFD20000", "cells in a sheet"), ("ZZ60000", "column ZZ and row 60,000")])
def test_a_stray_cell_in_a_sheets_far_corner_is_refused_before_it_fills_the_memory(tmp_path, cell, cause):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write(cell, "x")
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "stray.xlsx", TABLE)


def write_sheets(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            sheet.write_blank("XFD9000", None, book.add_format({"bold": True}))
            if name == "things":
                sheet.hide()
            else:
                sheet.activate()
    return path


def test_a_hidden_sheet_is_passed_over_and_the_one_read_is_named(tmp_path):
    sheets = {"things": [["id", "size"], ["old", 1]], "New": [["id", "size"], ["new", 2]], "About": [["Made today"]]}
    path, problems = write_sheets(tmp_path / "book.xlsx", sheets), Problems()
    assert read_table(path, TABLE, problems=problems).id.tolist() == ["new"]
    assert problems.warnings == [f"{path}: sheet 'New' was read, and not 'About'."]
    assert read_any_table(path, sheet="things").id.tolist() == ["old"]
    with pytest.raises(InputError, match="has no sheet 'Newer'"):
        read_any_table(path, sheet="Newer")


@pytest.mark.parametrize(
    ("name", "rows"), [("More", [["size", "ID"], [2, "b"]]), ("Results (2)", [["b", 2], ["c", 3]])]
)
def test_a_second_sheet_of_the_same_table_is_never_lost(tmp_path, name, rows):
    path = write_sheets(tmp_path / "book.xlsx", {"Results": [["id", "size"], ["a", 1], ["z", 1]], name: rows})
    for read in (lambda: read_table(path, TABLE), lambda: read_any_table(path)):
        with pytest.raises(InputError, match="seem to hold the same table"):
            read()


@seeded
@given(suffix=st.sampled_from([".csv", ".xlsx", ".parquet"]), at=st.floats(0, 1), noise=st.binary(max_size=8))
def test_any_damage_gives_a_table_or_a_message_that_names_the_file(folder, suffix, at, noise):
    content, path = (folder / f"whole{suffix}").read_bytes(), folder / f"damaged{suffix}"
    position = int(at * len(content))
    path.write_bytes(content[:position] + noise + content[position + 4 :])
    for read in (lambda: read_table(path, TABLE), lambda: read_any_table(path)):
        try:
            assert len(read()) <= len(FRAME) + len(noise)
        except InputError as error:
            assert path.name in str(error)


texts = st.text("ab1 ,;\t\"'\n=+-@|é€", min_size=1, max_size=8).map(str.strip).filter(lambda t: not is_missing_text(t))
days = st.dates(date(1950, 1, 1), date(2049, 12, 31))
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%Y%m%d"]


@seeded
@given(
    rows=st.lists(st.tuples(days, st.integers(-(10**9), 10**9), texts), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    date_format=st.sampled_from(DATE_FORMATS),
    marks=st.sampled_from([",.", ".,", " ,"]),
)
def test_any_saved_form_gives_the_right_table_or_says_what_is_ambiguous(
    folder, rows, separator, encoding, date_format, marks
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(["id", "day", "size", "note"])
    for day, cents, note in rows:
        size = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
        writer.writerow(["x", day.strftime(date_format), size, f"n{note}"])
    (folder / "form.csv").write_bytes(text.getvalue().encode(encoding))
    try:
        frame = read_table(folder / "form.csv", TABLE)
    except InputError as error:
        assert "could be day or month first" in str(error)
        assert all(day.day <= 12 for day, _, _ in rows)
    else:
        assert frame.day.dt.date.tolist() == [day for day, _, _ in rows]
        assert frame["size"].tolist() == [cents / 100 for _, cents, _ in rows]
        assert frame.note.fillna("na").tolist() == [f"n{note}" for _, _, note in rows]


@settings(seeded, max_examples=300)
@given(st.text("0123456789-/. :TMarch²", max_size=12))
def test_any_text_is_a_plausible_date_or_missing_or_a_stated_fault(text):
    with suppress(ValueError):
        day = parse_date(text, "day-first")
        assert day is None or 1900 < day.year < 2200


@seeded
@given(st.lists(texts, min_size=1, max_size=4))
def test_written_text_is_never_a_formula_and_reads_back_the_same(folder, notes):
    (folder / "written.csv").write_bytes(csv_bytes(pd.DataFrame({"id": "007", "note": notes})))
    with (folder / "written.csv").open(newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) and not cell[1:].isdigit()]
    frame = read_table(folder / "written.csv", TABLE)
    assert frame.note.tolist() == notes
    assert set(frame.id) == {"007"}


def test_written_headers_are_guarded_too_and_numbers_are_left_alone(tmp_path):
    (tmp_path / "out.csv").write_bytes(csv_bytes(pd.DataFrame({"=x": [-1.5], "kind": pd.Categorical(["@a"])})))
    assert (tmp_path / "out.csv").read_text() == "'=x,kind\n-1.5,'@a\n"
    assert read_any_table(tmp_path / "out.csv").to_dict("list") == {"=x": [-1.5], "kind": ["@a"]}


def test_a_carriage_return_cannot_start_a_row_with_a_formula():
    assert csv_bytes(pd.DataFrame({"note": ["a\r=1+1"]})) == b'note\n"a\n=1+1"\n'


@pytest.mark.parametrize("float_format", [None, "%.3g"])
def test_every_type_is_written_as_pandas_would(float_format):
    frame = pd.DataFrame(
        {
            "text, quoted": ['a "b"', None, "c\nd"],
            "float": [-0.12345, None, 1e22],
            "single": pd.Series([0.1, 2, None], dtype="float32"),
            "whole": pd.Series([-1, None, 3], dtype="Int64"),
            "flag": [True, False, True],
            "day": pd.to_datetime(["2015-03-25", None, "2016-01-01"]),
            "mixed": [1, True, date(2015, 3, 25)],
            "nothing": None,
        }
    )
    for part in (frame, frame[["float"]], frame.iloc[:0]):
        expected = part.to_csv(index=False, lineterminator="\n", float_format=float_format)
        assert csv_bytes(part, float_format=float_format).decode() == expected


@settings(seeded, max_examples=200)
@given(st.text('a1 ,,"\n\n', max_size=16))
def test_a_file_reads_the_same_whether_or_not_arrow_may_read_it(body):
    def read(top):
        try:
            cells = read_cells(Path("things.csv"), ["id", "note"], data=f"{top}id,note\n{body}".encode())
        except InputError:
            return None
        return cells.frame.fillna("").set_axis(cells.frame.index - len(top)).to_dict("split")

    assert read("") == read("\n")
