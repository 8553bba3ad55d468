"""ClinicalTrials.gov's API, v2: what to ask for, and its pages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import msgspec

from p2app_orchestration.importers.download.folder import DownloadSettings
from p2app_orchestration.importers.download.web import DownloadError, Web

ADDRESS = "https://clinicaltrials.gov/api/v2/studies"
# The most that the API serves.
PAGE_SIZE = 1000
TRIES = 7
# The API may send an empty page before more studies, but a long run of them leads nowhere.
MOST_EMPTY_PAGES = 50

# Over half of the registry has no phase, and no import reads it.
WITH_A_PHASE = "AREA[Phase](EARLY_PHASE1 OR PHASE1 OR PHASE2 OR PHASE3 OR PHASE4) OR AREA[StudyType]EXPANDED_ACCESS"
# Enough to tell whether a study has changed. The registry turns a status to unknown without dating that as an update.
LISTING_FIELDS = (
    "protocolSection.identificationModule.nctId",
    "protocolSection.statusModule.overallStatus",
    "protocolSection.statusModule.lastUpdatePostDateStruct",
    "derivedSection.miscInfoModule.versionHolder",
)

# A search by condition also looks at a study's MeSH terms and their ancestors, so a heading finds all below it.
# They are wide on purpose: the import then keeps the pairs of the area.
AREA_HEADINGS = {
    "Autoimmune/Inflammation": (
        *("Immune System Diseases", "Skin and Connective Tissue Diseases", "Musculoskeletal Diseases"),
        *("Respiratory Tract Diseases", "Gastrointestinal Diseases", "Constipation", "Transplantation"),
    ),
    "Cardiovascular": ("Cardiovascular Diseases", "Lipid Metabolism Disorders"),
    "CNS": ("Nervous System Diseases", "Mental Disorders", "Pain", "Smoking Cessation"),
    "Genitourinary": ("Urogenital Diseases", "Lower Urinary Tract Symptoms", "Contraception", "Menopause", "Leiomyoma"),
    "Infectious Disease": ("Infections",),
    "Metabolic/Endocrinology": (
        *("Nutritional and Metabolic Diseases", "Endocrine System Diseases", "Hematologic Diseases"),
        *("Liver Diseases", "Kidney Diseases", "Bone Diseases", "Growth Disorders"),
    ),
    "Oncology": ("Neoplasms", "Cancer", "Myelodysplastic Syndromes", "Myeloproliferative Disorders"),
    "Ophthalmology": ("Eye Diseases",),
    "Vaccines (Infectious Disease)": ("Infections", "Vaccine"),
}


class _Fields(msgspec.Struct, rename="camel", frozen=True):
    pass


class _Reply(_Fields, frozen=True):
    studies: list[msgspec.Raw]
    total_count: int | None = None
    next_page_token: str | None = None


class _Names(_Fields, frozen=True):
    nct_id: str


class _Status(_Fields, frozen=True):
    overall_status: str = ""
    last_update_post_date_struct: dict[str, str] = {}


class _Protocol(_Fields, frozen=True):
    identification_module: _Names
    status_module: _Status = _Status()


class _Miscellany(_Fields, frozen=True):
    version_holder: str = ""


class _Derived(_Fields, frozen=True):
    misc_info_module: _Miscellany = _Miscellany()


class _Head(_Fields, frozen=True):
    protocol_section: _Protocol
    derived_section: _Derived = _Derived()


@dataclass(frozen=True, slots=True)
class Record:
    nct_id: str
    # It differs once the study has changed.
    stamp: str
    # The day of the registry's release that it came from.
    served: str
    text: bytes


@dataclass(frozen=True)
class Page:
    records: list[Record]
    # Only a query's first page has it.
    total: int | None
    next_token: str | None


def query_of(settings: DownloadSettings) -> dict[str, str]:
    phrases = [*(heading for area in settings.areas for heading in AREA_HEADINGS[area]), *settings.conditions]
    search = {"query.cond": " OR ".join(f'"{phrase}"' for phrase in phrases)} if phrases else {}
    return search | {"filter.advanced": WITH_A_PHASE}


def pages(
    web: Web, address: str, query: Mapping[str, str], fields: Sequence[str], token: str | None = None
) -> Iterator[Page]:
    """From the first page, or from the one that `token` names, to the one that names no next."""
    asked = {**query, "fields": ",".join(fields), "pageSize": PAGE_SIZE, "countTotal": "true"}
    used_tokens, empty_count = {token}, 0
    while True:
        url = f"{address}?{urlencode(asked | ({'pageToken': token} if token else {}), safe=',')}"
        page, _ = web.get(url, _page if token else _first_page, TRIES)
        yield page
        if not (token := page.next_token):
            return
        empty_count = 0 if page.records else empty_count + 1
        if token in used_tokens or empty_count > MOST_EMPTY_PAGES:
            raise DownloadError(f"{address} sends pages that never end.")
        used_tokens.add(token)


def _first_page(body: bytes) -> Page:
    page = _page(body)
    if page.total is None:
        raise ValueError("the first page has no totalCount")
    return page


def _page(body: bytes) -> Page:
    try:
        reply = msgspec.json.decode(body, type=_Reply)
        return Page(list(map(_record, reply.studies)), reply.total_count, reply.next_page_token)
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from error


def _record(text: msgspec.Raw) -> Record:
    head = msgspec.json.decode(text, type=_Head)
    status = head.protocol_section.status_module
    return Record(
        head.protocol_section.identification_module.nct_id,
        f"{status.last_update_post_date_struct.get('date')} {status.overall_status}",
        head.derived_section.misc_info_module.version_holder,
        bytes(text),
    )
