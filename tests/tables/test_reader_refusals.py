"""Damaged and oversized files are refused by name, and no file gives a wrong table or a traceback."""

import csv
import io
from contextlib import suppress
from datetime import date

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader import limits
from p2app_orchestration.tables.reader.dates import parse_date
from p2app_orchestration.tables.reader.spelling import is_missing_text
from p2app_orchestration.tables.reader.table import read_any_table, read_table
from p2app_orchestration.tables.spreadsheet_text import write_csv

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


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_before_it_fills_the_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD20000", "x")
    with pytest.raises(InputError, match="cells in a sheet"):
        read_table(tmp_path / "stray.xlsx", TABLE)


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
    write_csv(pd.DataFrame({"id": "007", "note": notes}), folder / "written.csv")
    with (folder / "written.csv").open(newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) and not cell[1:].isdigit()]
    frame = read_table(folder / "written.csv", TABLE)
    assert frame.note.tolist() == notes
    assert set(frame.id) == {"007"}


def test_written_headers_are_guarded_too_and_numbers_are_left_alone(tmp_path):
    write_csv(pd.DataFrame({"=x": [-1.5], "kind": pd.Categorical(["@a"])}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "'=x,kind\n-1.5,'@a\n"
    assert read_any_table(tmp_path / "out.csv").to_dict("list") == {"=x": [-1.5], "kind": ["@a"]}


def test_a_carriage_return_cannot_start_a_row_with_a_formula(tmp_path):
    write_csv(pd.DataFrame({"note": ["a\r=1+1"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b'note\n"a\n=1+1"\n'
