"""The 17 counts that make up a track record."""

TRIAL_COUNTS = ("trials", "completed", "terminated", "positive", "negative")

TRACK_RECORD_COUNTS = (
    "approved_pairs",
    "failed_pairs",
    *(f"phase{phase}_{count}" for phase in (1, 2, 3) for count in TRIAL_COUNTS),
)

TRACK_RECORD_COLUMNS = tuple(
    f"{holder}_{count}" for holder in ("sponsor", "investigator") for count in TRACK_RECORD_COUNTS
)
