"""A map of the resolved pairs by an unsupervised forest, with the open pairs placed on it."""

import pandas as pd

from p2app_orchestration.pages.analyses.page import ruled_out, section
from p2app_orchestration.pages.figures.pair_map import pair_map_figure
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.stats.forests.forest_map import ForestMap
from p2app_orchestration.storage.store import Outputs

# The drug and its phase 2 programme. Counts that grow with the years would only set the open pairs apart.
FEATURES = {
    "is_oncology": "oncology",
    "is_biological": "biological",
    "is_generic": "generic",
    "is_oral": "oral",
    "is_orphan": "orphan designation",
    "has_prior_approval": "prior approval",
    "trial_count": "number of trials",
    "patient_count": "patients in all",
    "mean_log_patients": "patients per trial",
    "mean_log_duration": "duration",
    "mean_log_sites": "sites",
    "accrual_ratio": "share of target accrual",
    "mean_outcome_score": "poor trial results",
    "positive_count": "positive trials",
    "negative_count": "negative trials",
    "terminated_count": "terminated trials",
    "randomized_share": "randomization",
    "blinded_share": "blinding",
    "controlled_share": "control arms",
    "biomarker_share": "biomarkers",
    "top20_share": "top 20 sponsors",
    "industry_share": "industry sponsors",
}
NAMED_PER_AXIS = 3


def run_pair_map(pairs: pd.DataFrame, cutoff: Cutoff, seed: int) -> Outputs:
    """`pairs` are the training and open pairs at their prediction dates."""
    is_resolved = pairs.is_approved.notna()
    features = pairs[list(FEATURES)].astype(float).rename(columns=FEATURES)
    features = features.loc[:, features[is_resolved].nunique() > 1]
    if features.shape[1] < 2:
        return ruled_out("The resolved pairs differ in fewer than two features, so there is nothing to map.")
    fitted = ForestMap(random_state=seed).fit(features[is_resolved])
    places = pd.DataFrame(fitted.transform(features), pairs.index, ["x", "y"])
    status = pairs.is_approved.astype(float).map({1.0: "approved", 0.0: "failed"}).fillna("open")
    table = pairs[["drug_id", "indication_id"]].assign(status=status).join(places)
    directions = {}
    for axis, values in places[is_resolved].items():
        ties = features[is_resolved].rank().corrwith(values.rank()).dropna()
        strongest = ties[ties.abs().nlargest(NAMED_PER_AXIS).index]
        directions[axis] = {"more": strongest.index[strongest > 0], "less": strongest.index[strongest < 0]}
    figure = pair_map_figure(table)
    body = section("pair_map", figure=figure, directions=directions, features=list(features), cutoff=cutoff)
    return {"places": table, **body}
