"""Brings a folder's studies up to date with the registry."""

import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from p2app_orchestration.importers.download import api
from p2app_orchestration.importers.download.cache import Cache
from p2app_orchestration.importers.download.folder import DownloadSettings
from p2app_orchestration.importers.download.web import DownloadError, Web
from p2app_orchestration.importers.public.ctgov_records import API_FIELDS
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.writer import writing

# With the fields, this many keep an address under the 8,000 characters that servers take.
IDS_PER_REQUEST = 300
# The registry is released once a day, so a second comparison should find it at rest.
COMPARISONS = 3
_SERVED = re.compile(rb'("versionHolder"\s*:\s*")[^"]*')

# Is told a step's name, how many studies it has done, and how many there are.
Counter = Callable[[str, int, int], None]


@dataclass
class StudyDownload:
    web: Web
    settings: DownloadSettings
    cache: Cache
    count: Counter
    fetched_count: int = 0

    def update(self, path: Path) -> int:
        """Replaces the zip once the cache has every study, and gives their number."""
        if self.cache.note("fields") != list(API_FIELDS):
            self.cache.save(drop=self.cache.stamps(), fields=API_FIELDS, sweep=None)
        served = self._sweep()
        for _ in range(COMPARISONS):
            if served is None:
                served = self._catch_up()
        if served is None:
            raise DownloadError("The registry's pages do not add up to the number of studies that it says it has.")
        if not (total := len(self.cache.stamps())):
            raise InputError(f"The registry has no trial with a phase for {self.settings.selection}.")
        self._write_zip(path, served, total)
        return total

    def _sweep(self) -> str | None:
        """A first download, begun or resumed. Gives the day of the release, if all studies came and from that one."""
        query, place, done = api.query_of(self.settings), self.cache.note("sweep"), len(self.cache.stamps())
        if not done:
            place = {"query": query, "token": None, "total": None, "served": []}
        elif not place or place["query"] != query:
            return None
        try:
            for page in self._pages(query, API_FIELDS, place["token"]):
                place["served"] = sorted({*place["served"], *(record.served for record in page.records)})
                place |= {"token": page.next_token, "total": place["total"] or page.total}
                self.cache.save(page.records, sweep=place if page.next_token else None)
                self.fetched_count += len(page.records)
                self.count("Fetching studies", done + self.fetched_count, place["total"] or 0)
        except DownloadError as error:
            if error.status != HTTPStatus.BAD_REQUEST or not place["token"]:
                raise
            # The token has lapsed. What came before it still counts.
            self.cache.save(sweep=None)
            return None
        is_whole = len(self.cache.stamps()) == place["total"] and len(place["served"]) <= 1
        return "".join(place["served"]) if is_whole else None

    def _catch_up(self) -> str | None:
        """Compares the cache with a short listing of the studies, and fetches those that differ.

        A query for recent updates would miss the studies that have left the selection, or entered it unedited.
        """
        listed: dict[str, str] = {}
        served, total = set(), None
        for page in self._pages(api.query_of(self.settings), api.LISTING_FIELDS):
            total = total or page.total
            listed |= {record.nct_id: record.stamp for record in page.records}
            served |= {record.served for record in page.records}
            self.count("Looking for changes", len(listed), total or 0)
        if len(listed) != total:
            return None
        held = self.cache.stamps()
        if held and not listed:
            raise DownloadError(f"The registry lists no trial for {self.settings.selection}, of {len(held):,} before.")
        self.cache.save(drop=held.keys() - listed.keys(), sweep=None)
        changed = sorted(nct_id for nct_id, stamp in listed.items() if held.get(nct_id) != stamp)
        for first in range(0, len(changed), IDS_PER_REQUEST):
            batch = changed[first : first + IDS_PER_REQUEST]
            for page in self._pages({"filter.ids": ",".join(batch)}, API_FIELDS):
                # The filter also finds a study by the numbers that were merged into it.
                self.cache.save(record for record in page.records if record.nct_id in listed)
                self.fetched_count += len(page.records)
            self.count("Fetching changed studies", first + len(batch), len(changed))
        # If a new release came in midway, the studies are known to be current only as of the one before.
        return min(served, default="") if self.cache.stamps() == listed else None

    def _pages(self, query: Mapping[str, str], fields: Sequence[str], token: str | None = None) -> Iterator[api.Page]:
        return api.pages(self.web, self.settings.address(api.ADDRESS), query, fields, token)

    def _write_zip(self, path: Path, served: str, total: int) -> None:
        """As the API's pages. An import takes its snapshot from the records' day, which is now that of the check."""
        with writing(path, overwrite=True) as file, zipfile.ZipFile(file, "w") as archive:
            for number, texts in enumerate(self.cache.texts(api.PAGE_SIZE)):
                studies = _SERVED.sub(lambda found: found[1] + served.encode(), b",\n".join(texts))
                page = b'{"totalCount":%d,"studies":[\n%b\n]}' % (total, studies)
                archive.writestr(zipfile.ZipInfo(f"page-{number:04}.json"), page, zipfile.ZIP_DEFLATED, 1)
                self.count(f"Writing {path.name}", number * api.PAGE_SIZE + len(texts), total)
