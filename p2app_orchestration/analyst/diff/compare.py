"""Sets two forecasts side by side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.diff.causes import news_of, why_entered, why_left
from p2app_orchestration.analyst.diff.sides import PAIR, Side
from p2app_orchestration.analyst.provenance import flat_settings
from p2app_orchestration.forecast.states import describe
from p2app_orchestration.schema.cutoff import DAYS_PER_YEAR
from p2app_orchestration.schema.results import DIFF_COLUMNS, PROBABILITY_CHANGE, ResultColumn, reason_change_column
from p2app_orchestration.stats.log_odds import logit

CHANGES = ("moved", "left", "entered", "steady")
BENCHMARK = "Benchmark"
STEP_COUNT = 2
# Forecasts are stored to six decimals, and steps are named from a twentieth of a point.
_ROUNDING, _SMALLEST_STEP = 1e-6, 0.0005
# The three parts of a change, each with the cause that it is of a pair with no news of its own.
PARTS = {"news": "Other pairs", "ageing": "Ageing", "refitting": "Refitting"}
_PART_COLUMNS = {
    name: ResultColumn(
        name, "number", f"The part of prob_change from {source}.", unit=PROBABILITY_CHANGE, heading=name.title()
    )
    for name, source in (
        ("news", "what was recorded since, of this pair or of others"),
        ("ageing", "the time that passed, had nothing been recorded"),
        ("refitting", "the change of model"),
    )
}
_OWN_TABLES = ("pipeline_pairs", "pipeline_trials", "trial_facts", "drugs", "indication_classes")
_RECORD_TABLES = ("drug_companies", "pair_groups", "group_records")


@dataclass(frozen=True)
class Comparison:
    before: Side
    after: Side
    # What the two were made from differently, by kind: time, extract, settings or code.
    differences: dict[str, str]
    # A row per pair of either forecast, and what its columns mean.
    table: pd.DataFrame
    columns: dict[str, ResultColumn]


def compare(first: Side, second: Side, threshold: float) -> Comparison:
    """The earlier cutoff date is `before`. A pair has moved if its chance did by `threshold`, or its call changed."""
    before, after = sorted((first, second), key=lambda side: side.date)
    old, new = before.forecast, after.forecast
    differences = _differences(before, after)
    table = pd.concat([new, old.drop(new.index, errors="ignore")])[["drug", "indication", "therapeutic_area"]].assign(
        prob_before=old.prob_approval,
        prob_after=new.prob_approval,
        prob_change=lambda rows: (rows.prob_after - rows.prob_before).round(6),
        decision_before=old.decision,
        decision_after=new.decision,
    )
    kept = table.dropna(subset="prob_change")
    steps = _steps(before, after, kept)
    is_moved = (kept.prob_change.abs() >= max(threshold, _ROUNDING)) | (kept.decision_before != kept.decision_after)
    stayed = news_of(before, after, kept.index).reindex(kept.index)
    has_only_shared_cause = stayed.cause.isna() & (is_moved | (kept.prob_change != 0))
    parts = _parts(before, after, kept)
    shared = parts.dropna().abs().idxmax(axis=1).map(PARTS).reindex(kept.index).fillna(_shared_cause(differences))
    stayed = stayed.assign(
        change=np.where(is_moved, "moved", "steady"),
        cause=stayed.cause.mask(has_only_shared_cause, shared),
        largest_steps=_largest(steps),
    )
    changes = [why_left(before, after).assign(change="left"), why_entered(before, after).assign(change="entered")]
    reasons = [reason_change_column(reason) for reason in steps]
    steps = steps.set_axis([column.name for column in reasons], axis=1).round(6)
    table = table.join(pd.concat([stayed, *changes])).join(parts).join(steps).reset_index()
    if before.provenance["is_simulated"] or after.provenance["is_simulated"]:
        table["data"] = "simulated"
    columns = {name: column for name, column in DIFF_COLUMNS.items() if name in table} | _PART_COLUMNS
    columns |= {column.name: column for column in reasons}
    return Comparison(before, after, differences, _in_order(table)[list(columns)], columns)


def _parts(before: Side, after: Side, kept: pd.DataFrame) -> pd.DataFrame:
    """Each change as a sum of three. The earlier model forecasts the earlier state on the later day, which gives the
    ageing, and then the later state, which gives the news. The rest is refitting.

    Without that model, as in a result of the first release, they are empty unless the data are the same.
    """
    model = before.usable_model
    if model and after.usable_model and len(kept):
        is_later = after.date > before.date
        aged, renewed = (
            model.forecast(states.reset_index(drop=True)).numbers.prob_approval.to_numpy()
            for states in (
                _aged(before, after, kept.index) if is_later else before.states.loc[kept.index],
                after.states.loc[kept.index],
            )
        )
    elif before.date == after.date and before.provenance["extract_hash"] == after.provenance["extract_hash"]:
        aged = renewed = kept.prob_before.to_numpy()
    else:
        aged = renewed = np.full(len(kept), np.nan)
    parts = {"news": renewed - aged, "ageing": aged - kept.prob_before, "refitting": kept.prob_after - renewed}
    return pd.DataFrame(parts, kept.index).round(6)


def _aged(before: Side, after: Side, pairs: pd.Index) -> pd.DataFrame:
    """The pairs' states on the later day, from what the earlier result knew. The records of other pairs fade too."""
    years_on = (after.date - before.date).days / DAYS_PER_YEAR
    cases = before.states.loc[pairs, ["pair_id"]].assign(as_of_date=after.date, years_back=-years_on)
    own = {name: before.read(f"known_extract/{name}") for name in _OWN_TABLES}
    return describe(cases, own, {name: before.read(f"group_records/{name}") for name in _RECORD_TABLES})


