"""The Dagster code location."""

from typing import Any

import dagster as dg

from p2app_orchestration.defs.assets.results import no_year_is_stale
from p2app_orchestration.defs.assets.tuning import tune
from p2app_orchestration.defs.automation import schedules, sensors, weekly
from p2app_orchestration.defs.cluster.executor import executor
from p2app_orchestration.defs.jobs import ASSETS, analyses, publish_cutoff, read_extract, run_cutoff, run_forecast
from p2app_orchestration.defs.resources import ProjectResource, StoreIOManager

_project: Any = ProjectResource.configure_at_launch()

defs = dg.Definitions(
    assets=ASSETS,
    asset_checks=[no_year_is_stale],
    jobs=[run_cutoff, run_forecast, read_extract, publish_cutoff, analyses, tune, weekly.download_and_import],
    schedules=[schedules.refresh_live_cutoff, schedules.backfill_cutoffs, weekly.download_weekly],
    sensors=[sensors.extract_changed, sensors.missing_backtests, sensors.killed_runs, weekly.new_weekly_forecast],
    resources={"project": _project, "store": StoreIOManager(project=_project)},
    executor=executor(),
)
