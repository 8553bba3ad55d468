"""What a word in an intervention's name is: a salt, a dose, a non-proprietary name, a company code or plain English."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files

from spellchecker import SpellChecker

from p2app_orchestration.importers.public.words import words

_LISTS = {
    name: frozenset(text.split())
    for name, text in tomllib.loads(files(__package__).joinpath("drug_words.toml").read_text(encoding="utf-8")).items()
}
FORMS, PRODUCTS, UNSAID_RADICALS = _LISTS["forms"], _LISTS["products"], _LISTS["unsaid_radicals"]
FILLER = FORMS | _LISTS["filler"]
GENERAL = FILLER | _LISTS["classes"] | _LISTS["vague"]

_STEMMED = re.compile(rf"[a-z]{{2,}}(?:{'|'.join(sorted(_LISTS['stems']))})")
_STEMMED_BUT_NO_DRUG = re.compile(
    r".*(?:peptide|nucleotide|concept|oncogene|transgene|except|intercept|accept|interleukin|cholesterol|thermostat|"
    r"gonadotropin|bromide|globulin|tubulin)$|(?:anti|multi)gene"
)
# The payload of a conjugate, or the second word of a cell or gene therapy.
_PAYLOAD = re.compile(
    r"[a-z]*(?:dotin|tansine|(?<![np]o)tecan|[st]irine|gamicin|mazine|locan|xetan|tox|cel|vec|pegol|fusp|(?<!glo)bulin)"
    r"|dm[14]|mma[ef]|dxd|sn38|ir700|irdye800\w*|adc|conjugate|immunoconjugate"
)
# A group that makes a prodrug, or a variant of a protein.
_RADICAL = re.compile(
    r"[a-z]{2,}(?:[xb]il|[mfrt]il|enamide|lidex|xilate|butate|pesuccinate|bunod|furoate|elaidate)|alfa|beta|gamma|"
    r"m?ethyl|isopropyl|furoate|bunod"
)
_JARGON = re.compile(
    r"(?:intra|trans|sub|peri|pre|post|non|neo|multi|immuno|chemo|radio|anti|auto|allo|myelo|micro|nano|endo|oro|bio)"
    r"\w*(?:al|ar|ic|ry|nt|ics|nts|als)$|.*(?:ous|ed|ing|tion|ive|ly|ity|cytes?|cytic|therapy|therapies|valent|genic|"
    r"geneic|coccal|viral|virus|specific|clonal|somal|somes?|particles?|spheres?|biotics?|ectomy|scopy|graphy|pheresis|"
    r"omas?|emia|itis|osis|lytic|chymal|poietic|similar|able|wise|kinetics?|"
    r"dynamics?|tope|markers?|omics?|ergic|oids?)$"
)
_REGIMEN = re.compile(
    r"\w?(?:fo[lf][fol]\w+|xel(?:ox|iri)\w?|cap(?:e?ox|iri)|gemox|gemcis|nalirifox|flot|mvac)\d*|r?(?:chop|epoch|dhap)|"
    r"beacopp|hypercvad|hipec|pipac|haart"
)
_CHEMICAL = re.compile(r"\w{3,}(?:ine?|ium|ol|one|ate|ide|ase|ose|gen)|iron|zinc|xenon|copper|ferric|ferrous")
# Uses in the word list. Drugs that have entered the language, such as the oldest painkillers, are below the last.
_KNOWN_WORD, _RARE_WORD, _EVERYDAY_WORD = 1, 200, 6000

DOSE = re.compile(
    r"(?<![a-z\d])(?<![a-z]-)\d[\d.,]*(?:(?:-| ?(?:[/x×]|to) ?)\d[\d.,^]*)*[ -]?"
    r"(?:[mµμun]?g|mgs|mcg|ml|m?iu|u|units?|gy|%|(?:milli|micro)?grams?|"
    r"mmol|[mg]bq|mci|ppm|days?|weeks?|months?|hours?)"
    r"(?![a-z])(?: ?/ ?(?:kg|m2|m²|ml|day|d|h)\b)*"
)
_CODE = re.compile(
    r"(?<![a-z\d])(?P<letters>[a-z]{1,7}(?:-[a-z]{1,3}(?=\d))?)(?P<gap>[- ]?)"
    r"(?P<digits>\d{1,2}[-.]\d{3,5}|\d{2,3},\d{3}|\d{1,9})(?:[a-z]|(?P<tail>[a-z]{2,3}|[a-z]\d{1,3}))?(?![a-z\d])"
)
# Targets, isotopes, viruses and schedules look like codes.
_NOT_A_CODE = re.compile(
    r"(?:anti|rh?|h)?(?:cd\d{1,3}|(?:il|ccr|cxcr|tlr|fgfr?|vegfr?|igf|her|erbb|pdl?|ctla|lag|tim|muc|cox|pde)\d\d?)"
    r"|(?:cdk|glp|dpp|sglt|ror|lmp|ph|covid|cov|sarscov|hpv|hiv|hsv|pcv|ppv|ppsv|aav|ad|omega|type)\d\d?|h\dn\d|w135"
    r"|ac225|at211|c1[134]|cu6[47]|f18|ga6[78]|ho166|i1[23]\d|in111|lu177|n13|o15|p32|p53|pb2[01]\d|ra22\d|re18\d"
    r"|sm153|tc99|y90|zr89|(?:hla[ab]?|nct|peg|fec)\d+|u[1-5]00|mf59|as0\d|(?:gy|wk|no|nr|vs|[dqwx])\d\d?|[a-z]\d"
)
# Many companies have two initials, and give their first product one of these numbers.
_REUSED_CODE = re.compile(r"[a-z]{1,2}(?:0+\d|0?10|10+[0-3]|[23]0[12])")
_FORMULA = re.compile(r"\d-[(\[{]|yl[)\]}]|yl-\d")
_LONGEST_FORMULA_WORDS = 8
# By the WHO's stems for contrast media, or by an isotope that only shows where it is.
_IMAGING_AGENT = re.compile(
    r"^(?:gado[a-z]{4}|io[b-z][a-z]{2,}(?:ol|ide)$|florbeta|flortau|flutemet|perflu[tb])|technetium|"
    r"\b(?:f ?18|18 ?f|c ?11|11 ?c|ga ?68|68 ?ga|tc ?99m?|99m ?tc|i ?123|123 ?i|zr ?89|89 ?zr|cu ?64|64 ?cu)\b"
)
_PLACEBO = re.compile(r"placebo|\bdummy|\bsham\b|\bvehicle\b", re.IGNORECASE)
# The FDA adds three or four letters to the name of a biological.
_FDA_PREFIX = re.compile(r"\b(?:ado|fam|tbo|ziv)-(?=[a-z]{7})")
_FDA_SUFFIX = re.compile(r"(?:(?<=[a-z]{6})|(?<=alfa)|(?<=pegol)|(?<=\))|(?<=-2[ab]))-(?!alfa|beta)([a-z]{4})(?![\w-])")


@cache
def _english() -> Mapping[str, int]:
    return SpellChecker().word_frequency.dictionary


def is_english(word: str) -> bool:
    return _english().get(word, 0) >= _KNOWN_WORD


def is_rare(word: str) -> bool:
    """A word that could be a brand or a herb: it is no everyday word, class of drugs or adjective."""
    is_inflected = word.endswith(("ed", "ing", "ion", "ly", "ive", "ous", "ic", "s", "ent", "able"))
    return _english().get(word, 0) < _RARE_WORD and word not in GENERAL and not (is_inflected or _JARGON.match(word))


def is_everyday(word: str) -> bool:
    return _english().get(word, 0) >= _EVERYDAY_WORD


@lru_cache(maxsize=1 << 17)
def is_placebo(text: str) -> bool:
    return bool(_PLACEBO.search(text))


@lru_cache(maxsize=1 << 17)
def has_stem(word: str) -> bool:
    return bool(_STEMMED.fullmatch(word)) and len(word) > 6 and not _STEMMED_BUT_NO_DRUG.match(word)


@lru_cache(maxsize=1 << 17)
def is_coined(word: str) -> bool:
    """Whether somebody made the word up, as a name."""
    is_known = word in GENERAL or is_english(word) or _JARGON.match(word) or _NOT_A_CODE.fullmatch(word)
    return len(word) >= 5 and not (is_known or is_class(word))


def is_class(word: str) -> bool:
    return word in _LISTS["classes"] or word.endswith("therapy") or bool(_REGIMEN.fullmatch(word))


def is_chemical(word: str) -> bool:
    """An English word that could be a substance."""
    return bool(_CHEMICAL.fullmatch(word)) and word not in GENERAL and word != "vitamin" and not is_everyday(word)


def is_target(key: str) -> bool:
    """Such as cd19: a target, isotope or virus that looks like a code."""
    return len(key) <= 5 and bool(_NOT_A_CODE.fullmatch(key))


def is_code(drug: str) -> bool:
    """Whether a drug's id is no more than a company code."""
    return any(key == name_key(drug) for key, _ in codes_in(drug))


