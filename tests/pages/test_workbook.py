"""forecast.xlsx and forecast.csv, as a spreadsheet reads them."""

import io
import zipfile

import pandas as pd
import pytest

from p2app_orchestration.pages import sheet_rows, workbook
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import FORECAST_COLUMNS
from tests.pages.hostile import FORMULAS, HOSTILE_NAMES


def sheets_of(folder):
    return pd.read_excel(folder / "forecast.xlsx", sheet_name=None, engine="calamine", dtype=object)


def test_the_workbook_has_the_rows_of_the_csv_and_explains_every_column(finished_home):
    result = finished_home / "results" / "2019"
    sheets, expected = sheets_of(result), pd.read_csv(result / "forecast.csv", parse_dates=["phase2_end_date"])
    pd.testing.assert_frame_equal(sheets["Forecast"].infer_objects(), expected, check_dtype=False, atol=1e-6)
    assert sheets["Dictionary"].Column.tolist() == list(expected)
    assert sheets["Dictionary"].notna().all().all()
    assert "Simulated data" in set(sheets["About"].Item)


def test_names_stay_text_and_ids_keep_their_zeros_in_the_workbook(hostile_files):
    forecast = sheets_of(hostile_files)["Forecast"]
    assert set(forecast.drug) == set(HOSTILE_NAMES)
    assert all(isinstance(value, str) and value[0] == "0" for value in [*forecast.drug_id, *forecast.indication_id])
    with zipfile.ZipFile(hostile_files / "forecast.xlsx") as book:
        cells = book.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in cells
    assert b"<f " not in cells


def test_no_cell_of_the_csv_is_a_formula_and_ids_keep_their_zeros(hostile_files):
    forecast = pd.read_csv(hostile_files / "forecast.csv", dtype="str", keep_default_na=False)
    assert not forecast.stack().str.match(r"[=+\-@]").any()
    assert set(forecast.drug.str.removeprefix("'")) == set(HOSTILE_NAMES)
    assert f"'{FORMULAS[0]}" in set(forecast.sponsors)
    assert forecast.drug_id.str.fullmatch(r"0\d{6}").all()


def test_any_text_and_any_gap_come_back_from_the_workbook_as_they_were(monkeypatch):
    monkeypatch.setattr(sheet_rows, "ROWS_AT_ONCE", 4)
    names = [" a & <b> ", "_x0041_", "bell\x07", "two\nlines", "Ω", None]
    table = pd.DataFrame(
        {
            "drug": names,
            "prob_approval": [1e-7, 0.5, None, 1, 0, 0.25],
            "phase2_end_date": pd.to_datetime(["2019-02-28", None, *["1999-12-31"] * 4]),
            "is_past_phase2": [True, False] * 3,
        }
    )
    for rows in (table, table.head(1), table.head(0)):
        content = io.BytesIO(workbook.workbook_bytes("Forecast", rows, FORECAST_COLUMNS, {}))
        read = pd.read_excel(content, engine="calamine")
        pd.testing.assert_frame_equal(read, rows, check_dtype=False, check_index_type=False)


def test_more_rows_than_a_sheet_holds_are_refused():
    table = pd.DataFrame(index=range(workbook.MAX_ROWS + 1))
    with pytest.raises(InputError, match="1,048,576"):
        workbook.workbook_bytes("Forecast", table, FORECAST_COLUMNS, {})
