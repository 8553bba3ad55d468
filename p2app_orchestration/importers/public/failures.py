"""The registry never says that a programme was abandoned, so failure is inferred from silence.

The rule reads only columns of the extract's trials, so that a backtest can replay it on any earlier day.
"""

import math
from collections.abc import Iterable, Mapping
from datetime import date, timedelta

import pandas as pd

from p2app_orchestration.importers.public.outcomes import INFERRED, Outcome, Pair
from p2app_orchestration.importers.public.regulators.decisions import Decision
from p2app_orchestration.importers.public.regulators.listing import Says
from p2app_orchestration.importers.public.study import Study
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR, LONGEST_TRIAL_YEARS


def unapproved_outcomes(
    trials: pd.DataFrame,
    studies: Mapping[Pair, Iterable[Study]],
    decisions: Iterable[Decision],
    snapshot: date,
    quiet_years: float,
) -> dict[Pair, Outcome]:
    """Each pair's outcome if it is not approved: failed when a regulator refused it or the silence became long
    enough to tell, and else active."""
    signs = _last_signs_of_life(trials)
    refusals = {
        (drug, disease): decision
        for decision in sorted(decisions, key=lambda decision: (decision.day or date.min, str(decision)))
        if decision.says == Says.REFUSED_ON and decision.day and decision.day <= snapshot
        for drug in decision.drugs
        for disease in decision.diseases
    }
    outcomes = dict.fromkeys(studies, Outcome("active"))
    for pair, own in studies.items():
        if last := max(((signs[s.nct_id], s.nct_id) for s in own if s.nct_id in signs), default=None):
            last_day, last_id = last
            noticed = last_day + _years(quiet_years)
            refusal = refusals.get(pair)
            if refusal and refusal.day and last_day < refusal.day <= noticed:
                outcomes[pair] = Outcome("failed", refusal.day, "day", f"refused; {refusal}")
            elif noticed <= snapshot:
                evidence = f"no trial under way for {quiet_years:g} years after {last_id} ({last_day})"
                outcomes[pair] = Outcome("failed", noticed, INFERRED, evidence)
    return outcomes


def _last_signs_of_life(trials: pd.DataFrame) -> dict[str, date]:
    """By trial of phase 1 to 3: its last day under way or, if that is later, the day on which it became known."""
    columns = ["trial_id", "status", "start_date", "end_date", "registered_date"]
    rows = trials[columns][trials["phase"] != "4"].set_index("trial_id")
    start, end, registered = (pd.to_datetime(rows[name]) for name in columns[2:])
    ended = end.where(rows["status"].isin(["completed", "terminated"]))
    under_way_until = ended.fillna(start + _years(LONGEST_TRIAL_YEARS))
    last = pd.concat([under_way_until, start, registered], axis=1).max(axis=1)
    return last[under_way_until.notna()].dt.date.to_dict()


def _years(count: float) -> timedelta:
    return timedelta(days=math.ceil(count * DAYS_PER_YEAR))
