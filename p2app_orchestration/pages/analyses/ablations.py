"""Which of the teams' choices help on these data: each against its alternative, across rehearsals."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.analyses.variants import VARIANTS
from p2app_orchestration.challenge.rehearsal.fresh_fits import RehearsedRecipes, log_loss_per_trial
from p2app_orchestration.challenge.rehearsal.task import (
    MAX_YEARS_BACK,
    MIN_YEARS_BACK,
    prepare_rehearsal,
    why_no_rehearsal,
)
from p2app_orchestration.pages.analyses.page import ruled_out, section
from p2app_orchestration.pages.figures.ablations import ablation_figure
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.stats.bootstrap import compare_models
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs

# With fewer, resampling cannot show how much a score owes to the few that there are.
MIN_APPROVED_DRUGS = 5
# Log-losses are given to three decimals.
NEGLIGIBLE = 0.001


def run_ablations(
    known: Tables,
    described: Tables,
    histories: Tables,
    hindsight: pd.DataFrame,
    cutoff: Cutoff,
    settings: Settings,
    report: Callable[[str], object],
) -> Outputs:
    parts, rehearsals = [], []
    for years_back in range(MAX_YEARS_BACK, MIN_YEARS_BACK - 1, -1):
        if rehearsal := prepare_rehearsal(known, described, histories, hindsight, cutoff, years_back):
            recipes, year, answers = (
                RehearsedRecipes(rehearsal, settings.seed),
                rehearsal.cutoff.year,
                rehearsal.answers,
            )
            report(f"Ablations: {len(VARIANTS)} alternatives in the rehearsal from {year}")
            parts += _predict_variants(recipes, settings)
            rehearsals.append(
                {
                    "year": year,
                    "pair_count": len(answers),
                    "approved_count": int(answers.is_approved.sum()),
                    "top_team": log_loss_per_trial(answers, recipes.top_team(settings.top_team)),
                    "second_team": log_loss_per_trial(answers, recipes.second_team(settings.second_team)),
                }
            )
    if not parts:
        return ruled_out(f"Ablations are scored in rehearsals. {why_no_rehearsal(cutoff)}")
    predictions = pd.concat(parts, ignore_index=True)
    about = pd.DataFrame(VARIANTS)[["recipe", "alternative", "paper", "setting"]]
    changes = about.merge(summarise_changes(predictions, settings.seed), on="alternative", validate="one_to_one")
    tables = {"changes": changes, "rehearsals": pd.DataFrame(rehearsals)}
    figure = ablation_figure(changes, [f"change_{rehearsal['year']}" for rehearsal in rehearsals])
    return tables | section("ablations", **tables, figure=figure, cutoff=cutoff, min_drugs=MIN_APPROVED_DRUGS)


def summarise_changes(predictions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Per `alternative`: its log-loss less that `as_published`, with a 95% interval, a verdict, and per rehearsal.

    A pair can be in several rehearsals. Drugs are resampled whole, so it does not count as new evidence in each.
    """
    rows = []
    for alternative, pairs in predictions.groupby("alternative", sort=False):
        outcomes, weights = pairs.is_approved.to_numpy(dtype=float), pairs.trial_count.to_numpy(dtype=float)
        both = pairs[["as_published", "otherwise"]]
        compared = compare_models(outcomes, both, pairs.drug_id, weights, "as_published", seed).set_index("measure")
        change, lower, upper = compared.loc["log_loss", ["difference", "lower", "upper"]]
        by_year = {f"change_{year}": _change(part) for year, part in pairs.groupby("year")}
        # The interval knows nothing of the luck of fitting, which shows as rehearsals that disagree.
        is_contradicted = min(np.sign(change) * own for own in by_year.values()) < -NEGLIGIBLE
        verdict = np.select(
            [
                (both.as_published == both.otherwise).all(),
                pairs.drug_id[outcomes == 1].nunique() < MIN_APPROVED_DRUGS,
                max(-lower, upper) < NEGLIGIBLE,
                lower <= 0 <= upper or is_contradicted,
                change > 0,
            ],
            ["changes nothing", "too few approvals", "negligible", "unclear", "helps"],
            "hurts",
        ).item()
        rows.append(
            {"alternative": alternative, "change": change, "lower": lower, "upper": upper, "verdict": verdict} | by_year
        )
    return pd.DataFrame(rows)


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


def _change(pairs: pd.DataFrame) -> float:
    published, otherwise = (
        log_loss_per_trial(pairs, pairs[["pair_id"]].assign(probability=pairs[side]))
        for side in ("as_published", "otherwise")
    )
    return otherwise - published
