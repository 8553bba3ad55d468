"""Whether a portfolio's range is as wide as the simulator's truth. Run: python -m benchmarks.portfolio [SEED ...]

Each owner's, drug's, mechanism's and disease group's open pairs make a portfolio. The 90% range of its number of
approvals should hold the truth for 90% of them.
"""

import sys

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from benchmarks.forecasts import LIVE_YEAR, forecast_with_truth
from p2app_orchestration.analyst.portfolio.outlook import CORRELATIONS, groups_of
from p2app_orchestration.stats.dependent_events import draw_scores

SCALE = 0.5
DRAWS = 2000
LEAST_PAIRS = 3


def judged_portfolios(seed: int) -> pd.DataFrame:
    pairs, random = forecast_with_truth(seed, SCALE, "usual", LIVE_YEAR), np.random.default_rng(seed)
    scores = np.hstack(list(draw_scores(groups_of(pairs), list(CORRELATIONS.values()), DRAWS, random)))
    events, parts = scores < ndtri(pairs[["prob_approval"]].to_numpy()), []
    for column in ("owner", "drug_id", "mechanisms", "disease_group"):
        owners = pairs[column].str.split("|").explode().dropna()
        owners = owners[owners.map(owners.value_counts()) >= LEAST_PAIRS]
        codes, names = pd.factorize(owners)
        holds = sparse.csr_matrix((np.ones(len(codes)), (codes, owners.index)), shape=(len(names), len(pairs)))
        counts, actual = holds @ events, (holds @ pairs.approved.to_numpy())[:, None]
        # Counts are whole, so the truth's rank among equal draws is drawn at random.
        rank = (counts < actual).mean(axis=1) + (counts == actual).mean(axis=1) * random.random(len(names))
        parts.append(pd.DataFrame({"kind": column, "is_covered": abs(rank - 0.5) <= 0.45}))
    return pd.concat(parts)


def main() -> None:
    judged = pd.concat(judged_portfolios(seed) for seed in list(map(int, sys.argv[1:])) or range(1, 5))
    print("Simulated:", judged.groupby("kind").is_covered.agg(["mean", "size"]).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
