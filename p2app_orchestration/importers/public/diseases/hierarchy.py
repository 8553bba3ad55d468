"""How diseases stand to one another: broader and narrower, cause and side effect."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from p2app_orchestration.importers.public.diseases.areas import group_and_area
from p2app_orchestration.importers.public.diseases.disease import Role
from p2app_orchestration.importers.public.diseases.spelling import plain, without_qualifiers
from p2app_orchestration.importers.public.diseases.vocabulary import vocabulary

_MOST_SYNONYMS = 20


def role_of(name: str) -> Role:
    disease = vocabulary().diseases.get(name)
    return disease.role if disease else Role.DISEASE


def specific(diseases: Iterable[str]) -> set[str]:
    return {name for name in diseases if role_of(name) != Role.VAGUE}


def is_side_effect(name: str) -> bool:
    return role_of(name) in (Role.SYMPTOM, Role.COMPLICATION)


def synonyms_of(name: str) -> list[str]:
    disease = vocabulary().diseases.get(name)
    distinct = {text.casefold(): text for text in disease.synonyms} if disease else {}
    return [text for key, text in distinct.items() if key != name.casefold()][:_MOST_SYNONYMS]


def parents_of(name: str) -> dict[str, int]:
    """The broader diseases, each with its number of steps away."""
    disease = vocabulary().diseases.get(name)
    return disease.parents if disease else {}


@lru_cache(maxsize=1 << 16)
def is_covered_by(studied: str, approved: str) -> bool:
    """Whether an approval in one disease is the outcome of trials in another: the same, a broader one or a subtype."""
    if studied == approved:
        return True
    if studied in parents_of(approved):
        return _is_curated(studied) or not _is_curated(approved) or _is_class_of(studied, approved)
    if parents_of(studied).get(approved) == 1:
        # A side effect is approved by its cause, and an inherited form needs trials of its own.
        is_inherited_form = role_of(studied) == Role.HEREDITARY and role_of(approved) != Role.HEREDITARY
        return not (is_side_effect(studied) or is_inherited_form)
    # MONDO often lacks the link from "prurigo nodularis" to "prurigo".
    is_shorter_name = not _is_curated(studied) and f" {studied.casefold()} " in f" {approved.casefold()} "
    return is_shorter_name and group_and_area(studied) == group_and_area(approved)


def _is_curated(name: str) -> bool:
    return name in vocabulary().diseases and vocabulary().diseases[name].is_curated


def _is_class_of(parent: str, name: str) -> bool:
    """A row gathers many terms, and so inherits parents that are other diseases. A true one shares its words."""
    own = {word for text in (name, *synonyms_of(name)) for word in plain(text).split()}
    return parent.endswith(("Disorder", "Abuse", "Dependence")) or own.issuperset(
        without_qualifiers(plain(parent)).split()
    )


def narrowed(diseases: Collection[str]) -> list[str]:
    """Without those of which another is a subtype."""
    broader = {parent for disease in diseases for parent in parents_of(disease)}
    return [disease for disease in diseases if disease not in broader]
