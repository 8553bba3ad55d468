"""The second team's feature reduction, learned on the training rows."""

from collections.abc import Sequence

import pandas as pd

from p2app_orchestration.challenge.second_team.features.candidates import build_candidates
from p2app_orchestration.schema.settings.second_team import SecondTeamFeatureSettings
from p2app_orchestration.stats.screening.elimination import GainElimination
from p2app_orchestration.storage.sql import Tables

# The ranking only settles which near copy stays and where the list is cut, so small forests do.
TREES_PER_ROUND = 10


def build_second_team_features(table: pd.DataFrame, settings: SecondTeamFeatureSettings, seed: int) -> Tables:
    return select_features(build_candidates(table, settings.imputation), settings, seed)


def select_features(candidates: Tables, settings: SecondTeamFeatureSettings, seed: int) -> Tables:
    """`rows`, the `matrix` of kept features, and the `catalogue` of all, best first, with `rank` and `verdict`."""
    rows, catalogue = candidates["rows"], candidates["catalogue"]
    elimination = GainElimination(
        settings.drop_share,
        settings.max_r2,
        {family: members.tolist() for family, members in catalogue.groupby("family").indices.items()},
        settings.max_features,
        n_estimators=TREES_PER_ROUND,
        random_state=seed,
    ).fit(candidates["matrix"].to_numpy()[~rows.is_holdout], rows.is_approved[~rows.is_holdout].astype(int))
    catalogue = catalogue.assign(rank=elimination.ranking_, verdict=elimination.verdicts_.astype(str))
    catalogue = catalogue.sort_values("rank", ignore_index=True)
    return with_features(candidates, kept_features(catalogue)) | {"catalogue": catalogue}


def kept_features(catalogue: pd.DataFrame) -> list[str]:
    return catalogue.feature[catalogue.verdict == "kept"].tolist()


def with_features(candidates: Tables, names: Sequence[str]) -> Tables:
    """Only the named features, as far as these rows have them. The year stands in if that leaves none."""
    matrix = candidates["matrix"]
    return candidates | {"matrix": matrix[matrix.columns.intersection(names).tolist() or ["year"]]}


def feature_figures(selected: Tables) -> dict[str, object]:
    kept = kept_features(selected["catalogue"])
    return {"candidates": len(selected["catalogue"]), "kept": len(kept), "longest surviving": "; ".join(kept[:5])}
