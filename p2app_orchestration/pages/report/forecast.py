"""The report's forecast: its totals, its calls, and the data behind its table."""

from typing import Any

import pandas as pd

from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS
from p2app_orchestration.schema.results import FORECAST_COLUMNS, PROBABILITY, ResultColumn

LATER = ResultColumn(
    "later_outcome",
    "choice",
    "What became of the pair between cutoff and snapshot. The forecast did not know it.",
    heading="What happened",
)
SHORT_HORIZON, LONG_HORIZON = min(FORECAST_HORIZONS), max(FORECAST_HORIZONS)
# An interval wider than this says next to nothing, whatever the figure inside it.
VAGUE_WIDTH = 0.8
TABLE_COLUMNS = (
    "drug",
    "indication",
    "stage",
    "prob_approval",
    f"prob_approval_{SHORT_HORIZON}y",
    "benchmark_rate",
    "decision",
    "reason_1",
    LATER.name,
)
SEARCHED_COLUMNS = (
    "drug",
    "indication",
    "drug_id",
    "indication_id",
    "sponsors",
    "mechanisms",
    "disease_group",
    "therapeutic_area",
)


def forecast_section(inputs: ReportInputs) -> dict[str, Any] | None:
    if inputs.forecast is None or inputs.calibration is None:
        return None
    table = inputs.forecast
    if not inputs.cutoff.is_live:
        outcomes = inputs.later_outcomes(inputs.cutoff.year).map({1: "approved", 0: "failed"})
        table = table.assign(later_outcome=outcomes.astype("str").fillna("still open"))
    declared = FORECAST_COLUMNS | {LATER.name: LATER}
    columns = [declared[name] for name in table if name in declared]
    return {
        "pair_count": len(table),
        "expected": table.prob_approval.sum(),
        "horizon": SHORT_HORIZON,
        "expected_soon": table[f"prob_approval_{SHORT_HORIZON}y"].sum(),
        "go_count": int((table.decision == "go").sum()),
        "point": inputs.calibration.iloc[0].to_dict(),
        "long_horizon": LONG_HORIZON,
        "expected_late": (table.prob_approval - table[f"prob_approval_{LONG_HORIZON}y"]).sum(),
        "vague_count": int((table.prob_high - table.prob_low > VAGUE_WIDTH).sum()),
        "vague_width": VAGUE_WIDTH,
        "set_counts": table.conformal_set.value_counts().to_dict(),
        "columns": columns,
        "data": {
            "count": len(table),
            "shown": [name for name in TABLE_COLUMNS if name in table],
            "searched": SEARCHED_COLUMNS,
            "vagueWidth": VAGUE_WIDTH,
            "columns": [_encoded(column, table[column.name]) for column in columns],
        },
    }


def _encoded(column: ResultColumn, values: pd.Series) -> dict[str, Any]:
    """Probabilities as numbers; all else as codes into its distinct texts, which keeps a long table small."""
    described = {"name": column.name, "kind": column.kind, "heading": column.heading, "meaning": column.meaning}
    if column.unit == PROBABILITY:
        return described | {"values": values.tolist()}
    codes, texts = pd.factorize(values.astype("str").fillna(""))
    return described | {"values": codes.tolist(), "texts": texts.tolist()}
