"""The diseases, mechanisms, sponsors and drugs of an industry, each with its hidden effect on the logit scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.schema.vocabularies import ONCOLOGY, THERAPEUTIC_AREAS, disease_types
from p2app_orchestration.sources.simulator.draws import Draws, owners_of
from p2app_orchestration.sources.simulator.regimes import Regime

# Drugs entering the clinic in a year at scale 1, with straight lines between these years.
ENTRIES_PER_YEAR = {1982: 10, 1994: 38, 2000: 195, 2006: 400, 2012: 490, 2018: 540, 2041: 540}
_YEARS = np.arange(min(ENTRIES_PER_YEAR), max(ENTRIES_PER_YEAR))
_ENTRIES = np.interp(_YEARS, list(ENTRIES_PER_YEAR), list(ENTRIES_PER_YEAR.values()))
# Drugs that were off patent before the history begins, at scale 1. Only hospitals study them.
OLD_DRUG_COUNT = 150
# A registry splits a disease into indications whose names differ only at the end.
REGISTRY_QUALIFIERS = ("", ", Recurrent or Treatment-Resistant", ", Recurrent or Treatment-Resistant, in Children")

# An area's share of new drugs, and its effect.
AREAS = {
    "Autoimmune/Inflammation": (0.185, 0.1),
    "Cardiovascular": (0.075, -0.1),
    "CNS": (0.175, -0.1),
    "Genitourinary": (0.02, 0.2),
    "Infectious Disease": (0.07, 0.5),
    "Metabolic/Endocrinology": (0.125, 0.3),
    ONCOLOGY: (0.305, -0.6),
    "Ophthalmology": (0.025, 0.0),
    "Vaccines (Infectious Disease)": (0.02, 0.4),
}
AREA_SHARES = [AREAS[area][0] for area in THERAPEUTIC_AREAS]
ONCOLOGY_AREA = THERAPEUTIC_AREAS.index(ONCOLOGY)

# A sponsor type's number at scale 1, share of new drugs, and effect.
SPONSORS = {
    "Industry, Top 20 Pharma": (20, 0.5, 0.2),
    "Industry, all other pharma": (900, 0.47, -0.15),
    "Industry, generic": (40, 0.03, 0.0),
    "Academic": (400, 0, 0),
    "Government": (15, 0, 0),
    "Cooperative Group": (30, 0, 0),
    "Not for profit funding entity": (30, 0, 0),
    "Contract research organization": (15, 0, 0),
}

# A kind of drug's share of new drugs, and its effect. A known molecule or a routine product rarely surprises.
KINDS = {
    "small molecule": (0.67, 0.0),
    "antibody": (0.11, 0.15),
    "protein": (0.075, 0.0),
    "gene therapy": (0.025, -0.4),
    "combination": (0.035, 0.7),
    "reformulation": (0.065, 1.0),
    "biosimilar": (0.01, 1.6),
    "insulin": (0.005, 1.8),
    "flu vaccine": (0.005, 1.8),
}


@dataclass(frozen=True)
class World:
    """Rows refer to each other by position."""

    diseases: pd.DataFrame
    mechanisms: pd.DataFrame
    sponsors: pd.DataFrame
    drugs: pd.DataFrame
    drug_mechanisms: pd.DataFrame
    # By mechanism and disease group: a mechanism that works in one group of diseases may not in another.
    mechanism_fit: np.ndarray


def make_world(draws: Draws, scale: float, regime: Regime) -> World:
    diseases = _diseases(draws, regime)
    mechanisms = _mechanisms(draws, scale, regime)
    sponsors = _sponsors(draws, scale, regime)
    drugs = _drugs(draws, scale, regime, diseases, sponsors)
    drugs["mechanism"] = draws.pick_within(drugs.area.to_numpy(), mechanisms.area, mechanisms.weight)

    size = len(drugs)
    others = owners_of(draws.chance(0.42, size) * (1 + draws.count(2.1 * draws.wait(size))))
    other_mechanisms = draws.pick_within(drugs.area.to_numpy()[others], mechanisms.area, mechanisms.weight)
    drug_mechanisms = pd.DataFrame(
        {"drug": np.r_[np.arange(size), others], "mechanism": np.r_[drugs.mechanism, other_mechanisms]}
    ).drop_duplicates()
    effects = mechanisms.effect.to_numpy()
    mean_effect = pd.Series(effects[drug_mechanisms.mechanism]).groupby(drug_mechanisms.drug.to_numpy()).mean()
    drugs["mechanism_effect"] = (effects[drugs.mechanism] + mean_effect) / 2

    fit = 0.45 * regime.effect_factor * draws.normal((len(mechanisms), diseases.group.max() + 1))
    return World(diseases, mechanisms, sponsors, drugs, drug_mechanisms, fit)


def year_of_share(shares: np.ndarray) -> np.ndarray:
    """The time by which each share of all drugs has entered the clinic."""
    return np.interp(shares * _ENTRIES.sum(), np.r_[0, np.cumsum(_ENTRIES)], np.r_[_YEARS, _YEARS[-1] + 1])


def _diseases(draws: Draws, regime: Regime) -> pd.DataFrame:
    qualifiers = pd.DataFrame({"qualifier": REGISTRY_QUALIFIERS if regime.is_registry else [""]})
    diseases = pd.DataFrame(disease_types()).merge(qualifiers, how="cross")
    size = len(diseases)
    group, group_names = pd.factorize(diseases.disease_group)
    effect = 0.35 * draws.normal(len(group_names))[group] + 0.3 * draws.normal(size)
    weight = draws.spread(0.8, size) * np.where(diseases.qualifier == "", 1, 0.1)
    area = diseases.usual_therapeutic_area.map(THERAPEUTIC_AREAS.index)
    effect = regime.effect_factor * _centred(effect, weight, area.to_numpy())
    return diseases.assign(
        area=area,
        group=group,
        weight=weight,
        is_rare=weight < np.quantile(weight, 0.35),
        effect=effect + [AREAS[name][1] for name in diseases.usual_therapeutic_area],
        pace=draws.spread(0.15, len(group_names))[group],
    )


def _mechanisms(draws: Draws, scale: float, regime: Regime) -> pd.DataFrame:
    area = owners_of(np.ceil(np.array(AREA_SHARES) * 1000 * scale) + 1)
    weight = draws.spread(1.2, len(area))
    effect = 0.85 * regime.effect_factor * _centred(draws.normal(len(area)), weight, area)
    return pd.DataFrame({"area": area, "weight": weight, "effect": effect})


def _sponsors(draws: Draws, scale: float, regime: Regime) -> pd.DataFrame:
    numbers, _, type_effects = (np.array(column) for column in zip(*SPONSORS.values(), strict=True))
    # There are twenty top-20 companies in an industry of any size.
    kind = owners_of(np.r_[numbers[0], np.ceil(numbers[1:] * scale)])
    weight = draws.spread(0.9, len(kind))
    effect = 0.35 * regime.effect_factor * _centred(draws.normal(len(kind)), weight, kind)
    return pd.DataFrame({"type": kind, "weight": weight, "effect": effect + type_effects[kind]})


def _drugs(draws: Draws, scale: float, regime: Regime, diseases: pd.DataFrame, sponsors: pd.DataFrame) -> pd.DataFrame:
    new_count, old_count = round(_ENTRIES.sum() * scale), round(OLD_DRUG_COUNT * scale)
    # One entry in each equal slice of the total keeps small industries at their stated size.
    slices = (np.arange(new_count) + draws.uniform(new_count)) / new_count
    entry = year_of_share(np.r_[np.zeros(old_count), slices])
    size = len(entry)
    is_old = np.arange(size) < old_count

    kind = np.array(list(KINDS))[draws.pick([share for share, _ in KINDS.values()], size)]
    kind[is_old] = "small molecule"
    disease = draws.pick_within(draws.pick(AREA_SHARES, size), diseases.area, diseases.weight)
    position_of = {name: position for position, name in enumerate(diseases.disease_type + diseases.qualifier)}
    disease[kind == "insulin"] = position_of["Type 2 Diabetes"]
    disease[kind == "flu vaccine"] = position_of["Influenza Vaccines"]
    sponsor_type = draws.pick([share for _, share, _ in SPONSORS.values()], size)
    sponsor_type[is_old] = list(SPONSORS).index("Industry, generic")
    return pd.DataFrame(
        {
            "entry": entry,
            "is_old": is_old,
            "kind": kind,
            "kind_effect": pd.Series(kind).map({name: effect for name, (_, effect) in KINDS.items()}),
            "lead_disease": disease,
            "area": diseases.area.to_numpy()[disease],
            "sponsor": draws.pick_within(sponsor_type, sponsors.type, sponsors.weight),
            "effect": 0.7 * regime.effect_factor * draws.normal(size),
            # How widely the drug is studied, whatever its merit.
            "fame": draws.spread(0.6, size),
        }
    )


def _centred(effects: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Effects with a weighted mean of zero in each group, so that the industry's overall rates vary little by seed."""
    return effects - (np.bincount(groups, effects * weights) / np.bincount(groups, weights))[groups]
