"""The five tables of an extract."""

from p2app_orchestration.schema.columns import Column, Table
from p2app_orchestration.schema.track_records import TRACK_RECORD_COLUMNS
from p2app_orchestration.schema.vocabularies import (
    OUTCOME_BASES,
    PAIR_STATUSES,
    PHASES,
    TRIAL_STATUSES,
    YEARS_PER_AGE_UNIT,
)

_DRUG_ID = Column("drug_id", "id", "The drug", required=True)
_INDICATION_ID = Column("indication_id", "id", "The indication", required=True)
_TRIAL_ID = Column("trial_id", "id", "The trial", required=True)

DRUGS = Table(
    "drugs",
    key=("drug_id",),
    columns=(
        _DRUG_ID,
        Column("name", "text", "Non-proprietary name, brand or company code", hindsight=True),
        Column("synonyms", "list", "Its other names, codes and brands", hindsight=True),
        Column("owner", "text", "The company that has it on the snapshot date", hindsight=True),
        Column(
            "modality", "text", "The kind of drug, such as Small molecule; else derived from origins", hindsight=True
        ),
        Column("first_approval_date", "date", "First approval for any disease, also one that the extract lacks"),
        Column("origins", "list", "What the drug is made of, such as an antibody"),
        Column("mechanisms", "list", "Mechanisms of action"),
        Column("targets", "list", "Biological targets"),
        Column("therapeutic_classes", "list", "Therapeutic classes"),
        Column("routes", "list", "Routes of delivery"),
        Column("media", "list", "Dosage forms", hindsight=True),
        Column("countries", "list", "Countries of development or sale", hindsight=True),
    ),
)

INDICATIONS = Table(
    "indications",
    key=("indication_id",),
    columns=(
        _INDICATION_ID,
        Column("name", "text", "The indication's name"),
        Column("synonyms", "list", "Its other names and abbreviations"),
        Column("therapeutic_area", "text", "Therapeutic area; else derived from the trials"),
        Column("disease_group", "text", "Disease group; else derived from the trials' disease types"),
    ),
)

PAIRS = Table(
    "pairs",
    key=("drug_id", "indication_id"),
    columns=(
        _DRUG_ID,
        _INDICATION_ID,
        Column("status", "choice", "Development status on the snapshot date", required=True, choices=PAIR_STATUSES),
        Column("outcome_date", "date", "First approval in any market, or the failure", required=True),
        Column("outcome_basis", "choice", "How the outcome's date is known; else recorded", choices=OUTCOME_BASES),
        Column("filing_date", "date", "First application for approval in this indication"),
        Column("orphan_date", "date", "Orphan designation for this indication"),
        Column("expanded_access_date", "date", "First expanded-access programme in this indication"),
        Column("split", "choice", "Whether the pair trains", choices=("train", "test"), presplit_only=True),
    ),
)

TRIALS = Table(
    "trials",
    key=("trial_id",),
    columns=(
        _TRIAL_ID,
        Column("phase", "choice", "Clinical phase", required=True, choices=PHASES),
        Column("status", "choice", "Status on the snapshot date", required=True, choices=TRIAL_STATUSES),
        Column("start_date", "date", "Actual start"),
        Column("end_date", "date", "Actual end", required=True),
        Column("registered_date", "date", "When the trial became public, which may be after its start"),
        Column("results_date", "date", "When its results became public; else its end"),
        Column("registry_id", "text", "Its number at ClinicalTrials.gov; else trial_id, if that is one"),
        Column("drug_ids", "list", "The drugs tested, for a trial that has no pair"),
        Column("target_accrual", "count", "Planned enrolment", unit="patients"),
        Column("actual_accrual", "count", "Actual enrolment", unit="patients"),
        Column("sites", "count", "Identified sites", unit="sites"),
        Column("gender", "text", "Who may enrol: Both, Female or Male"),
        Column("min_age", "number", "Youngest eligible age"),
        Column("min_age_unit", "choice", "Unit of min_age; else years", choices=tuple(YEARS_PER_AGE_UNIT)),
        Column("max_age", "number", "Oldest eligible age"),
        Column("max_age_unit", "choice", "Unit of max_age; else years", choices=tuple(YEARS_PER_AGE_UNIT)),
        Column("sponsors", "list", "Sponsors and collaborators", required=True),
        Column("lead_sponsor", "text", "The sponsor that runs it; else the first of sponsors"),
        Column("lead_sponsor_type", "text", "The lead sponsor's kind; else derived from sponsor_types"),
        Column("disease_types", "list", "Diseases studied", required=True),
        Column("outcomes", "list", "The trial's results, or why it stopped"),
        Column("sponsor_types", "list", "Kinds of sponsor"),
        Column("investigators", "list", "Investigators"),
        Column("therapeutic_areas", "list", "Therapeutic areas"),
        Column("locations", "list", "Countries with a site"),
        Column("attributes", "list", "Tags, such as Biomarker/Efficacy"),
        Column("patient_segments", "list", "Stage, line of therapy or severity"),
        Column("design_keywords", "list", "Design keywords, such as randomized"),
        Column("design", "text", "Description of the design"),
        Column("patient_population", "text", "Who is studied"),
        Column("exclusion_criteria", "text", "Who is excluded"),
        Column("primary_endpoint", "text", "Primary endpoint"),
        Column("duration_days", "count", "Length of the trial", unit="days", presplit_only=True),
    ),
)

TRIAL_PAIRS = Table(
    "trial_pairs",
    key=("trial_id", "drug_id", "indication_id"),
    columns=(
        _TRIAL_ID,
        _DRUG_ID,
        _INDICATION_ID,
        Column("row_id", "id", "The row's id in the submission; else numbered from 1 in key order"),
        Column("end_year", "year", "Year in which phase 2 ended", presplit_only=True),
        Column("prior_approval", "count", "1 if the drug was approved for another indication", presplit_only=True),
        *(Column(name, "count", "Supplied track record", presplit_only=True) for name in TRACK_RECORD_COLUMNS),
    ),
)

EXTRACT_TABLES = (DRUGS, INDICATIONS, PAIRS, TRIALS, TRIAL_PAIRS)
