"""Which of an indication's open pairs is approved first."""

import numpy as np
import pandas as pd

# Keeps the hazard of a certain approval finite.
_LEAST_WAITING = 1e-12


def chance_of_being_first(approved_by_year: np.ndarray, indication_ids: pd.Series) -> np.ndarray:
    """`approved_by_year` has a row per pair: its chance of approval within 1, 2, ... years.

    Pairs are taken as independent, each with a steady hazard within a year. The chance that an indication's first
    approval falls in a year is then shared among its pairs by their hazards. An indication's chances add up to
    the chance that any of its pairs is approved.
    """
    waiting = np.maximum(1 - approved_by_year, _LEAST_WAITING)
    hazards = np.maximum(np.diff(-np.log(waiting), prepend=0, axis=1), 0)
    indications = pd.factorize(indication_ids)[0]
    totals = pd.DataFrame(hazards).groupby(indications).sum().to_numpy()
    first_in_year = np.exp(totals - totals.cumsum(axis=1)) * -np.expm1(-totals)
    per_hazard = np.divide(first_in_year, totals, out=np.zeros_like(totals), where=totals > 0)
    return (hazards * per_hazard[indications]).sum(axis=1)
