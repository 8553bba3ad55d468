"""forecast.xlsx: the rows of forecast.csv, formatted, with the experts' numbers and a data dictionary."""

from typing import Any

import pandas as pd

from p2app_orchestration.analyst.provenance import describe_provenance
from p2app_orchestration.pages.report.experts import with_experts
from p2app_orchestration.pages.workbook import workbook_bytes
from p2app_orchestration.schema.results import EXPERT_COLUMNS, FORECAST_COLUMNS


def forecast_workbook(forecast: pd.DataFrame, overrides: pd.DataFrame, provenance: dict[str, Any]) -> bytes:
    columns = FORECAST_COLUMNS | EXPERT_COLUMNS
    table = with_experts(forecast, overrides).loc[:, lambda rows: rows.columns.isin(columns)]
    if provenance["is_simulated"]:
        table = table.assign(data="simulated")
    return workbook_bytes("Forecast", table, columns, describe_provenance(provenance))
