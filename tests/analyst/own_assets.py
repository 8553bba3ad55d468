"""Sheets of a user's own assets, and what a finished home holds."""

import pandas as pd

from p2app_orchestration.analyst.scoring.sheet import SHEET

KEY = ["drug_id", "indication_id"]
PHASE2 = {"indication": "Asthma", "phase": "2", "start_date": "2017-01-15", "end_date": "2019-03-01"}


def trial(drug, **cells):
    """A sheet's row: unless told otherwise, a phase 2 trial that ended shortly before the small extract's snapshot."""
    return {"drug": drug, **PHASE2, **cells}


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def published_forecast(home, year=2019):
    return pd.read_csv(home / "results" / str(year) / "forecast.csv", dtype=dict.fromkeys(KEY, str))


def typed_out(pairs, extract):
    """Every trial of these pairs with all that the extract says of it, of its drug and of its indication."""
    table = {name: read_csv(extract / f"{name}.csv") for name in ("trial_pairs", "trials", "drugs", "pairs")}
    rows = pairs[KEY].merge(table["trial_pairs"]).merge(table["trials"], on="trial_id")
    rows = rows.merge(table["drugs"])
    rows = rows.merge(table["pairs"].filter(regex="_id$|(orphan|filing|access)_date"))
    return rows.filter(SHEET.column_names).drop(columns="trial_id")
