"""Reruns the simulations of Baumgartner's 2018 slides, then checks the tools' error rates. Prints Markdown tables.

python -m benchmarks.slides [STUDY ...]
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import linalg, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks import error_rates
from p2app_orchestration.stats.conformal.full import next_number_interval
from p2app_orchestration.stats.ensemble.super_learner import SuperLearner
from p2app_orchestration.stats.screening.screened_models import ScreenedClassifier
from p2app_orchestration.stats.screening.selection import Rule, select

CZUBER = [17, 20, 10, 17, 12, 15, 19, 22, 17, 19, 14, 22, 18, 17, 13, 12, 18, 15, 17]
TRAINING_SIZES = (60, 300, 400, 800)
TEST_SIZE = 1000

Sample = tuple[np.ndarray, np.ndarray]


def czuber() -> pd.DataFrame:
    """Czuber's 19 numbers: the 95% set for the 20th."""
    return pd.DataFrame([next_number_interval(CZUBER)], columns=["from", "to"], index=["95%"])


def thresholds(repeats: int = 100) -> pd.DataFrame:
    """10,000 z-scores, 1% of them with mean tau: the shares of picks that are false and of signals that are missed."""
    rules: dict[str, tuple[Rule, float]] = {
        "HC": ("higher_criticism", 0.1),
        "local FDR 0.5": ("local_fdr", 0.5),
        "BH 0.05": ("benjamini_hochberg", 0.05),
    }
    random, is_signal, rows = np.random.default_rng(0), np.arange(10_000) < 100, []
    for tau, _ in product((3, 4, 5, 6), range(repeats)):
        p_values = 2 * stats.norm.sf(np.abs(random.normal(tau * is_signal)))
        row = {"tau": tau}
        for name, rule in rules.items():
            picked = select(p_values, *rule)
            row[f"{name}: false"] = error_rates.false_share(picked, is_signal)
            row[f"{name}: missed"] = 1 - picked[is_signal].mean()
        rows.append(row)
    return pd.DataFrame(rows).groupby("tau").mean()


def screening(repeats: int = 15) -> pd.DataFrame:
    """N = 100, p = 500, 10 true features whose z-scores have mean tau: test error."""
    rules: dict[str, tuple[Rule, float]] = {
        "alone": ("none", 0.1),
        "HC": ("higher_criticism", 0.1),
        "BH 0.05": ("benjamini_hochberg", 0.05),
        "BH 0.5": ("benjamini_hochberg", 0.5),
    }
    rows = []
    for tau, seed in product((2, 3, 4), range(repeats)):
        random = np.random.default_rng([tau, seed])
        half_gap = tau / np.sqrt(100) * (np.arange(500) < 10)
        train, test = (_two_normals(random, size, half_gap) for size in (100, TEST_SIZE))
        row = {"tau": tau, "best possible": stats.norm.sf(np.linalg.norm(half_gap))}
        for penalty, (name, rule) in product(("lasso", "ridge"), rules.items()):
            row[f"{penalty} {name}"] = 1 - ScreenedClassifier(*rule, penalty=penalty).fit(*train).score(*test)
        rows.append(row)
    errors = pd.DataFrame(rows).groupby("tau")
    return errors.mean().assign(**{"largest standard error": errors.sem().max(axis=1)}).T.rename_axis("method, by tau")


def dense(repeats: int = 6) -> pd.DataFrame:
    """The dense model, p = 40, AR(1) with rho = 0.1, signal strength 1: test errors and weights."""
    root = linalg.cholesky(linalg.toeplitz(0.1 ** np.arange(40)))
    rows = []
    for size, seed in product(TRAINING_SIZES, range(repeats)):
        half_gap = np.random.default_rng(seed).normal(size=40) / np.sqrt(40)
        draw = partial(_two_normals, np.random.default_rng([size, seed]), half_gap=half_gap, root=root)
        rows.append({"rows": size} | _super_learner(draw, size))
    return pd.DataFrame(rows).groupby("rows").mean()


def ringnorm(repeats: int = 3) -> pd.DataFrame:
    """Ringnorm, p = 10; a linearized feature has the same variance in both classes: test errors and weights."""
    rows = []
    for linearized, size, seed in product(range(0, 11, 2), TRAINING_SIZES, range(repeats)):
        draw = partial(_ringnorm, np.random.default_rng([linearized, size, seed]), linearized=linearized)
        rows.append({"linearized": linearized, "rows": size} | _super_learner(draw, size))
    return pd.DataFrame(rows).groupby(["linearized", "rows"]).mean()


def _two_normals(
    random: np.random.Generator, size: int, half_gap: np.ndarray, root: np.ndarray | None = None
) -> Sample:
    y, noise = np.arange(size) % 2, random.normal(size=(size, len(half_gap)))
    return (noise if root is None else noise @ root) + np.outer(2 * y - 1, half_gap), y


def _ringnorm(random: np.random.Generator, size: int, linearized: int) -> Sample:
    y, noise = np.arange(size) % 2, random.normal(size=(size, 10))
    return np.where(y[:, None] == 1, noise + 10**-0.5, noise * np.where(np.arange(10) < linearized, 1, 2)), y


def _super_learner(draw: Callable[[int], Sample], size: int) -> dict[str, float]:
    """The slides' library: plain LDA, logistic regression without a penalty, and a random forest."""
    library = [
        ("LDA", LinearDiscriminantAnalysis()),
        ("LR", LogisticRegression(C=np.inf)),
        ("RF", RandomForestClassifier(60, random_state=0)),
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # 60 rows are often separable
        learner = SuperLearner(library).fit(*draw(size))
    X, y = draw(TEST_SIZE)
    errors = ((learner.predict_members(X) > 0.5) != y[:, None]).mean(axis=0)
    return (
        {"error SL": 1 - learner.score(X, y)}
        | {f"error {name}": error for name, error in zip(learner.names_, errors, strict=True)}
        | {f"weight {name}": weight for name, weight in zip(learner.names_, learner.weights_, strict=True)}
    )


STUDIES: dict[str, Callable[[], pd.DataFrame]] = {
    study.__name__: study
    for study in (czuber, thresholds, screening, dense, ringnorm, error_rates.fdr, error_rates.subgroups)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"any of {', '.join(STUDIES)}; all by default")
    names = parser.parse_args().studies or list(STUDIES)
    if unknown := set(names) - set(STUDIES):
        parser.error(f"no such study: {', '.join(unknown)}")
    threadpool_limits(1)
    for name in names:
        started = time.process_time()
        table = STUDIES[name]().map("{:.3f}".format).reset_index()
        print(f"\n## {name} ({time.process_time() - started:.0f} CPU s)\n\n{STUDIES[name].__doc__}\n")
        for cells in (table.columns, ["---"] * table.shape[1], *table.to_numpy()):
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
