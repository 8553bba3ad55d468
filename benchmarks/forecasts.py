"""The forecast against the truth of our simulator. Run: python -m benchmarks.forecasts

For each regime: log-loss, calibration, and the coverage of the 90% conformal sets. Then the 90% intervals: whether
the eventual approval rate of each band of probability lies inside them. Last, what missing dates do.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.sources.simulator.regimes import REGIMES
from p2app_orchestration.stats.scores import score
from tests.forecast.made import Made

BACKTEST_YEAR, LIVE_YEAR = 2015, 2019
BANDS = [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1]


def forecast_with_truth(seed: int, scale: float, regime: str, year: int) -> pd.DataFrame:
    simulation = simulate(seed, scale, regime=REGIMES[regime])
    table = Made.of(simulation.extract, year).table().merge(simulation.extract.drugs[["drug_id", "owner"]])
    return table.merge(simulation.truth, on=["drug_id", "indication_id"], validate="one_to_one")


def summarise(pairs: pd.DataFrame) -> dict[str, float]:
    outcomes, ones = pairs.approved.to_numpy(dtype=float), np.ones(len(pairs))
    scores = score(outcomes, pairs.prob_approval.to_numpy(), ones)
    return {
        "open pairs": len(pairs),
        "log-loss": scores["log_loss"],
        "benchmark's": score(outcomes, pairs.benchmark_rate.to_numpy(), ones)["log_loss"],
        "mean": scores["mean_probability"],
        "true rate": scores["approval_rate"],
        "approvals covered": pairs.conformal_set[outcomes == 1].str.contains("approved").mean(),
        "failures covered": pairs.conformal_set[outcomes == 0].str.contains("failed").mean(),
    }


def totals_without_dates(seed: int, scale: float) -> dict[str, float]:
    """The approvals that the live forecast expects, as the extract loses dates."""
    extract = simulate(seed, scale).extract
    pairs = extract.pairs
    is_lost = {
        "as simulated": pairs.status == "",
        "no failure dated": pairs.status == "failed",
        "half the approvals undated": (pairs.status == "approved") & (pairs.index % 2 == 0),
    }
    return {
        name: Made.of(replace(extract, pairs=pairs.assign(outcome_date=pairs.outcome_date.mask(rows))))
        .table()
        .prob_approval.sum()
        for name, rows in is_lost.items()
    }


def by_band(pairs: pd.DataFrame) -> pd.DataFrame:
    bands = pairs.groupby(pd.cut(pairs.prob_approval, BANDS)).agg(
        pairs=("approved", "size"), low=("prob_low", "mean"), rate=("approved", "mean"), high=("prob_high", "mean")
    )
    return bands.assign(is_inside=bands.rate.between(bands.low, bands.high))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=500)
    parser.add_argument("--scale", type=float, default=0.5)
    seed, scale = vars(parser.parse_args()).values()
    forecasts = {
        regime: forecast_with_truth(seed + index, scale, regime, (BACKTEST_YEAR, LIVE_YEAR)[index % 2])
        for index, regime in enumerate(REGIMES)
    }
    everything = pd.concat(forecasts.values())
    for title, table in (
        ("By regime", pd.DataFrame({key: summarise(pairs) for key, pairs in forecasts.items()}).T),
        (
            "By phase, all regimes",
            pd.DataFrame({key: summarise(pairs) for key, pairs in everything.groupby("phase")}).T,
        ),
        ("Intervals by band, all regimes", by_band(everything)),
        ("Expected approvals", pd.Series(totals_without_dates(seed, scale))),
    ):
        print(f"{title} (simulated)\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
