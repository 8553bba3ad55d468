"""Which cutoffs have enough training pairs."""

import pandas as pd

from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import TooLittleDataError

# Fewer would leave most of the 26 validation folds empty.
MIN_TRAINING_PAIRS = 30


def is_enough(approved_count: int, failed_count: int) -> bool:
    return min(approved_count, failed_count) > 0 and approved_count + failed_count >= MIN_TRAINING_PAIRS


def workable_years(training_counts: pd.DataFrame, latest: Cutoff) -> list[int]:
    """The cutoffs that can be run. `latest` is the extract's last cutoff, and a pre-split extract's only one."""
    years = [int(row.cutoff) for row in training_counts.itertuples() if is_enough(row.approved_count, row.failed_count)]
    return [year for year in years if year == latest.year or not latest.is_presplit]


def require_workable(year: int, training_counts: pd.DataFrame, latest: Cutoff) -> None:
    """Raises, naming the cause and the cutoffs that would work, unless this one does."""
    years = workable_years(training_counts, latest)
    if year in years:
        return
    if latest.is_presplit and year != latest.year:
        cause = f"this extract came split at the end of {latest.year} and has no outcome dates"
    elif year > latest.year:
        cause = f"it is after the extract's snapshot, {latest.snapshot}"
    else:
        counts = training_counts[training_counts.cutoff == year]
        cause = (
            f"it has {counts.approved_count.sum()} approved and {counts.failed_count.sum()} failed training pairs, "
            f"and the models need both classes and at least {MIN_TRAINING_PAIRS} pairs"
        )
    span = " to ".join(dict.fromkeys(map(str, years[:1] + years[-1:])))
    advice = f"Cutoffs that would work: {span}." if years else "No cutoff of this extract has enough."
    raise TooLittleDataError(f"Cutoff {year} cannot be run: {cause}. {advice}")
