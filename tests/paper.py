"""Extracts of a few rows, whose results can be worked out on paper."""

from datetime import date

import pandas as pd

from p2app_orchestration.cohort.known import holdout_at, known_at
from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.features.cases import describe_holdout_pairs, describe_known_pairs
from p2app_orchestration.features.histories import build_histories
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.tables.extract import make_extract

SNAPSHOT = date(2019, 7, 1)
POSITIVE = "Completed, Positive outcome/primary endpoint(s) met"
NEGATIVE = "Completed, Negative outcome/primary endpoint(s) not met"


def trial(end, **fields):
    usual = {"phase": "2", "status": "completed", "sponsors": "Acme", "disease_types": "Asthma", "start_date": None}
    return usual | {"end_date": end} | fields


def pair(drug, status="active", outcome_date=None, trials=(), indication="asthma", **fields):
    keys = {"drug_id": drug, "indication_id": indication}
    return keys | {"status": status, "outcome_date": outcome_date, "trials": trials} | fields


def extract_of(*pairs, drugs=(), indications=()):
    """A trial is shared between pairs by giving it a `trial_id`."""
    trials, links = {}, []
    for row in pairs:
        for fields in row["trials"]:
            trial_id = fields.get("trial_id", f"t{len(trials) + 1}")
            trials[trial_id] = fields | {"trial_id": trial_id}
            links.append({"trial_id": trial_id, "drug_id": row["drug_id"], "indication_id": row["indication_id"]})
    tables = {
        "drugs": pd.DataFrame([*drugs, *({"drug_id": row["drug_id"]} for row in pairs)]).drop_duplicates("drug_id"),
        "indications": pd.DataFrame(
            [*indications, *({"indication_id": row["indication_id"]} for row in pairs)]
        ).drop_duplicates("indication_id"),
        "pairs": pd.DataFrame(pairs).drop(columns="trials"),
        "trials": pd.DataFrame(trials.values()),
        "trial_pairs": pd.DataFrame(links),
    }
    for table in tables.values():
        for column in table.filter(like="_date"):
            table[column] = pd.to_datetime(table[column])
    return make_extract(SNAPSHOT, "paper", tables)


def industry_of(*pairs, settings=None, **tables):
    settings = settings or CohortSettings()
    sources = source_tables_of(extract_of(*pairs, **tables))
    joined = join_extract(sources, cutoff_of(2019), settings)
    return joined | filter_pairs(sources, joined, SNAPSHOT, settings)


def cutoff_of(year):
    return Cutoff(year, SNAPSHOT)


def by_drug(table, industry):
    """A table of pairs, indexed by the drug."""
    drugs = table.pair_id.map(industry["pairs"].set_index("pair_id").drug_id)
    return table.set_index(drugs.rename("drug"))


def described(industry, year=2015):
    """The features of the known pairs and of the holdout pairs."""
    cutoff = cutoff_of(year)
    known = known_at(industry, cutoff)
    histories = build_histories(known)
    holdout = holdout_at(industry, known, cutoff)
    return describe_known_pairs(known, histories, cutoff), describe_holdout_pairs(holdout, histories, cutoff)
