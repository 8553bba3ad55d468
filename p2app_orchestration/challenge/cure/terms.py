"""The predictors of the cure model: an allow-list, grouped under the plain words that explain them."""

import numpy as np
import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff

Terms = dict[str, dict[str, pd.Series]]


def terms_of(pairs: pd.DataFrame, cutoff: Cutoff, *, uses_hindsight: bool) -> pd.DataFrame:
    groups = _programme_terms(pairs) | {
        "Under way": {
            "in_phase3": pairs.phase3_count > 0,
            "phase3_balance": np.sign(pairs.phase3_positive_count - pairs.phase3_negative_count),
            "has_ongoing_trial": pairs.ongoing_count > 0,
            "in_phase4": pairs.phase4_count > 0,
        }
    }
    if not cutoff.is_presplit:
        groups["Era"] = {"year": pairs.prediction_date.dt.year.clip(upper=cutoff.year)}
    if uses_hindsight:
        groups |= _hindsight_terms(pairs)
    terms = {name: values for group in groups.values() for name, values in group.items()}
    return pd.DataFrame({name: values.to_numpy(float, na_value=np.nan) for name, values in terms.items()})


def _programme_terms(pairs: pd.DataFrame) -> Terms:
    """What is known of a pair without hindsight, apart from where its development stands."""
    trials = pairs.trial_count
    return {
        "Phase 2 results": {
            "positive_share": pairs.positive_count / trials,
            "negative_share": pairs.negative_count / trials,
            "inconclusive_share": pairs.inconclusive_count / trials,
            "business_stop_share": pairs.business_stop_count / trials,
            "terminated_share": pairs.terminated_count / trials,
            "positive_trials": np.log1p(pairs.positive_count),
            "negative_trials": np.log1p(pairs.negative_count),
            "terminated_trials": np.log1p(pairs.terminated_count),
            "has_safety_problem": pairs.safety_problem_count > 0,
            "last_outcome_score": pairs.last_outcome_score,
        },
        "Size of the phase 2 programme": {
            "trials": np.log(trials),
            "has_one_trial": trials == 1,
            "patients": np.log(pairs.patient_count + 10),
            "patients_per_trial": pairs.mean_log_patients,
            "accrual_ratio": pairs.accrual_ratio,
            "duration": pairs.mean_log_duration,
            "sites": pairs.mean_log_sites,
            "countries": pairs.mean_log_countries,
            "programme_years": np.log1p(pairs.programme_years),
        },
        "Trial design": {
            name: pairs[f"{name}_share"]
            for name in (
                "phase_2_3",
                "randomized",
                "blinded",
                "controlled",
                "efficacy",
                "pharmacokinetic",
                "biomarker",
                "paediatric",
            )
        },
        "Phase 1 results": {
            "phase1_trials": np.log1p(pairs.phase1_count),
            "phase1_balance": _balance(pairs.phase1_positive_count, pairs.phase1_setback_count),
        },
        "Kind of drug": {
            name: pairs[name]
            for name in ("is_antibody", "is_biological", "is_generic", "is_insulin", "is_vaccine", "is_gene_therapy")
        },
        "Orphan status": {"is_orphan": pairs.is_orphan, "has_any_orphan": pairs.has_any_orphan},
        "The drug in other indications": {
            "has_prior_approval": pairs.has_prior_approval,
            "prior_approval_in_oncology": pairs.has_prior_approval & pairs.is_oncology,
            "drug_age": np.log1p(pairs.years_since_first_pair),
            "drug_trials": np.log1p(pairs.drug_phase2_trials),
            "drug_phase3_trials": np.log1p(pairs.drug_phase3_trials),
            **_readouts(pairs, "drug"),
        },
        "Mechanism's record": {
            "mechanism_trials": np.log1p(pairs.mechanism_phase2_trials),
            "has_mechanism": pairs.mechanism_count.clip(upper=1),
            **_readouts(pairs, "mechanism"),
        },
        "Sponsor's record": {
            "top20": pairs.top20_share,
            "industry": pairs.industry_share,
            "academic": pairs.academic_share,
            "sponsor_trials": np.log1p(pairs.sponsor_phase2_trials),
            "sponsor_outcomes": _balance(pairs.sponsor_approved_pairs, pairs.sponsor_failed_pairs, prior=(1, 4)),
        },
        "Indication's record": {
            "is_oncology": pairs.is_oncology,
            "indication_trials": np.log1p(pairs.indication_phase2_trials),
        },
    }


def _hindsight_terms(pairs: pd.DataFrame) -> Terms:
    """What the drug's name and markets give away. For the submission only."""
    return {
        "Hindsight": {
            "has_nonproprietary_name": pairs.has_nonproprietary_name,
            "named_without_approval": pairs.has_nonproprietary_name * ~pairs.has_prior_approval,
            "named_and_alone": pairs.has_nonproprietary_name * (pairs.drug_phase2_trials == 0),
            "is_unnamed_antibody": pairs.is_unnamed_antibody,
            "is_flu_vaccine": pairs.is_flu_vaccine,
            "is_combination": pairs.is_combination,
            "markets": np.log1p(pairs.country_count),
            "markets_without_approval": np.log1p(pairs.country_count) * ~pairs.has_prior_approval,
        }
    }


def _readouts(pairs: pd.DataFrame, holder: str) -> dict[str, pd.Series]:
    setbacks = pairs[f"{holder}_phase2_negative"] + pairs[f"{holder}_phase2_terminated"]
    return {
        f"{holder}_phase1_balance": _balance(pairs[f"{holder}_phase1_positive"], pairs[f"{holder}_phase1_negative"]),
        f"{holder}_phase2_balance": _balance(pairs[f"{holder}_phase2_positive"], setbacks),
        f"{holder}_phase3_balance": _balance(pairs[f"{holder}_phase3_positive"], pairs[f"{holder}_phase3_negative"]),
    }


def _balance(good: pd.Series, bad: pd.Series, prior: tuple[float, float] = (2, 2)) -> pd.Series:
    """The log odds of good to bad news, pulled toward a prior so that a short record says little."""
    return np.log((good + prior[0]) / (bad + prior[1]))
