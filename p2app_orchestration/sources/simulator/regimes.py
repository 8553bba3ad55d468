"""The ways in which one simulated industry may differ from another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Regime:
    # Multiplies the length of phase 3 and of regulatory review.
    approval_lag_factor: float = 1.0
    # Multiplies the hidden effects of mechanism, drug, sponsor and disease.
    effect_factor: float = 1.0
    # Change in a programme's promise, on the logit scale, for each decade of its start.
    drift_per_decade: float = 0.0
    # From this year of start on, the drift runs the other way.
    turning_year: float = 2030.0
    # Median time from a programme's last result to the record of its failure.
    failure_lag_years: float = 0.5
    undated_failure_share: float = 0.55
    # Multiplies the number of pairs that hospitals study alone.
    academic_factor: float = 1.0
    # The share of pairs that would succeed and that a company does take to a regulator.
    filing_share: float = 1.0
    # Multiplies the share of completed trials whose result is ever told.
    known_result_factor: float = 1.0
    # The records are a public registry's: see `registry_view`.
    is_registry: bool = False


REGIMES = {
    "usual": Regime(),
    "slow_reviews": Regime(approval_lag_factor=1.6),
    "weak_effects": Regime(effect_factor=0.5),
    "drifting_rates": Regime(drift_per_decade=-0.6),
    "turning_rates": Regime(drift_per_decade=-0.8, turning_year=2004),
    "late_failures": Regime(failure_lag_years=2.5, undated_failure_share=0.1),
    "registry": Regime(academic_factor=44, filing_share=0.65, known_result_factor=0.06, is_registry=True),
}
