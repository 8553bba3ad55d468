"""All the features that the second team chose from, per trial."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from p2app_orchestration.challenge.second_team.features.imputation import fill_with_means, fill_with_xgboost
from p2app_orchestration.challenge.second_team.features.normalization import normalize_by_year, pooled_years
from p2app_orchestration.challenge.second_team.features.numbers import (
    GIVEN_NUMBERS,
    hopeful,
    is_low_yield_sponsor,
    past_rates,
    track_record_shares,
)
from p2app_orchestration.features.indicators import indicators
from p2app_orchestration.features.word_counts import TEXT_COLUMNS, term_counts
from p2app_orchestration.storage.sql import Tables

LIST_COLUMNS = {
    "origins": "Origin",
    "mechanisms": "Mechanism",
    "targets": "Target",
    "therapeutic_classes": "Class",
    "routes": "Route",
    "media": "Medium",
    "countries": "Country",
    "disease_types": "Disease",
    "therapeutic_areas": "Area",
    "sponsor_types": "Sponsor type",
    "locations": "Location",
    "attributes": "Attribute",
    "patient_segments": "Segment",
    "design_keywords": "Keyword",
    "gender": "Gender",
    "outcomes": "Result",
    "disease_group": "Disease group",
}
# A list value or word must be on this share of the rows, and absent from as many.
MIN_SHARE = 0.01
MAX_TERMS_PER_TEXT = 100
KEY_COLUMNS = ["pair_id", "year", "is_holdout", "is_approved"]


def build_candidates(table: pd.DataFrame, imputation: str) -> Tables:
    """`rows` (keys and labels), their `matrix`, and a `catalogue` of each feature's `source` and `family`.

    A raw number and its two normalized versions share a family.
    """
    table = _in_content_order(table)
    given = table[list(GIVEN_NUMBERS)].astype(float)
    ratios = past_rates(table).join(track_record_shares(table))
    ratios["share_of_target"] = given.actual_accrual / given.target_accrual.where(given.target_accrual > 0)
    ratios["age_range_years"] = given.max_age_years - given.min_age_years
    flags = pd.DataFrame(
        {
            "year": pooled_years(table.year),
            "has_prior_approval": table.has_prior_approval,
            "is_terminated": table.status == "terminated",
        }
    )
    derived = pd.DataFrame({"hopeful": hopeful(table), "is_low_yield_sponsor": is_low_yield_sponsor(table)})
    lists = pd.concat([_list_values(table[column], prefix) for column, prefix in LIST_COLUMNS.items()], axis=1)
    texts = pd.concat([_tf_idf(table[column], prefix) for column, prefix in TEXT_COLUMNS.items()], axis=1)
    numbers = pd.concat([given, ratios], axis=1)
    if imputation == "xgboost":
        numbers = fill_with_xgboost(numbers, pd.concat([flags, derived, lists], axis=1))
    numbers = fill_with_means(numbers)
    z_scores, ranks = normalize_by_year(numbers, table.year)
    blocks = [
        ("given", numbers[given.columns], given.columns),
        ("engineered", numbers[ratios.columns], ratios.columns),
        ("normalized", z_scores, numbers.columns),
        ("normalized", ranks, numbers.columns),
        ("given", flags, flags.columns),
        ("engineered", derived, derived.columns),
        ("list value", lists, lists.columns),
        ("text", texts, texts.columns),
    ]
    catalogue = pd.concat(
        [
            pd.DataFrame({"feature": block.columns, "source": source, "family": names})
            for source, block, names in blocks
        ],
        ignore_index=True,
    ).astype("str")
    values = np.hstack([block.to_numpy(dtype=np.float32, na_value=0) for _, block, _ in blocks])
    return {
        "rows": table[KEY_COLUMNS].assign(first_year=table.first_end_date.dt.year),
        "matrix": pd.DataFrame(values, columns=catalogue.feature.tolist(), copy=False),
        "catalogue": catalogue,
    }


def _in_content_order(table: pd.DataFrame) -> pd.DataFrame:
    """Forests and boosters draw rows by position, so the order must owe nothing to ids or to the files' order."""
    content = ["is_holdout", "prediction_date", "end_date", "is_approved", "outcome_score_mean", *GIVEN_NUMBERS]
    counts = table.filter(regex=r"^(drug|indication|disease_group)_(phase|.*_pairs)").columns
    hashes = pd.util.hash_pandas_object(table[[*content, *counts, *LIST_COLUMNS, *TEXT_COLUMNS]], index=False)
    return table.iloc[np.lexsort((hashes, hashes.groupby(table.pair_id).transform("sum")))].reset_index(drop=True)


def _is_informative(matrix: sparse.csr_matrix) -> np.ndarray:
    shares = matrix.getnnz(axis=0) / matrix.shape[0]
    return (shares >= MIN_SHARE) & (shares <= 1 - MIN_SHARE)


def _list_values(cells: pd.Series, prefix: str) -> pd.DataFrame:
    # Most cells repeat, and splitting is the dear part.
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    matrix, names = indicators(pd.Series(distinct), prefix)
    matrix = matrix[codes]
    kept = _is_informative(matrix)
    return pd.DataFrame(matrix[:, kept].toarray(), columns=np.array(names, dtype=object)[kept])


def _tf_idf(cells: pd.Series, prefix: str) -> pd.DataFrame:
    counts, names = term_counts(cells, prefix)
    kept = np.flatnonzero(_is_informative(counts))
    kept = np.sort(kept[np.argsort(-counts.getnnz(axis=0)[kept], kind="stable")[:MAX_TERMS_PER_TEXT]])
    if not len(kept):
        return pd.DataFrame(index=cells.index)
    weights = TfidfTransformer().fit_transform(counts)[:, kept]
    return pd.DataFrame(weights.toarray(), columns=np.array(names, dtype=object)[kept])
