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
from functools import cache
from importlib.resources import files

from p2app_orchestration.importers.public.diseases.disease import UNCLASSIFIED, Disease, Role, Sense
from p2app_orchestration.importers.public.diseases.mondo import Term, is_true_subtype, mondo_terms
from p2app_orchestration.importers.public.diseases.spelling import (
    is_qualifier,
    plain,
    title_case,
    without_qualifiers,
    word_set,
)
from p2app_orchestration.schema.vocabularies import disease_types

# A term is vague if it has very many subtypes, or many and the name of a class, as "liver disorder" has.
_MOST_SUBTYPES, _MOST_SUBTYPES_OF_CLASS = 220, 30
_CLASS_NAME = re.compile(
    r"^(?:disease|disorder) |^[a-z].*(?:disease|disorders?|neoplasm|cancer|carcinoma|tumor|infections?)$"
)
# As in "myositis disease".
_NEEDLESS_ENDING = re.compile(r"(?:(?<=itis)|(?<=osis)|(?<=emia)) (?:disease|disorder)$")
_SOLID = re.compile("cancer|carcinoma")
_ABBREVIATION = re.compile(r"\S*[A-Z]\S*[A-Z0-9]\S*|\S{1,4}")
_SHORTEST_SAFE_ABBREVIATION = 4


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
        terms = mondo_terms()
        claimed, with_subtypes = self._add_rows(terms)
        self._rows = {
            key: sense for key, sense in self.whole_names.items() if sense.disease and sense.role != Role.VAGUE
        }
        self._add_names_and_parents(terms, self._add_terms(terms, claimed, with_subtypes))

    def _add_rows(self, terms: dict[str, Term]) -> tuple[dict[str, Sense], dict[str, Sense]]:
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
        self, terms: dict[str, Term], claimed: dict[str, Sense], with_subtypes: dict[str, Sense]
    ) -> dict[str, Sense]:
        """What each term stands for: a row, its parent or a disease of its own."""
        subtype_count = Counter(label for term in terms.values() for label in term.ancestors)
        rank = {label: place for place, label in enumerate(with_subtypes)}
        senses: dict[str, Sense] = {}
        for label, term in terms.items():
            rows = [above for above in term.ancestors if above in rank and is_true_subtype(term, terms[above])]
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

    def _cancer_of_organ(self, term: Term) -> Sense | None:
        """MONDO has a "rectal neoplasm" above its "rectal cancer", and trials mean the same by both."""
        if "neoplasm" not in term.ancestors or "benign neoplasm" in term.ancestors:
            return None
        label = f" {plain(term.label)} "
        return next((sense for organ, sense in self._organs.items() if organ in label and _SOLID.search(label)), None)

    def _add_term(self, term: Term, subtype_count: int) -> Sense:
        label = _NEEDLESS_ENDING.sub("", term.label)
        is_vague = subtype_count > (_MOST_SUBTYPES_OF_CLASS if _CLASS_NAME.search(label) else _MOST_SUBTYPES)
        # A carcinoma without a site is only a kind of tissue.
        is_vague |= "carcinoma" in term.label and "disease by body system or component" not in term.ancestors
        is_hereditary = "hereditary disease" in term.ancestors
        group = term.group or ("Metabolic" if is_hereditary else "")
        place = (group, self._area_of_group[group]) if group else UNCLASSIFIED
        name = title_case(label)
        disease = Disease(name, *place, Role.VAGUE if is_vague else Role.HEREDITARY if is_hereditary else Role.DISEASE)
        return Sense(name, self.diseases.setdefault(name, disease).role)

    def _add_names_and_parents(self, terms: dict[str, Term], senses: dict[str, Sense]) -> None:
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


def _sense_of_parent(term: Term, senses: dict[str, Sense]) -> Sense | None:
    own = set(plain(term.label).split())
    for parent in (label for label, steps in term.ancestors.items() if steps == 1 and label in senses):
        added = own.symmetric_difference(plain(parent).split())
        if senses[parent].role not in (Role.VAGUE, Role.NO_DISEASE) and all(map(is_qualifier, added)):
            return senses[parent]
    return None


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()
