"""What-ifs: edits to assets' trials and facts, which are then scored like any others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from p2app_orchestration.analyst.scoring.assets import Assets, phase_numbers, status_for
from p2app_orchestration.analyst.scoring.blanks import with_sponsor_types
from p2app_orchestration.analyst.scoring.names import did_you_mean
from p2app_orchestration.analyst.scoring.sheet import HEADERS, RESULT_WORDS, SHEET, SHORT_WORDS, frame_cells
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, SPONSOR_TYPES
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems, quoted
from p2app_orchestration.tables.reader.spelling import spelling_key

STARTED = "started"
DRUG_FACTS = ("mechanisms", "origins", "therapeutic_classes")
TRIAL_FACTS = ("sponsors", "sponsor_types", "actual_accrual", "sites", "locations", "design_keywords", "attributes")
# In the order in which they are applied.
NAMES = (*DRUG_FACTS, *TRIAL_FACTS, "orphan", "phase2", "phase3", "readout")
_SPELLINGS = {spelling_key(spelling): name for spelling, name in HEADERS.items() if name in NAMES} | {
    **{spelling_key(name): name for name in NAMES},
    **{spelling_key(spelling): "readout" for spelling, name in HEADERS.items() if name == "outcomes"},
}
_ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def parse_what_ifs(given: Mapping[str, Any]) -> dict[str, Any]:
    """Each change under its own name and in its type."""
    changes: dict[str, Any] = {}
    for spelling, value in given.items():
        name = _SPELLINGS.get(spelling_key(spelling))
        if name is None:
            hint = did_you_mean(spelling, NAMES)
            raise InputError(f"{quoted(spelling)} is no what-if.{hint} These are: {', '.join(NAMES)}.")
        if name in changes:
            raise InputError(f"The what-if {name} is given twice.")
        changes[name] = _parse(name, value)
    return {name: changes[name] for name in NAMES if name in changes}


def apply_what_ifs(assets: Assets, changes: Mapping[str, Any], result: StoredResult) -> Assets:
    pairs, trials = assets.pairs.copy(), assets.trials.copy()
    trials["phase_number"] = phase_numbers(trials.phase, result.cohort_settings["phase2_phases"])
    for name, value in changes.items():
        if name in DRUG_FACTS:
            pairs[name] = value
        elif name in TRIAL_FACTS:
            trials = _with_fact(trials, name, value, result)
        elif name == "orphan":
            day = pd.Timestamp(result.cutoff.date)
            pairs["orphan_date"] = pd.Series(day if value else pd.NaT, pairs.index, pairs.orphan_date.dtype)
        elif name == "phase2":
            trials = _with_result(trials, pairs, (trials.phase_number == 2) & trials.end_date.notna(), value)
        else:
            if name == "phase3":
                trials = _with_phase3(trials, pairs, must_run=value == STARTED)
            if value != STARTED:
                furthest = trials.phase_number.where(trials.phase_number < 4).groupby(trials.asset).transform("max")
                trials = _with_result(trials, pairs, trials.phase_number == furthest, value)
    return replace(assets, pairs=pairs, trials=trials.drop(columns="phase_number"))


def _parse(name: str, value: Any) -> Any:
    word = spelling_key(str(value))
    if name == "orphan":
        if word not in _ANSWERS:
            raise InputError(f"The what-if orphan takes yes or no, not {quoted(value)}.")
        return _ANSWERS[word]
    if name == "phase3" and word in (STARTED, "ongoing", "running", "yes", "true"):
        return STARTED
    column = name if name in SHEET.column_names else "outcomes"
    problems = Problems()
    cells = frame_cells("What-if", pd.DataFrame({column: [value]}))
    declared = [each for each in SHEET.columns if each.name == column]
    parsed = convert_cells(cells, declared, problems, values=SHORT_WORDS)[column].item()
    if column == "outcomes" and parsed not in OUTCOME_SCORES:
        words = ", ".join([*[STARTED] * (name == "phase3"), *RESULT_WORDS])
        raise InputError(f"The what-if {name} takes one of {words}; not {quoted(value)}.")
    if pd.isna(parsed):
        wanted = "a whole number" if declared[0].kind == "count" else "a value"
        raise InputError(f"The what-if {name} needs {wanted}, not {quoted(value)}.")
    if column == "sponsor_types" and not set(parsed.split("|")) <= set(SPONSOR_TYPES):
        raise InputError(f"The what-if {name} takes top 20, industry, academic or government; not {quoted(value)}.")
    return parsed


def _with_fact(trials: pd.DataFrame, name: str, value: Any, result: StoredResult) -> pd.DataFrame:
    """The model reads these facts from phase 2 trials. A trial that the cohort rules dropped stays dropped."""
    is_changed = trials.sponsors.notna()
    # A larger trial is one that was planned so, not one that overran.
    trials.loc[is_changed, [name, "target_accrual"] if name == "actual_accrual" else name] = value
    if f"unstated_{name}" in trials:
        trials[f"unstated_{name}"] = False
    if name == "sponsors":
        trials["sponsor_types"] = trials.sponsor_types.mask(is_changed)
        return with_sponsor_types(trials.assign(unstated_sponsor_types=is_changed), result)
    return trials


def _with_phase3(trials: pd.DataFrame, pairs: pd.DataFrame, *, must_run: bool) -> pd.DataFrame:
    """Starts a phase 3 trial today for each asset that has none, or none under way."""
    has_one = (trials.phase_number == 3) & (trials.end_date.isna() | (not must_run))
    starts = pairs.as_of_date[~pairs.index.isin(trials.asset[has_one])]
    added = pd.DataFrame({"asset": starts.index, "start_date": starts.array})
    flags = dict.fromkeys(trials.select_dtypes(bool), False) | {"unstated_attributes": True}
    added = added.assign(phase="3", phase_number=3, status="ongoing", **flags)
    return pd.concat([trials, added], ignore_index=True)


def _with_result(trials: pd.DataFrame, pairs: pd.DataFrame, among: pd.Series, outcome: str) -> pd.DataFrame:
    """Those of the trials that are under way end today with this result; if none is, the last to end had it."""
    ends = trials.end_date.fillna(pd.Timestamp.max.floor("D")).where(among)
    is_last = among & (ends == ends.groupby(trials.asset).transform("max"))
    trials.loc[is_last, "outcomes"] = outcome
    return trials.assign(
        unstated_outcomes=trials.unstated_outcomes & ~is_last,
        status=trials.status.mask(is_last, status_for(trials.outcomes)),
        end_date=trials.end_date.fillna(trials.asset[is_last].map(pairs.as_of_date)),
    )
