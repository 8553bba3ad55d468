"""A mixture cure model: a pair's course, and how long that course takes, fitted together by EM."""

import warnings

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.cure.gates import GATES, IS_APPROVED, Gates
from p2app_orchestration.challenge.cure.lags import MIN_EVIDENCE, DatedLags, Lags, SplitLags
from p2app_orchestration.challenge.cure.memberships import memberships_of
from p2app_orchestration.challenge.cure.scaling import Scaling
from p2app_orchestration.challenge.cure.terms import Terms, hindsight_terms, programme_terms
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.stats.bayesian.pooled_effects import EffectPropagation, PooledEffects
from p2app_orchestration.stats.convergence import ConvergenceWarning

MAX_STEPS = 400
# A fit stops when a step moves no variance by more than this share, and the pairs' chances by a tenth of it on average.
TOLERANCE = 0.001
# Enough for the fits of folds and rehearsals, which give a score and no prediction.
SCORING_TOLERANCE = 0.01
# The gates find their level first, or the largest pooled groups would take it on.
WARM_UP_STEPS = 6


class CureModel:
    """Learns from training and open pairs at their prediction dates."""

    def __init__(self, cutoff: Cutoff, *, uses_hindsight: bool, tolerance: float = TOLERANCE) -> None:
        self.tolerance = tolerance
        self.cutoff = cutoff
        self.uses_hindsight = uses_hindsight

    def fit(self, known_pairs: pd.DataFrame) -> "CureModel":
        # While another phase 2 trial runs, the clock of an open pair has not started.
        pairs = known_pairs[known_pairs.is_approved.notna() | ~known_pairs.has_ongoing_phase2]
        terms = self._terms(pairs)
        self.scaling_ = Scaling.fit(terms)
        design = self._design(terms)
        self.lags_: Lags = (
            SplitLags(pairs, self.cutoff) if self.cutoff.is_presplit else DatedLags(pairs, design[:, 1:], self.cutoff)
        )
        self.gates_ = Gates(np.zeros((len(GATES), design.shape[1])))
        propagation = EffectPropagation(memberships_of(pairs), len(pairs))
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

    def predict_resolved(self, pairs: pd.DataFrame, *, after_cutoff: bool = True) -> pd.DataFrame:
        """The probability of approval for pairs known to be resolved between cutoff and snapshot, or by the cutoff."""
        design = self._design(self._terms(pairs))
        logits = self.gates_.logits(design, pairs.phase3_count.to_numpy() > 0)
        prior = self.gates_.course_probabilities(logits, *hidden_quality(self.effects_, pairs))
        by_cutoff, by_snapshot = self.lags_.resolved_by(pairs, design[:, 1:])
        joint = prior * (MIN_EVIDENCE + (by_snapshot - by_cutoff if after_cutoff else by_cutoff))
        return pairs[["pair_id"]].assign(probability=joint[IS_APPROVED].sum(axis=0) / joint.sum(axis=0))

    def _design(self, terms: Terms) -> np.ndarray:
        standard = self.scaling_.transform(terms)
        return np.column_stack([np.ones(len(standard)), standard])

    def _terms(self, pairs: pd.DataFrame) -> Terms:
        terms = programme_terms(pairs) | {
            "Under way": {
                "in_phase3": pairs.phase3_count > 0,
                "phase3_balance": np.sign(pairs.phase3_positive_count - pairs.phase3_negative_count),
                "has_ongoing_trial": pairs.ongoing_count > 0,
                "in_phase4": pairs.phase4_count > 0,
            }
        }
        if not self.cutoff.is_presplit:
            terms["Era"] = {"year": pairs.prediction_date.dt.year.clip(upper=self.cutoff.year)}
        return terms | hindsight_terms(pairs) if self.uses_hindsight else terms


def hidden_quality(effects: PooledEffects, pairs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each pair's pooled effects, as other pairs show them."""
    totals = effects.estimate(memberships_of(pairs)).groupby("row")[["mean", "variance"]].sum()
    return totals["mean"].to_numpy(), totals.variance.to_numpy()


def cross_validate_cure(known_pairs: pd.DataFrame, folds: pd.DataFrame, cutoff: Cutoff) -> pd.DataFrame:
    """Out-of-fold probabilities. Open pairs sit out in turn as well, or the censored would be over-represented."""
    parts = []
    for fold, members in folds[folds.is_validation].groupby("fold"):
        is_validation = known_pairs.pair_id.isin(members.pair_id)
        fold_count = folds.fold.nunique()
        sits_out = known_pairs.is_approved.isna() & (known_pairs.pair_id % fold_count == fold % fold_count)
        model = CureModel(cutoff, uses_hindsight=True, tolerance=SCORING_TOLERANCE).fit(
            known_pairs[~is_validation & ~sits_out]
        )
        parts.append(model.predict_resolved(known_pairs[is_validation], after_cutoff=False).assign(fold=fold))
    return pd.concat(parts, ignore_index=True)
