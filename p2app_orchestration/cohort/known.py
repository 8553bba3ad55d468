"""Splits an extract at a cutoff into what was known then, the holdout's own trials, and the later outcomes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.vocabularies import disease_types
from p2app_orchestration.storage.sql import Tables, run_sql


def known_at(industry: Tables, cutoff: Cutoff) -> Tables:
    """The joined and filtered tables without any row dated after the cutoff, and without hindsight."""
    day = pd.Timestamp(cutoff.date)
    trials = _up_to(industry["trials"], "known_date", day)
    outcomes = _up_to(industry["pair_outcomes"], "known_date", day)
    links = _among(industry["trial_pairs"], trials, "trial_id")[["trial_id", "pair_id"]]
    pairs = industry["pairs"].assign(orphan_date=lambda rows: rows.orphan_date.where(rows.orphan_date <= day))
    pairs = pairs[pairs.pair_id.isin(links.pair_id) | pairs.pair_id.isin(outcomes.pair_id) | pairs.orphan_date.notna()]
    pairs = _listed_then(pairs, links, cutoff)
    known = {
        "drugs": _among(industry["drugs"], pairs, "drug_id"),
        "indications": industry["indications"],
        "pairs": pairs.reset_index(drop=True),
        "trials": trials,
        "trial_pairs": links,
        "trial_results": _results_up_to(industry["trial_results"], day),
        "usable_trials": _up_to(industry["usable_trials"], "end_date", day),
        "supplied_histories": _among(industry["supplied_histories"], trials, "trial_id"),
        "pair_outcomes": _among(outcomes, pairs, "pair_id"),
    }
    known_pairs = run_sql("cohort/known_pairs", tables=known)
    return {"known_pairs": known_pairs, "indication_classes": classify_indications(known), **known} | _pipeline_at(
        industry, known["pairs"], cutoff
    )


def _pipeline_at(industry: Tables, pairs: pd.DataFrame, cutoff: Cutoff) -> Tables:
    """The forecast's tables. A trial or pair that was known by then keeps only the facts that were known too."""
    day = pd.Timestamp(cutoff.date)
    trials = _up_to(industry["trial_facts"], "public_date", day)
    trials = _without_later(trials, "end_date", day, is_stopped=False, patients=None)
    pairs = _without_later(
        _among(industry["pipeline_pairs"], pairs, "pair_id"), "outcome_date", day, is_approved=None, outcome_basis=None
    )
    for column in ("orphan_date", "filing_date", "expanded_access_date", "first_approval_date"):
        pairs = _without_later(pairs, column, day)
    links = _among(_among(industry["trial_pairs"], trials, "trial_id"), pairs, "pair_id")
    pairs = _listed_then(pairs, links, cutoff)
    return {
        "trial_facts": _without_later(trials, "results_date", day, result=None),
        # That a quiet pair is still alive is a user's word on the day of the snapshot.
        "pipeline_pairs": pairs.assign(is_stated_active=pairs.is_stated_active & cutoff.is_live),
        "pipeline_trials": links[["trial_id", "pair_id"]],
    }


def _listed_then(pairs: pd.DataFrame, links: pd.DataFrame, cutoff: Cutoff) -> pd.DataFrame:
    """An extract that is made from a registry has a pair only because of its trials, so it lacked the others then."""
    return _among(pairs, links, "pair_id") if cutoff.quiet_years and not cutoff.is_live else pairs


