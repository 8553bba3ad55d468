"""The two steps from the public servers to an extract, for the command and for the weekly schedule."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from p2app_orchestration.importers.download.cache import open_cache
from p2app_orchestration.importers.download.folder import DownloadFolder
from p2app_orchestration.importers.download.lists import STABLE_LISTS, update_list
from p2app_orchestration.importers.download.openfda import OPENFDA_LIST, update_openfda
from p2app_orchestration.importers.download.studies import Counter, StudyDownload
from p2app_orchestration.importers.download.web import DownloadError, Web
from p2app_orchestration.schema.extract import Extract


@dataclass
class Downloaded:
    study_count: int
    fetched_count: int
    # What happened to each list, by its title.
    lists: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def download(folder: DownloadFolder, say: Callable[[str], None], count: Counter) -> Downloaded:
    settings = folder.settings()
    web = Web(settings.requests_per_minute, say)
    with folder.locked(), open_cache(folder.cache) as cache:
        studies = StudyDownload(web, settings, cache, count)
        try:
            done = Downloaded(studies.update(folder.studies), studies.fetched_count)
        except DownloadError as error:
            state = "is as it was" if folder.studies.exists() else "was not written"
            raise DownloadError(
                f"{error}\nThe download is not complete, and {folder.studies} {state}. Run it again to go on from here."
            ) from error
        # The lists come second: a pair whose approval is newer than them would be called failed.
        folder.lists.mkdir(exist_ok=True)
        updates = {listed: partial(update_list, web, settings, cache, folder, listed) for listed in STABLE_LISTS}
        if settings.labels:
            updates[OPENFDA_LIST] = partial(update_openfda, web, settings, cache, folder, say)
        for listed, update in updates.items():
            try:
                done.lists[listed.title] = update()
            except DownloadError as error:
                path = folder.lists / listed.file_name
                state = "Its older copy lacks the newest approvals" if path.exists() else "Its approvals are missing"
                advice = f"{listed.by_hand} in {folder.lists}" if listed.by_hand else f"{listed.address} as {path}"
                done.warnings.append(f"{listed.title} was not fetched: {error} {state}. Save {advice}.")
    return done


def import_download(folder: DownloadFolder, say: Callable[[str], None]) -> tuple[Extract, str]:
    """Replaces the folder's extract, and keeps a copy under its snapshot's date. Also gives the import's summary."""
    # These load pandas, which a download alone does without.
    from p2app_orchestration.importers.public.importer import Options, import_public_to
    from p2app_orchestration.tables.extract import write_extract

    settings = folder.settings()
    # A condition may belong to any area.
    areas = () if settings.conditions else settings.areas
    options = Options(quiet_years=settings.quiet_years, areas=areas, all_diseases=settings.all_diseases)
    with folder.locked():
        extract, summary = import_public_to([folder.studies, folder.lists], folder.extract, options, say)
        week = folder.weeks / str(extract.snapshot)
        write_extract(extract, week, file_format="parquet", sources=[folder.extract])
    return extract, summary
