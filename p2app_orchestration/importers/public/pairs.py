"""Joins each trial's tested drugs and diseases into pairs."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from p2app_orchestration.importers.public.diseases import group_and_area, is_cancer, specific
from p2app_orchestration.importers.public.diseases.conditions import StudyDiseases
from p2app_orchestration.importers.public.diseases.disease import CHEMOTHERAPY_NAUSEA, KIDNEY_DISEASE
from p2app_orchestration.importers.public.diseases.incidental import incidental_diseases
from p2app_orchestration.importers.public.links import TestedDrugs
from p2app_orchestration.importers.public.outcomes import Pair
from p2app_orchestration.importers.public.registry import Registry
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.schema.errors import InputError

# By the WHO's stem: classes that are given to patients with cancer only against a side effect of their treatment.
_SIDE_EFFECT_OF_STEM = {
    "grastim": "Neutropenia",
    "poetin": "Anemia",
    "plostim": "Thrombocytopenia",
    "trombopag": "Thrombocytopenia",
    "setron": CHEMOTHERAPY_NAUSEA,
    "pitant": CHEMOTHERAPY_NAUSEA,
}
# The same in kidney disease.
_COMPLICATION_OF_STEM = {
    **dict.fromkeys(("poetin", "dustat"), "Anemia"),
    **dict.fromkeys(("calcitol", "calcet"), "Hyperparathyroidism"),
}


@dataclass
class Pairs:
    studies: dict[Pair, list[Study]] = field(default_factory=dict)
    # With the studies that were registered after the snapshot, from which only the dates of approvals are estimated.
    studies_ever: dict[Pair, list[Study]] = field(default_factory=lambda: defaultdict(list))
    incidental: set[str] = field(default_factory=set)
    # By trial.
    diseases: dict[str, set[str]] = field(default_factory=dict)
    # Of each trial without a pair: why, and its tested drugs. It stays, for their and its sponsor's track records.
    why_unpaired: dict[str, str] = field(default_factory=dict)
    unpaired_drugs: dict[str, set[str]] = field(default_factory=dict)


def make_pairs(
    registry: Registry, tested: TestedDrugs, reader: StudyDiseases, areas: Collection[str], all_diseases: bool
) -> Pairs:
    """No pairs are made outside `areas`, if any are given, nor in incidental diseases unless `all_diseases`."""
    pairs, studies = Pairs(), [*registry.studies, *registry.later]
    found = list(map(reader.of, studies))
    if not all_diseases:
        pairs.incidental = incidental_diseases(specific(set().union(*found)), studies, reader)
    for study, diseases in zip(studies, found, strict=True):
        firm = specific(diseases)
        covered = firm - pairs.incidental
        chosen = {disease for disease in covered if not areas or group_and_area(disease)[1] in areas}
        made = {
            (drug, disease)
            for drug, studied in (tested.pairs(study, firm) if chosen else ())
            if studied in chosen and (disease := _purpose(drug, studied)) not in pairs.incidental
        }
        for pair in made:
            pairs.studies_ever[pair].append(study)
        if study.nct_id in registry.dropped:
            continue
        pairs.diseases[study.nct_id] = diseases
        for pair in made:
            pairs.studies.setdefault(pair, []).append(study)
        if not made:
            steps = {"no specific disease": firm, "incidental disease": covered, "other area": chosen}
            pairs.why_unpaired[study.nct_id] = next((why for why, left in steps.items() if not left), "no tested drug")
            pairs.unpaired_drugs[study.nct_id] = tested.of(study)
    if not pairs.studies:
        reasons = sorted({*registry.dropped.values(), *pairs.why_unpaired.values()})
        raise InputError(f"No trial tests a drug in a disease. They were left out for: {'; '.join(reasons)}.")
    return pairs


def _purpose(drug: str, disease: str) -> str:
    stems = _SIDE_EFFECT_OF_STEM if is_cancer(disease) else _COMPLICATION_OF_STEM if disease == KIDNEY_DISEASE else {}
    return next((harm for stem, harm in stems.items() if stem in drug), disease)
