"""Sheets of a user's own assets, and what a finished home holds."""

import pandas as pd

from p2app_orchestration.analyst.scoring.sheet import SHEET
from p2app_orchestration.defs.assets.forecast import PUBLISHED_STAGES
from p2app_orchestration.storage.results import MODEL_FOLDER, publish
from tests.pipeline.stages import plan_for

KEY = ["drug_id", "indication_id"]
PHASE2 = {"indication": "Asthma", "phase": "2", "start_date": "2017-01-15", "end_date": "2019-03-01"}


def trial(drug, **cells):
    """A sheet's row: unless told otherwise, a phase 2 trial that ended shortly before the small extract's snapshot."""
    return {"drug": drug, **PHASE2, **cells}


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def published_forecast(home, year=2019):
    return pd.read_csv(home / "results" / str(year) / "forecast.csv", dtype=dict.fromkeys(KEY, str))


def publish_tables(extract, home):
    """Publishes only what `score` and `diff` read of the live cutoff, which takes a fraction of a run."""
    plan = plan_for(extract, home, 2019)
    files = {"dropped.csv": plan.stored("filtered_pairs").folder / "dropped.csv"} | {
        f"{MODEL_FOLDER}/{stage}/{path.name}": path
        for stage in PUBLISHED_STAGES
        for path in plan.stored(stage).folder.glob("*.parquet")
    }
    project = plan.project
    provenance = project.provenance.as_dict(project.latest) | {"inputs": project.inputs, "is_presplit": False}
    publish(project.home, 2019, files, provenance)


def typed_out(pairs, extract):
    """Every trial of these pairs with all that the extract says of it, of its drug and of its indication."""
    table = {name: read_csv(extract / f"{name}.csv") for name in ("trial_pairs", "trials", "drugs", "pairs")}
    rows = pairs[KEY].merge(table["trial_pairs"]).merge(table["trials"], on="trial_id")
    rows = rows.merge(table["drugs"])
    rows = rows.merge(table["pairs"].filter(regex="_id$|(orphan|filing|access)_date"))
    return rows.filter(SHEET.column_names).drop(columns="trial_id")
