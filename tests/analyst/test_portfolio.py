import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from p2app_orchestration.analyst.portfolio.outlook import (
    EVER,
    portfolio_of_sheet,
    portfolio_of_sponsors,
    shared_shocks,
)
from p2app_orchestration.analyst.scoring.forecasts import forecast_features
from p2app_orchestration.analyst.scoring.sheet import read_sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.stats.dependent_events import draw_events
from tests.analyst.own_assets import KEY, published_forecast, read_csv, trial
from tests.command_line import p2app


def test_a_shared_shock_ties_events_and_keeps_their_probabilities():
    probabilities, shock = np.array([0.05, 0.5, 0.5]), sparse.csr_matrix([[2.0], [2.0], [0.0]])
    events = np.hstack(list(draw_events(probabilities, np.zeros((3, 1)), shock, 40_000, np.random.default_rng(0))))
    np.testing.assert_allclose(events.mean(axis=1), probabilities, atol=0.006)
    assert np.corrcoef(events)[0, 1] > 0.12
    assert abs(np.corrcoef(events)[0, 2]) < 0.02


def test_the_shocks_are_the_uncertainty_of_the_forecast(finished_home):
    result = StoredResult.open(finished_home)
    forecasts = forecast_features(result.read("forecast/open_pairs").head(40), result)
    dense, scattered = shared_shocks(forecasts.model, forecasts.seen)
    of_coefficients, of_effects = forecasts.model.logit_variances(forecasts.seen)
    np.testing.assert_allclose((dense**2).sum(axis=1), of_coefficients)
    np.testing.assert_allclose(
        (scattered.toarray() ** 2).sum(axis=1), np.maximum(of_effects, forecasts.seen.hidden_variance)
    )


def test_a_sponsors_mean_is_the_sum_of_its_forecasts_in_every_year(finished_home):
    forecast = published_forecast(finished_home)
    names = forecast.sponsors.str.split("|").explode()
    sponsor = names.mode()[0]
    held = forecast.loc[names.index[names == sponsor]]
    portfolio = portfolio_of_sponsors([sponsor.upper()], StoredResult.open(finished_home))
    expected = portfolio.by_year.expected
    sums = held[["prob_approval_3y", "prob_approval_5y", "prob_approval"]].sum()
    np.testing.assert_allclose(expected.iloc[[2, 4, -1]], sums, atol=1e-4)
    np.testing.assert_allclose(portfolio.distribution.index @ portfolio.distribution, expected, atol=0.05)


def test_pairs_of_one_drug_and_mechanism_spread_wider_than_strangers(finished_home):
    result = StoredResult.open(finished_home)

    def portfolio(drug):
        rows = [trial(drug(at), indication=f"disease {at}", mechanisms=drug(at), sponsors=f"{at}") for at in range(30)]
        return portfolio_of_sheet(read_sheet(pd.DataFrame(rows), result.cutoff.snapshot), result)

    kin, strangers = portfolio(lambda _: "new"), portfolio(lambda at: f"new {at}")
    assert kin.by_year.expected.iloc[-1] == pytest.approx(strangers.by_year.expected.iloc[-1])
    assert kin.spread > 1.05 * strangers.spread > 1.05 * strangers.independent_spread
    assert kin.distribution[EVER].sum() == pytest.approx(1)


def test_values_give_a_risk_adjusted_total_and_names_stay_text(finished_home, tmp_path):
    pairs = published_forecast(finished_home).iloc[[0, 50, 100]].assign(value=[1000, 250.5, None])
    rows = pairs[[*KEY, "value"]].to_dict("records")
    sheet = tmp_path / "scores.csv"
    pd.DataFrame([*rows, rows[0], trial("<script>x</script>")]).to_csv(sheet, index=False)
    assert "being read" in p2app("portfolio", sheet, "--home", finished_home, "--out", tmp_path, succeeds=False)
    printed = p2app("portfolio", sheet, "--home", finished_home, "--out", tmp_path / "out")
    assert "Open pairs: 4." in printed
    assert f"Risk-adjusted total: {(pairs.value * pairs.prob_approval).sum():,.2f}" in printed
    assert "add nothing to that total: 2." in printed
    page = (tmp_path / "out" / "portfolio.html").read_text(encoding="utf-8")
    assert (page.count("<svg"), page.count("<script"), "simulated" in page) == (2, 0, True)
    assert set(read_csv(tmp_path / "out" / "by_year.csv").data) == {"simulated"}
