"""Sets the forecast from a week's download beside the one from the download before."""

from pathlib import Path

import pandas as pd

from p2app_orchestration.analyst.diff.compare import compare
from p2app_orchestration.analyst.diff.sides import Side
from p2app_orchestration.importers.download.folder import DownloadFolder
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.results import published_years, read_provenance, replaced_results
from p2app_orchestration.storage.writer import write_file
from p2app_orchestration.tables.spreadsheet_text import csv_bytes

# As in `p2app diff`: a chance has moved if it changed by two points.
MOVE = 0.02


def weekly_results(folder: DownloadFolder, home: Home) -> dict[str, Path]:
    """The last live forecast from each snapshot that the download has kept, oldest first."""
    found = {}
    for year in published_years(home):
        for result in (*replaced_results(home, year), home.results / str(year)):
            made = read_provenance(result)
            is_live = made["cutoff_date"] == made["snapshot"]
            if is_live and not made["is_simulated"] and (folder.weeks / made["snapshot"]).is_dir():
                found[made["snapshot"]] = result
    return dict(sorted(found.items()))


def write_weekly_diff(folder: DownloadFolder, home: Home) -> tuple[Path, pd.DataFrame] | None:
    """Writes the latest week's diff.csv, if an earlier week has a forecast too."""
    results = weekly_results(folder, home)
    if len(results) < 2:
        return None
    *_, before, after = results
    table = compare(Side.at(results[before]), Side.at(results[after]), MOVE).table
    path = folder.weeks / after / "diff.csv"
    write_file(path, csv_bytes(table, float_format="%.6g", for_editing=True), sources=[home.root], overwrite=True)
    return path, table
