"""Chooses the rows, endpoints and covariates of the subgroup analysis in `analyse`."""

import pandas as pd

from p2app_orchestration.analyst.table_analysis.roles import Roles, Variable, find_column
from p2app_orchestration.analyst.table_analysis.study import Study
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.stats.screening.marginal_tests import marginal_tests
from p2app_orchestration.stats.subgroups.analysis import Subgroups, find_subgroups

MAX_COVARIATES = 20
MAX_NAMED_COVARIATES = 100
ARM_ROWS_PER_COVARIATE = 8


def study_subgroups(study: Study, arms: Variable, roles: Roles, seed: int) -> tuple[Subgroups, list[str]]:
    """The subgroups, and notes on what was left out of them."""
    outcomes, margins = _endpoints(study, roles)
    index = study.predictors.values.index
    rows = index[(outcomes.notna().all(axis=1) & arms.values.notna())[index]]
    notes = []
    if left_out := study.outcome.values.count() - len(rows):
        notes.append(f"Subgroups leave out {left_out:,} rows that are in neither arm or lack an endpoint.")
    outcomes, treatment = outcomes.loc[rows], arms.values[rows]
    if treatment.nunique() < 2:
        raise InputError(f"column {arms.name}: the rows that have every endpoint do not cover both arms.")

    sources = study.predictors.sources[study.predictors.sources != arms.name]
    if roles.covariates:
        usable = pd.DataFrame(columns=sources.unique())
        sources = sources[sources.isin([find_column(usable, name, "--covariate") for name in roles.covariates])]
    covariates = study.predictors.values.loc[rows, sources.index]
    covariates = covariates.loc[:, covariates.nunique() > 1]
    by_arm = covariates.groupby(treatment)
    if len(restating := covariates.columns[by_arm.min().max() > by_arm.max().min()]):
        notes.append(f"Subgroups leave out {', '.join(restating[:5])}, whose values tell the arm.")
        covariates = covariates.drop(columns=restating)

    room = int(min(MAX_COVARIATES, max(treatment.value_counts().min() // ARM_ROWS_PER_COVARIATE, 1)))
    if roles.covariates and covariates.shape[1] > MAX_NAMED_COVARIATES:
        raise InputError(f"--covariate names over the limit of {MAX_NAMED_COVARIATES} numbers and category values.")
    if not roles.covariates and covariates.shape[1] > room:
        notes.append(
            f"Subgroups use the {room} of {covariates.shape[1]:,} predictors most tied to the outcome, chosen "
            "without regard to differences between the arms. Name others with --covariate."
        )
        # Choosing by the main effect leaves the interaction test its level; choosing by the interaction would not.
        tests = marginal_tests(covariates, outcomes.iloc[:, 0])
        covariates = covariates.iloc[:, tests.p_value.nsmallest(room).index]
    found = find_subgroups(covariates, outcomes, treatment, study.groups_of(rows), margins=margins, seed=seed)
    return found, notes


def _endpoints(study: Study, roles: Roles) -> tuple[pd.DataFrame, dict]:
    """The endpoints under their titles, signed so that higher is better, and their margins."""
    variables = [study.outcome, *study.endpoints]
    by_name = pd.DataFrame({variable.name: variable.values for variable in variables})
    harmful = {
        find_column(by_name, name, "--lower-is-better, which takes an endpoint") for name in roles.lower_is_better
    }
    titles = {v.name: f"reduction in {v.title}" if v.name in harmful else v.title for v in variables}
    margins = {
        titles[find_column(by_name, name, "--margin, which takes an endpoint")]: margin
        for name, margin in roles.margins.items()
    }
    for variable in variables:
        if variable.labels and margins.get(titles[variable.name], 0) >= 1:
            raise InputError(f"column {variable.name}: a margin on a rate is a fraction, such as 0.05 for 5 points.")
    return by_name.mul([-1 if name in harmful else 1 for name in by_name]).rename(columns=titles), margins
