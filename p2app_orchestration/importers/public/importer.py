"""Puts the registry's trials and the regulators' decisions together as an extract."""

import gc
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.import_report import ImportReport, save_import
from p2app_orchestration.importers.input_files import list_files
from p2app_orchestration.importers.public import reports
from p2app_orchestration.importers.public.approvals import approvals, first_approvals
from p2app_orchestration.importers.public.code_approvals import approvals_of_codes
from p2app_orchestration.importers.public.designations import orphan_dates
from p2app_orchestration.importers.public.diseases import group_and_area, specific
from p2app_orchestration.importers.public.diseases.conditions import DISEASE_CORRECTIONS, StudyDiseases
from p2app_orchestration.importers.public.diseases.hierarchy import synonyms_of
from p2app_orchestration.importers.public.drugs import drugs_table, identify_drugs
from p2app_orchestration.importers.public.failures import unapproved_outcomes
from p2app_orchestration.importers.public.inputs import read_inputs
from p2app_orchestration.importers.public.intent import expanded_access_dates
from p2app_orchestration.importers.public.links import TestedDrugs
from p2app_orchestration.importers.public.outcomes import Outcome, Pair
from p2app_orchestration.importers.public.own_outcomes import OWN_OUTCOMES, match_rows, overruled
from p2app_orchestration.importers.public.pairs import make_pairs
from p2app_orchestration.importers.public.pivotal_trials import last_day_of_records
from p2app_orchestration.importers.public.programmes import Programmes
from p2app_orchestration.importers.public.registry import read_registry
from p2app_orchestration.importers.public.regulators.coverage import coverage_of
from p2app_orchestration.importers.public.regulators.decisions import decisions_of
from p2app_orchestration.importers.public.regulators.dictionary_claims import claims_of
from p2app_orchestration.importers.public.regulators.holders import holders_of
from p2app_orchestration.importers.public.regulators.partner_claims import partner_claims
from p2app_orchestration.importers.public.trial_reports import TRIAL_CORRECTION_TABLES, report_trial_matches
from p2app_orchestration.importers.public.trials import LONG_TEXTS, joined, trials_table
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.storage.usage import release_memory
from p2app_orchestration.tables.corrections import HEADERS, read_corrections
from p2app_orchestration.tables.extract import make_extract
from p2app_orchestration.tables.folder_swap import check_destination

CORRECTION_TABLES = (*TRIAL_CORRECTION_TABLES, DISEASE_CORRECTIONS, OWN_OUTCOMES.table, HEADERS)


@dataclass(frozen=True)
class Options:
    snapshot: date | None = None
    date_order: str | None = None
    quiet_years: float = 3
    areas: tuple[str, ...] = ()
    all_diseases: bool = False
    keep_hindsight: bool = False


def import_public_to(
    paths: Collection[Path], folder: Path, options: Options, progress: Callable[[str], None]
) -> tuple[Extract, str]:
    """Import and write the extract. Also gives the summary to show."""
    check_destination(folder)
    # Millions of small objects that all stay in use would keep the garbage collector busy for nothing.
    gc.disable()
    try:
        extract, report = import_public(paths, folder, options, progress)
    finally:
        gc.enable()
    return extract, save_import(extract, report, folder, CORRECTION_TABLES, inputs=paths)


def import_public(
    paths: Iterable[Path], folder: Path, options: Options, progress: Callable[[str], None]
) -> tuple[Extract, ImportReport]:
    """`folder` is where the extract will go; only its corrections are read."""
    # The registry's records are let go before the tables are typed, which takes as much memory again.
    build, report = _draft(paths, folder, options, progress)
    return build(), report


