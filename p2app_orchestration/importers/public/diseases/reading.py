"""Tells the diseases that a text is about from those that are only their setting."""

import re
from functools import lru_cache

from p2app_orchestration.importers.public.diseases.areas import group_and_area, is_cancer
from p2app_orchestration.importers.public.diseases.disease import (
    KIDNEY_DISEASE,
    SUPPORTIVE_CARE,
    UNSPECIFIED_CANCER,
    Role,
    Sense,
)
from p2app_orchestration.importers.public.diseases.hierarchy import parents_of
from p2app_orchestration.importers.public.diseases.mentions import Mention, Phrases, mentions_in
from p2app_orchestration.importers.public.diseases.spelling import plain, word_set
from p2app_orchestration.importers.public.diseases.vocabulary import vocabulary

# The patterns of this module read text as `plain` spells it.
_PEOPLE = r"(?:patient|adult|subject|participant|people|person|individual|children|adolescent|women|men|those)"
_IS_A_CAUSE = re.compile(r"(?: \w{1,4})? (?:associated|related|induced|positive|infected)\b(?! (?:with|to|by)\b)")
_SETTING = re.compile(
    rf"\b(?:(?:in|for|among|of) (?:\w+ ){{0,12}}?(?:{_PEOPLE}|recipient|male|female)\b|in|associated with|due to|"
    r"caused by|secondary to|related to|after|following|undergoing|receiving|during|with(?! or without)|who|whose)\b"
)
# Within a description of the patients, these begin their history or their other illnesses.
_BACKGROUND = re.compile(
    r"\b(?:who (?:have|had|has|are|were|do|did)|whose|previously(?! (?:un)?treated patient)|prior|history|"
    r"at (?:\w+ )?risk|with or without|in presence|(?:after|following)(?: \w+){3})\b"
)
_NEW_PURPOSE = re.compile(
    r"\b(?:treatment|prevention|prophylaxis|management|improvement|relief|eradication) of\b"
    r"(?! (?:\w+ )?choice)|\bindicated\b"
)
_PEOPLE_FOLLOW = re.compile(rf" {_PEOPLE}\b")
_IN_PEOPLE = re.compile(rf"(?:^|indicated )in (?:\w+ ){{0,3}}{_PEOPLE} with (?:\w+ ){{0,4}}$")
_RISK_FACTORS = re.compile(r"\b(?:risk factor|comorbid\w*|co morbid\w*)\b")
# "To reduce the renal toxicity of cisplatin in patients with ovarian cancer", whatever the harm is called.
_UNNAMED_HARM = re.compile(
    r"(?<!dose )\b(?:prevent\w*|prophylaxis|reduc(?:e|ing|tion)|decreas(?:e|ing)|reliev\w+) "
    r"(?:(?!recurr|relaps|progress|metasta|death|resistan|risk|dose|disease|psa|in )\w+ ){1,12}"
    rf"in (?:\w+ ){{0,3}}{_PEOPLE} (?:with|receiving|undergoing) "
)
_CAUSED_BY = re.compile(r"(?:due to|caused by|causally related to) (?:\w+ ){0,3}$")
_RELIEF = re.compile(r"\b(?:reduc|lower|prevent|reliev|treatment of|management of)")


