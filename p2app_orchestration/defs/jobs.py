"""The jobs that make results."""

import dagster as dg

SOURCES = dg.AssetSelection.groups("sources")
EVERYTHING = dg.AssetSelection.assets("results", "cutoff_years").upstream()
# What shows the backtests of all cutoffs, and so waits for the other cutoffs of a range.
PUBLICATION = dg.AssetSelection.assets("backtests").downstream() & EVERYTHING

read_extract_job = dg.define_asset_job(
    "read_extract", SOURCES, description="Validates, joins and filters the extract, and finds its cutoff years."
)
run_cutoff_job = dg.define_asset_job(
    "run_cutoff",
    EVERYTHING,
    description=(
        "Everything for one cutoff, from the extract to the files in HOME/results/CUTOFF.\n\n"
        "Press **Materialize all** and choose a partition, which is a cutoff year. The last year is the live forecast; "
        "an earlier one is a backtest. Several years make a backfill. Only what is stale is computed again.\n\n"
        "To change a setting, press the arrow beside that button and **Open launchpad**."
    ),
)
backtest_cutoff_job = dg.define_asset_job(
    "backtest_cutoff",
    dg.AssetSelection.assets("metrics").upstream(),
    description="Scores a cutoff for the other cutoffs' reports, and replaces no result.",
)
publish_cutoff_job = dg.define_asset_job(
    "publish_cutoff", PUBLICATION, description="Publishes a finished cutoff again, with the backtests of all cutoffs."
)
