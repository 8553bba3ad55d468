"""Works out which pairs a sheet means, and joins what the extract knows of them. A pair of the sheet is an asset."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from p2app_orchestration.analyst.scoring.names import CANCER_WORDS, MAX_SEARCHES, Directory, disease_words
from p2app_orchestration.analyst.scoring.sheet import (
    DATE_COLUMNS,
    DRUG_COLUMNS,
    INDICATION_COLUMNS,
    PAIR_COLUMNS,
    Sheet,
    last_day,
    names_of,
)
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.tables import PAIRS
from p2app_orchestration.schema.value_columns import VALUE_COLUMNS
from p2app_orchestration.schema.vocabularies import ONCOLOGY, disease_types
from p2app_orchestration.storage.sql import run_sql
from p2app_orchestration.tables.reader.conversion import DATE_DTYPE
from p2app_orchestration.tables.reader.problems import Problems, quoted
from p2app_orchestration.tables.reader.spelling import name_key

KEY = list(PAIRS.key)
DRUG_FACTS, CLASSES, DATES = names_of(DRUG_COLUMNS), names_of(INDICATION_COLUMNS), names_of(DATE_COLUMNS)
LAUNCH = "first_approval_date"
# The area and group of a disease that nothing places, as in `cohort/indication_classes.sql`.
UNPLACED = "Other"
_CANCERS = CANCER_WORDS | {"leukemia", "lymphoma", "myeloma", "sarcoma", "melanoma", "glioma", "adenocarcinoma"}


class Notes:
    """What to tell the user about each asset."""

    def __init__(self) -> None:
        self._texts: dict[int, dict[str, None]] = defaultdict(dict)

    def add(self, assets: Iterable[int], text: str) -> None:
        for asset in assets:
            self._texts[asset][text] = None

    def add_each(self, texts: pd.Series) -> None:
        """`texts` is indexed by asset."""
        for asset, text in texts.dropna().items():
            self._texts[asset][text] = None

    def of(self, assets: Iterable[int]) -> list[str]:
        return [" ".join(self._texts.get(asset, ())) for asset in assets]


def identify_rows(sheet: Sheet, result: StoredResult, problems: Problems) -> pd.DataFrame:
    """The sheet's rows with their ids, their `asset`, and `is_trial`. A new drug or disease has its name as its id."""
    rows = sheet.rows.assign(is_trial=sheet.rows[["phase", "status", "start_date", "end_date"]].notna().any(axis=1))
    for directory in (result.drugs, result.indications):
        ids = _known_ids(sheet, rows, directory, problems)
        rows[f"is_new_{directory.kind}"] = ids.isna()
        if ids.hasnans:
            strangers = rows[directory.kind][ids.isna()]
            ids = ids.fillna(strangers.groupby(strangers.map(_new_name_key)).transform("first"))
        rows[f"{directory.kind}_id"] = ids
    return rows.assign(asset=rows.groupby(KEY, sort=False).ngroup())


