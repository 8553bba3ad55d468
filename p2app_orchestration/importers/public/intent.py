"""What a study shows of its sponsor's plans, from the parts of its record that are written before it begins."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.importers.public.study import PHASES, Study
from p2app_orchestration.schema.vocabularies import BIOMARKER_SELECTION, EXTENSION, PHARMACOLOGY

MONITORING_COMMITTEE = "Monitoring committee"

# Sponsors add "with an open-label extension" to a running trial's title when it goes well, so only a study that is
# itself the extension counts.
_EXTENSION = (
    r"\bextension\b|roll.?over|continu(?:ation|ed|ing) (?:study|protocol|trial|access|treatment)|"
    r"(?:who (?:have )?(?:previously )?(?:completed|participated)|previously (?:enrolled|participat))"
)
_OWN_EXTENSION = (
    r"(?:with|followed by|and|plus|including|\+) (?:[\w-]+,? ){0,6}extension|extension (?:phase|period|part|cohort)|"
    r"(?:dose|knee|nodal|capsular|extra\w+|tumou?r|intracranial).extension"
)
_PHARMACOLOGY = (
    r"(?:drug|food).{0,8}interaction|interaction (?:study|trial|between|of|with)|\bddi\b|food.effect|effects? of food|"
    r"bioavailab|bioequival|mass.balance|14c\b|\badme\b|absorption, (?:distribution, )?metabolism|\bt?qtc?\b|"
    r"(?:hepatic|renal|liver|kidney) (?:impairment|insufficiency|dysfunction)|impaired (?:hepatic|renal)|"
    r"abuse (?:potential|liability)|effects? of .{1,60} on the (?:\w+ ){0,2}(?:pharmacokinetics|pk)\b"
)
_HEALTHY = r"\bhealthy\b|normal volunteers"
_HEALTHY_ASIDE = r"healthy (?:donor|control|age?ing|lifestyle)"
_MARKERS = (
    r"her.?2|erbb2|egfr|alk|ros.?1|ret|c?.?met|braf|[knh]?.?ras|brca.?[12]?|pd.?l1|pik3ca|fgfr.?\d?|ntrk|idh.?[12]?|"
    r"flt3|kit|tp53|esr1|npm1|pten|hrd|hrr|psma|cldn.?18(?:\.2)?|claudin.?18\.2|mgmt|cd\d{1,3}|hla.\S+|apoe.?\w?|"
    r"amyloid|aqp4|achr|sod1|lrrk2|gba.?1?|c9orf72|ph|philadelphia chromosome|folate receptor|biomarker"
)
_BIOMARKER = (
    rf"\b(?:{_MARKERS})\)?(?:\+|[ -]?(?:gene )?(?:positive|high|low\b|(?:over.?)?express|amplifi|alter|rearrang|fusion|"
    r"carrier|selected|deficien|wild.?type|(?:un)?methylated|exon|v600|g12))"
    r"|\bmuta(?:nt|ted|tions?)\b|\bmsi.h|\bdmmr|microsatellite.instab|mismatch.repair.defic|f508del|homozygous for|"
    r"amenable to exon|eosinophilic (?:asthma|phenotype)|molecularly (?:selected|defined)|genotype [1-6]"
)


def attributes_of(studies: Sequence[Study]) -> list[list[str]]:
    """Eligibility criteria are not read: amendments rewrite them as a trial goes on."""
    texts = pa.array([" ; ".join((study.title, *study.conditions)).casefold() for study in studies], pa.string())

    def has(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)

    is_early = np.array([PHASES[study.phase] == "1" for study in studies], dtype=bool)
    found = {
        EXTENSION: has(_EXTENSION) & ~has(_OWN_EXTENSION),
        PHARMACOLOGY: is_early & (has(_PHARMACOLOGY) | (has(_HEALTHY) & ~has(_HEALTHY_ASIDE))),
        BIOMARKER_SELECTION: has(_BIOMARKER),
        MONITORING_COMMITTEE: np.array([study.has_dmc for study in studies], dtype=bool),
    }
    return [list(compress(found, flags)) for flags in zip(*found.values(), strict=True)]


def expanded_access_dates(
    programmes: Iterable[Study], pairs_of: Callable[[Study], Iterable[tuple[str, str]]]
) -> dict[tuple[str, str], date]:
    """When each pair's first programme was posted. Its status is not read: "approved for marketing" comes later."""
    dates: dict[tuple[str, str], date] = {}
    for study in programmes:
        if day := study.study_first_posted_date or study.start_date:
            for pair in pairs_of(study):
                dates[pair] = min(day, dates.get(pair, day))
    return dates
