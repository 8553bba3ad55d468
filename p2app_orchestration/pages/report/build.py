"""Puts a cutoff's report together. Equal inputs give equal bytes."""

import json
from dataclasses import asdict
from typing import Any

from markupsafe import Markup

from p2app_orchestration.analyst.provenance import VERDICT_FILE, describe_provenance, flat_settings
from p2app_orchestration.pages.page import render
from p2app_orchestration.pages.report.benchmarks import benchmarks_section
from p2app_orchestration.pages.report.findings import findings_of, verdict_of
from p2app_orchestration.pages.report.inputs import ReportInputs
from p2app_orchestration.pages.report.pipeline import pipeline_data
from p2app_orchestration.pages.report.trust import FORECAST, PLAIN, Checks, checks_of
from p2app_orchestration.schema.results import SIMULATED_NOTICE
from p2app_orchestration.tables.spreadsheet_text import csv_bytes


def report_files(inputs: ReportInputs) -> dict[str, bytes]:
    """report.html. With a forecast, also its verdict, benchmarks.csv, and its figures as PNG files for Dagster."""
    sections, files = _forecast_parts(inputs) if inputs.forecast else ({}, {})
    page = render(
        "report/page.html",
        cutoff=inputs.cutoff,
        provenance=inputs.provenance,
        simulated_notice=SIMULATED_NOTICE,
        about=describe_provenance(inputs.provenance),
        settings=flat_settings(inputs.provenance["settings"]),
        challenge_sections=[Markup(html) for html in inputs.challenge_sections],
        doubts=inputs.doubts,
        has_forecast=bool(sections),
        **sections,
    )
    # submission.csv has fixed columns, and so cannot say this itself.
    if inputs.provenance["is_simulated"]:
        files["SIMULATED.txt"] = f"{SIMULATED_NOTICE}\n".encode()
    return {"report.html": page.encode(), **files}


def _forecast_parts(inputs: ReportInputs) -> tuple[dict[str, Any], dict[str, bytes]]:
    checks, benchmarks = checks_of(inputs), benchmarks_section(inputs)
    findings = findings_of(inputs, checks)
    verdict = verdict_of(findings, checks)
    calibration, plots = _calibration(checks, inputs.provenance["is_simulated"]) if checks else ({}, {})
    sections = {
        "pair_count": len(inputs.pairs),
        "pipeline": pipeline_data(inputs),
        "benchmarks": benchmarks,
        "verdict": verdict,
        "findings": findings,
        "checks": checks,
        "scorecard": inputs.expert_review.get("scorecard"),
        "calibration": calibration,
    }
    return sections, plots | {
        VERDICT_FILE: json.dumps(asdict(verdict), indent=2).encode(),
        "benchmarks.csv": csv_bytes(benchmarks["table"], float_format="%.4g"),
    }


def _calibration(checks: Checks, is_simulated: bool) -> tuple[dict[str, Any], dict[str, bytes]]:
    # A report without a backtest needs no Matplotlib.
    from p2app_orchestration.pages.figures.backtests import backtest_figures, calibration_bands
    from p2app_orchestration.pages.figures.canvas import titled, to_png

    years = checks.tests.years.iloc[0]
    predictions = {"Forecast": checks.of_model(FORECAST), "Plain model": checks.of_model(PLAIN)}
    figures = backtest_figures(predictions, titled(f"within {years} years", is_simulated))
    section = {"years": years, "bands": calibration_bands(predictions["Forecast"]), "figures": figures}
    return section, {f"{name}.png": to_png(figure) for name, figure in figures.items()}
