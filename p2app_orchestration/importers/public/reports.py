"""What a public import matched, dropped and could not understand."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.importers.public.diseases import is_covered_by
from p2app_orchestration.importers.public.diseases.conditions import StudyDiseases
from p2app_orchestration.importers.public.inputs import Inputs
from p2app_orchestration.importers.public.outcomes import Outcome, Pair
from p2app_orchestration.importers.public.own_outcomes import OwnRow
from p2app_orchestration.importers.public.pairs import Pairs
from p2app_orchestration.importers.public.registry import Registry
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.schema.columns import LIST_SEPARATOR

_MOST_FILES_SHOWN = 10


def report_files(report: ImportReport, inputs: Inputs) -> None:
    inputs.registry.report(report)
    names = defaultdict(list)
    for file in inputs.lists:
        names[file.kind.title].append(file.path.name + (f" (to {file.as_of})" if file.as_of else ""))
    names["your outcomes"] = sorted({row.file for row in inputs.own_rows})
    names["dictionary"] = [path.name for path, _ in inputs.dictionaries]
    report.lines += [f"Read as {kind}: {', '.join(files)}" for kind, files in names.items() if files] + inputs.notes
    unused = {file.path: "the registry's, but not needed" for file in inputs.registry.unused} | inputs.unused
    rows = pd.DataFrame([(str(path), why) for path, why in unused.items()], columns=["file", "reason"])
    report.list_rows("unused_files", rows, "Files not used")
    report.lines += [f"  {path.name}: {why}" for path, why in inputs.unused.items()][:_MOST_FILES_SHOWN]


def report_trials(report: ImportReport, registry: Registry, pairs: Pairs) -> None:
    for name, heading, reasons in (
        ("dropped_trials", "Studies dropped", registry.dropped),
        ("unlinked_trials", "Trials kept without a pair", pairs.why_unpaired),
    ):
        report.list_rows(name, pd.DataFrame(sorted(reasons.items()), columns=["trial_id", "reason"]), heading)
        _say_counts(report, reasons.values())
    heading = "Diseases seldom studied alone in these files, so left out (--all-diseases keeps them)"
    report.list_rows("incidental_diseases", pd.DataFrame({"disease": sorted(pairs.incidental)}), heading)


def report_conditions(report: ImportReport, studies: Iterable[Study], reader: StudyDiseases) -> None:
    """The lists have the columns of their correction table, so that their rows can be pasted there."""
    counts = Counter(text for study in studies for text in set(study.conditions))
    rows = pd.DataFrame(
        [(text, LIST_SEPARATOR.join(sorted(reader.of_condition(text))), count) for text, count in counts.items()],
        columns=["text", "disease", "trials"],
    ).sort_values(["trials", "text"], ascending=[False, True])
    report.list_rows("matched_conditions", rows[rows["disease"] != ""], "Conditions matched to a disease")
    report.list_rows("unmatched_conditions", rows[rows["disease"] == ""], "Conditions not understood")


def report_decisions(report: ImportReport, decisions: Iterable[Decision], pairs: Iterable[Pair]) -> None:
    studied = defaultdict(list)
    for drug, disease in pairs:
        studied[drug].append(disease)

    def why_unused(decision: Decision) -> str:
        diseases = [disease for drug in decision.drugs for disease in studied.get(drug, ())]
        steps = {
            "no trial of this drug": diseases,
            "indication not understood": decision.diseases,
            "no trial of this pair": any(is_covered_by(one, other) for one in diseases for other in decision.diseases),
            "date not understood": decision.day,
        }
        return next((why for why, found in steps.items() if not found), "")

    listed = [item for item in decisions if item.regulator and item.says != Says.DESIGNATED_ON]
    rows = sorted((why, item.source, item.medicine, item.text) for item in listed if (why := why_unused(item)))
    unused = pd.DataFrame(rows, columns=["reason", "source", "medicine", "indication"])
    report.list_rows("unmatched_approvals", unused, f"Of {len(listed):,} regulators' decisions, not used")
    _say_counts(report, unused["reason"])


def report_outcomes(
    report: ImportReport, outcomes: Mapping[Pair, Outcome], unmatched: Iterable[tuple[OwnRow, str]]
) -> None:
    left = pd.DataFrame(
        [(row.file, row.number, row.drug, row.indication, why) for row, why in unmatched],
        columns=["file", "row", "drug", "indication", "reason"],
    )
    report.list_rows("unmatched_outcomes", left, "Your outcomes that were not used")
    _say_counts(report, left["reason"])
    rows = pd.DataFrame(
        [(*pair, o.status, o.day, o.precision, o.evidence) for pair, o in sorted(outcomes.items()) if o.evidence],
        columns=["drug", "indication", "status", "date", "date_precision", "evidence"],
    )
    report.list_rows("outcomes", rows, "Outcomes, with evidence and the precision of their dates")
    _say_counts(report, rows["status"] + " (" + rows["date_precision"].replace("", "no date") + ")")
    if "approved" not in set(rows["status"]):
        report.say("No approval was found, so no model can be fitted. Add a regulator's list, or your own.")


def _say_counts(report: ImportReport, values: Iterable[str]) -> None:
    if counts := sorted(Counter(values).items(), key=lambda item: (-item[1], item[0])):
        report.say("  " + ", ".join(f"{count:,} {value}" for value, count in counts))
