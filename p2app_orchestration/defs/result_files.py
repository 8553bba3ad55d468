"""Result tables as the bytes of their files."""

import io
from typing import Any

import pandas as pd

from p2app_orchestration.project import Provenance
from p2app_orchestration.tables.spreadsheet_text import write_csv


def csv_bytes(table: pd.DataFrame, provenance: Provenance | None = None) -> bytes:
    """With a provenance, a table made from simulated data says so in a last column."""
    if provenance is not None and provenance.is_simulated:
        table = table.assign(data="simulated")
    buffer: Any = io.BytesIO()
    write_csv(table, buffer, float_format="%.6g")
    return buffer.getvalue()
