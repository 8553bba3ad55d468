"""What counts as the same word, and what counts as nothing."""

import re
import unicodedata

MISSING_MARKERS = frozenset(
    {"", "n/a", "(n/a)", "#n/a", "n.a.", "na", "<na>", "null", "\\n", "nan", "()", "-", "–", "—"}
)
# Words in a text, but no date, number or code.
_MISSING_VALUE_MARKERS = MISSING_MARKERS | {"none", "nat", "unknown", "not available", "tbd", "--", ".", "?"}

_PLAIN_CHARACTERS = str.maketrans("‐‑–—−‘’“”", "-----''\"\"") | {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def is_missing_text(text: str) -> bool:
    return text.casefold() in MISSING_MARKERS


def is_missing_value(text: str) -> bool:
    return text.casefold() in _MISSING_VALUE_MARKERS


def spelling_key(text: str) -> str:
    """The letters and digits alone, for matching headers and vocabularies.

    >>> spelling_key("Trial.ID") == spelling_key(" trial id")
    True
    """
    folded = unicodedata.normalize("NFKC", text).casefold()
    return folded if folded.isalnum() else _NOT_ALPHANUMERIC.sub("", folded)


def name_key(text: str) -> str:
    """A name without its case, spacing and typography. Punctuation stays: HER2+ is not HER2-."""
    return "".join(plain_characters(text).casefold().split())


def without_accents(text: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))


def plain_characters(text: str) -> str:
    """With the keyboard's characters for the dashes, quotes and full-width forms that editors put in their place."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_PLAIN_CHARACTERS)
