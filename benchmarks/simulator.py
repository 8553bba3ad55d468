"""The simulator's make-up beside the 2019 challenge's, and its cost. Run: python -m benchmarks.simulator"""

import time

import pandas as pd

from p2app_orchestration.schema.extract import Extract
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES
from p2app_orchestration.sources.simulator.industry import simulate

PAIR = ["drug_id", "indication_id"]
CUTOFF = pd.Timestamp("2015-12-31")


def resolved_rows(extract: Extract) -> pd.DataFrame:
    """One row per usable phase 2 trial of a resolved pair, as in the challenge's files."""
    rows = extract.trial_pairs[["trial_id", *PAIR]].merge(extract.trials, on="trial_id")
    rows = rows.merge(extract.pairs.rename(columns={"status": "outcome"}), on=PAIR).merge(extract.drugs, on="drug_id")
    rows = rows[rows.phase.isin(["1/2", "2", "2/3", "3"])]
    assumed = rows.groupby(PAIR).end_date.transform("max") + pd.DateOffset(years=1)
    assumed = assumed.clip(upper=pd.Timestamp(extract.snapshot)).where(rows.outcome == "failed")
    rows = rows.assign(outcome_date=rows.outcome_date.fillna(assumed)).dropna(subset=["sponsors", "disease_types"])
    rows = rows[(rows.phase != "3") & (rows.end_date <= rows.outcome_date)]
    return rows.assign(prediction_date=rows.groupby(PAIR).end_date.transform("max"))


def make_up(extract: Extract) -> dict[str, tuple[float, float]]:
    """Each aggregate, as (the challenge's, the extract's)."""
    rows = resolved_rows(extract)
    training, test = rows[rows.outcome_date <= CUTOFF], rows[rows.outcome_date > CUTOFF]
    year = rows.prediction_date.dt.year
    launch = extract.pairs[extract.pairs.status == "approved"].groupby("drug_id").outcome_date.min()
    score = rows.outcomes.map(OUTCOME_SCORES).fillna(1)
    days = (rows.end_date - rows.start_date).dt.days
    mechanisms = rows.mechanisms.str.count(r"\|") + 1
    areas = {"Oncology": 0.54, "Autoimmune": 0.14, "CNS": 0.12, "Metabolic": 0.09, "Infectious": 0.07, "Cardio": 0.05}
    return {
        "rows": (15638, len(rows)),
        "pairs": (6900, rows.groupby(PAIR).ngroups),
        "drugs": (3726, rows.drug_id.nunique()),
        "training rows": (8691, len(training)),
        "training rows approved": (0.213, (training.outcome == "approved").mean()),
        "test rows in 2018-19": (0.49, (test.prediction_date.dt.year >= 2018).mean()),
        "most trials of a pair": (160, rows.groupby(PAIR).size().max()),
        **{f"year, quartile {n}": (real, year.quantile(n / 4)) for n, real in ((1, 2009), (2, 2013), (3, 2017))},
        **{area: (real, rows.therapeutic_areas.str.contains(area).mean()) for area, real in areas.items()},
        "prior approval": (0.37, (launch.reindex(rows.drug_id).to_numpy() < rows.prediction_date).mean()),
        "no non-proprietary name": (0.19, rows.name.str.contains(r"\d").mean()),
        "antibody": (0.12, rows.origins.str.contains("antibody").mean()),
        "generic": (0.06, rows.therapeutic_classes.str.contains("Biosimilar|modified-release").mean()),
        "top-20 sponsor": (0.44, rows.sponsor_types.str.contains("Top 20").mean()),
        "academic sponsor": (0.28, rows.sponsor_types.str.contains("Academic").mean()),
        "result unrecorded": (0.45, (score == 1).mean()),
        "result positive": (0.23, (score == 0).mean()),
        "result at the worst level": (0.17, (score == 4).mean()),
        "median duration in days": (1035, days.median()),
        "duration missing": (0.12, days.isna().mean()),
        "median target accrual": (64, rows.target_accrual.median()),
        "target accrual missing": (0.18, rows.target_accrual.isna().mean()),
        "median actual accrual": (49, rows.actual_accrual.median()),
        "actual accrual missing": (0.07, rows.actual_accrual.isna().mean()),
        "median sites": (5, rows.sites.median()),
        "median mechanisms": (1, mechanisms.median()),
        "mean mechanisms": (2.2, mechanisms.mean()),
    }


def main() -> None:
    seeds = [pd.DataFrame(make_up(simulate(seed).extract), index=["challenge", "simulated"]).T for seed in range(5)]
    simulated = pd.concat([table.simulated for table in seeds], axis=1).agg(["mean", "min", "max"], axis=1)
    print(simulated.assign(challenge=seeds[0].challenge).to_string(float_format="{:.3f}".format))
    for scale in (0.05, 1, 10):
        start = time.process_time()
        trial_count = len(simulate(scale=scale).extract.trials)
        print(f"scale {scale}: {trial_count:,} trials in {time.process_time() - start:.2f} CPU s")


if __name__ == "__main__":
    main()
