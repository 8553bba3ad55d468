"""Finds drugs in free text, by known names or by the shape of a non-proprietary name or company code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from p2app_orchestration.importers.public.words import words

_LONGEST_NAME_WORDS = 8

# Salts, esters and dosage forms: with or without them, it is the same drug.
_FORMS = frozenset(
    words(
        "acetate anhydrous besylate bromide calcium camsylate capsule capsules chloride citrate dihydrate "
        "dihydrochloride dimaleate dimesylate diphosphate disodium ditosylate esylate fumarate gluconate hcl hci "
        "hemihydrate hydrate hydrobromide hydrochloride infusion injection lactate malate maleate mesilate mesylate "
        "monohydrate oral pamoate phosphate potassium sodium solution succinate sulfate sulphate tablet tablets "
        "tartrate tosilate tosylate trihydrate"
    )
)
_MINERALS = frozenset({"calcium", "potassium", "sodium", "magnesium", "zinc", "lithium", "ferrous", "ferric"})
# A name made of these alone is a class, a procedure or a part of the design.
_GENERAL_WORDS = _FORMS | frozenset(
    words(
        "a acid active adjuvant agent agents agonist allogeneic analog and antagonist anti antibiotic antibiotics "
        "antibody antigen arm aromatase autologous b based best biological biopsy blood booster brachytherapy c cancer "
        "car care cell cells checkpoint chemo chemoradiation chemoradiotherapy chemotherapy choice cohort combination "
        "combined comparator compound concurrent control conventional cream cycle d daily day days dendritic diet dose "
        "doses drug drugs endocrine escalation expansion experimental extract factor first for formulation gel gene "
        "group growth high hormonal hormone human imaging immune immunotherapy in induction inhibitor inhibitors "
        "intervention intravenous investigational investigator iv level line low maintenance medication medicine mg "
        "monoclonal monotherapy neoadjuvant normal observation of oil or other part patch peptide phase physician "
        "placebo platinum plus postoperative preoperative product protein radiation radiosurgery radiotherapy "
        "recombinant reference regimen release saline single standard study supportive surgery systemic t targeted "
        "taxane taxanes test the therapeutic therapy topical treatment tumor usual vaccination vaccine vaccines "
        "vehicle water week weekly with alone application bid kg m2 ml modified qd screening target"
    )
)
# The WHO's stems for non-proprietary names.
_STEMMED = re.compile(
    r"[a-z]{2,}(?:mab|nib|[aeiou]sib|ciclib|parib|zomib|degib|sertib|coxib|limus|[st]tat|statin|platin|taxel|tecan|"
    r"rubicin|mustine?|[ac]tabine|citabine|rabine|trexed|trexate|lutamide|rozole|estrant|ifene?|relin|relix|domide|"
    r"cept|leucel|vec|gene|rsen|siran|[aeiou]tide|kinra|leukin|stim|poetin|vir|cillin|mycin|micin|oxacin|cycline|"
    r"penem|bactam|fungin|azole|gliptin|gliflozin|glitazone|formin|sartan|pril|olol|dipine|xaban|gatran|grel|grelor|"
    r"parin|entan|ciguat|afil|lukast|milast|terol|onide|[ao]sone|olone|imod|caftor|triptan|gepant|setron|pitant|"
    r"oxetine|apine|idone|azepam|racetam|caine|profen|fenac|dronate|clax|rexant|toran|vaptan|fibran|oquine|fosfamide)"
)
_STEMMED_BUT_NO_DRUG = re.compile(
    r".*(?:peptide|nucleotide|concept|oncogene|transgene|except|intercept|accept|interleukin)$"
)
# The second word of a conjugate or a cell or gene therapy.
_SECOND_WORD = re.compile(r"[a-z]*(?:dotin|tansine|xtecan|vitecan|tesirine|gamicin|leucel|vec|pegol|tox)")
_COMPANY_CODE = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]{2,6}[- ]?\d{3,8}|[A-Z]{2,5}-?\d\d|[A-Z]\d?-?\d{3,})[A-Za-z]?\b")
_DOSE = re.compile(r"\b\d[\d.,]* ?(?:[mµμu]?g|mcg|ml|iu|units?|gy|%|days?|weeks?)(?![a-z])", re.IGNORECASE)
_NOT_A_CODE = re.compile(r"(?:cd|il|covid|nct|hpv|her|day|week|ga|lu|tc|in|zr|cu|ra|f|i|y|c|q\w*|to|at|on)\d+[a-z]?")
_PLACEBO = re.compile(r"placebo|\bdummy|\bsham\b|\bvehicle\b", re.IGNORECASE)
_COMBINES = re.compile(r"[+&]|\b(?:and|plus|with|or|then)\b", re.IGNORECASE)
_JOINERS = re.compile(r"[+,;&/]|\b(?:and|plus|with|or|then)\b", re.IGNORECASE)


def is_placebo(text: str) -> bool:
    return bool(_PLACEBO.search(text))


def plain_drug_name(name: str) -> str:
    """A name without its remarks, salt, dosage form or the FDA's four-letter suffix.

    >>> plain_drug_name("Erlotinib Hydrochloride (oral)"), plain_drug_name("teclistamab-cqyv")
    ('erlotinib', 'teclistamab')
    """
    bare = re.sub(r"(?<=[a-z]{6})-[a-z]{4}$", "", re.sub(r"\(.*?\)|\[.*?\]", " ", name).strip())
    parts = words(bare) or words(name)
    while len(parts) > 1 and parts[-1] in _FORMS and parts[-2] not in _MINERALS:
        parts.pop()
        if len(parts) > 1 and parts[-1] in ("s", "l", "d"):
            parts.pop()  # As in S-malate.
    return " ".join(parts) or name.casefold()


def is_general(name: str) -> bool:
    return _GENERAL_WORDS.issuperset(words(name))


def _is_distinctive(parts: list[str]) -> bool:
    """Short synonyms, such as "CAL", stand for many things."""
    key = "".join(parts)
    if key.isdigit() or all(part in _GENERAL_WORDS or part.isdigit() for part in parts):
        return False
    return len(key) >= 5 or (not key.isalpha() and (len(key) >= 4 or len(parts) > 1))


class DrugNames:
    """Which drug each name stands for. The first claim on a name holds, so add the most trusted source first."""

    def __init__(self) -> None:
        # Keys have no spaces, so that "MK-3475" and "MK3475" are one.
        self._drugs: dict[str, str] = {}
        self._corrections: dict[str, tuple[str, ...]] = {}
        self._found: dict[str, tuple[str, ...]] = {}

    def add(self, name: str, drug: str) -> None:
        parts = words(name)
        if parts and _is_distinctive(parts):
            self._drugs.setdefault("".join(parts), drug)
            self._found.clear()

    def add_drug(self, name: str) -> str:
        """Add a drug unless it is known, and return its name."""
        plain = plain_drug_name(name)
        without_locant = re.sub(r"^\d (?=[a-z]+$)", "", plain)
        drug = self.drug_named(plain) or self.drug_named(name) or self.drug_named(without_locant) or plain
        self.add(plain, drug)
        self.add(name, drug)
        return drug

    def drug_named(self, name: str) -> str | None:
        """The drug that has exactly this name."""
        return self._drugs.get(_key(name))

    def correct(self, text: str, drugs: Iterable[str]) -> None:
        """Say what an intervention's text stands for, or a drug wherever it is found."""
        self._corrections[_key(text)] = tuple(map(self.add_drug, drugs))
        self._found.clear()

    def is_corrected(self, text: str) -> bool:
        return _key(text) in self._corrections

    def corrected(self, *drugs: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(meant for drug in drugs for meant in self._corrections.get(_key(drug), [drug])))

    def find(self, text: str) -> tuple[str, ...]:
        """The drugs that an intervention's name holds. "Placebo for X" holds none."""
        if text not in self._found:
            self._found[text] = self.corrected(text) if self.is_corrected(text) else self.corrected(*self._find(text))
        return self._found[text]

    def _find(self, text: str) -> list[str]:
        if whole := self.drug_named(text):
            return [whole]
        parts = _JOINERS.split(text)
        if is_placebo(text):
            return [drug for part in parts if not is_placebo(part) for drug in self.find(part)]
        return self.named_in(text) + [drug for part in parts if not self.named_in(part) for drug in self._coded(part)]

    def named_in(self, text: str) -> list[str]:
        """Known or non-proprietary names in running text, in order; the longest name wins."""
        parts = words(text)
        drugs, place = [], 0
        while place < len(parts):
            drug, length = self._name_at(parts[place : place + _LONGEST_NAME_WORDS])
            if drug is not None:
                drugs.append(drug)
            place += length
        return drugs

    def _name_at(self, parts: list[str]) -> tuple[str | None, int]:
        drug, length, key = None, 1, ""
        for count, part in enumerate(parts, 1):
            key += part
            if key in self._drugs:
                drug, length = self._drugs[key], count
        if length == 1 and _STEMMED.fullmatch(parts[0]) and not _STEMMED_BUT_NO_DRUG.match(parts[0]):
            if len(parts) > 1 and parts[0].endswith(("mab", "gene")) and _SECOND_WORD.fullmatch(parts[1]):
                return f"{parts[0]} {parts[1]}", 2
            return parts[0] if drug is None else drug, 1
        return drug, length

    def _coded(self, text: str) -> list[str]:
        """The first company code: a second one is mostly another name for it."""
        for match in _COMPANY_CODE.finditer(_DOSE.sub(" ", text)):
            parts = words(match[1])
            key = "".join(parts)
            is_word_and_number = " " in match[1] and not match[1].isupper()
            if not (is_word_and_number or parts[0] in _GENERAL_WORDS or _NOT_A_CODE.fullmatch(key)):
                return [self._drugs.get(key, key)]
        return []

    def learn(self, interventions: Iterable[tuple[str, ...]]) -> None:
        """Join company codes to drugs, from "CK-301 (cosibelimab)" or an intervention's name and other names."""
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for name, *other_names in interventions:
            aliases = [*re.split(r"[()]", name), *other_names]
            if len(aliases) > 1 and not is_placebo(name) and not any(map(_COMBINES.search, [name, *other_names])):
                named = {alias: self.named_in(alias) for alias in aliases}
                if len(drugs := set().union(*named.values())) == 1:
                    for company_code in (code for alias in aliases if not named[alias] for code in self._coded(alias)):
                        votes[company_code].update(drugs)
        for company_code, counts in votes.items():
            # A code that is listed with several drugs is their partner, not another name for them.
            drug, count = counts.most_common(1)[0]
            if count > counts.total() / 2:
                self.add(company_code, drug)


def _key(name: str) -> str:
    return "".join(words(name))


def own_name(text: str, title: str) -> str | None:
    """An unknown intervention's name, if a word or two are left without doses and general words.

    The trial's title must have them too, and not as an acronym, which is mostly a regimen's.
    """
    text = _DOSE.sub(" ", text)
    if is_placebo(text) or _COMBINES.search(text):
        return None
    parts = [part for part in plain_drug_name(text).split() if part not in _GENERAL_WORDS]
    if not 0 < len(parts) <= 2 or not _is_distinctive(parts):
        return None
    found = re.search(r"\b" + r"\W+".join(parts) + r"\b", title, re.IGNORECASE)
    return " ".join(parts) if found and not re.search(r"[A-Z]{5}", found[0]) else None
