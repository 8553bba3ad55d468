"""`p2app analyse`: screening, a super learner, conformal sets, a map and subgroups for any table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.table_analysis.images import SIDE, read_images
from p2app_orchestration.analyst.table_analysis.learner import NETWORK, check_network_installed, predict_rows
from p2app_orchestration.analyst.table_analysis.roles import Roles, find_column
from p2app_orchestration.analyst.table_analysis.study import Study, prepare_study
from p2app_orchestration.analyst.table_analysis.subgroups import study_subgroups
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.conformal.split import prediction_sets
from p2app_orchestration.stats.ensemble.assessment import Assessment
from p2app_orchestration.stats.forests.forest_map import ForestMap
from p2app_orchestration.stats.screening.selection import Screening, learn_and_confirm
from p2app_orchestration.stats.subgroups.analysis import Subgroups
from p2app_orchestration.tables.reader.table import read_any_table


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
    if roles.image is not None:
        check_network_installed()
    progress(f"Reading {path}")
    table, images = read_any_table(path, sheet=sheet), None
    if roles.image is not None:
        with _naming(path):
            column = table[find_column(table, roles.image, "--image")]
        progress(f"Reading {len(column):,} images")
        images = read_images(path, column)
    with _naming(path):
        analysis = _analyse_study(path, prepare_study(table, roles, images), roles, fdr, seed, progress)
    return replace(analysis, notes=[*table.attrs.get("notes", ()), *analysis.notes])


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Puts the file's name before a refusal."""
    try:
        yield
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

    progress("Cross-validating the super learner" + (", with the image network" if study.images else ""))
    assessment, predictions, members = predict_rows(study, y, seed)
    if len(members) < len(y):
        notes.append(f"The super learner was fitted and scored on a sample of {len(members):,} rows.")

    progress("Drawing the map")
    places = ForestMap(random_state=seed).fit_transform(X.to_numpy())
    rows = _row_results(study, assessment, predictions).assign(map_x=places[:, 0], map_y=places[:, 1])
    if study.images:
        rows["network_probability"] = members[NETWORK]
        if study.images.size_count > 1:
            notes.append(
                f"The images have {study.images.size_count:,} sizes. Each was scaled to fit {SIDE} × {SIDE} pixels, so "
                "an object's size counts relative to its image."
            )
    return Analysis(path, study, screening, assessment, subgroups, rows.sort_index(), notes)


def _row_results(study: Study, assessment: Assessment, predictions: pd.Series) -> pd.DataFrame:
    outcome, labels = study.outcome.values[predictions.index], study.outcome.labels
    if labels is None:
        margin = assessment.thresholds[0]
        ends = {"low": predictions - margin, "high": predictions + margin}
        return pd.DataFrame({"outcome": outcome, "prediction": predictions, **ends})
    sets = prediction_sets(predictions, assessment.thresholds)
    set_names = np.array(["", labels[0], labels[1], "|".join(labels)])[sets @ [1, 2]]
    return pd.DataFrame({"outcome": outcome, "probability": predictions, "conformal_set": set_names})
