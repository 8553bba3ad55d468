"""The FDA's labels and Drugs@FDA, from openFDA's downloads. Of about 2 GB, only the fields that are read are kept."""

import io
import zipfile
from collections.abc import Callable
from datetime import date, timedelta
from urllib.parse import urlsplit

import msgspec

from p2app_orchestration.importers.download.cache import Cache
from p2app_orchestration.importers.download.folder import DownloadFolder, DownloadSettings
from p2app_orchestration.importers.download.lists import TRIES, PublishedList, keep
from p2app_orchestration.importers.download.web import Web
from p2app_orchestration.importers.public.regulators.openfda_records import (
    Download,
    Meta,
    Record,
    needed,
    read_download,
)

OPENFDA_LIST = PublishedList(
    "The FDA's set of labels",
    "openfda.json",
    "https://api.fda.gov/download.json",
    "the drug labels and Drugs@FDA from https://open.fda.gov/data/downloads/",
)
_FILES_AT = "https://download.open.fda.gov"
# There is a new export each week, which is too large to fetch as often.
_KEPT_FOR = timedelta(days=28)


class _Part(msgspec.Struct):
    file: str


class _Export(msgspec.Struct):
    export_date: date
    partitions: list[_Part]


class _Drug(msgspec.Struct):
    label: _Export
    drugsfda: _Export


class _Exports(msgspec.Struct):
    drug: _Drug


class _Index(msgspec.Struct):
    results: _Exports


def update_openfda(
    web: Web, settings: DownloadSettings, cache: Cache, folder: DownloadFolder, say: Callable[[str], None]
) -> str:
    """Says what happened. If a part cannot be had, it raises DownloadError, and the older copy stays."""
    index, _ = web.get(settings.address(OPENFDA_LIST.address), msgspec.json.Decoder(_Index).decode, TRIES)
    exports, name = index.results.drug, OPENFDA_LIST.file_name
    held = (cache.note(name) or {}).get("exported")
    if held and (folder.lists / name).exists() and exports.label.export_date < date.fromisoformat(held) + _KEPT_FOR:
        return f"kept as of {held}"
    parts = exports.drugsfda.partitions + exports.label.partitions
    records: list[Record] = []
    for number, part in enumerate(parts, 1):
        say(f"Fetching the FDA's labels: part {number} of {len(parts)}")
        download, _ = web.get(settings.address(_FILES_AT + urlsplit(part.file).path), _unzipped, TRIES)
        records = needed([*records, *download.results])
    meta = Meta("https://open.fda.gov/terms/", str(exports.label.export_date))
    return keep(cache, folder, OPENFDA_LIST, msgspec.json.encode(Download(meta, records)), exported=meta.last_updated)


def _unzipped(body: bytes) -> Download:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            [name] = archive.namelist()
            return read_download(archive.read(name))
    except zipfile.BadZipFile as error:
        raise ValueError("it is not a whole zip") from error
