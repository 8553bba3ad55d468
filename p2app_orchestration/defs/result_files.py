"""Result tables as the bytes of their files."""

import pandas as pd

from p2app_orchestration.tables import spreadsheet_text


def csv_bytes(table: pd.DataFrame, *, is_simulated: bool = False) -> bytes:
    """A table made from simulated data says so in a last column."""
    if is_simulated:
        table = table.assign(data="simulated")
    return spreadsheet_text.csv_bytes(table, float_format="%.6g")
