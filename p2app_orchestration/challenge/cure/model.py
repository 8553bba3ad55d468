"""A mixture cure model: a pair's course, and how long that course takes, fitted together by EM."""

import warnings

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.cure.cases import Cases
from p2app_orchestration.challenge.cure.gates import GATES, IS_APPROVED, Gates
from p2app_orchestration.challenge.cure.lags import MIN_EVIDENCE, DatedLags, Lags, SplitLags
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.stats.bayesian.pooled_effects import EffectPropagation
from p2app_orchestration.stats.convergence import ConvergenceWarning
from p2app_orchestration.storage.sql import Tables

MAX_STEPS = 400
# A fit stops when a step moves no variance by more than this share, and the pairs' chances by a tenth of it on average.
TOLERANCE = 0.001
# Enough for the fits of folds and rehearsals, which give a score and no prediction.
SCORING_TOLERANCE = 0.01
# The gates find their level first, or the largest pooled groups would take it on.
WARM_UP_STEPS = 6
# A rare flag is not blown up to unit variance, which would let it escape the prior.
MIN_SCALE = 0.25
# Far outside what was fitted, a term stops growing.
MAX_STANDARD_VALUE = 4.0


class CureModel:
    """Learns from training and open pairs at their prediction dates."""

    def __init__(self, cutoff: Cutoff, tolerance: float = TOLERANCE) -> None:
        self.tolerance = tolerance
        self.cutoff = cutoff

    def fit(self, known: Cases) -> "CureModel":
        # While another phase 2 trial runs, the clock of an open pair has not started.
        cases = known.where(known.pairs.is_approved.notna() | ~known.pairs.has_ongoing_phase2)
        self.means_ = cases.terms.mean().fillna(0).to_numpy()
        self.scales_ = cases.terms.std(ddof=0).fillna(0).clip(lower=MIN_SCALE).to_numpy()
        pairs, design = cases.pairs, self._design(cases)
        self.lags_: Lags = (
            SplitLags(pairs, self.cutoff) if self.cutoff.is_presplit else DatedLags(pairs, design[:, 1:], self.cutoff)
        )
        self.gates_ = Gates(np.zeros((len(GATES), design.shape[1])))
        propagation = EffectPropagation(cases.memberships, len(pairs))
        in_phase3 = pairs.phase3_count.to_numpy() > 0
        prior, self.has_converged_ = np.zeros(1), False
        for step in range(MAX_STEPS):
            last_prior, last_variances = prior, propagation.variances
            logits, hidden = self.gates_.logits(design, in_phase3), propagation.leave_one_out()
            prior, posterior, slope, curvature = self.gates_.improve(design, logits, hidden, *self.lags_.evidence())
            if step >= WARM_UP_STEPS:
                propagation.update(slope, curvature)
            self.lags_.improve(posterior, prior)
            change = max(
                np.abs(np.log(propagation.variances / last_variances)).max(), 10 * np.abs(prior - last_prior).mean()
            )
            if step >= WARM_UP_STEPS and change < self.tolerance:
                self.has_converged_ = True
                break
        else:
            message = f"The cure model did not converge in {MAX_STEPS} steps: the last moved it by {change:.2g}."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.effects_ = propagation.result()
        return self

    def predict_resolved(self, cases: Cases, *, after_cutoff: bool = True) -> pd.DataFrame:
        """The probability of approval for pairs known to be resolved between cutoff and snapshot, or by the cutoff."""
        pairs, design = cases.pairs, self._design(cases)
        logits = self.gates_.logits(design, pairs.phase3_count.to_numpy() > 0)
        # Each pair's pooled effects, as other pairs show them.
        hidden = self.effects_.estimate(cases.memberships).groupby("row")[["mean", "variance"]].sum()
        prior = self.gates_.course_probabilities(logits, *hidden.to_numpy().T)
        by_cutoff, by_snapshot = self.lags_.resolved_by(pairs, design[:, 1:])
        joint = prior * (MIN_EVIDENCE + (by_snapshot - by_cutoff if after_cutoff else by_cutoff))
        return pairs[["pair_id"]].assign(probability=joint[IS_APPROVED].sum(axis=0) / joint.sum(axis=0))

    def _design(self, cases: Cases) -> np.ndarray:
        """An intercept and the standardized terms. A missing value counts as the average."""
        standard = np.nan_to_num((cases.terms.to_numpy() - self.means_) / self.scales_)
        return np.column_stack([np.ones(len(standard)), standard.clip(-MAX_STANDARD_VALUE, MAX_STANDARD_VALUE)])


def cross_validate_cure(known: Cases, folds: pd.DataFrame, cutoff: Cutoff) -> pd.DataFrame:
    """Out-of-fold probabilities. Open pairs sit out in turn as well, or the censored would be over-represented."""
    parts, pairs, fold_count = [], known.pairs, folds.fold.nunique()
    for fold, members in folds[folds.is_validation].groupby("fold"):
        is_validation = pairs.pair_id.isin(members.pair_id)
        sits_out = pairs.is_approved.isna() & (pairs.pair_id % fold_count == fold % fold_count)
        model = CureModel(cutoff, SCORING_TOLERANCE).fit(known.where(~is_validation & ~sits_out))
        parts.append(model.predict_resolved(known.where(is_validation), after_cutoff=False).assign(fold=fold))
    return pd.concat(parts, ignore_index=True)


def cure_predictions(
    known_pairs: pd.DataFrame, holdout_pairs: pd.DataFrame, folds: pd.DataFrame, cutoff: Cutoff
) -> Tables:
    known, holdout = Cases.of(known_pairs, cutoff), Cases.of(holdout_pairs, cutoff)
    return {
        "holdout": CureModel(cutoff).fit(known).predict_resolved(holdout),
        "out_of_fold": cross_validate_cure(known, folds, cutoff),
    }
