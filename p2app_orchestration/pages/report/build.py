"""Puts a cutoff's report together. Equal inputs give equal bytes."""

from p2app_orchestration.analyst.provenance import describe_provenance, flat_settings
from p2app_orchestration.pages.figures.chart import png_of
from p2app_orchestration.pages.page import render
from p2app_orchestration.pages.report.cohort import cohort_section
from p2app_orchestration.pages.report.forecast import forecast_section
from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.pages.report.models import models_section
from p2app_orchestration.pages.report.trust import trust_section
from p2app_orchestration.schema.results import SIMULATED_NOTICE


def report_files(inputs: ReportInputs) -> dict[str, bytes]:
    """report.html, and its charts as PNG files for Dagster to show."""
    trust, cohort, models = trust_section(inputs), cohort_section(inputs), models_section(inputs)
    page = render(
        "report/page.html",
        cutoff=inputs.cutoff,
        provenance=inputs.provenance,
        simulated_notice=SIMULATED_NOTICE,
        about=describe_provenance(inputs.provenance),
        settings=flat_settings(inputs.provenance["settings"]),
        forecast=forecast_section(inputs),
        trust=trust,
        cohort=cohort,
        models=models,
    )
    figures = {"forecast_backtest": trust["charts"], "model_backtest": models["charts"], "rates": cohort["charts"]}
    plots = {f"{name}.png": png_of(charts) for name, charts in figures.items() if charts}
    return {"report.html": page.encode(), **plots}
