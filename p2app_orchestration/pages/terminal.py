"""What `explain` and `score` print."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS

PAIRS_SHOWN = 25
NOTES_SHOWN = 15
BAR_WIDTH = 10
# Each phase's name in the forecast's columns, and the column of its likely start.
_PATH = {
    "Phase 1": ("phase1", ""),
    "Phase 2": ("phase2", "likely_phase2_year"),
    "Phase 3": ("phase3", "likely_phase3_year"),
    "Review": ("review", "likely_filing_year"),
}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e]+")


def plain(text: object, length: int = 400) -> str:
    """On one line, and without the characters that would steer a terminal."""
    line = _CONTROLS.sub(" ", str(text))
    return line if len(line) <= length else line[: length - 3] + "..."


def percent(probability: float) -> str:
    """Never 0% or 100%, which would claim certainty."""
    return "-" if pd.isna(probability) else f"{min(max(probability, 0.001), 0.999):.1%}"


def aligned(columns: Mapping[str, Iterable[object]], right: Sequence[str] = ()) -> list[str]:
    """A table's lines, under its headings."""
    padded = []
    for heading, values in columns.items():
        cells = [heading, *(plain(value, 110) for value in values)]
        width = max(map(len, cells))
        padded.append([cell.rjust(width) if heading in right else cell.ljust(width) for cell in cells])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def pair_lines(table: pd.DataFrame) -> list[str]:
    """An overview of forecasts; of a what-if, before and after."""
    shown = table.head(PAIRS_SHOWN)
    numbers = {"Approval": shown.prob_approval.map(percent)}
    if "prob_before" in shown:
        change = ["-" if pd.isna(change) else f"{100 * change:+.1f}" for change in shown.prob_change]
        started = {"Once started": shown.prob_started.map(percent)} if "prob_started" in shown else {}
        numbers = {"Before": shown.prob_before.map(percent), **started, "After": numbers["Approval"], "Points": change}
    numbers |= {
        "90% interval": [
            "-" if pd.isna(row.prob_low) else f"{percent(row.prob_low)} to {percent(row.prob_high)}"
            for row in shown.itertuples()
        ],
        "Benchmark": shown.benchmark_rate.map(percent),
    }
    labels = {name.title(): [plain(text, 30) for text in shown[name]] for name in ("drug", "indication")}
    words = {"Stage": shown.stage.fillna("no forecast"), "Main reason": shown.reason_1.fillna("")}
    lines = aligned(labels | numbers | words, right=list(numbers))
    return lines + ([f"and {len(table) - len(shown):,} more pairs"] if len(table) > len(shown) else [])


def note_lines(table: pd.DataFrame) -> list[str]:
    """Pairs without a number come first, so that they are never cut off."""
    noted = table[table.notes != ""].sort_values("prob_approval", key=pd.notna, kind="stable")
    lines = []
    for row in noted.head(NOTES_SHOWN).itertuples():
        lines.append(f"{plain(row.drug, 60)} in {plain(row.indication, 60)}:")
        lines += [
            f"  {plain(note)}"
            for note in re.split(r"(?<=[a-z'\d][.?]) (?=(?:The|A|Not|Trials|Its|With|Scored) )", row.notes)
        ]
    return lines + ([f"and notes on {len(noted) - NOTES_SHOWN:,} more pairs"] if len(noted) > NOTES_SHOWN else [])


def step_lines(forecast: pd.Series, steps: pd.DataFrame) -> list[str]:
    """The forecast, and the way to it from the benchmark. The points add up as they are printed."""
    tenths = (1000 * np.array([forecast.benchmark_rate, *steps.chance])).round().astype(int)
    lengths = (BAR_WIDTH * steps.log_odds / max(steps.log_odds.abs().max(), 1e-9)).round().astype(int)
    horizons = ", ".join(
        f"{forecast[f'prob_approval_{years}y']:.1%} within {years} years" for years in FORECAST_HORIZONS
    )
    drug = forecast.drug if forecast.drug == forecast.drug_id else f"{forecast.drug} ({forecast.drug_id})"
    benchmark = f"from {forecast.get('phase', 'Phase 2').lower()} to approval: {forecast.disease_group}"
    return [
        f"{plain(drug)} in {plain(forecast.indication)}: {forecast.stage}",
        f"Chance of approval {percent(forecast.prob_approval)} (90% interval {percent(forecast.prob_low)} to "
        f"{percent(forecast.prob_high)}); {horizons}. Call: {forecast.decision}.",
        *_path_lines(forecast),
        "",
        *aligned(
            {
                "From benchmark to forecast": ["Benchmark", *steps.reason, "Forecast"],
                "Points": ["", *(f"{tenth / 10:+.1f}" for tenth in np.diff(tenths)), ""],
                "Chance": [f"{tenth / 10:.1f}%" for tenth in (*tenths, tenths[-1])],
                "Odds": ["", *(f"x{factor:.2f}" for factor in np.exp(steps.log_odds)), ""],
                "": ["", *("+" * length + "-" * -length for length in lengths), ""],
                "Facts": [benchmark, *steps.facts, ""],
            },
            right=("Points", "Chance", "Odds"),
        ),
    ]


def similar_lines(similar: pd.DataFrame) -> list[str]:
    if similar.empty:
        return []
    outcomes = zip(similar.outcome, similar.outcome_date, strict=True)
    return aligned(
        {
            "Similar pairs from this phase": [plain(name, 30) for name in similar.drug],
            "Indication": [plain(name, 30) for name in similar.indication],
            "Outcome": [f"{outcome} {day:%Y}" for outcome, day in outcomes],
            "Same": similar.shares,
        }
    )


def _path_lines(forecast: pd.Series) -> list[str]:
    """The pair's place among its peers, and the phases that lie ahead. The first release's results have neither."""
    if "phase" not in forecast:
        return []
    ahead = list(_PATH.items())[list(_PATH).index(forecast.phase) :]
    later = [columns for _, columns in ahead[1:]]
    numbers = {
        "Reaches it": ["reached", *(percent(forecast[f"prob_reach_{name}"]) for name, _ in later)],
        "Then passes": [percent(forecast[f"prob_pass_{name}"]) for _, (name, _) in ahead],
        "Likely year": ["", *(f"{forecast[year]:.0f}" for _, year in later)],
    }
    last = (percent(forecast.prob_approval), "", f"{forecast.likely_approval_year:.0f}")
    numbers = {heading: [*cells, cell] for (heading, cells), cell in zip(numbers.items(), last, strict=True)}
    place = (
        f"It ranks {forecast.peer_rank:,} of {forecast.peer_count:,} open pairs in {forecast.phase.lower()}: "
        f"{plain(forecast.disease_group)}. "
    )
    return [
        f"{place * int(forecast.peer_count > 1)}The number rests on {forecast.basis}.",
        "",
        *aligned({"Path": [*(phase for phase, _ in ahead), "Approval"]} | numbers, right=list(numbers)),
    ]
