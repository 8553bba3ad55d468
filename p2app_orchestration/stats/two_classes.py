"""What the two-class estimators share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets


def encode_classes(y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The two classes in sorted order, and y as 0 and 1."""
    check_classification_targets(y)
    classes, encoded = np.unique(y, return_inverse=True)
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported. Got {len(classes)} classes.")
    if len(classes) < 2:
        raise ValueError(f"Expected two classes, got one class: {classes.tolist()}.")
    return classes, encoded


def both_columns(probability: np.ndarray) -> np.ndarray:
    """The second class's probability, laid out as `predict_proba` returns it."""
    return np.column_stack([1 - probability, probability])


class TwoClassEstimator(ClassifierMixin, BaseEstimator):
    """A classifier of exactly two classes. Subclasses supply `fit` and `predict_proba`."""

    classes_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class of each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