def gather_pairs(
    sheet: Sheet, rows: pd.DataFrame, result: StoredResult, problems: Problems, notes: Notes
) -> pd.DataFrame:
    """One row per asset. What the sheet says of a drug or pair comes first, and then what the extract does.

    `is_new` says that the extract lacks the pair, and `is_edited` that the sheet says something else of it.
    """
    _refuse_amounts_given_twice(sheet, rows, problems)
    repeated = rows.asset[rows.value.notna()].loc[lambda assets: assets.duplicated()]
    notes.add(repeated, "The value is on several of the pair's rows, and counts once.")
    owners = {"drug_id": DRUG_COLUMNS, "indication_id": INDICATION_COLUMNS, "asset": PAIR_COLUMNS}
    facts = {name: _agreed(sheet, rows, name, owner, problems) for owner in owners for name in names_of(owners[owner])}
    pairs = pd.DataFrame({name: rows[name] for name in (*KEY, "is_new_drug", "is_new_indication")} | facts)
    pairs = pairs[~rows.asset.duplicated()].reset_index(drop=True)
    pairs["drug"], pairs["indication"] = (
        result.drugs.labels(pairs.drug_id),
        result.indications.labels(pairs.indication_id),
    )

    drug_ids = pairs.drug_id.unique()
    stored = result.read("known_extract/pipeline_pairs", drug_id=drug_ids).astype({"pair_id": "Int64"})
    # A drug's first approval is stored with each of its pairs, and holds for a new one too.
    launches = stored[["drug_id", LAUNCH]].drop_duplicates("drug_id")
    drugs = result.read("known_extract/drugs", drug_id=drug_ids).merge(launches, how="left", on="drug_id")
    known = pairs[KEY].merge(drugs, how="left", on="drug_id")
    known = known.merge(stored.drop(columns=LAUNCH), how="left", on=KEY, validate="one_to_one")
    edits = {}
    for name in (*DRUG_FACTS, *DATES):
        theirs = known[name].astype(pairs[name].dtype)
        edits[name] = pairs[name].notna() & (pairs[name] != theirs)
        pairs[name] = pairs[name].fillna(theirs)
    for name in DATES:
        is_planned = pairs[name] > last_day(result.cutoff.snapshot)
        notes.add(pairs.index[is_planned], f"The {name} is in the future, so it does not count yet.")
        pairs[name] = pairs[name].mask(is_planned)
    pairs = pairs.assign(
        pair_id=known.pair_id,
        modality=known.modality.astype("str").mask(edits["origins"] | edits["therapeutic_classes"]),
        is_new=known.pair_id.isna(),
        is_edited=pd.DataFrame(edits).any(axis=1),
        is_resolved=known.is_approved.notna(),
    )
    notes.add_each(resolution_notes(known[pairs.is_resolved]))
    if pairs.is_new.any():
        pairs = _with_new_pairs(pairs, result, notes)
    return _classified(pairs.astype({"pair_id": "int64"}), rows, result, notes)


def resolution_notes(outcomes: pd.DataFrame) -> pd.Series:
    verbs = outcomes.is_approved.map({1: "was approved", 0: "failed"}).astype("str")
    days = outcomes.outcome_date.astype(DATE_DTYPE).dt.strftime(" on %Y-%m-%d").astype("str")
    if "outcome_basis" in outcomes:
        days = days.mask(outcomes.outcome_basis == "assumed", "")
        days = days.mask(outcomes.outcome_basis == "estimated", " in about " + days.str[4:8])
    return "The pair " + verbs + days + ", so it has no forecast."


def _with_new_pairs(pairs: pd.DataFrame, result: StoredResult, notes: Notes) -> pd.DataFrame:
    ids = run_sql("staging/pairs", tables={"source_pairs": pairs[[*KEY, "orphan_date"]]})
    pair_ids = pairs[KEY].merge(ids, on=KEY, validate="one_to_one").pair_id
    # The forecast leaves out the approvals that it cannot date.
    listed = result.read("known_extract/pairs", ["pair_id"], pair_id=pair_ids[pairs.is_new]).pair_id
    is_undated = pairs.is_new & pair_ids.isin(listed)
    notes.add(pairs.index[is_undated], "The pair was approved on an unknown date, so it has no forecast.")
    for directory, what in ((result.drugs, " in other indications"), (result.indications, "")):
        new = pairs[directory.kind][pairs[f"is_new_{directory.kind}"]]
        text = f"The {directory.kind} is new to the extract, so it has no record{what}."
        hinted = {name: text + directory.suggestion(name) for name in new.unique()[:MAX_SEARCHES]}
        notes.add_each(new.map(hinted).astype("str").fillna(text))
    return pairs.assign(pair_id=pair_ids, is_resolved=pairs.is_resolved | is_undated)


