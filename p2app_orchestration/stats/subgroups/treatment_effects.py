"""The linear model behind the subgroup tools: outcomes on covariates, a treatment and their products.

Effects are differences in means, which for a yes-or-no outcome are differences in rates. Their variances come from
a sandwich, so they assume neither normal errors nor equal spread.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, sparse, stats

from p2app_orchestration.stats.clusters import cluster_codes, cluster_sums

MIN_ARM_SIZE = 10
MIN_CLUSTERS = 20
# The fewest rows of each arm from which to estimate an effect within a subgroup.
MIN_CELL_SIZE = 5


@dataclass(frozen=True)
class Comparison:
    """Checked inputs: covariates without gaps, one column per endpoint, the arm (1 if treated) and the cluster."""

    covariates: pd.DataFrame
    outcomes: pd.DataFrame
    treatment: np.ndarray
    clusters: np.ndarray

    @classmethod
    def of(cls, X: Any, outcomes: Any, treatment: ArrayLike, clusters: ArrayLike | None = None) -> Self:
        """A missing covariate becomes its median; a constant one is dropped."""
        covariates = pd.DataFrame(X.toarray() if sparse.issparse(X) else X).astype(float).reset_index(drop=True)
        covariates = covariates.fillna(covariates.quantile(0.5, interpolation="lower"))
        covariates = covariates.loc[:, covariates.nunique() > 1]
        endpoints = pd.DataFrame(outcomes).astype(float).reset_index(drop=True)
        arms = np.asarray(treatment, dtype=float)
        if not len(covariates) == len(endpoints) == len(arms):
            raise ValueError(f"Expected equal row counts, got {len(covariates)}, {len(endpoints)} and {len(arms)}.")
        if not (np.isfinite(endpoints).all(axis=None) and (endpoints.nunique() > 1).all()):
            raise ValueError("Each outcome must vary, and be known on every row.")
        if not np.isin(arms, (0, 1)).all():
            raise ValueError(f"Expected a treatment of 0 or 1, got {np.unique(arms)[:5].tolist()}.")
        codes = cluster_codes(clusters, len(arms))
        smaller_arm = min(len(np.unique(codes[arms == arm])) for arm in (0, 1))
        if smaller_arm < max(MIN_ARM_SIZE, 2 * covariates.shape[1]) or codes.max() + 1 < MIN_CLUSTERS:
            raise ValueError(
                f"Subgroups need {MIN_CLUSTERS} independent rows or clusters, {MIN_ARM_SIZE} in each arm, and two in "
                f"each arm per covariate; got {codes.max() + 1}, with {smaller_arm} in the smaller arm, for "
                f"{covariates.shape[1]} covariates."
            )
        return cls(covariates, endpoints, arms, codes)

    @cached_property
    def standardized(self) -> pd.DataFrame:
        """The covariates, centred and scaled."""
        return (self.covariates - self.covariates.mean()) / self.covariates.std()

    @cached_property
    def modifiers(self) -> pd.DataFrame:
        """The standardized covariates that vary enough within both arms to show a change in the effect."""
        arms = (self.covariates.to_numpy()[self.treatment == arm] for arm in (0, 1))
        unusual_counts = [len(rows) - stats.mode(rows).count for rows in arms]
        return self.standardized.loc[:, np.min(unusual_counts, axis=0) >= MIN_CELL_SIZE]

    def main_terms(self) -> np.ndarray:
        """The design under a constant effect; the treatment comes last."""
        return np.column_stack([np.ones(len(self.treatment)), self.standardized, self.treatment])


class LeastSquares:
    """A fit of several outcomes on one design, with a covariance across all their coefficients."""

    def __init__(self, design: np.ndarray, outcomes: np.ndarray, clusters: np.ndarray) -> None:
        solver, rank = linalg.pinv(design, rtol=1e-9, return_rank=True)
        cluster_count = len(np.unique(clusters))
        self.coefficients = solver @ outcomes
        self.residuals = outcomes - design @ self.coefficients
        self.degrees_of_freedom = max(min(len(design) - rank, cluster_count - 1), 1)
        self._unidentified = np.eye(design.shape[1]) - solver @ design
        self._unit_covariance = solver @ solver.T
        self._variances = (self.residuals**2).sum(axis=0) / max(len(design) - rank, 1)
        # HC3: a row pulls the fit toward itself, and so does the rest of its cluster.
        by_cluster = cluster_sums(clusters)
        pull = np.einsum("ij,ij->i", design, (by_cluster @ solver.T)[clusters])
        inflated = self.residuals / (1 - pull.clip(0, 0.9))[:, None]
        self.influence = np.stack([by_cluster @ (solver * residuals).T for residuals in inflated.T], axis=-1)

    def estimate(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each contrast's value and standard error, per outcome. One that the rows cannot identify has neither."""
        # A cell in which every outcome is 0 has a sandwich variance of 0, so the classical variance is the floor.
        classical = _quadratic(contrasts, self._unit_covariance)[:, None] * self._variances
        errors = np.sqrt(np.maximum(self.sandwich_variances(contrasts), classical))
        is_identified = np.abs(contrasts @ self._unidentified).max(axis=1, keepdims=True) < 1e-6
        return np.where(is_identified, contrasts @ self.coefficients, np.nan), np.where(is_identified, errors, np.nan)

    def sandwich_variances(self, contrasts: np.ndarray) -> np.ndarray:
        """Each contrast's variance, per outcome."""
        parts = np.moveaxis(self.influence, -1, 0)
        return np.column_stack([_quadratic(contrasts, part.T @ part) for part in parts]).clip(min=0)


def _quadratic(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors @ matrix, vectors)
