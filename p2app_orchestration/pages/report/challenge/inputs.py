"""What the challenge's sections are drawn from."""

from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables


@dataclass(frozen=True)
class ChallengeInputs:
    cutoff: Cutoff
    is_simulated: bool
    attrition: pd.DataFrame
    known_pairs: pd.DataFrame
    expanding_rates: pd.DataFrame
    odds_ratios: pd.DataFrame
    # By model.
    importances: Tables
    super_learner: Tables
    # By cutoff year, this one included.
    metrics: dict[int, Tables]

    def nearest_labelled(self, task: str) -> tuple[int, pd.DataFrame] | None:
        """Predictions beside outcomes: this cutoff's if it has the task, else the nearest cutoff's that has."""
        for year in sorted(self.metrics, key=lambda year: (abs(year - self.cutoff.year), year)):
            labelled = self.metrics[year]["labelled"]
            if len(rows := labelled[labelled.task == task]):
                return year, rows
        return None
