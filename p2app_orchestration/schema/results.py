"""The columns of the result tables. The data dictionary, workbook formats and report headings derive from these."""

from dataclasses import dataclass

from p2app_orchestration.schema.columns import Column, Kind, Table
from p2app_orchestration.schema.cutoff import FORECAST_HORIZONS

# Units. Both are stored as fractions, and shown as percentages.
PROBABILITY = "probability"
PROBABILITY_CHANGE = "change in probability"

# The step from the benchmark, which is a mean, to a pair that is average in every term. It tells no pairs apart.
COMMON_REASON = "A typical pair of its phase"
# The step from the regression alone to its average with the trees.
COMBINED_REASON = "The facts in combination"
# The step up to a published rate, where the extract knows too few cases to go below it.
PUBLISHED_REASON = "Published rates"

SIMULATED_NOTICE = (
    "These results come from a simulated extract. Its drugs, trials and outcomes are made up, "
    "and no figure says anything about real drugs."
)


@dataclass(frozen=True)
class ResultColumn(Column):
    # A few words for people, where `name` is for programs.
    heading: str = ""


def _column(name: str, kind: Kind, heading: str, meaning: str, unit: str = "") -> ResultColumn:
    return ResultColumn(name, kind, meaning, unit=unit, heading=heading)


def _probability(name: str, heading: str, meaning: str) -> ResultColumn:
    return _column(name, "number", heading, meaning, PROBABILITY)


def _by_name(*columns: ResultColumn) -> dict[str, ResultColumn]:
    return {column.name: column for column in columns}


_PAIR = (
    _column("drug_id", "id", "Drug id", "The drug's id, as in the extract."),
    _column("indication_id", "id", "Indication id", "The indication's id, as in the extract."),
    _column("drug", "text", "Drug", "The drug's name as of the snapshot, or its id. A label: no forecast uses it."),
    _column("indication", "text", "Indication", "The indication's name, or its id."),
)
_AREA = _column("therapeutic_area", "text", "Therapeutic area", "The indication's therapeutic area.")
_DATA = _column("data", "text", "Data", "Says simulated. Present only if an extract was simulated.")

_PHASES = (("phase1", "phase 1"), ("phase2", "phase 2"), ("phase3", "phase 3"), ("review", "review"))

