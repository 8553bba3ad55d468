"""From the public servers to the extract, and from its new forecast to the week's diff."""

from dataclasses import replace

import dagster as dg

from p2app_orchestration.defs.stage_assets import Context, Metadata, origin_of, plain_asset
from p2app_orchestration.importers.download.folder import DownloadFolder
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.writer import checksum

# Only a run of this job uses the network, so that "Materialize all" never does.
DOWNLOAD_JOB = "download_and_import"
NO_DOWNLOAD = "The extract is not a download's. Make one with `p2app download --out DIR --run`, and open DIR/extract."

_AFTER_A_RESULT = dg.AutomationCondition.any_deps_updated().since_last_handled() & ~dg.AutomationCondition.in_progress()


@plain_asset("download")
def registry_download(context: Context) -> Metadata | None:
    """ClinicalTrials.gov's trials and the regulators' lists. Only the job download_and_import fetches them."""
    from p2app_orchestration.importers.download.update import download

    if context.job_name != DOWNLOAD_JOB:
        return None
    if not (folder := DownloadFolder.of_extract(context.resources.project.extract)):
        raise InputError(NO_DOWNLOAD)
    done = download(folder, context.log.warning, lambda *counts: context.log.info("%s: %d of %d", *counts))
    if warnings := "\n".join(done.warnings):
        context.log.warning(warnings)
    counts = {"dagster/row_count": done.study_count, "studies fetched": done.fetched_count, **done.lists}
    return counts | {"warnings": warnings or "None", "path": folder.root, "checksum": checksum(folder.studies)}


@plain_asset("download", deps=[registry_download])
def imported_extract(context: Context) -> Metadata | None:
    """The download as an extract, with the user's corrections. A copy of each week's is kept."""
    from p2app_orchestration.importers.download.update import import_download

    if not (folder := DownloadFolder.of_extract(context.resources.project.extract)):
        return None
    extract, summary = import_download(folder, context.log.info)
    # A copy of the project, since the run's own keeps the hash of the extract that was replaced.
    made = origin_of(replace(context.resources.project))
    return made | {"dagster/row_count": len(extract.pairs), "snapshot": str(extract.snapshot), "summary": summary}


@plain_asset("reporting", deps=["results"], automation_condition=_AFTER_A_RESULT)
def weekly_diff(context: Context) -> Metadata | None:
    """The pairs that entered, left or moved between the forecasts of the last two downloads, and why."""
    from p2app_orchestration.analyst.weeks import write_weekly_diff

    folder = DownloadFolder.of_extract(context.resources.project.extract)
    if not (written := folder and write_weekly_diff(folder, context.resources.project.home)):
        return None
    path, table = written
    return {"dagster/row_count": len(table), "path": path, **table["change"].value_counts().to_dict()}
