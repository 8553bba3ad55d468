"""Writes the results of `analyse`: a page, two tables, and a few lines for the terminal."""

from pathlib import Path

import pandas as pd

from p2app_orchestration.analyst.table_analysis.analysis import Analysis
from p2app_orchestration.analyst.table_analysis.learner import NETWORK
from p2app_orchestration.analyst.table_analysis.predictors import MIN_VALUE_ROWS
from p2app_orchestration.pages.figures import learner, maps, screening, subgroups
from p2app_orchestration.pages.figures.images import images_figure
from p2app_orchestration.pages.page import render
from p2app_orchestration.storage.writer import write_folder
from p2app_orchestration.tables.spreadsheet_text import csv_bytes

RESULT_FILES = ("report.html", "screening.csv", "predictions.csv")
# A predictor this close to the outcome is more likely a copy of it than a cause.
_SUSPECT_CORRELATION = 0.98


def write_analysis(analysis: Analysis, folder: Path) -> Path:
    """Write `RESULT_FILES` into a folder, and return the page's path."""
    study, found = analysis.study, analysis.subgroups
    labels, images = study.outcome.labels, study.images
    page = render(
        "table_analysis.html",
        analysis=analysis,
        study=study,
        warnings=warnings_about(analysis),
        min_value_rows=MIN_VALUE_ROWS,
        screening_figures=screening.learn_and_confirm_figures(analysis.screening),
        learner_figures=learner.learner_figures(analysis.assessment),
        map_figure=maps.map_figure(
            analysis.rows[["map_x", "map_y"]].to_numpy(), analysis.rows.outcome, study.outcome.name, labels
        ),
        leaves_figure=found and subgroups.leaves_figure(found),
        credible_figures=found and subgroups.credible_figures(found),
        network_name=NETWORK,
        right_figure=images and labels and images_figure(images, analysis.rows, labels, right=True),
        wrong_figure=images and labels and images_figure(images, analysis.rows, labels, right=False),
    )
    rows = analysis.rows
    if labels:
        rows = rows.assign(outcome=rows.outcome.map(dict(enumerate(labels))))
    ids = study.ids.rename(columns=lambda name: f"{name} (table)" if name in {"row", *rows} else name)
    contents = (
        page.encode(),
        csv_bytes(analysis.screening.table, float_format="%.6g"),
        csv_bytes(pd.concat([ids, rows], axis=1).rename_axis("row").reset_index(), float_format="%.10g"),
    )
    sources = {analysis.path, *(images.paths if images else ())}
    write_folder(folder, dict(zip(RESULT_FILES, contents, strict=True)), command="analyse", sources=sources)
    return folder / RESULT_FILES[0]


def warnings_about(analysis: Analysis) -> list[str]:
    """What makes a result doubtful."""
    study, table = analysis.study, analysis.screening.table
    outcome = study.outcome.values.dropna()
    is_suspect = table.correlation.abs() > _SUSPECT_CORRELATION
    if study.outcome.labels:
        # A measurement that separates the classes perfectly has this rank correlation, not 1.
        perfect = (3 * outcome.mean() * (1 - outcome.mean())) ** 0.5
        is_fine = table.name.map(study.predictors.values.nunique() > 10)
        is_suspect |= is_fine & (table.correlation.abs() > 0.995 * perfect)
    warnings = [
        f"{column} alone gives {study.outcome.name} away. If it was derived from the outcome or recorded after it, "
        "the scores are too good: leave it out with --ignore."
        for column in study.predictors.sources[table.name[is_suspect]].unique()[:5]
    ]
    if study.outcome.labels is None and outcome.nunique() <= 5:
        warnings.append(
            f"{study.outcome.name} has {outcome.nunique()} values and is read as a number. If they are codes, set "
            "one against the rest with --positive VALUE."
        )
    return warnings


def summary_lines(analysis: Analysis) -> list[str]:
    """The findings in a few lines."""
    study, table, assessment = analysis.study, analysis.screening.table, analysis.assessment
    confirmed = table.name[table.is_confirmed].tolist()
    lines = [
        f"Outcome: {study.outcome.title}, known on {study.outcome.values.count():,} of {len(analysis.rows):,} rows.",
        f"Screening: {len(confirmed):,} of {len(table):,} predictors confirmed"
        + (f", led by {', '.join(confirmed[:3])}." if confirmed else "."),
    ]
    if point := assessment.operating_point:
        lines.append(
            f"Super learner, cross-validated: AUC {assessment.blend.auc:.3f}; sensitivity {point.sensitivity:.0%} "
            f"and specificity {point.specificity:.0%} at a threshold of {point.threshold:.3g}."
        )
    else:
        lines.append(f"Super learner, cross-validated: R² {assessment.blend.r2:.3f}, RMSE {assessment.blend.rmse:.3g}.")
    if study.images:
        network = assessment.scores.set_index("model").loc[NETWORK]
        lines.append(f"Image network alone: AUC {network.auc:.3f}; its weight in the blend is {network.weight:.0%}.")
    if (found := analysis.subgroups) and study.arms and study.arms.labels:
        control, treated = study.arms.labels
        average, claimed = found.average.iloc[0], found.leaves.rule[found.leaves.is_claimed].tolist()
        lines += [
            f"Effect of {treated} against {control}: {average.effect:+.3g} ({average.low:+.3g} to {average.high:+.3g}) "
            f"on {average.endpoint}.",
            f"Subgroups: interaction p = {found.interaction.p_value:.2g}; claimed: {'; '.join(claimed) or 'none'}.",
        ]
    readings = study.predictors.readings
    if len(left_out := readings.column[readings.predictor_count == 0]):
        lines.append(
            f"Left out: {', '.join(left_out[:8])}{', ...' if len(left_out) > 8 else ''} (the report says why)."
        )
    if study.groups is not None:
        lines.append(f"Rows are grouped by {study.groups.name}.")
    return [*lines, *analysis.notes, *(f"Warning: {warning}" for warning in warnings_about(analysis))]
