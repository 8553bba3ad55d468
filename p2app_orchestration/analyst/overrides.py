"""Experts' own chances of approval. They are kept in the home and shown beside the model's, and never train it."""

from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import Home
from p2app_orchestration.storage.home_records import overrides_file
from p2app_orchestration.storage.sql import Tables, run_sql
from p2app_orchestration.storage.writer import write_file
from p2app_orchestration.tables.reader.problems import Problems, quoted
from p2app_orchestration.tables.reader.table import read_table
from p2app_orchestration.tables.spreadsheet_text import csv_bytes

PAIR = ["drug_id", "indication_id"]
WITHDRAWN = "withdrawn"
_OPINION = (
    Column("probability", "id", f"The chance of approval, as 0.4 or 40%; or {WITHDRAWN}", required=True),
    Column("author", "text", "Whose it is", required=True),
    Column("reason", "text", "Why", required=True),
    Column("date", "date", "When it was given; else today"),
)
GIVEN = Table(
    "overrides",
    (),
    (*(Column(name, "id", "A name or id", required=True) for name in ("drug", "indication")), *_OPINION),
)
KEPT = Table(
    "overrides",
    (),
    (
        *(Column(name, "id", "As in the extract", required=True) for name in PAIR),
        *(Column(name, "text", "A label") for name in ("drug", "indication")),
        *_OPINION,
        Column("seen_until", "date", "The cutoff date of the forecast that the expert had; else the date"),
        Column("entered_with", "date", "The cutoff date of the home's forecast when the row was entered"),
    ),
)
_DAYS = ("date", "seen_until", "entered_with")
HEADERS = {
    **{name: name for name in GIVEN.column_names},
    **dict.fromkeys(("drug_id", "drug name", "asset"), "drug"),
    **dict.fromkeys(("indication_id", "disease"), "indication"),
    **dict.fromkeys(("chance", "pos", "ptrs", "probability of success", "expert_probability"), "probability"),
    **dict.fromkeys(("expert", "by"), "author"),
    **dict.fromkeys(("rationale", "why", "comment"), "reason"),
}


def read_given(path: Path, date_order: str | None = None) -> pd.DataFrame:
    return read_table(path, GIVEN, aliases=HEADERS, date_order=date_order)


def read_kept(home: Home) -> pd.DataFrame:
    """Every override ever given, oldest first. A withdrawal has no probability."""
    path = overrides_file(home)
    if not path.exists():
        return pd.DataFrame(columns=KEPT.column_names).astype(dict.fromkeys(_DAYS, "datetime64[us]"))
    problems = Problems()
    rows = read_table(path, KEPT)
    rows = rows.assign(
        probability=_chances(rows.probability, path, problems), seen_until=rows.seen_until.fillna(rows.date)
    )
    problems.add_rows(path, "date", rows.date[rows.date.isna()], "is empty")
    problems.raise_if_any()
    return rows.sort_values("date", kind="stable")