def _classified(pairs: pd.DataFrame, rows: pd.DataFrame, result: StoredResult, notes: Notes) -> pd.DataFrame:
    """With each indication's area and group: the extract's or, where it has none, the sheet's or the usual ones."""
    known = result.read("known_extract/indication_classes", ["indication_id", *CLASSES]).astype("str")
    classes = pairs[["indication_id"]].merge(known, how="left", on="indication_id")[CLASSES]
    is_unplaced = classes.therapeutic_area.fillna(UNPLACED) == UNPLACED
    is_unplaced &= ~pairs.indication_id.isin(pairs.indication_id[~pairs.is_new])
    if is_unplaced.any():
        stated = rows.groupby("indication_id")[["therapeutic_areas", "disease_types"]].first()
        classes[is_unplaced] = _placed(pairs[is_unplaced].join(stated, on="indication_id"), known)
    for name in CLASSES:
        is_overruled = pairs[name].notna() & (pairs[name].str.lower() != classes[name].str.lower())
        notes.add(pairs.index[is_overruled], f"The {name} is the extract's for this indication, not the sheet's.")
    for asset in pairs.index[is_unplaced & (classes.therapeutic_area != UNPLACED) & pairs.therapeutic_area.isna()]:
        notes.add([asset], f"Its therapeutic_area is taken to be {quoted(classes.therapeutic_area[asset])}.")
    return pairs.assign(**classes)


def _placed(pairs: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    usual = pd.DataFrame(disease_types()).rename(columns={"usual_therapeutic_area": "therapeutic_area"})
    directory = Directory("indication", pd.DataFrame(dict.fromkeys(("indication_id", "name"), usual.disease_type)))
    names = _first_member(pairs.disease_types).fillna(pairs.indication)
    types = names.map({name: ids[0] for name, ids in directory.matches(names).items()})
    of_type = usual.set_index("disease_type").reindex(types).set_axis(pairs.index)
    classes = pd.concat([known, usual], ignore_index=True)

    def spelled(typed: pd.Series, name: str) -> pd.Series:
        spellings = {text.lower(): text for text in classes[name][::-1]}
        return typed.str.lower().map(spellings).astype("str").fillna(typed)

    groups = spelled(pairs.disease_group, "disease_group").fillna(of_type.disease_group)
    is_cancer = names.map({name: not _CANCERS.isdisjoint(disease_words(name)) for name in names.unique()})
    areas = (
        spelled(pairs.therapeutic_area.fillna(_first_member(pairs.therapeutic_areas)), "therapeutic_area")
        .fillna(of_type.therapeutic_area)
        .fillna(groups.map(classes.groupby("disease_group").therapeutic_area.first()).astype("str"))
        .fillna(is_cancer.map({True: ONCOLOGY, False: UNPLACED}))
    )
    return pd.DataFrame({"therapeutic_area": areas, "disease_group": groups.fillna(areas)})[CLASSES]


def _first_member(cells: pd.Series) -> pd.Series:
    return cells.astype("str").str.replace(r"\|.*", "", regex=True)


def _known_ids(sheet: Sheet, rows: pd.DataFrame, directory: Directory, problems: Problems) -> pd.Series:
    texts = rows[directory.kind]
    matches = directory.matches(texts)
    causes = {text: directory.ambiguity(ids) for text, ids in matches.items() if len(ids) > 1}
    ids = texts.map({text: ids[0] for text, ids in matches.items()}).astype("str")
    if ids.hasnans:
        # With no trial of its own, a stranger is a slip rather than a new asset.
        strays = texts[ids.isna()]
        strays = strays[~rows.is_trial[strays.index].groupby(strays.map(_new_name_key)).transform("any")]
        for position, text in enumerate(strays.unique()):
            absence = directory.absence(text) if position < MAX_SEARCHES else "is not in the extract."
            causes[text] = f"{absence} A new pair needs at least its phase."
    if causes:
        sheet.refuse(problems, directory.kind, texts[texts.map(causes).notna()], causes)
    return ids


def _new_name_key(name: str) -> str:
    """A stray full stop must not split one asset's trials between two."""
    return name_key(name).rstrip(".,;")


def _refuse_amounts_given_twice(sheet: Sheet, rows: pd.DataFrame, problems: Problems) -> None:
    """One amount is often filled down a pair's trials. On rows that nothing tells apart, two may be meant to add up."""
    cause = "is a second amount for the same pair, which is approved only once; add the two up, or leave one out"
    for name in names_of(VALUE_COLUMNS):
        if rows[name].notna().any():
            stated = rows[rows[name].notna()]
            is_again = stated.duplicated(["asset", "trial_id", "phase", "start_date", "end_date"])
            sheet.refuse(problems, name, stated[name][is_again], cause)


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
