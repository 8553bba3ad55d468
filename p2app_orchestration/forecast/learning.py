"""Learns the whole forecast from a cutoff's states: its two odds models, benchmarks, calibration and plain baseline."""

import numpy as np
import pandas as pd

from p2app_orchestration.forecast import priors
from p2app_orchestration.forecast.calls import CONFORMAL_LEVEL
from p2app_orchestration.forecast.fitting import Fitting, Uncertainty
from p2app_orchestration.forecast.model import ALL_GROUPS, ForecastModel, chance_of
from p2app_orchestration.forecast.odds_model import years_until
from p2app_orchestration.forecast.states import preference_of, thinned
from p2app_orchestration.forecast.terms import PLAIN_TERMS, REASON_OF_TERM, SIGN_OF_TERM, TERMS
from p2app_orchestration.forecast.trees import fit_trees
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS
from p2app_orchestration.schema.published_rates import PIPELINE_PHASES
from p2app_orchestration.stats.conformal.label_sets import conformal_threshold

# Pairs that were open this recently resemble those that are open now.
CALIBRATION_YEARS = 6
# Moving on to a later phase is common, so fewer cases tell as much.
MAX_ADVANCE_CASES = 6_000
MAX_TREE_CASES = 7_000


def learn_forecast(states: pd.DataFrame, spells: pd.DataFrame) -> tuple[ForecastModel, pd.DataFrame]:
    """The model, and a table of how its fits went."""
    to_approval = Fitting(states, states.approval_date, TERMS, to_approval=True)
    approval, uncertainty = to_approval.solve(), to_approval.uncertainty()
    past = states[states.years_back > 0]
    is_soon_approved = years_until(past.approval_date, past) <= priors.TREE_YEARS
    trees = fit_trees(thinned(past, MAX_TREE_CASES, preference_of(past, is_soon_approved)), approval)
    early = thinned(states[states.phase_number < 3], MAX_ADVANCE_CASES)
    to_advance = Fitting(early, _advance_dates(early, spells), TERMS, to_approval=False)
    advance = to_advance.solve()

    today = states[states.years_back == 0]
    benchmarks = _benchmarks(spells, pd.Series(chance_of(approval.yearly_odds(today)[-1]), today.pair_id))
    areas = spells.groupby("therapeutic_area").pair_id.nunique().reset_index(name="pair_count")
    calibration = _calibration(past, uncertainty, benchmarks)
    fits = [
        (name, each.fit.step_count, each.fit.has_converged)
        for name, each in (("approval", to_approval), ("advance", to_advance))
    ]
    model = ForecastModel(approval, trees, advance, uncertainty.covariance, benchmarks, calibration, areas)
    return model, pd.DataFrame(fits, columns=["model", "step_count", "has_converged"])


def baselines(states: pd.DataFrame) -> pd.DataFrame:
    """Per open pair and horizon: a plain regression on counts of trials, and the share of past cases approved."""
    today = states[states.years_back == 0]
    plain = Fitting(states, states.approval_date, PLAIN_TERMS, to_approval=True).solve(fills_futures=False)
    chances = chance_of(plain.yearly_odds(today))
    columns: dict[str, np.ndarray] = {}
    for years in FORECAST_HORIZONS:
        seen = states[states.years_back >= years]
        approvals = seen.weight @ (seen.approval_date <= seen.as_of_date + pd.DateOffset(years=years))
        columns |= {
            f"plain_{years}y": chances[years - 1],
            f"base_rate_{years}y": (approvals + 0.5) / (seen.weight.sum() + 1),
        }
    return today[["pair_id"]].assign(**columns).reset_index(drop=True)


def coefficient_table(model: ForecastModel) -> pd.DataFrame:
    """A row per term of the approval model, with its coefficient and standard error for each of the years ahead."""
    table = model.approval.coefficients[priors.COEFFICIENTS]
    errors = np.sqrt(np.diagonal(model.covariance, axis1=1, axis2=2)).reshape(len(priors.COEFFICIENTS), -1)
    table = table.assign(**{f"{name}_error": error for name, error in zip(priors.COEFFICIENTS, errors, strict=True)})
    table["cap"] = model.approval.coefficients.cap.replace(np.inf, np.nan)
    table.insert(0, "sign", table.index.map(SIGN_OF_TERM).fillna(0).astype(int))
    table.insert(0, "reason", table.index.map(REASON_OF_TERM))
    return table.reset_index()