def add_overrides(given: pd.DataFrame, origin: Path | str, result: StoredResult) -> pd.DataFrame:
    """Keeps all of the rows or none, and returns them. What is kept already is not kept twice."""
    if given.empty:
        raise InputError(f"{origin}: there is a header but no override.")
    problems, today, home = Problems(), pd.Timestamp(date.today()), Home(result.folder.parents[1])
    rows = given.assign(probability=_chances(given.probability, origin, problems), date=given.date.fillna(today))
    for name, directory in (("drug", result.drugs), ("indication", result.indications)):
        found = directory.matches(given[name])
        unclear = given[name][[len(found.get(text, [])) != 1 for text in given[name]]].dropna()
        causes = {
            text: directory.ambiguity(found[text]) if text in found else directory.absence(text)
            for text in unclear.unique()[:50]
        }
        problems.add_rows(origin, name, unclear[unclear.isin(causes)], causes)
        rows[f"{name}_id"] = given[name].map({text: ids[0] for text, ids in found.items()}).astype("str")
    for name in ("drug", "indication", "probability", "author", "reason"):
        problems.add_rows(origin, name, given[name][given[name].isna()], "is empty")
    problems.add_rows(origin, "date", rows.date[rows.date > today].dt.date, "is in the future")
    problems.raise_if_any()
    rows = rows.assign(drug=result.drugs.labels(rows.drug_id), indication=result.indications.labels(rows.indication_id))
    day = pd.Timestamp(result.cutoff.date)
    rows = rows.assign(seen_until=rows.date.clip(upper=day), entered_with=day)[KEPT.column_names]
    is_open = pd.MultiIndex.from_frame(rows[PAIR]).isin(result.read("forecast/forecast", PAIR).set_index(PAIR).index)
    names = (rows.drug + " in " + rows.indication).astype("str")
    with home.lock("overrides"):
        earlier, opinion = read_kept(home), [*PAIR, "probability", "author", "reason"]

        def is_kept(key: list[str]) -> pd.Series:
            return pd.Series(rows.set_index(key).index.isin(earlier.set_index(key).index), rows.index)

        # Loading a file again must not make its old opinions look fresh, nor fail on pairs that were resolved since.
        is_new = ~(is_kept([*opinion, "date"]) | is_kept(opinion) & given.date.isna()) | (not isinstance(origin, Path))
        is_closed = is_new & ~is_open & rows.probability.notna()
        problems.add_rows(origin, "drug", names[is_closed], f"is no open pair on {result.cutoff.date}")
        problems.add_rows(origin, "drug", names[rows.duplicated([*PAIR, "date"])], "has two rows of one date")
        problems.raise_if_any()
        kept = pd.concat([table for table in (earlier, rows[is_new]) if len(table)], ignore_index=True)
        kept = kept.drop_duplicates([*opinion, "date"], keep="last")
        kept = kept.assign(
            probability=kept.probability.map(lambda chance: WITHDRAWN if pd.isna(chance) else f"{100 * chance:g}%")
        )
        sources = [home.root, *([origin] if isinstance(origin, Path) else [])]
        write_file(overrides_file(home), csv_bytes(kept, for_editing=True), sources=sources, overwrite=True)
    return rows


def standing_overrides(kept: pd.DataFrame, known: Tables, cutoff: Cutoff) -> pd.DataFrame:
    """Each open pair's latest override, with `is_stale` and a `note`. A backtest has only those given by its date."""
    rows = kept if cutoff.is_live else kept[kept.date <= pd.Timestamp(cutoff.date)]
    rows = rows.drop_duplicates(PAIR, keep="last").dropna(subset="probability")
    if rows.empty:
        return rows.assign(is_stale=False, note="").reset_index(drop=True)
    rows = rows.merge(run_sql("forecast/last_news", tables=known).query("is_open"), on=PAIR, validate="one_to_one")
    is_stale = rows.news_date > rows.seen_until
    warning = rows.news_date.dt.strftime(" Stale: the pair had news on %Y-%m-%d.").where(is_stale, "")
    note = rows.reason + " (" + rows.author + rows.date.dt.strftime(", %Y-%m-%d).") + warning
    return rows.drop(columns=["is_open", "news_date"]).assign(is_stale=is_stale, note=note)


def overrides_of_result(result: StoredResult) -> pd.DataFrame:
    kept = read_kept(Home(result.folder.parents[1]))
    names = ("pipeline_pairs", "pipeline_trials", "trial_facts") if len(kept) else ()
    return standing_overrides(kept, {name: result.read(f"known_extract/{name}") for name in names}, result.cutoff)


def chance_in(text: str) -> float:
    """A share, as people write it. A bare number above 1 is a percentage; a bare 1 could be either.

    >>> [chance_in(text) for text in ("0.4", "0,4", "40 %", "40", "1%")]
    [0.4, 0.4, 0.4, 0.4, 0.01]
    """
    try:
        number = float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        number = -1
    if number == 1 and "%" not in text:
        raise InputError("could mean 1% or 100%; write one of those")
    if not 0 <= number <= 100:
        raise InputError("is no share from 0% to 100%")
    return number / 100 if number > 1 or "%" in text else number


def _chances(cells: pd.Series, origin: Path | str, problems: Problems) -> pd.Series:
    chances, causes, bare = {}, {}, pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    # A workbook's cell that shows 100% holds 1.
    if Path(origin).suffix.lower() == ".xlsx" and not (bare > 1).any():
        cells = cells.mask(bare == 1, "100%")
    for text in cells.dropna().unique():
        try:
            chances[text] = float("nan") if text.lower() == WITHDRAWN else chance_in(text)
        except InputError as error:
            causes[text] = str(error)
    # Beside 40 and 25, a bare 0.5 may well be half a percent.
    if (bare > 1).any():
        causes |= {
            text: f"is below 1 beside {quoted(cells[bare > 1].iloc[0])}; add % to each"
            for text in cells[bare.between(0, 1, "neither")]
        }
    problems.add_rows(origin, "probability", cells[cells.isin(causes)], causes)
    return cells.map(chances).astype(float)
