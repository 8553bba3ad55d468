import numpy as np

from p2app_orchestration.challenge.cure.model import CureModel
from p2app_orchestration.cohort.known import known_at
from p2app_orchestration.features.cases import describe_known_pairs, describe_landmarks
from p2app_orchestration.features.histories import build_histories
from p2app_orchestration.features.success_rates import success_rates_at
from p2app_orchestration.forecast.landmark_fit import fit_landmark_model
from tests.paper import cutoff_of, industry_of, pair, trial


def forecast_of(*pairs):
    cutoff = cutoff_of(2015)
    known = known_at(industry_of(*pairs), cutoff)
    histories = build_histories(known)
    landmarks = describe_landmarks(known, histories, cutoff)
    cure = CureModel(cutoff, uses_hindsight=False).fit(describe_known_pairs(known, histories, cutoff)["pair_features"])
    model, _ = fit_landmark_model(landmarks, cure, success_rates_at(known, cutoff)["by_group"])
    open_pairs = landmarks.query("years_back == 0").reset_index(drop=True)
    return model.forecast(model.describer.describe(open_pairs), cutoff.date).set_index(open_pairs.drug_id)


def test_a_pair_that_is_studied_for_ever_is_not_thereby_certain_of_approval():
    # Of 60 pairs that always have a trial running, none can fail and one is approved every five years or so.
    endless = [trial(f"{year + 3}-06-01", start_date=f"{year}-01-01") for year in range(1995, 2016, 2)]
    approvals = {0: "2003-03-01", 1: "2008-03-01", 2: "2013-03-01"}
    pairs = [
        pair(f"endless{n}", "approved" if n in approvals else "active", approvals.get(n), endless) for n in range(60)
    ]
    for number, year in enumerate(np.tile(range(1998, 2012), 6)):
        status, lag = ("approved", 4) if number % 5 == 0 else ("failed", 1)
        pairs.append(pair(f"brief{number}", status, f"{year + lag}-09-01", [trial(f"{year}-06-01")]))
    forecast = forecast_of(*pairs)
    assert forecast.prob_approval.max() < 0.2
    assert forecast.likely_approval_year.max() <= 2035
