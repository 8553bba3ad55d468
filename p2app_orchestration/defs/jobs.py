"""The assets, and the jobs that materialize them."""

import dagster as dg

from p2app_orchestration.defs import assets
from p2app_orchestration.defs.assets.download import DOWNLOAD_JOB
from p2app_orchestration.defs.assets.results import FILE_STAGES, PUBLISHED_STAGES, no_year_is_stale
from p2app_orchestration.defs.assets.tuning import TUNED_SETTINGS
from p2app_orchestration.defs.stage_assets import FORECAST_JOB, asset_of
from p2app_orchestration.defs.stages import CHALLENGE_RESULTS, STAGES

# Loading the package also declares its stages.
ASSETS = [*dg.load_assets_from_package_module(assets), TUNED_SETTINGS, *map(asset_of, STAGES.values())]

_named = dg.AssetSelection.assets
DOWNLOAD = dg.AssetSelection.groups("download")
SOURCES = dg.AssetSelection.groups("extract", include_sources=True) | dg.AssetSelection.groups("sources")
EVERYTHING = SOURCES | (_named("up_to_date", "training_pairs").upstream() - DOWNLOAD)
# What shows all cutoffs, and so waits for the other cutoffs of a range.
PUBLICATION = _named("backtests", "challenge_report").downstream() & EVERYTHING
_FOR_FORECAST = _named(*FILE_STAGES, *PUBLISHED_STAGES, "forecast_backtest") - PUBLICATION - _named(*CHALLENGE_RESULTS)
FORECAST = SOURCES | (_FOR_FORECAST.upstream() & EVERYTHING) | (PUBLICATION - _named(*CHALLENGE_RESULTS))

read_extract = dg.define_asset_job(
    "read_extract",
    SOURCES | dg.AssetSelection.checks(no_year_is_stale),
    description="Validates, joins and filters the extract, finds its cutoff years, and marks the stale ones.",
)
run_cutoff = dg.define_asset_job(
    "run_cutoff",
    EVERYTHING,
    description=(
        "Everything for one cutoff, from the extract to the files in HOME/results/CUTOFF.\n\n"
        "Press **Materialize all** and choose a partition, which is a cutoff year. The last year is the live forecast; "
        "an earlier one is a backtest. Several years make a backfill. Only what is stale is computed again.\n\n"
        "Under **Partitions**, a striped year is stale. To change a setting, press the arrow beside "
        "**Materialize all** and **Open launchpad**."
    ),
)
run_forecast = dg.define_asset_job(
    FORECAST_JOB, FORECAST, description="A cutoff's forecast, workbook, backtest and report, without the challenge."
)
publish_cutoff = dg.define_asset_job(
    "publish_cutoff", PUBLICATION, description="Publishes a finished cutoff again, with the backtests of all cutoffs."
)
analyses = dg.define_asset_job(
    "analyses",
    dg.AssetSelection.groups("analyses").upstream() - DOWNLOAD,
    description="Insights, screening, subgroups, the map, ablations and elicitation, as a page in HOME/analyses.",
)
download_and_import = dg.define_asset_job(
    DOWNLOAD_JOB, DOWNLOAD, description="Fetches what has changed at the public sources, and replaces the extract."
)
