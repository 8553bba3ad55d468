"""From the public servers to the extract, and from its new forecast to the week's diff."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg

from p2app_orchestration.defs.stage_assets import plain_failures
from p2app_orchestration.storage.code_versions import code_version
from p2app_orchestration.storage.writer import checksum

if TYPE_CHECKING:
    from p2app_orchestration.importers.download.folder import DownloadFolder

# Only a run of this job uses the network, so that "Materialize all" never does.
DOWNLOAD_JOB = "download_and_import"
NO_DOWNLOAD = "The extract is not a download's. Make one with `p2app download --out DIR --run`, and open DIR/extract."

_AFTER_A_RESULT = dg.AutomationCondition.any_deps_updated().since_last_handled() & ~dg.AutomationCondition.in_progress()


def download_of(extract: Path) -> "DownloadFolder | None":
    from p2app_orchestration.importers.download.folder import DownloadFolder

    return DownloadFolder.of_extract(extract)


def _asset(group_name: str = "download", **options: Any) -> Callable[[Callable], dg.AssetsDefinition]:
    """For any other extract these assets do nothing, which is no failure. So they import what they need late."""
    options |= {"group_name": group_name, "required_resource_keys": {"project"}, "output_required": False}
    return lambda compute: dg.asset(code_version=code_version(compute), **options)(compute)


@_asset()
def registry_download(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
    """ClinicalTrials.gov's trials and the regulators' lists. Only the job download_and_import fetches them."""
    from p2app_orchestration.importers.download.update import download

    if context.job_name != DOWNLOAD_JOB:
        return
    if not (folder := download_of(context.resources.project.extract)):
        raise dg.Failure(NO_DOWNLOAD, allow_retries=False)
    with plain_failures():
        done = download(folder, context.log.warning, lambda *counts: context.log.info("%s: %d of %d", *counts))
    for warning in done.warnings:
        context.log.warning(warning)
    metadata: dict[str, Any] = {
        "dagster/row_count": done.study_count,
        "studies fetched": done.fetched_count,
        **done.lists,
    }
    yield dg.MaterializeResult(
        metadata=metadata | {"warnings": "\n".join(done.warnings) or "None", "path": folder.root},
        data_version=dg.DataVersion(checksum(folder.studies)),
    )


@_asset(deps=[registry_download])
def imported_extract(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
    """The download as an extract, with the user's corrections. A copy of each week's is kept."""
    from p2app_orchestration.importers.download.update import import_download

    if folder := download_of(context.resources.project.extract):
        with plain_failures():
            extract, summary = import_download(folder, context.log.info)
        metadata: dict[str, Any] = {
            "dagster/row_count": len(extract.pairs),
            "snapshot": str(extract.snapshot),
            "summary": summary,
        }
        yield dg.MaterializeResult(metadata=metadata | {"path": folder.extract})


@_asset("reporting", deps=["results"], automation_condition=_AFTER_A_RESULT)
def weekly_diff(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
    """The pairs that entered, left or moved between the forecasts of the last two downloads, and why."""
    from p2app_orchestration.analyst.weeks import write_weekly_diff

    project = context.resources.project
    folder = download_of(project.extract)
    with plain_failures():
        written = write_weekly_diff(folder, project.home) if folder else None
    if written:
        path, table = written
        counts = {str(change): int(count) for change, count in table["change"].value_counts().items()}
        yield dg.MaterializeResult(metadata={"dagster/row_count": len(table), "path": path, **counts})
