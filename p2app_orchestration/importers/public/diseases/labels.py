"""What a regulator's label approves."""

import html
import re

from p2app_orchestration.importers.public.diseases.disease import IN_CANCER, KIDNEY_DISEASE, NEUROPATHIC_PAIN, PAIN
from p2app_orchestration.importers.public.diseases.hierarchy import narrowed, specific
from p2app_orchestration.importers.public.diseases.mentions import Phrases, mentions_in
from p2app_orchestration.importers.public.diseases.reading import disease_named, treated_in
from p2app_orchestration.importers.public.diseases.spelling import plain

# The EMA's cells lost their line breaks, as in "Breast cancerTaxotere is indicated".
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Za-z])(?<!\bvs)\.(?!\d)|(?<=\b[A-Z])\.(?= [A-Z])|(?<=[a-z)]{3})(?=[A-Z][A-Za-z])|\n\s*(?=[A-Z][a-z]+ )"
)
_LIST_ITEM = re.compile(r"[;•·▪]|\n\s*[-–*]|\[[A-Z]\]|\(\d\)|(?<=[:,])\s*-|\s{2,}(?=[A-Za-z])")
_LIMITATIONS = re.compile(r"limitations? of use.*", re.IGNORECASE | re.DOTALL)
_DIAGNOSTIC = re.compile(
    r"diagnostic (?:use|agent|purpose)|\bimaging\b(?! (?:feature|finding|evidence|criteria))|"
    r"sentinel|intraoperative identification|radionuclide generator|"
    r"tomography|scintigra|contrast agent|visuali[sz]ation|"
    r"(?:for|in) (?:the )?(?:\w+ \w+ )?(?:diagnosis|detection|locali[sz]ation) of|radiolabell?ing",
    re.IGNORECASE,
)
_NO_APPROVAL = re.compile(
    r"\b(?:not (?:be |been )?(?:\w+ly )?(?:indicated|recommended|used|given|intended|studied|established|shown|"
    r"demonstrated|effective|evaluated|investigated|determined|for )|contraindicated|should (?:not|be excluded)|"
    r"(?:no|limited|insufficient) (?:\w+ )?(?:data|experience|evidence)|do(?:es)? not (?:treat|prevent|protect))",
    re.IGNORECASE,
)
# Such a sentence describes the evidence or gives advice.
_REMARK = re.compile(
    r"^\W*(?:for (?:study|further|information|results)|(?:the |this )?(?:indication|approval|efficacy|effectiveness|"
    r"safety|demonstration|clinical benefit)\b|stud(?:y|ies)|clinical (?:trial|stud)|continued approval|see |"
    r"consideration)",
    re.IGNORECASE,
)
_RELATIVE_CLAUSE = re.compile(r"\b(?:who|whom|whose|when|where|which|if|that|but)\b", re.IGNORECASE)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|should|must|may|can|reduces|lowers|improves|includes?d?)\b")
_CONTINUATION = re.compile(r"\W*(?:(?:and|or) )?(?:with|without|who|whose|that|after|following)\b", re.IGNORECASE)
# After "prophylaxis in the following patients:", the items say who is treated, not what.
_PEOPLE_FOLLOW = re.compile(r"following (?:\w+ )?(?:patients|populations|groups):\W*$", re.IGNORECASE)
# A list that lost its bullets, and has only commas between its items.
_BARE_LIST = re.compile(r":\s{2,}")
_BARE_ITEM = re.compile(
    r"(?<!\bsevere), (?!(?:and|or|in|as|including|such|either|with\w*|wh\w+|that|e\.?g|i\.?e|for|to|after)\b)"
    r"(?=(?:[\w-]+ ){3})(?![^()]*\))"
)
# "Pain associated with fibromyalgia" approves no other pain.
_OTHER_PAINS = frozenset({"Fibromyalgia", NEUROPATHIC_PAIN, "Movement Disorders", "Migraine"})
_ORDINARY_PAIN = re.compile(r"arthritis|back pain|musculoskeletal|post-?operative|cancer|acute pain", re.IGNORECASE)
_CHEMOTHERAPY = re.compile(r"chemotherap|anti-?(?:neoplastic|tumou?r|cancer)", re.IGNORECASE)
# Its trials call it diabetic nephropathy.
_OF_DIABETES = re.compile(r"kidney disease[^.;]{0,40}(?:associated|complicated) with type 2 diabetes", re.IGNORECASE)
# It repeats the words before it, and may stand for something else elsewhere.
_ABBREVIATION = re.compile(r"\s?[(\[][a-z]{0,2}[A-Z][\w+-]*[A-Z]s?[)\]]")
_RISK_FACTORS = re.compile(r"risk factor|co-?morbid", re.IGNORECASE)
_PURPOSE = re.compile(r"\b(?:treat|prevent|prophyla|indicated|management)", re.IGNORECASE)
_ASIDE = re.compile(r"\s?\((?:e\.?g|see|such as|except|excluding|for use only|only|limited to)[^()]*\)", re.IGNORECASE)


