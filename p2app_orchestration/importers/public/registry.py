"""The drug trials of all registry files, as they stood on one day."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.aact import AACT_HEADERS, aact_table_name, aact_text_header, read_aact
from p2app_orchestration.importers.public.ctgov_csv import CSV_HEADERS, read_ctgov_csv
from p2app_orchestration.importers.public.ctgov_json import check_pages_are_complete, is_json, read_json
from p2app_orchestration.importers.public.sponsors import SponsorNames, is_company
from p2app_orchestration.importers.public.study import DRUG_KINDS, EXPANDED_ACCESS, PHASES, Sponsor, Study
from p2app_orchestration.importers.public.trial_corrections import correct_trials
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.company_names import Companies, read_companies
from p2app_orchestration.tables.reader.cells import read_titles
from p2app_orchestration.tables.reader.spelling import spelling_key

_KNOWN_HEADERS = {spelling_key(header): header for header in (*AACT_HEADERS, *CSV_HEADERS)}
_TOO_LATE = "registered after the snapshot"
_STUDIES_PER_REPORT = 100_000


@dataclass
class RegistryFiles:
    json: list[InputFile] = field(default_factory=list)
    csv: list[InputFile] = field(default_factory=list)
    aact: dict[str, InputFile] = field(default_factory=dict)
    # AACT's other tables, and JSON that turns out to hold no study.
    unused: list[InputFile] = field(default_factory=list)

    def take(self, file: InputFile) -> bool:
        """Keep the file if it comes from the registry."""
        if is_json(file):
            self.json.append(file)
            return True
        try:
            titles = aact_text_header(file) or read_titles(file.path, file.read(), _KNOWN_HEADERS)
        except InputError:
            return False  # Whoever tries it next says why it cannot be read.
        keys = set(map(spelling_key, titles))
        if "nctnumber" in keys:
            self.csv.append(file)
        elif "nctid" not in keys:
            return False
        elif (name := aact_table_name(file, keys)) is None:
            self.unused.append(file)
        elif self.aact.setdefault(name, file) is not file:
            raise InputError(f"{self.aact[name].path} and {file.path} both hold AACT's {name} table; give one release.")
        return True

    @property
    def source(self) -> str:
        return "ClinicalTrials.gov, AACT" if self.aact else "ClinicalTrials.gov"

    def report(self, report: ImportReport) -> None:
        if self.aact:
            report.say(f"Read as AACT: {', '.join(sorted(self.aact))}")
        if count := len(set(self.json) - set(self.unused)):
            report.say(f"Read as ClinicalTrials.gov's JSON: {count:,} files")
        if self.csv:
            report.say(
                f"Read as ClinicalTrials.gov's CSV: {', '.join(file.path.name for file in self.csv)}. "
                "It has no arms, results or reasons for stopping; the JSON download has."
            )


@dataclass
class Registry:
    snapshot: date
    studies: list[Study]
    # Those that were left out only for being registered after the snapshot.
    later: list[Study]
    expanded_access: list[Study]
    # Why each other study was left out, by its id.
    dropped: dict[str, str]
    # Every record with a phase, later ones too. Names are learnt from these, so that no id depends on the snapshot.
    records: list[Study]
    companies: Companies
    # How often each sponsor's spelling occurs, with the sponsor that it stands for.
    sponsor_spellings: Counter[tuple[str, Sponsor]]
    # The ids in the user's corrections that no file has.
    unmatched_corrections: list[str]


def read_registry(
    files: RegistryFiles, folder: Path, snapshot: date | None, date_order: str | None, progress: Callable[[str], None]
) -> Registry:
    """`folder` is the extract's, with the user's corrections."""
    from_aact = read_aact(files.aact, date_order) if files.aact else []
    from_csv = [study for file in files.csv for study in read_ctgov_csv(file, date_order)]
    from_json, served = _read_json_files(files, bool(from_aact or from_csv), progress)
    # A few newer records must not move the snapshot: the bulk would seem to have fallen silent, and so failed.
    bulk = max(from_aact, from_json, from_csv, key=len)
    if not bulk:
        raise InputError("No trials were found. Give AACT's zip or tables, or JSON or CSV from ClinicalTrials.gov.")
    updates = filter(None, (study.last_update_posted_date for study in bulk))
    snapshot = snapshot or (served if bulk is from_json else None) or max(updates, default=None)
    if snapshot is None:
        raise InputError("The trials do not say when they were last updated. Give the day of download as --snapshot.")

    by_age = sorted([*from_csv, *from_aact, *from_json], key=lambda study: study.last_update_posted_date or date.min)
    newest = dict(sorted({study.nct_id: study for study in by_age}.items()))
    unmatched = correct_trials(newest, folder, date_order)
    dropped = {nct_id: reason for nct_id, study in newest.items() if (reason := _why_left_out(study, snapshot))}
    records = [study for study in newest.values() if study.interventions]
    studies = [study for study in records if study.nct_id not in dropped]
    later = [study for study in records if dropped.get(study.nct_id) == _TOO_LATE]
    programmes = [s for s in records if s.study_type == EXPANDED_ACCESS and not _is_later(s, snapshot)]

    sponsors = [sponsor for study in records for sponsor in study.sponsors]
    companies = read_companies(folder, (sponsor.name for sponsor in sponsors if is_company(sponsor)), date_order)
    names = SponsorNames(sponsors, companies)
    spellings = Counter((s.name, names.named(s)) for study in studies for s in study.sponsors if s.name)
    for study in (*studies, *later):
        day = min(study.start_date or study.study_first_posted_date or date.min, snapshot)
        then = [names.on(sponsor, day) for sponsor in study.sponsors if sponsor.name]
        study.sponsors = tuple(dict.fromkeys([*then[:1], *sorted(then[1:], key=lambda sponsor: sponsor.name)]))
    return Registry(snapshot, studies, later, programmes, dropped, records, companies, spellings, unmatched)


def _read_json_files(
    files: RegistryFiles, has_other_trials: bool, progress: Callable[[str], None]
) -> tuple[list[Study], date | None]:
    """The studies, and the day on which most of them were served."""
    contents, studies = [], list[Study]()
    served: Counter[date] = Counter()
    for number, file in enumerate(files.json, 1):
        contents.append(content := read_json(file))
        if not content.studies and not content.page:
            if file.is_named:
                raise InputError(f"{file.path}: holds no study. Expected JSON from ClinicalTrials.gov or its API, v2.")
            files.unused.append(file)
        studies += content.studies
        if content.served:
            served[content.served] += len(content.studies)
        if len(studies) % _STUDIES_PER_REPORT < len(content.studies):
            progress(f"  {number:,} of {len(files.json):,} JSON files")
    check_pages_are_complete(contents, has_other_trials)
    return studies, max(served, key=served.__getitem__, default=None)


def _is_later(study: Study, snapshot: date) -> bool:
    return (study.study_first_posted_date or study.start_date or date.min) > snapshot


def _why_left_out(study: Study, snapshot: date) -> str | None:
    if study.study_type not in ("interventional", ""):
        return "not interventional"
    if study.phase not in PHASES:
        return "no phase"
    if not any(intervention.kind in DRUG_KINDS for intervention in study.interventions):
        return "no drug or biological"
    if study.overall_status == "withdrawn":
        return "withdrawn before it began"
    if study.primary_purpose in ("diagnostic", "screening", "devicefeasibility"):
        return "diagnostic"
    return _TOO_LATE if _is_later(study, snapshot) else None
