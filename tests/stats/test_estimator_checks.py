import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from p2app_orchestration.stats.bayesian import logistic_posterior
from p2app_orchestration.stats.bayesian.bayesian_logistic import HierarchicalLogisticRegression
from p2app_orchestration.stats.conformal.full import FullConformalClassifier, FullConformalRegressor
from p2app_orchestration.stats.conformal.split import SplitConformalClassifier, SplitConformalRegressor
from p2app_orchestration.stats.ensemble.super_learner import SuperLearner, SuperLearnerRegressor
from p2app_orchestration.stats.ensemble.weights import NonNegativeStack
from p2app_orchestration.stats.forests.forest_map import ForestMap
from p2app_orchestration.stats.regression.cbps import CovariateBalancingPropensity
from p2app_orchestration.stats.screening.elimination import GainElimination
from p2app_orchestration.stats.screening.screened_models import Screen, ScreenedClassifier

ESTIMATORS = [
    NonNegativeStack(),
    SuperLearner([("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(random_state=0))], cv=2),
    SuperLearnerRegressor([("ridge", Ridge())], cv=2),
    SplitConformalClassifier(),
    SplitConformalRegressor(),
    FullConformalClassifier(GaussianNB()),
    FullConformalRegressor(),
    Screen(),
    ScreenedClassifier(penalty="lasso", C=1.0),
    ForestMap(n_estimators=3),
    CovariateBalancingPropensity(),
    GainElimination(drop_share=0.9, n_estimators=1),
    # The checks expect ten rows of one class to outweigh the prior, so it is a weak one here.
    HierarchicalLogisticRegression(intercept_prior=(0, 2.5), max_draws=1000),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_the_estimator_passes_scikit_learns_checks(estimator, monkeypatch):
    monkeypatch.setattr(logistic_posterior, "ROOT_STEP", 1.0)
    monkeypatch.setattr(logistic_posterior, "WANTED_EFFECTIVE_DRAWS", 50)
    results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 35
