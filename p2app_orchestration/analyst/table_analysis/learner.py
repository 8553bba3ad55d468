"""The super learner of `analyse`: its members, its rows, and a prediction for every row."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from p2app_orchestration.analyst.table_analysis.study import Study
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.ensemble import learner_library
from p2app_orchestration.stats.ensemble.assessment import Assessment, assess
from p2app_orchestration.stats.ensemble.super_learner import Library, SuperLearner, SuperLearnerRegressor
from p2app_orchestration.stats.screening.screened_models import Screen, ScreenedClassifier

MAX_ROWS = 10_000
MAX_PREDICTORS = 100
NETWORK = "Image network"


def check_network_installed() -> None:
    if not (find_spec("jax") and find_spec("optax")):
        raise InputError('--image needs the extra p2app[images]. From the clone, run: pip install ".[images]"')


def predict_rows(study: Study, y: pd.Series, seed: int) -> tuple[Assessment, pd.Series, pd.DataFrame]:
    """The assessment, the blend's prediction for every row, and each member's for the rows that were trained on.

    `y` holds the known outcomes. The predictions for rows that were trained on are cross-validated.
    """
    everyone, sample = study.predictors.values.index, _sample(y, study)
    groups, has_classes = study.groups_of(sample), study.outcome.labels is not None
    kind = SuperLearner if has_classes else SuperLearnerRegressor
    learner = kind(_members(study, len(sample), seed), random_state=seed)
    learner.fit(_inputs(study, sample), y[sample], groups)
    assessment = assess(learner, y[sample], groups, seed=seed)
    predictions = pd.Series(assessment.predictions, index=sample).reindex(everyone)
    if len(others := everyone.difference(sample)):
        unseen = _inputs(study, others)
        predictions[others] = learner.predict_proba(unseen)[:, 1] if has_classes else learner.predict(unseen)
    return assessment, predictions, pd.DataFrame(learner.level_one_, sample, learner.names_)


def _sample(y: pd.Series, study: Study) -> pd.Index:
    """All rows, or a sample of whole groups that keeps the outcome's mix. The rows' order is already random."""
    if len(y) <= MAX_ROWS:
        return y.index
    groups = study.groups_of(y.index)
    units = pd.Series(np.arange(len(y)), index=y.index) if groups is None else groups
    by_outcome = y.groupby(units).mean().sort_values(kind="stable").index
    count = max(len(by_outcome) * MAX_ROWS // len(y), 10)
    return y.index[units.isin(by_outcome[np.linspace(0, len(by_outcome) - 1, count).astype(int)])]


def _inputs(study: Study, rows: pd.Index) -> np.ndarray:
    """The predictors. With images, a last column has each row's position among them, so that folds split both."""
    values = study.predictors.values.loc[rows].to_numpy()
    return np.column_stack([values, study.images.positions(rows)]) if study.images else values


def _members(study: Study, row_count: int, seed: int) -> Library:
    has_classes = study.outcome.labels is not None
    members = learner_library.classifiers(seed) if has_classes else learner_library.regressors(seed)
    if study.predictors.values.shape[1] > min(MAX_PREDICTORS, row_count):
        # Each member screens its own training rows: screening all rows first would make noise look predictive.
        screen = Screen(min_count=10, max_count=MAX_PREDICTORS)
        members = [(name, make_pipeline(screen, member)) for name, member in members]
    if has_classes:
        members.append(("Screened lasso", ScreenedClassifier(penalty="lasso", random_state=seed)))
    if study.images is None:
        return members
    from p2app_orchestration.stats.images.network import ImageNetwork  # only with the extra

    pixels, network = study.images.pixels, ImageNetwork(random_state=seed)
    members = [(name, _given(lambda X: X[:, :-1], member)) for name, member in members]
    return [*members, (NETWORK, _given(lambda X: pixels[X[:, -1].astype(int)], network))]


def _given(part_of_inputs: Any, member: Any) -> Pipeline:
    return make_pipeline(FunctionTransformer(part_of_inputs), member)
