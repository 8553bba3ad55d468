"""The Dagster code location."""

import warnings

import dagster as dg

from p2app_orchestration.defs import assets
from p2app_orchestration.defs.automation.schedules import SCHEDULES
from p2app_orchestration.defs.automation.sensors import SENSORS
from p2app_orchestration.defs.cluster.executor import executor
from p2app_orchestration.defs.jobs import backtest_cutoff_job, publish_cutoff_job, read_extract_job, run_cutoff_job
from p2app_orchestration.defs.on_demand_jobs import ON_DEMAND_JOBS
from p2app_orchestration.defs.resources import project_resource
from p2app_orchestration.defs.stage_assets import asset_of
from p2app_orchestration.defs.stages import STAGES

# Checks on partitioned assets are a preview feature; pyproject.toml fixes Dagster's minor version for that reason.
warnings.filterwarnings("ignore", category=dg.PreviewWarning)

# Loading the package registers its stages.
_plain_assets = dg.load_assets_from_package_module(assets)

defs = dg.Definitions(
    assets=[*_plain_assets, *map(asset_of, STAGES.values())],
    jobs=[run_cutoff_job, read_extract_job, backtest_cutoff_job, publish_cutoff_job, *ON_DEMAND_JOBS],
    schedules=SCHEDULES,
    sensors=SENSORS,
    resources={"project": project_resource()},
    executor=executor(),
)
