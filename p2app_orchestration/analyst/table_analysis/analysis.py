"""`p2app analyse`: screening, a super learner, conformal sets, a map and subgroups for any table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from p2app_orchestration.analyst.table_analysis.roles import Roles
from p2app_orchestration.analyst.table_analysis.study import Study, prepare_study
from p2app_orchestration.analyst.table_analysis.subgroups import study_subgroups
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.conformal.split import prediction_sets
from p2app_orchestration.stats.ensemble import learner_library
from p2app_orchestration.stats.ensemble.assessment import Assessment, assess
from p2app_orchestration.stats.ensemble.super_learner import SuperLearner, SuperLearnerRegressor
from p2app_orchestration.stats.forests.forest_map import ForestMap
from p2app_orchestration.stats.screening.screened_models import Screen, ScreenedClassifier
from p2app_orchestration.stats.screening.selection import Screening, learn_and_confirm
from p2app_orchestration.stats.subgroups.analysis import Subgroups
from p2app_orchestration.tables.reader.table import read_any_table

MAX_LEARNER_ROWS = 10_000
MAX_LEARNER_PREDICTORS = 100


@dataclass(frozen=True)
class Analysis:
    """All results. `rows` has one per row of the table: its outcome, prediction, conformal set and place on the map."""

    path: Path
    study: Study
    screening: Screening
    assessment: Assessment
    subgroups: Subgroups | None
    rows: pd.DataFrame
    notes: list[str]


def analyse(
    path: Path,
    roles: Roles,
    *,
    sheet: str | None = None,
    fdr: float = 0.1,
    seed: int = 0,
    progress: Callable[[str], None] = lambda step: None,
) -> Analysis:
    """Read a table and apply every tool. Raises InputError for a table that they cannot use."""
    progress(f"Reading {path}")
    table = read_any_table(path, sheet=sheet)
    try:
        study = prepare_study(table, roles)
        return _analyse_study(path, study, roles, fdr, seed, progress)
    except InputError as error:
        raise InputError(f"{path}{', ' if str(error).startswith(('row ', 'column ')) else ': '}{error}") from error
    except ValueError as error:
        raise InputError(f"{path}: cannot be analysed. {error}") from error


def _analyse_study(
    path: Path, study: Study, roles: Roles, fdr: float, seed: int, progress: Callable[[str], None]
) -> Analysis:
    X = study.predictors.values
    y = study.outcome.values[X.index].dropna()
    subgroups = None
    notes: list[str] = []
    if study.arms:
        progress("Looking for subgroups")
        subgroups, notes = study_subgroups(study, study.arms, roles, seed)

    progress(f"Screening {X.shape[1]:,} predictors on {len(y):,} rows")
    screening = learn_and_confirm(X.loc[y.index], y, clusters=study.groups_of(y.index), fdr=fdr, seed=seed)

    progress("Cross-validating the super learner")
    sample = _learner_rows(y, study)
    learner = _learner(study, len(sample), seed).fit(X.loc[sample].to_numpy(), y[sample], study.groups_of(sample))
    assessment = assess(learner, y[sample], study.groups_of(sample), seed=seed)
    predictions = pd.Series(assessment.predictions, index=sample).reindex(X.index)
    if len(others := X.index.difference(sample)):
        unseen = X.loc[others].to_numpy()
        predictions[others] = learner.predict_proba(unseen)[:, 1] if study.outcome.labels else learner.predict(unseen)
    if len(sample) < len(y):
        notes.append(f"The super learner was fitted and scored on a sample of {len(sample):,} rows.")

    progress("Drawing the map")
    places = ForestMap(random_state=seed).fit_transform(X.to_numpy())
    rows = _row_results(study, assessment, predictions).assign(map_x=places[:, 0], map_y=places[:, 1])
    return Analysis(path, study, screening, assessment, subgroups, rows.sort_index(), notes)


def _learner_rows(y: pd.Series, study: Study) -> pd.Index:
    """All rows, or a sample of whole groups that keeps the outcome's mix. The rows' order is already random."""
    if len(y) <= MAX_LEARNER_ROWS:
        return y.index
    groups = study.groups_of(y.index)
    units = pd.Series(np.arange(len(y)), index=y.index) if groups is None else groups
    by_outcome = y.groupby(units).mean().sort_values(kind="stable").index
    count = max(len(by_outcome) * MAX_LEARNER_ROWS // len(y), 10)
    return y.index[units.isin(by_outcome[np.linspace(0, len(by_outcome) - 1, count).astype(int)])]


def _learner(study: Study, row_count: int, seed: int) -> SuperLearner | SuperLearnerRegressor:
    has_classes, width = study.outcome.labels is not None, study.predictors.values.shape[1]
    members = learner_library.classifiers(seed) if has_classes else learner_library.regressors(seed)
    if width > min(MAX_LEARNER_PREDICTORS, row_count):
        # Each member screens its own training rows: screening all rows first would make noise look predictive.
        screen = Screen(min_count=10, max_count=MAX_LEARNER_PREDICTORS)
        members = [(name, make_pipeline(screen, member)) for name, member in members]
    if not has_classes:
        return SuperLearnerRegressor(members, random_state=seed)
    members.append(("Screened lasso", ScreenedClassifier(penalty="lasso", random_state=seed)))
    return SuperLearner(members, random_state=seed)


def _row_results(study: Study, assessment: Assessment, predictions: pd.Series) -> pd.DataFrame:
    outcome, labels = study.outcome.values[predictions.index], study.outcome.labels
    if labels is None:
        margin = assessment.thresholds[0]
        ends = {"low": predictions - margin, "high": predictions + margin}
        return pd.DataFrame({"outcome": outcome, "prediction": predictions, **ends})
    sets = prediction_sets(predictions, assessment.thresholds)
    set_names = np.array(["", labels[0], labels[1], "|".join(labels)])[sets @ [1, 2]]
    return pd.DataFrame({"outcome": outcome, "probability": predictions, "conformal_set": set_names})
