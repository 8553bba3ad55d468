"""The assets, and the jobs that materialize them."""

from typing import Any

import dagster as dg

from p2app_orchestration.defs import assets
from p2app_orchestration.defs.assets.results import FILE_STAGES, PUBLISHED_STAGES
from p2app_orchestration.defs.assets.tuning import TUNED_SETTINGS, tune
from p2app_orchestration.defs.stage_assets import FORECAST_JOB, asset_of
from p2app_orchestration.defs.stages import STAGES, needed_for_forecast

# Loading the package also declares its stages.
ASSETS = [*dg.load_assets_from_package_module(assets), TUNED_SETTINGS, *map(asset_of, STAGES.values())]

_named = dg.AssetSelection.assets
SOURCES = dg.AssetSelection.groups("extract", include_sources=True) | dg.AssetSelection.groups("sources")
_CUTOFF = _named("up_to_date", "training_pairs").upstream() & dg.AssetSelection.assets(*STAGES, "results", "up_to_date")
EVERYTHING = SOURCES | _CUTOFF
FORECAST = SOURCES | _named(*needed_for_forecast([*FILE_STAGES, *PUBLISHED_STAGES]), "results", "up_to_date")
# What shows all cutoffs, and so waits for the other cutoffs of a range.
_GATHERING = [name for name, stage in STAGES.items() if any(map(stage.gathers, stage.parameters))]
PUBLICATION = _named(*_GATHERING).downstream() & EVERYTHING

read_extract = dg.define_asset_job(
    "read_extract", SOURCES, description="Validates, joins and filters the extract, and finds its cutoff years."
)
run_cutoff = dg.define_asset_job(
    "run_cutoff",
    EVERYTHING,
    description=(
        "Everything for one cutoff, from the extract to the files in HOME/results/CUTOFF.\n\n"
        "Press **Materialize all** and choose a partition, which is a cutoff year. The last year is the live forecast; "
        "an earlier one is a backtest. Several years make a backfill. Only what is stale is computed again.\n\n"
        "To change a setting, press the arrow beside that button and **Open launchpad**."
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
    dg.AssetSelection.groups("analyses").upstream() & (EVERYTHING | dg.AssetSelection.groups("analyses")),
    description="Insights, screening, subgroups, the map, ablations and elicitation, as a page in HOME/analyses.",
)


JOBS: list[Any] = [run_cutoff, run_forecast, read_extract, publish_cutoff, analyses, tune]
