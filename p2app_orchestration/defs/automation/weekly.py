"""The weekly download. The sensor `extract_changed` takes its new extract on to a report."""

import dagster as dg

from p2app_orchestration.defs.assets.download import DOWNLOAD_TAG, NO_DOWNLOAD
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.importers.download.folder import DownloadFolder
from p2app_orchestration.project import Project

download_and_import = dg.define_asset_job(
    "download_and_import",
    ["registry_download", "imported_extract"],
    run_tags={DOWNLOAD_TAG: "true"},
    description="Fetches what has changed in the registry and the regulators' lists, and replaces the extract.",
)
diff_weeks = dg.define_asset_job(
    "diff_weeks", ["weekly_diff"], description="Compares the forecasts of the last two downloads."
)


# The registry is released on weekdays, so Saturday finds the whole week's.
@dg.schedule(
    job=download_and_import,
    cron_schedule="0 3 * * 6",
    description="Downloads and imports the week's changes. It starts off, since it uses the network.",
)
def download_weekly() -> dg.RunRequest | dg.SkipReason:
    project = Project.from_environment()
    is_download = DownloadFolder.of_extract(project.extract)
    return dg.RunRequest(run_config=run_config_for(project)) if is_download else dg.SkipReason(NO_DOWNLOAD)


@dg.asset_sensor(
    dg.AssetKey("results"),
    job=diff_weeks,
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=10,
    description="Compares a download's new live forecast with that of the download before.",
)
def new_weekly_forecast(_: dg.SensorEvaluationContext, event: dg.EventLogEntry) -> dg.RunRequest | dg.SkipReason:
    project = Project.from_environment()
    if not DownloadFolder.of_extract(project.extract):
        return dg.SkipReason(NO_DOWNLOAD)
    is_live = event.dagster_event and event.dagster_event.partition == str(project.latest.year)
    return dg.RunRequest(run_config=run_config_for(project)) if is_live else dg.SkipReason("That was a backtest.")
