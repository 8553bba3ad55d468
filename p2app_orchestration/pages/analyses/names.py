"""Plain words for the second team's features, and for the models and terms that the analyses name."""

import re

from p2app_orchestration.challenge.second_team.features.normalization import RANK_SUFFIX, Z_SUFFIX

MODELS = {
    "screened_terms": "The model of terms",
    "top_team": "Top team",
    "second_team": "Second team",
    "cure_model": "Cure model",
    "base_rate": "Base rate",
    "xgboost_1": "Top team's first booster",
    "xgboost_2": "Top team's second booster",
    "bayesian_regression": "Top team's Bayesian model",
    "blend with it": "Blend with the terms",
    "blend without it": "Blend without them",
}
TERM_KINDS = {
    "Mechanism": "mechanisms",
    "Target": "targets",
    "Keyword": "design keywords",
    "Attribute": "trial attributes",
    "Segment": "patient segments",
    "Design text": "words on the design",
    "Population text": "words on the population",
    "Exclusion text": "words on exclusions",
    "Endpoint text": "words on the endpoint",
}
LIMITS = {
    "previous_year_floor": "Floor in the year before the snapshot's",
    "previous_year_ceiling": "Ceiling in the year before the snapshot's",
    "snapshot_year_ceiling": "Ceiling in the snapshot's year",
}
_FEATURES = {
    "target_accrual": "Patients planned",
    "actual_accrual": "Patients enrolled",
    "share_of_target": "Patients enrolled, as a share of the plan",
    "sites": "Number of sites",
    "duration_days": "Trial's length in days",
    "min_age_years": "Lowest age allowed",
    "max_age_years": "Highest age allowed",
    "age_range_years": "Range of ages allowed",
    "year": "Year in which phase 2 ended",
    "has_prior_approval": "Drug already approved",
    "is_terminated": "Trial terminated",
    "hopeful": "Trial's result (+1 positive, −1 negative or terminated)",
    "is_low_yield_sponsor": "Sponsor with few positive trials",
}
# These follow "Sponsor's", "Drug's" and the like.
_RECORDS = {
    "approved_pairs": "earlier approvals",
    "failed_pairs": "earlier failures",
    "resolved_pairs": "earlier resolved pairs",
    "approved_share": "earlier approval rate",
    "earlier_trials": "earlier trials",
}


def feature_in_words(name: str) -> str:
    """A list value or word, such as `Disease: Asthma`, is in words already.

    >>> feature_in_words("sponsor_phase3_positive_share (rank in year)")
    "Sponsor's share of phase 3 trials positive, for its year"
    """
    raw = name.removesuffix(Z_SUFFIX).removesuffix(RANK_SUFFIX)
    if raw != name:
        return f"{feature_in_words(raw)}, for its year"
    if match := re.fullmatch(r"(sponsor|investigator)_phase(\d)_(\w+?)(_share)?", name):
        holder, phase, kind = match[1].capitalize(), match[2], match[3].replace("_", " ")
        if match[4]:
            return f"{holder}'s share of phase {phase} trials {kind}"
        return f"{holder}'s {'earlier' if kind == 'trials' else kind} phase {phase} trials"
    if match := re.fullmatch(rf"(\w+)_({'|'.join(_RECORDS)})", name):
        return f"{match[1].replace('_', ' ').capitalize()}'s {_RECORDS[match[2]]}"
    return _FEATURES.get(name, name)
