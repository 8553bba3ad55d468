"""Counts of the words in a text column."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

TEXT_COLUMNS = {
    "design": "Design text",
    "patient_population": "Population text",
    "exclusion_criteria": "Exclusion text",
    "primary_endpoint": "Endpoint text",
}
# Two or more characters that start with a letter: numbers in the text repeat the accrual and the doses.
WORD = r"(?u)\b[^\W\d_]\w+\b"


def term_counts(cells: pd.Series, prefix: str) -> tuple[sparse.csr_matrix, list[str]]:
    """A sparse matrix with a column per word, in alphabetical order, and names like `prefix: word`."""
    codes, texts = pd.factorize(cells.astype("str").fillna(""))
    counter = CountVectorizer(token_pattern=WORD, stop_words="english", dtype=np.float32)
    if not any(map(counter.build_analyzer(), texts)):
        return sparse.csr_matrix((len(cells), 0), dtype=np.float32), []
    return counter.fit_transform(texts)[codes], [f"{prefix}: {word}" for word in counter.get_feature_names_out()]
