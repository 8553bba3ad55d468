"""Free text as plain words, so that phrases can be found in it."""

import re

from p2app_orchestration.tables.reader.spelling import without_accents

_TRADE_MARKS = re.compile("[®™©]")
_WORD = re.compile(r"[a-z0-9]+")


def words(text: str) -> list[str]:
    """
    >>> words("Sjögren's Syndrome (KEYTRUDA™, MK-3475)")
    ['sjogren', 'syndrome', 'keytruda', 'mk', '3475']
    """
    text = text.lower()
    if not text.isascii():
        text = without_accents(_TRADE_MARKS.sub(" ", text).replace("’", "'"))
    return _WORD.findall(text.replace("'s", ""))
