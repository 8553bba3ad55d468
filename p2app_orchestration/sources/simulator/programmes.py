"""Which pairs are developed, and the promise that the hidden effects give each."""

import numpy as np
import pandas as pd

from p2app_orchestration.sources.simulator.draws import Draws, owners_of
from p2app_orchestration.sources.simulator.regimes import Regime
from p2app_orchestration.sources.simulator.world import AREA_SHARES, ONCOLOGY_AREA, World, year_of_share

DRIFT_ORIGIN_YEAR = 2008
ROUTINE_KINDS = ("biosimilar", "insulin", "flu vaccine", "reformulation", "combination")


def first_programmes(draws: Draws, world: World, regime: Regime) -> pd.DataFrame:
    """Each drug's lead indication, and those that it takes up while still unproven."""
    drugs = world.drugs
    leads = pd.DataFrame({"drug": drugs.index, "disease": drugs.lead_disease, "start": drugs.entry, "is_lead": True})
    appetite = np.where(drugs.area == ONCOLOGY_AREA, 1.7, 0.35) * np.exp(0.3 * drugs.effect)
    others = _further_indications(draws, world, appetite, drugs.entry.to_numpy(), mean_wait_years=2.5)
    pairs = pd.concat([leads, others]).drop_duplicates(["drug", "disease"])
    pairs = pairs[~drugs.is_old.to_numpy()[pairs.drug]].reset_index(drop=True)
    return _with_promise(draws, world, regime, pairs.assign(is_marketed=False, is_academic=False))


def extensions(draws: Draws, world: World, regime: Regime, first: pd.DataFrame) -> pd.DataFrame:
    """The indications that a drug takes up once it is on the market, and those in which only hospitals try it."""
    launch = first[first.approved].groupby("drug").outcome.min().reindex(world.drugs.index)
    appetite = np.where(world.drugs.area == ONCOLOGY_AREA, 17.0, 2.1) * launch.notna()
    owned = _further_indications(draws, world, appetite, launch.to_numpy(), mean_wait_years=3.0)

    is_old = world.drugs.is_old.to_numpy()
    interest = regime.academic_factor * np.where(is_old, 16, 0.12 * appetite)
    academic = _further_indications(draws, world, interest, launch.to_numpy(), mean_wait_years=7.0, loyalty=0.5)
    # Studies of old drugs grow in number with the industry.
    academic["start"] = academic.start.fillna(pd.Series(year_of_share(draws.uniform(len(academic)))))

    pairs = pd.concat([owned.assign(is_academic=False), academic.assign(is_academic=True)])
    is_repeat = pd.concat([first, pairs]).duplicated(["drug", "disease"]).to_numpy()[len(first) :]
    return _with_promise(draws, world, regime, pairs[~is_repeat].reset_index(drop=True).assign(is_marketed=True))


def _further_indications(
    draws: Draws, world: World, appetite: np.ndarray, since: np.ndarray, mean_wait_years: float, loyalty: float = 0.9
) -> pd.DataFrame:
    """`appetite` is each drug's usual number of them, and `loyalty` the share that keep to its own area."""
    is_routine = world.drugs.kind.isin(ROUTINE_KINDS)
    drug = owners_of(draws.count(appetite * world.drugs.fame * np.where(is_routine, 0.4, 1)))
    size = len(drug)
    area = np.where(draws.chance(loyalty, size), world.drugs.area.to_numpy()[drug], draws.pick(AREA_SHARES, size))
    disease = draws.pick_within(area, world.diseases.area, world.diseases.weight)
    start = since[drug] + mean_wait_years * draws.wait(size)
    return pd.DataFrame({"drug": drug, "disease": disease, "start": start, "is_lead": False})


def _with_promise(draws: Draws, world: World, regime: Regime, pairs: pd.DataFrame) -> pd.DataFrame:
    drug = world.drugs.iloc[pairs.drug].reset_index(drop=True)
    disease = world.diseases.iloc[pairs.disease].reset_index(drop=True)
    is_oncology = disease.area == ONCOLOGY_AREA
    is_routine = drug.kind.isin(ROUTINE_KINDS)
    is_orphan = draws.chance(np.where(disease.is_rare, 0.3, 0.04) * np.where(is_oncology, 1.3, 1))
    is_orphan &= ~pairs.is_academic.to_numpy()
    uses_biomarker = draws.chance(np.where(is_oncology, 0.22, 0.05))
    # A copy of a known product does not gamble on its mechanism or its molecule.
    novelty = np.where(is_routine, 0.4, 1)
    promise = (
        novelty * (drug.mechanism_effect + drug.effect + world.mechanism_fit[drug.mechanism, disease.group])
        + drug.kind_effect
        + disease.effect
        + world.sponsors.effect.to_numpy()[drug.sponsor]
        + 0.45 * is_orphan
        + 0.8 * (uses_biomarker & is_oncology)
        + 0.4 * ((drug.kind == "antibody") & (disease.usual_therapeutic_area == "Autoimmune/Inflammation"))
        - 0.6 * (disease.area != drug.area)
        - 0.3 * ~pairs.is_lead
        + regime.drift_per_decade * (_drift_year(pairs.start, regime) - DRIFT_ORIGIN_YEAR) / 10
    )
    return pairs.assign(
        promise=promise,
        is_oncology=is_oncology,
        is_routine=is_routine,
        is_biosimilar=drug.kind == "biosimilar",
        is_orphan=is_orphan,
        uses_biomarker=uses_biomarker,
        fame=drug.fame,
        pace=disease.pace * np.where(is_oncology, 1.35, 0.8),
    )


def _drift_year(start: pd.Series, regime: Regime) -> pd.Series:
    return regime.turning_year - (start.clip(upper=2030) - regime.turning_year).abs()
