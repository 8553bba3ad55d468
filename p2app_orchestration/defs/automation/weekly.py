"""The weekly download. The sensor `extract_changed` takes its new extract on to a report."""

import dagster as dg

from p2app_orchestration.analyst.weeks import weekly_results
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


# An automation condition would need `use_sensors`, which the dagster.yaml of existing homes turns off.
@dg.asset_sensor(
    dg.AssetKey("results"),
    job=diff_weeks,
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=10,
    description="Compares a download's new forecast with that of the download before.",
)
def new_weekly_forecast() -> dg.RunRequest | dg.SkipReason:
    project = Project.from_environment()
    folder = DownloadFolder.of_extract(project.extract)
    if folder and len(weekly_results(folder, project.home)) > 1:
        return dg.RunRequest(run_config=run_config_for(project))
    return dg.SkipReason("There are no forecasts from two downloads yet.")
