"""What a trial's protocol says: its design, who may enrol, and the free text."""

import numpy as np
import pandas as pd

from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.vocabularies import BIOMARKER_SELECTION, EXTENSION, PHARMACOLOGY
from p2app_orchestration.sources.simulator.cells import flagged, words
from p2app_orchestration.sources.simulator.draws import Draws
from p2app_orchestration.sources.simulator.wording import (
    AREA_ENDPOINTS,
    CANCER_SEGMENTS,
    EXCLUSIONS,
    FEMALE_DISEASES,
    MALE_DISEASES,
    OTHER_SEGMENTS,
)
from p2app_orchestration.sources.simulator.world import World


def protocol_columns(draws: Draws, world: World, trials: pd.DataFrame) -> dict[str, pd.Series]:
    size = len(trials)
    keywords = _design_keywords(draws, trials)
    is_preselected = trials.uses_biomarker.to_numpy() & draws.chance(0.85, size)
    # Children are enrolled only when a drug looks safe and useful.
    is_paediatric = draws.chance(0.05 * np.exp(0.35 * trials.promise))
    is_infant = is_paediatric & draws.chance(0.3, size)
    has_min_age, has_max_age = draws.chance(0.9, size), draws.chance(0.5, size)
    min_age = np.select([is_infant, is_paediatric], [6.0, 12.0], 18.0)
    max_age = np.where(is_paediatric, 17.0, 65 + 5 * draws.pick([3, 2, 4, 3, 1], size))

    names = world.diseases.disease_type
    gender = (names.isin(FEMALE_DISEASES) + 2 * names.isin(MALE_DISEASES)).to_numpy()[trials.disease]
    segment = words([*OTHER_SEGMENTS, *CANCER_SEGMENTS], draws.pick([1] * 4, size) + 4 * trials.is_oncology)
    population = (
        words(["Adults with ", "Children with "], is_paediatric)
        + words(names, trials.disease)
        + ("; " + segment.str.lower())
        + words([".", "; selected by biomarker."], is_preselected)
    )
    is_clinical_endpoint = draws.chance(np.where(trials.phase >= 3, 0.8, 0.3))
    endpoint = words(
        [name for names in AREA_ENDPOINTS for name in names],
        2 * world.diseases.area.to_numpy()[trials.disease] + is_clinical_endpoint,
    ).mask(trials.phase == 1, "Adverse events and maximum tolerated dose")
    week = words([f" at week {number}." for number in (4, 12, 24, 52)], draws.pick([2, 4, 3, 1], size))
    exclusions = flagged({name: draws.chance(0.3, size) for name in EXCLUSIONS})
    return {
        "gender": words(["Both", "Female", "Male"], gender).mask(draws.chance(0.04, size)),
        "min_age": pd.Series(min_age).where(has_min_age),
        "min_age_unit": words(["years", "months"], is_infant).where(has_min_age),
        "max_age": pd.Series(max_age).where(has_max_age),
        "max_age_unit": words(["years"], np.zeros(size)).where(has_max_age),
        "attributes": flagged(
            {
                "Pharmacogenomic - Patient Preselection/Stratification": is_preselected,
                BIOMARKER_SELECTION: is_preselected,
                **{purpose: (trials.purpose == purpose).to_numpy() for purpose in (EXTENSION, PHARMACOLOGY)},
                "Biomarker/Efficacy": is_preselected | draws.chance(0.2, size),
                "Biomarker/Toxicity": draws.chance(0.04, size),
            }
        ),
        "patient_segments": segment.mask(is_paediatric, segment + LIST_SEPARATOR + "Pediatric").mask(
            draws.chance(0.15, size)
        ),
        "design_keywords": keywords.mask(draws.chance(0.05, size)),
        "design": ("Study design: " + keywords.str.replace(LIST_SEPARATOR, ", ") + ".").mask(draws.chance(0.1, size)),
        "patient_population": population.mask(draws.chance(0.05, size)),
        "exclusion_criteria": exclusions.str.replace(LIST_SEPARATOR, ". ") + ".",
        "primary_endpoint": (endpoint + week).mask(draws.chance(0.1, size)),
    }


def _design_keywords(draws: Draws, trials: pd.DataFrame) -> pd.Series:
    size, phase = len(trials), trials.phase.to_numpy()
    is_randomized = draws.chance(np.select([phase == 3, trials.is_oncology], [0.92, 0.28], 0.75))
    is_blinded = is_randomized & draws.chance(np.where(trials.is_oncology, 0.3, 0.85))
    has_placebo = is_blinded & draws.chance(0.85, size)
    return flagged(
        {
            "randomized": is_randomized,
            "double blind/blinded": is_blinded,
            "open label": ~is_blinded,
            "placebo control": has_placebo,
            "active comparator": is_randomized & ~has_placebo,
            "multiple arm": is_randomized,
            "single arm": ~is_randomized,
            "cross over": is_randomized & draws.chance(0.07, size),
            "efficacy": draws.chance(np.where(phase == 1, 0.2, 0.9)),
            "safety": draws.chance(0.8, size),
            "pharmacokinetics": draws.chance(np.where(phase == 1, 0.8, 0.28)),
            "pharmacodynamics": draws.chance(0.15, size),
            "dose response": draws.chance(0.15, size),
            "adaptive": draws.chance(0.02, size),
        }
    )