def approved_in(label: str, more: Phrases | None = None) -> tuple[str, ...]:
    """The diseases that a label says are treated or prevented, in its order.

    >>> approved_in("For type 2 diabetes in adults at risk of stroke. It is not indicated for type 1 diabetes.")
    ('Type 2 Diabetes',)
    """
    text = _ASIDE.sub("", _LIMITATIONS.sub("", html.unescape(label).replace("\r", " ").replace("\xa0", " ")))
    sentences = _SENTENCE_END.split(_ABBREVIATION.sub("", text))
    diseases: list[str] = []
    for sentence in [] if is_diagnostic(sentences[0]) else sentences:
        if not (_REMARK.match(sentence) or is_diagnostic(sentence) or (diseases and _is_commentary(sentence))):
            diseases += [name for item in _items(sentence) for name in _treated(plain(item), more) if specific([name])]
    if _CHEMOTHERAPY.search(text):
        diseases = [IN_CANCER.get(name, name) for name in diseases]
    if KIDNEY_DISEASE in diseases and _OF_DIABETES.search(text):
        diseases.append("Diabetic Complications")
    if not _OTHER_PAINS.isdisjoint(diseases) and not _ORDINARY_PAIN.search(text):
        diseases = [name for name in diseases if name != PAIN]
    return tuple(narrowed(dict.fromkeys(diseases)))


def _treated(item: str, more: Phrases | None) -> list[str]:
    heading = disease_named(item)
    return [heading.disease] if heading and heading.disease and " " in item else treated_in(item, more)


def mentioned_in(label: str) -> set[str]:
    return {mention.disease for mention in mentions_in(plain(label))}


def _is_commentary(sentence: str) -> bool:
    """An indication says "indicated" or has no verb, unlike "Lowering blood pressure reduces the risk of strokes"."""
    main_clause = _RELATIVE_CLAUSE.split(sentence)[0]
    return bool(_VERB.search(main_clause)) and not re.search(r"indicated|\bused\b", sentence, re.IGNORECASE)


def is_diagnostic(label: str) -> bool:
    return bool(_DIAGNOSTIC.search(label)) and not re.search(r"treatment of|to treat", label, re.IGNORECASE)


def _items(sentence: str) -> list[str]:
    """The parts of a sentence that may each approve something. A list of risk factors or exclusions does not."""
    items: list[str] = []
    is_aside = False
    lead, *listed = _BARE_LIST.split(sentence, 1)
    if listed and ";" not in listed[0]:
        sentence = f"{lead}:  {_BARE_ITEM.sub(';', listed[0])}"
    for item in _LIST_ITEM.split(sentence):
        is_aside = is_aside and not _PURPOSE.search(item)
        denial = _NO_APPROVAL.search(item)
        # "... in whom surgery is not indicated" describes the patients of a true indication.
        patients = denial and _RELATIVE_CLAUSE.search(item[: denial.start()])
        if denial and not patients:
            break
        kept = item[: patients.start()] if patients else item
        if items and not is_aside and _CONTINUATION.match(item) and not _PURPOSE.search(item):
            items[-1] += f" {kept}"
        elif not is_aside:
            items.append(kept)
        is_aside = is_aside or bool(_RISK_FACTORS.search(item) or _PEOPLE_FOLLOW.search(item))
    return items
