"""What the model reads of a pair: an allow-list of the columns of `sql/forecast/states.sql`, under the plain words
that explain them.

A name with + or - is held to that sign. Every term that a trial's end or result can change must have one: that is
what keeps a positive readout from lowering a chance, and a negative one from raising it.
"""

TERMS_OF_REASON = {
    "Phase 3 trials": """
        has_late_company late_company_trials late_academic_trials late_age new_late_trials
        +late_standing +late_breadth +late_due +late_completed +late_randomized +late_blinded +late_dedicated
    """,
    "Phase 3 results": """
        +late_positive +late_positive_fresh +late_positive_share -late_negative -late_negative_share -late_setback_share
    """,
    "Earlier trials": """
        has_middle_company middle_age -stalled trials phase4_trials
        +middle_standing +middle_breadth +middle_due +middle_completed +early_breadth
    """,
    "Earlier results": """
        +middle_positives +middle_positive_fresh +middle_positive_share +early_positive_share
        -middle_negatives -middle_negative_share -middle_setback_share -middle_doubt_share -early_setback_share
    """,
    "Who runs the trials": """
        +ownership +company_share +has_company +has_large_company company_only_share company_trials
        +has_late_owner +late_owner_standing +late_large_standing +middle_owner_standing +early_owner_standing
    """,
    "Recent activity": """
        programme_age new_company_trials new_academic_trials +focus
        +any_standing +company_standing -silence -long_silence
    """,
    "Size and design": """
        +patients planned_size sites +standing_sites countries +major_market randomized blinded biomarker_share
        +dedicated_share +monitored
    """,
    "Designations and filing": """
        +filed_lately +is_orphan +owned_orphan +new_orphan +active_orphan
        +expanded_access +extension +registrational +drug_recent_pharmacology
    """,
    "Kind of drug": "is_antibody is_biological is_generic is_routine",
    "The drug in other indications": """
        is_marketed -off_patent just_launched marketed_by_owner +marketed_late_standing
        drug_pairs drug_recent_approvals drug_academic_share +drug_recent_designations
        drug_recent_company_trials drug_recent_academic_trials drug_recent_late_trials -drug_recent_setbacks
        +drug_recent_owner_trials +drug_latest_company_trials +drug_latest_owner_trials
        +drug_success_lift +drug_decided_lift +drug_gate_lift +drug_positive_lift -drug_setback_lift
    """,
    "Mechanism's record": """
        mechanism_pairs +mechanism_success_lift +mechanism_decided_lift +mechanism_advance_lift +mechanism_gate_lift
        +mechanism_positive_lift -mechanism_setback_lift +target_fit_decided_lift +target_fit_gate_lift
    """,
    "Sponsor's record": "+sponsor_approvals +sponsor_decided_lift +sponsor_gate_lift +sponsor_positive_lift",
    "Indication's record": """
        is_oncology indication_pairs indication_recent_approvals +indication_approval_lift +indication_success_lift
        +indication_advance_lift +indication_gate_lift +indication_positive_lift
        +group_success_lift +group_decided_lift +group_gate_lift
    """,
}

_DECLARED = [(word, reason) for reason, words in TERMS_OF_REASON.items() for word in words.split()]
REASON_OF_TERM = {word.lstrip("+-"): reason for word, reason in _DECLARED}
SIGN_OF_TERM = {word.lstrip("+-"): {"+": 1, "-": -1}.get(word[0], 0) for word, _ in _DECLARED}
TERMS = list(REASON_OF_TERM)
RESULT_TERMS = [term for term in TERMS if REASON_OF_TERM[term].endswith("results")]
# These count from "none known". All others count from the average pair of the phase.
NEWS_TERMS = RESULT_TERMS + [term for term in TERMS if REASON_OF_TERM[term] == "Designations and filing"]

# What the plain baseline reads: counts of trials and approvals, and their ages.
PLAIN_TERMS = [
    "trials",
    "company_trials",
    "has_large_company",
    "late_company_trials",
    "late_academic_trials",
    "late_breadth",
    "late_large_standing",
    "late_completed",
    "late_age",
    "middle_breadth",
    "middle_completed",
    "early_breadth",
    "new_company_trials",
    "new_academic_trials",
    "programme_age",
    "silence",
    "patients",
    "late_positive",
    "late_negative",
    "late_setback_share",
    "middle_positives",
    "middle_negatives",
    "is_marketed",
    "drug_recent_approvals",
    "drug_recent_company_trials",
    "drug_recent_late_trials",
    "drug_academic_share",
    "indication_approval_lift",
]
