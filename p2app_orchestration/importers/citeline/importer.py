"""From Citeline's exports to an extract."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.citeline import suggestions
from p2app_orchestration.importers.citeline.corrections import Corrections, read_citeline_corrections
from p2app_orchestration.importers.citeline.diseases import Crosswalk, Mentions, spellings_in_text, split_area
from p2app_orchestration.importers.citeline.drugs import (
    DrugNames,
    all_drugs,
    fill_from_trials,
    read_drug_view,
    read_feed,
)
from p2app_orchestration.importers.citeline.events import read_events
from p2app_orchestration.importers.citeline.exports import DRUG_VIEW, PROGRAMME_FEED, TRIALTROVE, members, read_exports
from p2app_orchestration.importers.citeline.links import correct_links, link_trials, uncertain_links
from p2app_orchestration.importers.citeline.outcomes import (
    correct_outcomes,
    date_outcomes,
    filings_tell_the_future,
    outcomes_as_of,
)
from p2app_orchestration.importers.citeline.reading import Reading
from p2app_orchestration.importers.citeline.snapshot import derive_snapshot
from p2app_orchestration.importers.citeline.statuses import PAIR, pair_statuses
from p2app_orchestration.importers.citeline.trials import end_dates, read_trials, trials_as_of
from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.schema.tables import TRIALS
from p2app_orchestration.schema.vocabularies import ONCOLOGY
from p2app_orchestration.tables.corrections import value_corrections
from p2app_orchestration.tables.extract import make_extract
from p2app_orchestration.tables.extract_links import is_among


def import_citeline(
    paths: Sequence[Path],
    extract_folder: Path,
    *,
    snapshot: date | None = None,
    date_order: str | None = None,
    source: str = "Citeline",
    progress: Callable[[str], None] = lambda line: None,
) -> tuple[Extract, ImportReport]:
    """The extract of these files and folders. Corrections are read from `extract_folder`; nothing is written."""
    report, reading = ImportReport(), Reading(date_order, snapshot, value_corrections(extract_folder))
    exports = read_exports(paths, extract_folder, progress)
    report.lines += [f"Skipped {path}: not a Citeline export." for path in exports.skipped]
    report.lines += [f"Read {sheet.name}." for sheet in exports.sheets]
    progress("Reading the values")
    trials = read_trials(exports.files.pop(TRIALTROVE), reading, report)
    events = read_events(exports.files[DRUG_VIEW], reading, report)
    view = read_drug_view(exports.files[DRUG_VIEW], reading, events)
    feed = read_feed(exports.files[PROGRAMME_FEED], reading, view)
    reading.problems.raise_if_any()
    drugs, pairs = all_drugs(view, feed), pair_statuses(view, feed, reading)
    _check_enough(trials, pairs, feed, events, report)
    indications = sorted(pairs["indication_id"].unique().tolist())
    known = {
        "drug_id": drugs["drug_id"].tolist(),
        "indication_id": indications,
        "trial_id": trials["trial_id"].tolist(),
    }
    corrections = read_citeline_corrections(extract_folder, date_order, known, reading.problems)
    reading.problems.raise_if_any()

    progress("Joining trials to drugs and diseases")
    trials["disease_types"] = _with_areas(trials)
    diseases: Counter[str] = Counter()
    for cell, count in trials["disease_types"].value_counts().items():
        diseases.update(dict.fromkeys(members(cell), count))
    crosswalk = Crosswalk(indications, corrections.diseases)
    pairs = date_outcomes(pairs, events, Mentions(spellings_in_text(indications, diseases, crosswalk)))
    pairs = correct_outcomes(pairs, _with_linked_pairs(corrections, pairs))
    snapshot = snapshot or _snapshot(trials, view, feed, events, report)
    if filings_tell_the_future(pairs):
        pairs["filing_date"] = pairs["filing_date"].mask(pairs["filing_date"].notna())
        report.say("Filing dates are left out: the events have them for approved pairs alone, which tells the future.")
    pairs, trials = outcomes_as_of(pairs, snapshot), trials_as_of(trials, snapshot, report)
    links = _link(trials, pairs, DrugNames(drugs), crosswalk, diseases, corrections, report)
    _report_outcomes(pairs, drugs, links, report)
    _report_unknown(reading, report)
    tables = {
        "drugs": fill_from_trials(drugs, trials, links),
        "indications": pd.DataFrame({"indication_id": indications, "name": indications}),
        "pairs": pairs,
        "trials": _without_areas(trials),
        "trial_pairs": links,
    }
    as_read = set(TRIALS.column_names) - {"disease_types", "therapeutic_areas"}
    return make_extract(snapshot, source, tables, converted={"trials": as_read}), report


def _check_enough(
    trials: pd.DataFrame, pairs: pd.DataFrame, feed: pd.DataFrame, events: pd.DataFrame, report: ImportReport
) -> None:
    if trials.empty:
        raise InputError("No trial has a phase from I to IV in the column Trial Phase.")
    if pairs.empty:
        raise InputError("No drug has a disease: give the programme feed, or a drug view with the column Drug Disease.")
    if feed.empty:
        report.say("Warning: without the programme feed, many pairs of drugs with several diseases have no status.")
    if events.empty:
        report.say("Warning: without the drug view's events, only corrections/pair_outcomes.csv dates an approval.")


def _with_areas(trials: pd.DataFrame) -> pd.Series:
    """Some exports leave the area out of a disease's name, where it is all that says that Breast is a cancer."""
    lacks_area = (trials["therapeutic_areas"] == ONCOLOGY) & ~trials["disease_types"].str.contains(":")
    prefixed = trials["disease_types"].str.replace(r"([^|]+)", rf"{ONCOLOGY}: \1", regex=True)
    return trials["disease_types"].mask(lacks_area, prefixed)


