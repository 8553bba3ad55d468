"""Dates in their common spellings."""

import calendar
import re
from collections.abc import Iterable
from datetime import date, timedelta

from p2app_orchestration.tables.reader.spelling import is_missing_value, plain_characters

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"

# Databases and Excel write an empty date as their day zero, at the turn of 1900.
MISSING_YEAR = 1900
LAST_YEAR = 2199
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_TYPED_YEARS = range(1950, 2100)

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_TIME = re.compile(r"(?:t|,?\s+)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?)?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b(?: of\b)?")
_PART = re.compile(r"[0-9]+|[^\s0-9/.,\-年月日]+")
_ISO = re.compile(r"(?:19[1-9]|20\d)\d-\d\d-\d\d")
_SERIAL = re.compile(r"(\d{5})(?:[.,]\d+)?")
_QUARTER = re.compile(r"(?i)(?:q([1-4])|([1-4])q)[\s/-]*((?:19|20)\d\d)|((?:19|20)\d\d)[\s/-]*q([1-4])")
_NOT_A_DATE = "is not a date; write it as 2015-12-31"


def date_orders_shown(texts: Iterable[str]) -> set[str]:
    """The orders of day and month that these dates prove, as 25/03/2015 does."""
    orders = set()
    for text in texts:
        parts = [] if _ISO.fullmatch(text) else _parts(text)
        if _needs_order(parts):
            first, second = int(parts[0]), int(parts[1])
            if min(first, second) <= 12 < max(first, second) <= 31:
                orders.add(DAY_FIRST if first > 12 else MONTH_FIRST)
    return orders


def parse_date(text: str, order: str | None = None, latest: date | None = None) -> date | None:
    """The date, or None if it is missing. Raises ValueError with the cause.

    A month, quarter or year stands for its last day, so that nothing is known early, or for `latest` if within it.

    >>> parse_date("3 Apr 2015"), parse_date("2015-02")
    (datetime.date(2015, 4, 3), datetime.date(2015, 2, 28))
    >>> parse_date("Q3 2015"), parse_date("2015-Q1")
    (datetime.date(2015, 9, 30), datetime.date(2015, 3, 31))
    """
    if _ISO.fullmatch(text):
        return _calendar_date(int(text[:4]), int(text[5:7]), int(text[8:]))
    if is_missing_value(text) or not text.strip("0-/.: "):
        return None
    if serial := _SERIAL.fullmatch(text):
        return _EXCEL_DAY_ZERO + timedelta(days=int(serial[1]))
    if quarter := _QUARTER.fullmatch(text):
        number, year = sorted(int(part) for part in quarter.groups() if part)
        return _last_day(year, 3 * number - 2, 3 * number, latest)
    year, month, day = _year_month_day(_parts(re.sub(r"^(\d{4}|\d{8})\.0$", r"\1", text)), order)
    if year == MISSING_YEAR or (year, month) == (MISSING_YEAR - 1, 12):
        return None
    if not MISSING_YEAR < year <= LAST_YEAR:
        raise ValueError(f"is not a date between {MISSING_YEAR + 1} and {LAST_YEAR}")
    if month is not None and day is not None:
        exact = _calendar_date(year, month, day)
        # A year that is typed into a spreadsheet's date cell is taken for a day number, and shows as a day of 1905.
        typed = (exact - _EXCEL_DAY_ZERO).days
        return parse_date(str(typed), order, latest) if typed in _TYPED_YEARS else exact
    return _last_day(year, 1 if month is None else month, month or 12, latest)


def _last_day(year: int, first_month: int, last_month: int, latest: date | None) -> date:
    first = _calendar_date(year, first_month, 1)
    last = date(year, last_month, calendar.monthrange(year, last_month)[1])
    return latest if latest and first <= latest < last else last


def _parts(text: str) -> list[str]:
    if len(text) > 60:
        return []
    return _PART.findall(_ORDINAL.sub("", _WEEKDAY.sub("", _TIME.sub("", plain_characters(text).casefold()))))


def _needs_order(parts: list[str]) -> bool:
    return len(parts) == 3 and all(map(str.isdecimal, parts)) and len(parts[0]) <= 2


def _year_month_day(parts: list[str], order: str | None) -> tuple[int, int | None, int | None]:
    if _needs_order(parts):
        first, second, year = int(parts[0]), int(parts[1]), _full_year(parts[2])
        if order is None and first != second and max(first, second) <= 12 and year != MISSING_YEAR:
            raise ValueError(
                f"could be day or month first. Pass --date-order {DAY_FIRST} or {MONTH_FIRST}, "
                "or set date_order in an extract's extract.toml"
            )
        if order and (second if order == DAY_FIRST else first) > 12:
            raise ValueError(f"is not a date when read {order}")
        is_day_first = order == DAY_FIRST or first > 12
        return (year, second, first) if is_day_first else (year, first, second)
    # One letter a part: Y a four-digit year, n one or two digits, M a month's name, 8 eight digits.
    shape = "".join(
        "M" if part in _MONTHS else {1: "n", 2: "n", 4: "Y", 8: "8"}.get(len(part), "?") if part.isdecimal() else "?"
        for part in parts
    )
    if shape == "8":
        return int(parts[0][:4]), int(parts[0][4:6]), int(parts[0][6:])
    roles = _ROLES_BY_SHAPE.get(shape)
    if roles is None:
        raise ValueError(_NOT_A_DATE)
    named = dict(zip(roles, parts, strict=True))
    month = (_MONTHS.get(named["m"]) or int(named["m"])) if "m" in named else None
    return _full_year(named["y"]), month, int(named["d"]) if "d" in named else None


_ROLES_BY_SHAPE = {
    "Ynn": "ymd",
    "YMn": "ymd",
    "nMY": "dmy",
    "nMn": "dmy",
    "MnY": "mdy",
    "Mnn": "mdy",
    "Yn": "ym",
    "YM": "ym",
    "nY": "my",
    "MY": "my",
    "Mn": "my",
    "Y": "y",
}


def _full_year(digits: str) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(_NOT_A_DATE)
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 50 else 1900)


def _calendar_date(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a date in the calendar") from None
