"""Puts the registry's trials and the regulators' decisions together as an extract."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.importers.input_files import list_files
from p2app_orchestration.importers.public import reports
from p2app_orchestration.importers.public.diseases import diseases_in, group_and_area, specific
from p2app_orchestration.importers.public.drugs import drugs_table
from p2app_orchestration.importers.public.failures import unapproved_outcome
from p2app_orchestration.importers.public.inputs import Inputs, sort_files
from p2app_orchestration.importers.public.intent import expanded_access_dates
from p2app_orchestration.importers.public.knowledge import Knowledge, gather_knowledge
from p2app_orchestration.importers.public.layouts import DISEASE_CORRECTIONS, OWN_OUTCOMES
from p2app_orchestration.importers.public.links import TestedDrugs
from p2app_orchestration.importers.public.outcomes import Outcome, Pair, approvals
from p2app_orchestration.importers.public.own_outcomes import own_outcomes
from p2app_orchestration.importers.public.registry import Registry, read_registry
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.importers.public.trial_diseases import Linker, incidental_diseases
from p2app_orchestration.importers.public.trial_reports import TRIAL_CORRECTION_TABLES, report_trial_matches
from p2app_orchestration.importers.public.trials import trials_table
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.tables.corrections import HEADERS
from p2app_orchestration.tables.extract import make_extract

CORRECTION_TABLES = (*TRIAL_CORRECTION_TABLES, DISEASE_CORRECTIONS, OWN_OUTCOMES.table, HEADERS)


@dataclass(frozen=True)
class Options:
    snapshot: date | None = None
    date_order: str | None = None
    quiet_years: float = 3
    areas: tuple[str, ...] = ()
    all_diseases: bool = False
    keep_hindsight: bool = False


def import_public(
    paths: Iterable[Path], folder: Path, options: Options, progress: Callable[[str], None]
) -> tuple[Extract, ImportReport]:
    """`folder` is where the extract will go; only its corrections are read."""
    report = ImportReport()
    with ExitStack() as open_zips:
        progress("Reading the trials")
        inputs = sort_files(list_files(paths, folder, open_zips), folder, options.date_order)
        own_tables = inputs.read(OWN_OUTCOMES) + inputs.read_correction(OWN_OUTCOMES, folder)
        registry = read_registry(inputs.registry, folder, options.snapshot, options.date_order, progress)
        progress("Reading the names of drugs, and their approvals")
        knowledge = gather_knowledge(inputs, registry, folder)
    reports.report_files(report, inputs)
    reports.report_trials(report, "dropped_trials", "Studies dropped", registry.dropped)

    progress(f"Matching {len(registry.studies):,} trials to drugs and diseases")
    launches = {drug: first.day for drug, first in knowledge.first_approvals.items() if first.day}
    tested = TestedDrugs(knowledge.drugs.names, launches)
    trials, studies_of = _link(registry, knowledge.linker, tested, options, report)
    access = expanded_access_dates(
        registry.expanded_access,
        lambda study: tested.pairs(study, specific(knowledge.linker.diseases_of(study)), diseases_in),
    )
    progress(f"Finding the outcomes of {len(studies_of):,} pairs")
    outcomes = _outcomes(studies_of, knowledge, registry.snapshot, options.quiet_years)
    unmatched = []
    for path, frame in own_tables:
        diseases_of = knowledge.linker.diseases_of_condition
        found, left = own_outcomes(path, frame, knowledge.drugs.names, diseases_of, studies_of, registry.snapshot)
        outcomes |= found
        unmatched += left
    report_trial_matches(report, registry, tested)
    reports.report_matches(report, registry.studies, knowledge.linker)
    reports.report_listings(report, knowledge.listings, studies_of.__contains__)
    columns = ["file", "row", "drug", "indication", "reason"]
    report.list_rows("unmatched_outcomes", pd.DataFrame(unmatched, columns=columns), "Your outcomes that fit no pair")
    reports.report_outcomes(report, outcomes)

    approved = {drug for (drug, _), outcome in outcomes.items() if outcome.status == "approved"}
    orphan_dates = {pair: day for pair, day in knowledge.orphan_dates.items() if day <= registry.snapshot}
    tables = {
        "drugs": drugs_table(knowledge.drugs, studies_of, approved, launches, registry, options.keep_hindsight, report),
        "indications": pd.DataFrame(
            [(disease, disease, *group_and_area(disease)) for disease in {disease for _, disease in outcomes}],
            columns=["indication_id", "name", "disease_group", "therapeutic_area"],
        ),
        "pairs": pd.DataFrame(
            [
                (*pair, outcome.status, outcome.day, orphan_dates.get(pair), access.get(pair))
                for pair, outcome in outcomes.items()
            ],
            columns=["drug_id", "indication_id", "status", "outcome_date", "orphan_date", "expanded_access_date"],
        ),
        "trials": trials,
        "trial_pairs": pd.DataFrame(
            [(study.nct_id, *pair) for pair, studies in studies_of.items() for study in studies],
            columns=["trial_id", "drug_id", "indication_id"],
        ),
    }
    return make_extract(registry.snapshot, _source(inputs), tables, quiet_years=options.quiet_years), report


def _link(
    registry: Registry, linker: Linker, tested: TestedDrugs, options: Options, report: ImportReport
) -> tuple[pd.DataFrame, dict[Pair, list[Study]]]:
    """The trials, and each pair's studies. A trial without a pair stays, for its sponsor's track record."""
    incidental = set() if options.all_diseases else incidental_diseases(registry.studies)
    studied, unlinked, unpaired = {}, {}, {}
    studies_of: dict[Pair, list[Study]] = defaultdict(list)
    for study in registry.studies:
        diseases = linker.diseases_of(study)
        studied[study.nct_id] = diseases
        covered = specific(diseases) - incidental
        chosen = {disease for disease in covered if not options.areas or group_and_area(disease)[1] in options.areas}
        pairs = (
            [
                (drug, disease)
                for drug, disease in tested.pairs(study, specific(diseases), diseases_in)
                if disease in chosen
            ]
            if chosen
            else []
        )
        for pair in pairs:
            studies_of[pair].append(study)
        if not pairs:
            unpaired[study.nct_id] = tested.of(study)
            steps = {"no specific disease": specific(diseases), "incidental disease": covered, "other area": chosen}
            unlinked[study.nct_id] = next((reason for reason, left in steps.items() if not left), "no tested drug")
    if not studies_of:
        reasons = sorted({*registry.dropped.values(), *unlinked.values()})
        raise InputError(f"No trial tests a drug in a disease. They were left out for: {'; '.join(reasons)}.")
    reports.report_trials(report, "unlinked_trials", "Trials kept without a pair", unlinked)
    heading = "Diseases seldom studied alone in these files, so left out (--all-diseases keeps them)"
    report.list_rows("incidental_diseases", pd.DataFrame({"disease": sorted(incidental)}), heading)
    return trials_table(registry, studied, lambda disease: group_and_area(disease)[1], unpaired), dict(studies_of)


def _outcomes(
    studies_of: dict[Pair, list[Study]], knowledge: Knowledge, snapshot: date, quiet_years: float
) -> dict[Pair, Outcome]:
    refusals = defaultdict(list)
    for listing in knowledge.listings:
        for drug in listing.drugs if listing.is_refusal else ():
            for disease in listing.diseases:
                refusals[drug, disease].append(listing)
    approved = approvals(knowledge.listings, knowledge.first_approvals, studies_of, snapshot)
    return {
        pair: approved.get(pair) or unapproved_outcome(studies, refusals.get(pair, []), snapshot, quiet_years)
        for pair, studies in studies_of.items()
    }


def _source(inputs: Inputs) -> str:
    regulators = [name.upper() for name in ("fda", "ema") if inputs.tables[name]]
    return ", ".join([inputs.registry.source, *regulators])
