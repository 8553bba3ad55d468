"""Gathers each asset's trials: those that the extract holds, and those of the sheet, staged as an extract's are."""

import re
from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.analyst.scoring.names import MAX_SEARCHES, did_you_mean, sponsor_spellings
from p2app_orchestration.analyst.scoring.pairs import Notes, gather_pairs, identify_rows
from p2app_orchestration.analyst.scoring.sheet import (
    ENDED,
    RESULT_WORDS,
    SHORT_WORDS,
    TRIAL_COLUMNS,
    Sheet,
    last_day,
    names_of,
)
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.cohort.staging import staging_lookups
from p2app_orchestration.schema.columns import LIST_SEPARATOR, Table
from p2app_orchestration.schema.tables import TRIALS
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, SPONSOR_TYPES
from p2app_orchestration.storage.sql import run_sql
from p2app_orchestration.tables.reader.conversion import DATE_DTYPE, dtype_of
from p2app_orchestration.tables.reader.problems import Problems, quoted
from p2app_orchestration.tables.reader.spelling import name_key

_DETAILS = [name for name in names_of(TRIAL_COLUMNS) if name not in ("trial_id", "sponsors")]
_ACADEMIC = re.compile(r"universit|hospital|college|cancer (center|centre|institute)|medical (center|centre)", re.I)


@dataclass(frozen=True)
class Assets:
    # Indexed by asset, from 0 in the sheet's order: the columns of `gather_pairs`, and `as_of_date`.
    pairs: pd.DataFrame
    # `asset` and the columns of `trial_facts`, for the trials that were public by the asset's as-of date.
    trials: pd.DataFrame


def gather_assets(sheet: Sheet, result: StoredResult, notes: Notes) -> Assets:
    """A row that only names a pair stands for the extract's trials of it. Without one, typed trials replace those."""
    problems = Problems()
    rows = identify_rows(sheet, result, problems)
    pairs = gather_pairs(sheet, rows, result, problems, notes)
    stored = stored_trials(pairs.pair_id[~pairs.is_new], result)
    if rows[_DETAILS].notna().any(axis=None):
        rows = _with_roles(rows, pairs, stored)
        _check_trials(sheet, rows, result, problems)
    problems.raise_if_any()

    typed, named = rows[rows.is_trial], rows if "names_pair" not in rows else rows[rows.names_pair]
    pairs = _dated(pairs, rows, named.asset, result, notes)
    trials = stored
    if len(typed):
        replaced = stored.asset[~stored.asset.isin(named.asset)].value_counts()
        notes.add_each(replaced.map("The sheet's trials stand in place of the extract's {} for this pair.".format))
        kept = stored[stored.asset.isin(named.asset) & ~_is_among(stored, typed, ["asset", "trial_id"])]
        trials = pd.concat(
            [kept, _shared_as_stored(_typed_trials(typed, pairs, result, notes), stored)], ignore_index=True
        )
        pairs["is_edited"] |= pairs.index.isin(typed.asset)
    _note_idle_sponsors(rows[~rows.is_trial], trials, notes)
    return Assets(pairs, trials)


def stored_trials(pair_ids: pd.Series, result: StoredResult) -> pd.DataFrame:
    """The known trials of pairs, which are indexed by asset."""
    if pair_ids.empty:
        return _typed_alike(result.read("known_extract/trial_facts", trial_id=[]).assign(asset=0))
    links = result.read("known_extract/pipeline_trials", pair_id=pair_ids)
    links = links.merge(pair_ids.rename("pair_id").rename_axis("asset").reset_index(), on="pair_id")
    facts = result.read("known_extract/trial_facts", trial_id=links.trial_id.unique())
    return _typed_alike(links[["asset", "trial_id"]].merge(facts, on="trial_id", validate="many_to_one"))


def staged_trials(rows: pd.DataFrame, result: StoredResult) -> pd.DataFrame:
    """The `trial_facts` of rows that have columns of an extract's trials and a date, under the rows' own index."""
    source = declared(TRIALS, rows.assign(trial_id=rows.index.astype("str")))
    # Only a pre-split extract has stand-ins for its trials' ends.
    stand_ins = pd.DataFrame({"trial_id": source.trial_id, "stand_in_date": source.end_date}).head(0)
    # Each row is one pair's.
    tables = {"source_trials": source, "source_trial_pairs": source[["trial_id"]], "trial_pairs": stand_ins}
    facts = run_sql(
        "staging/trial_ends",
        "staging/trials",
        "staging/trial_facts",
        tables=tables | staging_lookups(),
        phase2_phases=result.provenance["settings"]["cohort"]["phase2_phases"],
    )
    return _typed_alike(facts.set_axis(facts.trial_id.astype(int).to_numpy()).reindex(rows.index))


