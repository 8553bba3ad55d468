"""Gives the FDA's orphan designations to pairs.

The FDA lists a designation under a chemical name or a description, and renames it when the drug is approved. By name
alone, having a designation would thus tell the future. So one whose name means nothing to us goes by its sponsor: to
the one drug that this company was then trying in that disease.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from itertools import product

from p2app_orchestration.importers.public.outcomes import Pair
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.tables.company_names import Companies, company_key

# A sponsor's trial that began within this many years of a designation may be of the designated drug.
NEAR_YEARS = 4


def orphan_dates(
    decisions: Iterable[Decision], studies: Mapping[Pair, Sequence[Study]], companies: Companies, snapshot: date
) -> dict[Pair, date]:
    """Each pair's first designation."""
    key_of = cache(lambda name: company_key(companies.parent(name)))
    tried: dict[tuple[str, str], set[tuple[str, int]]] = defaultdict(set)
    for (drug, disease), of_pair in studies.items():
        for study in of_pair:
            if study.sponsors and study.start_date:
                tried[key_of(study.sponsors[0].name), disease].add((drug, study.start_date.year))

    known = {drug for drug, _ in studies}
    dates: dict[Pair, date] = {}
    for decision in decisions:
        if decision.says != Says.DESIGNATED_ON or not decision.day or decision.day > snapshot:
            continue
        pairs = list(product(known.intersection(decision.drugs), decision.diseases))
        for disease in decision.diseases if decision.sponsor and not pairs else ():
            trials = tried.get((key_of(decision.sponsor), disease), ())
            drugs = {drug for drug, year in trials if abs(year - decision.day.year) <= NEAR_YEARS}
            pairs += [(drug, disease) for drug in drugs if len(drugs) == 1]
        for pair in pairs:
            dates[pair] = min(decision.day, dates.get(pair, date.max))
    return dates
