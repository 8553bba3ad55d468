"""Finds Trialtrove's disease types in registry conditions, trial titles and regulators' indications."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files

from p2app_orchestration.importers.public.words import words
from p2app_orchestration.schema.vocabularies import ONCOLOGY, disease_types
from p2app_orchestration.tables.reader.spelling import spelling_key

SUPPORTIVE_CARE = "Supportive Care"
UNSPECIFIED_CANCER = "Unspecified Cancer"

# An `organ` is a disease only beside a word for cancer. A `complication` named with a cancer is what is treated.
# A `vague` type is too broad for an approval. At one place in a text, the earlier row wins.
_PATTERNS = list(csv.DictReader(files(__package__).joinpath("disease_patterns.csv").read_text("utf-8").splitlines()))
_ROW_MATCHERS = [re.compile(row["pattern"]) for row in _PATTERNS]
_ANY_ROW = re.compile(r"\b(?:" + "|".join(re.sub(r"\((?!\?)", "(?:", row["pattern"]) for row in _PATTERNS) + ")")

VAGUE_TYPES = frozenset(row["disease_type"] for row in _PATTERNS if row["kind"] == "vague")
_GROUP_AND_AREA = {row["disease_type"]: (row["disease_group"], row["therapeutic_area"]) for row in _PATTERNS} | {
    row["disease_type"]: (row["disease_group"], row["usual_therapeutic_area"]) for row in disease_types()
}

_BRITISH_LETTERS = re.compile(r"a(?=e)|o(?=edem|estr|ea\b)|(?<!gastr)o(?=esoph)|(?<=gastro)o(?=esoph)|(?<=tumo)u")
_CANCER_WORD = r"(?:\w*cancer|\w*carcinoma|neoplasm|tumor|malignanc)\w*"
_CANCER = re.compile(rf"\b{_CANCER_WORD}|blastoma|oncolog")
_CANCER_FOLLOWS = re.compile(rf"\w*(?: (?!with |in |for )\w+){{0,5}}? {_CANCER_WORD}")
_CANCER_PRECEDES = re.compile(rf"{_CANCER_WORD} (?:of (?:\w+ ){{0,4}}|(?!with |in |to |and |or )\w+ )?$")
_ORGAN_IS_NOT_THE_ORIGIN = re.compile(
    r"\w* (?:metastas[ei]s|impairment|(?:dys)?function|insufficiency|failure|arter|resection|stimulating|dominant)"
)
_SPREAD_TO = re.compile(r"(?:metasta\w+ (?:\w+ ){0,2}(?:to|in)|secondary (?:\w+ ){0,3})(?: the)? ?$")
_NEGATED = re.compile(r"\b(?:non|not|without|except|excluding|other than) $")

_QUALIFIERS = frozenset(
    words(
        "active adult adults advanced and chronic in locally metastatic mild "
        "moderate of patients pediatric recurrent refractory relapsed severe stage the to unresectable with i ii iii iv"
    )
)
_NOT_A_DISEASE = re.compile(
    r"\b(?:healthy|volunteer|pharmaco|bio(?:equiv|avail)|safety|efficacy|interaction|quality of life|mutation|"
    r"impairment|\w*therapy|surgery|metasta[st]\w+$)|^(?:infection|inflammation|growth|disease)s?$"
)
_AREA_OF_UNLISTED = {
    ONCOLOGY: re.compile(rf"{_CANCER.pattern}|oma\b"),
    "Infectious Disease": re.compile(r"infect|vir(?:us|al)|bacter|fung|mycos|candid|fever|iasis\b"),
    "Ophthalmology": re.compile(r"\beye|ocular|retin|macul|uveitis|conjunctiv|cornea|cataract|myopia"),
    "CNS": re.compile(r"neur|cerebr|brain|spinal|ataxia|sleep|narcolep|dementia|cognit|myasthen|muscular|psych"),
    "Cardiovascular": re.compile(r"cardi|heart|arter|vascular|venous|aort"),
    "Metabolic/Endocrinology": re.compile(r"diabet|metabol|thyroid|adrenal|deficiency|emia\b|uria\b|cushing"),
    "Genitourinary": re.compile(r"urin|bladder|erectile|vagin|uter|ovar|menstr"),
    "Autoimmune/Inflammation": re.compile(r"itis\b|immun|allerg|inflamm|urticaria|alopecia|vitiligo|acne"),
}


def medical_text(text: str) -> str:
    """Plain words in American spelling.

    >>> medical_text("Gastro-oesophageal tumours, leukaemia")
    'gastro esophageal tumors leukemia'
    """
    return _BRITISH_LETTERS.sub("", " ".join(words(text)))


@lru_cache(maxsize=1 << 16)
def _mentions(text: str) -> tuple[tuple[str, str], ...]:
    plain = medical_text(text)
    found = []
    for match in _ANY_ROW.finditer(plain):
        row = next(row for row, rule in zip(_PATTERNS, _ROW_MATCHERS, strict=True) if rule.match(plain, match.start()))
        before = plain[max(match.start() - 80, 0) : match.start()]
        if not _NEGATED.search(before) and (
            row["kind"] != "organ" or _is_cancer_of_organ(before, plain[match.end() :])
        ):
            found.append((row["disease_type"], row["kind"]))
    if not found and _CANCER.search(plain):
        found.append((UNSPECIFIED_CANCER, "vague"))
    return tuple(found)


def _is_cancer_of_organ(before: str, after: str) -> bool:
    if _ORGAN_IS_NOT_THE_ORIGIN.match(after) or _SPREAD_TO.search(before):
        return False
    return bool(_CANCER_FOLLOWS.match(after) or _CANCER_PRECEDES.search(before))


def diseases_in(*texts: str) -> set[str]:
    """The disease types that the texts name. "Nausea in breast cancer" is about nausea.

    >>> diseases_in("Carcinoma, Non-Small-Cell Lung", "Liver metastases")
    {'Lung, Non-Small Cell'}
    """
    mentions = {mention for text in texts for mention in _mentions(text)}
    names = {name for name, _ in mentions}
    complications = {name for name, kind in mentions if kind == "complication"}
    if complications and any(is_cancer(name) for name in names):
        return complications
    if "Pain (nociceptive)" in names and len(names) > 1:
        names.remove("Pain (nociceptive)")  # A symptom of the other disease.
    return names


def specific(diseases: Iterable[str]) -> set[str]:
    return set(diseases) - VAGUE_TYPES


def is_cancer(disease: str) -> bool:
    return disease != SUPPORTIVE_CARE and group_and_area(disease)[1] == ONCOLOGY


@lru_cache(maxsize=1 << 16)
def group_and_area(disease: str) -> tuple[str, str]:
    """The disease group and therapeutic area; for an unlisted disease, no group and the area that its name suggests."""
    if disease in _GROUP_AND_AREA:
        return _GROUP_AND_AREA[disease]
    plain = medical_text(disease)
    return "", next((area for area, pattern in _AREA_OF_UNLISTED.items() if pattern.search(plain)), "")


def listed_spelling(name: str) -> str | None:
    return next((disease for disease in _GROUP_AND_AREA if spelling_key(disease) == spelling_key(name)), None)


def is_listed(disease: str) -> bool:
    return disease in _GROUP_AND_AREA


@lru_cache(maxsize=1 << 16)
def defining_words(condition: str) -> frozenset[str]:
    """What identifies a disease outside the list, whatever its stage or word order; empty if it is no disease.

    >>> defining_words("Severe Alopecia Areata (AA)") == defining_words("Areata, Alopecia")
    True
    """
    plain = medical_text(re.sub(r"\(.*?\)", " ", condition))
    if _NOT_A_DISEASE.search(plain) or _CANCER.search(plain) or _ANY_ROW.fullmatch(plain):
        return frozenset()
    stems = frozenset(word.removesuffix("s") for word in plain.split() if word not in _QUALIFIERS)
    # "Graves eye disease" is known by two words, but "lung disease" not by one.
    return bare if len(bare := stems - {"disease", "disorder"}) > 1 else stems


class UnlistedDiseases:
    """Diseases outside Trialtrove's list, such as most rare ones, each under its commonest spelling."""

    def __init__(self, conditions_by_frequency: Iterable[str]) -> None:
        self._names: dict[frozenset[str], str] = {}
        self._by_longest_word: dict[str, list[frozenset[str]]] = {}
        for condition in conditions_by_frequency:
            key = defining_words(condition)
            if key and key not in self._names and not diseases_in(condition):
                self._names[key] = condition.strip().replace("|", "/")
                self._by_longest_word.setdefault(max(sorted(key), key=len), []).append(key)

    def name_of(self, condition: str) -> str | None:
        return self._names.get(defining_words(condition))

    def named_in(self, text: str) -> set[str]:
        """The diseases whose words stand close together in a text, and not within a longer disease's name."""
        stems = [word.removesuffix("s") for word in _ANY_ROW.sub("listed", medical_text(text)).split()]
        keys = {
            key
            for place, stem in enumerate(stems)
            for key in self._by_longest_word.get(stem, ())
            if key.issubset(stems[max(place - len(key) - 1, 0) : place + len(key) + 2])
        }
        return {self._names[key] for key in keys if not any(key < other for other in keys)}
