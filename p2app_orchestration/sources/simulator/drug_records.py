"""What the drug database says on the snapshot date: drugs, indications and pairs."""

import numpy as np
import pandas as pd

from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.sources.simulator.cells import dates, flagged, lists, numbered, words
from p2app_orchestration.sources.simulator.draws import Draws, owners_of
from p2app_orchestration.sources.simulator.history import History
from p2app_orchestration.sources.simulator.regimes import Regime
from p2app_orchestration.sources.simulator.wording import (
    ACTIONS,
    AREA_CLASSES,
    CODE_PREFIXES,
    COUNTRIES,
    COUNTRY_WEIGHTS,
    KIND_WORDS,
    MODALITIES,
    SPONSOR_NOUNS,
    STEMS,
    SYLLABLES,
    TARGET_FAMILIES,
)
from p2app_orchestration.sources.simulator.world import ONCOLOGY_AREA

UNDATED_APPROVAL_SHARE = 0.02
NEVER_CLOSED_FAILURE_SHARE = 0.04
NEVER_CLOSED_ACADEMIC_SHARE = 0.4
# The share of drugs that a top-20 company buys once they look good.
BOUGHT_SHARE = 0.2


def drug_ids(positions: np.ndarray | pd.Series | pd.Index) -> pd.Series:
    return numbered("D", positions, 6)


def indication_ids(positions: np.ndarray | pd.Series | pd.Index) -> pd.Series:
    return numbered("I", positions, 3)


def pair_ids(pairs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"drug_id": drug_ids(pairs.drug), "indication_id": indication_ids(pairs.disease)})


