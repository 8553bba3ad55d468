"""Joins the codes and brands that the registry leaves unexplained to their drugs' non-proprietary names."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from p2app_orchestration.importers.public.drug_aliases import Aliases
from p2app_orchestration.importers.public.drug_search import DrugSearch, has_carrier
from p2app_orchestration.importers.public.drug_words import DOSE, codes_in, is_reused_code, name_key
from p2app_orchestration.importers.public.sponsors import is_company
from p2app_orchestration.importers.public.study import DRUG_KINDS, Study
from p2app_orchestration.importers.public.substances import Register

_SHORTEST_KEY = 5


def join_codes(
    aliases: Aliases, search: DrugSearch, doubtful: Mapping[str, str], register: Register, records: Sequence[Study]
) -> None:
    """By the FDA's register of substances, and the dictionaries' `doubtful` codes.

    A code that several companies use is joined only if one company has run trials under both names.
    """
    sponsors_of_text: dict[str, set[str]] = defaultdict(set)
    for study in records:
        for item in study.interventions:
            if item.kind in DRUG_KINDS:
                sponsors_of_text[item.name].update(sponsor.name for sponsor in study.sponsors if is_company(sponsor))
    sponsors: dict[str, set[str]] = defaultdict(set)
    keys: dict[str, set[str]] = defaultdict(set)
    for text, own in sponsors_of_text.items():
        drugs = search.find(text)
        for drug in drugs:
            sponsors[aliases(drug)] |= own
            if aliases.is_unnamed(drug) and not has_carrier(drug):
                keys[aliases(drug)] |= _keys(drug, text if len(drugs) == 1 else "")

    registered = register.substances_named(set().union(*keys.values()))
    named = {key: search.drug_named(substance.name) for key, substance in registered.items() if substance.is_official}
    for drug, own in sorted(keys.items()):
        meant = {
            aliases(other)
            for key in own
            for other in (named.get(key), doubtful.get(key))
            if other and not (is_reused_code(key) and sponsors[drug].isdisjoint(sponsors[aliases(other)]))
        }
        if len(meant) == 1:
            aliases.join(drug, meant.pop())


def _keys(drug: str, text: str) -> set[str]:
    """The drug's one word, or its code, which an intervention may spell with one more letter.

    A description is not looked up: many makers' products share it.
    """
    keys = {name_key(drug)} if " " not in drug or not drug.replace(" ", "").isalpha() else set()
    for key, spelling in codes_in(DOSE.sub(" ", text.lower())):
        keys |= {key, name_key(spelling)} if key in name_key(drug) else set()
    return {key for key in keys if len(key) >= _SHORTEST_KEY}
