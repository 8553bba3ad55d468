"""Where a feature of a pair's first phase 2 trial goes with more approvals. This is association."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut, resolved_pairs
from p2app_orchestration.features.indicators import indicators
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.vocabularies import BIOMARKER_SELECTION
from p2app_orchestration.stats.subgroups.analysis import Subgroups, find_subgroups
from p2app_orchestration.stats.subgroups.treatment_effects import MIN_ARM_SIZE, MIN_CLUSTERS
from p2app_orchestration.storage.sql import Tables

# Settled before the first trial began. Its results, and all that followed, could be the feature's own doing.
COVARIATES = {
    "year": "Year",
    "is_oncology": "Oncology",
    "has_industry_sponsor": "Industry sponsor",
    "is_biological": "Biological",
    "has_top20_sponsor": "Top 20 sponsor",
    "is_generic": "Generic",
    "is_oral": "Oral",
}
FLAGS = {"randomization": "is_randomized", "blinding": "is_blinded", "control arm": "is_controlled"}
# With fewer, a difference in rates is too far from normal for its intervals.
MIN_OUTCOMES = 10
LISTED_FEATURES = 25


@dataclass(frozen=True)
class FeatureComparison:
    """`counts` has the `size` and approval rate (`mean`) of the pairs with the feature (True) and without."""

    name: str
    counts: pd.DataFrame
    found: Subgroups | RuledOut


@dataclass(frozen=True)
class FeatureComparisons(Findings):
    comparisons: list[FeatureComparison]


def compare_features(known: Tables, features: Sequence[str], seed: int) -> FeatureComparisons:
    pairs = resolved_pairs(known)
    available = trial_features(pairs)
    comparisons = []
    leaves = []
    for name in dict.fromkeys(" ".join(feature.casefold().split()) for feature in features):
        if name not in available:
            listed = "; ".join(available.columns[:LISTED_FEATURES])
            raise InputError(f"No resolved pair's first trial has the feature {name!r}. Choose from: {listed}.")
        has_it = available[name]
        counts = pairs.is_approved.groupby(has_it).agg(["size", "mean"]).reindex([True, False]).fillna({"size": 0})
        obstacle = _obstacle(pairs, has_it)
        found = RuledOut(obstacle) if obstacle else compare_pairs(pairs, has_it, seed)
        if isinstance(found, Subgroups):
            overall = found.average.drop(columns="endpoint").assign(rule="All pairs", share=1.0, is_claimed=False)
            leaves.append(
                pd.concat([overall, found.leaves]).assign(feature=name, interaction_p=found.interaction.p_value)
            )
        comparisons.append(FeatureComparison(name, counts, found))
    columns = ["feature", "rule", "share", "effect", "low", "high", "is_claimed", "interaction_p"]
    tables = {"effects": pd.concat(leaves)[columns]} if leaves else {}
    return FeatureComparisons(tables, comparisons)


def trial_features(pairs: pd.DataFrame) -> pd.DataFrame:
    """A flag for each feature that can be chosen: the named ones, then each keyword and attribute, commonest first."""
    listed = pairs.design_keywords.fillna("") + "|" + pairs.attributes.fillna("")
    matrix, names = indicators(listed.str.casefold(), "")
    values = pd.DataFrame(matrix.astype(bool).toarray(), pairs.index, [name.removeprefix(": ") for name in names])
    named = {"biomarker selection": listed.str.contains(f"preselection|{BIOMARKER_SELECTION}", case=False)}
    named |= {name: pairs[column].fillna(False).astype(bool) for name, column in FLAGS.items()}
    order = values.sum().drop(["", *named], errors="ignore").sort_values(ascending=False, kind="stable").index
    return pd.concat([pd.DataFrame(named), values[order]], axis=1)


def compare_pairs(pairs: pd.DataFrame, has_it: pd.Series, seed: int) -> Subgroups:
    """Allows for pairs of one drug, and for as many of the covariates as the smaller side can carry."""
    covariates = pairs[list(COVARIATES)].astype(float).rename(columns=COVARIATES)
    by_side = covariates.groupby(has_it)
    # A covariate that does not overlap between the sides only restates the feature.
    covariates = covariates.loc[:, (covariates.nunique() > 1) & (by_side.min().max() <= by_side.max().min())]
    room = pairs.drug_id.groupby(has_it).nunique().min() // 4
    outcome = pairs.is_approved.to_frame("approval rate")
    return find_subgroups(covariates.iloc[:, :room], outcome, has_it, pairs.drug_id, seed=seed)


def _obstacle(pairs: pd.DataFrame, has_it: pd.Series) -> str:
    if not has_it.any():
        return "The extract records it for no resolved pair's first trial."
    fewest_drugs = min(pairs.drug_id[side].nunique() for side in (has_it, ~has_it))
    if fewest_drugs < MIN_ARM_SIZE or pairs.drug_id.nunique() < MIN_CLUSTERS:
        return f"A comparison needs {MIN_CLUSTERS} drugs in all: {MIN_ARM_SIZE} with it and {MIN_ARM_SIZE} without."
    if pairs.is_approved.value_counts().min() < MIN_OUTCOMES:
        return f"A comparison needs {MIN_OUTCOMES} approved and {MIN_OUTCOMES} failed pairs."
    return ""
