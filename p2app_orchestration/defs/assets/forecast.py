"""The forecast of open pairs. Its models are downstream of `known_extract` alone.

A pre-split extract has no open pairs, so these assets are empty for it.
"""

from p2app_orchestration.challenge.cure.model import CureModel
from p2app_orchestration.defs.checks import (
    forecasts_are_ordered,
    keys_are_unique,
    nothing_is_dated_after_the_cutoff,
    probabilities_are_in_range,
)
from p2app_orchestration.defs.result_files import csv_bytes
from p2app_orchestration.defs.stages import stage
from p2app_orchestration.features.cases import LANDMARK_SQL, describe_landmarks
from p2app_orchestration.features.success_rates import RATE_SQL, success_rates_at
from p2app_orchestration.forecast.landmark import LandmarkModel
from p2app_orchestration.forecast.landmark_fit import fit_landmark_model, horizon_base_rates
from p2app_orchestration.forecast.table import calibrate, forecast_table, with_names
from p2app_orchestration.project import Provenance
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage("forecast", sql=RATE_SQL, checks=(probabilities_are_in_range,))
def success_rates(known_extract: Tables, cutoff: Cutoff) -> Outputs:
    """Phase 2 to approval rates: over expanding windows, and by disease group and area allowing for open pairs."""
    return success_rates_at(known_extract, cutoff)


@stage("forecast", sql=LANDMARK_SQL, checks=(nothing_is_dated_after_the_cutoff,))
def landmark_features(known_extract: Tables, histories: Tables, cutoff: Cutoff) -> Outputs:
    """Every pair as it stood on each anniversary of the cutoff on which it was open, phase 3 included."""
    return {} if cutoff.is_presplit else {"landmarks": describe_landmarks(known_extract, histories, cutoff)}


@stage("forecast", figures=lambda output: output["calibration"].round(3).dropna(axis=1).iloc[0].to_dict())
def landmark_model(landmark_features: Tables, known_features: Tables, success_rates: Tables, cutoff: Cutoff) -> Outputs:
    """The model of eventual approval and its timing, on a cure model without hindsight, with its calibration."""
    if cutoff.is_presplit:
        return {}
    landmarks = landmark_features["landmarks"]
    cure = CureModel(cutoff, uses_hindsight=False).fit(known_features["pair_features"])
    model, left_out = fit_landmark_model(landmarks, cure, success_rates["by_group"])
    return model.to_tables() | {"calibration": calibrate(left_out), "base_rates": horizon_base_rates(landmarks)}


@stage(
    "forecast",
    checks=(keys_are_unique, probabilities_are_in_range, forecasts_are_ordered),
    figures=lambda output: {"expected approvals": round(float(output["forecast"].prob_approval.sum()), 1)},
)
def forecast(
    landmark_model: Tables,
    landmark_features: Tables,
    known_extract: Tables,
    drug_hindsight: Tables,
    provenance: Provenance,
    cutoff: Cutoff,
) -> Outputs:
    """forecast.csv: each open pair's probability of approval, by when, and why. Drug names are labels only."""
    if cutoff.is_presplit:
        return {}
    model = LandmarkModel.from_tables(landmark_model)
    open_pairs = landmark_features["landmarks"].query("years_back == 0").reset_index(drop=True)
    seen = model.describer.describe(open_pairs)
    contributions = model.contributions(seen)
    table = forecast_table(open_pairs, model.forecast(seen, cutoff.date), contributions, landmark_model["calibration"])
    table = with_names(table, drug_hindsight["drugs"], known_extract["indications"])
    return {
        "forecast": table,
        "open_pairs": open_pairs,
        "contributions": contributions.assign(pair_id=open_pairs.pair_id),
        "forecast.csv": csv_bytes(table.drop(columns="pair_id"), provenance),
    }


# The stages whose tables are published with a result, for `score`, `explain`, `portfolio` and `diff`.
PUBLISHED_STAGES = ("landmark_model", "forecast", "known_extract", "histories", "drug_hindsight", "known_features")
