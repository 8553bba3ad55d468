"""Gathers each asset's trials: those typed in the sheet, and those that the extract holds."""

from datetime import date

import pandas as pd

from p2app_orchestration.analyst.scoring.assets import ENDED, Assets, Notes, phase_numbers, status_for
from p2app_orchestration.analyst.scoring.blanks import mark_unstated
from p2app_orchestration.analyst.scoring.pairs import gather_pairs, identify_rows
from p2app_orchestration.analyst.scoring.sheet import SHORT_WORDS, TRIAL_COLUMNS, Sheet, names_of
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, SPONSOR_TYPES
from p2app_orchestration.tables.reader.conversion import dtype_of
from p2app_orchestration.tables.reader.problems import Problems


def gather_assets(sheet: Sheet, result: StoredResult, notes: Notes) -> Assets:
    """A row that only names a pair stands for the extract's trials of it. Without one, typed trials replace those."""
    problems = Problems()
    rows = identify_rows(sheet, result, problems)
    pairs = gather_pairs(sheet, rows, result, problems, notes)
    stored = stored_trials(pairs.stored_id.dropna(), result)
    rows = rows.assign(is_new=rows.asset.map(pairs.is_new))
    _check_trials(sheet, rows, stored, result, problems)
    problems.raise_if_any()

    typed = rows.loc[rows.is_trial, ["asset", *names_of(TRIAL_COLUMNS)]]
    has_ended = typed.end_date <= _last_day(result)
    typed["status"] = typed.status.fillna(status_for(typed.outcomes).where(has_ended, "ongoing"))
    pairs["as_of_date"] = _as_of_dates(pairs, typed, result, notes)
    typed = _as_known(typed, typed.asset.map(pairs.as_of_date), notes)

    named = rows.asset[~rows.is_trial]
    is_retyped = _trial_keys(stored).isin(_trial_keys(typed.dropna(subset="trial_id")))
    kept = stored[stored.asset.isin(named) & ~is_retyped]
    replaced = stored.asset[~stored.asset.isin(named)].value_counts()
    notes.add_each(replaced.map("The sheet's trials stand in place of the extract's {} for this pair.".format))
    trials = pd.concat([kept.assign(is_typed=False), typed.assign(is_typed=True)], ignore_index=True)

    _note_idle_sponsors(rows[~rows.is_trial], trials, notes)

    has_phase1, had_phase1 = (
        pairs.index.isin(table.asset[phase_numbers(table.phase, result.cohort_settings["phase2_phases"]) == 1])
        for table in (trials, stored)
    )
    pairs["is_phase1_unstated"] = ~has_phase1 & (pairs.is_new | had_phase1)
    return Assets(pairs, mark_unstated(trials, stored, pairs, result))


def stored_trials(pair_ids: pd.Series, result: StoredResult) -> pd.DataFrame:
    """The known trials of pairs, which are indexed by asset, turned back into the columns of an extract."""
    links = result.read("known_extract/trial_pairs", pair_id=pair_ids)
    links = links.merge(pair_ids.astype("int64").rename("pair_id").rename_axis("asset").reset_index(), on="pair_id")
    trial_ids = links.trial_id.unique()
    trials = links.merge(result.read("known_extract/trials", trial_id=trial_ids), on="trial_id").merge(
        result.read("known_extract/trial_results", trial_id=trial_ids), on="trial_id", how="left"
    )
    phase2 = "2" if "2" in result.cohort_settings["phase2_phases"] else "1/2"
    trials = trials.assign(
        phase=trials.phase.astype("str").replace("2", phase2).mask(trials.is_phase_2_3, "2/3"),
        status=trials.status.fillna("ongoing"),
        start_date=trials.known_date.where(trials.end_date.isna() | trials.duration_days.notna()),
        min_age=trials.min_age_years,
        max_age=trials.max_age_years,
    )
    dtypes = {column.name: dtype_of(column) for column in TRIAL_COLUMNS}
    return trials.reindex(columns=["asset", *dtypes]).astype(dtypes)


def _note_idle_sponsors(named: pd.DataFrame, trials: pd.DataFrame, notes: Notes) -> None:
    """Rows of forecast.csv repeat their sponsors. Any other sponsor there was meant to change something."""
    if named.sponsors.notna().any():
        given, known = (
            table.set_index("asset").sponsors.dropna().str.lower().str.split(LIST_SEPARATOR, regex=False).explode()
            for table in (named, trials)
        )
        strangers = set(given.items()) - set(known.items())
        text = "A sponsor is read only on a trial's row. To try another for all trials, use the what-if sponsors=NAME."
        notes.add((asset for asset, _ in strangers), text)


