"""Which drug each name stands for. Regulators' lists teach none: a drug is known whether or not it was approved."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import lru_cache

from p2app_orchestration.importers.public.dictionary import Dictionary
from p2app_orchestration.importers.public.drug_aliases import Aliases
from p2app_orchestration.importers.public.drug_codes import join_codes
from p2app_orchestration.importers.public.drug_search import REMARK, Drugs, DrugSearch
from p2app_orchestration.importers.public.drug_words import (
    DOSE,
    UNSAID_RADICALS,
    codes_in,
    is_placebo,
    name_key,
    plain_drug_name,
)
from p2app_orchestration.importers.public.study import DRUG_KINDS, Intervention, Study
from p2app_orchestration.importers.public.substances import Register

_INGREDIENTS = re.compile(r"[;,/+]|\b(?:and|with|plus)\b", re.IGNORECASE)
_LONGEST_SUBSTANCE_WORDS = 6


class DrugNames:
    def __init__(
        self, dictionary: Dictionary | None = None, records: Sequence[Study] = (), register: Register | None = None
    ) -> None:
        """From the dictionaries' names and the registry's records."""
        dictionary = dictionary or Dictionary()
        self.search = DrugSearch(dictionary.known)
        self.aliases = Aliases(self.search, dictionary.spellings, records)
        join_codes(self.aliases, self.search, dictionary.doubtful_codes, register or Register(), records)
        self.other_names = self.aliases.other_names()
        self._in_trials = {part for drug in self.aliases.uses for part in self.aliases.ingredients(drug)}
        self._corrections: dict[str, Drugs] = {}
        # A brand that only a regulator's list explains: from when, and its ingredients.
        self._brands: dict[str, tuple[date, Drugs]] = {}
        self.find = lru_cache(maxsize=None)(self._find)

    def correct(self, text: str, drugs: Iterable[str]) -> None:
        """Say what an intervention's text stands for, or a drug wherever it is found."""
        meant = tuple(self.drug_named(drug) or plain_drug_name(drug) for drug in drugs)
        self._corrections[name_key(text)] = meant
        self._in_trials.update(meant)
        self.find.cache_clear()

    def corrected(self, *drugs: str) -> Drugs:
        """The ids of these names, after the user's corrections."""
        return tuple(dict.fromkeys(part for drug in drugs for part in self._ids_of(drug)))

    def _ids_of(self, drug: str) -> Drugs:
        ids, own = self.aliases.ingredients(drug), self._corrections
        if not own:
            return ids
        return own.get(name_key(drug), tuple(part for id_ in ids for part in own.get(name_key(id_), (id_,))))

    def _find(self, text: str) -> Drugs:
        """The drugs that a name holds."""
        if self._corrections and name_key(text) in self._corrections:
            return self._corrections[name_key(text)]
        return self.corrected(*self.search.find(text))

    def drug_named(self, name: str) -> str | None:
        found = self.search.drug_named(name)
        return self.aliases(found) if found else None

    def named_in(self, text: str) -> Drugs:
        """Known and non-proprietary names in running text."""
        return self.corrected(*self.search.named_in(text))

    def among(self, drugs: Collection[str], title: str) -> set[str]:
        """Those of the drugs that a title names."""
        squeezed = name_key(title)
        found = {drug for drug in drugs if any(key in squeezed for key in self._keys_of(drug))}
        return found if len(found) == len(drugs) else found | set(self.named_in(title)).intersection(drugs)

    def _keys_of(self, drug: str) -> Iterable[str]:
        return (name.replace(" ", "") for name in (drug, *self.other_names.get(drug, ())))

    def new_in_title(self, title: str) -> set[str]:
        """For a trial whose interventions are only described: the one company code in its title, outside remarks."""
        codes = dict(codes_in(DOSE.sub(" ", REMARK.sub(" ", title.lower().rpartition(":")[2]))))
        if len(codes) != 1:
            return set()
        return set(self.find(*codes.values()))

    def of_intervention(self, item: Intervention, start: date | None = None) -> Drugs:
        """In a trial that began on that day."""
        if item.kind not in DRUG_KINDS:
            return ()
        drugs = self.find(item.name)
        if (
            not drugs
            and item.other_names
            and not is_placebo(item.name)
            and name_key(item.name) not in self._corrections
        ):
            drugs = next(filter(None, map(self.find, sorted(item.other_names))), ())
        if start and not self._brands.keys().isdisjoint(drugs):
            brands = {drug: self._brands.get(drug, (date.max, ())) for drug in drugs}
            drugs = tuple(part for drug, (day, parts) in brands.items() for part in (parts if day < start else [drug]))
        return drugs

    def of_medicine(self, substance: str, brand: str = "", day: date | None = None) -> Drugs:
        """The ingredients of a regulator's medicine. Given its approval's day, its brand counts in later trials."""
        substance = substance.strip()
        drugs = tuple(
            dict.fromkeys(map(self._as_in_trials, self.find(REMARK.sub(" ", substance)) or self.find(substance)))
        )
        name = REMARK.sub(" ", brand).strip()
        branded = self.corrected(*filter(None, [name and self.drug_named(name)]))
        if len(branded) != 1 or branded[0] in drugs or branded[0] not in self._in_trials:
            return drugs
        # Trials may know the product by its brand alone, or as a drug of its own, as with an albumin-bound form.
        is_description = len(substance.split()) > _LONGEST_SUBSTANCE_WORDS * len(_INGREDIENTS.split(substance))
        is_form = all(drug.split()[0] in branded[0] for drug in drugs)
        if is_form or is_description or self._in_trials.isdisjoint(drugs):
            return branded
        if day and name_key(branded[0]) == name_key(name) and day < self._brands.get(branded[0], (date.max,))[0]:
            self._brands[branded[0]] = day, drugs
        return drugs

    def _as_in_trials(self, drug: str) -> str:
        first, _, second = drug.partition(" ")
        is_shortened = second in UNSAID_RADICALS and drug not in self._in_trials
        return self.aliases(first) if is_shortened and self.aliases(first) in self._in_trials else drug
