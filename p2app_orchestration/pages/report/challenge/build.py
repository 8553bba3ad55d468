"""Puts the challenge's sections together, for the report to take in."""

import pandas as pd

from p2app_orchestration.pages.figures.canvas import to_png
from p2app_orchestration.pages.page import render
from p2app_orchestration.pages.report.challenge.cohort import cohort_section
from p2app_orchestration.pages.report.challenge.inputs import ChallengeInputs
from p2app_orchestration.pages.report.challenge.models import models_section
from p2app_orchestration.storage.store import Outputs


def challenge_outputs(inputs: ChallengeInputs) -> Outputs:
    """The table `sections`, with their HTML, and their figures as PNG files for Dagster to show."""
    cohort, models = cohort_section(inputs), models_section(inputs)
    sections = [
        render("report/challenge/models.html", cutoff=inputs.cutoff, models=models),
        render("report/challenge/cohort.html", cutoff=inputs.cutoff, cohort=cohort),
    ]
    plots = {f"{name}.png": to_png(figure) for name, figure in (models["figures"] | cohort["figures"]).items()}
    return {"sections": pd.DataFrame({"html": sections}), **plots}
