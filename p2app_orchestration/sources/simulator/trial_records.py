"""What the trial database says on the snapshot date: trials, and their links to pairs."""

import numpy as np
import pandas as pd

from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, THERAPEUTIC_AREAS
from p2app_orchestration.sources.simulator.cells import dates, lists, numbered, words
from p2app_orchestration.sources.simulator.development import (
    DROPPED,
    FUTILE,
    NEGATIVE,
    POSITIVE,
    STALLED,
    UNCLEAR,
    UNSAFE,
)
from p2app_orchestration.sources.simulator.draws import Draws, owners_of
from p2app_orchestration.sources.simulator.drug_records import drug_ids, pair_ids, sponsor_names
from p2app_orchestration.sources.simulator.history import History
from p2app_orchestration.sources.simulator.protocols import protocol_columns
from p2app_orchestration.sources.simulator.regimes import Regime
from p2app_orchestration.sources.simulator.wording import COUNTRIES, COUNTRY_WEIGHTS
from p2app_orchestration.sources.simulator.world import SPONSORS, World

# How each result is spelled, and how often.
SPELLINGS = {
    "Completed, Positive outcome/primary endpoint(s) met": (POSITIVE, 30),
    "Completed, Early positive outcome": (POSITIVE, 1),
    "Completed, Outcome indeterminate": (UNCLEAR, 1),
    "Completed, Negative outcome/primary endpoint(s) not met": (NEGATIVE, 1),
    "Terminated, Lack of efficacy": (FUTILE, 1),
    "Terminated, Safety/adverse effects": (UNSAFE, 1),
    "Terminated, Business decision - Pipeline reprioritization": (DROPPED, 3),
    "Terminated, Business decision - Drug strategy shift": (DROPPED, 2),
    "Terminated, Business decision - Other": (DROPPED, 2),
    "Terminated, Lack of funding": (DROPPED, 1),
    "Terminated, Poor enrollment": (STALLED, 6),
    "Terminated, Other": (STALLED, 2),
    "Terminated, Unknown": (STALLED, 2),
}
# The share of each result that gets recorded: good news is told more often than bad.
RECORDED_SHARE = np.array([0.57, 0.3, 0.45, 0.75, 0.8, 0.75, 0.75])
MEDIAN_PATIENTS = np.array([0, 30, 64, 420, 150])
# The mix of sponsor types, in the order of SPONSORS, that run trials of their own or join a company's.
OTHER_SPONSOR_MIX = (0, 0, 0, 62, 16, 13, 5, 4)
INVESTIGATORS_PER_SPONSOR = 6
MOST_COLLABORATORS = 130


