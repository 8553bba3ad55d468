"""What a cutoff's report is drawn from."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables


@dataclass(frozen=True)
class ReportInputs:
    cutoff: Cutoff
    provenance: dict[str, Any]
    # By cutoff year. A pre-split extract has none, and no calibration.
    forecasts: dict[int, pd.DataFrame]
    calibration: pd.DataFrame | None
    attrition: pd.DataFrame
    known_pairs: pd.DataFrame
    success_rates: Tables
    odds_ratios: pd.DataFrame
    # By model.
    importances: Tables
    super_learner: Tables
    # By cutoff year, this one included.
    metrics: dict[int, Tables]
    backtests: Tables

    @property
    def forecast(self) -> pd.DataFrame | None:
        return self.forecasts.get(self.cutoff.year)

    def later_outcomes(self, year: int) -> pd.Series:
        """For each row of that cutoff's forecast: 1 if approved by the snapshot, 0 if failed, else missing."""
        labelled = self.metrics[year]["labelled"]
        outcomes = labelled[labelled.task == "holdout"].drop_duplicates("pair_id").set_index("pair_id").outcome
        return self.forecasts[year].pair_id.map(outcomes)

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
