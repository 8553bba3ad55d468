"""Works out which pairs a sheet means, and joins what the extract knows of them."""

import pandas as pd

from p2app_orchestration.analyst.scoring.assets import Notes
from p2app_orchestration.analyst.scoring.names import MAX_SEARCHES, Directory
from p2app_orchestration.analyst.scoring.sheet import DRUG_COLUMNS, INDICATION_COLUMNS, PAIR_COLUMNS, Sheet, names_of
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.tables import PAIRS
from p2app_orchestration.tables.reader.problems import Problems
from p2app_orchestration.tables.reader.spelling import name_key

KEY = list(PAIRS.key)


def identify_rows(sheet: Sheet, result: StoredResult, problems: Problems) -> pd.DataFrame:
    """The sheet's rows with their ids, their `asset`, and `is_trial`. A new drug or disease has its name as its id."""
    rows = sheet.rows.assign(is_trial=sheet.rows[["phase", "status", "start_date", "end_date"]].notna().any(axis=1))
    for directory in (result.drugs, result.indications):
        ids = _known_ids(sheet, rows, directory, problems)
        strangers = rows[directory.kind][ids.isna()]
        first_spellings = strangers.groupby(strangers.map(_new_name_key)).transform("first")
        rows[f"{directory.kind}_id"], rows[f"is_new_{directory.kind}"] = ids.fillna(first_spellings), ids.isna()
    return rows.assign(asset=rows.groupby(KEY, sort=False).ngroup())


def gather_pairs(
    sheet: Sheet, rows: pd.DataFrame, result: StoredResult, problems: Problems, notes: Notes
) -> pd.DataFrame:
    """One row per asset. What the sheet says of a drug or pair comes first, and then what the extract does."""
    rows = rows.copy()
    for owner, columns in (("drug_id", DRUG_COLUMNS), ("indication_id", INDICATION_COLUMNS), ("asset", PAIR_COLUMNS)):
        for name in names_of(columns):
            rows[name] = _agreed(sheet, rows, name, owner, problems)
    facts = names_of((*DRUG_COLUMNS, *INDICATION_COLUMNS, *PAIR_COLUMNS))
    pairs = rows.drop_duplicates("asset")[[*KEY, "is_new_drug", "is_new_indication", *facts]].reset_index(drop=True)
    drug_ids = pairs.drug_id.unique()

    drugs = result.read("known_extract/drugs", ["drug_id", *names_of(DRUG_COLUMNS)], drug_id=drug_ids)
    known = pairs[KEY].merge(drugs, how="left", on="drug_id", validate="many_to_one", indicator=True)
    stored = result.read("known_extract/pairs", drug_id=drug_ids).astype({"pair_id": "Int64"})
    outcomes = result.read("known_extract/pair_outcomes", pair_id=stored.pair_id).astype({"pair_id": "Int64"})
    known = known.merge(stored.merge(outcomes, how="left", on="pair_id"), how="left", on=KEY, validate="one_to_one")

    if result.cutoff.is_live:
        # Designations are read up to the cutoff, but a later one of the user's own asset is news, not hindsight.
        day = pd.Timestamp(result.cutoff.date)
        pairs["orphan_date"] = pairs.orphan_date.mask(known.pair_id.isna() & (pairs.orphan_date > day), day)
    for name in (*names_of(DRUG_COLUMNS), "orphan_date"):
        pairs[name] = pairs[name].fillna(known[name].astype(pairs[name].dtype))
    notes.add_each(resolution_notes(known[known.is_approved.notna()]))
    is_unlisted = pairs.is_new_drug & rows.groupby("asset").is_trial.any()
    _note_new_drugs(pairs.drug_id[is_unlisted], result, notes)
    return pairs.assign(
        drug=result.drugs.labels(pairs.drug_id),
        indication=result.indications.labels(pairs.indication_id),
        stored_id=known.pair_id,
        is_new=known.pair_id.isna(),
        is_new_drug=known["_merge"] == "left_only",
        is_resolved=known.is_approved.notna(),
    )


def resolution_notes(outcomes: pd.DataFrame) -> pd.Series:
    verbs = outcomes.is_approved.map({1: "was approved", 0: "failed"}).astype("str")
    return "The pair " + verbs + " on " + outcomes.outcome_date.dt.strftime("%Y-%m-%d") + ", so it has no forecast."


def _known_ids(sheet: Sheet, rows: pd.DataFrame, directory: Directory, problems: Problems) -> pd.Series:
    texts = rows[directory.kind]
    matches = directory.matches(texts)
    causes = {text: directory.ambiguity(ids) for text, ids in matches.items() if len(ids) > 1}
    ids = texts.map({text: ids[0] for text, ids in matches.items()}).astype("str")
    # With no trial of its own, a stranger is a slip rather than a new asset.
    strays = texts[ids.isna()]
    strays = strays[~rows.is_trial[strays.index].groupby(strays.map(_new_name_key)).transform("any")]
    for position, text in enumerate(strays.unique()):
        absence = directory.absence(text) if position < MAX_SEARCHES else "is not in the extract."
        causes[text] = f"{absence} A new pair needs a row for each trial, with its phase and dates."
    sheet.refuse(problems, directory.kind, texts[texts.map(causes).notna()], causes)
    return ids


def _new_name_key(name: str) -> str:
    """A stray full stop must not split one asset's trials between two."""
    return name_key(name).rstrip(".,;")


def _agreed(sheet: Sheet, rows: pd.DataFrame, name: str, owner: str, problems: Problems) -> pd.Series:
    """A fact that need be given on one of its owner's rows only, spread over all of them."""
    values = rows[name]
    if values.isna().all():
        return values
    keys = values.dropna()
    if keys.dtype == "str":
        keys = keys.map(lambda cell: LIST_SEPARATOR.join(sorted(name_key(cell).split(LIST_SEPARATOR))))
    differs = keys != keys.groupby(rows[owner]).transform("first")
    what = {"drug_id": "drug", "indication_id": "indication", "asset": "pair"}[owner]
    sheet.refuse(problems, name, values[differs.index[differs]], f"differs from an earlier row of the same {what}")
    return values.groupby(rows[owner]).transform("first")


def _note_new_drugs(new: pd.Series, result: StoredResult, notes: Notes) -> None:
    hints = {drug: result.drugs.suggestion(drug) for drug in new.unique()[:MAX_SEARCHES]}
    text = "The drug is new to the extract, so it has no record in other indications."
    notes.add_each(new.map(lambda drug: text + hints.get(drug, "")))
