"""The FDA's labels of today, dated by Drugs@FDA: the one source of its ordinary later indications.

A label says what an application approves. Drugs@FDA says when it and its efficacy supplements were approved, but not
what each was for.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime

from p2app_orchestration.importers.input_files import InputFile
from p2app_orchestration.importers.public.regulators.fda_label_text import with_line_ends
from p2app_orchestration.importers.public.regulators.listing import FEWEST_ROWS, ListFile, Listing, Says, Source
from p2app_orchestration.importers.public.regulators.openfda_records import Record, needed, read_download
from p2app_orchestration.schema.errors import InputError

OPENFDA = Source("FDA", "FDA labels")

# An application of these classes adds a use to another's label, and is then closed.
_ADDS_A_USE = ("TYPE 6", "TYPE 9", "TYPE 10")


def is_openfda(file: InputFile) -> bool:
    start = file.start() if file.path.suffix.lower() == ".json" else b""
    return b'"meta"' in start and b"open.fda.gov" in start


def read_openfda(files: Sequence[InputFile]) -> ListFile | None:
    """None if they approve nothing. One file is in memory at a time, and only its few needed fields stay."""
    records: list[Record] = []
    for file in files:
        try:
            records = needed([*records, *read_download(file.read()).results])
        except ValueError as error:
            raise InputError(f"{file.path}: openFDA's JSON is cut off or damaged ({error}).") from error
    listings = list(_listings(records))
    if not any(listing.indication for listing in listings):
        return None
    days = [day for record in records for day in _approval_days(record)]
    last = max(days) if len(days) >= FEWEST_ROWS else None
    return ListFile(files[0].path, OPENFDA, listings, last, last)


def _listings(records: Sequence[Record]) -> Iterator[Listing]:
    applications = {record.number: record for record in records if record.application_number}
    labels: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.indications_and_usage:
            labels[record.number].append(record)
    of_substance: dict[str, list[Record]] = defaultdict(list)
    for application in sorted(filter(_approval_days, applications.values()), key=_approval_days):
        of_substance[_substance(application)].append(application)
    for substance, own in of_substance.items():
        closed = [item for item in own if item.number not in labels]
        added_uses = [day for item in closed if _adds_a_use(item) for day in _approval_days(item)]
        if own[0] in closed:
            # A drug's first product may be off the market, and so have no label. It still shows the drug's age.
            yield Listing(Says.APPROVED_BY, _approval_days(own[0])[0], substance, "", "")
        for application in (item for item in own if item.number in labels):
            first, *supplements = _approval_days(application)
            later = tuple(sorted(day for day in {*supplements, *added_uses} if day > first))
            brand, text = (
                next((item.brand_name for item in application.products if item.brand_name), ""),
                _text(labels[application.number]),
            )
            yield Listing(
                Says.FIRST_APPROVED_ON, first, substance, brand, text, additions=later, as_of=max((first, *later))
            )
    # Drugs@FDA leaves out vaccines, blood products, and cell and gene therapies.
    for number in sorted(labels.keys() - applications.keys()):
        names, as_of = labels[number][0].openfda, _day(max(label.effective_time for label in labels[number]))
        substance, brand = "".join(names.generic_name[:1]), "".join(names.brand_name[:1])
        yield Listing(Says.APPROVED_BY, None, substance, brand, _text(labels[number]), as_of=as_of)


def _adds_a_use(application: Record) -> bool:
    return any((item.submission_class_code or "").startswith(_ADDS_A_USE) for item in application.submissions)


def _approval_days(application: Record) -> list[date]:
    """That of the application itself, and then those on which its label may have gained a use."""
    approved = [item for item in application.submissions if item.submission_status == "AP"]
    originals = [_day(item.submission_status_date) for item in approved if item.submission_type == "ORIG"]
    supplements = [_day(item.submission_status_date) for item in approved if item.submission_class_code == "EFFICACY"]
    return sorted({day for day in originals + supplements if day}) if any(originals) else []


def _substance(application: Record) -> str:
    """Of a kit's products, the one with fewest ingredients."""
    lists = [sorted(item.name for item in each.active_ingredients if item.name) for each in application.products]
    return "; ".join(min(((len(names), names) for names in lists if names), default=(0, []))[1])


def _day(text: str | None) -> date | None:
    try:
        return datetime.strptime(text or "", "%Y%m%d").date()
    except ValueError:
        return None


def _text(labels: Sequence[Record]) -> str:
    return "\n".join(with_line_ends(" ".join(label.indications_and_usage)) for label in labels)
