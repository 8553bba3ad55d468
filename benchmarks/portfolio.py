"""Whether a portfolio's spread is as wide as the simulator's truth. Run: python -m benchmarks.portfolio [SEED ...]

Each sponsor's, drug's and mechanism's open pairs make a portfolio. The squared error of its expected number of
approvals, over the variance that was claimed, should average 1, and its 90% range should hold the truth 90% of the time.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

from p2app_orchestration import definitions  # noqa: F401  (registers the stages)
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.models.time_to_outcome.landmark import LandmarkModel
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.sources.simulator.industry import simulate, write_simulation
from p2app_orchestration.stats.dependent_events import draw_events
from p2app_orchestration.workflows.portfolio import shared_shocks
from p2app_orchestration.workflows.project import Project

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
    probabilities = model.forecast(seen, simulation.extract.snapshot).prob_approval.to_numpy()
    truth = pairs.merge(simulation.truth, on=["drug_id", "indication_id"], how="left").approved.to_numpy()
    random = np.random.default_rng(seed)
    draws = {
        "shared": np.hstack(list(draw_events(probabilities, *shared_shocks(model, seen), DRAWS, random))),
        "independent": random.random((len(pairs), DRAWS)) < probabilities[:, None],
    }
    parts = []
    for kind, column in COLUMNS.items():
        owners = pairs[column].str.split("|").explode().dropna()
        owners = owners[owners.map(owners.value_counts()) >= LEAST_PAIRS]
        codes, names = pd.factorize(owners)
        holds = sparse.csr_matrix((np.ones(len(codes)), (codes, owners.index)), shape=(len(names), len(pairs)))
        actual, expected = holds @ truth, holds @ probabilities
        for method, events in draws.items():
            counts = holds @ events
            # Counts are whole, so the truth's rank among equal draws is drawn at random.
            ties = (counts == actual[:, None]).mean(axis=1) * random.random(len(names))
            rank = (counts < actual[:, None]).mean(axis=1) + ties
            figures = {"error_ratio": (actual - expected) ** 2 / counts.var(axis=1), "covered": abs(rank - 0.5) <= 0.45}
            parts.append(pd.DataFrame(figures).assign(kind=kind, method=method))
    spreads = ", ".join(f"{method} {events.sum(axis=0).std():.1f}" for method, events in draws.items())
    print(f"Seed {seed}: {probabilities.sum():.1f} approvals expected (sd {spreads}), and {truth.sum()} in truth.")
    return pd.concat(parts)


def main() -> None:
    judged = pd.concat(judged_portfolios(seed) for seed in list(map(int, sys.argv[1:])) or range(1, 5))
    groups = judged.groupby(["kind", "method"], sort=False)
    print("Simulated:", groups.mean().assign(portfolios=groups.size()).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
