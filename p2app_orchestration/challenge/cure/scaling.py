"""Turns terms into a standardized matrix, the same way when fitting and when predicting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.cure.terms import Terms

# A rare flag is not blown up to unit variance, which would let it escape the prior.
MIN_SCALE = 0.25
# Far outside what was fitted, a term stops growing.
MAX_STANDARD_VALUE = 4.0


@dataclass(frozen=True)
class Scaling:
    """One row per term: its `reason`, `mean` and `scale`."""

    table: pd.DataFrame

    @classmethod
    def fit(cls, terms: Terms) -> "Scaling":
        values = _frame(terms)
        reasons = [reason for reason, group in terms.items() for _ in group]
        scales = values.std(ddof=0).fillna(0).clip(lower=MIN_SCALE)
        table = pd.DataFrame({"reason": reasons, "mean": values.mean().fillna(0), "scale": scales})
        return cls(table.reset_index(names="term"))

    def transform(self, terms: Terms) -> np.ndarray:
        """A missing value counts as the average."""
        values = _frame(terms)[self.table.term].to_numpy()
        standard = (values - self.table["mean"].to_numpy()) / self.table.scale.to_numpy()
        return np.clip(np.nan_to_num(standard), -MAX_STANDARD_VALUE, MAX_STANDARD_VALUE)


def _frame(terms: Terms) -> pd.DataFrame:
    columns = {
        name: values.to_numpy(float, na_value=np.nan) for group in terms.values() for name, values in group.items()
    }
    return pd.DataFrame(columns)
