"""Approved indications according to drug dictionaries, which find them by searching labels for diseases' names."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.public.diseases.labels import mentioned_in
from p2app_orchestration.importers.public.diseases.vocabulary import is_cancer, is_covered_by, is_side_effect, specific
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says

# A dictionary with fewer years of approval than this is too small to show its own age.
_FEWEST_YEARS = 100


def claims_of(
    claimed: Iterable[tuple[str, str, str]],
    tables: Iterable[tuple[Path, pd.DataFrame]],
    decisions: Iterable[Decision],
    diseases_of: Callable[[str], Iterable[str]],
) -> list[Decision]:
    """The claims, each a drug, a disease's name and a file, that the regulators' labels do not speak against."""
    # A release knows the approvals of its last year, and a few months may have passed since.
    as_of = {
        path.name: date(int(rows["first_approval"].max()) + 1, 3, 31)
        for path, rows in tables
        if rows["first_approval"].count() >= _FEWEST_YEARS
    }
    labels = defaultdict(list)
    for decision in decisions:
        for drug in decision.drugs if decision.is_approval else ():
            labels[drug].append(decision)
    by_drug = defaultdict(list)
    for drug, text, file in sorted(claimed):
        by_drug[drug].append((text, file))
    claims = []
    for drug, texts in by_drug.items():
        is_setting = _settings(labels[drug])
        for text, file in texts:
            diseases = tuple(sorted(name for name in specific(diseases_of(text)) if not is_setting(name)))
            claims.append(Decision("", file, text, text, Says.APPROVED_BY, None, (drug,), diseases, as_of.get(file)))
    return claims


def _settings(labels: list[Decision]) -> Callable[[str], bool]:
    """Tells a disease that a drug's labels name without approving it, and a cancer if the drug is supportive care."""
    approved = {disease for label in labels for disease in label.diseases}
    mentioned = {disease for label in labels if label.diseases for disease in mentioned_in(label.text)}
    first = min((label for label in labels if label.diseases), key=lambda label: label.day or date.max, default=None)
    is_supportive = bool(first and all(map(is_side_effect, first.diseases)))

    def is_setting(disease: str) -> bool:
        is_suspect = disease in mentioned or (is_supportive and is_cancer(disease))
        return is_suspect and not any(is_covered_by(disease, other) for other in approved)

    return is_setting