def _without_areas(trials: pd.DataFrame) -> pd.DataFrame:
    cells = {cell: list(map(split_area, members(cell))) for cell in trials["disease_types"].dropna().unique().tolist()}
    areas, names = (
        trials["disease_types"].map(
            {cell: LIST_SEPARATOR.join(p[side] for p in parts) for cell, parts in cells.items()}
        )
        for side in (0, 1)
    )
    return trials.assign(disease_types=names, therapeutic_areas=trials["therapeutic_areas"].fillna(areas))


def _with_linked_pairs(corrections: Corrections, pairs: pd.DataFrame) -> pd.DataFrame:
    """The corrected outcomes, and a row for each new pair to which the user links a trial."""
    seen = pd.concat([pairs[PAIR], corrections.outcomes[PAIR], corrections.links[PAIR].dropna()], ignore_index=True)
    new = seen[~seen.duplicated() & (seen.index >= len(pairs) + len(corrections.outcomes))]
    return pd.concat([corrections.outcomes, new], ignore_index=True)


def _snapshot(
    trials: pd.DataFrame, view: pd.DataFrame, feed: pd.DataFrame, events: pd.DataFrame, report: ImportReport
) -> date:
    happened = [events["date"], end_dates(trials), trials["start"].where(trials["status"] != "unknown")]
    snapshot = derive_snapshot([table["modified"] for table in (trials, view, feed)], happened)
    report.say(f"The snapshot, {snapshot}, is the day on which the exports end. Set another with --snapshot.")
    return snapshot


def _link(
    trials: pd.DataFrame,
    pairs: pd.DataFrame,
    names: DrugNames,
    crosswalk: Crosswalk,
    diseases: Counter[str],
    corrections: Corrections,
    report: ImportReport,
) -> pd.DataFrame:
    linking = link_trials(trials, pairs, names, corrections.drugs, crosswalk)
    links = correct_links(linking, corrections.links)
    report.list_rows(
        "uncertain_links",
        uncertain_links(links[~links["trial_id"].isin(corrections.links["trial_id"].tolist())]),
        "Links of trials with several drugs and several diseases, which may not test every pair",
    )
    linked_count = links["trial_id"].nunique()
    report.say(f"Trials linked to a pair: {linked_count:,} of {len(trials):,}. All count in sponsors' track records.")
    if not linked_count:
        report.say("Warning: the extract cannot be run until some drugs and diseases are matched.")
    misses = linking.misses.assign(trial_is_linked_otherwise=is_among(linking.misses["trial_id"], links["trial_id"]))
    report.list_rows("unlinked", misses, "Drugs and diseases of trials that gave no pair")
    report.list_rows(
        "unmatched_drugs", suggestions.unmatched_drugs(linking.unmatched_drugs, names), "Drug names to match"
    )
    indications = sorted(pairs["indication_id"].unique().tolist())
    unmatched = suggestions.unmatched_diseases(diseases, crosswalk, indications, linking.nearby_diseases)
    report.list_rows("unmatched_diseases", unmatched, "Diseases to match")
    report.list_rows("matched_diseases", suggestions.matched_diseases(diseases, crosswalk), "Disease matches made")
    return links


def _report_outcomes(pairs: pd.DataFrame, drugs: pd.DataFrame, links: pd.DataFrame, report: ImportReport) -> None:
    trial_counts = links.groupby(PAIR).size().rename("trials").reset_index()
    rows = pairs.merge(drugs[["drug_id", "name"]], on="drug_id").merge(trial_counts, on=PAIR)
    rows = rows[[*PAIR, "status", "outcome_date", "orphan_date", "name", "trials", "basis", "event", "note"]]
    report.list_rows("outcomes", rows[rows["status"] != "active"], "Resolved pairs with trials, and their evidence")
    review = rows.dropna(subset="note").sort_values(["note", "trials"], ascending=[True, False], kind="stable")
    report.list_rows("pairs_to_review", review, "Pairs with trials whose status or date needs a look")
    report.lines += [f"  {count:,} {note}" for note, count in review["note"].value_counts().sort_index().items()]


def _report_unknown(reading: Reading, report: ImportReport) -> None:
    rows = [(column, value, "", count) for (column, value), count in sorted(reading.unknown.items())]
    unknown = pd.DataFrame(rows, columns=["column", "value", "means", "rows"])
    report.list_rows("unknown_values", unknown, "Phases, statuses and date types not understood")
    report.lines += [f"Warning: {warning}" for warning in reading.problems.warnings]
