"""Fits an odds model on every pair as it stood on each past anniversary of the cutoff.

Only the event and its date are read. A pair that has failed is one to which the event never comes, so the fit is the
same whether failures are dated, undated or never recorded. A pair that is still open is censored, and what is known of
it today says more than what was known then: its future is filled in from today's forecast, as in Efron's
redistribution to the right. So there are two fits: one on what was observed, and one with the futures that the
first gives. Repeating that until nothing moves gains little, and lets an error in the level feed on itself.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from p2app_orchestration.forecast import priors
from p2app_orchestration.forecast.odds_model import LEVELS, OddsModel, by_year, predictors, years_until
from p2app_orchestration.forecast.priors import PERIOD_ENDS, SET_YEARS
from p2app_orchestration.forecast.terms import NEWS_TERMS, RESULT_TERMS, SIGN_OF_TERM
from p2app_orchestration.schema.published_rates import PIPELINE_PHASES
from p2app_orchestration.stats.regression.cumulative_odds import CumulativeOdds, FollowUp, Prior


@dataclass(frozen=True)
class Uncertainty:
    # Per stratum: of its flattened sets of coefficients.
    covariance: np.ndarray
    # A row per past case: its eventual label, and its odds by a model that has not seen its drug.
    labels: np.ndarray
    left_out_odds: np.ndarray


class Fitting:
    """`states` holds past cases and today's. `event_dates` is empty where the event had not come by the cutoff."""

    def __init__(self, states: pd.DataFrame, event_dates: pd.Series, terms: list[str], *, to_approval: bool) -> None:
        is_past = (states.years_back > 0).to_numpy()
        # The terms are most of the table, and only the design needs them.
        cases = states[["pair_id", "drug_id", "as_of_date", "years_back", "phase_number", "therapeutic_area", "weight"]]
        self._past, self._today = cases[is_past], cases[~is_past]
        self._blank = OddsModel(_averages(states, event_dates.notna().to_numpy(), terms), to_approval)
        years_back = self._past.years_back.to_numpy()
        waits = years_until(event_dates[is_past], self._past)
        period = np.searchsorted(PERIOD_ENDS, waits)
        self._events = (np.arange(len(PERIOD_ENDS))[:, None] == period).astype(float)
        design = self._blank.design(states)
        design, self._today_design = design[is_past], design[~is_past]
        # The past's own levels are no part of a forecast, which stands at today's.
        calendar = np.column_stack([years_back, years_back[:, None] > np.arange(priors.STEP_YEARS)])
        self._odds = CumulativeOdds(
            np.hstack([design, calendar], dtype=np.float32),
            priors.published_offsets(self._past, to_approval=to_approval),
            priors.period_basis(),
            _prior(
                terms,
                _spreads(design[:, len(LEVELS) :], _balanced(self._past.weight.to_numpy(), self._events.sum(axis=0))),
                priors.APPROVAL_DRIFT if to_approval else 0,
            ),
            priors.strata_of(self._past),
        )
        self._today_offset = priors.published_offsets(self._today, to_approval=to_approval)
        today_row = pd.Index(self._today.pair_id).get_indexer(self._past.pair_id)
        is_open = (today_row >= 0) & np.isinf(waits)
        self._open, self._today_row = np.flatnonzero(is_open), today_row[is_open]
        # Per period's end and open case: the year of today's forecast in which it falls.
        self._years_ahead = np.maximum(PERIOD_ENDS[:, None] - years_back[is_open], 0)

    def solve(self, *, fills_futures: bool = True) -> OddsModel:
        self.fit = self._odds.fit(self._observed())
        if fills_futures:
            self.fit = self._odds.fit(self._completed(self.fit.sets), start=self.fit.sets)
        coefficients = self._blank.coefficients.copy()
        coefficients[priors.COEFFICIENTS] = np.concatenate(list(self.fit.sets))[:, : len(coefficients)].T
        return OddsModel(coefficients, self._blank.to_approval)

    def uncertainty(self) -> Uncertainty:
        """The sandwich covariance, clustered by drug. Only what was observed counts as information."""
        sets, observed = self.fit.sets, self._observed()
        increments = self._odds.increments(sets)
        inverse = np.linalg.inv(self._odds.information(increments, observed)).astype(np.float32)
        drug, scores = self._scores_by_drug(self._odds.residuals(increments, observed).astype(np.float32))
        # One Newton step from the fit to a fit without the drug.
        without = -scores @ inverse
        covariance = without.T @ without + inverse @ self._odds.prior.precision.astype(np.float32) @ inverse
        without, shifts = without.reshape(len(scores), *sets.shape), np.zeros((sets.shape[1], len(drug)))
        for stratum, (rows, design) in enumerate(self._odds.parts):
            of_sets = np.ascontiguousarray(without[:, stratum].swapaxes(0, 1))
            shifts[:, rows] = [np.einsum("ij,ij->i", design, of_set.take(drug[rows], axis=0)) for of_set in of_sets]
        kept = np.arange(sets.size).reshape(sets.shape)[..., : len(self._blank.coefficients)].reshape(len(sets), -1)
        return Uncertainty(
            np.array([covariance[np.ix_(own, own)] for own in kept]),
            self._completed(sets).events.sum(axis=0) / self._past.weight.to_numpy(),
            (increments * np.exp(self._odds.basis @ shifts)).sum(axis=0),
        )

    def _scores_by_drug(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        drug, drugs = pd.factorize(self._past.drug_id, sort=True)
        scores = [
            sparse.csr_array((of_set[rows], (drug[rows], np.arange(len(rows)))), (len(drugs), len(rows))) @ design
            for rows, design in self._odds.parts
            for of_set in residuals
        ]
        return drug, np.hstack(scores, dtype=np.float32)

    def _observed(self) -> FollowUp:
        """The periods that have passed whole."""
        has_passed = PERIOD_ENDS[:, None] <= self._past.years_back.to_numpy()
        events, weights = self._events * has_passed, self._past.weight.to_numpy()
        is_last = has_passed & ~np.pad(has_passed[1:], ((0, 1), (0, 0)))
        return FollowUp(events * weights, is_last * (1 - events.sum(axis=0)) * weights)

    def _completed(self, sets: np.ndarray) -> FollowUp:
        today = predictors(sets[..., : self._today_design.shape[1]], self._today_design, priors.strata_of(self._today))
        odds = np.pad(by_year(np.exp(self._today_offset + self._odds.basis @ today)), ((1, 0), (0, 0)))
        come_by = (odds / (1 + odds))[self._years_ahead, self._today_row]
        events, weights = self._events.copy(), self._past.weight.to_numpy()
        events[:, self._open] = np.diff(come_by, axis=0, prepend=0)
        survivals = np.zeros_like(events)
        survivals[-1] = (1 - events.sum(axis=0)) * weights
        return FollowUp(events * weights, survivals)


def _averages(states: pd.DataFrame, has_event: np.ndarray, terms: list[str]) -> pd.DataFrame:
    """Per term: its `cap`, and in each phase the value at which a pair has about the average chance.

    That is midway between the mean of all cases and the mean of those that had the event. The plain mean would be a
    pair far below the average chance. A phase that the extract has no case of takes the values of the phase before.
    """
    values, phase = states[terms].to_numpy(dtype=np.float32, na_value=np.nan), states.phase_number.to_numpy()
    caps = _caps(values[has_event], terms, states.pair_id[has_event].nunique())
    values = np.minimum(values, caps)
    weights = (phase == np.arange(1, len(PIPELINE_PHASES) + 1)[:, None]) * states.weight.to_numpy()
    weights, is_stated = _balanced(weights, has_event).astype(np.float32), ~np.isnan(values)
    sums, counts = pd.DataFrame(weights @ np.where(is_stated, values, 0)), pd.DataFrame(weights @ is_stated)
    averages = (sums / counts).ffill().bfill().set_axis(PIPELINE_PHASES).set_axis(terms, axis=1)
    averages.loc[:, averages.columns.isin(NEWS_TERMS)] = 0.0
    return averages.T.assign(cap=caps).reindex([*LEVELS, *terms]).rename_axis("term")


def _caps(of_events: np.ndarray, terms: list[str], pair_count: int) -> np.ndarray:
    """Per term: the value above which more counts no more, since few cases that had the event had more.

    Otherwise a drug that is in every trial would be sure of approval in every disease. Bad news has no cap.
    """
    if pair_count < priors.PRIOR_PAIRS:
        return np.full(len(terms), np.inf, dtype=np.float32)
    # Shares and flags end at 1 by themselves.
    caps = np.quantile(np.nan_to_num(of_events), priors.CAP_QUANTILE, axis=0).clip(1).astype(np.float32)
    return np.where([SIGN_OF_TERM[term] < 0 for term in terms], np.float32(np.inf), caps)


def _balanced(weights: np.ndarray, has_event: np.ndarray) -> np.ndarray:
    """Weights under which the cases that had the event count as much as all cases together, if they are not too few."""
    of_events = weights * has_event
    totals = [each.sum(axis=-1, keepdims=True) for each in (weights, of_events)]
    shares = weights / np.maximum(totals[0], 1) + of_events / (totals[1] + priors.PRIOR_PAIRS)
    return shares / np.maximum(shares.sum(axis=-1, keepdims=True), 1e-9)


def _spreads(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights.astype(design.dtype)
    return np.sqrt(np.maximum(weights @ design**2 - (weights @ design) ** 2, priors.LEAST_TERM_SPREAD**2))


def _prior(terms: list[str], spreads: np.ndarray, drift: float) -> Prior:
    term_spreads = np.array([priors.RESULT_SD if term in RESULT_TERMS else priors.TERM_SD for term in terms])
    shared, per_step, per_stratum = np.vstack(
        [
            priors.LEVEL_SD,
            *[priors.PHASE_SD] * len(PIPELINE_PHASES),
            term_spreads / spreads[:, None],
            priors.DRIFT_SD,
            *[priors.STEP_SD] * priors.STEP_YEARS,
        ]
    ).T
    # Neighbouring sets are more alike than the nearest and the farthest.
    positions = np.arange(len(SET_YEARS))
    likeness = len(SET_YEARS) - 1 - np.abs(positions[:, None] - positions)
    strata = np.eye(len(priors.STRATA))
    patterns = (
        np.kron(np.ones_like(strata), likeness),
        np.kron(strata, np.ones_like(likeness)),
        np.kron(strata, likeness),
    )
    spreads_of_patterns = np.array([per_step, per_stratum, per_step * per_stratum / shared])
    blocks = np.linalg.inv(shared[:, None, None] ** 2 + np.tensordot(spreads_of_patterns**2, patterns, (0, 0)))
    precision = np.einsum("tab,tu->atbu", blocks, np.eye(len(shared))).reshape(blocks.shape[1] * len(shared), -1)

    def padded(values: list[float]) -> np.ndarray:
        return np.pad(np.array(values, dtype=float), (len(LEVELS), 1 + priors.STEP_YEARS))

    means = padded([priors.TERM_MEANS.get(term, 0) for term in terms])
    # Its column counts years back.
    means[len(LEVELS) + len(terms)] = -drift
    return Prior(
        np.tile(means, (len(strata), len(positions), 1)), precision, padded([SIGN_OF_TERM[term] for term in terms])
    )
