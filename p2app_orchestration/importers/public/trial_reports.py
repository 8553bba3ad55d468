"""How trials' drugs, sponsors and results were read. A list has the columns of its correction table."""

from collections import Counter

import pandas as pd

from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.importers.public.drug_words import is_placebo
from p2app_orchestration.importers.public.drugs import DRUG_CORRECTIONS
from p2app_orchestration.importers.public.links import TestedDrugs
from p2app_orchestration.importers.public.registry import Registry
from p2app_orchestration.importers.public.sponsors import INDUSTRY
from p2app_orchestration.importers.public.study import DRUG_KINDS, Analysis
from p2app_orchestration.importers.public.trial_corrections import TRIAL_CORRECTIONS
from p2app_orchestration.importers.public.trials import result_of
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.tables.company_names import SPONSOR_CORRECTIONS

TRIAL_CORRECTION_TABLES = (DRUG_CORRECTIONS, SPONSOR_CORRECTIONS, TRIAL_CORRECTIONS)
_TESTS_SHOWN = 3


def report_trial_matches(report: ImportReport, registry: Registry, tested: TestedDrugs) -> None:
    _report_interventions(report, registry, tested)
    _report_sponsors(report, registry)
    _report_results(report, registry)
    unmatched = pd.DataFrame({"trial_id": registry.unmatched_corrections})
    report.list_rows("unmatched_trial_corrections", unmatched, "Your corrections of trials that no file has")


def _report_interventions(report: ImportReport, registry: Registry, tested: TestedDrugs) -> None:
    items = Counter(item for study in registry.studies for item in set(study.interventions) if item.kind in DRUG_KINDS)
    counts: Counter[tuple[str, str]] = Counter()
    for item, count in items.items():
        if (drugs := tested.names.of_intervention(item)) or not is_placebo(item.name):
            counts[item.name, LIST_SEPARATOR.join(drugs)] += count
    rows = pd.DataFrame([(*match, count) for match, count in counts.items()], columns=["text", "drug", "trials"])
    rows = rows.sort_values(["trials", "text", "drug"], ascending=[False, True, True])
    report.list_rows("matched_interventions", rows[rows["drug"] != ""], "Interventions matched to a drug")
    report.list_rows("unmatched_interventions", rows[rows["drug"] == ""], "Interventions not understood")


def _report_sponsors(report: ImportReport, registry: Registry) -> None:
    rows = []
    for (spelling, sponsor), count in registry.sponsor_spellings.items():
        company = registry.companies.company(sponsor.name) if sponsor.kind == INDUSTRY else None
        same_as = "" if sponsor.name == spelling else sponsor.name
        rows.append((spelling, same_as, company and company.parent, company and company.since, sponsor.type, count))
    frame = pd.DataFrame(rows, columns=[*SPONSOR_CORRECTIONS.column_names, "trials"])
    frame = frame.sort_values(["trials", "sponsor", "type"], ascending=[False, True, True])
    report.list_rows("sponsors", frame, "Spellings of sponsors, with their parents")


def _report_results(report: ImportReport, registry: Registry) -> None:
    rows = []
    for study in registry.studies:
        if result := result_of(study, registry.snapshot):
            tests = "; ".join(map(_described, study.analyses[:_TESTS_SHOWN])) if result.day else study.why_stopped
            rows.append((study.nct_id, *result, None, "your correction" if study.corrected_result else tests))
    frame = pd.DataFrame(rows, columns=[*TRIAL_CORRECTIONS.column_names, "evidence"])
    report.list_rows("trial_results", frame, "Trials with a result or a reason for stopping")


def _described(test: Analysis) -> str:
    parts = [
        test.endpoint,
        "" if test.estimate is None else f"{test.measure} {test.estimate:g}",
        "" if test.low is None or test.high is None else f"{test.low:g} to {test.high:g}",
        "" if test.p_value is None else f"p {test.p_value_modifier or '='} {test.p_value:g}",
    ]
    return ", ".join(filter(None, parts))
