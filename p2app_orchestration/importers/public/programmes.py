"""Which drugs a sponsor tried in a disease. A regulator's list and the registry may share no other name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache

from p2app_orchestration.importers.public.diseases import is_covered_by
from p2app_orchestration.importers.public.outcomes import Pair
from p2app_orchestration.importers.public.sponsors import INDUSTRY, house_of
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.tables.company_names import Companies

_LEAST_OWN_SHARE = 0.3


class Programmes:
    def __init__(self, studies: Mapping[Pair, Sequence[Study]], companies: Companies) -> None:
        self._companies = companies
        self._family = cache(lambda name: house_of(companies.parent(name)))
        self._of_family: dict[str, dict[Pair, list[Study]]] = defaultdict(lambda: defaultdict(list))
        self._of_drug: dict[str, list[Study]] = defaultdict(list)
        for pair, own in studies.items():
            for study in own:
                for family in set(map(self._family, _backers(study))):
                    self._of_family[family][pair].append(study)
                if any(lead.kind == INDUSTRY for lead in study.sponsors[:1]):
                    self._of_drug[pair[0]].append(study)
        self._behind: dict[tuple[str, str], bool] = {}

    def of(self, sponsor: str, diseases: Sequence[str]) -> dict[Pair, list[Study]]:
        """The sponsor's trials in these diseases, their subtypes and the broader ones."""
        found = {
            pair: [study for study in own if any(self._is(name, sponsor, study) for name in _backers(study))]
            for pair, own in (self._of_family.get(self._family(sponsor), {}) if sponsor else {}).items()
            if any(is_covered_by(pair[1], disease) for disease in diseases)
        }
        return {pair: own for pair, own in found.items() if own}

    def leads(self, sponsor: str, study: Study) -> bool:
        return any(self._is(lead.name, sponsor, study) for lead in study.sponsors[:1])

    def is_behind(self, sponsor: str, drug: str) -> bool:
        """Unless other companies led most of its trials: then the sponsor only combined its own drug with it."""
        if (sponsor, drug) not in self._behind:
            led = self._of_drug.get(drug, ())
            own = sum(self.leads(sponsor, study) for study in led)
            self._behind[sponsor, drug] = own >= _LEAST_OWN_SHARE * len(led)
        return self._behind[sponsor, drug]

    def _is(self, name: str, listed: str, study: Study) -> bool:
        """A list names the sponsor or its later owner; a trial, the sponsor or the owner that it had by then."""
        if self._family(name) != self._family(listed):
            return False
        then = self._companies.on(listed, study.start_date or date.min)
        is_owner = house_of(self._companies.company(listed).name) == self._family(listed)
        return is_owner or house_of(name) in (house_of(self._companies.company(listed).name), house_of(then.name))


def _backers(study: Study) -> list[str]:
    return [sponsor.name for place, sponsor in enumerate(study.sponsors) if not place or sponsor.kind == INDUSTRY]
