"""What analysts open: the report and the workbook."""

from p2app_orchestration.analyst.provenance import describe_provenance
from p2app_orchestration.defs.stages import EveryCutoff, stage
from p2app_orchestration.project import Provenance
from p2app_orchestration.schema.cutoff import Cutoff
from p2app_orchestration.schema.errors import InputError
from p2app_orchestration.schema.results import FORECAST_COLUMNS, SIMULATED_NOTICE
from p2app_orchestration.storage.sql import Tables
from p2app_orchestration.storage.store import Outputs


@stage("reporting")
def report(
    forecast: EveryCutoff,
    landmark_model: Tables,
    filtered_pairs: Tables,
    known_features: Tables,
    success_rates: Tables,
    bayesian_regression: Tables,
    xgboost_1: Tables,
    xgboost_2: Tables,
    super_learner: Tables,
    metrics: EveryCutoff,
    backtests: Tables,
    provenance: Provenance,
    cutoff: Cutoff,
) -> Outputs:
    """report.html: the forecast, how far it can be trusted, the cohort and the models. It opens offline."""
    # The code location must load quickly.
    from p2app_orchestration.pages.report.build import report_files
    from p2app_orchestration.pages.report.inputs import ReportInputs

    if cutoff.year not in metrics or cutoff.year not in forecast:
        raise InputError(f"The report needs the forecast and metrics of cutoff {cutoff.year}. Materialize them too.")
    inputs = ReportInputs(
        cutoff=cutoff,
        provenance=provenance.as_dict(cutoff),
        forecasts={year: tables["forecast"] for year, tables in forecast.items() if tables},
        calibration=landmark_model.get("calibration"),
        attrition=filtered_pairs["attrition"],
        known_pairs=known_features["pair_features"],
        success_rates=success_rates,
        odds_ratios=bayesian_regression["odds_ratios"],
        importances={"xgboost_1": xgboost_1["importance"], "xgboost_2": xgboost_2["importance"]},
        super_learner=super_learner,
        metrics=metrics,
        backtests=backtests,
    )
    # submission.csv has fixed columns, and so cannot say this itself.
    notice = {"SIMULATED.txt": f"{SIMULATED_NOTICE}\n".encode()} if provenance.is_simulated else {}
    return report_files(inputs) | notice


@stage("reporting")
def workbook(forecast: Tables, provenance: Provenance, cutoff: Cutoff) -> Outputs:
    """forecast.xlsx: the rows of forecast.csv, formatted, with a data dictionary."""
    if not forecast:
        return {}
    from p2app_orchestration.pages.workbook import workbook_bytes

    table = forecast["forecast"].loc[:, lambda rows: rows.columns.isin(FORECAST_COLUMNS)]
    if provenance.is_simulated:
        table = table.assign(data="simulated")
    about = describe_provenance(provenance.as_dict(cutoff))
    return {"forecast.xlsx": workbook_bytes("Forecast", table, FORECAST_COLUMNS, about)}
