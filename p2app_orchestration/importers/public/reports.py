"""What a public import matched, dropped and could not understand."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.importers.public.inputs import Inputs
from p2app_orchestration.importers.public.outcomes import Outcome, Pair
from p2app_orchestration.importers.public.regulators import Listing
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.importers.public.trial_diseases import Linker
from p2app_orchestration.schema.columns import LIST_SEPARATOR

_KINDS = {"fda": "FDA orphan list", "ema": "EMA medicines", "outcomes": "your outcomes", "dictionary": "dictionary"}


def report_files(report: ImportReport, inputs: Inputs) -> None:
    inputs.registry.report(report)
    for kind, label in _KINDS.items():
        if inputs.tables[kind]:
            report.say(f"Read as {label}: {', '.join(file.path.name for file in inputs.tables[kind])}")
    report.list_rows(
        "unused_files",
        pd.DataFrame({"file": [str(file.path) for file in inputs.registry.unused + inputs.unused]}),
        "Files not used",
    )
    if names := [file.path.name for file in inputs.unrecognised]:
        report.say(
            f"  Not recognised: {', '.join(names[:5])}{', ...' if names[5:] else ''}. If one holds your approvals "
            "(drug, indication, date) or a dictionary, map its headers in corrections/headers.csv."
        )


def report_trials(report: ImportReport, name: str, heading: str, reasons: Mapping[str, str]) -> None:
    report.list_rows(name, pd.DataFrame(sorted(reasons.items()), columns=["trial_id", "reason"]), heading)
    _say_counts(report, reasons.values())


def report_matches(report: ImportReport, studies: list[Study], linker: Linker) -> None:
    """Each list has the columns of its correction table, so that its rows can be pasted there."""
    conditions = Counter(
        {
            (text, LIST_SEPARATOR.join(sorted(linker.diseases_of_condition(text)))): count
            for text, count in Counter(text for study in studies for text in set(study.conditions)).items()
        }
    )
    for name, column, counts in (("conditions", "disease", conditions),):
        rows = pd.DataFrame([(*match, count) for match, count in counts.items()], columns=["text", column, "trials"])
        rows = rows.sort_values(["trials", "text", column], ascending=[False, True, True])
        report.list_rows(f"matched_{name}", rows[rows[column] != ""], f"{name.title()} matched to a {column}")
        report.list_rows(f"unmatched_{name}", rows[rows[column] == ""], f"{name.title()} not understood")


def report_listings(report: ImportReport, listings: list[Listing], has_trials: Callable[[Pair], bool]) -> None:
    def reason(listing: Listing) -> str:
        if not listing.drugs or not listing.diseases:
            return f"{'indication' if listing.drugs else 'drug'} not understood"
        is_used = any(has_trials((drug, disease)) for drug in listing.drugs for disease in listing.diseases)
        return "" if is_used else "no trial of this pair"

    rows = sorted((reason(listing), listing.source, listing.name, listing.text) for listing in listings if listing.day)
    unused = pd.DataFrame(rows, columns=["reason", "source", "medicine", "indication"]).query("reason != ''")
    report.list_rows("unmatched_approvals", unused, f"Of {len(rows):,} regulators' decisions, not used")
    _say_counts(report, unused["reason"])


def report_outcomes(report: ImportReport, outcomes: Mapping[Pair, Outcome]) -> None:
    rows = pd.DataFrame(
        [(*pair, o.status, o.day, o.precision, o.evidence) for pair, o in sorted(outcomes.items()) if o.evidence],
        columns=["drug", "indication", "status", "date", "date_precision", "evidence"],
    )
    report.list_rows("outcomes", rows, "Outcomes, with evidence and the precision of their dates")
    _say_counts(report, rows["status"] + " (" + rows["date_precision"].replace("", "no date") + ")")
    if "approved" not in set(rows["status"]):
        report.say("No approval was found, so no model can be fitted. Add the FDA's or EMA's list, or your own.")


def _say_counts(report: ImportReport, values: Iterable[str]) -> None:
    if counts := sorted(Counter(values).items(), key=lambda item: (-item[1], item[0])):
        report.say("  " + ", ".join(f"{count:,} {value}" for value, count in counts))
