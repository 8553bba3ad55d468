from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from p2app_orchestration.analyst.portfolio.holdings import Holdings, holdings_of_owners, holdings_of_sheet
from p2app_orchestration.analyst.portfolio.outlook import outlook_of
from p2app_orchestration.analyst.scoring.names import sponsor_spellings
from p2app_orchestration.analyst.scoring.sheet import read_sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.forecast.table import with_owners
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.dependent_events import draw_scores
from tests.analyst.own_assets import KEY, published_forecast, read_csv, trial
from tests.command_line import p2app


def test_a_shared_group_ties_events_and_keeps_their_probabilities():
    probabilities = np.array([0.05, 0.5, 0.5])
    scores = np.hstack(list(draw_scores([np.array([0, 0, 1])], [0.5], 40_000, np.random.default_rng(0))))
    np.testing.assert_allclose((scores < ndtri(probabilities)[:, None]).mean(axis=1), probabilities, atol=0.006)
    np.testing.assert_allclose(np.corrcoef(scores)[0], [1, 0.5, 0], atol=0.02)


def test_the_risk_adjusted_npv_of_a_phase_2_pair_worked_out_on_paper():
    # At 21% a year, half a year discounts by 1.1. From the end of 2019: phase 2 costs 10 now; phase 3 costs 121 in mid
    # 2020, with a chance of 0.5; review costs 13.31 in mid 2021, with a chance of 0.3. Approval, worth 1,610.51, has a
    # chance of 0.2, split evenly between mid 2021 and mid 2022. Phase 1 is behind it.
    #   Costs: 10 + 0.5 × 121 / 1.1 + 0.3 × 13.31 / 1.331 = 10 + 55 + 3 = 68
    #   Gain: 0.1 × 1,610.51 / 1.331 + 0.1 × 1,610.51 / 1.61051 = 121 + 100 = 221
    row = {"drug_id": "a", "phase": "Phase 2", "prob_approval": 0.2, "value": 1610.51, "likely_phase2_year": None}
    row |= {"prob_reach_phase2": 1, "prob_reach_phase3": 0.5, "prob_reach_review": 0.3}
    row |= {"likely_phase3_year": 2020, "likely_filing_year": 2021}
    row |= {"cost_phase1": 999, "cost_phase2": 10, "cost_phase3": 121, "cost_review": 13.31}
    holdings = Holdings(pd.DataFrame([row]), np.array([[0, 0.5, *[1] * 18]]), pd.DataFrame())
    portfolio = outlook_of(holdings, date(2019, 12, 31), discount_rate=0.21)
    assert portfolio.pairs.loc[
        0, ["expected_present_value", "expected_present_cost", "rnpv"]
    ].tolist() == pytest.approx([221, 68, 153])
    outcomes = pd.Series(portfolio.worth.net_values.round()).value_counts(normalize=True).to_dict()
    assert outcomes == pytest.approx({-10: 0.5, -120: 0.2, -130: 0.1, 1080: 0.1, 870: 0.1}, abs=0.01)
    drivers = portfolio.worth.valuation.drivers().set_index("assumption")
    assert drivers.loc["Costs ± 20%"].tolist() == pytest.approx([-13.6, 13.6])


def test_a_company_holds_its_own_drugs_under_any_spelling_and_the_rest_is_listed(finished_home):
    forecast, result = published_forecast(finished_home), StoredResult.open(finished_home)
    sponsored = forecast.assign(sponsor=forecast.sponsors.str.split("|")).explode("sponsor")
    borrowed = sponsored[(sponsored.sponsor != sponsored.owner) & sponsored.sponsor.isin(forecast.owner)]
    company = borrowed.sponsor.mode()[0]
    holdings = holdings_of_owners([f"{company.upper()}, Inc."], result)
    owned = forecast[forecast.owner == company]
    assert sorted(holdings.pairs.drug_id) == sorted(owned.drug_id)
    assert sorted(holdings.left_out.drug_id) == sorted(borrowed.drug_id[borrowed.sponsor == company])
    portfolio = outlook_of(holdings, result.cutoff.date, 0.1)
    expected = portfolio.by_year.expected
    sums = owned[["prob_approval_3y", "prob_approval_5y", "prob_approval"]].sum()
    np.testing.assert_allclose(expected.iloc[[2, 4, -1]], sums, atol=1e-4)
    np.testing.assert_allclose(portfolio.distribution.index @ portfolio.distribution, expected, atol=0.08)
    with pytest.raises(InputError, match="'Roche' owns no drug"):
        holdings_of_owners(["Genentech, Inc."], result)