def sponsor_names(sponsors: pd.DataFrame) -> pd.Series:
    # A sponsor's position, written with syllables for digits, is a name that no other has.
    first, second, third = (
        words(SYLLABLES, sponsors.index // len(SYLLABLES) ** place % len(SYLLABLES)) for place in range(3)
    )
    return (first + second + third).str.capitalize() + "x " + words(SPONSOR_NOUNS, sponsors.type)


def indication_table(history: History) -> pd.DataFrame:
    diseases = history.world.diseases
    # "Lung, Non-Small Cell" is also "Non-Small Cell Lung".
    spoken = diseases.disease_type.str.replace(r"^([^,]+), (.+)$", r"\2 \1", regex=True)
    return pd.DataFrame(
        {
            "indication_id": indication_ids(diseases.index),
            "name": diseases.disease_type + diseases.qualifier,
            "synonyms": (spoken + diseases.qualifier).where(spoken != diseases.disease_type),
            "therapeutic_area": diseases.usual_therapeutic_area,
            "disease_group": diseases.disease_group,
        }
    )


def pair_table(draws: Draws, history: History, regime: Regime, snapshot: pd.Timestamp) -> pd.DataFrame:
    pairs, size = history.pairs, len(history.pairs)
    outcome_date = dates(pairs.outcome)
    is_overlooked = draws.chance(np.where(pairs.is_academic, NEVER_CLOSED_ACADEMIC_SHARE, NEVER_CLOSED_FAILURE_SHARE))
    is_refused = pairs.filing.notna() & ~pairs.approved
    is_closed = (outcome_date <= snapshot) & (pairs.approved | is_refused | ~is_overlooked)
    # No one announces the failure of a use that a marketed drug's owner hardly pursued.
    undated_failure = 1 - (1 - regime.undated_failure_share) * np.where(pairs.is_marketed & ~pairs.advances, 0.3, 1)
    is_undated = draws.chance(np.where(pairs.filing.notna(), UNDATED_APPROVAL_SHARE, undated_failure))
    designation = pairs.start + draws.uniform(size) * (pairs.phase2_end.fillna(pairs.last_result) - pairs.start)
    events = {
        "orphan_date": dates(designation.where(pairs.is_orphan)),
        "expanded_access_date": dates(pairs.expanded_access),
        "filing_date": dates(pairs.filing),
    }
    table = pair_ids(pairs).assign(
        status=words(["active", "failed", "approved"], is_closed * (1 + pairs.approved)),
        outcome_date=outcome_date.where(is_closed & ~is_undated),
        **{name: day.where(day <= snapshot) for name, day in events.items()},
    )
    return table[dates(pairs.start) <= snapshot]


def drug_table(draws: Draws, history: History, snapshot: pd.Timestamp) -> pd.DataFrame:
    world, pairs = history.world, history.pairs
    drugs, size = world.drugs, len(world.drugs)

    def has_happened(years: pd.Series) -> np.ndarray:
        return (dates(years.groupby(pairs.drug).min().reindex(drugs.index)) <= snapshot).to_numpy()

    is_launched = has_happened(pairs.outcome.where(pairs.approved)) | drugs.is_old.to_numpy()
    has_advanced = has_happened(pairs.advance)
    named_early = has_happened(pairs.phase2_start.where(draws.chance(0.16, len(pairs))))
    is_named = is_launched | (has_advanced & draws.chance(0.93, size)) | named_early

    is_oral = drugs.kind.isin(["small molecule", "combination", "reformulation"]) & draws.chance(0.78, size)
    is_topical = (drugs.kind == "reformulation") & ~is_oral
    is_injected = ~is_oral & ~is_topical
    country = owners_of(1 + draws.count(np.full(size, 0.8)) + 3 * has_advanced + 12 * is_launched)
    # A drug's countries are the first of its own fixed list, so a later snapshot only adds to them.
    country_lists = draws.pick(COUNTRY_WEIGHTS, size * 16).reshape(size, 16)
    place = (np.arange(len(country)) - np.searchsorted(country, country)).clip(max=15)

    known = world.drug_mechanisms[draws.chance(0.95, size)[world.drug_mechanisms.drug]]
    mechanism = world.mechanisms.index.to_numpy()
    family = mechanism % len(TARGET_FAMILIES)
    action = draws.pick([5, 2, 2, 1], len(mechanism))
    mechanism_names = words(TARGET_FAMILIES, family) + numbered(" ", mechanism, 1) + " " + words(ACTIONS, action)
    buyer = draws.pick_within(np.zeros(size, dtype=int), world.sponsors.type, world.sponsors.weight)
    is_bought = has_advanced & ~drugs.is_old & draws.chance(BOUGHT_SHARE, size)
    table = pd.DataFrame(
        {
            "drug_id": drug_ids(drugs.index),
            **_names(draws, drugs, is_named, is_launched),
            "owner": words(sponsor_names(world.sponsors), np.where(is_bought, buyer, drugs.sponsor)),
            "modality": drugs.kind.map(MODALITIES),
            "origins": drugs.kind.map({kind: origin for kind, (origin, _) in KIND_WORDS.items()}),
            "mechanisms": lists(mechanism_names, known.drug, known.mechanism, size),
            "targets": lists(TARGET_FAMILIES, known.drug, family[known.mechanism], size),
            "therapeutic_classes": _classes(draws, drugs),
            "routes": flagged({"Oral": is_oral, "Topical": is_topical, "Injectable": is_injected}),
            "media": flagged(
                {
                    "Tablet": is_oral & (is_launched | draws.chance(0.4, size)),
                    "Capsule, hard": is_oral & draws.chance(0.25, size),
                    "Cream": is_topical & (is_launched | draws.chance(0.5, size)),
                    "Solution": is_injected & (is_launched | draws.chance(0.5, size)),
                    "Powder": is_injected & is_launched & draws.chance(0.4, size),
                }
            ),
            "countries": lists(COUNTRIES, country, country_lists[country, place], size),
        }
    )
    return table[dates(drugs.entry) <= snapshot]


def _names(draws: Draws, drugs: pd.DataFrame, is_named: np.ndarray, is_launched: np.ndarray) -> dict[str, pd.Series]:
    size = len(drugs)
    root = pd.Series("", index=drugs.index, dtype="str")
    for _ in range(3):
        root += words(SYLLABLES, draws.pick(np.ones(len(SYLLABLES)), size))
    name = root + words(STEMS, drugs.mechanism % len(STEMS))
    by_kind = {
        "antibody": root + "mab",
        "biosimilar": root + "mab, biosimilar",
        "gene therapy": root + "gene",
        "combination": name + " + " + name.shift(fill_value="metformin"),
        "reformulation": name + ", extended-release",
        "insulin": "insulin " + root,
        "flu vaccine": "influenza vaccine, " + root,
    }
    name = name.case_when([(drugs.kind == kind, kind_name) for kind, kind_name in by_kind.items()])
    code = words(CODE_PREFIXES, drugs.sponsor % len(CODE_PREFIXES)) + numbered("-", drugs.index, 4)
    is_known_product = drugs.kind.isin(["biosimilar", "reformulation", "insulin", "flu vaccine"])
    has_name = is_named | is_known_product
    synonyms = code.mask(is_launched, code + LIST_SEPARATOR + root.str.capitalize() + "ra")
    return {"name": name.where(has_name, code), "synonyms": synonyms.where(has_name)}


def _classes(draws: Draws, drugs: pd.DataFrame) -> pd.Series:
    area, kind = drugs.area.to_numpy(), drugs.kind.to_numpy()
    variant = draws.pick([3, 1], len(drugs))
    flags = {
        name: (area == position) & (variant == index)
        for position, names in enumerate(AREA_CLASSES)
        for index, name in enumerate(names)
    }
    flags["Anticancer, immunological"] = (area == ONCOLOGY_AREA) & (kind == "antibody")
    return flagged(flags | {name: kind == of_kind for of_kind, (_, name) in KIND_WORDS.items() if name})
