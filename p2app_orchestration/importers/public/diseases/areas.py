"""Each disease's group and therapeutic area."""

from collections import Counter, defaultdict
from functools import cache

from p2app_orchestration.importers.public.diseases.disease import UNCLASSIFIED, Role
from p2app_orchestration.importers.public.diseases.spelling import is_qualifier, plain
from p2app_orchestration.importers.public.diseases.vocabulary import vocabulary
from p2app_orchestration.schema.vocabularies import ONCOLOGY

# A weaker likeness of names gives more wrong groups than right ones.
_LEAST_LIKENESS = 0.4


@cache
def group_and_area(name: str) -> tuple[str, str]:
    """Of a disease that the vocabulary does not place: those of the diseases whose names are most like its own."""
    disease = vocabulary().diseases.get(name)
    if disease and (disease.area != UNCLASSIFIED[1] or disease.role == Role.VAGUE):
        return disease.group, disease.area
    votes: dict[tuple[str, str], float] = defaultdict(float)
    for part in _parts_of_name(plain(name)):
        counts = _places_by_part().get(part, Counter())
        for place, count in counts.items():
            votes[place] += (count / (counts.total() + 2)) ** 2
    best = max(votes, key=votes.__getitem__, default=UNCLASSIFIED)
    return best if votes[best] >= _LEAST_LIKENESS else UNCLASSIFIED


def _parts_of_name(phrase: str) -> list[str]:
    """Its words, and the beginnings of long ones, such as "neuro-"."""
    words = [word for word in phrase.split() if not is_qualifier(word) or word == "infection"]
    return words + [f"{word[:5]}-" for word in words if len(word) > 8]


@cache
def _places_by_part() -> dict[str, Counter[tuple[str, str]]]:
    places: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for phrase, sense in vocabulary().phrases.items():
        disease = vocabulary().diseases.get(sense.disease)
        # Cancers and inherited syndromes are so many that they would claim every organ.
        if disease and disease.role != Role.HEREDITARY and disease.area not in (ONCOLOGY, UNCLASSIFIED[1]):
            for part in _parts_of_name(phrase):
                places[part][disease.group, disease.area] += 1
    return places


def is_cancer(name: str) -> bool:
    return group_and_area(name)[0] in ("Solid tumours", "Blood cancers")