def declared(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """With every column of an extract's table in its type, empty where the rows have none."""
    dtypes = {column.name: dtype_of(column) for column in table.columns}
    blanks = {dtype: pd.Series(index=rows.index, dtype=dtype).array for dtype in set(dtypes.values())}
    return pd.DataFrame(
        {name: rows[name].astype(dtype).array if name in rows else blanks[dtype] for name, dtype in dtypes.items()}
    )


def with_known_sponsors(rows: pd.DataFrame, result: StoredResult, notes: Notes) -> pd.DataFrame:
    """Each lead sponsor under the extract's spelling and, unless the row gives one, with the type that it has there."""
    leads = rows.lead_sponsor.fillna(rows.sponsors.str.replace(r"\|.*", "", regex=True))
    if leads.isna().all():
        return rows
    known = result.sponsors.set_index("lead_sponsor")
    spellings = {name: name for name in leads.dropna().unique()}
    strangers = [name for name in spellings if name not in known.index]
    remarks, kinds = {}, {}
    if strangers:
        from p2app_orchestration.tables.company_names import Companies

        # An extract may know a company only under the name of the one that bought it.
        companies = Companies()
        parents = {name: companies.on(name, result.cutoff.date).name for name in strangers}
        found = sponsor_spellings({*strangers, *parents.values()}, result.sponsors.lead_sponsor)
        for position, name in enumerate(strangers):
            if others := found[name] or found[parents[name]]:
                spellings[name] = others[0]
                if name_key(others[0]) != name_key(name):
                    remarks[name] = f"The sponsor {quoted(name)} is read as {quoted(others[0])}."
            else:
                hint = did_you_mean(name, result.sponsors.lead_sponsor) if position < MAX_SEARCHES else ""
                remarks[name] = f"The sponsor {quoted(name)} is new to the extract, so it has no record.{hint}"
                kinds[name] = "Academic" if _ACADEMIC.search(name) else companies.company(name).type or None
        notes.add_each(leads.map(remarks).set_axis(rows.asset))

    usual = known.reindex(list(set(spellings.values()))).dropna(subset="is_company")
    for name, is_company, is_large in zip(usual.index, usual.is_company, usual.is_large_company, strict=True):
        kinds[name] = SHORT_WORDS["sponsor_types"]["top 20" if is_large else "industry"] if is_company else "Academic"
    leads = leads.map(spellings).astype("str")
    types = leads.map(kinds).astype("str").where(rows.sponsor_types.isna())
    return rows.assign(lead_sponsor=leads, lead_sponsor_type=rows.lead_sponsor_type.fillna(types))


def _typed_alike(facts: pd.DataFrame) -> pd.DataFrame:
    """A column's type must not depend on whether it has gaps, since tables from several sources are joined."""
    dtypes = {name: "boolean" for name in facts if name.startswith(("is_", "has_", "uses_"))}
    dtypes |= {name: DATE_DTYPE for name in facts if name.endswith("_date")}
    columns = {
        name: (values.astype(dtypes[name]) if name in dtypes else values).array for name, values in facts.items()
    }
    return pd.DataFrame(columns, facts.index, copy=False)


def _is_among(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> pd.Series:
    if others.empty or rows.empty:
        return pd.Series(False, rows.index)
    found = rows[key].merge(others[key].dropna().drop_duplicates(), how="left", on=key, indicator=True)["_merge"]
    return (found == "both").set_axis(rows.index)


def _with_roles(rows: pd.DataFrame, pairs: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Whether each row `names_pair`, `is_trial` or both, and whether a trial `is_copy` of one in the extract.

    Lists of assets, like forecast.csv, say what phase a pair is in. Such a row adds a trial only if that is news.
    """
    furthest = rows.asset.map(stored.phase[stored.phase <= 3].groupby(stored.asset).max())
    details = [name for name in _DETAILS if name not in ("phase", "status")]
    is_label = furthest.notna() & rows[[*details, "trial_id"]].isna().all(axis=1) & ~rows.status.isin(ENDED)
    is_label = (is_label & rows.is_trial).groupby(rows.asset).transform("all")
    is_news = (rows.phase.str[0].astype(float) > furthest) & ~rows.is_filed
    keys = pd.DataFrame({"asset": rows.asset, "phase_label": rows.phase, "start_date": rows.start_date})
    keys["start_date"] = rows.start_date.fillna(rows.end_date)
    is_copy = _is_among(keys, stored, list(keys))
    # The extract's trials with no date are not stored, so one among copies is taken for a copy too.
    is_copy |= keys.start_date.isna() & rows.status.notna() & is_copy.groupby(rows.asset).transform("any")
    return rows.assign(
        is_new=rows.asset.map(pairs.is_new),
        names_pair=~rows.is_trial | is_label,
        is_trial=rows.is_trial & (~is_label | is_news),
        is_copy=is_copy,
    )


def _check_trials(sheet: Sheet, rows: pd.DataFrame, result: StoredResult, problems: Problems) -> None:
    def refuse(column: str, is_wrong: pd.Series, cause: str) -> None:
        if is_wrong.any():
            sheet.refuse(problems, column, rows[column][is_wrong], cause)

    refuse("phase", rows.phase.isna() & rows[_DETAILS].notna().any(axis=1), "is empty; a trial needs its phase")
    refuse("end_date", rows.end_date < rows.start_date, "is before the trial's start_date")
    is_ended = rows.status.isin(ENDED) | (rows.status.isna() & rows.outcomes.notna())
    is_planned = rows.end_date > last_day(result.cutoff.snapshot)
    refuse("end_date", is_ended & is_planned, "is in the future, yet the trial has ended")
    is_repeat = rows.is_trial & rows.trial_id.notna() & rows.duplicated(["asset", "trial_id", "is_trial"])
    refuse("trial_id", is_repeat, "is on an earlier row of the same pair")
    for name, vocabulary in (("outcomes", OUTCOME_SCORES), ("sponsor_types", SPONSOR_TYPES)):
        cells = rows[name][rows.is_new | ~(rows.end_date > pd.Timestamp(result.cutoff.date))].dropna()
        strange = [cell for cell in cells.unique() if not set(vocabulary).issuperset(cell.split(LIST_SEPARATOR))]
        if strange:
            # An extract may have words of its own, and its trials may be typed out with them.
            table = "trial_results" if name == "outcomes" else "trials"
            theirs = result.read(f"known_extract/{table}", [name], **{name: strange})[name]
            words = ", ".join(RESULT_WORDS if name == "outcomes" else ("top 20", "industry", "academic", "government"))
            is_wrong = rows[name].isin(set(strange) - set(theirs)) & rows.index.isin(cells.index)
            refuse(name, is_wrong, f"is not one of {words}, or Trialtrove's wording")


def _dated(
    pairs: pd.DataFrame, rows: pd.DataFrame, named: pd.Series, result: StoredResult, notes: Notes
) -> pd.DataFrame:
    """As of the cutoff date or, at the live cutoff, the day of a pair's latest news. A backtest knows nothing later."""
    day, today = pd.Timestamp(result.cutoff.date), last_day(result.cutoff.snapshot)
    dates = pd.Series(day, pairs.index, dtype=DATE_DTYPE)
    if result.cutoff.is_live:
        typed = rows[rows.is_trial]
        has_ended = typed.status.isna() | typed.status.isin(ENDED)
        # A pair's trials that were copied from the extract may hold planned starts, which are no news.
        has_own_start = typed.asset.map(pairs.is_new) | typed.asset.isin(named)
        news = [typed.start_date[has_own_start], typed.end_date[has_ended], typed.results_date[has_ended]]
        days = pd.concat([dates, pairs.filing_date, *(each.set_axis(typed.asset[each.index]) for each in news)])
        dates = days[days <= today].groupby(level=0).max()
        # A designation is no reason to age the pair's trials.
        pairs = pairs.assign(
            **{name: pairs[name].mask(pairs[name] > dates, dates) for name in ("orphan_date", "expanded_access_date")}
        )
        later = dates[dates > day].dt.strftime("Scored as of its latest news, %Y-%m-%d")
        notes.add_each(later.astype("str") + f", against other pairs as of {day:%Y-%m-%d}.")
    is_filed = pairs.index.isin(rows.asset[rows.is_filed]) & pairs.filing_date.isna()
    notes.add(pairs.index[is_filed], "With no filing_date, it counts as just filed.")
    return pairs.assign(
        as_of_date=dates, filing_date=pairs.filing_date.mask(is_filed, dates), is_edited=pairs.is_edited | is_filed
    )


def _typed_trials(typed: pd.DataFrame, pairs: pd.DataFrame, result: StoredResult, notes: Notes) -> pd.DataFrame:
    """Blanks are filled in, except in a copy of the extract's trial: that is read as the forecast read it."""
    is_never_known = typed.is_copy & typed.start_date.isna() & typed.end_date.isna()
    notes.add(typed.asset[is_never_known], "A trial with no date is left out, as in the extract.")
    typed = typed[~is_never_known].reset_index(drop=True)
    as_of, is_own = typed.asset.map(pairs.as_of_date), ~typed.is_copy
    has_ended = typed.outcomes.notna() | typed.is_filed | (typed.end_date <= last_day(result.cutoff.snapshot))
    status = typed.status.fillna(status_for(typed.outcomes).where(has_ended, "ongoing"))
    ends_now = status.isin(ENDED) & typed.end_date.isna() & (is_own | typed.status.isna())
    is_undated = typed.start_date.isna() & (typed.end_date.isna() | ~status.isin(ENDED)) & is_own
    filled = typed.assign(
        status=status,
        start_date=typed.start_date.mask(is_undated, as_of),
        end_date=typed.end_date.mask(ends_now, as_of.mask(typed.start_date > as_of, typed.start_date)),
        target_accrual=typed.target_accrual.fillna(typed.actual_accrual[is_own]),
        disease_types=typed.disease_types.fillna(typed.indication[is_own]),
    )
    filled.update(with_known_sponsors(filled[is_own], result, notes)[["lead_sponsor", "lead_sponsor_type"]])
    facts = staged_trials(filled, result).assign(asset=typed.asset)
    facts["uses_biomarker"] = facts.uses_biomarker.mask(is_own & typed.attributes.isna())
    facts["is_usable"] |= is_own

    is_known = facts.public_date <= as_of
    is_hidden = ~is_known | (facts.end_date > as_of) | (facts.results_date > as_of)
    left_out = as_of[is_hidden].dt.strftime("Trials and results not known by %Y-%m-%d are left out.")
    notes.add_each(left_out.set_axis(typed.asset[is_hidden]))
    for is_noted, text in (
        (is_undated & ~ends_now, "A trial under way with no start_date counts as just started."),
        (ends_now, "A trial that has ended, and has no end_date, counts as just ended."),
        (typed.outcomes.notna() & facts.end_date.isna(), "A result counts only if its trial is completed, on a date."),
        (is_own & facts.is_company.isna(), "A trial whose sponsor's type is not known counts as a company's."),
    ):
        notes.add(typed.asset[is_noted & is_known], text)
    return facts[is_known]


def _shared_as_stored(typed: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """A sheet cannot say how many other pairs a trial has, so a copy of the extract's trial keeps their number."""
    if stored.empty:
        return typed
    key = ["asset", "phase_label", "start_date", "sponsors", "target_accrual"]
    dtypes = {"phase_label": "str", "sponsors": "str", "target_accrual": float}
    counts = stored[[*key, "pair_count"]].astype(dtypes).drop_duplicates(key)
    found = typed[key].astype(dtypes).merge(counts, how="left", on=key).pair_count
    return typed.assign(pair_count=found.fillna(1).to_numpy(dtype=int))


def status_for(outcomes: pd.Series) -> pd.Series:
    """The status of trials that ended with these results."""
    is_terminated = outcomes.str.contains(r"(?:^|\|)Terminated")
    return pd.Series("completed", outcomes.index, dtype="str").mask(is_terminated, "terminated")


def _note_idle_sponsors(named: pd.DataFrame, trials: pd.DataFrame, notes: Notes) -> None:
    """Rows of forecast.csv repeat their sponsors. Any other sponsor there was meant to change something."""
    if named.sponsors.notna().any():
        given, known = (
            table.set_index("asset").sponsors.dropna().astype("str").str.lower().str.split(LIST_SEPARATOR).explode()
            for table in (named, trials)
        )
        strangers = set(given.items()) - set(known.items())
        text = "A sponsor is read only on a trial's row. To try another for all trials, use the what-if sponsors=NAME."
        notes.add((asset for asset, _ in strangers), text)
