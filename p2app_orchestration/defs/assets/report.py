"""What analysts open: the report and the workbook."""

from p2app_orchestration.analyst.provenance import describe_provenance
from p2app_orchestration.defs.stages import EveryCutoff, stage
from p2app_orchestration.project import Provenance
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.results import EXPERT_COLUMNS, FORECAST_COLUMNS, SIMULATED_NOTICE
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs
from p2app_orchestration.tables.doubts import grounds_against


@stage("reporting")
def challenge_report(
    filtered_pairs: Tables,
    known_features: Tables,
    success_rates: Tables,
    bayesian_regression: Tables,
    xgboost_1: Tables,
    xgboost_2: Tables,
    super_learner: Tables,
    metrics: EveryCutoff,
    is_simulated: bool,
    cutoff: Cutoff,
) -> Outputs:
    """The report's sections on the 2019 challenge: the models' scores, what they learned, and the cohort."""
    # The code location must load quickly.
    from p2app_orchestration.pages.report.challenge.build import challenge_outputs
    from p2app_orchestration.pages.report.challenge.inputs import ChallengeInputs

    inputs = ChallengeInputs(
        cutoff=cutoff,
        is_simulated=is_simulated,
        attrition=filtered_pairs["attrition"],
        known_pairs=known_features["pair_features"],
        expanding_rates=success_rates["expanding"],
        odds_ratios=bayesian_regression["odds_ratios"],
        importances={"xgboost_1": xgboost_1["importance"], "xgboost_2": xgboost_2["importance"]},
        super_learner=super_learner,
        metrics=metrics,
    )
    return challenge_outputs(inputs)


@stage("reporting")
def report(
    forecast: Tables,
    filtered_pairs: Tables,
    known_extract: Tables,
    drug_hindsight: Tables,
    phase_spells: Tables,
    later_approvals: Tables,
    forecast_backtest: EveryCutoff,
    backtests: Tables,
    expert_review: Tables,
    challenge_report: EveryCutoff,
    provenance: Provenance,
    cutoff: Cutoff,
) -> Outputs:
    """report.html: the pipeline, a page for each pair, landscapes, benchmarks, and how far to trust them all."""
    from p2app_orchestration.pages.report.build import report_files
    from p2app_orchestration.pages.report.inputs import ReportInputs

    challenge = challenge_report.get(cutoff.year)
    inputs = ReportInputs(
        cutoff=cutoff,
        provenance=provenance.as_dict(cutoff),
        forecast=forecast,
        known_extract=known_extract,
        drug_hindsight=drug_hindsight,
        phase_spells=phase_spells,
        later_approvals=later_approvals,
        forecast_backtest=forecast_backtest,
        backtests=backtests,
        expert_review=expert_review,
        doubts=filtered_pairs["doubts"].text.tolist(),
        is_insisted=bool(grounds_against(cutoff.date, filtered_pairs["doubts"])),
        challenge_sections=challenge["sections"].html.tolist() if challenge else [],
    )
    # submission.csv has fixed columns, and so cannot say this itself.
    notice = {"SIMULATED.txt": f"{SIMULATED_NOTICE}\n".encode()} if provenance.is_simulated else {}
    return report_files(inputs) | notice


@stage("reporting")
def workbook(forecast: Tables, expert_review: Tables, provenance: Provenance, cutoff: Cutoff) -> Outputs:
    """forecast.xlsx: the rows of forecast.csv, formatted, with the experts' numbers and a data dictionary."""
    if not forecast:
        return {}
    from p2app_orchestration.pages.report.experts import with_experts
    from p2app_orchestration.pages.workbook import workbook_bytes

    columns = FORECAST_COLUMNS | EXPERT_COLUMNS
    table = with_experts(forecast["forecast"], expert_review["overrides"]).loc[
        :, lambda rows: rows.columns.isin(columns)
    ]
    if provenance.is_simulated:
        table = table.assign(data="simulated")
    about = describe_provenance(provenance.as_dict(cutoff))
    return {"forecast.xlsx": workbook_bytes("Forecast", table, columns, about)}
