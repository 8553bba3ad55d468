"""The Dagster code location."""

from typing import Any

import dagster as dg

from p2app_orchestration.defs.automation import weekly
from p2app_orchestration.defs.automation.schedules import SCHEDULES
from p2app_orchestration.defs.automation.sensors import SENSORS
from p2app_orchestration.defs.cluster.executor import executor
from p2app_orchestration.defs.jobs import ASSETS, JOBS
from p2app_orchestration.defs.resources import ProjectResource, StoreIOManager

_project: Any = ProjectResource.configure_at_launch()

defs = dg.Definitions(
    assets=ASSETS,
    jobs=[*JOBS, weekly.download_and_import],
    schedules=[*SCHEDULES, weekly.download_weekly],
    sensors=[*SENSORS, weekly.new_weekly_forecast],
    resources={"project": _project, "store": StoreIOManager(project=_project)},
    executor=executor(),
)
