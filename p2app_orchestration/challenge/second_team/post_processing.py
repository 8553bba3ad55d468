"""The second team's post-processing, from trials' probabilities to pairs'."""

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.second_team import SecondTeamPostProcessingSettings


def pool_and_clip(trials: pd.DataFrame, rules: SecondTeamPostProcessingSettings) -> pd.DataFrame:
    """One row per pair, with the other columns of `trials`. One convincing trial is enough, hence the maximum."""
    pooled = trials.groupby(trials.columns.drop("probability").tolist()).probability.agg(rules.over_trials)
    return pooled.clip(rules.clip, 1 - rules.clip).reset_index()


def finish_holdout(trials: pd.DataFrame, cutoff: Cutoff, rules: SecondTeamPostProcessingSettings) -> pd.DataFrame:
    """Also corrects the last two years, which speaks of the holdout alone. `trials` has each pair's `year`."""
    pairs = pool_and_clip(trials, rules)
    is_late = (pairs.year >= cutoff.snapshot.year - 1) & rules.correct_late_years
    return pairs[["pair_id"]].assign(probability=pairs.probability.mask(is_late, rules.late_year_probability))