def _trial_keys(trials: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(trials[["asset", "trial_id"]])


def _last_day(result: StoredResult) -> pd.Timestamp:
    return pd.Timestamp(max(date.today(), result.cutoff.snapshot))


def _check_trials(
    sheet: Sheet, rows: pd.DataFrame, stored: pd.DataFrame, result: StoredResult, problems: Problems
) -> None:
    def refuse(column: str, is_wrong: pd.Series, cause: str) -> None:
        sheet.refuse(problems, column, rows[column][is_wrong], cause)

    details = [name for name in names_of(TRIAL_COLUMNS) if name not in ("trial_id", "sponsors")]
    refuse("phase", rows.phase.isna() & rows[details].notna().any(axis=1), "is empty; a trial needs its phase")
    refuse("end_date", rows.end_date < rows.start_date, "is before the trial's start_date")
    is_ended = rows.status.isin(ENDED) | (rows.status.isna() & rows.outcomes.notna())
    refuse("end_date", is_ended & (rows.end_date > _last_day(result)), "is in the future, yet the trial has ended")
    is_repeat = rows.is_trial & rows.trial_id.notna() & rows.duplicated(["asset", "trial_id", "is_trial"])
    refuse("trial_id", is_repeat, "is on an earlier row of the same pair")
    # An extract has such gaps, so its pairs may have them too.
    is_own = rows.is_new & rows.phase.notna()
    refuse("end_date", is_own & is_ended & rows.end_date.isna(), "is empty; a trial that has ended needs its end")
    is_running = ~is_ended & ~(rows.end_date <= _last_day(result))
    refuse("start_date", is_own & is_running & rows.start_date.isna(), "is empty; a trial under way needs its start")
    for name, vocabulary in (("outcomes", OUTCOME_SCORES), ("sponsor_types", SPONSOR_TYPES)):
        known = {*vocabulary, *LIST_SEPARATOR.join(stored[name].dropna().unique()).split(LIST_SEPARATOR)}
        cells = rows[name][rows.is_new | ~(rows.end_date > pd.Timestamp(result.cutoff.date))].dropna()
        strange = [cell for cell in cells.unique() if not known.issuperset(cell.split(LIST_SEPARATOR))]
        words = ", ".join([*SHORT_WORDS[name], *(["academic", "government"] if name == "sponsor_types" else [])])
        sheet.refuse(problems, name, cells[cells.isin(strange)], f"is not one of {words}, or Trialtrove's wording")


def _as_of_dates(pairs: pd.DataFrame, typed: pd.DataFrame, result: StoredResult, notes: Notes) -> pd.Series:
    """The cutoff date or, at the live cutoff, the day of a pair's latest news. A backtest knows nothing later."""
    day = pd.Timestamp(result.cutoff.date)
    dates = pd.Series(day, pairs.index, dtype="datetime64[us]")
    if result.cutoff.is_live:
        # An extract holds planned starts, which are no news.
        starts = typed.start_date.where(typed.asset.map(pairs.is_new) & (typed.start_date <= _last_day(result)))
        news = pd.concat([starts, typed.end_date.where(typed.status.isin(ENDED))], axis=1).max(axis=1)
        latest = news.groupby(typed.asset).max().reindex(pairs.index)
        dates = dates.mask(latest > day, latest)
    later = dates[dates > day].dt.strftime("%Y-%m-%d")
    notes.add_each("Scored as of its latest news, " + later + f", against other pairs as of {day:%Y-%m-%d}.")
    return dates


def _as_known(typed: pd.DataFrame, as_of: pd.Series, notes: Notes) -> pd.DataFrame:
    """Without the trials and results that came after the as-of date."""
    is_known, ends_later = (typed.start_date <= as_of) | (typed.end_date <= as_of), typed.end_date > as_of
    is_hidden = ~is_known | (ends_later & typed.status.isin(ENDED))
    days = as_of[is_hidden].astype("datetime64[us]").dt.strftime("%Y-%m-%d").set_axis(typed.asset[is_hidden])
    notes.add_each("Trials and results not known by " + days + " are left out.")
    typed = typed.copy()
    typed.loc[ends_later, ["end_date", "outcomes", "actual_accrual"]] = None
    typed.loc[ends_later, "status"] = "ongoing"
    return typed[is_known]