def is_formula(text: str) -> bool:
    return bool(_FORMULA.search(text)) and len(text.split()) <= _LONGEST_FORMULA_WORDS


def is_reused_code(key: str) -> bool:
    """Such as ab101: a list that has it may well mean another company's drug."""
    return bool(_REUSED_CODE.fullmatch(key))


@lru_cache(maxsize=1 << 16)
def is_imaging_agent(drug: str) -> bool:
    return bool(_IMAGING_AGENT.search(drug))


def is_payload(word: str) -> bool:
    return bool(_PAYLOAD.fullmatch(word))


def is_radical(word: str) -> bool:
    return bool(_RADICAL.fullmatch(word)) and not has_stem(word) and (not is_english(word) or len(word) < 10)


def is_general(name: str) -> bool:
    return all(word in GENERAL or word.isdigit() or is_class(word) for word in words(name))


def codes_in(text: str) -> Iterator[tuple[str, str]]:
    """The key and the spelling of each company code in a lower-case text without doses.

    >>> [key for key, _ in codes_in("cohort 100: bia 2-093, cp-690,550 or anti-cd19 shr-a1811")]
    ['bia2093', 'cp690550', 'shra1811']
    """
    for match in _CODE.finditer(text):
        letters, digits = match["letters"], match["digits"]
        key = "".join(words(letters + digits))
        # "Week 12" is no code, but "BAY 43-9006" is.
        is_word = letters in GENERAL or (is_english(letters) and len(letters) > 3)
        if match["gap"] == " " and (is_word or len(letters) > 5 or len(digits) < (3 if is_english(letters) else 2)):
            continue
        if (len(letters) > 2 and letters in GENERAL) or (is_word and len(digits) == 1):
            continue
        # Targets have one digit too, so such a code counts only where it stands alone.
        if len(digits) == 1 and (len(letters) < 2 or not FILLER.issuperset(words(text.replace(match[0], "")))):
            continue
        if not (_NOT_A_CODE.fullmatch(key) or _REGIMEN.fullmatch(key)):
            yield key + (match["tail"] or ""), match[0].upper()


def without_fda_letters(text: str) -> str:
    text = _FDA_PREFIX.sub("", text)
    return _FDA_SUFFIX.sub(lambda match: match[0] if is_english(match[1]) or is_payload(match[1]) else "", text)


def plain_drug_name(name: str) -> str:
    """A name without its remarks, salt, dosage form or the FDA's four-letter suffix.

    >>> plain_drug_name("Erlotinib Hydrochloride (oral)"), plain_drug_name("teclistamab-cqyv")
    ('erlotinib', 'teclistamab')
    """
    parts = words(without_fda_letters(re.sub(r"\(.*?\)|\[.*?\]", " ", name).strip().lower())) or words(name)
    while len(parts) > 1 and parts[-1] in FORMS and parts[-2] not in _LISTS["no_moiety"]:
        parts.pop()
        if len(parts) > 1 and parts[-1] in ("s", "d"):
            parts.pop()  # As in S-malate.
    if len(parts) == 3 and parts[1] == "l" and parts[2] in FORMS and has_stem(parts[0]):
        parts = parts[:1]
    return " ".join(parts) or name.casefold()


def name_key(name: str) -> str:
    """Without spaces, so that "MK-3475" and "MK3475" are one."""
    return "".join(words(name))
