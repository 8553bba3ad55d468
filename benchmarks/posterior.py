"""Our Bayesian logistic regression against NumPyro's NUTS sampler. Run: python -m benchmarks.posterior

Needs the `bench` extra. `compare` takes any design matrix; the command tries made-up ones of the top team's shape.
"""

import sys
import time

import numpy as np
from scipy.special import expit

from p2app_orchestration.stats.bayesian.bayesian_logistic import HierarchicalLogisticRegression

TOLERANCE = 0.01
PRIOR_LOCATIONS = np.array([0, 0, 0, -0.5, -0.5, -0.5, -0.5, -0.5, -0.5, 0.5, -2.5, 0, 0])
Problem = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def compare(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: np.ndarray, prior_locations: np.ndarray
) -> dict[str, float]:
    """Gaps between the two posterior mean probabilities of each row, in its own group and in an unseen one."""
    X, y, weights, prior_locations = (np.asarray(part, dtype=float) for part in (X, y, weights, prior_locations))
    codes = np.unique(np.asarray(groups), return_inverse=True)[1]
    start = time.process_time()
    model = HierarchicalLogisticRegression(prior_locations).fit(X, y, weights, codes)
    fit_seconds = time.process_time() - start
    ours = np.r_[model.predict_proba(X, codes)[:, 1], model.predict_proba(X)[:, 1]]
    start = time.process_time()
    chains = _nuts_probabilities(X - np.average(X, axis=0, weights=weights), y, weights, codes, prior_locations)
    gaps = np.abs(ours - chains.mean(axis=0))
    return {
        "largest gap": gaps.max(),
        "mean gap": gaps.mean(),
        "largest gap between the NUTS chains": np.ptp(chains, axis=0).max(),
        "our effective draws": model.effective_draws_,
        "our CPU s": fit_seconds,
        "NUTS CPU s": time.process_time() - start,
    }


def _nuts_probabilities(
    centred: np.ndarray, y: np.ndarray, weights: np.ndarray, codes: np.ndarray, prior_locations: np.ndarray
) -> np.ndarray:
    """A row per chain."""
    import jax
    import numpyro
    from numpyro import distributions

    def model() -> None:
        intercept = numpyro.sample("intercept", distributions.Normal(-2.5, 0.5))
        coefficients = numpyro.sample("coefficients", distributions.StudentT(4, prior_locations, 1.0))
        sd = numpyro.sample("sd", distributions.Exponential(1.0))
        # One more than there are groups: the last is the unseen one.
        effects = sd * numpyro.sample("z", distributions.Normal(0, 1).expand([codes.max() + 2]))
        logits = intercept + centred @ coefficients + effects[codes]
        numpyro.factor("likelihood", (weights * distributions.Bernoulli(logits=logits).log_prob(y)).sum())

    sampler = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model, target_accept_prob=0.9),
        num_warmup=500,
        num_samples=int(np.clip(1e7 / len(y), 4000, 20000)),
        progress_bar=False,
    )
    chains = []
    for seed in range(2):
        sampler.run(jax.random.PRNGKey(seed))
        draws = {name: np.asarray(values) for name, values in sampler.get_samples().items()}
        fixed = draws["intercept"][:, None] + draws["coefficients"] @ centred.T.astype(np.float32)
        effects = draws["sd"][:, None] * draws["z"]
        chains.append(np.r_[expit(fixed + effects[:, codes]).mean(axis=0), expit(fixed + effects[:, -1:]).mean(axis=0)])
    return np.array(chains)


def made_up_problem(rows: int, seed: int, group_count: int = 24) -> Problem:
    """13 predictors: four tasks, a score and its interaction with each, a size, two flags and an encoding."""
    rng = np.random.default_rng(seed)
    task = np.eye(5)[rng.choice(5, rows, p=[0.01, 0.06, 0.5, 0.2, 0.23])][:, 1:]
    is_innovative = task[:, 1:].sum(axis=1)
    score, size, encoding = rng.standard_normal((3, rows))
    shares = 1 / np.arange(1, group_count + 1)
    groups = rng.choice(group_count, rows, p=shares / shares.sum())
    flags = [(rng.random(rows) < 0.04) * is_innovative, groups == 0]
    X = np.column_stack([task, score, task * score[:, None], size * is_innovative, *flags, encoding * is_innovative])
    coefficients = PRIOR_LOCATIONS + rng.normal(0, 0.5, len(PRIOR_LOCATIONS))
    logits = -2.3 + (X - X.mean(axis=0)) @ coefficients + rng.normal(0, 0.6, group_count)[groups]
    return X, (rng.random(rows) < expit(logits)).astype(int), rng.beta(2, 2, rows), groups, PRIOR_LOCATIONS


def problems() -> dict[str, Problem]:
    X, y, weights, groups, locations = made_up_problem(200, seed=4)
    usual = made_up_problem(2500, seed=1)
    return {
        "2,500 rows": made_up_problem(2500, seed=0),
        "2,500 rows, unweighted": (*usual[:2], np.ones(2500), *usual[3:]),
        "300 rows": made_up_problem(300, seed=2),
        "30 rows": made_up_problem(30, seed=3),
        "200 rows, no positives": (X, 0 * y, weights, groups, locations),
        "200 rows, one group": made_up_problem(200, seed=5, group_count=1),
    }


def main() -> None:
    largest = 0.0
    for name, problem in problems().items():
        figures = compare(*problem)
        largest = max(largest, figures["largest gap"])
        print(f"{name}: " + ", ".join(f"{label} {value:.4g}" for label, value in figures.items()), flush=True)
    if largest > TOLERANCE:
        sys.exit(f"A probability differs by {largest:.4f}, more than {TOLERANCE}.")


if __name__ == "__main__":
    main()
