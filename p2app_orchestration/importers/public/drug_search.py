"""Finds drugs in free text: by a dictionary's names, or by the shape of a name, whatever became of the drug."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, Implementation

from p2app_orchestration.importers.public import drug_words
from p2app_orchestration.importers.public.drug_words import (
    FILLER,
    FORMS,
    PRODUCTS,
    codes_in,
    has_stem,
    is_coined,
    is_english,
    is_placebo,
    name_key,
)
from p2app_orchestration.importers.public.words import words
from p2app_orchestration.tables.reader.spelling import plain_characters

Drugs = tuple[str, ...]

REMARK = re.compile(r"[(\[]([^()\[\]]*)[)\]]?")
_JOINERS = re.compile(r"[+;&/:]|,(?!\d{3}\b)|\b(?:and|plus|with|or|then|followed by|versus|vs(?![- ]?\d{3}))\b")
_ADDS = re.compile(r"\+|\b(?:plus|with|then|followed by)\b")
_STANDS_IN = re.compile(r"placebos? (?:for|to|of|match)|matching placebos? \w")
# A dose or a trade mark that was typed without its space.
_RUN_ON = re.compile(r"(?<=[a-z]{8})(?=\d)|(?<=[a-z]{3})TM\b")
# As in "A/Indonesia/05/2005".
_STRAIN = re.compile(r"\b[ab]/[a-z ]{4,}/[\w/]+")
_AFTER_TARGET = re.compile(r"(?:receptor|inhibitor|analog|analogue|agonist|antagonist)s?|resistant|refractory")
_HYPHENATED = re.compile(r"[a-z\d]+(?:-[a-z\d]+)+")
# A drug in a carrier or with a radioactive label is developed, and approved, apart from the plain one.
_CARRIERS = {
    "liposomal": re.compile(r"\b(?:nano)?liposom"),
    "nab": re.compile(r"\bnab\b|(?:albumin|protein).(?:bound|stabili)"),
    "pegylated": re.compile(r"\bpeg(?:ylated)?\b(?!.?\d)"),
    "radiolabelled": re.compile(
        r"\b(?:(?:177|90|131|225|212|227|89|111|124) ?-?(?:lu|y|i|ac|pb|th|zr|in)|(?:lu|y|i|ac|pb|th|zr|in) ?-?"
        r"(?:177|90|131|225|212|227|89|111|124))\b|\b(?:lutetium|yttrium|actinium)\b"
    ),
}
_ANY_CARRIER = re.compile("|".join(pattern.pattern for pattern in _CARRIERS.values()))
_LONGEST_DESCRIPTION = 7
_LETTERED = frozenset({"vitamin", "hepatitis", "meningococcal", "toxin"})
_GIVING_CELLS = ("therapy", "transplant", "transplantation")
# Arms are lettered from A, and M, P, Q, T and V number months, periods, schedules, times and visits.
_SHORT_CODE = re.compile(r"[f-lnorsuw-z] ?\d")


class DrugSearch:
    def __init__(self, known: Mapping[str, Drugs]) -> None:
        """`known` gives the drugs that each name stands for, by its key: none for a regimen."""
        self.known = known
        # How each company code was first spelled.
        self.code_spellings: dict[str, str] = {}
        self._keys = [key for key, drugs in known.items() if drugs]
        self._automaton = AhoCorasick(self._keys, store_patterns=False, implementation=Implementation.ContiguousNFA)
        self.find = lru_cache(maxsize=None)(self._find)
        self._in_part = lru_cache(maxsize=1 << 17)(self._find_in_part)

    def _find(self, text: str) -> Drugs:
        """The drugs that an intervention's name holds. "Placebo for X" holds none, and a remark only explains."""
        if (key := name_key(text)) in self.known:
            return self.known[key]
        text = plain_characters(_RUN_ON.sub(" ", text)).lower()
        text = drug_words.DOSE.sub(" ", drug_words.without_fda_letters(_STRAIN.sub(" ", text)))
        outside, remarks = REMARK.sub(" ", text), REMARK.findall(text)
        if any(is_placebo(remark) and not _JOINERS.search(remark) for remark in remarks):
            return ()
        found = self._in_parts(outside)
        if not is_placebo(outside) and not any(is_named for _, is_named in found):
            explained = [item for remark in remarks for item in self._in_parts(remark) if item[1]]
            found = explained or found
        return tuple(dict.fromkeys(drug for drug, _ in found))

    def _in_parts(self, text: str) -> list[tuple[str, bool]]:
        if known := self.known.get(name_key(text)):
            return [(drug, True) for drug in known]
        if is_placebo(text):
            text = "+".join(part for part in _ADDS.split(text) if not _STANDS_IN.search(part))
        found = [item for part in _JOINERS.split(text) if not is_placebo(part) for item in self._in_part(part.strip())]
        # Beside a name, a description is mostly of the same product.
        return [item for item in found if item[1]] or found[:1]

    def _find_in_part(self, text: str) -> list[tuple[str, bool]]:
        """Each drug, and whether it has a name rather than a description. The surest kind of name holds."""
        parts = words(text)
        if not parts or self.known.get("".join(parts)) == ():
            return []
        sure, doubtful = self._mentions(parts)
        # A vaccine is not the antigen or carrier that its description names.
        if "vaccine" in parts and not any("vaccine" in drug or has_stem(drug) for drug in sure + doubtful):
            coded = [
                drug for drug in sure if name_key(drug) not in "".join(parts) or not drug.replace(" ", "").isalpha()
            ]
            sure, doubtful = coded, []
        if sure:
            return [(self._carried(drug, text) if len(sure) == 1 else drug, True) for drug in sure]
        # A second code is mostly another name for the first.
        for key, spelling in codes_in(text):
            self.code_spellings.setdefault(key, spelling)
            return [(drug, True) for drug in self.known.get(key, (key,))]
        if doubtful:
            return [(drug, True) for drug in doubtful]
        name, is_named = _own_name(text, parts)
        return [(drug, is_named) for drug in self.known.get(name_key(name), (name,))] if name else []

    def drug_named(self, name: str) -> str | None:
        """The drug that has just this name, with or without its salt."""
        found = self.find(name)
        keys = {name_key(name), name_key(drug_words.plain_drug_name(name))}
        is_whole = len(found) == 1 and (name_key(found[0]) in keys or any(key in self.known for key in keys))
        return found[0] if is_whole else None

    def named_in(self, text: str) -> list[str]:
        """Known and non-proprietary names in running text, in order."""
        sure, doubtful = self._mentions(words(text))
        return sure + doubtful

    def _mentions(self, parts: list[str]) -> tuple[list[str], list[str]]:
        """The longest name wins. Those are doubtful that are also plain words or short, such as "iron" or "IL-2"."""
        place_at = {offset: place for place, offset in enumerate(accumulate(map(len, parts), initial=0))}
        longest: dict[int, tuple[int, Drugs]] = {}
        for number, start, end in self._automaton.find_matches_as_indexes("".join(parts), overlapping=True):
            if start in place_at and end in place_at:
                longest[place_at[start]] = place_at[end], self.known[self._keys[number]]
        sure: list[str] = []
        doubtful: list[str] = []
        end = 0
        for place, word in enumerate(parts):
            if place < end or not (place in longest or has_stem(word)):
                continue
            end, drugs = longest.get(place, (place + 1, (word,)))
            name, following = parts[place:end], parts[end] if end < len(parts) else ""
            is_plain = not any(map(has_stem, name)) and (len("".join(name)) < 5 or all(map(is_english, name)))
            if len(drugs) == 1 and self._is_second_word(drugs[0], following, is_plain):
                end, is_plain = end + 1, False
                drugs = self.known.get(name_key(drugs[0] + following)) or (f"{drugs[0]} {following}",)
            # "Anti-X" and "X receptor" name a target.
            if not _AFTER_TARGET.fullmatch(following) and parts[:place][-1:] != ["anti"]:
                (doubtful if is_plain else sure).extend(drugs)
        return sure, doubtful

    def _is_second_word(self, drug: str, word: str, is_plain: bool) -> bool:
        """Whether the word makes another drug of this one: a conjugate, a prodrug or a variant."""
        if not word or word in FORMS or word in drug.split():
            return False
        if drug.endswith(("mab", "gene", "bart", "tug", "mig", "tide")) and drug_words.is_payload(word):
            return True
        is_unknown = word not in self.known and not has_stem(word)
        if drug_words.is_radical(word) or word == "pegol":
            return is_unknown or is_english(word)
        takes_any = drug in PRODUCTS or (
            drug.endswith("mab") and word.endswith(("in", "ine", "an", "ide", "mod", "ox"))
        )
        return is_unknown and takes_any and is_coined(word)

    def _carried(self, drug: str, text: str) -> str:
        if not _ANY_CARRIER.search(text) or _ANY_CARRIER.search(drug) or self.known.get(name_key(text)):
            return drug
        carrier = next(name for name, pattern in _CARRIERS.items() if pattern.search(text))
        # The name that was matched may have said so already, as a brand does.
        if drug.split()[0] not in words(text) or (carrier == "radiolabelled" and not drug.endswith("mab")):
            return drug
        spellings = (carrier + drug, drug + carrier, carrier[:3] + drug, drug + carrier.replace("somal", "some"))
        return next(
            (self.known[key][0] for key in map(name_key, spellings) if self.known.get(key)), f"{carrier} {drug}"
        )