def treated_in(text: str, more: Phrases | None = None) -> list[str]:
    """The diseases that a plain sentence is about, without those that are the setting or the patients' background.

    >>> treated_in(plain("Anaemia in adults with chronic kidney disease"))
    ['Anemia']
    """
    treated: list[Mention] = []
    lead: list[Mention] = []
    for mention in mentions_in(text, more):
        # The first diseases after a statement of purpose lead, and those after them may be their setting.
        since = lead[-1].end if lead else 0
        purpose = max((match.end() for match in _NEW_PURPOSE.finditer(text, since, mention.start)), default=0)
        if _RISK_FACTORS.search(text, max(purpose, since), mention.start) and not purpose:
            continue
        if purpose and not _is_part_of_history(text, since, purpose):
            lead = []
        if _IS_A_CAUSE.match(text, mention.end) and mention.role != Role.VAGUE and mentions_in(text[mention.end :]):
            continue
        if is_cancer(mention.disease) and not treated and _UNNAMED_HARM.search(text, 0, mention.start):
            mention = mention._replace(disease=SUPPORTIVE_CARE, role=Role.COMPLICATION)
        firm = [other for other in lead if other.role != Role.VAGUE]
        if not firm or not (_SETTING.search(text, since, mention.start) or _PEOPLE_FOLLOW.match(text, mention.end)):
            if _is_side_effect(mention) and _RELIEF.search(text, since, mention.start):
                # "In men with prostate cancer it lowers the risk of fractures" names its setting first.
                treated = [
                    other
                    for other in treated
                    if not _IN_PEOPLE.search(text, 0, other.start) or _lies_behind(other, mention)
                ]
            lead.append(mention)
            treated.append(mention)
        elif not _BACKGROUND.search(text, since, mention.start) and (
            any(_lies_behind(mention, other) for other in firm) or _is_its_germ(mention, text[since : mention.start])
        ):
            lead = [mention]
            treated.append(mention)
    if any(_is_side_effect(mention) for mention in treated[:1]):
        treated = [mention for mention in treated if not is_cancer(mention.disease) or _is_listed(text, mention)]
    return list(dict.fromkeys(mention.disease for mention in treated))


def _is_part_of_history(text: str, start: int, purpose: int) -> bool:
    """As in "who have had prior treatment of ...", or "is not indicated"."""
    return bool(re.search(r"\b(?:prior|previous|after|following|not) (?:\w+ ){0,1}\w+(?: of)?$", text[start:purpose]))


def _is_listed(text: str, mention: Mention) -> bool:
    """Whether a cancer has a statement of purpose to itself, in a label that treats side effects too."""
    before = text[max(mention.start - 70, 0) : mention.start]
    purposes = list(_NEW_PURPOSE.finditer(before))
    return bool(purposes) and not any(map(_is_side_effect, mentions_in(before[purposes[-1].end() :])))


def _is_side_effect(mention: Mention) -> bool:
    return mention.role in (Role.SYMPTOM, Role.COMPLICATION)


def _is_its_germ(mention: Mention, before: str) -> bool:
    """As in "gastroenteritis due to rotavirus"."""
    return bool(_CAUSED_BY.search(before)) and group_and_area(mention.disease)[1] == "Infectious Disease"


def _lies_behind(setting: Mention, treated: Mention) -> bool:
    """Whether treating one disease in patients who have another is a treatment of that other."""
    if treated.disease in parents_of(setting.disease):
        return True
    if is_cancer(setting.disease):
        return is_cancer(treated.disease)
    if setting.disease == KIDNEY_DISEASE:
        # Its patients are treated for much, such as itching, that leaves the kidneys as they are.
        return group_and_area(treated.disease)[0] == "Renal" and treated.role == Role.SYMPTOM
    is_blood_disease = group_and_area(setting.disease)[0] == group_and_area(treated.disease)[0] == "Haematology"
    if _is_side_effect(setting) and not _is_side_effect(treated):
        return False
    return treated.role == Role.SYMPTOM or is_blood_disease or setting.role == Role.HEREDITARY


def disease_named(text: str) -> Sense | None:
    """What a plain text stands for, if all of it is one name, in any word order."""
    return vocabulary().whole_names.get(word_set(text))


@lru_cache(maxsize=1 << 18)
def _diseases_in(text: str) -> frozenset[str]:
    spelled = plain(text)
    if sense := disease_named(spelled):
        return frozenset(filter(None, [sense.disease]))
    found = treated_in(spelled)
    if "," in text and not re.search(r"\b(?:and|or|with|in)\b", spelled):
        # An inverted heading with a stage or the like: "Hypertension, Pulmonary, Severe".
        parts = [plain(part) for part in text.split(",")]
        if sense := disease_named(" ".join(parts[:2])):
            return frozenset(filter(None, [sense.disease]))
        found = found or treated_in(" ".join(reversed(parts)))
    return frozenset(found or ([UNSPECIFIED_CANCER] if re.search(r"carcinoma|blastoma", spelled) else []))


def diseases_in(*texts: str) -> set[str]:
    """The diseases that short texts, such as conditions, are about.

    >>> diseases_in("Carcinoma, Non-Small-Cell Lung")
    {'Lung, Non-Small Cell'}
    """
    return {disease for text in texts for disease in _diseases_in(text)}
