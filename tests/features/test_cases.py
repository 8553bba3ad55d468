import numpy as np
import pandas as pd
import pytest

from p2app_orchestration.challenge.recipe_table import build_recipe_table
from p2app_orchestration.features.indicators import indicators
from tests.paper import NEGATIVE, POSITIVE, by_drug, described, industry_of, pair, trial


def test_a_holdout_pair_is_described_by_its_own_trials_up_to_its_prediction_date():
    trials = [
        trial("2016-01-01", outcomes=NEGATIVE, actual_accrual=30, target_accrual=60),
        trial("2017-01-01", outcomes=POSITIVE, target_accrual=50),
        trial("2018-06-01", phase="3", start_date="2016-06-01", outcomes=POSITIVE),
        trial("2018-06-01", phase="3", start_date="2017-01-02"),
    ]
    row = described(industry_of(pair("a", "approved", "2019-01-01", trials)))[1]["pair_features"].iloc[0]
    assert (row.trial_count, row.patient_count, row.accrual_ratio) == (2, 80, 0.5)
    assert (row.mean_outcome_score, row.last_outcome_score) == (2, 0)
    assert (row.phase3_count, row.ongoing_count, row.phase3_positive_count) == (1, 1, 0)


def test_a_course_records_phase_3_only_if_it_began_before_the_outcome():
    late = trial(None, phase="3", status="ongoing", start_date="2013-01-01")
    industry = industry_of(
        pair("after", "approved", "2012-01-01", [trial("2011-01-01"), late]),
        pair("open", trials=[trial("2011-01-01"), late, trial("2016-01-01", start_date="2015-01-01")]),
    )
    courses = by_drug(described(industry)[0]["pair_features"], industry)
    assert courses.phase3_date.notna().to_dict() == {"after": False, "open": True}
    assert courses.has_ongoing_phase2.to_dict() == {"after": False, "open": True}


def test_an_orphan_designation_counts_from_its_date():
    industry = industry_of(
        pair("a", trials=[trial("2010-01-01")], indication="early", orphan_date="2011-01-01"),
        pair("a", trials=[trial("2012-01-01")], indication="late"),
    )
    flags = described(industry)[0]["pair_features"].set_index("indication_id")[["is_orphan", "has_any_orphan"]]
    assert flags.T.to_dict("list") == {"early": [False, False], "late": [False, True]}


def test_size_is_relative_to_the_others_in_the_disease_or_if_it_is_rare_in_the_area():
    def failed(drug, disease, patients):
        trials = [trial("2010-01-01", disease_types=disease, actual_accrual=patients)]
        return pair(drug, "failed", "2011-01-01", trials, indication=disease)

    small = [failed(f"s{number}", "Breast", 10) for number in range(3)]
    industry = industry_of(failed("big", "Breast", 100), *small, failed("rare", "Prostate", 1000))
    table = build_recipe_table(*described(industry), industry["drug_hindsight"]).set_index("drug_id")
    ten, hundred, thousand = np.log([10.5, 100.5, 1000.5])
    assert table.programme_patients_in_disease["big"] == pytest.approx(hundred - ten)
    assert table.programme_patients_in_disease["rare"] == pytest.approx(thousand - (3 * ten + hundred) / 4)
    # Four trials are too few to compare within the disease.
    assert table.trial_size_in_disease["big"] == pytest.approx(hundred - (3 * ten + thousand) / 4)


def test_list_values_keep_their_commas():
    matrix, names = indicators(pd.Series(["Lung, Small Cell|Breast", None, "Breast"]), "Disease")
    assert names == ["Disease: Breast", "Disease: Lung, Small Cell"]
    assert matrix.toarray().tolist() == [[1, 1], [0, 0], [1, 0]]
