"""An industry's whole history, past and future. It depends on the seed, scale and regime, never on the snapshot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.schema.vocabularies import PHARMACOLOGY
from p2app_orchestration.sources.simulator.development import develop
from p2app_orchestration.sources.simulator.draws import Draws
from p2app_orchestration.sources.simulator.programmes import extensions, first_programmes
from p2app_orchestration.sources.simulator.regimes import Regime
from p2app_orchestration.sources.simulator.world import World, make_world

UNCAPTURED_TRIAL_SHARE = 0.02
LATE_REGISTRATION_SHARE = 0.2
# The share of phase 2 trials that look for a second pair: another drug in the disease, or the drug in another disease.
SHARING = {"disease": 0.12, "drug": 0.2}


@dataclass(frozen=True)
class History:
    world: World
    pairs: pd.DataFrame
    # In order of registration, so those that a snapshot sees come first. `pair` is the one that it was run for.
    trials: pd.DataFrame
    # (trial, pair), for a trial's own pair and any that share it.
    links: pd.DataFrame


def make_history(draws: Draws, scale: float, regime: Regime) -> History:
    world = make_world(draws, scale, regime)
    first, first_trials = develop(draws, first_programmes(draws, world, regime), regime)
    later, later_trials = develop(draws, extensions(draws, world, regime, first), regime)
    pairs = pd.concat([first, later], ignore_index=True)
    trials = pd.concat([first_trials, later_trials.assign(pair=later_trials.pair + len(first))])
    trials = trials[~draws.chance(UNCAPTURED_TRIAL_SHARE, len(trials))]
    is_registered_late = draws.chance(regime.is_registry * LATE_REGISTRATION_SHARE, len(trials))
    trials = trials.assign(registered=trials.start + is_registered_late * draws.wait(len(trials)))
    trials = trials.sort_values("registered", kind="stable", ignore_index=True)
    return History(world, pairs, trials, _links(draws, pairs, trials))


def _links(draws: Draws, pairs: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    trials = trials.join(pairs[["drug", "disease"]], on="pair").assign(trial=trials.index)
    partners = pairs.assign(partner=pairs.index).dropna(subset="phase2_end").sort_values("phase2_start", kind="stable")
    # A study in healthy volunteers belongs to a drug, but to no indication.
    links = [trials.loc[trials.purpose != PHARMACOLOGY, ["trial", "pair"]]]
    for key, share in SHARING.items():
        # The partner is the programme that last entered phase 2, if it is still there when the trial ends.
        met = pd.merge_asof(
            trials[(trials.phase == 2) & draws.chance(share, len(trials))].sort_values("start", kind="stable"),
            partners[[key, "partner", "phase2_start", "phase2_end"]],
            left_on="start",
            right_on="phase2_start",
            by=key,
            allow_exact_matches=False,
        )
        met = met[met.end <= met.phase2_end]
        links.append(pd.DataFrame({"trial": met.trial, "pair": met.partner.astype(np.int64)}))
    return pd.concat(links).drop_duplicates(ignore_index=True)