def _differences(before: Side, after: Side) -> dict[str, str]:
    old, new = before.provenance, after.provenance
    found = {}
    if before.date != after.date:
        found["time"] = f"the cutoff date went from {old['cutoff_date']} to {new['cutoff_date']}"
    if old["extract_hash"] != new["extract_hash"]:
        found["extract"] = f"its hash went from {old['extract_hash']} to {new['extract_hash']}"
    if settings := _changed_values(flat_settings(old["settings"]), flat_settings(new["settings"])):
        found["settings"] = "; ".join(settings)
    if old["code"] != new["code"]:
        found["code"] = "; ".join(_changed_values(old["versions"], new["versions"])) or "p2app's source differs"
    return found


def _changed_values(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return [
        f"{name} went from {old.get(name, 'none')} to {new.get(name, 'none')}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _shared_cause(differences: dict[str, str]) -> str:
    """For a pair with no news of its own, whose change cannot be split."""
    causes = {"time": "time and other pairs", "extract": "other pairs", "settings": "settings", "code": "code"}
    kinds = [kind for kind in differences if not (kind == "extract" and "time" in differences)]
    return ", ".join(causes[kind] for kind in kinds).capitalize() or "Unknown"


def _steps(before: Side, after: Side, kept: pd.DataFrame) -> pd.DataFrame:
    """Per pair and reason: the change in its log odds, scaled so that a row adds up to the change in probability."""
    old, new = (_log_odds(side, kept.index) for side in (before, after))
    changes = new.sub(old, fill_value=0)[list(dict.fromkeys([*new, *old]))]
    total, middle = changes.sum(axis=1), (kept.prob_before + kept.prob_after) / 2
    # Where the steps cancel out, the ratio is lost in rounding, and its limit is the logistic curve's slope.
    slope = (kept.prob_change / total).where(total.abs() > 0.01, middle * (1 - middle))
    return changes.mul(slope, axis=0)


def _log_odds(side: Side, pairs: pd.Index) -> pd.DataFrame:
    parts = side.table("forecast/contributions").set_index(PAIR).reindex(pairs)
    parts.insert(0, BENCHMARK, logit(side.forecast.benchmark_rate.reindex(pairs).to_numpy()))
    return parts


def _largest(steps: pd.DataFrame) -> list[str]:
    values, names = steps.to_numpy(), list(steps)
    order = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :STEP_COUNT]
    return [
        "; ".join(f"{names[place]} {100 * row[place]:+.1f}" for place in places if abs(row[place]) >= _SMALLEST_STEP)
        for row, places in zip(values.tolist(), order.tolist(), strict=True)
    ]


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """By kind of change, and then by how much the pair changes the approvals expected."""
    size = (table.prob_after.fillna(0) - table.prob_before.fillna(0)).abs()
    keyed = table.assign(kind=table.change.map(CHANGES.index), size=-size)
    return keyed.sort_values(["kind", "size", *PAIR], ignore_index=True)
