"""Input checks for estimators that take dense or sparse rows with missing values."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data


def checked_rows(
    estimator: BaseEstimator, X: Any, y: Any = "no_validation", dtype: Any = np.float64, **options: Any
) -> Any:
    """scikit-learn's `validate_data`. Sparse rows get 32-bit indices, as its trees and its lasso take no others."""
    if sparse.issparse(X):
        rows = X.tocsr()
        X = sparse.csr_array((rows.data, *sparse.safely_cast_index_arrays(rows, np.int32)), shape=rows.shape)
    return validate_data(estimator, X, y, accept_sparse="csr", ensure_all_finite="allow-nan", dtype=dtype, **options)
