"""Matches diseases across Trialtrove's, Pharmaprojects' and running text's spellings, by their words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from p2app_orchestration.schema.vocabularies import ONCOLOGY
from p2app_orchestration.tables.reader.spelling import name_key, spelling_key, without_accents

Words = tuple[str, ...]

_CANCER = "cancer"
_FILLERS = {"and", "of", "the", "s", "unspecified", "general", "virus"}
# These make no difference between two names of one disease, but "Renal disease" is not "Oncology: Renal".
_GENERIC = {"disease", "disorder", "infection", "syndrome"}
_SAME_WORDS = {
    "neoplasm": _CANCER,
    "carcinoma": _CANCER,
    "tumor": _CANCER,
    "tumour": _CANCER,
    "myeloid": "myelogenous",
    "lymphoblastic": "lymphocytic",
    "pancreatic": "pancrea",
    "kidney": "renal",
    "stomach": "gastric",
    "hyperactive": "hyperactivity",
    "hbv": "hepatiti b",
    "hcv": "hepatiti c",
    "hpv": "human papilloma",
    "copd": "chronic obstructive pulmonary disease",
    "nafld": "nonalcoholic fatty liver disease",
    "gist": "gastrointestinal stromal",
    "gerd": "gastro esophageal reflux",
    "nsclc": "nonsmall cell lung cancer",
}
# Running text has these without the "Cancer, " that heads them in Pharmaprojects.
_NAMED_CANCER = re.compile(r"cancer, ((?:leuk|lymphoma|myelo|melanoma|sarcoma|mesothelioma).*)", re.IGNORECASE)
_SAME_PHRASES = {"multiple myeloma": "myeloma", "hiv/aids": "hiv"}


@lru_cache(maxsize=100_000)
def words_of(text: str) -> Words:
    """The words in their order, singular and in American spelling. "Non" joins its word: non-small is not small."""
    text = without_accents(text.casefold())
    for phrase, same in _SAME_PHRASES.items():
        text = text.replace(phrase, same)
    text = re.sub(r"\bnon[\s-]+", "non", re.sub(r"[ao]e(?=[a-z]{2})", "e", text))
    words = (re.sub(r"(?<=\w{3})s$", "", word) for word in re.findall(r"[^\W_]+|\+", text) if word not in _FILLERS)
    return tuple(part for word in words for part in _SAME_WORDS.get(word, word).split())


def split_area(disease: str) -> tuple[str, str]:
    """("Oncology", "Breast") from "Oncology: Breast"."""
    area, colon, name = disease.partition(":")
    return (area.strip(), name.strip()) if colon and name.strip() else ("", disease)


class Crosswalk:
    """From a Trialtrove disease to the Pharmaprojects diseases that are the same, or kinds of it."""

    def __init__(self, indications: Iterable[str], corrections: Mapping[str, list[str]]) -> None:
        self._corrections = {name_key(name): targets for name, targets in corrections.items()}
        self._exact: dict[frozenset[str], list[str]] = defaultdict(list)
        self._loose: dict[frozenset[str], list[str]] = defaultdict(list)
        self._narrower: dict[frozenset[str], list[str]] = defaultdict(list)
        for name in sorted(indications):
            self._exact[frozenset(words_of(name))].append(name)
            self._loose[frozenset(words_of(name)) - _GENERIC].append(name)
            parts = name.split(",")
            for broader in {frozenset(words_of(",".join(parts[:length]))) for length in range(1, len(parts))}:
                self._narrower[broader].append(name)

    def corrected(self, disease: str) -> list[str] | None:
        return self._corrections.get(name_key(disease), self._corrections.get(name_key(split_area(disease)[1])))

    def same(self, disease: str) -> list[str]:
        corrected = self.corrected(disease)
        if corrected is not None:
            return corrected
        found = self._look_up(self._exact, disease)
        if found or self._is_cancer(disease):
            return found
        return self._loose.get(frozenset(words_of(split_area(disease)[1])) - _GENERIC, [])

    def narrower(self, disease: str) -> list[str]:
        """As "Cancer, breast, triple-negative" is to "Oncology: Breast"."""
        return [] if self.corrected(disease) is not None else self._look_up(self._narrower, disease)

    def _look_up(self, index: Mapping[frozenset[str], list[str]], disease: str) -> list[str]:
        words = frozenset(words_of(split_area(disease)[1]))
        # Trialtrove leaves "cancer" to the area. "Cancer" alone heads every tumour's name, and is broader than none.
        bags = [words | {_CANCER}, words] if self._is_cancer(disease) else [words]
        is_too_broad = index is self._narrower and words <= {_CANCER} | _GENERIC
        return [] if is_too_broad else next((index[bag] for bag in bags if bag in index), [])

    @staticmethod
    def _is_cancer(disease: str) -> bool:
        return spelling_key(split_area(disease)[0]) == spelling_key(ONCOLOGY)


def spellings_in_text(indications: list[str], diseases: Iterable[str], crosswalk: Crosswalk) -> list[tuple[str, str]]:
    """How running text may name each indication: as Pharmaprojects does, or else as Trialtrove does."""
    spellings = [(name, name) for name in indications]
    for disease in sorted(diseases):
        area, name = split_area(disease)
        if len(same := crosswalk.same(disease)) == 1:
            # A bare organ, as in "Oncology: Liver", would match too much.
            spellings.append((f"{name} {_CANCER}" if area == ONCOLOGY else name, same[0]))
    return spellings + [(match[1], name) for name in indications if (match := _NAMED_CANCER.fullmatch(name))]


class Mentions:
    """Finds the diseases that a text names, in any order of their words. The longest name wins."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """`names` pairs each spelling with the indication that it stands for; of two that read alike, the first."""
        self._indications: dict[Words, str] = {}
        for spelling, indication in names:
            self._indications.setdefault(tuple(sorted(words_of(spelling))), indication)
        self._lengths = sorted({len(words) for words in self._indications if words}, reverse=True)

    def found_in(self, text: str) -> set[str]:
        found = set()
        for clause in re.split(r"[;\n]|\.\s", text):
            words, start = words_of(clause), 0
            while start < len(words):
                windows = (tuple(sorted(words[start : start + n])) for n in self._lengths if start + n <= len(words))
                window = next((window for window in windows if window in self._indications), None)
                if window:
                    found.add(self._indications[window])
                start += len(window) if window else 1
        return found
