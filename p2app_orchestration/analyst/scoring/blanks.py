"""Keeps a blank cell from counting against an asset.

In an extract, no keyword means not randomized and no country means none. In a user's sheet it means not stated: the
trials that do state it speak for the pair, and if none does, the model takes the average of all pairs.
"""

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.scoring.assets import Assets, Notes
from p2app_orchestration.analyst.scoring.sheet import TRIAL_COLUMNS
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.track_records import TRACK_RECORD_COLUMNS
from p2app_orchestration.tables.extract_links import is_among
from p2app_orchestration.tables.reader.spelling import spelling_key
from p2app_orchestration.tables.reader.words import vocabulary_of

# A trial without a sponsor is not usable.
NO_SPONSOR = "not stated"

# By a trial's column: the features that average it over trials, each with what a blank cell puts into that average.
AVERAGES: dict[str, dict[str, float]] = {
    "sponsors": dict.fromkeys((name for name in TRACK_RECORD_COLUMNS if name.startswith("sponsor_")), 0),
    "sponsor_types": dict.fromkeys(("top20_share", "industry_share", "academic_share"), 0),
    "actual_accrual": {"patient_count": 0},
    "design_keywords": {
        f"{name}_share": 0 for name in ("randomized", "blinded", "controlled", "efficacy", "pharmacokinetic")
    },
    "attributes": {"biomarker_share": 0},
    "min_age": {"paediatric_share": 0},
    "locations": {"mean_log_countries": np.log(0.5)},
}
RESULT_FEATURES = [
    *(f"{name}_count" for name in ("positive", "unrecorded", "inconclusive", "business_stop", "negative")),
    "mean_outcome_score",
    "last_outcome_score",
]
PHASE1_FEATURES = ["phase1_count", "phase1_positive_count", "phase1_setback_count"]
KIND_FEATURES = ["is_antibody", "is_biological", "is_generic", "is_insulin", "is_vaccine", "is_gene_therapy"]
WATCHED = (*AVERAGES, "outcomes", "disease_types")


def mark_unstated(
    trials: pd.DataFrame, stored: pd.DataFrame, pairs: pd.DataFrame, result: StoredResult
) -> pd.DataFrame:
    """Flags the typed blanks, and fills those that can be looked up.

    Where a pair has no more blanks than the extract has for it, they are the extract's own gaps, and are read as the
    forecast read them.
    """
    counts, stored_counts = (
        _blanks(table)[table.end_date.notna()].groupby(table.asset).sum().reindex(pairs.index, fill_value=0)
        for table in (trials, stored)
    )
    has_more = (counts > stored_counts).mask(pairs.is_new, True, axis=0).astype(bool)
    flags = _blanks(trials) & has_more.to_numpy()[trials.asset] & trials[["is_typed"]].to_numpy()
    trials = pd.concat([trials, flags.add_prefix("unstated_")], axis=1)

    diseases = vocabulary_of(next(column for column in TRIAL_COLUMNS if column.name == "disease_types"))
    indications = trials.asset[flags.disease_types].map(pairs.indication)
    trials["disease_types"] = trials.disease_types.fillna(
        indications.map(lambda name: diseases.get(spelling_key(name), name)).astype("str")
    )
    trials["sponsors"] = trials.sponsors.mask(flags.sponsors, NO_SPONSOR)
    return with_sponsor_types(trials, result)


def with_sponsor_types(trials: pd.DataFrame, result: StoredResult) -> pd.DataFrame:
    """An unstated type is the one that the extract most often gives the sponsor, when it runs a trial alone."""
    cells = trials.sponsors[trials.unstated_sponsor_types & ~trials.unstated_sponsors].dropna()
    if cells.empty:
        return trials
    members = {cell: cell.lower().split(LIST_SEPARATOR) for cell in cells.unique()}
    known = result.sponsor_cells.dropna().astype("str").assign(sponsors=lambda rows: rows.sponsors.str.lower())
    wanted = pd.Series([name for names in members.values() for name in names], dtype="str")
    known = known[is_among(known.sponsors, wanted)].drop_duplicates("sponsors")
    usual = dict(zip(known.sponsors, known.sponsor_types, strict=True))
    types = {
        cell: LIST_SEPARATOR.join(usual[name] for name in names if name in usual) for cell, names in members.items()
    }
    found = cells.map(types).loc[lambda texts: texts != ""]
    trials = trials.copy()
    trials.loc[found.index, "sponsor_types"] = found
    trials.loc[found.index, "unstated_sponsor_types"] = False
    return trials


def without_blanks(features: pd.DataFrame, usable: pd.DataFrame, assets: Assets, notes: Notes) -> pd.DataFrame:
    """`features` is indexed by asset, and `usable` holds the rows of `assets.trials` that it summarises."""
    features, pairs = features.copy(), assets.pairs.loc[features.index]
    flags = usable[[f"unstated_{name}" for name in WATCHED]].set_axis(WATCHED, axis=1)
    shares = flags.groupby(usable.asset).mean().reindex(features.index)
    for name, blank_values in AVERAGES.items():
        share = shares[name]
        if share.any():
            for feature, blank_value in blank_values.items():
                features[feature] = (features[feature] - share * blank_value) / (1 - share).where(share < 1)

    unknowns = {
        "outcomes": (shares.outcomes == 1, RESULT_FEATURES),
        "phase 1 trials": (pairs.is_phase1_unstated, PHASE1_FEATURES),
        "mechanisms": (pairs.is_new_drug & pairs.mechanisms.isna(), ["mechanism_count"]),
        "origins": (pairs.is_new_drug & pairs.origins.isna() & pairs.therapeutic_classes.isna(), KIND_FEATURES),
    }
    for is_unknown, names in unknowns.values():
        if is_unknown.any():
            features[names] = features[names].astype(float).mask(is_unknown, axis=0)
    for feature, is_later in {
        "phase3_biomarker_share": assets.trials.phase == "3",
        "running_biomarker_share": assets.trials.end_date.isna() & ~assets.trials.phase.isin(["1", "3", "4"]),
    }.items():
        later = assets.trials[is_later]
        is_unstated = later.unstated_attributes.groupby(later.asset).all().reindex(features.index, fill_value=False)
        features[feature] = features[feature].mask(is_unstated)
    # A disease that the extract lacks is seldom one that nobody has studied.
    features["indication_phase2_trials"] = features.indication_phase2_trials.mask(pairs.is_new_indication)

    averaged = pd.DataFrame({name: rows for name, (rows, _) in unknowns.items()}).join(shares[list(AVERAGES)] == 1)
    for asset, row in zip(averaged.index, averaged.to_numpy(), strict=True):
        if row.any():
            notes.add([asset], f"Not stated, so taken as average: {', '.join(averaged.columns[row])}.")
    silent = assets.trials.query("unstated_outcomes and end_date.notna() and phase not in ('1', '4')", engine="python")
    silent = silent[~(silent.index.isin(usable.index) & silent.asset.map(shares.outcomes).eq(1))]
    notes.add(silent.asset, "A trial that ended with no result stated counts as unreported.")
    return features


def _blanks(trials: pd.DataFrame) -> pd.DataFrame:
    blanks = trials[list(WATCHED)].isna()
    return blanks.assign(actual_accrual=blanks.actual_accrual & trials.target_accrual.isna())
