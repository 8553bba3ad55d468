"""What-ifs: edits to assets' trials and facts, which are then scored like any others."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from p2app_orchestration.analyst.scoring.names import did_you_mean
from p2app_orchestration.analyst.scoring.pairs import Notes
from p2app_orchestration.analyst.scoring.sheet import HEADERS, RESULT_WORDS, SHEET, SHORT_WORDS, frame_cells, last_day
from p2app_orchestration.analyst.scoring.stored import StoredResult
from p2app_orchestration.analyst.scoring.trials import Assets, declared, staged_trials, status_for, with_known_sponsors
from p2app_orchestration.schema.cutoff import LONGEST_TRIAL_YEARS
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.tables import TRIALS
from p2app_orchestration.schema.vocabularies import OUTCOME_SCORES, SPONSOR_TYPES
from p2app_orchestration.tables.reader.conversion import convert_cells
from p2app_orchestration.tables.reader.problems import Problems, quoted
from p2app_orchestration.tables.reader.spelling import spelling_key

STARTED = "started"
DRUG_FACTS = ("mechanisms", "origins", "therapeutic_classes")
_SPONSOR_KIND = ["is_company", "is_large_company", "has_company", "is_company_only"]
# Each with the columns of `trial_facts` that it sets.
TRIAL_FACTS = {
    "sponsors": ["sponsors", "lead_sponsor", *_SPONSOR_KIND],
    "sponsor_types": _SPONSOR_KIND,
    # A larger trial is one that was planned so, not one that overran.
    "actual_accrual": ["patients", "target_accrual"],
    "sites": ["sites"],
    "locations": ["country_count", "is_in_major_market"],
    "design_keywords": ["is_randomized", "is_blinded"],
    "attributes": ["uses_biomarker", "is_extension", "is_pharmacology", "is_registrational", "is_monitored"],
}
PHASES = {"phase2": 2, "phase3": 3}
EVENTS = {"orphan": "orphan_date", "filing": "filing_date"}
NAMES = (*PHASES, "readout", *EVENTS, *TRIAL_FACTS, *DRUG_FACTS)
_SAME_AS = {"outcomes": "readout"} | {column: name for name, column in EVENTS.items()}
_SPELLINGS = {
    spelling_key(spelling): _SAME_AS.get(name, name)
    for spelling, name in (HEADERS | dict(zip(NAMES, NAMES, strict=True))).items()
    if _SAME_AS.get(name, name) in NAMES
}
_ANSWERS = dict.fromkeys(("yes", "true", "1", "filed", "now"), True) | dict.fromkeys(("no", "false", "0"), False)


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


def apply_what_ifs(
    assets: Assets, changes: Mapping[str, Any], result: StoredResult, notes: Notes
) -> tuple[Assets, Assets]:
    """The assets after all changes, and those that had to start a phase for a readout, as they were before it."""
    pairs, trials = _with_pair_facts(assets.pairs, changes, result), assets.trials
    skipping: set[int] = set()
    for name in [name for name in PHASES if name in changes]:
        is_start = changes[name] == STARTED
        has_one = (trials.phase == PHASES[name]) & (_is_running(trials, pairs) | (not is_start))
        starters = pairs.index.difference(trials.asset[has_one])
        trials = pd.concat([trials, _started(trials, pairs.loc[starters], PHASES[name])], ignore_index=True)
        skipping.update([] if is_start else starters)
    trials = _with_trial_facts(trials, pairs, changes, result, notes)
    # Whatever else the what-if assumes came after the readout.
    halfway = pairs.assign(filing_date=assets.pairs.filing_date)[pairs.index.isin(skipping)]
    started = Assets(halfway, trials[trials.asset.isin(skipping)])

    for name in [name for name in (*PHASES, "readout") if changes.get(name, STARTED) != STARTED]:
        furthest = trials.phase.where(trials.phase <= 3).groupby(trials.asset).transform("max")
        among = trials.phase == PHASES.get(name, furthest)
        if name == "phase2":
            has_ended = among & (trials.end_date <= trials.asset.map(pairs.as_of_date))
            among &= has_ended | ~has_ended.groupby(trials.asset).transform("any")
        outcomes = pd.Series([changes[name]], dtype="str")
        ending = _example({"outcomes": outcomes, "status": status_for(outcomes)}, result, Notes())
        trials = _with_result(trials, pairs, among, ending)
    return Assets(pairs, trials), started


def _parse(name: str, value: Any) -> Any:
    word = spelling_key(str(value))
    if name in EVENTS and word in _ANSWERS:
        return _ANSWERS[word]
    if name in PHASES and word in (STARTED, "ongoing", "running", "yes", "true"):
        return STARTED
    column = EVENTS.get(name, name if name in SHEET.column_names else "outcomes")
    cells = frame_cells("What-if", pd.DataFrame({column: [value]}))
    columns = [each for each in SHEET.columns if each.name == column]
    parsed = convert_cells(cells, columns, Problems(), values=SHORT_WORDS)[column].item()
    if column == "outcomes" and parsed not in OUTCOME_SCORES:
        words = ", ".join([*[STARTED] * (name in PHASES), *RESULT_WORDS])
        raise InputError(f"The what-if {name} takes one of {words}; not {quoted(value)}.")
    if pd.isna(parsed):
        wanted = {"count": "a whole number", "date": "yes, no or a date such as 2019-03-31"}
        raise InputError(f"The what-if {name} needs {wanted.get(columns[0].kind, 'a value')}, not {quoted(value)}.")
    if column == "sponsor_types" and not set(parsed.split("|")) <= set(SPONSOR_TYPES):
        raise InputError(f"The what-if {name} takes top 20, industry, academic or government; not {quoted(value)}.")
    return parsed


def _with_pair_facts(pairs: pd.DataFrame, changes: Mapping[str, Any], result: StoredResult) -> pd.DataFrame:
    facts = {name: changes[name] for name in DRUG_FACTS if name in changes}
    pairs = pairs.assign(**facts, is_edited=True, has_new_owner="sponsors" in changes)
    if facts.keys() - {"mechanisms"}:
        pairs["modality"] = pairs.modality.mask(pairs.modality.notna())
    latest = last_day(result.cutoff.snapshot) if result.cutoff.is_live else pd.Timestamp(result.cutoff.date)
    for name in [name for name in EVENTS if name in changes]:
        value, column = changes[name], EVENTS[name]
        if isinstance(value, bool):
            dates = pairs[column].fillna(pairs.as_of_date).where(pd.Series(value, pairs.index))
        elif value <= latest:
            dates = pd.Series(value, pairs.index, pairs[column].dtype)
            if name == "filing":
                pairs["as_of_date"] = pairs.as_of_date.clip(lower=value)
        else:
            raise InputError(f"The what-if {name} cannot be dated after {latest:%Y-%m-%d}. Use {name}=yes.")
        pairs[column] = dates.mask(dates > pairs.as_of_date, pairs.as_of_date)
    return pairs


def _started(trials: pd.DataFrame, pairs: pd.DataFrame, phase: int) -> pd.DataFrame:
    """A trial for each pair that starts today. The pair's lead company runs it, and nothing else is stated."""
    led = trials[trials.is_company.fillna(True) & (trials.phase <= 3)].dropna(subset="lead_sponsor")
    led = led[led.lead_sponsor == led.asset.map(pairs.lead_sponsor)].sort_values("public_date", kind="stable")
    leads = led.drop_duplicates("asset", keep="last").set_index("asset").reindex(pairs.index)
    return leads[["lead_sponsor", "is_company", "is_large_company"]].assign(
        asset=pairs.index,
        sponsors=leads.lead_sponsor,
        has_company=leads.is_company,
        phase=phase,
        pair_count=1,
        phase_label=str(phase),
        start_date=pairs.as_of_date,
        public_date=pairs.as_of_date,
        **dict.fromkeys(("is_stopped", "is_usable"), pd.Series(False, pairs.index, "boolean")),
    )


