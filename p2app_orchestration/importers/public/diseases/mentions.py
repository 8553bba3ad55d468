"""Finds the diseases that a text names and does not deny."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from p2app_orchestration.importers.public.diseases.disease import Role, Sense
from p2app_orchestration.importers.public.diseases.vocabulary import vocabulary

# The patterns of this module read text as `plain` spells it.
_CANCER_FOLLOWS = re.compile(r"(?: (?!(?:with|in|for|from|to|patient) )\w+){0,6}? \w*(?:cancer|carcinoma)\b")
_CANCER_PRECEDES = re.compile(r"(?:cancer|carcinoma) (?:of (?:\w+ ){0,4}|(?!(?:with|in|to|and|or) )\w+ )?$")
_ORGAN_IS_NOT_THE_ORIGIN = re.compile(
    r" (?:metasta\w+ (?!\w*(?:cancer|carcinoma))|metastasis|(?:dys)?function|failure|arter|resection|stimulating|"
    r"dominant|lymph|intraep|spine|limited|only)"
)
_SPREAD_TO = re.compile(r"(?:metasta\w+ (?:\w+ ){0,2}(?:to|in)|secondary(?: \w+){0,3}) $")

_DENIED_BEFORE = re.compile(
    r"\b(?:not (?:have|having|had|due to|associated with|caused by)|without|except(?: for)?|exception of|exclusion of|"
    r"excluding|absence of|free of|no|not|negative for|than)"
    r"(?: (?!(?:in|for|from|with|who|to|treatment)\b)\w+){0,3} $"
)
_DENIED_AFTER = re.compile(r"(?: \w{1,4})? (?:(?:sero)?negative|uninfected|free|naive|like|unrelated)\b")


class Mention(NamedTuple):
    disease: str
    role: Role
    start: int
    end: int


class Phrases:
    """Finds whole phrases in plain text; the longest wins."""

    def __init__(self, senses: Mapping[str, Sense]) -> None:
        self._senses = list(senses.values())
        # Each word has a space of its own on both sides, so that neighbouring phrases can both match.
        spaced = [f" {text.replace(' ', '  ')} " for text in senses]
        self._search = AhoCorasick(spaced, MatchKind.LeftmostLongest, implementation=Implementation.NoncontiguousNFA)

    def find(self, text: str) -> Iterator[tuple[Sense, int, int]]:
        spaced = f" {text.replace(' ', '  ')} "
        for number, start, end in self._search.find_matches_as_indexes(spaced):
            yield (
                self._senses[number],
                start - spaced.count(" ", 0, start) // 2,
                end - 1 - spaced.count(" ", 0, end) // 2,
            )


@cache
def _known_phrases() -> Phrases:
    return Phrases(vocabulary().phrases)


def mentions_in(text: str, more: Phrases | None = None) -> list[Mention]:
    """The diseases that a plain text names and does not deny, in order. `more` are looked for where no other is."""
    found = list(_known_phrases().find(text))
    mentions = [
        Mention(sense.disease, sense.role, start, end)
        for sense, start, end in found
        if sense.disease and (not sense.is_organ or _is_cancer_of_organ(text, start, end, found))
    ]
    for sense, start, end in more.find(text) if more else ():
        if not any(other.start < end and start < other.end and other.role != Role.VAGUE for other in mentions):
            mentions = sorted([*mentions, Mention(sense.disease, sense.role, start, end)], key=lambda m: m.start)
    kept: list[Mention] = []
    denied_until = -1
    for mention in mentions:
        if _is_denied(text, mention) or (denied_until >= 0 and text[denied_until : mention.start] in (" and ", " or ")):
            denied_until = mention.end
        else:
            kept.append(mention)
    return kept


def _is_denied(text: str, mention: Mention) -> bool:
    denial = _DENIED_BEFORE.search(text, max(mention.start - 70, 0), mention.start)
    is_optional = denial and text.endswith(("with or ", "with and ", "whether or "), 0, denial.start())
    return bool((denial and not is_optional) or _DENIED_AFTER.match(text, mention.end))


@cache
def _cancers_of_organs() -> frozenset[str]:
    return frozenset(sense.disease for sense in vocabulary().phrases.values() if sense.is_organ)


def _is_cancer_of_organ(text: str, start: int, end: int, found: list[tuple[Sense, int, int]]) -> bool:
    # In "neuroendocrine tumour of the stomach", the word for cancer is taken by a kind of tissue.
    for sense, left, right in found:
        if sense.role != Role.VAGUE and sense.disease not in _cancers_of_organs():
            text = text[:left] + "_" * (right - left) + text[right:]
    reach = max(start - 80, 0)
    if _ORGAN_IS_NOT_THE_ORIGIN.match(text, end) or _SPREAD_TO.search(text, reach, start):
        return False
    return bool(_CANCER_FOLLOWS.match(text, end) or _CANCER_PRECEDES.search(text, reach, start))