def test_a_company_is_found_under_its_other_names_and_holds_what_it_had_bought():
    known = pd.Series(["Hoffmann-La Roche", "Genentech, Inc.", "Spark Therapeutics", "University of Rochester"])
    assert sponsor_spellings(["roche"], known) == {"roche": ["Hoffmann-La Roche"]}
    assert sponsor_spellings(["roche"], known, date(2018, 12, 31)) == {"roche": known[:2].tolist()}


def test_without_an_owner_column_a_drug_goes_to_its_backer_and_a_generic_to_nobody():
    rows = [("star", "Genentech, Inc.", "Genentech, Inc."), *[("star", "Uni", "Uni|Hoffmann-La Roche")] * 2]
    rows += [("star", "Basket Bio", "Basket Bio"), ("own", "Hoffmann-La Roche", "Hoffmann-La Roche")]
    rows += [("generic", name, name) for name in ("Basket Bio", *["Uni"] * 9)]
    trials = pd.DataFrame(rows, columns=["drug_id", "lead_sponsor", "sponsors"]).reset_index(names="trial_id")
    trials = trials.assign(phase=2, start_date=pd.Timestamp("2018-01-01"), is_company=trials.lead_sponsor != "Uni")
    links = trials.loc[[*trials.index, *[3] * 9], ["trial_id", "drug_id"]].assign(pair_id=lambda rows: range(len(rows)))
    known = {
        "trial_facts": trials.drop(columns="drug_id"),
        "pipeline_trials": links[["trial_id", "pair_id"]],
        "pipeline_pairs": links[["pair_id", "drug_id"]],
    }
    drugs = with_owners(
        pd.DataFrame({"drug_id": ["star", "generic"], "owner": None}), known, Cutoff(2019, date.today())
    )
    assert drugs.owner.fillna("nobody").tolist() == ["Roche", "nobody"]


def test_pairs_of_one_drug_spread_wider_than_strangers(finished_home):
    result = StoredResult.open(finished_home)

    def portfolio(drug):
        rows = pd.DataFrame([trial(drug(at), indication=f"disease {at}") for at in range(30)])
        return outlook_of(holdings_of_sheet(read_sheet(rows, result.cutoff.snapshot), result), result.cutoff.date, 0.1)

    kin, strangers = portfolio(lambda _: "new"), portfolio(lambda at: f"new {at}")
    assert kin.spread > 1.05 * strangers.spread > 1.05 * strangers.independent_spread


def test_nothing_drops_out_of_a_total_in_silence_and_names_stay_text(finished_home, tmp_path):
    pairs = published_forecast(finished_home).iloc[[0, 50, 100]].assign(value=[1000, 250.5, None])
    unscorable = trial("marketed", phase="4", value=700)
    sheet, out = tmp_path / "scores.csv", tmp_path / "out"
    pd.DataFrame([*pairs[[*KEY, "value"]].to_dict("records"), trial("<script>x</script>"), unscorable]).to_csv(
        sheet, index=False
    )
    assert "being read" in p2app("portfolio", sheet, "--home", finished_home, "--out", tmp_path, succeeds=False)
    printed = p2app("portfolio", sheet, "--home", finished_home, "--out", out)
    assert "Open pairs: 4." in printed
    assert f"Risk-adjusted total: {(pairs.value * pairs.prob_approval).sum():,.2f}" in printed
    page = (out / "portfolio.html").read_text(encoding="utf-8")
    for gap in ("add nothing to that total: 2.", "Their value, 700.00, is in no total", "counts as nothing: 4."):
        assert gap in printed
        assert gap in page
    assert (page.count("<script"), 'id="verdict"' in page, "simulated" in page) == (0, True, True)
    assert set(read_csv(out / "by_year.csv").data) == {"simulated"}
    book = pd.read_excel(out / "portfolio.xlsx", sheet_name=None, engine="calamine")
    np.testing.assert_allclose(book["Portfolio"].rnpv, pd.read_csv(out / "scores.csv").rnpv)
    assert book["Left out"].drug.tolist() == ["marketed"]


def test_a_damaged_verdict_is_named(home_copy, tmp_path):
    (home_copy / "results/2019/verdict.json").write_bytes(b"")
    options = ("--sponsor", published_forecast(home_copy).owner.mode()[0], "--home", home_copy, "--out", tmp_path / "p")
    assert "verdict.json is missing or damaged" in p2app("portfolio", *options, succeeds=False)


def test_a_users_own_file_in_the_folder_is_not_replaced(finished_home, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    owner = published_forecast(finished_home).owner.mode()[0]
    assert "scores.csv" in p2app(
        "portfolio", "--sponsor", owner, "--home", finished_home, "--out", tmp_path, succeeds=False
    )
    assert (tmp_path / "scores.csv").read_text() == "mine"
