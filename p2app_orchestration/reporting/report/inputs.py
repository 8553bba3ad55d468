"""What a cutoff's report is drawn from."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.warehouse.sql import Tables


@dataclass(frozen=True)
class ReportInputs:
    cutoff: Cutoff
    provenance: dict[str, Any]
    # These two are None for a pre-split extract.
    forecast: pd.DataFrame | None
    calibration: pd.DataFrame | None
    attrition: pd.DataFrame
    success_rates: Tables
    odds_ratios: pd.DataFrame
    # By model.
    importances: Tables
    super_learner: Tables
    # By cutoff year, this one included.
    metrics: dict[int, Tables]
    backtests: Tables

    def nearest_labelled(self, task_prefix: str) -> tuple[int, pd.DataFrame] | None:
        """Predictions beside outcomes: this cutoff's if it has such a task, else the nearest cutoff's that has."""
        for year in sorted(self.metrics, key=lambda year: (abs(year - self.cutoff.year), year)):
            labelled = self.metrics[year]["labelled"]
            rows = labelled[labelled.task.str.startswith(task_prefix)]
            if len(rows):
                return year, rows
        return None

    def titled(self, title: str) -> str:
        """A figure may be shown without the page, so it says for itself that it is simulated."""
        return f"{title} (simulated)" if self.provenance["is_simulated"] else title
