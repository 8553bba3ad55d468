"""Settings of the second team's recipe. The defaults are the team's, except for how fast features are eliminated."""

from typing import Literal

from pydantic import Field

from p2app_orchestration.schema.settings.section import Section


class SecondTeamFeatureSettings(Section):
    imputation: Literal["mean", "xgboost"] = "mean"
    """Fill a missing number with its column's mean, or predict it from the other columns: mean or xgboost."""
    drop_share: float = Field(default=0.5, ge=0, lt=1)
    """Share of the features that each round of elimination drops. 0 is one at a time, which takes minutes."""
    max_r2: float = Field(default=0.95, gt=0, le=1)
    """A feature whose squared correlation with a better one exceeds this is dropped."""
    max_features: int = Field(default=275, ge=1)
    """Most features in the model."""


class SecondTeamValidationSettings(Section):
    scheme: Literal["five_fold", "past_against_future"] = "five_fold"
    """five_fold, grouped by pair; or past_against_future, which validates on pairs new in the last three years."""


class SecondTeamModelSettings(Section):
    trees: int = Field(default=60, ge=1, le=5000)
    """Boosting rounds."""
    eta: float = Field(default=0.1, gt=0, le=1)
    """Learning rate."""
    max_depth: int = Field(default=22, ge=1, le=30)
    """Deepest tree."""
    min_child_weight: float = Field(default=1.0, ge=0)
    """Least Hessian in a leaf."""
    subsample: float = Field(default=0.8, gt=0, le=1)
    """Share of rows per tree."""
    colsample_bytree: float = Field(default=0.2, gt=0, le=1)
    """Share of features per tree."""
    gamma: float = Field(default=0.0, ge=0)
    """Least gain of a split."""
    trial_weights: Literal["equal", "inverse", "inverse_sqrt"] = "inverse"
    """Each of a pair's m trials weighs 1 (equal), 1/m (inverse) or 1/√m (inverse_sqrt).

    The paper says 1; the team's published configuration has 1/m, which also does better in rehearsals.
    """


class SecondTeamPostProcessingSettings(Section):
    over_trials: Literal["max", "mean"] = "max"
    """A pair gets the max or the mean of its trials' probabilities."""
    clip: float = Field(default=0.01, ge=0, lt=0.5)
    """Keep probabilities this far from 0 and 1. 0 turns clipping off."""
    correct_late_years: bool = True
    """Give a fixed probability to pairs whose phase 2 ended in the snapshot's year or the one before."""
    late_year_probability: float = Field(default=0.01, gt=0, lt=1)
    """That probability: too little time was left for an approval."""


class SecondTeamSettings(Section):
    features: SecondTeamFeatureSettings = SecondTeamFeatureSettings()
    validation: SecondTeamValidationSettings = SecondTeamValidationSettings()
    model: SecondTeamModelSettings = SecondTeamModelSettings()
    post_processing: SecondTeamPostProcessingSettings = SecondTeamPostProcessingSettings()
