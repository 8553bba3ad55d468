"""Numbers with either decimal mark, and with thousands separators."""

import math
import re
from collections.abc import Iterable

from p2app_orchestration.sources.reader.spelling import is_missing_value, plain_characters

_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f\u2009'](?=\d{3}(?!\d))")
_GROUPING_MARK = {".": ",", ",": "."}
_SPELLED_WITH = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, group in _GROUPING_MARK.items()
}


def decimal_marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these numbers prove, as 0,5 and 1,234,567 do and 1,234 does not."""
    readings = (_readings(text) for text in texts if not text.isdecimal())
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def is_number(text: str) -> bool:
    return bool(_readings(text))


def parse_number(text: str, mark: str | None = None, is_whole: bool = False, point_is_decimal: bool = True) -> float:
    """The number, or NaN if it is missing. `mark` is the decimal mark, if known. Raises ValueError with the cause."""
    if is_missing_value(text):
        return math.nan
    readings = _readings(text)
    if not readings:
        raise ValueError("is not a number")
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if point_is_decimal and "." in text and mark != ",":
        return readings["."]
    if is_whole and not (mark and readings[mark].is_integer()):
        return max(readings.values(), key=abs)
    if mark is None:
        small, large = sorted(readings.values(), key=abs)
        raise ValueError(
            f"could be {small:g} or {large:g}; write it without a thousands separator, or with a 4th decimal"
        )
    return readings[mark]


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark with which the text is a number."""
    text = _GROUPING_SPACE.sub("", plain_characters(text))
    readings = {
        mark: float(text.replace(_GROUPING_MARK[mark], "").replace(mark, "."))
        for mark, pattern in _SPELLED_WITH.items()
        if pattern.fullmatch(text)
    }
    return {mark: value for mark, value in readings.items() if math.isfinite(value)}
