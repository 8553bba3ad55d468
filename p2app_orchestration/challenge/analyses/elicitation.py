"""The top team's limits for the last two years, set anew from experts' opinions on the number of approvals."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from p2app_orchestration.challenge.analyses.expert_opinions import check_group_sizes, read_opinions
from p2app_orchestration.challenge.analyses.findings import Findings, RuledOut
from p2app_orchestration.challenge.top_team.post_processing import FLOOR, post_process
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.settings.changes import changed, fitted_at, settings_file
from p2app_orchestration.schema.settings.run import Settings
from p2app_orchestration.schema.settings.top_team import PostProcessingSettings
from p2app_orchestration.stats.bayesian.elicitation import best_limits, expert_distributions, pool_chips

SETTINGS_FILE = "elicited.toml"
# The settings take neither 0 nor 1.
LOWEST_LIMIT, HIGHEST_LIMIT = 0.0001, 0.999


@dataclass(frozen=True)
class Question(Findings):
    """What to ask the experts. `sizes` has the number of holdout pairs in each of the last two years."""

    sizes: pd.Series
    cutoff: Cutoff


@dataclass(frozen=True)
class Elicitation(Question):
    source_name: str
    # Per year, each expert's (column) probability of each number of approvals (row).
    distributions: dict[int, pd.DataFrame]
    settings_file: bytes


def pose_question(holdout_rows: pd.DataFrame, cutoff: Cutoff) -> Question | RuledOut:
    if cutoff.is_live:
        return RuledOut(
            "The limits apply to the holdout, and the live cutoff has none. Name an earlier one with --cutoff."
        )
    return Question({}, _group_sizes(holdout_rows.drop_duplicates("pair_id").prediction_date.dt.year, cutoff), cutoff)


def _group_sizes(years: pd.Series, cutoff: Cutoff) -> pd.Series:
    return years.value_counts().reindex([cutoff.snapshot.year - 1, cutoff.snapshot.year], fill_value=0)


def elicit_limits(
    opinions_path: Path, ensemble: pd.DataFrame, pairs: pd.DataFrame, cutoff: Cutoff, settings: Settings
) -> Elicitation:
    """`ensemble` is the top team's holdout before post-processing, and `pairs` gives each pair's year."""
    opinions = read_opinions(opinions_path, cutoff)
    years = ensemble.pair_id.map(pairs.set_index("pair_id").year)
    sizes = _group_sizes(years, cutoff)
    check_group_sizes(opinions_path, opinions, sizes)

    rules, groups, distributions = settings.top_team.post_processing, [], {}
    elicited: dict[str, float] = {}
    for year, bins in opinions.groupby("year"):
        group = ensemble[years == year]
        distributions[year], pooled = expert_distributions(bins, len(group)), pool_chips(bins, len(group))
        limits, before, after = limits_for(group, pairs, pooled, cutoff, rules)
        elicited |= limits
        groups.append(
            (year, len(group), bins.expert.nunique(), pooled @ pooled.index, group.probability.sum(), before, after)
        )
    columns = ["year", "pair_count", "expert_count", "experts_expect", "model_expects", "loss_before", "loss_after"]
    tables = {
        "groups": pd.DataFrame(groups, columns=columns),
        "limits": pd.DataFrame(
            [(name, getattr(rules, name), value) for name, value in elicited.items()],
            columns=["setting", "present", "elicited"],
        ),
    }
    new = changed(settings, "top_team.post_processing", elicited | {"cap_last_years": True})
    remark = f"{', '.join(elicited)}: from experts, on the holdout of cutoff {cutoff.year} as of {cutoff.snapshot}."
    content = settings_file(fitted_at(new, cutoff.year), [remark])
    return Elicitation(tables, sizes, cutoff, opinions_path.name, distributions, content)


def limits_for(
    group: pd.DataFrame, pairs: pd.DataFrame, pooled: pd.Series, cutoff: Cutoff, rules: PostProcessingSettings
) -> tuple[dict[str, float], float, float]:
    """The best settings for one year's pairs, and the expected log-loss under `rules` and under those.

    They are judged by the recipe's own post-processing, so its later rules count too.
    """
    pairs = pairs.loc[pairs.pair_id.isin(group.pair_id), ["pair_id", "year", "is_oncology"]]
    is_last_year = pairs.year.max() == cutoff.snapshot.year

    def as_settings(floor: float, ceiling: float) -> dict[str, float]:
        floor, ceiling = (float(f"{min(limit, HIGHEST_LIMIT):.3g}") for limit in (floor, ceiling))
        if is_last_year:
            return {"snapshot_year_ceiling": ceiling}
        return {"previous_year_floor": floor, "previous_year_ceiling": ceiling}

    @cache
    def predicted(**changes: float) -> np.ndarray:
        return post_process(group, pairs, cutoff, rules.model_copy(update=changes)).probability.to_numpy()

    def limited(_: np.ndarray, floor: float, ceiling: float) -> np.ndarray:
        return predicted(**as_settings(floor, ceiling), cap_last_years=True)

    # Rule 4 would lift a lower floor again.
    lowest = FLOOR if rules.raise_low and not is_last_year else LOWEST_LIMIT
    best = best_limits(pooled, group.probability, limited, lowest=lowest)
    before = best_limits(pooled, group.probability, lambda *_: predicted()).expected_log_loss
    return as_settings(best.floor, best.ceiling), before, best.expected_log_loss