def trial_tables(
    draws: Draws, history: History, regime: Regime, snapshot: pd.Timestamp
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`trials` and `trial_pairs`."""
    world = history.world
    trials = history.trials[dates(history.trials.registered) <= snapshot]
    trials = trials.join(history.pairs[["drug", "disease", "promise", "is_oncology", "uses_biomarker"]], on="pair")
    size = len(trials)
    links = history.links[history.links.trial < size]
    linked = history.pairs.iloc[links.pair]

    disease_type, disease_types = pd.factorize(world.diseases.disease_type)

    is_mixed = draws.chance(np.select([trials.phase == 2], [0.2], 0))
    mixed_phase = np.where(draws.chance(0.85, size), 4, 5)
    table = pd.DataFrame(
        {
            "trial_id": numbered("T", trials.index, 7),
            "phase": words(["1", "2", "3", "4", "1/2", "2/3"], np.where(is_mixed, mixed_phase, trials.phase - 1)),
            "disease_types": lists(disease_types, links.trial, disease_type[linked.disease], size).mask(
                draws.chance(0.01, size)
            ),
            "therapeutic_areas": lists(
                THERAPEUTIC_AREAS, links.trial, world.diseases.area.to_numpy()[linked.disease], size
            ),
            "registered_date": dates(trials.registered.where(trials.registered > trials.start)),
            "drug_ids": drug_ids(trials.drug).mask(trials.index.isin(links.trial)),
            **_progress_columns(draws, trials, regime, snapshot),
            **_sponsor_columns(draws, world, trials, regime),
            **protocol_columns(draws, world, trials),
        }
    )
    return table, pair_ids(linked).assign(trial_id=numbered("T", links.trial, 7))


def _progress_columns(
    draws: Draws, trials: pd.DataFrame, regime: Regime, snapshot: pd.Timestamp
) -> dict[str, pd.Series]:
    size, result = len(trials), trials.result.to_numpy()
    end_date = dates(trials.end)
    has_ended = end_date <= snapshot
    is_lost = has_ended & draws.chance(np.where(trials.is_academic & regime.is_registry, 0.15, 0.02))
    is_reported = has_ended & ~is_lost
    is_stopped = result >= FUTILE

    spelling = draws.pick_within(result, *zip(*SPELLINGS.values(), strict=True))
    recorded_share = RECORDED_SHARE[result] ** np.where(trials.phase == 3, 0.35, 1)
    # The reason for a stop is told at once; the analysis of a completed trial may take years.
    is_late = ~is_stopped & draws.chance(1.0 if regime.is_registry else 0.2, size)
    results_date = dates(trials.end + is_late * (1.5 if regime.is_registry else 0.5) * draws.spread(0.6, size))
    is_recorded = draws.chance(recorded_share * np.where(is_stopped, 1, regime.known_result_factor))
    is_recorded &= (results_date <= snapshot).to_numpy()
    says_unknown = ~is_recorded & ~is_stopped & draws.chance(0.0 if regime.is_registry else 0.5, size)
    (unknown,) = (outcome for outcome, score in OUTCOME_SCORES.items() if score == 1)
    outcomes = words([*SPELLINGS, unknown], np.where(is_recorded, spelling, len(SPELLINGS)))

    # Sponsors spend more on the programmes that they believe in.
    ambition = np.exp(0.12 * trials.promise) * np.where(trials.is_oncology, 0.75, 1.5) / (1 + 0.5 * trials.is_academic)
    target = np.ceil(MEDIAN_PATIENTS[trials.phase] * ambition * draws.spread(0.7, size))
    reached = np.where(is_stopped, draws.uniform(size) * np.where(result == STALLED, 0.4, 0.9), draws.spread(0.2, size))
    sites = np.ceil(target / np.where(trials.is_academic, 28, 12) * draws.spread(0.9, size))
    located = owners_of(1 + draws.count(np.log(sites) ** 2 / 4))
    has_start, has_end = (draws.chance(share, size) | regime.is_registry for share in (0.88, 0.97))
    return {
        "status": words(
            ["ongoing", "unknown", "completed", "terminated"], is_lost + is_reported * (2 + is_stopped.astype(int))
        ),
        "start_date": dates(trials.start).where(has_start),
        "end_date": end_date.where(is_reported & has_end),
        "results_date": results_date.where(is_reported & has_end & is_recorded & is_late),
        "outcomes": outcomes.where(is_reported & (is_recorded | says_unknown)),
        "target_accrual": target.mask(draws.chance(0.18, size)),
        "actual_accrual": np.ceil(0.94 * target * reached).where(is_reported & draws.chance(0.93, size)),
        "sites": sites.mask(draws.chance(0.1, size)),
        "locations": lists(COUNTRIES, located, draws.pick(COUNTRY_WEIGHTS, len(located)), size),
    }


def _sponsor_columns(draws: Draws, world: World, trials: pd.DataFrame, regime: Regime) -> dict[str, pd.Series]:
    sponsors, size = world.sponsors, len(trials)
    company = world.drugs.sponsor.to_numpy()[trials.drug]
    other = draws.pick_within(draws.pick(OTHER_SPONSOR_MIX, size), sponsors.type, sponsors.weight)
    has_other = trials.is_academic.to_numpy() | draws.chance(np.where(trials.is_oncology, 0.35, 0.15))
    has_company = ~trials.is_academic.to_numpy() | draws.chance(np.where(world.drugs.is_old, 0.05, 0.35)[trials.drug])
    is_tagged = draws.chance(0.985, size)
    trial, role = np.nonzero(np.column_stack([has_company, has_other]) & is_tagged[:, None])
    sponsor = np.where(role == 0, company[trial], other[trial])
    lead = np.where(trials.is_academic, other, company)
    if regime.is_registry:
        # Most trials have no further collaborator, and a few have dozens.
        joined = owners_of(draws.count(0.15 * draws.spread(1.6, size)).clip(max=MOST_COLLABORATORS) * is_tagged)
        joiner = draws.pick_within(draws.pick(OTHER_SPONSOR_MIX, len(joined)), sponsors.type, sponsors.weight)
        trial, sponsor = np.r_[trial, joined], np.r_[sponsor, joiner]

    # Investigators keep to an institution, and so build up a record.
    led = owners_of(draws.count(np.full(size, 1.1)))
    investigator = other[led] * INVESTIGATORS_PER_SPONSOR + draws.pick([6, 4, 3, 2, 1, 1], len(led))
    investigator_names = numbered("Investigator ", np.arange(len(sponsors) * INVESTIGATORS_PER_SPONSOR), 1)
    names = sponsor_names(sponsors)
    return {
        "sponsors": lists(names, trial, sponsor, size),
        "lead_sponsor": words(names, lead).where(is_tagged),
        "lead_sponsor_type": words(SPONSORS, sponsors.type.to_numpy()[lead]).where(is_tagged),
        "sponsor_types": lists(SPONSORS, trial, sponsors.type.to_numpy()[sponsor], size),
        "investigators": lists(investigator_names, led, investigator, size),
    }
