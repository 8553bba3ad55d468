import pytest

from tests.paper import POSITIVE, industry_of, pair, trial


def staged(name, **fields):
    return industry_of(pair("a", trials=[trial("2010-12-31", **fields)]))[name].iloc[0]


def test_several_results_of_a_trial_give_a_mean_a_worst_and_shares():
    result = staged("trial_results", outcomes=f"{POSITIVE}|Terminated, Safety/adverse effects")
    assert (result.outcome_score_mean, result.outcome_score_worst) == (2, 4)
    assert (result.score0_share, result.score1_share, result.score4_share) == (0.5, 0, 0.5)
    assert result.has_safety_problem


def test_a_trial_without_a_result_scores_as_not_recorded():
    result = staged("trial_results", start_date="2010-12-01")
    assert (result.outcome_score_mean, result.score1_share, result.duration_days) == (1, 1, 30)


def test_ages_are_in_years():
    plan = staged("trials", min_age=6, min_age_unit="months", max_age=17)
    assert (plan.min_age_years, plan.max_age_years) == (0.5, 17)


def test_the_design_score_counts_confirmatory_keywords_less_exploratory_ones():
    plan = staged("trials", design_keywords="Efficacy|Placebo control|Open label|Non-randomized")
    assert (plan.design_score, plan.is_randomized, plan.is_controlled) == (1, False, True)


def test_a_trial_without_any_date_is_never_known():
    industry = industry_of(pair("a", trials=[trial(None), trial(None, start_date="2010-01-01"), trial("2011-01-01")]))
    assert industry["trials"].known_date.dt.year.tolist() == [2010, 2011]


def has_name(*names):
    drugs = [{"drug_id": f"d{position}", "name": name} for position, name in enumerate(names)]
    industry = industry_of(pair("d0", trials=[trial("2010-01-01")]), drugs=drugs)
    return industry["drug_hindsight"].has_nonproprietary_name.tolist()


@pytest.mark.parametrize("code", ["BMS-986165", "MK 3475", "gsk2857916", "AZD0530", "CT-P13"])
def test_a_company_code_is_not_a_nonproprietary_name(code):
    assert has_name(code, "interferon beta-1a, Acme") == [0, 1]


def test_a_capital_marks_a_brand_only_where_other_names_have_none():
    assert has_name("Zenvoro", "aspirin", "warfarin", "Imatinib", "heparin") == [0, 1, 1, 1, 1]
    assert has_name("ASPIRIN", "Warfarin") == [1, 1]
