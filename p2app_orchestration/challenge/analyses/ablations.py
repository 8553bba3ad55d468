"""Which of the teams' choices help on these data: each against its alternative, across rehearsals."""

import gc
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut
from p2app_orchestration.challenge.analyses.variants import VARIANTS
from p2app_orchestration.challenge.rehearsal.fresh_fits import RehearsedRecipes, log_loss_per_trial
from p2app_orchestration.challenge.rehearsal.task import (
    MAX_YEARS_BACK,
    MIN_YEARS_BACK,
    prepare_rehearsal,
    why_no_rehearsal,
)
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.stats.scores import row_log_losses
from p2app_orchestration.storage.sql import Tables

# With fewer, resampling cannot show how much a score owes to the few that there are.
MIN_APPROVED_DRUGS = 5
# Log-losses are given to three decimals.
NEGLIGIBLE = 0.001
RESAMPLES = 500
# The earliest rehearsal scores nearly every pair that the later ones do; those guard against the luck of fitting.
# With this many pairs a rehearsal is costly, so only the latest does that.
MANY_SCORED_PAIRS = 5000


@dataclass(frozen=True)
class Ablations(Findings):
    cutoff: Cutoff


def run_ablations(
    known: Tables,
    described: Tables,
    histories: Tables,
    hindsight: pd.DataFrame,
    cutoff: Cutoff,
    settings: Settings,
    report: Callable[[str], object],
) -> Ablations | RuledOut:
    parts: list[pd.DataFrame] = []
    rehearsals: list[dict[str, float]] = []
    for years_back in range(MAX_YEARS_BACK, MIN_YEARS_BACK - 1, -1):
        if years_back > MIN_YEARS_BACK and rehearsals and rehearsals[0]["pair_count"] >= MANY_SCORED_PAIRS:
            continue
        if rehearsal := prepare_rehearsal(known, described, histories, hindsight, cutoff, years_back):
            report(f"Ablations: {len(VARIANTS)} alternatives in the rehearsal from {rehearsal.cutoff.year}")
            recipes = RehearsedRecipes(rehearsal, settings.seed)
            parts += _predict_variants(recipes, settings)
            rehearsals.append(_describe(recipes, settings))
            # Its caches refer back to it, so its tables would outlive the next rehearsal.
            del recipes, rehearsal
            gc.collect()
    if not parts:
        return RuledOut(f"Ablations are scored in rehearsals. {why_no_rehearsal(cutoff)}")
    predictions = pd.concat(parts, ignore_index=True)
    about = pd.DataFrame(VARIANTS)[["recipe", "choice", "alternative", "paper", "setting"]]
    changes = about.merge(summarise_changes(predictions, settings.seed), on="alternative", validate="one_to_one")
    return Ablations({"changes": changes, "rehearsals": pd.DataFrame(rehearsals)}, cutoff)


def summarise_changes(predictions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Per `alternative`: its log-loss less that `as_published`, with a 95% interval, a verdict, and per rehearsal.

    A change above 0 is what the team's choice saves, and the verdict is on that choice. A pair can be in several
    rehearsals. Drugs are resampled whole, so it does not count as new evidence in each.
    """
    outcomes = predictions.is_approved.to_numpy(dtype=float)
    published, otherwise = (
        row_log_losses(outcomes, predictions[side].to_numpy(dtype=float)) for side in ("as_published", "otherwise")
    )
    predictions = predictions.assign(saving=(otherwise - published) * predictions.trial_count)
    rows = []
    for alternative, pairs in predictions.groupby("alternative", sort=False):
        change, (lower, upper) = _change(pairs), _interval(pairs, seed)
        by_year = {f"change_{year}": _change(part) for year, part in pairs.groupby("year")}
        verdicts = {
            "changes nothing": (pairs.as_published == pairs.otherwise).all(),
            "too few approvals": pairs.drug_id[pairs.is_approved == 1].nunique() < MIN_APPROVED_DRUGS,
            "negligible": (max(-lower, upper) if lower <= 0 <= upper else abs(change)) < NEGLIGIBLE,
            "unclear": lower <= 0 <= upper,
            # The interval knows nothing of the luck of fitting, which shows in this way.
            "rehearsals disagree": min(np.sign(change) * own for own in by_year.values()) < -NEGLIGIBLE,
            "helps": change > 0,
            "hurts": change < 0,
        }
        verdict = next(name for name, holds in verdicts.items() if holds)
        rows.append(
            {"alternative": alternative, "change": change, "lower": lower, "upper": upper, "verdict": verdict} | by_year
        )
    return pd.DataFrame(rows)


def _change(pairs: pd.DataFrame) -> float:
    return float(pairs.saving.sum() / pairs.trial_count.sum())


def _interval(pairs: pd.DataFrame, seed: int) -> np.ndarray:
    drugs = pairs.groupby("drug_id")[["saving", "trial_count"]].sum().astype(float)
    drawn = np.random.default_rng(seed).integers(len(drugs), size=(RESAMPLES, len(drugs)))
    savings, trial_counts = (totals.to_numpy()[drawn].sum(axis=1) for _, totals in drugs.items())
    return np.quantile(savings / trial_counts, [0.025, 0.975])


def _describe(recipes: RehearsedRecipes, settings: Settings) -> dict[str, float]:
    answers = recipes.rehearsal.answers
    return {
        "year": recipes.rehearsal.cutoff.year,
        "pair_count": len(answers),
        "approved_count": int(answers.is_approved.sum()),
        "top_team": log_loss_per_trial(answers, recipes.top_team(settings.top_team)),
        "second_team": log_loss_per_trial(answers, recipes.second_team(settings.second_team)),
    }


def _predict_variants(recipes: RehearsedRecipes, settings: Settings) -> list[pd.DataFrame]:
    answers = recipes.rehearsal.answers.set_index("pair_id")
    return [
        answers.assign(
            alternative=variant.alternative,
            year=recipes.rehearsal.cutoff.year,
            as_published=variant.as_published(recipes, settings).set_index("pair_id").probability,
            otherwise=variant.otherwise(recipes, settings).set_index("pair_id").probability,
        ).reset_index()
        for variant in VARIANTS
    ]
