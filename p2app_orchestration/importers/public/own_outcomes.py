"""Outcomes that the user supplies. They overrule every other source."""

import re
from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.public.diseases import specific
from p2app_orchestration.importers.public.drug_names import DrugNames, plain_drug_name
from p2app_orchestration.importers.public.outcomes import Outcome, Pair
from p2app_orchestration.importers.public.regulators import day_of


def own_outcomes(
    path: Path,
    frame: pd.DataFrame,
    names: DrugNames,
    diseases_of: Callable[[str], set[str]],
    pairs: Collection[Pair],
    snapshot: date,
) -> tuple[dict[Pair, Outcome], list[tuple[str, int, str, str, str]]]:
    """The outcomes by pair, and the rows that fit no pair, with the reason."""
    known_drugs, known_diseases = {drug for drug, _ in pairs}, {disease.casefold(): disease for _, disease in pairs}
    outcomes: dict[Pair, Outcome] = {}
    unmatched = []
    # Of several rows for a pair, the last one taken counts: an approval rather than a failure, and the earliest.
    ranked = frame.assign(status=frame["status"].fillna("approved"))
    ranked = ranked.assign(is_approved=ranked["status"] == "approved")
    for row in ranked.sort_values(["is_approved", "date"], ascending=[True, False], na_position="first").itertuples():
        drugs = {row.drug.casefold()} & known_drugs or {*names.find(row.drug), plain_drug_name(row.drug)} & known_drugs
        exact = known_diseases.get(row.indication.casefold())
        diseases = {exact} if exact else specific(diseases_of(row.indication))
        matched = [(drug, disease) for drug in drugs for disease in diseases if (drug, disease) in pairs]
        outcomes |= dict.fromkeys(
            matched, _outcome(path, row.status, day_of(row.date), row.date_text, row.evidence, snapshot)
        )
        if not matched:
            reason = "no trial of this pair" if diseases else "indication not understood"
            unmatched.append(
                (path.name, row.Index, row.drug, row.indication, reason if drugs else "no trial of this drug")
            )
    return outcomes, sorted(unmatched)


def _outcome(path: Path, status: str, day: date | None, text: str, evidence: str, snapshot: date) -> Outcome:
    source = f"{path.name}: {evidence}" if evidence else path.name
    if status == "active" or day is None:
        return Outcome(status, evidence=source)
    is_month = len(re.findall(r"[^\W_]+", text)) == 2 and not text.replace(".", "").isdecimal()
    precision = "year" if re.fullmatch(r"\d{4}(\.0)?", text) else "month" if is_month else "day"
    begins = {"year": day.replace(month=1, day=1), "month": day.replace(day=1), "day": day}[precision]
    if begins > snapshot:
        return Outcome("active", evidence=f"{source}; {status} only after the snapshot")
    return Outcome(status, min(day, snapshot), precision, source)
