"""What tuning and the analyses can be asked for. The command line reads this before it imports anything heavy."""

# Each model that can be tuned, and the method that its team used.
TEAM_METHODS = {"xgboost_1": "one-at-a-time", "xgboost_2": "evolution", "second_team": "grid"}
TUNING_METHODS = tuple(TEAM_METHODS.values())
TUNING_SCORES = ("rehearsal", "folds")
DEFAULT_TUNING_MINUTES = 10.0

# Each analysis and its heading, in the order of the page.
ANALYSES = {
    "insights": "What goes with approval",
    "screening": "Terms tied to approval",
    "subgroups": "Trial features and subgroups",
    "pair_map": "Map of the pairs",
    "ablations": "The teams' choices, tested",
    "elicitation": "Experts' limits for the last years",
}
DEFAULT_TRIAL_FEATURES = ("biomarker selection", "randomization")
