"""p2app from Python. Loads neither Dagster nor scikit-learn."""

import warnings
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from p2app_orchestration.analyst.scoring.scores import score_sheet
from p2app_orchestration.analyst.scoring.sheet import read_sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.storage.home import DEFAULT_HOME

__all__ = ["InputError", "score"]


def score(
    pairs: pd.DataFrame,
    home: Path | str = DEFAULT_HOME,
    *,
    cutoff: int | None = None,
    what_if: Mapping[str, Any] | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """One row per pair, in the order of first mention, with the columns of forecast.csv, `as_of_date` and `notes`.

    `pairs` has the columns of the score sheet: `drug` and `indication` alone for a pair of the extract, or a row for
    each trial. `cutoff` is a year that `p2app run` has published in `home`; by default the latest. `what_if`, such as
    `{"phase3": "started"}`, changes every pair and adds `prob_before`, `prob_change` and `what_if`. `date_order` is
    "day-first" or "month-first", for dates given as text such as 03/04/2018.

    A pair that was resolved by the cutoff, or had begun no trial, has no numbers and a note that says why.
    Raises `InputError` for bad input, and if no pair has a forecast. `pairs` is left as it is.
    """
    if not isinstance(pairs, pd.DataFrame):
        raise TypeError(f"Expected the pairs as a pandas DataFrame, got {type(pairs).__name__}.")
    current = StoredResult.open(home, cutoff)
    result = _remembered(current.folder, current.provenance["published"])
    sheet = read_sheet(pairs, result.cutoff.snapshot, date_order)
    for warning in (*sheet.warnings, *result.provenance.get("doubts", [])):
        warnings.warn(warning, stacklevel=2)
    return score_sheet(sheet, result, what_if).table.reset_index(drop=True)


@lru_cache(maxsize=1)
def _remembered(folder: Path, _published: str) -> StoredResult:
    """Calls in a loop load the model and the names once, until a new run replaces the result."""
    return StoredResult.at(folder)
