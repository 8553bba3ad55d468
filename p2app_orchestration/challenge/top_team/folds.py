"""The top team's 26 past-against-future folds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

# In the split of all years, this share of the old pairs always trains.
OLD_PAIRS_ALWAYS_TRAINING = 9 / 14

FOLD_COUNT = 26


def assign_folds(training_pairs: pd.DataFrame, cutoff_year: int, seed: int) -> pd.DataFrame:
    """One row per fold and training pair (pair_id, year, is_approved), with `is_validation`; the others train."""
    pairs = training_pairs.sort_values("pair_id")
    random = np.random.default_rng(seed)
    folds = []
    for is_eligible, part_count in _splits(pairs, cutoff_year, random):
        parts = _deal(pairs, is_eligible, part_count, random)
        folds += [parts == part for part in range(part_count)]
    return pd.DataFrame(
        {
            "fold": np.repeat(np.arange(len(folds), dtype=np.int8), len(pairs)),
            "pair_id": np.tile(pairs.pair_id, len(folds)),
            "is_validation": np.concatenate(folds),
        }
    )


def _splits(pairs: pd.DataFrame, cutoff_year: int, random: np.random.Generator) -> Iterator[tuple[np.ndarray, int]]:
    """The 12 splits: which pairs each may validate on, and in how many parts."""
    age = cutoff_year - pairs.year.to_numpy()
    for split_count, years, part_count in ((2, 5, 3), (3, 3, 2), (3, 4, 2)):
        yield from [(age < years, part_count)] * split_count
    for _ in range(3):
        yield (age < 3) | (_deal(pairs, age == 3, 2, random) == 0), 1
    yield (age <= 8) | (_deal(pairs, age > 8, 14, random) >= round(14 * OLD_PAIRS_ALWAYS_TRAINING)), 5


def _deal(pairs: pd.DataFrame, is_eligible: np.ndarray, part_count: int, random: np.random.Generator) -> np.ndarray:
    """Each eligible pair's part, stratified by outcome and year; -1 for the others."""
    order = np.lexsort((random.random(len(pairs)), pairs.year, pairs.is_approved))
    order = order[is_eligible[order]]
    parts = np.full(len(pairs), -1)
    parts[order] = (np.arange(len(order)) + random.integers(part_count)) % part_count
    return parts


def last_split(folds: pd.DataFrame) -> pd.DataFrame:
    """The five folds that span all years. Models that do not stop early are validated on these alone."""
    return folds[folds.fold >= FOLD_COUNT - 5]