def _results_up_to(results: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """A trial that had ended, but whose result was not out yet, has none recorded."""
    shares = {f"score{score}_share": float(score == 1) for score in range(5)}
    flags = dict.fromkeys(("is_positive", "is_negative", "has_safety_problem"), False)
    unrecorded = {"outcomes": None, "outcome_score_mean": 1, "outcome_score_worst": 1} | shares | flags
    return _without_later(_up_to(results, "end_date", day), "results_date", day, **unrecorded)


def _without_later(table: pd.DataFrame, dated_by: str, day: pd.Timestamp, **blanks: object) -> pd.DataFrame:
    is_later = table[dated_by] > day
    return table.assign(
        **{name: table[name].mask(is_later, blank) for name, blank in (blanks | {dated_by: None}).items()}
    )


def pair_counts(known: Tables) -> dict[str, int]:
    labels = known["known_pairs"].is_approved
    counts = {
        "training pairs": labels.count(),
        "approved training pairs": labels.sum(),
        "open pairs": labels.isna().sum(),
    }
    return {name: int(count) for name, count in counts.items()}


def holdout_rows_at(industry: Tables, cutoff: Cutoff) -> pd.DataFrame:
    return run_sql("cohort/holdout_rows", tables=industry, cutoff_date=cutoff.date)


def holdout_at(industry: Tables, known: Tables, cutoff: Cutoff) -> Tables:
    """The pairs resolved after the cutoff, each with its own trials and nothing of its outcome.

    Features read those trials only up to the pair's prediction date.
    """
    rows = holdout_rows_at(industry, cutoff)
    links = _among(industry["trial_pairs"], rows, "pair_id")
    links = links.merge(rows[["pair_id", "prediction_date"]].drop_duplicates(), on="pair_id", validate="many_to_one")
    links = links.merge(industry["trials"][["trial_id", "known_date"]], on="trial_id", validate="many_to_one")
    links = links.loc[links.known_date <= links.prediction_date, ["trial_id", "pair_id"]]
    unseen = _among(industry["pairs"], rows, "pair_id").loc[lambda pairs: ~pairs.pair_id.isin(known["pairs"].pair_id)]
    pairs = pd.concat([known["pairs"], unseen.assign(orphan_date=unseen.orphan_date.where(unseen.pair_id.isna()))])
    own = {
        "holdout_rows": rows,
        "drugs": _among(industry["drugs"], rows, "drug_id"),
        "indications": industry["indications"],
        "pairs": _among(pairs, rows, "drug_id"),
        "trial_pairs": links.reset_index(drop=True),
        "trials": _among(industry["trials"], links, "trial_id"),
        "trial_results": _among(industry["trial_results"], links, "trial_id"),
        "usable_trials": _among(industry["usable_trials"], rows, "pair_id"),
        "supplied_histories": _among(industry["supplied_histories"], rows, "pair_id"),
    }
    return own | {"indication_classes": extend_classes(known["indication_classes"], own)}


def later_outcomes_at(industry: Tables, cutoff: Cutoff) -> pd.DataFrame:
    """Outcomes after the cutoff, for evaluation alone. `is_approved` is missing where it is withheld."""
    outcomes = industry["pair_outcomes"]
    later = outcomes[outcomes.known_date > pd.Timestamp(cutoff.date)]
    return later[["pair_id", "is_approved", "outcome_date"]].reset_index(drop=True)


def later_pipeline_outcomes_at(industry: Tables, cutoff: Cutoff) -> pd.DataFrame:
    """The same for the forecast, with its own dates. A failure that it does not read `is_inferred` from silence."""
    pairs, failures = industry["pipeline_pairs"], later_outcomes_at(industry, cutoff).query("is_approved == 0")
    later = pairs.loc[pairs.outcome_date > pd.Timestamp(cutoff.date), list(failures)]
    inferred = _among(failures, pairs[pairs.is_approved.isna()], "pair_id")
    return pd.concat([later.assign(is_inferred=False), inferred.assign(is_inferred=True)], ignore_index=True)


def later_pipeline_at(filtered: Tables, cutoff: Cutoff) -> Tables:
    """Those `outcomes`, and until when they were `seen`: an incomplete extract's data stop before its snapshot."""
    until = min([pd.Timestamp(cutoff.snapshot), *filtered["doubts"].complete_until.dropna()])
    return {"outcomes": later_pipeline_outcomes_at(filtered, cutoff), "seen": pd.DataFrame({"until": [until]})}


def classify_indications(tables: Tables) -> pd.DataFrame:
    return run_sql("cohort/indication_classes", tables=tables | {"disease_groups": pd.DataFrame(disease_types())})


def extend_classes(known_classes: pd.DataFrame, own: Tables) -> pd.DataFrame:
    """The known classes, and for an indication without a known trial, those that the given trials suggest."""
    classes = pd.concat([known_classes[known_classes.is_classified], classify_indications(own)])
    return classes.drop_duplicates("indication_id").reset_index(drop=True)


def _up_to(table: pd.DataFrame, column: str, day: pd.Timestamp) -> pd.DataFrame:
    return table[table[column] <= day].reset_index(drop=True)


def _among(table: pd.DataFrame, others: pd.DataFrame, key: str) -> pd.DataFrame:
    # Pandas' own `isin` is several times slower on text.
    keys = pa.array(table[key])
    is_among = pc.is_in(keys, pa.array(others[key], keys.type))
    return table[np.asarray(is_among)].reset_index(drop=True)
