"""The forecast against the truth of our simulator. Run: python -m benchmarks.forecasts

For each regime: log-loss, calibration, and the coverage of the 90% conformal sets. Then the 90% intervals: whether
the eventual approval rate of each band of probability lies inside them, and whether they narrow as data grows.
"""

import argparse
from datetime import date

import numpy as np
import pandas as pd
from p2app_orchestration.forecast.landmark import LandmarkModel

from p2app_orchestration.cohort.known import known_at
from p2app_orchestration.cohort.rules import filter_pairs
from p2app_orchestration.cohort.staging import join_extract, source_tables_of
from p2app_orchestration.defs.assets import features, forecast
from p2app_orchestration.forecast.table import forecast_table
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.cohort import CohortSettings
from p2app_orchestration.sources.simulator.industry import simulate
from p2app_orchestration.sources.simulator.regimes import REGIMES
from p2app_orchestration.stats.scores import score

BACKTEST, LIVE = (Cutoff(year, date(2019, 7, 1)) for year in (2015, 2019))
BANDS = [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1]
SCALES = (0.03, 0.1, 0.3, 1.0)


def forecast_with_truth(seed: int, scale: float, regime: str, cutoff: Cutoff = BACKTEST) -> pd.DataFrame:
    simulation = simulate(seed, scale, cutoff.snapshot, REGIMES[regime])
    sources, settings = source_tables_of(simulation.extract), CohortSettings()
    joined = join_extract(sources, cutoff, settings)
    known = known_at(joined | filter_pairs(sources, joined, cutoff.snapshot, settings), cutoff)
    histories = features.histories.compute(known, cutoff)
    landmarks = forecast.landmark_features.compute(known, histories, cutoff)
    described = features.known_features.compute(known, histories, cutoff)
    fitted = forecast.landmark_model.compute(
        landmarks, described, forecast.success_rates.compute(known, cutoff), cutoff
    )
    model = LandmarkModel.from_tables(fitted)
    pairs = landmarks["landmarks"].query("years_back == 0").reset_index(drop=True)
    seen = model.describer.describe(pairs)
    table = forecast_table(pairs, model.forecast(seen, cutoff.date), model.contributions(seen), fitted["calibration"])
    return table.merge(simulation.truth, on=["drug_id", "indication_id"], validate="one_to_one")


def summarise(pairs: pd.DataFrame) -> dict[str, float]:
    outcomes, ones = pairs.approved.to_numpy(dtype=float), np.ones(len(pairs))
    scores = score(outcomes, pairs.prob_approval.to_numpy(), ones)
    is_covered = np.where(
        pairs.approved, pairs.conformal_set.str.contains("approved"), pairs.conformal_set.str.contains("failed")
    )
    return {
        "open pairs": len(pairs),
        "log-loss": scores["log_loss"],
        "benchmark's log-loss": score(outcomes, pairs.benchmark_rate.to_numpy(), ones)["log_loss"],
        "AUC": scores["auc"],
        "mean": scores["mean_probability"],
        "true rate": scores["approval_rate"],
        "set coverage": is_covered.mean(),
        "interval width": (pairs.prob_high - pairs.prob_low).mean(),
    }


def by_band(pairs: pd.DataFrame) -> pd.DataFrame:
    bands = pairs.groupby(pd.cut(pairs.prob_approval, BANDS)).agg(
        pairs=("approved", "size"), low=("prob_low", "mean"), rate=("approved", "mean"), high=("prob_high", "mean")
    )
    return bands.assign(is_inside=bands.rate.between(bands.low, bands.high))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=500)
    seed = parser.parse_args().seed
    forecasts = {
        (cutoff.year, regime): forecast_with_truth(seed + index, 1.0, regime, cutoff)
        for cutoff in (BACKTEST, LIVE)
        for index, regime in enumerate(REGIMES)
    }
    by_scale = {scale: summarise(forecast_with_truth(seed + 100, scale, "usual")) for scale in SCALES}
    for title, table in (
        ("By cutoff and regime", pd.DataFrame({key: summarise(pairs) for key, pairs in forecasts.items()}).T),
        ("Intervals by band, all regimes", by_band(pd.concat(forecasts.values()))),
        ("By scale", pd.DataFrame(by_scale).T),
    ):
        print(f"{title} (simulated)\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
