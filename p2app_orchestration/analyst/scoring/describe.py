"""Describes assets with the pipeline's own SQL: they are staged and filtered as a small extract would be."""

import pandas as pd

from p2app_orchestration.analyst.scoring.assets import Assets, Notes, phase_numbers
from p2app_orchestration.analyst.scoring.blanks import without_blanks
from p2app_orchestration.analyst.scoring.pairs import KEY
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.cohort.known import extend_classes
from p2app_orchestration.cohort.staging import STAGING_SQL, staging_lookups
from p2app_orchestration.features.cases import describe_cases
from p2app_orchestration.schema.columns import Table
from p2app_orchestration.schema.tables import DRUGS, INDICATIONS, PAIRS, TRIAL_PAIRS, TRIALS
from p2app_orchestration.storage.sql import Tables, run_sql, run_sql_steps
from p2app_orchestration.tables.reader.conversion import dtype_of

_STEPS = (
    *(name for name in STAGING_SQL if name != "staging/drug_hindsight"),
    "cohort/pair_outcomes",
    "cohort/row_verdicts",
    "cohort/usable_trials",
)
_HOLDER_STEPS = ("history/pair_holders", "history/trial_holders", "history/holder_ids")


def describe_assets(assets: Assets, result: StoredResult, notes: Notes) -> pd.DataFrame:
    """The features of the assets that have a forecast, indexed by asset. The notes say why the others have none."""
    pairs = assets.pairs[~assets.pairs.is_resolved]
    # A trial that two pairs share may differ between them after a what-if.
    trials = assets.trials[assets.trials.asset.isin(pairs.index)]
    trials = trials.assign(trial_id=trials.index.astype("str"))
    own = _staged(pairs, trials, result)
    usable = trials.loc[own["usable_trials"].trial_id.astype(int)]
    _note_unusable(pairs, trials, usable, result, notes)
    if usable.empty:
        return pd.DataFrame()

    cases = pairs[pairs.index.isin(usable.asset)].reset_index(names="asset").merge(own["pairs"], on=KEY)
    own |= {"pairs": _with_designated_siblings(own["pairs"], result), "indication_classes": _classes(own, result)}
    histories = {
        "running_counts": result.read("histories/running_counts", holder_id=run_sql(*_HOLDER_STEPS, tables=own).id),
        "drug_starts": result.read("histories/drug_starts", drug_id=own["drugs"].drug_id),
    }
    features = describe_cases(cases[["asset", "pair_id", "as_of_date"]], own, histories, result.cutoff)["pair_features"]
    return without_blanks(features.set_index("asset"), usable, assets, notes)


def _staged(pairs: pd.DataFrame, trials: pd.DataFrame, result: StoredResult) -> Tables:
    sources = {
        "source_drugs": _declared(DRUGS, pairs.drop_duplicates("drug_id")),
        "source_pairs": _declared(PAIRS, pairs.assign(status="active")),
        "source_trials": _declared(TRIALS, trials),
        "source_trial_pairs": _declared(TRIAL_PAIRS, trials[["asset", "trial_id"]].join(pairs[KEY], on="asset")),
    }
    staged = run_sql_steps(
        _STEPS,
        keep=[name for name in _STEPS if name not in ("staging/trial_ends", "cohort/row_verdicts")],
        tables=sources | staging_lookups(),
        snapshot=result.cutoff.snapshot,
        presplit_cutoff_date=None,
        phase2_phases=result.cohort_settings["phase2_phases"],
        failure_lag_months=0,
    )
    return staged | {"indications": _declared(INDICATIONS, pairs.drop_duplicates("indication_id"))}


def _declared(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    blanks = {dtype: pd.Series(index=rows.index, dtype=dtype).array for dtype in set(map(dtype_of, table.columns))}
    return pd.DataFrame(
        {
            column.name: rows[column.name].array if column.name in rows else blanks[dtype_of(column)]
            for column in table.columns
        }
    )


def _with_designated_siblings(pairs: pd.DataFrame, result: StoredResult) -> pd.DataFrame:
    """An orphan designation in another indication counts for the drug."""
    others = result.read("known_extract/pairs", drug_id=pairs.drug_id.unique()).dropna(subset="orphan_date")
    return pd.concat([pairs, others]).drop_duplicates("pair_id").reset_index(drop=True)


def _classes(own: Tables, result: StoredResult) -> pd.DataFrame:
    known = result.read("known_extract/indication_classes")
    typed = own["indications"].set_index("indication_id")
    if typed.index.isin(known.indication_id[known.is_classified]).all():
        return known
    indications = typed.fillna(result.read("known_extract/indications").set_index("indication_id")).reset_index()
    classes = extend_classes(known, own | {"indications": indications})
    return pd.concat([classes, known]).drop_duplicates("indication_id")


def _note_unusable(
    pairs: pd.DataFrame, trials: pd.DataFrame, usable: pd.DataFrame, result: StoredResult, notes: Notes
) -> None:
    is_phase2 = phase_numbers(trials.phase, result.cohort_settings["phase2_phases"]) == 2
    unusable = trials.asset[trials.is_typed & is_phase2 & trials.end_date.notna() & ~trials.index.isin(usable.index)]
    notes.add(unusable, "A phase 2 trial counts only if it is completed or terminated, with a sponsor and a disease.")
    days = pairs.as_of_date[~pairs.index.isin(usable.asset)].dt.strftime("%Y-%m-%d")
    notes.add_each("The pair had finished no usable phase 2 trial by " + days + ", so it has no forecast.")
