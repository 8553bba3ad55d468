"""One spelling for each medical word, so that names can be compared and found in text."""

import re
from functools import cache, lru_cache

from p2app_orchestration.importers.public.words import words

_BRITISH_LETTERS = re.compile(r"a(?=e.)|o(?=edem|estr|ea$)|(?<!gastr)o(?=esoph)|(?<=gastro)o(?=esoph)|(?<=tumo)u")
_SAME_WORDS = {
    **dict.fromkeys(("carcinoma", "neoplasm", "tumor", "malignancy"), "cancer"),
    **{"disorder": "disease", "transplantation": "transplant", "metastase": "metastasis", "vs": "versus"},
    **{"hospitalisation": "hospitalization", "mobilisation": "mobilization", "generalised": "generalized"},
    **{"i": "1", "ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "the": "", "s": ""},
}
# Written with a hyphen, a space or neither. Joining them also keeps "non-melanoma" and "post-stroke" from
# naming the disease.
_PREFIX = re.compile(r"\b(non|post|pre|anti|intra|extra|gastro|neuro|hyper|hypo|pseudo) (?!(?:and|or)\b)")
_PLURAL = re.compile(r"(?<=\w{3})(?<![sui])s$|(?<=s[sh])es$")
# A subtype whose name adds only such words to its parent's is the same indication.
_QUALIFIER = re.compile(
    r"\w?\d+\w*|\w|type|acute|chronic|severe|mild|moderate|active|advanced|primary|idiopathic|familial|hereditary|"
    r"autosomal|dominant|recessive|linked|adult|childhood|juvenile|pediatric|infantile|early|late|onset|classic|"
    r"recurrent|refractory|relapsed|metastatic|malignant|stage|persistent|generalized|patient|disease|syndrome|"
    r"infection|infectious|with|in|to|related|susceptibility"
)


@lru_cache(maxsize=1 << 18)
def _plain_word(word: str) -> str:
    if word not in ("aids", "does", "purposes", "diagnoses"):
        word = _PLURAL.sub(
            "", _BRITISH_LETTERS.sub("", re.sub(r"(?<=\w{3})ies$", "y", re.sub(r"(?<=\w{4})oses$", "osis", word)))
        )
    return _SAME_WORDS.get(word, word)


def plain(text: str) -> str:
    """Singular words in American spelling, with one word for all kinds of cancer.

    >>> plain("Gastro-oesophageal tumours; Leukaemias")
    'gastroesophageal cancer leukemia'
    """
    return " ".join(filter(None, map(_plain_word, _PREFIX.sub(r"\1", " ".join(words(text))).split())))


def word_set(plain_text: str) -> str:
    """What is left of a name when its word order is ignored, as MeSH's inverted headings need.

    >>> word_set(plain("Hypertension, Portal")) == word_set(plain("portal hypertension"))
    True
    """
    return " ".join(sorted(set(plain_text.split()) - {"of", "type", "and"}))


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
