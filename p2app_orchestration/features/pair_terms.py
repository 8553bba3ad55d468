"""Which mechanisms, targets, keywords and words each pair has."""

import numpy as np
import pandas as pd
from scipy import sparse

from p2app_orchestration.features.indicators import indicators
from p2app_orchestration.features.word_counts import TEXT_COLUMNS, term_counts

TERM_LISTS = {
    "mechanisms": "Mechanism",
    "targets": "Target",
    "design_keywords": "Keyword",
    "attributes": "Attribute",
    "patient_segments": "Segment",
}


def first_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Each pair's first usable trial.

    A drug that does well gets more trials, so over all of them any term would go with approval.
    """
    return trials.sort_values(["pair_id", "end_date", "trial_id"]).drop_duplicates("pair_id").reset_index(drop=True)


def term_indicators(pairs: pd.DataFrame) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A 0/1 column per term, and the terms' names. `pairs` has the columns of a drug and of one trial."""
    blocks = [indicators(pairs[column], prefix) for column, prefix in TERM_LISTS.items()]
    blocks += [term_counts(pairs[column], prefix) for column, prefix in TEXT_COLUMNS.items()]
    matrix = sparse.hstack([block for block, _ in blocks], format="csr").sign()
    return matrix, np.array([name for _, names in blocks for name in names], dtype=object)
