"""Restores the items and subsections of a label's indications, whose lines openFDA runs together."""

import re

_HEADING = re.compile(r"^\W*\d?\W*indications?(?: (?:and|&) usage)?(?: section)?\W*", re.IGNORECASE)
# An item ends with a reference to another section.
_REFERENCE = re.compile(r"\s*(?:\[\s*see [^\]]*\]|\(\s*\d+(?:\.\d+)?(?:\s*,\s*\d+(?:\.\d+)?)*\s*\))(\s*\.)?", re.I)
_SUBSECTION = re.compile(r"(?<![\d.])1\.\d{1,2} (?=[A-Z])")
# An item without a reference or a bullet is known only by its capital.
_ITEM = re.compile(
    r"(?<=[a-z)]) (?=(?:Treatment|Prevention|Prophylaxis|Management|Adjunctive|Acute|Adults?|To|As|For) )"
)
# They end with their subsection, and other indications may follow.
_LIMITATIONS = re.compile(r"(?:important )?limitations? of use.*", re.IGNORECASE)


def with_line_ends(text: str) -> str:
    r"""
    >>> with_line_ends("1 INDICATIONS AND USAGE For gout ( 1.1 ) Limitations of Use: Not for flu. 1.2 Acne It is...")
    'For gout; .\nAcne It is...'
    """
    text = _HEADING.sub("", " ".join(text.split()))
    text = _ITEM.sub("; ", _REFERENCE.sub(lambda match: "." if match[1] else ";", text))
    return ".\n".join(_LIMITATIONS.sub("", part) for part in _SUBSECTION.split(text))
