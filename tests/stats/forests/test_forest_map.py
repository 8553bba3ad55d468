import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import KernelPCA
from sklearn.neighbors import KNeighborsClassifier

from p2app_orchestration.stats.forests.forest_map import ForestMap


def two_kinds(size, seed):
    kind = np.arange(size) % 2
    rates = np.where((np.arange(60) < 30) == kind[:, None], 0.3, 0.02)
    return (np.random.default_rng(seed).random((size, 60)) < rates).astype(float), kind


def from_coordinates(X):
    """A sparse matrix as a pipeline builds it, with 64-bit indices."""
    return sparse.csr_array((X[X.nonzero()], X.nonzero()), shape=X.shape)


@pytest.mark.parametrize("form", [np.asarray, from_coordinates])
def test_new_rows_land_among_their_kind(form):
    (old, old_kind), (new, new_kind) = two_kinds(400, seed=0), two_kinds(200, seed=1)
    chart = ForestMap(n_estimators=30, max_rows=300).fit(form(old))
    neighbours = KNeighborsClassifier().fit(chart.transform(form(old)), old_kind)
    assert neighbours.score(chart.transform(form(new)), new_kind) > 0.9


def test_the_map_is_classical_scaling_of_the_proximities():
    X, _ = two_kinds(80, seed=0)
    chart = ForestMap(n_estimators=20).fit(X)
    scaled = KernelPCA(2, kernel="precomputed").fit_transform(chart.proximities(X))
    assert np.abs(chart.transform(X)) == pytest.approx(np.abs(scaled), abs=1e-6)


def test_identical_rows_have_no_map():
    with pytest.raises(ValueError, match="all alike"):
        ForestMap(n_estimators=3).fit(np.ones((10, 2)))