def _with_trial_facts(
    trials: pd.DataFrame, pairs: pd.DataFrame, changes: Mapping[str, Any], result: StoredResult, notes: Notes
) -> pd.DataFrame:
    facts = {name: [changes[name]] for name in TRIAL_FACTS if name in changes}
    if not facts:
        return trials
    remarks = Notes()
    example = _example(facts | {"target_accrual": facts.get("actual_accrual")}, result, remarks)
    notes.add_each(pd.Series(remarks.of([0])[0] or None, pairs.index))
    columns = list({column for name in facts for column in TRIAL_FACTS[name]})
    return trials.assign(**example[columns].take([0] * len(trials)).set_axis(trials.index))


def _example(cells: Mapping[str, Any], result: StoredResult, notes: Notes) -> pd.DataFrame:
    """The facts of one ended trial with these cells, so that a what-if's words mean what they do in an extract."""
    ended = {"phase": ["3"], "status": ["completed"], "end_date": [pd.Timestamp(result.cutoff.date)]}
    row = declared(TRIALS, pd.DataFrame(ended | dict(cells))).assign(asset=0)
    return staged_trials(with_known_sponsors(row, result, notes), result)


def _last_days(trials: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    """As `last_day_under_way` in macros.sql."""
    as_of = trials.asset.map(pairs.as_of_date)
    given_up = (trials.start_date + pd.DateOffset(years=LONGEST_TRIAL_YEARS)).fillna(as_of).clip(upper=as_of)
    return trials.end_date.where(trials.end_date <= as_of, given_up)


def _is_running(trials: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    as_of = trials.asset.map(pairs.as_of_date)
    return ~(trials.end_date <= as_of) & (_last_days(trials, pairs) == as_of)


def _with_result(trials: pd.DataFrame, pairs: pd.DataFrame, among: pd.Series, ending: pd.DataFrame) -> pd.DataFrame:
    """Those of the trials that are under way end today with this result; if none is, the last to end had it.

    Nothing else about them changes, so the order of the results holds as it does in the model.
    """
    last_days, is_running = _last_days(trials, pairs), _is_running(trials, pairs) & among
    is_last = among & (last_days == last_days.where(among).groupby(trials.asset).transform("max"))
    is_changed = is_running | (is_last & ~is_running.groupby(trials.asset).transform("any"))
    word = ending.result.astype("str").item()
    return trials.assign(
        end_date=trials.end_date.mask(is_changed, last_days),
        is_stopped=trials.is_stopped.mask(is_changed, ending.is_stopped.item()),
        result=trials.result.astype("str").mask(is_changed, word),
        results_date=trials.results_date.mask(is_changed, last_days if pd.notna(word) else None),
        patients=trials.patients.mask(is_running),
    )
