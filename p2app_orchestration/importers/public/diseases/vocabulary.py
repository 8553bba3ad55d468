"""The diseases that pairs can have: the rows of diseases.csv, and every other human disease of the MONDO ontology.

A row of diseases.csv is one of Trialtrove's types, or something that drugs treat and MONDO lacks or scatters.

    disease  Its name in the extract.
    group    Its disease group, unless Trialtrove's list gives one.
    role     See `Role`.
    part_of  Broader rows. Rows are otherwise kept apart on purpose: pulmonary hypertension is no case of hypertension.
    names    Its other names. One that MONDO knows brings that term's synonyms, and with * all its subtypes; a subtype
             of several rows goes to the first. One with ! counts only when it stands alone.
    organs   Words that name it only beside a word for cancer.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from importlib.resources import files

from p2app_orchestration.importers.public.diseases.spelling import plain, word_set
from p2app_orchestration.schema.vocabularies import ONCOLOGY, disease_types

SUPPORTIVE_CARE = "Supportive Care"
UNSPECIFIED_CANCER = "Unspecified Cancer"


class Role(Enum):
    DISEASE = ""
    # To relieve it is to treat the disease behind it, unless that is a cancer.
    SYMPTOM = "symptom"
    # It is treated in its own right, and the disease behind it is only the setting.
    COMPLICATION = "complication"
    # Whatever is treated in its patients comes from it, so that is a treatment of it.
    HEREDITARY = "hereditary"
    # Too broad for an approval.
    VAGUE = "vague"
    # Another sense of a disease's word, as in "respiratory depression".
    NO_DISEASE = "no disease"


# A disease's group is that of the first of these terms above it.
_GROUP_OF_TERM = {
    "hematopoietic and lymphoid cell neoplasm": "Blood cancers",
    "neoplasm": "Solid tumours",
    "viral infectious disease": "Viral infections",
    "infectious disease": "Bacterial and other infections",
    "inborn errors of metabolism": "Metabolic",
    "neurodegenerative disease": "Neurodegenerative",
    "neuromuscular disease": "Neurodegenerative",
    "neurological pain disorder": "Pain",
    "neurodevelopmental disorder": "Neuroscience",
    "vasculitis": "Autoimmune",
    "disorder of visual system": "Ophthalmology",
    "nervous system disorder": "Neuroscience",
    "psychiatric disorder": "Neuroscience",
    "sleep disorder": "Neuroscience",
    "auditory system disorder": "Neuroscience",
    "integumentary system disorder": "Dermatology",
    "hematologic disorder": "Haematology",
    "hepatobiliary disorder": "Hepatic",
    "kidney disorder": "Renal",
    "respiratory system disorder": "Respiratory",
    "cardiovascular disorder": "Cardiovascular",
    "female reproductive system disorder": "Women's health",
    "obstetric disorder": "Women's health",
    "endocrine system disorder": "Metabolic",
    "metabolic disease": "Metabolic",
    "nutritional disorder": "Metabolic",
    "digestive system disorder": "Gastrointestinal",
    "mouth disorder": "Gastrointestinal",
    "urinary system disorder": "Urinary",
    "reproductive system disorder": "Urinary",
    "immune system disorder": "Autoimmune",
    "inflammatory disease": "Autoimmune",
    "connective tissue disorder": "Autoimmune",
    "musculoskeletal system disorder": "Bone",
}
UNCLASSIFIED = ("Other", "Unassigned")

# A term is vague if it has very many subtypes, or many and the name of a class, as "liver disorder" has.
_MOST_SUBTYPES, _MOST_SUBTYPES_OF_CLASS = 220, 30
_CLASS_NAME = re.compile(
    r"^(?:disease|disorder) |^[a-z].*(?:disease|disorders?|neoplasm|cancer|carcinoma|tumor|infections?)$"
)
# A subtype whose name adds only such words to its parent's is the same indication.
_QUALIFIER = re.compile(
    r"\w?\d+\w*|\w|type|acute|chronic|severe|mild|moderate|active|advanced|primary|idiopathic|familial|hereditary|"
    r"autosomal|dominant|recessive|linked|adult|childhood|juvenile|pediatric|infantile|early|late|onset|classic|"
    r"recurrent|refractory|relapsed|metastatic|malignant|stage|persistent|generalized|patient|disease|syndrome|"
    r"infection|infectious|with|in|to|related|susceptibility"
)
# As in "myositis disease".
_NEEDLESS_ENDING = re.compile(r"(?:(?<=itis)|(?<=osis)|(?<=emia)) (?:disease|disorder)$")
_SOLID = re.compile("cancer|carcinoma")
_ABBREVIATION = re.compile(r"\S*[A-Z]\S*[A-Z0-9]\S*|\S{1,4}")
_SHORTEST_SAFE_ABBREVIATION = 4
_MOST_SYNONYMS = 20
# A weaker likeness of names gives more wrong groups than right ones.
_LEAST_LIKENESS = 0.4


@dataclass(slots=True)
class Disease:
    name: str
    group: str
    area: str
    role: Role = Role.DISEASE
    # Whether it is a row of diseases.csv.
    is_curated: bool = False
    synonyms: list[str] = field(default_factory=list)
    # The diseases of which it is a subtype, each with its number of steps away.
    parents: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Sense:
    """What a phrase stands for."""

    disease: str
    role: Role
    is_organ: bool = False


@dataclass(frozen=True)
class _Term:
    label: str
    synonyms: list[str]
    # By label, with the number of steps.
    ancestors: dict[str, int]


class Vocabulary:
    def __init__(self) -> None:
        self.diseases: dict[str, Disease] = {}
        # By plain spelling: the phrases that are looked for in running text.
        self.phrases: dict[str, Sense] = {}
        # By word set: the same, and abbreviations that are safe only when they stand alone.
        self.whole_names: dict[str, Sense] = {}
        self._organs: dict[str, Sense] = {}
        types = disease_types()
        self._area_of_group = {row["disease_group"]: row["usual_therapeutic_area"] for row in types}
        for row in types:
            name = row["disease_type"]
            self.diseases[name] = Disease(name, row["disease_group"], row["usual_therapeutic_area"], is_curated=True)
        terms = _mondo_terms()
        claimed, with_subtypes = self._add_rows(terms)
        self._rows = {
            key: sense for key, sense in self.whole_names.items() if sense.disease and sense.role != Role.VAGUE
        }
        self._add_names_and_parents(terms, self._add_terms(terms, claimed, with_subtypes))

    def _add_rows(self, terms: dict[str, _Term]) -> tuple[dict[str, Sense], dict[str, Sense]]:
        """Add diseases.csv. Gives the terms that its rows stand for, and those whose subtypes they take too."""
        labels = {name.casefold(): term.label for term in reversed(terms.values()) for name in term.synonyms}
        labels |= {label.casefold(): label for label in terms}
        claimed: dict[str, Sense] = {}
        with_subtypes: dict[str, Sense] = {}
        for row in csv.DictReader(files(__package__).joinpath("diseases.csv").read_text("utf-8").splitlines()):
            name, sense = row["disease"], Sense(row["disease"], Role(row["role"]))
            if row["group"]:
                self.diseases[name] = Disease(name, row["group"], self._area_of_group[row["group"]], is_curated=True)
            # A cancer's own name, such as "Breast", may be no more than an organ.
            own_name = [] if not name or row["organs"] or sense.role == Role.VAGUE else [name]
            for entry in [*row["names"].split("|"), *own_name]:
                text = entry.rstrip("*!")
                self._add_name(text, sense, is_safe=not entry.endswith("!"))
                if name:
                    self.diseases[name].synonyms.append(text)
                if not _ABBREVIATION.fullmatch(text) or text.islower():
                    if label := labels.get(text.casefold()):
                        claimed.setdefault(label, sense)
                    if entry.endswith("*"):
                        with_subtypes.setdefault(labels[text.casefold()], sense)
            for organ in filter(None, row["organs"].split("|")):
                self.phrases[plain(organ)] = Sense(name, sense.role, is_organ=True)
                self._organs[f" {plain(organ)} "] = sense
            for parent in filter(None, row["part_of"].split("|")):
                self.diseases[name].parents[parent] = 1
            if name and self.diseases[name].role == Role.DISEASE:
                self.diseases[name].role = sense.role
        return claimed, with_subtypes

    def _add_terms(
        self, terms: dict[str, _Term], claimed: dict[str, Sense], with_subtypes: dict[str, Sense]
    ) -> dict[str, Sense]:
        """What each term stands for: a row, its parent or a disease of its own."""
        subtype_count = Counter(label for term in terms.values() for label in term.ancestors)
        rank = {label: place for place, label in enumerate(with_subtypes)}
        senses: dict[str, Sense] = {}
        for label, term in terms.items():
            rows = [above for above in term.ancestors if above in rank and _is_true_subtype(term, terms[above])]
            phrase = plain(label)
            senses[label] = (
                claimed.get(label)
                or self.whole_names.get(word_set(phrase))
                or (with_subtypes[min(rows, key=rank.__getitem__)] if rows else None)
                or self._rows.get(word_set(without_qualifiers(phrase)))
                or self._cancer_of_organ(term)
                or _sense_of_parent(term, senses)
                or self._add_term(term, subtype_count[label])
            )
        return senses

    def _cancer_of_organ(self, term: _Term) -> Sense | None:
        """MONDO has a "rectal neoplasm" above its "rectal cancer", and trials mean the same by both."""
        if "neoplasm" not in term.ancestors or "benign neoplasm" in term.ancestors:
            return None
        label = f" {plain(term.label)} "
        return next((sense for organ, sense in self._organs.items() if organ in label and _SOLID.search(label)), None)

    def _add_term(self, term: _Term, subtype_count: int) -> Sense:
        group = next((g for above, g in _GROUP_OF_TERM.items() if above in term.ancestors or above == term.label), "")
        label = _NEEDLESS_ENDING.sub("", term.label)
        is_vague = subtype_count > (_MOST_SUBTYPES_OF_CLASS if _CLASS_NAME.search(label) else _MOST_SUBTYPES)
        # A carcinoma without a site is only a kind of tissue.
        is_vague |= "carcinoma" in term.label and "disease by body system or component" not in term.ancestors
        is_hereditary = "hereditary disease" in term.ancestors
        group = group or ("Metabolic" if is_hereditary else "")
        place = (group, self._area_of_group[group]) if group else UNCLASSIFIED
        name = title_case(label)
        disease = Disease(name, *place, Role.VAGUE if is_vague else Role.HEREDITARY if is_hereditary else Role.DISEASE)
        return Sense(name, self.diseases.setdefault(name, disease).role)

    def _add_names_and_parents(self, terms: dict[str, _Term], senses: dict[str, Sense]) -> None:
        for label in terms:
            for name in dict.fromkeys([label, _NEEDLESS_ENDING.sub("", label)]):
                self._add_name(name, senses[label], is_safe=not _ABBREVIATION.fullmatch(name) or name.islower())
        meanings = defaultdict(set)
        for label, term in terms.items():
            for synonym in term.synonyms:
                if not _ABBREVIATION.fullmatch(synonym):
                    self._add_name(synonym, senses[label], is_safe=True, is_loose=True)
                elif len(synonym) >= _SHORTEST_SAFE_ABBREVIATION:
                    meanings[synonym].add(senses[label])
        for abbreviation, meant in meanings.items():
            if len(meant) == 1:
                self._add_name(abbreviation, meant.pop(), is_safe=False)
        seen = set()
        for label, term in terms.items():
            disease = self.diseases.get(senses[label].disease)
            # The broadest of a disease's terms gives its place in the hierarchy.
            if disease and disease.name not in seen:
                seen.add(disease.name)
                disease.synonyms += sorted([label, *term.synonyms], key=len)
                for above, steps in term.ancestors.items():
                    parent = senses[above].disease if above in senses else ""
                    if parent and parent != disease.name and self._may_be_parent(parent):
                        disease.parents[parent] = min(steps, disease.parents.get(parent, steps))

    def _may_be_parent(self, name: str) -> bool:
        return not self.diseases[name].is_curated or self.diseases[name].role == Role.VAGUE

    def _add_name(self, text: str, sense: Sense, is_safe: bool, is_loose: bool = False) -> None:
        """The first claim on a name holds. One that is not safe would be misread in running text.

        A loose one yields to a row that it names: MONDO calls a heart failure "primary pulmonary hypertension".
        """
        phrase = plain(text)
        key = word_set(phrase)
        if is_loose and key not in self.whole_names:
            sense = self._rows.get(word_set(without_qualifiers(phrase)), sense)
        sense = self.whole_names.setdefault(key, sense)
        if is_safe and phrase:
            self.phrases.setdefault(phrase, sense)


def _mondo_terms() -> dict[str, _Term]:
    """Human diseases by label, each after its ancestors."""
    from cellxgene_ontology_guide.supported_versions import CXGSchema, clear_ontology_file_cache

    entries = CXGSchema().ontology("MONDO")
    clear_ontology_file_cache()
    terms = [
        _Term(
            entry["label"],
            entry.get("synonyms", []),
            {entries[above]["label"]: steps for above, steps in entry["ancestors"].items()},
        )
        for entry in entries.values()
        if not entry["deprecated"]
    ]
    human = [term for term in terms if "human disease" in term.ancestors]
    return {term.label: term for term in sorted(human, key=lambda term: (len(term.ancestors), term.label))}


def _is_true_subtype(term: _Term, above: _Term) -> bool:
    """MONDO files a syndrome under each of its features, and a benign tumour beside the cancers of its organ."""
    if above.label == "lysosomal storage disease" or (above.label in term.label and "benign" not in term.label):
        return True
    return not any(
        kind in term.ancestors and kind not in above.ancestors
        for kind in ("syndromic disease", "benign neoplasm", "hereditary neoplastic syndrome")
    )


def _sense_of_parent(term: _Term, senses: dict[str, Sense]) -> Sense | None:
    own = set(plain(term.label).split())
    for parent in (label for label, steps in term.ancestors.items() if steps == 1 and label in senses):
        added = own.symmetric_difference(plain(parent).split())
        if senses[parent].role not in (Role.VAGUE, Role.NO_DISEASE) and all(map(is_qualifier, added)):
            return senses[parent]
    return None


@cache
def is_qualifier(word: str) -> bool:
    return bool(_QUALIFIER.fullmatch(word))


def without_qualifiers(plain_text: str) -> str:
    return " ".join(word for word in plain_text.split() if not is_qualifier(word) or word in ("disease", "infection"))


def title_case(name: str) -> str:
    """
    >>> title_case("IgG4-related disease of the kidney")
    'IgG4-Related Disease of the Kidney'
    """
    return re.sub(r"(?<![\w'’])(?!(?:of|the|and|or|with|in|to|due)\b)[a-z](?=[a-z]*\b)", lambda m: m[0].upper(), name)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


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


def role_of(name: str) -> Role:
    disease = vocabulary().diseases.get(name)
    return disease.role if disease else Role.DISEASE


def specific(diseases: Iterable[str]) -> set[str]:
    return {name for name in diseases if role_of(name) != Role.VAGUE}


def is_cancer(name: str) -> bool:
    return group_and_area(name)[0] in ("Solid tumours", "Blood cancers")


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


def is_covered_by(studied: str, approved: str) -> bool:
    """Whether an approval in one disease is the outcome of trials in another: the same, a broader one or a subtype."""
    is_subtype = parents_of(studied).get(approved) == 1 and approved != SUPPORTIVE_CARE
    return studied == approved or studied in parents_of(approved) or is_subtype


def narrowed(diseases: Collection[str]) -> list[str]:
    """Without those of which another is a subtype."""
    broader = {parent for disease in diseases for parent in parents_of(disease)}
    return [disease for disease in diseases if disease not in broader]
