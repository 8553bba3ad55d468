"""All that is known beside the registry: names of drugs and diseases, approvals and the user's corrections."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from p2app_orchestration.importers.public import regulators
from p2app_orchestration.importers.public.dictionary import DICTIONARY
from p2app_orchestration.importers.public.diseases import UnlistedDiseases, diseases_in, listed_spelling, specific
from p2app_orchestration.importers.public.drugs import KnownDrugs, identify_drugs
from p2app_orchestration.importers.public.inputs import Inputs
from p2app_orchestration.importers.public.layouts import (
    DISEASE_CORRECTIONS,
    EMA,
    FDA_ORPHAN,
)
from p2app_orchestration.importers.public.outcomes import Outcome, Pair, first_approvals
from p2app_orchestration.importers.public.registry import Registry
from p2app_orchestration.importers.public.regulators import Listing
from p2app_orchestration.importers.public.trial_diseases import Linker
from p2app_orchestration.tables.corrections import read_corrections
from p2app_orchestration.tables.reader.spelling import name_key
from p2app_orchestration.tables.reader.words import split_list


@dataclass(frozen=True)
class Knowledge:
    drugs: KnownDrugs
    linker: Linker
    listings: list[Listing]
    first_approvals: dict[str, Outcome]
    orphan_dates: dict[Pair, date]


def gather_knowledge(inputs: Inputs, registry: Registry, extract_folder: Path) -> Knowledge:
    fda, ema = ([frame for _, frame in inputs.read(layout)] for layout in (FDA_ORPHAN, EMA))
    drugs = identify_drugs(inputs.read(DICTIONARY), registry, extract_folder)
    names, dictionary, studies = drugs.names, drugs.dictionary, registry.studies
    conditions = Counter(text for study in studies for text in study.conditions)
    unlisted = UnlistedDiseases(sorted(conditions, key=lambda text: (-conditions[text], text)))
    corrections = {
        name_key(row.text): {disease for text in _members(row.disease) for disease in _diseases_meant(text, unlisted)}
        for row in read_corrections(extract_folder, DISEASE_CORRECTIONS).fillna("").itertuples()
    }
    listings = [listing for frame in fda for listing in regulators.fda_listings(frame, names, unlisted)]
    listings += [listing for frame in ema for listing in regulators.ema_listings(frame, names, unlisted)]
    listings += [
        Listing(file, text, text, (drug,), regulators.indications_in(text, unlisted))
        for drug, text, file in dictionary.approvals
    ]
    firsts = first_approvals(listings, dictionary.first_approval_year)
    linker = Linker(unlisted, corrections)
    orphan_dates = {pair: day for frame in fda for pair, day in regulators.orphan_dates(frame, names, unlisted).items()}
    return Knowledge(drugs, linker, listings, firsts, orphan_dates)


def _members(cell: str) -> list[str]:
    return [member.strip() for member in split_list(cell) if member.strip()]


def _diseases_meant(text: str, unlisted: UnlistedDiseases) -> set[str]:
    """A correction may spell a known disease in its own way, or name a new one."""
    if listed := listed_spelling(text):
        return {listed}
    return specific(diseases_in(text)) or {unlisted.name_of(text) or text}
