"""A map of the resolved pairs by an unsupervised forest, with the open pairs placed on it."""

from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut
from p2app_orchestration.stats.forests.forest_map import ForestMap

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
# A weaker rank correlation with an axis says little about its ends.
MIN_CORRELATION = 0.3
SIDES = {"Left": ("x", -1), "Right": ("x", 1), "Top": ("y", 1), "Bottom": ("y", -1)}


@dataclass(frozen=True)
class PairMap(Findings):
    features: list[str]


def map_pairs(pairs: pd.DataFrame, seed: int) -> PairMap | RuledOut:
    """`pairs` are the training and open pairs at their prediction dates."""
    is_resolved = pairs.is_approved.notna()
    features = pairs[list(FEATURES)].astype(float).rename(columns=FEATURES)
    features = features.loc[:, features[is_resolved].nunique() > 1]
    if features.shape[1] < 2:
        return RuledOut("The resolved pairs differ in fewer than two features, so there is nothing to map.")
    fitted = ForestMap(random_state=seed).fit(features[is_resolved])
    places = pd.DataFrame(fitted.transform(features), pairs.index, ["x", "y"])
    status = pairs.is_approved.astype(float).map({1.0: "approved", 0.0: "failed"}).fillna("open")
    table = pairs[["drug_id", "indication_id"]].assign(status=status).join(places)
    sides = describe_sides(places[is_resolved], features[is_resolved], pairs.is_approved[is_resolved])
    return PairMap({"places": table, "sides": sides}, list(features))


def describe_sides(places: pd.DataFrame, features: pd.DataFrame, is_approved: pd.Series) -> pd.DataFrame:
    """Per `side` of the map: what it has `more` and `less` of, and the `approval_rate` of its third of the pairs."""
    rows, ranks = [], features.rank()
    for side, (axis, sign) in SIDES.items():
        outward = (sign * places[axis]).rank(pct=True)
        ties = ranks.corrwith(outward).dropna()
        ties = ties[ties.abs().nlargest(NAMED_PER_AXIS).index]
        more, less = (", ".join(ties.index[way * ties >= MIN_CORRELATION]) for way in (1, -1))
        rows.append((side, more, less, is_approved[outward > 2 / 3].astype(float).mean()))
    return pd.DataFrame(rows, columns=["side", "more", "less", "approval_rate"])
