"""What analysts open: the report and the workbook, with the experts' overrides. No model is downstream of these."""

from p2app_orchestration.analyst.overrides import read_kept, standing_overrides
from p2app_orchestration.analyst.scorecard import score_published
from p2app_orchestration.defs.stages import EveryCutoff, stage
from p2app_orchestration.project import Provenance
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.storage.home_records import HomeRecords
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs
from p2app_orchestration.tables.doubts import grounds_against
from p2app_orchestration.tables.spreadsheet_text import result_csv


@stage("reporting")
def expert_review(
    known_extract: Tables, later_approvals: Tables, home_records: HomeRecords, is_simulated: bool, cutoff: Cutoff
) -> Outputs:
    """The overrides that stand, and scorecard.csv: how the home's earlier live forecasts and overrides have fared."""
    outputs: dict = {"overrides": standing_overrides(kept := read_kept(home_records.home), known_extract, cutoff)}
    if cutoff.is_live and home_records.live_forecasts:
        # An incomplete extract's data stop before its snapshot.
        until = later_approvals["seen"].until.item()
        covered = Cutoff(until.year, until.date())
        card = score_published(home_records, kept, known_extract["pipeline_pairs"], covered, is_simulated)
        outputs |= {"scorecard": card, "scorecard.csv": result_csv(card, is_simulated=is_simulated)}
    return outputs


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

    cohort = filtered_pairs["attrition"], known_features["pair_features"], success_rates["expanding"]
    importances = {"xgboost_1": xgboost_1["importance"], "xgboost_2": xgboost_2["importance"]}
    models = bayesian_regression["odds_ratios"], importances, super_learner
    return challenge_outputs(ChallengeInputs(cutoff, is_simulated, *cohort, *models, metrics))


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

    stages = forecast, known_extract, drug_hindsight, phase_spells, later_approvals, forecast_backtest, backtests
    doubts, challenge = filtered_pairs["doubts"], challenge_report.get(cutoff.year)
    cautions = doubts.text.tolist(), bool(grounds_against(cutoff.date, doubts))
    sections = challenge["sections"].html.tolist() if challenge else []
    return report_files(ReportInputs(cutoff, provenance.as_dict(cutoff), *stages, expert_review, *cautions, sections))


@stage("reporting")
def workbook(forecast: Tables, expert_review: Tables, provenance: Provenance, cutoff: Cutoff) -> Outputs:
    """forecast.xlsx: the rows of forecast.csv, formatted, with the experts' numbers and a data dictionary."""
    from p2app_orchestration.pages.forecast_workbook import forecast_workbook

    if not forecast:
        return {}
    return {
        "forecast.xlsx": forecast_workbook(forecast["forecast"], expert_review["overrides"], provenance.as_dict(cutoff))
    }