def _draft(
    paths: Iterable[Path], folder: Path, options: Options, progress: Callable[[str], None]
) -> tuple[Callable[[], Extract], ImportReport]:
    """Names, pairs and the dates of approvals are worked out from all that the files hold, then cut at the snapshot.
    So an earlier snapshot shows the same history as a later one, up to its day.
    """
    progress("Reading the trials and lists")
    with ExitStack() as open_zips:
        inputs = read_inputs(list_files(paths, folder, open_zips), folder, options.date_order)
        registry = read_registry(inputs.registry, folder, options.snapshot, options.date_order, progress)
    snapshot, studies_ever = registry.snapshot, [*registry.studies, *registry.later]

    progress("Learning the names of drugs and diseases")
    drugs = identify_drugs(inputs.dictionaries, inputs.register, registry, folder)
    diseases = StudyDiseases(studies_ever, read_corrections(folder, DISEASE_CORRECTIONS))
    decisions = decisions_of(inputs.lists, drugs.names.of_medicine, diseases.own_phrases)
    decisions += claims_of(drugs.dictionary.approvals, inputs.dictionaries, decisions, diseases.named)
    firsts = first_approvals(decisions, drugs.dictionary.first_approval_year)
    launches = {drug: first.day for drug, first in firsts.items() if first.day}

    progress(f"Matching {len(registry.studies):,} trials to drugs and diseases")
    tested = TestedDrugs(drugs.names, launches)
    pairs = make_pairs(registry, tested, diseases, options.areas, options.all_diseases)
    trials = trials_table(registry, pairs.diseases, lambda disease: group_and_area(disease)[1], pairs.unpaired_drugs)
    release_memory()

    progress(f"Finding the outcomes of {len(pairs.studies):,} pairs")
    programmes = Programmes(pairs.studies_ever, registry.companies)
    downloaded = last_day_of_records(studies_ever, snapshot)
    of_codes = approvals_of_codes(decisions, programmes, drugs.register, launches)
    decisions += of_codes + partner_claims(decisions, drugs.names.named_in, launches, downloaded)
    firsts = first_approvals(of_codes, {}) | firsts
    unapproved = unapproved_outcomes(trials, pairs.studies, decisions, snapshot, options.quiet_years)
    approved = approvals(decisions, firsts, pairs.studies_ever, downloaded)
    outcomes = unapproved | {
        pair: outcome for pair, outcome in approved.items() if pair in unapproved and outcome.came_by(snapshot)
    }
    own_rows, unmatched_rows = match_rows(inputs.own_rows, outcomes, drugs.names.find, diseases.named)
    outcomes |= overruled(own_rows, outcomes, unapproved, snapshot)

    report = ImportReport()
    reports.report_files(report, inputs)
    reports.report_trials(report, registry, pairs)
    report_trial_matches(report, registry, tested)
    reports.report_conditions(report, registry.studies, diseases)
    reports.report_decisions(report, decisions, outcomes)
    reports.report_outcomes(report, outcomes, unmatched_rows)

    access_dates = expanded_access_dates(
        registry.expanded_access, lambda study: tested.pairs(study, specific(diseases.of(study)))
    )
    marketed = {drug for (drug, _), outcome in outcomes.items() if outcome.status == "approved"}
    launched = {drug: first.day for drug, first in firsts.items() if first.day and first.day <= snapshot}
    holders = holders_of(decisions, snapshot)
    orphan_days = orphan_dates(decisions, pairs.studies_ever, programmes, drugs, launches)
    designated = {pair: day for pair, day in orphan_days.items() if day <= snapshot}
    tables = {
        "drugs": drugs_table(
            drugs, pairs.studies, marketed, launched, holders, registry, options.keep_hindsight, report
        ),
        "indications": _indications_table({disease for _, disease in outcomes}),
        "pairs": _pairs_table(outcomes, designated, access_dates),
        "trials": trials,
        "trial_pairs": pd.DataFrame(
            [(study.nct_id, *pair) for pair, studies in pairs.studies.items() for study in studies],
            columns=["trial_id", "drug_id", "indication_id"],
        ),
    }
    coverage = coverage_of(inputs.lists, snapshot, has_own_outcomes=bool(own_rows))
    build = partial(
        make_extract,
        snapshot,
        "; ".join(filter(None, [inputs.registry.source, coverage.meaning])),
        tables,
        quiet_years=options.quiet_years,
        approvals_until=coverage.until,
        doubts=coverage.doubts,
        converted={"trials": LONG_TEXTS},
    )
    return build, report


def _indications_table(diseases: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(
        [(name, name, joined(synonyms_of(name)), *group_and_area(name)) for name in sorted(diseases)],
        columns=["indication_id", "name", "synonyms", "disease_group", "therapeutic_area"],
    )


def _pairs_table(
    outcomes: Mapping[Pair, Outcome], orphan_days: Mapping[Pair, date], access_days: Mapping[Pair, date]
) -> pd.DataFrame:
    """There is no filing date: the lists give one only for drugs that were approved."""
    columns = ["drug_id", "indication_id", "status", "outcome_date", "outcome_basis"]
    return pd.DataFrame(
        [
            (*pair, outcome.status, outcome.day, outcome.basis, orphan_days.get(pair), access_days.get(pair))
            for pair, outcome in outcomes.items()
        ],
        columns=[*columns, "orphan_date", "expanded_access_date"],
    )
