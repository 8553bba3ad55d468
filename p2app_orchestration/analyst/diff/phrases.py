"""Short lists in words."""

import pandas as pd

from p2app_orchestration.analyst.diff.sides import PAIR

MAX_PHRASES = 3


def listed(rows: pd.DataFrame, column: str) -> pd.Series:
    """Per pair, the column's first few distinct texts, and how many more there are."""
    distinct = rows[[*PAIR, column]].drop_duplicates()
    pairs = distinct.groupby(PAIR)
    position, more = pairs.cumcount(), pairs[column].transform("size") - MAX_PHRASES
    texts = distinct[column].astype("str").where(position < MAX_PHRASES, "and " + more.astype("str") + " more")
    separated = distinct.assign(text=texts.where(position == 0, "; " + texts))
    return separated[position <= MAX_PHRASES].groupby(PAIR).text.sum()


def day(dates: pd.Series) -> pd.Series:
    return dates.dt.strftime("%Y-%m-%d").astype("str")
