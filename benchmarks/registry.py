"""The cost of a registry, from its files to the live report. Run: python -m benchmarks.registry DIR [--beside P2APP]

DIR is made by `benchmarks.registry_input`, at full size if it is not there yet.
"""

import argparse
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from benchmarks.commands import P2APP, Cost, measure
from benchmarks.registry_input import SNAPSHOT, WHOLE_REGISTRY, write_registry

FORMS = {"aact": "aact.zip", "pages": "pages"}
CORES = 2


def files_to_report(p2app: Path, trials: Path, lists: Path, work: Path) -> pd.DataFrame:
    extract, home = work / "extract", work / "home"
    # An older release has no shorter way to the forecast than a whole run.
    has_only = "--only" in subprocess.run([p2app, "run", "--help"], capture_output=True, text=True, check=True).stdout
    only = ["--only", "forecast"] if has_only else []
    imported = measure(p2app, "import", "public", trials, lists, "--out", extract, cores=CORES)
    ran = measure(p2app, "run", extract, *only, "--cutoff", SNAPSHOT.year, "--home", home, cores=CORES)
    together = Cost(
        imported.cpu_seconds + ran.cpu_seconds,
        imported.wall_seconds + ran.wall_seconds,
        max(imported.peak_gigabytes, ran.peak_gigabytes),
    )
    costs = {"import public": imported, " ".join(["run", *only]): ran, "together": together}
    table = pd.DataFrame({step: asdict(cost) for step, cost in costs.items()}).T
    results = home / "results" / str(SNAPSHOT.year)
    table.loc["together", "report_megabytes"] = (results / "report.html").stat().st_size / 1e6
    table.loc["together", "forecast_rows"] = len(pd.read_csv(results / "forecast.csv", usecols=["drug_id"]))
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--form", choices=FORMS, action="append", help="Default: both")
    parser.add_argument("--beside", type=Path, help="Another p2app executable, to measure in the same run")
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave this p2app's extracts and homes")
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        write_registry(arguments.folder, WHOLE_REGISTRY)
    for form in arguments.form or FORMS:
        for p2app in filter(None, (P2APP, arguments.beside)):
            with tempfile.TemporaryDirectory() as scratch:
                work = arguments.keep / form if arguments.keep and p2app == P2APP else Path(scratch)
                table = files_to_report(p2app, arguments.folder / FORMS[form], arguments.folder / "lists", work)
            print(f"{p2app}, from {FORMS[form]}\n{table.round(2).to_string(na_rep='')}\n", flush=True)


if __name__ == "__main__":
    main()
