"""Whether a portfolio's spread is as wide as the simulator's truth. Run: python -m benchmarks.portfolio [SEED ...]

Each sponsor's, drug's and mechanism's open pairs make a portfolio. The squared error of its expected number of
approvals, over the variance that was claimed, should average 1, and its 90% range should cover 90% of them.
A forecast that is too low or too high overall fails both, whatever its spread. So they are also given for a forecast
moved to the true total, which judges the spread alone.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from p2app_orchestration.forecast.landmark import LandmarkModel
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, logit

from p2app_orchestration import definitions  # noqa: F401  (registers the stages)
from p2app_orchestration.analyst.portfolio.outlook import shared_shocks
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.sources.simulator.industry import simulate, write_simulation
from p2app_orchestration.stats.dependent_events import draw_events

SCALE = 0.5
DRAWS = 4000
LEAST_PAIRS = 3
COLUMNS = {"sponsor": "sponsors", "drug": "drug_id", "mechanism": "mechanisms", "disease group": "disease_group"}


def judged_portfolios(seed: int) -> pd.DataFrame:
    simulation = simulate(seed=seed, scale=SCALE)
    with TemporaryDirectory() as folder:
        write_simulation(simulation, Path(folder) / "extract")
        project = Project.open(Path(folder) / "extract", Path(folder) / "home", Settings())
        plan = Plan(project, project.latest.year)
        pairs = plan.stored("forecast").tables()["open_pairs"]
        model = LandmarkModel.from_tables(plan.stored("landmark_model").tables())
    seen = model.describer.describe(pairs)
    forecast = model.forecast(seen, simulation.extract.snapshot)
    truth = pairs.merge(simulation.truth, on=["drug_id", "indication_id"], how="left").approved.to_numpy()
    stated = forecast.prob_approval.to_numpy()
    shift = brentq(lambda shift: expit(logit(stated) + shift).sum() - truth.sum(), -5, 5)
    levelled = expit(logit(stated) + shift)
    random, shocks = np.random.default_rng(seed), shared_shocks(model, seen)
    draws = {
        "as forecast": np.hstack(list(draw_events(stated, *shocks, DRAWS, random))),
        "true total": np.hstack(list(draw_events(levelled, *shocks, DRAWS, random))),
        "true total, independent": random.random((len(pairs), DRAWS)) < levelled[:, None],
    }
    parts = []
    for kind, column in COLUMNS.items():
        owners = pairs[column].str.split("|").explode().dropna()
        owners = owners[owners.map(owners.value_counts()) >= LEAST_PAIRS]
        codes, names = pd.factorize(owners)
        holds = sparse.csr_matrix((np.ones(len(codes)), (codes, owners.index)), shape=(len(names), len(pairs)))
        actual = holds @ truth
        for method, events in draws.items():
            counts = holds @ events
            # Counts are whole, so the truth's rank among equal draws is drawn at random.
            ties = (counts == actual[:, None]).mean(axis=1) * random.random(len(names))
            rank = (counts < actual[:, None]).mean(axis=1) + ties
            figures = {
                "error_ratio": (actual - counts.mean(axis=1)) ** 2 / counts.var(axis=1),
                "covered": abs(rank - 0.5) <= 0.45,
            }
            parts.append(pd.DataFrame(figures).assign(kind=kind, method=method))
    spread = draws["as forecast"].sum(axis=0).std()
    print(f"Seed {seed}: {stated.sum():.0f} approvals expected (sd {spread:.0f}), and {truth.sum()} in truth.")
    print(forecast.assign(truth=truth).groupby("stage")[["prob_approval", "truth"]].sum().round().to_string())
    return pd.concat(parts)


def main() -> None:
    judged = pd.concat(judged_portfolios(seed) for seed in list(map(int, sys.argv[1:])) or range(1, 5))
    groups = judged.groupby(["kind", "method"], sort=False)
    print("Simulated:", groups.mean().assign(portfolios=groups.size()).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