def has_carrier(name: str) -> bool:
    return bool(_ANY_CARRIER.search(name))


def _own_name(text: str, parts: list[str]) -> tuple[str, bool]:
    """What an intervention that nobody lists is called, and whether that is a name rather than a description."""
    coined = [word for word in parts if is_coined(word)]
    kept = [word for word in parts if word not in FILLER or (len(word) == 1 and not _LETTERED.isdisjoint(parts))]
    if "cell" in kept or "cells" in kept:
        kept = [{"cell": "cells"}.get(word, word) for word in kept if word not in _GIVING_CELLS]
    is_class = any(map(drug_words.is_class, kept))
    if PRODUCTS.intersection(kept) and not is_class:
        is_vague = (len(kept) == 1 and kept != ["insulin"]) or kept == ["stem", "cells"]
        if not (is_vague or drug_words.is_general(" ".join(kept))) and len(kept) <= _LONGEST_DESCRIPTION:
            return " ".join(kept), len(kept) == 2 and kept[1] not in ("vaccine", "cells")
    if _SHORT_CODE.fullmatch(" ".join(kept)):
        return "".join(kept), True
    for compound in _HYPHENATED.findall(text):
        pieces = compound.split("-")
        is_made_up = not any(
            len(piece) > 3 and (not is_coined(piece) and (is_english(piece) or len(piece) > 4)) for piece in pieces
        )
        if is_made_up and not coined and not is_class and len(compound) > 5 and not drug_words.is_general(compound):
            return " ".join(pieces), False
    if coined and (len(coined) == 1 or not is_class):
        place = parts.index(coined[0])
        second = parts[place + 1] if place + 1 < len(parts) else ""
        return f"{coined[0]} {second}" if drug_words.is_radical(second) else coined[0], True
    if is_class:
        return "", False
    plain = drug_words.plain_drug_name(" ".join(word for word in parts if word in FORMS or word in kept)).split()[-2:]
    is_salt = len(plain) == 2 and plain[1] in FORMS and plain[1].endswith(("ate", "ide"))
    if is_salt and plain != ["sodium", "chloride"]:
        return " ".join(plain), True
    kept = [word for word in kept if not word.isdigit()]
    is_substance = 0 < len(kept) <= 2 and drug_words.is_chemical(kept[-1])
    is_rare_word = len(kept) == 1 and len(kept[0]) > 4 and ("®" in text or "™" in text or drug_words.is_rare(kept[0]))
    return (" ".join(kept), True) if is_substance or is_rare_word else ("", False)
