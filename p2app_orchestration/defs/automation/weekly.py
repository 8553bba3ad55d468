"""The weekly download. The sensor `extract_changed` takes its new extract on to a report."""

import dagster as dg

from p2app_orchestration.defs.assets.download import DOWNLOAD_JOB, NO_DOWNLOAD, download_of
from p2app_orchestration.defs.resources import run_config_for
from p2app_orchestration.project import Project, environment_defaults

download_and_import = dg.define_asset_job(
    DOWNLOAD_JOB,
    ["registry_download", "imported_extract"],
    description="Fetches what has changed in the registry and the regulators' lists, and replaces the extract.",
)


# The registry is released on weekdays, so Saturday finds the whole week's.
@dg.schedule(
    job=download_and_import,
    cron_schedule="0 3 * * 6",
    description="Downloads and imports the week's changes. It starts off, since it uses the network.",
)
def download_weekly() -> dg.RunRequest | dg.SkipReason:
    project = Project.from_environment()
    is_download = download_of(project.extract)
    return dg.RunRequest(run_config=run_config_for(project)) if is_download else dg.SkipReason(NO_DOWNLOAD)


_extract = environment_defaults()[0]
new_weekly_forecast = dg.AutomationConditionSensorDefinition(
    "new_weekly_forecast",
    target=["weekly_diff"],
    # So the ordinary sensor daemon evaluates it, and it needs no other daemon.
    use_user_code_server=True,
    default_status=dg.DefaultSensorStatus["RUNNING" if _extract and download_of(_extract) else "STOPPED"],
    minimum_interval_seconds=10,
    description="Compares a download's new forecast with that of the download before.",
)
