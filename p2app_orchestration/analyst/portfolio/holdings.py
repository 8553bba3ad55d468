"""Which pairs a portfolio holds, with their chances, and which it leaves out and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.overrides import overrides_of_result
from p2app_orchestration.analyst.scoring.names import did_you_mean, sponsor_spellings
from p2app_orchestration.analyst.scoring.scores import score_sheet
from p2app_orchestration.analyst.scoring.sheet import Sheet
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.columns import LIST_SEPARATOR
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.value_columns import VALUE_COLUMNS
from p2app_orchestration.tables.company_names import Companies
from p2app_orchestration.tables.reader.problems import quoted

AMOUNTS = [column.name for column in VALUE_COLUMNS]
REACH = ["prob_reach_phase2", "prob_reach_phase3", "prob_reach_review"]


@dataclass(frozen=True)
class Holdings:
    # The pairs that have a number: the columns of forecast.csv, AMOUNTS and `notes`.
    pairs: pd.DataFrame
    # Per pair and anniversary of the cutoff date: the chance of approval by then, if it is ever approved.
    timing: np.ndarray
    # drug, indication, value and `notes`, which say why. `is_held` if the pair is the portfolio's but has no number.
    left_out: pd.DataFrame


def holdings_of_sheet(sheet: Sheet, result: StoredResult) -> Holdings:
    scores = score_sheet(sheet, result)
    table = scores.table.join(scores.pairs[AMOUNTS])
    pairs = table.loc[scores.by_year.index]
    # A pair with later news counts its years from that day.
    delays = (pairs.as_of_date - pd.Timestamp(result.cutoff.date)).dt.days.to_numpy() / DAYS_PER_YEAR
    curves = np.pad(scores.by_year.to_numpy(), ((0, 0), (1, 0)))
    years = (np.arange(1, curves.shape[1]) - delays[:, None]).clip(0, curves.shape[1] - 1)
    earlier, later = (np.take_along_axis(curves, rounded(years).astype(int), axis=1) for rounded in (np.floor, np.ceil))
    timing = earlier + (later - earlier) * (years % 1)
    timing[:, -1] = 1
    return Holdings(pairs.reset_index(drop=True), timing, table.drop(pairs.index).assign(is_held=True))


def holdings_of_owners(typed: Sequence[str], result: StoredResult) -> Holdings:
    """The open pairs of the companies' own drugs. Other drugs' pairs that they sponsor are listed as left out."""
    _ = result.model
    labels = result.read("forecast/forecast", ["pair_id", "owner", "sponsors"]).set_index("pair_id").astype("str")
    sponsors = labels.sponsors.str.split(LIST_SEPARATOR, regex=False).explode().dropna().astype("str")
    day, companies = result.cutoff.date, Companies()
    # The extract may give a subsidiary's drugs to its parent.
    found = sponsor_spellings(typed, labels.owner, day)
    typed = [name if found[name] else companies.parent(name, day) for name in typed]
    as_owner, as_sponsor = sponsor_spellings(typed, labels.owner, day), sponsor_spellings(typed, sponsors, day)
    for name in typed:
        if not as_owner[name]:
            owners = labels.owner[sponsors.index[sponsors.isin(as_sponsor[name])].unique()].value_counts()
            hint = did_you_mean(name, labels.owner.dropna().unique())
            if len(owners):
                hint += f" The drugs that it has trials of belong to {', '.join(map(quoted, owners.index[:3]))}."
            raise InputError(f"{quoted(name)} owns no drug with a pair open on {day}.{hint}")
    owned = labels.index[labels.owner.isin([spelling for found in as_owner.values() for spelling in found])]
    sponsored = sponsors.index[sponsors.isin([spelling for found in as_sponsor.values() for spelling in found])]

    table = result.read("forecast/forecast", pair_id=owned.union(sponsored.unique())).assign(
        **dict.fromkeys(AMOUNTS, np.nan)
    )
    pairs, others = table[table.pair_id.isin(owned)], table[~table.pair_id.isin(owned)]
    timing = result.read("forecast/by_year", pair_id=owned).set_index("pair_id").loc[pairs.pair_id].to_numpy()
    why = ("The drug belongs to " + others.owner.astype("str") + ".").fillna(
        "The drug has no known owner, or is generic."
    )
    return Holdings(
        pairs.drop(columns="pair_id").assign(notes="").reset_index(drop=True),
        timing,
        others.assign(notes=why, is_held=False),
    )


def with_experts(holdings: Holdings, result: StoredResult, *, are_used: bool) -> Holdings:
    """Adds the experts' numbers. If used, each that is not stale takes the model's place, and moves its path."""

    overrides = overrides_of_result(result)
    if overrides.empty:
        if are_used:
            raise InputError("This home holds no expert's number for an open pair. Add some with `p2app override`.")
        return holdings
    experts = overrides[["drug_id", "indication_id"]].assign(
        expert_probability=overrides.probability, expert_note=overrides.note
    )
    pairs = holdings.pairs.merge(experts.assign(is_stale=overrides.is_stale), how="left", validate="one_to_one")
    is_standing = pairs.pop("is_stale").eq(False)
    if are_used:
        chance = pairs.expert_probability.where(is_standing, pairs.prob_approval)
        power = np.log(chance.clip(1e-9)) / np.log(pairs.prob_approval)
        pairs[REACH] = pairs[REACH].pow(power, axis=0)
        pairs = pairs.assign(model_probability=pairs.prob_approval, prob_approval=chance)
        # These would be the model's still.
        pairs.loc[is_standing, list(pairs.filter(regex=r"^prob_(low|high|pass_)"))] = np.nan
        for column in pairs.filter(regex=r"^prob_approval_\dy"):
            pairs[column] *= chance / pairs.model_probability
    return replace(holdings, pairs=pairs)
