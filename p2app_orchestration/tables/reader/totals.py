"""Finds the row of totals that people put under a table. Read as data, it would be a huge outlier."""

import math
import re

import pandas as pd

from p2app_orchestration.tables.reader.numbers import readings

_LABEL = re.compile(r"(?:\w+ )?(?:totals?|sums?)(?: \w+)?\W*", re.IGNORECASE)
_ROUNDING = 1e-3


def without_totals(texts: pd.DataFrame, is_declared: bool) -> pd.DataFrame:
    """Without the last row, if its only words are such as "Total" and one of its numbers sums up its column.

    In any table the word alone is not enough: a gastrectomy can be total. Without the word, all its numbers must be
    sums. In a table of declared columns the word is enough, if it leads the row; without it, a sum must stand alone.
    """
    if len(texts) < 2 or len(texts.columns) < (2 if is_declared else 1):
        return texts
    last, above = texts.iloc[-1].dropna(), texts.iloc[:-1]
    numbers = {name: text for name, text in last.items() if readings(text)}
    words = last.drop(list(numbers))
    if last.empty or not all(map(_LABEL.fullmatch, words)):
        return texts
    if is_declared and (len(words) or len(numbers) > 1):
        return above if last.index[0] in words else texts
    are_sums = (_is_sum(text, above[name]) for name, text in numbers.items())
    is_long_enough = is_declared or len(texts) >= 4
    return above if is_long_enough and (any(are_sums) if len(words) else all(are_sums)) else texts


def _is_sum(total: str, column: pd.Series) -> bool:
    """Of several values: a sum that equals its largest term shows nothing."""
    texts = column.dropna().tolist()
    for mark, value in readings(total).items():
        by_text = {text: readings(text).get(mark, 0.0) for text in set(texts)}
        terms = [by_text[text] for text in texts]
        if terms and abs(value) > max(map(abs, terms)) and math.isclose(value, math.fsum(terms), rel_tol=_ROUNDING):
            return True
    return False
