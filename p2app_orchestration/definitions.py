"""The Dagster code location."""

from typing import Any

import dagster as dg

from p2app_orchestration.defs import jobs
from p2app_orchestration.defs.assets.results import no_year_is_stale
from p2app_orchestration.defs.assets.sources import extract_is_complete
from p2app_orchestration.defs.assets.tuning import tune
from p2app_orchestration.defs.automation import schedules, sensors
from p2app_orchestration.defs.cluster.executor import executor
from p2app_orchestration.defs.resources import ProjectResource, StoreIOManager

_project: Any = ProjectResource.configure_at_launch()

defs = dg.Definitions(
    assets=jobs.ASSETS,
    asset_checks=[extract_is_complete, no_year_is_stale],
    jobs=[
        jobs.run_cutoff,
        jobs.run_forecast,
        jobs.read_extract,
        jobs.publish_cutoff,
        jobs.analyses,
        jobs.download_and_import,
        tune,
    ],
    schedules=[schedules.refresh_live_cutoff, schedules.backfill_cutoffs, schedules.download_weekly],
    sensors=[sensors.extract_changed, sensors.missing_backtests, sensors.killed_runs, sensors.new_weekly_forecast],
    resources={"project": _project, "store": StoreIOManager(project=_project)},
    executor=executor(),
)
