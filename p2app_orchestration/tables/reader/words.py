"""Ids, coded values and lists."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache

import pandas as pd

from p2app_orchestration.schema import vocabularies
from p2app_orchestration.schema.columns import LIST_SEPARATOR, Column
from p2app_orchestration.tables.reader.spelling import (
    is_missing_text,
    is_missing_value,
    name_key,
    plain_characters,
    spelling_key,
)

_EXPONENT_ID = r"\d(?:[.,]\d+)?[eE]\+\d\d"
_GROUPING_SPACES = " \u00a0\u202f"
_SPACED_INTEGER = rf"[1-9]\d{{0,2}}(?:[{_GROUPING_SPACES}]\d{{3}})+"
_FORMATTED_INTEGER = r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.0+)?|\d+,00?"

_VOCABULARIES = {
    "outcomes": tuple(vocabularies.OUTCOME_SCORES),
    "therapeutic_area": vocabularies.THERAPEUTIC_AREAS,
    "therapeutic_areas": vocabularies.THERAPEUTIC_AREAS,
    "sponsor_types": vocabularies.SPONSOR_TYPES,
    "gender": ("Both", "Female", "Male"),
}
_PHASE_NUMERAL = r"(?:(?:phase|ph?\.?)[\s_]*)?([1-4]|iv|i{1,3})[ab]?"
_PHASE = re.compile(rf"{_PHASE_NUMERAL}(?:[.,]0+|\s*[/\\_–-]\s*{_PHASE_NUMERAL})?")
_DIGITS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}


def plain_ids(ids: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Ids without the number format that a spreadsheet gave them, and those of them whose digits it rounded away."""
    if not ids.str.contains(f"[.,+{_GROUPING_SPACES}]").any():
        return ids, ids.iloc[:0]
    ids = ids.mask(ids.str.fullmatch(_SPACED_INTEGER), ids.str.replace(f"[{_GROUPING_SPACES}]", "", regex=True))
    exponents = ids[ids.str.fullmatch(_EXPONENT_ID)]
    numbers = [Decimal(text.replace(",", ".")) for text in exponents]
    is_exact = pd.Series([number.as_tuple().exponent == 0 for number in numbers], exponents.index, dtype=bool)
    ids = ids.mask(is_exact.reindex(ids.index, fill_value=False), pd.Series(map(str, numbers), exponents.index, "str"))
    # 1.0 is the number 1, unless it stands among ids such as 1.1.
    numerals = ids[ids.str.fullmatch(r"[\d.,]+")]
    if numerals.str.fullmatch(_FORMATTED_INTEGER).all():
        ids = ids.mask(ids.index.isin(numerals.index), numerals.str.replace(r"[.,]00?$|\.0+$|,", "", regex=True))
    return ids, exponents[~is_exact]


@cache
def vocabulary_of(column: Column) -> dict[str, str]:
    """The canonical values of a column, by the spelling keys of the ways in which they are written."""
    values = column.choices or _VOCABULARIES.get(column.name, ())
    if column.name in ("disease_types", "disease_group"):
        values = tuple(row[column.name.removesuffix("s")] for row in vocabularies.disease_types())
    spellings = {value: value for value in values}
    if column.name == "outcomes":
        # Without "Completed, " or "Terminated, ", and without the words on the endpoint.
        spellings |= {value.partition(", ")[2]: value for value in values if not value.endswith(("Other", "Unknown"))}
        spellings |= {
            word: next(value for value in values if f", {word}" in value) for word in ("Positive", "Negative")
        }
    if column.name.endswith("age_unit"):
        spellings |= {unit.removesuffix("s"): unit for unit in values}
    return {spelling_key(spelling): value for spelling, value in spellings.items()}


def phase_in_digits(text: str) -> str:
    """A phase in digits; other text as it is. Phases cannot be matched by their letters: I/II would be III.

    >>> phase_in_digits("Phase I/II"), phase_in_digits("IIb")
    ('1/2', '2')
    """
    match = _PHASE.fullmatch(plain_characters(text).casefold().removesuffix("."))
    return "/".join(_DIGITS.get(numeral, numeral) for numeral in match.groups() if numeral) if match else text


def parse_choice(text: str, column: Column, corrections: Mapping[str, str]) -> str | None:
    text = corrections.get(name_key(text), text)
    code = phase_in_digits(text) if column.choices == vocabularies.PHASES else re.sub(r"^(\d)[.,]0+$", r"\1", text)
    # A word is known by its letters; a number only as it stands, or -1 would be 1.
    choice = vocabulary_of(column).get(spelling_key(code)) if spelling_key(code).isalpha() else code
    if choice in column.choices:
        return choice
    if is_missing_value(text):
        return None
    hint = ". A spreadsheet may have turned 1/2 or 2/3 into a date" if _is_phase_as_date(text, column) else ""
    raise ValueError(f"is not one of {', '.join(column.choices)}{hint}")


def _is_phase_as_date(text: str, column: Column) -> bool:
    return column.choices == vocabularies.PHASES and bool(re.search(r"\d{4}|jan|feb|mar", text.casefold()))


def parse_text(text: str, vocabulary: Mapping[str, str], corrections: Mapping[str, str]) -> str | None:
    if corrections:
        text = corrections.get(name_key(text), text)
    if is_missing_text(text):
        return None
    return vocabulary.get(spelling_key(text), text) if vocabulary else text


def split_list(text: str) -> list[str]:
    return text.split(LIST_SEPARATOR)
