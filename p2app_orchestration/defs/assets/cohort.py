"""The split at the cutoff. From here on, later outcomes live in one asset that only evaluation reads."""

from p2app_orchestration.cohort.known import holdout_at, known_at, later_outcomes_at, pair_counts
from p2app_orchestration.defs.checks import keys_are_unique, nothing_is_dated_after_the_cutoff
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage(
    "cohort",
    kind="duckdb",
    main="pairs",
    checks=(keys_are_unique, nothing_is_dated_after_the_cutoff),
    figures=pair_counts,
)
def known_extract(joined_extract: Tables, filtered_pairs: Tables, cutoff: Cutoff) -> Outputs:
    """The extract as it stood on the cutoff date, with its training and open pairs. It holds no hindsight."""
    return known_at(joined_extract | filtered_pairs, cutoff)


@stage("cohort")
def training_pairs(known_extract: Tables) -> Outputs:
    """The pairs with a usable phase 2 trial and an outcome by the cutoff, which the challenge's models learn from."""
    return {"training_pairs": known_extract["known_pairs"].dropna(subset="is_approved")}


@stage("cohort", kind="duckdb", checks=(keys_are_unique,), main="pairs")
def holdout_pairs(joined_extract: Tables, filtered_pairs: Tables, known_extract: Tables, cutoff: Cutoff) -> Outputs:
    """The pairs resolved between cutoff and snapshot, with their own trials but not which way or when."""
    return holdout_at(joined_extract | filtered_pairs, known_extract, cutoff)


@stage("cohort")
def later_outcomes(filtered_pairs: Tables, cutoff: Cutoff) -> Outputs:
    """Outcomes dated after the cutoff. No prediction is downstream of this."""
    return {"outcomes": later_outcomes_at(filtered_pairs, cutoff)}


@stage("cohort")
def drug_hindsight(joined_extract: Tables) -> Outputs:
    """Drugs' names, countries and media as of the snapshot. The submission may use them; a forecast may not."""
    return {"drugs": joined_extract["drug_hindsight"]}
