"""The extract's drugs, with those of a dictionary's properties that do not tell how a drug fared."""

from collections.abc import Collection, Mapping

import pandas as pd

from p2app_orchestration.importers.import_report import ImportReport
from p2app_orchestration.importers.public.trials import joined

# Curators describe a drug once it does well. A gap this wide, and this unlikely by chance, shows it.
_WIDEST_COVERAGE_GAP = 0.1
_CHANCE = 0.01


def drugs_table(
    drugs: Collection[str],
    approved: Collection[str],
    properties: Mapping[str, Mapping[str, set[str]]],
    keep_hindsight: bool,
    report: ImportReport,
) -> pd.DataFrame:
    table = pd.DataFrame({"drug_id": sorted(drugs), "name": sorted(drugs)})
    is_approved = table["drug_id"].isin(approved)
    for column, values in sorted(properties.items()):
        cells = pd.Series([joined(sorted(values.get(drug, ()))) for drug in table["drug_id"]], dtype="str")
        is_known = cells.notna()
        among_approved, among_others = is_known[is_approved].mean(), is_known[~is_approved].mean()
        tells_future = among_approved - among_others > _WIDEST_COVERAGE_GAP and _chance(is_known, is_approved) < _CHANCE
        if keep_hindsight or not tells_future:
            table[column] = cells
        if tells_future:
            verdict = "Kept, so backtests will flatter" if keep_hindsight else "Left out (--keep-hindsight keeps it)"
            report.say(
                f"The dictionary has {column} for {among_approved:.0%} of approved drugs and {among_others:.0%} of "
                f"others, which tells the future. {verdict}."
            )
    return table


def _chance(is_known: pd.Series, is_approved: pd.Series) -> float:
    """Fisher's exact test, one-sided."""
    from scipy.stats import hypergeom  # Takes a second to load, and most imports do not need it.

    return hypergeom.sf((is_known & is_approved).sum() - 1, len(is_known), is_known.sum(), is_approved.sum())
