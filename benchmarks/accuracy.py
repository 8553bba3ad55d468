"""Scores at cutoff 2015 on the reference data. Run: python -m benchmarks.accuracy DATA

DATA holds `oncology/` (an extract) and `simulated/` (`extract/`, `challenge/` and `truth.csv`). The truth and the
answers are read here alone, after the runs.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.commands import p2app
from p2app_orchestration import definitions  # noqa: F401  (registers the stages)
from p2app_orchestration.challenge.cure.cases import Cases
from p2app_orchestration.challenge.cure.model import CureModel
from p2app_orchestration.defs.stages import Plan
from p2app_orchestration.project import Project
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.stats.scores import score

CUTOFF = 2015
PAIR = ["drug_id", "indication_id"]
MEASURES = ["count", "log_loss", "auc", "mean_probability", "approval_rate"]


def scored(outcomes: pd.Series, probabilities: pd.Series) -> dict[str, float]:
    return score(outcomes.to_numpy(dtype=float), probabilities.to_numpy(), np.ones(len(outcomes)))


def run(extract: Path, home: Path) -> Path:
    p2app("run", extract, "--cutoff", CUTOFF, "--home", home)
    return home / "results" / str(CUTOFF)


def holdout_scores(result: Path) -> dict[str, dict[str, float]]:
    rows = pd.read_csv(result / "holdout.csv")
    models = ("prob_approval", "top_team", "second_team", "base_rate")
    return {f"holdout, {model}": scored(rows.outcome, rows[model]) for model in models}


def on_simulated(folder: Path, work: Path) -> dict[str, dict[str, float]]:
    result = run(folder / "extract", work / "simulated")
    pairs = pd.read_csv(result / "forecast.csv").merge(pd.read_csv(folder / "truth.csv"), on=PAIR, validate="1:1")
    past_phase2 = pairs[pairs.is_past_phase2]
    return holdout_scores(result) | {
        "holdout, cure model without hindsight": without_hindsight(folder / "extract", work / "simulated"),
        "eventual forecast": scored(pairs.approved, pairs.prob_approval),
        "the same, past phase 2": scored(past_phase2.approved, past_phase2.prob_approval),
    }


def without_hindsight(extract: Path, home: Path) -> dict[str, float]:
    """On equal terms with the oracle, which does not see drugs' names and markets."""
    project = Project.open(extract, home, Settings())
    features = Plan(project, CUTOFF).stored("submission_features").tables()
    cutoff = project.cutoff(CUTOFF)
    known, holdout = (
        Cases.of(features[f"{part}_pairs"], cutoff, uses_hindsight=False) for part in ("known", "holdout")
    )
    rows = Plan(project, CUTOFF).stored("holdout_pairs").tables()["holdout_rows"][["pair_id"]]
    rows = rows.merge(CureModel(cutoff).fit(known).predict_resolved(holdout))
    rows = rows.merge(Plan(project, CUTOFF).stored("later_outcomes").tables()["outcomes"])
    return scored(rows.is_approved, rows.probability)


def on_challenge(folder: Path, work: Path) -> dict[str, dict[str, float]]:
    files = [folder / "training_data_2015_split_on_outcome.csv", folder / "testing_phase2_release.csv"]
    p2app("import", "challenge", *files, "--out", work / "challenge-extract")
    result = run(work / "challenge-extract", work / "challenge")
    answers = pd.read_csv(folder / "answers.csv").set_index("row_id").outcome
    rows = pd.read_csv(result / "holdout.csv")
    models = ("prob_approval", "top_team", "second_team")
    return {f"test rows, {model}": scored(rows.row_id.map(answers), rows[model]) for model in models}


def on_oncology(extract: Path, work: Path) -> dict[str, dict[str, float]]:
    result = run(extract, work / "oncology")
    scores = pd.read_csv(result / "backtest_scores.csv", dtype={"cutoff": str})
    rows = scores.query(f"cutoff == '{CUTOFF}' and task == 'forecast_5y' and therapeutic_area == 'All areas'")
    forecasts = {f"5-year forecast, {row['model']}": row for row in rows.to_dict("records")}
    return holdout_scores(result) | forecasts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, help="Keep the homes here.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        for title, measure, folder in (
            ("Simulated, as the challenge's files", on_challenge, "simulated/challenge"),
            ("Simulated", on_simulated, "simulated"),
            ("Oncology", on_oncology, "oncology"),
        ):
            table = pd.DataFrame(measure(options.data / folder, work)).T[MEASURES].astype(float)
            print(f"{title}\n{table.round(4).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
