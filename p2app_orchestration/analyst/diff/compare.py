"""Sets two forecasts side by side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.analyst.diff.facts import changed_facts
from p2app_orchestration.analyst.diff.membership import why_entered, why_left
from p2app_orchestration.analyst.diff.sides import PAIR, Side
from p2app_orchestration.analyst.provenance import flat_settings
from p2app_orchestration.schema.results import DIFF_COLUMNS, ResultColumn, reason_change_column
from p2app_orchestration.stats.log_odds import logit

CHANGES = ("moved", "left", "entered", "steady")
BENCHMARK = "Benchmark"
STEP_COUNT = 2
# Forecasts are stored to six decimals, and steps are named from a twentieth of a point.
_ROUNDING, _SMALLEST_STEP = 1e-6, 0.0005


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
    stayed = changed_facts(before, after, kept.index).reindex(kept.index)
    has_only_shared_cause = stayed.cause.isna() & (is_moved | (kept.prob_change != 0))
    stayed = stayed.assign(
        change=np.where(is_moved, "moved", "steady"),
        cause=stayed.cause.mask(has_only_shared_cause, _shared_cause(differences)),
        largest_steps=_largest(steps),
    )
    changes = [why_left(before, after).assign(change="left"), why_entered(before, after).assign(change="entered")]
    reasons = [reason_change_column(reason) for reason in steps]
    steps = steps.set_axis([column.name for column in reasons], axis=1).round(6)
    table = table.join(pd.concat([stayed, *changes])).join(steps).reset_index()
    if before.provenance["is_simulated"] or after.provenance["is_simulated"]:
        table["data"] = "simulated"
    columns = {name: column for name, column in DIFF_COLUMNS.items() if name in table}
    columns |= {column.name: column for column in reasons}
    return Comparison(before, after, differences, _in_order(table)[list(columns)], columns)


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
    """For a pair with no news of its own. Several differences cannot be told apart without a run between them."""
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
