"""The top team's hierarchical Bayesian logistic regression on pairs, weighted toward those like the holdout."""

from typing import Any

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.top_team.years import BAYESIAN_START, training_rows
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.top_team import TrainingSettings
from p2app_orchestration.stats.bayesian.bayesian_logistic import HierarchicalLogisticRegression
from p2app_orchestration.stats.regression.cbps import CovariateBalancingPropensity
from p2app_orchestration.storage.sql import Tables

# Each task's name and prior location. The reference is an insulin or a flu vaccine.
TASKS = {
    "generic": ("Generic", 0.0),
    "new": ("New drug", 0.0),
    "prior_approval": ("Prior approval", 0.0),
    "prior_failures": ("Only prior failures", -0.5),
}
INNOVATIVE_TASKS = ["new", "prior_approval", "prior_failures"]
SHARED_GROUP = "Not innovative"
# A fold or a rehearsal is only scored as a whole, which averages the sampling error away.
SCORING_DRAWS = 4000
QUANTILES = {"lower_95": 0.025, "lower_50": 0.25, "median": 0.5, "upper_50": 0.75, "upper_95": 0.975}


class PairRegression:
    """`pairs` are the top team's pair-level features, training and holdout together."""

    def __init__(self, pairs: pd.DataFrame, cutoff: Cutoff, settings: TrainingSettings, seed: int) -> None:
        self._pairs, self._seed = pairs, seed
        self.is_training = training_rows(pairs, BAYESIAN_START, cutoff.year, settings)
        self.design, self.prior_locations = _design(pairs, self.is_training)
        self.groups = pairs.disease_group.where(pairs.task.isin(INNOVATIVE_TASKS), SHARED_GROUP).to_numpy()
        self.weights = np.ones(len(pairs))
        if settings.use_cbps_weights:
            self.weights = holdout_propensities(pairs, self.is_training, cutoff.snapshot.year)

    def rehearse(self) -> pd.DataFrame:
        """The holdout's probabilities alone."""
        return self._predict(self.fit(self.is_training, max_draws=SCORING_DRAWS), self._pairs.is_holdout.to_numpy())

    def run(self, folds: pd.DataFrame) -> Tables:
        """`holdout` probabilities, `out_of_fold` ones on the given folds, and the posterior's `odds_ratios`."""
        parts = []
        for fold, members in folds[folds.is_validation].groupby("fold"):
            is_validation = self._pairs.pair_id.isin(members.pair_id).to_numpy() & self.is_training
            model = self.fit(self.is_training & ~is_validation, max_draws=SCORING_DRAWS)
            parts.append(self._predict(model, is_validation).assign(fold=fold))
        model = self.fit(self.is_training)
        return {
            "holdout": self._predict(model, self._pairs.is_holdout.to_numpy()),
            "out_of_fold": pd.concat(parts, ignore_index=True),
            "odds_ratios": self._odds(model),
        }

    def fit(self, rows: np.ndarray, **options: Any) -> HierarchicalLogisticRegression:
        return HierarchicalLogisticRegression(self.prior_locations, random_state=self._seed, **options).fit(
            self.design[rows], self._pairs.is_approved[rows].astype(int), self.weights[rows], self.groups[rows]
        )

    def _predict(self, model: HierarchicalLogisticRegression, rows: np.ndarray) -> pd.DataFrame:
        probabilities = model.predict_proba(self.design[rows], self.groups[rows])[:, 1] if rows.any() else np.zeros(0)
        return self._pairs.loc[rows, ["pair_id"]].assign(probability=probabilities)

    def _odds(self, model: HierarchicalLogisticRegression) -> pd.DataFrame:
        draws = np.hstack([model.coef_draws_, model.group_draws_])
        terms = pd.DataFrame(
            [("fixed", name) for name in self.design] + [("disease", name) for name in model.groups_],
            columns=["kind", "term"],
        )
        quantiles = np.quantile(draws, list(QUANTILES.values()), axis=0)
        return terms.assign(**dict(zip(QUANTILES, np.exp(quantiles), strict=True)))


def holdout_propensities(pairs: pd.DataFrame, is_training: np.ndarray, snapshot_year: int) -> np.ndarray:
    """Each pair's covariate balancing propensity to be in the holdout; 1 if there is no holdout to resemble."""
    # Holdout pairs of the last two years are capped by rule, so the model need not fit them.
    is_compared = (is_training | pairs.is_holdout.to_numpy()) & (pairs.year.to_numpy() < snapshot_year - 1)
    if pairs.is_holdout[is_compared].nunique() < 2:
        return np.ones(len(pairs))
    covariates = pd.get_dummies(pairs.drop(columns=["pair_id", "year", "is_holdout", "is_approved"])).astype(float)
    covariates = covariates.fillna(covariates.mean()).fillna(0).to_numpy()
    model = CovariateBalancingPropensity().fit(covariates[is_compared], pairs.is_holdout[is_compared])
    return model.predict_proba(covariates)[:, 1]


def _design(pairs: pd.DataFrame, is_training: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    def standardized(values: pd.Series) -> pd.Series:
        scale = values[is_training].std()
        return ((values - values[is_training].mean()) / (scale if scale > 1e-9 else 1)).fillna(0)

    score = standardized(pairs.outcome_score_mean)
    is_innovative = pairs.task.isin(INNOVATIVE_TASKS)
    is_unproven = pairs.task.isin(["new", "prior_failures"])
    terms = {
        **{name: (pairs.task == task, location) for task, (name, location) in TASKS.items()},
        "Trial outcome score": (score, -0.5),
        **{f"Trial outcome score × {name}": (score * (pairs.task == task), -0.5) for task, (name, _) in TASKS.items()},
        "Relative programme size": (standardized(pairs.programme_trials_in_disease) * is_innovative, 0.5),
        "Antibody without a non-proprietary name": (pairs.is_unnamed_antibody & is_unproven, -2.5),
        "Oncology": (pairs.is_oncology & is_innovative, 0.0),
        "Mechanism's record in the area": (standardized(pairs.mechanism_area_upper) * is_innovative, 0.0),
    }
    design = pd.DataFrame({name: values.astype(float) for name, (values, _) in terms.items()})
    return design, np.array([location for _, location in terms.values()])
