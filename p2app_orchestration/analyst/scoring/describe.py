"""Describes assets with the forecast's own SQL: as a small extract, beside the stored records of all other pairs."""

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.scoring.pairs import CLASSES, DATES, DRUG_FACTS, KEY, LAUNCH
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.analyst.scoring.trials import Assets, declared
from p2app_orchestration.forecast.states import describe
from p2app_orchestration.forecast.terms import TERMS
from p2app_orchestration.schema.tables import DRUGS
from p2app_orchestration.storage.sql import run_sql_steps


def states_of(assets: Assets, result: StoredResult) -> pd.DataFrame:
    """The state of each unresolved asset that has begun a trial of phase 1 to 3, indexed by asset."""
    pairs, trials = assets.pairs, assets.trials
    pairs = pairs[~pairs.is_resolved & pairs.index.isin(trials.asset[trials.phase <= 3])]
    unedited = pairs.pair_id[~pairs.is_edited].rename_axis("asset").reset_index()
    parts = []
    if len(unedited):
        stored = result.read("forecast/open_pairs", pair_id=unedited.pair_id)
        parts.append(stored.set_axis(unedited.set_index("pair_id").asset[stored.pair_id].to_numpy()))
        pairs = pairs.drop(parts[0].index)
    if len(pairs):
        parts.append(_described(pairs, trials[trials.asset.isin(pairs.index)], result))
    parts = [part for part in parts if len(part)]
    return pd.concat(parts).sort_index() if parts else pd.DataFrame()


def _described(pairs: pd.DataFrame, trials: pd.DataFrame, result: StoredResult) -> pd.DataFrame:
    # A trial that two pairs share may differ between them after a what-if.
    trials = trials.assign(trial_id=range(len(trials)), pair_id=trials.asset.map(pairs.pair_id))
    own = {
        "pipeline_pairs": pairs[["pair_id", *KEY, *DATES, LAUNCH]],
        "pipeline_trials": trials[["pair_id", "trial_id"]],
        "trial_facts": trials.drop(columns=["asset", "pair_id"]),
        "indication_classes": pairs[["indication_id", *CLASSES]].drop_duplicates("indication_id"),
    }
    drugs = declared(DRUGS, pairs[["drug_id", "modality", *DRUG_FACTS]].drop_duplicates("drug_id"))
    steps = ("staging/drugs", "forecast/pair_groups")
    staged = run_sql_steps(steps, keep=steps, tables=own | {"source_drugs": drugs})
    groups = staged["pair_groups"]
    # A sponsor that is given all of a pair's trials is no latecomer to the drug.
    owned = pairs.drug_id[~pairs.has_new_owner].unique() if "has_new_owner" in pairs else pairs.drug_id.unique()
    records = {
        "drug_companies": result.read("group_records/drug_companies", drug_id=owned),
        "pair_groups": result.read("group_records/pair_groups", pair_id=pairs.pair_id),
        "group_records": result.read("group_records/group_records", group_id=groups.group_id.unique()),
    }
    cases = pairs[["pair_id", "as_of_date"]].assign(years_back=0, asset=pairs.index)
    states = describe(cases, own | {"drugs": staged["drugs"]}, records, groups)
    states = states.drop(columns="case_id").set_index("asset").rename_axis(None)
    # A disease that the extract lacks is seldom one that nobody has studied: its record is unknown, not empty.
    is_unrecorded = ~groups.group_id.isin(records["group_records"].group_id)
    for kind in ("indication", "group"):
        is_unknown = pairs.is_new_indication & pairs.pair_id.isin(groups.pair_id[is_unrecorded & (groups.kind == kind)])
        if is_unknown.any():
            states.loc[is_unknown, [term for term in TERMS if term.startswith(f"{kind}_")]] = np.nan
    return states
