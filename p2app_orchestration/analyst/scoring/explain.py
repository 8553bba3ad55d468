"""Why an open pair has its number: the steps from its benchmark, and the resolved pairs most like it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.explanation import steps_of
from p2app_orchestration.analyst.scoring.pairs import resolution_notes
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.challenge.cure.memberships import memberships_of
from p2app_orchestration.challenge.cure.terms import programme_terms
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.tables.reader.problems import quoted

SIMILAR_COUNT = 5
SHARED_WORDS = {
    "drug": "drug",
    "mechanism": "mechanism",
    "indication": "indication",
    "disease_group": "disease group",
    "sponsor": "sponsor",
}


@dataclass(frozen=True)
class Explanation:
    # The rows of forecast.csv that were asked about, likeliest first. The rest explains the first.
    forecasts: pd.DataFrame
    steps: pd.DataFrame
    similar: pd.DataFrame


def explain(result: StoredResult, drug: str, indication: str | None = None) -> Explanation:
    drug_id = result.drugs.find(drug)
    indication_id = None if indication is None else result.indications.find(indication)
    of_drug = result.read("forecast/forecast", drug_id=[drug_id])
    forecasts = of_drug if indication_id is None else of_drug[of_drug.indication_id == indication_id]
    if forecasts.empty:
        raise InputError(_why_no_forecast(result, drug, drug_id, indication_id, of_drug))
    forecast = forecasts.iloc[0]
    pair = result.read("forecast/open_pairs", pair_id=[forecast.pair_id])
    contributions = result.read("forecast/contributions", pair_id=[forecast.pair_id]).drop(columns="pair_id")
    return Explanation(forecasts, steps_of(forecast, contributions.iloc[0], pair.iloc[0]), similar_pairs(pair, result))


def similar_pairs(pair: pd.DataFrame, result: StoredResult) -> pd.DataFrame:
    """The pairs resolved by the cutoff that got as far as this one, and that the model would least tell from it.

    The distance is the expected squared gap in log odds: from each programme term by its weight, and from each pooled
    effect that the two do not share by its variance.
    """
    name = "known_features/pair_features"
    outline = result.read(name, ["pair_id", "is_approved", "phase3_date", "disease_group", "drug_id", "mechanisms"])
    outline = _candidates(outline[outline.is_approved.notna()], pair.iloc[0])
    others = result.read(name, pair_id=outline.pair_id)
    describer = result.model(pair).describer
    terms, own_terms = (describer.programme_scaling.transform(programme_terms(rows)) for rows in (others, pair))
    distance = ((terms - own_terms) ** 2) @ (describer.score_coefficients**2).mean(axis=0)

    own = memberships_of(pair)
    shared = memberships_of(others).merge(own, on=["kind", "level"], suffixes=("", "_own"))
    overlap = 2 * shared[["weight", "weight_own"]].min(axis=1) * shared.kind.map(describer.effects.variances)
    distance -= np.bincount(shared.row, overlap.astype(float).fillna(0), len(others))

    nearest = others.iloc[np.argsort(distance, kind="stable")[:SIMILAR_COUNT]]
    kinds = [set(shared.kind[shared.row == row]) for row in nearest.index]
    return nearest.assign(
        drug=result.drugs.labels(nearest.drug_id),
        indication=result.indications.labels(nearest.indication_id),
        shares=[
            ", ".join(word for kind, word in SHARED_WORDS.items() if kind in each - _implied(each)) for each in kinds
        ],
    )


def _implied(kinds: set[str]) -> set[str]:
    return {implied for kind, implied in (("drug", "mechanism"), ("indication", "disease_group")) if kind in kinds}


def _candidates(resolved: pd.DataFrame, pair: pd.Series) -> pd.DataFrame:
    """Narrowed only as far as leaves enough to choose from."""
    is_related = (resolved.disease_group == pair.disease_group) | (resolved.drug_id == pair.drug_id)
    for mechanism in [] if pd.isna(pair.mechanisms) else pair.mechanisms.lower().split("|"):
        is_related |= resolved.mechanisms.astype("str").str.lower().str.contains(mechanism, regex=False)
    got_as_far = resolved.phase3_date.notna() | (pair.phase3_count == 0)
    for is_kept in (is_related & got_as_far, got_as_far):
        if is_kept.sum() >= SIMILAR_COUNT:
            return resolved[is_kept]
    return resolved


def _why_no_forecast(
    result: StoredResult, drug: str, drug_id: str, indication_id: str | None, of_drug: pd.DataFrame
) -> str:
    pairs = result.read("known_extract/pairs", drug_id=[drug_id])
    pairs = pairs if indication_id is None else pairs[pairs.indication_id == indication_id]
    resolved = pairs.merge(result.read("known_extract/pair_outcomes", pair_id=pairs.pair_id), on="pair_id")
    asked = "" if indication_id is None else " in that indication"
    lines = [f"{quoted(drug)} was not open after phase 2{asked} on {result.cutoff.date}."]
    labels = result.indications.labels(resolved.indication_id)
    lines += [f"{quoted(label)}: {note}" for label, note in zip(labels, resolution_notes(resolved), strict=True)][:20]
    if len(resolved):
        lines.append("An earlier --cutoff may have one.")
    else:
        lines.append("The extract has no usable phase 2 trial of it by then. `p2app score` takes your own trials.")
    if len(of_drug):
        lines.append(f"The drug has a forecast in: {', '.join(map(quoted, of_drug.indication[:20]))}.")
    return "\n".join(lines)