def _advance_dates(states: pd.DataFrame, spells: pd.DataFrame) -> pd.Series:
    """When each case's pair passed the phase that it was in. One that was registered late is known to have then."""
    passed = spells[spells.ending == "passed"].set_index(["pair_id", "phase"]).end_date
    phases = np.array(PIPELINE_PHASES)[states.phase_number.to_numpy() - 1]
    dates = passed.reindex(pd.MultiIndex.from_arrays([states.pair_id, phases])).set_axis(states.index)
    return dates.fillna(states.approval_date)


def _benchmarks(spells: pd.DataFrame, open_chances: pd.Series) -> pd.DataFrame:
    """Per phase and disease group: the share approved of the pairs that entered it, open ones by their chance."""
    numbers = spells.phase.map({phase: number for number, phase in enumerate(PIPELINE_PHASES, 1)}).astype(int)
    rows = spells.assign(
        label=spells.pair_id.map(open_chances).fillna(spells.was_approved.astype(float)),
        published=priors.published_chances(spells.assign(phase_number=numbers)),
    )

    def pulled(groups: pd.DataFrame, toward: pd.Series) -> pd.DataFrame:
        rates = (groups.approvals + priors.PRIOR_PAIRS * toward) / (groups.pair_count + priors.PRIOR_PAIRS)
        return groups.assign(benchmark_rate=rates)[["phase", "disease_group", "pair_count", "benchmark_rate"]]

    sums = {"approvals": ("label", "sum"), "pair_count": ("label", "size"), "published": ("published", "mean")}
    phases = rows.groupby("phase", as_index=False).agg(**sums).assign(disease_group=ALL_GROUPS)
    groups = rows.groupby(["phase", "disease_group"], as_index=False).agg(**sums)
    overall = pulled(phases, phases.published)
    by_group = pulled(groups, groups.phase.map(overall.set_index("phase").benchmark_rate))
    return pd.concat([overall, by_group[by_group.disease_group != ALL_GROUPS]], ignore_index=True)


def _calibration(past: pd.DataFrame, uncertainty: Uncertainty, benchmarks: pd.DataFrame) -> pd.DataFrame:
    """Per phase: the chances within which 90% of the approved pairs lay, and 90% of the others.

    All recent cases count, not only those resolved since, which would be mostly failures. One that is still open
    enters once for each outcome, weighted by that outcome's chance. A pair weighs about one in all.
    """
    news = ["approval_date", "years_since_own_success", "years_since_own_proof"]
    cases = past[["pair_id", "phase_number", "years_back", "weight", *news]].assign(
        label=uncertainty.labels.clip(0, 1), chance=chance_of(uncertainty.left_out_odds)
    )
    overall = benchmarks[benchmarks.disease_group == ALL_GROUPS].set_index("phase").benchmark_rate
    rows = []
    for number, phase in enumerate(PIPELINE_PHASES, 1):
        own = cases[cases.phase_number == number]
        recent = own[own.years_back <= CALIBRATION_YEARS]
        weights = recent.weight * recent.pair_id.nunique() / max(len(recent), 1)
        rows.append(
            {
                "phase": phase,
                "approved_from": max(
                    1 - conformal_threshold(1 - recent.chance, CONFORMAL_LEVEL, weights * recent.label), 0
                ),
                "failed_to": min(conformal_threshold(recent.chance, CONFORMAL_LEVEL, weights * (1 - recent.label)), 1),
                "go_from": overall.get(phase, 0.0),
                "case_count": own.pair_id.nunique(),
                "approval_count": own.pair_id[own.approval_date.notna()].nunique(),
                "success_count": own.pair_id[own.years_since_own_success.notna()].nunique(),
                "proof_count": own.pair_id[own.years_since_own_proof.notna()].nunique(),
            }
        )
    return pd.DataFrame(rows)
