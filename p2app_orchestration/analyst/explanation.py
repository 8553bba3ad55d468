"""The steps from a pair's benchmark to its forecast, each with the facts behind it in plain words."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from p2app_orchestration.schema.results import COMMON_REASON

NOT_STATED = "not stated"


def steps_of(forecast: pd.Series, contributions: pd.Series, pair: pd.Series) -> pd.DataFrame:
    """One row per reason, in the order of forecast.csv's reasons after the step that all pairs share.

    `log_odds` sums to the gap between forecast and benchmark in log odds. `change` shares out their gap in
    probability in the same proportions, so it does not depend on the order of the steps.
    """
    size = contributions.abs().round(9).mask(contributions.index == COMMON_REASON, np.inf)
    log_odds = contributions[size.sort_values(ascending=False, kind="stable").index]
    probability, total = forecast.prob_approval, log_odds.sum()
    slope = (probability - forecast.benchmark_rate) / total if abs(total) > 1e-3 else probability * (1 - probability)
    facts = [_FACTS[reason](pair) if reason in _FACTS else "" for reason in log_odds.index]
    return pd.DataFrame({"log_odds": log_odds, "change": log_odds * slope, "facts": facts}).reset_index(names="reason")


def phase2_results(pair: pd.Series) -> str:
    if pd.isna(pair.positive_count):
        return NOT_STATED
    return _tally(
        positive=pair.positive_count,
        negative=pair.negative_count,
        inconclusive=pair.inconclusive_count,
        stopped_for_business_reasons=pair.business_stop_count,
        unreported=pair.unrecorded_count,
    )


def _tally(none: str = "none", **counts: float) -> str:
    parts = (f"{round(count, 1):,g} {name.replace('_', ' ')}" for name, count in counts.items() if count > 0)
    return ", ".join(parts) or none


def _flags(none: str, **values: float) -> str:
    if all(map(pd.isna, values.values())):
        return NOT_STATED
    return ", ".join(name.replace("_", " ") for name, value in values.items() if value >= 0.5) or none


def _record(pair: pd.Series, holder: str, names: str | None = None) -> str:
    approved, failed = pair[f"{holder}_approved_pairs"], pair[f"{holder}_failed_pairs"]
    if pd.isna(approved):
        return NOT_STATED
    record = f"{approved:,.0f} approved, {failed:,.0f} failed" if approved + failed else "no outcome yet"
    if names is None:
        return record
    first, *others = names.split("|")
    return f"{record} (mean over {1 + len(others)} {holder}s)" if others else f"{record} ({first})"


def _drug(pair: pd.Series) -> str:
    trials = pair.drug_phase2_trials + pair.drug_phase3_trials
    positive = pair.drug_phase2_positive + pair.drug_phase3_positive
    results = f"{positive:,.0f} of {trials:,.0f} phase 2 or 3 trials positive" if trials else "no phase 2 or 3 trial"
    return f"{_record(pair, 'drug')}; {results}"


def _size(pair: pd.Series) -> str:
    trials = f"{pair.trial_count:,.0f} trial{'' if pair.trial_count == 1 else 's'}"
    return trials if pd.isna(pair.patient_count) else f"{trials}, {pair.patient_count:,.0f} patients"


def _stage(pair: pd.Series) -> str:
    ended = pair.phase3_count - pair.phase3_ongoing_count
    phase3 = _tally("not begun", under_way=pair.phase3_ongoing_count, ended=ended)
    return f"phase 3: {phase3}; phase 2: {_tally(under_way=pair.phase2_ongoing_count, ended=pair.trial_count)}"


def _plans(pair: pd.Series) -> str:
    targets = {"phase 3": pair.phase3_log_target, "running phase 2": pair.running_log_target}
    sizes = [f"{name}: about {np.exp(size):,.0f} patients a trial" for name, size in targets.items() if pd.notna(size)]
    return "; ".join(sizes) or "no target accrual"


def _phase1(pair: pd.Series) -> str:
    if pd.isna(pair.phase1_count):
        return NOT_STATED
    return _tally(
        "no trial",
        positive=pair.phase1_positive_count,
        negative_or_stopped=pair.phase1_setback_count,
        other=pair.phase1_count - pair.phase1_positive_count - pair.phase1_setback_count,
    )


_FACTS: dict[str, Callable[[pd.Series], str]] = {
    COMMON_REASON: lambda _: "the same shift in odds for every pair at this cutoff",
    "Stage of development": _stage,
    "Phase 3 results": lambda pair: _tally(
        "none reported",
        positive=pair.phase3_positive_count,
        negative=pair.phase3_negative_count,
        inconclusive=pair.phase3_inconclusive_count,
    ),
    "Recency of trial news": lambda pair: (
        f"{pair.years_since_phase2:.1f} years since phase 2, {pair.years_since_activity:.1f} since the last trial news"
    ),
    "Plan of the later trials": _plans,
    "Phase 2 results": phase2_results,
    "Size of the phase 2 programme": _size,
    "Trial design": lambda pair: _flags(
        "mostly open and not randomized",
        randomized=pair.randomized_share,
        blinded=pair.blinded_share,
        controlled=pair.controlled_share,
        with_biomarkers=pair.biomarker_share,
    ),
    "Phase 1 results": _phase1,
    "Kind of drug": lambda pair: _flags(
        "no special kind",
        antibody=pair.is_antibody,
        biological=pair.is_biological,
        known_molecule=pair.is_generic,
        insulin=pair.is_insulin,
        vaccine=pair.is_vaccine,
        gene_therapy=pair.is_gene_therapy,
    ),
    "Orphan status": lambda pair: (
        "designated" if pair.is_orphan else "in another indication" if pair.has_any_orphan else "not designated"
    ),
    "The drug in other indications": _drug,
    "Mechanism's record": lambda pair: _record(pair, "mechanism", pair.mechanisms),
    "Sponsor's record": lambda pair: _record(pair, "sponsor", pair.sponsors),
    "Indication's record": lambda pair: _record(pair, "indication"),
}
