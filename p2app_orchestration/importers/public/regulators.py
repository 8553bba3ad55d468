"""Approvals, refusals and orphan designations, from the FDA's and the EMA's lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from p2app_orchestration.importers.public.diseases import UnlistedDiseases, diseases_in, is_listed, specific
from p2app_orchestration.importers.public.drug_names import DrugNames

FDA_APPROVAL = "FDA orphan approval"
EMA_AUTHORISATION = "EMA authorisation"

# The EMA's cells lost their line breaks, as in "Breast cancerTaxotere is indicated".
_SENTENCE_END = re.compile(r"\.(?!\d)|[;\n]|(?<=[a-z)]{3})(?=[A-Z])")
_NO_APPROVAL = re.compile(
    r"\bnot (?:be )?(?:indicated|recommended|used|been)|diagnostic (?:use|agent)|imaging of|tomography|scintigra", re.I
)
_SIDE_CONDITION = re.compile(
    r"\b(?:associated with (?!cancer|chemo)|history of|risk (?:of|factor)|with or without|due to)\b.*"
)


@dataclass(frozen=True)
class Listing:
    """A medicine in a regulator's list or a dictionary."""

    source: str
    name: str
    text: str
    drugs: tuple[str, ...]
    # In the order of the text.
    diseases: tuple[str, ...]
    day: date | None = None
    # Whether `day` is when this indication was approved, and not a later formulation, age group or copy.
    dates_indication: bool = False
    is_refusal: bool = False
    is_copy: bool = False
    # When the list last changed, if it says so.
    as_of: date | None = None


def day_of(stamp: Any) -> date | None:
    return None if pd.isna(stamp) else stamp.date()


def indications_in(text: str, unlisted: UnlistedDiseases) -> tuple[str, ...]:
    diseases: list[str] = []
    for sentence in _SENTENCE_END.split(text):
        if not _NO_APPROVAL.search(sentence):
            found = diseases_in(_SIDE_CONDITION.sub("", sentence)) or diseases_in(sentence)
            diseases += sorted(specific(found) | unlisted.named_in(sentence))
    return tuple(dict.fromkeys(diseases))


def fda_listings(frame: pd.DataFrame, names: DrugNames, unlisted: UnlistedDiseases) -> Iterator[Listing]:
    for row in frame.dropna(subset="marketing_approval_date").itertuples():
        text = row.approved_labeled_indication or row.orphan_designation
        labelled, designated = indications_in(text, unlisted), indications_in(row.orphan_designation, unlisted)
        is_for_children = re.search("pediatric|children", text, re.I) and not re.search("adult", text, re.I)
        yield Listing(
            FDA_APPROVAL,
            row.generic_name,
            text,
            names.of_medicine(row.generic_name, row.trade_name, day_of(row.marketing_approval_date)),
            tuple(disease for disease in labelled if disease in designated) or labelled or designated,
            day_of(row.marketing_approval_date),
            dates_indication=not is_for_children,
        )


def orphan_dates(frame: pd.DataFrame, names: DrugNames, unlisted: UnlistedDiseases) -> dict[tuple[str, str], date]:
    """Designations by pair; none from a list of mostly approved ones, in which having a date tells the future."""
    dates: dict[tuple[str, str], date] = {}
    if frame["marketing_approval_date"].notna().mean() < 0.5:
        for row in frame.dropna(subset="designated_date").sort_values("designated_date").itertuples():
            for drug in names.find(row.generic_name):
                for disease in indications_in(row.orphan_designation, unlisted):
                    dates.setdefault((drug, disease), row.designated_date.date())
    return dates


def _human(frame: pd.DataFrame) -> Iterator[Any]:
    return frame[~frame["category"].str.lower().str.startswith("vet")].itertuples()


def _substance(row: Any) -> str:
    return (row.common_name or row.active_substance).replace(";", ",")


def ema_listings(frame: pd.DataFrame, names: DrugNames, unlisted: UnlistedDiseases) -> Iterator[Listing]:
    as_of = day_of(frame["last_updated_date"].max())
    for row in _human(frame):
        authorised, refused = day_of(row.marketing_authorisation_date), day_of(row.refusal_date)
        if authorised or refused:
            diseases = indications_in(row.therapeutic_indication or row.therapeutic_area, unlisted)
            if not diseases and not _NO_APPROVAL.search(row.therapeutic_indication):
                diseases = indications_in(row.therapeutic_area, unlisted)
            is_copy = "yes" in (row.generic.casefold(), row.biosimilar.casefold())
            yield Listing(
                "EMA refusal" if refused else EMA_AUTHORISATION,
                f"{row.name_of_medicine} ({_substance(row)})",
                row.therapeutic_indication,
                names.of_medicine(_substance(row), row.name_of_medicine, authorised),
                diseases,
                refused or authorised,
                # The table lists today's indications under the day of the first.
                dates_indication=len(set(filter(is_listed, diseases)) or diseases) == 1 and not is_copy,
                is_refusal=bool(refused),
                is_copy=is_copy,
                as_of=as_of,
            )
