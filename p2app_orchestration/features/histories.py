"""Running counts per sponsor, investigator, drug, mechanism and indication, to be read as of any date."""

from p2app_orchestration.warehouse.sql import Tables, run_sql_steps

HISTORY_SQL = ("history/pair_holders", "history/trial_holders", "history/running_counts", "history/drug_starts")


def build_histories(known: Tables) -> Tables:
    return run_sql_steps(HISTORY_SQL, keep=HISTORY_SQL[2:], tables=known)
