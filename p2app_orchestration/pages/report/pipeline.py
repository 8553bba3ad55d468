"""The tables behind the explorer, the pairs' pages and the landscapes. `row` is a pair's place in the forecast."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from p2app_orchestration.forecast.competition import chance_of_being_first
from p2app_orchestration.forecast.similar_pairs import similar_pairs
from p2app_orchestration.pages.report.experts import with_experts
from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.pages.report.packing import packed
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS, LONGEST_TRIAL_YEARS
from p2app_orchestration.schema.disease_synonyms import disease_synonyms
from p2app_orchestration.schema.published_rates import PIPELINE_PHASES
from p2app_orchestration.schema.results import (
    COMMON_REASON,
    EXPERT_COLUMNS,
    FORECAST_COLUMNS,
    PROBABILITY,
    ResultColumn,
)
from p2app_orchestration.schema.vocabularies import ONCOLOGY
from p2app_orchestration.tables.company_names import Companies, listed_names

# An interval wider than this says next to nothing, whatever the figure inside it.
VAGUE_WIDTH = 0.8
YEARS_DRAWN = 10
ADDED_COLUMNS = (
    ResultColumn(
        "prob_first",
        "number",
        "The chance that the pair is the next approval in its indication, taking pairs as independent.",
        unit=PROBABILITY,
        heading="Approved first",
    ),
    ResultColumn(
        "later_outcome",
        "choice",
        "What became of the pair between cutoff and snapshot. The forecast did not know it.",
        heading="What happened",
    ),
)
# These are summed over many pairs, most of whose chances are tiny.
_DECIMALS = {"benchmark_rate": 6, "prob_approval": 6, **{f"prob_approval_{years}y": 6 for years in FORECAST_HORIZONS}}
# Trialtrove's name for breast cancer is "Breast".
_CANCER_WORDS = [word + plural for word in ("cancer", "carcinoma", "tumor", "tumour") for plural in ("", "s")]
_RESULT_WORDS = {"positive": "Positive", "negative": "Negative", "inconclusive": "Inconclusive", "dropped": "Dropped"}


def pipeline_data(inputs: ReportInputs) -> dict[str, Any]:
    """The packed `tables`, the `columns` that a reader can take away, and what the scripts must know `about` them."""
    by_year, facts, contributions = (inputs.of_each_pair(name) for name in ("by_year", "facts", "contributions"))
    pairs = _pairs(inputs, by_year, facts)
    declared = (*FORECAST_COLUMNS.values(), *EXPERT_COLUMNS.values(), *ADDED_COLUMNS)
    columns = [column for column in declared if column.name in pairs]
    by_year = by_year.iloc[:, :YEARS_DRAWN]
    day = inputs.cutoff.date
    return {
        "columns": columns,
        "tables": {
            "pairs": packed(pairs, _DECIMALS),
            "contributions": packed(contributions, dict.fromkeys(contributions, 2)),
            "facts": packed(facts),
            "by_year": packed(by_year, dict.fromkeys(by_year, 3)),
            **{name: packed(table) for name, table in (_trials(inputs) | _similar(inputs)).items()},
        },
        "about": {
            "phases": PIPELINE_PHASES,
            "commonReason": COMMON_REASON,
            "vagueWidth": VAGUE_WIDTH,
            "cutoffDate": str(day),
            "anniversary": f"{day.day} {day:%B}",
            "firstYear": day.year + 1,
            "horizons": [
                {"years": years, "by": f"{day:%B} {day.year + years}", "column": f"prob_approval_{years}y"}
                for years in FORECAST_HORIZONS
            ],
            "columns": [{"name": column.name, "kind": column.kind, "heading": column.heading} for column in columns],
        },
    }


def _pairs(inputs: ReportInputs, by_year: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    pairs = inputs.pairs.reset_index(drop=True)
    # A year is a label to filter by.
    years = [name for name, column in FORECAST_COLUMNS.items() if column.kind == "year" and name in pairs]
    labels = {name: pairs[name].astype("Int64").astype("str") for name in years}
    main_fact = pd.Series(index=pairs.index, dtype="str")
    for reason in facts:
        main_fact = main_fact.mask(pairs.reason_1.astype("str").str.startswith(f"{reason} ("), facts[reason])
    table = pairs.loc[:, pairs.columns.isin(FORECAST_COLUMNS)].assign(
        **labels,
        is_past_phase2=pairs.is_past_phase2.astype("str"),
        main_fact=main_fact,
        drug_synonyms=pairs.drug_id.map(inputs.drug_hindsight["drugs"].set_index("drug_id").synonyms).astype("str"),
        indication_words=pairs.indication_id.map(_indication_words(inputs)),
        owner_words=pairs.owner.map(_owner_words(inputs)).astype("str"),
        prob_first=chance_of_being_first(by_year.mul(pairs.prob_approval, axis=0).to_numpy(), pairs.indication),
    )
    if inputs.provenance["is_simulated"]:
        table["data"] = "simulated"
    if not inputs.cutoff.is_live:
        later = inputs.later_approvals["outcomes"].set_index("pair_id")
        verbs = later.is_approved.map({1: "approved", 0: "failed"}).mask(later.is_inferred, "went quiet")
        words = verbs + later.outcome_date.dt.strftime(" in %Y")
        table["later_outcome"] = pairs.pair_id.map(words).astype("str").fillna("not approved so far")
    return with_experts(table, inputs.expert_review["overrides"])


def _indication_words(inputs: ReportInputs) -> dict[str, str]:
    """All that an indication can be searched by."""
    names = ["indication_id", "indication", "therapeutic_area", "disease_group"]
    indications = inputs.pairs[names].drop_duplicates("indication_id")
    synonyms = indications.indication_id.map(inputs.known_extract["indications"].set_index("indication_id").synonyms)
    return {
        row.indication_id: "|".join(
            [word for word in row if isinstance(word, str)]
            + disease_synonyms(row.indication)
            + _CANCER_WORDS * (row.therapeutic_area == ONCOLOGY)
        )
        for row in indications.assign(synonyms=synonyms).itertuples(index=False)
    }


def _owner_words(inputs: ReportInputs) -> dict[str, str]:
    """An owner can be searched by its other names, by its parent's and, if it is a parent, by its subsidiaries'."""
    companies, day = Companies(), inputs.cutoff.date
    names = defaultdict(list)
    for name in listed_names():
        names[companies.company(name).name].append(name)
        # A longer name has common words, and "human" must not find the buyer of Human Genome Sciences.
        if " " not in name:
            names[companies.parent(name, day)].append(name)
    return {
        owner: "|".join([owner, companies.parent(owner, day), *names[companies.company(owner).name]])
        for owner in inputs.pairs.owner.dropna().unique()
    }


def _with_rows(table: pd.DataFrame, inputs: ReportInputs) -> pd.DataFrame:
    rows = pd.Index(inputs.pairs.pair_id).get_indexer(table.pair_id)
    return table.assign(row=rows)[rows >= 0].sort_values("row", kind="stable")


def _trials(inputs: ReportInputs) -> dict[str, pd.DataFrame]:
    links = _with_rows(inputs.known_extract["pipeline_trials"], inputs)
    numbers, ids = pd.factorize(links.trial_id)
    trials = inputs.known_extract["trial_facts"].set_index("trial_id").reindex(ids).reset_index(names="trial_id")
    is_overdue = trials.start_date < pd.Timestamp(inputs.cutoff.date) - pd.DateOffset(years=LONGEST_TRIAL_YEARS)
    # The first that applies: the result in words, and the tone in which it is drawn.
    states = [
        *((trials.result == result, words, result) for result, words in _RESULT_WORDS.items()),
        (trials.end_date.notna() & trials.is_stopped.astype("boolean").fillna(False), "Stopped early", "dropped"),
        (trials.end_date.notna(), "Ended, result not known", "unknown"),
        (is_overdue, "No end recorded", "overdue"),
        (trials.start_date.notna(), "Under way", "running"),
    ]
    applies, words, tones = zip(*states, strict=True)
    state = np.argmax([each.to_numpy(bool) for each in applies], axis=0)
    table = trials[["phase", "phase_label", "start_date", "end_date"]].assign(
        name=trials.registry_id.fillna(trials.trial_id),
        sponsor=trials.lead_sponsor,
        patients=trials.patients.fillna(trials.target_accrual).astype("Int64"),
        result=pd.Index(words).take(state),
        tone=pd.Index(tones).take(state),
    )
    return {"trials": table, "links": pd.DataFrame({"row": links.row.to_numpy(), "trial": numbers})}


def _similar(inputs: ReportInputs) -> dict[str, pd.DataFrame]:
    similar = _with_rows(similar_pairs(inputs.pairs.pair_id, inputs.spells, inputs.known_extract["drugs"]), inputs)
    resolved = similar.drop_duplicates("similar_id")
    failure = resolved.similar_id.map(inputs.failures.map({True: "Went quiet", False: "Failed"})).astype("str")
    return {
        "similar": similar[["row", "shares"]].assign(resolved=pd.factorize(similar.similar_id)[0]),
        "resolved": resolved[["is_approved", "outcome_date"]].assign(
            drug=inputs.drug_names(resolved.drug_id),
            indication=inputs.indication_names(resolved.indication_id),
            outcome=failure.mask(resolved.is_approved, "Approved"),
        ),
    }
