"""What `p2app run` says about a finished cutoff. It imports little, since a run that is up to date is only this."""

import csv
from pathlib import Path

from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS
from p2app_orchestration.schema.published_rates import ALL_AREAS
from p2app_orchestration.storage.results import read_provenance

HOLDOUT_MODELS = ("prob_approval", "top_team", "second_team", "base_rate")


def describe_result(result: Path, *, was_current: bool) -> str:
    provenance = read_provenance(result)
    state = "was up to date" if was_current else "is done"
    mark = " (simulated data)" if provenance["is_simulated"] else ""
    lines = [f"Cutoff {provenance['cutoff']} {state}{mark}: {result}"]
    lines += [f"Doubt: {text}" for text in provenance.get("doubts", [])]
    if provenance["is_presplit"]:
        lines.append(
            "This extract came split, without dates, open pairs or test labels: no forecast or holdout scores."
        )
        return "\n  ".join(lines)

    chances = [float(row["prob_approval_3y"]) for row in _rows(result / "forecast.csv")]
    lines.append(f"Forecast: {len(chances):,} open pairs, and {sum(chances):,.0f} approvals expected within 3 years")
    scores = {
        (row["task"], row["model"], row["level"]): row
        for row in _rows(result / "backtest_scores.csv")
        if (row["cutoff"], row["therapeutic_area"]) == (str(provenance["cutoff"]), ALL_AREAS)
    }
    for years in FORECAST_HORIZONS:
        ours, plain = (scores.get((f"forecast_{years}y", model, "pair")) for model in ("prob_approval", "plain"))
        if ours and plain:
            skill = (
                f"; skill {float(ours['skill']):.2f}, a plain model's {float(plain['skill']):.2f}"
                if ours["skill"]
                else ""
            )
            came = f"{float(ours['observed']):,.0f} approvals came, for {float(ours['expected']):,.0f} expected"
            lines.append(f"Backtest, {years} years: {came}{skill}")
    # Where failures are inferred, the rule that dates them gives the holdout's labels away.
    losses = [
        f"{name} {float(scores['holdout', name, 'row']['log_loss']):.3f}"
        for name in HOLDOUT_MODELS
        if ("holdout", name, "row") in scores and not provenance.get("quiet_years")
    ]
    if losses:
        lines.append(f"The challenge's task, with hindsight. Holdout log-loss: {', '.join(losses)}")
    return "\n  ".join(lines)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
