"""Plain words for the boosters' features."""

import re

_MECHANISM_STATISTICS = {
    "lower": "approval rate, low estimate",
    "upper": "approval rate, high estimate",
    "approvals": "approved pairs",
    "resolved": "resolved pairs",
    "proven": "having any approval",
}
_SIZES = {
    "trial_size": "Trial's patients",
    "programme_patients": "Pair's patients",
    "programme_trials": "Pair's trials",
}
_NAMES = {
    "year": "Year that phase 2 ended",
    "years_since_first_pair": "Years since the drug's first pair",
    "outcome_score_mean": "Trial outcome score, mean",
    "outcome_score_worst": "Trial outcome score, worst",
    "share_of_target": "Accrual as a share of its target",
    "duration_days": "Trial duration",
    "has_nonproprietary_name": "Has a non-proprietary name (hindsight)",
    "is_unnamed_antibody": "Antibody without a non-proprietary name (hindsight)",
}


def feature_in_words(name: str) -> str:
    """An indicator, such as `Disease: Asthma`, is in words already.

    >>> feature_in_words("mechanism_area_lower"), feature_in_words("is_orphan")
    ("Mechanism's approval rate, low estimate, in the area", 'Is orphan')
    """
    if match := re.fullmatch(rf"mechanism_(?:(area|disease)_)?({'|'.join(_MECHANISM_STATISTICS)})", name):
        return f"Mechanism's {_MECHANISM_STATISTICS[match[2]]}" + (f", in the {match[1]}" if match[1] else "")
    if match := re.fullmatch(rf"({'|'.join(_SIZES)})_in_(\w+)", name):
        return f"{_SIZES[match[1]]}, relative to the {match[2]}"
    if match := re.fullmatch(r"score(\d)_share", name):
        return f"Share of results with outcome score {match[1]}"
    return _NAMES.get(name, name.replace("_", " ").capitalize() if name.isidentifier() else name)
