"""Why a pair is in one forecast and not in the other."""

import pandas as pd

from p2app_orchestration.analyst.diff.phrases import day, listed
from p2app_orchestration.analyst.diff.sides import PAIR, Side


def why_left(before: Side, after: Side) -> pd.DataFrame:
    """`cause` and `detail` for each pair that only the earlier forecast has."""
    trials = _trials_of_missing_pairs(before, after)
    outcomes = after.table("known_extract/pair_outcomes").set_index(PAIR)
    return _first_that_applies(
        before.forecast.index.difference(after.forecast.index),
        {
            "Approved": "on " + day(outcomes.outcome_date[outcomes.is_approved == 1]),
            "Failed": _dated(outcomes[outcomes.is_approved == 0]),
            "Dropped by a rule": _broken_rules(trials, after),
            "Trial removed or redated": listed(_of_known_pairs(trials, after), "trial_id"),
        },
        otherwise="No longer in the extract",
    )


def why_entered(before: Side, after: Side) -> pd.DataFrame:
    """`cause` and `detail` for each pair that only the later forecast has."""
    trials = _trials_of_missing_pairs(after, before)
    outcomes = before.table("known_extract/pair_outcomes").set_index(PAIR)
    verdicts = outcomes.is_approved.map({1: "was approved, ", 0: "had failed, "}).astype("str")
    first = trials.drop_duplicates(PAIR).set_index(PAIR).loc[lambda rows: rows.end_date > before.date]
    return _first_that_applies(
        after.forecast.index.difference(before.forecast.index),
        {
            "Open again": verdicts + _dated(outcomes),
            "Phase 2 ended": "trial " + first.trial_id + " on " + day(first.end_date),
            "No longer dropped": _broken_rules(trials, before),
            "Trial added or redated": listed(_of_known_pairs(trials, before), "trial_id"),
        },
        otherwise="New in the extract",
    )


def _dated(outcomes: pd.DataFrame) -> pd.Series:
    words = outcomes.is_date_assumed.map({True: "with no date, taken as ", False: "dated "}).astype("str")
    return words + day(outcomes.outcome_date)


def _trials_of_missing_pairs(side: Side, other: Side) -> pd.DataFrame:
    """The usable trials, earliest first, of the open pairs that the other forecast lacks."""
    trials = side.table("known_extract/usable_trials")
    missing = side.forecast.index.difference(other.forecast.index).to_frame(index=False)
    return trials.merge(missing, on=PAIR).sort_values(["end_date", "trial_id"])


def _broken_rules(trials: pd.DataFrame, side: Side) -> pd.Series:
    dropped = trials.merge(side.dropped, on=[*PAIR, "trial_id"])
    return listed(dropped.assign(text=dropped.trial_id + ": " + dropped.description), "text")


def _of_known_pairs(trials: pd.DataFrame, side: Side) -> pd.DataFrame:
    known = pd.concat([side.table("known_extract/pairs")[PAIR], side.dropped[PAIR]]).drop_duplicates()
    return trials.merge(known, on=PAIR)


def _first_that_applies(pairs: pd.Index, details: dict[str, pd.Series], otherwise: str) -> pd.DataFrame:
    found = pd.concat([detail.to_frame("detail").assign(cause=cause) for cause, detail in details.items()])
    return found[~found.index.duplicated()].reindex(pairs).fillna({"cause": otherwise, "detail": ""})
