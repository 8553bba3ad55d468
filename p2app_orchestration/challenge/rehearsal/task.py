"""A rehearsal: the real task moved back a few years, with the true cutoff as its snapshot.

Cross-validation on resolved pairs favours models that ignore time, so choices between models are made here instead.
Everything in a rehearsal was known on the true cutoff date.
"""

from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.challenge.recipe_table import build_recipe_table, with_hindsight
from p2app_orchestration.challenge.rehearsal.earlier_cases import describe_earlier
from p2app_orchestration.cohort.known import holdout_rows_at, known_at, later_outcomes_at
from p2app_orchestration.cohort.workable import is_enough
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR, Cutoff
from p2app_orchestration.storage.sql import Tables

# A rehearsal's holdout is as long as the real one, within these limits.
MIN_YEARS_BACK = 2
MAX_YEARS_BACK = 4
BOOSTERS = ("xgboost_1", "xgboost_2")


@dataclass(frozen=True)
class Rehearsal:
    """The same inputs that the models get at a true cutoff, and the answers."""

    cutoff: Cutoff
    known_pairs: pd.DataFrame
    holdout_pairs: pd.DataFrame
    recipe_table: pd.DataFrame
    # One row per holdout pair: pair_id, drug_id, therapeutic_area, trial_count, is_approved.
    answers: pd.DataFrame


def years_back_for(cutoff: Cutoff) -> int:
    return min(max(round((cutoff.snapshot - cutoff.date).days / DAYS_PER_YEAR), MIN_YEARS_BACK), MAX_YEARS_BACK)


def prepare_rehearsal(
    known: Tables, described: Tables, histories: Tables, hindsight: pd.DataFrame, cutoff: Cutoff, years_back: int
) -> Rehearsal | None:
    """None if outcomes have no dates or there were too few pairs back then.

    `known`, its `described` pairs and `histories` are those of `cutoff`; they are read up to the earlier date.
    """
    if cutoff.is_presplit:
        return None
    earlier = cutoff.moved_back(years_back)
    known_then = known_at(known, earlier)
    labels = known_then["known_pairs"].is_approved
    holdout_rows = holdout_rows_at(known, earlier)
    if not is_enough((labels == 1).sum(), (labels == 0).sum()) or holdout_rows.empty:
        return None
    described_known, described_holdout = describe_earlier(
        known_then, holdout_rows, described, known, histories, earlier
    )
    return Rehearsal(
        earlier,
        with_hindsight(described_known["pair_features"], hindsight),
        with_hindsight(described_holdout["pair_features"], hindsight),
        build_recipe_table(described_known, described_holdout, hindsight),
        answers_for(described_holdout["pair_features"], later_outcomes_at(known, earlier)),
    )


def answers_for(holdout_pairs: pd.DataFrame, later_outcomes: pd.DataFrame) -> pd.DataFrame:
    pairs = holdout_pairs[["pair_id", "drug_id", "therapeutic_area", "trial_count"]]
    return pairs.merge(later_outcomes[["pair_id", "is_approved"]], on="pair_id", validate="one_to_one")


def why_no_rehearsal(cutoff: Cutoff) -> str:
    if cutoff.is_presplit:
        return "A pre-split extract has no outcome dates, so its task cannot be moved back for a rehearsal."
    return f"Too few pairs were resolved in the years before {cutoff.year} for a rehearsal."
