"""Why an open pair has its number: the steps from its benchmark with their facts, and the pairs most like it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.scoring.pairs import resolution_notes
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.forecast.similar_pairs import similar_pairs
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import COMBINED_REASON, PUBLISHED_REASON
from p2app_orchestration.stats.log_odds import expit, logit
from p2app_orchestration.tables.reader.problems import quoted

PAIRS_NAMED = 20
_LAST_STEPS = (COMBINED_REASON, PUBLISHED_REASON)


@dataclass(frozen=True)
class Explanation:
    # The rows of forecast.csv that were asked about, likeliest first. The rest explains the first.
    forecasts: pd.DataFrame
    steps: pd.DataFrame
    similar: pd.DataFrame


def explain(result: StoredResult, drug: str, indication: str | None = None) -> Explanation:
    """It reads stored tables only. A result of the first release has steps, but no facts and no similar pairs."""
    drug_id = result.drugs.find(drug)
    indication_id = None if indication is None else result.indications.find(indication)
    of_drug = result.read("forecast/forecast", drug_id=[drug_id])
    forecasts = of_drug if indication_id is None else of_drug[of_drug.indication_id == indication_id]
    if forecasts.empty:
        raise InputError(_why_no_forecast(result, drug, drug_id, indication_id, of_drug))
    forecast = forecasts.iloc[0]

    def row_of(name: str) -> pd.Series:
        return result.read(f"forecast/{name}", pair_id=[forecast.pair_id]).drop(columns="pair_id").iloc[0]

    if not result.has_whole_pipeline:
        return Explanation(forecasts, steps_of(forecast, row_of("contributions"), pd.Series()), pd.DataFrame())
    steps = steps_of(forecast, row_of("contributions"), row_of("facts"))
    return Explanation(forecasts, steps, _similar(forecasts.pair_id.head(1), result))


def steps_of(forecast: pd.Series, contributions: pd.Series, facts: pd.Series) -> pd.DataFrame:
    """One row per reason, with its `log_odds` and the `chance` after it, from the benchmark to the forecast.

    The step that all such pairs share comes first, then the pair's own by size, and those of no one reason last.
    """
    contributions = contributions[~contributions.index.isin(_LAST_STEPS) | (contributions != 0)]
    size = contributions.abs().round(9).mask(contributions.index.isin(_LAST_STEPS), -1)
    size.iloc[0] = np.inf
    log_odds = contributions[size.sort_values(ascending=False, kind="stable").index]
    # Counted back from the forecast, so that it ends there whatever was rounded.
    chances = expit(logit(forecast.prob_approval) - log_odds.sum() + log_odds.cumsum().to_numpy())
    words = facts.dropna()
    return pd.DataFrame(
        {"log_odds": log_odds, "chance": chances, "facts": [words.get(name, "") for name in log_odds.index]}
    ).reset_index(names="reason")


def _similar(pair_ids: pd.Series, result: StoredResult) -> pd.DataFrame:
    drugs = result.read("known_extract/drugs", ["drug_id", "mechanisms"])
    similar = similar_pairs(pair_ids, result.read("phase_spells/spells"), drugs)
    recorded = result.read("known_extract/pipeline_pairs", ["pair_id", "is_approved"], pair_id=similar.similar_id)
    is_recorded = similar.similar_id.isin(recorded.dropna().pair_id)
    return similar.assign(
        drug=result.drugs.labels(similar.drug_id),
        indication=result.indications.labels(similar.indication_id),
        outcome=np.select([similar.is_approved, is_recorded], ["approved", "failed"], "went quiet"),
    )


def _why_no_forecast(
    result: StoredResult, drug: str, drug_id: str, indication_id: str | None, of_drug: pd.DataFrame
) -> str:
    if result.has_whole_pipeline:
        pairs = result.read("known_extract/pipeline_pairs", drug_id=[drug_id])
        other_cause = "It had begun no trial of phase 1, 2 or 3 by then, or had been quiet for years."
    else:
        pairs = result.read("known_extract/pairs", drug_id=[drug_id])
        pairs = pairs.merge(result.read("known_extract/pair_outcomes", pair_id=pairs.pair_id), on="pair_id")
        other_cause = "This result of an earlier p2app has only the pairs past phase 2. `p2app run` adds the others."
    pairs = pairs if indication_id is None else pairs[pairs.indication_id == indication_id]
    resolved = pairs[pairs.is_approved.notna()].head(PAIRS_NAMED)
    lines = [
        f"{quoted(drug)} was not open{'' if indication_id is None else ' in that indication'} on {result.cutoff.date}."
    ]
    labels = result.indications.labels(resolved.indication_id)
    lines += [f"{quoted(label)}: {note}" for label, note in zip(labels, resolution_notes(resolved), strict=True)]
    lines.append(
        "An earlier --cutoff may have one." if len(resolved) else f"{other_cause} `p2app score` takes your own trials."
    )
    if len(of_drug):
        lines.append(f"The drug has a forecast in: {', '.join(map(quoted, of_drug.indication[:PAIRS_NAMED]))}.")
    return "\n".join(lines)
