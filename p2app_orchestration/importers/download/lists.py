"""The regulators' lists: those that have a stable address, and where to get the others."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from http import HTTPStatus

from p2app_orchestration.importers.download.cache import Cache
from p2app_orchestration.importers.download.folder import DownloadFolder, DownloadSettings
from p2app_orchestration.importers.download.web import DownloadError, Web
from p2app_orchestration.storage.writer import checksum, write_file

TRIES = 3


@dataclass(frozen=True)
class PublishedList:
    title: str
    file_name: str
    address: str
    # What to save instead, if that is not the file at its address.
    by_hand: str = ""


STABLE_LISTS = (
    PublishedList(
        "The EMA's table of medicines",
        "ema_medicines.xlsx",
        "https://www.ema.europa.eu/en/documents/report/medicines-output-medicines-report_en.xlsx",
    ),
    PublishedList(
        "The FDA's compilation of new drugs",
        "fda_new_drugs.xlsx",
        "https://www.fda.gov/media/177921/download?attachment",
    ),
)

# Each is behind a form or a login, is a PDF, or moves with every release.
BY_HAND = {
    "The FDA's orphan list, whole": "https://www.accessdata.fda.gov/scripts/opdlisting/oopd/",
    "The FDA's new drugs of this year": "https://www.fda.gov/drugs/development-approval-process-drugs/novel-drug-approvals-fda",
    "The FDA's accelerated approvals": "https://www.fda.gov/drugs/nda-and-bla-approvals/accelerated-approvals",
    "The PMDA's approvals": "https://www.pmda.go.jp/english/review-services/reviews/approved-information/drugs/0002.html",
    "ChEMBL's drugs and mechanisms": "https://www.ebi.ac.uk/chembl/",
    "DrugBank's vocabulary": "https://go.drugbank.com/releases/latest",
    "The FDA's register of substances (UNII names)": "https://precision.fda.gov/uniisearch/archive",
}


def update_list(
    web: Web, settings: DownloadSettings, cache: Cache, folder: DownloadFolder, listed: PublishedList
) -> str:
    """Says what happened. A list that cannot be had raises DownloadError, and its older copy stays."""
    path, known = folder.lists / listed.file_name, cache.note(listed.file_name) or {}
    conditions = known["conditions"] if path.exists() and checksum(path) == known.get("checksum") else {}
    try:
        content, headers = web.get(settings.address(listed.address), _workbook, TRIES, conditions)
    except DownloadError as error:
        if error.status == HTTPStatus.NOT_MODIFIED and conditions:
            return "unchanged"
        raise
    validators = {"If-None-Match": headers["ETag"], "If-Modified-Since": headers["Last-Modified"]}
    return keep(cache, folder, listed, content, conditions={name: value for name, value in validators.items() if value})


def keep(cache: Cache, folder: DownloadFolder, listed: PublishedList, content: bytes, **note: object) -> str:
    """Saves a list, and says what happened."""
    path, known = folder.lists / listed.file_name, cache.note(listed.file_name) or {}
    held = checksum(path) if path.exists() else None
    fetched, outcome = hashlib.sha256(content).hexdigest(), "unchanged"
    if fetched != held:
        outcome = "fetched"
        if held and held != known.get("checksum"):
            # It was saved or edited by the user. Imports pass over names that begin like this.
            aside = path.rename(path.with_name(f"replaced-{held[:8]}-{path.name}"))
            outcome += f"; your own copy is now {aside.name}"
        write_file(path, content, overwrite=True)
    cache.save((), (), **{listed.file_name: {"checksum": fetched, **note}})
    return outcome


def _workbook(body: bytes) -> bytes:
    """A server that turns a program away often sends a web page, and calls that a success."""
    if not zipfile.is_zipfile(io.BytesIO(body)):
        raise ValueError("it is not a whole workbook")
    return body
