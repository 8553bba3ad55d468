"""Everything that the forecast believes before it sees an extract, each with its source."""

import numpy as np
import pandas as pd

from p2app_orchestration.schema.published_rates import ALL_AREAS, PASS_RATES, PHASE_YEARS

# Follow-up is cut at these years. "Eventually" is by the last: some pairs are studied for ever, and never decided.
PERIOD_ENDS = np.array([1, 2, 3, 4, 5, 7, 10, 14, 20])
# A term has a coefficient for each of these years ahead. Those between are interpolated.
SET_YEARS = {"near": 0.5, "middle": 3.0, "far": 9.0}
# It has them twice: for pairs before phase 3, and for those in it or filed.
STRATA = ("early", "late")
COEFFICIENTS = [f"{stratum}_{years}" for stratum in STRATA for years in SET_YEARS]

# Spreads of the Normal priors, in log odds: of what all of a term's coefficients share, of each step from near to
# far, and of what is a stratum's own.
# They were chosen in backtests on public oncology data to 2015, on neurology to 2016, and on simulations.
LEVEL_SD = (2.0, 1.0, 0.1)
PHASE_SD = (1.0, 0.5, 0.1)
# Per standard deviation of the term. It is small because a pair counts once for every year in which it was open.
TERM_SD = (0.04, 0.025, 0.035)
RESULT_SD = (0.15, 0.04, 0.04)
# A rare term is taken to vary at least this much, or its prior would be far too wide.
LEAST_TERM_SPREAD = 0.1
# A term counts up to this quantile of its values among the cases that led to the event.
CAP_QUANTILE = 0.9
# The level drifts steadily from year to year, and takes a random step besides. Wider priors let one quarter
# without an approval move every pair.
DRIFT_SD = (0.015, 0.003, 0.005)
STEP_SD = (0.02, 0.003, 0.005)
STEP_YEARS = 14
# The drift of approvals is centred on this rise a year, a judgement. A registry's early years hold mostly the trials
# that mattered, so left to itself a small public extract finds a fall, and forecasts too few.
APPROVAL_DRIFT = 0.02

# Where a prior is not centred on zero. An extract with no results leaves these as they are.
# BIO: 52% of phase 3 programmes are approved, and 91% of filings. If nine in ten positive ones are filed, a positive
# readout multiplies the odds by four. 15% of phase 2 programmes are approved, and about 35% if seven in ten positive
# ones go on, which is a factor of three. The negative results' factors of a twelfth and a fifth are judgements.
TERM_MEANS = {
    "late_positive": 0.5,
    "late_positive_share": 0.9,
    "late_negative": -0.5,
    "late_negative_share": -1.2,
    "late_setback_share": -0.8,
    "middle_positive_share": 1.1,
    "middle_negative_share": -0.8,
    "middle_setback_share": -0.8,
    "early_positive_share": 0.3,
    "early_setback_share": -0.7,
}
ADVANCED_SHARE_OF_POSITIVES, FILED_SHARE_OF_POSITIVES = 0.7, 0.9
# From a positive phase 2 readout to the start of phase 3, and from a positive phase 3 to the filing. Judgements.
ADVANCE_YEARS, FILING_YEARS = 1.5, 0.5

# The trees speak for so many years ahead, with this weight. Their settings come from the same backtests.
TREE_YEARS = 3
TREE_WEIGHT = 0.5
TREE_COUNT = 100
TREE_SETTINGS = {
    "max_depth": 3,
    "eta": 0.08,
    "subsample": 0.7,
    "colsample_bynode": 0.25,
    "lambda": 5,
    "max_delta_step": 2,
}

# No chance is higher: BIO has regulators refuse one filing in eleven, and the best of them do only somewhat better.
CEILING = 0.95
# With fewer past cases than this, published rates set a floor under a positive phase 2 or 3, and under a filing.
ENOUGH_CASES = 300
# A rate of the extract is pulled toward the next wider one, and at last the published one, as if by so many pairs.
PRIOR_PAIRS = 20.0
# An extract covers a therapeutic area if it has this many pairs of it, and this share. Fewer come in by the way.
COVERING_PAIRS, COVERING_SHARE = 30, 0.02
# The uncertainty of a published rate as a forecast for one pair, in log odds. A judgement.
PUBLISHED_SD = 0.6
# Waiting times are log-logistic with this shape: half of them lie within 0.7 and 1.4 times the median.
WAIT_SHAPE = 3.0


def strata_of(states: pd.DataFrame) -> np.ndarray:
    return (states.phase_number.to_numpy() >= 3).astype(int)


def published_pass_rates(areas: pd.Series) -> np.ndarray:
    """Per pair and phase."""
    position = pd.Index(list(PASS_RATES)).get_indexer(areas)
    return np.array(list(PASS_RATES.values()))[np.where(position < 0, list(PASS_RATES).index(ALL_AREAS), position)]


def published_chances(states: pd.DataFrame) -> np.ndarray:
    """Per pair: the published rate from the start of its phase to approval."""
    is_ahead = np.arange(1, len(PHASE_YEARS) + 1) >= states.phase_number.to_numpy()[:, None]
    return np.where(is_ahead, published_pass_rates(states.therapeutic_area), 1).prod(axis=1)


def share_come_by(years: np.ndarray, median_years: np.ndarray | float) -> np.ndarray:
    return 1 - 1 / (1 + (years / median_years) ** WAIT_SHAPE)


def published_offsets(states: pd.DataFrame, *, to_approval: bool) -> np.ndarray:
    """Per period and pair: the logarithm of what the period adds to the odds, if published rates were all there is.

    The event is approval, or else the start of the next phase. A pair is taken to be halfway through its phase.
    """
    first, phases = states.phase_number.to_numpy()[:, None] - 1, np.arange(len(PHASE_YEARS))
    is_ahead = phases >= first if to_approval else phases == first
    chance = np.where(is_ahead, published_pass_rates(states.therapeutic_area), 1).prod(axis=1)
    median_years = (is_ahead * np.where(phases == first, 0.5, 1)) @ PHASE_YEARS + FILING_YEARS
    come = chance * share_come_by(PERIOD_ENDS[:, None], median_years)
    return np.log(np.diff(come / (1 - come), axis=0, prepend=0))


def period_basis() -> np.ndarray:
    """Per period and set of coefficients: the set's weight."""
    middles = PERIOD_ENDS - np.diff(PERIOD_ENDS, prepend=0) / 2
    knots = np.log1p(list(SET_YEARS.values()))
    return np.column_stack([np.interp(np.log1p(middles), knots, weights) for weights in np.eye(len(knots))])