FORECAST_COLUMNS = _by_name(
    *_PAIR,
    _probability("prob_approval", "Chance of approval", "The probability that the pair is ever approved."),
    _probability("prob_low", "90% interval, from", "The lower end of the 90% interval for that probability."),
    _probability("prob_high", "90% interval, to", "The upper end of the 90% interval for that probability."),
    *(
        _probability(
            f"prob_approval_{years}y",
            f"Within {years} years",
            f"The probability of approval within {years} years of the cutoff date.",
        )
        for years in FORECAST_HORIZONS
    ),
    _probability(
        "benchmark_rate",
        "Benchmark",
        "The rate from the pair's phase to approval in its disease group, allowing for pairs still open.",
    ),
    _column(
        "likely_approval_year", "year", "Year, if approved", "The median year of approval, if the pair is approved."
    ),
    _column("stage", "choice", "Stage", "Where the pair's development stood on the cutoff date."),
    _column(
        "conformal_set",
        "list",
        "Outcomes not ruled out",
        "The conformal set: approved, failed or both. In each phase, such sets aim to hold the outcome of 90% of "
        "the pairs that are approved, and of 90% of those that are not.",
    ),
    _column(
        "decision",
        "choice",
        "Call",
        "go if the pair is as likely as the average company programme of its phase, and has not failed phase 3; "
        "else no-go. It ignores costs.",
    ),
    *(
        _column(
            f"reason_{rank}",
            "text",
            f"{order} reason",
            f"The {size} step from the benchmark to the forecast that is the pair's own, and its direction.",
        )
        for rank, order, size in (
            (1, "Main", "largest"),
            (2, "Second", "second largest"),
            (3, "Third", "third largest"),
        )
    ),
    _AREA,
    _column("disease_group", "text", "Disease group", "The group of diseases that gives the benchmark."),
    _column("sponsors", "list", "Sponsors", "The sponsors of the pair's trials."),
    _column("mechanisms", "list", "Mechanisms", "The drug's mechanisms of action."),
    _column("phase2_end_date", "date", "Phase 2 ended", "The end of the last usable phase 2 trial by the cutoff."),
    _column("phase", "choice", "Phase", "The furthest phase begun: Phase 1, Phase 2, Phase 3 or Review."),
    _column("is_past_phase2", "choice", "Past phase 2", "Whether a usable phase 2 trial had ended by the cutoff."),
    *(
        _probability(f"prob_reach_{name}", f"Reaches {words}", f"The probability of reaching {words}; 1 once reached.")
        for name, words in _PHASES[1:]
    ),
    *(
        _probability(
            f"prob_pass_{name}",
            f"Passes {words}",
            f"The probability of passing {words}, if it is reached; 1 once passed. The four multiply to prob_approval.",
        )
        for name, words in _PHASES
    ),
    *(
        _column(
            f"likely_{name}_year", "year", f"Year of {words}", f"The likely year of {words}, if it is still to come."
        )
        for name, words in (("phase2", "phase 2"), ("phase3", "phase 3"), ("filing", "filing"))
    ),
    _column("peer_rank", "count", "Rank among peers", "The pair's place by prob_approval among its peers; 1 is best."),
    _column("peer_count", "count", "Peers", "The open pairs of the same phase and disease group, this one included."),
    _column("owner", "text", "Owner", "The drug's owner; if the extract names none, who leads most of its trials."),
    _column("modality", "text", "Modality", "The kind of drug."),
    _column("basis", "choice", "Rests on", "Whether the number comes from the extract, published rates or both."),
    _probability("plain_3y", "Plain model, 3 years", "prob_approval_3y by a plain regression on counts of trials."),
    _DATA,
)

EXPERT_COLUMNS = _by_name(
    _probability("model_probability", "The model's chance", "What prob_approval would be without the experts."),
    _probability("expert_probability", "Expert's chance", "An expert's own chance of approval."),
    _column("expert_note", "text", "Expert's reason", "Why, who and when, and whether the pair has had news since."),
)

DIFF_COLUMNS = _by_name(
    *_PAIR,
    _column("change", "choice", "Change", "moved, left, entered or steady."),
    _column("cause", "choice", "Cause", "Why the pair entered or left; for one in both forecasts, its main news."),
    _probability("prob_before", "Before", "prob_approval in the earlier result."),
    _probability("prob_after", "After", "prob_approval in the later result."),
    _column("prob_change", "number", "Change in chance", "The later less the earlier.", PROBABILITY_CHANGE),
    _column("decision_before", "choice", "Call before", "go or no-go in the earlier result."),
    _column("decision_after", "choice", "Call after", "go or no-go in the later result."),
    _column("detail", "text", "Detail", "The dates, trials, rules or fields behind the cause."),
    _column("largest_steps", "text", "Largest steps", "The reasons that changed most, in percentage points."),
    _AREA,
    _DATA,
)

# What `p2app diff` reads of dropped.csv.
DROPPED = Table(
    "dropped",
    key=(),
    columns=(
        Column("trial_id", "id", "The dropped trial; empty for a dropped pair."),
        Column("drug_id", "id", "Empty for a trial that is linked to no pair."),
        Column("indication_id", "id", "Empty for a trial that is linked to no pair."),
        Column("description", "text", "The first rule that it fails.", required=True),
    ),
)


def reason_change_column(reason: str) -> ResultColumn:
    """The models name their own reasons, so a comparison has one such column for each."""
    meaning = "The part of prob_change that this reason accounts for. The parts add up to it."
    return _column(f"from: {reason}", "number", reason, meaning, PROBABILITY_CHANGE)
