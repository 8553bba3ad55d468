"""Forecasts made in memory, by the pipeline's own stages."""

from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.cohort.known import known_at
from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.forecast import states
from p2app_orchestration.forecast.learning import learn_forecast
from p2app_orchestration.forecast.model import ForecastModel
from p2app_orchestration.forecast.table import forecast_table
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.cohort import CohortSettings


def known_of(extract, year):
    cutoff, sources = Cutoff(year, extract.snapshot, quiet_years=extract.quiet_years), source_tables_of(extract)
    joined = join_extract(sources, cutoff, CohortSettings())
    return known_at(joined | filter_pairs(sources, joined, cutoff.snapshot, CohortSettings()), cutoff), cutoff


def states_of(extract, year=2015):
    known, cutoff = known_of(extract, year)
    return states.describe(states.list_cases(known, cutoff), known, states.build_records(known, cutoff))


@dataclass
class Made:
    known: dict
    records: dict
    today: pd.DataFrame
    model: ForecastModel

    @classmethod
    def of(cls, extract, year=2019):
        known, cutoff = known_of(extract, year)
        records = states.build_records(known, cutoff)
        described = states.describe(states.list_cases(known, cutoff), known, records)
        model, _ = learn_forecast(described, states.phase_spells_at(known, cutoff))
        return cls(known, records, described.query("years_back == 0").reset_index(drop=True), model)

    def table(self, days_later=0, **changed):
        """The forecast of the open pairs, with some of their own tables changed."""
        cases = self.today[["pair_id", "years_back"]].assign(
            as_of_date=self.today.as_of_date + pd.Timedelta(days=days_later)
        )
        described = states.describe(cases, self.known | changed, self.records)
        return forecast_table(described, self.model.forecast(described))
