"""Numbers with either decimal mark, and with thousands separators."""

import math
import re
from collections.abc import Iterable

from p2app_orchestration.tables.reader.spelling import is_missing_value, plain_characters

_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f\u2009'](?=\d{3}(?!\d))")
_CURRENCIES = {"US$": "$", "$": "$", "USD": "$", "€": "€", "EUR": "€", "£": "£", "GBP": "£", "¥": "¥", "CHF": "CHF"}
_SIGN = "|".join(map(re.escape, _CURRENCIES))
_CURRENCY = re.compile(rf"(?:^|(?<=^[-+]))(?:{_SIGN})\s*|\s*(?:{_SIGN})$")
# $1,000 is a thousand, whereas €1,000 may be one.
_POINT_CURRENCIES = ("$", "£", "¥")
_GROUPING_MARK = {".": ",", ",": "."}
_SPELLED_WITH = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, group in _GROUPING_MARK.items()
}


def decimal_marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these numbers prove, as 0,5 and 1,234,567 do and 1,234 does not."""
    by_text = (readings(text) for text in texts if not text.isdecimal())
    return {mark for values in by_text if len(values) == 1 for mark in values}


def is_number(text: str) -> bool:
    return bool(readings(text))


def parse_number(text: str, mark: str | None = None, is_whole: bool = False, point_is_decimal: bool = True) -> float:
    """The number, or NaN if it is missing. `mark` is the decimal mark, if known. Raises ValueError with the cause."""
    if is_missing_value(text):
        return math.nan
    by_mark = readings(text)
    if not by_mark:
        raise ValueError("is not a number")
    if len(set(by_mark.values())) == 1:
        return next(iter(by_mark.values()))
    if point_is_decimal and "." in text and mark != ",":
        return by_mark["."]
    if is_whole and not (mark and by_mark[mark].is_integer()):
        return max(by_mark.values(), key=abs)
    if mark is None:
        small, large = sorted(by_mark.values(), key=abs)
        raise ValueError(
            f"could be {small:g} or {large:g}; write it without a thousands separator, or with a 4th decimal"
        )
    return by_mark[mark]


def currency_of(text: str) -> str:
    """The sign of the money that an amount is in, or nothing.

    >>> currency_of("USD 5"), currency_of("5 €"), currency_of("5")
    ('$', '€', '')
    """
    match = _CURRENCY.search(text)
    return _CURRENCIES[match[0].strip()] if match else ""


def readings(text: str) -> dict[str, float]:
    """The value under each decimal mark with which the text is a number."""
    text, currency = _GROUPING_SPACE.sub("", plain_characters(text)), currency_of(text)
    if currency:
        text = _CURRENCY.sub("", text, count=1)
    values = {
        mark: float(text.replace(_GROUPING_MARK[mark], "").replace(mark, "."))
        for mark, pattern in _SPELLED_WITH.items()
        if pattern.fullmatch(text)
    }
    if currency in _POINT_CURRENCIES and "." in values:
        values.pop(",", None)
    return {mark: value for mark, value in values.items() if math.isfinite(value)}
