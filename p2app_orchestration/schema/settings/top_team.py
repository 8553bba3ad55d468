"""Settings of the winning recipe. The defaults are the team's."""

from pydantic import Field

from p2app_orchestration.schema.settings.section import Section


class BoosterSettings(Section):
    eta: float = Field(default=0.05, gt=0, le=1)
    """Learning rate."""
    max_depth: int = Field(default=8, ge=1, le=30)
    """Deepest tree."""
    min_child_weight: float = Field(default=4.0, ge=0)
    """Least Hessian in a leaf."""
    subsample: float = Field(default=1.0, gt=0, le=1)
    """Share of rows per tree."""
    colsample_bytree: float = Field(default=0.10, gt=0, le=1)
    """Share of features per tree."""
    gamma: float = Field(default=0.0, ge=0)
    """Least gain of a split."""


class SecondBoosterSettings(BoosterSettings):
    max_depth: int = Field(default=6, ge=1, le=30)
    min_child_weight: float = Field(default=2.0, ge=0)
    subsample: float = Field(default=0.95, gt=0, le=1)
    colsample_bytree: float = Field(default=0.74, gt=0, le=1)
    gamma: float = Field(default=0.024, ge=0)


class PostProcessingSettings(Section):
    cap_last_years: bool = True
    """Rule 1: cap pairs whose phase 2 ended in the snapshot's year or the one before."""
    snapshot_year_ceiling: float = Field(default=0.0005, gt=0, lt=1)
    """Regulatory review outlasts the months between such a trial and the snapshot."""
    previous_year_floor: float = Field(default=0.001, gt=0, lt=1)
    """In the year before the snapshot's, scaling down stops at this."""
    previous_year_ceiling: float = Field(default=0.1, gt=0, le=1)
    """In the year before the snapshot's, probabilities are multiplied by this."""
    lift_phase3_pairs: bool = True
    """Rule 2: a pair still open two years after phase 2 must have reached phase 3."""
    phase3_rate_oncology: float = Field(default=0.355, gt=0, lt=1)
    """Approval rate from phase 3 in oncology."""
    phase3_rate_other: float = Field(default=0.636, gt=0, lt=1)
    """Approval rate from phase 3 elsewhere."""
    damp_high: bool = True
    """Rule 3: pull probabilities above one half back toward it."""
    raise_low: bool = True
    """Rule 4: keep probabilities off zero."""


class TrainingSettings(Section):
    discard_early_years: bool = True
    """Train the boosters from min(2008, cutoff - 7) on, and the Bayesian model from min(2010, cutoff - 5) on."""
    use_cbps_weights: bool = True
    """Weigh the Bayesian model's pairs by their propensity to be in the holdout."""


class TopTeamSettings(Section):
    xgboost_1: BoosterSettings = BoosterSettings()
    xgboost_2: SecondBoosterSettings = SecondBoosterSettings()
    post_processing: PostProcessingSettings = PostProcessingSettings()
    training: TrainingSettings = TrainingSettings()
