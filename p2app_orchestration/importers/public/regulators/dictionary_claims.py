"""Approved indications according to drug dictionaries, which find them by searching labels for diseases' names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

import pandas as pd

from p2app_orchestration.importers.public.diseases import is_cancer, is_covered_by, specific
from p2app_orchestration.importers.public.diseases.disease import KIDNEY_DISEASE
from p2app_orchestration.importers.public.diseases.hierarchy import is_side_effect
from p2app_orchestration.importers.public.diseases.labels import mentioned_in
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says

# A dictionary with fewer years of approval than this is too small to show its own age.
_FEWEST_YEARS = 100
# Labels for other diseases often name these among their patients' risks. One dictionary alone is not believed,
# and for kidney disease none is.
_BACKGROUND = frozenset({"Diabetes Mellitus", "Stroke (neuroprotection)", "Coronary Artery Disease", "Atherosclerosis"})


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
        named = [(text, file, specific(diseases_of(text))) for text, file in texts]
        file_count = Counter(name for name, _ in {(name, file) for _, file, names in named for name in names})
        doubted = _doubted(file_count, labels[drug]) | {KIDNEY_DISEASE}
        claims += [
            Decision(
                "", file, text, text, Says.APPROVED_BY, None, (drug,), tuple(sorted(names - doubted)), as_of.get(file)
            )
            for text, file, names in named
        ]
    return claims


def _doubted(file_count: Counter[str], labels: list[Decision]) -> set[str]:
    """The claimed diseases that are likely to be only the setting of what a drug's known labels approve."""
    approved = {disease for label in labels for disease in label.diseases}
    unconfirmed = {name for name in file_count if approved and not any(is_covered_by(name, one) for one in approved)}
    if not unconfirmed:
        return set()
    mentioned = {disease for label in labels if label.diseases for disease in mentioned_in(label.text)}
    first = min((label for label in labels if label.diseases), key=lambda label: label.day or date.max)
    treats_cancer = any(map(is_cancer, approved)) and not all(map(is_side_effect, first.diseases))
    return {
        name
        for name in unconfirmed
        if name in mentioned
        or (is_cancer(name) and not treats_cancer)
        or (name in _BACKGROUND and file_count[name] < 2)
    }
