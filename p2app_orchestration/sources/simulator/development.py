"""Takes pairs through their trials and three gates to an outcome. Times are decimal years."""

import numpy as np
import pandas as pd
from scipy.special import expit

from p2app_orchestration.schema.vocabularies import EXTENSION, PHARMACOLOGY
from p2app_orchestration.sources.simulator.draws import Draws, owners_of
from p2app_orchestration.sources.simulator.regimes import Regime

POSITIVE, UNCLEAR, NEGATIVE, FUTILE, UNSAFE, DROPPED, STALLED = range(7)
# What each result of a trial adds to the case for going on.
EVIDENCE = np.array([1.0, 0.0, -1.0, -1.5, -1.8, -1.3, -0.4])
MEDIAN_TRIAL_YEARS = {1: 1.1, 2: 2.95, 3: 2.6, 4: 2.3}
REVIEW_PASS_RATE = 0.93
# The part of the time from the last result to the decision that goes on writing the application.
DOSSIER_SHARE = 0.3
# A hospital's success seldom finds a company that will file it.
ACADEMIC_FILING_SHARE = 0.05
MOST_TRIALS = 160


def develop(draws: Draws, pairs: pd.DataFrame, regime: Regime) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs with their path, their outcome and its probability, and all the trials that they will ever have."""
    size = len(pairs)
    has_phase1 = pairs.is_lead.to_numpy() | draws.chance(np.where(pairs.is_marketed, 0.08, 0.25))
    phase1 = _phase1_trials(draws, pairs, has_phase1)
    phase1_end = _last_end(phase1, size)
    p_pass_phase1 = expit(0.15 + 0.5 * pairs.promise + 0.8 * _evidence(phase1, size) + 0.5 * pairs.is_routine)
    goes_on = ~has_phase1 | draws.chance(p_pass_phase1)
    next_start = np.where(has_phase1, phase1_end + 0.3 * draws.spread(0.7, size) - 0.3, pairs.start)
    next_start = np.maximum(next_start, pairs.start.to_numpy() + 0.3 * has_phase1)

    # A known molecule needs no search for a dose, and may go straight to phase 3.
    p_direct = np.select([pairs.is_biosimilar, pairs.is_routine | pairs.is_academic], [0.8, 0.12], 0.025)
    is_direct = goes_on & draws.chance(p_direct)
    enters_phase2 = goes_on & ~is_direct
    phase2 = _phase2_trials(draws, pairs, next_start, enters_phase2)
    phase2_end, evidence = _last_end(phase2, size), _evidence(phase2, size)

    # Most studies of a marketed drug never aim at a new label.
    case = -0.7 + 0.8 * pairs.promise + 1.2 * evidence - 0.9 * pairs.is_marketed - 1.0 * pairs.is_academic
    p_advance = is_direct + enters_phase2 * expit(case)
    p_skip = 0.03 + (evidence > 0) * (0.15 * pairs.is_orphan + 0.08 * pairs.is_oncology) + 0.1 * pairs.is_routine
    p_skip *= enters_phase2 & ~pairs.is_academic
    p_confirm = expit(0.0 + 0.6 * pairs.promise + 0.35 * evidence + 0.4 * pairs.is_marketed)
    p_file = regime.filing_share * np.where(pairs.is_academic, ACADEMIC_FILING_SHARE, 1)
    advances, skips, confirms = draws.chance(p_advance), draws.chance(p_skip), draws.chance(p_confirm)
    enters_phase3 = advances & ~skips
    is_filed = advances & (skips | confirms) & draws.chance(p_file)

    pace = pairs.pace.to_numpy() ** 0.4 * np.where(pairs.is_routine, 0.7, 1) * regime.approval_lag_factor
    phase3_start = np.where(is_direct, next_start, phase2_end - 0.4 + 0.9 * draws.spread(0.7, size))
    phase3 = _phase3_trials(draws, enters_phase3, confirms, phase3_start, pace)
    last_result = np.fmax.reduce([phase1_end, phase2_end, _last_end(phase3, size)])
    review_years = 1.4 * regime.approval_lag_factor * np.where(pairs.is_orphan, 0.8, 1) * draws.spread(0.4, size)
    outcome = last_result + np.where(is_filed, review_years, regime.failure_lag_years * draws.spread(0.7, size))
    # Patients get early access mostly to a drug that its owner means to file.
    gives_access = advances & ~pairs.is_academic.to_numpy() & draws.chance(np.where(is_filed, 0.15, 0.02))

    pairs = pairs.assign(
        phase2_start=np.where(enters_phase2, next_start, np.nan),
        phase2_end=phase2_end,
        advances=advances,
        advance=np.where(is_direct, next_start, np.where(advances, phase2_end, np.nan)),
        last_phase=np.select([is_filed, enters_phase3, enters_phase2], [3, 2, 1], 0),
        last_result=last_result,
        expanded_access=np.where(gives_access, last_result + 0.8 * draws.uniform(size) - 0.6, np.nan),
        filing=np.where(is_filed, last_result + DOSSIER_SHARE * review_years, np.nan),
        approved=is_filed & draws.chance(REVIEW_PASS_RATE, size),
        outcome=outcome,
        oracle=p_advance * (p_skip + (1 - p_skip) * p_confirm) * p_file * REVIEW_PASS_RATE,
    )
    deciding = pd.concat([phase1, phase2, phase3])
    deciding["is_academic"] = pairs.is_academic.to_numpy()[deciding.pair]
    supporting = _supporting_trials(draws, pairs) if regime.is_registry else []
    return pairs, pd.concat([deciding, *_later_trials(draws, pairs), *supporting], ignore_index=True)


def _evidence(trials: pd.DataFrame, pair_count: int) -> np.ndarray:
    results = pd.Series(EVIDENCE[trials.result]).groupby(trials.pair.to_numpy())
    # One clear success counts for more than the average trial does.
    return (0.6 * results.mean() + 0.4 * results.max()).reindex(range(pair_count), fill_value=0).to_numpy()


def _phase1_trials(draws: Draws, pairs: pd.DataFrame, enters: np.ndarray) -> pd.DataFrame:
    pair = owners_of(enters * (1 + draws.count(0.4 * pairs.is_lead)))
    is_further = np.diff(pair, prepend=-1) == 0
    start = pairs.start.to_numpy()[pair] + is_further * 0.5 * draws.wait(len(pair))
    return _run_trials(draws, pairs, pair, 1, start, bar=-0.6)


def _phase2_trials(draws: Draws, pairs: pd.DataFrame, start: np.ndarray, enters: np.ndarray) -> pd.DataFrame:
    further = 0.42 * pairs.fame * np.exp(0.35 * pairs.promise) * draws.spread(0.8, len(pairs))
    pair = owners_of(enters * (1 + draws.count(further).clip(max=MOST_TRIALS // 4)))
    is_further = np.diff(pair, prepend=-1) == 0
    return _run_trials(draws, pairs, pair, 2, start[pair] + is_further * 1.3 * draws.wait(len(pair)), bar=0.15)


def _phase3_trials(
    draws: Draws, enters: np.ndarray, confirms: np.ndarray, start: np.ndarray, pace: np.ndarray
) -> pd.DataFrame:
    pair = owners_of(enters * (1 + draws.count(np.where(confirms, 1.0, 0.6))))
    size = len(pair)
    #                                  positive, unclear, negative, futile, unsafe, dropped, stalled
    if_confirmed = draws.pick([0.82, 0.08, 0.05, 0.0, 0.0, 0.02, 0.03], size)
    if_refuted = draws.pick([0.13, 0.10, 0.44, 0.14, 0.06, 0.10, 0.03], size)
    result = np.where(confirms[pair], if_confirmed, if_refuted)
    return _timed(draws, pair, 3, start[pair] + 0.4 * draws.wait(size), result, pace[pair])


def _later_trials(draws: Draws, pairs: pd.DataFrame) -> list[pd.DataFrame]:
    """Trials that decide nothing: hospitals go on studying a marketed drug, and approved uses get phase 4."""
    is_studied = np.where(pairs.is_academic, 0.1, 1) * (pairs.is_marketed | pairs.approved) * (pairs.last_phase > 0)
    interest = np.where(pairs.is_oncology, 2.4, 0.9) * pairs.fame * draws.spread(1.35, len(pairs)) * is_studied
    pair = owners_of(draws.count(interest).clip(max=MOST_TRIALS))
    since = np.where(pairs.is_marketed, pairs.phase2_start.fillna(pairs.advance), pairs.outcome)
    start = since[pair] + 16 * draws.uniform(len(pair))
    academic = _run_trials(draws, pairs, pair, 2, start, bar=0.5).assign(is_academic=True)

    pair = owners_of(draws.count(0.6 * pairs.approved))
    start = pairs.outcome.to_numpy()[pair] + 3 * draws.wait(len(pair))
    return [academic, _run_trials(draws, pairs, pair, 4, start, bar=0.0)]


def _supporting_trials(draws: Draws, pairs: pd.DataFrame) -> list[pd.DataFrame]:
    """What a company runs towards the end of phase 3, and more often if it is going to file."""
    effort = (pairs.advances & ~pairs.is_academic) * np.where(pairs.filing.notna(), 1, 0.3)
    trials = []
    for purpose, phase, usual_count in ((PHARMACOLOGY, 1, 1.5), (EXTENSION, 3, 0.4)):
        pair = owners_of(draws.count(usual_count * effort))
        start = np.maximum(pairs.last_result.to_numpy()[pair] - draws.wait(len(pair)), pairs.advance.to_numpy()[pair])
        unclear = np.full(len(pair), UNCLEAR)
        trials.append(_timed(draws, pair, phase, start, unclear, np.full(len(pair), 0.6)).assign(purpose=purpose))
    return trials


def _run_trials(
    draws: Draws, pairs: pd.DataFrame, pair: np.ndarray, phase: int, start: np.ndarray, bar: float
) -> pd.DataFrame:
    """Trials whose results are a noisy reading of their pair's promise; `bar` is the reading that is positive."""
    size = len(pair)
    reading = 0.45 * pairs.promise.to_numpy()[pair] + draws.normal(size) - bar
    mishap = draws.uniform(size)
    result = np.select(
        [mishap < 0.02, mishap < 0.09, (mishap < 0.27) & (reading < 0), reading > 0, reading > -0.6, reading > -1.7],
        [UNSAFE, STALLED, DROPPED, POSITIVE, UNCLEAR, NEGATIVE],
        FUTILE,
    )
    # Trials have grown longer over the years.
    pace = pairs.pace.to_numpy()[pair] * np.exp(0.01 * (start.clip(max=2025) - 2008))
    return _timed(draws, pair, phase, start, result, pace)


def _timed(
    draws: Draws, pair: np.ndarray, phase: int, start: np.ndarray, result: np.ndarray, pace: np.ndarray
) -> pd.DataFrame:
    years = MEDIAN_TRIAL_YEARS[phase] * pace * draws.spread(0.42, len(pair)) * np.where(result >= FUTILE, 0.7, 1)
    return pd.DataFrame(
        {"pair": pair, "phase": phase, "start": start, "end": start + years, "result": result, "is_academic": False}
    ).assign(purpose="")


def _last_end(trials: pd.DataFrame, pair_count: int) -> np.ndarray:
    return trials.groupby("pair").end.max().reindex(range(pair_count)).to_numpy()
