"""Free text as plain words, so that phrases can be found in it."""

import re
import unicodedata

_TRADE_MARKS = re.compile("[®™©]")
_WORD = re.compile(r"[a-z0-9]+")


def words(text: str) -> list[str]:
    """
    >>> words("Sjögren's Syndrome (KEYTRUDA™, MK-3475)")
    ['sjogren', 'syndrome', 'keytruda', 'mk', '3475']
    """
    text = text.lower()
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", _TRADE_MARKS.sub(" ", text).replace("’", "'"))
        text = "".join(character for character in decomposed if not unicodedata.combining(character))
    return _WORD.findall(text.replace("'s", ""))
